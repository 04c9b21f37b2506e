"""The dual solve in one compiled call, for a grid with more coefficients than its few rows.

This is the usual setting of ANFIS studies, and at this size the calls into BLAS and LAPACK cost
more than their arithmetic. On a full grid, the inner products of two rows' shares are a product of
one small inner product for each input.
"""

import math

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.compiling import kernel, step
from anfiskit.fuzzy.layout import LANES, TILE, padded, scratch
from anfiskit.learning.backward import dot_rows
from anfiskit.learning.kernels import Four, add_dot_products
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty

_MOST_ROWS, _LEAST_RULES = 160, 27
# Loops over part of a row start and end on multiples of this, and so have no scalar remainder.
_VECTOR = 8


class SmallGrid:
    """Solves for one output's coefficients under the squared loss."""

    def __init__(self, problem: Problem, network: Network, prior: Floats, terms: Ints) -> None:
        self.rows, self.network, self.prior, self.terms = problem.rows, network, prior, terms
        n_rows, (_, n_rules, n_columns) = len(self.rows.X), network.shape
        columns = network.layers(self.rows, network.parameters, prior).columns
        self.space = scratch(
            padded(n_rows, LANES),
            products=n_rows,
            columns=padded(n_columns),
            given=3,
            margins=TILE * terms.shape[1],
            factor=padded(n_rows, 2 * TILE),
            spare=2 + TILE,
        )
        self.space["products"][:, :n_rows] = columns.T @ columns
        self.space["columns"][:n_columns, :n_rows] = columns
        given = self.rows.y[:, 0], prior[0, 0] @ columns, 1 / self.rows.weights
        self.space["given"][:, :n_rows] = given
        self._offsets = np.zeros((padded(n_rules), padded(n_columns)))

    @classmethod
    def of(cls, problem: Problem, network: Network, prior: Floats) -> "SmallGrid | None":
        """Return the solver, if the problem and the rules suit it."""
        suits = problem.loss == "squared" and len(prior) == 1 and len(problem.rows.X) <= _MOST_ROWS
        terms = _grid_terms(network.system) if suits else None
        return None if terms is None else cls(problem, network, prior, terms)

    def solve(self, parameters: Floats, penalty: Penalty) -> Floats | None:
        """Return the coefficients, or None if rounding has made the equations singular."""
        shares, found = (
            self.network.padded_shares(self.rows, parameters),
            self.prior.copy(),
        )
        ridge = penalty.departure, penalty.departure / penalty.shared
        return (
            found
            if _solve(shares, self.terms, *ridge, found, self._offsets, *self.space.values())
            else None
        )


def _grid_terms(system: FuzzySystem) -> Ints | None:
    """Return each rule's terms on a full grid. The j-th input's are numbered from ``TILE * j``."""
    table = system.antecedents[:, system.antecedents.any(axis=0)] - 1
    counts = (table.max(axis=0) + 1).tolist()
    plain = system.and_method == "product" and system.output_method == "average"
    plain = plain and not system.uses_or.any() and (system.weights == 1).all()
    if not plain or not _LEAST_RULES <= system.n_rules == math.prod(counts) or max(counts) > TILE:
        return None
    if not np.array_equal(table.T, np.indices(counts).reshape(len(counts), -1)):
        return None
    return np.ascontiguousarray(table + TILE * np.arange(len(counts)))


@kernel
def _solve(
    shares: Floats,
    terms: Ints,
    penalty: float,
    coupling: float,
    coefficients: Floats,
    offsets: Floats,
    products: Floats,
    columns: Floats,
    given: Floats,
    margins: Floats,
    factor: Floats,
    spare: Floats,
) -> bool:
    """Add to the prior `coefficients`. `given` holds targets, the prior's say and 1 / weights."""
    n_rows, width, work, multipliers = len(products), shares.shape[1], 0, 1
    margins[:] = 0.0
    for r in range(terms.shape[0]):
        for j in range(terms.shape[1]):
            t = terms[r, j]
            for i in range(width):
                margins[t, i] += shares[r, i]
    for i in range(width):
        fired = margins[0, i] + margins[1, i] + margins[2, i] + margins[3, i]
        spare[2, i], spare[multipliers, i] = fired, given[0, i] - fired * given[1, i]

    # Cholesky's upper factor, a row at a time, with the forward substitution alongside.
    for row in range(n_rows):
        lanes = range(np.uint64(row - row % _VECTOR), np.uint64(n_rows + -n_rows % _VECTOR))
        for i in lanes:
            spare[work, i] = 1.0
        for t in range(0, len(margins), TILE):
            own = _four(margins, t, row)
            for i in lanes:
                spare[work, i] *= _inner(own, margins, t, i)
        shared = coupling * spare[2, row]
        for i in lanes:
            spare[work, i] = (spare[work, i] + shared * spare[2, i]) * products[row, i]
        # Rows from this one on are zero in its column, so whole tiles of rows add nothing wrong.
        for k in range(0, row, 2 * TILE):
            own, more = _four(factor, k, row), _four(factor, k + TILE, row)
            for i in lanes:
                spare[work, i] -= _inner(own, factor, k, i) + _inner(more, factor, k + TILE, i)
        pivot = spare[work, row] + penalty * given[2, row]
        if not pivot > 0:
            factor[:] = 0.0
            return False
        inverse = 1 / math.sqrt(pivot)
        solved = spare[multipliers, row] * inverse
        for i in lanes:
            entry = spare[work, i] * inverse if i > row else 0.0
            factor[row, i] = entry
            spare[multipliers, i] -= solved * entry
        spare[multipliers, row], spare[3, row] = solved, inverse
    for row in range(n_rows - 1, -1, -1):
        spare[multipliers, row] -= dot_rows(factor, row, spare, multipliers)
        spare[multipliers, row] *= spare[3, row]

    tile, offsets[:] = spare[2:], 0.0
    for first in range(0, len(shares), TILE):
        for t in range(min(TILE, len(shares) - first)):
            for i in range(width):
                tile[t, i] = shares[first + t, i] * spare[multipliers, i]
        add_dot_products(tile, columns, offsets, first)
    for c in range(coefficients.shape[2]):
        total = 0.0
        for r in range(len(shares)):
            total += offsets[r, c]
        for r in range(len(shares)):
            coefficients[0, r, c] += offsets[r, c] + coupling * total
    return True


@step
def _four(table: Floats, first: int, i: int) -> Four:
    return table[first, i], table[first + 1, i], table[first + 2, i], table[first + 3, i]


@step
def _inner(own: Four, table: Floats, first: int, i: int) -> float:
    a, b, c, d = _four(table, first, i)
    return own[0] * a + own[1] * b + own[2] * c + own[3] * d
