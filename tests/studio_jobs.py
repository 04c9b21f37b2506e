"""Jobs for the studio's workers, which must be able to import them by name."""

import os
import warnings
from threading import Event

from anfiskit.errors import DataWarning, InputError
from anfiskit.studio.workers import report_progress


def warn(text):
    warnings.warn(text, DataWarning, stacklevel=1)
    report_progress(1, 4)
    return os.getpid()


def refuse():
    warnings.warn("A cell is odd.", DataWarning, stacklevel=1)
    raise InputError("No rows.")


def hang():
    """Report once and never again, as a long fit inside another library does."""
    report_progress(0, 1)
    Event().wait()


def die():
    os._exit(1)


WARM_UP = [refuse]
