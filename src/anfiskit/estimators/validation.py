"""Cross-validating an estimator, with its weights, groups and time passed on."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import AnfisWarning, InputError
from anfiskit.estimators.base import ANFISEstimator
from anfiskit.fuzzy.rows import Table
from anfiskit.metrics import SMALLEST_PROBABILITY
from anfiskit.optimize import passing_interrupts


class Fold(NamedTuple):
    """The arguments of `fit` for a fold's training rows, and the same for its test rows."""

    train: dict[str, Any]
    test: dict[str, Any]


def split_rows(
    X: Table, y: ArrayLike, by_row: Mapping[str, Any], cv: Any, *, stratify: bool, seed: int
) -> list[Fold]:
    """Cut a table into folds, along with `by_row`: its sample_weight, groups and time."""
    from sklearn.model_selection import check_cv

    from anfiskit.model_selection.splits import make_folds  # brings pandas, which is slow to load

    # As objects, the numbers in a list of mixed rows are not turned into text.
    table = X if hasattr(X, "iloc") else np.asarray(X, object if isinstance(X, list) else None)
    targets = np.asarray(y)
    if len(targets) == 1:
        raise InputError("X has one sample, and cross-validation needs more rows.")
    columns = {"X": table, "y": targets} | {
        name: np.broadcast_to(np.asarray(values), len(targets))
        for name, values in by_row.items()
        if values is not None
    }
    weighed = columns.get("sample_weight", np.ones(len(targets))) > 0
    splits = make_folds(
        targets.reshape(len(targets), -1)[:, 0],
        stratify=stratify,
        cv=int(cv) if isinstance(cv, int | np.integer) else check_cv(cv),
        groups=columns.get("groups"),
        time=columns.get("time"),
        random_state=seed,
    )

    def take(rows: Ints) -> dict[str, Any]:
        return {name: getattr(values, "iloc", values)[rows] for name, values in columns.items()}

    return [Fold(take(train), take(test)) for train, test in splits if weighed[test].any()]


def fold_loss(estimator: ANFISEstimator, fold: Fold, scorer: Any) -> float | str:
    """Return minus the score on a fold's test rows, or why the fit was refused."""
    X, y, weights = fold.test["X"], fold.test["y"], fold.test.get("sample_weight")
    # Held-out rows are expected to lie beyond the training rows' range, or to hold a new level.
    with passing_interrupts(), warnings.catch_warnings(action="ignore", category=AnfisWarning):
        try:
            model = clone(estimator).fit(**fold.train)
            if scorer is None:
                return _usual_loss(model, X, y, weights)
            weighting = {} if weights is None else {"sample_weight": weights}
            return -float(scorer(model, X, y, **weighting))
        except InputError as error:
            return str(error)


def _usual_loss(model: Any, X: Table, y: Any, weights: Floats | None) -> float:
    """Return the weighted RMSE, or the log loss even of a class that the model never saw."""
    actual = y.reshape(len(y), -1)
    if is_classifier(model):
        given = (model.predict_proba(X) * (actual == model.classes_)).sum(axis=1)
        return float(np.average(-np.log(np.maximum(given, SMALLEST_PROBABILITY)), weights=weights))
    errors = model.predict(X).reshape(actual.shape) - actual.astype(float)
    return float(np.sqrt(np.average(errors**2, axis=0, weights=weights)).mean())
