"""Forecasts of dated series, with intervals and backtests."""
