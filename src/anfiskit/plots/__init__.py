"""Figures of models, training, classes and forecasts."""
