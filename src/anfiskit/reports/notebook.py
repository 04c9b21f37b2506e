"""What a notebook shows of a model or a result: its answer, and its first sections."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from anfiskit.errors import count_of
from anfiskit.fuzzy import Explanation
from anfiskit.reports.backtests import backtest_report
from anfiskit.reports.blocks import Bullets
from anfiskit.reports.cards import fit_report, validation_report
from anfiskit.reports.comparisons import compare_report
from anfiskit.reports.forecasts import forecast_report
from anfiskit.reports.models import model_report
from anfiskit.reports.report import Report, Section

_SECTIONS = 2
_ROWS = 10


def _explanation_report(explanation: Explanation) -> Report:
    first = replace(explanation, X=explanation.X[:_ROWS])
    rows = count_of(len(explanation.X), "row")
    title = f"The first {_ROWS} of {rows}" if len(explanation.X) > _ROWS else rows
    return Report("The rules that fired", (), [Section(title, [Bullets(first.reasons())])])


# By the class's name, so that showing one kind of result imports none of the others.
_REPORTS: dict[str, Callable[[Any], Report]] = {
    "Explanation": _explanation_report,
    "FitResult": fit_report,
    "Validation": validation_report,
    "ForecastResult": forecast_report,
    **dict.fromkeys(["FuzzySystem", "DisplayedWhenFitted"], model_report),
    **dict.fromkeys(["Backtest", "BacktestResult"], backtest_report),
    **dict.fromkeys(["Comparison", "Race", "CompareResult"], compare_report),
}


def preview(result: object) -> str:
    """Return the start of the report on something that is `Displayed`, as HTML."""
    kind = next(cls.__name__ for cls in type(result).__mro__ if cls.__name__ in _REPORTS)
    report = _REPORTS[kind](result)
    return replace(report, sections=report.sections[:_SECTIONS]).fragment()
