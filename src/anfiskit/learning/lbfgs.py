"""L-BFGS on the premises, with the consequents solved for at each point."""

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.training import Training


def train_lbfgs(training: Training) -> None:
    """Follow the gradient at the best coefficients, which is that of the projected loss."""
    from scipy.optimize import minimize

    consequents, premises = training.consequents, training.premises
    parameters, coefficients = training.parameters, training.coefficients
    loss, evaluations = (
        consequents.network.loss(consequents.problem.rows, parameters, coefficients),
        1,
    )
    unit = loss or 1.0  # SciPy's tolerances assume an objective near 1

    def objective(offsets: Floats) -> tuple[float, Floats]:
        nonlocal parameters, coefficients, loss, evaluations
        parameters = premises.parameters(offsets)
        coefficients, loss, gradient = consequents.project(
            parameters, training.penalty, coefficients
        )
        evaluations += 1
        gradient = gradient[premises.movable] * premises.rates(parameters)
        gradient += premises.stiffness * offsets
        return (loss + training.cost(offsets, coefficients)) / unit, gradient / unit

    def after_iteration(_: Floats) -> None:
        if training.record(parameters, coefficients, loss, evaluations):
            raise StopIteration

    if not training.record(parameters, coefficients, loss, evaluations):
        minimize(
            objective,
            np.zeros(len(premises)),
            jac=True,
            method="L-BFGS-B",
            bounds=premises.bounds,
            callback=after_iteration,
            options={"maxiter": training.history.most, "maxcor": 20, "gtol": 1e-9},
        )
