"""Choosing the series of a table, for the forecasting workflows."""

from anfiskit.tables.series.schema import SeriesChoice
from anfiskit.tables.series.selection import LongTable, select_series

__all__ = ["LongTable", "SeriesChoice", "select_series"]
