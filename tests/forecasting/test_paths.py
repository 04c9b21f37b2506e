import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISForecaster, InputError
from anfiskit.forecasting.paths import ErrorCorrelation
from anfiskit.forecasting.reasons import REASONS

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")


def long(counts, freq="7D"):
    dates = pd.date_range("2023-01-07", periods=counts.shape[1], freq=freq, name="date")
    wide = pd.DataFrame(counts.T, dates, [f"s{k:02}" for k in range(len(counts))])
    return wide.melt(var_name="place", value_name="new", ignore_index=False).reset_index()


def walks(shared, own, shape=(8, 80)):
    rng = np.random.default_rng(0)
    steps = rng.normal(0, shared, shape[1]) + rng.normal(0, own, shape)
    return rng.poisson(2000 * np.exp(steps.cumsum(axis=1)))


def cube(forecaster, n):
    return forecaster.sample(n)["value"].to_numpy().reshape(len(forecaster.series_), -1, n)


@pytest.fixture(scope="module")
def parts_and_total():
    counts = walks(0.08, 0.05)
    return ANFISForecaster(3).fit(long(np.vstack([counts, counts.sum(axis=0)])), series="place")


def test_paths_have_the_quantiles_of_the_forecast(parts_and_total):
    paths = parts_and_total.sample(400)
    assert " ".join(paths) == "series date horizon sample value"
    pd.testing.assert_frame_equal(paths, parts_and_total.sample(400))
    forecast = parts_and_total.predict(quantiles=[0.1, 0.9], mean=True)
    values = paths.groupby(["series", "horizon"])["value"]
    for column, seen in {
        "q0.1": values.quantile(0.1),
        "q0.9": values.quantile(0.9),
        "mean": values.mean(),
    }.items():
        assert seen.to_numpy() == pytest.approx(forecast[column], rel=0.03)


def test_a_total_is_the_sum_of_its_parts_in_every_path(parts_and_total):
    paths = cube(parts_and_total, 50)
    assert paths[-1] == pytest.approx(paths[:-1].sum(axis=0))


def test_a_total_is_forecast_alone_once_a_part_has_stopped():
    counts = walks(0.08, 0.05, (3, 40)).astype(float)
    counts[0, -3:], total = np.nan, counts.sum(axis=0)
    table = long(np.vstack([counts, total])).dropna()
    forecast = ANFISForecaster(1, total="s03").fit(table, series="place").predict()
    assert forecast["forecast"].iloc[-1] == pytest.approx(total[-1], rel=0.12)


@pytest.mark.parametrize(
    ("shared", "own", "low", "high"), [(0.1, 0.02, 0.7, 1), (0, 0.1, -0.1, 0.2)]
)
def test_paths_move_together_as_past_errors_did(shared, own, low, high):
    paths = cube(ANFISForecaster(2).fit(long(walks(shared, own)), series="place"), 1000)
    assert low < np.corrcoef(paths[0, 0], paths[1, 0])[0, 1] < high
    assert np.corrcoef(paths[0])[0, 1] == pytest.approx(0.5**0.5, abs=0.12)  # a random walk's


def test_the_correlation_of_known_errors_is_recovered():
    rng, origins = np.random.default_rng(0), np.arange(600).repeat(5)
    errors = 0.3**0.5 * rng.normal(size=(600, 1))[origins] + 0.7**0.5 * rng.normal(size=(3000, 2))
    errors[-50:, 1] = np.nan
    correlation = ErrorCorrelation.fit(errors, origins, np.ones(3000))
    assert correlation.shared == pytest.approx(np.full((2, 2), 0.3), abs=0.06)
    assert correlation.own == pytest.approx(0.7 * np.eye(2), abs=0.06)


def test_paths_of_a_running_total_never_fall():
    totals = walks(0.1, 0, (1, 30)).cumsum(axis=1)
    paths = cube(ANFISForecaster(cumulative=True).fit(long(totals), series="place"), 100)
    assert (np.diff(paths, axis=1, prepend=totals[0, -1]) >= 0).all()


def test_probabilities_are_shares_of_the_paths(parts_and_total):
    counts, paths = walks(0.08, 0.05)[0], cube(parts_and_total, 500)[0]
    chances = parts_and_total.probability(above=counts[-1] * 1.1).query("series == 's00'")
    highest = np.maximum.accumulate(paths)
    expected = {
        "rise": paths > counts[-1],
        "fall": paths < counts[-1],
        "peaked": highest <= counts[-13:].max(),
        "above": paths > counts[-1] * 1.1,
        "above_by": highest > counts[-1] * 1.1,
    }
    for column, happens in expected.items():
        assert chances[column].to_numpy() == pytest.approx(happens.mean(axis=1), abs=0.003)


@pytest.mark.parametrize("above", ["many", {"s00": 5}])
def test_a_threshold_is_needed_for_every_series(parts_and_total, above):
    with pytest.raises(InputError, match=r"above must be a number.*s01"):
        parts_and_total.probability(above=above)


@pytest.mark.parametrize("freq", ["D", "7D"])
def test_flat_noise_has_no_direction_and_growth_has(freq):
    rng = np.random.default_rng(0)
    flat, growing = rng.poisson(50, (40, 60)), rng.poisson(50 * 1.2 ** np.arange(16), (5, 16))
    flat, growing = (
        ANFISForecaster(1).fit(long(counts, freq), series="place").probability()["direction"]
        for counts in (flat, growing)
    )
    assert (flat != "unclear").mean() <= 0.1
    assert (growing == "rise").all()


@pytest.mark.parametrize(("freq", "cumulative"), [("7D", False), ("D", False), ("7D", True)])
def test_reasons_add_up_to_the_whole_forecast(freq, cumulative):
    counts = walks(0.08, 0.05, (3, 60))
    counts = np.vstack([counts, counts.sum(axis=0)])
    table = long(counts.cumsum(axis=1) if cumulative else counts, freq)
    forecaster = ANFISForecaster(2, cumulative=cumulative).fit(table, series="place")
    why = forecaster.explain()
    explained = why["latest"] * (1 + why[list(REASONS)].sum(axis=1))
    assert explained.to_numpy() == pytest.approx(forecaster.predict()["forecast"])
    assert why["latest"][::2].tolist() == table.groupby("place")["new"].last().tolist()


def test_reasons_name_what_drives_a_series():
    growing = np.round(100 * 1.25 ** np.maximum(np.arange(-24, 6), 0))
    counts = np.random.default_rng(0).poisson([growing] * 5 + [np.full(30, 100)])
    why = ANFISForecaster(2).fit(long(counts), series="place").explain().query("horizon == 2")
    rising, still = why.iloc[0], why.iloc[-1]
    assert rising["reason"].startswith(f"Up {rising['change']:.0%} in 2 weeks: ")
    assert rising["growth"] > 0.1
    assert still["others"] > max(still["growth"], 0)


def test_reasons_for_values_below_zero_are_in_their_own_units():
    why = ANFISForecaster(1).fit(10 - 2.0 * np.arange(30)).explain().iloc[0]
    assert np.isnan(why["change"])
    assert why["reason"].startswith("Down ")
    assert "%" not in why["reason"]


def test_series_are_surprised_together_more_often_than_normal_errors_would_be():
    means = ErrorCorrelation.guess(1).draw(200, 4000, 0, seed=0).mean(axis=0)
    middle, far = np.quantile(np.abs(means), [0.5, 0.95])
    assert middle == pytest.approx(0.6745 * 0.4**0.5, rel=0.1)
    assert far > 1.15 * 1.96 * 0.4**0.5
