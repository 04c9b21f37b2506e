"""Reading a training table: its numbers, its categories, and what is missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, count_of, first_few, suggest
from anfiskit.fuzzy import Category, Input
from anfiskit.fuzzy.rows import as_matrix, as_numbers, factorize, level_key, level_text

# Text with more levels than this is suspect if most are numbers, or if they hardly repeat.
_MANY_LEVELS = 20


def describe_columns(
    X: Any,
    names: Sequence[str],
    weights: Floats | None,
    categorical: Iterable[str | int] | None,
    codes: Mapping[int, list[Any]],
) -> tuple[Input | Category, ...]:
    """Describe each column of a frame or an array as an input, with no range or terms yet."""
    keys = [categorical] if isinstance(categorical, str | int) else categorical
    declared = set() if keys is None else {_position(key, names, "categorical") for key in keys}
    inputs: list[Input | Category] = []
    for j, name in enumerate(names):
        column = X.iloc[:, j] if hasattr(X, "iloc") else X[:, j]
        if j in declared or _is_category(column):
            values = column if weights is None else column[weights > 0]
            levels = _levels(values, [level_text(code) for code in codes.get(j, ())])
            if j not in declared and str(column.dtype) != "category":
                _require_true_levels(name, levels, len(values))
            inputs.append(Category(name, levels or ("unknown",)))
        else:
            inputs.append(Input(name, (0, 0)))
    return tuple(with_missing_codes(v, codes.get(j, ())) for j, v in enumerate(inputs))


def missing_codes(
    missing_values: Mapping[str | int, Any] | None, names: Sequence[str]
) -> dict[int, list[Any]]:
    """Return, by a column's position, the values that mean "missing" there."""
    if not isinstance(missing_values, Mapping | None):
        raise InputError('missing_values must give the codes by column, as {"glucose": 0} does.')
    return {
        _position(key, names, "missing_values"): np.atleast_1d(np.array(values, object)).tolist()
        for key, values in (missing_values or {}).items()
    }


def with_missing_codes(variable: Input | Category, codes: Sequence[Any]) -> Input | Category:
    """Give an input these codes for missing, if there are any."""
    if not codes:
        return variable
    if isinstance(variable, Category):
        return replace(variable, missing_codes=tuple(map(level_text, codes)))
    numbers = as_numbers(np.array(codes, object), f"missing_values for {variable.name}")
    return replace(variable, missing_codes=tuple(numbers[~np.isnan(numbers)].tolist()))


def finite_matrix(X: Any, inputs: Sequence[Input | Category]) -> Floats:
    """Read training rows, which may have gaps but no infinities."""
    matrix = as_matrix(X, inputs)
    if np.isinf(np.fmin.reduce(matrix, axis=None)) or np.isinf(np.fmax.reduce(matrix, axis=None)):
        rows, columns = (places.tolist() for places in np.nonzero(np.isinf(matrix)))
        places = [
            f"{inputs[j].name} in row {row + 1}" for row, j in zip(rows, columns, strict=True)
        ]
        raise InputError(f"X holds infinity: {first_few(places)}. Use NaN for what is missing.")
    return matrix


def require_known(unknown: Any, what: str) -> None:
    """Refuse the rows that are marked, by count and number."""
    if len(rows := np.flatnonzero(unknown)):
        raise InputError(
            f"{what} is missing (NaN) or infinite in {count_of(len(rows), 'row')}: "
            f"{first_few(rows + 1)}, counting from 1. Drop or correct them."
        )


def _position(key: str | int, names: Sequence[str], setting: str) -> int:
    if isinstance(key, bool | np.bool_):
        raise InputError(f"{setting} takes the names or positions of columns, not True or False.")
    if key in names:
        return names.index(str(key))
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise InputError(f"{setting} names {key}, which is not a column: {suggest(key, names)}")


def _is_category(column: Any) -> bool:
    if column.dtype.kind in "fiumMc" or str(column.dtype).startswith("decimal"):
        return False
    if column.dtype != object:
        return True
    import pandas as pd

    kind = pd.api.types.infer_dtype(column)
    if kind.startswith("mixed") and not any(isinstance(value, str) for value in column):
        np.asarray(column[~pd.isna(column)], dtype=float)  # refuses what is neither text nor number
        return False
    return bool(kind.startswith("mixed") or kind in ("string", "boolean"))


def _levels(values: Any, absent: Sequence[str]) -> tuple[str, ...]:
    """List the levels in a fixed order. Spellings that differ in case or spaces are one level."""
    spellings: dict[str, str] = {}
    for text in sorted(factorize(values)[1], key=lambda text: (len(text), text)):
        spellings.setdefault(level_key(text), text)
    for text in ("", *absent):
        spellings.pop(level_key(text), None)
    return tuple(sorted(spellings.values(), key=lambda t: (len(t) if t.isdigit() else 99, t)))


def _require_true_levels(name: str, levels: Sequence[str], n_rows: int) -> None:
    if len(levels) <= _MANY_LEVELS:
        return
    import pandas as pd

    words = np.compress(pd.isna(pd.to_numeric(list(levels), errors="coerce")), levels)
    way_out = f"If it really is a category, pass categorical=[{name!r}]."
    if len(words) < len(levels) / 10:
        strays = f", and words among them ({first_few(words)})" if len(words) else ""
        raise InputError(f"{name} holds numbers written as text{strays}. Convert it. {way_out}")
    if len(levels) > 0.8 * n_rows:
        raise InputError(
            f"{name} has {len(levels):,} different values in {n_rows:,} rows, as an identifier, a "
            f"date or free text has. Drop it. {way_out}"
        )
