"""Jang's hybrid rule, as MATLAB's `anfis` runs it (Jang 1993, IEEE Trans. SMC 23(3))."""

import math
from itertools import count

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy.compiling import kernel
from anfiskit.learning.training import Training
from anfiskit.learning.workspace import run_unchecked

_STEADY_DESCENT, _OSCILLATION = "----", "+-+-"


def train_hybrid(training: Training, step_size: float) -> None:
    """Alternate least squares for the consequents with one step of set length for the premises.

    The step grows by a tenth after four falls of the error, and shrinks by a tenth after two
    swings. Unlike MATLAB, the corners of triangles and trapezoids are kept in order.
    """
    consequents, premises = training.consequents, training.premises
    parameters, coefficients = training.parameters, training.coefficients
    loss, gradient = consequents.network.gradient(
        consequents.problem.rows, parameters, coefficients
    )
    places = premises.movable, premises.origins, premises.units
    stiffness = float(premises.stiffness)
    changes, previous, last_shrunk, last_grown = "", math.nan, 0, 0
    for epoch in count():
        if training.record(parameters, coefficients, loss, epoch + 1):
            return
        parameters = parameters.copy()
        run_unchecked(_descend, (parameters, gradient, *places, stiffness, float(step_size)))
        parameters = premises.repaired(parameters)
        if premises.is_constrained:
            parameters = premises.parameters(premises.clipped(premises.offsets(parameters)))

        changes = changes[-3:] + ("+" if loss > previous else "-" if loss < previous else "=")
        previous = loss
        if epoch - last_shrunk >= 4 and changes == _OSCILLATION:
            step_size, last_shrunk = step_size * 0.9, epoch
        elif epoch - last_grown >= 4 and changes == _STEADY_DESCENT:
            step_size, last_grown = step_size * 1.1, epoch
        coefficients, loss, gradient = consequents.project(
            parameters, training.penalty, coefficients
        )


@kernel
def _descend(
    parameters: Floats,
    gradient: Floats,
    movable: Ints,
    origins: Floats,
    units: Floats,
    stiffness: float,
    step_size: float,
) -> None:
    """Add the stiffness's pull to the gradient, and go `step_size` down it, both in place."""
    squares = 0.0
    for m, p in enumerate(movable):
        if stiffness and units[m]:
            gradient[p] += stiffness * (parameters[p] - origins[m]) / units[m] ** 2
        elif stiffness:
            gradient[p] += stiffness * math.log(abs(parameters[p] / origins[m])) / parameters[p]
        squares += gradient[p] ** 2
    if 0 < squares < math.inf:
        for p in movable:
            parameters[p] -= step_size / math.sqrt(squares) * gradient[p]
