import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from anfiskit import metrics
from anfiskit.errors import InputError


def test_point_scores_match_a_hand_calculation():
    scores = metrics.point_scores([10, 20, 30], [12, 20, 24])
    assert scores == pytest.approx(
        {
            "rmse": math.sqrt(40 / 3),
            "mae": 8 / 3,
            "mape": 0.4 / 3,
            "rmsre": math.sqrt(0.08 / 3),
            "r2": 0.8,
        }
    )


def test_dividing_by_the_prediction_is_asked_for_by_name():
    assert metrics.mape([10, 30], [20, 20], relative_to="predicted") == 0.5
    assert metrics.rmsre([10, 30], [20, 20], relative_to="predicted") == 0.5
    with pytest.raises(InputError, match="relative_to"):
        metrics.mape([1], [1], relative_to="forecast")


@pytest.mark.filterwarnings("error")
def test_zero_divisors_are_left_out_and_undefined_scores_are_nan():
    assert metrics.rmsre([0, 10], [5, 11]) == pytest.approx(0.1)
    assert math.isnan(metrics.mape([0, 0], [1, 2]))
    assert math.isnan(metrics.r2([0.1] * 3, [1, 2, 3]))
    assert all(map(math.isnan, metrics.point_scores([], []).values()))
    assert math.isnan(metrics.auc([1, 1], [0.2, 0.3]))


def test_a_column_is_not_broadcast_against_a_row():
    with pytest.raises(InputError, match=r"\(3, 1\)"):
        metrics.rmse(np.zeros(3), np.zeros((3, 1)))


@given(st.lists(st.tuples(st.integers(1, 999), st.integers(-999, 999)), min_size=1, max_size=20))
def test_squared_errors_are_never_below_absolute_ones(pairs):
    scores = metrics.point_scores(*zip(*pairs, strict=True))
    assert scores["rmse"] >= scores["mae"] - 1e-9
    assert scores["rmsre"] >= scores["mape"] - 1e-9


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 1), (2, 0), (4, None)])
def test_class_scores_match_scikit_learn(n_classes, positive):
    rng = np.random.default_rng(0)
    votes = rng.integers(1, 5, (300, n_classes))  # few values, so that scores tie
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    actual, predicted = rng.integers(n_classes, size=300), votes.argmax(axis=1)
    labels = range(n_classes) if positive is None else [positive]
    precision, recall, f1, _ = reference.precision_recall_fscore_support(
        actual, predicted, labels=labels, average="macro"
    )
    expected = {
        "accuracy": reference.accuracy_score(actual, predicted),
        "sensitivity": recall,
        "specificity": np.mean([np.mean(predicted[actual != k] != k) for k in labels]),
        "precision": precision,
        "f1": f1,
        "auc": np.mean([reference.roc_auc_score(actual == k, probabilities[:, k]) for k in labels]),
        "log_loss": reference.log_loss(actual, probabilities),
    }
    scores = metrics.class_scores(actual, predicted, probabilities, positive=positive)
    assert scores == pytest.approx(expected)


def test_a_certain_miss_has_a_finite_loss_and_no_precision():
    scores = metrics.class_scores([0, 1], [0, 0], [[1, 0], [1, 0]], positive=1)
    assert scores["log_loss"] == pytest.approx(-math.log(1e-15) / 2)
    assert (scores["precision"], scores["specificity"]) == (0, 1)
