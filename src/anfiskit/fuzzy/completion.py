"""Fill a system's gaps from its nearest rules."""

import math
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError
from anfiskit.fuzzy.additive import Clause, tabulated, with_term
from anfiskit.fuzzy.coverage import Axis, has_gaps, live_rules, tests_missing
from anfiskit.fuzzy.effects import constant_of
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import (
    Category,
    Input,
    LevelSet,
    Output,
    Term,
    is_missing_term,
    or_typical,
)

# A larger grid of rules is of no use to a reader.
MAX_GRID = 4096
# A clause describes a value if it is at least this true of it.
_MOSTLY = 0.5
# A low-weight copy answers where no other rule fires, and one that ignores categories after that.
_COPY_WEIGHT, _LAST_COPY_WEIGHT = 1e-6, 1e-12
# The width of a copy's tails, as a share of the range: narrow, so that the nearest prevails.
_TAIL = 0.1


class _GridAxis(NamedTuple):
    """The clauses among which a grid chooses for one input."""

    variable: Input | Category
    clauses: Ints
    distances: Floats  # from any antecedent's number to each clause: 0 if it holds, at most 1


def complete(system: FuzzySystem) -> FuzzySystem:
    """Return a system that answers everywhere within its inputs' ranges.

    The given rules keep their places, and each added rule is marked as inferred. A system with no
    gap comes back as it is.

    1. Each combination of terms that no rule describes gets the conclusion of the nearest rules,
       by steps from term to term. A grid of more than `MAX_GRID` combinations skips this.
    2. If gaps remain, as between two terms, each given rule gets a low-weight copy with unbounded
       terms, so that the nearest rule answers there.
    """
    live = _informative(system)
    for output, rules in zip(system.outputs, live, strict=True):
        if not (rules & (system.antecedents.any(axis=1) | ~system.uses_or)).any():
            raise InputError(f"No rule concludes {output.name}, so there is nothing to infer from.")
    if not has_gaps(system):
        return system
    sources = np.flatnonzero(live.any(axis=0))
    system = _fill_grid(system)
    for keep_categories in (True, False):
        if has_gaps(system):
            system = _add_copies(system, sources, keep_categories=keep_categories)
    return system


def _informative(system: FuzzySystem) -> Bools:
    """Say which rules tell of complete rows, shaped (outputs, rules)."""
    return np.asarray(live_rules(system) & (system.uses_or | ~tests_missing(system).any(axis=1)))


def _fill_grid(system: FuzzySystem) -> FuzzySystem:
    used = np.flatnonzero(system.antecedents.any(axis=0))
    axes = [_grid_axis(system.inputs[j]) for j in used]
    counts = [len(axis.clauses) for axis in axes]
    if math.prod(counts) > MAX_GRID:
        return system
    grid = np.array(list(product(*map(range, counts)))).T
    distances = np.zeros((system.n_rules, grid.shape[1]))
    nearest_clause = np.full_like(distances, np.inf)
    for numbers, axis, chosen in zip(system.antecedents.T[used], axes, grid, strict=True):
        steps = axis.distances[numbers][:, chosen]
        distances += steps
        nearest_clause = np.minimum(nearest_clause, np.where(numbers[:, None], steps, np.inf))
    distances = np.where(system.uses_or[:, None], nearest_clause, distances).round(9)

    by_output = zip(system.outputs, system.consequents.T, _informative(system), strict=True)
    consequents = np.column_stack(
        [_conclude(system, out, said[rules], distances[rules]) for out, said, rules in by_output]
    )
    if not (new := consequents.any(axis=1)).any():
        return system
    inputs = list(system.inputs)
    antecedents = np.zeros((grid.shape[1], len(inputs)), np.int64)
    for j, axis, chosen in zip(used, axes, grid, strict=True):
        inputs[j], antecedents[:, j] = axis.variable, axis.clauses[chosen]
    ones = np.ones(new.sum())
    return _extended(system, inputs, antecedents[new], consequents[new], ones, ones == 0)


def _grid_axis(variable: Input | Category) -> _GridAxis:
    if isinstance(variable, Category):
        alone = {term.levels: term for term in variable.terms}
        terms: list[Any] = [LevelSet(level, (level,)) for level in variable.levels]
        if any(term.missing is not None for term in variable.terms):
            terms = [or_typical(variable, term) for term in terms]
        rows = [[Clause(variable.name, alone.get(term.levels, term))] for term in terms]
        (variable,), clauses = tabulated([variable], rows)
        return _GridAxis(variable, clauses.ravel(), 1 - Axis.of(variable).grades)
    axis = Axis.of(variable)
    numbers = 1 + np.flatnonzero([not is_missing_term(term) for term in variable.terms])
    if len(numbers) < 2:  # a lone term and its negation, or else "is not missing"
        numbers = np.append(numbers, -numbers.max(initial=1))
    peaks = np.array([_middle_of_top(axis.grades[number]) for number in numbers])
    numbers, peaks = numbers[np.argsort(peaks, kind="stable")], np.sort(peaks)
    places = np.arange(len(numbers))
    holds = axis.grades[:, peaks] > _MOSTLY
    holds[numbers, places] = True
    steps = abs(places[:, None] - places) / max(places[-1], 1)
    distances = np.array([steps[row].min(axis=0, initial=1) for row in holds])
    return _GridAxis(variable, numbers, distances)


def _middle_of_top(grades: Floats) -> int:
    top = np.flatnonzero(grades == grades.max())
    return int(top[len(top) // 2])


def _conclude(system: FuzzySystem, output: Output, said: Ints, distances: Floats) -> Ints:
    """Choose a term for each combination from the nearest rules, or 0 if one describes it."""
    least = distances.min(axis=0)
    nearest = distances == least
    if (said < 0).any() or any(getattr(term, "columns", ()) for term in output.terms):
        return np.where(least > 0, said[nearest.argmax(axis=0)], 0)
    # Equally near rules meet at the term closest to their mean, and at the higher of two.
    values = np.array([constant_of(system, output, k + 1) for k in range(len(output.terms))], float)
    values /= abs(values).max() or 1
    means = values[said - 1] @ nearest / nearest.sum(axis=0)
    descending = np.argsort(-values, kind="stable")
    closest = abs(values[descending, None] - means).round(9).argmin(axis=0)
    return np.where(least > 0, descending[closest] + 1, 0)


def _add_copies(system: FuzzySystem, sources: Ints, *, keep_categories: bool) -> FuzzySystem:
    inputs, antecedents = list(system.inputs), system.antecedents[sources]
    for j, (variable, numbers) in enumerate(zip(system.inputs, antecedents.T, strict=True)):
        if isinstance(variable, Category):
            numbers *= keep_categories
            continue
        axis, given = Axis.of(variable), numbers.copy()
        for number in np.unique(given[given != 0]):
            variable, numbers[given == number] = with_term(variable, _nearby(axis, number))
        inputs[j] = variable
    weights = system.weights[sources] * (_COPY_WEIGHT if keep_categories else _LAST_COPY_WEIGHT)
    # An OR rule that has lost every clause must fire always, and not never.
    emptied = system.antecedents[sources].any(axis=1) & ~antecedents.any(axis=1)
    uses_or = system.uses_or[sources] & ~emptied
    return _extended(system, inputs, antecedents, system.consequents[sources], weights, uses_or)


def _nearby(axis: Axis, number: int) -> Term:
    """Make a term that is 1 where a clause mostly holds, and that never falls to 0."""
    grades = axis.grades[number]
    first, last = axis.points[grades >= _MOSTLY * grades.max()][[0, -1]].tolist()
    width = float(_TAIL * axis.points[-1] - _TAIL * axis.points[0]) or 1.0
    name = f"near_{'not_' if number < 0 else ''}{axis.variable.terms[abs(number) - 1].name}"
    return Term(name, "gaussian2", (first, width, last, width))


def _extended(
    system: FuzzySystem,
    inputs: list[Input | Category],
    antecedents: Ints,
    consequents: Ints,
    weights: Floats,
    uses_or: Bools,
) -> FuzzySystem:
    return replace(
        system,
        inputs=tuple(inputs),
        antecedents=np.vstack([system.antecedents, antecedents]),
        consequents=np.vstack([system.consequents, consequents]),
        weights=np.append(system.weights, weights),
        uses_or=np.append(system.uses_or, uses_or),
        inferred=np.append(system.inferred, np.ones(len(weights), bool)),
    )
