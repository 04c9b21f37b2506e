"""Tell the columns that describe a case from those that only name or date it."""

import re

import numpy as np
import pandas as pd

from anfiskit.formats.cells import fold
from anfiskit.formats.columns import kind_of, labels, words_in

IDENTIFIER = "an identifier"
ROW_NUMBER = "a row number"
DATE = "a date"

MAX_LEVELS = 100
# Below this many different values, being all different may be chance.
MIN_SERIAL_ROWS = 10
# A name with one of these words always marks an identifier.
_ID_WORDS = frozenset({"id", "ids", "uid", "uuid", "guid", "mrn", "ssn", "identifier"})
_PERSONS = re.compile(r"(patient|subject|participant|person)(id|no|nr|num|number|code|name)?")
# These endings do so only where the values never repeat: "uric acid" and "dose number" do repeat.
_ID_ENDINGS = ("id", "no", "nr", "num", "number", "code", "key", "index", "serial", "phone")


def why_not_an_input(column: pd.Series) -> str | None:
    """Say why a column is of no use as an input, if it is not.

    >>> why_not_an_input(pd.Series([7, 7, 9], name="PatientID"))
    'an identifier'
    """
    letters = re.sub(r"[\W\d_]", "", fold(column.name))
    if _ID_WORDS & words_in(column.name) or _PERSONS.fullmatch(letters):
        return IDENTIFIER
    kind = kind_of(column)
    if kind in ("empty", "date"):
        return DATE if kind == "date" else "empty"
    if kind == "number":
        return _serial(pd.to_numeric(column, errors="coerce"), letters)
    levels = labels(column).dropna()
    n_levels = len({fold(level) for level in levels.unique()})
    if n_levels >= MIN_SERIAL_ROWS and n_levels == len(levels):
        return "an identifier or free text: no value repeats"
    if n_levels > MAX_LEVELS or n_levels > max(len(levels) / 2, MIN_SERIAL_ROWS):
        return f"free text or too many levels: {n_levels:,}"
    return None


def is_constant(column: pd.Series) -> bool:
    """Say whether every row is alike. One value among gaps is not: it may be a ticked box."""
    return bool(column.nunique(dropna=False) <= 1)


def _serial(numbers: pd.Series, name: str) -> str | None:
    values = numbers.dropna().astype(np.float64)
    if len(values) < MIN_SERIAL_ROWS or (values != values.round()).any() or not values.is_unique:
        return None
    if name.endswith(_ID_ENDINGS):
        return IDENTIFIER
    # A count of the file's rows still shows after a filter, by the index, or after a shuffle.
    in_step = (values - values.index).unique().tolist() in ([0], [1])
    shuffled = values.min() in (0, 1) and values.max() - values.min() == len(values) - 1
    return ROW_NUMBER if in_step or shuffled else None
