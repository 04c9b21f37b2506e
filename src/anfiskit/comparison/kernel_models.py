"""The kernel models that ANFIS papers compare with, on kernel matrices made by BLAS.

Left to itself, libsvm works out each entry of a kernel alone, which takes several times as long.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from anfiskit.arrays import Floats, Ints
from anfiskit.model_selection.splits import Split, even_sample

Kernel = Callable[[Floats, Floats], Floats]

_BLOCK_CELLS = 200_000  # of a kernel matrix at once, which stay in the processor's cache
# A fit costs rows times landmarks squared, so fewer rows afford more: all, for 1,250 rows.
_WORK, _TUNING_WORK, _FEWEST_LANDMARKS = 2e9, 3e8, 350
_REWEIGHTINGS = 2


def gaussian_kernel(A: Floats, B: Floats, *, gamma: float, dtype: Any = np.float64) -> Floats:
    """Return ``exp(-gamma |a - b|²)`` for each pair of rows."""
    exponents = _squared_distances(A, B, -gamma).astype(dtype, copy=False)
    # Far below this, exp takes a slow path, and its answers slow every later sum.
    return np.asarray(np.exp(exponents.clip(-80, 0, out=exponents), out=exponents))


def polynomial_kernel(A: Floats, B: Floats, *, gamma: float, degree: int) -> Floats:
    """Return ``(1 + gamma a·b) ** degree`` for each pair of rows."""
    base = (gamma * A) @ B.T + 1
    return np.asarray(math.prod([base] * (degree - 1), start=base))  # pow() is far slower


@dataclass(eq=False)
class LSSVM(RegressorMixin, BaseEstimator):
    """A least-squares support vector machine (Suykens et al., 2002).

    It solves ``[[0, 1'], [1, K + I / gamma]] [b; a] = [0; y]`` and predicts ``b + K a``, with
    ``K = exp(-|x - z|² / sigma²)``.
    """

    gamma: float = 10.0
    sigma: float = 3.0

    def fit(self, X: Floats, y: Floats) -> Self:
        """Solve for the intercept and one coefficient per row."""
        self.rows_, self.kernel_ = X, partial(gaussian_kernel, gamma=self.sigma**-2)
        gram = _by_blocks(self.kernel_, X, X)
        gram[np.diag_indices_from(gram)] += 1 / self.gamma
        # Eliminating b leaves two positive definite systems with the same matrix.
        for_target, for_ones = _solve(gram, np.column_stack([y, np.ones(len(y))])).T
        self.intercept_ = for_target.sum() / for_ones.sum()
        self.coef_ = for_target - self.intercept_ * for_ones
        return self

    def predict(self, X: Floats) -> Floats:
        """Predict one number per row."""
        sums = _by_blocks(lambda A, B: self.kernel_(A, B) @ self.coef_, X, self.rows_)
        return np.asarray(self.intercept_ + sums)


@dataclass(eq=False)
class GRNN(RegressorMixin, BaseEstimator):
    """A general regression neural network (Specht, 1991).

    It predicts the mean of the training targets, weighted by ``exp(-|x - z|² / (2 sigma²))``.
    """

    sigma: float = 0.5

    def fit(self, X: Floats, y: Floats) -> Self:
        """Remember the rows."""
        self.rows_, self.targets_ = X, y
        return self

    def predict(self, X: Floats) -> Floats:
        """Predict one number per row. A far-away row gets its nearest neighbour's target."""
        return _by_blocks(self._weighted_mean, X, self.rows_)

    def _weighted_mean(self, A: Floats, B: Floats) -> Floats:
        exponents = _squared_distances(A, B, -0.5 / self.sigma**2)
        exponents -= exponents.max(axis=1, keepdims=True)
        weights = np.exp(exponents.clip(-80, 0).astype(np.float32))
        return np.asarray(weights @ self.targets_ / weights.sum(axis=1, dtype=np.float64))


@dataclass(eq=False)
class FixedSizeMachine(RegressorMixin, BaseEstimator):
    """A Gaussian kernel machine for many rows, with a coefficient for only some of them.

    This is the fixed-size LSSVM of Suykens et al. (2002), which still learns from every row. It
    chooses among the `sigmas` and `gammas` of `LSSVM` on one split. With an `epsilon`, it is then
    reweighted to the loss of a support vector regression, smoothed inside that tube.
    """

    sigmas: Floats
    gammas: Floats
    split: Split
    epsilon: float = 0

    def fit(self, X: Floats, y: Floats) -> Self:
        """Choose the width and the penalty, and fit all the rows."""
        train, test = self.split
        trials = []
        for sigma in self.sigmas:
            basis, penalty = self._basis(X, train, sigma, _TUNING_WORK)
            seen = basis[train]
            gram, moments = seen.T @ seen, y[train] @ seen
            for gamma in self.gammas:
                errors = (basis @ _solve(gram + penalty / gamma, moments) - y)[test]
                trials.append((errors @ errors, np.abs(errors).mean(), sigma, gamma))
        _, usual_error, sigma, gamma = min(trials)
        basis, penalty = self._basis(X, np.arange(len(X)), sigma, _WORK)
        self.coef_ = _solve(basis.T @ basis + penalty / gamma, y @ basis)
        for _ in range(_REWEIGHTINGS if self.epsilon else 0):
            roots = np.sqrt(usual_error / np.abs(basis @ self.coef_ - y).clip(self.epsilon))
            weighted = basis * roots[:, None]
            self.coef_ = _solve(weighted.T @ weighted + penalty / gamma, (y * roots) @ weighted)
        return self

    def predict(self, X: Floats) -> Floats:
        """Predict one number per row."""
        return _by_blocks(lambda A, B: self.kernel_(A, B) @ self.coef_, X, self.landmarks_)

    def _basis(self, X: Floats, among: Ints, sigma: float, work: float) -> tuple[Floats, Floats]:
        """Pick landmarks. Return each row's kernel with them, and theirs with each other."""
        count = max(int(math.sqrt(work / len(among))), _FEWEST_LANDMARKS)
        picked = among[even_sample(np.zeros_like(among), count)]
        self.landmarks_, self.kernel_ = X[picked], partial(gaussian_kernel, gamma=sigma**-2)
        basis = _by_blocks(self.kernel_, X, self.landmarks_)
        return basis, basis[picked]


@dataclass(eq=False)
class PlattScaled(ClassifierMixin, BaseEstimator):
    """A support vector machine that keeps its own decisions and gains probabilities.

    They come from a logistic regression on the margins of held-out rows. scikit-learn's
    calibrators either ignore groups and time, or change the decisions.
    """

    kernel: Kernel
    splits: Iterable[Split]

    def fit(self, X: Floats, y: Any) -> Self:
        """Fit the classifier on all rows, and its scale on the splits."""
        self.rows_, gram = X, _by_blocks(self.kernel, X, X)
        self.estimator_ = SVC(kernel="precomputed").fit(gram, y)
        self.classes_ = self.estimator_.classes_
        held = []
        for train, test in self.splits:
            # A split's margins line up with the final ones only if each side has every class.
            if len(set(y[train])) == len(set(y[test])) == len(self.classes_):
                columns = gram.take(train, axis=1)
                inner = SVC(kernel="precomputed").fit(columns[train], y[train])
                held.append((_margins(inner, columns[test]), y[test]))
        margins, labels = zip(*held or [(_margins(self.estimator_, gram), y)], strict=True)
        self.scale_ = LogisticRegression().fit(np.vstack(margins), np.concatenate(labels))
        return self

    def predict(self, X: Floats) -> Any:
        """Return the classifier's own decisions."""
        return self._apply(self.estimator_.predict, X)

    def predict_proba(self, X: Floats) -> Floats:
        """Return one probability per row and class."""
        margins = self._apply(partial(_margins, self.estimator_), X)
        return np.asarray(self.scale_.predict_proba(margins))

    def _apply(self, method: Callable[[Floats], Any], X: Floats) -> Any:
        return _by_blocks(lambda A, B: method(_by_blocks(self.kernel, A, B)), X, self.rows_, 20)


@dataclass(eq=False)
class CubicNeighbours(ClassifierMixin, BaseEstimator):
    """Equal votes of the rows nearest by cubed distance. scikit-learn calls pow() for each cell."""

    n_neighbors: int

    def fit(self, X: Floats, y: Any) -> Self:
        """Remember the rows."""
        self.rows_, (self.classes_, self.codes_) = X, np.unique(y, return_inverse=True)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """Return each class's share of the votes."""
        return _by_blocks(self._votes, X, self.rows_)

    def _votes(self, A: Floats, B: Floats) -> Floats:
        binary = ((A == 0) | (A == 1)).all(axis=0) & ((B == 0) | (B == 1)).all(axis=0)
        cubes = _squared_distances(A[:, binary], B[:, binary], 1)  # there a cube equals a square
        for a, b in zip(*(rows.T[~binary].astype(np.float32) for rows in (A, B)), strict=True):
            gaps = np.abs(a[:, None] - b)
            cubes += gaps * gaps * gaps
        nearest = cubes.argpartition(self.n_neighbors - 1)[:, : self.n_neighbors]
        return np.asarray(np.eye(len(self.classes_))[self.codes_[nearest]].mean(axis=1))


def _margins(classifier: BaseEstimator, X: Floats) -> Floats:
    """Return the decision values, stretched so that logistic regression's penalty is light."""
    return 3 * np.reshape(classifier.decision_function(X), (len(X), -1))


def _solve(matrix: Floats, side: Floats) -> Floats:
    # Wide kernels and repeated landmarks leave the matrix singular to rounding.
    matrix[np.diag_indices_from(matrix)] *= 1 + 1e-12
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)  # not copied
    return np.asarray(cho_solve(factor, side, check_finite=False))


def _squared_distances(A: Floats, B: Floats, factor: float) -> Floats:
    """Return ``factor |a - b|²`` for each pair of rows, as one product of matrices."""
    left = np.column_stack([-2 * A, np.ones(len(A)), np.einsum("ij,ij->i", A, A)])
    right = np.column_stack([B, np.einsum("ij,ij->i", B, B), np.ones(len(B))])
    return np.asarray((factor * left) @ right.T)


def _by_blocks(function: Kernel, A: Floats, B: Floats, scale: int = 1) -> Floats:
    """Stack a function's results for blocks of the rows of `A`, each against all of `B`."""
    size = max(scale * _BLOCK_CELLS // len(B), 1)
    first = function(A[:size], B)
    stacked = np.empty((len(A), *first.shape[1:]), first.dtype)
    stacked[:size] = first
    for start in range(size, len(A), size):
        stacked[start : start + size] = function(A[start : start + size], B)
    return stacked
