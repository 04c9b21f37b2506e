"""Forecasts of dated series, with intervals and backtests."""

from anfiskit.forecasting.backtesting import backtest
from anfiskit.forecasting.baselines import Forecaster, NaiveForecaster
from anfiskit.forecasting.forecaster import ANFISForecaster
from anfiskit.forecasting.scorecard import Backtest
from anfiskit.tables.series.lags import lagged
from anfiskit.tables.series.panel import Panel
from anfiskit.tables.series.periods import Period

__all__ = [
    "ANFISForecaster",
    "Backtest",
    "Forecaster",
    "NaiveForecaster",
    "Panel",
    "Period",
    "backtest",
    "lagged",
]
