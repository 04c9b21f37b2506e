"""The models that enter a comparison, and how a user chooses among them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline

from anfiskit.arrays import Floats
from anfiskit.comparison import builders
from anfiskit.comparison.builders import Training
from anfiskit.comparison.cases import Cases, Task
from anfiskit.errors import InputError, first_few, suggest

ANFIS = "ANFIS"

# The most rows that a slow rival trains on. Counts, not seconds, so that results repeat.
KERNEL_ROWS = 3_000
NEIGHBOUR_ROWS = 10_000
REGRESSION_ROWS = 10_000
# Cubed distances are no product of matrices, so there the width counts too.
CUBIC_CELLS = 50_000
FEWEST_ROWS = 500

Builder = Callable[[Training], BaseEstimator]


@dataclass(frozen=True)
class Rival:
    """A model in a comparison.

    Attributes
    ----------
    name : str
    build : callable
        Makes the unfitted estimator for some training rows.
    takes : {"scaled", "gaps", "table"}
        Standardised numbers with no gaps; numbers with their gaps; or the table as it is.
    max_rows, max_cells : int, optional
        A larger training set is sampled down to so many rows, or rows times columns.
    families : tuple of str
        Names that select it along with its kin.
    """

    name: str
    build: Builder
    takes: Literal["scaled", "gaps", "table"] = "scaled"
    max_rows: int | None = None
    max_cells: int | None = None
    families: tuple[str, ...] = ()

    def most_rows(self, cases: Cases) -> int:
        """Say how many of these rows it may train on."""
        by_width = self.max_cells and max(self.max_cells // cases.X.shape[1], FEWEST_ROWS)
        return min(limit for limit in (len(cases), self.max_rows, by_width) if limit)


Choice: TypeAlias = str | BaseEstimator | tuple[str, BaseEstimator] | Rival
Choices: TypeAlias = Choice | Iterable[Choice] | Mapping[str, BaseEstimator]


def model_names(task: Task) -> list[str]:
    """List the models that `compare` runs by default, for "classification" or "regression"."""
    return [ANFIS, *(rival.name for rival in _RIVALS[task])]


def choose_rivals(models: Choices, task: Task, anfis: BaseEstimator) -> list[Rival]:
    """Turn names, families and estimators into a list in which no name repeats."""
    known = [Rival(ANFIS, lambda _: anfis, "table"), *_RIVALS[task]]
    if isinstance(models, str | BaseEstimator | Rival):
        models = [models]
    chosen: list[Rival] = []
    for choice in models.items() if isinstance(models, Mapping) else models:
        found = _named(choice, known) if isinstance(choice, str) else [_guest(choice)]
        chosen += [rival for rival in found if rival not in chosen]
    names = [rival.name for rival in chosen]
    if repeats := {name for name in names if names.count(name) > 1}:
        raise InputError(
            f"Two models are called {first_few(sorted(repeats))}. Give (name, estimator) pairs."
        )
    if not chosen:
        raise InputError("There are no models to compare.")
    return chosen


def last_value(column: str) -> Rival:
    """Make the baseline for a series: that it stays at its latest value, found in this column."""
    return Rival("last value", lambda _: _Echo(column), "table")


class _Echo(RegressorMixin, BaseEstimator):
    def __init__(self, column: str) -> None:
        self.column = column

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        return np.asarray(X[self.column], dtype=np.float64)


def _named(name: str, known: list[Rival]) -> list[Rival]:
    def plain(text: str) -> str:
        return re.sub(r"[\s_-]", "", text).casefold()

    found = [r for r in known if plain(name) in (plain(r.name), "all", *r.families)]
    if not found:
        names = [word for rival in known for word in (rival.name, *rival.families)]
        raise InputError(f"No model for this target is called {name}: {suggest(name, names)}")
    return found


def _guest(choice: Choice) -> Rival:
    if isinstance(choice, Rival):
        return choice
    name, estimator = choice if isinstance(choice, tuple) else (type(choice).__name__, choice)
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(f"{estimator!r} is neither a model's name nor a scikit-learn estimator.")
    prepares_itself = isinstance(estimator, Pipeline) or any(
        kind.__module__.startswith("anfiskit.estimators") for kind in type(estimator).__mro__
    )
    return Rival(name, lambda _: estimator, "table" if prepares_itself else "scaled")


def _tree(name: str, splits: int) -> Rival:
    return Rival(f"{name} tree", partial(builders.tree, splits), families=("presets", "trees"))


def _knn(name: str, build: Builder, max_cells: int | None = None) -> Rival:
    return Rival(f"{name} KNN", build, "scaled", NEIGHBOUR_ROWS, max_cells, ("presets", "knns"))


def _svm(name: str, **kernel: Any) -> Rival:
    build = partial(builders.svm, **kernel)
    return Rival(f"{name} SVM", build, max_rows=KERNEL_ROWS, families=("presets", "svms"))


_RIVALS = {
    # The first fifteen follow the presets of MATLAB's Classification Learner, untuned as there.
    "classification": (
        _tree("fine", splits=100),
        _tree("medium", splits=20),
        _tree("coarse", splits=4),
        _knn("fine", partial(builders.knn, 1)),
        _knn("medium", partial(builders.knn, 10)),
        _knn("coarse", partial(builders.knn, 100)),
        _knn("cosine", partial(builders.knn, 10, metric="cosine")),
        _knn("cubic", builders.cubic_knn, CUBIC_CELLS),
        _knn("weighted", partial(builders.knn, 10, weights=builders.inverse_square)),
        _svm("linear", degree=1),
        _svm("quadratic", degree=2),
        _svm("cubic", degree=3),
        _svm("fine Gaussian", width=1 / 4),
        _svm("medium Gaussian"),
        _svm("coarse Gaussian", width=4),
        Rival("logistic regression", builders.logistic),
        Rival("spline logistic", builders.splines),
        Rival("gradient boosting", builders.boosting, "gaps"),
        Rival("majority class", builders.baseline, "table"),
    ),
    "regression": (
        Rival("SVR", builders.svr, max_rows=REGRESSION_ROWS),
        Rival("LSSVM", builders.lssvm, max_rows=REGRESSION_ROWS),
        Rival("GRNN", builders.grnn, max_rows=KERNEL_ROWS),
        Rival("KNN", builders.neighbours, max_rows=NEIGHBOUR_ROWS),
        Rival("neural network", builders.network, max_rows=REGRESSION_ROWS),
        Rival("ridge", builders.ridge),
        Rival("spline ridge", builders.splines),
        Rival("gradient boosting", builders.boosting, "gaps"),
        Rival("mean", builders.baseline, "table"),
    ),
}
