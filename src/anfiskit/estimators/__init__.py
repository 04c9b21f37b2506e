"""The scikit-learn face of the learners."""

from anfiskit.estimators.classifier import ANFISClassifier
from anfiskit.estimators.regressor import ANFISRegressor
from anfiskit.estimators.search import StructureSearch

__all__ = ["ANFISClassifier", "ANFISRegressor", "StructureSearch"]
