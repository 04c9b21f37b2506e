"""A comparison of classifiers, and an expert's rules for risk (Iwendi et al., 2021)."""

from anfiskit.studies.risk.page import report
from anfiskit.studies.risk.study import Result, run

__all__ = ["Result", "report", "run"]
