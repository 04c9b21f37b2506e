import numpy as np
import pytest

from anfiskit.forecasting.scoring import (
    HUB_LEVELS,
    covers,
    relative_wis,
    score_parts,
    weighted_interval_score,
)


def test_the_score_matches_worked_values():
    quantiles = np.tile(100 * np.array(HUB_LEVELS), (3, 1))
    assert weighted_interval_score([50, 80, 120], quantiles, HUB_LEVELS) == pytest.approx(
        [7.465652, 15.291739, 49.509130]
    )


def test_the_score_of_a_single_number_is_its_absolute_error():
    assert weighted_interval_score([4], [[7] * 23], HUB_LEVELS) == pytest.approx([3])


def test_the_parts_match_the_definition_by_intervals():
    rng = np.random.default_rng(0)
    quantiles, y = np.sort(rng.normal(size=(50, 23))), rng.normal(0, 2, (50, 1))
    lower, median, upper = quantiles[:, :11], quantiles[:, 11:12], quantiles[:, :11:-1]
    alpha = 2 * np.array(HUB_LEVELS[:11])
    expected = {
        "dispersion": (alpha / 2 * (upper - lower)).sum(1),
        "overprediction": (lower - y).clip(0).sum(1) + (median - y).clip(0)[:, 0] / 2,
        "underprediction": (y - upper).clip(0).sum(1) + (y - median).clip(0)[:, 0] / 2,
    }
    parts = score_parts(y[:, 0], median[:, 0], quantiles, HUB_LEVELS)
    for name, total in expected.items():
        assert parts[name] == pytest.approx(total / 11.5)
    assert parts["wis"] == pytest.approx(sum(expected.values()) / 11.5)


def test_coverage_includes_the_ends_and_is_unknown_without_them():
    assert covers([0, 3, 3, 4], 0, [0, 3, 3 - 1e-13, 3]).tolist() == [1, 1, 1, 0]
    assert np.isnan(covers(1, np.nan, 2))


def test_nothing_is_relative_to_a_perfect_baseline():
    np.testing.assert_equal(relative_wis([1, 1], [2, 0]), [0.5, np.nan])
