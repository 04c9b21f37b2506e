"""The search for rules: rounds of proposing candidates, choosing among them, and refitting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.additive.likelihood import Likelihood, Quadratic, inverse_of, weighted_gram
from anfiskit.learning.additive.priors import Prior, conflicts, disjoint
from anfiskit.learning.additive.proposals import Proposer, best_first
from anfiskit.learning.additive.selection import NOVELTY, Stepwise, swap_gains
from anfiskit.learning.additive.terms import CandidateTerms, Premise

# A ridge of this share of the rows' weight hides the error of a Gram matrix in single precision.
_SINGLE_PRECISION = 2e-5
# The variance of a rule's number, in units of the noise, starts from this, worth so many rules.
_USUAL_VARIANCE, _USUAL_WEIGHT = 0.3, 2
_SHORTLIST = 80


class RuleBase(NamedTuple):
    """Premises, of which the first is the intercept's, with their numbers and firing strengths."""

    premises: list[Premise]
    adds: Floats  # shaped (rules, outputs)
    strengths: Floats  # shaped (rules, rows)

    @property
    def scores(self) -> Floats:
        """The sums, shaped (outputs, rows)."""
        return self.adds.T @ self.strengths


@dataclass
class Search:
    """Lowers the deviance, plus a ridge penalty, plus a charge for each rule.

    Attributes
    ----------
    ridge : float
        The penalty on a rule of unit prior variance.
    charges_noisy_rows : bool
        Whether an interaction pays for its rows' residuals, which at first are mostly signal.
    is_distilling : bool
        Whether the targets are a teacher's scores. They have no noise to estimate, and no
        interactions but those that were found already.
    least_charge : float
        What every rule pays on top, whatever the discount.
    """

    terms: CandidateTerms
    likelihood: Likelihood
    prior: Prior
    proposer: Proposer
    ridge: float = 1 / _USUAL_VARIANCE
    charges_noisy_rows: bool = False
    is_distilling: bool = False
    least_charge: float = 0.0
    _row_noise: Floats | None = field(default=None, init=False)

    def rounds(
        self, rules: RuleBase, most_rules: int, discount: float, count: int
    ) -> Iterator[RuleBase]:
        """Yield ever better rule bases, with charges times `discount`, until two rounds stall."""
        stalls = 0
        for _ in range(count if self.proposer.ranking else 0):
            if not self.is_distilling:
                self._estimate_variances(rules)
            size, loss = len(rules.premises) - 1, self.likelihood.quadratic(rules.scores)
            # The noise is overestimated at first, and the Hessian far from its last value.
            room = most_rules if self.is_distilling else min(most_rules, max(6, 2 * size))
            found = self.proposer.propose(
                rules.premises, loss, self.ridge, interactions=not self.is_distilling
            )
            pool = self._shortlist(rules, found, loss, discount)
            before = self.objective(rules, discount) if size <= most_rules else np.inf
            for moves in (_SHORTLIST // 2, 2):  # far from the last fit, the quadratic can mislead
                trial = self._selected(rules, pool, loss, discount, room, moves)
                if (gain := before - self.objective(trial, discount)) > -1e-3:
                    rules = trial
                    break
            yield rules
            if (stalls := stalls + 1 if gain < discount else 0) == 2:
                return

    def finished(self, rules: RuleBase, discount: float) -> RuleBase:
        """Cut nested terms into pieces that do not overlap, and drop those that do too little."""
        ways = (disjoint(rules.premises, self.terms, joining=way) for way in (False, True))
        rules = min(map(self.fitted, ways), key=lambda cut: self.objective(cut, discount))
        loss = self.likelihood.quadratic(rules.scores)
        return self._selected(rules, [], loss, discount, len(rules.premises), 0)

    def fitted(
        self, premises: list[Premise], start: Floats | None = None, X: Floats | None = None
    ) -> RuleBase:
        """Fit rules' numbers, and drop any rule that would turn a monotone input.

        `X` is the rows of the likelihood, if they are not those of the terms.
        """
        strengths = np.asarray(self.terms.strengths(premises, X), float)
        _, variances, signs = self.prior(premises)
        adds = self.likelihood.solve(strengths, self.ridge / variances, start)
        if (lowest := (adds * signs[:, None]).min(axis=1)).min() >= 0:
            return RuleBase(premises, adds, strengths)
        worst = int(lowest.argmin())
        return self.fitted(premises[:worst] + premises[worst + 1 :], np.delete(adds, worst, 0), X)

    def objective(self, rules: RuleBase, discount: float = 1.0) -> float:
        """Return the penalised deviance, plus the rules' charges times `discount`."""
        penalties = self.ridge / self.prior(rules.premises).variances
        loss = self.likelihood.penalised(rules.strengths, penalties, rules.adds)
        return loss + float(self._charges(rules.premises, rules.strengths, discount).sum())

    def _charges(self, premises: list[Premise], strengths: Floats, discount: float) -> Floats:
        """Charge an interaction more if its rows are noisier than most: chance gains more there."""
        charges = discount * self.prior(premises).charges + self.least_charge
        if self._row_noise is not None:
            joint = [r for r, premise in enumerate(premises) if len(premise) > 1]
            masses = strengths[joint] ** 2 * self.likelihood.weights.astype(strengths.dtype)
            charges[joint] *= np.fmax(masses @ self._row_noise / (masses.sum(axis=1) + 1e-12), 1)
        return charges

    def _estimate_variances(self, rules: RuleBase) -> None:
        """Update the noise and the ridge by their evidence (MacKay 1992)."""
        variances, scores = self.prior(rules.premises).variances[1:], rules.scores
        penalties = np.append(0, self.ridge / variances)
        gram = weighted_gram(rules.strengths, self.likelihood.quadratic(scores).curvature)
        freedom = float((1 - penalties * inverse_of(gram, penalties).diagonal())[1:].sum())
        self.likelihood = self.likelihood.with_noise_of(scores, freedom + 1)
        if self.likelihood.precisions is not None and self.charges_noisy_rows:
            squared = self.likelihood.precisions @ (self.likelihood.y - scores) ** 2
            usual = np.average(squared, weights=self.likelihood.weights) or 1
            self._row_noise = (squared / usual).astype(np.float32)
        squares = float(self.likelihood.mean_squares(rules.adds[1:]) @ (1 / variances))
        self.ridge = (freedom + _USUAL_WEIGHT) / (squares + _USUAL_WEIGHT * _USUAL_VARIANCE)

    def _shortlist(
        self, rules: RuleBase, found: list[Premise], loss: Quadratic, discount: float
    ) -> list[Premise]:
        """Keep the candidates that would gain most, added alone or in the place of one rule."""
        if not found:
            return found
        new, own = self.prior(found), self.prior(rules.premises)
        gram, roots = weighted_gram(rules.strengths, loss.curvature), np.sqrt(loss.scales)
        inverse = inverse_of(gram, self.ridge / own.variances)
        right = np.vstack([rules.strengths * loss.curvature, loss.residuals / roots[:, None]])
        products, squares = self.terms.products(found, right, loss.curvature)
        cross, sums = np.split(products, [len(gram)])
        loadings = inverse @ cross
        squares = np.maximum(squares - (cross * loadings).sum(axis=0), NOVELTY * squares)
        squares += self.ridge / new.variances
        gains = swap_gains(sums.T, squares, loadings, rules.adds * roots, inverse.diagonal())
        gains[0] = (sums**2).sum(axis=0) / squares  # the intercept stays, so its row is for adding
        gains = (gains + discount * own.charges[:, None]).max(axis=0) - discount * new.charges
        best = (k for k in best_first(gains).tolist() if gains[k] > -np.inf)
        supported = (k for k in best if self.terms.is_supported(found[k]))
        return [found[k] for k in sorted(islice(supported, _SHORTLIST))]

    def _selected(
        self,
        rules: RuleBase,
        pool: Sequence[Premise],
        loss: Quadratic,
        discount: float,
        most_rules: int,
        most_moves: int,
    ) -> RuleBase:
        premises, n_present = [*rules.premises, *pool], len(rules.premises)
        strengths, roots = self.terms.strengths(premises), np.sqrt(loss.scales)
        if self.ridge < _SINGLE_PRECISION * loss.curvature.sum():
            strengths = strengths.astype(float)
        gram = weighted_gram(strengths, loss.curvature)
        sums = strengths @ loss.residuals.T.astype(strengths.dtype) / roots
        sums += gram[:, :n_present] @ rules.adds * roots
        _, variances, signs = self.prior(premises)
        gram += np.diag(self.ridge / variances)
        charges = self._charges(premises, strengths, discount)
        stepwise = Stepwise(gram, sums, charges, signs, conflicts(premises))
        stepwise.run(n_present, most_rules, most_moves)
        return self.fitted(list(compress(premises, stepwise.chosen)), stepwise.adds / roots)
