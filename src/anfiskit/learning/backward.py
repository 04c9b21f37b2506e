"""Derivatives by the premise parameters, compiled: inference in reverse, for a block of rows."""

import math

from anfiskit.arrays import Floats
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import kernel, step, summing
from anfiskit.fuzzy.layout import Block, Layout
from anfiskit.fuzzy.shape import MAX_PARAMETERS


@step
def add_premise_gradient(
    layout: Layout, parameters: Floats, block: Block, gradient: Floats, spare: Floats, out: Floats
) -> None:
    """Carry `gradient`, a derivative by each output of each row, back to the parameters.

    The block must hold shares, and have kept the rest. `out` is (parameters, 1) for the sum over
    the rows, or (parameters, rows) to keep them apart. For a rule, the derivative is by the
    logarithm of its weight, unless `out` ends before the weights. `spare` is scratch space.
    """
    rules, by_clause, width = layout.rules, block.grades, block.total.size
    n_rules, centring = rules.shape[0], 1.0 if layout.averages else 0.0
    for c in range(by_clause.shape[0]):
        for i in range(width):
            by_clause[c, i] = 0.0
    for r in range(n_rules):
        # By the rule's log strength: its share times how far it dissents from the output.
        for k in range(gradient.shape[0]):
            said = k * n_rules + r
            for i in range(width):
                dissent = block.conclusions[said, i] - centring * block.outputs[k, i]
                spare[0, i] = gradient[k, i] * dissent + (spare[0, i] if k else 0.0)
        if len(out) == parameters.size:
            _add_products(spare, 0, block.strengths, r, out, parameters.size - n_rules + r)
        if rules[r, at.OPERATOR] != at.PRODUCT:
            _share_among_clauses(layout, r, block, spare)
            continue
        for place in range(rules[r, at.N_CLAUSES]):
            c = rules[r, at.FIRST_CLAUSE + place]
            for i in range(width):
                by_clause[c, i] += spare[0, i] * block.strengths[r, i]

    for c in range(by_clause.shape[0]):
        if not layout.clauses[c, at.ADDRESS]:
            continue
        if layout.clauses[c, at.NEGATED]:
            for i in range(width):  # d ln(1 - m) = -m / (1 - m) d ln m
                by_clause[c, i] *= -math.expm1(min(-block.log_grades[c, i], 700.0))
        j, first = layout.clauses[c, at.INPUT], layout.clauses[c, at.FIRST_PARAMETER]
        for p in range(layout.clauses[c, at.N_PARAMETERS]):
            for i in range(width):
                missing = block.values[j, i] != block.values[j, i]
                spare[0, i] = 0.0 if missing else block.derivatives[MAX_PARAMETERS * c + p, i]
            _add_products(spare, 0, by_clause, c, out, first + p)


@kernel
def premise_jacobian(
    layout: Layout, parameters: Floats, block: Block, gradient: Floats, spare: Floats, out: Floats
) -> None:
    """Call `add_premise_gradient` from Python, on a block that a sweep has just filled."""
    add_premise_gradient(layout, parameters, block, gradient, spare, out)


@summing
def _add_products(left: Floats, a: int, right: Floats, b: int, out: Floats, row: int) -> None:
    if out.shape[1] > 1:
        for i in range(out.shape[1]):
            out[row, i] += left[a, i] * right[b, i]
    else:
        out[row, 0] += dot_rows(left, a, right, b)


@summing
def dot_rows(left: Floats, a: int, right: Floats, b: int) -> float:
    """Return ``left[a] @ right[b]``."""
    total = 0.0
    for i in range(left.shape[1]):
        total += left[a, i] * right[b, i]
    return total


@step
def _share_among_clauses(layout: Layout, r: int, block: Block, spare: Floats) -> None:
    """Pass a rule's derivative to its clauses under min, max or the probabilistic OR."""
    rules, log_grades = layout.rules, block.log_grades
    operator, n_clauses = rules[r, at.OPERATOR], rules[r, at.N_CLAUSES]
    for i in range(block.total.size):
        pull = spare[0, i] * block.strengths[r, i]
        if pull == 0 or n_clauses == 0:
            continue
        decisive, log_none = rules[r, at.FIRST_CLAUSE], 0.0
        for place in range(n_clauses):
            c = rules[r, at.FIRST_CLAUSE + place]
            gap = log_grades[c, i] - log_grades[decisive, i]
            decisive = c if (gap < 0 if operator == at.MIN else gap > 0) else decisive
            log_none += math.log1p(-math.exp(log_grades[c, i])) if operator == at.PROBOR else 0.0
        if operator != at.PROBOR or log_none == 0:
            block.grades[decisive, i] += pull
        elif log_none > -math.inf:
            # With w = 1 - prod(1 - m), d ln w / d ln m is the odds of m over the odds of w.
            for place in range(n_clauses):
                c = rules[r, at.FIRST_CLAUSE + place]
                odds = math.expm1(-log_grades[c, i]) * math.expm1(-log_none)
                block.grades[c, i] += pull / odds
