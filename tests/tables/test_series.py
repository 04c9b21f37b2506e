import numpy as np
import pandas as pd
import pytest

from anfiskit.errors import DataWarning, InputError
from anfiskit.formats.tables import read_table
from anfiskit.workflows.series import SeriesChoice, select_series

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

LONG = """date,code,country,region,people,cases
2021-01-30,NA,Namibia,AFRO,3,1
2021-01-31,NA,Namibia,AFRO,3,2
2021-01-30,KR,"Korea, South",WPRO,52,10
2021-01-31,KR,"Korea, South",WPRO,52,20
"""
DATES_ACROSS = """Province,Country,Lat,1/30/21,1/31/21,2/1/21
,Peru,-9.2,1,2,3
Ontario,Canada,51.3,10,20,30
Yukon,Canada,64.3,,5,
"""
PLACES_ACROSS = "date,World,Peru,Chad\n2021-01-30,9,4,\n2021-01-31,7,3,1\n2021-02-01,6,2,0\n"


def select(text, **choice):
    return select_series(read_table(text.encode()), SeriesChoice(**choice))


def by_series(text, **choice):
    long = select(text, **choice)
    values = long.frame[long.value].fillna(-1)
    return values.groupby(long.frame[long.series]).agg(list).to_dict()


def days(text, **choice):
    long = select(text, **choice)
    return long.frame[long.time].astype(str).tolist()


def test_a_plain_long_table_needs_no_options():
    assert select(LONG).choices == ("Time: date.", "Series: country.", "Values: cases.")
    assert by_series(LONG) == {"Namibia": [1, 2], "Korea, South": [10, 20]}
    assert by_series(LONG, series=["Code"]) == {"NA": [1, 2], "KR": [10, 20]}


def test_series_are_picked_by_name_or_by_a_code_that_goes_with_it():
    assert list(by_series(LONG, only=["korea, south"])) == ["Korea, South"]
    assert list(by_series(LONG, exclude=["KR"])) == ["Namibia"]
    assert list(by_series(DATES_ACROSS, only=["Canada"], exclude=["Yukon"])) == ["Ontario / Canada"]
    assert list(by_series(PLACES_ACROSS, exclude=["world"])) == ["Chad", "Peru"]
    with pytest.raises(InputError, match="did you mean Namibia"):
        select(LONG, only=["Nambia"])
    with pytest.raises(InputError, match="No series is left"):
        select(LONG, exclude=["NA,KR"])


def test_several_columns_may_name_a_series():
    rows = [
        f"2021-01-{day},{place},{age},{day}\n" for day in (1, 2) for place in "AB" for age in "yo"
    ]
    text = "date,place,age,n\n" + "".join(rows)
    assert list(by_series(text)) == ["A / o", "A / y", "B / o", "B / y"]
    assert list(by_series(text, series=["age,place"], where=["place=A"])) == ["o / A", "y / A"]


def test_numbered_regions_are_series_and_not_values():
    text = "day,region,n\n1,7,5\n1,8,6\n2,7,1\n2,8,2\n"
    assert by_series(text) == {"7": [5, 1], "8": [6, 2]}


def test_a_repeated_date_is_left_for_the_forecaster():
    long = select("date,note,n\n2021-01-30,,1\n2021-01-31,,10\n2021-01-31,corrected,12\n")
    assert (long.series, long.frame["n"].tolist()) == (None, [1, 10, 12])


def test_a_stray_spelling_does_not_split_a_series():
    text = LONG + "2021-02-01,NA,NAMIBIA,AFRO,3,3\n"
    with pytest.warns(DataWarning, match="NAMIBIA as Namibia"):
        assert by_series(text)["Namibia"] == [1, 2, 3]


def test_dates_across_the_columns():
    assert by_series(DATES_ACROSS) == {
        "Peru": [1, 2, 3],
        "Ontario / Canada": [10, 20, 30],
        "Yukon / Canada": [-1, 5, -1],
    }
    assert days(DATES_ACROSS, only=["Peru"]) == ["2021-01-30", "2021-01-31", "2021-02-01"]
    assert days("country,2019,2020,2021\nPeru,5,6,9\n") == ["2019", "2020", "2021"]


def test_naming_the_country_sums_its_provinces_unless_one_is_late():
    with pytest.warns(DataWarning, match="Summed the rows of Canada over Province"):
        summed = by_series(DATES_ACROSS, series=["country"])
    assert summed == {"Peru": [1, 2, 3], "Canada": [10, 25, -1]}


def test_places_across_the_columns():
    assert by_series(PLACES_ACROSS) == {"World": [9, 7, 6], "Peru": [4, 3, 2], "Chad": [-1, 1, 0]}
    assert select(PLACES_ACROSS, value="peru").frame["Peru"].tolist() == [4, 3, 2]
    assert list(by_series(PLACES_ACROSS, value="Peru,4")) == ["Chad", "Peru"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,cases,deaths,tests\n2021-01-30,5,1,9\n2021-01-31,4,0,7\n", "cases, deaths, tests"),
        ("onset,report,n\n2021-01-30,2021-02-01,1\n2021-01-31,2021-02-03,2\n", "onset, report"),
        ("date,n\n01/02/2021,1\n02/02/2021,2\n", "date_format"),
        ("date,n\n2021-01-29,1\n2021-01-30,many\n2021-01-31,2\n", r"'many' \(line 3\)"),
        ("date,n\nJan-21,1\nJan-22,2\n", "date_format"),
        ("when,n\nspring,1\nsummer,2\n", "No column holds dates"),
        ("date,note\n2021-01-30,a\n2021-01-31,b\n", "no column of numbers"),
        ("iso_year,iso_week,n\n2014,52,1\n2014,53,2\n", "ISO calendar lacks, on line 3"),
    ],
)
def test_what_is_not_plain_is_asked(text, message):
    with pytest.raises(InputError, match=message):
        select(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Year,Week,n\n2020,53,1\n2021,1,2\n", ["2021-01-03", "2021-01-10"]),
        ("MMWR Week,MMWR Year,n\n53,2020,1\n1,2021,2\n", ["2021-01-02", "2021-01-09"]),
        ("year,week,n\n2014,53,1\n2015,1,2\n", ["2015-01-03", "2015-01-10"]),
        ("year,week,n\n2015,52,1\n2016,1,2\n", ["2016-01-02", "2016-01-09"]),
        ("year,week,n\n2021,W01,1\n2021,W02,2\n", ["2021-01-10", "2021-01-17"]),
        ("epiweek,n\n202053,1\n202101,2\n", ["2021-01-02", "2021-01-09"]),
        ("year_week,n\n2021-01,1\n2021-02,2\n", ["2021-01-10", "2021-01-17"]),
        ("period,n\n2021-W01,1\n2021-W02,2\n", ["2021-01-10", "2021-01-17"]),
        ("year,month,n\n2020,Dec,1\n2021,Jan,2\n", ["2020-12-01", "2021-01-01"]),
        ("day,month,year,n\n01,02,2021,1\n02,02,2021,2\n", ["2021-02-01", "2021-02-02"]),
        ("year,quarter,n\n2021,1,1\n2021,2,2\n", ["2021-01-01", "2021-04-01"]),
        ("date,n\n20210131,1\n20210201,2\n", ["2021-01-31", "2021-02-01"]),
        ("date,n\n44227,1\n44228,2\n", ["2021-01-31", "2021-02-01"]),
        ("year,cases per week\n2020,7\n2021,2\n", ["2020", "2021"]),
        ("0 1.2\n1 1.1\n", ["0", "1"]),
        ("month,n\nDec-20,1\nJan-21,2\n", ["2020-12-01", "2021-01-01"]),
        ("t,x\n0.1,5\n0.2,7\n0.4,6\n", ["0", "1", "3"]),
        ("n\n5\n7\n", ["1", "2"]),
    ],
)
def test_time_is_read_from_its_usual_forms(text, expected):
    assert days(text) == expected


def test_an_assumed_calendar_is_reported_and_can_be_chosen():
    text = "y,w,n\n2021,1,1\n2021,2,2\n"
    assert 'weeks="mmwr"' in select(text, time="y,w").notices[0]
    assert days(text, time="y,w", weeks="MMWR") == ["2021-01-09", "2021-01-16"]


def test_the_latest_vintage_is_used():
    text = "vintage,date,n\n2021-02-06,2021-01-30,12\n2021-01-30,2021-01-30,10\n"
    assert select(text).frame["n"].tolist() == [12]


def test_rows_with_no_date_are_reported():
    long = select("date,n,rain\n2021-01-30,1,0.5\n,2,1\n2021-01-31,3,0\n", past=["rain"])
    assert long.notices == ("Left out line 3, where date is empty.",)
    assert long.frame[["n", "rain"]].to_numpy().tolist() == [[1, 0.5], [3, 0]]


@pytest.mark.parametrize(
    ("file", "value", "n_series", "last_day"),
    [
        ("cases/china_who_2020-01-21_2020-02-18.csv", None, 1, "2020-02-18"),
        ("cases/india_who_2021-11-03_2022-01-21.csv", "new_cases", 1, "2022-01-21"),
        ("cases/india_who_daily.csv", "new_cases", 1, "2023-06-07"),
        ("cases/WHO-COVID-19-global-data_daily_2020-06-25.csv.gz", "new_cases", 216, "2020-06-25"),
        ("cases/WHO-COVID-19-global-data_weekly_2025-06-01.csv.gz", "new_cases", 240, "2025-06-01"),
        ("cases/time_series_covid19_confirmed_global.csv.gz", None, 289, "2023-03-09"),
        ("cases/owid_weekly_cases.csv.gz", None, 247, "2024-04-14"),
        ("vaccination/vax_malaysia.csv", "daily", 1, "2025-02-22"),
        ("vaccination/vax_state.csv.gz", "daily", 16, "2025-02-22"),
        ("flusight/target.csv.gz", None, 53, "2025-06-14"),
        ("flusight/revisions.csv.gz", None, 53, "2025-06-14"),
    ],
)
def test_agency_files_come_through_as_published(data, file, value, n_series, last_day):
    long = select_series(read_table(data / file), SeriesChoice(value=value))
    names = long.frame[long.series] if long.series else pd.Series(np.zeros(len(long.frame)))
    assert names.nunique() == n_series
    assert long.frame[long.time].max() == pd.Timestamp(last_day)
    assert not long.frame.drop(columns=long.value).duplicated().any()


@pytest.mark.parametrize("name", ["when", "period"])
def test_a_spreadsheets_dates_are_found_under_any_name(name):
    newest_first = f"{name},n\n" + "".join(f"{44232 - 7 * k},{k * k}\n" for k in range(6))
    assert days(newest_first)[:2] == ["2021-02-05", "2021-01-29"]
    assert "spreadsheet's dates" in select(newest_first).notices[0]
    assert days(newest_first.replace(name, "step"))[0] == "44232"


def test_large_values_are_not_a_spreadsheets_dates():
    beds = "beds\n" + "\n".join(str(44_000 + k) for k in (3, 0, 5, 1, 4, 2))
    assert days(beds) == list("123456")
