"""Rival models, leaderboards and races between solvers."""

from anfiskit.comparison.held_out import HeldOut, Histogram
from anfiskit.comparison.kernel_models import GRNN, LSSVM
from anfiskit.comparison.leaderboard import compare
from anfiskit.comparison.results import Comparison, Duplicates, Entry
from anfiskit.comparison.rivals import model_names

__all__ = [
    "GRNN",
    "LSSVM",
    "Comparison",
    "Duplicates",
    "Entry",
    "HeldOut",
    "Histogram",
    "compare",
    "model_names",
]
