"""Levenberg-Marquardt on the premises, with the consequents projected out.

This is variable projection (Golub and Pereyra 1973) with Kaufman's (1975) Jacobian.
"""

from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import NEARBY_STEPS
from anfiskit.learning.gauss_newton import levenberg_marquardt
from anfiskit.learning.ridge import solve_symmetric
from anfiskit.learning.training import Training


class _Point(NamedTuple):
    offsets: Floats
    parameters: Floats
    coefficients: Floats
    loss: float
    objective: float


def train_marquardt(training: Training) -> None:
    """Move the premises by damped Gauss-Newton steps, solving for the consequents after each."""
    network, rows = training.consequents.network, training.consequents.problem.rows
    premises, evaluations = training.premises, 0

    def scored(parameters: Floats, coefficients: Floats) -> _Point:
        nonlocal evaluations
        evaluations += 1
        offsets, loss = premises.offsets(parameters), network.loss(rows, parameters, coefficients)
        objective = loss + training.cost(offsets, coefficients)
        return _Point(offsets, parameters, coefficients, loss, objective)

    def moved(point: _Point, step: Floats) -> _Point:
        parameters = premises.parameters(premises.clipped(point.offsets + step))
        near = training.penalty, point.coefficients
        return scored(parameters, training.consequents.solve(parameters, *near, steps=NEARBY_STEPS))

    def linearise(point: _Point) -> tuple[Floats, Floats]:
        hessian, gradient = _quadratic_model(training, point.parameters, point.coefficients)
        stiffness = premises.stiffness
        return hessian + stiffness * np.eye(len(premises)), gradient + stiffness * point.offsets

    start = scored(training.parameters, training.coefficients)
    for point in levenberg_marquardt(start, linearise, moved):
        if training.record(point.parameters, point.coefficients, point.loss, evaluations):
            return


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
        hessian += joint[size:, size:]
        if size:
            gram = joint[:size, :size] + consequents.penalty_matrix(training.penalty)
            hessian -= joint[size:, :size] @ solve_symmetric(gram, joint[:size, size:])
    # What is left after that subtraction may be rounding noise, which can be negative.
    values, vectors = np.linalg.eigh(hessian)
    return (vectors * values.clip(0)) @ vectors.T, gradient
