"""A user's rows, in whatever container, as the matrix of floats that kernels read."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, UnseenLevelWarning, count_of, first_few
from anfiskit.fuzzy.variables import Category, Input

# A data frame, a mapping from input names to values, or anything that NumPy reads as a table.
Table = Any

_BOOLEANS = {"true": "1", "false": "0"}
# These hold only in a yes/no column: elsewhere N is north, and Y a chromosome.
TRUTHS = _BOOLEANS | {"yes": "1", "y": "1", "1": "1", "no": "0", "n": "0", "0": "0"}


def as_matrix(X: Table, inputs: Sequence[Input | Category]) -> Floats:
    """Return rows by inputs, with NaN for missing and each level as its index."""
    names = [variable.name for variable in inputs]
    if _has_names(X, names):
        columns = [_values(X[key]) for key in _keys(X, names)]
    else:
        array = _as_table(X, names)
        if array.dtype.kind in "fiub" and all(map(_is_plain, inputs)):
            return np.ascontiguousarray(array, dtype=float)
        columns = list(array.T)
    shapes = sorted({column.shape for column in columns} - {(1,)}) or [(1,)]  # one value serves all
    if len(shapes) > 1 or len(shapes[0]) > 1:
        raise InputError(f"Columns need one value for each row, but are {first_few(shapes)}.")
    matrix = np.empty((*shapes[0], len(inputs)))
    for j, (variable, column) in enumerate(zip(inputs, columns, strict=True)):
        if isinstance(variable, Category):
            matrix[:, j] = _indices(column, variable)
        else:
            matrix[:, j] = as_numbers(np.asarray(column), names[j])
            for code in variable.missing_codes:
                matrix[matrix[:, j] == code, j] = np.nan
    return matrix


def as_numbers(column: Any, name: str) -> Floats:
    """Read a column as floats, or name the rows that are no numbers."""
    if column.dtype.kind in "fiub":
        return np.asarray(column, dtype=float)
    import pandas as pd

    if column.dtype.kind in "mMc":
        raise InputError(f"{name} must hold plain numbers, not {column.dtype}. Convert or drop it.")
    cells = pd.Series(column, dtype=object)  # or dates would be recognised, and read as numbers
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    misfits = np.flatnonzero(np.isnan(numbers) & ~pd.isna(column))
    if shown := [
        f"{column[row]!r} in row {row + 1}" for row in misfits if str(column[row]).strip()
    ]:
        raise InputError(f"{name} must hold numbers, but has {first_few(shown, 3)}.")
    return np.asarray(numbers)


def factorize(column: Any) -> tuple[Ints, list[str]]:
    """Return each value's index among the distinct values, -1 if missing, and their text."""
    import pandas as pd

    codes, distinct = pd.factorize(column)
    return codes, [level_text(value) for value in np.asarray(distinct)]


def level_text(value: object) -> str:
    """Write a value as a level: 2.0 is "2", since a column with gaps turns 2 into that."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def level_key(level: str) -> str:
    """Return what spellings of one level have in common: "Yes " is "yes", and True is 1."""
    folded = " ".join(level.casefold().split())
    return _BOOLEANS.get(folded, folded)


def _is_plain(variable: Input | Category) -> bool:
    return isinstance(variable, Input) and not variable.missing_codes


def _indices(column: Any, category: Category) -> Floats:
    codes, found = factorize(column)
    exact: dict[str, float] = {level: index for index, level in enumerate(category.levels)}
    exact |= dict.fromkeys(category.missing_codes, np.nan)
    loose = {"": np.nan} | {level_key(level): index for level, index in exact.items()}
    if all(level_key(level) in TRUTHS for level in category.levels):
        by_truth = {TRUTHS[key]: index for key, index in loose.items() if key in TRUTHS}
        loose = {word: by_truth[t] for word, t in TRUTHS.items() if t in by_truth} | loose
    indices = [exact.get(text, loose.get(level_key(text))) for text in found]
    if unseen := [text for text, index in zip(found, indices, strict=True) if index is None]:
        warnings.warn(
            f"{category.name} has {count_of(len(unseen), 'level')} that the model does not know, "
            f"treated as missing: {first_few(unseen)}.",
            UnseenLevelWarning,
            stacklevel=4,
        )
    return np.array([*indices, None], dtype=float)[codes]


def _values(column: Any) -> Any:
    if hasattr(column, "iloc"):  # pandas finds its own columns' levels far faster than an array's
        return column
    dtype = object if isinstance(column, list | tuple | str) else None
    return np.atleast_1d(np.asarray(column, dtype))


def _has_names(X: Table, names: list[str]) -> bool:
    """Tell whether to match by name. A frame's default labels, 0, 1, 2, are no names."""
    if hasattr(X, "columns"):
        return any(isinstance(label, str) or str(label) in names for label in X.columns)
    return isinstance(X, Mapping) or (hasattr(X, "keys") and set(names) <= set(X.keys()))


def _keys(X: Table, names: list[str]) -> list[Any]:
    """Find each input's column: by its exact name or, failing that, in another letter case."""
    labels = list(X.columns if hasattr(X, "columns") else X.keys())
    exact: dict[str, list[Any]] = {}
    loose: dict[str, list[Any]] = {}
    for label in labels:
        exact.setdefault(str(label), []).append(label)
        if str(label) not in names:
            loose.setdefault(str(label).casefold(), []).append(label)
    matches = {name: exact.get(name) or loose.get(name.casefold(), []) for name in names}
    if absent := [name for name, found in matches.items() if not found]:
        raise InputError(
            f"The model needs columns that the table lacks: {first_few(absent)}. The table has "
            f"{first_few(labels, 10)}. Rename them, or pass an array in the order of the inputs."
        )
    if doubled := [name for name, found in matches.items() if len(found) > 1]:
        raise InputError(f"More than one column is called {first_few(doubled)}. Keep only one.")
    return [found[0] for found in matches.values()]


def _as_table(X: Table, names: list[str]) -> Any:
    array = np.asarray(X)
    if array.dtype.kind in "US":
        array = np.asarray(X, dtype=object)
    if array.ndim < 2:
        array = array.reshape((-1, 1) if len(names) == 1 else (1, -1))
    if array.ndim > 2 or array.shape[1] != len(names):
        raise InputError(
            f"The model takes {count_of(len(names), 'column')} ({first_few(names)}), but the rows "
            f"have the shape {array.shape}."
        )
    return array
