"""Jobs for the studio's workers, which must be able to import them by name."""

import os
import warnings
from threading import Event

from anfiskit.errors import DataWarning, InputError


def warn(text, progress):
    warnings.warn(text, DataWarning, stacklevel=1)
    progress(1, 4)
    return os.getpid()


def refuse(_):
    warnings.warn("A cell is odd.", DataWarning, stacklevel=1)
    raise InputError("No rows.")


def hang(progress):
    """Report once and never again, as a long fit inside another library does."""
    progress(0, 1)
    Event().wait()


def die(_):
    os._exit(1)


WARM_UP = [refuse]
