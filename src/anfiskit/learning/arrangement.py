"""Putting rows in a fixed order, merging identical ones, and dealing them into folds.

Everything here depends on what the rows hold, and not on their order, their units or the order
of the columns.
"""

from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.learning.scaling import by_column, extremes
from anfiskit.model_selection.splits import folds_by_group, folds_by_time, folds_in_turn

N_FOLDS = 5
_ROWS_AT_ONCE = 1 << 16
# A column with this few values is discrete, so that a repeated row is no accident.
_FEW_VALUES = 12
# Nor is it one if the row makes up this share of the table.
_HEAP = 0.05


class Arrangement(NamedTuple):
    """Distinct rows, sorted by fold and in a pseudo-random order within each."""

    sources: Ints  # for each, a given row that holds it
    weights: Floats
    fold_starts: tuple[int, ...]  # ends with the number of rows
    n_effective: float  # how many independent observations the rows are worth (Kish 1965)


def arrange(
    X: Floats,
    y: Floats,
    weights: Floats,
    *,
    blocks: Ints | None,
    stratify: bool,
    seed: int,
) -> Arrangement:
    """Arrange rows of positive weight. `blocks` gives each row's fold, if that is settled."""
    order, is_first, has_new_inputs = _sort(X, y, weights, blocks, seed)
    starts = np.flatnonzero(is_first)
    sources, merged = order[starts], np.add.reduceat(weights[order], starts)
    del order

    are_counts = bool((merged == merged.round()).all() and merged.max() < 2**53)
    counts = merged if are_counts else np.diff(starts, append=len(is_first))
    real = _replicates(X, sources, counts, has_new_inputs[starts])
    shares = merged / merged.sum()
    n_effective = 1 / float(shares @ np.divide(shares, counts, out=shares.copy(), where=real))
    if blocks is not None:
        folds = blocks[sources].astype(np.int8)
    else:
        folds = folds_in_turn(len(sources), N_FOLDS, _classes(y[sources]) if stratify else None)
        if real.any():
            sources, merged, folds = _deal(real, counts, sources, merged, folds, seed)
    del starts, shares, counts

    by_fold = np.argsort(folds, kind="stable")
    sizes = np.bincount(folds)
    fold_starts = (0, *sizes[sizes > 0].cumsum().tolist())
    return Arrangement(sources[by_fold], merged[by_fold], fold_starts, n_effective)


def blocks_of(groups: Any, time: Any, weights: Floats, seed: int) -> Ints | None:
    """Give each row a fold, by stretches of time or else by whole groups, if there are either."""
    if time is not None:
        return folds_by_time(time, N_FOLDS, weights=weights, groups=groups)
    return None if groups is None else folds_by_group(groups, N_FOLDS, weights=weights, seed=seed)


def _sort(
    X: Floats, y: Floats, weights: Floats, blocks: Ints | None, seed: int
) -> tuple[Ints, Bools, Bools]:
    """Order the rows by a hash, and mark where the row changes, and where its inputs do."""
    keys = _hash(X, weights, seed) >> np.uint64(24) << np.uint64(24)
    keys |= _hash(y, weights, seed + 1) >> np.uint64(40)
    if blocks is not None:
        keys ^= blocks.astype(np.uint64)
    order = np.argsort(keys)
    keys = keys[order]
    near = np.flatnonzero((keys[1:] ^ keys[:-1]) < np.uint64(1 << 24)) + 1
    tied = keys[near] == keys[near - 1]
    del keys

    def differ(table: Any) -> Bools:
        parts = np.array_split(near, 1 + len(near) // _ROWS_AT_ONCE)
        pairs = ((table[order[part]], table[order[part - 1]]) for part in parts)
        return np.concatenate([((a != b) & ((a == a) | (b == b))).any(axis=1) for a, b in pairs])

    is_first, has_new_inputs = np.ones(len(X), bool), np.ones(len(X), bool)
    if near.size:
        others = y if blocks is None else np.column_stack([y, blocks])
        new_inputs, new_others = differ(X), differ(others)
        if ((new_inputs | new_others) & tied).any():  # rows too alike for the hash to order
            run = np.ones(len(X), bool)
            run[near[tied]] = False
            places = np.union1d(near[tied], near[tied] - 1)
            rows = order[places]
            order[places] = rows[np.lexsort([*others[rows].T, *X[rows].T, run.cumsum()[places]])]
            new_inputs, new_others = differ(X), differ(others)
        has_new_inputs[near], is_first[near] = new_inputs, new_inputs | new_others
    return order, is_first, has_new_inputs


def _hash(table: Floats, weights: Floats, seed: int) -> Any:
    """Hash each row's place in its columns' ranges, coarsely enough to survive new units."""
    low, high = (end[:, None] for end in extremes(table))
    steps = 2.0**20 / np.where(high > low, high - low, 1)

    def cells(run: Floats) -> Any:
        # An odd offset keeps round fractions of the range off the edges between cells.
        return np.fmax((run - low) * steps + 1.381966, 0).astype(np.int64)

    factors = np.random.SeedSequence(seed).generate_state(len(low), np.uint64) | np.uint64(1)
    if len(low) > 1:  # a column's factor goes by its mean, so that columns may come in any order
        totals = sum(cells(run) @ weights[rows] for rows, run in by_column(table))
        factors = factors[np.round(totals / weights.sum(), 3).argsort(kind="stable").argsort()]
    keys = np.empty(len(table), np.uint64)
    for rows, run in by_column(table):
        mixed = (cells(run).view(np.uint64) * factors[:, None]).sum(axis=0)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's finaliser
            mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(multiplier)
        keys[rows] = mixed
    return keys


def _classes(y: Floats) -> Ints:
    return np.asarray(y.argmax(axis=1) if y.shape[1] > 1 else y[:, 0] > 0.5, np.int16)


def _replicates(X: Floats, sources: Ints, counts: Any, has_new_inputs: Bools) -> Bools:
    """Mark the rows that stand for independent observations, and so belong in several folds.

    A row that was merely copied, or given a weight, must stay in one fold, or it would be
    validated on itself. Inputs that recur with another outcome, or that can take only a few
    values, show real repeats. Kept whole, those would set a pattern's cases against its controls.
    A row that far outnumbers the usual one and fills much of a fold is real too. Kept whole, it
    could never be predicted, and the penalty that missed it least would flatten the whole model.
    """
    if not (repeated := counts > 1).any():
        return np.asarray(repeated)
    with_another_outcome = ~has_new_inputs | np.append(~has_new_inputs[1:], False)
    sample = X[sources[:1000]]
    discrete = all(len(np.unique(column)) <= _FEW_VALUES for column in sample.T)
    heaped = counts >= max(N_FOLDS * np.median(counts), _HEAP * counts.sum())
    return np.asarray(repeated & (with_another_outcome | heaped | discrete & (counts >= N_FOLDS)))


def _deal(
    dealt: Bools, counts: Any, sources: Ints, weights: Floats, folds: Any, seed: int
) -> tuple[Ints, Floats, Any]:
    """Send each copy of the marked rows to a random fold. The extra rows go at the end."""
    rows = np.flatnonzero(dealt)
    copies = counts[rows].astype(np.int64)
    shares = np.random.default_rng(seed).multinomial(copies, [1 / N_FOLDS] * N_FOLDS)
    parts = shares * (weights[rows] / copies)[:, None]
    largest = np.arange(len(rows)), shares.argmax(axis=1)
    weights[rows], folds[rows] = parts[largest], largest[1]
    parts[largest] = 0
    extra, extra_folds = np.nonzero(parts)
    return (
        np.append(sources, sources[rows[extra]]),
        np.append(weights, parts[extra, extra_folds]),
        np.append(folds, extra_folds.astype(np.int8)),
    )
