"""Conformal prediction intervals, from errors on rows that a model was not fitted to.

An interval is the prediction, plus and minus `half_width` times the row's error scale, clipped to
the target's limits (Lei et al. 2018, JASA 113(523), section 5.2).
"""

import math
import warnings
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning, InputError
from anfiskit.fuzzy import FuzzySystem
from anfiskit.notices import Notice, Option


def intervals(model: Any, X: Floats, predictions: Floats, level: float) -> Floats:
    """Return intervals shaped (rows, outputs, 2), from a fitted regressor's attributes."""
    reach = half_width(model.error_ladder_, level)
    if model.error_scale_ is not None:
        reach = reach * error_scales(model.error_scale_, model.system_, X, predictions)
    ends = np.stack([predictions - reach, predictions + reach], axis=-1)
    return np.asarray(ends.clip(model.target_limits_[:, :1], model.target_limits_[:, 1:]))


def error_scales(scale: FuzzySystem, system: FuzzySystem, X: Floats, predictions: Floats) -> Floats:
    """Return how large each row's errors tend to be, by the rules of a system's error `scale`."""
    names = [*(variable.name for variable in system.inputs), *prediction_names(system)]
    columns = dict(zip(names, [*X.T, *predictions.T], strict=True))
    matrix = np.column_stack([columns[variable.name] for variable in scale.inputs])
    return scale.evaluator.answers(scale.evaluator.scores(matrix))


def prediction_names(system: FuzzySystem) -> list[str]:
    """Name a system's predictions as inputs of its error scale, unlike any of its own inputs."""
    prefix, taken = "predicted ", {variable.name for variable in system.inputs}
    while any(prefix + output.name in taken for output in system.outputs):
        prefix = "_" + prefix
    return [prefix + output.name for output in system.outputs]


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
