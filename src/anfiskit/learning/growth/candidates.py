"""The terms that might be tried on each input, and sums over the rows that each would cover."""

from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.fuzzy import Category, LevelSet
from anfiskit.fuzzy.compiling import kernel
from anfiskit.fuzzy.layout import LANES, padded
from anfiskit.learning.growth.gram import Singles
from anfiskit.learning.problem import Problem
from anfiskit.learning.terms import level_set

# Broad terms to try, as the quantiles of their centre and of the two ends of their half-width.
_BROAD = [(0.02, 0.02, 0.3), (0.02, 0.02, 0.5), (0.98, 0.7, 0.98), (0.98, 0.5, 0.98)]
_BROAD += [(0.3, 0.22, 0.4), (0.5, 0.38, 0.62), (0.7, 0.6, 0.78)]
# Narrower ones cut an input into this many stretches, if each then has enough rows.
_STRETCHES, _ROWS_IN_STRETCH = (6, 12, 25, 50, 100), 25
# A wide table gets coarser menus, with about this many stretches over all its inputs.
_ALL_STRETCHES = 600
_LEAST_BINS = 24
# A term is narrow if its half-width is less than this many standard deviations.
_NARROW = 0.15
# Terms overlap if their inner product is this share of their mean square.
_OVERLAP = 0.55


class Menu(NamedTuple):
    """The terms that might be tried on one input, whose values are put into bins."""

    bins: Ints  # each row's; the last is for missing values
    grades: Floats  # (terms, bins)
    terms: list[tuple[float, float]] | list[LevelSet]  # numeric ones by centre and half-width


class CandidateTerms:
    """A menu for each input that clauses may test.

    Attributes
    ----------
    taken : array, shape (inputs, terms, bins)
        The share of its parent's that a new rule would take. Short menus are padded with zeros.
    """

    def __init__(self, problem: Problem) -> None:
        X, y, weights = problem.rows
        finest = min(len(X) / _ROWS_IN_STRETCH, _ALL_STRETCHES / len(problem.premise))
        stretches = [n for n in _STRETCHES if n <= finest]
        n_bins = max(_LEAST_BINS, 2 * max(stretches, default=0))
        self.each = [
            _level_menu(variable, X[:, j], y[:, 0], weights, n_bins)
            if isinstance(variable := problem.inputs[j], Category)
            else _numeric_menu(X[:, j], stretches, n_bins)
            for j in problem.premise
        ]
        n_terms = max(len(menu.terms) for menu in self.each)
        self.taken = np.zeros((len(self.each), n_terms, n_bins + 1), np.float32)
        for table, menu in zip(self.taken, self.each, strict=True):
            table[: len(menu.grades)] = menu.grades / (1 + menu.grades)
        self._bins = np.column_stack([menu.bins for menu in self.each])

    def histograms(self, left: Floats, right: Floats) -> Singles:
        """Sum ``left[a] * right[b]`` over the rows in each bin, giving (inputs, bins, a, b)."""
        shape = len(self.each), self.taken.shape[2], len(left), len(right)
        size = len(left) * len(right)
        sums = np.zeros((*shape[:2], padded(size, LANES)), np.float32)
        a, b = (np.ascontiguousarray(table.T, np.float32) for table in (left, right))
        _add_to_bins(self._bins, a, b, np.zeros(sums.shape[2], np.float32), sums)
        return sums[:, :, :size].reshape(shape)

    def overlapping(self, i: int, t: int) -> Bools:
        """Mark the terms of the i-th menu that cover much the same bins as its t-th."""
        taken = self.taken[i, :, :-1]
        common = taken @ taken[t]
        return np.asarray(
            common >= _OVERLAP * (np.einsum("tb,tb->t", taken, taken) + common[t]) / 2
        )


@kernel
def _add_to_bins(
    bins: Ints, left: Singles, right: Singles, products: Singles, sums: Singles
) -> None:
    for i in range(bins.shape[0]):
        p = 0
        for a in range(left.shape[1]):
            for b in range(right.shape[1]):
                products[p + b] = left[i, a] * right[i, b]
            p += right.shape[1]
        for j in range(bins.shape[1]):
            own = bins[i, j]
            for p in range(products.size):
                sums[j, own, p] += products[p]


def bell_slope(half: Floats | float) -> Floats:
    """Start a broad bell soft, which generalises best, and a narrow one steep, lest it leak."""
    return np.where(np.less(half, _NARROW), 2.0, 1.0)


def _numeric_menu(x: Floats, stretches: list[int], n_bins: int) -> Menu:
    known = np.sort(x[~np.isnan(x)])
    known = known if known.size else np.zeros(1)

    def at(shares: Floats) -> Floats:
        return np.take(known, np.rint(shares * (len(known) - 1)).astype(np.intp))

    distinct = np.unique(known)
    edges = distinct if len(distinct) <= n_bins else np.unique(at(np.arange(n_bins) / n_bins))
    bins = np.where(np.isnan(x), n_bins, np.searchsorted(edges, x, side="right") - 1)
    counts = np.bincount(bins, minlength=n_bins + 1)
    middles = np.bincount(bins, np.nan_to_num(x), n_bins + 1) / counts.clip(1)

    centers, lows, highs = at(np.array(_BROAD).T)
    halves = highs - lows
    for n in stretches:
        cuts = at(np.linspace(0, 1, 2 * n + 1))
        centers, halves = (
            np.append(centers, cuts[1:-1]),
            np.append(halves, (cuts[2:] - cuts[:-2]) / 2),
        )
    if len(distinct) == 2:
        centers, halves = distinct, np.zeros(2)
    span = np.ptp(at(np.array([0.02, 0.98]))) or np.ptp(known) or 1.0
    # No term is so narrow as to fall between an input's values, or so broad as to cover them all.
    halves = (0.77 * halves).clip(0.33 * span / len(distinct), 0.44 * span)
    grades = 1 / (
        1
        + np.abs((middles - centers[:, None]) / halves[:, None])
        ** (2 * bell_slope(halves)[:, None])
    )
    grades[:, -1] = 1.0  # a missing input's clause drops out
    return Menu(bins, grades, list(zip(centers.tolist(), halves.tolist(), strict=True)))


def _level_menu(variable: Category, x: Floats, y: Floats, weights: Floats, n_bins: int) -> Menu:
    """Offer each of the commonest levels, and those of them with the lowest and highest targets."""
    shares = np.array(variable.missing)
    common = np.argsort(-shares, kind="stable")[: min(n_bins - 1, np.count_nonzero(shares))]
    bin_of = np.full(len(shares) + 1, n_bins - 1)
    bin_of[common], bin_of[-1] = range(len(common)), n_bins
    bins = bin_of[np.nan_to_num(x, nan=-1).astype(int)]
    means = np.bincount(bins, weights * y, n_bins) / (np.bincount(bins, weights, n_bins) + 1e-12)
    ranked = np.argsort(means[: len(common)], kind="stable").tolist()
    sets = [[b] for b in ranked]
    for size in range(2, min(len(ranked) - 1, 6) + 1):
        sets += [ranked[:size], ranked[-size:]]
    grades = np.zeros((len(sets), n_bins + 1))
    for row, members in zip(grades, sets, strict=True):
        row[[*members, n_bins]] = 1.0
    terms = [level_set(tuple(variable.levels[c] for c in sorted(common[s]))) for s in sets]
    return Menu(bins, grades, terms)
