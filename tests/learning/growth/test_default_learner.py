"""What the estimators do with no settings, on simulated tables whose noise is known."""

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
from anfiskit.errors import DataWarning, InputError

X, Y = make_friedman1(600, noise=1.0, random_state=0)
X_NEW, Y_NEW = make_friedman1(2000, noise=1.0, random_state=1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def model():
    return ANFISRegressor().fit(X, Y)


def test_it_comes_close_to_the_noise_with_a_few_short_rules(model):
    system = model.system_
    assert rmse(Y_NEW, model.predict(X_NEW)) < 1.15
    assert system.n_rules <= 8
    assert np.count_nonzero(system.antecedents, axis=1).max() <= 4
    assert not system.antecedents[0].any()
    assert all(term.parameters[2].is_integer() for v in system.inputs for term in v.terms)


def test_intervals_cover_what_they_claim(model):
    low, high = model.predict_interval(X_NEW).T
    assert 0.85 < np.mean((low <= Y_NEW) & (high >= Y_NEW)) < 0.96


@pytest.mark.parametrize("slope", [0.0, 1.0])
def test_noise_and_straight_lines_get_one_rule(rng, slope):
    assert (
        ANFISRegressor().fit(X, slope * X.sum(axis=1) + rng.normal(size=600)).system_.n_rules == 1
    )


def test_a_step_is_found(rng):
    fitted = ANFISRegressor().fit(X, 3 * (X[:, 6] > 0.7) + 0.3 * rng.normal(size=600))
    assert np.abs(fitted.predict(X_NEW) - 3 * (X_NEW[:, 6] > 0.7)).mean() < 0.12
    assert fitted.system_.n_rules <= 4


def test_twenty_clean_points_are_enough_for_a_curve():
    x, between = np.linspace(0, 6, 20)[:, None], np.linspace(0, 6, 99)[:, None]
    fitted = ANFISRegressor().fit(x, np.sin(x[:, 0]))
    assert rmse(np.sin(between), fitted.predict(between)) < 0.05


def test_a_few_inputs_are_found_among_more_columns_than_rows():
    wide, y = make_friedman1(800, 400, noise=1.0, random_state=0)
    fitted = ANFISRegressor().fit(wide[:300], y[:300])
    assert rmse(y[300:], fitted.predict(wide[300:])) < 2.3  # the best line's is 2.6
    assert len(fitted.system_.columns) < 30


def test_many_weak_inputs_are_fitted_as_well_as_by_ridge(rng):
    wide = rng.normal(size=(1000, 100))
    y = wide @ rng.normal(size=100) + 5 * rng.normal(size=1000)
    ours, ridge = (
        rmse(y[240:], learner.fit(wide[:240], y[:240]).predict(wide[240:]))
        for learner in (ANFISRegressor(), RidgeCV(np.logspace(-1, 3, 20)))
    )
    assert ours < 1.02 * ridge


def test_a_noisy_target_does_not_hide_anothers_shape(rng):
    targets = np.column_stack([Y, rng.normal(size=600)])
    assert rmse(Y_NEW, ANFISRegressor().fit(X, targets).predict(X_NEW)[:, 0]) < 1.25


def test_a_slope_that_depends_on_a_category_is_learned_despite_missing_values(rng):
    table = pd.DataFrame({"site": rng.choice(list("abcd"), 900), "x": rng.normal(size=900)})
    y = np.where(table["site"] == "c", 2, -1) * table["x"] + 0.2 * rng.normal(size=900)
    table.loc[:20, "site"], table.loc[20:40, "x"] = None, np.nan
    new = pd.DataFrame({"site": ["a", "c"], "x": 1.0})
    np.testing.assert_allclose(ANFISRegressor().fit(table, y).predict(new), [-1, 2], atol=0.15)


def test_an_input_of_zeros_and_ones_gets_at_most_a_no_and_a_yes(rng):
    flag = X[:, 9] > 0.5
    table = np.column_stack([flag, X[:, :5]])
    terms = ANFISRegressor().fit(table, flag * Y + rng.normal(size=600)).system_.inputs[0].terms
    assert [term.name for term in terms] in (["no"], ["yes"], ["no", "yes"])


def test_groups_are_not_learned_by_heart(rng):
    groups = np.arange(900) // 15
    table = rng.normal(size=(60, 4))[groups] + 0.01 * rng.normal(size=(900, 4))
    y = table[:, 0] + rng.normal(size=60)[groups] + 0.1 * rng.normal(size=900)
    assert ANFISRegressor().fit(table, y).system_.n_rules > 8
    assert ANFISRegressor().fit(table, y, groups=groups).system_.n_rules <= 2


def test_the_scale_of_the_weights_does_not_matter(model):
    heavy = ANFISRegressor().fit(X, Y, sample_weight=np.full(600, 1024.0))
    np.testing.assert_allclose(heavy.predict(X_NEW), model.predict(X_NEW), atol=1e-6)


def test_probabilities_are_near_the_true_ones(rng):
    table = rng.normal(size=(3000, 4))
    risk = expit(2 * table[:, 0] * np.sign(table[:, 1]))
    fitted = ANFISClassifier().fit(table[:2000], rng.random(2000) < risk[:2000])
    assert np.abs(fitted.predict_proba(table[2000:])[:, 1] - risk[2000:]).mean() < 0.06


def test_a_large_table_is_sampled_for_its_rules_and_solved_on_every_row(rng, monkeypatch):
    monkeypatch.setattr("anfiskit.learning.growth.sampling._SAMPLE", 200)
    x = rng.uniform(-1, 1, (20_000, 1))
    y = 3 * np.abs(x[:, 0]) + rng.normal(size=len(x))
    fitted = ANFISRegressor().fit(x, y)
    assert rmse(3 * np.abs(x), fitted.predict(x)) < 0.15
    assert abs(np.mean(y - fitted.predict(x))) < 0.002


@pytest.mark.parametrize("membership", ["gaussian", "triangle", "sigmoid", "s_curve"])
def test_other_shapes_are_grown_too(membership):
    fitted = ANFISRegressor(membership=membership, n_rules=6).fit(X, Y)
    assert rmse(Y_NEW, fitted.predict(X_NEW)) < 1.35
    assert membership in {term.shape for v in fitted.system_.inputs for term in v.terms}


@pytest.mark.parametrize(("n_rules", "n_rows"), [(1, 600), (5, 600), (20, 600), (4, 5)])
def test_a_given_number_of_rules_is_obeyed(n_rules, n_rows):
    assert ANFISRegressor(n_rules=n_rules).fit(X[:n_rows], Y[:n_rows]).system_.n_rules == n_rules


def test_too_many_rules_are_refused():
    with pytest.raises(InputError, match="n_rules=5000"):
        ANFISRegressor(n_rules=5000).fit(X, Y)


def test_constant_consequents_have_no_slopes():
    fitted = ANFISRegressor(order=0).fit(X, Y)
    assert not fitted.system_.columns
    assert rmse(Y_NEW, fitted.predict(X_NEW)) < 1.5


def test_iterations_and_the_goal_stop_growth():
    assert ANFISRegressor(max_iter=3).fit(X, Y).n_iter_ == 3
    errors = ANFISRegressor(tol=2.0).fit(X, Y).history_["train"]
    assert errors[-1] <= 2.0 < errors[-2]


def test_given_validation_rows_pick_the_model():
    fitted = ANFISRegressor().fit(X, Y, validation_data=(X_NEW, Y_NEW))
    least = fitted.history_["validation"].min()
    assert rmse(Y_NEW, fitted.predict(X_NEW)) == pytest.approx(least, rel=1e-4)


def test_a_stage_that_validation_rows_pick_has_whole_slopes():
    system = ANFISRegressor(max_iter=4).fit(X, Y, validation_data=(X_NEW, Y_NEW)).system_
    assert {term.parameters[2] % 1 for v in system.inputs for term in v.terms} == {0}


@pytest.mark.parametrize("slip", [300, -1e6])
def test_one_wild_target_does_not_spoil_the_rules(slip):
    with pytest.warns(DataWarning, match="target has 1 value very far"):
        fitted = ANFISRegressor().fit(X, np.append(slip, Y[1:]))
    assert rmse(Y_NEW, fitted.predict(X_NEW)) < 1.6


def test_a_far_target_that_a_line_explains_is_kept():
    x = np.append(np.linspace(0, 1, 99), 20)[:, None]
    np.testing.assert_allclose(ANFISRegressor().fit(x, 3 * x[:, 0]).predict([[30]]), 90, rtol=1e-3)


def test_a_class_too_rare_for_a_plain_sample_gets_rules_and_its_true_rate(rng, monkeypatch):
    monkeypatch.setattr("anfiskit.learning.growth.sampling._SAMPLE", 500)
    x = rng.uniform(-1, 1, (60_000, 1))
    y = rng.random(len(x)) < expit(8 * np.abs(x[:, 0]) - 12)
    fitted = ANFISClassifier().fit(x, y)
    left, middle, right = fitted.predict_proba([[-0.9], [0.0], [0.9]])[:, 1]
    assert min(left, right) > 10 * middle
    assert fitted.predict_proba(x)[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.filterwarnings("ignore::anfiskit.errors.ClippedInputWarning")
def test_ten_classes_are_fitted_about_as_well_as_by_logistic_regression():
    pixels, digit = load_digits(return_X_y=True)
    ours, logistic = (
        log_loss(digit[1::3], learner.fit(pixels[::3], digit[::3]).predict_proba(pixels[1::3]))
        for learner in (ANFISClassifier(), make_pipeline(StandardScaler(), LogisticRegression()))
    )
    assert ours < 1.15 * logistic


def test_a_terms_word_says_where_it_lies(rng):
    x = rng.uniform(0, 10, (800, 1))
    bumps = np.exp(-8 * (x - [1.0, 3.0]) ** 2).sum(axis=1)
    fitted = ANFISRegressor(n_rules=3).fit(x, bumps + 0.05 * rng.normal(size=800))
    assert [term.name for term in fitted.system_.inputs[0].terms] == ["very_low", "low"]


@pytest.mark.parametrize("n_rules", [1, "auto"])
@pytest.mark.parametrize("base_rate", [0.03, 0.002])
def test_a_rare_and_decisive_sign_does_not_derail_a_rare_class(n_rules, base_rate):
    signs = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 2, axis=0)
    risks = expit(np.log(base_rate) + signs @ [7.0, 1.0])
    y = np.tile([0, 1], 4)
    counts = np.round(np.repeat([900_000, 90_000, 3000, 900], 2) * np.where(y, risks, 1 - risks))
    fitted = ANFISClassifier(n_rules=n_rules).fit(signs, y, sample_weight=counts)
    np.testing.assert_allclose(fitted.predict_proba(signs)[:, 1], risks, rtol=0.05)


def test_ridge_takes_over_from_a_draft_that_went_astray(rng, monkeypatch):
    monkeypatch.setattr("anfiskit.learning.growth.newton._HALVINGS", 0)
    monkeypatch.setattr("anfiskit.learning.growth.newton._TRIES", 0)
    risks = expit(8 * X[:, 0] - 4)
    fitted = ANFISClassifier().fit(X, rng.random(600) < risks)
    assert np.abs(fitted.predict_proba(X)[:, 1] - risks).mean() < 0.08
