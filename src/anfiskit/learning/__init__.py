"""Arrays in, a fuzzy system out."""

from anfiskit.learning.fit import Fit, Learned
from anfiskit.learning.learner import learn
from anfiskit.learning.problem import Problem
from anfiskit.learning.recipe import Partition, Recipe

__all__ = ["Fit", "Learned", "Partition", "Problem", "Recipe", "learn"]
