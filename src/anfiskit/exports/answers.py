"""A whole model as a program: the columns that `Predictor` adds, and test cases from it."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.errors import AnfisWarning
from anfiskit.estimators.intervals import half_width, prediction_names
from anfiskit.exports.expressions import NO_TEXT, NULL, Expression, apply, exp
from anfiskit.exports.inference import Inference
from anfiskit.exports.inputs import clipped
from anfiskit.exports.program import Case, Field, Program
from anfiskit.exports.tracing import log_membership
from anfiskit.fuzzy import Term
from anfiskit.fuzzy.additive import additive_rules
from anfiskit.fuzzy.text import write_rules
from anfiskit.tables.columns.ranges import widened
from anfiskit.tables.schema import Schema
from anfiskit.workflows.models import Model
from anfiskit.workflows.predicting import Predictor
from anfiskit.workflows.reasons import NEAR_TIE, for_output

_LEVEL = 0.9
_N_RANDOM_CASES = 9
_SHARE_MISSING = 0.15


def lower(model: Model) -> Program:
    """Turn a model into steps that any of the languages can print."""
    system = model.system
    outputs = ", ".join(output.name for output in system.outputs)
    program = Program(system.name or f"A model of {outputs}", write_rules(system))
    program.notes += [comment.text for comment in system.comments if not comment.place]
    if model.schema.lags:
        program.notes.append("The lagged inputs must be built beforehand, as columns of each row.")
        model = replace(model, schema=replace(model.schema, lags=None))
    scale = getattr(model.estimator, "error_scale_", None)
    also_used = {variable.name for variable in scale.inputs} if scale else set()
    inference = Inference(program, system, model.schema.inputs, also_used)
    rows = _made_up_rows(program.fields, model.schema)
    added = _predicted(model, pd.DataFrame(rows, columns=model.schema.names))
    if model.classes:
        _add_classes(program, model, inference)
    else:
        _add_numbers(program, model, inference, added)
    for k, output in enumerate(system.outputs):
        if for_output("word", system, k) in added:
            _add_word(program, inference, k, [term.name for term in output.terms], model)
    if model.training_ranges:
        _add_outside_range(program, model, inference)
    columns = [
        [None if pd.isna(v) else str(v) if a.is_text else float(v) for v in added[a.name]]
        for a in program.answers
    ]
    program.cases = [Case(row, list(said)) for row, *said in zip(rows, *columns, strict=True)]
    return program


def _predicted(model: object, table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that `Predictor` adds to a table of the inputs, under their own names."""
    numbered = table.set_axis([f"input {j}" for j in range(table.shape[1])], axis=1)
    predictor = Predictor(model, inputs=list(numbered), level=_LEVEL, allow_outside=True)
    with warnings.catch_warnings(action="ignore", category=AnfisWarning):
        return predictor.predict(numbered)[list(predictor.added)]


def _add_outside_range(program: Program, model: Model, inference: Inference) -> None:
    marks: list[Expression] = []
    for j, ends in model.training_ranges.items():
        name, (low, high) = model.schema.names[j], (float(f"{e:.14g}") for e in widened(*ends))
        value = inference.inputs[name].unclipped
        is_outside = apply("or", apply("<", value, low), apply(">", value, high))
        known = apply("if", is_outside, f"; {name}", "")
        mark = apply("if", apply("is_null", value), "", known)
        marks.append(program.let(f"{name}_outside", mark, is_text=True))
    program.answer("outside_range", apply("listed", apply("concat", *marks)), is_text=True)


def _add_classes(program: Program, model: Model, inference: Inference) -> None:
    is_answered, chances = inference.is_answered[0], inference.answers
    if model.system.link == "identity":  # an expert's formula can stray beyond
        chances = [program.let("chance", clipped(chance, 0, 1)) for chance in chances]
    if len(chances) == 1:
        chances = [
            chances[0] if k == model.positive else apply("-", 1.0, chances[0]) for k in (0, 1)
        ]
    is_text = any(isinstance(label, str | bool) for label in model.classes)
    labels = [str(label) if is_text else float(str(label)) for label in model.classes]
    if len(labels) == 2 and (positive := model.positive) is not None:
        threshold = 0.5 if model.threshold is None else float(model.threshold)
        decided = apply(">=", chances[positive], threshold)
        choice = apply("if", decided, labels[positive], labels[1 - positive])
        program.notes.append(
            f"The prediction is {model.classes[positive]} from a probability of {threshold:g} up."
        )
    else:
        top = program.let("top_chance", program.joined("max", chances, "top_chance"))
        choice = program.first_where([apply("==", p, top) for p in chances], labels, "class")
    nothing = NO_TEXT if is_text else NULL
    program.answer("prediction", apply("if", is_answered, choice, nothing), is_text=is_text)
    for label, chance in zip(model.classes, chances, strict=True):
        program.answer(f"probability_{label}", apply("if", is_answered, chance, NULL))


def _add_numbers(program: Program, model: Model, inference: Inference, added: pd.DataFrame) -> None:
    for k, answer in enumerate(inference.answers):
        columns = {"prediction": answer}
        upper = added.get(for_output("upper", model.system, k))
        if upper is not None and not np.isinf(upper).any():  # a few rows bound no interval
            reach: Expression = float(half_width(model.estimator.error_ladder_, _LEVEL)[k])
            if model.estimator.error_scale_ is not None:
                reach = apply("*", reach, _error_scale(program, model, inference, k))
            limits = [
                float(e) if np.isfinite(e) else None for e in model.estimator.target_limits_[k]
            ]
            for name, sign in (("lower", "-"), ("upper", "+")):
                end = program.let(f"{name}_end", apply(sign, answer, reach))
                columns[name] = clipped(end, *limits)
        for name, value in columns.items():
            value = apply("if", inference.is_answered[k], value, NULL)
            program.answer(for_output(name, model.system, k), value)


def _error_scale(program: Program, model: Model, inference: Inference, k: int) -> Expression:
    """Add up the rules for the size of an output's errors. Each is a ramp or a level."""
    scale = model.estimator.error_scale_
    predictions = dict(zip(prediction_names(model.system), inference.answers, strict=True))

    def truth(name: str, term: Any, _: bool) -> Expression:
        if (x := inference.inputs.get(name)) is None:
            return exp(log_membership(term, predictions[name]))
        is_ramp = isinstance(term, Term)
        known = exp(log_membership(term, x.value)) if is_ramp else x.indicator(term.levels)
        return apply("if", x.is_missing, term.missing, known)

    rules = [rule for rule in additive_rules(scale) if rule.adds[k]]
    truths = [truth(*rule.clauses[0]) if rule.clauses else 1.0 for rule in rules]
    comment = "How large errors tend to be for such a row, as a multiple of their mean"
    total = program.total("error_scale", truths, comment, times=[rule.adds[k] for rule in rules])
    return clipped(total, scale.outputs[k].floor, None)


def _add_word(
    program: Program, inference: Inference, k: int, words: list[str], model: Model
) -> None:
    gaps = (apply("-", inference.term_alone(k, t), inference.answers[k]) for t in range(len(words)))
    distances = [
        program.let(f"{word}_distance", apply("abs", gap), f"How far the answer is from {word}")
        for word, gap in zip(words, gaps, strict=True)
    ]
    least = program.let("least_distance", program.joined("min", distances, "distance"))
    are_nearest = [apply("<=", distance, apply("*", least, NEAR_TIE)) for distance in distances]
    nearest = program.first_where(are_nearest, words, "word")
    word = apply("if", inference.is_answered[k], nearest, NO_TEXT)
    program.answer(for_output("word", model.system, k), word, is_text=True)


def _made_up_rows(fields: list[Field], schema: Schema) -> list[list[Any]]:
    """Make up rows: below and above every range, with nothing known, and at random."""
    random = np.random.default_rng(0)

    def made_up(field: Field, place: float) -> Any:
        if field.levels:
            return field.levels[int(np.clip(place, 0, 0.999) * len(field.levels))]
        low, high = field.range or (0, 1)
        value, summary = low * (1 - place) + high * place, schema[field.name].summary
        is_count = summary and not np.any(np.mod(summary.quantiles, 1))
        return float(round(value) if is_count else f"{value:.4g}")

    places = random.random((_N_RANDOM_CASES, len(fields)))
    places[random.random(places.shape) < _SHARE_MISSING] = np.nan
    places = np.vstack([places, np.tile([[-0.1], [1.1], [np.nan]], len(fields))])
    return [
        [None if np.isnan(p) else made_up(f, p) for f, p in zip(fields, row, strict=True)]
        for row in places
    ]
