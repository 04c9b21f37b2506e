"""Commands on tables of cases: fit, predict, validate and compare."""

from collections import deque
from itertools import chain
from pathlib import Path

import anfiskit
from anfiskit import workflows
from anfiskit.cli.command import option, switch
from anfiskit.cli.options import WHERE, Names, Reading, Workers, given, refuse_with
from anfiskit.cli.paths import CSV_OUT, MODEL_FILE, REPORT_OUT, TABLE_FILE, check_paths
from anfiskit.cli.table_options import Columns, Estimator, Judging, Scoring, Validation
from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError


def fit(
    terminal: Terminal,
    columns: Columns,
    validation: Validation,
    judging: Judging,
    estimator: Estimator,
    reading: Reading,
    workers: Workers,
    file: str = TABLE_FILE,
    out: Path | None = option("MODEL", "Save the model as .json, .rules or .fis.", "--out", "-o"),
    report: Path | None = REPORT_OUT,
    start: str | None = option("MODEL", "Tune these rules, and keep their words."),
    search: str | None = option("NAME", "Search for a grid's terms with an optimiser, as bbo."),
) -> None:
    """Learn rules that predict a column, and measure their error."""
    from anfiskit.formats.models import system_of
    from anfiskit.reports import fit_report

    check_paths([file, validation.test, start], model=out, report=report)
    sizes = {"n_rules": estimator.n_rules, "n_terms": estimator.n_terms}
    if start:
        refuse_with("--start", "sets the rules", **sizes, partition=estimator.partition)
        refuse_with("--start", "sets the terms", membership=estimator.membership)
    if search:
        other = None if estimator.partition == "grid" else estimator.partition
        refuse_with("--search", "chooses a grid", **sizes, partition=other)
    with workers.at_work(), terminal.progress("Fitting") as progress:
        result = workflows.fit_table(
            table := columns.read(file, reading),
            columns.selection(reading),
            **validation.keywords(columns, reading),
            settings=estimator.settings(table),
            start=system_of(anfiskit.load(start)) if start else None,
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
    scoring: Scoring,
    reading: Reading,
    model: str = MODEL_FILE,
    file: str = TABLE_FILE,
    out: Path | None = CSV_OUT,
    explain: bool = switch("--explain", "Add the rules behind each prediction."),
    threshold: float | None = option("P", "Predict the positive class from this probability up."),
    allow_outside: bool = switch("--allow-outside", "Score inputs far from their training range."),
) -> None:
    """Add a model's predictions to the rows of a table, of any size."""
    from anfiskit.formats.models import load_state
    from anfiskit.reports.predictions import predictions_report

    check_paths([model, file], table=out)
    predictor = workflows.Predictor(
        load_state(model),
        **given(scoring),
        explain=explain,
        threshold=threshold,
        allow_outside=allow_outside,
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
    judging: Judging,
    scoring: Scoring,
    reading: Reading,
    model: str = MODEL_FILE,
    file: str = TABLE_FILE,
    target: str | None = option("COL", "The outcome. Default: the model's own."),
    out: Path | None = CSV_OUT,
    report: Path | None = REPORT_OUT,
    recalibrate: Path | None = option("MODEL", "Save the model with its intercept refitted."),
    slope: bool = switch("--slope", "Refit its slope too."),
    group: str | None = option("COL", "Each row's patient, if some have several; or none."),
    where: Names = WHERE,
) -> None:
    """Score a saved model on rows with known outcomes, with no refit."""
    from anfiskit.formats.models import load, load_state
    from anfiskit.reports import validation_report

    check_paths([model, file], table=out, model=recalibrate, report=report)
    if slope and not recalibrate:
        raise InputError("--slope is for a recalibration: give --recalibrate NEW.json too.")
    result = workflows.validate_table(
        (load if recalibrate else load_state)(model),
        reading.table(file),
        target,
        **given(judging),
        **given(scoring),
        group=group,
        where=where or (),
        date_format=reading.date_format,
        recalibrate=recalibrate and ("slope" if slope else "intercept"),
    )
    terminal.account(result.choices, result.notices)
    terminal.write_model(result.recalibrated, recalibrate)
    page = validation_report(result)
    terminal.write_report(page, report)
    terminal.deliver(page, result.measures, out)


def compare(
    terminal: Terminal,
    columns: Columns,
    validation: Validation,
    estimator: Estimator,
    reading: Reading,
    workers: Workers,
    file: str = TABLE_FILE,
    models: str | None = option("NAMES", "Only these, or families: trees, knns, svms, presets."),
    rank_by: str | None = option("SCORE", "Default: log_loss for classes, else rmse."),
    solvers: str | None = option("NAMES", "Race these ANFIS solvers instead: rsa,pso,ga, or all."),
    runs: int | None = option("N", "Each solver's runs in a race. Default: 10."),
    out: Path | None = CSV_OUT,
    report: Path | None = REPORT_OUT,
    save: Path | None = option("MODEL", "Save the best ANFIS, fitted on every row."),
) -> None:
    """Rank ANFIS among other models, or race its solvers."""
    from anfiskit.reports import compare_report

    check_paths([file, validation.test], table=out, model=save, report=report)
    if solvers:
        refuse_with("--solvers", "names the solvers", solver=estimator.solver)
    elif runs is not None:
        raise InputError("--runs is for a race: give --solvers too, as in --solvers rsa,pso.")
    with workers.at_work(), terminal.progress("Comparing") as progress:
        result = workflows.compare_table(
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
