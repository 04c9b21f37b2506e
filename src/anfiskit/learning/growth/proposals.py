"""Finding the new rules that promise to help most."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Category, FuzzySystem, Input, LevelSet, Term
from anfiskit.fuzzy.additive import with_term
from anfiskit.fuzzy.variables import grades_of
from anfiskit.learning.additive.axes import MISSING, CategoryAxis, NumericAxis
from anfiskit.learning.additive.terms import CandidateTerms
from anfiskit.learning.fit import Fit
from anfiskit.learning.growth.rule_base import MOST_WEIGHT, RuleBase
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import solve_symmetric
from anfiskit.learning.terms import FIRST, INNER, LAST, level_set, new_term
from anfiskit.learning.workspace import Layers

# A rule that needs more clauses than this cannot be said aloud.
_MOST_CLAUSES = 4
# No term's half-width is less than this share of its input's spread, from 2% to 98% of the rows.
_LEAST_WIDTH = 0.04
# The shortlist takes a term of the scan for each rule that is wanted, and this many more.
_SHORTLIST = 7
# Of terms whose memberships correlate this much, only the best is shortlisted.
_ALIKE = 0.8
# Training narrows a term more readily than it widens one. So an edge starts with a half-width of
# at least this many standard deviations, and a bump with this share of an edge's.
_WIDE, _BUMP = 1.3, 0.4
# A ramp this much narrower than that, and away from the ends, may be a step. It is offered as well.
_STEP = 0.1
# A rule starts this many times as strong as those that it takes rows from.
_HEAD_START = 2.0


class _Candidate(NamedTuple):
    """A rule that might be added: its parent and its new clause, and what it would start as."""

    parent: int
    input: int
    term: Term | LevelSet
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
        self._problem, self._shapes, self._widths = problem, shapes, widths
        X, y, weights = problem.rows
        levels = {j: v.levels for j, v in enumerate(problem.inputs) if isinstance(v, Category)}
        self._terms = CandidateTerms(X, y, weights / problem.unit_weight, levels)
        axes = self._terms.axes
        self.inputs = [j for j in problem.premise if j in axes and axes[j].n_bins > 1]

    def extended(self, rules: RuleBase, count: int) -> tuple[FuzzySystem, Floats]:
        """Return the system with `count` more rules, and coefficients to start training from."""
        fit = rules.fit
        layers, system = fit.layers(), fit.system
        # A new rule works within its parent's share. The first rule's may also work everywhere.
        regions = np.vstack([layers.shares, np.ones(layers.shares.shape[1])])
        found = islice(self._promising(rules, layers, regions), _SHORTLIST + count)
        shortlist = [
            self._candidate(fit, regions, region, j, term)
            for region, j, edges in found
            for term in self._terms_like(j, *edges)
        ]
        inputs, antecedents = list(system.inputs), list(system.antecedents)
        picks = _best_in_turn(shortlist, layers, fit.penalty.departures, count)
        for parent, j, term, *_ in picks:
            antecedents.append(system.antecedents[parent].copy())
            inputs[j], antecedents[-1][j] = with_term(inputs[j], term)
        weights = np.append(system.weights, [pick.weight for pick in picks])
        skeleton = self._problem.skeleton(dict(enumerate(v.terms for v in inputs)), antecedents)
        starts = [fit.coefficients, *(pick.coefficients[:, None] for pick in picks)]
        return replace(skeleton, weights=weights / weights.max()), np.concatenate(starts, axis=1)

    def _promising(
        self, rules: RuleBase, layers: Layers, regions: Floats
    ) -> Iterator[tuple[int, int, tuple[int, int]]]:
        """Yield a region, an input and the edges of a term, by what a line there would explain.

        Each column's slope counts as one more output of the scan, once it is standardised.
        """
        masses, columns = regions * layers.hessian.mean(axis=0), layers.columns
        total = masses.sum(axis=1, keepdims=True) + 1e-12
        means = masses @ columns.T / total
        variances = (masses @ columns.T**2 / total - means**2).clip(0)
        spreads = np.sqrt(variances + rules.fit.penalty.departures / total)
        means[:, 0], spreads[:, 0] = 0.0, 1.0
        slopes = regions.T * (columns[..., None] - means.T[:, None]) / spreads.T[:, None]
        residuals = [slope * g[:, None] for g in layers.gradient / rules.noise for slope in slopes]
        gains = self._terms.scan(self.inputs, masses.T / rules.noise, residuals, 0.0)
        tested = rules.fit.system.antecedents != 0
        is_full = (tested.sum(axis=1) >= _MOST_CLAUSES) | (len(tested) == 1)
        for j, own in gains.items():
            own[:-1][is_full | tested[:, j]] = -np.inf
            if MISSING in (places := self._terms.axes[j].places):
                own[:, places[MISSING]] = -np.inf
        while True:
            j = max(gains, key=lambda j: gains[j].max())
            axis = self._terms.axes[j]
            region, place = divmod(int(gains[j].argmax()), len(axis.edges))
            yield region, j, axis.edges[place]
            # Like terms go to the back of the queue, so that it never runs out.
            centred = axis.grades[:-1] - axis.grades[:-1].mean(axis=0)
            sizes = np.linalg.norm(centred, axis=0)
            gains[j][region, centred[:, place] @ centred >= _ALIKE * sizes * sizes[place]] -= 1e12

    def _terms_like(self, j: int, low: int, high: int) -> list[Term] | list[LevelSet]:
        """Offer a set of levels and the rest or, for a ramp, an edge each way and a bump."""
        variable, axis, shape = self._problem.inputs[j], self._terms.axes[j], self._shapes[j]
        if isinstance(variable, Category):
            assert isinstance(axis, CategoryAxis)
            holds = (low <= axis.ranks) & (axis.ranks < high)
            return [level_set(tuple(compress(variable.levels, side))) for side in (holds, ~holds)]
        assert isinstance(axis, NumericAxis)
        start, end = axis.knots[[low, high]].tolist()
        middle, half = (start + end) / 2, (end - start) / 2
        if axis.is_binary:
            return _edges(variable, shape, middle, half)
        wide = max(half, _WIDE * axis.spread, self._widths[j] / _BUMP)
        bump = "gaussian" if shape == "auto" else shape
        terms = [new_term("", bump, middle, _BUMP * wide, INNER, variable)]
        if half < _STEP * wide and low > 1 and high < axis.last_edge - 1:
            terms += _edges(variable, shape, middle, max(half, self._widths[j]))
        return terms + _edges(variable, shape, middle, wide)

    def _candidate(
        self, fit: Fit, regions: Floats, region: int, j: int, term: Term | LevelSet
    ) -> _Candidate:
        shares, (X, _, weights) = regions[:-1], self._problem.rows
        parent, grades = region % len(shares), grades_of(fit.system.inputs[j], term, X[:, j])
        if j in self._problem.gaps:
            grades = np.nan_to_num(grades, nan=float(np.nanmean(grades)))
        covered = weights * regions[region] * grades + 1e-300
        covered /= covered.sum()
        # Its rival is its parent or, if it works everywhere, all the rules there.
        boost = 1.0 if region == parent else np.exp(-covered @ np.log(shares[0] + 1e-6))
        odds = (boost := min(_HEAD_START * boost, MOST_WEIGHT)) * shares[parent] * grades
        weight, start = boost * fit.system.weights[parent], shares @ covered @ fit.coefficients
        return _Candidate(parent, j, term, weight, odds / (1 + odds), start)


def _edges(variable: Input, shape: str, middle: float, half: float) -> list[Term]:
    """Return a term that falls over a stretch of an input, and one that rises."""
    start, end = middle - half, middle + half
    if shape == "auto":
        return [Term("", edge, (start, end)) for edge in ("z_curve", "s_curve")]
    ends = (start, FIRST), (end, LAST)
    return [new_term("", shape, at, half, place, variable) for at, place in ends]


def _best_in_turn(
    candidates: list[_Candidate], layers: Layers, penalties: Floats, count: int
) -> list[_Candidate]:
    """Pick candidates, each by what its columns add to the present rules and the earlier picks.

    The Gram matrix is formed only on its diagonal blocks and in the rows of the rules so far.
    """
    root, n_present = np.sqrt(layers.hessian.mean(axis=0)), len(layers.shares)
    shares = np.vstack([layers.shares, *(candidate.shares for candidate in candidates)])
    design = (shares * root)[:, None] * layers.columns  # shaped (rules, columns, rows)
    flat, width = design.reshape(-1, len(root)), len(layers.columns)
    cross, places = flat[: n_present * width] @ flat.T, np.arange(len(flat)).reshape(-1, width)
    gradients = design @ (layers.gradient / root).T
    gradients[:n_present] = 0.0
    own, known = design @ design.transpose(0, 2, 1), list(range(n_present))
    for turn in range(count):
        if turn:
            cross = np.vstack([cross, design[known[-1]] @ flat.T])
        gram = cross[:, places[known].ravel()] + np.diag(np.tile(penalties, len(known)))
        loadings = solve_symmetric(gram, cross).T[places]
        hessians = own + np.diag(penalties) - loadings @ cross.T[places].transpose(0, 2, 1)
        left = gradients - loadings @ gradients[known].reshape(len(gram), -1)
        others = (r for r in range(len(shares)) if r not in known)
        gains = {r: np.vdot(left[r], solve_symmetric(hessians[r], left[r])) for r in others}
        known.append(max(gains, key=gains.__getitem__))
    return [candidates[r - n_present] for r in known[n_present:]]
