"""Each input's effect: its part of the way from a typical row's answer to a given row's."""

from typing import TYPE_CHECKING

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.shape import RAMPS
from anfiskit.fuzzy.variables import Category, Input, Output

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.fuzzy.system import FuzzySystem

_CURVE_POINTS = 101


def typical_row(system: "FuzzySystem") -> Floats:
    """Put each input at its stand-in or commonest level, or else mid-range or its first level."""

    def typical(variable: Input | Category) -> float:
        if isinstance(variable, Category):
            return float(np.argmax(variable.missing or 0))
        low, high = variable.range
        return low / 2 + high / 2 if variable.missing is None else variable.missing

    return np.array(list(map(typical, system.inputs)))


def as_case(system: "FuzzySystem", row: Floats) -> dict[str, float | str]:
    """Give a complete row its inputs' names, and its levels theirs."""
    pairs = zip(system.inputs, row.tolist(), strict=True)
    return {v.name: v.levels[int(x)] if isinstance(v, Category) else x for v, x in pairs}


def used_inputs(system: "FuzzySystem") -> list[int]:
    """List the positions of the inputs that some clause or formula reads."""
    read = {column.input for column in system.columns}
    tested = np.count_nonzero(system.antecedents, axis=0)
    return [j for j, variable in enumerate(system.inputs) if tested[j] or variable.name in read]


def constant_of(system: "FuzzySystem", output: Output, number: int) -> float:
    """Return a consequent's constant, or its shape's centroid. A rule with no say has 0."""
    if number and system.is_mamdani:
        return centroid_of(output, number, system.n_samples)
    return output.terms[number - 1].intercept if number else 0.0


def baseline_of(system: "FuzzySystem") -> Floats:
    """Return a typical row's outputs before the link or, if no rule fires there, mid-range."""
    if system.is_additive:
        return system.evaluator.summation.baseline
    middles = [sum(o.range) / 2 if system.link == "identity" else 0.0 for o in system.outputs]
    scores = system.evaluator.scores(typical_row(system)[None], warn=False)[0]
    return np.where(np.isnan(scores), middles, scores)


def effects_of(system: "FuzzySystem", X: Floats) -> Floats:
    """Return effects that add up, shaped (rows, inputs, outputs). An unanswered row's are NaN.

    An additive system has exact Shapley values. In any other, the typical row becomes the given
    one an input at a time, forwards and then backwards, and each input gets its mean step. That
    is its Shapley value as long as no three inputs interact.
    """
    if system.is_additive:
        return system.evaluator.summation.effects(X)
    effects, used = np.zeros((*X.shape, len(system.outputs))), used_inputs(system)
    baseline, typical = baseline_of(system), typical_row(system)
    for order in (used, used[::-1]):
        rows, before = np.tile(typical, (len(X), 1)), baseline
        for j in order:
            rows[:, j] = X[:, j]
            after = system.evaluator.scores(rows, warn=False)
            after = np.where(np.isnan(after), before, after)  # a gap on the way is stepped over
            effects[:, j] += (after - before) / 2
            before = after
    return np.asarray(effects + 0 * system.evaluator.scores(X, warn=False)[:, None])


def curve_of(system: "FuzzySystem", name: str) -> "pd.DataFrame":
    """Trace an input's effect across its levels, or its range and its terms' corners."""
    import pandas as pd

    if name not in (names := [variable.name for variable in system.inputs]):
        raise InputError(f"{name} is no input: {suggest(name, names)}")
    variable = system.inputs[j := names.index(name)]
    if isinstance(variable, Category):
        x = np.arange(len(variable.levels), dtype=float)
    else:
        corners = [p for term in variable.terms if term.shape in RAMPS for p in term.parameters]
        evenly = np.linspace(*variable.range, _CURVE_POINTS)
        x = np.union1d(evenly, np.clip(corners, *variable.range))
    outputs = [output.name for output in system.outputs]
    curves = {
        "output": np.repeat(outputs, len(x)),
        "value": np.tile(getattr(variable, "levels", x), len(outputs)),
        "effect": effect_at(system, j, x).T.ravel(),
    }
    return pd.DataFrame(curves).drop(columns="output" if len(outputs) == 1 else [])


def effect_at(system: "FuzzySystem", j: int, x: Floats) -> Floats:
    """Return input j's effect at some values, NaN among them, shaped (values, outputs)."""
    if system.is_additive:
        return system.evaluator.summation.curve(j, x)
    rows = np.tile(typical_row(system), (len(x), 1))
    rows[:, j] = x
    return system.evaluator.scores(rows, warn=False) - baseline_of(system)
