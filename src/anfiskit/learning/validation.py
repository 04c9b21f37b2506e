"""Choosing the penalty on a problem's folds, and predicting each fold from the others."""

import math
from collections.abc import Callable, Iterable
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
# A walk ends once the loss has risen this far above its least, or weaker penalties gain nothing.
_PAST_THE_BEST, _LEVEL = 1.01, 0.999
# A penalty stands for a prior, so one that suits a large sample suits all the rows.
_ENOUGH_ROWS = 30_000


class Validated(NamedTuple):
    """A penalty, its out-of-fold loss, and a function that solves for its coefficients."""

    penalty: Penalty
    loss: float
    solve: Callable[[], Floats]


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
    """Walk along a ladder of penalties, and keep that which predicts the folds best.

    A fold's coefficients are one Newton step from the fit to all rows, which is exact for the
    squared loss. If the problem fixes the penalty, only that one is tried.
    """
    whole = consequents
    if (sample := whole.problem.sample(_ENOUGH_ROWS)) is not whole.problem:
        consequents = whole.on(sample)
    problem, network = consequents.problem, consequents.network
    folds, shared = problem.folds, problem.shared_penalty or math.inf
    first = 0
    if problem.penalty is not None:
        ladder = [problem.penalty]
    elif len(folds) == 1:
        ladder = [1.0] if ladder is None else ladder
    elif ladder is None:
        ladder = _LADDER * problem.rows.weights.sum()
        if problem.loss == "squared":  # the other needs each fit to start from a stiffer one
            first = int(np.abs(np.log(ladder * network.shape[1] / problem.unit_weight)).argmin())
    penalties = [Penalty(float(departure), shared) for departure in ladder]

    at = consequents.prior
    if problem.loss != "squared":
        at = consequents.solve(parameters, penalties[0], steps=4)
    step = consequents.linearise(folds, parameters, at)
    best, least, near = penalties[first], math.inf, at
    for walk in (penalties[first:], penalties[:first][::-1]) if len(folds) > 1 else ():
        previous = math.inf
        for penalty in walk:
            if problem.loss == "logistic":
                at = consequents.solve(parameters, penalty, at, steps=1)
                step = consequents.linearise(folds, parameters, at)
            if (loss := step.validated_loss(penalty)) < least:
                best, least, near = penalty, loss, at
            has_levelled = (
                penalty.departure < penalties[first].departure and loss >= _LEVEL * previous
            )
            if not loss < _PAST_THE_BEST * least or (first and has_levelled):
                break
            previous = loss
    if consequents is whole and problem.loss == "squared":  # these sums need no second pass
        return Validated(best, least, lambda: step.coefficients(best))
    return Validated(best, least, lambda: whole.solve(parameters, best, near))


def out_of_fold(
    consequents: Consequents, parameters: Floats, penalty: Penalty, coefficients: Floats
) -> Floats:
    """Predict each fold with coefficients fitted to the others. The premises are not refitted."""
    problem, network = consequents.problem, consequents.network
    folds = problem.folds
    if len(folds) == 1:
        return network.outputs(problem.rows, parameters, consequents.prior)
    return consequents.linearise(folds, parameters, coefficients).out_of_fold(penalty)
