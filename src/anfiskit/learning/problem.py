"""The one description of a learning task that every solver takes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, Literal

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import InputError, count_of
from anfiskit.fuzzy import Category, Column, FuzzySystem, Input, Output, OutputTerm
from anfiskit.fuzzy.variables import with_mean_memberships, with_terms
from anfiskit.learning.arrangement import Arrangement, arrange, blocks_of
from anfiskit.learning.rows import Rows
from anfiskit.learning.scaling import Units, by_column, require_moderate, summarise
from anfiskit.learning.variables import category_input, consequent_columns, numeric_input

Loss = Literal["squared", "logistic"]

_ROWS_FOR_MEANS = 20_000


@dataclass(frozen=True)
class Problem:
    """What is to be learned, and from what. Make one with `build`.

    Attributes
    ----------
    rows : Rows
        Distinct rows, fold after fold, and shuffled within each.
    fold_starts : tuple of int
        Where each fold begins, and the last ends. In time order, the last fold is the latest.
    unit_weight : float
        The weight that counts as one observation. Copying a table adds no observations.
    validation : Rows, optional
        Rows that judge training and take no part in it.
    inputs, given_inputs : tuple of Input or Category
        The inputs, as yet without terms, in the learner's units and in the user's.
    outputs : tuple of Output
        In the user's units, as yet without terms.
    premise : tuple of int
        The inputs that clauses may test.
    gaps : tuple of int
        The inputs that are missing in some training or validation rows.
    columns : tuple of Column
        What consequents may have slopes for.
    prior : array, shape (outputs, 1, 1 + columns)
        The coefficients that consequents shrink towards.
    penalty : float, optional
        The ridge penalty. If it is None, the folds choose one.
    shared_penalty : float, optional
        Consequents are one shared linear model, which has this penalty, plus each rule's own
        departure from it. Infinity leaves no shared model, and None lets the folds choose.
    """

    rows: Rows
    fold_starts: tuple[int, ...]
    unit_weight: float
    validation: Rows | None
    loss: Loss
    inputs: tuple[Input | Category, ...]
    given_inputs: tuple[Input | Category, ...]
    outputs: tuple[Output, ...]
    premise: tuple[int, ...]
    gaps: tuple[int, ...]
    columns: tuple[Column, ...]
    prior: Floats
    penalty: float | None
    shared_penalty: float | None
    input_units: Units
    output_units: Units
    bounded: bool
    exchangeable: bool  # no groups and no time order
    seed: int

    @classmethod
    def build(
        cls,
        X: Floats,
        y: Floats,
        *,
        names: Sequence[str],
        outputs: Sequence[str],
        levels: Mapping[int, Sequence[str]] | None = None,
        loss: Loss = "squared",
        weights: Floats | None = None,
        consequent: Sequence[int] | None = None,
        groups: Any = None,
        time: Any = None,
        validation: tuple[Floats, Floats] | None = None,
        penalty: float | None = None,
        shared_penalty: float | None = None,
        scale: bool = True,
        bounded: bool = True,
        seed: int = 0,
    ) -> "Problem":
        """Arrange and scale a table. The arrays given are left unchanged.

        `X` has NaN for missing, and a level's index in the columns that `levels` lists. For the
        logistic loss, `y` is 0 or 1 in one column, or in a column for each class. `consequent`
        picks the inputs that may have slopes, all by default.
        """
        levels, y = levels or {}, y.reshape(len(y), -1)
        rows, arrangement = _arranged(X, y, weights, groups, time, loss, seed)
        of_X, of_y = summarise(rows.X, rows.weights), summarise(rows.y, rows.weights)
        if not scale:
            require_moderate(of_X, names)
            require_moderate(of_y, outputs)
        given = tuple(
            category_input(name, levels[j], rows.X[:, j], rows.weights)
            if j in levels
            else numeric_input(name, of_X, j, bounded)
            for j, name in enumerate(names)
        )
        in_units = Units.standard(of_X, list(levels)) if scale else Units.unchanged(len(names))
        scales_y = scale and loss != "logistic"
        out_units = Units.standard(of_y) if scales_y else Units.unchanged(y.shape[1])
        in_units.convert(rows.X)
        out_units.convert(rows.y)

        varies = of_X.high > of_X.low
        sloped = range(len(names)) if consequent is None else consequent
        has_gaps = np.any([np.isnan(run).any(axis=1) for _, run in by_column(rows.X)], axis=0)
        columns = consequent_columns(given, sloped, varies, has_gaps, rows)
        prior = np.zeros((y.shape[1], 1, 1 + len(columns)))
        if penalty is None and not scales_y:
            prior[:, 0, 0] = _best_constant(of_y.mean, loss)

        held = None
        if validation is not None:
            X_held, y_held = (np.array(table, float, order="C") for table in validation)
            if y_held.size != len(X_held) * y.shape[1] or len(y_held) != len(X_held):
                raise InputError(  # the kernels check no bounds
                    f"validation_data has {count_of(len(X_held), 'row')}, so its targets need the "
                    f"shape {len(X_held), y.shape[1]}, not {y_held.shape}."
                )
            y_held = out_units.convert(y_held.reshape(len(y_held), -1))
            held = Rows(in_units.convert(X_held), y_held, np.ones(len(y_held)))
            has_gaps |= np.isnan(held.X).any(axis=0)
        ranges = zip(outputs, of_y.low.tolist(), of_y.high.tolist(), strict=True)
        return cls(
            rows=rows,
            fold_starts=arrangement.fold_starts,
            unit_weight=float(rows.weights.sum()) / arrangement.n_effective,
            validation=held,
            loss=loss,
            inputs=tuple(in_units.learner_input(j, variable) for j, variable in enumerate(given)),
            given_inputs=given,
            outputs=tuple(Output(name, (low, high), ()) for name, low, high in ranges),
            premise=tuple(np.flatnonzero(varies).tolist()),
            gaps=tuple(np.flatnonzero(has_gaps).tolist()),
            columns=columns,
            prior=prior,
            penalty=penalty,
            shared_penalty=np.inf if penalty is not None and not shared_penalty else shared_penalty,
            input_units=in_units,
            output_units=out_units,
            bounded=bounded,
            exchangeable=groups is None and time is None,
            seed=seed,
        )

    @property
    def folds(self) -> list[Rows]:
        """The validation splits: five, unless there are too few rows, groups or times."""
        return [self.rows.take(slice(*ends)) for ends in pairwise(self.fold_starts)]

    @property
    def n_observed(self) -> float:
        """How many independent observations the rows are worth."""
        return self._total_weight / self.unit_weight

    @cached_property
    def _total_weight(self) -> float:
        return float(self.rows.weights.sum())

    def holding_out(self) -> "Problem":
        """Turn the last fold into validation rows, unless there are some, or no fold to spare."""
        if self.validation is not None or len(self.fold_starts) < 4:
            return self
        rows = self.rows.take(slice(self.fold_starts[-2]))
        return replace(
            self, rows=rows, fold_starts=self.fold_starts[:-1], validation=self.folds[-1]
        )

    def sample(self, most: int) -> "Problem":
        """Keep about `most` rows, at random, from every fold alike."""
        if len(self.rows.X) <= most:
            return self
        step = -(-len(self.rows.X) // most)
        kept = [np.arange(start, stop, step) for start, stop in pairwise(self.fold_starts)]
        starts = (0, *np.cumsum([len(fold) for fold in kept]).tolist())
        return replace(self, rows=self.rows.take(np.concatenate(kept)), fold_starts=starts)

    def with_columns(self, kept: Sequence[bool] | Bools) -> "Problem":
        """Let consequents have slopes for only the marked columns."""
        columns = tuple(compress(self.columns, kept))
        return replace(self, columns=columns, prior=self.prior[:, :, [True, *kept]])

    def one_rule(self) -> FuzzySystem:
        """Make the skeleton of one rule that always fires."""
        return self.skeleton({}, np.zeros((1, len(self.inputs)), np.int64))

    def typical(self, j: int, variable: Input | Category) -> Input | Category:
        """Give the j-th input's terms their mean memberships, for use where it is missing."""
        X, _, weights = self._sample_for_means
        return with_mean_memberships(variable, X[:, j], weights) if variable.terms else variable

    def with_typical_gaps(self, system: FuzzySystem) -> FuzzySystem:
        """Do that for the inputs that have gaps here, which are all that training needs."""
        inputs = (self.typical(j, v) if j in self.gaps else v for j, v in enumerate(system.inputs))
        return replace(system, inputs=tuple(inputs)) if self.gaps else system

    @cached_property
    def _sample_for_means(self) -> Rows:
        return self.sample(_ROWS_FOR_MEANS).rows

    def skeleton(self, terms: Mapping[int, Sequence[Any]], antecedents: Any) -> FuzzySystem:
        """Make a rule base from terms in the learner's units. Its rules conclude nothing yet."""
        inputs = [
            with_terms(variable, terms[j]) if j in terms else variable
            for j, variable in enumerate(self.inputs)
        ]
        unknown = (OutputTerm("unknown", 0.0),)
        outputs = tuple(Output(output.name, output.range, unknown) for output in self.outputs)
        consequents = np.ones((len(antecedents), len(outputs)), np.int64)
        return self.with_typical_gaps(FuzzySystem(tuple(inputs), outputs, antecedents, consequents))

    def loss_of(self, outputs: Floats) -> float:
        """Return the summed loss of outputs for the rows, as the kernels count it."""
        _, y, weights = self.rows
        if self.loss == "squared":
            return float((weights @ np.square(outputs - y)).sum() / 2)
        rivals = np.logaddexp.reduce(outputs, axis=1, initial=0 if y.shape[1] == 1 else -np.inf)
        return float(weights @ (rivals - (y * outputs).sum(axis=1)))

    def error(self, loss: float, rows: Rows) -> float:
        """Restate a summed loss for people: as RMSE or log loss."""
        total = self._total_weight if rows is self.rows else float(rows.weights.sum())
        mean = max(loss, 0.0) / total
        if self.loss == "logistic":
            return mean
        return self._target_unit * math.sqrt(2 * mean / len(self.outputs))

    @cached_property
    def _target_unit(self) -> float:
        return math.hypot(*self.output_units.scale.tolist()) / math.sqrt(len(self.outputs))


def _arranged(
    X: Floats, y: Floats, weights: Floats | None, groups: Any, time: Any, loss: Loss, seed: int
) -> tuple[Rows, Arrangement]:
    if weights is None:
        weights = np.broadcast_to(1.0, len(X))
    elif not (kept := weights > 0).all():
        groups, time = (None if by is None else np.asarray(by)[kept] for by in (groups, time))
        X, y, weights = X[kept], y[kept], weights[kept]
    blocks = blocks_of(groups, time, weights, seed)
    found = arrange(X, y, weights, blocks=blocks, stratify=loss == "logistic", seed=seed)
    X, y = (np.asarray(table.take(found.sources, axis=0), float) for table in (X, y))
    return Rows(X, y, found.weights), found


def _best_constant(mean: Floats, loss: Loss) -> Floats:
    if loss != "logistic":
        return mean
    rate = mean.clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(rate) - (np.log(1 - rate) if len(rate) == 1 else np.log(rate).mean()))
