"""Small models and results to draw and report on, and ways to read what was drawn."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.text import Text

from anfiskit import FuzzySystem
from anfiskit.workflows.fitting import fit_table
from anfiskit.workflows.forecasts import forecast_table
from anfiskit.workflows.selection import Selection

FEVER = FuzzySystem.from_text("""
input fever in [0, 10]
  high = ramp_up(0, 10)
input age in [0, 100]
  young = ramp_down(0, 100)
  old = ramp_up(0, 100)
output risk in [0, 1]
  low = 0.1
  high = 0.9
if fever is not high then risk is low
if fever is high and age is old then risk is high
if fever is high and age is young then risk is low
""")


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def line(ax, label):
    (found,) = [drawn for drawn in ax.lines if drawn.get_label() == label]
    return found


def patients(n_rows=120):
    """Simulated patients, under column names that markup would take for its own."""
    rng = np.random.default_rng(0)
    dose, weight = rng.normal(size=(2, n_rows))
    died = np.where(dose + 0.5 * rng.normal(size=n_rows) > 0.3, "yes", "no")
    return pd.DataFrame({"<script>": dose, "$x^$": weight, "[bold]died": died})


@cache
def fitted():
    settings = {"partition": "grid", "max_iter": 2}
    return fit_table(patients(), Selection("[bold]died", positive="yes"), settings=settings, cv=2)


@cache
def forecasted():
    weeks = pd.date_range("2024-01-06", periods=30, freq="7D")
    wave = 50 + 40 * np.sin(np.arange(30) / 4)
    rng = np.random.default_rng(0)
    table = pd.concat(
        pd.DataFrame({"date": weeks, "region": name, "cases": rng.poisson(size * wave)})
        for name, size in (("north", 1), ("$x^$", 10))
    ).reset_index(drop=True)
    with warnings.catch_warnings(action="ignore"):
        return forecast_table(table, settings={"horizon": 2, "n_rules": 2}, report=True)
