"""Keep the rows of a table that meet conditions such as ``age>=60``."""

import operator
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools
from anfiskit.errors import DataWarning, InputError, suggest
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import find_column, kind_of, labels
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.reading.dates import dates
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.spelling import fold

_SIGN = re.compile(r"<=|>=|!=|==|=|<|>")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def filter_rows(
    table: pd.DataFrame, where: Sequence[str], *, date_format: str | None = None
) -> pd.DataFrame:
    """Keep the rows that meet every condition, with their index labels.

    A condition is a column, a sign (=, !=, <, <=, >, >=) and a value. After = and != several
    values may be listed with commas, and no value at all stands for a missing one.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [30, 70, 80], "sex": ["F", "F", "M"]})
    >>> filter_rows(table, ["Age>=60", "sex=f"])["age"].tolist()
    [70]
    """
    for condition in where:
        table = table[_meets(table, condition, date_format)]
        if table.empty:
            raise _refusal("No row is left after {option}.", condition)
    return table


def filter_notices(whole: pd.DataFrame, kept: pd.DataFrame, where: Sequence[str]) -> list[Notice]:
    """Say how many rows any conditions kept."""
    text = f"Kept {len(kept):,} of {len(whole):,} rows, where {' and '.join(where)}."
    return [Notice(text, kind="row_filter", changes_answer=True)] if where else []


def match_names(typed: str, names: Iterable[str]) -> dict[str, list[str]]:
    """Find the names that a text means: the whole of it, or else each part between commas.

    >>> match_names("korea, south", ["Korea, South"]), match_names("a,z", ["A", "B"])
    ({'korea, south': ['Korea, South']}, {'a': ['A'], 'z': []})
    """
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(fold(name), []).append(name)
    parts = [typed] if fold(typed) in spellings else typed.split(",")
    return {part.strip(): spellings.get(fold(part), []) for part in parts}


def _refusal(template: str, condition: str) -> InputError:
    return InputError(template, option=Option("where", [condition]))


def _meets(table: pd.DataFrame, condition: str, date_format: str | None) -> Bools:
    column, sign, typed = _parse(table, condition)
    kind = kind_of(column)
    if sign in _ORDERINGS:
        values, (bound,) = _comparable(column, [typed], condition, date_format)
        return np.asarray(_ORDERINGS[sign](values, bound))
    if not typed:
        equal = numbers(column).isna() if kind == "number" else factorize(column)[0] < 0
    elif kind == "date" or (kind == "number" and pd.api.types.is_numeric_dtype(column)):
        parts = typed.split(",") if kind == "number" or " " not in typed else [typed]
        values, wanted = _comparable(column, parts, condition, date_format)
        equal = values.isin(wanted)
    else:
        equal = _among_names(labels(column), typed, sign)
    return np.asarray(~equal if sign == "!=" else equal)


def _parse(table: pd.DataFrame, condition: str) -> tuple[pd.Series, str, str]:
    signs = list(_SIGN.finditer(condition))
    if not signs:
        raise _refusal("{option} has no comparison. Write it like age>=60 or sex=F.", condition)
    names = {fold(name) for name in table.columns}  # a name may itself hold a sign
    sign = next(
        (each for each in signs[::-1] if fold(condition[: each.start()]) in names), signs[0]
    )
    column = table[find_column(table, condition[: sign.start()].strip().strip("\"'"))]
    return column, sign[0], re.sub(r"^([\"'])(.*)\1$", r"\2", condition[sign.end() :].strip())


def _comparable(
    column: pd.Series, typed: list[str], condition: str, date_format: str | None
) -> tuple[pd.Series, pd.Series]:
    """Read a column, and the values that it is compared with, as dates or as numbers."""
    is_date = kind_of(column) == "date"
    read: Callable[..., pd.Series] = partial(dates, date_format=date_format) if is_date else numbers
    values = read(column)
    fault = "{option} needs a date like 2021-03-31." if is_date else "{option} needs a number."
    try:
        wanted = read(pd.Series(typed))
    except InputError as error:
        raise _refusal(fault, condition) from error
    if wanted.isna().any():
        raise _refusal(fault, condition)
    if is_date and (wanted == wanted.dt.normalize()).all():
        values = values.dt.normalize()  # a day includes its evening
    return values, wanted


def _among_names(column: pd.Series, typed: str, sign: str) -> pd.Series:
    names = list(column.dropna().unique())
    found = match_names(typed, names)
    for part in (part for part, same in found.items() if not same):
        fault = f"No row has {part} in {column.name}; {suggest(part, names)}"
        if sign != "!=" and not any(found.values()):
            raise InputError(fault)
        warnings.warn(
            Notice(fault, kind="row_filter", changes_answer=True), DataWarning, stacklevel=2
        )
    return column.isin([name for same in found.values() for name in same])
