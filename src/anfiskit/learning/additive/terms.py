"""The candidate terms of every input, and the scan that scores them all in one pass."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from anfiskit.arrays import Floats
from anfiskit.learning.additive.axes import MISSING, Axis, CategoryAxis, NumericAxis

_CACHED_CELLS = 1 << 24
_RULES_AT_ONCE = 96


class Clause(NamedTuple):
    """A term of an input, by its edges on that input's axis."""

    input: int
    low: int
    high: int
    negated: bool = False

    def opposite(self) -> "Clause":
        """Return the complement."""
        return Clause(self.input, self.low, self.high, not self.negated)


# Clauses in the order of their inputs. The intercept has none.
Premise = tuple[Clause, ...]


def parts(premise: Premise) -> Iterator[tuple[Premise, Clause]]:
    """Yield each clause of a premise, after the rest of it."""
    return ((premise[:k] + premise[k + 1 :], clause) for k, clause in enumerate(premise))


class CandidateTerms:
    """Rows, and the terms that rules on them may use.

    Parameters
    ----------
    X : array, shape (rows, inputs)
        NaN is missing, and a category holds its level's index.
    y : array, shape (rows, outputs)
    weights : array
        In rows' worth of evidence.
    levels : mapping
        Each category's levels, by its position.
    cliffs : mapping, optional
        Further knots for some numbers.
    """

    def __init__(
        self,
        X: Floats,
        y: Floats,
        weights: Floats,
        levels: Mapping[int, Sized],
        cliffs: Mapping[int, Sequence[float]] | None = None,
    ) -> None:
        self.columns, self.total = np.ascontiguousarray(X.T), float(weights.sum())
        self.least_rows = min(max(self.total / 150, 10), 30, self.total / 8)
        self.weights, self._support = weights, cache(self._support_of)
        self.axes: dict[int, Axis] = {}
        self.bins: dict[int, np.ndarray] = {}
        target = _leading_component(y, weights)
        for j, x in enumerate(self.columns):
            if weights[known := ~np.isnan(x)].sum() < self.least_rows:
                continue  # any rule on it would rest on a handful of rows
            axis: Axis = (
                CategoryAxis(x[known], weights[known], target[known], len(levels[j]))
                if j in levels
                else NumericAxis(
                    x[known], weights[known], self.least_rows, (cliffs or {}).get(j, ())
                )
            )
            if weights[~known].sum() >= self.least_rows:
                axis.allow_missing()
            if axis.edges:
                self.axes[j] = axis
                self.bins[j] = np.where(known, axis.bins(x), axis.n_bins).astype(np.int32)
        self.membership = lru_cache(max(64, _CACHED_CELLS // len(X)))(self._membership)

    def plain(self, j: int) -> Clause:
        """Return an input's simplest term: a ramp over its whole range, or half its levels."""
        if (axis := self.axes[j]).n_bins == 1:
            return Clause(j, *MISSING)
        return Clause(j, 0 if isinstance(axis, NumericAxis) else axis.n_bins // 2, axis.last_edge)

    def is_supported(self, premise: Premise) -> bool:
        """Tell whether a rule holds for enough rows, and each clause alone shuts out enough."""
        support = self._support(premise)
        sides = (self._support(rest) - support for rest, _ in parts(premise))
        return min([support, *sides]) >= self.least_rows * (1 - 1e-4)

    def grades(self, clause: Clause, x: Floats) -> Floats:
        """Return a clause's memberships for any values. A missing one has the mean membership."""
        j, low, high, negated = clause
        if (low, high) == MISSING:
            grades = np.isnan(x).astype(float)
        else:
            grades = self.axes[j].memberships(x, low, high)
            grades[np.isnan(x)] = self.typical(clause._replace(negated=False))
        return 1 - grades if negated else grades

    def typical(self, clause: Clause) -> float:
        """Return the membership of a missing value, to two digits."""
        mean = float(f"{self.axes[clause.input].mean(clause.low, clause.high):.2g}")
        return round(1 - mean, 12) if clause.negated else mean

    def strengths(self, premises: Sequence[Premise], X: Floats | None = None) -> Floats:
        """Return firing strengths, shaped (premises, rows): of `X`, or quickly of the own rows."""
        n_rows = self.columns.shape[1] if X is None else len(X)
        strengths = np.empty((len(premises), n_rows), np.float32 if X is None else float)
        grades = self.membership
        if X is not None:
            columns = np.ascontiguousarray(X.T)
            grades = lru_cache(None)(lambda clause: self.grades(clause, columns[clause.input]))
        for row, premise in zip(strengths, premises, strict=True):
            if len(premise) < 2:
                row[:] = grades(premise[0]) if premise else 1
                continue
            np.multiply(grades(premise[0]), grades(premise[1]), out=row)
            for clause in premise[2:]:
                row *= grades(clause)
        return strengths

    def products(
        self, premises: Sequence[Premise], others: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Return rules' products with `others` (m, rows), and their weighted sums of squares.

        The rules go a few at a time, to stay in the processor's cache.
        """
        left, weighing = others.astype(np.float32), weights.astype(np.float32)
        products, squares = np.empty((len(others), len(premises))), np.empty(len(premises))
        for start in range(0, len(premises), _RULES_AT_ONCE):
            strengths = self.strengths(premises[some := slice(start, start + _RULES_AT_ONCE)])
            products[:, some] = left @ strengths.T
            squares[some] = np.square(strengths, out=strengths) @ weighing
        return products, squares

    def scan(
        self, inputs: Sequence[int], curvatures: Floats, residuals: Sequence[Floats], ridge: float
    ) -> dict[int, Floats]:
        """Return each input's gains, shaped (parents, terms): binned score tests, less costs.

        `curvatures` and each of the `residuals` are shaped (rows, parents), and are weighted by
        the parent's strength already. Only the parent is projected out, so this is a screening.
        """
        values = np.hstack([curvatures, *residuals], dtype=np.float32)
        starts = np.cumsum([0, *(self.axes[j].n_bins + 1 for j in inputs)], dtype=np.int32)
        bins = np.column_stack([self.bins[j] for j in inputs]) + starts[:-1]
        row_starts = np.arange(0, bins.size + 1, len(inputs), dtype=np.int32)
        arrays = np.ones(bins.size, np.float32), bins.ravel(), row_starts
        histograms = sparse.csc_array(arrays, shape=(starts[-1], len(bins))) @ values
        gains = {}
        for j, flat in zip(inputs, np.split(histograms.astype(float), starts[1:-1]), strict=True):
            axis, sums = self.axes[j], flat.T.reshape(1 + len(residuals), -1, len(flat))
            totals = sums.sum(axis=2, keepdims=True)
            shares = sums[0] / (totals[0] + 1e-12)
            squares = sums[0] @ axis.squares - totals[0] * (shares @ axis.grades) ** 2
            explained = (((sums[1:] - totals[1:] * shares) @ axis.grades) ** 2).sum(axis=0)
            tests = explained / (np.abs(squares) + ridge / axis.variances + 1e-6 * totals[0])
            gains[j] = tests - axis.costs
        return gains

    def _support_of(self, premise: Premise) -> float:
        return float(self.strengths([premise])[0] @ self.weights)

    def _membership(self, clause: Clause) -> Floats:
        if clause.negated:
            return np.asarray(1 - self.membership(clause.opposite()))
        return self.grades(clause, self.columns[clause.input]).astype(np.float32)


def _leading_component(y: Floats, weights: Floats) -> Floats:
    """Reduce the targets to one centred column, by which levels can be ranked."""
    centred = y - weights @ y / weights.sum()
    direction = np.linalg.eigh(centred.T * weights @ centred)[1][:, -1]
    return np.asarray(centred @ direction * np.sign(direction[np.abs(direction).round(9).argmax()]))
