"""Conformal prediction intervals, from errors on rows that a model was not fitted to."""

import math
import warnings

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning, InputError

# A model keeps this many order statistics of its errors, enough for levels up to 99.9%.
_KEPT = 999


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
    """Return, for each output, how far an interval must reach to hold this share of new rows."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, as 0.9 does, not {level!r}.")
    rank = math.ceil((len(ladder) + 1) * level - 1e-9)
    if rank <= len(ladder):
        return np.asarray(ladder[max(rank, 1) - 1])
    warnings.warn(
        f"The model knows {len(ladder)} errors, too few to bound {100 * level:g}% of new ones, so "
        f"the interval is infinite. Ask for a level of {len(ladder) / (len(ladder) + 1):.3g} or "
        "less, or train on more rows.",
        AnfisWarning,
        stacklevel=3,
    )
    return np.full(ladder.shape[1], np.inf)
