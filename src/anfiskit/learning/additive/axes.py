"""Where an input's terms may begin and end: knots for a number, ranks for a category's levels."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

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


@dataclass(frozen=True)
class NumericAxis:
    """A number, whose term (low, high) is the ramp from ``knots[low]`` up to ``knots[high]``.

    Attributes
    ----------
    knots : array
        Round numbers, ascending, within the range of the rows.
    capped_means : array
        For each knot, the mean of the lesser of it and a row. A ramp's mean follows from two.
    spread : float
        The standard deviation.
    is_binary : bool
        Whether the knots are the only two values.
    """

    knots: Floats
    capped_means: Floats
    spread: float
    is_binary: bool
    first_edge: ClassVar[int] = 0

    @classmethod
    def of(cls, x: Floats, weights: Floats, least_rows: float) -> "NumericAxis":
        """Place knots on values that are all known."""
        values, places = np.unique(x, return_inverse=True)
        counts = np.bincount(places, weights).astype(float)
        is_binary = len(values) == 2
        knots = values if is_binary else _rounded_knots(_knots(values, counts, least_rows))
        shares, inside = counts / counts.sum(), values.clip(knots[0], knots[-1])
        span = knots[-1] - knots[0] or 1.0
        spread = span * math.sqrt(shares @ ((inside - shares @ inside) / span) ** 2)
        return cls(knots, np.minimum.outer(knots, inside) @ shares, spread, is_binary)

    @property
    def n_bins(self) -> int:
        """The number of knots."""
        return len(self.knots)

    @property
    def last_edge(self) -> int:
        """The highest end that a term may have."""
        return len(self.knots) - 1

    def bins(self, x: Floats) -> Ints:
        """Return each value's nearest knot."""
        return np.searchsorted(self.knots[:-1] / 2 + self.knots[1:] / 2, x)

    def grades(self, x: Floats, low: Ints | int, high: Ints | int) -> Floats:
        """Return memberships, which are NaN where x is."""
        foot = self.knots[low]
        return np.asarray(((x - foot) / (self.knots[high] - foot)).clip(0, 1))

    def grades_of_bins(self, low: Ints, high: Ints) -> Floats:
        """Return memberships, shaped (bins, terms)."""
        return self.grades(self.knots[:, None], low, high)

    def mean(self, low: Ints | int, high: Ints | int) -> Floats:
        """Return the mean membership of the rows."""
        rise = self.capped_means[high] - self.capped_means[low]
        return np.asarray(rise / (self.knots[high] - self.knots[low]))

    def search_cost(self, low: Ints, high: Ints) -> Floats:
        """Charge, in deviance, for each end that is not the input's own, and for being narrow."""
        chosen = (low > 0).astype(float) + (high < self.last_edge)
        narrowness = np.log(_WIDE / self.width(low, high)).clip(0, 2)
        return np.asarray(0.8 * math.log(min(self.n_bins, 12)) * chosen + 1.5 * narrowness)

    def prior_variance(self, low: Ints, high: Ints) -> Floats:
        """Let a wide ramp add more than a narrow one, as a random walk would."""
        return np.asarray(_STEP_VARIANCE + self.width(low, high))

    def width(self, low: Ints | int, high: Ints | int) -> Floats:
        """Return a ramp's width in standard deviations."""
        return np.asarray((self.knots[high] - self.knots[low]) / self.spread)


@dataclass(frozen=True)
class CategoryAxis:
    """A category, whose term (low, high) holds for the levels ranked from low to below high.

    Attributes
    ----------
    ranks : array of int
        Each level's place by its mean target. Where there are many levels, some share a place.
    shares : array
        Each level's share of the rows.
    """

    ranks: Ints
    shares: Floats
    # The lowest rank is the reference, so that no set is the complement of another.
    first_edge: ClassVar[int] = 1

    @classmethod
    def of(cls, x: Floats, weights: Floats, target: Floats, n_levels: int) -> "CategoryAxis":
        """Rank levels that are all known by a centred target."""
        codes = x.astype(np.intp)
        counts = np.bincount(codes, weights, n_levels)
        means = np.bincount(codes, weights * target, n_levels) / (counts + _LEVEL_PRIOR_ROWS)
        order, shares = np.argsort(means.round(12), kind="stable"), counts / counts.sum()
        ranks = np.empty(n_levels, np.int64)
        ranks[order] = np.arange(n_levels)
        if n_levels > _MOST_BINS:
            middles = shares[order].cumsum() - shares[order] / 2
            ranks[order] = np.unique((middles * (_MOST_BINS - 1)).round(), return_inverse=True)[1]
        return cls(ranks, shares)

    @cached_property
    def n_bins(self) -> int:
        """The number of ranks."""
        return int(self.ranks.max()) + 1

    @property
    def last_edge(self) -> int:
        """The highest end that a term may have."""
        return self.n_bins

    def bins(self, x: Floats) -> Ints:
        """Return each level's rank."""
        return self.ranks[np.fmax(x, 0).astype(np.intp)]

    def grades(self, x: Floats, low: int, high: int) -> Floats:
        """Return memberships, which mean nothing where x is NaN."""
        ranks = self.bins(x)
        return np.asarray((low <= ranks) & (ranks < high), float)

    def grades_of_bins(self, low: Ints, high: Ints) -> Floats:
        """Return memberships, shaped (bins, terms)."""
        ranks = np.arange(self.n_bins)[:, None]
        return np.asarray((low <= ranks) & (ranks < high), float)

    def mean(self, low: Ints | int, high: Ints | int) -> Floats:
        """Return the share of rows for which a term holds."""
        return self._sum_between(self.shares, low, high)

    def search_cost(self, low: Ints, high: Ints) -> Floats:
        """Charge, in deviance, by the number of sets of that size that the ranking could give."""
        total = np.count_nonzero(self.shares)
        sizes = self._sum_between(np.sign(self.shares), low, high).tolist()
        ways = [math.log(math.comb(total, round(size))) if total > 2 else 0 for size in sizes]
        return np.asarray(ways, float)

    def prior_variance(self, low: Ints, high: Ints) -> Floats:
        """Let a set add as much as a ramp over a balanced yes-or-no number."""
        return np.full(len(low), _STEP_VARIANCE + 2)

    def _sum_between(self, by_level: Floats, low: Ints | int, high: Ints | int) -> Floats:
        below = np.append(0, np.bincount(self.ranks, by_level).cumsum())
        return np.asarray(below[high] - below[low])


Axis = NumericAxis | CategoryAxis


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
