"""Candidate rules: the best that a scan of the residuals finds, and small changes to each rule."""

from collections.abc import Iterator, Sequence

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.additive.axes import MISSING, NumericAxis
from anfiskit.learning.additive.likelihood import Quadratic
from anfiskit.learning.additive.terms import CandidateTerms, Clause, Premise


def joined(parent: Premise, clause: Clause) -> Premise:
    """Add a clause to a premise. Alone, a clause and its complement are the same rule."""
    if not parent:
        return (clause.opposite() if clause.negated else clause,)
    return tuple(sorted((*parent, clause)))


def parts(premise: Premise) -> Iterator[tuple[Premise, Clause]]:
    """Yield each clause of a premise, after the rest of it."""
    return ((premise[:k] + premise[k + 1 :], clause) for k, clause in enumerate(premise))


def best_terms(
    terms: CandidateTerms,
    parents: Sequence[Premise],
    inputs: Sequence[int],
    loss: Quadratic,
    ridge: float,
) -> tuple[Floats, list[list[tuple[int, int]]]]:
    """Find each input's best term within each parent, by a score test on binned rows.

    Only the parent is projected out, so this is a screening. The gains, less the terms' own
    charges, and the terms' edges are both indexed by input and then parent.
    """
    strengths = np.ascontiguousarray(terms.strengths(parents).T)
    residuals = (loss.residuals / np.sqrt(loss.scales)[:, None]).astype(np.float32)
    values = [strengths**2 * loss.curvature.astype(np.float32)[:, None]]
    values += [strengths * residual[:, None] for residual in residuals]
    gains, edges = np.empty((len(inputs), len(parents))), []
    for gain, j, sums in zip(
        gains, inputs, terms.histograms(np.hstack(values), inputs), strict=True
    ):
        table, sums = terms.tables[j], sums.T.reshape(len(values), len(parents), -1)
        totals = sums.sum(axis=2, keepdims=True)
        shares = sums[0] / (totals[0] + 1e-12)
        squares = sums[0] @ table.squares - totals[0] * (shares @ table.grades) ** 2
        explained = (((sums[1:] - totals[1:] * shares) @ table.grades) ** 2).sum(axis=0)
        net = (
            explained / (np.abs(squares) + ridge / table.variances + 1e-6 * totals[0]) - table.costs
        )
        best = net.argmax(axis=1)
        gain[:] = net[np.arange(len(parents)), best]
        edges.append([table.edges[place] for place in best.tolist()])
    return gains, edges


def neighbours(terms: CandidateTerms, premise: Premise, reach: int) -> Iterator[Premise]:
    """Yield the premises that differ by one clause's absence, direction or edge."""
    for rest, clause in parts(premise):
        if rest:
            yield joined(rest[1:], rest[0])
            yield joined(rest, clause.opposite())
        j, low, high, negated = clause
        if (low, high) == MISSING:
            continue
        first, last = terms.axes[j].first_edge, terms.axes[j].last_edge
        moved = [(low + step, high) for step in (-reach, reach)]
        moved += [(low, high + step) for step in (-reach, reach)]
        if not rest:
            cuts = {low + (high - low) * k // 4 for k in (1, 2, 3)}
            moved += [(first, high), (low, last), (first, low), (high, last)]
            moved += [edges for cut in sorted(cuts) for edges in ((low, cut), (cut, high))]
        for start, end in moved:
            if first <= start < end <= last:
                yield joined(rest, Clause(j, start, end, negated))


def plain_line(terms: CandidateTerms, j: int) -> Clause:
    """Return an input's simplest term: a ramp over its whole range, or half its levels."""
    axis = terms.axes[j]
    if axis.n_bins == 1:
        return Clause(j, *MISSING)
    return Clause(j, 0 if isinstance(axis, NumericAxis) else axis.n_bins // 2, axis.last_edge)
