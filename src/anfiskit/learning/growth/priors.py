"""What is expected of a rule before the rows are seen. Inputs and targets are standardised."""

from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Term
from anfiskit.fuzzy.shape import EXPONENT, POSITION, STEEPNESS, WIDTH
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Problem

# By kind of parameter: its usual size, and its standard deviation as an offset.
_USUAL = {POSITION: (0.0, 2.5), WIDTH: (1.0, 1.2), STEEPNESS: (2.0, 0.9), EXPONENT: (1.0, 0.35)}
LOG_WEIGHT_PRECISION = 1 / 3.0**2
INTERCEPT_PRECISION = 1 / 10.0**2

# How far a rule's slope is expected to depart from the shared one: as a share of the linear
# model's error, or in log odds.
_SLOPE_DEPARTURE, _LOG_ODDS_DEPARTURE = 0.7, 0.5
_INTERCEPT_FACTOR = 4.0


class TermPrior(NamedTuple):
    """For each offset: what is expected of it, and how far it may safely move."""

    mean: Floats
    precision: Floats
    stride: Floats  # a change that leaves the term recognisable


def term_prior(system: FuzzySystem, premises: PremiseParameterization) -> TermPrior:
    """Describe the parameters of a system's terms."""
    table: list[tuple[float, ...]] = []
    for variable in system.inputs:
        if isinstance(variable, Category):
            table += [(0.0, 1.0, 0.0)] * (len(variable.terms) * len(variable.levels))
            continue
        for term in variable.terms:
            breadth, kinds = _breadth(term), SHAPES[term.shape].kinds
            for kind, value in zip(kinds, term.parameters, strict=True):
                table.append((*_USUAL[kind], breadth if kind == POSITION else abs(value)))
    usual, spread, strides = np.array(table).reshape(-1, 3).T
    strides = strides[premises.movable] / premises.rates(premises.start)
    return TermPrior(premises.offsets(usual), spread[premises.movable] ** -2.0, strides)


def _breadth(term: Term) -> float:
    """Return roughly the distance over which a term's membership changes."""
    by_kind = list(zip(SHAPES[term.shape].kinds, term.parameters, strict=True))
    sizes = [abs(value) for kind, value in by_kind if kind == WIDTH]
    sizes += [2 / abs(value) for kind, value in by_kind if kind == STEEPNESS]
    return min(sizes or [1.0, 0.01 + (term.parameters[-1] - term.parameters[0]) / 4])


def departure_precision(
    problem: Problem, columns: Floats, variance: float, boldness: float
) -> Floats:
    """Return one over the prior variance of a rule's departure in each column.

    `variance` is that of the linear model's errors. A column with a long tail is held tighter,
    and gains less from `boldness`: a slope learned from its bulk would run wild in the tail.
    """
    weights = problem.rows.weights / problem.rows.weights.sum()
    kurtosis = np.square(np.square(columns)) @ weights
    spread = _SLOPE_DEPARTURE * np.sqrt(variance)
    if problem.loss == "logistic":
        spread = _LOG_ODDS_DEPARTURE
    tails = np.maximum(kurtosis / 3, 1)  # 1 for a normal column
    precision = tails / (spread * boldness ** (1 / tails)) ** 2
    precision[0] /= _INTERCEPT_FACTOR**2
    return np.asarray(precision)
