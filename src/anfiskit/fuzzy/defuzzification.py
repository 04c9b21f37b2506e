"""Mamdani outputs, compiled: each rule's shape is cut by its strength, joined, and summarised.

As in MATLAB, a shape is sampled at evenly spaced points of its output's range, ends included,
and sums over those points stand for integrals.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import step
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.variables import Output

if TYPE_CHECKING:
    from anfiskit.fuzzy.system import FuzzySystem

_METHODS = ("centroid", "bisector", "mom", "som", "lom")
_CENTROID, _BISECTOR, _MOM, _SOM, _LOM = range(5)
# Heights this close are level: otherwise rounding would choose between two equal plateaus.
TIE = 1 - 1e-12
# The fields of `Defuzzifier.entries`, and the first rows of its scratch space.
_CONCLUSION, _GRADE, _POINT, _SAMPLE = range(4)
_HEIGHT, _AREA, _MOMENT, _TOP, _SO_FAR, _COUNT, _LEVELS = range(7)


class Defuzzifier(NamedTuple):
    """A Mamdani system's outputs as arrays. The last two are scratch space.

    A *conclusion* is one shape at one strength. Rules with the same shape share one wherever
    their strengths can be pooled first: under max, and under sum with product implication.
    """

    entries: Floats  # where a conclusion is above 0, by output and then by sample
    conclusions: Ints  # for each output: each rule's row in `sums` or 0, then where its entries end
    scales: bool  # whether a strength scales a shape, rather than cutting off its top
    aggregation: int
    method: int
    has_clauses: bool  # whether every rule has one
    sums: Floats  # for a block of rows: running sums, then each conclusion's strength
    aggregated: Floats  # each output's set for a block's first row, except under the centroid

    @classmethod
    def of(cls, system: "FuzzySystem") -> "Defuzzifier":
        """Sample a system's output terms, and their complements."""
        n, scales = system.n_samples, system.implication == "product"
        pools = system.aggregation == "max" or (system.aggregation == "sum" and scales)
        conclusions, entries = np.zeros((len(system.outputs), system.n_rules + 1), np.int64), []
        for output, said, own in zip(
            system.outputs, system.consequents.T, conclusions, strict=True
        ):
            numbers, places = np.unique(said[said != 0], return_inverse=True)
            shapes = np.reshape([sampled(output, k, n) for k in numbers.tolist()], (-1, n))
            first = max(conclusions[:, :-1].max() + 1, _LEVELS)
            own[:-1][said != 0] = first + (places if pools else np.arange(len(places)))
            grades = (shapes if pools else shapes[places]).T
            s, c = np.nonzero(grades)
            closing = np.where(np.diff(s, append=n), s, -1)  # set on a sample's last entry
            points = np.linspace(*output.range, n)[s]
            entries.append(np.column_stack([first + c, grades[s, c], points, closing]))
            entries.append(np.tile([0, 0, 0, -1], (-len(s) % at.TILE, 1)))  # these add nothing
            own[-1] = sum(map(len, entries))
        return cls(
            np.vstack(entries),
            conclusions,
            scales,
            at.OPERATORS[system.aggregation],
            _METHODS.index(system.output_method),
            bool(system.antecedents.any(axis=1).all()),
            sums=np.empty((max(conclusions[:, :-1].max() + 1, _LEVELS), 0)),
            aggregated=np.empty((len(system.outputs), n)),
        )

    def with_scratch(self, width: int) -> "Defuzzifier":
        """Return a copy with its own scratch space, for blocks of this width."""
        sums = at.scratch(width, sums=len(self.sums))["sums"]
        return self._replace(sums=sums, aggregated=np.zeros_like(self.aggregated))


def sampled(output: Output, number: int, n_samples: int) -> Floats:
    """Sample an output's shape, counted from 1, or its complement if the number is negative."""
    term = output.terms[abs(number) - 1]
    grades = SHAPES[term.shape].membership(np.linspace(*output.range, n_samples), term.parameters)
    return grades if number > 0 else 1 - grades


def centroid_of(output: Output, number: int, n_samples: int) -> float:
    """Return the centroid of that set alone. With no area, it is the middle of the range."""
    grades, points = sampled(output, number, n_samples), np.linspace(*output.range, n_samples)
    return float(np.average(points, weights=grades if grades.any() else None))


@step
def _join(operator: int, first: float, second: float) -> float:
    """Apply an operator to two memberships."""
    if operator == at.MIN:
        return first if first < second else second
    if operator == at.MAX:
        return first if first > second else second
    if operator == at.PRODUCT:
        return first * second
    return first + second - (first * second if operator == at.PROBOR else 0.0)


@step
def join_rows(
    operator: int, first: Floats, second: Floats, weight: float, out: Floats, width: int
) -> None:
    """Join two rows of memberships, and weigh them. The usual operators get loops of their own."""
    if operator == at.MIN:
        for i in range(width):
            out[i] = weight * _join(at.MIN, first[i], second[i])
    elif operator == at.MAX:
        for i in range(width):
            out[i] = weight * _join(at.MAX, first[i], second[i])
    else:
        for i in range(width):
            out[i] = weight * _join(operator, first[i], second[i])


@step
def defuzzify(sets: Defuzzifier, block: at.Block, width: int) -> None:
    """Turn a block's `strengths` into its `outputs`, which are NaN where a set has no area."""
    sums, n_rules = sets.sums, block.strengths.shape[0]
    for k in range(block.outputs.shape[0]):
        for row in range(sums.shape[0]):
            for i in range(width):
                sums[row, i] = 0.0
        for r in range(n_rules):
            if sets.conclusions[k, r] > 0:
                level = sums[sets.conclusions[k, r]]
                join_rows(sets.aggregation, level, block.strengths[r], 1.0, level, width)
        first, stop = sets.conclusions[k - 1, n_rules] if k else 0, sets.conclusions[k, n_rules]
        if sets.method != _CENTROID:  # find the area and the top, then go over the set again
            for e in range(first, stop):
                _measure(sets, k, e, width)
            for e in range(first, stop):
                _choose(sets, e, width)
        elif sets.aggregation == at.MAX and not sets.scales:  # the usual choice gets its own loop
            _add_moments(sets, at.MIN, at.MAX, first, stop, width)
        else:
            implication = at.PRODUCT if sets.scales else at.MIN
            _add_moments(sets, implication, sets.aggregation, first, stop, width)
        weights = _AREA if sets.method == _CENTROID else _COUNT
        for i in range(width):
            answer = sums[_MOMENT, i] / sums[weights, i] * block.columns[0, i]
            block.outputs[k, i] = answer if sums[_AREA, i] > 0 else math.nan


@step
def _add_moments(
    sets: Defuzzifier, implication: int, aggregation: int, first: int, stop: int, width: int
) -> None:
    """Sum the set's area and moment, four entries to a pass, so that the sums stay in registers."""
    sums = sets.sums
    for e in range(first, stop, at.TILE):
        four = _entry(sets, e), _entry(sets, e + 1), _entry(sets, e + 2), _entry(sets, e + 3)
        for i in range(width):
            height, area, moment = sums[_HEIGHT, i], sums[_AREA, i], sums[_MOMENT, i]
            for c, grade, point, closes in four:
                height = _join(aggregation, height, _join(implication, sums[c, i], grade))
                area, moment = area + height * closes, moment + height * point
                height *= 1 - closes
            sums[_HEIGHT, i], sums[_AREA, i], sums[_MOMENT, i] = height, area, moment


@step
def _entry(sets: Defuzzifier, e: int) -> tuple[int, float, float, float]:
    entries = sets.entries
    closes = 1.0 if entries[e, _SAMPLE] >= 0 else 0.0
    return int(entries[e, _CONCLUSION]), entries[e, _GRADE], closes * entries[e, _POINT], closes


@step
def _raise(sets: Defuzzifier, e: int, width: int) -> int:
    """Join one entry to the set's height, and count the rows whose sample that completes."""
    sums, c, grade = sets.sums, int(sets.entries[e, _CONCLUSION]), sets.entries[e, _GRADE]
    for i in range(width):
        implied = _join(at.PRODUCT if sets.scales else at.MIN, sums[c, i], grade)
        sums[_HEIGHT, i] = _join(sets.aggregation, sums[_HEIGHT, i], implied)
    return width if sets.entries[e, _SAMPLE] >= 0 else 0


@step
def _measure(sets: Defuzzifier, k: int, e: int, width: int) -> None:
    """Take in one entry. A sample's last one adds to the area and the top."""
    sums, count = sets.sums, _raise(sets, e, width)
    if count:
        sets.aggregated[k, int(sets.entries[e, _SAMPLE])] = sums[_HEIGHT, 0]
    for i in range(count):
        height, sums[_HEIGHT, i] = sums[_HEIGHT, i], 0.0
        sums[_AREA, i] += height
        sums[_TOP, i] = _join(at.MAX, sums[_TOP, i], height)


@step
def _choose(sets: Defuzzifier, e: int, width: int) -> None:
    """Take in one entry. A sample's last one sums and counts the points that the method picks."""
    sums, point, method = sets.sums, sets.entries[e, _POINT], sets.method
    for i in range(_raise(sets, e, width)):
        height, sums[_HEIGHT, i] = sums[_HEIGHT, i], 0.0
        sums[_SO_FAR, i] += height
        if method == _BISECTOR:
            is_chosen = sums[_SO_FAR, i] >= TIE * sums[_AREA, i] / 2
        else:
            is_chosen = height >= TIE * sums[_TOP, i]
        if is_chosen and method == _MOM:
            sums[_MOMENT, i] += point
            sums[_COUNT, i] += 1
        elif is_chosen and (method == _LOM or sums[_COUNT, i] == 0):
            sums[_MOMENT, i], sums[_COUNT, i] = point, 1
