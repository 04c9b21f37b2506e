import numpy as np
import pandas as pd
import pytest

from anfiskit.errors import InputError
from anfiskit.formats.tables import read_table
from anfiskit.tables.columns.kinds import find_column, find_columns, kind_of
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.reading.numbers import numbers

TABLE = pd.DataFrame(columns=["Date", "New_cases", "1", "rate, %", "pH", "PH"])


def levels(column, levels=()):
    codes, found, _ = factorize(pd.Series(column) if isinstance(column, list) else column, levels)
    return [[*found, "missing"][code] for code in codes]


def test_a_column_is_found_by_name_before_number():
    keys = ["date", "NEW CASES", "2", "1", 1, "pH"]
    found = [find_column(TABLE, key) for key in keys]
    assert found == ["Date", "New_cases", "New_cases", "1", "Date", "pH"]
    assert find_columns(TABLE, ["rate, %", "date, 2"]) == ["rate, %", "Date", "New_cases"]


@pytest.mark.parametrize(
    ("key", "message"),
    [("new_csaes", "did you mean New_cases"), ("0", "1 to 6"), (7, "1 to 6"), ("ph", "pH, PH")],
)
def test_a_wrong_column_gets_a_suggestion(key, message):
    with pytest.raises(InputError, match=message):
        find_column(TABLE, key)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["5", "7", "abc"], "number"),
        (["<5"] * 9 + ["6", "7", "8"], "number"),
        (["05", "7", "120", "33", "41"], "number"),
        (["01", "10", "11", "12", "13"], "text"),
        (["0-4", "5-9", "10-14", "80+"], "text"),
        (["May", "June", "Marburg 2"], "text"),
        (["2020-04-11", "4/12/20", "soon"], "date"),
        (["", "n/a"], "empty"),
        ([True, False], "text"),
    ],
)
def test_a_column_is_what_it_mostly_holds(cells, kind):
    assert kind_of(pd.Series(cells)) == kind


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1'234.5", "1 000"], [1234.5, 1000]),
        (["3,43,08,140", "5"], [34308140, 5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["12%", "3.5 %"], [12, 3.5]),
        (["+1e3", ".5", " 007 ", "", "#N/A"], [1000, 0.5, 7, np.nan, np.nan]),
        ([1, "2.5", None], [1, 2.5, np.nan]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(numbers(pd.Series(cells)), expected)


@pytest.mark.parametrize("misfit", ["1,5", "12%", "<5", "inf", "1e999", "0x10", "1 2", "1.2.3"])
def test_a_cell_unlike_the_other_numbers_is_named(misfit):
    with pytest.raises(InputError, match=r"Column crp has 1 cell .*row 2"):
        numbers(pd.Series(["0.5", misfit, "2.25"], name="crp"))


def test_na_is_namibia_only_among_codes():
    assert levels(["NA", "ZA", "n/a"]) == ["NA", "ZA", "missing"]
    assert levels(["NA", "male", ""]) == ["missing", "male", "missing"]
    assert levels(["NA"], levels=["NA", "ZA"]) == ["NA"]


def test_none_is_a_level_unless_the_file_writes_it_for_missing_numbers():
    assert levels(read_table(b"pain,age\nNone,30\nmild,40\n")["pain"]) == ["None", "mild"]
    assert levels(read_table(b"sex,age\nNone,30\nmale,None\n")["sex"]) == ["missing", "male"]


def test_spellings_of_one_level_are_merged_but_genotypes_are_not():
    _, found, (notice,) = factorize(pd.Series(["male", "MALE", "male"], name="sex"))
    assert (found, notice) == (["male"], "In sex, read MALE as male.")
    assert levels(["AA", "Aa", "aa"]) == ["AA", "Aa", "aa"]
    assert levels(["TRUE", "2.0", "west"], levels=["True", "2"]) == ["True", "2", "west"]
