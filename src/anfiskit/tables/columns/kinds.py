"""Find a table's columns, tell what they hold, and read those that hold names."""

import re
import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal

import pandas as pd
import pyarrow as pa

from anfiskit.errors import DataWarning, InputError, first_few, suggest
from anfiskit.tables.reading.cells import (
    ALWAYS_MISSING,
    as_text,
    cells_of,
    fold,
    spread_sample,
    without_missing,
)
from anfiskit.tables.reading.dates import looks_like_dates
from anfiskit.tables.reading.numbers import are_codes, mostly_numbers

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
    file = table.attrs.get("name", "The table")
    if isinstance(key, str):
        for spelling in (str, fold, lambda name: fold(name).replace("_", " ")):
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


def find_columns(table: pd.DataFrame, keys: str | Iterable[str | int]) -> list[Hashable]:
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
    if column.isna().all():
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
    result = cells_of(column).to_pandas().set_axis(column.index).rename(column.name)
    result.attrs = column.attrs
    return result


def categories(column: pd.Series, *, levels: Iterable[object] = ()) -> pd.Series:
    """Read a column as the levels of a category.

    Words such as n/a and null are missing. So is NA, unless it stands among two-letter codes.
    None is a level, as in "none, mild, severe", unless the file also writes it for missing numbers.
    Spellings that differ only in letter case are one level, with a warning that is also kept in
    the result's ``attrs["notices"]``.

    Parameters
    ----------
    column : Series
    levels : iterable, optional
        A model's levels. A cell that spells one is given that level's spelling, and is not missing.

    Examples
    --------
    >>> categories(pd.Series(["None", "mild", "NA"])).fillna("?").tolist()
    ['None', 'mild', '?']
    """
    texts = labels(column)
    seen = list(texts.dropna().unique())
    words = ALWAYS_MISSING | {"?", "na", *column.attrs.get("missing_words", ())}
    missing = {text for text in seen if text.lower() in words}
    others = set(seen) - missing
    if others and all(re.fullmatch("[A-Z]{2}", text) for text in others):
        missing.discard("NA")
    known = [as_text(level) for level in levels]
    result, notices = respelled(texts.mask(texts.isin(missing - set(known))), known)
    result.attrs = column.attrs | {"notices": [] if known else notices}
    for notice in result.attrs["notices"]:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return result


def respelled(texts: pd.Series, known: Sequence[str] = ()) -> tuple[pd.Series, list[str]]:
    """Give each name its known spelling, or else its commonest, with a notice of any change."""
    seen = list(texts.value_counts().index)
    has_genotypes = any(
        len(text) == 2 and text.istitle() and text[0] == text[1].upper() for text in [*known, *seen]
    )
    key = str if has_genotypes else _spelling_key  # AA, Aa and aa differ by case alone
    usual = {key(text): text for text in reversed([*known, *seen])}
    meant = {text: usual[key(text)] for text in set(seen) - set(known)}
    changes = {text: meant[text] for text in sorted(meant) if text != meant[text]}
    if not changes:
        return texts, []
    listed = first_few(f"{old} as {new}" for old, new in changes.items())
    return texts.replace(changes), [f"In {texts.name}, read {listed}."]


def _spelling_key(text: str) -> str:
    folded = re.sub(r"(?<=[a-z]{2})\.$", "", fold(text))
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", folded)
