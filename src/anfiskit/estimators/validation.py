"""An estimator's arguments as rows to split, and its loss on those held out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from anfiskit.arrays import Ints
from anfiskit.errors import InputError
from anfiskit.fuzzy.rows import Table
from anfiskit.metrics import SMALLEST_PROBABILITY
from anfiskit.model_selection.splits import Split, make_folds


@dataclass(frozen=True)
class FitArguments:
    """The keywords of an estimator's `fit`: X, y, and any sample_weight, groups and time."""

    columns: dict[str, Any]

    @classmethod
    def of(cls, X: Table, y: ArrayLike, by_row: Mapping[str, Any]) -> Self:
        """Gather the arguments, each with a value for every row."""
        # As objects, the numbers in a list of mixed rows are not turned into text.
        table = X if hasattr(X, "iloc") else np.asarray(X, object if isinstance(X, list) else None)
        targets = np.asarray(y)
        if len(targets) == 1:
            raise InputError("X has one sample, and cross-validation needs more rows.")
        given = {name: values for name, values in by_row.items() if values is not None}
        others = {name: np.broadcast_to(np.asarray(v), len(targets)) for name, v in given.items()}
        return cls({"X": table, "y": targets, **others})

    def take(self, rows: Ints) -> Self:
        """Keep the rows at these positions."""
        return type(self)({name: getattr(v, "iloc", v)[rows] for name, v in self.columns.items()})

    def splits(self, cv: Any, *, stratify: bool, seed: int) -> list[Split]:
        """Split the rows by group and time, and leave out folds whose test rows weigh nothing."""
        from sklearn.model_selection import check_cv

        y = self.columns["y"]
        weighed = self.columns.get("sample_weight", np.ones(len(y))) > 0
        folds = make_folds(
            y.reshape(len(y), -1)[:, 0],
            stratify=stratify,
            cv=int(cv) if isinstance(cv, int | np.integer) else check_cv(cv),
            groups=self.columns.get("groups"),
            time=self.columns.get("time"),
            random_state=seed,
        )
        return [(train, test) for train, test in folds if weighed[test].any()]


def fitted_copy(estimator: Any, training: FitArguments) -> Any:
    """Fit a copy of an estimator."""
    return clone(estimator).fit(**training.columns)


def held_out_loss(scorer: Any, model: Any, _: FitArguments, test: FitArguments) -> float:
    """Return minus the scorer's score or, without one, the weighted RMSE or log loss."""
    X, y, weights = map(test.columns.get, ("X", "y", "sample_weight"))
    if scorer is not None:
        return -float(
            scorer(model, X, y, **({} if weights is None else {"sample_weight": weights}))
        )
    actual = np.reshape(test.columns["y"], (len(test.columns["y"]), -1))
    if is_classifier(model):  # scikit-learn's scorer refuses a class that the model never saw
        given = (model.predict_proba(X) * (actual == model.classes_)).sum(axis=1)
        return float(np.average(-np.log(np.maximum(given, SMALLEST_PROBABILITY)), weights=weights))
    errors = model.predict(X).reshape(actual.shape) - actual.astype(float)
    return float(np.sqrt(np.average(errors**2, axis=0, weights=weights)).mean())
