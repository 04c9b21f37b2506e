"""Take the columns of a frame, a mapping or an array. Arrays of numbers need no pandas."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from anfiskit.errors import InputError, count_of, first_few
from anfiskit.tables.spelling import name_key

# A pandas, polars or Arrow frame, a mapping from names to values, or what NumPy reads as a table.
Table = Any


def as_pandas(data: Any) -> Any:
    """Turn another library's frame or series into pandas'. Anything else passes through."""
    if data is None or hasattr(data, "iloc") or isinstance(data, np.ndarray | list | tuple | dict):
        return data
    import narwhals as nw

    found = nw.from_native(data, pass_through=True, allow_series=True)
    found = found.collect() if isinstance(found, nw.LazyFrame) else found
    return found.to_pandas() if isinstance(found, nw.DataFrame | nw.Series) else data


def has_names(X: Table, names: Sequence[str]) -> bool:
    """Tell whether to match by name. A frame's default labels, 0, 1, 2, are no names."""
    if hasattr(X, "columns"):
        return any(isinstance(label, str) or str(label) in names for label in X.columns)
    return isinstance(X, Mapping) or (hasattr(X, "keys") and set(names) <= set(X.keys()))


def match_labels(labels: Iterable[Any], names: Sequence[str]) -> dict[str, Any]:
    """Find each name's label: as it is or, failing that, in another case or spacing.

    >>> match_labels(["Heart rate", "age"], ["age", "heart_rate", "sex"])
    {'age': 'age', 'heart_rate': 'Heart rate'}
    """
    exact: dict[str, list[Any]] = {}
    loose: dict[str, list[Any]] = {}
    wanted = set(names)
    for label in labels:
        exact.setdefault(str(label), []).append(label)
        if str(label) not in wanted:
            loose.setdefault(name_key(label), []).append(label)
    matches = {name: exact.get(name) or loose.get(name_key(name), []) for name in names}
    if doubled := [name for name, found in matches.items() if len(found) > 1]:
        raise InputError(f"More than one column is called {first_few(doubled)}. Keep only one.")
    return {name: found[0] for name, found in matches.items() if found}


def named_columns(X: Table, names: Sequence[str]) -> list[Any]:
    """Take a frame's or a mapping's columns by name."""
    found = match_labels(labels := list(X.keys()), names)
    if absent := [name for name in names if name not in found]:
        raise InputError(
            f"The model needs columns that the table lacks: {first_few(absent)}. The table has "
            f"{first_few(labels, 10)}. Rename them, or pass an array in the order of the inputs."
        )
    columns = [_values(X[label]) for label in found.values()]
    shapes = sorted({column.shape for column in columns} - {(1,)})  # one value serves all rows
    if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
        raise InputError(f"Columns need one value for each row, but are {first_few(shapes)}.")
    return columns


def as_array(X: Table, names: Sequence[str]) -> Any:
    """Take rows whose columns are in the order of the names. A flat list is a row or a column."""
    array = np.asarray(keeping_types(X))
    if array.ndim < 2:
        array = array.reshape((-1, 1) if len(names) == 1 else (1, -1))
    if array.ndim > 2 or array.shape[1] != len(names):
        raise InputError(
            f"The model takes {count_of(len(names), 'column')} ({first_few(names)}), but the rows "
            f"have the shape {array.shape}."
        )
    return array


def keeping_types(X: Table) -> Table:
    """Keep the numbers in a list of mixed rows, which NumPy would turn into text."""
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        return np.array(X, dtype=object)
    return X


def _values(column: Any) -> Any:
    if hasattr(column := as_pandas(column), "iloc"):
        return column
    dtype = object if isinstance(column, list | tuple | str) else None
    return np.atleast_1d(np.asarray(column, dtype))
