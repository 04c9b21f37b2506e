"""The inputs and the consequent columns that a table gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Category, Column, Input
from anfiskit.learning.rows import Rows
from anfiskit.learning.scaling import Summary, summarise

# Only a category's commonest levels get an indicator: each costs a coefficient in every rule.
MAX_INDICATORS = 64
# Being missing is informative if it shifts the target by this many standard errors, in enough rows.
_INFORMATIVE, _LEAST_MISSING = 2.0, 10


def numeric_input(name: str, summary: Summary, j: int, bounded: bool) -> Input:
    """Describe the j-th column. If `bounded`, its limits lie one span beyond each end."""
    low, high = float(summary.low[j]), float(summary.high[j])
    limits = (2 * low - high, 2 * high - low) if bounded and high > low else None
    return Input(name, (low, high), missing=float(summary.mean[j]), limits=limits)


def category_input(name: str, levels: Sequence[str], codes: Floats, weights: Floats) -> Category:
    """Describe a column of levels, whose frequencies stand in where it is missing."""
    known = ~np.isnan(codes)
    totals = np.bincount(codes[known].astype(np.intp), weights[known], len(levels))
    return Category(name, tuple(levels), missing=tuple((totals / (totals.sum() or 1)).tolist()))


def consequent_columns(
    inputs: Sequence[Input | Category],
    chosen: Sequence[int],
    varies: Any,
    has_gaps: Any,
    rows: Rows,
) -> tuple[Column, ...]:
    """List what consequents may have slopes for: values, levels, and being missing."""
    columns = []
    for j in chosen:
        variable = inputs[j]
        if varies[j] and isinstance(variable, Category):
            shares = np.array(variable.missing)
            # With two levels, the rarer one's indicator says all that there is to say.
            ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
            kept = ranked[1:] if len(ranked) == 2 else np.sort(ranked[:MAX_INDICATORS])
            columns += [Column(variable.name, variable.levels[level]) for level in kept]
        elif varies[j]:
            columns.append(Column(variable.name))
        if has_gaps[j] and _shifts_target(np.isnan(rows.X[:, j]), rows):
            columns.append(Column(variable.name, missing=True))
    return tuple(columns)


def _shifts_target(missing: Any, rows: Rows) -> bool:
    sides = rows.weights * missing, rows.weights * ~missing
    if min(side.sum() for side in sides) < _LEAST_MISSING * rows.weights.min():
        return False
    gap = sides[0] @ rows.y / sides[0].sum() - sides[1] @ rows.y / sides[1].sum()
    variance = summarise(rows.y, rows.weights).spread ** 2 * sum(1 / side.sum() for side in sides)
    return bool((gap**2 > _INFORMATIVE**2 * variance).any())
