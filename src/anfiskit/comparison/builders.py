"""Make each rival for its training rows, with the settings that give it a fair chance.

`fit` uses only the linear model, so the others are imported when they are built.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVR

from anfiskit.arrays import Floats, Ints
from anfiskit.comparison import kernel_models
from anfiskit.comparison.cases import Cases
from anfiskit.comparison.kernel_models import gaussian_kernel, polynomial_kernel
from anfiskit.errors import InputError
from anfiskit.model_selection.splits import Split

# With more training rows than this, one inner split settles a rival's settings as well as three.
ONE_INNER_SPLIT_ROWS = 1_000
# Up to this many rows, an exact LSSVM is about as quick as a fixed-size one, and tunes better.
EXACT_LSSVM_ROWS = 1_500
SPLINE_KNOTS = 7
MAX_TREES = 200
_GAMMAS = np.array([1, 10, 100, 1000, 10_000])


class Training(NamedTuple):
    """The rows that a rival is about to learn from, and the matrix that they are encoded as."""

    cases: Cases
    encoded: Floats

    @property
    def width(self) -> int:
        """The number of encoded columns."""
        return int(self.encoded.shape[1])

    def inner_splits(self) -> list[Split]:
        """Split these rows again, by group and time like the outer folds, if there are enough."""
        try:
            splits = list(self.cases.folds(3))
        except InputError:
            return []
        return splits[-1:] if len(self.cases) > ONE_INNER_SPLIT_ROWS else splits


def logistic(_: Training) -> BaseEstimator:
    """Make a logistic regression with scikit-learn's light penalty."""
    return LogisticRegression(max_iter=1000)


def ridge(training: Training) -> BaseEstimator:
    """Make a linear model, and tune its penalty."""
    return _tuned(Ridge(), training, alpha=[0.01, 1, 10, 100, 1000])


def splines(training: Training) -> BaseEstimator:
    """Make an additive model: a line and a cubic spline for each number, with a tuned penalty."""
    levels = np.linspace(0, 1, SPLINE_KNOTS)
    knots = [np.unique(column) for column in np.quantile(training.encoded, levels, axis=0).T]
    # With a spline for each column, a heap of ties costs only its own column some knots.
    curves = [
        (str(j), SplineTransformer(knots=own[:, None]), [j])
        for j, own in enumerate(knots)
        if len(own) > 3
    ]
    basis = ColumnTransformer([("lines", "passthrough", list(range(training.width))), *curves])
    if training.cases.classes:
        return make_pipeline(basis, _tuned(logistic(training), training, C=[0.3, 0.03, 3]))
    return make_pipeline(basis, _tuned(Ridge(), training, alpha=[1, 0.01, 0.1, 10, 100]))


def boosting(training: Training) -> BaseEstimator:
    """Make histogram boosting, with as many trees as held-out rows gain from."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    X, y = training.encoded, training.cases.y
    kind: Any = (
        HistGradientBoostingClassifier if training.cases.classes else HistGradientBoostingRegressor
    )
    model = partial(
        kind,
        max_leaf_nodes=int(np.clip(len(y) // 100, 4, 31)),
        min_samples_leaf=int(np.clip(len(y) // 10, 1, 20)),  # 20 cannot split a small table
        random_state=0,
    )

    def best_count(train: Ints, test: Ints) -> int:
        binnable = np.where(np.isnan(X[train]).all(axis=0), 0, X)  # an empty column has no bins
        trial = model(
            learning_rate=0.25, max_iter=MAX_TREES, early_stopping=True, n_iter_no_change=6
        )
        trial.fit(binnable[train], y[train], X_val=binnable[test], y_val=y[test])
        return int(trial.validation_score_.argmax())

    counts = [
        best_count(train, test)
        for train, test in training.inner_splits()
        if not training.cases.classes or set(y[test]) <= set(y[train])
    ]
    # The search takes long steps, to be quick. Shorter ones, on all the rows, need more trees.
    return model(
        learning_rate=0.1, max_iter=1 + int(3 * np.mean(counts or 33)), early_stopping=False
    )


def tree(_: Training, splits: int) -> BaseEstimator:
    """Make a decision tree with so many splits."""
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(max_leaf_nodes=splits + 1, min_samples_split=10, random_state=0)


def knn(training: Training, k: int = 10, **settings: object) -> BaseEstimator:
    """Make a classifier by the votes of `k` neighbours."""
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(min(k, len(training.cases)), algorithm="brute", **settings)


def cubic_knn(training: Training) -> BaseEstimator:
    """Make a classifier by the ten neighbours nearest in cubed distance."""
    return kernel_models.CubicNeighbours(min(10, len(training.cases)))


def inverse_square(distances: Floats) -> Floats:
    """Weigh neighbours by 1 / distance², but let those at distance zero take the whole vote."""
    touching = distances == 0
    apart = np.where(touching, 1, distances) ** -2.0
    return np.where(touching.any(axis=1, keepdims=True), touching, apart)


def svm(training: Training, *, width: float = 1, degree: int | None = None) -> BaseEstimator:
    """Make a polynomial or a Gaussian SVM, whose kernel scale is `width` times √columns."""
    gamma = 1 / (width**2 * training.width)
    kernel = partial(gaussian_kernel, gamma=gamma, dtype=np.float32)  # libsvm keeps no more digits
    if degree:
        kernel = partial(polynomial_kernel, gamma=gamma, degree=degree)
    return kernel_models.PlattScaled(kernel, training.inner_splits())


def svr(training: Training) -> BaseEstimator:
    """Make a support vector regression, and tune its width and penalty."""
    gammas = np.array([0.1, 0.5, 2.5]) / training.width
    exact = _tuned(SVR(epsilon=0.05), training, C=[1, 10, 100], gamma=gammas)
    return _fixed_size(training, ONE_INNER_SPLIT_ROWS, epsilon=0.05) or exact


def lssvm(training: Training) -> BaseEstimator:
    """Make a least-squares SVM, and tune its width and penalty."""
    exact = _tuned(kernel_models.LSSVM(), training, gamma=_GAMMAS, sigma=_sigmas(training))
    return _fixed_size(training, EXACT_LSSVM_ROWS) or exact


def grnn(training: Training) -> BaseEstimator:
    """Make a general regression network, and tune its width."""
    sigmas = np.geomspace(0.02, 1, 8) * np.sqrt(training.width)
    return _tuned(kernel_models.GRNN(), training, sigma=sigmas)


def neighbours(training: Training) -> BaseEstimator:
    """Make a regression on the nearest rows, and tune their number."""
    from sklearn.neighbors import KNeighborsRegressor

    counts = [k for k in (1, 3, 5, 10, 20, 50) if k == 1 or k <= len(training.cases) // 3]
    model = KNeighborsRegressor(1, weights="distance", algorithm="brute")  # trees are slower
    return _tuned(model, training, n_neighbors=counts)


def network(training: Training) -> BaseEstimator:
    """Make a neural network of one hidden layer, and tune its penalty."""
    from sklearn.neural_network import MLPRegressor

    model = MLPRegressor(hidden_layer_sizes=(32,), solver="lbfgs", max_iter=200, random_state=0)
    return _tuned(model, training, alpha=[0.1, 3, 100])


def _sigmas(training: Training) -> Floats:
    return np.asarray(np.array([0.5, 1, 2, 4]) * np.sqrt(training.width))


def _fixed_size(training: Training, most_exact: int, epsilon: float = 0) -> BaseEstimator | None:
    """Make the kernel machine for a table so long that an exact one would be slow."""
    if len(training.cases) <= most_exact or not (splits := training.inner_splits()):
        return None
    machine = kernel_models.FixedSizeMachine(_sigmas(training), _GAMMAS, splits[0], epsilon)
    return _standardising(machine)


def _standardising(model: BaseEstimator) -> BaseEstimator:
    return TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)


def _tuned(model: BaseEstimator, training: Training, **grid: Any) -> BaseEstimator:
    """Choose settings on splits of the training rows. A number to predict is standardised."""
    if splits := training.inner_splits():
        scoring = "neg_log_loss" if training.cases.classes else "neg_mean_squared_error"
        model = GridSearchCV(model, grid, cv=splits, scoring=scoring)
    return model if training.cases.classes else _standardising(model)
