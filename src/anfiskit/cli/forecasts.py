"""Commands on series: demo, forecast and backtest."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from anfiskit.cli.forecast_options import (
    Briefing,
    Covariates,
    Forecaster,
    Places,
    Series,
    Submitting,
)
from anfiskit.cli.options import Reading, Workers, given, number_list, refuse_with
from anfiskit.cli.paths import CsvOut, ReportOut, TableFile, check_paths
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError


def demo(
    terminal: Terminal, out: CsvOut = None, report: ReportOut = Path("anfiskit-demo.html")
) -> None:
    """Forecast a simulated outbreak, and write the report."""
    from anfiskit.datasets import EXAMPLES
    from anfiskit.reports import forecast_report
    from anfiskit.workflows.forecasts import forecast_table
    from anfiskit.workflows.series import SeriesChoice

    check_paths([], table=out, report=report)
    example = EXAMPLES["outbreak"]
    terminal.say(f"Example: {example.title}.")
    with terminal.progress("Forecasting") as progress:
        choice = SeriesChoice(time=example.time, value=example.target)
        result = forecast_table(example.load(), choice, report=True, progress=progress)
    terminal.account(result.choices, result.notices)
    page = forecast_report(result)
    terminal.deliver(page, result.forecast, out)
    terminal.write_report(page, report)
    terminal.say("Open it in a browser. Then try: anfiskit forecast FILE --report report.html")


def forecast(
    terminal: Terminal,
    file: TableFile,
    *,
    columns: Series,
    covariates: Covariates,
    forecaster: Forecaster,
    quantiles: Annotated[
        str | None,
        Option(metavar="LEVELS", help="Quantile levels. Default: 0.025,0.25,0.5,0.75,0.975."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the reasons for each forecast.")
    ] = False,
    out: CsvOut = None,
    report: ReportOut = None,
    briefing: Briefing,
    save: Annotated[Path | None, Option(metavar="FILE.json", help="Save the forecaster.")] = None,
    model: Annotated[
        str | None, Option(metavar="FILE.json", help="Use a saved forecaster, without refitting.")
    ] = None,
    submitting: Submitting,
    reading: Reading,
    workers: Workers,
) -> None:
    """Forecast one series or many, with intervals."""
    from anfiskit.formats.hub import Hub
    from anfiskit.formats.models import load
    from anfiskit.reports import forecast_report
    from anfiskit.workflows.forecasts import forecast_table
    from anfiskit.workflows.submissions import submit_table

    inputs = [file, model, submitting.tasks, briefing.places, briefing.previous]
    check_paths(inputs, table=out, model=save, report=report)
    if save and save.suffix.lower() != ".json" and save.suffix:
        raise InputError(f"Cannot write {save}: only a .json file can hold a forecaster.")
    if submitting.is_wanted():
        refuse_with("A hub", "sets its own columns", quantiles=quantiles, explain=explain)
    if model:
        refuse_with("--model", "keeps its covariates", past=covariates.past, known=covariates.known)
    with workers.at_work(), terminal.progress("Forecasting") as progress:
        table = columns.table(file, reading)
        choice = columns.choice(covariates, reading)
        options: dict[str, Any] = {
            "settings": given(forecaster),
            "model": load(model) if model else None,
            "report": report is not None,
            "progress": progress,
            **given(briefing),
        }
        told: Any
        if submitting.is_wanted():
            hub = Hub.read(submitting.tasks, target=choice.target) if submitting.tasks else None
            options |= {"reference_date": submitting.reference_date, "samples": submitting.samples}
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
    file: TableFile,
    *,
    columns: Series,
    covariates: Covariates,
    forecaster: Forecaster,
    origins: Annotated[
        str | None,
        Option(metavar="N|DATES", help="How many past dates to forecast from (30), or which."),
    ] = None,
    start: Annotated[str | None, Option(metavar="DATE", help="The earliest origin.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The latest origin.")] = None,
    step: Annotated[int | None, Option(metavar="N", help="Take every Nth origin.")] = None,
    delay: Annotated[
        int | None, Option(metavar="DAYS", help="Use what was published so long after each origin.")
    ] = None,
    places: Places = None,
    rivals: Annotated[
        list[str] | None,
        Option(
            "--rival",
            metavar="PATH",
            help="Score this file or folder of forecasts too. Repeatable.",
        ),
    ] = None,
    baseline: Annotated[
        str, Option(metavar="NAME", help="What to score against: flat, drift, seasonal or a rival.")
    ] = "flat",
    out: CsvOut = None,
    report: ReportOut = None,
    reading: Reading,
    workers: Workers,
) -> None:
    """Score forecasts made from past dates, against baselines."""
    from anfiskit.reports import backtest_report
    from anfiskit.workflows.forecasts import backtest_table

    listed = [date.strip() for date in origins.split(",")] if origins else None
    check_paths([file, places, *(rivals or ())], table=out, report=report)
    with workers.at_work(), terminal.progress("Backtesting") as progress:
        result = backtest_table(
            columns.table(file, reading),
            columns.choice(covariates, reading),
            settings=given(forecaster),
            origins=int(origins) if origins and origins.removeprefix("-").isdecimal() else listed,
            start=start,
            end=end,
            step=step,
            delay=delay,
            places=places,
            rivals=rivals or (),
            baseline=baseline,
            progress=progress,
        )
    terminal.account(result.choices, result.notices)
    page = backtest_report(result)
    terminal.write_report(page, report)
    terminal.deliver(page, result.table, out)
