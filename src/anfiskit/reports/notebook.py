"""What a notebook shows of a model or a result: its answer, and its first sections."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from anfiskit.reports.backtests import backtest_report
from anfiskit.reports.comparisons import compare_report
from anfiskit.reports.fits import fit_report
from anfiskit.reports.forecasts import forecast_report
from anfiskit.reports.models import model_report
from anfiskit.reports.report import Report

# By the class's name, so that showing one kind of result imports none of the others.
_REPORTS: dict[str, Callable[[Any], Report]] = {
    "FuzzySystem": model_report,
    "FitResult": fit_report,
    "ForecastResult": forecast_report,
    **dict.fromkeys(["Backtest", "BacktestResult"], backtest_report),
    **dict.fromkeys(["Comparison", "Race", "CompareResult"], compare_report),
}
_SECTIONS = 2


def preview(result: object) -> str:
    """Return the start of the report on something that is `Displayed`, as HTML."""
    kind = next(cls.__name__ for cls in type(result).__mro__ if cls.__name__ in _REPORTS)
    report = _REPORTS[kind](result)
    return replace(report, sections=report.sections[:_SECTIONS]).fragment()
