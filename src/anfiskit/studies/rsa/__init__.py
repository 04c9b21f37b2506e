"""Outbreak forecasting with ANFIS and Reptile Search (Jithendra and Sharief Basha, 2023)."""

from anfiskit.studies.rsa.page import report
from anfiskit.studies.rsa.study import Result, run

__all__ = ["Result", "report", "run"]
