import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from anfiskit.comparison import GRNN, LSSVM
from anfiskit.comparison.kernel_models import PlattScaled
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
    predicted = GRNN(sigma=1).fit([[0], [1]], [10, 20]).predict([[0], [0.5], [1000]])
    assert predicted == pytest.approx([(10 + 20 * far) / (1 + far), 15, 20])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [LSSVM(), GRNN()], ids=str)
def test_they_are_scikit_learn_estimators(model):
    check_estimator(model)


def test_platt_scaling_keeps_decisions_and_is_not_fooled_by_memorising():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), rng.integers(2, size=200)
    model = PlattScaled(SVC(gamma=20), make_folds(y, stratify=True, cv=3).splits).fit(X, y)
    assert np.array_equal(model.predict(X), y)
    assert model.predict_proba(rng.normal(size=(50, 5))) == pytest.approx(0.5, abs=0.15)
