"""Read a cohort's outcomes in a model's terms, and set its answers beside them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import InputError, first_few
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Option, Private
from anfiskit.tables.columns.classes import codes_of, find_class, positive_class
from anfiskit.tables.columns.kinds import kind_of
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.frames import match_labels
from anfiskit.tables.schema import ColumnSchema, MissingCode, Schema, decide
from anfiskit.tables.spelling import as_text


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What happened in each row.

    Attributes
    ----------
    values : ndarray of shape (n_rows,)
        Numbers, or positions in `classes`. NaN is missing.
    classes : tuple
    about : int or None
        Of classes, the one that a single output is about. Of numbers, the output that is scored.
    is_risk : bool
        Whether the answers are probabilities.
    """

    values: Floats
    classes: tuple[Hashable, ...]
    about: int | None
    is_risk: bool

    @classmethod
    def read(
        cls,
        y: pd.Series,
        system: FuzzySystem,
        schema: Schema,
        positive: Hashable | None,
        missing_codes: Sequence[MissingCode],
    ) -> Self:
        """Read by a model's schema. Bare rules predict a class if `y` holds words or two codes."""
        codes = [*missing_codes, *(c for target in schema.targets for c in target.missing_codes)]
        if schema.classes:
            classes = schema.classes if schema.targets else tuple(map(_label, schema.classes))
            found, levels, _ = factorize(y, list(map(as_text, classes)), codes)
            if strangers := levels[len(classes) :]:
                raise InputError(
                    "{column} has classes that the model lacks{strangers}. It knows {classes}. "
                    "Recode them, or name a value for missing with {option}.",
                    column=y.name,
                    strangers=Private(f": {first_few(strangers)}", ""),
                    classes=first_few(classes),
                    option=Option("missing"),
                )
            return cls(np.where(found < 0, np.nan, found), classes, schema.positive, True)
        if not schema.targets and len(system.outputs) == 1:
            is_coded = y[~y.isin(codes)].nunique() <= 2 or kind_of(y) == "text"
            if is_coded or positive is not None or system.link == "logistic":
                return cls._against_the_rest(y, system, positive, codes)
        values, _ = ColumnSchema(str(y.name)).with_codes(codes).read(y)
        return cls(values, (), _output_for(str(y.name), system), False)

    @classmethod
    def _against_the_rest(
        cls, y: pd.Series, system: FuzzySystem, positive: Hashable | None, codes: list[MissingCode]
    ) -> Self:
        (output,), (found, levels, _) = system.outputs, factorize(y, (), codes)
        named = _label(output.name)
        if positive is None and ("=" in output.name or codes_of([named], levels)[0] >= 0):
            positive = named
        if positive is None and len(levels) == 2:
            counts = np.bincount(found[found >= 0]).tolist()
            labels = list(map(float, levels)) if kind_of(y) == "number" else levels
            positive = levels[positive_class(labels, counts) or 0]
        if positive is None:
            raise InputError(
                "Say which value of {column} the rules' {output} is about, with {option}.",
                column=y.name,
                output=output.name,
                option=Option("positive"),
            )
        is_absent = len(levels) == 1 and codes_of([as_text(positive)], levels)[0] < 0
        code = len(levels) if is_absent else find_class(positive, levels)
        label = positive if is_absent else levels[code]
        is_risk = system.link == "logistic" or (output.range[0] >= 0 and output.range[1] <= 1)
        return cls(np.where(found < 0, np.nan, found == code), (f"not {label}", label), 1, is_risk)

    def targets(self, rows: Bools) -> Floats:
        """Give what the system's outputs should have been in some rows: a column for each."""
        values = self.values[rows][:, None]
        if not self.classes:
            return values
        about = range(len(self.classes)) if self.about is None else [self.about]
        return np.asarray(values == np.array(about), dtype=float)

    def beside(self, answers: Floats, rows: Bools, units: Ints, positive: int | None) -> HeldOut:
        """Pair some rows' outcomes with the system's answers for them."""
        actual, positions = self.values[rows], np.flatnonzero(rows)
        where = positions, np.zeros_like(positions), units
        if not self.classes:
            predicted = answers[:, self.about or 0]
            return HeldOut(*where, actual, predicted, answers[:, :0], False, (), None)
        chances = answers.clip(0, 1) if self.is_risk else answers  # a formula can stray beyond
        if answers.shape[1] == 1:
            chances = np.hstack([1 - chances, chances][:: 1 if self.about else -1])
        codes, decided = actual.astype(np.int64), decide(chances, positive)
        return HeldOut(*where, codes, decided, chances, self.is_risk, self.classes, positive)


def _label(output: Hashable) -> str:
    """Give the class that an output is named for: "yes" for "died=yes"."""
    return str(output).rpartition("=")[2]


def _output_for(target: str, system: FuzzySystem) -> int:
    names = [output.name for output in system.outputs]
    if len(names) == 1:
        return 0
    if not (found := match_labels(names, [target])):
        raise InputError(f"The model predicts {first_few(names)}. Name the target as one of them.")
    return names.index(found[target])
