"""Figures of models, training, classes and forecasts, in one style.

Each function draws on the matplotlib `ax` that it is given, or else on a new figure, and returns
the figure. None shows anything, uses pyplot or touches matplotlib's settings, and matplotlib is
not imported until something is drawn.
"""

from typing import TYPE_CHECKING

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
from anfiskit.plots.training import (
    convergence,
    density,
    errors,
    fits,
    predicted_vs_actual,
    run_errors,
)
from anfiskit.plots.viewer import rule_viewer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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


def svg(figure: "Figure") -> str:
    """Return a figure as an SVG element, as wide as its container and in the page's font."""
    from anfiskit.plots.picture import inline_svg

    return inline_svg(figure)
