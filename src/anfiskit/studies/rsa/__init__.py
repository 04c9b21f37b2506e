"""Outbreak forecasting with ANFIS and Reptile Search (Jithendra and Sharief Basha, 2023)."""

from anfiskit.studies.rsa.page import report
from anfiskit.studies.rsa.study import Outbreak, Result, run

__all__ = ["Outbreak", "Result", "report", "run"]
