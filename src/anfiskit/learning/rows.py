"""A table as the learner holds it."""

from itertools import pairwise
from typing import Any, NamedTuple

from anfiskit.arrays import Floats


class Rows(NamedTuple):
    """Inputs, targets shaped (rows, outputs), and weights, in the learner's units."""

    X: Floats
    y: Floats
    weights: Floats

    def take(self, index: Any) -> "Rows":
        """Select rows by a slice, a mask or positions."""
        return Rows(self.X[index], self.y[index], self.weights[index])

    def in_parts(self, count: int) -> list["Rows"]:
        """Cut the rows into runs of nearly equal length."""
        if count == 1:
            return [self]
        edges = (len(self.X) * part // count for part in range(count + 1))
        return [self.take(slice(*ends)) for ends in pairwise(edges)]
