"""What the studio asks of the library. Each job runs in a worker, and takes `progress` last."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from anfiskit.errors import InputError
from anfiskit.files import write_text
from anfiskit.formats.models import export, save
from anfiskit.formats.writing import write_csv
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.audit import Audit
from anfiskit.reports import Report, compare_report, fit_report, forecast_report, model_report
from anfiskit.studio.script import Attribute, Call, Expression, Variable, assign, evaluate
from anfiskit.studio.sources import Data, File, Rules
from anfiskit.studio.workers import Progress
from anfiskit.workflows import Predictor, Selection, compare_table, fit_table
from anfiskit.workflows.forecasts import forecast_table
from anfiskit.workflows.series import SeriesChoice

Options = Mapping[str, Any]

_FORMATS = {".json": "Model", ".rules": "Rule text", ".fis": "MATLAB"}


class Download(NamedTuple):
    """A file, and the call that writes it."""

    label: str
    name: str
    call: Call


@dataclass(frozen=True, eq=False)
class Result:
    """A finished analysis: its report as HTML, its rules unless too long, and its files."""

    html: str
    rules: Rules | None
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
    result = assign("result", call, progress=progress)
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
    return _fitted(data, call, progress, f"{rules.title}, tuned")


def compare(data: Data, selection: Options, settings: Options, progress: Progress) -> Result:
    """Rank ANFIS among other models, and fit it on every row."""
    call = Call(
        compare_table, data.table, _selection(data, selection), **_given(settings), keep_best=True
    )
    result = assign("result", call, progress=progress)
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
    text, *others = _models(stem, rules.model, [".rules", ".json", ".fis"])
    if rules.written:
        text = text._replace(call=Call(write_text, text.name, rules.written))
    return [
        *([_predictions(rules.model, data)] if data and _can_score(rules, data) else []),
        _report(stem, Call(model_report, rules.model)),
        text,
        *others,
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


def _fitted(data: Data, call: Call, progress: Progress, title: str = "") -> Result:
    result = assign("result", call, progress=progress)
    table = _predictions(Attribute(result, "model"), data)
    return _result(data, result, fit_report, [table], suffixes=[".json", ".fis"], title=title)


def _result(
    data: Data,
    result: Variable,
    reporter: Callable[[Any], Report],
    tables: list[Download],
    *,
    suffixes: list[str],
    title: str = "",
) -> Result:
    model, report = Attribute(result, "model"), Call(reporter, result)
    models = _models(f"{data.stem}-model", model, suffixes)
    rules = None
    with suppress(InputError):
        rules = Rules.of(title or f"Learned from {data.title}", data.stem, assign("model", model))
    downloads = [*tables, _report(f"{data.stem}-report", report), *models]
    return Result(report.run().fragment(), rules, downloads)


def _table(label: str, stem: str, frame: Expression) -> Download:
    return Download(f"{label} (.csv)", f"{stem}.csv", Call(write_csv, frame, f"{stem}.csv"))


def _predictions(model: Expression, data: Data) -> Download:
    scored = Call(Attribute(Call(Predictor, model, explain=True), "predict"), data.table)
    return _table("Predictions", f"{data.stem}-predictions", scored)


def _report(stem: str, report: Call) -> Download:
    name = f"{stem}.html"
    return Download("Report (.html)", name, Call(Attribute(report, "write"), name))


def _models(stem: str, model: Expression, suffixes: list[str]) -> Iterator[Download]:
    """Offer the formats that can hold a model: a .fis file takes no more than two classes."""
    for suffix in suffixes:
        with suppress(InputError):
            export(evaluate(model), suffix)
            name = stem + suffix
            yield Download(f"{_FORMATS[suffix]} ({suffix})", name, Call(save, model, name))
