"""Fuzzy if-then rules that learn from data and that a person can read."""

from typing import TYPE_CHECKING

from anfiskit.lazy import lazy_names

if TYPE_CHECKING:
    from anfiskit.comparison.leaderboard import compare
    from anfiskit.comparison.racing import race
    from anfiskit.errors import InputError
    from anfiskit.estimators import ANFISClassifier, ANFISRegressor, StructureSearch
    from anfiskit.forecasting import ANFISForecaster, backtest, lagged
    from anfiskit.formats.models import load
    from anfiskit.formats.tables import read_table
    from anfiskit.fuzzy import FuzzySystem
    from anfiskit.saving import save
    from anfiskit.workflows.clusters import on_cluster
    from anfiskit.workflows.validating import validate

__version__ = "0.2.0"

__all__ = [
    "ANFISClassifier",
    "ANFISForecaster",
    "ANFISRegressor",
    "FuzzySystem",
    "InputError",
    "StructureSearch",
    "backtest",
    "compare",
    "lagged",
    "load",
    "on_cluster",
    "race",
    "read_table",
    "save",
    "validate",
]

# Names load on first use, so that `anfiskit --help` never waits for NumPy or Numba.
__getattr__ = lazy_names(
    __name__,
    {
        "comparison.leaderboard": "compare",
        "comparison.racing": "race",
        "errors": "InputError",
        "estimators": "ANFISClassifier ANFISRegressor StructureSearch",
        "forecasting": "ANFISForecaster backtest lagged",
        "formats.models": "load",
        "formats.tables": "read_table",
        "saving": "save",
        "fuzzy": "FuzzySystem",
        "workflows.clusters": "on_cluster",
        "workflows.validating": "validate",
    },
)


def __dir__() -> list[str]:
    return __all__
