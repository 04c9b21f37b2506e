"""Choosing the penalty on a problem's folds, and predicting each fold from the others."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty

# Penalties to try, strongest first, as shares of the rows' total weight.
_LADDER = 4.0 ** np.arange(1, -18, -1)
# Weaker penalties are not tried once the loss has risen this far above its least.
_PAST_THE_BEST = 1.01
# A penalty stands for a prior, so one that suits a large sample suits all the rows.
_ENOUGH_ROWS = 30_000


class Validated(NamedTuple):
    """A penalty, its out-of-fold loss, and coefficients near the solution that it gives."""

    penalty: Penalty
    loss: float
    coefficients: Floats


def linear_model(problem: Problem) -> Consequents:
    """Return the consequents of one rule that always fires."""
    return Consequents(problem, Network(problem, problem.one_rule()))


def with_shared_penalty(problem: Problem) -> Problem:
    """Settle the shared model's penalty: that which suits a linear model on its own."""
    if problem.shared_penalty is not None:
        return problem
    linear = linear_model(replace(problem, shared_penalty=math.inf))
    chosen = choose_penalty(linear, linear.network.parameters)
    return replace(problem, shared_penalty=chosen.penalty.departure)


def choose_penalty(
    consequents: Consequents, parameters: Floats, ladder: Iterable[float] | None = None
) -> Validated:
    """Walk from strong penalties to weak ones, and keep that which predicts the folds best.

    A fold's coefficients are one Newton step from the fit to all rows, which is exact for the
    squared loss. If the problem fixes the penalty, only that one is tried.
    """
    if (sample := consequents.problem.sample(_ENOUGH_ROWS)) is not consequents.problem:
        consequents = consequents.on(sample)
    problem, network = consequents.problem, consequents.network
    folds, shared = problem.folds, problem.shared_penalty or math.inf
    if problem.penalty is not None:
        ladder = [problem.penalty]
    elif ladder is None:
        ladder = _LADDER * problem.rows.weights.sum() if len(folds) > 1 else [1.0]
    penalties = [Penalty(float(departure), shared) for departure in ladder]

    at = consequents.prior
    if problem.loss != "squared":
        at = consequents.solve(parameters, penalties[0], steps=4)
    step = consequents.linearise(folds, parameters, at)
    if len(folds) == 1:
        return Validated(penalties[0], math.inf, step(penalties[0]))
    best: tuple[float, Penalty, Floats] = (math.inf, penalties[0], at)
    for penalty in penalties:
        if problem.loss == "logistic":
            at = consequents.solve(parameters, penalty, at, steps=1)
            step = consequents.linearise(folds, parameters, at)
        loss = sum(network.loss(fold, parameters, step(penalty, f)) for f, fold in enumerate(folds))
        if loss < best[0]:
            best = loss, penalty, at
        elif not loss < _PAST_THE_BEST * best[0]:
            break
    loss, penalty, at = best
    return Validated(penalty, loss, at if problem.loss == "logistic" else step(penalty))


def out_of_fold(
    consequents: Consequents, parameters: Floats, penalty: Penalty, coefficients: Floats
) -> Floats:
    """Predict each fold with coefficients fitted to the others. The premises are not refitted."""
    problem, network = consequents.problem, consequents.network
    folds = problem.folds
    if len(folds) == 1:
        return network.outputs(problem.rows, parameters, consequents.prior)
    step = consequents.linearise(folds, parameters, coefficients)
    parts = [network.outputs(fold, parameters, step(penalty, f)) for f, fold in enumerate(folds)]
    return np.concatenate(parts)
