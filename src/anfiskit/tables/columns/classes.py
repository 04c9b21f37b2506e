"""A target's classes, and which of two is the positive one."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_bool_dtype, is_numeric_dtype

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, suggest
from anfiskit.notices import Notice
from anfiskit.tables.columns.levels import factorize, respelled
from anfiskit.tables.spelling import as_text, level_key

# Whole numbers read as classes only when they look like codes: a short run, each value repeated.
MAX_CODED_CLASSES = 10
_MIN_ROWS_PER_CODE = 3
# What a risk is about even where it is the commoner class, as on an intensive-care ward.
_POSITIVE = frozenset({
    "yes", "y", "1", "positive", "pos", "+ve", "present",
    "severe", "critical", "died", "dead", "death", "deceased", "expired", "malignant",
})  # fmt: skip
_NEGATIVE = frozenset({
    "no", "n", "0", "negative", "neg", "-ve", "absent",
    "survived", "alive", "healthy", "normal", "benign", "control",
})  # fmt: skip
_DENIALS = ("no ", "no_", "not ", "not_", "non-")


def holds_classes(target: pd.Series) -> bool:
    """Tell classes from measurements.

    Words, yes/no values and any two whole numbers are classes. So is a run of up to ten whole
    numbers from 0 or 1, if each occurs at least three times.
    """
    if is_bool_dtype(target) or not is_numeric_dtype(target):
        return True
    values, counts = np.unique(target.dropna().to_numpy(dtype=np.float64), return_counts=True)
    if not 0 < len(values) <= MAX_CODED_CLASSES or (values % 1).any():
        return False
    is_run = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return len(values) == 2 or bool(is_run and counts.min() >= _MIN_ROWS_PER_CODE)


def find_classes(labels: ArrayLike, name: str) -> tuple[Ints, Any, list[Notice]]:
    """Return each label's class, or -1 if it is missing; the sorted classes; and any notices."""
    given = np.asarray(labels)
    column, notices = pd.Series(given, name=name), list[Notice]()
    if infer_dtype(given) == "string":
        column, notices = respelled(column)
    codes, classes = pd.factorize(column.to_numpy(), sort=True)
    if given.dtype == object:
        return codes, pd.Series(classes).infer_objects().to_numpy(), notices
    return codes, classes.astype(given.dtype), notices


def codes_of(labels: ArrayLike, classes: Sequence[Hashable]) -> Ints:
    """Give each label's position among the classes, however it is spelled, or else -1.

    >>> codes_of(["Yes", "maybe", False], ("no", "yes")).tolist()
    [1, -1, 0]
    """
    column = labels if isinstance(labels, pd.Series) else pd.Series(np.asarray(labels, object))
    codes, _, _ = factorize(column, [as_text(label) for label in classes])
    return np.where(codes < len(classes), codes, -1)


def find_class(label: Hashable, classes: Sequence[Hashable]) -> int:
    """Find a class by its label, or by that label as someone would type it."""
    if (code := int(codes_of([label], classes)[0])) < 0:  # type: ignore[arg-type]
        raise InputError(f"The target has no class {label}: {suggest(label, classes)}")
    return code


def positive_class(
    classes: Sequence[Hashable], counts: Sequence[float], chosen: Hashable | None = None
) -> int | None:
    """Pick the chosen class; or of two, the larger number, a word for yes, or else the rarer.

    >>> positive_class(("died", "survived"), (70, 30)), positive_class(("a", "b"), (70, 30))
    (0, 1)
    >>> positive_class(("not readmitted", "readmitted"), (30, 70))
    1
    """
    if chosen is not None:
        return find_class(chosen, classes)
    if len(classes) != 2:
        return None
    if not isinstance(classes[0], str):
        return 1
    first, second = (
        (key in _POSITIVE) - (key in _NEGATIVE or key.startswith(_DENIALS))
        for key in map(level_key, classes)
    )
    return int(second > first if first != second else counts[1] <= counts[0])
