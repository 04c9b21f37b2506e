"""Commands on a model by itself: show, check and convert."""

from pathlib import Path
from typing import Any

from typer import Argument, Exit

import anfiskit
from anfiskit import workflows
from anfiskit.cli.command import option, switch
from anfiskit.cli.options import INPUTS_IN_ORDER, Names, Reading
from anfiskit.cli.paths import MODEL_FILE, REPORT_OUT, check_paths
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError, count_of
from anfiskit.wording import number

_HORIZON = option("N", "Of a forecaster, take the rules for this horizon.")


def show(
    terminal: Terminal,
    model: str = MODEL_FILE,
    digits: int | None = option("N", "Round to N digits. Unrounded, it reads back exactly.", min=1),
    horizon: int | None = _HORIZON,
    report: Path | None = REPORT_OUT,
) -> None:
    """Print a model as rule text."""
    from anfiskit.fuzzy.text import write_rules
    from anfiskit.reports import model_report

    check_paths([model], report=report)
    loaded = anfiskit.load(model)
    system, page = _rules_of(loaded, horizon), model_report(loaded)
    terminal.say(" ".join(page.opening))
    terminal.write_report(page, report)
    terminal.write_text(write_rules(system, digits))


def check(
    terminal: Terminal,
    reading: Reading,
    model: str = MODEL_FILE,
    file: str | None = Argument(
        None, metavar="[FILE]", help="A table, to find idle rules and unanswered rows."
    ),
    inputs: Names = INPUTS_IN_ORDER,
    complete: Path | None = option("MODEL", "Save the rules here, with their gaps filled."),
    strict: bool = switch("--strict", "Exit with 1 if anything is found."),
    horizon: int | None = _HORIZON,
    report: Path | None = REPORT_OUT,
) -> None:
    """Find gaps, duplicates, conflicts and unused terms in a model's rules."""
    from anfiskit.reports import audit_report

    check_paths([model, file], model=complete, report=report)
    loaded = anfiskit.load(model)
    system, rows = _rules_of(loaded, horizon), None
    if file:
        predictor = workflows.Predictor(
            loaded, inputs=inputs or (), date_format=reading.date_format
        )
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
    model: str = MODEL_FILE,
    out: Path = Argument(
        metavar="OUT", help="Ends in .json, .rules, .fis, .sql, .js, .c, .xlsx or .html."
    ),
    table: str | None = option("NAME", "The table that SQL selects from. Default: data."),
    sugeno: bool = switch("--sugeno", "Turn a Mamdani system's shapes into constants."),
) -> None:
    """Translate a model to another format, or export it to SQL, JavaScript, C, Excel or a page."""
    from anfiskit.formats.models import load_state
    from anfiskit.saving import EXPORT_SUFFIXES

    check_paths([model], model=out, exports=EXPORT_SUFFIXES)
    if table and out.suffix.lower() != ".sql":
        raise InputError("--table is for a .sql file.")
    is_export = out.suffix.lower() in EXPORT_SUFFIXES and not sugeno  # so needs no scikit-learn
    loaded = load_state(model) if is_export else anfiskit.load(model)
    if sugeno:
        loaded, largest, output, at = _rules_of(loaded, None).to_sugeno()
        case = ", ".join(f"{k} = {v if isinstance(v, str) else number(v)}" for k, v in at.items())
        terminal.say(f"The largest difference found in {output} is {number(largest)}, at {case}.")
    terminal.write_model(loaded, out, table=table or "data")


def _rules_of(model: Any, horizon: int | None) -> "anfiskit.FuzzySystem":
    from anfiskit.formats.models import system_of

    systems = getattr(model, "systems_", [model])
    if horizon is not None and not 1 <= horizon <= len(systems):
        raise InputError(f"--horizon must be from 1 to {len(systems)} for this model.")
    return system_of(systems[(horizon or 1) - 1])
