"""Ridge regression as one equation for each row, for when there are more coefficients.

The design matrix is never formed: its rows' inner products are those of the shares times those of
the columns.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk

from anfiskit.arrays import Floats, Ints
from anfiskit.learning.ridge import Penalty, solve_symmetric


class DualForm(NamedTuple):
    """The rows of a weighted regression on shares times columns."""

    shares: Floats  # (rules, rows)
    columns: Floats  # (columns, rows)
    column_products: Floats  # (rows, rows)
    targets: Floats  # (outputs, rows)
    hessian: Floats  # the same, or one row for all outputs

    def among(self, kept: Ints) -> "DualForm":
        """Keep only these rows."""
        shares, columns, products, targets, hessian = (a.take(kept, axis=1) for a in self)
        return DualForm(shares, columns, products[kept], targets, hessian)

    def offsets(self, penalty: Penalty) -> Floats:
        """Return the best coefficients, as offsets from the prior."""
        shares, columns = self.shares, self.columns
        matrix = dsyrk(1.0, shares.T, lower=True).T
        # The shared model acts as one more rule, which fires whenever any does.
        if coupling := penalty.departure / penalty.shared:
            fired = shares.sum(axis=0)
            matrix += np.outer(coupling * fired, fired)
        matrix *= self.column_products
        diagonal = matrix.ravel()[:: len(matrix) + 1]
        ridged = diagonal + penalty.departure / self.hessian
        offsets = np.empty((len(self.targets), len(shares), len(columns)))
        for k in range(len(offsets)):
            diagonal[:] = ridged[k % len(ridged)]
            np.dot(shares, (columns * solve_symmetric(matrix, self.targets[k])).T, offsets[k])
        return offsets + coupling * offsets.sum(axis=1, keepdims=True) if coupling else offsets
