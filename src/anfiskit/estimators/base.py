"""What the regressor and the classifier share: settings, reading a table, and learning."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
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
from anfiskit.estimators.settings import MATLAB_SETTINGS, check_settings
from anfiskit.fuzzy import Explanation, FuzzySystem
from anfiskit.fuzzy.rows import schema_of
from anfiskit.fuzzy.threads import own_threads
from anfiskit.fuzzy.variables import require_unique
from anfiskit.learning import Learned
from anfiskit.learning.problem import Loss
from anfiskit.model_selection.parallel import Progress
from anfiskit.optimize import Method
from anfiskit.tables.frames import Table, as_pandas, keeping_types
from anfiskit.tables.schema import ColumnSchema, Encoded, Schema
from anfiskit.tables.spelling import level_key, name_key

if TYPE_CHECKING:
    import pandas as pd

Auto = Literal["auto"]


class ANFISEstimator(DisplayedWhenFitted, BaseEstimator):
    """The base of `ANFISRegressor`, which documents the settings, and `ANFISClassifier`."""

    system_: FuzzySystem
    schema_: Schema
    start_: FuzzySystem
    history_: dict[str, Floats]
    n_iter_: int
    alpha_: float
    effect_errors_: dict[str, tuple[list[Any], Floats]] | None = None  # version 1 files have none
    n_features_in_: int

    def __init__(
        self,
        *,
        partition: str | FuzzySystem = "auto",
        n_terms: int | Sequence[int] = 2,
        n_rules: int | Auto = "auto",
        max_clauses: int = 3,
        monotone: Mapping[str | int, int] | None = None,
        membership: str | Sequence[str] = "auto",
        order: int | Auto = "auto",
        solver: Method = "auto",
        max_iter: int | Auto = "auto",
        alpha: float | Auto = "auto",
        early_stopping: bool | Auto = "auto",
        scale: bool = True,
        extrapolate: Literal["bounded", "linear"] = "bounded",
        radius: float = 0.5,
        step_size: float = 0.01,
        tol: float = 0.0,
        population: int = 25,
        max_evals: int | None = None,
        search: Literal["premise", "all"] = "premise",
        categorical: Iterable[str | int] | None = None,
        missing_values: Mapping[str | int, Any] | None = None,
        keep_outliers: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.partition = partition
        self.n_terms = n_terms
        self.n_rules = n_rules
        self.max_clauses = max_clauses
        self.monotone = monotone
        self.membership = membership
        self.order = order
        self.solver = solver
        self.max_iter = max_iter
        self.alpha = alpha
        self.early_stopping = early_stopping
        self.scale = scale
        self.extrapolate = extrapolate
        self.radius = radius
        self.step_size = step_size
        self.tol = tol
        self.population = population
        self.max_evals = max_evals
        self.search = search
        self.categorical = categorical
        self.missing_values = missing_values
        self.keep_outliers = keep_outliers
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def matlab(cls, **overrides: Any) -> Self:
        """Return an estimator with the settings of MATLAB's `anfis`, but for those given."""
        return cls(**MATLAB_SETTINGS | overrides)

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

    def _calibrate(self, learned: Learned, levels: Mapping[int, Sequence[str]]) -> None:
        """Keep whatever else the estimator needs from a fit."""

    def _training_table(
        self, X: Table, y: ArrayLike, sample_weight: Any
    ) -> tuple[Any, Floats | None]:
        """Check the shapes, note the columns' names, and return the table and the weights."""
        # If this fit fails, the old rules must not answer under the new columns and classes.
        self.__dict__.pop("system_", None)
        if isinstance(X := as_pandas(X), Mapping) and not hasattr(X, "shape"):
            import pandas as pd

            X = pd.DataFrame(X)
        if hasattr(X, "iloc") and X.ndim == 2:
            require_unique(names := list(map(str, X.columns)), "names of the columns")
            if list(X.columns) != list(range(len(names))) and isinstance(self.partition, str):
                X = X.set_axis(names, axis=1)  # labels such as years are names too
            validate_data(self, X, y, skip_check_array=True)
            if 0 in X.shape:
                raise InputError(f"X needs at least one row and one column, but is {X.shape}.")
        else:
            if y is None:
                validate_data(self, X, y)
            X = validate_data(self, keeping_types(X), dtype=None, ensure_all_finite=False)
        check_consistent_length(X, y if hasattr(y, "__len__") else np.asarray(y))
        if sample_weight is None:
            return X, None
        weights = np.asarray(sample_weight, dtype=float)
        weights = np.full(len(X), weights) if weights.ndim == 0 else weights
        if weights.shape != (len(X),):
            raise InputError(f"sample_weight needs the shape ({len(X)},), not {weights.shape}.")
        require_known(~np.isfinite(weights), "sample_weight")
        if (weights < 0).any() or not weights.any():
            raise InputError("A sample weight cannot be negative, and they cannot all be zero.")
        return X, weights

    def _read(
        self,
        X: Any,
        y: Floats,
        target: Schema,
        given: Schema | None,
        *,
        weights: Floats | None,
        groups: ArrayLike | None,
        time: ArrayLike | None,
    ) -> TrainingTable:
        """Read the training rows by the `given` schema, or else by one that is inferred."""
        if given is None:
            schema = replace(target, inputs=self._input_columns(X, weights))
        else:
            pairs = zip(target.targets, given.targets, strict=True)
            targets = tuple(own.with_codes(other.missing_codes) for own, other in pairs)
            schema = replace(target, inputs=given.inputs, targets=targets, lags=given.lags)
        matrix = finite_matrix(self._aligned(X, schema, checked=True), schema)
        groups, time = _per_row("groups", groups, len(X)), _per_row("time", time, len(X))
        table = TrainingTable(schema, matrix, y, weights, groups, time)
        return table if self.keep_outliers or given else table.without_outliers()

    def _input_columns(self, X: Any, weights: Floats | None) -> tuple[ColumnSchema, ...]:
        names = list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])]))
        codes = missing_codes(self.missing_values, names)
        if not isinstance(self.partition, FuzzySystem):
            return declared_columns(X, names, weights, self.categorical, codes)
        expert = schema_of(self.partition.inputs)
        names = names if hasattr(self, "feature_names_in_") else expert.names
        by_name = {name_key(name): codes[j] for j, name in enumerate(names) if j in codes}
        return tuple(c.with_codes(by_name.get(name_key(c.name), ())) for c in expert.inputs)

    def _learn(
        self,
        table: TrainingTable,
        *,
        outputs: Sequence[str],
        loss: Loss,
        validation: tuple[Table, Floats] | None,
        progress: Progress | None,
    ) -> None:
        settings, schema = dict(vars(self)), table.schema
        check_settings(settings)
        if tuning := isinstance(self.partition, FuzzySystem):
            settings["partition"] = _facing(reading_by(self.partition, schema), outputs)
        # Classes and levels are learned in an order that their names have no say in.
        order = np.arange(len(outputs))
        if len(schema.classes) > 2 and not tuning:
            numbers = [j for j, column in enumerate(schema.inputs) if column.levels is None]
            order = by_rows(table.y[:, 0], len(order), table.X[:, numbers[:3]], table.weights)

        def encoded(y: Floats) -> Floats:
            classes = order if schema.positive is None else [schema.positive]
            return np.equal(y, classes).astype(float) if schema.classes else y

        y = encoded(table.y)
        levels = LevelOrder(table, y, keep=tuning)
        if validation is not None:
            held = finite_matrix(self._aligned(validation[0], schema), schema)
            validation = levels.recoded(held), encoded(validation[1])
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
            learned = train(settings, levels.recoded(table.X), y, data, progress)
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
            X = validate_data(
                self, keeping_types(X), reset=False, dtype=None, ensure_all_finite=False
            )
        if names is None or list(names) == schema.names:
            return X
        return dict(zip(names, X.T, strict=True))


def validation_pair(validation_data: Any) -> tuple[Table, Any]:
    """Check that validation data are rows and their targets."""
    is_pair = isinstance(validation_data, tuple | list) and len(validation_data) == 2
    if not is_pair or not np.size(validation_data[1]):
        raise InputError("validation_data must be a pair (X, y), with at least one row.")
    return validation_data[0], as_pandas(validation_data[1])


def output_key(name: str) -> str:
    """Return what an output is about: "died" for "Died", and for "outcome=died"."""
    return level_key(name.rpartition("=")[2])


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
