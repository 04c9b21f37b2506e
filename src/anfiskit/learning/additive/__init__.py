"""The default learner: a few rules, each of which adds a number."""

from anfiskit.learning.additive.learner import AdditiveOptions, learn_additive

__all__ = ["AdditiveOptions", "learn_additive"]
