"""How large a model's errors tend to be for each row, as a few additive rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Category, FuzzySystem, Input, Output
from anfiskit.fuzzy.additive import Clause, Rule, additive_system, among, ramp
from anfiskit.fuzzy.variables import with_terms

# A rule takes this many rows, and it must cut the deviance by this much and the cost of its search.
_ROWS_PER_RULE, _MOST_RULES, _CHARGE = 40, 5, 4.0
# Candidate ramps run between the first and last of these quantiles, or over either part.
_QUANTILES = (0.01, 0.5, 0.8, 0.99)
_RAMPS = ((0, 3), (0, 1), (1, 3), (2, 3))
# No row's errors are expected to be less than this share of the mean.
_LEAST_SCALE = 0.1
_STEPS = 3


def fit_error_scale(
    X: Floats,
    predictions: Floats,
    sizes: Floats,
    weights: Floats,
    system: FuzzySystem,
    levels: Mapping[int, Sequence[str]],
) -> FuzzySystem | None:
    """Model each output's absolute errors, over their mean. Return None if they are even.

    The result reads some of the system's inputs, whose codes in `X` index the `levels`, and the
    predictions. It is a gamma regression with the identity link, by forward selection.
    """
    most = min(len(X) // _ROWS_PER_RULE - 2, _MOST_RULES)
    if most < 1 or not sizes.any(axis=0).all():
        return None
    variables: list[Input | Category] = [with_terms(variable, ()) for variable in system.inputs]
    variables += [
        Input(name, o.range)
        for name, o in zip(prediction_names(system), system.outputs, strict=True)
    ]
    sources, grades = _candidates(np.column_stack([X, predictions]), levels)
    rules, outputs, weights = [], [], weights / weights.mean()
    for k, (output, own) in enumerate(zip(system.outputs, sizes.T, strict=True)):
        picks, amounts = _select(grades, own / np.average(own, weights=weights), weights, most)
        adds = np.outer(amounts, np.arange(len(system.outputs)) == k).tolist()
        clauses = [(_clause(variables, levels, sources[p], grades[p]),) for p in picks]
        rules += [Rule(c, tuple(a)) for c, a in zip([(), *clauses], adds, strict=True)]
        least = max(_LEAST_SCALE, float(np.min(amounts[0] + amounts[1:] @ grades[picks])))
        outputs.append(Output(output.name, (0.0, 1.0), (), floor=least))
    if not (used := {clause.input for rule in rules for clause in rule.clauses}):
        return None
    unlimited = (replace(v, limits=None) if isinstance(v, Input) else v for v in variables)
    return additive_system([v for v in unlimited if v.name in used], outputs, rules)


def prediction_names(system: FuzzySystem) -> list[str]:
    """Name a system's predictions as inputs of its error scale, unlike any of its own inputs."""
    prefix, taken = "predicted ", {variable.name for variable in system.inputs}
    while any(prefix + output.name in taken for output in system.outputs):
        prefix = "_" + prefix
    return [prefix + output.name for output in system.outputs]


def _candidates(
    table: Floats, levels: Mapping[int, Sequence[str]]
) -> tuple[list[tuple[int, float, float]], Floats]:
    """List ramps as (column, start, end), and their memberships. A level's ends at its code."""
    columns, sources = table.T.copy(), []
    counts = (~np.isnan(columns)).sum(axis=1)
    places = (np.outer(counts - 1, _QUANTILES) + 0.5).astype(np.intp)
    for j, knots in enumerate(np.take_along_axis(np.sort(columns), places, axis=1).tolist()):
        if j in levels:
            codes, seen = np.unique(columns[j], return_counts=True)
            sources += [
                (j, code - 1, code)
                for code in codes[seen >= _ROWS_PER_RULE / 2].tolist()
                if code == code
            ]
        else:
            sources += dict.fromkeys(
                (j, knots[a], knots[b]) for a, b in _RAMPS if knots[a] < knots[b]
            )
    j, start, end = np.array(sources).reshape(-1, 3).T
    grades = (columns[j.astype(np.intp)] - start[:, None]) / (end - start)[:, None]
    is_level = np.isin(j, list(levels))[:, None]
    grades = np.where(is_level & (grades > 1), 0, grades).clip(0, 1)
    if (absent := np.isnan(grades)).any():
        grades = np.where(absent, np.nanmean(grades, axis=1, keepdims=True), grades)
    return sources, grades


def _select(grades: Floats, sizes: Floats, weights: Floats, most: int) -> tuple[list[int], Floats]:
    """Pick candidates in turn by their score tests. Return them, and the intercept and amounts."""
    picks: list[int] = []
    amounts: Floats = np.ones(1)
    design, scale = np.ones((1, len(sizes))), np.ones(len(sizes))
    while len(picks) < most and len(grades):
        root = np.sqrt(weights) / scale
        known, offered, errors = design * root, grades * root, (sizes - scale) * root
        offered -= np.linalg.solve(known @ known.T, known @ offered.T).T @ known
        # Errors have long tails, so each score's variance is taken from the rows themselves.
        variances = np.maximum(offered**2 @ errors**2, (offered**2).sum(axis=1) * errors.var())
        tests = (offered @ errors) ** 2 / (variances + 1e-9)
        if tests.max() < _CHARGE + 2 * np.log(len(grades)):
            break
        picks.append(int(tests.argmax()))
        design = np.vstack([design, grades[picks[-1]]])
        for _ in range(_STEPS):
            weighted = design * weights / scale**2
            amounts = np.asarray(np.linalg.solve(weighted @ design.T, weighted @ sizes), float)
            scale = np.sqrt(scale * np.maximum(amounts @ design, _LEAST_SCALE))  # half a step
        scale = np.maximum(amounts @ design, _LEAST_SCALE)
    return picks, amounts


def _clause(
    variables: Sequence[Input | Category],
    levels: Mapping[int, Sequence[str]],
    source: tuple[int, float, float],
    grades: Floats,
) -> Clause:
    j, start, end = source
    name, typical = variables[j].name, float(grades.mean())
    return (
        among(name, [levels[j][int(end)]], typical)
        if j in levels
        else ramp(name, start, end, typical)
    )
