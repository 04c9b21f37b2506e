"""The grid partition: evenly spaced terms, and a rule for every combination (MATLAB's genfis1)."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from anfiskit.errors import AnfisWarning, count_of
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input, LevelSet, Term
from anfiskit.fuzzy.shape import POSITION, WIDTH
from anfiskit.learning.limits import require_room
from anfiskit.learning.options import per_input
from anfiskit.learning.problem import Problem
from anfiskit.learning.terms import FIRST, INNER, LAST, level_set, new_term
from anfiskit.notices import Notice, Option

_WIDEST = 4.0
# Coefficients for each row. Published grids have up to about five, and the penalty copes with that.
_TOO_CROWDED = 10


def grid(
    problem: Problem, n_terms: int | Sequence[int], shapes: Sequence[str]
) -> tuple[Problem, FuzzySystem]:
    """Lay a grid over the inputs. A category with any terms gets one for each level.

    An input with one term is dropped, from the problem's consequents too. If that would drop
    them all, what is left is one rule: a linear model of every input.

    Neighbouring terms cross at one half. On a scaled problem with more coefficients than rows,
    bells and Gaussians start wider by that ratio, so that each rule learns from enough rows.
    """
    n_inputs = len(problem.inputs)
    asked = per_input("n_terms", n_terms, n_inputs)
    counts = {
        j: len(variable.levels) if isinstance(variable := problem.inputs[j], Category) else asked[j]
        for j in problem.premise
        if asked[j] > 1
    }
    if 1 in asked and max(asked) > 1:
        dropped = {v.name for v, count in zip(problem.inputs, asked, strict=True) if count == 1}
        problem = problem.with_columns([c.input not in dropped for c in problem.columns])
    n_rules, sizes = math.prod(counts.values()), set(counts.values())
    how_fine = str(min(sizes)) if len(sizes) == 1 else f"up to {max(sizes, default=1)}"
    what = f"A grid of {how_fine} terms on {count_of(len(counts), 'input')}"
    way_out = Notice(
        "Use {option} or clustering, or fewer terms or inputs.", option=Option("partition", "auto")
    )
    n_rows, n_coefficients = len(problem.rows.X), n_rules * (1 + len(problem.columns))
    require_room(what, n_rules, 1 + len(problem.columns), n_rows, way_out)
    if (crowding := n_coefficients / n_rows) > _TOO_CROWDED:
        notice = Notice(
            "{what} has {count:,} coefficients, but only {rows} to learn them from. {way_out}",
            kind="too_many_coefficients",
            changes_answer=True,
            what=what,
            count=n_coefficients,
            rows=count_of(n_rows, "distinct row"),
            way_out=way_out,
        )
        warnings.warn(notice, AnfisWarning, stacklevel=6)
    antecedents = np.zeros((n_rules, n_inputs), np.int64)
    antecedents[:, list(counts)] = np.indices(list(counts.values())).reshape(-1, n_rules).T + 1
    widening = min(max(crowding, 1.0), _WIDEST) if problem.input_units.rounds else 1.0
    terms = {j: _spaced(problem.inputs[j], n, shapes[j], widening) for j, n in counts.items()}
    return problem, problem.skeleton(terms, antecedents)


def _spaced(
    variable: Input | Category, count: int, membership: str, widening: float
) -> list[Term] | list[LevelSet]:
    if isinstance(variable, Category):
        return [level_set((level,)) for level in variable.levels]
    low, high = variable.range
    half, places = (high - low) / (2 * (count - 1)), [FIRST, *[INNER] * (count - 2), LAST]
    reach = half * widening if SHAPES[membership].kinds[:2] == (POSITION, WIDTH) else half
    return [
        new_term(str(t), membership, low + 2 * half * t, reach, place, variable)
        for t, place in enumerate(places)
    ]
