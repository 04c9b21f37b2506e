"""Where in the input space rules fire, and where none does.

Each input's range is cut into cells within which no clause starts or stops holding. An AND rule
is then a box of cells, and an OR rule is one box for each clause. A set of boxes is kept as the
bits of an integer, so that the boxes around a point are found with one ``&`` for each input.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.fuzzy.defuzzification import sampled
from anfiskit.fuzzy.shape import POSITION, STEEPNESS
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Category, Input, grades_of, is_missing_term

# Enough random points to put a share within about one percentage point.
_N_POINTS = 4096
# Whether boxes cover a space is NP-hard to decide, so the search for small gaps has an end.
_MOST_STEPS = 300_000
# Even cuts, which locate where a term passes a given membership.
_N_CUTS = 129

Region = list[Bools]  # for each input, the cells that it spans


@dataclass(frozen=True)
class Axis:
    """An input cut into cells: its levels, or single points and the open stretches between.

    Attributes
    ----------
    variable : Input or Category
    points : array, shape (n_cells,)
        A value, or a level's index, in each cell.
    shares : array, shape (n_cells,)
        Each cell's share of the range.
    grades : array, shape (2 * n_terms + 1, n_cells)
        How true each clause is. Index it by an antecedent's number, negative or not.
    """

    variable: Input | Category
    points: Floats
    shares: Floats
    grades: Floats

    @classmethod
    def of(cls, variable: Input | Category) -> "Axis":
        """Cut an input at its terms' corners, and evenly."""
        if isinstance(variable, Category):
            points, sizes = np.arange(len(variable.levels), dtype=float), np.zeros(1)
        else:
            cuts = _cuts(variable)
            points, sizes = np.repeat(cuts, 2)[:-1], np.zeros(2 * len(cuts) - 1)
            points[1::2], sizes[1::2] = cuts[:-1] / 2 + cuts[1:] / 2, np.diff(cuts / 2)
        both = [_grades(variable, term, points) for term in variable.terms]
        holds, fails = np.reshape(both, (-1, 2, len(points))).swapaxes(0, 1)
        sizes = sizes if sizes.any() else np.ones(len(points))
        grades = np.vstack([np.ones(len(points)), holds, fails[::-1]])
        return cls(variable, points, sizes / sizes.sum(), grades)


class Coverage:
    """The part of the input space in which some of the given rules fire above a floor."""

    def __init__(self, system: FuzzySystem, axes: list[Axis], rules: Bools, floor: float) -> None:
        self.axes = axes
        either = system.antecedents[rules & system.uses_or]
        rows, inputs = np.nonzero(either)
        clauses = np.zeros((len(rows), len(axes)), np.int64)
        clauses[np.arange(len(rows)), inputs] = either[rows, inputs]
        boxes = np.vstack([system.antecedents[rules & ~system.uses_or], clauses])
        self._all = (1 << len(boxes)) - 1
        # For each input that restricts any box: the boxes that reach each of its cells.
        self._reach = {
            j: [_as_bits(cell[boxes[:, j]]) for cell in holds.T]
            for j, holds in enumerate(axis.grades > floor for axis in axes)
            if not holds[np.unique(boxes[:, j])].all()
        }
        self.is_certain = True

    @property
    def share(self) -> float:
        """The share of the space that is covered, estimated from seeded random points."""
        return 1 - len(self._missed) / _N_POINTS

    def gaps(self) -> Iterator[Region]:
        """Yield uncovered regions, each with a point that the earlier ones lack.

        If there is none, `is_certain` then says whether the search was exhaustive.
        """
        points = self._missed if len(self._missed) else self._search()
        while len(points):
            region = self._widen(points[0])
            yield region
            inside = np.all([cells[at] for cells, at in zip(region, points.T, strict=True)], axis=0)
            points = points[~inside]

    @cached_property
    def _missed(self) -> Ints:
        """The cells of those random points that no box reaches."""
        random = np.random.default_rng(0)
        points = np.zeros((_N_POINTS, len(self.axes)), np.int64)
        around = np.full(_N_POINTS, self._all, object)
        for j, reach in self._reach.items():
            points[:, j] = random.choice(len(reach), _N_POINTS, p=self.axes[j].shares)
            around &= np.array(reach, object)[points[:, j]]
        return points[np.flatnonzero(around == 0)]

    def _search(self) -> Ints:
        """Look, depth first, for a gap too small to be hit at random."""
        inputs = list(self._reach)
        choices = [_least_covered(self._reach[j]) for j in inputs]
        settled = [self._all]  # at each depth, the boxes that no later input can escape
        for options in reversed(choices):
            settled.append(settled[-1])
            for boxes in options:
                settled[-1] &= boxes
        settled.reverse()

        stack: list[tuple[int, tuple[int, ...]]] = [(self._all, ())]
        for _ in range(_MOST_STEPS):
            if not stack:
                break
            around, path = stack.pop()
            if not around:
                point = np.zeros((1, len(self.axes)), np.int64)
                point[0, inputs[: len(path)]] = path
                return point
            if not around & settled[len(path)]:
                steps = {around & boxes: cell for boxes, cell in choices[len(path)].items()}
                fewest_last = sorted(steps, key=int.bit_count, reverse=True)
                stack += [(boxes, (*path, steps[boxes])) for boxes in fewest_last]
        self.is_certain = not stack
        return np.empty((0, len(self.axes)), np.int64)

    def _widen(self, point: Ints) -> Region:
        """Grow an uncovered point, input by input, as far as it stays uncovered."""
        region = [np.ones(len(axis.points), bool) for axis in self.axes]
        later = [self._all]
        for j in reversed(self._reach):
            later.append(later[-1] & self._reach[j][point[j]])
        earlier = self._all
        for (j, reach), rest in zip(self._reach.items(), later[-2::-1], strict=True):
            threats = earlier & rest
            covered = np.array([bool(threats & boxes) for boxes in reach])
            region[j] = ~covered
            if isinstance(self.axes[j].variable, Input):
                stretch = covered.cumsum()
                region[j] &= stretch == stretch[point[j]]
            earlier &= np.bitwise_or.reduce(np.array(reach, object)[region[j]])
        return region


def coverages(
    system: FuzzySystem, axes: list[Axis], floor: float = 0.0
) -> Iterator[tuple[Bools, Coverage]]:
    """Yield each set of outputs that have the same rules, with the space that those cover."""
    live = live_rules(system)
    for rules in {rules.tobytes(): rules for rules in live}.values():
        yield (live == rules).all(axis=1), Coverage(system, axes, rules, floor)


def has_gaps(system: FuzzySystem) -> bool:
    """Tell whether some row within the ranges may have no answer. No means that none can."""
    found = coverages(system, list(map(Axis.of, system.inputs)))
    return any(next(c.gaps(), None) is not None or not c.is_certain for _, c in found)


def live_rules(system: FuzzySystem) -> Bools:
    """Say which rules can have a say in which output, shaped (outputs, rules)."""
    live = np.logical_and(system.consequents.T, system.weights)
    for k, output in enumerate(system.outputs if system.is_mamdani else ()):
        for number in np.unique(system.consequents[live[k], k]).tolist():
            if not sampled(output, number, system.n_samples).any():
                live[k, system.consequents[:, k] == number] = False
    return live


def tests_missing(system: FuzzySystem) -> Bools:
    """Find the clauses "x is missing", shaped (rules, inputs)."""
    flags = (np.array([False, *map(is_missing_term, v.terms)]) for v in system.inputs)
    return np.column_stack([f[k.clip(0)] for f, k in zip(flags, system.antecedents.T, strict=True)])


def _cuts(variable: Input) -> Floats:
    low, high = variable.range
    steps = np.linspace(0, 1, _N_CUTS)
    cuts = [*(low * (1 - steps) + high * steps), *(variable.limits or ())]
    for term in variable.terms:
        kinds = SHAPES[term.shape].kinds
        places = np.array(term.parameters)[np.equal(kinds, POSITION)]
        cuts += [*places, *(places[:-1] / 2 + places[1:] / 2)]  # a reversed curve steps midway
    return np.unique(np.clip(cuts, low, high))


def _grades(variable: Input | Category, term: Any, x: Floats) -> tuple[Floats, Floats]:
    """Grade a term and its negation. Inference works in logarithms, so a tail never reaches 0."""
    holds = np.nan_to_num(grades_of(variable, term, x))  # NaN if a distance overflows
    if isinstance(variable, Category):
        return holds, 1 - holds
    shape, faintest = SHAPES[term.shape], np.finfo(float).tiny
    fails = np.maximum(1 - holds, faintest if STEEPNESS in shape.kinds else 0)
    if "center" in shape.parameters:
        seen = x.clip(*variable.limits) if variable.limits else x
        fails = np.maximum(fails, faintest * (seen != term.parameters[0]))
    return np.maximum(holds, 0 if shape.bounded else faintest), fails


def _as_bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _least_covered(reach: list[int]) -> dict[int, int]:
    """Keep the cells worth searching: one that has all of another's boxes hides no new gap."""
    kept: dict[int, int] = {}
    distinct = {boxes: cell for cell, boxes in enumerate(reach)}
    for boxes in sorted(distinct, key=int.bit_count):
        if all(fewer & boxes != fewer for fewer in kept):
            kept[boxes] = distinct[boxes]
    return kept
