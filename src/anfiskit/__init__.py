"""Fuzzy if-then rules that learn from data and that a person can read."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anfiskit.comparison import compare, race
    from anfiskit.errors import InputError
    from anfiskit.estimators import ANFISClassifier, ANFISRegressor, StructureSearch
    from anfiskit.forecasting import ANFISForecaster, backtest, lagged
    from anfiskit.formats import load, read_table, save
    from anfiskit.fuzzy import FuzzySystem
    from anfiskit.workflows.clusters import on_cluster

__version__ = "0.1.0"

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
]

# Names load on first use, so that `anfiskit --help` never waits for NumPy or Numba.
_HOMES = {
    "ANFISClassifier": "estimators",
    "ANFISForecaster": "forecasting",
    "ANFISRegressor": "estimators",
    "FuzzySystem": "fuzzy",
    "InputError": "errors",
    "StructureSearch": "estimators",
    "backtest": "forecasting",
    "compare": "comparison",
    "lagged": "forecasting",
    "load": "formats",
    "on_cluster": "workflows.clusters",
    "race": "comparison",
    "read_table": "formats",
    "save": "formats",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'anfiskit' has no attribute {name!r}")
    return getattr(import_module(f"anfiskit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
