"""The scikit-learn face of the learners."""

from anfiskit.estimators.classifier import ANFISClassifier
from anfiskit.estimators.regressor import ANFISRegressor

__all__ = ["ANFISClassifier", "ANFISRegressor"]
