"""The default learner: a few rules, each of which adds a number."""

from anfiskit.learning.additive.learner import (
    MOST_RULES,
    AdditiveFit,
    AdditiveOptions,
    learn_additive,
)

__all__ = ["MOST_RULES", "AdditiveFit", "AdditiveOptions", "learn_additive"]
