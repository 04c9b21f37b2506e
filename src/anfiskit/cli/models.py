"""Commands on a model by itself: show, check and convert."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from anfiskit.cli.options import InputsInOrder, Reading
from anfiskit.cli.paths import ModelFile, ReportOut, check_paths
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError, count_of
from anfiskit.wording import number

if TYPE_CHECKING:
    from anfiskit.fuzzy import FuzzySystem

Horizon = Annotated[
    int | None, Option(metavar="N", help="Of a forecaster, take the rules for this horizon.")
]


def show(
    terminal: Terminal,
    model: ModelFile,
    digits: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Round to N digits. Unrounded, it reads back exactly."),
    ] = None,
    horizon: Horizon = None,
    report: ReportOut = None,
) -> None:
    """Print a model as rule text."""
    from anfiskit.formats.models import load
    from anfiskit.fuzzy.text import write_rules
    from anfiskit.reports import model_report

    check_paths([model], report=report)
    loaded = load(model)
    system, page = _rules_of(loaded, horizon), model_report(loaded)
    terminal.say(" ".join(page.opening))
    terminal.write_report(page, report)
    terminal.write_text(write_rules(system, digits))


def check(
    terminal: Terminal,
    model: ModelFile,
    file: Annotated[
        str | None,
        Argument(metavar="[FILE]", help="A table, to find idle rules and unanswered rows."),
    ] = None,
    *,
    inputs: InputsInOrder = None,
    complete: Annotated[
        Path | None, Option(metavar="MODEL", help="Save the rules here, with their gaps filled.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if anything is found.")] = False,
    horizon: Horizon = None,
    report: ReportOut = None,
    reading: Reading,
) -> None:
    """Find gaps, duplicates, conflicts and unused terms in a model's rules."""
    from anfiskit.formats.models import load
    from anfiskit.reports import audit_report

    check_paths([model, file], model=complete, report=report)
    loaded = load(model)
    system, rows = _rules_of(loaded, horizon), None
    if file:
        from anfiskit.workflows import Predictor

        predictor = Predictor(loaded, inputs=inputs or (), date_format=reading.date_format)
        rows = predictor.read_inputs(reading.table(file))
    audit = system.check(rows)
    terminal.account()
    page = audit_report(audit)
    terminal.write_report(page, report)
    terminal.show(page)
    if complete:
        completed = system.complete()
        terminal.write_model(completed, complete)
        if added := completed.n_rules - system.n_rules:
            guesses = count_of(added, "rule")
            terminal.say(f"It fills the gaps with {guesses} marked (inferred). Review each guess.")
    if strict and not audit.ok:
        raise Exit(1)


def convert(
    terminal: Terminal,
    model: ModelFile,
    out: Annotated[
        Path,
        Argument(metavar="OUT", help="Ends in .json, .rules, .fis, .sql, .js, .c, .xlsx or .html."),
    ],
    table: Annotated[
        str | None, Option(metavar="NAME", help="The table that SQL selects from. Default: data.")
    ] = None,
    sugeno: Annotated[
        bool, Option("--sugeno", help="Turn a Mamdani system's shapes into constants.")
    ] = False,
) -> None:
    """Translate a model to another format, or export it to SQL, JavaScript, C, Excel or a page."""
    from anfiskit.formats.models import load
    from anfiskit.saving import EXPORT_SUFFIXES

    check_paths([model], model=out, exports=EXPORT_SUFFIXES)
    if table and out.suffix.lower() != ".sql":
        raise InputError("--table is for a .sql file.")
    loaded = load(model)
    if sugeno:
        loaded, largest, output, at = _rules_of(loaded, None).to_sugeno()
        case = ", ".join(f"{k} = {v if isinstance(v, str) else number(v)}" for k, v in at.items())
        terminal.say(f"The largest difference found in {output} is {number(largest)}, at {case}.")
    terminal.write_model(loaded, out, table=table or "data")


def _rules_of(model: Any, horizon: int | None) -> "FuzzySystem":
    from anfiskit.formats.models import system_of

    systems = getattr(model, "systems_", [model])
    if horizon is not None and not 1 <= horizon <= len(systems):
        raise InputError(f"--horizon must be from 1 to {len(systems)} for this model.")
    return system_of(systems[(horizon or 1) - 1])
