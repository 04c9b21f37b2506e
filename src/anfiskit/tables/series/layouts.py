"""Take any data as a frame, and tell from its shape which columns hold dates, series and values."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from anfiskit.errors import InputError, first_few
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import Kind, labels, names_identifiers, words_in
from anfiskit.tables.columns.levels import respelled
from anfiskit.tables.frames import as_pandas
from anfiskit.tables.reading.cells import cells_of
from anfiskit.tables.reading.dates import dates, looks_like_dates
from anfiskit.tables.reading.headers import unique_names
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series.schema import as_names

DATED_INDEXES = ("datetime64", "datetime", "date", "period")
_FEWEST_ACROSS = 3
_MEASURE_WORDS = {
    *("cases", "deaths", "confirmed", "recovered", "tests", "doses", "admissions", "count"),
    *("rate", "value", "daily", "weekly", "cumulative", "cumul", "mean", "per", "percent"),
}
_CASE_ID = re.compile(r"(?i)(case|patient|person|fall).?(id|no|nr|number)")
_AGE_WORDS = {"age", "alter", "edad"}
_VERSION_WORDS = {"vintage", "issue", "version", "revision", "published", "asof"}
# A column that tells apart only a few rows holds remarks on repeated rows, not names of series.
_ROWS_TOLD_APART = 0.95


def as_frame(data: Any, time: Any = None) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Make a frame with columns named by text, and name its time if the index supplies that."""
    frame = as_pandas(data)
    if is_column := not isinstance(frame, pd.DataFrame):
        if np.ndim(frame) != 1:
            raise InputError("The data must be a data frame, a series or one list of values.")
        frame = pd.Series(frame).to_frame(getattr(frame, "name", None) or "value")
    is_dated = frame.index.inferred_type in DATED_INDEXES
    if not time and frame.index.nlevels == 1 and (is_column or is_dated):
        *_, time = unique_names([*map(str, frame), "date" if is_dated else "step"])
        frame = frame.rename_axis(time)
    if any(name and name not in frame for name in frame.index.names):  # as a groupby leaves it
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.rename(columns=str).rename_axis([None] * frame.index.nlevels)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"Several columns are called {first_few(twice)}. Rename all but one.")
    for name, column in frame.items():
        if infer_dtype(column) in ("date", "period"):
            frame[name] = dates(column)
    return frame if frame.index.is_unique else frame.reset_index(drop=True), as_names(time)


def dates_across(table: pd.DataFrame) -> list[Hashable]:
    """List the columns that are named by dates or years, if there are enough to make a series."""
    names = pd.Series(table.columns, dtype=object)
    dated = looks_like_dates(cells_of(names))
    numbered = [bool(re.fullmatch(r"(19|20)\d\d(\d{4})?", str(name))) for name in names]
    found = list(names[dated if dated.sum() >= sum(numbered) else numbered])
    return found if len(found) >= max(_FEWEST_ACROSS, len(names) / 3) else []


def names_a_version(name: Hashable) -> bool:
    """Tell whether a column's name says that it holds the date on which a row was published."""
    words = words_in(name)
    return bool(words & _VERSION_WORDS) or {"as", "of"} <= words


def names_a_measure(name: Hashable) -> bool:
    """Tell whether a column's name says what was counted, and not where or when."""
    return not _MEASURE_WORDS.isdisjoint(words_in(name))


def is_counter(column: pd.Series) -> bool:
    """Tell whether a column counts up by one from row to row."""
    return pd.api.types.is_numeric_dtype(column) and bool((np.diff(column) == 1).all())


def infer_series(
    table: pd.DataFrame, kinds: dict[Hashable, Kind], keys: Sequence[pd.Series]
) -> list[Hashable]:
    """Choose the fewest columns in `kinds` that tell apart the rows with the same `keys`."""
    codes = {
        name: pd.factorize(respelled(labels(table[name]))[0] if kind == "text" else table[name])[0]
        for name, kind in kinds.items()
        if kind in ("text", "number")
    }
    base = [pd.factorize(key)[0] for key in keys] or [np.zeros(len(table), dtype=np.intp)]

    def count(names: Sequence[Hashable]) -> int:
        rows = pd.DataFrame(dict(enumerate([*base, *(codes[name] for name in names)])))
        return int((~rows.duplicated()).sum())

    def n_named(names: Sequence[Hashable]) -> int:
        return int(np.any([codes[name] >= 0 for name in names], axis=0).sum())

    n_keys = count([])
    if n_keys == len(table):
        return []
    sizes = {name: len(np.unique(each)) for name, each in codes.items()}
    most = len(table) / 2 if keys else len(table)  # a series has several rows
    chosen = [name for name in codes if kinds[name] == "text" and sizes[name] <= most]
    if count(chosen) < _ROWS_TOLD_APART * len(table):
        # Numbers name series only if nearly every one of them comes with every key.
        chosen += [
            name
            for name in codes
            if kinds[name] == "number" and sizes[name] <= min(most, 1.25 * len(table) / n_keys)
        ]
    enough = count(chosen) * (_ROWS_TOLD_APART if keys else 1)

    def merit(name: Hashable) -> tuple[bool, int, bool, int]:
        # Of columns that say the same, keep one without blanks, a name before a code, the first.
        position = list(codes).index(name)
        return codes[name].min() >= 0, -sizes[name], not names_identifiers(name), -position

    for name in sorted(chosen, key=merit):
        rest = [other for other in chosen if other != name]
        if count(rest) >= enough and (not rest or n_named(rest) == n_named(chosen)):
            chosen = rest
    return chosen


def infer_values(
    table: pd.DataFrame, kinds: dict[Hashable, Kind], series: Sequence[Hashable], *, picked: bool
) -> list[Hashable]:
    """Choose the column of values, or the columns if each is a series.

    `picked` says that the user picks series by name, which only columns can answer to here.
    """
    numeric = [name for name, kind in kinds.items() if kind == "number"]
    numeric = [name for name in numeric if not _numbers_rows(table, name)] or numeric
    if not numeric:
        raise InputError(
            f"There is no column of numbers to forecast in {table.attrs.get('name', 'the table')}. "
            f"Its columns are {first_few(table.columns, 20)}."
        )
    if len(numeric) > 1 and not series and (picked or _are_places(table, numeric)):
        return numeric
    if len(numeric) > 1:
        groups = table.groupby(list(series) or np.zeros(len(table)), dropna=False, observed=True)
        varies = groups[numeric].nunique().max() > 1
        numeric = [name for name in numeric if varies[name]] or numeric
    if len(numeric) > 1:
        raise InputError(
            "The values could be {columns}. Choose with {option}, and list several with commas to "
            "make each a series.",
            kind="ambiguous_value",
            columns=first_few(numeric, 20),
            option=Option("value"),
        )
    return numeric


def is_line_list(table: pd.DataFrame, numeric: Sequence[Hashable], times: pd.Series) -> bool:
    """Recognise a row for each case: dates recur unevenly, and no number but 1 is a measure.

    Where each row has its own case number, only a column that is named as a measure is one.
    """
    measured = [
        name
        for name in numeric
        if not (names_identifiers(name) or _AGE_WORDS & words_in(name) or is_counter(table[name]))
    ]
    if any(_CASE_ID.fullmatch(str(name)) and table[name].is_unique for name in table):
        measured = [name for name in measured if names_a_measure(name)]
    if times.dtype.kind != "M" or not all((table[name] == 1).all() for name in measured):
        return False
    return bool(times.dt.normalize().value_counts().nunique() > 1)


def _numbers_rows(table: pd.DataFrame, name: Hashable) -> bool:
    """Recognise a first column that counts the rows, also after some were filtered out."""
    if name != table.columns[0] or names_a_measure(name):
        return False
    column = table[name]
    in_step = (
        column.dtype.kind == table.index.dtype.kind == "i" and (column - table.index).nunique() == 1
    )
    return in_step or is_counter(column)


def _are_places(table: pd.DataFrame, names: list[Hashable]) -> bool:
    """Tell one measure in several places from several measures of one place."""
    measures = [name for name in names if names_a_measure(name) or words_in(name) == {"x"}]
    if len(names) < _FEWEST_ACROSS or len(measures) > len(names) / 10:
        return False
    rising = np.mean([numbers(table[name]).dropna().is_monotonic_increasing for name in names])
    return not 0.2 < rising < 0.8  # running totals beside the counts that they add up
