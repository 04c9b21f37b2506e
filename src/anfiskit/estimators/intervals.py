"""Conformal prediction intervals, from errors on rows that a model was not fitted to.

An interval is the prediction, plus and minus `half_width` times the row's error scale, clipped to
the target's limits (Lei et al. 2018, JASA 113(523), section 5.2).
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning, InputError
from anfiskit.estimators.error_scale import fit_error_scale, prediction_names
from anfiskit.fuzzy import FuzzySystem, Output
from anfiskit.notices import Notice, Option

if TYPE_CHECKING:
    from anfiskit.learning.fit import HeldOut

# A model keeps this many order statistics of its errors, enough for levels up to 99.9%.
_KEPT = 999


def calibrate(
    held: "HeldOut", system: FuzzySystem, levels: Mapping[int, Sequence[str]]
) -> dict[str, Any]:
    """Return a regressor's attributes for intervals. Codes in the held rows index the `levels`."""
    sizes = np.abs(held.y - held.predictions)
    scale = fit_error_scale(held.X, held.predictions, sizes, held.weights, system, levels)
    if scale is not None:
        X = held.X.copy()
        for j, names in levels.items():
            places = [*map(getattr(system.inputs[j], "levels", names).index, names), np.nan]
            X[:, j] = np.take(places, np.nan_to_num(X[:, j], nan=-1).astype(np.intp))
        sizes = sizes / _scales(scale, system, X, held.predictions)
        sizes *= 1 + scale.n_rules / sizes.size  # the scale was fitted to these same errors
    return {
        "error_scale_": scale,
        "error_ladder_": error_ladder(sizes, held.weights),
        "target_limits_": np.array([_limits(output) for output in system.outputs]),
    }


def intervals(model: Any, X: Floats, predictions: Floats, level: float) -> Floats:
    """Return intervals shaped (rows, outputs, 2), from a fitted regressor's attributes."""
    reach = half_width(model.error_ladder_, level)
    if model.error_scale_ is not None:
        reach = reach * _scales(model.error_scale_, model.system_, X, predictions)
    ends = np.stack([predictions - reach, predictions + reach], axis=-1)
    return np.asarray(ends.clip(model.target_limits_[:, :1], model.target_limits_[:, 1:]))


def _scales(scale: FuzzySystem, system: FuzzySystem, X: Floats, predictions: Floats) -> Floats:
    names = [*(variable.name for variable in system.inputs), *prediction_names(system)]
    columns = dict(zip(names, [*X.T, *predictions.T], strict=True))
    matrix = np.column_stack([columns[variable.name] for variable in scale.inputs])
    return scale.evaluator.answers(scale.evaluator.scores(matrix))


def _limits(output: Output) -> tuple[float, float]:
    """Stop at an output's floor and ceiling, or else at 0 if no training target passed it."""
    low = 0.0 if output.range[0] >= 0 else -math.inf
    high = 0.0 if output.range[0] < 0 and output.range[1] <= 0 else math.inf
    return (
        low if output.floor is None else output.floor,
        high if output.ceiling is None else output.ceiling,
    )


def error_ladder(errors: Floats, weights: Floats) -> Floats:
    """Sum errors up as m ascending sizes: a new error is below the k-th with chance k / (m + 1)."""
    are_counts = bool((weights == weights.round()).all())
    count = weights.sum() if are_counts else len(weights)
    kept = int(min(count, _KEPT))
    ranks = np.ceil(np.arange(1, kept + 1) * (count + 1) / (kept + 1))
    ladder = np.empty((kept, errors.shape[1]))
    for k, sizes in enumerate(np.abs(errors).T):
        order = np.argsort(sizes)
        reached = weights[order].cumsum() * (count / weights.sum())
        ladder[:, k] = sizes[order][np.searchsorted(reached[:-1], ranks - 0.5)]
    return ladder


def half_width(ladder: Floats, level: float) -> Floats:
    """Return, for each output, the reach in error scales that holds this share of new rows."""
    if not 0 < level < 1:
        raise InputError(
            "{option} must lie between 0 and 1, as 0.9 does, not {level!r}.",
            option=Option("level"),
            level=level,
        )
    rank = math.ceil((len(ladder) + 1) * level - 1e-9)
    if rank <= len(ladder):
        return np.asarray(ladder[max(rank, 1) - 1])
    notice = Notice(
        "The model knows {count} errors, too few to bound {percent:g}% of new ones, so the "
        "interval is infinite. Ask for {option} or less, or train on more rows.",
        kind="infinite_interval",
        count=len(ladder),
        percent=100 * level,
        option=Option("level", math.floor(1000 * len(ladder) / (len(ladder) + 1)) / 1000),
    )
    warnings.warn(notice, AnfisWarning, stacklevel=4)
    return np.full(ladder.shape[1], np.inf)
