"""The kernel models that ANFIS papers compare with, and that scikit-learn lacks."""

from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_chunked
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.validation import check_is_fitted, validate_data

from anfiskit.arrays import Floats, Ints
from anfiskit.model_selection.splits import Split

WORKING_MEGABYTES = 32


class LSSVM(RegressorMixin, BaseEstimator):
    """A least-squares support vector machine (Suykens et al., 2002).

    It solves ``[[0, 1'], [1, K + I / gamma]] [b; a] = [0; y]`` and predicts ``b + K a``, with
    ``K = exp(-|x - z|² / sigma²)``. Standardise the inputs first.

    Parameters
    ----------
    gamma : float
        The larger, the closer the fit.
    sigma : float
        The kernel's width.
    """

    def __init__(self, *, gamma: float = 10.0, sigma: float = 3.0) -> None:
        self.gamma = gamma
        self.sigma = sigma

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve for the intercept and one coefficient per row."""
        self.rows_, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        gram = rbf_kernel(self.rows_, gamma=self.sigma**-2)
        gram[np.diag_indices_from(gram)] += 1 / self.gamma
        # Eliminating b leaves two positive definite systems with the same matrix.
        sides = np.column_stack([target, np.ones(len(target))])
        for_target, for_ones = cho_solve(cho_factor(gram, overwrite_a=True), sides).T
        self.intercept_ = for_target.sum() / for_ones.sum()
        self.dual_coef_ = for_target - self.intercept_ * for_ones
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict one number per row."""
        return _over_distances(
            self, X, lambda d2: self.intercept_ + np.exp(-d2 / self.sigma**2) @ self.dual_coef_
        )


class GRNN(RegressorMixin, BaseEstimator):
    """A general regression neural network (Specht, 1991).

    It predicts the mean of the training targets, weighted by ``exp(-|x - z|² / (2 sigma²))``.
    Standardise the inputs first.

    Parameters
    ----------
    sigma : float
        The kernel's width.
    """

    def __init__(self, *, sigma: float = 0.5) -> None:
        self.sigma = sigma

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Remember the rows."""
        self.rows_, self.targets_ = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict one number per row. A far-away row gets its nearest neighbour's target."""
        return _over_distances(
            self, X, lambda d2: softmax(-d2 / (2 * self.sigma**2), axis=1) @ self.targets_
        )


class PlattScaled(ClassifierMixin, BaseEstimator):
    """A margin classifier that keeps its own decisions and gains probabilities.

    They come from a logistic regression on the margins of held-out rows. scikit-learn's
    calibrators either ignore groups and time, or change the decisions.
    """

    def __init__(self, estimator: BaseEstimator, splits: Iterable[Split]) -> None:
        self.estimator = estimator
        self.splits = splits

    def fit(self, X: Floats, y: Ints) -> Self:
        """Fit the classifier on all rows, and its scale on the splits."""
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.classes_ = self.estimator_.classes_
        # A split's margins line up with the final ones only if it has every class on both sides.
        held = [
            (_margins(clone(self.estimator).fit(X[train], y[train]), X[test]), y[test])
            for train, test in self.splits
            if len(set(y[train])) == len(set(y[test])) == len(self.classes_)
        ]
        margins, labels = zip(*held or [(_margins(self.estimator_, X), y)], strict=True)
        self.scale_ = LogisticRegression().fit(np.vstack(margins), np.concatenate(labels))
        return self

    def predict(self, X: Floats) -> Ints:
        """Return the classifier's own decisions."""
        return np.asarray(self.estimator_.predict(X))

    def predict_proba(self, X: Floats) -> Floats:
        """Return one probability per row and class."""
        return np.asarray(self.scale_.predict_proba(_margins(self.estimator_, X)))


def _margins(classifier: BaseEstimator, X: Floats) -> Floats:
    """Return the decision values, stretched so that logistic regression's penalty is light."""
    return 3 * np.reshape(classifier.decision_function(X), (len(X), -1))


def _over_distances(
    model: LSSVM | GRNN, X: ArrayLike, answer: Callable[[Floats], Floats]
) -> Floats:
    """Answer block by block from the squared distances to the training rows."""
    check_is_fitted(model)
    blocks = pairwise_distances_chunked(
        validate_data(model, X, reset=False, dtype=np.float64),
        model.rows_,
        squared=True,
        working_memory=WORKING_MEGABYTES,
    )
    return np.concatenate([answer(block) for block in blocks])
