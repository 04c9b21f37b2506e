import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.utils.estimator_checks import check_estimator

from anfiskit import ANFISClassifier, InputError


def rings(count, n_classes, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (count, 2))
    return X, np.digitize(np.hypot(*X.T), [0.8] if n_classes == 2 else [0.6, 0.95])


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(ANFISClassifier())


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"partition": "grid", "solver": "hybrid", "n_terms": 3},
        {"partition": "kmeans", "solver": "lm", "n_rules": 6},
        {"partition": "fcm", "solver": "lbfgs", "n_rules": 6},
        {"partition": "subtractive", "solver": "pso", "population": 6},
        {"partition": "grid", "solver": "rsa", "search": "all", "population": 6},
    ],
)
def test_every_partition_and_solver_learns_what_no_line_can(settings, n_classes):
    model = ANFISClassifier(**settings, max_iter=5 if settings else "auto")
    X, y = rings(500, n_classes, seed=1)
    assert model.fit(*rings(400, n_classes)).score(X, y) > 0.85
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_probabilities_are_calibrated_on_raw_symptoms():
    rng = np.random.default_rng(2)
    fever, cough = rng.random((2, 100_000)) < 0.3
    risk = expit(-2 + 3 * (fever != cough))
    X = pd.DataFrame({"fever": fever, "cough": np.where(cough, "yes", "no")})
    X.loc[:99, "cough"] = None
    model = ANFISClassifier().fit(X, rng.random(len(X)) < risk)
    np.testing.assert_allclose(model.predict_proba(X)[100:, 1], risk[100:], atol=0.015)


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-1, 7], [0.0, 2.0]])
def test_labels_come_back_as_they_went_in(labels):
    X, y = rings(200, 2)
    predicted = ANFISClassifier().fit(X, np.take(labels, y)).predict(X)
    assert predicted.dtype == np.array(labels).dtype
    assert np.mean(predicted == np.take(labels, y)) > 0.9


def test_the_system_gives_the_probability_of_the_positive_class():
    X, y = rings(200, 2)
    outcome = pd.Series(np.where(y, "died", "survived"), name="outcome")
    model = ANFISClassifier(positive_class="died").fit(X, outcome)
    assert model.system_.outputs[0].name == "outcome=died"
    np.testing.assert_array_equal(model.system_.predict(X), model.predict_proba(X)[:, 0])
    assert model.score(X, outcome) > 0.9


def test_balanced_weights_even_out_the_classes():
    X, y = np.zeros((100, 1)), np.arange(100) < 10
    assert ANFISClassifier().fit(X, y).predict_proba([[0]])[0, 1] == pytest.approx(0.1, abs=0.001)
    balanced = ANFISClassifier(class_weight="balanced").fit(X, y)
    assert balanced.predict_proba([[0]])[0, 1] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("y", "fault"), [(["a"] * 4, "only one class, a"), (["a", None, "b", "b"], "1 row: 2")]
)
def test_unusable_labels_are_refused(y, fault):
    with pytest.raises(InputError, match=fault):
        ANFISClassifier().fit(np.eye(4), y)


def test_a_threshold_decides_the_class_and_may_be_set_after_fitting():
    X, y = np.zeros((100, 1)), np.arange(100) < 10
    model = ANFISClassifier().fit(X, y)
    assert not model.predict([[0]])[0]
    assert model.set_params(threshold=0.05).predict([[0]])[0]
    with pytest.raises(InputError, match="threshold"):
        model.set_params(threshold=5).predict([[0]])
