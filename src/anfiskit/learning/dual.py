"""Ridge regression as one equation for each row, for when there are more coefficients.

The design matrix is never formed: its rows' inner products are those of the shares times those of
the columns. On a full grid the shares' own inner products split further, into one for each input.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.compiling import kernel
from anfiskit.fuzzy.layout import LANES, TILE, padded
from anfiskit.learning.ridge import Penalty, solve_symmetric

# On a smaller grid, splitting the inner products saves nothing.
_LEAST_GRID = 27


def grid_terms(system: FuzzySystem) -> Ints | None:
    """Return each rule's terms if the system is a grid whose inner products are worth splitting.

    The j-th tested input's terms are numbered from ``TILE * j``.
    """
    table = system.antecedents[:, system.antecedents.any(axis=0)] - 1
    counts = (table.max(axis=0) + 1).tolist()
    plain = system.and_method == "product" and system.output_method == "average"
    plain = plain and not system.uses_or.any() and (system.weights == 1).all()
    if not plain or not _LEAST_GRID <= system.n_rules == math.prod(counts) or max(counts) > TILE:
        return None
    if not np.array_equal(table.T, np.indices(counts).reshape(len(counts), -1)):
        return None
    return np.ascontiguousarray(table + TILE * np.arange(len(counts)))


class DualForm(NamedTuple):
    """The rows of a weighted regression on shares times columns."""

    shares: Floats  # (rules, rows)
    columns: Floats  # (columns, rows)
    column_products: Floats  # (rows, rows)
    targets: Floats  # (outputs, rows)
    curvature: Floats  # the same, or one row for all outputs
    grid: Ints | None

    def among(self, kept: Ints) -> "DualForm":
        """Keep only these rows."""
        shares, columns, products, targets, curvature = (a.take(kept, axis=1) for a in self[:5])
        return DualForm(shares, columns, products[kept], targets, curvature, self.grid)

    def offsets(self, penalty: Penalty) -> Floats:
        """Return the best coefficients, as offsets from the prior."""
        shares, columns, matrix = self.shares, self.columns, self._design_products()
        # The shared model acts as one more rule, which fires whenever any does.
        if coupling := penalty.departure / penalty.shared:
            fired = shares.sum(axis=0)
            matrix += np.outer(coupling * fired, fired) * self.column_products
        diagonal = matrix.ravel()[:: len(matrix) + 1]
        ridged = diagonal + penalty.departure / self.curvature
        offsets = np.empty((len(self.targets), len(shares), len(columns)))
        for k in range(len(offsets)):
            diagonal[:] = ridged[k % len(ridged)]
            np.dot(shares, (columns * solve_symmetric(matrix, self.targets[k])).T, offsets[k])
        return offsets + coupling * offsets.sum(axis=1, keepdims=True) if coupling else offsets

    def _design_products(self) -> Floats:
        """Return the rows' inner products. Only the upper triangle is meaningful."""
        if self.grid is None:
            matrix: Floats = dsyrk(1.0, self.shares.T, lower=True).T
            return np.multiply(matrix, self.column_products, out=matrix)
        matrix = np.empty(self.column_products.shape)
        spare = np.zeros((TILE * self.grid.shape[1] + 1, padded(len(matrix), LANES)))
        _grid_products(self.shares, self.grid, self.column_products, spare, matrix)
        return matrix


@kernel
def _grid_products(shares: Floats, grid: Ints, columns: Floats, spare: Floats, out: Floats) -> None:
    """Sum shares by term into `spare`, then multiply the inputs' inner products of those."""
    n_rows, width, running = out.shape[0], spare.shape[1], spare.shape[0] - 1
    for r in range(grid.shape[0]):
        for i in range(n_rows):
            spare[running, i] = shares[r, i]
        for j in range(grid.shape[1]):
            t = grid[r, j]
            for i in range(width):
                spare[t, i] += spare[running, i]
    for row in range(n_rows):
        for i in range(width):
            spare[running, i] = 1.0
        for t in range(0, running, TILE):
            a, b, c, d = spare[t, row], spare[t + 1, row], spare[t + 2, row], spare[t + 3, row]
            for i in range(width):
                two = a * spare[t, i] + b * spare[t + 1, i]
                spare[running, i] *= two + c * spare[t + 2, i] + d * spare[t + 3, i]
        for i in range(n_rows):
            out[row, i] = spare[running, i] * columns[row, i]
