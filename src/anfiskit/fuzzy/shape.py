"""What the library knows about a membership shape, given its one function."""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.fuzzy.compiling import row_function, step

# A parameter's kind says how it answers to a change of units, and so how a learner may move it.
POSITION, WIDTH, STEEPNESS, EXPONENT = range(4)
MAX_PARAMETERS = 4
RAMPS = ("ramp_up", "ramp_down")

Graded = tuple[float, float, float, float, float]
Grader = Callable[[float, float, float, float, float], Graded]
Start = Callable[[float, float], tuple[float, ...]]


@dataclass(frozen=True)
class Shape:
    """A family of membership functions.

    Attributes
    ----------
    name : str
    parameters : tuple of str
        The names of its parameters, in order.
    kinds : tuple of int
        For each parameter: `POSITION`, `WIDTH`, `STEEPNESS` or `EXPONENT`.
    matlab : str
        Its name in a ``.fis`` file.
    matlab_order : tuple of int
        MATLAB's i-th parameter is ours at ``matlab_order[i]``.
    start : callable
        ``start(center, half)`` gives the parameters of a term that is full at `center` and one
        half at a distance of `half`.
    family : tuple of str
        For a one-sided shape, the shapes of a partition's first, inner and last terms.
    ordered : bool
        Whether the parameters must ascend.
    bounded : bool
        Whether the membership is exactly 0 somewhere.
    """

    name: str
    grade: Grader
    parameters: tuple[str, ...]
    kinds: tuple[int, ...]
    matlab: str
    matlab_order: tuple[int, ...]
    start: Start
    family: tuple[str, ...] = ()
    ordered: bool = False
    bounded: bool = False

    def fault(self, parameters: Sequence[float]) -> str | None:
        """Say what is wrong with these parameters, if anything."""
        if len(parameters) != len(self.kinds):
            names = ", ".join(self.parameters)
            return f"it takes {len(self.kinds)} numbers ({names}), not {len(parameters)}"
        if not all(map(math.isfinite, parameters)):
            return "its numbers must be finite"
        if self.ordered and list(parameters) != sorted(parameters):
            return f"its numbers must ascend ({' <= '.join(self.parameters)})"
        if (WIDTH, 0) in zip(self.kinds, parameters, strict=True):
            return "a width cannot be 0"
        return None

    def membership(self, x: ArrayLike, parameters: Sequence[float]) -> Floats:
        """Return the membership of each value, from 0 to 1, or NaN for NaN."""
        values = np.asarray(x, float)
        grades = self.grades(values.ravel(), parameters).reshape(values.shape)
        return np.where(np.isnan(values), np.nan, grades)

    def grades(self, x: Floats, parameters: Sequence[float]) -> Floats:
        """Do the same for a flat array, with no care for NaN. Additive rules compile nothing."""
        if not (self.kinds and len(x)):
            return np.zeros(len(x))
        if self.name in RAMPS:
            (low, high), rises = parameters, self.name == "ramp_up"
            if low == high:
                return np.asarray(x >= high if rises else x < high, float)
            with np.errstate(over="ignore", invalid="ignore"):
                return ((x - low if rises else high - x) / (high - low)).clip(0, 1)
        log_grades, derivatives = np.empty(len(x)), np.empty(MAX_PARAMETERS * len(x))
        arrays = np.array(x, float), np.array(parameters, float), log_grades, derivatives
        self._compiled.ctypes(len(x), *(ctypes.c_double.from_buffer(a.data) for a in arrays))
        return np.exp(np.minimum(log_grades, 0))  # that of NaN may be any number

    def middle(self, parameters: Sequence[float]) -> float:
        """Say where a term sits on its axis: the mean of its positions, nearer its full side."""
        places = [p for p, kind in zip(parameters, self.kinds, strict=True) if kind == POSITION]
        if not self.family:
            return sum(places) / len(places) if places else math.inf
        if "top" in self.parameters:
            return parameters[self.parameters.index("top")]
        steepness = parameters[self.kinds.index(STEEPNESS)]
        return places[0] + (2 / steepness if steepness else 0.0)

    def rescaled(
        self, parameters: Sequence[float], shift: float, scale: float
    ) -> tuple[float, ...]:
        """Return the same term for the input ``shift + scale * x``. A negative scale mirrors it."""
        factors = {POSITION: scale, WIDTH: abs(scale), STEEPNESS: 1 / scale, EXPONENT: 1.0}
        return tuple(
            value * factors[kind] + (shift if kind == POSITION else 0.0)
            for value, kind in zip(parameters, self.kinds, strict=True)
        )

    @property
    def address(self) -> int:
        """Where kernels find this shape's loop over rows. The first use compiles it."""
        return int(self._compiled.address)

    @cached_property
    def _compiled(self) -> Any:
        grade, count = self.grade, len(self.kinds)

        def over_rows(n: int, x: Floats, given: Floats, log_grades: Floats, by: Floats) -> None:
            first, second = given[0] if count else 0.0, given[1] if count else 0.0
            third, fourth = given[2] if count > 2 else 0.0, given[3] if count > 3 else 0.0
            for i in range(n):
                graded = grade(x[i], first, second, third, fourth)
                log_grades[i], by[i], by[n + i] = graded[0], graded[1], graded[2]
                if count > 2:
                    by[2 * n + i] = graded[3]
                if count > 3:
                    by[3 * n + i] = graded[4]

        # A cache file of its own: processes that compile different shapes must not share an index.
        over_rows.__qualname__ = f"{self.name}_over_rows"
        return row_function(over_rows)


class Registry(dict[str, Shape]):
    """The shapes, by name. One without parameters can be looked up, but is no choice to list."""

    def __init__(self) -> None:
        self.unlisted: dict[str, Shape] = {}

    def __missing__(self, name: str) -> Shape:
        return self.unlisted[name]

    def add(self, matlab: str, kinds: dict[str, int], **fields: Any) -> Callable[[Grader], Grader]:
        """Make the decorated function a shape of the same name. See `Shape` for the arguments."""
        fields.setdefault("matlab_order", tuple(range(len(kinds))))

        def register(grade: Grader) -> Grader:
            name = grade.__name__
            shape = Shape(name, step(grade), tuple(kinds), tuple(kinds.values()), matlab, **fields)
            (self if kinds else self.unlisted)[name] = shape
            return grade

        return register
