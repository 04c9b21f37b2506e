"""How premise parameters may move: as unit-free offsets that keep every term valid."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input, Term
from anfiskit.fuzzy.layout import parameters_of
from anfiskit.fuzzy.shape import POSITION, STEEPNESS, WIDTH
from anfiskit.learning.problem import Problem

# A position's offset counts quarters of its input's range, and any other's is a log factor.
_UNITS_IN_RANGE = 4
_FARTHEST = 4.0
# Before it has seen the data, a stiffened term expects to move about this far.
_EXPECTED_OFFSET = 0.2
# A term that a person wrote keeps this share of each edge's width, and so never becomes a cliff.
_KEPT = 1 / 3

Limits = tuple[float, float] | None  # of a parameter's offset, or None if it stays put


class PremiseParameterization:
    """The parameters of a system that a solver may move, and by how much.

    Positions shift. Widths and slopes are multiplied, so they never reach 0 or change sign.
    Shoulders stay where they are, as do the terms that no rule uses.

    Parameters
    ----------
    keep_meaning : bool
        For a system that a person wrote: terms keep their order and much of their width, and
        outer corners at the ends of the range stay there.
    least_widths : array, shape (inputs,), optional
        For grown rules: no term's half-width falls below this, each is full somewhere in its
        input's range, and exponents stay as they are. Infinity fixes an input's terms.
    most_weight : float, optional
        Lets the weights of the rules after the first move too, up to this many times its own.
    stiffness : float
        Solvers add ``stiffness / 2`` times the offsets' sum of squares to the loss.

    Attributes
    ----------
    movable : array of int
        The places of the movable parameters among all of them.
    bounds : array, shape (movable, 2)
    origins, units, multiplied : array, shape (movable,)
        Each one's start, the shift of an offset of 1, and whether it is multiplied instead.
    is_constrained : bool
        Whether the bounds carry a meaning, and are not only there to stop a runaway.
    """

    def __init__(
        self,
        system: FuzzySystem,
        *,
        keep_meaning: bool = False,
        least_widths: Floats | None = None,
        most_weight: float | None = None,
        stiffness: float = 0.0,
    ) -> None:
        self.start, self.stiffness = parameters_of(system), stiffness
        self.is_constrained = keep_meaning or least_widths is not None
        entries: list[tuple[int, float, float, float]] = []  # place, unit (0 to multiply), bounds
        ascending = defaultdict(list)
        self._edges: list[tuple[int, int, float]] = []  # a foot, its top, and their least gap
        for j, variable, term, first in _used_terms(system):
            shape = SHAPES[term.shape]
            unit = (variable.range[1] - variable.range[0]) / _UNITS_IN_RANGE or 1.0
            least = None if least_widths is None else least_widths[j]
            if least == math.inf:
                continue
            if least is not None:
                limits = _grown_limits(variable, term, unit, least)
            elif keep_meaning and system.is_additive:
                limits = _ramp_limits(variable, term, unit)
            else:
                limits = _limits(variable, term, unit, keep_meaning)
            for p, (name, own) in enumerate(zip(shape.parameters, limits, strict=True)):
                if own:
                    entries.append((first + p, unit if shape.kinds[p] == POSITION else 0.0, *own))
                if own and self.is_constrained and name.endswith("foot"):
                    top = p - 1 if p else 1
                    width = abs(term.parameters[top] - term.parameters[p])
                    self._edges.append(
                        (first + p, first + top, 2 * least if least else _KEPT * width)
                    )
            if shape.ordered:
                ascending[len(limits)].append(range(first, first + len(limits)))
        self._n_of_terms = len(entries)
        if most_weight:
            first = len(self.start) - system.n_rules
            for r, ratio in enumerate(np.log(system.weights[1:] / system.weights[0]), start=1):
                entries.append((first + r, 0.0, -_FARTHEST - ratio, math.log(most_weight) - ratio))
        table = np.array(entries).reshape(-1, 4)
        self.movable, self.bounds = table[:, 0].astype(np.int64), table[:, 2:]
        self.units, self.multiplied = table[:, 1].copy(), table[:, 1] == 0
        self.origins = self.start[self.movable]
        # Usually they come first and together, and a slice is quicker than a list of places.
        self._places = (
            slice(len(self)) if (self.movable == range(len(self))).all() else self.movable
        )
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
        parameters = np.empty((*offsets.shape[:-1], len(self.start)))
        offsets = np.ascontiguousarray(offsets)
        parameters[:] = self.start
        growth = np.exp(offsets * self.multiplied)
        parameters[..., self._places] = self.origins * growth + self.units * offsets
        return self.repaired(parameters)

    def offsets(self, parameters: Floats) -> Floats:
        """Return the offsets that give these parameters."""
        start, moved, by = self.origins, parameters[self.movable], self.multiplied
        offsets = (moved - start) / np.where(by, 1, self.units)
        offsets[by] = np.log(np.abs(moved[by] / start[by]))
        return offsets

    def clipped(self, offsets: Floats) -> Floats:
        """Bring offsets within the bounds."""
        return offsets.clip(self.bounds[:, 0], self.bounds[:, 1])

    def rates(self, parameters: Floats) -> Floats:
        """Return the factors that turn the network's derivatives into those by the offsets."""
        rates = np.where(self.multiplied, parameters[self.movable], self.units)
        rates[self._n_of_terms :] = 1.0  # a rule weight's is by its logarithm already
        return rates

    def repaired(self, parameters: Floats) -> Floats:
        """Put each term's corners back in order, and far enough apart, in place."""
        for terms in self._ascending:
            parameters[..., terms] = np.sort(parameters[..., terms], axis=-1)
        for foot, top, gap in self._edges:
            outermost, outwards = (np.minimum, -gap) if foot < top else (np.maximum, gap)
            parameters[..., foot] = outermost(
                parameters[..., foot], parameters[..., top] + outwards
            )
        return parameters

    def cost(self, offsets: Floats) -> Floats:
        """Return what the stiffness adds to the loss, for these offsets or each row of them."""
        return np.asarray(0.5 * self.stiffness * (offsets * offsets).sum(axis=-1))


def _used_terms(system: FuzzySystem) -> Iterator[tuple[int, Input, Term, int]]:
    """Yield each numeric term that a rule uses: its input, and where its parameters begin."""
    place = 0
    for j, variable in enumerate(system.inputs):
        if isinstance(variable, Category):
            place += len(variable.terms) * len(variable.levels)
            continue
        used = set(np.abs(system.antecedents[~system.inferred, j]).tolist())
        fillers = set(np.abs(system.antecedents[:, j]).tolist()) - used
        # Terms that only fill gaps neither move nor hem the others in.
        own = (term for k, term in enumerate(variable.terms, start=1) if k not in fillers)
        written = replace(variable, terms=tuple(own)) if fillers else variable
        for number, term in enumerate(variable.terms, start=1):
            if number in used and term.parameters:
                yield j, written, term, place
            place += len(term.parameters)


def _limits(variable: Input, term: Term, unit: float, keep_meaning: bool) -> list[Limits]:
    shape, anywhere = SHAPES[term.shape], (-_FARTHEST, _FARTHEST)
    room = anywhere
    if keep_meaning:
        room = _room(shape.middle(term.parameters), _middles(variable.terms), unit)
    ends = variable.range if keep_meaning else variable.limits

    def limits(name: str, value: float, kind: int) -> Limits:
        if kind != POSITION:
            return (
                ((math.log(_KEPT), -math.log(_KEPT)) if keep_meaning else anywhere)
                if value
                else None
            )
        if not (shape.bounded and ends):
            return room
        at_low, at_high = (
            value <= ends[0] and "right" not in name,
            value >= ends[1] and "left" not in name,
        )
        return None if at_low or at_high else room

    return list(map(limits, shape.parameters, term.parameters, shape.kinds))


def _room(place: float, others: Iterable[float], unit: float) -> tuple[float, float]:
    """Let a place move less than half way to its neighbours, so that none can pass another."""
    gaps = [0.45 * (other - place) / unit for other in others]
    lowest = max((gap for gap in gaps if gap < 0), default=-1.0)
    return lowest, min((gap for gap in gaps if gap > 0), default=1.0)


def _middles(terms: Iterable[Term]) -> list[float]:
    return [SHAPES[term.shape].middle(term.parameters) for term in terms if term.parameters]


def _ramp_limits(variable: Input, term: Term, unit: float) -> list[Limits]:
    """Keep all the corners on an input in order, so that ramps never come to overlap."""
    limits = _limits(variable, term, unit, keep_meaning=True)
    if set(SHAPES[term.shape].kinds) != {POSITION}:
        return limits
    corners = [corner for other in variable.terms for corner in other.parameters]
    return [
        _room(corner, [*corners, *variable.range], unit)
        if own and corners.count(corner) == 1
        else None
        for corner, own in zip(term.parameters, limits, strict=True)
    ]


def _grown_limits(variable: Input, term: Term, unit: float, least: float) -> list[Limits]:
    shape = SHAPES[term.shape]

    def limits(name: str, value: float, kind: int, usual: Limits) -> Limits:
        if kind == WIDTH:
            return math.log(least / abs(value)), _FARTHEST
        if kind == STEEPNESS:
            return -_FARTHEST, math.log(2 / least / abs(value))
        if kind != POSITION or not usual:
            return None
        low, high = ((end - value) / unit for end in variable.range)
        return usual if name.endswith("foot") else (min(low, 0.0), max(high, 0.0))

    usual = _limits(variable, term, unit, keep_meaning=False)
    return list(map(limits, shape.parameters, term.parameters, shape.kinds, usual))
