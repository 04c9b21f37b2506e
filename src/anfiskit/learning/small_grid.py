"""The dual solve and the gradient in one compiled call, for a grid on few rows.

This is the usual setting of ANFIS studies, and at this size the calls from Python into kernels and
LAPACK cost more than their arithmetic. On a full grid, the inner product of two rows' shares is a
product of one small inner product for each input.
"""

import math
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.compiling import kernel, step
from anfiskit.fuzzy.kernels import conclude, fire_by_products, grade
from anfiskit.fuzzy.layout import FIRST_CLAUSE, TILE, Block, Layout, padded, scratch
from anfiskit.learning.backward import add_premise_gradient, dot_rows
from anfiskit.learning.kernels import Four, Scratch, add_weighted_columns, block_loss, normalise
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.workspace import run_unchecked

_MOST_ROWS, _LEAST_RULES = 160, 27
# Loops over part of a row start and end on multiples of this, and so have no scalar remainder.
_VECTOR = 8
# The rows of `_Space.vectors`.
_TARGETS, _INVERSE_WEIGHTS, _WORK, _MULTIPLIERS, _INVERSE_PIVOTS = range(5)


class _Space(NamedTuple):
    """The solve's arrays. All but the first two have the table's rows along their last axis."""

    slots: Ints  # each clause's row of `grades`: the j-th input's start at TILE * j
    offsets: Floats  # of the coefficients from the prior
    products: Floats  # the rows' inner products through the consequents' columns
    vectors: Floats
    grades: Floats  # each input's memberships, scaled to sum to 1
    factor: Floats


class SmallGrid:
    """Solves for one output's coefficients under the squared loss."""

    def __init__(self, problem: Problem, network: Network, prior: Floats, terms: Ints) -> None:
        rows, layout, (_, n_rules, n_columns) = problem.rows, network.layout, network.shape
        n_rows, loaded = len(rows.X), network.loaded(rows, network.parameters, prior)
        slots = np.empty(len(layout.clauses), np.int64)
        slots[layout.rules[:, FIRST_CLAUSE:]] = terms + TILE * np.arange(terms.shape[1])
        used = TILE * terms.shape[1]
        heights = {"grades": padded(used, 2 * TILE), "factor": padded(n_rows, 2 * TILE)}
        space = _Space(
            slots,
            np.zeros((padded(n_rules), padded(n_columns))),
            **scratch(loaded.width, products=n_rows, vectors=5, **heights),
        )
        space.grades[used : used + 1] = 1.0  # inputs go in pairs, so an odd one gets a partner
        columns = loaded.layers(n_rows).columns
        space.products[:, :n_rows] = columns.T @ columns
        space.vectors[:2, :n_rows] = rows.y[:, 0] - prior[0, 0] @ columns, 1 / rows.weights
        self._prior, self._arrays = prior, (layout, loaded.block, loaded.scratch, space)

    @classmethod
    def of(cls, problem: Problem, network: Network, prior: Floats) -> "SmallGrid | None":
        """Return the solver, if the problem and the rules suit it."""
        suits = problem.loss == "squared" and len(prior) == 1 and len(problem.rows.X) <= _MOST_ROWS
        terms = _grid_terms(network.system) if suits and network.layout.multiplies else None
        return None if terms is None else cls(problem, network, prior, terms)

    def project(self, parameters: Floats, penalty: Penalty) -> tuple[Floats, float, Floats] | None:
        """Do as `Consequents.project` does. Return None if underflow or rounding prevents it."""
        coefficients = self._prior.copy()
        gradient = np.zeros((len(parameters) - coefficients.shape[1], 1))  # a grid's weights stay
        ridge = float(penalty.departure), penalty.departure / penalty.shared
        parameters = np.ascontiguousarray(parameters, float)
        loss = run_unchecked(_project, (*self._arrays, parameters, *ridge, coefficients, gradient))
        return None if math.isnan(loss) else (coefficients, loss, gradient.ravel())


def _grid_terms(system: FuzzySystem) -> Ints | None:
    """Return each rule's terms, counted from 0, if the rules are a plain and full grid."""
    table = system.antecedents[:, system.antecedents.any(axis=0)] - 1
    counts = (table.max(axis=0) + 1).tolist()
    plain = system.output_method == "average" and (system.weights == 1).all()
    if not plain or not _LEAST_RULES <= system.n_rules == math.prod(counts) or max(counts) > TILE:
        return None
    return table if np.array_equal(table.T, np.indices(counts).reshape(len(counts), -1)) else None


@kernel
def _project(
    layout: Layout,
    block: Block,
    scratch: Scratch,
    space: _Space,
    parameters: Floats,
    penalty: float,
    coupling: float,
    coefficients: Floats,
    gradient: Floats,
) -> float:
    """Add to the prior `coefficients` and to the `gradient`. Return the loss, or NaN."""
    grade(layout, parameters, block)
    if not fire_by_products(layout, parameters, block):
        return math.nan
    normalise(True, block.strengths, block.total)
    _scale_grades(block, space)
    if not _solve_for_multipliers(space, penalty, coupling):
        return math.nan
    _add_offsets(block, scratch.tile, space, coupling, coefficients[0])
    conclude(layout, coefficients, block, 0.0)
    loss = block_loss(False, block.outputs, scratch)
    add_premise_gradient(layout, parameters, block, scratch.gradient, scratch.tile, gradient)
    return loss


@step
def _scale_grades(block: Block, space: _Space) -> None:
    grades, vectors, width = space.grades, space.vectors, block.total.size
    for c, slot in enumerate(space.slots):
        for i in range(width):
            grades[slot, i] = block.grades[c, i]
    for first in range(0, len(grades), TILE):
        for i in range(width):
            vectors[_WORK, i] = 1 / _inner((1.0, 1.0, 1.0, 1.0), grades, first, i)
        for slot in range(first, first + TILE):
            for i in range(width):
                grades[slot, i] *= vectors[_WORK, i]


@step
def _solve_for_multipliers(space: _Space, penalty: float, coupling: float) -> bool:
    """Find Cholesky's upper factor a row at a time, with the forward substitution alongside."""
    vectors, grades, factor, products = space.vectors, space.grades, space.factor, space.products
    n_rows = len(products)
    for i in range(vectors.shape[1]):
        vectors[_MULTIPLIERS, i] = vectors[_TARGETS, i]
    for row in range(n_rows):
        lanes = range(np.uint64(row - row % _VECTOR), np.uint64(n_rows + -n_rows % _VECTOR))
        for i in lanes:
            vectors[_WORK, i] = products[row, i]
        for t in range(0, len(grades), 2 * TILE):
            own, more = _four(grades, t, row), _four(grades, t + TILE, row)
            # The shared model acts as one more rule, which always fires.
            shared = coupling if t + 2 * TILE == len(grades) else 0.0
            for i in lanes:
                both = _inner(own, grades, t, i) * _inner(more, grades, t + TILE, i)
                vectors[_WORK, i] = vectors[_WORK, i] * both + shared * products[row, i]
        # Rows from this one on are zero in its column, so whole tiles of rows add nothing wrong.
        for k in range(0, row, 2 * TILE):
            own, more = _four(factor, k, row), _four(factor, k + TILE, row)
            for i in lanes:
                vectors[_WORK, i] -= _inner(own, factor, k, i) + _inner(more, factor, k + TILE, i)
        pivot = vectors[_WORK, row] + penalty * vectors[_INVERSE_WEIGHTS, row]
        if not pivot > 0:
            factor[:] = 0.0
            return False
        inverse = 1 / math.sqrt(pivot)
        solved = vectors[_MULTIPLIERS, row] * inverse
        for i in lanes:
            entry = vectors[_WORK, i] * inverse if i > row else 0.0
            factor[row, i] = entry
            vectors[_MULTIPLIERS, i] -= solved * entry
        vectors[_MULTIPLIERS, row], vectors[_INVERSE_PIVOTS, row] = solved, inverse
    for row in range(n_rows - 1, -1, -1):
        vectors[_MULTIPLIERS, row] -= dot_rows(factor, row, vectors, _MULTIPLIERS)
        vectors[_MULTIPLIERS, row] *= vectors[_INVERSE_PIVOTS, row]
    return True


@step
def _add_offsets(block: Block, tile: Floats, space: _Space, coupling: float, out: Floats) -> None:
    offsets = space.offsets
    offsets[:] = 0.0
    add_weighted_columns(block, space.vectors, _MULTIPLIERS, tile, offsets)
    for c in range(out.shape[1]):
        total = 0.0
        for r in range(len(out)):
            total += offsets[r, c]
        for r in range(len(out)):
            out[r, c] += offsets[r, c] + coupling * total


@step
def _four(table: Floats, first: int, i: int) -> Four:
    return table[first, i], table[first + 1, i], table[first + 2, i], table[first + 3, i]


@step
def _inner(own: Four, table: Floats, first: int, i: int) -> float:
    a, b, c, d = _four(table, first, i)
    return own[0] * a + own[1] * b + own[2] * c + own[3] * d
