"""The models that enter a comparison, and the settings that give each a fair chance."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from anfiskit.arrays import Floats
from anfiskit.comparison.cases import Cases, Task
from anfiskit.comparison.kernel_models import GRNN, LSSVM, PlattScaled
from anfiskit.errors import InputError, first_few, suggest
from anfiskit.model_selection.splits import Split

ANFIS = "ANFIS"

# The most rows that a slow rival trains on. Counts, not seconds, so that results repeat.
KERNEL_ROWS = 3_000
NEIGHBOUR_ROWS = 10_000
NETWORK_ROWS = 10_000
# Cubed distances call pow() for each cell of each pair of rows, so there the width counts too.
CUBIC_CELLS = 50_000
FEWEST_ROWS = 500
# With more training rows than this, one inner split settles a rival's settings as well as three.
ONE_INNER_SPLIT_ROWS = 1_000


@dataclass(frozen=True)
class Training:
    """The rows that a rival is about to learn from, and their width once encoded."""

    cases: Cases
    width: int

    def inner_splits(self) -> list[Split]:
        """Split these rows again, by group and time like the outer folds, if there are enough."""
        try:
            splits = list(self.cases.folds(3))
        except InputError:
            return []
        return splits[-1:] if len(self.cases) > ONE_INNER_SPLIT_ROWS else splits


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
    tree = DecisionTreeClassifier(max_leaf_nodes=splits + 1, min_samples_split=10, random_state=0)
    return Rival(f"{name} tree", lambda _: tree, families=("presets", "trees"))


def _knn(name: str, k: int, **settings: object) -> Rival:
    def build(training: Training) -> BaseEstimator:
        return KNeighborsClassifier(min(k, len(training.cases)), **settings)

    return Rival(f"{name} KNN", build, max_rows=NEIGHBOUR_ROWS, families=("presets", "knns"))


def _inverse_square(distances: Floats) -> Floats:
    """Weigh neighbours by 1 / distance², but let those at distance zero take the whole vote."""
    touching = distances == 0
    apart = np.where(touching, 1, distances) ** -2.0
    return np.where(touching.any(axis=1, keepdims=True), touching, apart)


def _svm(name: str, scale: float = 1.0, **settings: object) -> Rival:
    """Make a preset whose kernel scale is `scale` times the root of the number of inputs."""

    def build(training: Training) -> BaseEstimator:
        gamma = 1 / (scale**2 * training.width)
        box = gamma if settings.get("kernel") == "linear" else 1.0  # that kernel ignores gamma
        return PlattScaled(SVC(C=box, gamma=gamma, **settings), training.inner_splits())

    return Rival(f"{name} SVM", build, max_rows=KERNEL_ROWS, families=("presets", "svms"))


def _boosting(training: Training) -> BaseEstimator:
    cases = training.cases
    kind = HistGradientBoostingClassifier if cases.classes else HistGradientBoostingRegressor
    return kind(
        min_samples_leaf=int(np.clip(len(cases) // 10, 1, 20)),  # 20 cannot split a small table
        # Its early stopping holds out random rows, whatever their group or time.
        early_stopping="auto" if cases.groups is None and cases.time is None else False,
        random_state=0,
    )


def _tuned(regressor: BaseEstimator, training: Training, **grid: Iterable[object]) -> BaseEstimator:
    """Standardise the target, and choose settings on splits of the training rows."""
    if splits := training.inner_splits():
        choices = {name: list(values) for name, values in grid.items()}
        regressor = GridSearchCV(regressor, choices, cv=splits, scoring="neg_mean_squared_error")
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)


def _svr(training: Training) -> BaseEstimator:
    gammas = np.array([0.1, 0.5, 2.5]) / training.width
    return _tuned(SVR(epsilon=0.05), training, C=[1, 10, 100], gamma=gammas)


def _lssvm(training: Training) -> BaseEstimator:
    sigmas = np.array([0.5, 1, 2, 4]) * np.sqrt(training.width)
    return _tuned(LSSVM(), training, gamma=[1, 10, 100, 10_000], sigma=sigmas)


def _grnn(training: Training) -> BaseEstimator:
    return _tuned(GRNN(), training, sigma=np.geomspace(0.02, 1, 8) * np.sqrt(training.width))


def _neighbours(training: Training) -> BaseEstimator:
    counts = [k for k in (1, 3, 5, 10, 20, 50) if k == 1 or k <= len(training.cases) // 3]
    return _tuned(KNeighborsRegressor(1, weights="distance"), training, n_neighbors=counts)


def _network(training: Training) -> BaseEstimator:
    network = MLPRegressor(hidden_layer_sizes=(32,), solver="lbfgs", max_iter=200, random_state=0)
    return _tuned(network, training, alpha=[0.1, 3, 100])


def _ridge(training: Training) -> BaseEstimator:
    return _tuned(Ridge(), training, alpha=[0.01, 1, 10, 100, 1000])


_RIVALS = {
    # The first fifteen follow the presets of MATLAB's Classification Learner, untuned as there.
    "classification": (
        _tree("fine", splits=100),
        _tree("medium", splits=20),
        _tree("coarse", splits=4),
        _knn("fine", 1),
        _knn("medium", 10),
        _knn("coarse", 100),
        _knn("cosine", 10, metric="cosine"),
        # Equal votes by a function: with "uniform", scikit-learn 1.6 and 1.7 fail on text labels.
        replace(_knn("cubic", 10, p=3, weights=np.ones_like), max_cells=CUBIC_CELLS),
        _knn("weighted", 10, weights=_inverse_square),
        _svm("linear", kernel="linear"),
        _svm("quadratic", kernel="poly", degree=2, coef0=1),
        _svm("cubic", kernel="poly", degree=3, coef0=1),
        _svm("fine Gaussian", scale=1 / 4),
        _svm("medium Gaussian"),
        _svm("coarse Gaussian", scale=4),
        Rival("logistic regression", lambda _: LogisticRegression(max_iter=1000)),
        Rival("gradient boosting", _boosting, "gaps"),
        Rival("majority class", lambda _: DummyClassifier(), "table"),
    ),
    "regression": (
        Rival("SVR", _svr, max_rows=KERNEL_ROWS),
        Rival("LSSVM", _lssvm, max_rows=KERNEL_ROWS),
        Rival("GRNN", _grnn, max_rows=KERNEL_ROWS),
        Rival("KNN", _neighbours, max_rows=NEIGHBOUR_ROWS),
        Rival("neural network", _network, max_rows=NETWORK_ROWS),
        Rival("ridge", _ridge),
        Rival("gradient boosting", _boosting, "gaps"),
        Rival("mean", lambda _: DummyRegressor(), "table"),
    ),
}
