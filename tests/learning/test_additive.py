import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError, load, save
from anfiskit.cli.table_options import Estimator
from anfiskit.errors import AnfisWarning
from anfiskit.fuzzy.additive import additive_rules
from anfiskit.learning.additive import learner
from anfiskit.learning.additive.likelihood import Likelihood
from anfiskit.learning.additive.selection import Stepwise


def ward(seed, count=800):
    """Simulate patients, with a bend, an interaction, a category, a flag and gaps."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.uniform(20, 90, count),
            "glucose": rng.lognormal(4.7, 0.3, count),
            "unit": rng.choice(list("abcd"), count),
            "smoker": rng.integers(0, 2, count),
        }
    )
    score = np.abs(X.age - 45) / 15 + X.smoker * np.log(X.glucose / 110) * 4 + (X.unit == "c") - 2
    X.loc[rng.random(count) < 0.15, "glucose"] = np.nan
    return X, score, rng


@pytest.fixture(scope="module", params=["number", "two", "three"])
def fitted(request):
    X, score, rng = ward(0)
    if request.param == "number":
        return ANFISRegressor().fit(X, score + rng.normal(0, 0.5, len(X))), X
    cuts = [0] if request.param == "two" else [-1, 1]
    return ANFISClassifier().fit(X, np.digitize(score + rng.logistic(size=len(X)), cuts)), X


def test_effects_add_up_and_the_text_reads_back(fitted):
    model, X = fitted
    explanation, system = model.explain(X), model.system_
    total = explanation.baseline + np.asarray(explanation.effects).sum(axis=1)
    links = {"identity": lambda s: s, "logistic": expit, "softmax": lambda s: softmax(s, axis=1)}
    np.testing.assert_allclose(links[system.link](total), system.predict(X), atol=1e-9)
    assert FuzzySystem.from_text(str(system)) == system
    assert "smoker is " in str(system)


def test_nothing_changes_beyond_the_training_range(fitted):
    model, X = fitted
    for name, sign in itertools.product(["age", "glucose"], [1, -1]):
        end = sign * (sign * X[name]).max()
        at, beyond = (model.system_.predict(X.assign(**{name: x})) for x in (end, end + sign * 500))
        np.testing.assert_array_equal(at, beyond)


def test_ramps_on_one_input_never_overlap_and_no_rule_rests_on_few_rows(fitted):
    model, X = fitted
    lone = [rule.clauses[0] for rule in additive_rules(model.system_) if len(rule.clauses) == 1]
    spans = sorted(clause.term.parameters for clause in lone if clause.input == "age")
    assert len(spans) >= 2
    assert all(first[1] <= second[0] for first, second in itertools.pairwise(spans))
    assert (model.system_.strengths(X) > 0).sum(axis=0).min() >= 10


def test_a_band_surrounds_each_curve_and_survives_a_file(fitted, tmp_path):
    model, _ = fitted
    save(model, tmp_path / "model.json")
    for name in ("age", "unit"):
        curve = model.effect(name)
        assert ((curve.lower < curve.effect) & (curve.effect < curve.upper)).all()
        pd.testing.assert_frame_equal(load(tmp_path / "model.json").effect(name), curve)


def test_the_band_holds_the_true_curve_and_narrows_with_more_rows():
    widths, held = [], []
    for seed, count in enumerate((300, 600, 1200, 3000)):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-2, 2, (count, 2))
        curve = ANFISRegressor().fit(X, np.sin(X[:, 0]) + rng.normal(size=count)).effect("x0")
        truth = np.sin(curve.value) - np.sin(X[:, 0]).mean()
        held.append(truth.between(curve.lower, curve.upper).mean())
        widths.append((curve.upper - curve.lower).mean())
    assert np.mean(held) > 0.85
    assert widths[-1] < 0.6 * widths[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_monotone_input_never_turns_though_the_truth_does(seed):
    X, score, rng = ward(seed)
    y = score + (X.age - 55) * (X.smoker - 0.5) / 10 + rng.normal(0, 0.3, len(X))
    model = ANFISRegressor(monotone={"age": 1, "glucose": -1}).fit(X, y)
    for name, sign in model.monotone.items():
        sweep = [model.predict(X[:100].assign(**{name: x})) for x in np.linspace(0, 300, 61)]
        assert (sign * np.diff(sweep, axis=0)).min() >= -1e-12
    assert np.ptp(model.effect("age").effect) > 1


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({"monotone": {"unit": 1}}, "levels"),
        ({"monotone": {"agee": 1}}, "age"),
        ({"monotone": {"age": 2}}, "1 or -1"),
        ({"monotone": {"age": 1}, "order": 1}, "order"),
    ],
)
def test_a_constraint_that_cannot_be_kept_is_refused(settings, word):
    X, score, _ = ward(0, 50)
    with pytest.raises(InputError, match=word):
        ANFISRegressor(**settings).fit(X, score)


def test_limits_are_kept_and_neither_seed_nor_row_order_matters():
    X, score, rng = ward(1)
    y, settings = score + rng.normal(size=len(X)), {"n_rules": 5, "max_clauses": 1}
    system = ANFISRegressor(**settings).fit(X, y).system_
    assert system.n_rules == 5
    assert np.count_nonzero(system.antecedents, axis=1).max() == 1
    assert ANFISRegressor(random_state=7, **settings).fit(X[::-1], y[::-1]).system_ == system


def test_being_missing_is_its_own_clause_and_makes_no_needle():
    rng = np.random.default_rng(2)
    glucose, untested = rng.normal(110, 25, 2000), rng.random(2000) < 0.4
    X = pd.DataFrame({"glucose": np.where(untested, np.nan, glucose)})
    model = ANFISClassifier().fit(X, rng.random(2000) < np.where(untested, 0.7, 0.1))
    risks = model.predict_proba({"glucose": [*range(60, 160), np.nan]})[:, 1]
    assert np.ptp(risks[:-1]) < 0.05
    assert risks[-1] == pytest.approx(0.7, abs=0.04)


def test_a_handful_of_gaps_gets_no_rule():
    X, score, rng = ward(3)
    X.loc[:5, "age"], y = np.nan, rng.random(len(X)) < expit(score - 2)
    y[:6] = True
    assert "age is missing" not in str(ANFISClassifier().fit(X, y).system_)


@pytest.mark.parametrize("partition", ["additive", "grown"])
def test_an_input_known_in_a_handful_of_rows_gets_no_rule(partition):
    X, score, _ = ward(3, 300)
    X["vessels"] = pd.Series([0.0, 1.0, 2.0])
    system = ANFISRegressor(partition=partition).fit(X, score + X.vessels.fillna(0)).system_
    assert not system.antecedents[:, -1].any()


def test_a_plane_is_one_line_for_each_input_out_to_the_tails():
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = ANFISRegressor().fit(X, 3 * X[:, 0] + X[:, 1])
    assert model.system_.n_rules <= 5
    assert model.score(X, 3 * X[:, 0] + X[:, 1]) > 0.9999


def test_a_noiseless_curve_gets_no_tiny_rules_on_other_inputs():
    X = np.random.default_rng(0).uniform(0, 7, (800, 4))
    system = ANFISRegressor(partition="additive").fit(X, np.sin(X[:, 0])).system_
    assert not system.antecedents[:, 1:].any()


def test_a_cliff_is_one_ramp_between_the_rows_on_either_side():
    rng = np.random.default_rng(0)
    X = rng.random((1000, 4))
    y = 5 * (X[:, 0] > 0.53) + X[:, 1] + rng.normal(0, 0.01, 1000)
    system = ANFISRegressor().fit(X, y).system_
    (ramp,) = system.inputs[0].terms
    assert ramp.parameters == pytest.approx((0.53, 0.53), abs=0.005)
    assert not system.antecedents[:, 2:].any()


@pytest.mark.parametrize("kind", [ANFISRegressor, ANFISClassifier])
def test_inputs_of_pure_noise_seldom_get_a_rule(kind):
    rng, n_used = np.random.default_rng(0), 0
    for X in rng.normal(size=(6, 500, 7)):
        y = 1.5 * X[:, 0] + np.abs(X[:, 1]) + rng.logistic(size=500)
        system = kind().fit(X, y if kind is ANFISRegressor else y > 1).system_
        n_used += system.antecedents[:, 2:].any(axis=0).sum()
    assert n_used <= 7  # of 30


def test_many_weak_effects_are_kept_though_each_would_pass_for_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 30))
    system = ANFISRegressor().fit(X, X.sum(axis=1) + rng.normal(0, 6, 200)).system_
    assert system.antecedents.any(axis=0).sum() >= 25


def test_an_effect_among_a_minority_is_said_of_them_and_not_undone_for_the_rest(data):
    table = pd.read_csv(data / "tables/insurance.csv.gz")
    text = str(ANFISRegressor().fit(table.drop(columns="charges"), table["charges"]).system_)
    assert "and smoker is yes" in text
    assert "smoker is no" not in text


def test_the_long_tail_of_a_skewed_target_earns_hardly_an_interaction():
    rng, interactions = np.random.default_rng(0), 0
    for X in rng.random((4, 1000, 5)):
        system = ANFISRegressor().fit(X, np.exp(2 * X[:, 0]) * rng.lognormal(0, 1, 1000)).system_
        interactions += (np.count_nonzero(system.antecedents, axis=1) > 1).sum()
    assert interactions <= 1


def test_a_step_stays_level_on_both_sides():
    rng = np.random.default_rng(4)
    X = pd.DataFrame({"bmi": rng.uniform(18, 42, 1000), "smoker": rng.integers(0, 2, 1000)})
    model = ANFISRegressor().fit(X, 20 * X.smoker * (X.bmi > 30) + rng.normal(0, 3, 1000))
    found = model.predict({"bmi": [20, 28, 32, 41, 60], "smoker": 1})
    np.testing.assert_allclose(found, [0, 0, 20, 20, 20], atol=1.5)


def test_groups_keep_the_rules_from_learning_each_patient():
    rng = np.random.default_rng(5)
    patient = np.repeat(np.arange(60), 20)
    X = np.column_stack([rng.normal(size=(60, 5))[patient], rng.normal(size=1200)])
    y = X[:, 5] + rng.normal(size=60)[patient] + rng.normal(0, 0.3, 1200)
    new, model = rng.normal(size=(2000, 6)), ANFISRegressor(partition="additive")
    blind, told = (model.fit(X, y, groups=g).predict(new) - new[:, 5] for g in (None, patient))
    assert told.std() < 0.6 * blind.std()


def test_a_sample_of_a_large_table_keeps_the_rate_of_a_rare_class(monkeypatch):
    monkeypatch.setattr(learner, "ROWS_TO_SEARCH", 1000)
    monkeypatch.setattr(learner, "_ROWS_TO_FIT", 4000)
    rng = np.random.default_rng(6)
    X = rng.uniform(-2, 2, (30_000, 2))
    y = rng.random(30_000) < expit(X[:, 0] - 4.5)
    risks = ANFISClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert risks.mean() == pytest.approx(y.mean(), rel=0.05)
    assert np.corrcoef(risks, expit(X[:, 0] - 4.5))[0, 1] > 0.97


def test_auto_grows_rules_for_a_smooth_function_and_says_so_but_not_for_a_noisy_one():
    rng = np.random.default_rng(7)
    X = rng.uniform(-1, 1, (1500, 3))
    y = np.sin(2 * X[:, 0] + X[:, 1]) * np.exp(X[:, 2])
    with pytest.warns(AnfisWarning, match="grown.*additive"):
        assert not ANFISRegressor().fit(X, y).system_.is_additive
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert ANFISRegressor().fit(X, y + rng.normal(0, 0.3, 1500)).system_.is_additive


def test_many_classes_are_solved_as_scikit_learn_solves_them():
    rng = np.random.default_rng(8)
    X = rng.random((300, 4))
    y = (3 * X + rng.gumbel(size=(300, 4))).argmax(axis=1)
    adds = Likelihood(np.eye(4)[y].T, np.ones(300), None).solve(X.T, np.ones(4), None)
    expected = LogisticRegression(fit_intercept=False, tol=1e-8).fit(X, y).coef_
    np.testing.assert_allclose(adds.T, expected, atol=0.01)


def test_stepwise_selection_swaps_its_way_to_the_best_subset():
    rng = np.random.default_rng(9)
    X = np.column_stack([np.ones(200), rng.normal(size=(200, 5))])
    X[:, 1] = X[:, 2] + X[:, 3] + rng.normal(0, 0.5, 200)  # the best alone, and then useless
    y = (X[:, 2] + X[:, 3] + rng.normal(0, 0.1, 200))[:, None]
    stepwise = Stepwise(X.T @ X, X.T @ y, np.ones(6), np.zeros(6), np.zeros((6, 6), bool))
    stepwise.run(1, 3, 20)
    assert np.flatnonzero(stepwise.chosen).tolist() == [0, 2, 3]
    np.testing.assert_allclose(stepwise.adds, np.linalg.lstsq(X[:, [0, 2, 3]], y)[0])


def test_the_command_line_finds_monotone_inputs_as_they_are_typed():
    X, _, _ = ward(0, 20)
    settings = Estimator(rising=["AGE,smoker"], falling=["glucose"]).settings(X)
    assert settings == {"monotone": {"age": 1, "smoker": 1, "glucose": -1}}
    with pytest.raises(InputError, match="both"):
        Estimator(rising=["age"], falling=["age"]).settings(X)
