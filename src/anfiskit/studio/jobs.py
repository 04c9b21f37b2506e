"""What the studio asks of the library. Each job runs in a worker, and takes `progress` last."""

from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from anfiskit.errors import InputError
from anfiskit.formats.models import save
from anfiskit.formats.writing import write_csv
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.audit import Audit
from anfiskit.reports import Report, compare_report, fit_report, forecast_report, model_report
from anfiskit.studio.script import Attribute, Call, Expression, Variable, evaluate
from anfiskit.studio.sources import Data, File, Rules
from anfiskit.studio.workers import Progress
from anfiskit.workflows import Predictor, Selection, compare_table, fit_table
from anfiskit.workflows.forecasts import forecast_table
from anfiskit.workflows.series import SeriesChoice

Options = Mapping[str, Any]


class Download(NamedTuple):
    """A file, and the call that writes it."""

    label: str
    name: str
    call: Call


@dataclass(frozen=True, eq=False)
class Result:
    """A finished analysis: its report as HTML, its rules, and what can be downloaded."""

    html: str
    rules: Rules
    downloads: list[Download]


def open_file(file: File, options: Options, _: Progress) -> Data | Rules:
    """Read a table or a model."""
    return Rules.read(file) if file.is_model else Data.read(file, options)


def open_example(key: str, _: Progress) -> Data:
    """Load a built-in table."""
    return Data.example(key)


def forecast(data: Data, choice: Options, settings: Options, progress: Progress) -> Result:
    """Forecast the series in a table, and backtest the method."""
    series = Call(SeriesChoice, **choice, **data.dates)
    call = Call(forecast_table, data.table, series, **_given(settings), report=True)
    result = Variable("result", call, call.run(progress=progress))
    table = _table("Forecast", f"{data.stem}-forecast", Attribute(result, "forecast"))
    return _result(data, result, forecast_report, [table], suffixes=[".json"])


def fit(data: Data, selection: Options, settings: Options, progress: Progress) -> Result:
    """Fit and validate a model."""
    call = Call(fit_table, data.table, _selection(data, selection), **_given(settings))
    return _fitted(data, call, progress)


def tune(data: Data, selection: Options, rules: Rules, progress: Progress) -> Result:
    """Train rules on a table, starting from the terms that they have."""
    model = rules.model
    start = model if isinstance(model.value, FuzzySystem) else Attribute(model, "system_")
    call = Call(fit_table, data.table, _selection(data, selection), start=start)
    result = _fitted(data, call, progress)
    return replace(result, rules=replace(result.rules, title=f"{rules.title}, tuned"))


def compare(data: Data, selection: Options, settings: Options, progress: Progress) -> Result:
    """Rank ANFIS among other models, and fit it on every row."""
    call = Call(
        compare_table, data.table, _selection(data, selection), **_given(settings), keep_best=True
    )
    result = Variable("result", call, call.run(progress=progress))
    table = _table("Leaderboard", f"{data.stem}-leaderboard", Attribute(result, "leaderboard"))
    return _result(data, result, compare_report, [table], suffixes=[".json", ".fis"])


def check(system: FuzzySystem, _: Progress) -> Audit:
    """Audit rules."""
    return system.check()


def complete(rules: Rules, _: Progress) -> Rules:
    """Fill the gaps between rules."""
    return rules.completed()


def write(download: Download, folder: str, _: Progress) -> str:
    """Make a download as the script would, in an empty folder, and return its text."""
    with chdir(folder):
        download.call.run()
        return Path(download.name).read_bytes().decode("utf-8")


def downloads_of(rules: Rules, data: Data | None) -> list[Download]:
    """List the files that rules can give, with their predictions if the table has their inputs."""
    stem = f"{rules.stem}-rules"
    return [
        *([_predictions(rules.model, data)] if data and _can_score(rules, data) else []),
        _report(stem, Call(model_report, rules.model)),
        *(_model(stem, rules.model, suffix) for suffix in (".rules", ".json", ".fis")),
    ]


def _given(settings: Options) -> Options:
    return {"settings": settings} if settings else {}


def _selection(data: Data, options: Options) -> Call:
    return Call(Selection, **options, **data.dates)


def _can_score(rules: Rules, data: Data) -> bool:
    try:
        Predictor(rules.model.value).read_inputs(data.frame.head())
    except InputError:
        return False
    return True


def _fitted(data: Data, call: Call, progress: Progress) -> Result:
    result = Variable("result", call, call.run(progress=progress))
    table = _predictions(Attribute(result, "model"), data)
    return _result(data, result, fit_report, [table], suffixes=[".json", ".fis"])


def _result(
    data: Data,
    result: Variable,
    reporter: Callable[[Any], Report],
    tables: list[Download],
    suffixes: list[str],
) -> Result:
    model, report = Attribute(result, "model"), Call(reporter, result)
    models = [_model(f"{data.stem}-model", model, suffix) for suffix in suffixes]
    return Result(
        report.run().fragment(),
        Rules.of(
            f"Learned from {data.title}", data.stem, Variable("model", model, evaluate(model))
        ),
        [*tables, _report(f"{data.stem}-report", report), *models],
    )


def _table(label: str, stem: str, frame: Expression) -> Download:
    return Download(f"{label} (.csv)", f"{stem}.csv", Call(write_csv, frame, f"{stem}.csv"))


def _predictions(model: Expression, data: Data) -> Download:
    scored = Call(Attribute(Call(Predictor, model, explain=True), "predict"), data.table)
    return _table("Predictions", f"{data.stem}-predictions", scored)


def _report(stem: str, report: Call) -> Download:
    name = f"{stem}.html"
    return Download("Report (.html)", name, Call(Attribute(report, "write"), name))


def _model(stem: str, model: Expression, suffix: str) -> Download:
    label = {".json": "Model", ".rules": "Rule text", ".fis": "MATLAB"}[suffix]
    return Download(f"{label} ({suffix})", stem + suffix, Call(save, model, stem + suffix))
