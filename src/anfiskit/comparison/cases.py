"""Rows to learn from: inputs, target, groups and time, checked once and carried together."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_numeric_dtype

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, count_of, first_few, suggest
from anfiskit.model_selection.splits import CV, Folds, even_sample, make_folds
from anfiskit.tables.columns.classes import (
    MAX_CODED_CLASSES,
    codes_of,
    find_classes,
    holds_classes,
    positive_class,
)
from anfiskit.tables.frames import as_pandas
from anfiskit.tables.series.timelines import times_of

Task = Literal["auto", "regression", "classification"]

MAX_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Cases:
    """A table of inputs with its target. Make one with `build`."""

    X: pd.DataFrame
    y: Floats | Ints  # numbers, or positions in `classes`
    rows: Ints  # positions in the table that was given
    target: str | None
    classes: tuple[Hashable, ...]  # sorted; none where the target is a number
    positive: int | None  # the class that is scored against the rest
    groups: NDArray[np.generic] | None  # these two govern every split, inside a model's `fit` too
    time: NDArray[np.generic] | None
    ahead: int  # if the inputs are a series' own lags, the steps to the target; otherwise 0

    @classmethod
    def build(
        cls,
        X: ArrayLike | Self,
        y: ArrayLike | None,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        task: Task = "auto",
        positive: Hashable | None = None,
        ahead: int = 0,
    ) -> Self:
        """Check the parts, and decide whether the target holds numbers or classes."""
        if isinstance(X, cls):
            return X
        if task not in get_args(Task):
            raise InputError(f"Unknown task {task}: {suggest(task, get_args(Task))}")
        inputs = pd.DataFrame(as_pandas(X)).infer_objects().reset_index(drop=True)
        if inputs.empty:
            raise InputError("X has no rows or no columns.")
        target = _column(y, "y", len(inputs))
        are_classes = task == "classification" or (task == "auto" and holds_classes(target))
        values, classes = _encode(target) if are_classes else (_numbers(target), ())
        if positive is not None and not classes:
            raise InputError("A positive class was given, but the target is read as a number.")
        counts = np.bincount(values).tolist() if classes else []
        return cls(
            inputs,
            values,
            np.arange(len(values)),
            target.name if isinstance(target.name, str) else None,
            classes,
            positive_class(classes, counts, positive),
            None if groups is None else _column(groups, "groups", len(inputs)).to_numpy(),
            None if time is None else _times(_column(time, "time", len(inputs))),
            ahead,
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> Task:
        """Either "regression" or "classification"."""
        return "classification" if self.classes else "regression"

    @property
    def labels(self) -> pd.Series:
        """The target as it was given."""
        values = pd.Series(self.classes).to_numpy()[self.y] if self.classes else self.y
        return pd.Series(values, name=self.target)

    @property
    def positive_label(self) -> Hashable | None:
        """The label of the positive class."""
        return None if self.positive is None else self.classes[self.positive]

    def balance(self) -> dict[Hashable, int]:
        """Count the rows of each class."""
        return {label: int(np.sum(self.y == code)) for code, label in enumerate(self.classes)}

    def take(self, rows: Ints) -> Self:
        """Keep the rows at these positions."""
        return replace(
            self,
            X=self.X.iloc[rows].reset_index(drop=True),
            y=self.y[rows],
            rows=self.rows[rows],
            groups=None if self.groups is None else self.groups[rows],
            time=None if self.time is None else self.time[rows],
        )

    def sample(self, size: int) -> Self:
        """Keep about `size` rows, the same every time, with the classes in proportion."""
        if len(self) <= size:
            return self
        strata = self.y.astype(np.int64) if self.classes else np.zeros(len(self), dtype=np.int64)
        return self.take(even_sample(strata, size))

    def distinct(self) -> Self:
        """Keep the first of any rows with the same inputs and target."""
        keys = pd.DataFrame({"inputs": fingerprints(self.X), "target": self.y})
        return self.take(np.flatnonzero(~keys.duplicated()))

    def folds(self, cv: CV = 5, random_state: int | None = 0) -> Folds:
        """Split the rows, by class, group and time as far as they have them."""
        return make_folds(
            self.y,
            stratify=bool(self.classes),
            cv=cv,
            groups=self.groups,
            time=self.time,
            gap=max(self.ahead - 1, 0),
            random_state=random_state,
        )

    def split(
        self, cv: CV, test: tuple[Any, Any] | None, random_state: int | None
    ) -> tuple[Self, Folds]:
        """Give the rows and their folds. A test table is appended, and makes the only fold."""
        if test is None:
            return self, self.folds(cv, random_state)
        X, y = test
        inputs = pd.DataFrame(X := as_pandas(X)).infer_objects()
        if not isinstance(X, pd.DataFrame) and inputs.shape[1] == self.X.shape[1]:
            inputs.columns = self.X.columns
        if absent := [name for name in self.X if name not in inputs]:
            raise InputError(f"The test table lacks the columns {first_few(absent)}.")
        target = _column(y, "The test target", len(inputs))
        values = codes_of(target, self.classes) if self.classes else _numbers(target)
        if self.classes and (values < 0).any():
            strangers = first_few(target[values < 0].unique())
            raise InputError(f"The test table has classes that no training row has: {strangers}.")
        # Test rows never train, so their groups and times are only placeholders.
        both = self.take(np.append(np.arange(len(self)), np.zeros(len(inputs), dtype=np.int64)))
        stacked = pd.concat([self.X, inputs[self.X.columns]], ignore_index=True)
        split = np.arange(len(self)), np.arange(len(self), len(both))
        targets, rows = np.append(self.y, values), np.append(self.rows, np.arange(len(inputs)))
        folds = Folds((split,), f"a test table of {count_of(len(inputs), 'row')}")
        return replace(both, X=stacked, y=cast("Floats | Ints", targets), rows=rows), folds

    def fit(self, estimator: Any, **keywords: object) -> Any:
        """Fit a copy of the estimator, with the groups and the time if its `fit` takes them."""
        from sklearn.base import clone  # slow to load, and `validate` needs none of it
        from sklearn.utils.validation import has_fit_parameter

        structure = {
            name: values
            for name, values in (("groups", self.groups), ("time", self.time))
            if values is not None and has_fit_parameter(estimator, name)
        }
        return clone(estimator).fit(self.X, self.labels, **structure, **keywords)


def fingerprints(table: pd.DataFrame) -> NDArray[np.uint64]:
    """Give identical rows the same number."""
    return np.asarray(pd.util.hash_pandas_object(table, index=False))


def as_column(values: Any, name: str, n_rows: int) -> pd.Series:
    """Take any kind of array that has a value for each row of X."""
    table = pd.DataFrame(as_pandas(values)).infer_objects()
    if table.shape != (n_rows, 1):
        raise InputError(
            f"{name} needs one value for each of the {count_of(n_rows, 'row')} of X, "
            f"but has shape {np.shape(values)}."
        )
    return table.iloc[:, 0]


def _column(values: Any, name: str, n_rows: int) -> pd.Series:
    column = as_column(values, name, n_rows)
    if len(bad := np.flatnonzero(column.isna() | column.isin([np.inf, -np.inf]))):
        raise InputError(
            f"{name} is missing or infinite in {count_of(len(bad), 'row')}, at positions "
            f"{first_few(bad)}. Drop those rows."
        )
    return column


def _numbers(target: pd.Series) -> Floats:
    if not is_numeric_dtype(target):
        raise InputError("Regression needs a target of numbers, but this one holds words.")
    return np.asarray(target, dtype=np.float64)


def _times(column: pd.Series) -> NDArray[np.generic]:
    if (times := times_of(column)).isna().any():
        raise InputError("time must hold a number or a date in every row.")
    return np.asarray(times)


def _encode(target: pd.Series) -> tuple[Ints, tuple[Hashable, ...]]:
    codes, labels, _ = find_classes(target, str(target.name))
    if len(labels) < 2:
        raise InputError(f"The target is {labels[0]} in every row, so there is nothing to learn.")
    if len(labels) > min(MAX_CLASSES, max(len(target) / 2, MAX_CODED_CLASSES)):
        raise InputError(
            f"The target has {len(labels):,} different values ({first_few(labels, 3)}) in "
            f"{len(target):,} rows. Classes must repeat, and number at most {MAX_CLASSES}: choose "
            "another target, or merge its classes."
        )
    return codes.astype(np.int64), tuple(labels.tolist())
