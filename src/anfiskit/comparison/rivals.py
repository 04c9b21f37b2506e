"""The models that enter a comparison, and how a user chooses among them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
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


@dataclass(frozen=True)
class Rival:
    """A model in a comparison."""

    name: str
    build: Callable[[Training], BaseEstimator]  # makes it, unfitted, for some training rows
    max_rows: int | None = None  # a longer training set is sampled
    max_cells: int | None = None  # so is one with more rows times columns
    # Standardised numbers with no gaps; numbers with their gaps; or the table as it is.
    takes: Literal["scaled", "gaps", "table"] = "scaled"

    @classmethod
    def of(cls, name: str, estimator: BaseEstimator) -> Self:
        """Enter an estimator that prepares the table itself."""
        return cls(name, lambda _: estimator, takes="table")

    @property
    def families(self) -> tuple[str, ...]:
        """The names that select one of MATLAB's presets, such as "fine tree", with its kin."""
        return ("presets", f"{self.name.split()[-1].lower()}s") if self in _PRESETS else ()

    def most_rows(self, cases: Cases) -> int:
        """Say how many of these rows it may train on."""
        by_width = self.max_cells and max(self.max_cells // cases.X.shape[1], FEWEST_ROWS)
        return min(limit for limit in (len(cases), self.max_rows, by_width) if limit)


Choice: TypeAlias = str | BaseEstimator | tuple[str, BaseEstimator] | Rival
Choices: TypeAlias = Choice | Iterable[Choice] | Mapping[str, BaseEstimator]


def choose_rivals(models: Choices, task: Task, anfis: BaseEstimator) -> list[Rival]:
    """Turn names, families and estimators into a list in which no name repeats."""
    known = [Rival.of(ANFIS, anfis), *_RIVALS[task]]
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


@dataclass(eq=False)
class LastValue(RegressorMixin, BaseEstimator):
    """The baseline for a series: that it stays at its latest value, found in this column."""

    column: str

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        """Learn nothing."""
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        """Repeat the column."""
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
    return Rival(name, lambda _: estimator, takes="table" if prepares_itself else "scaled")


# These follow MATLAB's Classification Learner, and are untuned as there.
_PRESETS = (
    Rival("fine tree", partial(builders.tree, splits=100)),
    Rival("medium tree", partial(builders.tree, splits=20)),
    Rival("coarse tree", partial(builders.tree, splits=4)),
    Rival("fine KNN", partial(builders.knn, k=1), NEIGHBOUR_ROWS),
    Rival("medium KNN", builders.knn, NEIGHBOUR_ROWS),
    Rival("coarse KNN", partial(builders.knn, k=100), NEIGHBOUR_ROWS),
    Rival("cosine KNN", partial(builders.knn, metric="cosine"), NEIGHBOUR_ROWS),
    Rival("cubic KNN", builders.cubic_knn, NEIGHBOUR_ROWS, CUBIC_CELLS),
    Rival("weighted KNN", partial(builders.knn, weights=builders.inverse_square), NEIGHBOUR_ROWS),
    Rival("linear SVM", partial(builders.svm, degree=1), KERNEL_ROWS),
    Rival("quadratic SVM", partial(builders.svm, degree=2), KERNEL_ROWS),
    Rival("cubic SVM", partial(builders.svm, degree=3), KERNEL_ROWS),
    Rival("fine Gaussian SVM", partial(builders.svm, width=1 / 4), KERNEL_ROWS),
    Rival("medium Gaussian SVM", builders.svm, KERNEL_ROWS),
    Rival("coarse Gaussian SVM", partial(builders.svm, width=4), KERNEL_ROWS),
)
_RIVALS = {
    "classification": (
        *_PRESETS,
        Rival("logistic regression", builders.logistic),
        Rival("spline logistic", builders.splines),
        Rival("gradient boosting", builders.boosting, takes="gaps"),
        Rival.of("majority class", DummyClassifier()),
    ),
    "regression": (
        Rival("SVR", builders.svr, REGRESSION_ROWS),
        Rival("LSSVM", builders.lssvm, REGRESSION_ROWS),
        Rival("GRNN", builders.grnn, KERNEL_ROWS),
        Rival("KNN", builders.neighbours, NEIGHBOUR_ROWS),
        Rival("neural network", builders.network, REGRESSION_ROWS),
        Rival("ridge", builders.ridge),
        Rival("spline ridge", builders.splines),
        Rival("gradient boosting", builders.boosting, takes="gaps"),
        Rival.of("mean", DummyRegressor()),
    ),
}
