"""What learning returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning.assembly import inputs_with
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.rows import Rows
from anfiskit.learning.validation import out_of_fold
from anfiskit.learning.workspace import Layers

# Fewer held-out errors than this give too rough a quantile to build intervals on.
_ENOUGH_ERRORS = 50
_MOST_ERRORS = 4_000
# With this many rows for each number fitted, training errors are as good as held-out ones.
_PLENTY = 50


class HeldOut(NamedTuple):
    """Rows and predictions, shaped (rows, outputs), whose errors are like those on new rows."""

    X: Floats
    y: Floats
    predictions: Floats
    weights: Floats


@dataclass(frozen=True)
class Fit:
    """A trained network, in the learner's units.

    Attributes
    ----------
    consequents : Consequents
        Holds the network, and the problem with all its rows.
    history : dict of list
        By iteration: the "train" error, "evaluations" so far, and any "validation" error.
    n_tuned : int
        How many premise parameters were fitted to the rows.
    held_out : (Rows, array), optional
        Rows that took no part in fitting the premises, and their outputs at that time.
    validated_loss : float
        The out-of-fold loss by which the penalty was chosen, if it was.
    """

    consequents: Consequents
    parameters: Floats
    coefficients: Floats
    penalty: Penalty
    history: dict[str, list[float]] = field(default_factory=dict)
    n_tuned: int = 0
    held_out: tuple[Rows, Floats] | None = None
    validated_loss: float = np.nan

    @cached_property
    def system(self) -> FuzzySystem:
        """The network's rules with the fitted terms and weights, in the learner's units."""
        start = self.consequents.network.system
        if self.parameters is self.consequents.network.parameters:
            return start
        weights = self.parameters[-start.n_rules :]
        inputs = inputs_with(start, self.parameters)
        return replace(start, inputs=inputs, weights=weights / max(weights.max(), 1.0))

    @cached_property
    def objective(self) -> float:
        """The loss on the problem's rows, plus the penalty on the coefficients."""
        cost = self.consequents.cost(self.coefficients, self.penalty)
        return self.loss(self.consequents.problem.rows) + cost

    def loss(self, rows: Rows) -> float:
        """Return the weighted sum of the rows' losses."""
        return self.consequents.network.loss(rows, self.parameters, self.coefficients)

    def outputs(self, rows: Rows) -> Floats:
        """Return the outputs before the link, shaped (rows, outputs)."""
        return self.consequents.network.outputs(rows, self.parameters, self.coefficients)

    def layers(self) -> Layers:
        """Return the network's inner values for all the problem's rows."""
        network, rows = self.consequents.network, self.consequents.problem.rows
        runs = network.all_layers(rows, self.parameters, self.coefficients)
        copies = [[array.copy() for array in run] for run in runs]
        return Layers(*(np.concatenate(same, axis=-1) for same in zip(*copies, strict=True)))

    def as_learned(self, system: FuzzySystem, start: FuzzySystem) -> "Learned":
        """Put together the result, given its systems in the user's units."""
        return Learned(system, start, self.history, self.penalty.departure, self.fresh_errors)

    def fresh_errors(self) -> HeldOut:
        """Return rows whose errors are like those to expect on new ones, in the user's units.

        Without held-out rows, errors are widened for what was fitted to the same rows, by
        Akaike's factor (n + k) / (n - k) on the variance.
        """
        problem = self.consequents.problem
        rows, n_rows, n_fitted = problem.rows, len(problem.rows.X), self.n_tuned
        if self.held_out and len(self.held_out[1]) >= _ENOUGH_ERRORS:
            (rows, outputs), n_fitted = self.held_out, 0
        elif problem.exchangeable and n_rows >= _PLENTY * (self.consequents.size + n_fitted):
            rows, n_fitted = problem.sample(_MOST_ERRORS).rows, n_fitted + self.consequents.size
            outputs = self.outputs(rows)
        else:
            outputs = out_of_fold(
                self.consequents, self.parameters, self.penalty, self.coefficients
            )
        # A penalised fit uses far from all its degrees of freedom.
        share = min(n_fitted / n_rows, 0.25)
        y = outputs + np.sqrt((1 + share) / (1 - share)) * (rows.y - outputs)
        some, targets = slice(None, None, -(-len(y) // _MOST_ERRORS)), problem.output_units
        X = problem.input_units.restored(rows.X[some])
        y, outputs = targets.restored(y[some]), targets.restored(outputs[some])
        return HeldOut(X, y, outputs, rows.weights[some])


class Learned(NamedTuple):
    """What every learner returns, in the user's units.

    Attributes
    ----------
    system, start : FuzzySystem
        The result, and the system that training began from.
    history : dict of list
        As in `Fit`.
    penalty : float
        The ridge penalty on the consequents.
    fresh_errors : callable
        Finds the rows that intervals are calibrated on, which only a regressor needs.
    effect_errors : dict, optional
        For additive rules, by input: some values or levels, and the standard errors of the
        input's effect there, shaped (values, outputs).
    unlearned : float
        For additive rules, the share of the residual variance that is evidently not noise.
    """

    system: FuzzySystem
    start: FuzzySystem
    history: dict[str, list[float]]
    penalty: float
    fresh_errors: Callable[[], HeldOut]
    effect_errors: dict[str, tuple[list[Any], Floats]] | None = None
    unlearned: float = 0.0
