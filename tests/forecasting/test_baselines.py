import numpy as np
import pandas as pd
import pytest

from anfiskit.forecasting import Panel, Period
from anfiskit.forecasting.baselines import naive_quantiles
from anfiskit.forecasting.scoring import HUB_LEVELS

LEVELS = np.array(HUB_LEVELS)


def naive(values, horizon, levels=LEVELS, kind="flat", cumulative=False):
    values = np.array(values, float, ndmin=2)
    quarters = Panel(("",) * len(values), Period("month", 3), 0, values, cumulative)
    return naive_quantiles(quarters, kind, horizon, levels)


def medians(values, **options):
    return naive(values, 3, np.array([0.5]), **options).ravel().tolist()


def test_each_baseline_repeats_what_it_should():
    values = [10, 14, 12, 16]
    assert medians(values) == [16, 16, 16]
    assert medians(values, kind="drift") == [18, 20, 22]
    assert medians([11, *values], kind="seasonal") == [10, 14, 12]


def test_totals_go_on_rising_at_the_last_rate():
    assert medians([100, 110, 120, 130], cumulative=True) == [140, 150, 160]


def test_totals_never_fall():
    quantiles = naive([100, 120, 115, 140], 4, cumulative=True)[0]
    assert quantiles.min() >= 140
    assert (np.diff(quantiles, axis=0) >= 0).all()


def test_one_step_is_the_quantile_of_the_changes_and_their_negatives():
    values = 50 + np.random.default_rng(0).normal(size=(1, 30))
    pool = np.append(np.diff(values), -np.diff(values))
    expected = values[0, -1] + np.quantile(pool, LEVELS)
    assert naive(values, 1)[0, 0] == pytest.approx(expected, abs=0.01)


def test_only_signed_values_may_go_negative():
    assert medians([9, 5, 1], kind="drift") == [0, 0, 0]
    assert medians([1, -3, -7], kind="drift") == [-11, -15, -19]


def test_a_late_series_takes_more_steps_from_its_last_report():
    values = 9 + np.random.default_rng(0).normal(size=(1, 30))
    late = np.append(values, [[np.nan, np.nan]], axis=1)
    assert naive(late, 2) == pytest.approx(naive(values, 4)[:, 2:])


def test_a_single_report_is_repeated():
    assert medians([*[np.nan] * 4, 7], kind="seasonal") == [7, 7, 7]


def test_the_flat_baseline_is_that_of_flusight(data):
    revisions = pd.read_csv(data / "flusight/revisions.csv.gz", dtype={"location": str})
    known = revisions.query("vintage <= '2025-02-01' and date >= '2022-08-06'")
    wide = known.groupby(["location", "date"])["value"].last().unstack()
    wide.loc[:, "2024-05-04":"2024-11-02"] = np.nan  # reporting was voluntary, so the hub omits it
    published = pd.read_csv(data / "flusight/baseline.csv.gz", dtype={"location": str})
    published = published.query("reference_date == '2025-02-08'").set_index("location")
    theirs = published.loc[wide.index].iloc[:, 2:].to_numpy().reshape(-1, 4, 23)
    ours = naive(wide.to_numpy(), 4)
    assert np.abs(ours - theirs).sum() < 0.002 * theirs.sum()
