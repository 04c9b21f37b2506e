"""Random search."""

from dataclasses import dataclass

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class RandomSearch(Optimizer):
    """Even sampling of the box: the control, which any optimiser should beat."""

    def ask(self, run: Run) -> Floats:
        """Draw a fresh population."""
        return run.uniform(run.population)
