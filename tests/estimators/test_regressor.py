import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from anfiskit import ANFISRegressor, InputError
from anfiskit.errors import AnfisWarning, ClippedInputWarning, UnseenLevelWarning


def curved(count, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.random((count, 3))
    return X, np.sin(5 * X[:, 0]) * X[:, 1] + X[:, 2] + rng.normal(0, noise, count)


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(ANFISRegressor())


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), ANFISRegressor(partition="grid", max_iter=3))
    search = GridSearchCV(pipeline, {"anfisregressor__n_terms": [1, 3]}, cv=3).fit(*curved(300))
    assert search.best_params_ == {"anfisregressor__n_terms": 3}


def test_the_rules_are_the_model_in_the_users_names_and_units():
    X, y = curved(300)
    frame = pd.DataFrame(X * [100, 1, 1] + [900, 0, 0], columns=["pressure", "dose", "age"])
    model = ANFISRegressor().fit(frame, pd.Series(y, name="yield"))
    system = model.system_
    np.testing.assert_array_equal(system.predict(frame), model.predict(frame))
    assert system.outputs[0].name == "yield"
    assert system.inputs[0].range == (frame.pressure.min(), frame.pressure.max())
    assert model.score(frame, y) > 0.9


@pytest.mark.parametrize(
    "settings", [{"partition": "grown"}, {"partition": "grid", "solver": "rsa", "max_iter": 8}]
)
def test_units_and_row_order_change_no_prediction(settings):
    X, y = curved(300)
    other, order = X * [1e-4, 1.8, 3e6] + [0, 32, -1e6], np.random.default_rng(1).permutation(300)
    expected = ANFISRegressor(**settings).fit(X, y).predict(X)
    found = ANFISRegressor(**settings).fit(other[order], y[order]).predict(other)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_table_of_100_columns():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(900, 100))
    y = X[:, :5].sum(axis=1) + rng.normal(0, 0.3, 900)
    assert ANFISRegressor().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.95


@pytest.mark.parametrize("partition", ["auto", "grid"])
@pytest.mark.parametrize("shape", [(10, 2), (10,), (10, 1)])
def test_predictions_have_the_shape_of_the_target_in_little_memory(partition, shape):
    rng = np.random.default_rng(3)
    X, y, model = rng.random((10, 7)), rng.random(shape), ANFISRegressor(partition=partition)
    model.fit(X, y)
    tracemalloc.start()
    assert model.fit(X, y).predict(X).shape == shape
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60e6
    assert model.predict_interval(X, level=0.8).shape == (*shape, 2)


@pytest.mark.parametrize("make", [ANFISRegressor, ANFISRegressor.matlab])
def test_collinear_inputs_are_harmless(make):
    X = np.outer(np.arange(20), [1, 2])
    model = make(partition="grid", n_terms=3).fit(X, X[:, 0])
    np.testing.assert_allclose(model.predict(X), X[:, 0], atol=0.05)


@pytest.mark.parametrize("partition", ["grown", "grid"])
def test_predictions_follow_inputs_of_any_size(partition):
    u = np.random.default_rng(4).random((60, 2))
    for X, slopes in [(u * [1e-3, 1e6] + [0, 1e6], [1e5, 1e-4]), (100 + 400 * u, [0.5, 0.3])]:
        y = 300 + X @ slopes
        np.testing.assert_allclose(
            ANFISRegressor(partition=partition).fit(X, y).predict(X), y, 1e-4
        )


@pytest.mark.parametrize("membership", ["gaussian", "triangle"])
@pytest.mark.parametrize("partition", ["auto", "grid"])
def test_far_inputs_are_clipped_one_span_beyond_the_data(partition, membership):
    x = pd.DataFrame({"dose": np.linspace(0, 1, 50)})
    model = ANFISRegressor(partition=partition, membership=membership).fit(x, 3 * x.dose)
    with pytest.warns(ClippedInputWarning, match="dose in 2 rows"):
        far = model.predict(pd.DataFrame({"dose": [2, 50, 1e6]}))
    np.testing.assert_allclose(far, 6, rtol=1e-3)


def test_linear_extrapolation_goes_on():
    x = np.linspace(0, 1, 50)[:, None]
    model = ANFISRegressor(extrapolate="linear").fit(x, 3 * x[:, 0])
    assert model.predict([[50]]) == pytest.approx(150, rel=1e-3)


def test_a_category_has_no_order_and_an_unseen_level_is_missing():
    effects = {"north": 0.0, "south": 9.0, "east": 3.0}
    X = pd.DataFrame({"region": list(effects) * 20, "x": np.linspace(0, 1, 60)})
    model = ANFISRegressor().fit(X, X.region.map(effects) + X.x)
    with pytest.warns(UnseenLevelWarning, match="west"):
        found = model.predict(pd.DataFrame({"region": [*effects, "west", None], "x": 0.5}))
    np.testing.assert_allclose(found, [0.5, 9.5, 3.5, 4.5, 4.5], atol=0.05)


def test_codes_can_be_declared_as_categories_or_as_missing():
    X = pd.DataFrame({"brand": [1, 2, 3] * 30, "glucose": np.linspace(0, 89, 90)})
    X.loc[::9, "glucose"] = 0
    y = 5.0 * (X.brand == 2) + X.glucose.replace(0, 50)
    model = ANFISRegressor(categorical=["brand"], missing_values={"glucose": 0}).fit(X, y)
    assert model.system_.inputs[0].levels == ("1", "2", "3")
    assert model.system_.inputs[1].range[0] == 1
    np.testing.assert_array_equal(model.predict(X), model.system_.predict(X.replace(0, np.nan)))


def test_any_container_gives_the_same_predictions_and_is_left_unchanged():
    X = np.random.default_rng(5).integers(0, 50, (80, 2))
    y, frozen = np.abs(X[:, 0] - 25.0) + X[:, 1], X.astype(float)
    frozen.flags.writeable = False
    expected = ANFISRegressor().fit(frozen, y).predict(frozen)
    for rows in (X.tolist(), X.copy(), 1.0 * X, X.astype(np.float32), pd.DataFrame(X)):
        np.testing.assert_array_equal(ANFISRegressor().fit(rows, y).predict(rows), expected)
        np.testing.assert_array_equal(rows, X)


def test_columns_are_matched_or_refused_by_name():
    X, y = curved(100)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = ANFISRegressor().fit(frame, y)
    np.testing.assert_array_equal(model.predict(frame[["c", "a", "b"]]), model.predict(frame))
    with pytest.raises(InputError, match="lacks: b"):
        model.predict(frame[["a", "c"]])


def test_an_unusable_target_is_refused_by_row():
    X, y = curved(20)
    y[[2, 6]] = np.nan, np.inf
    with pytest.raises(InputError, match="2 rows: 3, 7"):
        ANFISRegressor().fit(X, y)


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        ([f"P{i}" for i in range(40)], "identifier"),
        ([*map(str, range(39)), "lost"], "'lost' .row 40"),
        (pd.date_range("2024-01-01", periods=40), "plain numbers"),
        ([np.inf, *range(39)], "odd in row 1"),
    ],
)
def test_an_unusable_column_is_refused_by_name(column, fault):
    with pytest.raises(InputError, match=fault) as caught:
        ANFISRegressor().fit(pd.DataFrame({"x": range(40), "odd": column}), np.arange(40))
    assert "odd" in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"solver": "hybird"}, "did you mean hybrid"),
        ({"alpha": -1}, "alpha"),
        ({"n_rules": 2.5}, "whole number"),
        ({"partition": "grid", "n_terms": [2, 2]}, "3 inputs"),
    ],
)
def test_a_bad_setting_is_named(settings, fault):
    with pytest.raises(InputError, match=fault):
        ANFISRegressor(**settings).fit(*curved(20))


@pytest.mark.parametrize("settings", [{}, {"partition": "grid", "solver": "lm", "max_iter": 20}])
def test_intervals_cover_as_they_claim(settings):
    covered = []
    for seed in range(6):
        X, y = curved(1400, seed)
        low, high = ANFISRegressor(**settings).fit(X[:400], y[:400]).predict_interval(X[400:]).T
        covered.append(np.mean((low <= y[400:]) & (y[400:] <= high)))
    assert 0.87 < np.mean(covered) < 0.94


def test_an_interval_that_the_data_cannot_support_is_infinite_and_says_so():
    X, y = curved(12)
    with pytest.warns(AnfisWarning, match="too few"):
        assert np.isinf(ANFISRegressor().fit(X, y).predict_interval(X, level=0.99)).all()


def test_order_zero_concludes_constants():
    model = ANFISRegressor(order=0).fit(*curved(400))
    assert model.system_.columns == ()
    assert model.score(*curved(400, seed=1)) > 0.6


@pytest.mark.parametrize("partition", ["auto", "grid", "kmeans", "subtractive", "fcm"])
def test_constant_data_gives_the_constant(partition):
    model = ANFISRegressor(partition=partition)
    np.testing.assert_allclose(model.fit(np.zeros((30, 2)), np.full(30, 4)).predict([[0, 0]]), 4)
    np.testing.assert_allclose(model.fit(curved(30)[0], np.zeros(30)).predict([[0, 0, 0]]), 0)
