import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

from anfiskit import ANFISForecaster, backtest, load, save
from anfiskit.forecasting import NaiveForecaster, Panel, Period, general
from anfiskit.forecasting.anomalies import conditioned, stretched, unstretched
from anfiskit.forecasting.features import Features
from anfiskit.forecasting.general_inputs import INPUTS_OF, GeneralInputs
from anfiskit.forecasting.repairs import History
from anfiskit.forecasting.scales import Scales

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")
PERIODS = pytest.mark.parametrize("freq", ["D", "7D", "MS"])


def dated(values, freq="7D", name="new_cases", start="2023-01-07"):
    return pd.Series(
        np.asarray(values, float), pd.date_range(start, periods=len(values), freq=freq), name=name
    )


def noise(mean, length, seed=0):
    return np.random.default_rng(seed).poisson(mean, length)


def seasons(length, seed=0):
    return noise(20 + 2000 * np.exp(-((np.arange(length) % 52 - 26) ** 2) / 40), length, seed)


def kinds(forecaster):
    return [getattr(notice, "kind", None) for notice in forecaster.notices_]


def general_inputs(series):
    panel = ANFISForecaster().prepare(series)
    features = Features(panel, Scales.measure(panel, signed=False), cumulative=False)
    return GeneralInputs(features).tables


def test_the_general_inputs_at_a_date_see_nothing_after_it():
    whole, early = general_inputs(dated(seasons(130))), general_inputs(dated(seasons(130)[:75]))
    for name, table in early.items():
        assert table[0, -1] == pytest.approx(whole[name][0, 74], abs=1e-6), name


def test_the_shipped_rules_and_the_reasons_name_inputs_that_exist():
    named = {v.name for system in general.shipped_rules(general.FOLDER) for v in system.inputs}
    assert named.union(*INPUTS_OF.values()) <= set(general_inputs(dated(seasons(20))))


def test_a_first_wave_is_not_followed_past_its_peak():
    counts = seasons(31)
    forecast = ANFISForecaster().fit(dated(counts[:27])).predict().iloc[-1]
    assert forecast["q0.025"] < counts[30] < forecast["q0.975"]
    assert forecast["forecast"] < counts[26]


def test_only_weekly_series_get_the_general_rules_and_a_file_keeps_them(tmp_path):
    weekly, daily = (ANFISForecaster(1).fit(dated(seasons(30), freq)) for freq in ("7D", "D"))
    save(weekly, tmp_path / "weekly.json")
    assert load(tmp_path / "weekly.json").general_rules_ == general.shipped_rules(general.FOLDER)
    assert daily.general_rules_ == ()


@pytest.mark.parametrize(
    ("start", "freq", "said"), [("2021", "7D", True), ("2023", "7D", False), ("2021", "D", False)]
)
def test_a_backtest_says_if_the_general_rules_had_seen_its_future(start, freq, said):
    result = backtest(ANFISForecaster(1), dated(seasons(30), freq, start=start), origins=1)
    assert any("June 2022" in notice for notice in result.notices) == said


def test_any_forecaster_can_be_backtested():
    result = backtest(NaiveForecaster(2, "drift"), dated(seasons(40)), origins=3)
    wis = result.scores.set_index("model")["wis"]
    assert result.model == "NaiveForecaster"
    assert wis["NaiveForecaster"] == wis["drift"] != wis["flat"]


@pytest.mark.parametrize(("name", "maximum", "ceiling"), [("percent", None, 100), ("beds", 96, 96)])
def test_a_share_never_passes_its_ceiling(name, maximum, ceiling):
    share = dated((95 / (1 + np.exp(7 - 0.5 * np.arange(21)))).round(1), name=name)
    forecaster = ANFISForecaster(maximum=maximum).fit(share)
    assert forecaster.sample(100)["value"].max() <= ceiling
    assert forecaster.predict(quantiles=[0.999])["q0.999"].max() <= ceiling
    assert forecaster.predict()["forecast"].min() > 0.9 * share.iloc[-1]


def test_stretching_spares_small_shares_and_can_be_undone():
    shares = np.array([0, 3, 50, 80, 100.0])
    assert stretched(shares, 100)[:3].tolist() == [0, 3, 50]
    assert unstretched(stretched(shares, 100), 100) == pytest.approx(shares)


@PERIODS
@pytest.mark.parametrize(("old", "new", "since"), [(100, 1000, 3), (1000, 100, 3), (60, 400, 5)])
def test_a_step_is_not_taken_for_growth(freq, old, new, since):
    forecaster = ANFISForecaster().fit(dated([*noise(old, 70), *noise(new, since)], freq))
    assert forecaster.predict()["forecast"].between(new / 1.5, new * 1.5).all()
    assert "step" in kinds(forecaster)


@pytest.mark.parametrize(("freq", "wild"), [("7D", 99_999), ("7D", 1000), ("MS", 5000), ("D", 3)])
def test_a_wild_last_value_is_named_and_not_followed(freq, wild):
    counts = dated([*noise(100, 60), wild], freq)
    forecaster = ANFISForecaster().fit(counts)
    assert f"{counts.index[-1]:%Y-%m-%d}" in forecaster.notices_[0]
    assert forecaster.predict().filter(like="q0").stack().between(50, 200).all()
    assert (forecaster.explain()["latest"] == wild).all()


@pytest.mark.parametrize(
    "surge",
    [[45, 130, 400], [60, 170, 210, 230], [50, 150, 140, 160], [30, 50, 300], [40, 250, 600]],
)
def test_a_real_surge_is_neither_a_step_nor_wild(surge):
    assert kinds(ANFISForecaster(1).fit(dated([*noise(20, 40), *surge]))) == []


@PERIODS
@pytest.mark.parametrize(("value", "length"), [(7, 60), (7, 20), (300, 60)])
def test_a_constant_is_no_less_sure_than_counting_noise(freq, value, length):
    forecast = ANFISForecaster().fit(dated([value] * length, freq)).predict()
    low, high = poisson.interval(0.95, value)
    assert forecast[["q0.025", "q0.975"]].stack().between(low, high).all()


def test_one_blip_in_a_constant_series_leaves_its_intervals_sane():
    forecaster = ANFISForecaster(14).fit(dated([*[120] * 33, 125, *[120] * 6], "D"))
    assert forecaster.predict().filter(like="q0").stack().between(70, 200).all()
    assert set(forecaster.probability()["direction"]) == {"unclear"}


def test_a_rising_sum_neither_vanishes_nor_runs_far_past_its_record(data):
    states = pd.read_csv(data / "panels/germany_flu.csv.gz").query("date <= '2026-01-11'")
    total = states.groupby("date", as_index=False)["value"].sum().assign(series="sum")
    for table in (total, pd.concat([states, total])):
        forecast = ANFISForecaster().fit(table, series="series").predict()
        low, high = forecast.query("series == 'sum'").iloc[-1][["q0.025", "q0.975"]]
        assert total["value"].iloc[-1] / 10 < low < high < 3 * total["value"].max()


def vintages(first_shares):
    """Publish each week's 1000 cases first as a share of them, and in full a week later."""
    weeks = dated(np.full(len(first_shares), 1000)).rename_axis("date").reset_index()
    first = weeks.assign(published=weeks["date"], new_cases=np.round(1000 * first_shares))
    return pd.concat([first, weeks.assign(published=weeks["date"].shift(-1))[:-1]])


def test_steady_revisions_are_expected_and_the_reported_value_is_still_shown():
    table = vintages(np.full(40, 0.8))
    forecaster = ANFISForecaster(1).fit(table, published="published")
    assert forecaster.predict(back=2)["forecast"].to_numpy() == pytest.approx(1000, rel=0.03)
    assert forecaster.repaired(table).values[0, -1] == 800
    assert forecaster.explain().loc[0, ["latest", "revision"]].tolist() == pytest.approx(
        [800, 0.25], abs=0.02
    )


def test_unsteady_revisions_move_nothing_and_widen_the_intervals():
    table = vintages(np.resize([0.7, 1.1, 1.0, 1.15, 0.75, 1.0], 42))
    revised = ANFISForecaster(1).fit(table, published="published").predict(back=1)
    final = ANFISForecaster(1).fit(dated([1000] * 42)).predict(back=1)
    assert revised["forecast"].to_numpy() == pytest.approx(final["forecast"])
    assert final["q0.025"][0] == final["q0.975"][0] == 1000
    assert (revised["q0.75"] - revised["q0.25"] > 100 + final["q0.75"] - final["q0.25"]).all()


def test_counting_noise_does_not_hide_a_step_from_small_counts():
    rng = np.random.default_rng(0)
    counts = np.hstack([rng.poisson(10, (100, 60)), rng.poisson(100, (100, 3))]).astype(float)
    panel = Panel(tuple(map(str, range(100))), Period("day"), 0, counts)
    restated = conditioned(History(panel, None, {}), signed=False).panel.values
    assert (restated[:, :60].mean(axis=1) > 50).mean() > 0.9


def test_values_above_the_given_ceiling_are_named():
    weeks = pd.date_range("2024-01-06", periods=30, freq="7D")
    visits = pd.Series(150 + np.arange(30) % 7, weeks, name="visits")
    assert "above_maximum" in [n.kind for n in ANFISForecaster(maximum=100).fit(visits).notices_]
    assert not ANFISForecaster(maximum=200).fit(visits).notices_
