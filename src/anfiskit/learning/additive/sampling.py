"""The rows that the learner works on: distinct, weighed by their evidence, and not too many."""

from typing import Any

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.learning.arrangement import N_FOLDS, arrange, blocks_of
from anfiskit.learning.rows import Rows

ROWS_TO_SEARCH = 24_000


def as_rows(X: Floats, y: Floats, weights: Floats | None = None) -> Rows:
    """Gather arrays, without copying them."""
    weights = np.broadcast_to(1.0, len(X)) if weights is None else weights
    return Rows(X, y.reshape(len(y), -1), weights)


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


def held_out_split(
    given: Rows, groups: Any, time: Any, seed: int, *, classes: bool
) -> tuple[Rows, Rows] | None:
    """Set a fifth of the rows apart, if possible: the latest, whole groups, or any."""
    if (folds := blocks_of(groups, time, given.weights, seed)) is None:
        given = distinct_rows(given, ROWS_TO_SEARCH, classes=classes)
        folds = (np.arange(len(given.X)) + seed) % N_FOLDS
    held = folds == folds[given.weights > 0].max()
    if not given.weights[~held].any():
        return None
    first, second = (given.take(side) for side in (~held, held))
    return (
        distinct_rows(first, ROWS_TO_SEARCH, classes=classes),
        distinct_rows(second, ROWS_TO_SEARCH, classes=classes),
    )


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
