"""Whole jobs, from a table to a result, shared by the command line and the studio."""

from typing import TYPE_CHECKING

from anfiskit.lazy import lazy_names

if TYPE_CHECKING:
    from anfiskit.validation.performance import Validation
    from anfiskit.workflows.comparing import CompareResult, compare_table
    from anfiskit.workflows.fitting import FitResult, fit_table
    from anfiskit.workflows.predicting import Predictor
    from anfiskit.workflows.preparation import prepare
    from anfiskit.workflows.selection import Dataset, Selection
    from anfiskit.workflows.summary import ModelSummary, summarize
    from anfiskit.workflows.validating import validate, validate_table

__all__ = [
    "CompareResult",
    "Dataset",
    "FitResult",
    "ModelSummary",
    "Predictor",
    "Selection",
    "Validation",
    "compare_table",
    "fit_table",
    "prepare",
    "summarize",
    "validate",
    "validate_table",
]

# Names load on first use, so that a forecast never waits for the rivals' imports.
__getattr__ = lazy_names(
    __name__,
    {
        "comparing": "CompareResult compare_table",
        "fitting": "FitResult fit_table",
        "predicting": "Predictor",
        "preparation": "prepare",
        "selection": "Dataset Selection",
        "summary": "ModelSummary summarize",
        "validating": "Validation validate validate_table",
    },
)
