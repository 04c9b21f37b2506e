"""Finding the new rules that promise to help most."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import Category, FuzzySystem, Input, LevelSet, Term
from anfiskit.fuzzy.additive import with_term
from anfiskit.fuzzy.variables import grades_of
from anfiskit.learning.additive.axes import Axis, CategoryAxis, NumericAxis
from anfiskit.learning.additive.terms import CandidateTerms
from anfiskit.learning.fit import Fit
from anfiskit.learning.growth.rule_base import MOST_WEIGHT
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import solve_symmetric
from anfiskit.learning.terms import FIRST, INNER, LAST, level_set, new_term
from anfiskit.learning.workspace import Layers

# A rule that needs more clauses than this cannot be said aloud.
_MOST_CLAUSES = 4
# No term's half-width is less than this share of its input's spread, from 2% to 98% of the rows.
_LEAST_WIDTH = 0.04
# The shortlist has two candidates for each rule that is wanted, and this many more.
_SHORTLIST = 12
# Of terms whose memberships correlate this much, only the best is shortlisted.
_ALIKE = 0.8


class _Candidate(NamedTuple):
    """A rule that might be added: its parent and its new clause, and what it would start as."""

    parent: int
    clause: int
    weight: float
    shares: Floats  # of each row
    coefficients: Floats


def least_widths(problem: Problem) -> Floats:
    """Return each input's least half-width of a term. It is infinite for one of two values."""
    widths = np.full(len(problem.inputs), np.inf)
    for j in problem.premise:
        known = (x := problem.rows.X[:, j])[~np.isnan(x)]
        if len(np.unique(known)) > 2:
            spread = np.ptp(np.quantile(known, [0.02, 0.98])) or np.ptp(known)
            widths[j] = _LEAST_WIDTH * spread
    return widths


class Proposer:
    """Extends rule bases. A new rule is an old one with a clause more, or one clause alone."""

    def __init__(self, problem: Problem, shapes: list[str], widths: Floats) -> None:
        self._problem, (X, y, weights) = problem, problem.rows
        levels = {j: v.levels for j, v in enumerate(problem.inputs) if isinstance(v, Category)}
        self._scan = CandidateTerms(X, y, weights / problem.unit_weight, levels)
        self._scanned = [j for j in problem.premise if j in self._scan.axes]
        self._clauses: list[tuple[int, Term | LevelSet]] = []
        # By input: the share of its parent's that each term's rule would take, in each bin.
        self._taken: dict[int, Floats] = {}
        self.has_candidates = bool(self._scanned)
        counts = self._scan.histograms(weights[:, None], self._scanned) if self._scanned else []
        for j, in_bin in zip(self._scanned, counts, strict=True):
            variable, axis = problem.inputs[j], self._scan.axes[j]
            terms, points = _terms(variable, axis, X[:, j], widths[j], shapes[j])
            grades = np.array([grades_of(variable, term, points) for term in terms])
            grades = np.column_stack([grades, grades @ in_bin[:-1] / in_bin[:-1].sum()])
            self._clauses += [(j, term) for term in terms]
            self._taken[j] = grades / (1 + grades)
        self._inputs = np.array([j for j, _ in self._clauses], int)

    def extended(self, fit: Fit, count: int) -> tuple[FuzzySystem, Floats]:
        """Return the system with `count` more rules, and coefficients to start training from."""
        layers, system = fit.layers(), fit.system
        shortlist = self._shortlist(fit, layers, _SHORTLIST + 2 * count)
        inputs, antecedents = list(system.inputs), list(system.antecedents)
        picks = _best_in_turn(shortlist, layers, fit.penalty.departures, count)
        for pick in picks:
            j, term = self._clauses[pick.clause]
            antecedents.append(system.antecedents[pick.parent].copy())
            inputs[j], antecedents[-1][j] = with_term(inputs[j], term)
        weights = np.append(system.weights, [pick.weight for pick in picks])
        skeleton = self._problem.skeleton(dict(enumerate(v.terms for v in inputs)), antecedents)
        starts = [fit.coefficients, *(pick.coefficients[:, None] for pick in picks)]
        return replace(skeleton, weights=weights / weights.max()), np.concatenate(starts, axis=1)

    def _shortlist(self, fit: Fit, layers: Layers, length: int) -> list[_Candidate]:
        # A new rule works within its parent's share. The first rule's may also work everywhere.
        system, shares = fit.system, layers.shares
        regions = np.vstack([shares, np.ones(shares.shape[1])])
        gains = self._gains(layers, regions, fit.penalty.departures)
        tested = system.antecedents != 0
        may_grow = ~tested & (tested.sum(axis=1, keepdims=True) < _MOST_CLAUSES)
        gains[:, :-1] = np.where(may_grow.T[self._inputs] & (len(shares) > 1), gains[:, :-1], -2)
        candidates = []
        for _ in range(length):
            clause, region = map(int, np.unravel_index(gains.argmax(), gains.shape))
            gains[self._alike(clause), region] = -1
            parent, (j, term) = region % len(shares), self._clauses[clause]
            grades = grades_of(system.inputs[j], term, self._problem.rows.X[:, j])
            grades = np.nan_to_num(grades, nan=float(np.nanmean(grades)))
            covered = self._problem.rows.weights * regions[region] * grades + 1e-300
            covered /= covered.sum()
            # It starts as strong as its parent or, to work everywhere, as all the rules there.
            boost = 1.0 if region == parent else np.exp(-covered @ np.log(shares[0] + 1e-6))
            odds = (boost := min(boost, MOST_WEIGHT)) * shares[parent] * grades
            weight, start = boost * system.weights[parent], shares @ covered @ fit.coefficients
            candidates.append(_Candidate(parent, clause, weight, odds / (1 + odds), start))
        return candidates

    def _gains(self, layers: Layers, regions: Floats, penalties: Floats) -> Floats:
        """Score each clause in each region, by a linear fit to the errors that it covers there.

        Memberships and columns are centred within the region, and columns are scored one by one.
        """
        columns = layers.columns
        masses = regions * layers.hessian.mean(axis=0)
        total = masses.sum(axis=1, keepdims=True) + 1e-12
        means = masses @ columns.T / total
        spreads = (masses @ columns.T**2 / total - means**2).clip(0)
        means[:, 0], spreads[:, 0] = 0.0, 1.0
        usual = self._sums(masses) / total.T
        variation = (self._sums(masses, power=2) - usual**2 * total.T).clip(0)
        gains = np.zeros(usual.shape)
        for gradient in layers.gradient:
            pulls = (regions * gradient)[:, None] * (columns - means[..., None])
            sums = self._sums(pulls.reshape(-1, len(gradient))).reshape(-1, *means.shape)
            sums -= usual[..., None] * pulls.sum(axis=2)
            gains += (sums**2 / (variation[..., None] * spreads + penalties)).sum(axis=2)
        return gains

    def _sums(self, values: Floats, power: int = 1) -> Floats:
        """Sum each row of `values` over the table's rows, weighted by what each clause takes."""
        by_bin = self._scan.histograms(np.ascontiguousarray(values.T, np.float32), self._scanned)
        pairs = zip(self._taken.values(), by_bin, strict=True)
        return np.concatenate([taken**power @ sums for taken, sums in pairs])

    def _alike(self, clause: int) -> Ints:
        same, taken = (
            np.flatnonzero(self._inputs == self._inputs[clause]),
            self._taken[self._inputs[clause]],
        )
        centred = taken - taken.mean(axis=1, keepdims=True)
        products, sizes = centred @ centred[clause - same[0]], np.linalg.norm(centred, axis=1)
        return same.compress(products >= _ALIKE * sizes * sizes[clause - same[0]])


def _best_in_turn(
    candidates: list[_Candidate], layers: Layers, penalties: Floats, count: int
) -> list[_Candidate]:
    """Pick candidates, each by what its columns add to the present rules and the earlier picks."""
    root, width = np.sqrt(layers.hessian.mean(axis=0)), len(layers.columns)
    shares = np.vstack([layers.shares, *(candidate.shares for candidate in candidates)])
    design = ((shares * root)[:, None] * layers.columns).reshape(-1, len(root))
    gram, old = design @ design.T, len(layers.shares) * width
    gram += np.diag(np.tile(penalties, len(shares)))
    hessian = gram[old:, old:] - gram[old:, :old] @ solve_symmetric(
        gram[:old, :old], gram[:old, old:]
    )
    gradient = design[old:] @ (layers.gradient / root).T
    left = {c: slice(c * width, (c + 1) * width) for c in range(len(candidates))}

    def gain(c: int) -> float:
        own = left[c]
        return float(np.vdot(gradient[own], solve_symmetric(hessian[own, own], gradient[own])))

    picks = []
    for _ in range(count):
        own = left.pop(best := max(left, key=gain))
        absorbed = solve_symmetric(hessian[own, own], hessian[own])
        gradient -= absorbed.T @ gradient[own]
        hessian -= hessian[:, own] @ absorbed
        picks.append(candidates[best])
    return picks


def _terms(
    variable: Input | Category, axis: Axis, x: Floats, least: float, membership: str
) -> tuple[Sequence[Term | LevelSet], Floats]:
    """List an input's candidate terms, and a value from each bin of the scan."""
    if isinstance(variable, Input):
        assert isinstance(axis, NumericAxis)
        return _shapes(variable, x, least, membership), axis.knots
    assert isinstance(axis, CategoryAxis)
    sets = (
        test(axis.ranks, b) for b in range(axis.n_bins) for test in (np.equal, np.less, np.greater)
    )
    levels = dict.fromkeys(tuple(compress(variable.levels, members)) for members in sets)
    firsts = np.unique(axis.ranks, return_index=True)[1]
    return [level_set(some) for some in levels if some], firsts.astype(float)


def _shapes(variable: Input, x: Floats, least: float, membership: str) -> list[Term]:
    """List edges between an input's quantiles, and bumps around them."""
    n = 7 if len(x) < 2000 else 13
    knots = np.unique(np.nanquantile(x, np.linspace(0, 1, n), method="nearest")).tolist()
    if len(knots) < 2:
        knots = list(variable.range)
    terms = []
    for (a, low), (b, high) in combinations(enumerate(knots), 2):
        wide_enough = high - low >= 2 * least or b - a == len(knots) - 1
        if wide_enough and b - a in (1, n // 3, 2 * n // 3, len(knots) - 1):
            if membership == "auto":
                terms += [Term("", shape, (low, high)) for shape in ("z_curve", "s_curve")]
            else:
                ends = (low, FIRST), (high, LAST)
                half = (high - low) / 2
                terms += [new_term("", membership, at, half, end, variable) for at, end in ends]
        if b - a in (2, 4):
            shape = "gaussian" if membership == "auto" else membership
            half = max(0.3 * (high - low), least)
            terms.append(new_term("", shape, knots[(a + b) // 2], half, INNER, variable))
    return terms
