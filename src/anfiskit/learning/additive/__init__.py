"""The default learner: a few rules, each of which adds a number."""

from anfiskit.learning.additive.learner import AdditiveFit, AdditiveOptions, learn_additive

__all__ = ["AdditiveFit", "AdditiveOptions", "learn_additive"]
