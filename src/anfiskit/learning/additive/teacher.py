"""A smooth, dense model for the rules to imitate, and the evidence that more can be learned.

A search for few rules is unstable: it keeps or drops each weak effect whole. The teacher shrinks
all weak effects, as a Gaussian process would, and rules fitted to its answers inherit that.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.additive.axes import MISSING, CategoryAxis, NumericAxis
from anfiskit.learning.additive.likelihood import Likelihood, inverse_of, weighted_gram
from anfiskit.learning.additive.search import RuleBase, Search
from anfiskit.learning.additive.terms import CandidateTerms, Clause, Premise, parts

# The kinds of basis function. Those of a kind share a prior variance, which the evidence chooses.
_LINE, _BEND, _FOUND, _FOUND_INTERACTION = range(4)
# A rule that won a search is larger than it should be, so it counts for more degrees of freedom.
_FREEDOM = np.array([1, 1, 4, 4])
_LEAST_BAND_VARIANCE = 0.05
_MOST_LINES, _MOST_CURVES, _BENDS = 320, 36, 8
# Neighbours are sought for this many rows, among four times as many.
_QUERIES = 800


class Teacher:
    """Ridge regression on a line and a random walk for each input, and on the rules found."""

    def __init__(self, search: Search, found: RuleBase) -> None:
        self._terms, likelihood = search.terms, search.likelihood
        self._premises, kinds, shapes = _basis(search, found)
        basis, scales = search.terms.strengths(self._premises), np.full(4, 0.1)
        if likelihood.precisions is not None:  # numbers may have far less noise than classes
            basis = basis.astype(float)
        adds, scores = np.zeros((len(basis), len(likelihood.y))), found.scores
        adds[[self._premises.index(premise) for premise in found.premises]] = found.adds
        for _ in range(1 if likelihood.precisions is not None else 3):
            loss = likelihood.quadratic(scores)
            gram = weighted_gram(basis, loss.curvature)
            working = loss.residuals / loss.scales[:, None] + loss.curvature * scores
            sums = basis @ working.T.astype(basis.dtype)
            for _ in range(5 if likelihood.precisions is not None else 2):  # MacKay's updates
                penalties = 1 / (scales[kinds] * shapes)
                covariance = inverse_of(gram, penalties)
                freedom = np.bincount(kinds[1:], (1 - penalties * covariance.diagonal())[1:], 4)
                squares = likelihood.mean_squares(covariance @ sums) / shapes
                scales = (np.bincount(kinds[1:], squares[1:], 4) + 0.01) / (
                    _FREEDOM * freedom + 0.1
                )
            adds = likelihood.solve(basis, 1 / (scales[kinds] * shapes), adds, gram)
            scores = adds.T @ basis
        self.scores, self._adds, self._likelihood = scores, adds, likelihood
        evidence = likelihood.mean_squares(adds) / covariance.diagonal()
        # Where no bend shows, the evidence allows none, and a band would claim too much.
        penalties = 1 / (np.maximum(scales, _LEAST_BAND_VARIANCE)[kinds] * shapes)
        self._covariance = inverse_of(gram, penalties)
        self.n_lines = int(((evidence > 4) & (kinds == _LINE))[1:].sum())

    def lesson(self) -> Likelihood:
        """Return a least-squares loss on the teacher's scores.

        Rows of all but certain class keep some weight, or the rules would be free to stray there.
        """
        if self._likelihood.precisions is not None:
            return replace(self._likelihood, y=self.scores)
        curvature = self._likelihood.quadratic(self.scores).curvature
        weights = curvature + 0.1 / max(1, len(self.scores) / 2) * self._likelihood.weights
        return Likelihood(self.scores, weights, np.ones(len(self.scores)))

    def errors(self, j: int, rules: RuleBase) -> Floats:
        """Return the expected error of some rules' effect of an input, shaped (bins, outputs).

        It joins the teacher's posterior variance and the rules' distance from the teacher.
        """
        own = self._effects(j, self._premises)
        variances = (own @ self._covariance * own).sum(axis=1, keepdims=True).clip(0)
        if (precisions := self._likelihood.precisions) is not None:
            variances = variances / precisions
        gaps = self._effects(j, rules.premises) @ rules.adds - own @ self._adds
        return np.asarray(np.sqrt(variances + gaps**2))

    def _effects(self, j: int, premises: list[Premise]) -> Floats:
        """Return how far each rule's strength is from its mean, at each bin of an input."""
        axis = self._terms.axes[j]
        effects = np.zeros((axis.n_bins, len(premises)))
        for r, premise in enumerate(premises):
            for rest, clause in parts(premise):
                if clause.input == j and (clause.low, clause.high) != MISSING:
                    grades = axis.grades[:, axis.places[clause.low, clause.high]]
                    others = np.prod([self._terms.typical(other) for other in rest])
                    sign = -1 if clause.negated else 1
                    effects[:, r] = sign * others * (grades[:-1] - grades[-1])
        return effects


def _basis(search: Search, found: RuleBase) -> tuple[list[Premise], np.ndarray, Floats]:
    """List basis functions, their kinds, and their prior variances within a kind."""
    terms = search.terms
    listed: dict[Premise, tuple[int, float]] = {(): (_LINE, 1e9)}
    for place, j in enumerate(search.proposer.leading_inputs(found.premises)[:_MOST_LINES]):
        axis = terms.axes[j]
        edges: dict[tuple[int, int], tuple[int, float]] = {}
        if MISSING in axis.places:
            edges[MISSING] = _LINE, 2.0
        if isinstance(axis, NumericAxis) and axis.n_bins > 1:
            ends = np.unique(
                np.linspace(0, axis.last_edge, _BENDS + 1).round().astype(int)
            ).tolist()
            for low, high in pairwise(ends if place < _MOST_CURVES else ()):
                edges[low, high] = _BEND, float(axis.width(low, high) + 4 / len(ends)) / 2
            edges[0, axis.last_edge] = _LINE, float(axis.width(0, axis.last_edge)) ** 2
        elif isinstance(axis, CategoryAxis) and axis.n_bins == len(axis.ranks) > 1:
            # Levels that share a rank were grouped by the target, and would only repeat its noise.
            singles = [(1, axis.last_edge), *pairwise(range(1, axis.last_edge + 1))]
            edges |= dict.fromkeys(singles if place < _MOST_CURVES else (), (_LINE, 4.0))
        listed |= {(Clause(j, *pair),): kind for pair, kind in edges.items()}
    for premise, variance in zip(
        found.premises, search.prior(found.premises).variances, strict=True
    ):
        if listed.get(premise, (_BEND,))[0] != _LINE:
            listed[premise] = _FOUND if len(premise) == 1 else _FOUND_INTERACTION, variance
    kinds, variances = zip(*listed.values(), strict=True)
    return list(listed), np.array(kinds), np.array(variances)


def unlearned_share(terms: CandidateTerms, likelihood: Likelihood, rules: RuleBase) -> float:
    """Estimate the share of the residual variance that is not noise, and err low.

    It is the correlation of a row's residual with its nearest neighbour's, as in the delta test.
    """
    if len(rules.premises) < 2:
        return 0.0
    rows = slice(4 * _QUERIES)
    used = {clause.input for premise in rules.premises for clause in premise}
    ranks = np.array([terms.bins[j][rows] / terms.axes[j].n_bins for j in sorted(used)])
    effects = rules.strengths[1:, rows] * np.linalg.norm(rules.adds[1:], axis=1)[:, None]
    spaces = (space - space.mean(axis=1, keepdims=True) for space in (ranks, effects))
    points = np.vstack([s / (np.linalg.norm(s) or 1) for s in spaces]).astype(np.float32)
    nearness = points[:, :_QUERIES].T @ points - (points**2).sum(axis=0) / 2
    np.fill_diagonal(nearness, -np.inf)
    residuals = (likelihood.y - likelihood.means(rules.scores))[:, rows]
    own, others = residuals[:, :_QUERIES], residuals[:, nearness.argmax(axis=1)]
    correlation = np.vdot(own, others) / (np.linalg.norm(own) * np.linalg.norm(others) or 1)
    return max(float(correlation) - 0.75 / len(nearness) ** 0.5, 0.0)
