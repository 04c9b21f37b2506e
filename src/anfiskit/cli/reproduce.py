"""The command that runs a published study."""

from enum import StrEnum
from pathlib import Path

from typer import Argument

from anfiskit.cli.command import Group, option, switch
from anfiskit.cli.options import DATA, SEED, WHERE, Names, Reading, given
from anfiskit.cli.paths import CSV_OUT, REPORT_OUT, check_paths
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError


class Study(StrEnum):
    """The published systems."""

    RSA = "rsa"
    RISK = "risk"
    BBO = "bbo"


class Columns(Group):
    """What to take from a user's table, where it cannot be inferred."""

    heading = DATA
    target: str | None = option("COL", "What to predict.", "--target", "--value")
    where: Names = WHERE
    time: str | None = option("COL", "rsa, risk: the dates.")
    only: Names = option("NAME", "rsa: the series, if there are several.")
    cumulative: bool | None = switch("--cumulative/--no-cumulative", "rsa: a running total.", None)
    inputs: Names = option("COLS", "risk, bbo: the columns to learn from.")
    drop: Names = option("COLS", "risk, bbo: columns to leave out.")
    positive: str | None = option("CLASS", "risk: the class that is the risk.")


_OWN_OPTIONS = {
    Study.RSA: {"time", "only", "cumulative"},
    Study.RISK: {"time", "inputs", "drop", "positive"},
    Study.BBO: {"inputs", "drop", "slots", "rate"},
}


def reproduce(
    terminal: Terminal,
    columns: Columns,
    reading: Reading,
    study: Study = Argument(
        case_sensitive=False,
        help="rsa forecasts an outbreak, risk scores patients, and bbo predicts turnout.",
    ),
    data: str | None = option("FILE", "Run the study on this table of your own."),
    slots: str | None = option("FILE", "bbo: the coming slots, to plan staff for."),
    rate: float | None = option("N", "bbo: people that one of the staff serves in a slot (30)."),
    seed: int = SEED,
    out: Path | None = CSV_OUT,
    report: Path | None = REPORT_OUT,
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
