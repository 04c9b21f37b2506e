"""Read a table's columns as a model takes them, in the same way for fitting and predicting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit.errors import InputError, count_of, first_few
from anfiskit.tables.columns.kinds import find_column, find_columns, labels
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.reading.cells import MISSING, as_text, fold
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.spelling import TRUTHS

MissingCode = float | str

_YES_NO_OR_MISSING = MISSING | set(TRUTHS)


@dataclass(frozen=True)
class Reading:
    """How one column is read.

    Attributes
    ----------
    column : str
    levels : tuple of str or None
        None for numbers. Otherwise the known levels, whose spelling other spellings take.
    missing_codes : tuple
        Values that mean missing.
    """

    column: str
    levels: tuple[str, ...] | None = None
    missing_codes: tuple[MissingCode, ...] = ()

    def read(self, table: pd.DataFrame) -> pd.Series:
        """Return floats or text, with NaN where missing."""
        column = table[self.column]
        if self.levels is not None:
            codes, found, notices = factorize(column, self.levels, self.missing_codes)
            texts = pd.Series([*found, None]).iloc[codes].set_axis(column.index).rename(column.name)
            texts.attrs = column.attrs | {"notices": notices}
            return texts
        words = [code for code in self.missing_codes if isinstance(code, str)]
        values = numbers(_yes_and_no_as_numbers(_without(column, words)))
        return values.mask(values.isin(set(self.missing_codes).difference(words)))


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


def columns_named(table: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    """Find columns of a table whose labels are all text."""
    return [str(column) for column in find_columns(table, keys)]


def parse_missing_codes(table: pd.DataFrame, texts: Iterable[str]) -> dict[str, list[MissingCode]]:
    """Read options such as ``glucose=0``, ``glucose,insulin=0`` and ``age=-1,unknown``."""
    codes: dict[str, list[MissingCode]] = {}
    for text in texts:
        names, _, values = text.rpartition("=")
        if not (names.strip() and values.strip()):
            raise InputError(f"--missing takes a column and a value, like glucose=0, not {text}.")
        for column in columns_named(table, [names.strip()]):
            codes.setdefault(column, []).extend(map(_missing_code, values.split(",")))
    return codes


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
        example = ",".join("COLUMN" if name in absent else name for name in names[:8])
        raise InputError(
            f"The model needs columns that the table lacks: {first_few(absent)}. The table has "
            f"{first_few(table.columns, 10)}. Add them, or name the columns for "
            f"{first_few(names, 10)} in that order: --inputs {example}{',...' * (len(names) > 8)}"
        )
    return [str(find_column(table, name)) for name in names]


def _missing_code(text: str) -> MissingCode:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _without(column: pd.Series, codes: Sequence[MissingCode]) -> pd.Series:
    if not codes:
        return column
    cells, unwanted = labels(column), {fold(as_text(code)) for code in codes}
    found = [cell for cell in cells.dropna().unique() if fold(cell).removesuffix(".0") in unwanted]
    return column.mask(cells.isin(found))


def _is_yes_or_no(spellings: Sequence[str]) -> bool:
    """Recognise yes and no, with at most one other word, such as "unsure"."""
    others = (fold(text) for text in spellings if fold(text) not in _YES_NO_OR_MISSING)
    return not next(others, "unsure")[:1].isdigit() and next(others, None) is None


def _yes_and_no_as_numbers(column: pd.Series) -> pd.Series:
    """Let a column of yes and no feed an input from 0 to 1."""
    if is_numeric_dtype(column):
        return column
    cells = labels(column)
    spellings = cells.dropna().unique()
    if not _is_yes_or_no(spellings):
        return column
    return cells.map({cell: TRUTHS.get(fold(cell), cell) for cell in spellings})
