"""Tables as agencies really publish them, each read rightly or refused by its cause."""

import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISForecaster, InputError, backtest
from anfiskit.formats.tables import read_table
from anfiskit.notices import Option, as_notice
from anfiskit.tables.series.lags import lag_table
from anfiskit.tables.series.timelines import times_of
from anfiskit.workflows.forecasts import forecast_table
from anfiskit.workflows.series import SeriesChoice

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")


def counts(mean, size, seed=0):
    return np.random.default_rng(seed).poisson(mean, size).astype(float)


def table(values, freq="7D", name="cases"):
    dates = pd.date_range("2024-01-01", periods=len(values), freq=freq)  # a Monday
    return pd.DataFrame({"date": dates, name: values})


def places(rows, freq="7D"):
    parts = [table(values, freq).assign(place=f"p{k}") for k, values in enumerate(rows)]
    return pd.concat(parts, ignore_index=True)


def read(data, settings=None, **choice):
    return ANFISForecaster(**settings or {}).prepare(data, **choice)


def leading(result):
    notices = map(as_notice, result.notices)
    return {notice.kind: notice for notice in notices if notice.changes_answer}


def refusal(data, settings=None, **choice):
    with pytest.raises(InputError) as error:
        read(data, settings, **choice)
    return error.value.notice


@pytest.mark.parametrize("code", [-999999, -99, -9, -1, 9999])
def test_a_code_for_missing_is_named_and_set_aside(code):
    values = counts(7, 40) + 2
    values[[20, 21, 30]] = code
    panel = read(table(values))
    assert np.flatnonzero(np.isnan(panel.values)).tolist() == [20, 21, 30]
    assert all(
        word in leading(panel)["missing_code"] for word in ("cases", "2024-05-20", str(code))
    )


def test_two_codes_for_missing_are_both_set_aside():
    values = counts(7, 40) + 2
    values[[5, 20, 21, 30]] = -88, -77, -88, -77
    assert np.flatnonzero(np.isnan(read(table(values)).values)).tolist() == [5, 20, 21, 30]


def test_a_date_typed_a_year_early_is_left_out():
    data = places([counts(50, 70), counts(50, 70, 1)])
    data.loc[10, "date"] -= pd.DateOffset(years=1)
    assert read(data).dates[0] == pd.Timestamp("2024-01-01")


def test_the_day_after_a_friday_is_monday_where_weekends_never_occur():
    data = table(counts(100, 61), "D").loc[lambda rows: rows["date"].dt.day_of_week < 5]
    ahead = forecast_table(data, settings={"horizon": 1}).forecast
    assert ahead["date"].tolist() == [pd.Timestamp("2024-03-04")]
    origins = backtest(ANFISForecaster(horizon=1), data, start="2024-02-22").origins
    assert origins.day_of_week.tolist() == [3, 0, 1, 2, 3]


def test_measurements_below_zero_are_no_codes():
    for values in ([3, 1, 0, -1, 1, -1, 0, 1, 2], [5, -99, -60, 3, -99, 20, -40, 8]):
        assert read(table(values)).values.tolist() == [values]


def test_a_word_for_missing_is_offered_and_taken():
    data = table(["4", "X", "6", "X", "5", "7"])
    (option,) = refusal(data).options
    assert option == Option("missing", ["cases=X"])
    for missing in (option.value, "x"):
        assert np.nansum(read(data, missing=missing).values) == 22


@pytest.mark.parametrize("n_places", [1, 5])
@pytest.mark.parametrize("year", [2025, 1900, 2204])
def test_a_mistyped_year_is_named_and_never_the_origin(year, n_places):
    data = places(counts(100, (n_places, 40)))
    last = data["date"].max()
    data.loc[10, "date"] = data.loc[10, "date"].replace(year=year)
    panel = read(data)
    assert (panel.dates[-1], panel.values.shape) == (last, (n_places, 40))
    assert f"{year}-03-11" in leading(panel)["stray_date"]


def test_reporting_that_resumes_after_a_break_is_no_stray_date():
    data = table(counts(100, 53)).drop(index=range(33, 52))
    assert read(data).dates[-1] == data["date"].max()


@pytest.mark.parametrize(
    ("name", "length", "freq", "cumulative"),
    [
        ("admissions", 20, "7D", False),
        ("admissions", 40, "7D", True),
        ("admissions", 30, "D", False),
        ("admissions", 60, "D", True),
        ("cumulative_cases", 10, "7D", True),
        ("total_cases", 10, "7D", True),
        ("new_cases", 60, "7D", False),
    ],
)
def test_running_totals_need_a_name_or_a_run_too_long_for_a_wave(name, length, freq, cumulative):
    panel = read(table(np.cumsum(counts(30, length)), freq, name))
    assert panel.cumulative == ("running_totals" in leading(panel)) == cumulative


@pytest.mark.parametrize(
    "wave",
    [
        [12, 15, 21, 30, 41, 55, 79, 104, 150, 203],  # smooth, but steep
        [210, 305, 322, 480, 505, 730, 790, 1100, 1150, 1290],  # slowing, but noisy
    ],
)
def test_a_wave_that_is_called_a_total_is_no_running_total(wave):
    panel = read(table(wave, name="total_admissions"))
    assert (panel.cumulative, list(leading(panel))) == (False, ["maybe_running_totals"])
    assert read(table(np.cumsum(wave + wave[::-1]), name="total_admissions")).cumulative


def test_many_series_that_stand_still_and_never_fall_are_running_totals():
    totals = 20 + np.cumsum(counts(0.7, (8, 20)), axis=1)
    assert read(places(totals, "D")).cumulative
    weeks_on_daily_rows = np.repeat(np.arange(1, 11) * 30, 7)
    assert not read(table(weeks_on_daily_rows, "D")).cumulative


def test_a_backtest_judges_a_table_once():
    wave = np.r_[np.arange(1, 41), np.arange(39, 29, -1)] * 10
    result = backtest(ANFISForecaster(horizon=1), table(wave, name="total"), origins=["2024-09-30"])
    assert result.forecasts["q0.025"].item() < 400  # a running total could not fall


def test_omitted_rows_among_small_counts_are_zeros():
    values = counts([[30], [1.5], [1]], (3, 30))
    values[2, -3:] = 0
    data = places(values).query("cases > 0")
    panel = read(data)
    assert panel.values.tolist() == values.tolist()
    assert Option("absent", "missing") in leading(panel)["absent_is_zero"].options
    assert np.isnan(read(data, {"absent": "missing"}).values).sum() == (values == 0).sum()


def test_gaps_among_large_counts_are_missing_unless_said_otherwise():
    data = table(np.r_[1, counts(80, 29)]).drop(index=[9, 19])
    assert np.isnan(read(data).values).sum() == 2
    assert (read(data, {"absent": "zero"}).values == 0).sum() == 2


def test_zeros_stay_where_they_are_usual():
    values = np.zeros(60)
    values[[2, 8, 13, 21, 27, 34, 44, 45, 46]] = 40
    assert ANFISForecaster(horizon=1).fit(table(values)).recent_.panel.values[0, -14:].sum() == 40


def test_days_that_never_occur_are_not_forecast_and_whole_weeks_sum():
    data = table(counts(100, 40), "B")
    forecaster = ANFISForecaster(horizon=7).fit(data)
    assert forecaster.predict()["date"].dt.day_of_week.tolist() == [0, 1, 2, 3, 4]
    assert not forecaster.notices_
    weeks = read(data, {"every": "week"}).values[0]
    assert weeks.tolist() == data["cases"].to_numpy().reshape(8, 5).sum(axis=1).tolist()
    assert backtest(forecaster, data, origins=2).forecasts["date"].dt.day_of_week.max() == 4


def test_three_clinic_days_a_week_keep_their_dates():
    data = table(counts(50, 42), "D").query("date.dt.day_of_week in (0, 2, 4)")
    assert read(data).to_frame()["date"].tolist() == data["date"].tolist()


def test_hours_are_summed_into_whole_local_days():
    hours = pd.date_range("2024-10-30", "2024-11-09 07:00", freq="h", tz="America/New_York")
    frame = pd.DataFrame({"time": hours, "visits": 5})
    for data in (frame, read_table(frame.to_csv(index=False).encode())):
        panel = read(data, {"duplicates": "sum"})
        assert panel.values.tolist() == [[120] * 4 + [125] + [120] * 5]
        assert Option("duplicates", "sum") in refusal(data).options


@pytest.mark.parametrize("wide", [True, False])
def test_a_total_row_is_not_added_to_its_parts(wide):
    parts = counts(100, (3, 12))
    data = places([*parts, parts.sum(axis=0)]).assign(country="Utopia")
    if wide:
        data = data.pivot_table("cases", ["place", "country"], "date").reset_index()
    panel = read(data, {"duplicates": "sum"}, series="country")
    assert panel.values.tolist() == [parts.sum(axis=0).tolist()]
    assert "total_row" in leading(panel)
    assert read(data, series="place").total == "p3"


def test_a_row_that_is_named_as_the_total_need_not_be_exact():
    parts = counts(100, (3, 12))
    data = places([*parts, parts.sum(axis=0) + 9]).replace("p3", "All regions").assign(land="U")
    assert read(data, {"duplicates": "sum"}, series="land").values.sum() == parts.sum()


def test_a_row_count_is_no_place():
    wide = places(counts(50, (3, 12))).pivot_table("cases", "date", "place").reset_index()
    assert read(read_table(wide.to_csv().encode())).names == ("p0", "p1", "p2")


@pytest.mark.parametrize("columns", [[], ["cases"], ["id", "age", "sex"], ["case_id", "weight"]])
def test_a_line_list_is_counted_by_date(columns):
    daily = np.r_[counts(25, 10), 0, counts(25, 3)].astype(int)
    days = table(daily, "D")["date"].repeat(daily).reset_index(drop=True)
    k = days.index
    rows = pd.DataFrame({"date": days, "cases": 1, "id": k * 3, "age": k % 83, "sex": "f"})
    rows.loc[::3, "sex"] = "m"
    rows = rows.assign(case_id=rows["id"], weight=60 + k % 31)
    panel = read(rows[["date", *columns]])
    assert panel.values.tolist() == [daily.tolist()]
    assert "line_list" in leading(panel)


def test_mixed_periods_are_named_with_the_column_that_tells_them_apart():
    weeks, months = table(counts(50, 30)), table(counts(200, 14), "MS")
    data = pd.concat([weeks.assign(step="Week"), months.assign(step="Month")])
    (option,) = refusal(data, {"duplicates": "sum"}).options
    assert option == Option("where", ["step=Month"])
    panel = read(data, where=option.value)
    assert (panel.period.name, list(leading(panel))) == ("month", ["row_filter"])
    assert "from 2024-08-01" in refusal(pd.concat([weeks, months[7:]]))


def test_a_monthly_flag_among_days_is_no_second_period():
    data = table(counts(50, 150), "D")
    assert read(data.assign(payday=data["date"].dt.day == 1)).period.name == "day"


def test_months_written_as_numbers_are_read_alike_everywhere():
    months = pd.date_range("2019-01-01", periods=36, freq="MS")
    data = pd.DataFrame({"month": months.year * 100 + months.month, "cases": counts(50, 36)})
    in_python = ANFISForecaster(horizon=3).fit(data, time="month").predict()
    assert in_python["date"].iloc[0] == pd.Timestamp("2022-01-01")
    pd.testing.assert_frame_equal(forecast_table(data).forecast, in_python)
    assert lag_table(data["cases"], [1], times_of(data["month"]))[1].count() == 35


@pytest.mark.parametrize(
    ("part", "column"),
    [
        ("time", "large"),
        ("time", "small"),
        ("time", "place"),
        ("value", "place"),
        ("value", "date"),
    ],
)
def test_a_wrong_column_says_to_choose_another(part, column):
    data = table(counts(9, 60)).assign(large=counts(9e4, 60), small=counts(7, 60, 1), place="a")
    choice = {"time": "day", "value": "cases"} | {part: column}
    notice = refusal(data.assign(day=data["date"]), **choice)
    assert "Choose another" in notice
    assert notice.options == [Option(part)]


def test_a_saved_forecaster_refuses_data_that_contradict_its_history():
    data = places(counts(500, (2, 30)))
    forecaster = ANFISForecaster(horizon=1).fit(data)
    assert len(forecaster.predict(data.assign(cases=data["cases"] * 1.2))) == 2
    shares = data.assign(cases=data["cases"] / 1e5)
    for newer in (shares, shares.assign(date=data["date"] + pd.Timedelta(weeks=52))):
        with pytest.raises(InputError, match="contradict"):
            forecaster.predict(newer)


def test_a_german_total_row_does_not_block_the_forecast():
    rows = "".join(f"{day:02}.01.2024;A;{day % 4},5\n" for day in range(1, 21))
    panel = read(read_table(f"Bericht;;\nDatum;Kreis;Fälle\n{rows}Gesamt;;40,0\n".encode()))
    assert panel.values.tolist() == [[day % 4 + 0.5 for day in range(1, 21)]]


@pytest.mark.parametrize(
    ("name", "cell", "maximum"),
    [("pct_variant", "{}", 100), ("x", "{}%", 100), ("prop", "0.{}", 1), ("cases", "{}", None)],
)
def test_a_share_has_a_ceiling(name, cell, maximum):
    data = table([cell.format(k) for k in (12, 40, 31, 77)], name=name)
    data = read_table(data.to_csv(index=False).encode())
    assert read(data).maximum == maximum
    assert read(data, {"maximum": 80}).maximum == 80


def test_a_hubs_target_picks_its_rows_and_must_be_chosen():
    data = table(counts(90, 12), name="observation").assign(location="01", target="wk inc hosp")
    both = pd.concat([data, data.assign(target="wk prop visits", observation=0.01)])
    assert refusal(both).options == refusal(data, target="other").options == [Option("target")]
    panel = read(both, target="wk inc hosp")
    assert (panel.names, panel.values.tolist()) == (("01",), [data["observation"].tolist()])
    assert read(both, target="wk prop visits").maximum == 1


def test_a_table_is_read_as_it_stood_on_a_date():
    first = table(np.full(6, 80.0)).eval("as_of = date")
    revised = first.assign(cases=100.0, as_of=first["date"] + pd.Timedelta(days=7))
    data = pd.concat([first, revised])
    assert read(data, as_of="2024-01-16").values.tolist() == [[100, 100, 80]]
    whole = ANFISForecaster().read(data, SeriesChoice())
    assert whole.cut(published_by=pd.Timestamp("2024-01-08")).panel.values.tolist() == [[100, 80]]
    assert whole.panel.vintages.value.tolist() == [80, 100] * 6


@pytest.mark.parametrize("ages", [["young", "middle", "old", "any"], [1, 2, 3, 0]])
def test_each_column_that_splits_the_rows_may_have_a_total(ages):
    parts = counts(100, (3, 2, 12))
    cube = np.concatenate([parts, parts.sum(axis=0, keepdims=True)])
    cube = np.concatenate([cube, cube.sum(axis=1, keepdims=True)], axis=1)
    data = pd.concat(
        table(values).assign(country="Utopia", age=age, sex=sex)
        for age, by_sex in zip(ages, cube, strict=True)
        for sex, values in zip(["f", "m", "both"], by_sex, strict=True)
    )
    panel = read(data, {"duplicates": "sum"}, series="country", value="cases")
    assert panel.values.tolist() == [parts.sum(axis=(0, 1)).tolist()]


@pytest.mark.parametrize(
    ("freq", "formats", "time"),
    [
        ("MS", {"Jahr": "%Y", "Monat": "%m"}, None),
        ("MS", {"y": "%Y", "m": "%m"}, "y,m"),
        ("MS", {"periodo": "%Y%m"}, None),
        ("D", {"a\u00f1o": "%Y", "mes": "%m", "dia": "%d"}, None),
    ],
)
def test_months_are_read_as_months_under_other_names(freq, formats, time):
    data = table(counts(30, 40), freq)
    dates = data.pop("date")
    for name, pattern in formats.items():
        data[name] = dates.dt.strftime(pattern).astype(int)
    assert read(data, time=time).dates.tolist() == dates.tolist()


def test_the_only_numbers_are_the_values_even_if_they_are_ones_and_twos():
    days = table(np.ones(10), "D")
    data = pd.concat([days, days, days.assign(cases=2)], ignore_index=True)
    assert Option("duplicates") in refusal(data).options
    assert read(data, {"duplicates": "sum"}).values.tolist() == [[4] * 10]


def test_packed_weeks_need_no_name_once_they_pass_twelve():
    weeks = pd.date_range("2021-01-10", periods=70, freq="7D")
    data = pd.DataFrame({"period": weeks.strftime("%G%V").astype(int), "cases": counts(30, 70)})
    assert read(data, weeks="iso").dates.tolist() == weeks.tolist()


def test_one_row_a_year_has_no_month():
    data = pd.DataFrame({"year": range(2000, 2020), "visits_month": [3, 5, 4, 7] * 5})
    assert read(data).dates.tolist() == list(range(2000, 2020))


def test_quarters_among_months_are_named():
    months = table(counts(20, 36), "MS").assign(basis="monthly")
    quarters = table(counts(60, 12), "QS").assign(basis="quarterly")
    assert Option("where", ["basis=monthly"]) in refusal(pd.concat([months, quarters])).options
