"""Choosing the rows that rules are grown on."""

import warnings
from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import DataWarning, count_of
from anfiskit.learning.growth.trainer import linear_start
from anfiskit.learning.problem import Problem, Rows
from anfiskit.learning.scaling import Units, summarise
from anfiskit.learning.validation import with_shared_penalty

_LEAST_TO_HOLD_OUT, _ENOUGH_HELD_OUT = 50, 500
# Rules are found on this many rows, and one in fifty of any more, up to the limit.
_SAMPLE, _LARGEST_SAMPLE = 10_000, 50_000
# A rare class is given up to this share of the sample.
_RARE = 0.05
# So few rows make no pattern, if they lie this many spans beyond all the others.
_FEW, _WILD = 3, 1.5


def clip_outliers(problem: Problem) -> Problem:
    """Pull in a few wild targets that no line explains, or the rules would be spent on them."""
    X, y, weights = problem.rows
    prescribed = problem.penalty is not None or problem.prior.any()
    if problem.loss != "squared" or prescribed or len(y) < _LEAST_TO_HOLD_OUT:
        return problem
    low, high = np.partition(y, [_FEW, -1 - _FEW], axis=0)[[_FEW, -1 - _FEW]]
    reach = _WILD * (high - low)
    wild = ((y < low - reach) | (y > high + reach)) & (reach > 0)
    wild &= weights @ wild <= _FEW * np.median(weights)  # a merged row may stand for many
    if not wild.any():
        return problem
    tame = np.where(wild, y.clip(low, high), y)
    suspects = wild.any(axis=1)
    ordinary = replace(problem, rows=Rows(X, y, np.where(suspects, 1e-12, 1) * weights))
    line = linear_start(sampled(ordinary))[0].outputs(problem.rows.take(suspects))
    wild[suspects] &= np.abs(y[suspects] - line) > np.abs(y - tame)[suspects] / 2
    if not wild.any():
        return problem
    warnings.warn(
        f"The target has {count_of(int(wild.sum()), 'value')} very far from the rest, which "
        "training clipped to the others' range. If that is no slip, model the target's logarithm.",
        DataWarning,
        stacklevel=6,
    )
    return _with_targets(problem, np.where(wild, tame, y))


def _with_targets(problem: Problem, y: Floats) -> Problem:
    """Put in other targets, and standardise them afresh."""
    old, new = problem.output_units, Units.standard(summarise(y, problem.rows.weights))
    held, units = problem.validation, (old.shift + old.scale * new.shift, old.scale * new.scale)
    problem = replace(
        problem,
        rows=problem.rows._replace(y=new.convert(y)),
        validation=None if held is None else held._replace(y=new.convert(held.y.copy())),
        output_units=Units(*units, rounds=True),
        shared_penalty=None,
    )
    return with_shared_penalty(problem)


def sampled(problem: Problem) -> Problem:
    """Take a sample of a large table, with more than their share of any rare classes.

    That shifts only the intercepts (Prentice and Pyke 1979), so the shift goes into the sample's
    `prior`, and what is learned as a departure from it holds for the whole table.
    """
    n_rows, y = len(problem.rows.X), problem.rows.y
    most = min(_SAMPLE + n_rows // 50, _LARGEST_SAMPLE)
    if n_rows <= most or problem.loss != "logistic" or problem.validation is not None:
        return problem.sample(most)
    classes = y.argmax(axis=1) if y.shape[1] > 1 else (y[:, 0] > 0.5).astype(np.int8)
    counts = np.bincount(classes, minlength=max(y.shape[1], 2))
    steps = np.ceil(counts / (_RARE * most)).clip(1, -(-n_rows // most)).astype(int)
    kept = np.sort(np.concatenate([np.flatnonzero(classes == c)[::s] for c, s in enumerate(steps)]))
    prior, log_rates = problem.prior.copy(), -np.log(steps)
    prior[:, 0, 0] += log_rates - log_rates.mean() if y.shape[1] > 1 else np.diff(log_rates)
    starts = tuple(np.unique(np.searchsorted(kept, problem.fold_starts)).tolist())
    return replace(problem, rows=problem.rows.take(kept), fold_starts=starts, prior=prior)


def holding_out(problem: Problem) -> Problem:
    """Hold out the last fold, or as much of it as is needed to judge numeric errors."""
    n_rows = len(problem.rows.X)
    if n_rows < _LEAST_TO_HOLD_OUT or (part := problem.holding_out()) is problem:
        return problem
    cut = n_rows - max(_ENOUGH_HELD_OUT, n_rows // 16)
    if problem.loss == "logistic" or not problem.exchangeable or cut <= len(part.rows.X):
        return part
    rows, held = problem.rows.take(slice(cut)), problem.rows.take(slice(cut, None))
    return replace(part, rows=rows, fold_starts=(*part.fold_starts, cut), validation=held)
