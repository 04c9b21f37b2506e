"""Honest input in an unusual form gives the usual answer, or an error that names the cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError
from anfiskit.errors import AnfisWarning

X = pd.DataFrame(np.random.default_rng(0).random((120, 2)), columns=["a", "b"])
Y = pd.DataFrame({"u": X.a + 3 * X.b, "v": 5 - 2 * X.a})
FATES = np.where(X.a > 0.5, "died", "lived")
TWO_OUTPUTS = FuzzySystem.from_text("""
input a in [0, 1]
  low  = gaussian(0, 0.4)
  high = gaussian(1, 0.4)
input b in [0, 1]
output u in [0, 4]
  p = 1 + 0.1 * a
  q = 1 + 2 * b
output v in [3, 5]
  p = 4 + 0.1 * b
  q = 4 - 1 * a
if a is low then u is p and v is p
if a is high then u is q and v is q
""")


def linear(**settings):
    return ANFISRegressor(partition="grid", n_terms=1, **settings)


@pytest.mark.parametrize(
    ("y", "held"),
    [(Y.u, (X, Y)), (Y, (X, Y.u)), (Y.u, (X, Y.u[:5])), (Y.u, (X[:0], Y.u[:0])), (Y.u, X)],
)
def test_validation_data_of_the_wrong_shape_never_reaches_a_kernel(y, held):
    with pytest.raises(InputError, match="validation_data"):
        linear().fit(X, y, validation_data=held)


def test_validation_columns_and_targets_are_matched_by_name():
    history = linear().fit(X, Y, validation_data=(X[["b", "a"]], Y[["v", "u"]])).history_
    np.testing.assert_allclose(history["validation"], history["train"], atol=1e-6)


@pytest.mark.parametrize("labels", [[2020, 2021], ["a", 1]])
def test_labels_that_are_not_text_are_names_too(labels):
    frame = X.set_axis(labels, axis=1)
    model = linear().fit(frame, Y.u)
    assert model.score(frame[labels[::-1]], Y.u) > 0.999
    with pytest.raises(InputError, match="lacks"):
        model.predict(frame.set_axis([labels[1], 7], axis=1))


def test_a_dict_of_columns_is_a_table():
    model = linear().fit(X.to_dict("list"), Y.u)
    np.testing.assert_allclose(model.predict({"b": [0, 1], "a": 1}), [1, 4], atol=1e-3)
    with pytest.raises(InputError, match="one value for each row"):
        model.predict({"a": [1, 2], "b": [1, 2, 3]})


def test_arrow_decimals_are_numbers():
    arrow = pytest.importorskip("pyarrow")
    tenths = pd.array([Decimal(k % 9) / 10 for k in X.index], pd.ArrowDtype(arrow.decimal128(2, 1)))
    assert linear().fit(X.assign(b=tenths), Y.u).system_.inputs[1].range == (0, 0.8)


def test_dates_with_a_time_zone_are_no_numbers():
    with pytest.raises(InputError, match="b must hold plain numbers"):
        linear().fit(X.assign(b=pd.date_range("2020", periods=len(X), tz="UTC")), Y.u)


@pytest.mark.parametrize("categorical", ["ward", pd.Index(["ward"]), np.array([2])])
def test_categorical_columns_in_any_container(categorical):
    model = linear(categorical=categorical).fit(X.assign(ward=X.index % 2), Y.u)
    assert model.system_.inputs[2].levels == ("0", "1")


def test_a_rare_level_is_no_outlier():
    places = np.array(["a", "b"] * 3000 + [f"z{k:03}" for k in range(150)])
    frame = pd.DataFrame({"place": places, "x": np.arange(len(places))})
    model = linear().fit(frame, frame.x)
    assert min(model.system_.inputs[0].missing) == pytest.approx(1 / len(places))


@pytest.mark.parametrize(
    "settings",
    [
        {"categorical": [False, True]},
        {"missing_values": 0},
        {"n_jobs": "all"},
        {"n_rules": np.array([2, 3])},
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        ANFISRegressor(**settings).fit(X, Y)


@pytest.mark.parametrize("partition", ["grid", TWO_OUTPUTS])
def test_a_count_of_rules_is_never_ignored_in_silence(partition):
    with pytest.warns(AnfisWarning, match="n_rules was ignored"):
        ANFISRegressor(partition=partition, n_rules=3, max_iter=0).fit(X, Y)


@pytest.mark.parametrize("n_rules", [1, 3, 25])
def test_subtractive_clustering_obeys_a_count(n_rules):
    model = ANFISRegressor(partition="subtractive", n_rules=n_rules, max_iter=0).fit(X, Y.u)
    assert model.system_.n_rules == n_rules


def test_huge_numbers_are_scaled_or_refused_by_name():
    huge = X.assign(b=X.b * 1e300)
    assert linear().fit(huge, Y.u, np.full(len(X), 1e20)).score(huge, Y.u) > 0.999
    with pytest.raises(InputError, match="b has values beyond"):
        ANFISRegressor(partition=TWO_OUTPUTS).fit(huge, Y)


def test_after_a_failed_fit_the_old_rules_do_not_answer_for_the_new_classes():
    model = ANFISClassifier(n_rules=1).fit(X, FATES)
    with pytest.raises(InputError, match="infinity"):
        model.fit(X.assign(a=np.inf), X.b > 0.5)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_tuning_outputs_whose_formulas_differ_and_whose_targets_come_in_another_order():
    swapped = Y[["v", "u"]]
    model = ANFISRegressor(partition=TWO_OUTPUTS, alpha=1e-6, max_iter=1).fit(X, swapped)
    assert [output.name for output in model.system_.outputs] == ["v", "u"]
    np.testing.assert_allclose(model.predict(X), swapped, atol=1e-4)


def test_a_system_is_tuned_on_the_class_that_its_output_names():
    learned = ANFISClassifier(n_rules=1, positive_class="died").fit(X, FATES)
    again = ANFISClassifier(partition=learned.system_, max_iter=0).fit(X, FATES)
    np.testing.assert_array_equal(again.predict_proba(X), learned.predict_proba(X))
    with pytest.raises(InputError, match="must be died"):
        again.set_params(positive_class="lived").fit(X, FATES)
