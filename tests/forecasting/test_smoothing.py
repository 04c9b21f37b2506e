import numpy as np
import pytest

from anfiskit.forecasting import smoothing


def test_the_filter_is_holts_recursion(monkeypatch):
    monkeypatch.setattr(smoothing, "_GAINS", [(0.6, 0.2)])
    values = np.random.default_rng(0).normal(size=30).cumsum()
    level, trend, expected = values[0], 0.0, []
    for value in values:
        error = value - (level + 0.9 * trend)
        level, trend = level + 0.9 * trend + 0.6 * error, 0.9 * trend + 0.2 * error
        expected.append((level, trend, error))
    found = np.concatenate(smoothing.smooth(values[None], damping=0.9, half_life=5))
    assert pytest.approx(np.array(expected)) == found.T


def test_the_blend_follows_a_clean_series_and_averages_a_noisy_one():
    clean, noisy = np.sin(np.arange(60) / 5), (-1.0) ** np.arange(60)
    level = smoothing.smooth(np.array([clean, noisy]), damping=0.9, half_life=10)[0]
    assert level[0, -1] == pytest.approx(clean[-1], abs=0.01)
    assert abs(level[1, -1]) < 0.4


def test_a_factor_uses_nothing_after_its_origin():
    counts = np.random.default_rng(0).poisson(100 * (1 + np.arange(60) % 7), (1, 60)) * 1.0
    whole, cut = (
        smoothing.Pattern(table, table > 0, 7).factor(0, 40, np.arange(15))
        for table in (counts, counts[:, :41])
    )
    assert whole == pytest.approx(cut)
    assert whole == pytest.approx((1 + np.arange(40, 55) % 7) / 4, abs=0.06)
