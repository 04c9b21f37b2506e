"""Grown rules, on simulated tables whose noise is known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_digits, make_friedman1
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from anfiskit import ANFISClassifier, ANFISRegressor
from anfiskit.errors import InputError
from anfiskit.fuzzy import SHAPES

regressor = partial(ANFISRegressor, partition="grown")
classifier = partial(ANFISClassifier, partition="grown")

X, Y = make_friedman1(600, noise=1.0, random_state=0)
X_NEW, Y_NEW = make_friedman1(2000, noise=1.0, random_state=1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def model():
    return regressor().fit(X, Y)


def test_it_comes_close_to_the_noise_with_a_few_short_rules(model):
    system = model.system_
    assert rmse(Y_NEW, model.predict(X_NEW)) < 1.15
    assert system.n_rules <= 8
    assert np.count_nonzero(system.antecedents, axis=1).max() <= 4
    assert not system.antecedents[0].any()


def test_intervals_cover_what_they_claim(model):
    low, high = model.predict_interval(X_NEW).T
    assert 0.85 < np.mean((low <= Y_NEW) & (high >= Y_NEW)) < 0.96


@pytest.mark.parametrize("slope", [0.0, 1.0])
def test_noise_and_straight_lines_get_one_rule(rng, slope):
    assert regressor().fit(X, slope * X.sum(axis=1) + rng.normal(size=600)).system_.n_rules == 1


def test_a_step_is_found(rng):
    fitted = regressor().fit(X, 3 * (X[:, 6] > 0.7) + 0.3 * rng.normal(size=600))
    assert np.abs(fitted.predict(X_NEW) - 3 * (X_NEW[:, 6] > 0.7)).mean() < 0.12
    assert fitted.system_.n_rules <= 4


def test_twenty_clean_points_are_enough_for_a_curve():
    x, between = np.linspace(0, 6, 20)[:, None], np.linspace(0, 6, 99)[:, None]
    fitted = regressor().fit(x, np.sin(x[:, 0]))
    assert rmse(np.sin(between), fitted.predict(between)) < 0.05


def test_a_few_inputs_are_found_among_more_columns_than_rows():
    wide, y = make_friedman1(800, 400, noise=1.0, random_state=0)
    fitted = regressor().fit(wide[:300], y[:300])
    assert rmse(y[300:], fitted.predict(wide[300:])) < 2.3  # the best line's is 2.6
    assert len(fitted.system_.columns) < 30


def test_many_weak_inputs_are_fitted_as_well_as_by_ridge(rng):
    wide = rng.normal(size=(1000, 100))
    y = wide @ rng.normal(size=100) + 5 * rng.normal(size=1000)
    ours, ridge = (
        rmse(y[240:], learner.fit(wide[:240], y[:240]).predict(wide[240:]))
        for learner in (regressor(), RidgeCV(np.logspace(-1, 3, 20)))
    )
    assert ours < 1.02 * ridge


def test_a_noisy_target_does_not_hide_anothers_shape(rng):
    targets = np.column_stack([Y, rng.normal(size=600)])
    assert rmse(Y_NEW, regressor().fit(X, targets).predict(X_NEW)[:, 0]) < 1.6  # a line: 2.6


def test_a_slope_that_depends_on_a_category_is_learned_despite_missing_values(rng):
    table = pd.DataFrame({"site": rng.choice(list("abcd"), 900), "x": rng.normal(size=900)})
    y = np.where(table["site"] == "c", 2, -1) * table["x"] + 0.2 * rng.normal(size=900)
    table.loc[:20, "site"], table.loc[20:40, "x"] = None, np.nan
    new = pd.DataFrame({"site": ["a", "c"], "x": 1.0})
    np.testing.assert_allclose(regressor().fit(table, y).predict(new), [-1, 2], atol=0.15)


def test_an_input_of_zeros_and_ones_gets_at_most_a_no_and_a_yes(rng):
    flag = X[:, 9] > 0.5
    table = np.column_stack([flag, X[:, :5]])
    terms = regressor().fit(table, flag * Y + rng.normal(size=600)).system_.inputs[0].terms
    assert [term.name for term in terms] in (["no"], ["yes"], ["no", "yes"])


def test_groups_are_not_learned_by_heart(rng):
    groups = np.arange(900) // 15
    table = rng.normal(size=(60, 4))[groups] + 0.01 * rng.normal(size=(900, 4))
    y = table[:, 0] + rng.normal(size=60)[groups] + 0.1 * rng.normal(size=900)
    assert regressor().fit(table, y).system_.n_rules > 8
    assert regressor().fit(table, y, groups=groups).system_.n_rules <= 2


def test_the_scale_of_the_weights_does_not_matter(model):
    heavy = regressor().fit(X, Y, sample_weight=np.full(600, 1024.0))
    np.testing.assert_allclose(heavy.predict(X_NEW), model.predict(X_NEW), atol=1e-6)


def test_probabilities_are_near_the_true_ones(rng):
    table = rng.normal(size=(3000, 4))
    risk = expit(2 * table[:, 0] * np.sign(table[:, 1]))
    fitted = classifier().fit(table[:2000], rng.random(2000) < risk[:2000])
    assert np.abs(fitted.predict_proba(table[2000:])[:, 1] - risk[2000:]).mean() < 0.06


def test_a_large_table_is_sampled_for_its_rules_and_solved_on_every_row(rng, monkeypatch):
    monkeypatch.setattr("anfiskit.learning.growth.fitting._SAMPLE", 200)
    x = rng.uniform(-1, 1, (20_000, 1))
    y = 3 * np.abs(x[:, 0]) + rng.normal(size=len(x))
    fitted = regressor().fit(x, y)
    assert rmse(3 * np.abs(x), fitted.predict(x)) < 0.15
    assert abs(np.mean(y - fitted.predict(x))) < 0.002


@pytest.mark.parametrize("membership", ["gaussian", "triangle", "sigmoid", "s_curve"])
def test_other_shapes_are_grown_too(membership):
    fitted = regressor(membership=membership, n_rules=6).fit(X, Y)
    assert rmse(Y_NEW, fitted.predict(X_NEW)) < 1.35
    assert membership in {term.shape for v in fitted.system_.inputs for term in v.terms}


@pytest.mark.parametrize(("n_rules", "n_rows"), [(1, 600), (5, 600), (20, 600), (4, 5)])
def test_a_given_number_of_rules_is_obeyed(n_rules, n_rows):
    assert regressor(n_rules=n_rules).fit(X[:n_rows], Y[:n_rows]).system_.n_rules == n_rules


def test_too_many_rules_are_refused():
    with pytest.raises(InputError, match="n_rules=5000"):
        regressor(n_rules=5000).fit(X, Y)


def test_constant_consequents_have_no_slopes():
    fitted = regressor(order=0).fit(X, Y)
    assert not fitted.system_.columns
    assert rmse(Y_NEW, fitted.predict(X_NEW)) < 1.9


def test_iterations_and_the_goal_stop_growth():
    assert regressor(max_iter=3).fit(X, Y).n_iter_ == 3
    errors = regressor(tol=2.0).fit(X, Y).history_["train"]
    assert errors[-1] <= 2.0 < errors[-2]


def test_given_validation_rows_pick_the_model():
    fitted = regressor().fit(X, Y, validation_data=(X_NEW, Y_NEW))
    least = fitted.history_["validation"].min()
    assert rmse(Y_NEW, fitted.predict(X_NEW)) == pytest.approx(least, rel=1e-4)


def test_a_far_target_that_a_line_explains_is_kept():
    x = np.append(np.linspace(0, 1, 99), 20)[:, None]
    np.testing.assert_allclose(regressor().fit(x, 3 * x[:, 0]).predict([[30]]), 90, rtol=1e-3)


@pytest.mark.filterwarnings("ignore::anfiskit.errors.ClippedInputWarning")
def test_ten_classes_are_fitted_about_as_well_as_by_logistic_regression():
    pixels, digit = load_digits(return_X_y=True)
    ours, logistic = (
        log_loss(digit[1::3], learner.fit(pixels[::3], digit[::3]).predict_proba(pixels[1::3]))
        for learner in (classifier(), make_pipeline(StandardScaler(), LogisticRegression()))
    )
    assert ours < 1.15 * logistic


def test_a_terms_name_says_where_it_holds_and_outer_terms_stay_at_one(rng):
    x = rng.uniform(0, 10, (800, 1))
    y = np.exp(-2 * (x[:, 0] - 5) ** 2) + (x[:, 0] > 8) + (x[:, 0] < 2)
    (variable,) = regressor().fit(x, y + 0.02 * rng.normal(size=800)).system_.inputs
    grid, kinds = np.linspace(-10, 20, 3001), set()
    for term in variable.terms:
        grades = SHAPES[term.shape].membership(grid, term.parameters)
        kind, place = term.name.split("_")[0], float([*term.name.split("_"), 0][1])
        kinds.add(kind)
        if kind == "near":
            assert grid[grades.argmax()] == pytest.approx(place, abs=0.06)
            continue
        outwards = 1 if kind in ("above", "higher") else -1
        assert (grades[outwards * (grid - 5) >= 5] == 1).all()
        if kind in ("above", "below"):
            assert grades[outwards * (grid - place) <= 0].max() < 0.01
    assert {"above", "below"} <= kinds


@pytest.mark.parametrize("membership", ["auto", "bell", "triangle"])
def test_a_heap_of_odd_rows_gets_no_needle(rng, membership):
    x = np.append(rng.uniform(0, 100, 900), np.full(100, 50.0))[:, None]
    y = (x[:, 0] == 50) + 0.05 * rng.normal(size=1000)
    (variable,) = regressor(membership=membership).fit(x, y).system_.inputs
    grid = np.arange(0, 100, 0.5)
    for term in variable.terms:
        assert np.abs(np.diff(SHAPES[term.shape].membership(grid, term.parameters))).max() < 0.2


def test_an_idle_column_goes_but_not_both_of_two_that_say_the_same(rng):
    table = X[:, [0, 1, 1, 3]]
    system = (
        regressor().fit(table, np.sin(6 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=600)).system_
    )
    assert {column.input for column in system.columns} - {"x0"} in ({"x1"}, {"x2"}, {"x1", "x2"})


@pytest.mark.parametrize("n_rules", [1, "auto"])
@pytest.mark.parametrize("base_rate", [0.03, 0.002])
def test_a_rare_and_decisive_sign_does_not_derail_a_rare_class(n_rules, base_rate):
    signs = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 2, axis=0)
    risks = expit(np.log(base_rate) + signs @ [7.0, 1.0])
    y = np.tile([0, 1], 4)
    counts = np.round(np.repeat([900_000, 90_000, 3000, 900], 2) * np.where(y, risks, 1 - risks))
    fitted = classifier(n_rules=n_rules).fit(signs, y, sample_weight=counts)
    np.testing.assert_allclose(fitted.predict_proba(signs)[:, 1], risks, rtol=0.05)
