"""Vaccination turnout with ANFIS and Biogeography-Based Optimisation (Hsu et al., 2023)."""

from anfiskit.studies.bbo.page import report
from anfiskit.studies.bbo.staffing import DEFAULT_RATE
from anfiskit.studies.bbo.study import Result, run

__all__ = ["DEFAULT_RATE", "Result", "report", "run"]
