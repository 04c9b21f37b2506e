"""Forecasts of dated series, with intervals and backtests."""

from anfiskit.forecasting.backtesting import backtest
from anfiskit.forecasting.forecaster import ANFISForecaster
from anfiskit.forecasting.lags import lagged
from anfiskit.forecasting.panel import Panel
from anfiskit.forecasting.periods import Period
from anfiskit.forecasting.scorecard import Backtest

__all__ = ["ANFISForecaster", "Backtest", "Panel", "Period", "backtest", "lagged"]
