import numpy as np
import pandas as pd
import pytest

from anfiskit import InputError, load, save
from anfiskit.datasets import china_cases, simulate_outbreak
from anfiskit.formats.hub import Hub
from anfiskit.formats.writing import write_csv
from anfiskit.workflows.forecasts import backtest_table, forecast_table
from anfiskit.workflows.series import SeriesChoice
from anfiskit.workflows.submissions import submit_table

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

SHORT = {"horizon": 2}


@pytest.fixture(scope="module")
def weekly():
    """Two states, laid out as a hub's target data are."""
    days = simulate_outbreak(2, 420)
    weeks = days.groupby(["region", pd.Grouper(key="date", freq="W-SAT")])["admissions"].sum()
    table = weeks.reset_index().query("'2023-09-10' < date < '2024-10-27'")
    return table.assign(location=table["region"].map({"Capital": "01", "Coast": "02"}))


@pytest.fixture(scope="module")
def report(weekly):
    """The report on values that are published four days late."""
    table = weekly.assign(as_of=weekly["date"] + pd.Timedelta(days=4))
    return forecast_table(table, settings={"horizon": 1}, report=True)


def test_defaults_follow_the_data():
    result = forecast_table(simulate_outbreak(2, 60), quantiles=[0.9, 0.05 * 3], explain=True)
    assert list(result.forecast)[4:] == ["forecast", "q0.15", "q0.9", "reason"]
    assert len(result.forecast) == len(result.fan) == 2 * 14
    assert "Horizon: 14 days." in result.choices
    assert result.backtest is None


def test_a_report_gets_a_backtest_and_opens_with_its_verdict(report):
    assert len(report.backtest.origins) == 26
    assert report.headline[2].startswith(("Of 2 series", "Both series"))
    assert report.headline[0].startswith("Admissions in Capital")
    assert report.headline[3] == report.backtest.verdict
    assert len(report.reasons) == 2


def test_a_report_on_many_series_makes_do_with_fewer_origins(weekly, monkeypatch):
    monkeypatch.setattr("anfiskit.workflows.forecasts._REPORT_FORECASTS", 24)
    result = forecast_table(weekly.drop(columns="location"), settings=SHORT, report=True)
    assert len(result.backtest.origins) == 12


def test_too_little_history_for_a_backtest_is_said():
    result = forecast_table(china_cases().head(9), settings=SHORT, report=True)
    assert result.backtest is None
    assert "are likely to reach" in result.headline[0]
    assert "too little history" in result.headline[-1]


def test_the_history_shows_what_was_repaired():
    table = simulate_outbreak(1, 120).drop(index=100)
    table.loc[119, "admissions"] = 0
    result = forecast_table(table, settings=SHORT)
    gap, last = result.history.iloc[100], result.history.iloc[-1]
    assert np.isnan(gap["reported"])
    assert gap["value"] > 0
    assert last["reported"] == 0
    assert np.isnan(last["value"])
    assert any("gap" in notice for notice in result.notices)


def test_a_saved_forecaster_reads_newer_data_under_other_names(weekly, tmp_path):
    model = forecast_table(weekly.query("date < '2024-09-01'"), settings=SHORT).model
    save(model, tmp_path / "m.json")
    renamed = weekly.rename(columns={"date": "week_ending", "region": "name"})
    result = forecast_table(renamed, model=load(tmp_path / "m.json"))
    pd.testing.assert_frame_equal(result.forecast, model.predict(weekly), check_dtype=False)
    with pytest.raises(InputError, match="horizon=2"):
        forecast_table(weekly, model=model, settings={"horizon": 4})


def test_a_submission_is_a_rival_that_ties_with_its_own_model(weekly, tmp_path):
    rows = submit_table(weekly, Hub(), reference_date="2024-08-10").table
    assert set(rows["location"]) == {"01", "02"}
    assert set(rows["horizon"]) == {0, 1, 2, 3}
    write_csv(rows, tmp_path / "2024-08-10-team-twin.csv")
    result = backtest_table(weekly, rivals=[tmp_path], baseline="team-twin")
    assert result.backtest.relative_wis == pytest.approx(1, abs=0.01)
    own = result.table.query("model == 'ANFIS'")
    assert own["series"].tolist() == ["all"] * 5 + ["01", "02"]
    assert own["horizon"].tolist() == ["all", 1, 2, 3, 4, "all", "all"]


def test_days_for_a_weekly_hub_are_refused_with_the_option_that_sums_them():
    with pytest.raises(InputError, match='every="week"'):
        submit_table(simulate_outbreak(1, 60), Hub())


def test_publication_dates_are_respected_unasked(weekly):
    first = weekly.assign(as_of=weekly["date"])
    revised = first.assign(admissions=3 * first["admissions"], as_of=pd.Timestamp("2025-01-01"))
    options = {"settings": SHORT, "origins": ["2024-08-03"]}
    choice = SeriesChoice(only=["Coast"])
    with_revisions = backtest_table(pd.concat([first, revised]), choice, **options)
    without = backtest_table(first, choice, **options)
    assert "Publication dates: as_of." in with_revisions.choices
    assert with_revisions.backtest.tasks["forecast"].equals(without.backtest.tasks["forecast"])


def test_a_report_says_that_values_were_read_as_totals_and_names_the_month():
    months = pd.date_range("2024-01-01", periods=12, freq="MS")
    result = forecast_table(pd.DataFrame({"date": months, "cum_beds": np.arange(12) * 10 + 100}))
    assert "read as a cumulative total" in result.notices[0]
    assert result.headline[0].endswith("in March 2025.")


def test_a_reports_backtest_waits_as_long_as_publication_takes(weekly, report):
    flat = report.backtest.tasks.query("model == 'flat' and series == 'Coast'")
    reported = weekly.query("region == 'Coast'").set_index("date")["admissions"]
    assert flat["forecast"].tolist() == reported[flat["origin"]].tolist()
