"""Scores for numbers, classes and quantile forecasts."""
