"""An estimator's training table, read once by its schema."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import DataWarning, InputError, count_of, first_few, suggest
from anfiskit.fuzzy import Category, FuzzySystem, Input
from anfiskit.tables.columns.outliers import set_aside_outliers
from anfiskit.tables.frames import Table
from anfiskit.tables.schema import ColumnSchema, Schema


@dataclass(frozen=True, eq=False)
class TrainingTable:
    """Rows as a schema read them. `y` has a column for each target, or the classes' positions."""

    schema: Schema
    X: Floats
    y: Floats
    weights: Floats | None
    groups: Any
    time: Any

    def without_outliers(self) -> Self:
        """Make wild inputs missing, and drop the rows of wild targets, with a warning."""
        X, y, schema, notices = set_aside_outliers(
            self.X, self.y, self.schema, self.weights, _name_rows
        )
        for notice in notices:
            warnings.warn(notice, DataWarning, stacklevel=4)
        if y is self.y:
            return replace(self, schema=schema, X=X)
        kept = ~np.isnan(y).any(axis=1)
        parts = (X, y, self.weights, self.groups, self.time)
        return type(self)(schema, *(None if part is None else part[kept] for part in parts))  # type: ignore[arg-type]


class LevelOrder:
    """Numbers each category's levels by their rows, so that their spelling cannot sway a fit.

    Attributes
    ----------
    levels : dict
        By a category's position, its levels: the commonest first, and ties by their mean target.
    """

    def __init__(self, table: TrainingTable, y: Floats, *, keep: bool) -> None:
        self.levels: dict[int, tuple[str, ...]] = {}
        self._codes: dict[int, Floats] = {}
        for j, column in enumerate(table.schema.inputs):
            if column.levels is not None:
                size = len(column.levels)
                order = np.arange(size) if keep else by_rows(table.X[:, j], size, y, table.weights)
                self.levels[j] = tuple(column.levels[k] for k in order)
                self._codes[j] = np.append(np.argsort(order), np.nan)

    def recoded(self, X: Floats) -> Floats:
        """Renumber the levels in rows that the schema read."""
        X = X.copy() if self._codes else X
        for j, codes in self._codes.items():
            X[:, j] = codes[np.nan_to_num(X[:, j], nan=-1).astype(np.int64)]
        return X


def by_rows(codes: Floats, n_codes: int, values: Floats, weights: Floats | None) -> Ints:
    """Order codes by falling weight, and break ties by the values in their rows."""
    places = np.nan_to_num(codes, nan=n_codes).astype(np.int64)
    weights = np.ones(len(codes)) if weights is None else weights
    keys = [np.nan_to_num(column) * weights for column in values.T[:3]]
    sums = [np.bincount(places, key, n_codes + 1)[:n_codes] for key in (*keys, -weights)]
    return np.lexsort(sums)


def declared_columns(
    X: Any,
    names: Sequence[str],
    weights: Floats | None,
    categorical: Iterable[str | int] | None,
    codes: Mapping[int, list[Any]],
) -> tuple[ColumnSchema, ...]:
    """Decide how to read each column of a frame or an array, given an estimator's settings."""
    keys = [categorical] if isinstance(categorical, str | int) else categorical
    coded = set() if keys is None else {position(key, names, "categorical") for key in keys}
    X = X if weights is None or weights.all() else X[weights > 0]
    columns = []
    for j, name in enumerate(names):
        cells = X.iloc[:, j] if hasattr(X, "iloc") else X[:, j]
        column, notices = ColumnSchema.infer(name, cells, codes.get(j, ()), categorical=j in coded)
        for notice in notices:
            warnings.warn(notice, DataWarning, stacklevel=4)
        columns.append(column)
    return tuple(columns)


def missing_codes(
    missing_values: Mapping[str | int, Any] | None, names: Sequence[str]
) -> dict[int, list[Any]]:
    """Return, by a column's position, the values that mean "missing" there."""
    if not isinstance(missing_values, Mapping | None):
        raise InputError('missing_values must give the codes by column, as {"glucose": 0} does.')
    return {
        position(key, names, "missing_values"): np.atleast_1d(np.array(values, object)).tolist()
        for key, values in (missing_values or {}).items()
    }


def reading_by(system: FuzzySystem, schema: Schema) -> FuzzySystem:
    """Give a system's inputs the schema's order of levels, and the codes that they can hold."""
    if not any(column.levels or column.missing_codes for column in schema.inputs):
        return system
    return replace(system, inputs=tuple(map(_read_by, system.inputs, schema.inputs)))


def finite_matrix(X: Table, schema: Schema) -> Floats:
    """Read training rows, which may have gaps but no infinities."""
    matrix = schema.read(X)
    if np.isinf(np.fmin.reduce(matrix, axis=None)) or np.isinf(np.fmax.reduce(matrix, axis=None)):
        places = [
            f"{schema.inputs[j].name} in row {i + 1}" for i, j in np.argwhere(np.isinf(matrix))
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


def _read_by(variable: Input | Category, column: ColumnSchema) -> Input | Category:
    if isinstance(variable, Input):
        numbers = (code for code in column.missing_codes if not isinstance(code, str))
        return replace(variable, missing_codes=tuple(numbers))
    levels = column.levels or ()
    shares = dict(zip(variable.levels, variable.missing or (), strict=False))
    return replace(
        variable,
        levels=levels,
        missing=tuple(shares[level] for level in levels) if shares else None,
        missing_codes=tuple(map(str, column.missing_codes)),
    )


def _name_rows(marked: Bools) -> str:
    return f"row{'s' * int(marked.sum() > 1)} {first_few(np.flatnonzero(marked) + 1)}"


def position(key: str | int, names: Sequence[str], setting: str) -> int:
    """Find the column that a setting names, or gives the position of."""
    if isinstance(key, bool | np.bool_):
        raise InputError(f"{setting} takes the names or positions of columns, not True or False.")
    if key in names:
        return names.index(str(key))
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise InputError(f"{setting} names {key}, which is not a column: {suggest(key, names)}")
