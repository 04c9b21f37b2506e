import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from anfiskit import ANFISForecaster, FuzzySystem, InputError, load, save
from anfiskit.errors import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")
WEEKDAYS = np.array([1.5, 1.3, 1.2, 1.1, 1.0, 0.5, 0.4])


def dated(values, freq="D", name="y"):
    dates = pd.date_range("2021-01-02", periods=len(values), freq=freq)
    return pd.Series(np.asarray(values, float), dates, name=name)


def waves(n_series=6, n_weeks=70, seed=0):
    rng, weeks = np.random.default_rng(seed), np.arange(n_weeks)
    sizes, phases = rng.uniform(4, 7, (n_series, 1)), rng.uniform(0, 1, (n_series, 1))
    counts = rng.poisson(np.exp(sizes + np.sin(weeks / 5 + phases)))
    return pd.DataFrame(
        {
            "place": np.repeat([f"{k:02}" for k in range(n_series)], n_weeks),
            "date": np.tile(pd.date_range("2021-01-02", periods=n_weeks, freq="7D"), n_series),
            "cases": counts.ravel(),
        }
    )


@pytest.fixture(scope="module")
def fitted():
    return ANFISForecaster(horizon=3).fit(waves(), series="place")


def test_forecasts_come_by_series_and_horizon(fitted):
    forecast = fitted.predict(quantiles=[0.975, 0.5, 0.025])
    assert " ".join(forecast.columns) == "series origin date horizon forecast q0.025 q0.5 q0.975"
    assert forecast["series"].tolist()[:4] == ["00", "00", "00", "01"]
    assert (forecast["origin"] == waves()["date"].max()).all()
    assert ((forecast["date"] - forecast["origin"]).dt.days == 7 * forecast["horizon"]).all()
    assert forecast["forecast"].equals(forecast["q0.5"])


def test_the_tables_member_is_the_answer_of_its_readable_rules():
    data = waves().assign(date=lambda table: table["date"].rank(method="dense").astype(int))
    fitted = ANFISForecaster(horizon=2).fit(data, series="place")  # numbered: no general rules
    system = FuzzySystem.from_text(str(fitted.systems_[1]))
    inputs = fitted.inputs(data, horizon=2).groupby("series").tail(1)
    size = 4 * data.groupby("place")["cases"].mean().to_numpy() + 0.5
    by_hand = (inputs["level"].to_numpy() + system.predict(inputs)) ** 4 * size - 0.5
    assert fitted.predict().query("horizon == 2")["forecast"].to_numpy() == pytest.approx(
        by_hand, rel=0.01
    )


def test_it_beats_the_last_value_and_its_intervals_hold_on_later_weeks():
    data = waves(n_series=20, n_weeks=110)
    forecaster = ANFISForecaster(horizon=2)
    panel = forecaster.prepare(data, series="place")
    forecaster.fit(panel.until(panel.dates[69]))
    origins = np.arange(70, 108, 4)
    forecasts = pd.concat(forecaster.predict(panel.until(panel.dates[t])) for t in origins)
    forecasts = forecasts.query("horizon == 2")
    actual, last = panel.values[:, origins + 2].T.ravel(), panel.values[:, origins].T.ravel()
    assert np.abs(forecasts["forecast"] - actual).mean() < 0.5 * np.abs(last - actual).mean()
    assert ((forecasts["q0.025"] <= actual) & (actual <= forecasts["q0.975"])).mean() > 0.9
    assert 0.4 < ((forecasts["q0.25"] <= actual) & (actual <= forecasts["q0.75"])).mean() < 0.7


def test_values_after_an_origin_do_not_change_its_forecast():
    data, origin = waves(), pd.Timestamp("2021-11-06")
    changed = data.assign(cases=data["cases"].where(data["date"] <= origin, -5 * data["cases"]))
    forecaster = ANFISForecaster(2)
    first, second = (
        forecaster.fit(forecaster.prepare(table, series="place").until(origin)).predict()
        for table in (data, changed)
    )
    pd.testing.assert_frame_equal(first, second)


def test_row_order_does_not_matter(fitted):
    shuffled = waves().sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        clone(fitted).fit(shuffled, series="place").predict(), fitted.predict()
    )


def test_a_stored_forecaster_forecasts_from_newer_data(tmp_path):
    data = waves()
    old = ANFISForecaster(2).fit(data[data["date"] < "2022-03-01"], series="place")
    newer = pd.concat([data, data[data["place"] == "01"].assign(place="new")])
    save(old, tmp_path / "model.json")
    as_fitted, updated = old.predict(), old.predict(newer)
    for stored in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(old))):
        pd.testing.assert_frame_equal(stored.predict(), as_fitted)
        pd.testing.assert_frame_equal(stored.predict(newer), updated)
    assert set(updated["origin"]) == {data["date"].max()}
    assert "new" in set(updated["series"])


def test_the_fitted_data_gives_the_same_forecast_again(fitted):
    pd.testing.assert_frame_equal(fitted.predict(waves()), fitted.predict())


def test_newer_data_must_keep_the_period(fitted):
    daily = dated(np.arange(30) % 5, name="cases").rename_axis("date").reset_index()
    with pytest.raises(InputError, match=r"by the week.*by the day"):
        fitted.predict(daily.assign(place="00"))


def test_quantiles_never_cross_and_counts_never_go_negative():
    falling = [*np.geomspace(300, 10, 30).round(), 5, 2, 0, 0]
    forecaster = ANFISForecaster(horizon=10).fit(dated(falling))
    levels = [1e-6, *np.arange(1, 100) / 100, 1 - 1e-6]
    quantiles = forecaster.predict(quantiles=levels).filter(like="q0").to_numpy()
    assert forecaster.notices_ == ()
    assert quantiles.min() >= 0
    assert (np.diff(quantiles) >= 0).all()
    assert (quantiles[:, -1] > quantiles[:, -2]).all()


def test_levels_are_written_plainly_in_any_order(fitted):
    columns = fitted.predict(quantiles=[0.05 * k for k in (17, 3, 19, 1, 3)]).columns
    assert columns[5:].tolist() == ["q0.05", "q0.15", "q0.85", "q0.95"]


@pytest.mark.parametrize("levels", [[0, 0.5], [95], [np.nan], 0.5])
def test_impossible_levels_are_refused(fitted, levels):
    with pytest.raises(InputError, match="quantile level"):
        fitted.predict(quantiles=levels)


def test_the_weekday_pattern_is_put_back():
    expected = 1000 * WEEKDAYS[np.arange(70) % 7]
    counts = np.random.default_rng(0).poisson(expected[:56])
    forecast = ANFISForecaster(horizon=14).fit(dated(counts)).predict()
    assert forecast["forecast"].to_numpy() == pytest.approx(expected[56:], rel=0.12)


def test_the_months_pattern_is_put_back():
    expected = 800 * np.tile([1.5, 1.2, 1, 0.8, 0.7, 0.6, 0.9, 0.7, 0.8, 1, 1.2, 2], 5)
    counts = np.random.default_rng(0).poisson(expected[:48])
    forecast = ANFISForecaster(horizon=12).fit(dated(counts, "ME")).predict()
    assert forecast["forecast"].to_numpy() == pytest.approx(expected[48:], rel=0.12)
    assert forecast["date"].dt.is_month_end.all()


def test_totals_rise_by_their_increments_and_never_fall():
    totals = 5000 + np.random.default_rng(0).poisson(100, 50).cumsum()
    forecast = ANFISForecaster(horizon=6).fit(dated(totals)).predict()
    added = forecast.filter(like="q0").to_numpy() - totals[-1]
    assert (np.diff(added, axis=0, prepend=0) >= 0).all()
    assert added[:, 2] == pytest.approx(100 * np.arange(1, 7), rel=0.1)


def test_values_that_go_negative_are_followed_below_zero():
    values = 20 - 2 * np.arange(40) + np.random.default_rng(0).normal(size=40)
    forecast = ANFISForecaster(horizon=2).fit(dated(values, "7D")).predict()
    assert forecast["forecast"].to_numpy() == pytest.approx([-60, -62], abs=3)


def test_the_unit_of_a_rate_does_not_matter():
    rates = np.random.default_rng(0).gamma(9, 1, 40) / 7
    small, large = (ANFISForecaster().fit(rates * unit).predict() for unit in (1e-6, 1.0))
    assert 1e6 * small["q0.975"].to_numpy() == pytest.approx(large["q0.975"].to_numpy(), rel=1e-3)


@pytest.mark.parametrize("value", [0, 7, 0.37, -3])
def test_a_constant_series_stays_constant(value):
    forecast = ANFISForecaster(2).fit(dated([value] * 20)).predict()
    assert forecast["forecast"].to_numpy() == pytest.approx(value, abs=1e-6)
    assert forecast.notna().all(axis=None)


def test_fifteen_values_give_damped_growth_with_wider_intervals():
    growing = dated((50 * 1.1 ** np.arange(15)).round(), name="new_cases")
    forecast = ANFISForecaster(horizon=14).fit(growing).predict()["forecast"]
    assert growing.iloc[-1] < forecast[6] < forecast[13] < 50 * 1.1**28

    def width(length):
        counts = np.random.default_rng(0).poisson(100, 200)[-length:]
        last = ANFISForecaster().fit(counts).predict().iloc[-1]
        return last["q0.975"] - last["q0.025"]

    assert width(15) > 1.2 * width(200)


def test_slopes_from_a_calm_spell_do_not_reverse_the_wave_after_it():
    calm = np.random.default_rng(0).poisson(7000, 55)
    counts = dated([*calm, *(7000 * 1.3 ** np.arange(1, 6)).round()])
    forecast = ANFISForecaster(horizon=7).fit(counts).predict()["forecast"]
    assert counts.iloc[-1] < forecast[6] < 7000 * 1.3**12


def test_too_few_values_are_refused_with_the_number_needed():
    with pytest.raises(InputError, match=r"at least 8 observations.* has 5"):
        ANFISForecaster().fit([3, 1, 4, 1, 5])


def test_a_late_series_reaches_the_same_dates_with_wider_intervals():
    counts = dated(np.random.default_rng(0).poisson(200, 60)).rename_axis("date").reset_index()
    data = pd.concat([counts.assign(place="prompt"), counts[:-4].assign(place="late")])
    forecast = ANFISForecaster(horizon=2).fit(data, series="place").predict()
    late, prompt = (forecast[forecast["series"] == name] for name in ("late", "prompt"))
    assert late["date"].tolist() == prompt["date"].tolist()
    assert np.ptp(late.iloc[0, 5:]) > np.ptp(prompt.iloc[0, 5:])


def test_a_leading_covariate_is_used():
    rng = np.random.default_rng(0)
    searches = rng.normal(size=122)
    data = pd.DataFrame({"cases": rng.poisson(500 + 100 * searches[:-2]), "searches": searches[2:]})
    forecast = ANFISForecaster(horizon=2).fit(data, past=["searches"]).predict()
    assert forecast["forecast"].to_numpy() == pytest.approx(500 + 100 * searches[-2:], abs=45)


def test_a_covariate_known_ahead_comes_from_later_rows_or_from_future():
    rng = np.random.default_rng(0)
    closed = np.r_[rng.random(150) < 0.2, 0, 1, 0]
    data = dated(rng.poisson(500 - 250 * closed)).rename_axis("date").reset_index()
    data = data.assign(closed=closed, y=data["y"][:150])
    forecast = ANFISForecaster(horizon=3).fit(data, known=["closed"]).predict()
    assert forecast["forecast"].to_numpy() == pytest.approx([500, 250, 500], abs=75)
    forecaster = ANFISForecaster(horizon=3).fit(data[:150], known=["closed"])
    pd.testing.assert_frame_equal(forecaster.predict(future=data[150:]), forecast)
    with pytest.raises(InputError, match=r"closed .* 2021-06-03"):
        forecaster.predict(future=data[150:152])


def test_rule_shares_name_the_state_that_a_series_is_in(fitted):
    data = waves()
    shares = fitted.rule_shares(data).query("series == '00'").reset_index()
    counts = data.query("place == '00'")["cases"].rolling(3).mean()
    assert shares["antecedent"][counts.idxmax()].startswith("level is high")
    assert shares["antecedent"][counts.pct_change(2).idxmin()].endswith("growth is falling")
    explained = fitted.explain()
    assert explained["forecast"].equals(fitted.predict()["forecast"])
    assert explained["rule"][0] == shares["rule"].iloc[-1]


def test_one_rule_is_the_linear_part_alone():
    linear = ANFISForecaster(horizon=1, n_rules=1).fit(waves(), series="place")
    assert set(linear.rule_shares(waves())["antecedent"]) == {"always"}


@pytest.mark.parametrize("solver", ["lm", "hybrid", "rsa", "pso"])
def test_solvers_tune_the_terms_and_keep_their_names(fitted, solver):
    tuned = ANFISForecaster(horizon=1, solver=solver, max_iter=4, population=8)
    tuned.fit(waves(), series="place")
    before, after = (model.systems_[0].inputs[1].terms for model in (fitted, tuned))
    assert [term.name for term in after] == ["falling", "steady", "rising"]
    assert after != before
    expected = fitted.predict().query("horizon == 1")["forecast"].to_numpy()
    assert tuned.predict()["forecast"].to_numpy() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    "setting",
    [{"horizon": 0}, {"horizon": 2.5}, {"n_rules": 7}, {"every": "weak"}, {"solver": "rza"}],
)
def test_bad_settings_are_refused_by_value(setting):
    with pytest.raises(InputError, match=str(*setting.values())):
        ANFISForecaster(**setting).fit(dated(np.arange(40) % 6))


def test_progress_counts_horizons_and_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        ANFISForecaster().predict()
    calls = []
    ANFISForecaster(horizon=2).fit(np.arange(20) % 6, progress=lambda *done: calls.append(done))
    assert calls == [(1, 2), (2, 2)]


def test_india_ends_with_a_day_not_yet_reported(data):
    india = pd.read_csv(data / "cases/india_who_daily.csv", encoding="utf-8-sig")
    with pytest.warns(DataWarning, match=r"implausible zero \(2023-06-07\)"):
        forecast = ANFISForecaster(horizon=1).fit(india, value="New_cases").predict().iloc[0]
    assert forecast["date"] == pd.Timestamp("2023-06-07")
    assert 100 < forecast["forecast"] < 220


def test_india_one_step_ahead_beats_the_published_error(data):
    cases = pd.read_csv(data / "cases/india_who_2021-11-03_2022-01-21.csv")["new_cases"]
    cases = dated(cases, name="new_cases")
    steps = [ANFISForecaster(1).fit(cases[:day]).predict()["forecast"][0] for day in range(60, 80)]
    assert np.sqrt(np.mean((steps - cases[60:]) ** 2)) < 17_281


def test_most_of_whos_weekly_series_have_stopped(data):
    who = pd.read_csv(data / "cases/WHO-COVID-19-global-data_weekly_2025-06-01.csv.gz")
    forecaster = ANFISForecaster(horizon=1).fit(who, value="New_cases", series="Country")
    assert (len(forecaster.stopped_), len(forecaster.predict())) == (184, 56)


def test_rule_shares_can_be_limited_to_some_series(fitted):
    every, some = fitted.rule_shares(waves()), fitted.rule_shares(waves(), only=["03"])
    pd.testing.assert_frame_equal(some, every.query("series == '03'").reset_index(drop=True))


def test_a_sharp_yearly_peak_is_foreseen_from_past_years():
    weeks = np.arange(5 * 52 + 24)
    means = 20 + 500 * np.exp(-((weeks % 52 - 26) ** 2) / 10)
    history = dated(np.random.default_rng(0).poisson(means[:-4]), "7D")
    forecaster = ANFISForecaster().fit(history)
    assert forecaster.predict()["forecast"].iloc[-1] > 4 * means[-5]
    pd.testing.assert_frame_equal(forecaster.predict(history), forecaster.predict())


def test_places_with_nothing_to_report_do_not_narrow_the_others_intervals():
    counts = np.random.default_rng(0).poisson([[20]] + [[0]] * 19, (20, 70))
    data = waves(20).assign(cases=counts.ravel())
    forecast = ANFISForecaster(horizon=1).fit(data, series="place").predict()
    assert forecast["q0.75"][0] - forecast["q0.25"][0] > np.sqrt(20)  # Poisson's is 1.35 times that


def test_a_short_steep_rise_leaves_room_for_a_turn():
    rise = dated(np.round(1000 * 1.3 ** np.arange(12)), "7D", name="new")
    assert ANFISForecaster().fit(rise).predict()["q0.025"].iloc[-1] < rise.iloc[-1] / 4


@pytest.mark.filterwarnings("error::anfiskit.errors.ClippedInputWarning")
@pytest.mark.parametrize(("shift", "times"), [(0, 100), (-500, 1)])
def test_newer_data_far_from_the_fitted_is_not_pulled_back_to_it(shift, times):
    calm = dated(np.random.default_rng(0).poisson(50, 80) - 50 * bool(shift))
    newer = (calm * times + shift).shift(80, freq="D")
    forecast = ANFISForecaster(horizon=2).fit(calm).predict(newer)["forecast"]
    assert forecast.to_numpy() == pytest.approx(newer.mean(), rel=0.25)


def test_no_quantile_of_a_dwindling_total_falls():
    totals = dated(np.cumsum(np.round(5000 * 0.7 ** np.arange(14))), "7D", name="total")
    quantiles = ANFISForecaster(horizon=6).fit(totals).predict().filter(like="q0")
    assert (quantiles.diff().dropna() >= 0).all(axis=None)


def test_one_day_ahead_of_a_friday_is_monday_where_weekends_never_occur():
    days = pd.bdate_range(end="2024-03-22", periods=60)
    visits = pd.Series(np.random.default_rng(0).poisson(100, 60), days, name="visits")
    on_friday, on_thursday = (ANFISForecaster(1).fit(known) for known in (visits, visits[:-1]))
    for forecast in (on_friday.predict(), on_thursday.predict(visits)):
        assert forecast["date"].tolist() == [pd.Timestamp("2024-03-25")]
        assert forecast["forecast"][0] == pytest.approx(100, abs=15)
