"""Commands on series: demo, forecast and backtest."""

from pathlib import Path
from typing import Any

import anfiskit
from anfiskit.cli.command import option, switch
from anfiskit.cli.forecast_options import (
    PLACES,
    Briefing,
    Contest,
    Forecaster,
    Series,
    Submitting,
    Values,
)
from anfiskit.cli.options import Reading, Workers, given, number_list, refuse_with
from anfiskit.cli.paths import CSV_OUT, REPORT_OUT, TABLE_FILE, check_paths
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError


def demo(
    terminal: Terminal,
    out: Path | None = CSV_OUT,
    report: Path = option("FILE.html", "Write the report here.", default="anfiskit-demo.html"),
) -> None:
    """Forecast a simulated outbreak, and write the report."""
    from anfiskit.datasets import EXAMPLES
    from anfiskit.reports import forecast_report
    from anfiskit.workflows.forecasts import forecast_table

    check_paths([], table=out, report=report)
    example = EXAMPLES["outbreak"]
    terminal.say(f"Example: {example.title}.")
    with terminal.progress("Forecasting") as progress:
        result = forecast_table(example.load(), report=True, progress=progress)
    terminal.account(result.choices, result.notices)
    page = forecast_report(result)
    terminal.deliver(page, result.forecast, out)
    terminal.write_report(page, report)
    terminal.say("Open it in a browser. Then try: anfiskit forecast FILE --report report.html")


def forecast(
    terminal: Terminal,
    columns: Series,
    values: Values,
    forecaster: Forecaster,
    briefing: Briefing,
    submitting: Submitting,
    reading: Reading,
    workers: Workers,
    file: str = TABLE_FILE,
    out: Path | None = CSV_OUT,
    report: Path | None = REPORT_OUT,
    quantiles: str | None = option(
        "LEVELS", "Quantile levels. Default: 0.025,0.25,0.5,0.75,0.975."
    ),
    explain: bool = switch("--explain", "Add the reasons for each forecast."),
    save: Path | None = option("FILE.json", "Save the forecaster."),
    model: str | None = option("FILE.json", "Use a saved forecaster, without refitting."),
) -> None:
    """Forecast one series or many, with intervals."""
    from anfiskit.formats.hub import Hub
    from anfiskit.reports import forecast_report
    from anfiskit.workflows.forecasts import forecast_table
    from anfiskit.workflows.submissions import submit_table

    inputs = [file, model, submitting.tasks, briefing.places, briefing.previous]
    check_paths(inputs, table=out, model=save, report=report)
    if save and save.suffix.lower() not in ("", ".json"):
        raise InputError(f"Cannot write {save}: only a .json file can hold a forecaster.")
    if for_hub := submitting.hub or submitting.tasks:
        refuse_with("A hub", "sets its own columns", quantiles=quantiles, explain=explain)
    elif submitting.reference_date or submitting.samples:
        raise InputError(
            "--reference-date and --samples are for a hub, so give --tasks or --hub. To forecast "
            "from a past date, give --as-of."
        )
    if model:
        refuse_with("--model", "keeps its covariates", past=columns.past, known=columns.known)
    with workers.at_work(), terminal.progress("Forecasting") as progress:
        table, choice = columns.read(file, reading)
        options: dict[str, Any] = {
            "settings": given(values) | given(forecaster),
            "model": anfiskit.load(model) if model else None,
            "report": report is not None,
            "progress": progress,
            **given(briefing),
            **given(submitting, but=("hub", "tasks")),
        }
        told: Any
        if for_hub:
            hub = Hub.read(submitting.tasks, target=choice.target) if submitting.tasks else None
            told = submit_table(table, hub, choice, **options)
            (result, *others), rows = told.results.values(), told.table
            if save and others:
                raise InputError("--save keeps one target's forecaster. Choose it with --target.")
        else:
            levels = number_list(quantiles, float, "--quantiles") if quantiles else None
            result = forecast_table(table, choice, quantiles=levels, explain=explain, **options)
            rows, told = result.forecast, result
    terminal.account(told.choices, told.notices)
    terminal.write_model(result.model, save)
    page = forecast_report(result)
    terminal.write_report(page, report)
    terminal.deliver(page, rows, out)


def backtest(
    terminal: Terminal,
    contest: Contest,
    columns: Series,
    values: Values,
    forecaster: Forecaster,
    reading: Reading,
    workers: Workers,
    file: str = TABLE_FILE,
    places: str | None = PLACES,
    out: Path | None = CSV_OUT,
    report: Path | None = REPORT_OUT,
) -> None:
    """Score forecasts made from past dates, against baselines."""
    from anfiskit.reports import backtest_report
    from anfiskit.workflows.forecasts import backtest_table

    check_paths([file, places, *(contest.rivals or ())], table=out, report=report)
    options = given(contest)
    options |= {"settings": given(values) | given(forecaster), "places": places}
    if typed := contest.origins:
        dates = [date.strip() for date in typed.split(",")]
        options["origins"] = int(typed) if typed.removeprefix("-").isdecimal() else dates
    with workers.at_work(), terminal.progress("Backtesting") as progress:
        result = backtest_table(*columns.read(file, reading), **options, progress=progress)
    terminal.account(result.choices, result.notices)
    page = backtest_report(result)
    terminal.write_report(page, report)
    terminal.deliver(page, result.table, out)
