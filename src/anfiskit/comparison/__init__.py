"""Rival models, leaderboards and races between solvers."""

from anfiskit.comparison.held_out import HeldOut, Histogram
from anfiskit.comparison.kernel_models import GRNN, LSSVM
from anfiskit.comparison.leaderboard import compare
from anfiskit.comparison.racing import race
from anfiskit.comparison.results import Comparison, Duplicates, Entry
from anfiskit.comparison.rivals import model_names
from anfiskit.comparison.standings import Race

__all__ = [
    "GRNN",
    "LSSVM",
    "Comparison",
    "Duplicates",
    "Entry",
    "HeldOut",
    "Histogram",
    "Race",
    "compare",
    "model_names",
    "race",
]
