"""Levenberg-Marquardt on the premises, with the consequents projected out.

This is variable projection (Golub and Pereyra 1973) with Kaufman's (1975) Jacobian.
"""

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.ridge import solve_symmetric
from anfiskit.learning.training import Training

_FIRST_DAMPING, _MOST_DAMPING = 1.0, 1e8
# Training has converged when a step gains less than this share of the objective.
_SETTLED = 1e-5


def train_marquardt(training: Training) -> None:
    """Take damped Gauss-Newton steps, and damp them less after each that succeeds."""
    network, rows = training.consequents.network, training.consequents.problem.rows
    premises = training.premises
    parameters, coefficients = training.parameters, training.coefficients
    loss = network.loss(rows, parameters, coefficients)
    offsets, damping, evaluations = np.zeros(len(premises)), _FIRST_DAMPING, 1
    value, gain = loss + training.cost(offsets, coefficients), np.inf
    while not training.record(parameters, coefficients, loss, evaluations):
        if gain <= _SETTLED * value:
            return
        hessian, gradient = _quadratic_model(training, parameters, coefficients)
        hessian += premises.stiffness * np.eye(len(premises))
        gradient += premises.stiffness * offsets
        # Half Marquardt's scaling, half Levenberg's: a parameter that barely matters must not leap.
        scale = np.diag(hessian.diagonal() + hessian.diagonal().mean())
        gain = 0.0
        while gain <= 0:
            if damping > _MOST_DAMPING or not scale.any():
                return
            step = solve_symmetric(hessian + damping * scale, gradient)
            moved = premises.parameters(premises.clipped(offsets - step))
            solved = training.solve(moved, coefficients)
            loss, evaluations = network.loss(rows, moved, solved), evaluations + 1
            gain = np.nan_to_num(value - loss - training.cost(premises.offsets(moved), solved))
            damping *= 1 / 3 if gain > 0 else 4
        parameters, coefficients, value = moved, solved, value - gain
        offsets = premises.offsets(parameters)


def _quadratic_model(
    training: Training, parameters: Floats, coefficients: Floats
) -> tuple[Floats, Floats]:
    """Return the hessian and gradient by the offsets, given that the coefficients will follow."""
    consequents, premises = training.consequents, training.premises
    network, size, rates = consequents.network, consequents.size, premises.rates(parameters)
    moments = np.zeros((network.shape[0], size + len(premises), size + len(premises)))
    gradient = np.zeros(len(premises))
    rows = consequents.problem.rows
    for layers in network.all_layers(rows, parameters, coefficients, jacobian=True):
        design = consequents.design(layers.shares, layers.columns)
        for k, jacobian in enumerate(layers.jacobian[:, premises.movable] * rates[:, None]):
            gradient += jacobian @ layers.gradient[k]
            weighted = np.concatenate([design, jacobian]) * np.sqrt(layers.hessian[k])
            moments[k] += weighted @ weighted.T
    hessian = np.zeros((len(premises), len(premises)))
    for joint in moments:
        gram = joint[:size, :size] + consequents.penalty_matrix(training.penalty)
        absorbed = joint[size:, :size] @ solve_symmetric(gram, joint[:size, size:])
        hessian += joint[size:, size:] - absorbed
    # What is left after that subtraction may be rounding noise, which can be negative.
    values, vectors = np.linalg.eigh(hessian)
    return (vectors * values.clip(0)) @ vectors.T, gradient
