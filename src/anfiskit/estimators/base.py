"""What the regressor and the classifier share: reading a table, and learning from it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from anfiskit.arrays import Floats
from anfiskit.display import DisplayedWhenFitted
from anfiskit.errors import InputError
from anfiskit.estimators.columns import (
    LevelOrder,
    TrainingTable,
    by_rows,
    declared_columns,
    finite_matrix,
    missing_codes,
    reading_by,
    require_known,
)
from anfiskit.estimators.learners import train
from anfiskit.estimators.settings import MATLAB_SETTINGS, Settings, check_settings
from anfiskit.fuzzy import Explanation, FuzzySystem
from anfiskit.fuzzy.rows import schema_of
from anfiskit.fuzzy.threads import own_threads
from anfiskit.fuzzy.variables import require_unique
from anfiskit.learning import Learned
from anfiskit.learning.problem import Loss
from anfiskit.model_selection.parallel import Progress
from anfiskit.tables.frames import Table, as_pandas, keeping_types
from anfiskit.tables.schema import ColumnSchema, Encoded, Schema
from anfiskit.tables.spelling import level_key, name_key

if TYPE_CHECKING:
    import pandas as pd


class ANFISEstimator(Settings, DisplayedWhenFitted, BaseEstimator, ABC):
    """The base of `ANFISRegressor`, which documents the settings, and `ANFISClassifier`."""

    system_: FuzzySystem
    schema_: Schema
    start_: FuzzySystem
    history_: dict[str, Floats]
    n_iter_: int
    alpha_: float
    effect_errors_: dict[str, tuple[list[Any], Floats]] | None = None  # version 1 files have none
    n_features_in_: int

    @classmethod
    def matlab(cls, **overrides: Any) -> Self:
        """Return an estimator with the settings of MATLAB's `anfis`, but for those given."""
        return cls(**MATLAB_SETTINGS | overrides)

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        validation_data: tuple[Table, ArrayLike] | None = None,
        schema: Schema | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn the rules.

        Parameters
        ----------
        X : data frame or array, shape (n_rows, n_inputs)
        y : array, shape (n_rows,) or (n_rows, n_targets)
            Numbers for a regressor, and one column of labels of any type for a classifier.
        sample_weight : array, shape (n_rows,), optional
            A weight of 2 is the same as giving the row twice.
        groups, time : array, shape (n_rows,), optional
            Every internal split keeps a group whole, and holds out whole stretches of time.
        validation_data : (X, y), optional
            Rows that take no part in training. Their error is recorded at each iteration, and
            the model kept is that with the least.
        schema : Schema, optional
            How the columns are read, where that is already decided, as by `prepare`. It takes the
            place of `categorical`, `missing_values` and the search for outliers.
        progress : callable, optional
            Gets the iterations done and the most that there may be. Raise from it to cancel.
        """
        # If this fit fails, the old rules must not answer under the new columns and classes.
        self.__dict__.pop("system_", None)
        check_settings(self)
        X = self._checked_table(X, y := as_pandas(y))
        target, known, weights = self._read_target(y, _weights(sample_weight, len(X)))
        if (given := schema) is None:
            schema = replace(target, inputs=self._input_columns(X, weights))
        else:
            pairs = zip(target.targets, given.targets, strict=True)
            targets = tuple(own.with_codes(other.missing_codes) for own, other in pairs)
            schema = replace(target, inputs=given.inputs, targets=targets, lags=given.lags)
        matrix = finite_matrix(self._aligned(X, schema, checked=True), schema)
        groups, time = _per_row("groups", groups, len(X)), _per_row("time", time, len(X))
        table = TrainingTable(schema, matrix, known, weights, groups, time)
        if not (self.keep_outliers or given):
            table = table.without_outliers()
        self._learn(table, validation_data, progress)
        return self

    def explain(self, X: Table) -> Explanation:
        """Say, for each row, which rules fired, how much, and what each concluded."""
        rows = self._rows(X)
        return self.system_.explain(rows)

    def effect(self, name: str) -> "pd.DataFrame":
        """Trace an input's `effect` along each `value`, as `FuzzySystem.effect` does.

        Learned additive rules add `lower` and `upper`, a pointwise 95% band. It is the posterior
        of a smooth curve, so it has width even where no rule acts.
        """
        check_is_fitted(self)
        curve = self.system_.effect(name)
        if name not in (known := self.effect_errors_ or {}):
            return curve
        values, errors = known[name]
        at = curve["value"].to_numpy()[: len(curve) // errors.shape[1]]
        if isinstance(values[0], str):
            errors = errors[[values.index(level) for level in at]].T
        else:
            errors = np.array([np.interp(at, values, column) for column in errors.T])
        reach = 1.96 * errors.ravel()
        return curve.assign(lower=curve["effect"] - reach, upper=curve["effect"] + reach)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "system_")

    @abstractmethod
    def _read_target(self, y: Any, weights: Floats | None) -> tuple[Schema, Floats, Floats | None]:
        """Return a schema with no inputs yet, the targets as columns, and the rows' weights."""

    @abstractmethod
    def _read_held_target(self, y: Any, outputs: list[str]) -> Floats:
        """Read the validation rows' targets as the training rows' were."""

    @abstractmethod
    def _loss(self, system: FuzzySystem | None, outputs: list[str]) -> Loss:
        """Choose the loss. That of a system to tune must keep its meaning."""

    def _calibrate(self, learned: Learned, levels: Mapping[int, Sequence[str]]) -> None:
        """Keep whatever else the estimator needs from a fit."""

    def _checked_table(self, X: Table, y: ArrayLike) -> Any:
        """Check the shapes, note the columns' names, and return a frame or an array."""
        if isinstance(X := as_pandas(X), Mapping) and not hasattr(X, "shape"):
            import pandas as pd

            X = pd.DataFrame(X)
        if hasattr(X, "iloc") and X.ndim == 2:
            require_unique(names := list(map(str, X.columns)), "names of the columns")
            if list(X.columns) != list(range(len(names))) and isinstance(self.partition, str):
                X = X.set_axis(names, axis=1)  # labels such as years are names too
            if 0 in X.shape:
                raise InputError(f"X needs at least one row and one column, but is {X.shape}.")
        else:
            X = self._checked_array(X)
        validate_data(self, X, y, skip_check_array=True)
        check_consistent_length(X, y if hasattr(y, "__len__") else np.asarray(y))
        return X

    def _checked_array(self, X: Table) -> Any:
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f":
            return X  # scikit-learn's check would be a large part of a small fit
        return check_array(keeping_types(X), dtype=None, ensure_all_finite=False, estimator=self)

    def _input_columns(self, X: Any, weights: Floats | None) -> tuple[ColumnSchema, ...]:
        names = list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])]))
        codes = missing_codes(self.missing_values, names)
        if not isinstance(self.partition, FuzzySystem):
            return declared_columns(X, names, weights, self.categorical, codes)
        expert = schema_of(self.partition.inputs)
        names = names if hasattr(self, "feature_names_in_") else expert.names
        by_name = {name_key(name): codes[j] for j, name in enumerate(names) if j in codes}
        return tuple(c.with_codes(by_name.get(name_key(c.name), ())) for c in expert.inputs)

    def _learn(self, table: TrainingTable, validation: Any, progress: Progress | None) -> None:
        schema, partition = table.schema, self.partition
        outputs = _output_names(schema)
        loss = self._loss(None if isinstance(partition, str) else partition, outputs)
        if not isinstance(partition, str):
            partition = _facing(reading_by(partition, schema), outputs)
        # Classes and levels are learned in an order that their names have no say in.
        order, tuning = np.arange(len(outputs)), isinstance(partition, FuzzySystem)
        if len(schema.classes) > 2 and not tuning:
            numbers = [j for j, column in enumerate(schema.inputs) if column.levels is None]
            order = by_rows(table.y[:, 0], len(order), table.X[:, numbers[:3]], table.weights)

        def encoded(y: Floats) -> Floats:
            classes = order if schema.positive is None else [schema.positive]
            return np.equal(y, classes).astype(float) if schema.classes else y

        y = encoded(table.y)
        levels = LevelOrder(table, y, keep=tuning)
        if validation is not None:
            is_pair = isinstance(validation, tuple | list) and len(validation) == 2
            if not is_pair or not np.size(validation[1]):
                raise InputError("validation_data must be a pair (X, y), with at least one row.")
            held = finite_matrix(self._aligned(validation[0], schema), schema)
            targets = self._read_held_target(as_pandas(validation[1]), outputs)
            validation = levels.recoded(held), encoded(targets)
        data = {
            "names": schema.names,
            "outputs": [outputs[k] for k in order.tolist()],
            "levels": levels.levels,
            "loss": loss,
            "weights": table.weights,
            "groups": table.groups,
            "time": table.time,
            "validation": validation,
            "seed": _seed(self.random_state),
        }
        with own_threads(self.n_jobs):
            learned = train(self, partition, levels.recoded(table.X), y, data, progress)
            system, start = (
                _reordered(reading_by(found, schema), np.argsort(order).tolist())
                for found in (learned.system, learned.start)
            )
            self._calibrate(learned._replace(system=system), levels.levels)
        self.schema_ = schema.summarising(table.X, table.y)
        self.system_, self.start_ = system, start
        self.history_ = {name: np.array(values) for name, values in learned.history.items()}
        self.n_iter_ = len(self.history_.get("train", ()))
        self.alpha_, self.effect_errors_ = learned.penalty, learned.effect_errors

    def _rows(self, X: Table) -> Encoded:
        check_is_fitted(self)
        return Encoded(self.schema_.read(self._aligned(X, self.schema_)))

    def _aligned(self, X: Table, schema: Schema, checked: bool = False) -> Table:
        """Return rows that the schema reads rightly: by name, or else in order."""
        X, names = as_pandas(X), getattr(self, "feature_names_in_", None)
        if isinstance(X, Encoded):
            return X
        if names is not None and (hasattr(X, "columns") or isinstance(X, Mapping)):
            return X
        if hasattr(X, "iloc") and X.ndim == 2:
            X = X.set_axis(range(X.shape[1]), axis=1)
            validate_data(self, X, reset=False, skip_check_array=True)
            return X.to_numpy(dtype=None if X.dtypes.nunique() == 1 else object)
        if not checked:
            X = self._checked_array(X)
            validate_data(self, X, reset=False, skip_check_array=True)
        if names is None or list(names) == schema.names:
            return X
        return dict(zip(names, X.T, strict=True))


def output_key(name: str) -> str:
    """Return what an output is about: "died" for "Died", and for "outcome=died"."""
    return level_key(name.rpartition("=")[2])


def _output_names(schema: Schema) -> list[str]:
    if not schema.classes:
        return [target.name for target in schema.targets]
    (target,) = schema.targets
    names = [f"{target.name}={level}" for level in target.levels or ()]
    return names if schema.positive is None else [names[schema.positive]]


def _facing(system: FuzzySystem, targets: Sequence[str]) -> FuzzySystem:
    """Order a system's outputs as the targets, if their names match."""
    places = {output_key(output.name): k for k, output in enumerate(system.outputs)}
    order = [places.get(output_key(name), -1) for name in targets]
    return _reordered(system, order) if sorted(order) == list(range(len(order))) else system


def _reordered(system: FuzzySystem, order: list[int]) -> FuzzySystem:
    if order == sorted(order):
        return system
    outputs = tuple(system.outputs[k] for k in order)
    return replace(system, outputs=outputs, consequents=system.consequents[:, order])


def _weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight needs the shape ({n_rows},), not {weights.shape}.")
    require_known(~np.isfinite(weights), "sample_weight")
    if (weights < 0).any() or not weights.any():
        raise InputError("A sample weight cannot be negative, and they cannot all be zero.")
    return weights


def _per_row(name: str, values: ArrayLike | None, n_rows: int) -> Any:
    if values is None:
        return None
    import pandas as pd

    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise InputError(f"{name} needs one value for each of the {n_rows:,} rows.")
    if name == "time":
        require_known(pd.isna(array), "time")
        if pd.api.types.infer_dtype(array) == "string":
            raise InputError("time holds text, which has no sure order. Convert it to dates.")
    return array


def _seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer) and random_state >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
