"""The scikit-learn face of the learners."""

from typing import TYPE_CHECKING

from anfiskit.lazy import lazy_names

if TYPE_CHECKING:
    from anfiskit.estimators.classifier import ANFISClassifier
    from anfiskit.estimators.regressor import ANFISRegressor
    from anfiskit.estimators.search import StructureSearch

__all__ = ["ANFISClassifier", "ANFISRegressor", "StructureSearch"]

# Names load on first use, so that a saved model's intervals need no scikit-learn.
__getattr__ = lazy_names(
    __name__,
    {"classifier": "ANFISClassifier", "regressor": "ANFISRegressor", "search": "StructureSearch"},
)
