"""Finding the rules and the clauses that promise to help most."""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtrs

from anfiskit.arrays import Bools, Floats
from anfiskit.fuzzy import Input, LevelSet, Term
from anfiskit.learning.growth.draft import MAX_CLAUSES, Draft, Rule
from anfiskit.learning.growth.menus import Menus, bell_slope
from anfiskit.learning.growth.newton import cholesky, fill_products
from anfiskit.learning.growth.trainer import Trainer
from anfiskit.learning.network import Layers
from anfiskit.learning.problem import Problem
from anfiskit.learning.terms import FIRST, INNER, LAST, new_term

# A rule departs from the shared model in this many slopes, and in those of its own inputs.
LOCAL_SLOPES = 12
# The shortlist has this many candidates, and two more for each rule that is wanted.
_SHORTLIST = 6
# Of terms that overlap by more than this share, it takes only the best.
_OVERLAP = 0.3
# A clause is added if its score statistic, a chi-squared of one degree, exceeds this.
_CLAUSE_SCORE = 1.5
# It starts so broad that it barely changes the rule.
_GENTLE = 2.2


class Candidate(NamedTuple):
    """A rule that might be added, and the share of each row that it would take."""

    rule: Rule
    log_weight: float
    departure: Floats
    free: Bools
    shares: Floats


class Proposer:
    """Extends drafts. New terms have the shape `membership`."""

    def __init__(self, trainer: Trainer, problem: Problem, membership: str) -> None:
        self._trainer, self._problem, self._membership = trainer, problem, membership
        self._inputs, self._names = np.array(problem.premise, int), map(str, itertools.count())
        numeric = [isinstance(problem.inputs[j], Input) for j in problem.premise]
        self._values = np.nan_to_num(trainer.rows.X[:, self._inputs]) * numeric
        positions = {variable.name: j for j, variable in enumerate(problem.inputs)}
        self._sources = np.array([-1] + [positions[column.input] for column in problem.columns])

    def add_rules(self, draft: Draft, count: int) -> Draft:
        """Add rules, each of which is an old one with a clause more, or one clause on its own."""
        layers = draft.inspect(self._trainer.rows)
        shortlist = self._shortlist(draft, layers, _SHORTLIST + 2 * count)
        for rule, log_weight, departure, free, _ in self._best_of(shortlist, count, draft, layers):
            draft = draft.with_rule(rule, log_weight, departure, free)
        return draft

    def add_clauses(self, draft: Draft) -> Draft:
        """Give a clause to each rule that should be stronger at one end of some input."""
        if len(draft.rules) == 1:
            return draft
        layers, values = draft.inspect(self._trainer.rows), self._values
        effects = layers.shares * draft.dissent(layers)  # of each rule's log strength
        pulls = -np.einsum("krn,kn->rn", effects, layers.slope) / draft.noise
        masses = np.einsum("krn,kn->rn", effects**2, layers.curvature) / draft.noise + 1e-12
        total = masses.sum(axis=1, keepdims=True)
        means = masses @ values / total
        slopes = pulls @ values - pulls.sum(axis=1, keepdims=True) * means
        scores = slopes**2 / (1 + (masses @ values**2 - total * means**2).clip(0))
        scores *= self._openings(draft)
        for r, i in list(enumerate(scores.argmax(axis=1)))[1:]:
            if scores[r, i] > _CLAUSE_SCORE:
                clause = self._clause(i, (means[r, i] + np.sign(slopes[r, i]), _GENTLE))
                draft = draft.reworded(r, {**draft.rules[r], **clause}, np.log1p(_GENTLE**-2))
        return draft

    @cached_property
    def _menus(self) -> Menus:
        return Menus(self._problem)

    @cached_property
    def _taken(self) -> Floats:
        """The share that a new rule would take in each bin, for each term of the menus."""
        return self._menus.grades / (1 + self._menus.grades)

    def _shortlist(self, draft: Draft, layers: Layers, length: int) -> list[Candidate]:
        """Pick varied candidates by their rough gains."""
        # A new rule works within its parent's share. The first rule's may also work everywhere.
        regions = np.vstack([layers.shares, np.ones(layers.shares.shape[1])])
        local, openings = self._local_columns(draft), self._openings(draft)
        gains = self._rough_gains(draft, layers, regions, local)
        gains[:, :, :-1] *= openings.T[:, None] & (len(draft.rules) > 1)
        candidates = []
        for _ in range(length):
            i, t, region = np.unravel_index(gains.argmax(), gains.shape)
            menu, taken = self._menus.each[i], self._taken[i, :, :-1]
            common, either = np.minimum(taken, taken[t]), np.maximum(taken, taken[t])
            gains[i, common.sum(axis=1) >= _OVERLAP * either.sum(axis=1), region] = -1

            parent = region % len(draft.rules) if openings[region % len(draft.rules), i] else 0
            t = min(t, len(menu.terms) - 1)
            grades = menu.grades[t][menu.bins]
            covered = self._trainer.rows.weights * regions[region] * grades + 1e-300
            covered /= covered.sum()
            # It starts as strong as its parent or, to work everywhere, as all the rules there.
            boost = 0.0 if region == parent else -covered @ np.log(layers.shares[parent] + 1e-6)
            odds = np.exp(boost) * layers.shares[parent] * grades
            rule = {**draft.rules[parent], **self._clause(int(i), menu.terms[t])}
            departure = layers.shares @ covered @ draft.parts[:, 1:]
            free = local | (self._sources[:, None] == list(rule)).any(axis=1)
            log_weight = draft.log_weights[parent] + boost
            candidates.append(Candidate(rule, log_weight, departure, free, odds / (1 + odds)))
        return candidates

    def _rough_gains(self, draft: Draft, layers: Layers, regions: Floats, local: Bools) -> Floats:
        """Score each (input, term, region) from histograms, by a linear fit to the errors there.

        Terms and columns are centred within the region, and columns are scored one by one.
        """
        columns, taken, histograms = layers.columns[local], self._taken, self._menus.histograms
        masses = regions * layers.curvature.mean(axis=0) / draft.noise
        total = masses.sum(axis=1, keepdims=True) + 1e-12
        means = masses @ columns.T / total
        spreads = (masses @ columns.T**2 / total - means**2).clip(0)
        means[:, 0], spreads[:, 0] = 0.0, 1.0

        binned = histograms(masses.T)
        usual = taken @ binned / total.T
        variation = (taken**2 @ binned - usual**2 * total.T).clip(0)
        curvatures = variation[..., None] * spreads + self._trainer.departure_precision[local]
        gains = np.zeros(usual.shape)
        centred = np.ascontiguousarray(columns.T, np.float32)[:, None] - means.astype(np.float32)
        for slope in layers.slope / draft.noise:
            pulls = np.ascontiguousarray((regions * slope).T, np.float32)[:, :, None] * centred
            binned = histograms(pulls.reshape(len(pulls), -1))
            slopes = (taken @ binned).reshape(curvatures.shape)
            slopes -= usual[..., None] * binned[0].sum(axis=0).reshape(spreads.shape)
            gains += (slopes**2 / curvatures).sum(axis=-1)
        return gains

    def _best_of(
        self, candidates: list[Candidate], count: int, draft: Draft, layers: Layers
    ) -> list[Candidate]:
        """Pick candidates in turn, each by what it adds to the old rules and the earlier picks."""
        root = np.sqrt(layers.curvature.mean(axis=0) / draft.noise)
        shares = np.vstack([np.ones(len(root)), layers.shares, *(c.shares for c in candidates)])
        free = np.vstack([draft.free, *(candidate.free for candidate in candidates)])
        places = np.ascontiguousarray(np.argwhere(free))
        old, new = slice(draft.free.sum()), slice(draft.free.sum(), len(places))
        design = np.empty((len(places) + len(layers.slope), len(root)), np.float32)
        fill_products(shares * root, np.ascontiguousarray(layers.columns), places, design)
        design[len(places) :] = layers.slope / draft.noise / root
        gram = (design @ design.T).astype(float)

        departures = [self._trainer.departure_precision] * (len(free) - 1)
        precision = np.vstack([draft.shared_precision, *departures])[free]
        known = dtrtrs(cholesky(gram[old, old], precision[old]), gram[old, new], lower=True)[0]
        curvature = gram[new, new] - known.T @ known
        curvature += np.diag(precision[new] + 1e-4 * gram.diagonal()[new])
        slopes, owners = gram[new, len(places) :], places[new, 0] - len(draft.free)
        left = {c: np.flatnonzero(owners == c) for c in range(len(candidates))}

        def gain(c: int) -> float:
            own = left[c]
            return float(np.vdot(slopes[own], np.linalg.solve(curvature[own][:, own], slopes[own])))

        picks = []
        for _ in range(count):
            picks.append(max(left, key=gain))
            own = left.pop(picks[-1])
            absorbed = np.linalg.solve(curvature[own][:, own], curvature[own])
            slopes -= absorbed.T @ slopes[own]
            curvature -= curvature[:, own] @ absorbed
        return [candidates[c] for c in picks]

    def _openings(self, draft: Draft) -> Bools:
        """Mark, for each rule, the inputs on which it could take another clause."""
        tested = draft.network.system.antecedents[:, self._inputs] != 0
        return np.asarray(~tested & (tested.sum(axis=1, keepdims=True) < MAX_CLAUSES))

    def _local_columns(self, draft: Draft) -> Bools:
        """Pick the intercept and the steepest columns, favouring the inputs tested so far."""
        sizes = np.sqrt(np.square(draft.parts).sum(axis=(0, 1)))
        sizes[np.isin(self._sources, list(draft.terms))] *= 10
        sizes[0] = np.inf
        local = np.zeros(len(sizes), bool)
        local[np.argsort(-sizes, kind="stable")[: 1 + LOCAL_SLOPES]] = True
        return local

    def _clause(self, i: int, choice: tuple[float, float] | LevelSet) -> Rule:
        """Make a clause on the i-th premise input, from levels or a centre and a half-width."""
        j = int(self._inputs[i])
        if isinstance(choice, LevelSet):
            return {j: choice}
        variable, (center, half), name = self._problem.inputs[j], choice, next(self._names)
        if self._membership == "bell":
            return {j: Term(name, "bell", (center, half, float(bell_slope(half))))}
        assert isinstance(variable, Input)
        low, high = variable.range
        place = INNER
        if center - half <= low or center + half >= high:
            place = FIRST if center - low < high - center else LAST
        return {j: new_term(name, self._membership, center, half, place, variable)}
