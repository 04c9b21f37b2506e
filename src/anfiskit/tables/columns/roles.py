"""Tell the columns that describe a case from those that only name or date it."""

import re

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.tables.columns.kinds import kind_of, labels, words_in
from anfiskit.tables.reading.dates import are_serials
from anfiskit.tables.spelling import fold

IDENTIFIER = "an identifier"
ROW_NUMBER = "a row number"
DATE = "a date"

MAX_LEVELS = 100
# Below this many different values, being all different may be chance.
MIN_SERIAL_ROWS = 10
_DATE_WORDS = frozenset({"date", "dob", "birthdate", "born", "datum", "fecha"})
# A name with one of these words always marks an identifier.
_ID_WORDS = frozenset({"id", "ids", "uid", "uuid", "guid", "mrn", "ssn", "identifier"})
_PERSONS = re.compile(r"(patient|subject|participant|person)(id|no|nr|num|number|code|name)?")
# These endings do so only where the values never repeat: "uric acid" and "dose number" do repeat.
_ID_ENDINGS = re.compile(r"(id|no|nr|num|number|code|key|index|serial|phone|record|case|ref)$")


def why_not_an_input(column: pd.Series) -> str | None:
    """Say why a column is of no use as an input, if it is not.

    >>> why_not_an_input(pd.Series([7, 7, 9], name="PatientID"))
    'an identifier'
    """
    if _ID_WORDS & words_in(column.name) or names_a_person(column.name):
        return IDENTIFIER
    kind = kind_of(column)
    if kind == "empty":
        return "empty"
    if kind == "date":
        return DATE
    if kind == "number":
        values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        known = ~np.isnan(values)
        if _are_dates(values[known], column.name):
            return DATE
        return _serial(values[known], column.index[known], column.name)
    levels = labels(column).dropna()
    n_levels = len({fold(level) for level in levels.unique()})
    if n_levels >= MIN_SERIAL_ROWS and n_levels == len(levels):
        return "an identifier or free text: no value repeats"
    if n_levels > MAX_LEVELS or n_levels > max(len(levels) / 2, MIN_SERIAL_ROWS):
        return f"free text or too many levels: {n_levels:,}"
    return None


def names_a_person(name: str) -> bool:
    """Say whether a column's name is like "patient" or "SubjectID"."""
    return bool(_PERSONS.fullmatch(_letters(name)))


def is_constant(column: pd.Series) -> bool:
    """Say whether every row is alike. One value among gaps is not: it may be a ticked box."""
    return bool(column.nunique(dropna=False) <= 1)


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", fold(name))


def _are_dates(values: Floats, name: str) -> bool:
    """Recognise dates written as 20210131, or as a spreadsheet's serial numbers."""
    if are_serials(values, named=bool(_DATE_WORDS & words_in(name)), in_order=False):
        return True
    return bool(len(values) and 1900_01_01 <= values.min() <= values.max() <= 2100_01_01) and bool(
        pd.to_datetime(labels(pd.Series(values)), format="%Y%m%d", errors="coerce").notna().all()
    )


def _serial(values: Floats, index: pd.Index, name: str) -> str | None:
    if len(values) < MIN_SERIAL_ROWS or (values % 1).any() or len(pd.unique(values)) < len(values):
        return None
    if _ID_ENDINGS.search(_letters(name)):
        return IDENTIFIER
    # A count of the file's rows still shows after a filter, by the index, or after a shuffle.
    in_step = np.unique(values - index).tolist() in ([0], [1])
    shuffled = values.min() in (0, 1) and np.ptp(values) == len(values) - 1
    return ROW_NUMBER if in_step or shuffled else None
