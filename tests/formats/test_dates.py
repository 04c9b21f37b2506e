from datetime import date

import numpy as np
import pandas as pd
import pytest

from anfiskit.errors import InputError
from anfiskit.tables.columns.kinds import kind_of
from anfiskit.tables.reading.dates import dates
from anfiskit.tables.series.weeks import week_ends

DAYS = pd.date_range("2021-01-30", periods=4)


def read(cells, **options):
    return [str(time) for time in dates(pd.Series(cells), **options)]


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d%b%Y"),
        *("%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00:00 AM"),
    ],
)
def test_any_usual_spelling_is_read(pattern):
    column = pd.Series(DAYS.strftime(pattern))
    assert kind_of(column) == "date"
    assert dates(column).tolist() == list(DAYS)


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        (20210131, "2021-01-31"),
        (44227, "2021-01-31"),
        ("Sept 3rd, 2021", "2021-09-03"),
        ("2021年1月31日", "2021-01-31"),
        ("2021-02", "2021-02-01"),
        ("Feb 2021", "2021-02-01"),
        ("2021-Q2", "2021-04-01"),
        ("2020-W53", "2021-01-03"),
        (date(2021, 1, 31), "2021-01-31"),
    ],
)
def test_numbers_and_longer_periods_are_dates_too(cell, day):
    assert read([cell, None]) == [f"{day} 00:00:00", "NaT"]


def test_ambiguous_dates_name_both_readings_and_the_option():
    cells = [f"{part:02}/02/2021" for part in range(1, 13)]
    with pytest.raises(InputError, match=r"01 February 2021 or 02 January 2021.*date_format"):
        read(cells)
    for date_format in ("mdy", "MM/DD/YYYY", "%m/%d/%Y"):
        assert read(cells, date_format=date_format)[-1] == "2021-12-02 00:00:00"


def test_a_short_year_in_front_is_not_taken_for_a_day():
    cells = ["20-01-22", "20-01-23", "20-01-24"]
    with pytest.raises(InputError, match=r"date_format=.ymd"):
        read(cells)
    assert read(cells, date_format="ymd")[0] == "2020-01-22 00:00:00"


@pytest.mark.parametrize(
    "cells",
    [
        ["2020-04-10", "2020-04-11", "4/12/20"],
        ["13/01/2021", "14/01/2021", "01/15/2021"],
        ["2021-02-27", "2021-02-28", "2021-02-29"],
    ],
)
def test_one_format_holds_for_a_column(cells):
    with pytest.raises(InputError, match=rf"'{cells[2]}' \(row 3\)"):
        read(cells)


def test_a_local_day_stays_that_day_over_a_change_of_clocks():
    cells = ["2021-03-28T00:00:00+01:00", "2021-03-29T00:00:00+02:00"]
    assert read(cells) == ["2021-03-28 00:00:00", "2021-03-29 00:00:00"]
    assert read(pd.to_datetime(cells, utc=True).tz_convert("Europe/Paris")) == read(cells)


def test_local_times_are_kept_over_a_change_of_clocks():
    cells = ["2021-10-31 01:00+02:00", "2021-10-31 02:00+02:00", "2021-10-31 02:00+01:00"]
    assert read(cells) == ["2021-10-31 01:00:00", "2021-10-31 02:00:00", "2021-10-31 02:00:00"]


def test_iso_weeks_agree_with_the_standard_library():
    sundays = pd.date_range("2009-01-04", "2027-01-03", freq="7D")
    years, weeks = np.array([day.isocalendar()[:2] for day in sundays]).T
    np.testing.assert_array_equal(week_ends(years, weeks, "iso"), sundays)


def test_mmwr_weeks_end_on_saturdays():
    ends = week_ends(np.array([2014, 2015, 2015, 2025]), np.array([53, 1, 53, 2]), "mmwr")
    assert ends.astype(str).tolist() == ["2015-01-03", "2015-01-10", "NaT", "2025-01-11"]
