import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config

from anfiskit.errors import InputError, InterruptWarning
from anfiskit.optimize import (
    OPTIMIZERS,
    PSO,
    RSA,
    minimize,
    passing_interrupts,
)

BOX = [(-5, 5)] * 3


def bowl(x):
    return np.sum((x - 1) ** 2, axis=-1)


class Recorder:
    def __init__(self, f=bowl, interrupt_after=None):
        self.f, self.interrupt_after, self.points = f, interrupt_after, []

    def __call__(self, x):
        if len(self.points) == self.interrupt_after:
            raise KeyboardInterrupt
        self.points.append(x.copy())
        return self.f(x)


class Jitter:
    def __init__(self):
        self.size = 0.5

    def ask(self, run):
        return run.best + self.size * run.rng.standard_normal((7, len(run.best)))

    def tell(self, run, points, scores):
        self.size *= 0.9


@pytest.mark.parametrize("method", OPTIMIZERS)
@given(
    low=st.floats(-1e9, 1e9),
    span=st.sampled_from([0, 1e-9, 1, 1e12]),
    max_evals=st.integers(1, 90),
    population=st.integers(4, 9),
)
def test_bounds_and_budget_hold(method, low, span, max_evals, population):
    f, bounds = Recorder(), np.array([(low, low + span), (-2.5, 3.5)])
    result = minimize(
        f, bounds, method, max_evals=max_evals, population=population, integrality=[False, True]
    )
    points = np.array(f.points)
    assert len(points) == result.nfev == max_evals
    assert ((bounds[:, 0] <= points) & (points <= bounds[:, 1])).all()
    assert (points[:, 1] % 1 == 0).all()
    np.testing.assert_array_equal(result.history, np.minimum.accumulate(bowl(points)))
    assert result.fun == bowl(result.x) == result.history[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", OPTIMIZERS)
def test_nan_is_the_worst_score_and_negative_scores_are_fine(method):
    result = minimize(lambda x: np.nan if x[0] > 0 else bowl(x) - 1e3, BOX, method, max_evals=400)
    assert result.x[0] <= 0
    assert result.fun < -900
    assert minimize(lambda x: np.nan, BOX, method, max_evals=200).fun == np.inf


def test_every_integer_has_an_equal_chance():
    f = Recorder()
    minimize(f, [(1, 4)], "random", integrality=True, max_evals=4000)
    np.testing.assert_allclose(np.unique(f.points, return_counts=True)[1], [1000] * 4, rtol=0.1)


@pytest.mark.parametrize("method", OPTIMIZERS)
def test_the_way_of_scoring_changes_nothing(method):
    alone = minimize(bowl, BOX, method, max_evals=150, seed=3)
    together = minimize(bowl, BOX, method, max_evals=150, seed=3, vectorized=True)
    np.testing.assert_array_equal(alone.history, together.history)
    assert alone.fun != minimize(bowl, BOX, method, max_evals=150, seed=4).fun


def test_workers_change_nothing():
    with parallel_config("threading"):
        shared = minimize(bowl, BOX, "ga", max_evals=100, n_jobs=3)
    np.testing.assert_array_equal(shared.history, minimize(bowl, BOX, "ga", max_evals=100).history)


def test_a_seed_gives_the_same_result_in_a_new_process():
    runs = "[minimize(sum, [(1, 9)] * 9, m, max_evals=99).history.sum() for m in OPTIMIZERS]"
    script = f"from anfiskit.optimize import *; print({runs})"
    printed = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert printed.strip() == str(eval(runs))


def test_the_start_is_scored_first_and_never_lost():
    result = minimize(bowl, BOX, "rsa-printed", start=[1, 1, 1], max_evals=200)
    assert result.history[0] == 0
    assert result.x.tolist() == [1, 1, 1]


def test_an_objective_may_overwrite_its_argument():
    def careless(x):
        x -= 1
        return x @ x

    assert minimize(careless, BOX, max_evals=200).fun == pytest.approx(
        minimize(bowl, BOX, max_evals=200).fun
    )


@pytest.mark.parametrize("method", [Jitter, Jitter(), PSO(inertia=0.7), RSA(beta=0.1)])
def test_a_class_or_an_instance_can_be_reused(method):
    first, second = (minimize(bowl, BOX, method, max_evals=300) for _ in range(2))
    np.testing.assert_array_equal(first.history, second.history)
    assert first.fun < first.history[24]


def test_each_way_of_stopping_is_named():
    reached = minimize(bowl, BOX, "pso", target=0.01)
    assert reached.stopped == "target"
    assert reached.fun <= 0.01 < reached.history[-26]
    stalled = minimize(lambda x: 1.0, BOX, "pso", patience=60)
    assert (stalled.stopped, stalled.nfev) == ("patience", 75)
    called = minimize(bowl, BOX, "pso", callback=lambda run: run.nfev >= 50)
    assert (called.stopped, called.nfev) == ("callback", 50)


def test_progress_counts_evaluations():
    seen = []
    minimize(bowl, BOX, "de", max_evals=60, progress=lambda *done: seen.append(done))
    assert seen == [(25, 60), (50, 60), (60, 60)]


@pytest.mark.parametrize("done", [3, 25, 40])
def test_ctrl_c_keeps_the_best_so_far(done):
    f = Recorder(interrupt_after=done)
    with pytest.warns(InterruptWarning):
        result = minimize(f, BOX)
    assert (result.stopped, result.nfev, len(result.history)) == ("interrupted", done, done)
    assert result.fun == bowl(np.array(f.points)).min()


def test_ctrl_c_ends_a_job_of_many_searches():
    with pytest.raises(KeyboardInterrupt), passing_interrupts():
        minimize(Recorder(interrupt_after=40), BOX)
    f = Recorder(interrupt_after=35)
    with pytest.warns(InterruptWarning):
        assert minimize(lambda x: minimize(f, BOX, max_evals=10).fun, BOX).nfev == 3


class Flat(Jitter):
    def ask(self, run):
        return run.best


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"method": "psoo"}, "did you mean pso"),
        ({"method": object()}, "not an optimiser"),
        ({"method": Flat}, "Flat.ask"),
        ({"method": "de", "population": 3}, "at least 4"),
        ({"bounds": (0, 1)}, "pair for each"),
        ({"bounds": [(0, 1), (2,)]}, "pair for each"),
        ({"bounds": [(0, 1), (2, 1)]}, r"bounds\[1\]"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"bounds": [(0.2, 0.8)], "integrality": True}, "whole number"),
        ({"integrality": [True]}, "integrality"),
        ({"max_evals": 0}, "max_evals"),
        ({"population": 2.5}, "population"),
        ({"start": [0, 9, 0]}, "coordinate 1"),
        ({"start": [0]}, "3 coordinates"),
        ({"f": lambda x: x}, "one number"),
        ({"f": lambda x: None}, "one number"),
        ({"f": np.sum, "vectorized": True}, "one number"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        minimize(**{"f": bowl, "bounds": BOX} | arguments)


def test_a_bad_setting_is_named():
    with pytest.raises(InputError, match="RSA's beta"):
        RSA(beta="high")
