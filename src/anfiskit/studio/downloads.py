"""The files on offer, each with the call that writes it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from anfiskit.errors import InputError
from anfiskit.files import write_text
from anfiskit.formats.models import export
from anfiskit.formats.writing import write_csv
from anfiskit.saving import save
from anfiskit.studio import jobs
from anfiskit.studio.items import Download, Model, Table
from anfiskit.studio.script import Call, Expression, Variable, evaluate
from anfiskit.workflows import CompareResult, FitResult, Predictor

FORMATS = {
    ".json": "Model",
    ".fis": "MATLAB",
    ".sql": "SQL",
    ".js": "JavaScript",
    ".c": "C",
    ".xlsx": "Workbook",
    ".html": "Calculator",
}


def table(label: str, stem: str, rows: Expression) -> Download:
    """Offer a table."""
    return Download(f"{label} (.csv)", f"{stem}.csv", Call(write_csv, rows, f"{stem}.csv"))


def tables_of(stem: str, result: Variable, source: Table) -> Iterator[Download]:
    """Offer the tables that come of a fit, a comparison or a forecast."""
    if isinstance(result.value, FitResult):
        predictor = Call(Predictor, result.dot("model"), **source.dates, explain=True)
        yield table("Predictions", f"{stem}-predictions", jobs.predicting(predictor, source))
    elif isinstance(result.value, CompareResult):
        yield table("Leaderboard", f"{stem}-leaderboard", result.dot("leaderboard"))
    else:
        if (part := jobs.reported_part(result)) is not result:
            dated = f"{result.value.reference_date:%Y-%m-%d}-{stem}"  # as hubs name their files
            yield table("Submission", dated, result.dot("table"))
        yield table("Forecast", stem, part.dot("forecast"))


def report(stem: str, page: Call) -> Download:
    """Offer a report."""
    name = f"{stem}-report.html"
    return Download("Report (.html)", name, Call(page.dot("write"), name))


def models(stem: str, model: Expression, suffixes: Iterable[str]) -> Iterator[Download]:
    """Offer a model in some formats. A .fis file cannot hold every model, such as a forecaster."""
    for suffix in suffixes:
        with suppress(InputError):
            if suffix == ".fis":
                export(evaluate(model), suffix)
            name = stem + suffix
            yield Download(f"{FORMATS[suffix]} ({suffix})", name, Call(save, model, name))


def rule_text(model: Model) -> Download:
    """Offer a model's text. What a person typed is saved as it stands, faults and all."""
    name = f"{model.stem}.rules"
    call = (
        Call(write_text, name, model.written) if model.written else Call(save, model.variable, name)
    )
    return Download("Rule text (.rules)", name, call)
