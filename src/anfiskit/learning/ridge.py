"""Newton's step for the coefficients: a weighted ridge regression, in its primal or dual form."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from anfiskit.arrays import Floats
from anfiskit.errors import InputError


class Penalty(NamedTuple):
    """How hard coefficients are pulled towards the prior, in rows' worth of weight.

    Each rule's coefficients are the prior, plus a shared model, plus the rule's own departure.
    With an infinite penalty on the shared model, this is ordinary ridge regression.
    """

    departure: float
    shared: float = math.inf

    def on_mean(self, n_rules: int) -> float:
        """Return the pull on the rules' mean. That on their differences is `departure`."""
        return self.departure / (1 + n_rules * self.departure / self.shared)

    def pull(self, offsets: Floats) -> Floats:
        """Return the penalty's gradient, for offsets from the prior with rules on axis -2."""
        if self.shared == math.inf:
            return self.departure * offsets
        mean = offsets.mean(axis=-2, keepdims=True)
        return self.departure * (offsets - mean) + self.on_mean(offsets.shape[-2]) * mean

    def matrix(self, n_rules: int, n_columns: int) -> Floats:
        """Return the penalty's Hessian for one output's flattened coefficients."""
        between_rules = self.pull(np.eye(n_rules))
        matrix = np.zeros((n_rules, n_columns, n_rules, n_columns))
        matrix[:, range(n_columns), :, range(n_columns)] = between_rules
        return matrix.reshape(n_rules * n_columns, -1)


class DualForm:
    """The regression as one equation for each row, for when there are more coefficients.

    The design matrix is never formed: its rows' inner products are those of the shares times
    those of the columns.
    """

    def __init__(
        self,
        shares: Floats,
        columns: Floats,
        targets: Floats,
        curvature: Floats,
        fold_sizes: Sequence[int],
    ) -> None:
        self.shares, self.columns = shares, columns
        self.targets, self.curvature = targets, curvature
        self.fold_starts = (0, *accumulate(fold_sizes))
        self.column_products = np.dot(columns.T, columns)
        self.kernel = np.dot(shares.T, shares)
        self.kernel *= self.column_products

    def offsets(self, penalty: Penalty, without: int | None = None) -> Floats:
        """Return the best offsets from the prior, on all folds or `without` one."""
        departure = max(penalty.departure, 1e-300)
        kernel, coupling = self.kernel, departure / penalty.shared
        shares, columns = self.shares, self.columns
        targets, curvature = self.targets, self.curvature
        if coupling:
            fired = shares.sum(axis=0)
            kernel = kernel + coupling * np.outer(fired, fired) * self.column_products
        if without is not None:
            kept = np.r_[: self.fold_starts[without], self.fold_starts[without + 1] : len(kernel)]
            kernel = kernel[kept][:, kept]
            shares, columns, targets, curvature = (
                table[:, kept] for table in (shares, columns, targets, curvature)
            )
        multipliers = []
        for weights, wanted in zip(curvature, np.split(targets, len(curvature)), strict=True):
            matrix = kernel.copy()
            matrix.ravel()[:: len(matrix) + 1] += departure / weights
            multipliers.extend(solve_symmetric(matrix, wanted.T).T)
        offsets = np.array([np.dot(shares, (columns * row).T) for row in multipliers])
        return offsets + coupling * offsets.sum(axis=1, keepdims=True) if coupling else offsets


def solve_symmetric(matrix: Floats, right: Floats) -> Floats:
    """Solve by Cholesky. If rounding has made the matrix singular, add the least that mends it."""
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
