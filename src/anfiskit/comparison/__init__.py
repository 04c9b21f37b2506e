"""Rival models, leaderboards and races between solvers."""

from typing import TYPE_CHECKING

from anfiskit.lazy import lazy_names

if TYPE_CHECKING:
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

# Names load on first use, so that scoring a table never waits for the rivals' imports.
__getattr__ = lazy_names(
    __name__,
    {
        "held_out": "HeldOut Histogram",
        "kernel_models": "GRNN LSSVM",
        "leaderboard": "compare",
        "racing": "race",
        "results": "Comparison Duplicates Entry",
        "rivals": "model_names",
        "standings": "Race",
    },
)
