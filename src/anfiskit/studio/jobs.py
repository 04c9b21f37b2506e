"""What the studio asks of the library: calls that a script can show, and jobs that run them.

A job runs in a worker, and takes `progress` last.
"""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from anfiskit.formats.tables import read_chunks
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.audit import Audit
from anfiskit.notices import OptionNamer
from anfiskit.reports import Report
from anfiskit.studio.items import Download, Table
from anfiskit.studio.script import Attribute, Call, Expression, Variable, evaluate
from anfiskit.studio.workers import Progress
from anfiskit.workflows import Predictor, Selection, compare_table, fit_table
from anfiskit.workflows.forecasts import forecast_table
from anfiskit.workflows.series import SeriesChoice

Options = Mapping[str, Any]


class Analysis(NamedTuple):
    """What a call returned, and its report as HTML, with the notices that the report has."""

    value: Any
    html: str
    notices: list[str]


class Scored(NamedTuple):
    """The first rows of a scored table with the new columns leading, and the count of all."""

    first: pd.DataFrame
    n_rows: int


def forecasting(table: Table, choice: Options, settings: Options, **options: Any) -> Call:
    """Forecast the series in a table, and backtest the method."""
    series = Call(SeriesChoice, **choice, **table.dates)
    return Call(forecast_table, table.variable, series, **_given(settings), **options, report=True)


def fitting(table: Table, selection: Options, settings: Options, **options: Any) -> Call:
    """Fit and validate a model."""
    chosen = Call(Selection, **selection, **table.dates)
    return Call(fit_table, table.variable, chosen, **_given(settings), **options)


def comparing(table: Table, selection: Options, settings: Options) -> Call:
    """Rank ANFIS among other models, and fit it on every row."""
    chosen = Call(Selection, **selection, **table.dates)
    return Call(compare_table, table.variable, chosen, **_given(settings), keep_best=True)


def tuning(table: Table, selection: Options, model: Variable) -> Call:
    """Train rules on a table, starting from the terms that they have."""
    start = model if isinstance(model.value, FuzzySystem) else Attribute(model, "system_")
    return fitting(table, selection, {}, start=start)


def predictor(model: Expression, table: Table, **options: Any) -> Call:
    """Make what scores a table's rows, with their reasons."""
    return Call(Predictor, model, **options, **table.dates, explain=True)


def predicting(predictor: Expression, table: Table) -> Call:
    """Score a table. A file's cells are kept as they were typed, as the command keeps them."""
    if table.file is None:
        return Call(Attribute(predictor, "predict"), table.variable)
    reading = {k: v for k, v in table.reading.items() if k not in ("text", "date_format")}
    return Call(Attribute(predictor, "stream"), Call(read_chunks, table.file, **reading))


def analyse(
    call: Call, reporter: Callable[[Any], Report], name_option: OptionNamer, progress: Progress
) -> Analysis:
    """Make a call that tells its progress, and draw its report."""
    value = call.run(progress=progress)
    report = reporter(value)
    return Analysis(value, report.worded(name_option).fragment(), list(report.notices))


def score(predictor: Call, table: Table, _: Progress) -> Scored:
    """Score every row, for the warnings that any may draw, and keep the first."""
    scorer = Variable("predictor", predictor, predictor.run())
    scored = evaluate(predicting(scorer, table))
    chunks = iter([scored] if isinstance(scored, pd.DataFrame) else scored)
    first = next(chunks).head(10)
    deque(chunks, maxlen=0)
    order = dict.fromkeys([*scorer.value.added, *first])
    return Scored(first[list(order)].round(4), scorer.value.n_rows)


def check(system: FuzzySystem, _: Progress) -> Audit:
    """Audit rules."""
    return system.check()


def complete(system: FuzzySystem, _: Progress) -> FuzzySystem:
    """Fill the gaps between rules."""
    return system.complete()


def write(download: Download, folder: str, _: Progress) -> bytes:
    """Make a download as the script would, in an empty folder."""
    with chdir(folder):
        download.call.run()
        return Path(download.name).read_bytes()


def _given(settings: Options) -> Options:
    return {"settings": settings} if settings else {}
