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
    freedom = training.freedom
    parameters, coefficients = training.parameters, training.coefficients
    loss = network.loss(rows, parameters, coefficients)
    offsets, damping, evaluations = np.zeros(len(freedom)), _FIRST_DAMPING, 1
    value, gain = loss + training.cost(offsets, coefficients), np.inf
    while not training.record(parameters, coefficients, loss, evaluations):
        if gain <= _SETTLED * value:
            return
        curvature, slope = _quadratic_model(training, parameters, coefficients)
        curvature += freedom.stiffness * np.eye(len(freedom))
        slope += freedom.stiffness * offsets
        # Half Marquardt's scaling, half Levenberg's: a parameter that barely matters must not leap.
        scale = np.diag(curvature.diagonal() + curvature.diagonal().mean())
        gain = 0.0
        while gain <= 0:
            if damping > _MOST_DAMPING or not scale.any():
                return
            step = solve_symmetric(curvature + damping * scale, slope)
            moved = freedom.parameters(freedom.clipped(offsets - step))
            solved = training.solve(moved, coefficients)
            loss, evaluations = network.loss(rows, moved, solved), evaluations + 1
            gain = np.nan_to_num(value - loss - training.cost(freedom.offsets(moved), solved))
            damping *= 1 / 3 if gain > 0 else 4
        parameters, coefficients, value = moved, solved, value - gain
        offsets = freedom.offsets(parameters)


def _quadratic_model(
    training: Training, parameters: Floats, coefficients: Floats
) -> tuple[Floats, Floats]:
    """Return the curvature and slope by the offsets, given that the coefficients will follow."""
    consequents, freedom = training.consequents, training.freedom
    network, size, rates = consequents.network, consequents.size, freedom.rates(parameters)
    moments = np.zeros((network.shape[0], size + len(freedom), size + len(freedom)))
    slope = np.zeros(len(freedom))
    rows = consequents.problem.rows
    for layers in network.all_layers(rows, parameters, coefficients, jacobian=True):
        design = consequents.design(layers.shares, layers.columns)
        for k, jacobian in enumerate(layers.jacobian[:, freedom.movable] * rates[:, None]):
            slope += jacobian @ layers.slope[k]
            weighted = np.concatenate([design, jacobian]) * np.sqrt(layers.curvature[k])
            moments[k] += weighted @ weighted.T
    curvature = np.zeros((len(freedom), len(freedom)))
    for joint in moments:
        gram = joint[:size, :size] + consequents.penalty_matrix(training.penalty)
        absorbed = joint[size:, :size] @ solve_symmetric(gram, joint[:size, size:])
        curvature += joint[size:, size:] - absorbed
    # What is left after that subtraction may be rounding noise, which can be negative.
    values, vectors = np.linalg.eigh(curvature)
    return (vectors * values.clip(0)) @ vectors.T, slope
