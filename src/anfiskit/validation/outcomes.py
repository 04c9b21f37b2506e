"""Read a cohort's outcomes in a model's terms, and set its answers beside them."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Notice, Option, Private
from anfiskit.tables.columns.classes import codes_of, find_class, positive_class
from anfiskit.tables.columns.kinds import kind_of
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.frames import match_labels
from anfiskit.tables.schema import ColumnSchema, MissingCode, Schema, decide
from anfiskit.tables.spelling import as_text

# Numbers or positions among the classes, with NaN for missing; and the classes.
Outcomes = tuple[Floats, tuple[Hashable, ...]]


def answers_of(system: FuzzySystem, matrix: Floats) -> Floats:
    """Run a system quietly: a validation has its own notices on gaps and ranges."""
    return system.evaluator.answers(system.evaluator.scores(matrix, warn=False))


def blanked(y: pd.Series, codes: Sequence[MissingCode]) -> pd.Series:
    """Empty the cells that hold a code for missing."""
    return y.mask(factorize(y, (), codes)[0] < 0) if codes else y


def predictions(
    system: FuzzySystem, schema: Schema, matrix: Floats, y: pd.Series, positive: Hashable | None
) -> tuple[HeldOut, Floats, list[Notice]]:
    """Pair answers with outcomes. Also give every output, and count the rows that are left out."""
    y = blanked(y, [code for target in schema.targets for code in target.missing_codes])
    values, classes = _outcomes(y, system, schema, positive)
    answers = answers_of(system, matrix)
    known, answered = np.isfinite(values), np.isfinite(answers).all(axis=1)
    if lags := schema.lags:
        answered &= ~np.isnan(matrix[:, np.isin(schema.names, lags.names)]).any(axis=1)
    lacks = {f"no {y.name}": np.sum(~known), "no answer from the rules": np.sum(known & ~answered)}
    texts = [
        f"Left out {count_of(int(count), 'row')} of {len(y):,} with {lack}."
        for lack, count in lacks.items()
        if count
    ]
    if len(rows := np.flatnonzero(known & answered)) < 2:
        raise InputError(" ".join([*texts, "Too few rows are left to validate on."]))
    notices = [Notice(text, kind="rows_dropped", changes_answer=not lags) for text in texts]
    actual, answers = values[rows], answers.take(rows, axis=0)
    if not classes:
        predicted = answers[:, output_for(str(y.name), system)]
        return HeldOut(rows, actual, predicted, answers[:, :0], False, (), None), answers, notices

    own = output_class(schema)
    about = find_class(positive, classes) if schema.classes and positive is not None else own
    low, high = system.outputs[0].range
    is_risk = bool(schema.classes) or system.link == "logistic" or 0 <= low < high <= 1
    chances = answers.clip(0, 1) if is_risk else answers  # a formula can stray beyond
    if answers.shape[1] == 1:
        chances = np.hstack([1 - chances, chances] if own else [chances, 1 - chances])
    codes = actual.astype(np.int64)
    held = HeldOut(rows, codes, decide(chances, about), chances, is_risk, classes, about)
    return held, answers, notices


def output_class(schema: Schema) -> int | None:
    """Give the class that a system's one output is about, or None if each class has its own."""
    return schema.positive if schema.classes else 1


def _outcomes(
    y: pd.Series, system: FuzzySystem, schema: Schema, positive: Hashable | None
) -> Outcomes:
    """Read by a model's schema. Bare rules predict a class if `y` holds words or two codes."""
    if schema.classes:
        classes = schema.classes if schema.targets else tuple(map(_label, schema.classes))
        found, levels, _ = factorize(y, list(map(as_text, classes)))
        if strangers := levels[len(classes) :]:
            raise InputError(
                "{column} has classes that the model lacks{strangers}. It knows {classes}. "
                "Recode them, or name a value for missing with {option}.",
                column=y.name,
                strangers=Private(f": {first_few(strangers)}", ""),
                classes=first_few(classes),
                option=Option("missing"),
            )
        return np.where(found < 0, np.nan, found), classes
    if not schema.targets and len(system.outputs) == 1:
        is_coded = y.nunique() <= 2 or kind_of(y) == "text"
        if is_coded or positive is not None or system.link == "logistic":
            return _against_the_rest(y, system.outputs[0].name, positive)
    if positive is not None:
        raise InputError("This model predicts numbers, so it has no positive class.")
    return ColumnSchema(str(y.name)).read(y)[0], ()


def _against_the_rest(y: pd.Series, output: str, positive: Hashable | None) -> Outcomes:
    found, levels, _ = factorize(y)
    if positive is None and ("=" in output or codes_of([output], levels)[0] >= 0):
        positive = _label(output)
    if positive is None and len(levels) == 2:
        labels = list(map(float, levels)) if kind_of(y) == "number" else levels
        positive = levels[positive_class(labels, np.bincount(found[found >= 0]).tolist()) or 0]
    if positive is None:
        template = "Say which value of {column} the rules' {output} is about, with {option}."
        raise InputError(template, column=y.name, output=output, option=Option("positive"))
    is_absent = len(levels) == 1 and codes_of([as_text(positive)], levels)[0] < 0
    code = len(levels) if is_absent else find_class(positive, levels)
    label = positive if is_absent else levels[code]
    return np.where(found < 0, np.nan, found == code), (f"not {label}", label)


def _label(output: Hashable) -> str:
    """Give the class that an output is named for: "yes" for "died=yes"."""
    return str(output).rpartition("=")[2]


def output_for(target: str, system: FuzzySystem) -> int:
    """Find the output that predicts a numeric target."""
    names = [output.name for output in system.outputs]
    if len(names) == 1:
        return 0
    if not (found := match_labels(names, [target])):
        raise InputError(f"The model predicts {first_few(names)}. Name the target as one of them.")
    return names.index(found[target])
