"""Put a model's answers into words: the nearest output term, the rules and the inputs behind it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.errors import first_few
from anfiskit.fuzzy.explanation import explain
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.text import is_word
from anfiskit.fuzzy.variables import Category, Input
from anfiskit.wording import number
from anfiskit.workflows.models import Model

MOST_DRIVERS = 3
# An input is named only if its effect is at least this share of the row's largest.
NOTICEABLE = 0.1


def nearest_words(model: Model, matrix: Floats, answers: Floats) -> dict[str, ArrayLike]:
    """Name the output term that comes closest to each answer, where terms are words."""
    system, words = model.system, {}
    for k, output in enumerate(system.outputs):
        if system.link == "softmax" or not all(is_word(term.name) for term in output.terms):
            continue
        said = [
            _term_alone(model, k, term).answers(matrix)[:, 0] for term in range(len(output.terms))
        ]
        nearest = np.abs(np.array(said) - answers[:, k]).argmin(axis=0)
        names = np.array([*(term.name for term in output.terms), None], dtype=object)
        words[for_output("word", system, k)] = names[np.where(np.isnan(answers[:, k]), -1, nearest)]
    return dict(words)


def _term_alone(model: Model, output: int, term: int) -> Model:
    """Make the model whose one rule always concludes this output term."""
    system = model.system
    always = np.zeros((1, len(system.inputs)), dtype=np.int64)
    alone = FuzzySystem(
        system.inputs, (system.outputs[output],), always, np.array([[term + 1]]), link=system.link
    )
    return replace(model, system=alone)


def reasons(model: Model, matrix: Floats, answers: Floats) -> dict[str, ArrayLike]:
    """Give each row its leading rules, its inferred share and, for formulas, its leading inputs."""
    system, texts, shares = model.system, [], []
    for rows in model.blocks(len(matrix)):
        explanation = explain(system, matrix[rows])
        texts += explanation.reasons()
        shares.append(explanation.inferred_share)
    lacking = np.isnan(matrix) & [variable.missing is None for variable in system.inputs]
    for row in np.flatnonzero(lacking.any(axis=1) & np.isnan(answers).any(axis=1)):
        names = (system.inputs[j].name for j in np.flatnonzero(lacking[row]))
        texts[row] = f"no value for {first_few(names)}"
    added: dict[str, ArrayLike] = {"reasons": texts, "inferred_share": np.concatenate(shares)}
    # A rule that concludes a formula does not say which of its inputs made the difference.
    if system.columns and all(variable.missing is not None for variable in system.inputs):
        added["drivers"] = _drivers(model, matrix, answers)
    return added


def _drivers(model: Model, matrix: Floats, answers: Floats) -> list[str]:
    """Name the inputs that move each answer most, against the same row with that input typical."""
    inputs, rows = model.system.inputs, np.arange(len(matrix))
    about = answers.argmax(axis=1) if model.system.link == "softmax" else 0
    effects, altered = np.zeros_like(matrix), matrix.copy()
    in_formulas = {column.input for column in model.system.columns}
    for j, variable in enumerate(inputs):
        if variable.name not in in_formulas and not model.system.antecedents[:, j].any():
            continue
        altered[:, j] = variable.missing if isinstance(variable, Input) else np.nan
        effects[:, j] = np.nan_to_num((answers - model.answers(altered))[rows, about])
        altered[:, j] = matrix[:, j]
    leading = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_DRIVERS]
    values, sizes = (np.take_along_axis(table, leading, axis=1) for table in (matrix, effects))
    texts = np.full(len(matrix), "", object)
    for place in range(leading.shape[1]):
        shown = np.abs(sizes[:, place]) > NOTICEABLE * np.abs(sizes[:, 0])
        parts = (table[shown, place].tolist() for table in (leading, values, sizes))
        said = [
            f"{'; ' * (place > 0)}{_reading(inputs[j], value)}: {'+' * (by > 0)}{number(by, 2)}"
            for j, value, by in zip(*parts, strict=True)
        ]
        texts[shown] += np.array(said, object)
    return list(texts)


def _reading(variable: Input | Category, value: float) -> str:
    if math.isnan(value):
        return f"{variable.name} is missing"
    shown = variable.levels[int(value)] if isinstance(variable, Category) else f"{value:g}"
    return f"{variable.name} is {shown}"


def for_output(column: str, system: FuzzySystem, k: int) -> str:
    """Name a column for one of a system's outputs."""
    return column if len(system.outputs) == 1 else f"{column}_{system.outputs[k].name}"
