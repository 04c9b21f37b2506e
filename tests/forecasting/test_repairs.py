import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anfiskit import ANFISForecaster
from anfiskit.errors import DataWarning
from anfiskit.forecasting import Panel, Period
from anfiskit.forecasting.repairs import is_signed, repair
from anfiskit.tables.series.panel import TooShortError

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")
NAN = np.nan
STEADY = [100, 104, 96, 102, 98] * 4


def panel_of(*series, days=1, cumulative=False):
    names = tuple("abcdef"[: len(series)])
    return Panel(
        names, Period("day", days), 0, np.array(series, float), cumulative, open_ended=True
    )


def mended(values, **options):
    panel = repair(panel_of(values, **options), signed=False).panel
    return panel.values[0], " ".join(panel.notices)


def test_clean_counts_are_left_alone():
    values, notices = mended(STEADY)
    assert (values.tolist(), notices) == (STEADY, "")


def test_an_absent_date_is_reported_and_is_not_zero():
    counts = np.random.default_rng(0).poisson(100, 60)
    data = pd.DataFrame({"date": pd.date_range("2021-01-01", periods=60), "cases": counts})
    data = data.drop(index=57).sample(frac=1, random_state=0)
    with pytest.warns(DataWarning, match=r"gap .*2021-02-27"):
        forecaster = ANFISForecaster().fit(data)
    bridged = (counts[56] + counts[58]) / 2
    assert forecaster.repaired(data).values[0, 56:59].tolist() == [counts[56], bridged, counts[58]]


def test_a_drop_in_a_total_is_reported_and_gives_no_nan():
    totals = [10, 20, 35, 50, 65, 80, 90, 100, 120, 115, 140]
    values, notices = mended(totals, cumulative=True)
    np.testing.assert_array_equal(values[-3:], [20, NAN, 25])
    assert "1 downward correction (1970-01-10)" in notices
    forecaster = ANFISForecaster(cumulative=True).fit(totals)
    assert forecaster.cumulative_
    assert (forecaster.predict().iloc[:, 4:] >= 140).all(axis=None)


def test_a_slip_in_a_total_takes_its_rebound_with_it():
    totals = np.cumsum(STEADY)
    totals[15] //= 10
    values, _ = mended(totals, cumulative=True)
    np.testing.assert_array_equal(values[14:18], [98, NAN, NAN, 96])


def test_what_a_total_gains_over_a_gap_is_shared():
    values, _ = mended([*range(0, 100, 10), NAN, NAN, 150], cumulative=True)
    assert values[-4:].tolist() == [10, 20, 20, 20]


def test_corrections_are_told_from_values_that_go_negative():
    assert not is_signed(panel_of([*STEADY, -40, *STEADY]))
    assert is_signed(panel_of([*STEADY, -40, -30, -20, *STEADY]))
    assert is_signed(panel_of([*STEADY, -0.5, *STEADY]))


def test_an_implausible_final_zero_is_not_yet_reported():
    values, notices = mended([*STEADY, 202, 174, 124, 0])
    assert values[-1] == 124
    assert "1 implausible zero" in notices


def test_the_zeros_between_bursts_are_real():
    campaigns = ([0] * 17 + [44, 38, 51, 40]) * 3 + [0] * 5
    values, notices = mended(campaigns)
    assert (values.tolist(), notices) == (campaigns, "")


def test_a_report_that_catches_up_is_shared_with_the_silent_days():
    assert mended([*STEADY, 0, 0, 300, 99])[0][-4:].tolist() == [100, 100, 100, 99]
    np.testing.assert_array_equal(mended([*STEADY, 0, 101, 99])[0][-3:], [NAN, 101, 99])


def test_habitual_zeros_are_real():
    weekends = [300, 100, 104, 96, 102, 0, 0] * 5
    values, notices = mended(weekends)
    assert (values.tolist(), notices) == (weekends, "")


def test_a_long_run_of_zeros_is_believed_with_a_notice():
    values, notices = mended([*STEADY, *[0] * 30])
    assert values[20:].tolist() == [0] * 30
    assert "reporting may have ended" in notices


def test_a_backlog_dump_is_replaced_by_its_neighbours():
    values, notices = mended([*STEADY, 2000, 102])
    assert values[-2] == 100
    assert "backlog" in notices
    assert mended([*STEADY, 2000])[0][-1] == 98


def test_a_surge_is_no_dump():
    assert mended([*STEADY, 400, 900])[1] == ""
    assert mended([*STEADY, 2000], days=7)[1] == ""


@pytest.mark.parametrize("silence", [0, NAN])
def test_weekly_reports_after_daily_ones_are_shared_over_their_days(silence):
    values, notices = mended([*STEADY, *[*[silence] * 6, 700] * 3, silence, silence])
    assert values[20:].tolist() == [100] * 21
    assert "from daily to weekly" in notices
    assert "gap" not in notices


def test_a_weekly_sample_of_a_daily_value_is_not_a_total():
    values, notices = mended([*STEADY, *[*[NAN] * 6, 100] * 3])
    assert values[-1] == 100
    assert "gap" in notices


def test_a_stopped_series_is_listed_and_has_no_effect_on_the_others():
    others = STEADY, STEADY[::-1]
    forecaster = ANFISForecaster().fit(panel_of(*others, [*range(1, 20), NAN], days=7))
    assert forecaster.stopped_ == {"c": "1970-05-07"}
    assert "c (last report 1970-05-07)" in forecaster.notices_[0]
    alone = ANFISForecaster().fit(panel_of(*others, days=7))
    pd.testing.assert_frame_equal(forecaster.predict(), alone.predict())


def test_one_early_reporter_does_not_stop_the_rest():
    late = [*STEADY, NAN]
    forecaster = ANFISForecaster().fit(panel_of([*STEADY, 99], late, late, days=7))
    assert forecaster.series_ == ("a", "b", "c")


def test_a_new_series_borrows_the_rules_once_it_has_three_values():
    new, newer = [*[NAN] * 17, 5, 9, 7], [*[NAN] * 18, 5, 9]
    forecaster = ANFISForecaster().fit(panel_of(STEADY, new, newer))
    assert forecaster.series_ == ("a", "b")
    assert "Did not forecast c" in forecaster.notices_[0]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([NAN, 0, 0, 1, 30, 35, 40, 5000, -7, 2.5]), min_size=16, max_size=80),
    st.sampled_from([1, 7]),
    st.booleans(),
)
def test_any_mess_gives_ordered_finite_quantiles_or_a_plain_refusal(values, days, cumulative):
    rows = np.reshape(values[: len(values) // 2 * 2], (2, -1))
    try:
        forecaster = ANFISForecaster(2).fit(panel_of(*rows, days=days, cumulative=cumulative))
    except TooShortError:
        return
    quantiles = forecaster.predict().filter(like="q0").to_numpy()
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles) >= 0).all()


def test_a_fraction_of_a_case_is_no_rise_from_zero():
    chances = ANFISForecaster().fit(panel_of([0] * 40, days=7)).probability()
    assert chances["rise"].max() < 0.15
    assert set(chances["direction"]) == {"unclear"}
