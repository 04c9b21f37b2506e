"""The search for rules: rounds of proposing candidates, choosing among them, and refitting."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.learning.additive.axes import MISSING
from anfiskit.learning.additive.knobs import P
from anfiskit.learning.additive.likelihood import Likelihood, Quadratic, weighted_gram
from anfiskit.learning.additive.proposals import best_terms, joined, neighbours, parts, plain_line
from anfiskit.learning.additive.selection import NOVELTY, Stepwise, swap_gains
from anfiskit.learning.additive.terms import CandidateTerms, Clause, Premise
from anfiskit.learning.ridge import solve_symmetric

_MOST_PARENTS = 48
_MOST_PARTNERS = 24
_LEAST_NOISE = 1e-8


class RuleBase(NamedTuple):
    """Premises, of which the first is the intercept's, and what each adds to each output."""

    premises: list[Premise]
    adds: Floats


class Search:
    """Lower the deviance, plus a ridge penalty, plus a charge for each rule's complexity."""

    def __init__(
        self,
        terms: CandidateTerms,
        likelihood: Likelihood,
        max_clauses: int,
        monotone: Mapping[int, int],
    ) -> None:
        self.terms, self.likelihood = terms, likelihood
        self.max_clauses, self.monotone = max_clauses, monotone
        self.ridge = 1 / P["tau"]
        self._traits = cache(self._traits_of)
        self._tried: dict[Premise, int] = {}
        self._round = 0

    def rounds(self, most_rules: int) -> Iterator[RuleBase]:
        """Yield ever better rule bases, starting from the intercept alone."""
        rules = self.refit(RuleBase([()], np.zeros((1, len(self.likelihood.y)))))
        yield rules
        if not self.terms.axes:
            return
        stalls = 0
        for self._round in range(P["rounds"]):
            self._estimate_variances(rules)
            size = len(rules.premises) - 1
            room = min(most_rules, size + max(4, size * 2 // 3))
            discount = P["early"] if self._round < P["rounds"] // 3 else 1.0
            loss = self.likelihood.quadratic(rules.adds.T @ self._strengths(rules))
            pool = self._shortlist(rules, self._propose(rules, loss), loss)
            before, gain = self._objective(rules, discount), 0.0
            for moves in (40, 2):  # far from the last fit, the quadratic can mislead
                trial = self.refit(self._select(rules, pool, loss, room, moves, discount))
                if (gain := before - self._objective(trial, discount)) > 0:
                    rules = trial
                if gain > -1e-3:
                    break
            yield rules
            stalls = stalls + 1 if gain < 1 and discount == 1 else 0
            if stalls == 2:
                return

    def finished(self, rules: RuleBase) -> RuleBase:
        """Cut nested terms into pieces that do not overlap, and drop those that do nothing."""
        pieces = _disjoint(rules.premises)
        strengths = self.terms.strengths(pieces)
        pieces = [
            pieces[r]
            for r in np.flatnonzero(self._supported(strengths) | (np.arange(len(pieces)) == 0))
        ]
        strengths = self.terms.strengths(pieces).astype(float)
        scores = rules.adds.T @ self._strengths(rules)
        start = solve_symmetric(strengths @ strengths.T, strengths @ scores.T)
        rules = self.refit(RuleBase(pieces, start))
        loss = self.likelihood.quadratic(rules.adds.T @ self._strengths(rules))
        return self.refit(self._select(rules, [], loss, len(pieces), 0, 0.1))

    def refit(self, rules: RuleBase, rows: tuple[Floats, Likelihood] | None = None) -> RuleBase:
        """Fit the numbers, perhaps on other rows. Drop any rule that turns a monotone input."""
        X, likelihood = rows or (None, self.likelihood)
        while True:
            _, penalties, signs = self.traits(rules.premises)
            strengths = np.asarray(self.terms.strengths(rules.premises, X), float)
            adds = likelihood.solve(strengths, penalties, rules.adds)
            if (lowest := (adds * signs[:, None]).min(axis=1)).min() >= 0:
                return RuleBase(rules.premises, adds)
            worst = int(lowest.argmin())
            kept = rules.premises[:worst] + rules.premises[worst + 1 :]
            rules = RuleBase(kept, np.delete(adds, worst, axis=0))

    def traits(self, premises: Sequence[Premise]) -> tuple[Floats, Floats, Floats]:
        """Return each rule's charge, its ridge penalty, and the sign that it must have, or 0."""
        charges, variances, signs = np.array([self._traits(premise) for premise in premises]).T
        return charges, self.ridge / variances, signs

    def _traits_of(self, premise: Premise) -> tuple[float, float, float]:
        if not premise:
            return 0.0, 1e9, 0.0
        log_inputs = math.log(len(self.terms.axes))
        charge = P["base"] + P["perd"] * log_inputs
        charge += (len(premise) - 1) * (P["clause"] + P["claused"] * log_inputs)
        variance, signs = 1.0, set()
        for j, low, high, negated in premise:
            table = self.terms.tables[j]
            charge += table.costs[place := table.places[low, high]]
            variance *= table.variances[place]
            if self.monotone.get(j) and (low, high) != MISSING:
                signs.add(-self.monotone[j] if negated else self.monotone[j])
        if (free := len(self.likelihood.y) - (self.likelihood.precisions is None) - 1) > 0:
            charge += 1.5 * free + math.sqrt(charge * free)  # chance gains more with more numbers
        return math.inf if len(signs) > 1 else charge, variance ** (1 / len(premise)), sum(signs)

    def _strengths(self, rules: RuleBase) -> Floats:
        return self.terms.strengths(rules.premises).astype(float)

    def _objective(self, rules: RuleBase, discount: float) -> float:
        charges, penalties, _ = self.traits(rules.premises)
        loss = self.likelihood.penalised(self._strengths(rules), penalties, rules.adds)
        return loss + discount * float(charges.sum())

    def _estimate_variances(self, rules: RuleBase) -> None:
        """Update the noise and the prior's variance by their evidence (MacKay 1992)."""
        strengths, likelihood = self._strengths(rules), self.likelihood
        scores, penalties = rules.adds.T @ strengths, self.traits(rules.premises)[1]
        gram = weighted_gram(strengths, likelihood.quadratic(scores).curvature)
        inverse = solve_symmetric(gram + np.diag(penalties), np.eye(len(gram)))
        freedom = float((1 - penalties * inverse.diagonal())[1:].sum())
        squares = penalties[1:] @ rules.adds[1:] ** 2 / self.ridge
        if likelihood.precisions is not None:
            spare = max(self.terms.total - 1 - freedom, self.terms.total / 4)
            noise = (likelihood.y - scores) ** 2 @ likelihood.weights / spare
            precisions = 1 / np.maximum(noise, _LEAST_NOISE)
            self.likelihood, squares = (
                replace(likelihood, precisions=precisions),
                squares * precisions,
            )
        self.ridge = P["taumul"] * (freedom + P["nu"]) / (squares.mean() + P["nu"] * P["tau"])

    def _propose(self, rules: RuleBase, loss: Quadratic) -> list[Premise]:
        terms, inputs = self.terms, list(self.terms.axes)
        gains, edges = best_terms(terms, [()], inputs, loss, self.ridge)
        ranked = np.argsort(-gains[:, 0].round(3), kind="stable")[: 2 * _MOST_PARTNERS].tolist()
        found: list[Premise] = [(plain_line(terms, inputs[k]),) for k in ranked]
        found += [(Clause(inputs[k], *edges[k][0]),) for k in ranked]
        for premise in rules.premises:
            found += neighbours(terms, premise, (1, 2, 1, 4)[self._round % 4])
        if self.max_clauses > 1 and len(inputs) > 1 and self._round:
            used = [clause.input for premise in rules.premises for clause in premise]
            partners = list(dict.fromkeys([*used, *(inputs[k] for k in ranked)]))[:_MOST_PARTNERS]
            found += self._interactions(self._parents(rules, partners), partners, loss)
        present = set(rules.premises)
        return [premise for premise in dict.fromkeys(found) if premise not in present]

    def _parents(self, rules: RuleBase, partners: Sequence[int]) -> list[Premise]:
        """List premises to extend. If there are too many, they take turns."""
        found: list[Premise] = []
        for premise in rules.premises[1:]:
            found += [premise, *(rest for rest, _ in parts(premise) if rest)]
            found += [(side,) for clause in premise for side in (clause, clause.opposite())]
        found += [(plain_line(self.terms, j),) for j in partners]
        found = [premise for premise in dict.fromkeys(found) if len(premise) < self.max_clauses]
        most = max(8, 2 * _MOST_PARENTS // (1 + len(self.likelihood.y)))
        parents = sorted(found, key=lambda premise: self._tried.get(premise, -1))[:most]
        self._tried.update(dict.fromkeys(parents, self._round))
        return parents

    def _interactions(
        self, parents: Sequence[Premise], partners: Sequence[int], loss: Quadratic
    ) -> Iterator[Premise]:
        gains, edges = best_terms(self.terms, parents, partners, loss, self.ridge)
        places = {j: k for k, j in enumerate(partners)}
        for p, parent in enumerate(parents):
            gains[[places[c.input] for c in parent if c.input in places], p] = -np.inf
        for place in np.argsort(-gains.round(3), axis=None, kind="stable")[: P["top"]].tolist():
            k, p = divmod(place, len(parents))
            if gains[k, p] > 2:
                clause = Clause(partners[k], *edges[k][p])
                yield from (joined(parents[p], side) for side in (clause, clause.opposite()))

    def _supported(self, strengths: Floats) -> Bools:
        """Mark rules that hold for enough rows, and fail for enough."""
        support = strengths @ self.likelihood.weights.astype(strengths.dtype)
        return np.minimum(support, self.terms.total - support) >= self.terms.least_rows * (1 - 1e-4)

    def _shortlist(self, rules: RuleBase, found: list[Premise], loss: Quadratic) -> list[Premise]:
        """Keep the candidates that would gain most, added alone or in the place of one rule."""
        if not found:
            return found
        candidates, strengths = self.terms.strengths(found), self._strengths(rules)
        (charges, penalties, _), own = self.traits(found), self.traits(rules.premises)
        charges[~self._supported(candidates)] = np.inf
        gram = weighted_gram(strengths, loss.curvature) + np.diag(own[1])
        inverse, roots = solve_symmetric(gram, np.eye(len(gram))), np.sqrt(loss.scales)
        right = np.vstack([strengths * loss.curvature, loss.residuals / roots[:, None]])
        cross, sums = np.split((right.astype(np.float32) @ candidates.T).astype(float), [len(gram)])
        squares = np.square(candidates, out=candidates) @ loss.curvature.astype(np.float32)
        loadings = inverse @ cross
        squares = (
            np.maximum(squares - (cross * loadings).sum(axis=0), NOVELTY * squares) + penalties
        )
        swaps = swap_gains(sums.T, squares, loadings, rules.adds * roots, inverse.diagonal())
        swaps[0] = (sums**2).sum(axis=0) / squares  # the intercept stays, so its row is for adding
        gains = (swaps + own[0][:, None]).max(axis=0) - charges
        best = np.argsort(-gains.round(3), kind="stable")[: P["short"]]
        return [found[k] for k in sorted(best.tolist()) if gains[k] > -np.inf]

    def _select(
        self,
        rules: RuleBase,
        pool: list[Premise],
        loss: Quadratic,
        most_rules: int,
        most_moves: int,
        discount: float,
    ) -> RuleBase:
        premises, n_present = rules.premises + pool, len(rules.premises)
        strengths, roots = self.terms.strengths(premises).astype(float), np.sqrt(loss.scales)
        gram = weighted_gram(strengths, loss.curvature)
        sums = strengths @ loss.residuals.T / roots + gram[:, :n_present] @ rules.adds * roots
        charges, penalties, signs = self.traits(premises)
        gram[np.diag_indices(len(gram))] += penalties
        stepwise = Stepwise(gram, sums, discount * charges, signs, _conflicts(premises))
        stepwise.run(n_present, most_rules, most_moves)
        return RuleBase(
            [premises[r] for r in np.flatnonzero(stepwise.chosen)], stepwise.adds / roots
        )


def _conflicts(premises: Sequence[Premise]) -> Bools:
    """Mark pairs that differ only in overlapping terms, and so could cancel.

    A single clause may lie within another with which it shares an end: the two are a bent ramp,
    which `_disjoint` cuts into as many pieces.
    """
    siblings = defaultdict(list)
    for r, premise in enumerate(premises):
        for rest, (j, low, high, negated) in parts(premise):
            siblings[rest, j, negated].append((r, low, high))
    conflicts = np.zeros((len(premises),) * 2, bool)
    for (rest, _, _), group in siblings.items():
        for (r, low, high), (s, start, end) in combinations(group, 2):
            if low < end and start < high and (rest or (low != start and high != end)):
                conflicts[r, s] = conflicts[s, r] = True
    return conflicts


def _disjoint(premises: Sequence[Premise]) -> list[Premise]:
    """Rewrite each input's single clauses as the pieces between their ends."""
    spans = defaultdict(list)
    for (clause,) in (premise for premise in premises if len(premise) == 1):
        spans[clause.input].append((clause.low, clause.high))
    pieces: list[Premise] = [premise for premise in premises if len(premise) != 1]
    for j, edges in spans.items():
        for start, end in pairwise(sorted({edge for pair in edges for edge in pair})):
            if any(low <= start and end <= high for low, high in edges):
                pieces.append((Clause(j, start, end),))
    return pieces
