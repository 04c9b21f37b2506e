"""The work that the screens hand to a worker."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from anfiskit.formats.tables import read_chunks
from anfiskit.notices import OptionNamer
from anfiskit.reports import Report, validation_report
from anfiskit.studio.items import Table
from anfiskit.studio.script import Call, Expression, Variable, assign, evaluate
from anfiskit.studio.workers import report_progress
from anfiskit.workflows.submissions import Submission


class Analysis(NamedTuple):
    """What a call returned, and its report as HTML, with the notices that the report has."""

    value: Any
    html: str
    notices: Sequence[str]


class Scored(NamedTuple):
    """A table's first rows with the new columns leading, and what else scoring it found."""

    first: pd.DataFrame
    n_rows: int
    threshold: float | None
    validation: Any


def predicting(predictor: Expression, table: Table) -> Call:
    """Score a table. A file's cells are kept as they were typed, as the command keeps them."""
    if table.file is None:
        return Call(predictor.dot("predict"), table.variable)
    reading = {k: v for k, v in table.reading.items() if k not in ("text", "date_format")}
    return Call(predictor.dot("stream"), Call(read_chunks, table.file, **reading))


def reported_part(result: Variable) -> Expression:
    """Return the result or, of a hub's submission, the forecast of its first target."""
    if isinstance(result.value, Submission):
        return result.dot("results").item(next(iter(result.value.results)))
    return result


def analyse(call: Call, reporter: Callable[[Any], Report], name_option: OptionNamer) -> Analysis:
    """Make a call that tells its progress, and draw its report."""
    result = Variable("result", call, call.run(progress=report_progress))
    report = reporter(evaluate(reported_part(result)))
    return Analysis(result.value, report.worded(name_option).fragment(), report.notices)


def score(
    predictor: Call, validating: Call | None, table: Table, name_option: OptionNamer
) -> Analysis:
    """Score every row, for the warnings that any may draw, and make any call that validates."""
    scorer, validation = assign("predictor", predictor), evaluate(validating)
    rows = evaluate(predicting(scorer, table))
    chunks = iter([rows] if isinstance(rows, pd.DataFrame) else rows)
    first = next(chunks).head().round(4)
    deque(chunks, maxlen=0)
    first = first[list(dict.fromkeys([*scorer.value.added, *first]))]
    scored = Scored(first, scorer.value.n_rows, predictor.keywords.get("threshold"), validation)
    if validation is None:
        return Analysis(scored, "", [])
    report = validation_report(validation)  # it is far down the page, so its cautions are repeated
    minor = [notice for notice in report.notices if notice not in report.cautions]
    return Analysis(scored, report.worded(name_option).fragment(), minor)


def write(call: Call, name: str, folder: str) -> bytes:
    """Make a download as the script would, in an empty folder."""
    with chdir(folder):
        call.run()
        return Path(name).read_bytes()
