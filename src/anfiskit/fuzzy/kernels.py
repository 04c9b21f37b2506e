"""Inference, compiled. Each step does one layer of the network for one block of rows."""

import math

from anfiskit.arrays import Floats
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import call_row_function, exclusive_kernel, kernel, step
from anfiskit.fuzzy.defuzzification import Defuzzifier, defuzzify, join_rows
from anfiskit.fuzzy.layout import Block, Layout
from anfiskit.fuzzy.shape import MAX_PARAMETERS
from anfiskit.fuzzy.vector_math import exp, log

# Below this total, a product of memberships may have lost digits to underflow.
_FAINT = 1e-200


def _infer(
    layout: Layout,
    parameters: Floats,
    coefficients: Floats | None,
    sets: Defuzzifier | None,
    X: Floats,
    block: Block,
    out: Floats,
) -> None:
    """Write each row's outputs, before the link, to `out`. They are NaN where no rule fires.

    A system has either `coefficients` or `sets`. The code for the one that is None is not compiled.
    """
    width = _lanes(block.width)
    for start in range(0, X.shape[0], width):
        count = min(width, X.shape[0] - start)
        load(layout, X, start, block)
        grade(layout, parameters, block)
        if sets is None:
            has_fired = layout.multiplies and fire_by_products(layout, parameters, block)
        else:
            has_fired = sets.has_clauses and fire_by_products(layout, parameters, block, sets)
        if not has_fired:
            fire_by_logs(layout, parameters, block)
        if coefficients is not None:
            conclude(layout, coefficients, block, math.nan)
        if sets is not None:
            defuzzify(sets, block, width)
        for k in range(out.shape[1]):
            for i in range(count):
                out[start + i, k] = block.outputs[k, i]


infer = kernel(_infer)
step(_infer)


@exclusive_kernel
def infer_one(
    layout: Layout,
    parameters: Floats,
    coefficients: Floats | None,
    sets: Defuzzifier | None,
    row: Floats,
    block: Block,
    out: Floats,
) -> float:
    """Do the same for one row, and return its first output."""
    _infer(layout, parameters, coefficients, sets, row[None, :], block, out)
    return float(out[0, 0])


@step
def _lanes(width: int | None) -> int:
    return 1 if width is None else width


@step
def load(layout: Layout, X: Floats, start: int, block: Block) -> None:
    """Clip a block of rows into `values`, and make the consequent `columns` from them."""
    values, columns, width = block.values, block.columns, _lanes(block.width)
    count = min(width, X.shape[0] - start)
    for i in range(width):
        columns[0, i] = 1.0
    for j in range(values.shape[0]):
        low, high = layout.inputs[j, at.LOW], layout.inputs[j, at.HIGH]
        n_levels, optional = layout.inputs[j, at.N_LEVELS], layout.inputs[j, at.OPTIONAL]
        for i in range(width):
            values[j, i] = X[start + (i if i < count else 0), j]
        n_clipped = 0
        for i in range(width):
            x = values[j, i]
            n_clipped += ((x < low) | (x > high)) & (i < count)
            x = low if x < low else high if x > high else x
            x = math.nan if (n_levels > 0) & ((x < 0) | (x >= n_levels)) else x
            values[j, i] = x
            # The intercept's column carries "no answer" through every conclusion.
            columns[0, i] = math.nan if (x != x) & (optional == 0) else columns[0, i]
        block.n_clipped[j] += n_clipped
    for p in range(layout.columns.shape[0]):
        j, level = layout.columns[p, at.SOURCE], layout.columns[p, at.LEVEL]
        stand_in = layout.stand_ins[p]
        for i in range(width):
            x = values[j, i]
            known = x if level == at.VALUE else 1.0 if x == level and level >= 0 else 0.0
            columns[p + 1, i] = stand_in if x != x else known


@step
def grade(layout: Layout, parameters: Floats, block: Block) -> None:
    """Find how true each clause is, as `log_grades`, and its term's `derivatives`."""
    values, log_grades, width = block.values, block.log_grades, _lanes(block.width)
    for c in range(log_grades.shape[0]):
        j, first = layout.clauses[c, at.INPUT], layout.clauses[c, at.FIRST_PARAMETER]
        if layout.clauses[c, at.ADDRESS]:
            row = MAX_PARAMETERS * c if block.derivatives.shape[0] > MAX_PARAMETERS else 0
            call_row_function(
                layout.clauses[c, at.ADDRESS],
                width,
                values.ctypes.data + 8 * width * j,
                parameters.ctypes.data + 8 * first,
                log_grades.ctypes.data + 8 * width * c,
                block.derivatives.ctypes.data + 8 * width * row,
            )
        else:
            for i in range(width):
                level = values[j, i]
                log_grades[c, i] = parameters[first + int(level if level == level else 0.0)]
        if layout.clauses[c, at.NEGATED]:
            for i in range(width):
                log_grades[c, i] = log(-math.expm1(log_grades[c, i]))
        if_missing = layout.if_missing[c]
        for i in range(width):
            log_grades[c, i] = if_missing if values[j, i] != values[j, i] else log_grades[c, i]


@step
def fire_by_products(
    layout: Layout, parameters: Floats, block: Block, sets: Defuzzifier | None = None
) -> bool:
    """Find `strengths` as running products, which a grid's rules share. Say if that was safe.

    A Mamdani system takes no ratio of strengths, so this is safe for it, with any operator.
    """
    grades, partial, strengths, total = block.grades, block.partial, block.strengths, block.total
    rules, width = layout.rules, _lanes(block.width)
    for c in range(grades.shape[0]):
        for i in range(width):
            grades[c, i] = exp(block.log_grades[c, i])
    for i in range(width):
        total[i] = 0.0
    for r in range(rules.shape[0]):
        last = rules[r, at.N_CLAUSES] - 1
        for depth in range(rules[r, at.N_SHARED], last):
            c = rules[r, at.FIRST_CLAUSE + depth]
            if sets is not None:  # partial[0] is 1, so the first clause is multiplied
                operator = rules[r, at.OPERATOR] if depth else at.PRODUCT
                join_rows(operator, partial[depth], grades[c], 1.0, partial[depth + 1], width)
                continue
            for i in range(width):
                partial[depth + 1, i] = partial[depth, i] * grades[c, i]
        weight = parameters[parameters.size - rules.shape[0] + r]
        c = rules[r, at.FIRST_CLAUSE + last]
        if sets is not None:
            operator = rules[r, at.OPERATOR] if last else at.PRODUCT
            join_rows(operator, partial[last], grades[c], weight, strengths[r], width)
            continue
        for i in range(width):
            strength = weight * partial[last, i] * grades[c, i]
            strengths[r, i] = strength
            total[i] += strength
    n_faint = 0
    for i in range(width):
        n_faint += total[i] < _FAINT
    return n_faint == 0 or sets is not None


@step
def fire_by_logs(layout: Layout, parameters: Floats, block: Block) -> None:
    """Find `strengths` with any operators, relative to each row's strongest if they average."""
    logs, log_grades, top = block.strengths, block.log_grades, block.total
    rules, width = layout.rules, _lanes(block.width)
    for i in range(width):
        top[i] = -1e308
    for r in range(rules.shape[0]):
        operator = rules[r, at.OPERATOR]
        neutral = 0.0 if operator <= at.MIN else -math.inf
        for i in range(width):
            logs[r, i] = neutral
        for place in range(rules[r, at.N_CLAUSES]):
            c = rules[r, at.FIRST_CLAUSE + place]
            if operator == at.PRODUCT:
                for i in range(width):
                    logs[r, i] += log_grades[c, i]
            else:
                for i in range(width):
                    logs[r, i] = _join(operator, logs[r, i], log_grades[c, i])
        log_weight = log(parameters[parameters.size - rules.shape[0] + r])
        for i in range(width):
            logs[r, i] += log_weight
            top[i] = logs[r, i] if logs[r, i] > top[i] else top[i]
    for r in range(rules.shape[0]):
        for i in range(width):
            logs[r, i] = exp(logs[r, i] - (top[i] if layout.averages else 0.0))


@step
def _join(operator: int, first: float, second: float) -> float:
    """Apply min, max or the probabilistic OR to two log memberships."""
    low, high = (first, second) if first < second else (second, first)
    if operator == at.MIN:
        return low
    if operator == at.MAX or low == -math.inf:
        return high
    return high + math.log1p(-math.exp(low - high) * math.expm1(high))


@step
def conclude(layout: Layout, coefficients: Floats, block: Block, otherwise: float) -> None:
    """Weigh the rules' conclusions into `outputs`, and leave the strengths' sum in `total`."""
    columns, said, outputs, total = block.columns, block.conclusions, block.outputs, block.total
    n_outputs, n_rules, n_columns = coefficients.shape
    width = _lanes(block.width)
    for k in range(n_outputs):
        for i in range(width):
            outputs[k, i] = total[i] = 0.0
        for r in range(n_rules):
            if not layout.takes_part[k, r]:
                continue
            row, intercept = k * n_rules + r if said.shape[0] > 1 else 0, coefficients[k, r, 0]
            for i in range(width if n_columns == 1 else 0):
                said[row, i] = intercept
            for p in range(1, n_columns, at.TILE):
                c0 = coefficients[k, r, p]
                c1 = coefficients[k, r, p + 1] if p + 1 < n_columns else 0.0
                c2 = coefficients[k, r, p + 2] if p + 2 < n_columns else 0.0
                c3 = coefficients[k, r, p + 3] if p + 3 < n_columns else 0.0
                for i in range(width):
                    before = intercept if p == 1 else said[row, i]
                    two = before + c0 * columns[p, i] + c1 * columns[p + 1, i]
                    said[row, i] = two + c2 * columns[p + 2, i] + c3 * columns[p + 3, i]
            for i in range(width):
                strength = block.strengths[r, i]
                outputs[k, i] += strength * said[row, i]
                total[i] += strength
        for i in range(width):
            answer = outputs[k, i] / total[i] if layout.averages else outputs[k, i]
            outputs[k, i] = (answer if total[i] > 0 else otherwise) * columns[0, i]
