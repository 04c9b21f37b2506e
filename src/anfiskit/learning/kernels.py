"""The compiled pass over the rows that every solver is built on."""

from typing import NamedTuple

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import kernel, step, summing
from anfiskit.fuzzy.kernels import conclude, fire_by_logs, fire_by_products, grade, load
from anfiskit.fuzzy.layout import Block, Layout
from anfiskit.fuzzy.vector_math import exp, log_sigmoid
from anfiskit.learning.backward import add_premise_gradient

# Shares below this change no sum, and their products would be slow subnormal numbers.
_NEGLIGIBLE = 1e-60
# Keeps Newton's step finite for a row whose class is all but certain.
_LEAST_HESSIAN = 1e-9


class SweepSpec(NamedTuple):
    """What a pass computes."""

    logistic: bool  # else the loss is squared
    term_of_rule: Ints  # if rules share output terms, moments are between terms; else empty
    pairs: Ints  # (multiple of TILE, 2): the pairs of rules whose moments are wanted


class Scratch(NamedTuple):
    """Space for one block of rows, beside the `Block` that inference uses."""

    given: Floats  # each output's targets, then the rows' weights
    gradient: Floats  # of the weighted loss, by each output
    hessian: Floats
    tile: Floats
    column_products: Floats
    pooled: Floats


class Sums(NamedTuple):
    """What a pass adds up, for each candidate system. An empty array is not wanted."""

    loss: Floats
    by_coefficient: Floats  # the loss's gradient: (candidates, outputs, rules, columns)
    by_parameter: Floats  # (candidates, parameters, 1)
    moments: Floats  # sum of hessian * share * share * column * column, by pair and pair


@kernel
def sweep(
    layout: Layout,
    spec: SweepSpec,
    parameters: Floats,
    coefficients: Floats,
    X: Floats,
    y: Floats,
    weights: Floats,
    block: Block,
    scratch: Scratch,
    sums: Sums,
    by_parameter: Floats | None,
    fired: bool,
) -> None:
    """Run each candidate's parameters and coefficients over the rows, adding to `sums`.

    `by_parameter` is that of `sums`, or None to compile a kernel without the backward pass.
    `fired` says that the block already holds these rows' shares under these parameters.
    """
    needs_shares = len(parameters) == 1 or sums.by_coefficient.size + sums.by_parameter.size > 0
    for start in range(0, X.shape[0], block.total.size):
        if not fired:
            load(layout, X, start, block)
            _load_targets(y, weights, start, scratch.given)
        if sums.moments.size:
            _multiply_columns(block.columns, coefficients.shape[3], scratch.column_products)
        for n in range(parameters.shape[0]):
            if not fired:
                grade(layout, parameters[n], block)
                if not (layout.multiplies and fire_by_products(layout, parameters[n], block)):
                    fire_by_logs(layout, parameters[n], block)
            conclude(layout, coefficients[n], block, 0.0)
            sums.loss[n] += block_loss(spec.logistic, block.outputs, scratch)
            if not fired and needs_shares:
                normalise(layout.averages, block.strengths, block.total)
            for k in range(sums.by_coefficient.shape[1]):
                out = sums.by_coefficient[n, k]
                add_weighted_columns(block, scratch.gradient, k, scratch.tile, out)
            if sums.moments.size:
                _add_moments(spec, block.strengths, scratch, sums.moments[n])
            if by_parameter is not None and by_parameter.size:
                add_premise_gradient(
                    layout, parameters[n], block, scratch.gradient, scratch.tile, by_parameter[n]
                )


@step
def _load_targets(y: Floats, weights: Floats, start: int, given: Floats) -> None:
    """Copy a block's targets and weights. The rows that pad it have no weight."""
    for i in range(given.shape[1]):
        is_real = start + i < len(y)
        given[y.shape[1], i] = weights[start + i] if is_real else 0.0
        for k in range(y.shape[1]):
            given[k, i] = y[start + i, k] if is_real else 0.0


@step
def block_loss(logistic: bool, outputs: Floats, scratch: Scratch) -> float:
    """Return a block's weighted loss, and leave its `gradient` and `hessian` by each output."""
    given, gradient, hessian, tile = scratch.given, scratch.gradient, scratch.hessian, scratch.tile
    n_outputs, width = outputs.shape
    for i in range(width):
        tile[2, i] = 0.0
    if logistic:
        _log_normaliser(outputs, tile)
    # Newton's steps for one class at a time overshoot by up to this factor.
    damping = n_outputs / (n_outputs - 1) if n_outputs > 1 else 1.0
    for k in range(n_outputs):
        if logistic:
            for i in range(width):
                weight, p = given[n_outputs, i], exp(outputs[k, i] - tile[1, i])
                tile[2, i] += weight * (tile[1, i] / n_outputs - given[k, i] * outputs[k, i])
                gradient[k, i] = weight * (p - given[k, i])
                hessian[k, i] = weight * (damping * p * (1 - p) + _LEAST_HESSIAN)
        else:
            for i in range(width):
                weight, error = given[n_outputs, i], outputs[k, i] - given[k, i]
                tile[2, i] += 0.5 * weight * error * error
                gradient[k, i], hessian[k, i] = weight * error, weight
    return _sum(tile, 2)


@summing
def _sum(table: Floats, row: int) -> float:
    total = 0.0
    for i in range(table.shape[1]):
        total += table[row, i]
    return total


@step
def _log_normaliser(outputs: Floats, tile: Floats) -> None:
    """Put ln(sum of exp(score)) in ``tile[1]``. A lone output competes with a score of 0."""
    n_outputs, width = outputs.shape
    for i in range(width):
        tile[1, i] = outputs[0, i] if n_outputs > 1 else 0.0
    for k in range(1 if n_outputs > 1 else 0, n_outputs):
        for i in range(width):
            tile[1, i] -= log_sigmoid(tile[1, i] - outputs[k, i])[0]


@step
def normalise(averages: bool, strengths: Floats, total: Floats) -> None:
    """Turn strengths into shares of their `total`, if the rules are averaged."""
    for i in range(total.size):
        total[i] = 1.0 / total[i] if averages and total[i] > 0 else 1.0
    for r in range(strengths.shape[0]):
        for i in range(total.size):
            share = strengths[r, i] * total[i]
            strengths[r, i] = share if share > _NEGLIGIBLE else 0.0


@step
def _multiply_columns(columns: Floats, n_columns: int, products: Floats) -> None:
    pair = 0
    for p in range(n_columns):
        for q in range(p + 1):
            for i in range(columns.shape[1]):
                products[pair, i] = columns[p, i] * columns[q, i]
            pair += 1


@step
def add_weighted_columns(block: Block, factors: Floats, k: int, tile: Floats, out: Floats) -> None:
    """Do ``out += (shares * factors[k]) @ columns.T``, which is shaped (rules, columns)."""
    shares = block.strengths
    for first in range(0, shares.shape[0], at.TILE):
        for t in range(min(at.TILE, shares.shape[0] - first)):
            for i in range(shares.shape[1]):
                tile[t, i] = shares[first + t, i] * factors[k, i]
        _add_dot_products(tile, block.columns, out, first)


@step
def _add_moments(spec: SweepSpec, shares: Floats, scratch: Scratch, moments: Floats) -> None:
    tile, width = scratch.tile, shares.shape[1]
    if spec.term_of_rule.size:
        pooled = scratch.pooled
        for term in range(pooled.shape[0]):
            for i in range(width):
                pooled[term, i] = 0.0
        for r in range(shares.shape[0]):
            term = spec.term_of_rule[r]
            for i in range(width):
                pooled[term, i] += shares[r, i]
        shares = pooled
    for k in range(moments.shape[0]):
        for first in range(0, spec.pairs.shape[0], at.TILE):
            for t in range(at.TILE):
                r, s = spec.pairs[first + t, 0], spec.pairs[first + t, 1]
                for i in range(width):
                    tile[t, i] = shares[r, i] * shares[s, i] * scratch.hessian[k, i]
            _add_dot_products(tile, scratch.column_products, moments[k], first)


@summing
def _add_dot_products(tile: Floats, right: Floats, out: Floats, first: int) -> None:
    """Do ``out[first:first + 4] += tile @ right.T``, sixteen sums at a time in registers."""
    for q in range(0, out.shape[1], at.TILE):
        s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0, 0.0)
        for i in range(tile.shape[1]):
            four = right[q, i], right[q + 1, i], right[q + 2, i], right[q + 3, i]
            s0, s1 = _add_scaled(s0, tile[0, i], four), _add_scaled(s1, tile[1, i], four)
            s2, s3 = _add_scaled(s2, tile[2, i], four), _add_scaled(s3, tile[3, i], four)
        for t in range(at.TILE):
            out[first, q + t] += s0[t]
            out[first + 1, q + t] += s1[t]
            out[first + 2, q + t] += s2[t]
            out[first + 3, q + t] += s3[t]


Four = tuple[float, float, float, float]


@summing
def _add_scaled(sums: Four, factor: float, x: Four) -> Four:
    a, b, c, d = sums
    return a + factor * x[0], b + factor * x[1], c + factor * x[2], d + factor * x[3]
