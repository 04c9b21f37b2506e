"""What a regressor keeps for its intervals: its errors, and a few rules for their size by row."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.estimators.intervals import error_scales, prediction_names
from anfiskit.fuzzy import Category, FuzzySystem, Input, Output
from anfiskit.fuzzy.additive import Clause, Rule, additive_system, among, ramp
from anfiskit.fuzzy.variables import with_terms
from anfiskit.learning.fit import HeldOut
from anfiskit.learning.ridge import solve_symmetric

# A rule takes this many rows, and it must cut the deviance by this much and the cost of its search.
_ROWS_PER_RULE, _MOST_RULES, _CHARGE = 40, 5, 4.0
# Candidate ramps run between the first and last of these quantiles, or over either part.
_QUANTILES = (0.01, 0.5, 0.8, 0.99)
_RAMPS = ((0, 3), (0, 1), (1, 3), (2, 3))
# No row's errors are expected to be less than this share of the mean.
_LEAST_SCALE = 0.1
_STEPS = 3
# A model keeps this many order statistics of its errors, enough for levels up to 99.9%.
_KEPT = 999


def calibrate(
    held: HeldOut, system: FuzzySystem, levels: Mapping[int, Sequence[str]]
) -> dict[str, Any]:
    """Return a regressor's attributes for intervals. Codes in the held rows index the `levels`."""
    X, sizes = held.X.copy(), np.abs(held.y - held.predictions)
    for j, names in levels.items():
        places = [*map(getattr(system.inputs[j], "levels", names).index, names), np.nan]
        X[:, j] = np.take(places, np.nan_to_num(X[:, j], nan=-1).astype(np.intp))
    if (scale := _error_scale(held._replace(X=X), sizes, system)) is not None:
        sizes = sizes / error_scales(scale, system, X, held.predictions)
        sizes *= 1 + scale.n_rules / sizes.size  # the scale was fitted to these same errors
    return {
        "error_scale_": scale,
        "error_ladder_": _ladder(sizes, held.weights),
        "target_limits_": np.array([_limits(output) for output in system.outputs]),
    }


def _limits(output: Output) -> tuple[float, float]:
    """Stop at an output's floor and ceiling, or else at 0 if no training target passed it."""
    low = 0.0 if output.range[0] >= 0 else -math.inf
    high = 0.0 if output.range[0] < 0 and output.range[1] <= 0 else math.inf
    return (
        low if output.floor is None else output.floor,
        high if output.ceiling is None else output.ceiling,
    )


def _ladder(errors: Floats, weights: Floats) -> Floats:
    """Sum errors up as m ascending sizes: a new error is below the k-th with chance k / (m + 1)."""
    are_counts = bool((weights == weights.round()).all())
    count = weights.sum() if are_counts else len(weights)
    kept = int(min(count, _KEPT))
    ranks = np.ceil(np.arange(1, kept + 1) * (count + 1) / (kept + 1))
    ladder = np.empty((kept, errors.shape[1]))
    for k, sizes in enumerate(errors.T):
        order = np.argsort(sizes)
        reached = weights[order].cumsum() * (count / weights.sum())
        ladder[:, k] = sizes[order][np.searchsorted(reached[:-1], ranks - 0.5)]
    return ladder


def _error_scale(held: HeldOut, sizes: Floats, system: FuzzySystem) -> FuzzySystem | None:
    """Model each output's absolute errors, over their mean. Return None if they are even.

    The result reads some of the system's inputs, and the predictions. It is a gamma regression
    with the identity link, by forward selection.
    """
    most = min(len(sizes) // _ROWS_PER_RULE - 2, _MOST_RULES)
    if most < 1 or not sizes.any(axis=0).all():
        return None
    predicted = map(Input, prediction_names(system), (output.range for output in system.outputs))
    variables = [*system.inputs, *predicted]
    sources, grades = _candidates(variables, np.vstack([held.X.T, held.predictions.T]))
    rules, outputs, weights = [], [], held.weights / held.weights.mean()
    for k, (output, own) in enumerate(zip(system.outputs, sizes.T, strict=True)):
        picks, amounts = _select(grades, own / np.average(own, weights=weights), weights, most)
        adds = np.outer(amounts, np.arange(len(system.outputs)) == k).tolist()
        clauses = [(_clause(*sources[p], float(grades[p].mean())),) for p in picks]
        rules += [Rule(c, tuple(a)) for c, a in zip([(), *clauses], adds, strict=True)]
        least = max(_LEAST_SCALE, float(np.min(amounts[0] + amounts[1:] @ grades[picks])))
        outputs.append(Output(output.name, (0.0, 1.0), (), floor=least))
    used = {clause.input for rule in rules for clause in rule.clauses}
    bare = (with_terms(variable, ()) for variable in variables if variable.name in used)
    inputs = [replace(v, limits=None) if isinstance(v, Input) else v for v in bare]
    return additive_system(inputs, outputs, rules) if used else None


def _candidates(
    variables: Sequence[Input | Category], columns: Floats
) -> tuple[list[tuple[Input | Category, float, float]], Floats]:
    """List ramps as (variable, start, end), and their memberships. A level's ends at its code."""
    ramps: list[tuple[int, float, float]] = []
    places = (np.outer((~np.isnan(columns)).sum(axis=1) - 1, _QUANTILES) + 0.5).astype(np.intp)
    for j, knots in enumerate(np.take_along_axis(np.sort(columns), places, axis=1).tolist()):
        if isinstance(variables[j], Category):
            counts = np.bincount(columns[j, ~np.isnan(columns[j])].astype(np.intp))
            ramps += [(j, k - 1, k) for k, n in enumerate(counts) if n >= _ROWS_PER_RULE / 2]
        else:
            spans = dict.fromkeys((knots[a], knots[b]) for a, b in _RAMPS)
            ramps += [(j, start, end) for start, end in spans if start < end]
    start, end = np.array(ramps).reshape(-1, 3).T[1:, :, None]
    grades = (columns[[j for j, _, _ in ramps]] - start) / (end - start)
    is_level = np.array([isinstance(variables[j], Category) for j, _, _ in ramps], bool)
    grades = np.where(is_level[:, None] & (grades > 1), 0, grades).clip(0, 1)
    if (absent := np.isnan(grades)).any():
        grades = np.where(absent, np.nanmean(grades, axis=1, keepdims=True), grades)
    return [(variables[j], start, end) for j, start, end in ramps], grades


def _select(grades: Floats, sizes: Floats, weights: Floats, most: int) -> tuple[list[int], Floats]:
    """Pick candidates in turn by their score tests. Return them, and the intercept and amounts."""
    picks: list[int] = []
    amounts: Floats = np.ones(1)
    design, scale = np.ones((1, len(sizes))), np.ones(len(sizes))
    while len(picks) < most and len(grades):
        root = np.sqrt(weights) / scale
        known, offered, errors = design * root, grades * root, (sizes - scale) * root
        offered -= solve_symmetric(known @ known.T, known @ offered.T).T @ known
        # Errors have long tails, so each score's variance is taken from the rows themselves.
        variances = np.maximum(offered**2 @ errors**2, (offered**2).sum(axis=1) * errors.var())
        tests = (offered @ errors) ** 2 / (variances + 1e-9)
        if tests.max() < _CHARGE + 2 * np.log(len(grades)):
            break
        picks.append(int(tests.argmax()))
        design = np.vstack([design, grades[picks[-1]]])
        for _ in range(_STEPS):
            weighted = design * weights / scale**2
            amounts = solve_symmetric(weighted @ design.T, weighted @ sizes)
            scale = np.sqrt(scale * np.maximum(amounts @ design, _LEAST_SCALE))  # half a step
        scale = np.maximum(amounts @ design, _LEAST_SCALE)
    return picks, amounts


def _clause(variable: Input | Category, start: float, end: float, typical: float) -> Clause:
    if isinstance(variable, Category):
        return among(variable.name, [variable.levels[int(end)]], typical)
    return ramp(variable.name, start, end, typical)
