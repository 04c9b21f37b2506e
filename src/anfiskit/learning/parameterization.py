"""How premise parameters may move: as unit-free offsets that keep every term valid."""

from collections import defaultdict
from copy import copy

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input
from anfiskit.fuzzy.layout import parameters_of
from anfiskit.fuzzy.shape import EXPONENT, POSITION
from anfiskit.learning.problem import Problem

# A position's offset counts quarters of its input's range, and any other's is a log factor.
_UNITS_IN_RANGE = 4
_FARTHEST = 4.0
# Before it has seen the data, a stiffened term expects to move about this far.
_EXPECTED_OFFSET = 0.2


class PremiseParameterization:
    """The parameters of a system that a solver may move, and by how much.

    Positions shift. Widths and slopes are multiplied, so they never reach 0 or change sign.
    Shoulders stay where they are, as do the terms that no rule uses.

    Parameters
    ----------
    keep_meaning : bool
        For a system that a person wrote: terms keep their order, and positions at the ends of
        the range stay there.
    keep_exponents : bool
        Whether a bell's slope stays as it is.
    stiffness : float
        Solvers add ``stiffness / 2`` times the offsets' sum of squares to the loss.

    Attributes
    ----------
    movable : array of int
        The places of the movable parameters among all of them.
    bounds : array, shape (movable, 2)
    """

    def __init__(
        self,
        system: FuzzySystem,
        *,
        keep_meaning: bool = False,
        keep_exponents: bool = False,
        stiffness: float = 0.0,
    ) -> None:
        self.start, self.stiffness = parameters_of(system), stiffness
        self.keeps_meaning = keep_meaning
        entries: list[tuple[int, float, float, float]] = []  # place, unit (0 to multiply), bounds
        ascending = defaultdict(list)
        place = 0
        for variable, clauses in zip(system.inputs, system.antecedents.T, strict=True):
            if isinstance(variable, Category):
                place += len(variable.terms) * len(variable.levels)
                continue
            unit = (variable.range[1] - variable.range[0]) / _UNITS_IN_RANGE or 1.0
            used = set(np.abs(clauses).tolist())
            for t, term in enumerate(variable.terms):
                shape = SHAPES[term.shape]
                room = _room(variable, t, unit) if keep_meaning else (-_FARTHEST, _FARTHEST)
                ends = variable.range if keep_meaning else variable.limits
                for value, kind in zip(term.parameters, shape.kinds, strict=True):
                    pinned = shape.bounded and ends is not None and not ends[0] < value < ends[1]
                    moves = t + 1 in used and not (keep_exponents and kind == EXPONENT)
                    if moves and kind == POSITION and not pinned:
                        entries.append((place, unit, *room))
                    elif moves and kind != POSITION and value != 0:
                        entries.append((place, 0.0, -_FARTHEST, _FARTHEST))
                    place += 1
                if shape.ordered:
                    ascending[len(shape.kinds)].append(range(place - len(shape.kinds), place))
        table = np.array(entries).reshape(-1, 4)
        self.movable, self.bounds = table[:, 0].astype(np.int64), table[:, 2:]
        self._units, self._multiplied = table[:, 1], table[:, 1] == 0
        self._ascending = [np.array(terms) for terms in ascending.values()]

    def __len__(self) -> int:
        return len(self.movable)

    def stiffened(self, problem: Problem, loss: float) -> "PremiseParameterization":
        """Let terms move only as far as evidence carries them, given that this loss is noise."""
        noise = (2 if problem.loss == "squared" else 1) * loss / problem.n_observed
        stiffer = copy(self)
        stiffer.stiffness = noise / _EXPECTED_OFFSET**2
        return stiffer

    def parameters(self, offsets: Floats) -> Floats:
        """Return all the parameters for these offsets, or for each row of them."""
        start = self.start[self.movable]
        moved = np.where(self._multiplied, start * np.exp(offsets), start + self._units * offsets)
        parameters = np.tile(self.start, (*offsets.shape[:-1], 1))
        parameters[..., self.movable] = moved
        return self.repaired(parameters)

    def offsets(self, parameters: Floats) -> Floats:
        """Return the offsets that give these parameters."""
        start, moved, by = self.start[self.movable], parameters[self.movable], self._multiplied
        offsets = (moved - start) / np.where(by, 1, self._units)
        offsets[by] = np.log(np.abs(moved[by] / start[by]))
        return offsets

    def clipped(self, offsets: Floats) -> Floats:
        """Bring offsets within the bounds."""
        return offsets.clip(self.bounds[:, 0], self.bounds[:, 1])

    def rates(self, parameters: Floats) -> Floats:
        """Return the derivative of each movable parameter by its offset."""
        return np.where(self._multiplied, parameters[self.movable], self._units)

    def repaired(self, parameters: Floats) -> Floats:
        """Put the corners of each triangle, trapezoid and ramp back in order, in place."""
        for terms in self._ascending:
            parameters[..., terms] = np.sort(parameters[..., terms], axis=-1)
        return parameters

    def cost(self, offsets: Floats) -> Floats:
        """Return what the stiffness adds to the loss, for these offsets or each row of them."""
        return np.asarray(0.5 * self.stiffness * (offsets * offsets).sum(axis=-1))


def _room(variable: Input, t: int, unit: float) -> tuple[float, float]:
    """Let a term move less than half way to its neighbours, so that none can pass another."""
    middles = [SHAPES[term.shape].middle(term.parameters) for term in variable.terms]
    gaps = [0.45 * (middle - middles[t]) / unit for middle in middles]
    lowest = max((gap for gap in gaps if gap < 0), default=-1.0)
    return lowest, min((gap for gap in gaps if gap > 0), default=1.0)
