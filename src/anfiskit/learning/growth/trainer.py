"""Training drafts on a set of rows, and learning from them how noisy the rows are."""

from dataclasses import dataclass, replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.growth.newton import Newton
from anfiskit.learning.growth.priors import INTERCEPT_PRECISION
from anfiskit.learning.growth.rule_base import RuleBase
from anfiskit.learning.problem import Problem, Rows

# Errors are never expected to be smaller than 0.3% of the target's spread.
_LEAST_VARIANCE = 1e-5
# The shared model takes only the columns most correlated with the target. With too many, it would
# leave no errors for the rules to learn from, and each step costs their cube.
_ROWS_PER_SLOPE, _MOST_SLOPES = 4, (16, 256)
# How many observations' worth ties each shared slope's prior to the others'.
_SLOPE_PRIOR_STRENGTH = 3.0
# This many rules can say how far rules depart. The prior so far counts as this many departures.
SEVERAL, _DEPARTURE_PRIOR_STRENGTH = 4, 10.0
_LINEAR_ROUNDS, _MOST_LINEAR_ROUNDS = 5, 20


@dataclass(frozen=True)
class Trainer:
    """Some rows, and what is needed to read a loss on them as a likelihood.

    Attributes
    ----------
    unit : float
        The weight that counts as one observation.
    """

    rows: Rows
    unit: float

    @property
    def n_observations(self) -> float:
        """How many independent observations the rows are worth."""
        return float(self.rows.weights.sum()) / self.unit

    def train(self, draft: RuleBase, steps: int) -> RuleBase:
        """Improve a draft's numbers, then its noise and its priors on the coefficients.

        The last two follow MacKay's (1992) evidence updates. Each shared slope has its own
        precision, drawn towards their common one, so useless columns fade and weak ones are only
        shrunk. A cautious draft keeps its prior on departures: evidence ends where the rows do.
        """
        draft, determined, _ = Newton(draft, self.rows).run(steps)
        known, sizes = determined[:, 0, 1:].sum(axis=0), (draft.parts[:, 0, 1:] ** 2).sum(axis=0)
        common = (sizes[draft.free[0, 1:]].sum() + 1e-4) / (known.sum() + 0.1)
        precision = np.append(
            draft.shared_precision[0],
            (known + _SLOPE_PRIOR_STRENGTH) / (sizes + _SLOPE_PRIOR_STRENGTH * common),
        )
        draft = replace(draft, shared_precision=precision)
        if draft.problem.loss == "logistic":
            return draft
        if draft.caution == 1 and len(draft.rules) >= SEVERAL:
            surprises = (draft.parts[:, 1:] ** 2 * draft.departure_precision).sum()
            factor = (determined[:, 1:].sum() + _DEPARTURE_PRIOR_STRENGTH) / (
                surprises + _DEPARTURE_PRIOR_STRENGTH
            )
            draft = replace(draft, departure_precision=factor * draft.departure_precision)
        spare = max(self.n_observations - draft.n_fitted / len(draft.parts), 1)
        return replace(draft, noise=self.variances(draft) * self.rows.weights.sum() / spare)

    def variances(self, draft: RuleBase) -> Floats:
        """Return each target's mean squared error, for a draft that was trained on these rows."""
        return np.asarray(2 * draft.losses / self.rows.weights.sum() + _LEAST_VARIANCE)

    def misfit(self, draft: RuleBase) -> float:
        """Return minus the log likelihood of a draft trained on these rows, up to a constant."""
        if draft.problem.loss == "logistic":
            return float(draft.losses.sum()) / self.unit
        return float(self.n_observations * np.log(self.variances(draft)).sum() / 2)


def linear_start(problem: Problem) -> tuple[RuleBase, Trainer]:
    """Train the draft of one rule."""
    rows, (n_outputs, _, n_columns) = problem.rows, problem.prior.shape
    trainer = Trainer(rows, weight_of_one_observation(rows))
    parts, free = np.zeros((n_outputs, 2, n_columns)), np.zeros((2, n_columns), bool)
    precision = np.append(INTERCEPT_PRECISION, np.ones(n_columns - 1))
    noise = np.full(n_outputs if problem.loss == "squared" else 1, trainer.unit)
    draft = RuleBase(
        problem, ({},), np.zeros(1), parts, free, precision, precision, noise, 0 * noise
    )

    layers = draft.inspect(rows)
    pulls = np.square(layers.gradient @ layers.columns.T).sum(axis=0)
    pulls /= layers.columns**2 @ rows.weights + 1e-12
    most = int(np.clip(trainer.n_observations // _ROWS_PER_SLOPE, *_MOST_SLOPES))
    free[0, [0, *1 + np.argsort(-pulls[1:], kind="stable")[:most]]] = True
    for done in range(1, _MOST_LINEAR_ROUNDS):
        before, draft = draft, trainer.train(draft, 0)
        if done >= _LINEAR_ROUNDS and abs(trainer.misfit(before) - trainer.misfit(draft)) < 1:
            break
    return draft, trainer


def weight_of_one_observation(rows: Rows) -> float:
    """Say how much weight counts as one observation.

    Where inputs keep recurring, as with symptoms, weights are counts. Elsewhere a distinct row is
    one observation on average, so that copying the table or rescaling its weights adds nothing.
    """
    mean = float(rows.weights.mean())
    mixed = np.nan_to_num(rows.X, nan=np.pi) * np.random.default_rng(0).random(rows.X.shape[1])
    recurring = 2 * len(np.unique(mixed.sum(axis=1))) <= len(mixed)
    return min(mean, 1.0) if recurring else mean
