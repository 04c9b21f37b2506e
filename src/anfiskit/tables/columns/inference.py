"""Decide whether a column holds numbers or levels, and read its cells by that decision."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import kind_of, labels
from anfiskit.tables.columns.levels import factorize, is_ordered
from anfiskit.tables.reading.cells import MISSING, cells_of, flags
from anfiskit.tables.reading.numbers import numbers, read_numbers, without_words
from anfiskit.tables.schema import ColumnSchema
from anfiskit.tables.spelling import TRUTHS, fold, is_yes_or_no

# Text with up to this many values, which repeat, is a category even if most of them are numbers.
_FEW_LEVELS, _ROWS_PER_LEVEL = 20, 5
_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "empty")


def infer_column(
    name: str, cells: Any, missing_codes: Sequence[Any], *, categorical: bool
) -> tuple[ColumnSchema, list[Notice]]:
    """Tell numbers from levels in a column that is not typed as numbers, or is categorical."""
    column, numeric = _series(cells, name), ColumnSchema(name).with_codes(missing_codes)
    if (kind := "levels" if categorical else _kind(column, numeric)) == "numbers":
        return numeric, []
    described = ColumnSchema(name, (), ordered=is_ordered(column)).with_codes(missing_codes)
    _, levels, notices = factorize(column, (), described.missing_codes)
    declared = categorical or isinstance(column.dtype, pd.CategoricalDtype)
    if not declared and len(levels) > max(_FEW_LEVELS, 0.8 * len(column)):
        raise InputError(
            "{column} has {n_levels:,} different values in {n_rows:,} rows, as an identifier, a "
            "date or free text has. Drop it or, if it really is a category, give {option}.",
            column=name,
            n_levels=len(levels),
            n_rows=len(column),
            option=Option("categorical", [name]),
        )
    if kind == "mixed":
        text = "{column} has few values, and not all are numbers, so it is read as a category."
        notices.append(Notice(text, kind="category", changes_answer=True, column=name))
    return replace(described, levels=tuple(levels) or ("unknown",)), notices


def read_cells(cells: Any, schema: ColumnSchema) -> tuple[Floats, dict[str, int]]:
    """Read levels, or numbers that are held as text or objects. Also count unknown levels."""
    column = _series(cells, schema.name)
    if schema.levels is None:
        return schema.read(_numbers(column, schema))
    codes, found, _ = factorize(column, schema.levels, schema.missing_codes)
    counts, n_known = np.bincount(codes + 1)[1:].tolist(), len(schema.levels)
    unseen = zip(found[n_known:], counts[n_known:], strict=True)
    return (
        np.where((codes < 0) | (codes >= n_known), np.nan, codes),
        {level: count for level, count in unseen if level.lower() not in MISSING},
    )


def _series(cells: Any, name: str) -> pd.Series:
    if isinstance(cells, pd.Series):
        return cells if isinstance(cells.name, str) else cells.rename(name)
    return pd.Series(cells, name=name, dtype=object if cells.dtype.kind in "OUS" else None)


def _kind(column: pd.Series, numeric: ColumnSchema) -> Literal["numbers", "levels", "mixed"]:
    """Tell numbers, perhaps with a fault that reading will name, from levels such as 1, 2, 3+."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "levels"
    if column.dtype.kind in "fiumMc" or _are_number_objects(column):
        return "numbers"
    if words := [code for code in numeric.missing_codes if isinstance(code, str)]:
        column = column.mask(flags(without_words(cells_of(column), words).is_null()))
    if kind_of(column) not in ("number", "empty"):
        return "levels"
    is_few = column.nunique() <= min(_FEW_LEVELS, column.count() / _ROWS_PER_LEVEL)
    has_words = is_few and np.isinf(read_numbers(cells_of(column), None)[0]).any()
    return "mixed" if has_words else "numbers"


def _are_number_objects(column: pd.Series) -> bool:
    kind = infer_dtype(column)
    if kind.startswith("mixed") and not any(isinstance(cell, str) for cell in column):
        np.asarray(column.dropna(), dtype=float)  # refuses what is neither text nor a number
        return True
    return kind in _NUMERIC_OBJECTS


def _numbers(column: pd.Series, schema: ColumnSchema) -> Any:
    if column.dtype.kind in "mMc":
        raise InputError(
            f"{column.name} must hold plain numbers, not {column.dtype}. Convert or drop it."
        )
    if _are_number_objects(column):
        return column.to_numpy(float, na_value=np.nan)
    try:
        return numbers(column, missing=schema.missing_codes)
    except InputError:  # yes and no may feed an input from 0 to 1
        texts = labels(column)
        if not is_yes_or_no([t for t in texts.dropna().unique() if t.lower() not in MISSING]):
            raise
    truths = texts.map(lambda text: TRUTHS.get(fold(text), text), na_action="ignore")
    return numbers(truths, missing=schema.missing_codes)
