from functools import partial

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from anfiskit.comparison import builders
from anfiskit.comparison.cases import Cases
from anfiskit.comparison.kernel_models import (
    GRNN,
    LSSVM,
    CubicNeighbours,
    FixedSizeMachine,
    PlattScaled,
    gaussian_kernel,
)
from anfiskit.model_selection.splits import make_folds


def test_lssvm_solves_the_bordered_system():
    rng = np.random.default_rng(0)
    X, y, new = rng.normal(size=(12, 2)), rng.normal(size=12), rng.normal(size=(3, 2))

    def kernel(rows):
        return np.exp(-((rows[:, None] - X) ** 2).sum(axis=2) / 1.5**2)

    ones = np.ones((12, 1))
    bordered = np.block([[0, ones.T], [ones, kernel(X) + np.eye(12) / 4]])
    solution = np.linalg.solve(bordered, np.append(0, y))
    predicted = LSSVM(gamma=4, sigma=1.5).fit(X, y).predict(new)
    assert predicted == pytest.approx(solution[0] + kernel(new) @ solution[1:])


def test_grnn_is_a_weighted_mean_even_far_away():
    far = np.exp(-0.5)
    model = GRNN(sigma=1).fit(np.c_[[0, 1]], np.array([10, 20]))
    predicted = model.predict(np.c_[[0, 0.5, 1000]])
    assert predicted == pytest.approx([(10 + 20 * far) / (1 + far), 15, 20])


def test_platt_scaling_keeps_decisions_and_is_not_fooled_by_memorising():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), rng.integers(2, size=200)
    kernel, splits = partial(gaussian_kernel, gamma=20), make_folds(y, stratify=True, cv=3).splits
    model = PlattScaled(kernel, splits).fit(X, y)
    assert np.array_equal(model.predict(X), y)
    assert model.predict_proba(rng.normal(size=(50, 5))) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ({"degree": 1}, {"kernel": "linear", "C": 1 / 4}),
        ({"degree": 3}, {"kernel": "poly", "degree": 3, "coef0": 1, "gamma": 1 / 4}),
        ({"width": 1 / 4}, {"gamma": 4}),
    ],
)
def test_the_svm_presets_decide_as_libsvm_does_with_its_own_kernels(preset, settings):
    X = np.random.default_rng(0).normal(size=(250, 4))
    y = np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 1.5])
    training = builders.Training(Cases.build(X[:150], y[:150]), X[:150])
    ours = builders.svm(training, **preset).fit(X[:150], y[:150])
    assert np.array_equal(
        ours.predict(X[150:]), SVC(**settings).fit(X[:150], y[:150]).predict(X[150:])
    )


def test_cubic_neighbours_vote_as_scikit_learns_do():
    rng = np.random.default_rng(0)
    X, y = (
        np.c_[rng.normal(size=(200, 2)), rng.integers(2, size=(200, 2))],
        rng.integers(3, size=200),
    )
    ours, theirs = CubicNeighbours(10), KNeighborsClassifier(10, p=3)
    found, expected = (m.fit(X[:150], y[:150]).predict_proba(X[150:]) for m in (ours, theirs))
    assert found == pytest.approx(expected)


def test_the_fixed_size_machine_is_kernel_ridge_and_with_a_tube_resists_wild_targets():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (200, 2))
    y, split = np.sin(2 * X[:, 0]), (np.arange(150), np.arange(150, 200))
    kernel = gaussian_kernel(X, X, gamma=1)
    expected = kernel @ np.linalg.solve(kernel + np.eye(200) / 10, y)
    machine = partial(FixedSizeMachine, [1.0, 50.0], [10.0], split)
    assert machine().fit(X, y).predict(X) == pytest.approx(expected, abs=1e-4)
    wild = y + 10 * (np.arange(200) % 25 == 0)
    machine = partial(FixedSizeMachine, [1.0], [10.0], split)
    squared, tube = (np.abs(machine(e).fit(X, wild).predict(X) - y).mean() for e in (0, 0.05))
    assert tube < squared / 2
