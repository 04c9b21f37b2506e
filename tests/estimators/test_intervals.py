"""Prediction intervals, on simulated tables whose noise is known."""

import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISRegressor, load, save


def table(count, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((count, 2)), columns=["signal", "spread"])
    return X.assign(site=rng.choice(["a", "b", "c"], count, p=[0.2, 0.3, 0.5])), rng


def covered(ends, y):
    return (ends[..., 0] <= np.asarray(y)) & (np.asarray(y) <= ends[..., 1])


NOISES = {
    "an input": lambda X: 0.1 + X["spread"],
    "the prediction": lambda X: 0.1 + X["signal"],
    "a level": lambda X: np.where(X["site"] == "a", 1.5, 0.3),
}


@pytest.mark.parametrize("settings", [{}, {"partition": "kmeans", "n_rules": 2, "max_iter": 2}])
@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_quiet_rows_and_noisy_rows_are_both_covered(noise, settings, tmp_path):
    (X, rng), (new, _) = table(1500, 0), table(8000, 1)
    y, actual = (5 * t["signal"] - 2 + noise(t) * rng.normal(size=len(t)) for t in (X, new))
    model = ANFISRegressor(**settings).fit(X, y)
    ends = model.predict_interval(new)
    quiet, noisy = (
        noise(new) <= np.quantile(noise(new), 0.2),
        noise(new) >= np.quantile(noise(new), 0.85),
    )
    for rows in (quiet, noisy):
        assert 0.83 < covered(ends, actual)[rows].mean() < 0.96  # one width gives 1.0 and 0.7
    save(model, tmp_path / "model.json")
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict_interval(new), ends)


def test_even_noise_gets_one_width():
    X, rng = table(800, 2)
    assert ANFISRegressor().fit(X, X["signal"] + rng.normal(size=800)).error_scale_ is None


def test_no_interval_passes_zero_for_a_target_that_never_does():
    (X, rng), (new, _) = table(400, 3), table(4000, 4)
    stay, actual = (rng.exponential(1 + 5 * t["signal"]) for t in (X, new))
    model = ANFISRegressor().fit(X, np.column_stack([stay, -stay, stay - 1]))
    ends = model.predict_interval(new)
    assert ends[:, 0].min() == 0 == ends[:, 1].max()
    assert ends[:, 2].min() < 0
    assert 0.85 < covered(ends[:, 0], actual).mean() < 0.95


def test_a_row_with_gaps_gets_an_interval():
    X, rng = table(1000, 5)
    y = X["signal"] + (0.1 + X["spread"]) * rng.normal(size=1000)
    X.loc[::5, "spread"] = np.nan
    rows = pd.DataFrame({"signal": 0.5, "spread": [0, np.nan, 1], "site": None})
    quiet, unknown, noisy = np.ptp(ANFISRegressor().fit(X, y).predict_interval(rows), axis=1)
    assert quiet < unknown < noisy
