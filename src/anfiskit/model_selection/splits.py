"""Folds that every model of a comparison shares: stratified, grouped or in time order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError, count_of

Split = tuple[Ints, Ints]

# In time order the earlier half only ever trains, so that no fold is judged on a short history.
FIRST_TESTED = 0.5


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


def make_folds(
    y: ArrayLike,
    *,
    stratify: bool,
    cv: int | Splitter = 5,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    gap: int = 0,
    random_state: int | None = 0,
) -> Folds:
    """Split rows for cross-validation.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
    stratify : bool
        Whether `y` holds classes, to be spread evenly over the folds.
    cv : int or a scikit-learn splitter
        The number of folds. There are fewer if the rows, groups or times run out.
    groups : array-like, optional
        No group is on both sides of a split.
    time : array-like, optional
        Each fold trains on the past and tests on the stretch that follows.
    gap : int
        How many distinct times to leave unused before each test stretch.
    random_state : int or None

    Examples
    --------
    >>> folds = make_folds(range(8), stratify=False, cv=2, time=range(8))
    >>> [(train.tolist(), test.tolist()) for train, test in folds]
    [([0, 1, 2, 3], [4, 5]), ([0, 1, 2, 3, 4, 5], [6, 7])]
    """
    y = np.asarray(y)
    if not isinstance(cv, int | np.integer):
        given = tuple(cv.split(y[:, None], y, groups))
        return Folds(given, f"{count_of(len(given), 'fold')} from {type(cv).__name__}")
    if cv < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {cv}.")

    units = np.arange(len(y)) if groups is None else _ranks(groups)
    strata = _rarity(y) if stratify else np.zeros(len(y), dtype=np.int64)
    dealt = _deal(units, strata, cv, np.random.default_rng(random_state))
    if time is None:
        masks = [(dealt != fold, dealt == fold) for fold in np.unique(dealt)]
    else:
        masks = list(_forward(_ranks(time), units, dealt, cv, gap))
    # Nothing can be learned from no rows, or from one class.
    splits = tuple(
        (np.flatnonzero(train), np.flatnonzero(test))
        for train, test in masks
        if train.any() and test.any() and not (stratify and np.ptp(strata[train]) == 0)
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
    return np.asarray(pd.factorize(np.asarray(values), sort=True)[0], dtype=np.int64)


def _rarity(classes: ArrayLike) -> Ints:
    """Renumber classes so that the rarest is 0."""
    codes = _ranks(classes)
    return np.bincount(codes).argsort(kind="stable").argsort()[codes]


def _deal(units: Ints, strata: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Give each row a fold, by dealing shuffled units like cards, sorted by stratum and size."""
    sizes = np.bincount(units)
    rarest = np.full(len(sizes), len(strata))
    np.minimum.at(rarest, units, strata)
    order = np.lexsort((rng.permutation(len(sizes)), sizes, rarest))
    return (order.argsort() % n_folds)[units]


def _forward(
    time: Ints, units: Ints, dealt: Ints, n_folds: int, gap: int
) -> Iterator[tuple[Bools, Bools]]:
    """Yield the past and the stretch after it, with no unit in both."""
    positions = np.linspace(FIRST_TESTED * len(time), len(time), n_folds, endpoint=False)
    starts = np.unique(np.maximum(np.sort(time)[positions.astype(np.int64)], 1))
    for fold, (start, end) in enumerate(zip(starts, [*starts[1:], len(time)], strict=True)):
        past, stretch = time < start - gap, (start <= time) & (time < end)
        held = ~np.isin(units, units[past])
        if not (held & stretch).any():  # no newcomers, as with places that report all the time
            held = dealt == fold
        yield past & ~held, stretch & held
