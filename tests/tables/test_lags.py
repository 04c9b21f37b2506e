import numpy as np
import pandas as pd
import pytest

from anfiskit import InputError, lagged
from anfiskit.tables.series.lags import lag_table


def test_rows_are_those_of_the_textbook():
    x = np.random.default_rng(0).normal(size=60)
    X, y = lagged(x, lags=[0, 6, 12, 18], ahead=6)
    assert X.tolist() == [[x[t], x[t - 6], x[t - 12], x[t - 18]] for t in range(18, 54)]
    assert y.tolist() == x[24:].tolist()


def test_lags_go_by_date_and_an_absent_date_is_a_gap():
    days = pd.date_range("2021-01-01", periods=60)
    cases = pd.Series(days.day_of_year, days, name="cases").drop(days[30])
    X, y = lagged(cases.sample(frac=1, random_state=0), lags=[0, 7])
    assert list(X) == ["cases_lag0", "cases_lag7"]
    assert (y - X["cases_lag0"] == 1).all()
    assert (y - X["cases_lag7"] == 8).all()
    assert y.index.equals(days[8:].drop(days[[30, 31, 38]]))


def test_months_of_unequal_length_are_one_period_each():
    months = pd.Series(range(6), pd.date_range("2024-01-31", periods=6, freq="ME"))
    X, y = lagged(months, lags=[1])
    assert (X["x_lag1"].tolist(), y.tolist()) == ([0, 1, 2, 3], [2, 3, 4, 5])


def test_a_series_without_dates_is_taken_in_its_order():
    X, y = lagged(pd.Series([1, 2, np.nan, 4, 5], index=[9, 3, 3, 7, 0]), lags=[0])
    assert (X["x_lag0"].tolist(), y.tolist(), y.index.tolist()) == ([1, 4], [2, 5], [3, 0])


def test_a_negative_lag_looks_ahead():
    table = lag_table(pd.Series([3.0, 1.0, 2.0]), [-1], pd.Series([3, 1, 2]))
    np.testing.assert_equal(table[-1].to_numpy(), [np.nan, 2, 3])


@pytest.mark.parametrize(
    ("values", "lags", "ahead", "message"),
    [
        (range(9), [-1], 1, "from 0 up"),
        (range(9), [], 1, "lags must"),
        (range(9), 3, 1, "lags must"),
        (range(9), [0], 0, "ahead must"),
        (range(9), [8], 1, "span 10 periods"),
        ([], [0], 1, "span 2 periods"),
        ([[1, 2], [3, 4]], [0], 1, "one series"),
        (["a", "b"], [0], 1, "numbers"),
        (pd.Series(1, pd.to_datetime(["2021-01-01"] * 2 + ["2021-01-02"])), [0], 1, "2021-01-01"),
    ],
)
def test_bad_input_is_named(values, lags, ahead, message):
    with pytest.raises(InputError, match=message):
        lagged(values, lags, ahead=ahead)
