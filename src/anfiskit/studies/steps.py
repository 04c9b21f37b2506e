"""Running a study's parts: one count of progress, and no warnings about what is intended."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count

from anfiskit.errors import AnfisWarning

Progress = Callable[[int, int], None]
Step = Callable[[], None]


def steps(progress: Progress | None, total: int) -> Step:
    """Return a function to call as each of so many parts is finished."""
    done = count(1)
    return lambda: progress(next(done), total) if progress else None


def quietly() -> AbstractContextManager[object]:
    """Silence warnings of leaks, gaps and clipping, which a paper's protocol is bound to draw."""
    return warnings.catch_warnings(action="ignore", category=AnfisWarning)
