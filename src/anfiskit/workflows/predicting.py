"""Score a table's rows with any model, a chunk at a time."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import AnfisWarning, InputError, first_few
from anfiskit.notices import Option
from anfiskit.tables.columns.classes import find_class
from anfiskit.tables.columns.ranges import mostly_far, outside_range
from anfiskit.tables.columns.values import match_inputs, parse_missing_codes
from anfiskit.tables.frames import Table, as_pandas
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.reading.numbers import offering_missing
from anfiskit.tables.schema import (
    ColumnSchema,
    Schema,
    class_probabilities,
    decide,
    read_matrix,
    warn_of_unseen,
)
from anfiskit.tables.spelling import fold
from anfiskit.workflows.models import Model
from anfiskit.workflows.reasons import for_output, nearest_words, reasons
from anfiskit.workflows.warning_counter import WarningCounter

Unseen = dict[str, dict[str, int]]


class Predictor:
    """Adds a model's answers to a table, whose rows, order and columns stay as they are.

    The new columns are `prediction`; `probability_<class>` for a classifier, or `lower` and
    `upper` for a regressor; `word`, the nearest output term, for rules that an expert named;
    `outside_range`, the inputs that lie outside a fitted model's training range; and
    on request `reasons`, `inferred_share`, `drivers`, `baseline` and `effect_<input>`. With several
    outputs, each name ends in the output's. A name that the table already has gets a number.

    Parameters
    ----------
    model : fitted estimator or FuzzySystem
    inputs : sequence of str
        The columns for the model's inputs, in order. By default they are found by name.
    missing : sequence of str
        Further values that mean missing in this table, each as "glucose=<40".
    explain : bool
        Add each row's leading rules, the share from inferred rules, and each input's effect.
    positive : label, optional
        The class that `threshold` is about. Of two, the default is the model's own.
    threshold : float, optional
        Predict the positive class from this probability up. The default is the model's own. For a
        bare system, it adds `above_threshold`.
    level : float
        The chance that a regressor's interval holds the truth.
    date_format : str, optional
        For the time that lags go by, if this table writes it unlike the training table.
    allow_outside : bool
        Score a table even if one of its inputs is mostly far outside the training range.

    Attributes
    ----------
    added : tuple of str
        The new columns' names, once a chunk has been scored.
    n_rows : int
    notices : tuple of str
        What the last table drew warnings for, counted over all of its chunks.

    Examples
    --------
    >>> from anfiskit import FuzzySystem
    >>> system = FuzzySystem.from_text('''
    ... input age in [0, 100]
    ...   old = ramp_up(40, 60)
    ... output risk in [0, 1]
    ...   low = 0.1
    ...   high = 0.9
    ... if age is not old then risk is low
    ... if age is old then risk is high
    ... ''')
    >>> Predictor(system).predict(pd.DataFrame({"Age": [30, 55]}))
       Age  prediction  word
    0   30         0.1   low
    1   55         0.7  high
    """

    def __init__(
        self,
        model: object,
        *,
        inputs: Sequence[str] = (),
        missing: Sequence[str] = (),
        explain: bool = False,
        positive: Hashable | None = None,
        threshold: float | None = None,
        level: float = 0.9,
        date_format: str | None = None,
        allow_outside: bool = False,
    ) -> None:
        self._model = Model.of(model)
        self.added: tuple[str, ...] = ()
        self._inputs, self._missing, self._explain, self._level = inputs, missing, explain, level
        self._date_format, self._allow_outside = date_format, allow_outside
        self._positive = _positive(self._model, positive, threshold)
        is_own = threshold is None and self._positive == self._model.positive
        self._threshold = self._model.threshold if is_own else threshold
        self._counter = WarningCounter(self._model)

    @property
    def n_rows(self) -> int:
        """The rows scored so far."""
        return self._counter.n_rows

    @property
    def notices(self) -> tuple[str, ...]:
        """The messages of the last table's warnings."""
        return tuple(notice for notice, _ in self._counter.warnings())

    def predict(self, table: Table) -> pd.DataFrame:
        """Score a whole table."""
        (scored,) = self.stream([table])
        return scored

    def stream(self, chunks: Iterable[Table]) -> Iterator[pd.DataFrame]:
        """Score a table in chunks, and warn once at its end. Lags need the table in one piece."""
        self._counter, frames = WarningCounter(self._model), map(as_pandas, chunks)
        for chunk in [pd.concat(frames)] if self._model.schema.lags else frames:
            with warnings.catch_warnings(action="ignore", category=AnfisWarning):
                scored = self._score(chunk)
            yield scored
        for notice, category in self._counter.warnings():
            warnings.warn(notice, category, stacklevel=2)

    def read_inputs(self, table: Table) -> pd.DataFrame:
        """Return a table's rows as the model takes them. An unknown level is missing."""
        matrix, unseen = self.read(table := as_pandas(table))
        warn_of_unseen(unseen)
        return self._model.schema.frame(matrix, table.index)

    def read(self, table: pd.DataFrame) -> tuple[Floats, Unseen]:
        """Return a table's rows as the system's matrix, and count each unknown level."""
        schema, table = self._model.schema, table.rename(columns=str)
        if not (lags := schema.lags):
            return self._read_columns(table, schema)
        table = table.reset_index(drop=True)
        series = [ColumnSchema(name).with_codes(codes) for name, codes in lags.columns.items()]
        sources = Schema((*series, *(c for c in schema.inputs if c.name not in lags.names)))
        matrix, unseen = self._read_columns(table, sources)
        values = origin_of(table).attach(sources.frame(matrix))
        groups, time = lags.places(table, self._date_format)
        return schema.read(lags.past(values, groups, time).join(values)), unseen

    def _read_columns(self, table: pd.DataFrame, schema: Schema) -> tuple[Floats, Unseen]:
        """Read the table's own columns for the schema's inputs."""
        codes = parse_missing_codes(table, self._missing)
        found = dict(
            zip(match_inputs(schema.names, table, self._inputs), schema.inputs, strict=True)
        )
        own = [replace(c, name=name).with_codes(codes.get(name, ())) for name, c in found.items()]
        try:
            matrix, unseen = read_matrix(table, own)
        except InputError as error:
            raise InputError(offering_missing(error.notice)) from None
        return matrix, {found[name].name: levels for name, levels in unseen.items()}

    def _score(self, chunk: pd.DataFrame) -> pd.DataFrame:
        model, (matrix, unseen) = self._model, self.read(chunk)
        if not (self.n_rows or self._allow_outside):
            _refuse_far_inputs(model, matrix)
        answers, names = model.answers(matrix), model.schema.names
        # The model would fill in a history that is not there with its mean.
        lagged = np.isin(names, model.schema.lags.names if model.schema.lags else [])
        answers[no_history := np.isnan(matrix[:, lagged]).any(axis=1)] = np.nan
        ranges = model.training_ranges.items()
        outside = {names[j]: outside_range(matrix[:, j], *ends) for j, ends in ranges}
        self._counter.add(matrix, answers, outside, unseen)

        added = self._classes(answers) if model.classes else self._numbers(matrix, answers)
        added |= nearest_words(model, matrix, answers)
        if outside:
            added["outside_range"] = _marks(outside, len(matrix))
        if self._explain:
            added |= reasons(model, matrix, answers)
        taken = {fold(name) for name in chunk}
        new = pd.DataFrame({_free_name(name, taken): values for name, values in added.items()})
        if no_history.any():
            new.iloc[no_history] = np.nan
        self.added = tuple(new.columns)
        return pd.concat([chunk, new.set_axis(chunk.index)], axis=1)

    def _classes(self, answers: Floats) -> dict[str, ArrayLike]:
        classes = self._model.classes
        chances = class_probabilities(answers, self._model.positive)
        decided = decide(chances, self._positive, self._threshold)
        decided[np.isnan(chances[:, 0])] = -1
        by_class = {f"probability_{label}": chances[:, k] for k, label in enumerate(classes)}
        return {"prediction": pd.Series(classes).array.take(decided, allow_fill=True), **by_class}

    def _numbers(self, matrix: Floats, answers: Floats) -> dict[str, ArrayLike]:
        system, columns = self._model.system, {"prediction": answers}
        if self._model.estimator is not None:
            ends = self._model.intervals(matrix, answers, self._level)
            columns |= {"lower": ends[..., 0], "upper": ends[..., 1]}
        added: dict[str, ArrayLike] = {
            for_output(name, system, k): values[:, k]
            for k in range(len(system.outputs))
            for name, values in columns.items()
        }
        if self._threshold is not None:
            above = np.where(answers[:, 0] >= self._threshold, "yes", "no").astype(object)
            added["above_threshold"] = np.where(np.isnan(answers[:, 0]), np.array(None), above)
        return added


def _positive(model: Model, label: Hashable | None, threshold: float | None) -> int:
    """Check the options for a decision, and find the class that they are about."""
    if not model.classes:
        if label is not None or (threshold is not None and len(model.system.outputs) > 1):
            raise InputError("This model predicts numbers, so it has no class to decide on.")
        return 0
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"A threshold is a probability from 0 to 1, not {threshold:g}.")
    if label is not None:
        return find_class(label, model.classes)
    if threshold is not None and model.positive is None:
        raise InputError(
            "Say which of {classes} the threshold is for, with {option}.",
            classes=first_few(model.classes),
            option=Option("positive"),
        )
    return model.positive or 0


def _refuse_far_inputs(model: Model, matrix: Floats) -> None:
    """Refuse inputs in other units. A series, or a model that extrapolates, may leave its range."""
    if model.schema.lags or getattr(model.estimator, "extrapolate", None) == "linear":
        return
    for j, ends in model.training_ranges.items():
        if cause := mostly_far(model.schema.inputs[j].name, matrix[:, j], *ends):
            raise InputError(
                "{cause} Correct it or, to score the table as it is, give {option}.",
                kind=cause.kind,
                cause=cause,
                option=Option("allow_outside", True),
            )


def _marks(outside: dict[str, Bools], n_rows: int) -> Any:
    """Name each row's inputs that are outside their range. Most rows have none."""
    names, marked = np.array(list(outside)), np.array(list(outside.values()))
    rows, codes = marked.any(axis=0), np.zeros(n_rows, np.int64)
    patterns, places = np.unique(marked[:, rows].T, axis=0, return_inverse=True)
    codes[rows] = 1 + places.ravel()
    return pd.Series(["", *("; ".join(names[pattern]) for pattern in patterns)]).array.take(codes)


def _free_name(name: str, taken: set[str]) -> str:
    candidates = (name if n == 1 else f"{name}_{n}" for n in count(1))
    return next(candidate for candidate in candidates if fold(candidate) not in taken)
