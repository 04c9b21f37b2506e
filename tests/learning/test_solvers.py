import numpy as np
import pytest

from anfiskit import ANFISRegressor
from anfiskit.fuzzy import SHAPES
from anfiskit.optimize import OPTIMIZERS


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.fixture(scope="module")
def mackey_glass(data):
    series = np.loadtxt(data / "benchmarks/mgdata.dat")[:, 1]
    t = np.arange(117, 1117)
    X, y = np.column_stack([series[t - lag] for lag in (18, 12, 6, 0)]), series[t + 6]
    return X[:500], y[:500], X[500:], y[500:]


@pytest.fixture(scope="module")
def wave():
    rng = np.random.default_rng(0)
    X = rng.random((160, 2))
    y = np.sin(7 * X[:, 0] ** 2) * X[:, 1] + rng.normal(0, 0.05, 160)
    return X[:100], y[:100], X[100:], y[100:]


def test_the_hybrid_rule_gives_matlabs_outputs(data, mackey_glass):
    X, y, X_test, _ = mackey_glass
    recorded = np.loadtxt(data / "benchmarks/mgdata_hybrid_offline_check.dat")[:, 1]
    found = ANFISRegressor.matlab().fit(X, y).predict(np.vstack([X, X_test]))
    np.testing.assert_allclose(found, recorded, rtol=0, atol=1e-8)


def test_500_epochs_reach_jangs_error(mackey_glass):
    model = ANFISRegressor.matlab(max_iter=500).fit(*mackey_glass[:2])
    assert model.n_iter_ == 500
    assert rmse(model, *mackey_glass[2:]) <= 0.0015


def test_levenberg_marquardt_passes_it_with_the_same_rules(mackey_glass):
    model = ANFISRegressor(partition="grid", membership="bell", solver="lm").fit(*mackey_glass[:2])
    assert model.system_.n_rules == 16
    assert rmse(model, *mackey_glass[2:]) <= 0.0012


@pytest.mark.parametrize("solver", ["hybrid", "lm", "lbfgs", "pso"])
def test_validation_data_gives_both_curves_and_the_best_validated_model(wave, solver):
    X, y, X_check, y_check = wave
    model = ANFISRegressor.matlab(n_terms=4, solver=solver, max_iter=30)
    history = model.fit(X, y, validation_data=(X_check, y_check)).history_
    best = history["validation"].argmin()
    assert len(history["train"]) == len(history["validation"]) == model.n_iter_ <= 30
    assert rmse(model, X_check, y_check) == pytest.approx(history["validation"][best])
    assert rmse(model, X, y) == pytest.approx(history["train"][best])
    unchecked = ANFISRegressor.matlab(n_terms=4, solver=solver, max_iter=30).fit(X, y)
    np.testing.assert_array_equal(unchecked.history_["train"], history["train"])


def test_training_stops_at_the_error_goal(wave):
    errors = ANFISRegressor.matlab(max_iter=30).fit(*wave[:2]).history_["train"]
    assert ANFISRegressor.matlab(max_iter=30, tol=errors[5]).fit(*wave[:2]).n_iter_ == 6


@pytest.mark.parametrize("search", ["premise", "all"])
@pytest.mark.parametrize("solver", OPTIMIZERS)
def test_an_optimiser_keeps_its_budget_and_never_ends_worse_than_it_began(wave, solver, search):
    X, y = wave[:2]
    settings = {"membership": "triangle", "n_terms": 3, "population": 8, "max_evals": 90}
    model = ANFISRegressor(partition="grid", solver=solver, search=search, **settings).fit(X, y)
    assert model.history_["evaluations"][-1] == 90
    assert rmse(model, X, y) == pytest.approx(model.history_["train"][-1], rel=1e-5)
    assert rmse(model, X, y) <= rmse(model.start_, X, y) * (1 + 1e-6)
    for variable in model.system_.inputs:
        middles = [SHAPES[term.shape].middle(term.parameters) for term in variable.terms]
        assert middles == sorted(middles)


@pytest.mark.parametrize(("search", "gain"), [("premise", 0.8), ("all", 0.97)])
def test_a_swarm_improves_on_its_start(wave, search, gain):
    model = ANFISRegressor(partition="grid", solver="pso", search=search).fit(*wave[:2])
    assert rmse(model, *wave[:2]) < gain * rmse(model.start_, *wave[:2])


@pytest.mark.parametrize("settings", [{}, {"partition": "grid", "solver": "hybrid", "max_iter": 3}])
def test_the_number_of_threads_changes_nothing(settings):
    rng = np.random.default_rng(1)
    X = rng.random((12_000, 5))
    y = np.sin(4 * X[:, 0]) * X[:, 1] + rng.normal(0, 0.3, len(X))
    one, three = (ANFISRegressor(n_jobs=n, **settings).fit(X, y) for n in (1, 3))
    assert one.system_ == three.system_


def test_training_that_diverges_draws_a_warning_and_keeps_the_best(wave):
    with pytest.warns(UserWarning, match="diverged.*step_size"):
        model = ANFISRegressor.matlab(n_terms=3, step_size=100).fit(*wave[:2])
    assert rmse(model, *wave[:2]) == pytest.approx(model.history_["train"].min())
