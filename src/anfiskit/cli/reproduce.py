"""The command that runs a published study."""

from enum import StrEnum
from pathlib import Path
from typing import Any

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
    options: dict[str, object] = {"slots": slots, "rate": rate}
    options = {keyword: value for keyword, value in options.items() if value is not None}
    if strays := sorted({*chosen, *options} - {"target", "where", *_OWN_OPTIONS[study]}):
        raise InputError(f"The {study} study does not take --{strays[0]}.")
    if chosen and data is None:
        raise InputError(f"--{next(iter(chosen))} is about a table of your own: give --data too.")
    check_paths([data, slots], table=out, report=report)

    from anfiskit.studies import bbo, risk, rsa
    from anfiskit.workflows import Selection
    from anfiskit.workflows.series import SeriesChoice

    table, target = None if data is None else reading.table(data), chosen.pop("target", None)
    if slots:
        options["slots"] = reading.table(slots)
    if study is Study.RSA:
        options["cumulative"] = chosen.pop("cumulative", None)
        choice: object = SeriesChoice(value=target, date_format=reading.date_format, **chosen)
    else:
        choice = Selection(target or "", date_format=reading.date_format, **chosen)
    module: Any = {Study.RSA: rsa, Study.RISK: risk, Study.BBO: bbo}[study]
    with terminal.progress(f"Running {study}") as progress:
        result = module.run(table, choice, **options, random_state=seed, progress=progress)
        page = module.report(result)
    terminal.account(result.choices if data else (), result.notices)
    if str(out) != "-":
        terminal.show(page)
    if out is not None:
        terminal.write_table(result.table, out)
    terminal.write_report(page, report)
