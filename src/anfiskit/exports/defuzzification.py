"""A Mamdani system's outputs as steps: the aggregated set at each sample, and its summary."""

from collections.abc import Sequence

import numpy as np

from anfiskit.exports.expressions import Expression, apply
from anfiskit.exports.program import Program
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.defuzzification import TIE, Defuzzifier

_JOINS = {"max": "max", "sum": "+", "probor": "probor"}
# A running area adds whole runs of samples, so that no formula lists them all.
_RUN = 10


def defuzzified(
    program: Program, system: FuzzySystem, k: int, strengths: Sequence[Expression]
) -> tuple[Expression, Expression]:
    """Return an output's answer, and the condition that its set has some area."""
    name, method = system.outputs[k].name, system.output_method
    points, heights = _aggregated(program, system, k, strengths)
    area = program.total(f"{name}_area", heights, "The set's area")
    has_area = apply(">", area, 0.0)
    if not heights:
        return 0.0, has_area
    if method == "bisector":
        half = apply("/", apply("*", TIE, area), 2.0)
        reached = [apply(">=", so_far, half) for so_far in _running_sums(program, heights, name)]
        answer = program.first_where(reached, points, name)
    elif method == "centroid":
        answer = _mean(program, points, heights, area, name)
    else:
        top = program.let(f"{name}_top", program.joined("max", heights, name), "The set's height")
        at_top = [apply(">=", height, apply("*", TIE, top)) for height in heights]
        if method == "mom":
            marks = [apply("if", condition, 1.0, 0.0) for condition in at_top]
            count = program.total(f"{name}_maxima", marks)
            answer = _mean(program, points, marks, count, name)
        else:
            order = 1 if method == "som" else -1
            answer = program.first_where(at_top[::order], points[::order], name)
    return program.let(f"{name}_score", answer, f"The set's {method}"), has_area


def _aggregated(
    program: Program, system: FuzzySystem, k: int, strengths: Sequence[Expression]
) -> tuple[list[float], list[Expression]]:
    """Return the samples that some rule can reach, and the set's height at each."""
    sets, name, join = Defuzzifier.of(system), system.outputs[k].name, _JOINS[system.aggregation]
    conclusion_of, levels = sets.conclusions[k, :-1], {}
    for c in np.unique(conclusion_of[conclusion_of > 0]).tolist():
        own = [strengths[r] for r in np.flatnonzero(conclusion_of == c).tolist()]
        level, comment = program.joined(join, own, name), "Rules that conclude one term"
        levels[c] = own[0] if len(own) == 1 else program.let(f"{name}_level", level, comment)
    points, heights, cuts = [], list[Expression](), []
    for c, grade, point, s in sets.entries[np.isin(sets.entries[:, 0], list(levels))].tolist():
        cuts.append(apply("*" if sets.scales else "min", levels[int(c)], grade))
        if s >= 0:
            height, cuts = program.joined(join, cuts, name), []
            comment = f"The aggregated set where {name} is {point:g}"
            heights.append(program.let(f"{name}_at_{s:.0f}", height, comment))
            points.append(point)
    return points, heights


def _mean(
    program: Program, points: list[float], weights: list[Expression], total: Expression, name: str
) -> Expression:
    moment = program.total(f"{name}_moment", weights, times=points)
    return apply("if", apply(">", total, 0.0), apply("/", moment, total), 0.0)


def _running_sums(program: Program, values: list[Expression], name: str) -> list[Expression]:
    sums, before = [], list[Expression]()
    for start in range(0, len(values), _RUN):
        run = values[start : start + _RUN]
        sums += [program.joined("+", [*before, *run[: n + 1]], name) for n in range(len(run))]
        before = [program.let(f"{name}_so_far", sums[-1])]
    return sums
