import pandas as pd
import pytest

from anfiskit import ANFISForecaster, backtest
from anfiskit.reports import Report

COLUMNS = {"time": "date", "value": "admissions", "series": "region"}


def test_a_pipe_gets_the_librarys_forecast_and_the_choices_go_elsewhere(run, examples):
    outcome = run("forecast outbreak.csv --horizon 2")
    expected = ANFISForecaster(horizon=2).fit(examples["outbreak.csv"], **COLUMNS).predict()
    dated = {name: expected[name].dt.strftime("%Y-%m-%d") for name in ("origin", "date")}
    pd.testing.assert_frame_equal(outcome.table, expected.assign(**dated), check_dtype=False)
    assert "Series: region." in outcome.err


def test_a_screen_gets_a_table_and_the_file_gets_csv(run, folder):
    outcome = run("forecast outbreak.csv --horizon 1 --out next.csv", screen=True)
    assert "97.5%" in outcome.out
    assert "q0.975" not in outcome.out
    piped = run("forecast outbreak.csv --horizon 1 --out -", screen=True)
    assert (folder / "next.csv").read_text(encoding="utf-8") == piped.out


def test_options_pick_the_series_the_period_and_the_columns(run):
    table = run(
        "forecast outbreak.csv --only capital,coast --except Coast --every week --horizon 2 "
        "--quantiles 0.9,0.1 --explain"
    ).table
    assert table["series"].tolist() == ["Capital", "Capital"]
    assert pd.to_datetime(table["date"]).dt.day_name().tolist() == ["Saturday", "Saturday"]
    assert table.columns[-3:].tolist() == ["q0.1", "q0.9", "reason"]


def test_series_codes_stay_as_typed(run, examples):
    table = examples["outbreak.csv"]
    codes = dict(zip(table["region"].unique(), ["1.1", "1.10", "1.2"], strict=True))
    table.replace({"region": codes}).to_csv("codes.csv", index=False)
    lines = run("forecast codes.csv --series region --horizon 1").out.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == ["1.1", "1.10", "1.2"]


def test_a_saved_forecaster_forecasts_from_newer_data(run, examples):
    whole = examples["outbreak.csv"]
    earlier = whole.groupby("region").head(60)
    earlier.to_csv("earlier.csv", index=False)
    assert run("forecast earlier.csv --horizon 2 --save saved.json").code == 0
    expected = ANFISForecaster(horizon=2).fit(earlier, **COLUMNS).predict(whole)
    table = run("forecast outbreak.csv --model saved.json").table
    assert table["forecast"].tolist() == pytest.approx(expected["forecast"].tolist())
    assert "forecast as --model" in run("predict saved.json outbreak.csv").err
    assert "`anfiskit show --horizon`" in run("convert saved.json saved.fis").err
    assert run("show saved.json --horizon 2").out != run("show saved.json").out


def test_covariates_reach_the_rules(run, examples):
    table = examples["outbreak.csv"]
    table = table.assign(calls=table["admissions"] % 7, holiday=table.index % 5 // 4)
    table.loc[table["date"] == table["date"].max(), ["admissions", "calls"]] = None
    table.to_csv("more.csv", index=False)
    line = "forecast more.csv --past calls --known holiday"
    assert run(f"{line} --horizon 1 --save saved.json").code == 0
    rules = run("show saved.json").out
    assert "calls" in rules
    assert "holiday" in rules
    assert "further rows of the file" in run(f"{line} --horizon 2").err


def test_a_hub_submission_has_every_level_of_every_horizon(run, data):
    hub = data / "flusight"
    table = run(
        f"forecast '{hub}/target.csv.gz' --tasks '{hub}/tasks.json' --where date<=2025-01-04 "
        "--only 01,US"
    ).table
    assert len(table) == 2 * 5 * 23
    assert set(table["reference_date"]) == {"2025-01-11"}


def test_hub_needs_no_tasks_file(run):
    table = run("forecast outbreak.csv --every week --hub --horizon 1 --target 'wk inc rsv'").table
    assert (len(table), set(table["target"])) == (3 * 23, {"wk inc rsv"})


@pytest.mark.parametrize("origins", [2, ["2025-02-01", "2025-02-08"]])
def test_backtest_gives_the_librarys_scores(run, examples, origins):
    typed = origins if origins == 2 else ",".join(origins)
    table = run(f"backtest outbreak.csv --horizon 1 --origins {typed} --baseline drift").table
    expected = backtest(
        ANFISForecaster(1), examples["outbreak.csv"], **COLUMNS, origins=origins, baseline="drift"
    )
    overall = table.query("series == 'all' and horizon == 'all'")
    assert overall["relative_wis"].tolist() == pytest.approx(list(expected.scores["relative_wis"]))


def test_a_forecast_file_can_be_a_rival(run):
    run("forecast outbreak.csv --horizon 1 --where date<=2025-02-01 --out mine.csv")
    table = run("backtest outbreak.csv --horizon 1 --rival mine.csv").table
    wis = table.query("series == 'all' and horizon == 'all'").set_index("model")["wis"]
    assert wis["mine"] == pytest.approx(wis["ANFIS"])


def test_demo_forecasts_and_writes_its_report(run, folder, monkeypatch):
    monkeypatch.setattr("anfiskit.workflows.forecasts._REPORT_ORIGINS", (1, 1))
    monkeypatch.setattr(Report, "html", lambda self, command: f"{self.title} by {command}")
    outcome = run("demo")
    assert len(outcome.table) == 6 * 14
    assert "simulated" in outcome.err
    page = (folder / "anfiskit-demo.html").read_text(encoding="utf-8")
    assert page == "Forecast of admissions by anfiskit demo"
