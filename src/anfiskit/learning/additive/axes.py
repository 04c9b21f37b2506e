"""An input's candidate terms: ramps between a number's knots, or runs of a category's levels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from anfiskit.arrays import Floats, Ints

# A term is a pair of edges. This pair, which overlaps no other, stands for "is missing".
MISSING = (-1, 0)
# Knots lie at least this share of the interquartile range apart, so that no ramp is a needle.
_NARROWEST = 0.08
# A ramp of fewer standard deviations than this must earn its sharpness.
_WIDE = 0.7
_MOST_BINS = 32
# The prior variance of a ramp with no width. Each standard deviation of width adds 1.
_STEP_VARIANCE = 0.25
# A rare level is ranked as if it had this many more rows at the overall mean.
_LEVEL_PRIOR_ROWS = 10.0


class Axis(ABC):
    """An input cut into bins, with a term for each pair of edges.

    Attributes
    ----------
    edges : list of (int, int)
        The terms. `places` gives each one's position in this list and in the arrays.
    grades, squares : array, shape (bins + 1, terms)
        Memberships and their squares. The last bin is for missing, and has the rows' mean.
    costs : array
        What each term is charged, in deviance, for having been picked from among many.
    variances : array
        The prior variance of what each adds.
    """

    n_bins: int
    first_edge: int
    last_edge: int

    def __init__(
        self, low: Ints, high: Ints, grades: Floats, costs: Floats, variances: Floats
    ) -> None:
        self.edges = list(zip(low.tolist(), high.tolist(), strict=True))
        self.places = {edges: place for place, edges in enumerate(self.edges)}
        self.grades, self.squares = grades, grades**2
        self.costs, self.variances = costs, variances

    def allow_missing(self) -> None:
        """Add the term "is missing"."""
        self.places[MISSING] = len(self.edges)
        self.edges.append(MISSING)
        self.grades = np.column_stack([self.grades, np.arange(self.n_bins + 1) == self.n_bins])
        self.squares = self.grades**2
        self.costs, self.variances = np.append(self.costs, 1.0), np.append(self.variances, 1.0)

    def mean(self, low: int, high: int) -> float:
        """Return a term's mean membership."""
        return float(self.grades[-1, self.places[low, high]])

    @abstractmethod
    def bins(self, x: Floats) -> Ints:
        """Return each known value's bin."""

    @abstractmethod
    def memberships(self, x: Floats, low: int, high: int) -> Floats:
        """Return a term's memberships, which mean nothing where x is NaN."""


class NumericAxis(Axis):
    """A number, whose term (low, high) is the ramp from ``knots[low]`` up to ``knots[high]``.

    The knots are round numbers within the range of the rows, or else an input's only two values.
    """

    def __init__(
        self, x: Floats, weights: Floats, least_rows: float, cliffs: Sequence[float] = ()
    ) -> None:
        values, places = np.unique(x, return_inverse=True)
        counts = np.bincount(places, weights).astype(float)
        self.is_binary = len(values) == 2
        knots = values if self.is_binary else _rounded_knots(_knots(values, counts, least_rows))
        knots = np.union1d(knots, cliffs)
        shares, inside = counts / counts.sum(), values.clip(knots[0], knots[-1])
        span = knots[-1] - knots[0] or 1.0
        self.spread = span * math.sqrt(shares @ ((inside - shares @ inside) / span) ** 2)
        self.knots, self.n_bins = knots, len(knots)
        self.first_edge, self.last_edge = 0, len(knots) - 1

        low, high = np.triu_indices(len(knots), 1)
        # A ramp is the difference of x capped at its two ends, so means need no pass for each.
        capped_means = np.minimum.outer(knots, inside) @ shares
        capped = np.vstack([np.minimum.outer(knots, knots), capped_means])
        grades = ((capped[:, high] - capped[:, low]) / (knots[high] - knots[low])).clip(0, 1)
        # A ramp pays for each end that is not the input's own, and for being narrow.
        widths, chosen = self.width(low, high), (low > 0).astype(float) + (high < self.last_edge)
        narrowness = np.log(_WIDE / widths).clip(0, 2)
        costs = 0.8 * math.log(min(len(knots), 12)) * chosen + 1.5 * narrowness
        # A wide ramp may add more than a narrow one, as a random walk would.
        super().__init__(low, high, grades, costs, _STEP_VARIANCE + widths)

    def bins(self, x: Floats) -> Ints:
        """Return each value's nearest knot."""
        return np.searchsorted(self.knots[:-1] / 2 + self.knots[1:] / 2, x)

    def memberships(self, x: Floats, low: int, high: int) -> Floats:
        """Follow a ramp."""
        foot, top = self.knots[low], self.knots[high]
        return np.asarray(((x - foot) / (top - foot)).clip(0, 1))

    def width(self, low: Ints | int, high: Ints | int) -> Floats:
        """Return a ramp's width in standard deviations."""
        return np.asarray((self.knots[high] - self.knots[low]) / self.spread)


class CategoryAxis(Axis):
    """A category, whose term (low, high) holds for the levels ranked from low to below high.

    Levels get their `ranks` by a centred target. Where there are many, some share a rank.
    """

    def __init__(self, x: Floats, weights: Floats, target: Floats, n_levels: int) -> None:
        codes = x.astype(np.intp)
        counts = np.bincount(codes, weights, n_levels)
        means = np.bincount(codes, weights * target, n_levels) / (counts + _LEVEL_PRIOR_ROWS)
        order, shares = np.argsort(means.round(12), kind="stable"), counts / counts.sum()
        self.ranks = order.argsort()
        if n_levels > _MOST_BINS:
            middles = (shares[order].cumsum() - shares[order] / 2) * (_MOST_BINS - 1)
            self.ranks[order] = np.unique(middles.round(), return_inverse=True)[1]
        # The lowest rank is the reference, so that no set is the complement of another.
        self.first_edge = 1
        self.n_bins = self.last_edge = int(self.ranks.max()) + 1

        low, high = np.add(np.triu_indices(self.n_bins, 1), 1)
        bins = np.arange(self.n_bins)[:, None]
        holds = (low <= bins) & (bins < high)
        grades = np.vstack([holds, (np.bincount(self.ranks, shares) @ holds).clip(0, 1)])
        # A set pays by the number of sets of its size that the ranking could have given.
        seen, sizes = np.count_nonzero(shares), np.bincount(self.ranks, shares > 0) @ holds
        costs = [math.log(math.comb(seen, round(size))) * (seen > 2) for size in sizes.tolist()]
        # It may add as much as a ramp over a balanced yes-or-no number.
        super().__init__(low, high, grades, np.array(costs), np.full(len(low), _STEP_VARIANCE + 2))

    def bins(self, x: Floats) -> Ints:
        """Return each level's rank."""
        return self.ranks[np.fmax(x, 0).astype(np.intp)]

    def memberships(self, x: Floats, low: int, high: int) -> Floats:
        """Mark the rows whose level is in a run."""
        ranks = self.bins(x)
        return np.asarray((low <= ranks) & (ranks < high), float)


def rounded(value: float, tolerance: float) -> float:
    """Return the number with the fewest digits within a tolerance of a value.

    >>> rounded(29.83, 0.2), rounded(29.83, 0.1), rounded(0.004, 0.01)
    (30.0, 29.8, 0.0)
    """
    if abs(value) <= tolerance:
        return 0.0
    first = -math.floor(math.log10(abs(value)))
    nearest = (round(value, digits) for digits in range(first, first + 15))
    return next((near for near in nearest if abs(near - value) <= tolerance), value)


def _knots(values: Floats, counts: Floats, least_rows: float) -> Floats:
    """Choose among the distinct values: at quantiles, more densely in the tails, and the ends."""
    total = counts.sum()
    count = int(min(_MOST_BINS, 3 + math.sqrt(total)))
    # No line is carried out to a few stragglers, which would set its slope.
    reached = counts.cumsum()
    low, high = values[np.searchsorted(reached, [least_rows / 2, total - least_rows / 2])]
    near = np.abs(values - values.clip(low, high)) <= (high - low or np.inf) / 2
    values, counts = values[near], counts[near]
    if len(values) > count:
        # A heap, such as that of zeros, would otherwise draw most of the knots to one value.
        for _ in range(4):
            counts = np.minimum(counts, max(2 * counts.sum() / count, np.median(counts)))
        even = np.linspace(0, 1, count)
        levels = (even + (1 - np.cos(np.pi * even)) / 2) / 2
        reached = counts.cumsum()
        inner = (levels[1:-1] * reached[-1]).clip(least_rows / 2, reached[-1] - least_rows / 2)
        # The nudge keeps rounding error from choosing between two values.
        chosen = np.searchsorted(reached[:-1], inner * (1 - 1e-9))
        values = values[np.unique([0, *chosen, len(values) - 1])]
    lower, upper = np.quantile(values, [0.25, 0.75])
    gap, kept = _NARROWEST * (upper - lower) * min(1, 12 / count), [values[0]]
    for value in values[1:-1]:
        if min(value - kept[-1], values[-1] - value) >= gap:
            kept.append(value)
    return np.unique([*kept, values[-1]])


def _rounded_knots(knots: Floats) -> Floats:
    """Round each knot by a fraction of the way to its neighbours, and the ends only inwards."""
    if len(knots) < 2:
        return knots
    gaps = np.diff(knots)
    inner = zip(knots[1:-1].tolist(), (np.minimum(gaps[:-1], gaps[1:]) / 4).tolist(), strict=True)
    reach = (np.minimum(gaps[[0, -1]] / 5, gaps.sum() / 200)).tolist()
    first = rounded(float(knots[0]) + reach[0] * (1 - 1e-9), reach[0])
    last = rounded(float(knots[-1]) - reach[1] * (1 - 1e-9), reach[1])
    return np.unique(np.clip([first, *(rounded(*knot) for knot in inner), last], *knots[[0, -1]]))
