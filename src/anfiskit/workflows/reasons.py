"""Put a model's answers into words: the nearest output term, the rules and the inputs behind it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.errors import first_few
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.effects import used_inputs
from anfiskit.fuzzy.explanation import Explanation, joined_rows, leading, written
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.text import is_word
from anfiskit.workflows.models import Model

MOST_DRIVERS = 3
# An effect is written only if it is at least this share of the row's largest.
NOTICEABLE = 0.005
# An answer midway between two words gets the first, whichever way it was rounded.
NEAR_TIE = 1 + 1e-9


def nearest_words(model: Model, matrix: Floats, answers: Floats) -> dict[str, ArrayLike]:
    """Name the output term that comes closest to each answer, where terms are words."""
    system, words = model.system, {}
    for k, output in enumerate(system.outputs):
        if system.link == "softmax" or not all(is_word(term.name) for term in output.terms):
            continue
        said = [_term_alone(model, k, term, matrix) for term in range(1, len(output.terms) + 1)]
        distances = np.abs(np.array(said) - answers[:, k])
        nearest = (distances <= distances.min(axis=0) * NEAR_TIE).argmax(axis=0)
        names = np.array([*(term.name for term in output.terms), None], dtype=object)
        words[for_output("word", system, k)] = names[np.where(np.isnan(answers[:, k]), -1, nearest)]
    return dict(words)


def _term_alone(model: Model, k: int, term: int, matrix: Floats) -> Floats:
    """Return the answers of a lone rule that always concludes this term, counted from 1."""
    system = model.system
    if system.is_mamdani:
        return np.array([centroid_of(system.outputs[k], term, system.n_samples)])
    always, said = np.zeros((1, len(system.inputs)), dtype=np.int64), np.array([[term]])
    alone = FuzzySystem(system.inputs, (system.outputs[k],), always, said, link=system.link)
    return replace(model, system=alone).answers(matrix)[:, 0]


def reasons(model: Model, matrix: Floats, answers: Floats) -> dict[str, ArrayLike]:
    """Give each row its leading rules, its inferred share, and its inputs' effects."""
    system, texts, numbers = model.system, defaultdict(list), defaultdict(list)
    for rows in model.blocks(len(matrix)):
        explanation = Explanation(system, matrix[rows], answers[rows])
        texts["reasons"] += explanation.reasons()
        numbers["inferred_share"].append(explanation.inferred_share)
        about = np.tile(np.arange(answers.shape[1])[:, None], len(explanation.X))
        if system.link == "softmax":
            about = answers[rows].argmax(axis=1)[None]
        for k, outputs in enumerate(about):
            # Twelve digits keep the sum, and drop the noise of 0.30000000000000004.
            decimals = 12 - int(np.log10(np.abs(system.outputs[k].range).max() or 1))
            suffix = for_output("", system, k) * (len(about) > 1)
            baseline, effects = explanation.effects_on(outputs)
            texts[f"drivers{suffix}"] += joined_rows(_drivers(explanation, baseline, effects))
            numbers[f"baseline{suffix}"].append(baseline.round(decimals))
            for j in used_inputs(system):
                numbers[f"effect_{system.inputs[j].name}{suffix}"].append(
                    effects[:, j].round(decimals)
                )
    unanswered = np.flatnonzero(np.isnan(answers).any(axis=1))
    lacking = np.isnan(matrix[unanswered]) & [v.missing is None for v in system.inputs]
    for row, flags in zip(unanswered, lacking, strict=True):
        if names := [system.inputs[j].name for j in np.flatnonzero(flags)]:
            texts["reasons"][row] = f"no value for {first_few(names)}"
    return {**texts, **{name: np.concatenate(parts) for name, parts in numbers.items()}}


def _drivers(explanation: Explanation, baseline: Floats, effects: Floats) -> Iterator[Any]:
    """Yield pieces of: baseline -0.85; glucose is 148: +0.92; age is 50: +0.7; others: -0.2."""
    inputs, each = explanation.system.inputs, np.arange(len(effects))
    names = np.array([f"; {variable.name} is " for variable in inputs], object)
    levels = [getattr(variable, "levels", ()) for variable in inputs]
    all_levels = np.array([level for own in levels for level in own], object)
    counts = np.array(list(map(len, levels)))
    rest, sizes = effects.sum(axis=1), np.abs(effects, order="C")
    least = NOTICEABLE * sizes.max(axis=1)
    yield np.where(np.isnan(rest), "", written(baseline, "baseline {:.12g}".format))
    for j in leading(sizes, MOST_DRIVERS):
        x, effect = explanation.X[each, j], effects[each, j]
        values = written(x, lambda value: "missing" if value != value else f"{value:.12g}", 4)
        named = (counts[j] > 0) & ~np.isnan(x)
        values[named] = all_levels[(counts.cumsum() - counts)[j[named]] + x[named].astype(int)]
        is_shown, rest = abs(effect) > least, rest - effect
        for piece in (names[j], values, written(effect, ": {:+.12g}".format)):
            yield np.where(is_shown, piece, "")
    yield np.where(abs(rest) > least, written(rest, "; others: {:+.12g}".format), "")


def for_output(column: str, system: FuzzySystem, k: int) -> str:
    """Name a column for one of a system's outputs."""
    return column if len(system.outputs) == 1 else f"{column}_{system.outputs[k].name}"
