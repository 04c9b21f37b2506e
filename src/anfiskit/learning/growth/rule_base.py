"""Training a growing rule base, and estimating its noise and its penalties."""

from dataclasses import dataclass, replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.network import Network
from anfiskit.learning.options import FitOptions
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty, solve_symmetric
from anfiskit.learning.solvers import train

# The first rule has no clause. No other may outweigh it by more than this, or a rule would decide
# rows of which its clauses are barely true.
MOST_WEIGHT = 30.0
# Errors are never expected to be smaller than 0.3% of the target's spread.
_LEAST_VARIANCE = 1e-5
# The prior variance of a slope's departure, over that of the noise, and an intercept's over that.
_SLOPE_VARIANCE, _INTERCEPT_FACTOR = 0.5, 16.0
# How many departures' worth ties each column's prior to the others'.
_PRIOR_STRENGTH = 4.0
# Degrees of freedom: a premise parameter is seldom fully determined, and Akaike's charge of 1 for
# each is too little for what was also picked from among many.
_PER_PREMISE_PARAMETER, _CHARGE = 0.8, 1.1
# However many the rows, a rule is not worth reading unless it cuts the error by this share.
_RULE_CHARGE = 5e-4


@dataclass(frozen=True)
class RuleBase:
    """A trained rule base, in the learner's units.

    Attributes
    ----------
    noise : float
        The loss that counts as one unit of log likelihood.
    score : float
        Minus the training rows' log likelihood, plus a charge for the degrees of freedom.
    covariance : array, shape (rules, columns, rules, columns)
        That of an output's coefficients, over the noise.
    """

    fit: Fit
    loss: float
    noise: float
    score: float
    covariance: Floats


@dataclass(frozen=True)
class Trainer:
    """Trains rule bases on a problem's rows.

    Attributes
    ----------
    least_widths : array, shape (inputs,)
        As in `PremiseParameterization`.
    """

    problem: Problem
    options: FitOptions
    least_widths: Floats

    def linear(self, shared_penalty: float) -> RuleBase:
        """Train the rule base of one rule."""
        problem = self.problem
        by_column = (1 / _INTERCEPT_FACTOR, *[1.0] * len(problem.columns))
        shared_penalty = max(shared_penalty, _LEAST_VARIANCE * problem.unit_weight)
        penalty = Penalty(problem.unit_weight / _SLOPE_VARIANCE, shared_penalty, by_column)
        return self._assessed(self.solved(problem.one_rule(), problem.prior, penalty))

    def solved(self, system: FuzzySystem, near: Floats, penalty: Penalty) -> Fit:
        """Solve for a system's coefficients, from some that are `near`."""
        network = Network(self.problem, system)
        consequents = Consequents(self.problem, network, allow_dual=False)
        coefficients = consequents.solve(network.parameters, penalty, near, steps=3)
        return Fit(consequents, network.parameters, coefficients, penalty)

    def trained(self, start: Fit, noise: float, steps: int) -> RuleBase:
        """Move the terms and the rule weights by up to so many steps of the solver."""
        premises = PremiseParameterization(
            start.consequents.network.system,
            least_widths=self.least_widths,
            most_weight=MOST_WEIGHT,
            stiffness=noise,
        )
        solver = "lm" if self.options.solver == "auto" else self.options.solver
        options = FitOptions(solver=solver, max_iter=steps + 1, early_stopping=False)
        return self._assessed(train(start, premises, options) if steps else start)

    def _assessed(self, fit: Fit) -> RuleBase:
        rows, unit, consequents = self.problem.rows, self.problem.unit_weight, fit.consequents
        n_outputs, n_rules, n_columns = fit.coefficients.shape
        loss, hessians = consequents.hessians(fit.parameters, fit.coefficients, fit.penalty)
        covariance = np.mean([solve_symmetric(h, np.eye(len(h))) for h in hessians], axis=0)
        shrunk = np.vdot(covariance, consequents.penalty_matrix(fit.penalty))
        n_fitted = n_outputs * (consequents.size - shrunk) + _PER_PREMISE_PARAMETER * fit.n_tuned
        n_values = n_outputs * self.problem.n_observed
        inflation = n_values / max(n_values - n_fitted, 1)
        noise, misfit = unit, loss / unit
        if self.problem.loss == "squared":
            # Each target has its own variance, or a noisy one would hide another's shape.
            variances = np.average((fit.outputs(rows) - rows.y) ** 2, 0, rows.weights)
            variances += _LEAST_VARIANCE * (rows.y.var() or 1)
            noise *= variances.mean() * min(inflation, 4)
            misfit = n_values * np.log(variances).mean() / 2
        score = misfit + _CHARGE * n_fitted * inflation + _RULE_CHARGE * len(rows.X) * n_rules
        covariance = covariance.reshape((n_rules, n_columns) * 2)
        if n_rules > 1:
            fit = replace(fit, penalty=_by_evidence(fit, covariance, noise))
        return RuleBase(fit, loss, noise, score, covariance)


def _by_evidence(fit: Fit, covariance: Floats, noise: float) -> Penalty:
    """Re-estimate how far rules depart from each other in each column (MacKay 1992).

    Each column's variance is drawn towards the common one, so useless columns fade and weak ones
    are only shrunk.
    """
    n_outputs, n_rules, n_columns = fit.coefficients.shape
    unsure = np.einsum("rcrc->c", covariance) - np.einsum("rcsc->c", covariance) / n_rules
    determined = n_outputs * (n_rules - 1 - fit.penalty.departures * unsure).clip(0)
    squares = n_rules * fit.coefficients.var(axis=1).sum(axis=0)
    usual = _SLOPE_VARIANCE * noise / fit.consequents.problem.unit_weight
    common = (squares[1:].sum() + usual) / (determined[1:].sum() + 1)
    expected = common * np.append(_INTERCEPT_FACTOR, np.ones(n_columns - 1))
    variances = (squares + _PRIOR_STRENGTH * expected) / (determined + _PRIOR_STRENGTH)
    return Penalty(float(noise / common), fit.penalty.shared, tuple((common / variances).tolist()))
