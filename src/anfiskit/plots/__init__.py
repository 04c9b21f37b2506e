"""Figures of models, training, classes and forecasts, in one style.

Each function returns a matplotlib figure. None shows anything, uses pyplot or touches matplotlib's
settings, and matplotlib is not imported until something is drawn. They share these parameters:

model : FuzzySystem or fitted estimator
case, at : mapping or pandas series, optional
    Values by input. Any that are left out come from `typical_case`.
output : str, optional
    By default the first or, in a figure of one case, the likeliest of several classes.
label : str, optional
    What the values are.
ax : Axes, optional
    Where to draw, in place of a new figure. Several panels, or a 3D one, replace it.
"""

from anfiskit.plots.backtests import coverage, past_forecasts, skill
from anfiskit.plots.classes import calibration, confusion, decision_curve, hits_and_misses, roc
from anfiskit.plots.distributions import histogram, residuals, spread
from anfiskit.plots.effects import effects, waterfall
from anfiskit.plots.forecasts import fan, fans, rules_in_charge
from anfiskit.plots.layers import structure
from anfiskit.plots.memberships import terms
from anfiskit.plots.rankings import class_balance, importance, leaderboard
from anfiskit.plots.responses import surface, surfaces
from anfiskit.plots.space import typical_case
from anfiskit.plots.style import svg
from anfiskit.plots.training import (
    convergence,
    density,
    errors,
    fits,
    predicted_vs_actual,
    run_errors,
)
from anfiskit.plots.viewer import rule_viewer

__all__ = [
    "calibration",
    "class_balance",
    "confusion",
    "convergence",
    "coverage",
    "decision_curve",
    "density",
    "effects",
    "errors",
    "fan",
    "fans",
    "fits",
    "histogram",
    "hits_and_misses",
    "importance",
    "leaderboard",
    "past_forecasts",
    "predicted_vs_actual",
    "residuals",
    "roc",
    "rule_viewer",
    "rules_in_charge",
    "run_errors",
    "skill",
    "spread",
    "structure",
    "surface",
    "surfaces",
    "svg",
    "terms",
    "typical_case",
    "waterfall",
]
