"""The rows that the learner works on: distinct, weighed by their evidence, and not too many."""

from typing import Any

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.learning.arrangement import arrange, blocks_of
from anfiskit.learning.problem import Rows


def distinct_rows(rows: Rows, most: int, *, classes: bool) -> Rows:
    """Merge identical rows, and keep about `most`. The given rows' order does not matter."""
    if not (weighted := rows.weights > 0).all():
        rows = rows.take(weighted)
    found = arrange(*rows, blocks=np.zeros(len(rows.X), np.int8), stratify=False, seed=0)
    sources, weights = found.sources, found.weights / found.weights.sum() * found.n_effective
    if len(sources) > most:
        kept, weights = _sample(weights, rows.y[sources] if classes else None, most)
        sources = sources[kept]
    return Rows(np.asarray(rows.X[sources], float), np.asarray(rows.y[sources], float), weights)


def thinned(rows: Rows, most: int, *, classes: bool) -> Rows:
    """Keep about `most` of some distinct rows."""
    if len(rows.X) <= most:
        return rows
    kept, weights = _sample(rows.weights, rows.y if classes else None, most)
    return Rows(rows.X[kept], rows.y[kept], weights)


def last_fold(weights: Floats, groups: Any, time: Any, seed: int) -> Bools:
    """Mark a fifth of the rows to hold out: the latest, or whole groups, or any."""
    if groups is None and time is None:
        groups = np.arange(len(weights))
    folds = np.asarray(blocks_of(groups, time, weights, seed))
    return np.asarray(folds == folds[weights > 0].max())


def _sample(weights: Floats, classes: Floats | None, most: int) -> tuple[Bools, Floats]:
    """Sample shuffled rows systematically, favouring heavy rows and rare classes.

    Inverse-probability weights undo the bias, and are scaled down for the variance that they add.
    """
    sizes = weights  # of each row's term in a score test, as a variance
    if classes is not None:
        sizes = weights * ((classes - weights @ classes / weights.sum()) ** 2).sum(axis=1) + 1e-300
    chances = np.sqrt(sizes * weights)
    for _ in range(4):
        chances = np.minimum(chances * (most / chances.sum()), 1)
    kept = np.diff(np.floor(chances.cumsum() + 0.5), prepend=0) > 0
    inflation = 1 + sizes @ (weights * (1 / chances - 1)) / sizes.sum()
    return kept, weights[kept] / chances[kept] / inflation
