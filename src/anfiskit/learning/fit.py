"""What learning returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning.assembly import inputs_with
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.problem import Rows
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.validation import out_of_fold
from anfiskit.learning.workspace import Layers

# Fewer held-out errors than this give too rough a quantile to build intervals on.
_ENOUGH_ERRORS = 50
_MOST_ERRORS = 4_000
# With this many rows for each number fitted, training errors are as good as held-out ones.
_PLENTY = 50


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

    def out_of_fold(self) -> Floats:
        """Predict each given row with consequents fitted to the other folds, in the user's units.

        The result is shaped (rows, outputs), comes before the link, and is NaN for a row of no
        weight.
        """
        problem = self.consequents.problem
        units = problem.output_units
        outputs = units.shift + units.scale * self._out_of_fold()
        return np.where(problem.places[:, None] < 0, np.nan, outputs[problem.places])

    def fresh_errors(self) -> tuple[Floats, Floats]:
        """Return errors like those to expect on new rows, in the user's units, and their weights.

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
            outputs = self._out_of_fold()
        share = min(
            n_fitted / n_rows, 0.25
        )  # a penalised fit uses far from all its degrees of freedom
        factor = problem.output_units.scale * np.sqrt((1 + share) / (1 - share))
        return factor * (rows.y - outputs), rows.weights

    def _out_of_fold(self) -> Floats:
        return out_of_fold(self.consequents, self.parameters, self.penalty, self.coefficients)


@dataclass(frozen=True)
class Learned:
    """A system in the user's units, the system that training began from, and the fit behind it."""

    system: FuzzySystem
    start: FuzzySystem
    fit: Fit
