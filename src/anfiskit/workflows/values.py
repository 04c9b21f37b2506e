"""Read a table's columns as a model takes them, in the same way for fitting and predicting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit.errors import InputError, count_of, first_few
from anfiskit.formats.cells import as_text, fold
from anfiskit.formats.columns import categories, find_column, find_columns, kind_of, labels
from anfiskit.formats.dates import dates
from anfiskit.formats.numbers import numbers
from anfiskit.workflows.roles import numbers_are_dates

Marker = float | str

_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True)
class Reading:
    """How one column is read.

    Attributes
    ----------
    column : str
    levels : tuple of str or None
        None for numbers. Otherwise the known levels, whose spelling other spellings take.
    markers : tuple
        Values that mean missing.
    """

    column: str
    levels: tuple[str, ...] | None = None
    markers: tuple[Marker, ...] = ()

    def read(self, table: pd.DataFrame) -> pd.Series:
        """Return floats or text, with NaN where missing."""
        column = table[self.column]
        if self.levels is not None:
            return categories(_without(column, self.markers), levels=self.levels)
        words = [marker for marker in self.markers if isinstance(marker, str)]
        values = numbers(_yes_and_no_as_numbers(_without(column, words)))
        return values.mask(values.isin(set(self.markers).difference(words)))


def read_columns(table: pd.DataFrame, readings: Iterable[Reading]) -> dict[str, pd.Series]:
    """Read several columns, and report their faults together."""
    columns, faults = {}, []
    for reading in readings:
        try:
            columns[reading.column] = reading.read(table)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return columns


def read_groups(column: pd.Series) -> pd.Series:
    """Read the group of each row. One that is written only on its first row is filled down."""
    groups = labels(column).str.lower()
    return groups.ffill() if groups.dropna().is_unique else groups


def read_times(column: pd.Series, date_format: str | None) -> pd.Series:
    """Read dates, or numbers such as years."""
    if kind_of(column) == "number" and not numbers_are_dates(column):
        return numbers(column)
    return dates(column, date_format=date_format)


def columns_named(table: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    """Find columns of a table whose labels are all text."""
    return [str(column) for column in find_columns(table, keys)]


def parse_markers(table: pd.DataFrame, texts: Iterable[str]) -> dict[str, list[Marker]]:
    """Read options such as ``glucose=0``, ``glucose,insulin=0`` and ``age=-1,unknown``."""
    markers: dict[str, list[Marker]] = {}
    for text in texts:
        names, _, values = text.rpartition("=")
        if not (names.strip() and values.strip()):
            raise InputError(f"--missing takes a column and a value, like glucose=0, not {text}.")
        for column in columns_named(table, [names.strip()]):
            markers.setdefault(column, []).extend(map(_marker, values.split(",")))
    return markers


def match_inputs(names: Sequence[str], table: pd.DataFrame, given: Sequence[str]) -> list[str]:
    """Find the column for each of a model's inputs: by its name, or from `given`, in order."""
    if given:
        columns = columns_named(table, given)
        if len(columns) != len(names):
            raise InputError(
                f"The model has {count_of(len(names), 'input')} ({first_few(names, 10)}), so "
                f"--inputs needs as many different columns, not {first_few(columns, 10)}."
            )
        return columns
    # Looking a name up could also find a column by its number, which would be a silent mistake.
    present = {fold(column).replace("_", " ") for column in table}
    if absent := [name for name in names if fold(name).replace("_", " ") not in present]:
        example = ",".join(map(str, table.columns[: min(len(names), 6)]))
        raise InputError(
            f"The model needs columns that the table lacks: {first_few(absent)}. The table has "
            f"{first_few(table.columns, 10)}. Name the columns for {first_few(names, 10)} in that "
            f"order with --inputs, as in --inputs {example}{',...' if len(names) > 6 else ''}"
        )
    return [str(find_column(table, name)) for name in names]


def _marker(text: str) -> Marker:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _without(column: pd.Series, markers: Sequence[Marker]) -> pd.Series:
    if not markers:
        return column
    cells, unwanted = labels(column), {fold(as_text(marker)) for marker in markers}
    found = [cell for cell in cells.dropna().unique() if fold(cell).removesuffix(".0") in unwanted]
    return column.mask(cells.isin(found))


def _yes_and_no_as_numbers(column: pd.Series) -> pd.Series:
    """Let a column that holds nothing but yes and no feed an input from 0 to 1."""
    if is_numeric_dtype(column):
        return column
    first = labels(column.head(100)).dropna()
    if first.empty or fold(first.iloc[0]) not in _TRUTHS:
        return column
    words = {cell: _TRUTHS.get(fold(cell), cell) for cell in labels(column).dropna().unique()}
    return labels(column).map(words)
