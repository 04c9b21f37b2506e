"""Most of the absolute loss's resistance to outliers, at the cost of the squared loss."""

from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.problem import Problem
from anfiskit.learning.solvers import starting_fit
from anfiskit.learning.validation import linear_model


def with_robust_weights(problem: Problem) -> Problem:
    """Weigh rows down by their errors under a linear model, itself weighed by the prior's errors.

    The rules have no say in the weights, so their out-of-fold errors stay honest. Under the
    absolute loss, each fold's solution would be pinned to the fit that had seen the fold.
    """
    linear, rows = linear_model(problem), problem.rows

    def weighed_by(coefficients: Floats) -> Problem:
        outputs = linear.network.outputs(rows, linear.network.parameters, coefficients)
        errors = np.abs(rows.y - outputs).sum(axis=1)
        ordinary = np.average(errors, weights=rows.weights)  # smaller errors all count alike
        weights = rows.weights / np.maximum(errors, ordinary or 1.0)
        weights *= rows.weights.sum() / weights.sum()
        return replace(problem, rows=rows._replace(weights=weights))

    return weighed_by(starting_fit(linear_model(weighed_by(linear.prior))).coefficients)
