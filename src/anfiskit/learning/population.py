"""Training by any optimiser of `anfiskit.optimize`: ANFIS-RSA, ANFIS-PSO and the rest."""

import math

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.training import Training
from anfiskit.optimize import Method, Run, minimize

# The box for premises: a quarter of the range each way, and widths within a factor of e.
_PREMISE_REACH = 1.0


def train_population(
    training: Training, method: Method, *, size: int, max_evals: int, search_all: bool
) -> None:
    """Search offsets from the starting system, which is a member of the first population.

    Training therefore never ends worse than it began, and an optimiser that is drawn to the
    origin is drawn to a sound system. Each candidate's consequents are solved for or, with
    `search_all`, searched along with its premises.
    """
    consequents, premises, start = training.consequents, training.premises, training.coefficients
    network, problem = consequents.network, consequents.problem
    bounds = premises.bounds.clip(-_PREMISE_REACH, _PREMISE_REACH)
    if search_all:
        reach = _coefficient_reach(training)
        bounds = np.concatenate([bounds, np.column_stack([-reach, reach])])
    least, best = math.inf, (training.parameters, start, math.inf)

    def score(points: Floats) -> Floats:
        nonlocal least, best
        offsets = points[:, : len(premises)]
        parameters = premises.parameters(offsets)
        if search_all:
            coefficients = consequents.moved(start, points[:, len(premises) :])
        else:
            coefficients = consequents.solve_each(parameters, training.penalty, start)
        losses = network.sweep(problem.rows, parameters, coefficients).loss
        scores: Floats = np.fmin(losses, np.inf)
        if premises.stiffness:
            scores += [training.cost(*both) for both in zip(offsets, coefficients, strict=True)]
        if scores[winner := scores.argmin()] < least:
            least, best = scores[winner], (parameters[winner], coefficients[winner], losses[winner])
        return scores

    def after_generation(run: Run) -> bool:
        # Optimisers differ in what they call a generation, so an iteration is `size` evaluations.
        due = run.nfev >= min((len(training.history) + 1) * size, max_evals)
        return due and training.record(*best, run.nfev)

    minimize(
        score,
        bounds,
        method,
        max_evals=max_evals,
        seed=problem.seed,
        population=size,
        start=np.zeros(len(bounds)),
        vectorized=True,
        callback=after_generation,
    )


def _coefficient_reach(training: Training) -> Floats:
    """Let each coefficient change a conclusion by about as much as the start's error."""
    consequents = training.consequents
    rows = consequents.problem.sample(1000).rows
    layers = consequents.network.layers(rows, training.parameters, training.coefficients)
    error = math.sqrt(np.sum(layers.gradient**2 / rows.weights) / np.sum(layers.hessian))
    sizes = np.sqrt(np.mean(layers.columns**2, axis=1))
    by_rule = np.broadcast_to(
        (error or 1e-9) / np.where(sizes > 0, sizes, 1), consequents.prior.shape
    )
    return consequents.unknowns(by_rule).ravel()
