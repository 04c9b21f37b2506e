import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISForecaster, InputError


def table(values, freq="D", name="y"):
    dates = pd.date_range("2021-01-03", periods=len(values), freq=freq)  # a Sunday
    return pd.DataFrame({"date": dates, name: np.asarray(values, float)})


def prepare(data, series=None, **settings):
    return ANFISForecaster(**settings).prepare(data, series=series)


@pytest.mark.parametrize(
    ("freq", "name"),
    [
        ("D", "day"),
        ("7D", "week"),
        ("28D", "28-day period"),
        ("MS", "month"),
        ("ME", "month"),
        ("QE", "quarter"),
        ("YS", "year"),
    ],
)
def test_the_period_is_found_despite_a_gap(freq, name):
    data = table(np.arange(12) % 4, freq)
    panel = prepare(data.drop(index=4))
    assert panel.period.name == name
    assert panel.dates.tolist() == data["date"].tolist()
    assert np.flatnonzero(np.isnan(panel.values)).tolist() == [4]


def test_text_periods_zones_and_numbers_all_serve_as_times():
    data = table([3, 1, 4, 1])
    dates = data["date"]
    late = (dates + pd.Timedelta(hours=23)).dt.tz_localize("Etc/GMT+8")
    offsets = [f"{date:%Y-%m-%d}T00:00+0{date.day}:00" for date in dates]
    for times in (dates.astype(str), dates.dt.to_period("D"), dates.dt.date, late, offsets):
        assert prepare(data.assign(date=times)).dates.tolist() == dates.tolist()
    numbered = ANFISForecaster().prepare(data.assign(date=[10, 12, 14, 18]), time="date")
    assert numbered.dates.tolist() == [10, 12, 14, 16, 18]


def test_a_weekly_report_a_day_late_joins_its_week():
    data = table(np.arange(10) % 4, "7D")
    late = data.assign(date=data["date"] + pd.to_timedelta(1 * (data.index == 5), unit="D"))
    panel = prepare(late)
    assert panel.values.tolist() == [data["y"].tolist()]
    assert "2021-02-08" in panel.notices[0]


def test_a_date_with_two_values_is_the_same_error_in_either_order():
    data = table([10, 3, 5]).assign(place="north")
    data = pd.concat([data, data[:1].assign(y=12), data.assign(place="south")])
    messages = set()
    for rows in (data, data[::-1]):
        with pytest.raises(InputError, match="north on 2021-01-03") as error:
            prepare(rows, "place")
        messages.add(str(error.value))
    assert len(messages) == 1
    for how, combined in {"sum": 22, "mean": 11, "max": 12, "min": 10}.items():
        assert prepare(data, "place", duplicates=how).values[0].tolist() == [combined, 3, 5]


def test_a_row_that_is_merely_repeated_counts_once():
    data = table([10, 3, 5])
    panel = prepare(pd.concat([data, data[:1]]))
    assert panel.values.tolist() == [[10, 3, 5]]
    assert "duplicate" in panel.notices[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, np.inf, 2]}, r"'inf' \(row 2"),
        ({"y": ["1", "many", "2"]}, r"'many' \(row 2"),
        ({"y": np.nan}, "y has no values"),
        ({"date": ["2021-01-01", "2/1/21", "2021-01-03"]}, r"'2/1/21' \(row 2"),
        ({"date": ["2021-01-01", "2921-01-02", "2021-01-03"]}, "2921-01-02"),
    ],
)
def test_unusable_cells_are_named(change, message):
    data = table([1, 5, 2]).assign(place="a").assign(**change)
    with pytest.raises(InputError, match=message):
        ANFISForecaster().prepare(data, time="date", value="y", series="place")


def test_columns_are_not_guessed():
    data = table([1, 5, 2], name="cases").assign(deaths=[0, 1, 0])
    with pytest.raises(InputError, match="could be cases, deaths"):
        prepare(data)
    with pytest.raises(InputError, match="did you mean cases"):
        ANFISForecaster().prepare(data, value="case")


def test_a_calendar_too_large_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="first and last"):
        prepare(pd.Series([1, 5, 2, 4], [1, 2, 3, 10**12]))


def test_days_are_summed_into_complete_weeks_only():
    values = np.arange(31.0) % 5
    values[9] = np.nan
    panel = prepare(table(values), every="week")
    assert panel.dates.strftime("%a %d").tolist() == ["Sat 09", "Sat 16", "Sat 23", "Sat 30"]
    np.testing.assert_array_equal(panel.values[0], values[:28].reshape(4, 7).sum(axis=1))
    assert "incomplete week from 2021-01-31" in panel.notices[0]
    assert prepare(table(values), every="week-sun").values[0, 0] == values[1:8].sum()
    assert prepare(table(np.ones(70)), every="month").values.tolist() == [[28]]


def test_totals_keep_each_weeks_last_day_or_give_its_increment():
    totals = table(np.arange(1, 22) ** 2, name="cumulative")
    assert prepare(totals, every="week").values.tolist() == [[49, 196, 441]]
    assert prepare(totals, every="week", increments=True).values[0, 1:].tolist() == [147, 245]


def test_weekly_totals_repeated_on_daily_rows_are_read_as_weekly():
    weekly = [50, 80, 60, 90, 40, 70]
    panel = prepare(table(np.repeat(weekly, 7)[:-3]))
    assert (panel.period.name, panel.values.tolist()) == ("week", [weekly])
    assert "Sundays" in panel.notices[0]


def test_the_latest_publication_counts():
    final = table(np.full(30, 100), "7D")
    first = final.assign(y=80, issued=final["date"])
    revised = final.assign(issued=final["date"] + pd.Timedelta(days=7))[:-1]
    panel = ANFISForecaster().prepare(pd.concat([revised, first]), time="date", published="issued")
    assert panel.values[0, -3:].tolist() == [100, 100, 80]
    assert panel.until(panel.dates[-2]).vintages is None


def test_packed_dates_weekly_periods_and_a_grouped_index_are_read_as_dates():
    weeks = pd.period_range("2021-01-25", periods=3, freq="W-SAT")
    saturdays = list(pd.date_range("2021-01-30", periods=3, freq="7D"))
    packed = pd.DataFrame({"date": [20210130, 20210206, 20210213], "y": [3, 1, 2]})
    grouped = packed.assign(date=saturdays, place="a").groupby(["place", "date"])["y"].sum()
    prepare = ANFISForecaster().prepare
    assert list(prepare(packed, time="date").dates) == saturdays
    assert list(prepare(pd.Series([3, 1, 2], weeks)).dates) == saturdays
    assert list(prepare(grouped, series="place").dates) == saturdays
