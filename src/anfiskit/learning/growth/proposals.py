"""Finding the rules and the clauses that promise to help most."""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.fuzzy import Column, Input, LevelSet, Term
from anfiskit.learning.growth.candidates import CandidateTerms, bell_slope
from anfiskit.learning.growth.gains import best_in_turn, rough_gains, score_tests
from anfiskit.learning.growth.rule_base import MAX_CLAUSES, Rule, RuleBase
from anfiskit.learning.problem import Problem
from anfiskit.learning.terms import FIRST, INNER, LAST, new_term
from anfiskit.learning.workspace import Layers

# A rule departs from the shared model in this many slopes, and in those of its own inputs.
LOCAL_SLOPES = 12
# The shortlist has two candidates for each rule that is wanted, and this many more: fewer
# where rows are many, as they cost more to judge and their rough gains are surer.
_SHORTLIST, _SHORT_SHORTLIST, _MANY_ROWS = 16, 6, 2000
# A clause is added if its score test's z exceeds this. Idle ones are dropped at the end.
_CLAUSE_SCORE = 0.8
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

    def __init__(self, problem: Problem, membership: str) -> None:
        self._problem, self._membership = problem, membership
        self._inputs, self._names = np.array(problem.premise, int), map(str, itertools.count())
        X = problem.rows.X[:, self._inputs]
        self._two_valued = ~((np.fmin.reduce(X) < X) & (np.fmax.reduce(X) > X)).any(axis=0)
        numeric = np.array([isinstance(problem.inputs[j], Input) for j in problem.premise], bool)
        self._values = np.nan_to_num(X) * (numeric & ~self._two_valued)  # where degree matters
        positions = {variable.name: j for j, variable in enumerate(problem.inputs)}
        # The numeric input whose value each column is, or -1.
        self._sources = np.array(
            [-1] + [positions[c.input] if c == Column(c.input) else -1 for c in problem.columns]
        )

    def extend(self, draft: RuleBase, count: int, *, clauses: bool = True) -> RuleBase:
        """Add `count` rules, and `clauses` to the old ones. The result needs training.

        A new rule is an old one with a clause more, or is one clause on its own.
        """
        layers = draft.inspect(self._problem.rows)
        extended = self._with_clauses(draft, layers) if clauses else draft
        if count:
            spare = _SHORT_SHORTLIST if len(self._values) > _MANY_ROWS else _SHORTLIST
            shortlist = self._shortlist(draft, layers, spare + 2 * count)
            shares = np.array([candidate.shares for candidate in shortlist])
            free = np.array([candidate.free for candidate in shortlist])
            for pick in best_in_turn(draft, layers, shares, free, count):
                extended = extended.with_rule(*shortlist[pick][:-1])
        return extended

    def _with_clauses(self, draft: RuleBase, layers: Layers) -> RuleBase:
        """Give a clause to each rule that should be stronger at one end of some input."""
        scores, means = score_tests(draft, layers, self._values)
        scores *= self._openings(draft)
        for r, i in enumerate(np.abs(scores).argmax(axis=1)):
            if r > 0 and abs(scores[r, i]) > _CLAUSE_SCORE:
                clause = self._clause(draft, i, (means[r, i] + np.sign(scores[r, i]), _GENTLE))
                draft = draft.reworded(r, {**draft.rules[r], **clause}, np.log1p(_GENTLE**-2))
        return draft

    @cached_property
    def _menus(self) -> CandidateTerms:
        return CandidateTerms(self._problem)

    def _shortlist(self, draft: RuleBase, layers: Layers, length: int) -> list[Candidate]:
        """Pick varied candidates by their rough gains."""
        # A new rule works within its parent's share. The first rule's may also work everywhere.
        regions = np.vstack([layers.shares, np.ones(layers.shares.shape[1])])
        local, openings = self._local_columns(draft, layers), self._openings(draft)
        gains = rough_gains(draft, layers, self._menus, regions, local)
        gains[:, :, :-1] *= openings.T[:, None] & (len(draft.rules) > 1)
        log_first, candidates = np.log(layers.shares[0] + 1e-6), []
        for _ in range(length):
            i, t, region = map(int, np.unravel_index(gains.argmax(), gains.shape))
            gains[i, self._menus.overlapping(i, t), region] = -1
            menu, parent = self._menus.each[i], region % len(draft.rules)
            parent, t = parent if openings[parent, i] else 0, min(t, len(menu.terms) - 1)
            grades = menu.grades[t][menu.bins]
            covered = self._problem.rows.weights * regions[region] * grades + 1e-300
            covered /= covered.sum()
            # It starts as strong as its parent or, to work everywhere, as all the rules there.
            boost = 0.0 if region == parent else -covered @ log_first
            odds = np.exp(boost) * layers.shares[parent] * grades
            rule = {**draft.rules[parent], **self._clause(draft, i, menu.terms[t])}
            departure = layers.shares @ covered @ draft.parts[:, 1:]
            free = local | (self._sources[:, None] == list(rule)).any(axis=1)
            log_weight = draft.log_weights[parent] + boost
            candidates.append(Candidate(rule, log_weight, departure, free, odds / (1 + odds)))
        return candidates

    def _openings(self, draft: RuleBase) -> Bools:
        """Mark, for each rule, the inputs on which it could take another clause."""
        tested = draft.network.system.antecedents[:, self._inputs] != 0
        return np.asarray(~tested & (tested.sum(axis=1, keepdims=True) < MAX_CLAUSES))

    def _local_columns(self, draft: RuleBase, layers: Layers) -> Bools:
        """Pick the intercept and the steepest columns, favouring the inputs tested so far."""
        sizes = np.sqrt(np.square(draft.parts).sum(axis=(0, 1))) * layers.columns.std(axis=1)
        sizes[np.isin(self._sources, list(draft.terms))] *= 10
        sizes[0] = np.inf
        local = np.zeros(len(sizes), bool)
        local[np.argsort(-sizes, kind="stable")[: 1 + LOCAL_SLOPES]] = True
        return local

    def _clause(self, draft: RuleBase, i: int, choice: tuple[float, float] | LevelSet) -> Rule:
        """Make a clause on the i-th premise input, from levels or a centre and a half-width."""
        j = int(self._inputs[i])
        if isinstance(choice, LevelSet):
            return {j: choice}
        variable, (center, half), name = self._problem.inputs[j], choice, next(self._names)
        if self._two_valued[i]:  # it gets one term for each value, which the rules share
            name = f"is {center}"
            if known := [term for term in draft.terms.get(j, ()) if term.name == name]:
                return {j: known[0]}
        if self._membership == "bell":
            return {j: Term(name, "bell", (center, half, float(bell_slope(half))))}
        assert isinstance(variable, Input)
        low, high = variable.range
        place = INNER
        if center - half <= low or center + half >= high:
            place = FIRST if center - low < high - center else LAST
        return {j: new_term(name, self._membership, center, half, place, variable)}
