"""A fuzzy system as the flat arrays that kernels read, and the scratch space that they write."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.fuzzy.shape import MAX_PARAMETERS
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.variables import Category, Column, Input

if TYPE_CHECKING:
    from anfiskit.fuzzy.system import FuzzySystem

PRODUCT, MIN, PROBOR, MAX, SUM = range(5)
OPERATORS = {"product": PRODUCT, "min": MIN, "probor": PROBOR, "max": MAX, "sum": SUM}

# The fields of `Layout.inputs`, `.clauses`, `.rules` and `.columns`.
LOW, HIGH, N_LEVELS, OPTIONAL = range(4)
INPUT, ADDRESS, FIRST_PARAMETER, N_PARAMETERS, NEGATED = range(5)
OPERATOR, N_CLAUSES, N_SHARED, FIRST_CLAUSE = range(4)
SOURCE, LEVEL = range(2)
# Values of a column's LEVEL that are no level.
VALUE, IS_MISSING = -1, -2

# Kernels take this many columns in one pass, and scratch arrays are padded to suit.
TILE = 4
# Rows in a block: long enough to amortise a loop's start, short enough to stay in the cache.
_BLOCK = 256
# Blocks are padded to whole unrolled vector loops, which leaves no slow remainder.
LANES = 16


class Layout(NamedTuple):
    """A system's structure. It holds addresses, so it is valid in this process only.

    The numbers that training moves are kept apart: the *parameters* (every term's, input by
    input, then the rules' weights) and the *coefficients*, shaped (outputs, rules, columns).
    """

    inputs: Floats
    clauses: Ints  # a row for each distinct clause, however many rules use it
    if_missing: Floats  # each clause's log membership where its input is missing
    rules: Ints  # N_SHARED counts the leading clauses that a rule shares with the one before
    columns: Ints  # the consequent columns after the first, which is the intercept's 1
    stand_ins: Floats  # each of those columns' value where its input is missing
    takes_part: Bools  # (outputs, rules)
    averages: bool
    multiplies: bool  # whether products of memberships are cheaper than an exponential per rule


class Block(NamedTuple):
    """Scratch space for a block of rows, which run along the last axis so that loops vectorise."""

    values: Floats
    columns: Floats
    log_grades: Floats
    derivatives: Floats
    grades: Floats
    partial: Floats
    strengths: Floats
    conclusions: Floats
    outputs: Floats
    total: Floats
    n_clipped: Floats
    # None for a lone row. Being another type, it gets a kernel with no loops over rows.
    width: int | None


def lay_out(system: "FuzzySystem", columns: Sequence[Column]) -> Layout:
    """Flatten a system's structure, with these consequent columns."""
    operators = np.where(system.uses_or, OPERATORS[system.or_method], OPERATORS[system.and_method])
    clauses, if_missing, table = _distinct_clauses(system)
    n_clauses = (table >= 0).sum(axis=1)
    same = np.logical_and.accumulate(table[1:] == table[:-1], axis=1).sum(axis=1)
    # A rule's last product goes straight into its strength, so that one cannot be shared.
    n_shared = np.minimum(same, np.minimum(n_clauses[1:], n_clauses[:-1]) - 1).clip(0)
    rules = np.column_stack([operators, n_clauses, np.append(0, n_shared), table])

    positions = {variable.name: j for j, variable in enumerate(system.inputs)}
    sources = [positions[column.input] for column in columns]
    codes = [_code(column, system.inputs[j]) for column, j in zip(columns, sources, strict=True)]
    return Layout(
        inputs=np.array([_describe(variable) for variable in system.inputs], float).reshape(-1, 4),
        clauses=np.ascontiguousarray(clauses),
        if_missing=if_missing,
        rules=np.ascontiguousarray(rules, dtype=np.int64),
        columns=np.array([sources, [level for level, _ in codes]], np.int64).T.copy(),
        stand_ins=np.array([stand_in for _, stand_in in codes], float),
        takes_part=np.ascontiguousarray(system.consequents.T != 0),
        averages=system.output_method == "average",
        multiplies=bool(
            len(clauses) <= len(rules) and (operators == PRODUCT).all() and n_clauses.all()
        ),
    )


def parameters_of(system: "FuzzySystem") -> Floats:
    """Gather the terms' parameters and the rules' weights.

    A category's term counts as a table of log memberships, one for each level.
    """
    numbers: list[float] = []
    for variable in system.inputs:
        if isinstance(variable, Category):
            for members in (set(term.levels) for term in variable.terms):
                numbers += [0.0 if level in members else -np.inf for level in variable.levels]
        else:
            for term in variable.terms:
                numbers += term.parameters
    return np.concatenate([numbers, system.weights])


def coefficients_of(system: "FuzzySystem", columns: Sequence[Column]) -> Floats:
    """Gather each rule's coefficients: the intercept, then one for each of these columns."""
    places = {column: p for p, column in enumerate(columns, start=1)}
    coefficients = np.empty((len(system.outputs), system.n_rules, 1 + len(columns)))
    for k, output in enumerate(system.outputs):
        by_term = np.zeros((1 + len(output.terms), 1 + len(columns)))
        for row, term in zip(by_term[1:], output.terms, strict=True):
            row[0] = term.intercept
            for column, coefficient in zip(term.columns, term.slopes, strict=True):
                row[places[column]] += coefficient
        coefficients[k] = by_term[system.consequents[:, k]]
    return coefficients


def block_width(n_rows: int) -> int:
    """Choose the width of the equal blocks that cover these rows with the least padding."""
    n_blocks = 1 if n_rows <= 2 * _BLOCK else -(-n_rows // _BLOCK)
    return padded(max(1, -(-n_rows // n_blocks)), LANES)


def new_block(layout: Layout, width: int, *, keep: bool = False) -> Block:
    """Allocate scratch space. Unless kept, conclusions and derivatives overwrite each other."""
    n_outputs, n_rules = layout.takes_part.shape
    arrays = scratch(
        width,
        values=len(layout.inputs),
        columns=TILE + padded(len(layout.columns)),
        log_grades=len(layout.clauses),
        derivatives=MAX_PARAMETERS * (max(len(layout.clauses), 1) if keep else 1),
        grades=len(layout.clauses),
        partial=1 + layout.rules.shape[1] - FIRST_CLAUSE,
        strengths=n_rules,
        conclusions=n_outputs * n_rules if keep else 1,
        outputs=n_outputs,
        total=1,
    )
    arrays["total"] = arrays["total"][0]
    arrays["partial"][0] = 1.0
    return Block(**arrays, n_clipped=np.zeros(len(layout.inputs)), width=width)


def scratch(width: int, **heights: int) -> dict[str, Floats]:
    """Allocate named arrays of zeros that start on cache lines, which speeds up wide loads."""
    size = sum(heights.values()) * width
    memory = np.zeros(size + 8)
    skip = -memory.ctypes.data % 64 // 8
    rows = memory[skip : skip + size].reshape(-1, width)
    arrays = {}
    for name, height in heights.items():
        arrays[name], rows = rows[:height], rows[height:]
    return arrays


def padded(count: int, multiple: int = TILE) -> int:
    """Round a count up to a multiple."""
    return -(-count // multiple) * multiple


def _distinct_clauses(system: "FuzzySystem") -> tuple[Ints, Floats, Ints]:
    """List the distinct clauses, their `if_missing`, and each rule's clauses, padded with -1."""
    terms: list[tuple[int, int, int, int]] = []
    first_terms, n_parameters = [], 0
    for j, variable in enumerate(system.inputs):
        first_terms.append(len(terms))
        if isinstance(variable, Category):
            sizes = [(0, len(variable.levels))] * len(variable.terms)
        else:
            sizes = [(SHAPES[term.shape].address, len(term.parameters)) for term in variable.terms]
        for address, size in sizes:
            terms.append((j, address, n_parameters, size if address else 0))
            n_parameters += size

    antecedents = system.antecedents
    present = antecedents != 0
    keys = 4 * (np.abs(antecedents) - 1 + first_terms) + 2 * (antecedents < 0)
    keys = (keys + system.uses_or[:, None])[present].astype(np.int64)
    used = np.zeros(4 * len(terms), bool)
    used[keys] = True
    distinct = np.flatnonzero(used)
    described = np.array(terms, np.int64).reshape(-1, 4)[distinct // 4]
    counts = present.sum(axis=1)
    table = np.full((system.n_rules, counts.max()), -1)
    table[np.arange(table.shape[1]) < counts[:, None]] = (used.cumsum() - 1)[keys]
    negated, under_or = distinct // 2 % 2, distinct % 2
    stored = np.array([t.missing for v in system.inputs for t in v.terms], float)[distinct // 4]
    # With no stored membership a clause drops out: it is true under AND, and false under OR.
    if_missing = np.where(np.isnan(stored), 1 - under_or, abs(negated - stored))
    with np.errstate(divide="ignore"):
        return np.column_stack([described, negated]), np.log(if_missing), table


def _describe(variable: Input | Category) -> tuple[float, float, int, bool]:
    optional = variable.missing is not None
    if isinstance(variable, Category):
        return -np.inf, np.inf, len(variable.levels), optional
    return *(variable.limits or (-np.inf, np.inf)), 0, optional


def _code(column: Column, variable: Input | Category) -> tuple[int, float]:
    """Return a column's LEVEL field and its stand-in."""
    if column.missing:
        return IS_MISSING, 1.0
    if isinstance(variable, Input):
        return VALUE, variable.missing or 0.0
    level = variable.levels.index(str(column.level))
    return level, variable.missing[level] if variable.missing else 0.0
