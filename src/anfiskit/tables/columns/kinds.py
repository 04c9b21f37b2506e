"""Find a table's columns, tell what they hold, and read those that hold names."""

import re
from collections.abc import Hashable, Iterable
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from anfiskit.errors import InputError, first_few, suggest
from anfiskit.tables.reading.cells import cells_of, spread_sample, without_missing
from anfiskit.tables.reading.dates import looks_like_dates
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.reading.numbers import are_codes, mostly_numbers
from anfiskit.tables.spelling import fold, name_key

Kind = Literal["number", "date", "text", "empty"]

_IDENTIFIER_WORDS = {"id", "code", "zip", "zipcode", "postcode", "fips", "icd", "mrn"}


def find_column(table: pd.DataFrame, key: str | int) -> Hashable:
    """Find a column by its name, in any letter case, or by its number, counted from 1.

    Examples
    --------
    >>> table = pd.DataFrame(columns=["Date", "New_cases"])
    >>> find_column(table, "new cases"), find_column(table, "1")
    ('New_cases', 'Date')
    """
    names: list[Hashable] = list(table.columns)
    file = origin_of(table).name or "The table"
    if isinstance(key, str):
        for spelling in (str, fold, name_key):
            found = [name for name in names if spelling(name) == spelling(key)]
            if len(found) > 1:
                raise InputError(f"{key} could be {first_few(found)}. Type one exactly.")
            if found:
                return found[0]
    if not str(key).strip().isdecimal():
        raise InputError(f"{file} has no column {key}; {suggest(key, names)}")
    if not 1 <= int(key) <= len(names):
        raise InputError(f"{file} has no column {key}: its columns are 1 to {len(names)}.")
    return names[int(key) - 1]


def find_columns(table: pd.DataFrame, keys: str | Iterable[str | int]) -> list[Any]:
    """Find several columns. A key that is not itself a name may list some: "age,sex"."""
    whole = {fold(name) for name in table.columns}
    found = []
    for key in [keys] if isinstance(keys, str) else keys:
        if isinstance(key, str) and fold(key) not in whole:
            found += [find_column(table, part.strip()) for part in key.split(",") if part.strip()]
        else:
            found.append(find_column(table, key))
    return list(dict.fromkeys(found))


def words_in(name: object) -> set[str]:
    """Split a column's name into its words.

    >>> sorted(words_in("PatientID")), sorted(words_in("MMWR_week"))
    (['id', 'patient'], ['mmwr', 'week'])
    """
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))


def names_identifiers(name: object) -> bool:
    """Tell whether a column's name says that it holds codes."""
    return not _IDENTIFIER_WORDS.isdisjoint(words_in(name))


def kind_of(column: pd.Series) -> Kind:
    """Tell what a column mostly holds.

    A few stray words do not make numbers or dates into text: `numbers` and `dates` will name them.

    Examples
    --------
    >>> kind_of(pd.Series(["5", "7", "about 9"])), kind_of(pd.Series(["01", "02", "US"]))
    ('number', 'text')
    """
    if not column.count():
        return "empty"
    if pd.api.types.is_bool_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return "text"
    if pd.api.types.is_numeric_dtype(column):
        return "number"
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    kind = kind_of_cells(cells_of(column))
    return "text" if kind == "number" and names_identifiers(column.name) else kind


def kind_of_cells(cells: pa.Array) -> Kind:
    """Tell what tidy cells mostly hold."""
    sample = without_missing(spread_sample(cells)).drop_null()
    if len(sample) < 20:  # a sparse column needs the slower look at every cell
        sample = spread_sample(without_missing(cells))
    if len(sample) == 0:
        return "empty"
    if looks_like_dates(sample).mean() >= 0.5:
        return "date"
    return "number" if mostly_numbers(sample) and not are_codes(sample) else "text"


def labels(column: pd.Series) -> pd.Series:
    """Read a column as names or codes. Only an empty cell is missing.

    Examples
    --------
    >>> labels(pd.Series([7.0, 12.0])).tolist(), labels(pd.Series(["NA", " 01"])).tolist()
    (['7', '12'], ['NA', '01'])
    """
    texts = cells_of(column).to_pandas().set_axis(column.index).rename(column.name)
    return origin_of(column).attach(texts)
