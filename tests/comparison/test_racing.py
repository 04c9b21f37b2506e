import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.stats import ttest_rel

from anfiskit import ANFISClassifier, ANFISRegressor, InputError, race
from anfiskit.comparison.standings import standings
from anfiskit.metrics import rmse
from anfiskit.model_selection.significance import paired_p_value
from anfiskit.optimize import PSO, RSA

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (80, 2))
Y = np.abs(X[:, 0]) * X[:, 1] + RNG.normal(0, 0.02, len(X))
GRID = ANFISRegressor(partition="grid", population=10, max_iter=5)


@pytest.fixture(scope="module")
def result():
    return race(X, Y, ["ga", RSA(beta=0.1), "bas"], estimator=GRID, runs=3, max_evals=77)


def test_every_optimiser_gets_the_same_budget_and_splits(result):
    evaluations = result.summary.set_index("solver")["evaluations"]
    assert evaluations.dropna().to_dict() == dict.fromkeys(
        ["ga", "rsa(beta=0.1)", "bas", "random"], 77
    )
    assert result.runs.groupby("solver")["split"].agg(list).tolist() == [[0, 1, 2]] * 5
    assert result.summary["test"].is_monotonic_increasing
    assert len(result.pairs) == 10


def test_curves_start_together_and_fall_to_the_training_error(result):
    curves = result.curves.groupby("solver")["median"]
    assert curves.first().nunique() == 1
    assert curves.is_monotonic_decreasing.all()
    ends = result.summary.set_index("solver")["train"][curves.last().index]
    np.testing.assert_allclose(curves.last(), ends, rtol=1e-6)


def test_a_test_table_is_scored_as_a_plain_fit_would_be():
    train, test = (X[:60], Y[:60]), (X[60:], Y[60:])
    result = race(
        *train, "hybrid", estimator=ANFISRegressor.matlab(), test=test, runs=2, max_evals=30
    )
    expected = rmse(test[1], ANFISRegressor.matlab().fit(*train).predict(test[0]))
    assert result.summary.set_index("solver")["test"]["hybrid"] == pytest.approx(expected)
    assert "one split" in str(result)


def test_classes_race_on_log_loss_whatever_the_workers():
    model = ANFISClassifier(partition="grid", max_evals=30)
    settings = {"solvers": {"slow": PSO(max_speed=0.01)}, "estimator": model, "runs": 2}
    alone = race(X, np.where(Y > 0, "up", "down"), **settings)
    with parallel_config("threading"):
        shared = race(X, np.where(Y > 0, "up", "down"), n_jobs=2, **settings)
    assert alone.metric == "log_loss"
    pd.testing.assert_frame_equal(*(r.runs.drop(columns="seconds") for r in (alone, shared)))


def test_ctrl_c_ends_the_race_and_does_not_shorten_one_run():
    class Interrupted(PSO):
        def ask(self, run):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        race(X, Y, [Interrupted], estimator=GRID)


def standings_of(errors, n_splits):
    rows, rest = np.arange(100), {"train": 0.0, "seconds": 0.0, "rules": 1, "curve": None}
    runs = [
        {"solver": solver, "run": run, "test": error, **rest}
        for solver, by_run in errors.items()
        for run, error in enumerate(by_run)
    ]
    splits = [np.split(np.roll(rows, run % n_splits), [80]) for run in range(len(errors["random"]))]
    return standings(runs, splits, "rmse", "", [])


def test_the_verdict_tells_a_real_difference_from_chance():
    noise = np.random.default_rng(1).normal(0, 0.1, (3, 10))
    result = standings_of({"random": 2 + noise[0], "a": 0.98 + noise[1], "b": 1 + noise[2]}, 10)
    assert result.pairs["real"].tolist() == [False, True, True]
    assert "may be chance" in result.verdict
    assert result.verdict.endswith("a, b.") or result.verdict.endswith("b, a.")


def test_repeating_the_same_splits_adds_no_evidence():
    errors = {"random": [2.0, 2.5, 1.0], "a": [1.0, 2.0, 1.1]}
    once = standings_of(errors, 3).pairs["p_value"][0]
    repeated = standings_of({name: runs * 10 for name, runs in errors.items()}, 3)
    assert repeated.pairs["p_value"][0] == pytest.approx(once)
    assert once > ttest_rel(*errors.values()).pvalue


def test_without_overlap_it_is_the_paired_t_test():
    assert paired_p_value(X[:, 0] - Y, 0) == pytest.approx(ttest_rel(X[:, 0], Y).pvalue)
    assert paired_p_value(np.zeros(5), 0.25) == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"solvers": "rsa,psoo"}, "did you mean pso"),
        ({"solvers": {"random": "pso"}}, "Two solvers"),
        ({"runs": 0}, "runs"),
        ({"estimator": ANFISClassifier(), "task": "regression"}, "ANFISRegressor"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(InputError, match=words):
        race(X, Y, **settings)
