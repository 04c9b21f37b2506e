"""Score a table's rows with any model, a chunk at a time."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning, InputError, first_few
from anfiskit.fuzzy.rows import as_matrix
from anfiskit.tables.columns.classes import find_class
from anfiskit.tables.columns.kinds import find_column
from anfiskit.tables.columns.values import (
    Reading,
    match_inputs,
    read_columns,
    read_groups,
)
from anfiskit.tables.reading.cells import fold
from anfiskit.tables.series.lags import Lags
from anfiskit.tables.series.timelines import times_of
from anfiskit.workflows.models import Model
from anfiskit.workflows.reasons import for_output, nearest_words, reasons
from anfiskit.workflows.tally import Tally


class Predictor:
    """Adds a model's answers to a table, whose rows, order and columns stay as they are.

    The new columns are `prediction`; `probability_<class>` for a classifier, or `lower` and
    `upper` for a regressor; `word`, the nearest output term, for rules that an expert named; and
    on request `reasons`, `inferred_share` and `drivers`. With several outputs, each name ends in
    the output's. A name that the table already has gets a number.

    Parameters
    ----------
    model : fitted estimator or FuzzySystem
    inputs : sequence of str
        The columns for the model's inputs, in order. By default they are found by name.
    explain : bool
        Add each row's leading rules with their shares, the share from inferred rules and, where
        rules conclude formulas, the inputs that move the answer most.
    positive : label, optional
        The class that `threshold` is about. Of two, the default is the model's own.
    threshold : float, optional
        Predict the positive class from this probability up. For a bare system, it adds
        `above_threshold`.
    level : float
        The chance that a regressor's interval holds the truth.
    date_format : str, optional
        For the time that lags go by, if this table writes it unlike the training table.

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
        explain: bool = False,
        positive: Hashable | None = None,
        threshold: float | None = None,
        level: float = 0.9,
        date_format: str | None = None,
    ) -> None:
        self._model = Model.of(model)
        if date_format and (lags := self._model.lags):
            self._model = replace(self._model, lags=replace(lags, date_format=date_format))
        self.added: tuple[str, ...] = ()
        self._inputs, self._explain, self._level = inputs, explain, level
        self._threshold = threshold
        self._positive = _positive(self._model, positive, threshold)
        self._tally = Tally()

    @property
    def n_rows(self) -> int:
        """The rows scored so far."""
        return self._tally.n_rows

    @property
    def notices(self) -> tuple[str, ...]:
        """The messages of the last table's warnings."""
        return tuple(self._tally.warnings(self._model).values())

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """Score a whole table."""
        (scored,) = self.stream([table])
        return scored

    def stream(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Score a table in chunks, and warn once at its end. Lags need the table in one piece."""
        self._tally = Tally()
        for chunk in _joined(chunks) if self._model.lags else chunks:
            with warnings.catch_warnings(action="ignore", category=AnfisWarning):
                scored = self._score(chunk)
            yield scored
        for category, message in self._tally.warnings(self._model).items():
            warnings.warn(message, category, stacklevel=2)

    def read_inputs(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table's rows as the model takes them, under its inputs' names."""
        model, table = self._model, table.rename(columns=str)
        if model.lags:
            return _lagged_inputs(table.reset_index(drop=True), model, model.lags, self._inputs)
        return _read_as(table, model.readings(), self._inputs)

    def _score(self, chunk: pd.DataFrame) -> pd.DataFrame:
        model, X = self._model, self.read_inputs(chunk)
        matrix = as_matrix(X, model.system.inputs)
        answers = model.answers(matrix)
        # The model would fill in a history that is not there with its mean.
        no_history = X.filter(model.lags.names).isna().any(axis=1).to_numpy() if model.lags else []
        answers[no_history] = np.nan
        self._tally.add(model.system, X, answers)

        added = self._classes(answers) if model.classes else self._numbers(X, answers)
        added |= nearest_words(model, matrix, answers)
        if self._explain:
            added |= reasons(model, matrix, answers)
        taken = {fold(name) for name in chunk}
        new = pd.DataFrame({_free_name(name, taken): values for name, values in added.items()})
        new.iloc[no_history] = np.nan
        self.added = tuple(new.columns)
        return pd.concat([chunk, new.set_axis(chunk.index)], axis=1)

    def _classes(self, answers: Floats) -> dict[str, ArrayLike]:
        classes = self._model.classes
        chances = answers.clip(0, 1)  # an expert's formula can stray beyond
        if answers.shape[1] == 1:
            chances = np.where(np.arange(2) == self._model.positive, chances, 1 - chances)
        ranked = chances.copy()
        if self._threshold is not None:
            ranked[:, self._positive] = np.where(
                chances[:, self._positive] >= self._threshold, 2, -1
            )
        decided = np.where(np.isnan(chances).any(axis=1), len(classes), ranked.argmax(axis=1))
        by_class = {f"probability_{label}": chances[:, k] for k, label in enumerate(classes)}
        return {
            "prediction": pd.Series([*classes, None], dtype=object).to_numpy()[decided],
            **by_class,
        }

    def _numbers(self, X: pd.DataFrame, answers: Floats) -> dict[str, ArrayLike]:
        system, estimator = self._model.system, self._model.estimator
        columns = {"prediction": answers}
        if estimator is not None and len(X):
            ends = estimator.predict_interval(X, level=self._level).reshape(*answers.shape, 2)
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
            f"Say which of {first_few(model.classes)} the threshold is for: --positive."
        )
    return model.positive or 0


def _joined(chunks: Iterable[pd.DataFrame]) -> list[pd.DataFrame]:
    parts = list(chunks)
    whole = pd.concat(parts)
    whole.attrs = parts[0].attrs
    return [whole]


def _lagged_inputs(
    table: pd.DataFrame, model: Model, lags: Lags, given: Sequence[str]
) -> pd.DataFrame:
    names = [variable.name for variable in model.system.inputs]
    readings = [Reading(name, None, tuple(codes)) for name, codes in lags.columns.items()]
    readings += [r for r in model.readings() if r.column not in lags.names]
    values = _read_as(table, readings, given)
    groups = read_groups(table[find_column(table, lags.group)]) if lags.group else None
    time = times_of(table[find_column(table, lags.time)], lags.date_format) if lags.time else None
    return lags.past(values, groups, time).join(values)[names]


def _read_as(table: pd.DataFrame, readings: list[Reading], given: Sequence[str]) -> pd.DataFrame:
    """Read the table's own columns, and return them under the model's names."""
    names = [reading.column for reading in readings]
    found = match_inputs(names, table, given)
    own = [replace(reading, column=c) for reading, c in zip(readings, found, strict=True)]
    return pd.DataFrame(read_columns(table, own)).set_axis(names, axis=1)


def _free_name(name: str, taken: set[str]) -> str:
    candidates = (name if n == 1 else f"{name}_{n}" for n in count(1))
    return next(candidate for candidate in candidates if fold(candidate) not in taken)
