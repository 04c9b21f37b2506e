"""The default learner, which grows short rules one at a time from a linear model."""

from anfiskit.learning.growth.fitting import grow

__all__ = ["grow"]
