"""Newton's step for the coefficients: a weighted ridge regression, in its primal or dual form."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dposv

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError


class Penalty(NamedTuple):
    """How hard coefficients are pulled towards the prior, in rows' worth of weight.

    Each rule's coefficients are the prior, plus a shared model, plus the rule's own departure.
    With an infinite penalty on the shared model, this is ordinary ridge regression.
    """

    departure: float
    shared: float = math.inf

    def pull(self, offsets: Floats) -> Floats:
        """Return the penalty's gradient, for offsets from the prior with rules on axis -2."""
        if self.shared == math.inf:
            return self.departure * offsets
        mean = offsets.mean(axis=-2, keepdims=True)
        on_mean = self.departure / (1 + offsets.shape[-2] * self.departure / self.shared)
        return np.asarray(self.departure * (offsets - mean) + on_mean * mean)

    def matrix(self, n_rules: int, n_columns: int) -> Floats:
        """Return the penalty's Hessian for one output's flattened coefficients."""
        between_rules = self.pull(np.eye(n_rules))
        matrix = np.zeros((n_rules, n_columns, n_rules, n_columns))
        matrix[:, range(n_columns), :, range(n_columns)] = between_rules
        return matrix.reshape(n_rules * n_columns, -1)


class DualForm(NamedTuple):
    """The regression as one equation for each row, for when there are more coefficients.

    The design matrix is never formed: its rows' inner products are those of the shares times
    those of the columns.
    """

    shares: Floats  # (rules, rows)
    columns: Floats  # (rows, columns)
    column_products: Floats  # (rows, rows)
    targets: Floats  # (outputs, rows)
    curvature: Floats  # the same, or one row for all outputs

    def among(self, kept: Ints) -> "DualForm":
        """Keep only these rows."""
        products = self.column_products[kept][:, kept]
        shares, targets, curvature = (
            a[:, kept] for a in (self.shares, self.targets, self.curvature)
        )
        return DualForm(shares, self.columns[kept], products, targets, curvature)

    def offsets(self, penalty: Penalty) -> Floats:
        """Return the best coefficients, as offsets from the prior."""
        shares, columns = self.shares, self.columns
        coupling = penalty.departure / penalty.shared
        if coupling:  # the shared model acts as one more rule, which fires whenever any does
            shares = np.vstack([shares, math.sqrt(coupling) * shares.sum(axis=0)])
        kernel = dsyrk(1.0, shares.T, lower=True).T
        kernel *= self.column_products
        diagonal, view = kernel.diagonal().copy(), kernel.reshape(-1)[:: len(kernel) + 1]
        offsets = np.empty((len(self.targets), len(shares), columns.shape[1]))
        by_curvature = self.targets.reshape(len(self.curvature), -1, len(columns))
        for k, wanted in enumerate(by_curvature):
            view[:] = diagonal + penalty.departure / self.curvature[k]
            for j, multipliers in enumerate(solve_symmetric(kernel, wanted.T).T):
                np.dot(shares, columns * multipliers[:, None], out=offsets[k + j])
        return offsets[:, :-1] + math.sqrt(coupling) * offsets[:, -1:] if coupling else offsets


def solve_symmetric(matrix: Floats, right: Floats) -> Floats:
    """Solve by Cholesky from the upper triangle. If singular, add the least that mends it."""
    _, solution, failed = dposv(matrix.T, right, lower=True)
    for nudge in (1e-14, 1e-11, 1e-8, 1e-5):
        if not failed:
            return np.asarray(solution)
        diagonal = matrix.diagonal()
        mended = matrix + np.diag(nudge * np.where(diagonal > 0, diagonal, 1))
        _, solution, failed = dposv(mended.T, right, lower=True)
    if failed:
        raise InputError("The numbers are too large to fit as they are. Use scale=True.")
    return np.asarray(solution)
