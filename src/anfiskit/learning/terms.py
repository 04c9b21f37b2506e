"""Where a new term starts, and what a learned one is called."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from anfiskit.arrays import Ints
from anfiskit.fuzzy import SHAPES, Input, LevelSet, Term
from anfiskit.fuzzy.shape import STEEPNESS

FIRST, INNER, LAST = range(3)

_WORDS = {
    2: "low high",
    3: "low medium high",
    4: "very_low low high very_high",
    5: "very_low low medium high very_high",
    6: "lowest very_low low high very_high highest",
    7: "lowest very_low low medium high very_high highest",
    8: "lowest very_low low rather_low rather_high high very_high highest",
    9: "lowest very_low low rather_low medium rather_high high very_high highest",
}
# A word misleads if its term is this share of the range away from where one would look for it.
_MISPLACED = 0.3
# Below this membership, a term does not hold.
_FAINT = 0.005
# The shape that keeps a bounded term's inner edge, and is flat on its other side.
_WITH_SHOULDER = {"triangle": "trapezoid", "trapezoid": "trapezoid", "pi_curve": "pi_curve"}


def new_term(
    name: str, membership: str, center: float, half: float, place: int, variable: Input
) -> Term:
    """Start a term that is full at `center`, and about one half at a distance of `half`.

    `place` is `FIRST`, `INNER` or `LAST` on the input's axis. A one-sided shape opens outwards.
    If the input has limits, an outer term of a bounded shape stays full out to them.
    """
    shape = SHAPES[membership]
    if shape.family:
        shape = SHAPES[shape.family[place]]
    parameters = shape.start(center, half)
    if place == FIRST and shape.family and STEEPNESS in shape.kinds:
        parameters = shape.start(center, -half)
    if place != INNER and variable.limits and shape.name in _WITH_SHOULDER:
        low, high = variable.limits
        span = high - low
        if place == FIRST:
            parameters = (low - span, low - span / 2, *parameters[-2:])
        else:
            parameters = (*parameters[:2], high + span / 2, high + span)
        shape = SHAPES[_WITH_SHOULDER[shape.name]]
    return Term(name, shape.name, parameters)


def level_set(levels: tuple[str, ...]) -> LevelSet:
    """Make a category's term, named for its levels."""
    return LevelSet(" or ".join(levels), levels)


def named(
    variable: Input, clauses: Ints, *, is_flag: bool = False, by_rank: bool = True
) -> tuple[Input, Ints]:
    """Sort an input's terms along its axis, name them, and renumber its clauses.

    The names run from low to high `by_rank`, or else say where each term holds. A flag holds only
    0 and 1, and its terms are no and yes.
    """
    middles = [SHAPES[term.shape].middle(term.parameters) for term in variable.terms]
    order = sorted(range(len(middles)), key=middles.__getitem__)
    terms = [variable.terms[t] for t in order]
    words = ["yes" if middles[t] > 0.5 else "no" for t in order]
    if not is_flag or len(set(words)) < len(words):
        words = _words(sorted(middles), *variable.range) if by_rank else _extents(terms, variable)
    ranks = [1 + order.index(t) for t in range(len(order))]
    renamed = (Term(w, t.shape, t.parameters, t.missing) for w, t in zip(words, terms, strict=True))
    return replace(variable, terms=tuple(renamed)), np.sign(clauses) * np.array([0, *ranks])[
        np.abs(clauses)
    ]


def _extents(terms: list[Term], variable: Input) -> list[str]:
    """Name terms for where they hold, so that a clause is true of every row that it fires for."""
    low, high = variable.range
    x, names = np.linspace(low, high, 1001), []
    digits = 2 - math.floor(math.log10(high - low))
    for term in terms:
        grades = SHAPES[term.shape].membership(x, term.parameters)
        holds = np.flatnonzero(grades >= _FAINT * grades.max())
        peak = x[grades.argmax()]
        if (np.diff(grades) >= 0).all():
            name, place = ("above", x[holds[0] - 1]) if holds[0] else ("higher", None)
        elif (np.diff(grades) <= 0).all():
            name, place = ("below", x[holds[-1] + 1]) if holds[-1] < len(x) - 1 else ("lower", None)
        else:
            name, place = "near", peak
        name += "" if place is None else f"_{round(place, digits) + 0.0:.12g}"
        while name in names:
            name += "_too"
        names.append(name)
    return names


def _words(middles: list[float], low: float, high: float) -> list[str]:
    """Name ascending terms by rank, unless that would put a word far from where it belongs."""
    count = len(middles)
    if count > max(_WORDS):
        words = [f"near_{middle:.4g}" for middle in middles]
        return words if len(set(words)) == count else [f"level_{k + 1}" for k in range(count)]
    places = [min(max((middle - low) / (high - low or 1), 0), 1) for middle in middles]
    if count > 1 and all(abs(p - (k + 0.5) / count) < _MISPLACED for k, p in enumerate(places)):
        return _WORDS[count].split()
    scale = _WORDS[3 if count == 1 else 5 if count <= 3 else 9].split()

    def distance(picks: tuple[int, ...]) -> float:
        return math.dist([(k + 0.5) / len(scale) for k in picks], places)

    return [scale[k] for k in min(combinations(range(len(scale)), count), key=distance)]
