"""Commands on tables of cases: fit, predict, validate and compare."""

from collections import deque
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Option

from anfiskit.cli.options import (
    InputsInOrder,
    Reading,
    Where,
    Workers,
    given,
    model_option,
    refuse_with,
)
from anfiskit.cli.paths import CsvOut, ModelFile, ReportOut, TableFile, check_paths
from anfiskit.cli.table_options import Columns, Estimator, Validation
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError

AlsoMissing = Annotated[
    list[str] | None,
    Option(metavar="COL=VALUE", help="This value means missing too. May be repeated."),
]
Level = Annotated[float, Option(metavar="P", help="The chance that an interval holds the truth.")]


@dataclass(frozen=True, kw_only=True)
class Judging:
    """The subgroups and the threshold that `fit` and `validate` measure a model by."""

    by: Annotated[
        list[str] | None, Option(metavar="COLS", help="Also measure these columns' subgroups.")
    ] = None
    threshold: Annotated[
        float | None, Option(metavar="P", help="Flag the positive class from this risk up.")
    ] = None
    sensitivity: Annotated[
        float | None, Option(metavar="P", help="Choose the threshold that finds this share of it.")
    ] = None


def fit(
    terminal: Terminal,
    file: TableFile,
    *,
    columns: Columns,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="MODEL", help="Save the model as .json, .rules or .fis."),
    ] = None,
    report: ReportOut = None,
    validation: Validation,
    judging: Judging,
    start: Annotated[
        str | None, model_option(metavar="MODEL", help="Tune these rules, and keep their words.")
    ] = None,
    search: Annotated[
        str | None,
        model_option(metavar="NAME", help="Search for a grid's terms with an optimiser, as bbo."),
    ] = None,
    estimator: Estimator,
    reading: Reading,
    workers: Workers,
) -> None:
    """Learn rules that predict a column, and measure their error."""
    from anfiskit.formats.models import load, system_of
    from anfiskit.reports import fit_report
    from anfiskit.workflows import fit_table

    check_paths([file, validation.test, start], model=out, report=report)
    sizes = {"n_rules": estimator.n_rules, "n_terms": estimator.n_terms}
    if start:
        refuse_with("--start", "sets the rules", **sizes, partition=estimator.partition)
        refuse_with("--start", "sets the terms", membership=estimator.membership)
    if search:
        other = None if estimator.partition == "grid" else estimator.partition
        refuse_with("--search", "chooses a grid", **sizes, partition=other)
    with workers.at_work(), terminal.progress("Fitting") as progress:
        result = fit_table(
            table := columns.read(file, reading),
            columns.selection(reading),
            **validation.keywords(columns, reading),
            settings=estimator.settings(table),
            start=system_of(load(start)) if start else None,
            search=search,
            **given(judging),
            progress=progress,
        )
    terminal.account(result.choices, result.notices)
    terminal.write_model(result.model, out)
    page = fit_report(result)
    terminal.write_report(page, report)
    terminal.show(page)
    if out is None:
        terminal.say("The model was not saved. To keep it, give --out model.json.")


def predict(
    terminal: Terminal,
    model: ModelFile,
    file: TableFile,
    *,
    out: CsvOut = None,
    inputs: InputsInOrder = None,
    missing: AlsoMissing = None,
    allow_outside: Annotated[
        bool, Option("--allow-outside", help="Score even an input far from its training range.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the rules behind each prediction.")
    ] = False,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that --threshold is about.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Predict that class from this probability up.")
    ] = None,
    level: Level = 0.9,
    reading: Reading,
) -> None:
    """Add a model's predictions to the rows of a table, of any size."""
    from anfiskit.formats.models import load_state
    from anfiskit.reports.predictions import predictions_report
    from anfiskit.workflows import Predictor

    check_paths([model, file], table=out)
    predictor = Predictor(
        load_state(model),
        inputs=inputs or (),
        missing=missing or (),
        allow_outside=allow_outside,
        explain=explain,
        positive=positive,
        threshold=threshold,
        level=level,
        date_format=reading.date_format,
    )
    scored = predictor.stream(reading.chunks(file))
    if not terminal.shows_tables(out):
        terminal.write_table(scored, out)
        return
    with terminal.progress("Predicting"):
        first = next(scored)
        if out:
            terminal.write_table(chain([first], scored), out)
        deque(scored, maxlen=0)  # rows that are not shown still count, and may draw warnings
    terminal.account()
    terminal.show(predictions_report(first, predictor.added, predictor.n_rows))


def validate(
    terminal: Terminal,
    model: ModelFile,
    file: TableFile,
    *,
    target: Annotated[
        str | None, Option(metavar="COL", help="The outcome. Default: the model's own.")
    ] = None,
    judging: Judging,
    out: CsvOut = None,
    report: ReportOut = None,
    recalibrate: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Save the model with its intercept refitted to these rows."),
    ] = None,
    slope: Annotated[bool, Option("--slope", help="Refit its slope too.")] = False,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that the risk is about.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Each row's patient, if some have several; or none.")
    ] = None,
    where: Where = None,
    inputs: InputsInOrder = None,
    missing: AlsoMissing = None,
    level: Level = 0.9,
    reading: Reading,
) -> None:
    """Score a saved model on rows with known outcomes, with no refit."""
    from anfiskit.formats.models import load, load_state
    from anfiskit.reports import validation_report
    from anfiskit.workflows import validate_table

    check_paths([model, file], table=out, model=recalibrate, report=report)
    if slope and not recalibrate:
        raise InputError("--slope is for a recalibration: give --recalibrate NEW.json too.")
    result = validate_table(
        (load if recalibrate else load_state)(model),
        reading.table(file),
        target,
        **given(judging),
        group=group,
        where=where or (),
        missing=missing or (),
        inputs=inputs or (),
        date_format=reading.date_format,
        positive=positive,
        recalibrate=recalibrate and ("slope" if slope else "intercept"),
        level=level,
    )
    terminal.account(result.choices, result.notices)
    terminal.write_model(result.recalibrated, recalibrate)
    page = validation_report(result)
    terminal.write_report(page, report)
    terminal.deliver(page, result.measures, out)


def compare(
    terminal: Terminal,
    file: TableFile,
    *,
    columns: Columns,
    models: Annotated[
        str | None,
        Option(metavar="NAMES", help="Only these models, or families: trees, knns, svms, presets."),
    ] = None,
    rank_by: Annotated[
        str | None, Option(metavar="SCORE", help="Default: log_loss for classes, else rmse.")
    ] = None,
    solvers: Annotated[
        str | None,
        Option(metavar="NAMES", help="Race these ANFIS solvers instead: rsa,pso,ga, or all."),
    ] = None,
    runs: Annotated[
        int | None, Option(metavar="N", help="Each solver's runs in a race. Default: 10.")
    ] = None,
    validation: Validation,
    out: CsvOut = None,
    report: ReportOut = None,
    save: Annotated[
        Path | None, Option(metavar="MODEL", help="Save the best ANFIS, fitted on every row.")
    ] = None,
    estimator: Estimator,
    reading: Reading,
    workers: Workers,
) -> None:
    """Rank ANFIS among other models, or race its solvers."""
    from anfiskit.reports import compare_report
    from anfiskit.workflows import compare_table

    check_paths([file, validation.test], table=out, model=save, report=report)
    if solvers:
        refuse_with("--solvers", "names the solvers", solver=estimator.solver)
    elif runs is not None:
        raise InputError("--runs is for a race: give --solvers too, as in --solvers rsa,pso.")
    with workers.at_work(), terminal.progress("Comparing") as progress:
        result = compare_table(
            table := columns.read(file, reading),
            columns.selection(reading),
            **validation.keywords(columns, reading),
            models=models.split(",") if models else None,
            settings=estimator.settings(table),
            rank_by=rank_by,
            solvers=solvers or (),
            runs=10 if runs is None else runs,
            keep_best=save is not None,
            progress=progress,
        )
    terminal.account(result.choices, result.notices)
    terminal.write_model(result.model, save)
    page = compare_report(result)
    terminal.write_report(page, report)
    terminal.deliver(page, result.leaderboard, out)
