"""Reports on results, for a terminal and as one self-contained page. They compute nothing."""

from anfiskit.reports.backtests import backtest_report
from anfiskit.reports.blocks import Bullets, Chart, Code, Rules, Table
from anfiskit.reports.cards import fit_report, validation_report
from anfiskit.reports.comparisons import compare_report
from anfiskit.reports.forecasts import forecast_report
from anfiskit.reports.models import audit_report, model_report
from anfiskit.reports.report import Report, Section
from anfiskit.reports.rules import rule_list

__all__ = [
    "Bullets",
    "Chart",
    "Code",
    "Report",
    "Rules",
    "Section",
    "Table",
    "audit_report",
    "backtest_report",
    "compare_report",
    "fit_report",
    "forecast_report",
    "model_report",
    "rule_list",
    "validation_report",
]
