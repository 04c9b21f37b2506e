"""Put a model's answers into words: the nearest output term, the rules and the inputs behind it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.effects import used_inputs
from anfiskit.fuzzy.explanation import Explanation
from anfiskit.fuzzy.row_text import Phrases, leading, sentences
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
    system, runs = model.system, model.blocks(len(matrix))
    parts = [_explained(Explanation(system, matrix[rows]), answers[rows]) for rows in runs]
    return dict(pa.concat_tables(map(pa.table, parts)).to_pandas().items())


def _explained(explanation: Explanation, answers: Floats) -> dict[str, Any]:
    system = explanation.system
    columns = {"reasons": explanation.reason_column(), "inferred_share": explanation.inferred_share}
    about = np.tile(np.arange(answers.shape[1])[:, None], len(answers))
    if system.link == "softmax":
        about = answers.argmax(axis=1)[None]
    for k, outputs in enumerate(about):
        suffix = for_output("", system, k) * (len(about) > 1)
        baseline, effects = explanation.effects_on(outputs)
        columns[f"drivers{suffix}"] = sentences(_drivers(explanation, baseline, effects))
        # Twelve digits keep the sum, and drop the noise of 0.30000000000000004.
        decimals = 12 - int(np.log10(np.abs(system.outputs[k].range).max() or 1))
        columns[f"baseline{suffix}"] = baseline.round(decimals)
        for j in used_inputs(system):
            columns[f"effect_{system.inputs[j].name}{suffix}"] = effects[:, j].round(decimals) + 0.0
    return columns


def _drivers(explanation: Explanation, baseline: Floats, effects: Floats) -> Iterator[Phrases]:
    """Say: baseline -0.85; glucose is 148: +0.92; age is 50: +0.7; others: -0.2."""
    inputs, each = explanation.system.inputs, np.arange(len(effects))
    names = [f"; {variable.name} is " for variable in inputs]
    levels = [getattr(variable, "levels", ()) for variable in inputs]
    counts, words = np.array(list(map(len, levels))), ["missing", *chain(*levels)]
    rest, sizes = effects.sum(axis=1), np.abs(effects, order="C")
    least = NOTICEABLE * sizes.max(axis=1)
    yield Phrases.of(baseline, "baseline {:.12g}".format).where(~np.isnan(rest))
    for j in leading(sizes, MOST_DRIVERS):
        x, effect = explanation.X[each, j], effects[each, j]
        is_shown, rest = abs(effect) > least, rest - effect
        word = np.where(counts[j] > 0, 1 + (counts.cumsum() - counts)[j] + x, -1)
        word = np.where(np.isnan(x), 0, word).astype(int)
        yield Phrases(names, j).where(is_shown)
        yield Phrases(words, word).where(is_shown)
        yield Phrases.of(x, "{:.12g}".format, 4).where(is_shown & (word < 0))
        yield Phrases.of(effect, ": {:+.12g}".format).where(is_shown)
    yield Phrases.of(rest, "; others: {:+.12g}".format).where(abs(rest) > least)


def for_output(column: str, system: FuzzySystem, k: int) -> str:
    """Name a column for one of a system's outputs."""
    return column if len(system.outputs) == 1 else f"{column}_{system.outputs[k].name}"
