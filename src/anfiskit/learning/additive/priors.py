"""What is believed of a rule before any fit: its charge, its likely size, and what it may join."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.learning.additive.axes import MISSING
from anfiskit.learning.additive.terms import CandidateTerms, Clause, Premise, parts


class Traits(NamedTuple):
    """For each of some rules: its charge in deviance, its prior variance, and its sign or 0."""

    charges: Floats
    variances: Floats
    signs: Floats


class Prior:
    """Charges a rule for what chance alone would gain in a search among rules of its kind.

    A rule with a clause on a monotone input must move the answer the right way. Its other clauses
    lie between 0 and 1, so the sum of such rules is monotone everywhere.
    """

    def __init__(self, terms: CandidateTerms, monotone: Mapping[int, int], n_free: int) -> None:
        self._terms, self._monotone, self._n_free = terms, monotone, n_free
        self._of = cache(self._traits)

    def __call__(self, premises: Sequence[Premise]) -> Traits:
        """Return the traits of rules. One that no sign would keep monotone is charged infinity."""
        return Traits(*np.array([self._of(premise) for premise in premises]).T)

    def _traits(self, premise: Premise) -> tuple[float, float, float]:
        if not premise:
            return 0.0, 1e9, 0.0
        log_inputs = math.log(len(self._terms.axes))
        charge = 1.5 + 0.35 * log_inputs
        charge += (len(premise) - 1) * (3 + 2.2 * log_inputs + 0.6 * math.log1p(self._terms.total))
        variance, signs = 1.0, set()
        for j, low, high, negated in premise:
            axis = self._terms.axes[j]
            charge += axis.costs[place := axis.places[low, high]]
            if negated and high == axis.last_edge:
                charge += 2  # "falls from the maximum" is hard to read
            if len(premise) > 1:  # on its common side, it would mostly cancel a simpler rule
                charge += 12 * max(self._terms.typical(Clause(j, low, high, negated)) - 0.6, 0)
            variance *= axis.variances[place]
            if self._monotone.get(j) and (low, high) != MISSING:
                signs.add(-self._monotone[j] if negated else self._monotone[j])
        more = self._n_free - 1  # chance gains more for a rule with more numbers
        charge += 1.5 * more + math.sqrt(charge * more)
        return math.inf if len(signs) > 1 else charge, variance ** (1 / len(premise)), sum(signs)


def conflicts(premises: Sequence[Premise]) -> Bools:
    """Mark pairs that differ only in overlapping terms, and so could cancel.

    A lone clause may lie within another with which it shares an end: the two are a bent ramp,
    which `disjoint` cuts into as many pieces.
    """
    siblings = defaultdict(list)
    for r, premise in enumerate(premises):
        for rest, (j, low, high, negated) in parts(premise):
            siblings[rest, j, negated].append((r, low, high))
    marks = np.zeros((len(premises),) * 2, bool)
    for (rest, _, _), group in siblings.items():
        for (r, low, high), (s, start, end) in combinations(group, 2):
            if low < end and start < high and (rest or (low != start and high != end)):
                marks[r, s] = marks[s, r] = True
    return marks


def disjoint(premises: Sequence[Premise], terms: CandidateTerms, *, joining: bool) -> list[Premise]:
    """Rewrite each input's lone clauses as the pieces between their ends.

    A piece that has too few rows is dropped or, if `joining`, joins the one that it touches.
    """
    spans = defaultdict(list)
    for (clause,) in (premise for premise in premises if len(premise) == 1):
        spans[clause.input].append((clause.low, clause.high))
    found = [premise for premise in premises if len(premise) != 1]
    for j, edges in spans.items():
        pieces: list[Clause] = []
        for start, end in pairwise(sorted({edge for pair in edges for edge in pair})):
            if not any(low <= start and end <= high for low, high in edges):
                continue
            piece = Clause(j, start, end)
            touches = joining and bool(pieces) and pieces[-1].high == start > 0
            if touches and not all(terms.is_supported((side,)) for side in (pieces[-1], piece)):
                piece = Clause(j, pieces.pop().low, end)
            pieces.append(piece)
        found += [(piece,) for piece in pieces if terms.is_supported((piece,))]
    return found
