"""Candidate rules: the best that a scan of the residuals finds, and small changes to each rule."""

from collections.abc import Iterator, Sequence

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.learning.additive.axes import MISSING
from anfiskit.learning.additive.likelihood import Quadratic
from anfiskit.learning.additive.terms import CandidateTerms, Clause, Premise, parts

# A round proposes lone clauses on this many inputs, and interactions among half as many.
_MOST_INPUTS = 48
_MOST_INTERACTIONS = 60
# It scans this many columns of rows: one for each parent, and one for each parent and output.
_SCANNED_COLUMNS = 96
# Successive rounds move the ends of terms by this many knots.
_REACHES = (1, 2, 1, 4)


def best_first(gains: Floats) -> Ints:
    """Order gains so that rounding error breaks no tie."""
    return np.argsort(-gains.round(3), axis=None, kind="stable")


class Proposer:
    """Proposes rules, round after round."""

    def __init__(self, terms: CandidateTerms, max_clauses: int) -> None:
        self._terms, self._max_clauses = terms, max_clauses
        self._round = -1
        self._scanned: dict[Premise, int] = {}  # each parent's latest round
        self.ranking = list(terms.axes)  # the inputs on offer, by what they last promised
        self.marginal_gains: dict[int, float] = {}  # each one's best term's, in the first round

    def propose(
        self, present: Sequence[Premise], loss: Quadratic, ridge: float, *, interactions: bool
    ) -> list[Premise]:
        """List new rules that may be worth adding, or putting in the place of present ones."""
        self._round += 1
        inputs = sorted(self.ranking)
        gains, clauses = self._scan([()], inputs, loss, ridge)
        order = best_first(gains).tolist()
        if not self._round:
            self.marginal_gains = dict(zip(inputs, gains[:, 0].tolist(), strict=True))
        self.ranking = [inputs[k] for k in order]
        found: list[Premise] = [(self._terms.plain(j),) for j in self.ranking[:_MOST_INPUTS]]
        found += [(clauses[k][0],) for k in order[:_MOST_INPUTS]]
        for premise in present:
            found += self._neighbours(premise)
        if interactions and self._max_clauses > 1 and self._round:
            found += self._interactions(present, loss, ridge)
        known = set(present)
        return [premise for premise in dict.fromkeys(found) if premise not in known]

    def withdraw(self, inputs: set[int]) -> None:
        """Offer these inputs no more."""
        self.ranking = [j for j in self.ranking if j not in inputs]

    def leading_inputs(self, present: Sequence[Premise]) -> list[int]:
        """List the inputs: first those in use, and then the most promising."""
        used = (clause.input for premise in present for clause in premise)
        return list(dict.fromkeys([*used, *self.ranking]))

    def _scan(
        self, parents: Sequence[Premise], inputs: Sequence[int], loss: Quadratic, ridge: float
    ) -> tuple[Floats, list[list[Clause]]]:
        """Return the gain and the best term of each input within each parent, in that order."""
        strengths = np.ascontiguousarray(self._terms.strengths(parents).T)
        curvatures = strengths**2 * loss.curvature.astype(np.float32)[:, None]
        scaled = (loss.residuals / np.sqrt(loss.scales)[:, None]).astype(np.float32)
        residuals = [strengths * residual[:, None] for residual in scaled]
        gains, clauses = [], []
        for j, net in self._terms.scan(inputs, curvatures, residuals, ridge).items():
            gains.append(net.max(axis=1))
            clauses.append([Clause(j, *self._terms.axes[j].edges[p]) for p in net.argmax(axis=1)])
        return np.array(gains), clauses

    def _neighbours(self, premise: Premise) -> Iterator[Premise]:
        """Yield the premises that differ by one clause's absence, direction or end."""
        reach = _REACHES[self._round % len(_REACHES)]
        for rest, clause in parts(premise):
            j, low, high, negated = clause
            if (low, high) == MISSING:
                continue
            first, last = self._terms.axes[j].first_edge, self._terms.axes[j].last_edge
            moved = [(low + step, high) for step in (-reach, reach)]
            moved += [(low, high + step) for step in (-reach, reach)]
            if rest:
                yield from (_joined(rest[1:], rest[0]), _joined(rest, clause.opposite()))
            else:
                cuts = sorted({low + (high - low) * quarter // 4 for quarter in (1, 2, 3)})
                moved += [(first, high), (low, last), (first, low), (high, last)]
                moved += [edges for cut in cuts for edges in ((low, cut), (cut, high))]
            for start, end in moved:
                if first <= start < end <= last:
                    yield _joined(rest, Clause(j, start, end, negated))

    def _interactions(
        self, present: Sequence[Premise], loss: Quadratic, ridge: float
    ) -> Iterator[Premise]:
        """Extend the rules, their parts and the plain lines. If too many, they take turns."""
        partners = self.leading_inputs(present)[: _MOST_INPUTS // 2]
        found: list[Premise] = []
        for premise in present:
            found += [premise, *(rest for rest, _ in parts(premise))]
            found += [(side,) for clause in premise for side in (clause, clause.opposite())]
        found += [(self._terms.plain(j),) for j in partners]
        parents = [p for p in dict.fromkeys(found) if 0 < len(p) < self._max_clauses]
        parents.sort(key=lambda premise: self._scanned.get(premise, -1))
        parents = parents[: max(8, _SCANNED_COLUMNS // (1 + len(loss.scales)))]
        self._scanned |= dict.fromkeys(parents, self._round)
        gains, clauses = self._scan(parents, partners, loss, ridge)
        for p, parent in enumerate(parents):
            gains[[partners.index(c.input) for c in parent if c.input in partners], p] = -np.inf
        for place in best_first(gains)[:_MOST_INTERACTIONS].tolist():
            k, p = divmod(place, len(parents))
            clause, parent = clauses[k][p], parents[p]
            # That a test was not done says little of how another input acts, so it stands alone.
            if gains[k, p] > 2 and all((c.low, c.high) != MISSING for c in (*parent, clause)):
                yield from (_joined(parent, clause), _joined(parent, clause.opposite()))


def _joined(parent: Premise, clause: Clause) -> Premise:
    """Add a clause to a premise. Alone, a clause and its complement are the same rule."""
    if not parent:
        return (clause.opposite() if clause.negated else clause,)
    return tuple(sorted((*parent, clause)))
