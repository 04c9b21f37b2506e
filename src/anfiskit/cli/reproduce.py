"""The command that runs a published study."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from anfiskit.cli import options
from anfiskit.cli.options import Reading, Seed, data_option, given
from anfiskit.cli.paths import CsvOut, ReportOut, check_paths
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError


class Study(StrEnum):
    """The published systems."""

    RSA = "rsa"
    RISK = "risk"
    BBO = "bbo"


@dataclass(frozen=True, kw_only=True)
class Columns:
    """What to take from a user's table, where it cannot be inferred."""

    target: Annotated[
        str | None, data_option("--target", "--value", metavar="COL", help="What to predict.")
    ] = None
    where: options.Where = None
    time: Annotated[str | None, data_option(metavar="COL", help="rsa, risk: the dates.")] = None
    only: Annotated[
        list[str] | None, data_option(metavar="NAME", help="rsa: the series, if there are several.")
    ] = None
    cumulative: Annotated[
        bool | None, data_option(help="rsa: whether the series is a running total.")
    ] = None
    inputs: Annotated[
        list[str] | None, data_option(metavar="COLS", help="risk, bbo: the columns to learn from.")
    ] = None
    drop: Annotated[
        list[str] | None, data_option(metavar="COLS", help="risk, bbo: columns to leave out.")
    ] = None
    positive: Annotated[
        str | None, data_option(metavar="CLASS", help="risk: the class that is the risk.")
    ] = None


_OWN_OPTIONS = {
    Study.RSA: {"time", "only", "cumulative"},
    Study.RISK: {"time", "inputs", "drop", "positive"},
    Study.BBO: {"inputs", "drop", "slots", "rate"},
}


def reproduce(
    terminal: Terminal,
    study: Annotated[
        Study,
        Argument(
            case_sensitive=False,
            help="rsa forecasts an outbreak, risk scores patients, and bbo predicts turnout.",
        ),
    ],
    *,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Run the study on this table of your own.")
    ] = None,
    slots: Annotated[
        str | None, Option(metavar="FILE", help="bbo: the coming slots, to plan staff for.")
    ] = None,
    rate: Annotated[
        float | None,
        Option(
            metavar="N", help="bbo: the people that one of the staff serves in a slot. Default: 30."
        ),
    ] = None,
    seed: Seed = 0,
    out: CsvOut = None,
    report: ReportOut = None,
    columns: Columns,
    reading: Reading,
) -> None:
    """Run a published study, beside its printed figures."""
    chosen = given(columns)
    planning = {k: v for k, v in {"slots": slots, "rate": rate}.items() if v is not None}
    if strays := sorted({*chosen, *planning} - {"target", "where", *_OWN_OPTIONS[study]}):
        raise InputError(f"The {study} study does not take --{strays[0]}.")
    if chosen and data is None:
        raise InputError(f"--{next(iter(chosen))} is about a table of your own: give --data too.")
    check_paths([data, slots], table=out, report=report)

    from anfiskit.studies import bbo, risk, rsa
    from anfiskit.workflows import Selection
    from anfiskit.workflows.series import SeriesChoice

    table = None if data is None else reading.table(data)
    target, dates = chosen.pop("target", None), reading.date_format
    result: rsa.Result | risk.Result | bbo.Result
    with terminal.progress(f"Running {study}") as progress:
        if study is Study.RSA:
            totals = chosen.pop("cumulative", None)
            series = SeriesChoice(value=target, date_format=dates, **chosen)
            result = rsa.run(table, series, cumulative=totals, random_state=seed, progress=progress)
            page = rsa.report(result)
        elif study is Study.RISK:
            selection = Selection(target or "", date_format=dates, **chosen)
            result = risk.run(table, selection, random_state=seed, progress=progress)
            page = risk.report(result)
        else:
            result = bbo.run(
                table,
                Selection(target or "", date_format=dates, **chosen),
                slots=None if slots is None else reading.table(slots),
                rate=bbo.DEFAULT_RATE if rate is None else rate,
                random_state=seed,
                progress=progress,
            )
            page = bbo.report(result)

    terminal.account(result.choices if data else (), result.notices)
    if str(out) != "-":
        terminal.show(page)
    if out is not None:
        terminal.write_table(result.table, out)
    terminal.write_report(page, report)
