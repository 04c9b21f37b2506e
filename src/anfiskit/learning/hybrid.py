"""Jang's hybrid rule, as MATLAB's `anfis` runs it (Jang 1993, IEEE Trans. SMC 23(3))."""

import math
from itertools import count

import numpy as np

from anfiskit.learning.training import Training

_STEADY_DESCENT, _OSCILLATION = "----", "+-+-"


def train_hybrid(training: Training, step_size: float) -> None:
    """Alternate least squares for the consequents with one step of set length for the premises.

    The step grows by a tenth after four falls of the error, and shrinks by a tenth after two
    swings. Unlike MATLAB, the corners of triangles and trapezoids are kept in order.
    """
    network, rows = training.consequents.network, training.consequents.problem.rows
    premises = training.premises
    parameters, coefficients = training.parameters, training.coefficients
    movable = np.zeros(len(parameters))
    movable[premises.movable] = 1.0
    changes, previous, last_shrunk, last_grown = "", math.nan, 0, 0
    for epoch in count():
        loss, gradient = network.gradient(rows, parameters, coefficients)
        if training.record(parameters, coefficients, loss, epoch + 1):
            return
        gradient *= movable
        if premises.stiffness:
            pull = premises.offsets(parameters) / premises.rates(parameters)
            gradient[premises.movable] += premises.stiffness * pull
        if 0 < (length := math.sqrt(gradient.dot(gradient))) < math.inf:
            parameters = premises.repaired(parameters - step_size / length * gradient)
            if premises.is_constrained:
                parameters = premises.parameters(premises.clipped(premises.offsets(parameters)))
        coefficients = training.solve(parameters, coefficients)

        changes = changes[-3:] + ("+" if loss > previous else "-" if loss < previous else "=")
        previous = loss
        if epoch - last_shrunk >= 4 and changes == _OSCILLATION:
            step_size, last_shrunk = step_size * 0.9, epoch
        elif epoch - last_grown >= 4 and changes == _STEADY_DESCENT:
            step_size, last_grown = step_size * 1.1, epoch
