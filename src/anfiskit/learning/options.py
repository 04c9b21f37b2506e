"""How to learn: the settings that are not about the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from anfiskit.arrays import Ints
from anfiskit.errors import InputError
from anfiskit.fuzzy import FuzzySystem, LevelSet, Term
from anfiskit.learning.training import Watcher
from anfiskit.notices import Option
from anfiskit.optimize import Method

PARTITIONS = ("auto", "grown", "grid", "kmeans", "subtractive", "fcm")
GRADIENT_SOLVERS = ("hybrid", "lm", "lbfgs")


class Partition(NamedTuple):
    """Premises to start from, in the user's units. Their terms keep their names and order."""

    terms: Mapping[int, Sequence[Term] | Sequence[LevelSet]]  # by the input's position
    antecedents: Ints


@dataclass(frozen=True)
class FitOptions:
    """The settings of `ANFISRegressor` that choose the starting rules and the solver.

    None stands for "auto". A `FuzzySystem` as the partition is tuned, on an unscaled problem.
    """

    partition: str | Partition | FuzzySystem = "auto"
    n_terms: int | Sequence[int] = 2
    n_rules: int | None = None
    membership: str | Sequence[str] = "auto"
    radius: float = 0.5
    solver: Method = "auto"
    max_iter: int | None = None
    early_stopping: bool | None = None
    step_size: float = 0.01
    tol: float = 0.0
    population: int = 25
    max_evals: int | None = None
    search: Literal["premise", "all"] = "premise"
    watch: Watcher | None = None

    def shapes(self, n_inputs: int, usual: str) -> list[str]:
        """Return the shape of each input's terms, with the `usual` one for "auto"."""
        shapes = per_input("membership", self.membership, n_inputs)
        return [usual if shape == "auto" else shape for shape in shapes]


def per_input(name: str, setting: Any, n_inputs: int) -> list[Any]:
    """Repeat a setting for each input, unless it has a value for each already."""
    values = np.ravel(setting).tolist() * (1 if np.ndim(setting) else n_inputs)
    if len(values) != n_inputs:
        template = "{option} has {given} values, but there are {count} inputs."
        raise InputError(template, option=Option(name), given=len(values), count=n_inputs)
    return list(values)
