"""The grid partition: evenly spaced terms, and a rule for every combination (MATLAB's genfis1)."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from anfiskit.errors import InputError, count_of
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input, LevelSet, Term
from anfiskit.fuzzy.shape import POSITION, WIDTH
from anfiskit.learning.limits import require_room
from anfiskit.learning.problem import Problem
from anfiskit.learning.terms import FIRST, INNER, LAST, level_set, new_term

_WIDEST = 4.0


def grid(
    problem: Problem, n_terms: int | Sequence[int], membership: str
) -> tuple[Problem, FuzzySystem]:
    """Lay a grid over the inputs. A category with any terms gets one for each level.

    An input with one term is dropped, from the problem's consequents too. If that would drop
    them all, what is left is one rule: a linear model of every input.

    Neighbouring terms cross at one half. On a scaled problem with more coefficients than rows,
    bells and Gaussians start wider by that ratio, so that each rule learns from enough rows.
    """
    n_inputs = len(problem.inputs)
    asked = [int(count) for count in np.atleast_1d(n_terms)] * (1 if np.ndim(n_terms) else n_inputs)
    if len(asked) != n_inputs:
        raise InputError(f"n_terms has {len(asked)} counts, but there are {n_inputs} inputs.")
    counts = {
        j: len(variable.levels) if isinstance(variable := problem.inputs[j], Category) else asked[j]
        for j in problem.premise
        if asked[j] > 1
    }
    if 1 in asked and max(asked) > 1:
        dropped = {v.name for v, count in zip(problem.inputs, asked, strict=True) if count == 1}
        kept = [p for p, column in enumerate(problem.columns) if column.input not in dropped]
        columns = tuple(problem.columns[p] for p in kept)
        prior = problem.prior[:, :, [0, *(p + 1 for p in kept)]]
        problem = replace(problem, columns=columns, prior=prior)
    n_rules, sizes = math.prod(counts.values()), set(counts.values())
    how_fine = str(min(sizes)) if len(sizes) == 1 else f"up to {max(sizes, default=1)}"
    require_room(
        f"A grid of {how_fine} terms on {count_of(len(counts), 'input')}",
        n_rules,
        1 + len(problem.columns),
        len(problem.rows.X),
        'Use partition="auto" or clustering, or fewer terms or inputs.',
    )
    antecedents = np.zeros((n_rules, n_inputs), np.int64)
    antecedents[:, list(counts)] = np.indices(list(counts.values())).reshape(-1, n_rules).T + 1
    crowding = n_rules * (1 + len(problem.columns)) / len(problem.rows.X)
    widening = min(max(crowding, 1.0), _WIDEST) if problem.input_units.rounds else 1.0
    terms = {j: _spaced(problem.inputs[j], n, membership, widening) for j, n in counts.items()}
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
