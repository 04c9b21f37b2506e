"""Arrays in, a fuzzy system out."""

from anfiskit.learning.fit import Fit, Learned
from anfiskit.learning.learner import learn
from anfiskit.learning.options import FitOptions, Partition
from anfiskit.learning.problem import Problem

__all__ = ["Fit", "FitOptions", "Learned", "Partition", "Problem", "learn"]
