"""The ridge penalty, and the solve that every form of the regression ends in."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotrs

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.notices import Option


class Penalty(NamedTuple):
    """How hard coefficients are pulled towards the prior, in rows' worth of weight.

    Each rule's coefficients are the prior, plus a shared model, plus the rule's own departure.
    With an infinite penalty on the shared model, this is ordinary ridge regression. `by_column`
    may give each column's own multiple of the penalty on departures.
    """

    departure: float
    shared: float = math.inf
    by_column: tuple[float, ...] = ()

    @property
    def departures(self) -> Any:
        """The penalty on departures, for each column or for all."""
        return self.departure * np.array(self.by_column) if self.by_column else self.departure

    def pull(self, offsets: Floats) -> Floats:
        """Return the penalty's gradient, for offsets from the prior with rules on axis -2."""
        departures = self.departures
        if self.shared == math.inf:
            return np.asarray(departures * offsets)
        mean = offsets.mean(axis=-2, keepdims=True)
        on_mean = departures / (1 + offsets.shape[-2] * departures / self.shared)
        return np.asarray(departures * (offsets - mean) + on_mean * mean)

    def matrix(self, n_rules: int, n_columns: int) -> Floats:
        """Return the penalty's Hessian for one output's flattened coefficients."""
        if self.shared == math.inf and not self.by_column:
            return self.departure * np.eye(n_rules * n_columns)
        between_rules = self.pull(np.eye(n_rules)[:, :, None]).transpose(2, 0, 1)
        matrix = np.zeros((n_rules, n_columns, n_rules, n_columns))
        matrix[:, range(n_columns), :, range(n_columns)] = between_rules
        return matrix.reshape(n_rules * n_columns, -1)


def solve_symmetric(matrix: Floats, right: Floats) -> Floats:
    """Solve a ridge regression's normal equations, or any others that are positive definite."""
    _, solution, failed = dposv(matrix.T, right, lower=True)
    return np.asarray(dpotrs(cholesky(matrix), right, lower=True)[0] if failed else solution)


def cholesky(matrix: Floats) -> Floats:
    """Return the lower factor, from the upper triangle. A singular matrix gets some jitter."""
    factor, failed = dpotrf(matrix.T, lower=True)
    for jitter in (1e-14, 1e-11, 1e-8, 1e-5):
        if not failed:
            break
        diagonal = matrix.diagonal()
        repaired = matrix + np.diag(jitter * np.where(diagonal > 0, diagonal, 1))
        factor, failed = dpotrf(repaired.T, lower=True)
    if failed:
        raise InputError(
            "The numbers grew too large to fit. Use {scale}, or a larger {alpha}.",
            scale=Option("scale", True),
            alpha=Option("alpha"),
        )
    return np.asarray(factor)
