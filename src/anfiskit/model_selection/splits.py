"""Folds for cross-validation: stratified, grouped or in time order.

The learner uses this module too, so pandas and scikit-learn are imported only where needed.
"""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError, count_of

Split = tuple[Ints, Ints]


class Splitter(Protocol):
    """Any of scikit-learn's cross-validation splitters."""

    def split(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None) -> Iterable[Split]:
        """Yield the positions of the training and the test rows."""


@dataclass(frozen=True)
class Folds:
    """Pairs of training and test positions, and words for how they were made."""

    splits: tuple[Split, ...]
    description: str

    def __iter__(self) -> Iterator[Split]:
        return iter(self.splits)

    def __len__(self) -> int:
        return len(self.splits)

    def last(self, count: int) -> "Folds":
        """Keep only the last few splits."""
        if count >= len(self):
            return self
        return Folds(self.splits[-count:], f"{count} of {self.description}")


CV: TypeAlias = int | Splitter | Folds


def make_folds(
    y: ArrayLike,
    *,
    stratify: bool,
    cv: CV = 5,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    gap: int = 0,
    random_state: int | None = 0,
) -> Folds:
    """Split rows into `cv` folds, or fewer if the rows, groups or times run out.

    No group is on both sides of a split. With a `time`, each fold trains on the past and, after a
    `gap` of so many distinct times, tests on the stretch that follows. The earlier half only ever
    trains, so that no fold is judged on a short history.

    >>> folds = make_folds(range(8), stratify=False, cv=2, time=range(8))
    >>> [(train.tolist(), test.tolist()) for train, test in folds]
    [([0, 1, 2, 3], [4, 5]), ([0, 1, 2, 3, 4, 5], [6, 7])]
    """
    y = np.asarray(y)
    if isinstance(cv, Folds):
        return cv
    if not isinstance(cv, int | np.integer):
        given = tuple(cv.split(y[:, None], y, groups))
        return Folds(given, f"{count_of(len(given), 'fold')} from {type(cv).__name__}")
    if cv < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {cv}.")

    strata = _ranks(y) if stratify else np.zeros(len(y), dtype=np.int64)
    if groups is None and time is None:
        candidates = _shuffled(strata, cv, random_state)
    else:
        units = np.arange(len(y)) if groups is None else _ranks(groups)
        dealt = folds_by_group(units, cv, strata=strata, seed=random_state)
        masks: Iterable[tuple[Bools, Bools]] = (
            ((dealt != fold, dealt == fold) for fold in range(cv))
            if time is None
            else _forward(_ranks(time), units, dealt, cv, gap)
        )
        candidates = [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks]
    # Nothing can be learned from no rows, or from one class.
    splits = tuple(
        (train, test)
        for train, test in candidates
        if len(train) and len(test) and not (stratify and np.ptp(strata[train]) == 0)
    )
    if not splits:
        scarce = "distinct times" if time is not None else "rows" if groups is None else "groups"
        raise InputError(
            f"There are too few {scarce} to train on some and test on others"
            + (", with two classes in training." if stratify else ".")
        )
    kind = "stratified fold" if stratify and time is None else "fold"
    order = "" if time is None else " in time order"
    whole = "" if groups is None else ", with no group on both sides"
    return Folds(splits, count_of(len(splits), kind) + order + whole)


def folds_in_turn(count: int, n_folds: int, strata: Ints | None = None) -> Any:
    """Deal so many items to the folds in turn, stratum after stratum, as small integers.

    >>> folds_in_turn(5, 2, np.array([1, 0, 1, 0, 0])).tolist()
    [1, 0, 0, 1, 0]
    """
    turns = np.arange(n_folds, dtype=np.min_scalar_type(-n_folds))
    turns = np.tile(turns, count // n_folds + 1)[:count]
    if strata is None:
        return turns
    folds = np.empty_like(turns)
    folds[np.argsort(strata, kind="stable")] = turns
    return folds


def folds_by_group(
    groups: ArrayLike,
    n_folds: int,
    *,
    strata: Ints | None = None,
    weights: Floats | None = None,
    seed: int | None = 0,
) -> Ints:
    """Give each row a fold, so that groups stay whole and folds match in weight and in strata.

    scikit-learn's `StratifiedGroupKFold` has no weights, and loops over the groups in Python.
    """
    units = _ranks(groups)
    sizes = np.bincount(units, weights)
    rarest = np.full(len(sizes), len(units))
    if strata is not None:
        np.minimum.at(rarest, units, np.bincount(strata)[strata])
    order = np.lexsort((np.random.default_rng(seed).permutation(len(sizes)), sizes, rarest))
    return np.asarray(folds_in_turn(len(sizes), n_folds, order.argsort())[units], np.int64)


def folds_by_time(
    time: ArrayLike, n_folds: int, *, weights: Floats | None = None, groups: ArrayLike | None = None
) -> Ints:
    """Give each row one of some equal stretches of time. A group goes whole, by its first time.

    >>> folds_by_time([5, 1, 2, 9], 2).tolist()
    [1, 0, 0, 1]
    """
    ranks = _ranks(time)
    if groups is not None:
        units = _ranks(groups)
        first = np.full(units.max() + 1, len(ranks))
        np.minimum.at(first, units, ranks)
        ranks = first[units]
    totals = np.bincount(ranks, weights)
    middles = (totals.cumsum() - totals / 2) / totals.sum()
    return np.asarray((middles * n_folds).astype(np.int64)[ranks])


def units_of(n_rows: int, groups: ArrayLike | None, time: ArrayLike | None) -> Ints:
    """Give rows that are not independent the same number, from 0: a group, or a stretch of time.

    Twenty stretches count as independent where single times do not. A row with no group is its own.
    """
    import pandas as pd

    if groups is None:
        return np.arange(n_rows) if time is None else _ranks(folds_by_time(time, 20))
    codes, found = pd.factorize(np.asarray(groups))
    return np.asarray(np.where(codes < 0, len(found) - 1 + (codes < 0).cumsum(), codes))


def even_sample(strata: Ints, size: int) -> Ints:
    """Pick about `size` positions, the same every time, with each stratum in proportion.

    Every stratum keeps at least one row.
    """
    if len(strata) <= size:
        return np.arange(len(strata))
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    picked = order[np.linspace(0, len(order) - 1, size).astype(np.int64)]
    labels, firsts = np.unique(strata, return_index=True)
    return np.union1d(picked, firsts[~np.isin(labels, strata[picked])])


def _ranks(values: ArrayLike) -> Ints:
    import pandas as pd

    codes, _ = pd.factorize(np.asarray(values), sort=True, use_na_sentinel=False)
    return np.asarray(codes, dtype=np.int64)


def _shuffled(strata: Ints, n_folds: int, seed: int | None) -> list[Split]:
    from sklearn.model_selection import KFold, StratifiedKFold

    if (n_folds := min(n_folds, np.bincount(strata).max())) < 2:
        return []
    # A class with fewer rows than folds draws our own notice, once it has been scored.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # On one stratum, StratifiedKFold would undo a shuffle that the user made with its seed.
        kind = StratifiedKFold if np.ptp(strata) else KFold
        splitter = kind(n_folds, shuffle=True, random_state=seed)
        return list(splitter.split(strata, strata))


def _forward(
    time: Ints, units: Ints, dealt: Ints, n_folds: int, gap: int
) -> Iterator[tuple[Bools, Bools]]:
    """Yield the past and the stretch after it, with no unit in both."""
    stretches = folds_by_time(time, 2 * n_folds)
    for fold, number in enumerate(np.unique(stretches[stretches >= n_folds])):
        stretch = stretches == number
        past = time < time[stretch].min() - gap
        held = ~np.isin(units, units[past])
        if not (held & stretch).any():  # no newcomers, as with places that report all the time
            held = dealt == fold
        yield past & ~held, stretch & held
