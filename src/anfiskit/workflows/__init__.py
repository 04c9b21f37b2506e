"""Whole jobs, from a table to a result, shared by the command line and the studio."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anfiskit.workflows.comparing import CompareResult, compare_table
    from anfiskit.workflows.fitting import FitResult, fit_table
    from anfiskit.workflows.predicting import Predictor
    from anfiskit.workflows.preparation import prepare
    from anfiskit.workflows.selection import Dataset, Selection
    from anfiskit.workflows.summary import ModelSummary, summarize

__all__ = [
    "CompareResult",
    "Dataset",
    "FitResult",
    "ModelSummary",
    "Predictor",
    "Selection",
    "compare_table",
    "fit_table",
    "prepare",
    "summarize",
]

# Names load on first use, so that a forecast never waits for the rivals' imports.
_HOMES = {
    "CompareResult": "comparing",
    "Dataset": "selection",
    "FitResult": "fitting",
    "ModelSummary": "summary",
    "Predictor": "predicting",
    "Selection": "selection",
    "compare_table": "comparing",
    "fit_table": "fitting",
    "prepare": "preparation",
    "summarize": "summary",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
