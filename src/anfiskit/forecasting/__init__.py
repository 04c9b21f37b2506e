"""Forecasts of dated series, with intervals and backtests."""

from anfiskit.forecasting.forecaster import ANFISForecaster
from anfiskit.forecasting.panel import Panel
from anfiskit.forecasting.periods import Period

__all__ = ["ANFISForecaster", "Panel", "Period"]
