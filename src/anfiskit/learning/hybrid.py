"""Jang's hybrid rule, as MATLAB's `anfis` runs it (Jang 1993, IEEE Trans. SMC 23(3))."""

import math
from itertools import count, pairwise

from anfiskit.learning.training import Training

_STEADY_DESCENT = [-1, -1, -1, -1]
_OSCILLATION = [1, -1, 1, -1]


def train_hybrid(training: Training, step_size: float) -> None:
    """Alternate least squares for the consequents with one step of set length for the premises.

    The step grows by a tenth after four falls of the error, and shrinks by a tenth after two
    swings. Unlike MATLAB, the corners of triangles and trapezoids are kept in order.
    """
    network, rows = training.consequents.network, training.consequents.problem.rows
    freedom = training.freedom
    parameters, coefficients = training.parameters, training.coefficients
    losses: list[float] = []
    last_shrunk = last_grown = 0
    for epoch in count():
        loss, gradient = network.gradient(rows, parameters, coefficients)
        if training.record(parameters, coefficients, loss, epoch + 1):
            return
        slope = gradient[freedom.movable]
        if freedom.stiffness:
            slope += freedom.stiffness * freedom.offsets(parameters) / freedom.rates(parameters)
        if 0 < (length := math.sqrt(slope @ slope)) < math.inf:
            parameters = parameters.copy()
            parameters[freedom.movable] -= step_size / length * slope
            parameters = freedom.mended(parameters)
            if freedom.keeps_meaning:
                parameters = freedom.parameters(freedom.clipped(freedom.offsets(parameters)))
        coefficients = training.solve(parameters, coefficients)

        losses.append(loss)
        changes = [(now > then) - (now < then) for then, now in pairwise(losses[-5:])]
        if epoch - last_shrunk >= 4 and changes == _OSCILLATION:
            step_size, last_shrunk = step_size * 0.9, epoch
        elif epoch - last_grown >= 4 and changes == _STEADY_DESCENT:
            step_size, last_grown = step_size * 1.1, epoch
