"""Mamdani outputs, compiled: each rule's shape is cut by its strength, joined, and summarised.

As in MATLAB, a shape is sampled at evenly spaced points of its output's range, ends included,
and sums over those points stand for integrals.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import step, summing
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.variables import Output

if TYPE_CHECKING:
    from anfiskit.fuzzy.system import FuzzySystem

_METHODS = ("centroid", "bisector", "mom", "som", "lom")
_CENTROID, _BISECTOR, _MOM, _SOM, _LOM = range(5)
_MAX, _SUM, _PROBOR = range(3)
# Heights this close are level: otherwise rounding would choose between two equal plateaus.
TIE = 1 - 1e-12
# Rows of samples are padded with zeros to whole unrolled vector loops.
_PADDING = 16


class Defuzzifier(NamedTuple):
    """A Mamdani system's outputs as arrays. The last two are scratch space.

    A *conclusion* is one shape at one strength. Rules with the same shape share one wherever
    their strengths can be pooled first: under max, and under sum with product implication.
    """

    samples: Floats  # a row of points for each output, then of memberships for each shape
    conclusions: Ints  # for each: its output, and its shape's row in `samples`
    conclusion_of: Ints  # (outputs, rules), or -1 where a rule has no say
    n_samples: int
    scales: bool  # whether a strength scales a shape, rather than cutting off its top
    aggregation: int
    method: int
    levels: Floats  # each conclusion's strength, for a block of rows
    aggregated: Floats  # each output's set, for the latest row

    @classmethod
    def of(cls, system: "FuzzySystem") -> "Defuzzifier":
        """Sample a system's output terms, and their complements."""
        n, scales = system.n_samples, system.implication == "product"
        pools = system.aggregation == "max" or (system.aggregation == "sum" and scales)
        samples = [np.linspace(*output.range, n) for output in system.outputs]
        conclusions: list[tuple[int, int]] = []
        conclusion_of = np.full(system.consequents.T.shape, -1)
        for k, (output, said) in enumerate(zip(system.outputs, system.consequents.T, strict=True)):
            for number in np.unique(said[said != 0]).tolist():
                rules = said == number
                count = 1 if pools else rules.sum()
                conclusion_of[k, rules] = len(conclusions) + np.arange(count)
                conclusions += [(k, len(samples))] * count
                samples.append(sampled(output, number, n))
        table = at.scratch(at.padded(n, _PADDING), samples=len(samples))["samples"]
        table[:, :n] = samples
        return cls(
            table,
            np.array(conclusions, np.int64).reshape(-1, 2),
            conclusion_of,
            n,
            scales,
            ("max", "sum", "probor").index(system.aggregation),
            _METHODS.index(system.output_method),
            levels=table[:0],
            aggregated=table[:0],
        )

    def with_scratch(self, width: int) -> "Defuzzifier":
        """Return a copy with its own scratch space, for blocks of this width."""
        return self._replace(
            levels=at.scratch(width, levels=len(self.conclusions))["levels"],
            aggregated=at.scratch(self.samples.shape[1], sets=len(self.conclusion_of))["sets"],
        )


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
def defuzzify(sets: Defuzzifier, block: at.Block, width: int, count: int) -> None:
    """Turn a block's `strengths` into `outputs` for its first `count` rows: NaN for no area."""
    levels, aggregated = sets.levels, sets.aggregated
    for c in range(levels.shape[0]):
        for i in range(width):
            levels[c, i] = 0.0
    for k in range(aggregated.shape[0]):
        for r in range(block.strengths.shape[0]):
            c = sets.conclusion_of[k, r]
            for i in range(width if c >= 0 else 0):
                levels[c, i] = _join(sets.aggregation, levels[c, i], block.strengths[r, i])
    for i in range(count):
        for k in range(aggregated.shape[0]):
            for s in range(aggregated.shape[1]):
                aggregated[k, s] = 0.0
        for c in range(levels.shape[0]):
            if levels[c, i] > 0:
                _aggregate(sets, sets.conclusions[c, 0], sets.conclusions[c, 1], levels[c, i])
        for k in range(aggregated.shape[0]):
            block.outputs[k, i] = _summarise(sets, k) * block.columns[0, i]


@step
def _join(aggregation: int, first: float, second: float) -> float:
    if aggregation == _MAX:
        return first if first > second else second
    return first + second - (first * second if aggregation == _PROBOR else 0.0)


@step
def _aggregate(sets: Defuzzifier, k: int, shape: int, level: float) -> None:
    factor, top = (level, math.inf) if sets.scales else (1.0, level)
    for s in range(sets.samples.shape[1]):
        grade = factor * sets.samples[shape, s]
        implied = grade if grade < top else top
        sets.aggregated[k, s] = _join(sets.aggregation, sets.aggregated[k, s], implied)


@summing
def _area_and_moment(aggregated: Floats, points: Floats, k: int) -> tuple[float, float]:
    area = moment = 0.0
    for s in range(aggregated.shape[1]):
        area += aggregated[k, s]
        moment += aggregated[k, s] * points[k, s]
    return area, moment


@step
def _summarise(sets: Defuzzifier, k: int) -> float:
    aggregated, points = sets.aggregated, sets.samples
    area, moment = _area_and_moment(aggregated, points, k)
    if sets.method == _CENTROID or not area > 0:
        return moment / area
    top = so_far = 0.0
    for s in range(sets.n_samples):
        top = _join(_MAX, top, aggregated[k, s])
        so_far += aggregated[k, s]
        if sets.method == _BISECTOR and so_far >= TIE * area / 2:
            return float(points[k, s])
    total, n_highest, last = 0.0, 0, 0.0
    for s in range(sets.n_samples):
        if aggregated[k, s] >= TIE * top:
            total, n_highest, last = total + points[k, s], n_highest + 1, points[k, s]
            if sets.method == _SOM:
                break
    return total / n_highest if sets.method == _MOM else last
