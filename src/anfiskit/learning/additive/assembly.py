"""From a rule base to a system in the user's units, ordered and rounded to be read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Category, Input
from anfiskit.fuzzy import additive as text
from anfiskit.learning.additive.axes import MISSING, CategoryAxis, NumericAxis, rounded
from anfiskit.learning.additive.search import RuleBase
from anfiskit.learning.additive.terms import CandidateTerms, Clause, Premise
from anfiskit.learning.rows import Rows
from anfiskit.learning.scaling import summarise

# Rounding moves a rule's number by at most this share of itself, and of the noise.
_OF_ITSELF, _OF_NOISE = 0.02, 0.02


def described_inputs(
    rows: Rows, names: Sequence[str], levels: Mapping[int, Sequence[str]]
) -> list[Input | Category]:
    """Describe each input, as yet without terms, by its range and a typical value."""
    summary = summarise(rows.X, rows.weights)
    inputs: list[Input | Category] = []
    for j, (low, high, mean, spread) in enumerate(np.transpose(summary).tolist()):
        if j not in levels:
            inputs.append(Input(names[j], (low, high), missing=rounded(mean, spread / 20)))
            continue
        known = ~np.isnan(codes := rows.X[:, j])
        totals = np.bincount(codes[known].astype(np.intp), rows.weights[known], len(levels[j]))
        shares = (float(f"{share:.2g}") for share in totals / (totals.sum() or 1))
        inputs.append(Category(names[j], tuple(levels[j]), missing=tuple(shares)))
    return inputs


def readable_rules(
    rules: RuleBase,
    terms: CandidateTerms,
    inputs: Sequence[Input | Category],
    noise: Floats,
) -> list[text.Rule]:
    """Word, round and order rules whose numbers are in the user's units. The intercept is first.

    `noise` is the size of an error in each output, against which rounding is judged.
    """
    strengths, adds, shares = rules.strengths.copy(), rules.adds.copy(), terms.weights / terms.total
    mean_scores = strengths @ shares @ adds
    premises = [_usually_false(premise, rules.premises, terms) for premise in rules.premises]
    flipped = np.array([new != old for new, old in zip(premises, rules.premises, strict=True)])
    strengths[flipped], adds[flipped] = 1 - strengths[flipped], -adds[flipped]
    means = strengths @ shares
    tolerances = np.minimum(_OF_ITSELF * np.abs(adds).max(axis=1)[:, None], _OF_NOISE * noise)
    adds = np.vectorize(rounded)(adds, tolerances)
    # The intercept takes up the flips and the mean of the rounding errors.
    adds[0] = np.vectorize(rounded)(mean_scores - means[1:] @ adds[1:], _OF_NOISE / 4 * noise)

    centred = (strengths - means[:, None]) * np.sqrt(shares)
    involved = [[clause.input for clause in premise] for premise in premises]
    importance = {}
    for j in {j for used in involved for j in used}:
        parts = np.array([(j in used) / max(len(used), 1) for used in involved])
        importance[j] = round(float(np.linalg.norm((adds / noise).T * parts @ centred)), 9)
    ordered = [sorted(p, key=lambda c: (-importance[c.input], c.input)) for p in premises]
    keys = [
        (-importance[p[0].input], p[0].input, len(p), [c._replace(low=c.low % 1000) for c in p])
        for p in ordered[1:]
    ]
    order = [0, *sorted(range(1, len(premises)), key=lambda r: keys[r - 1])]
    return [
        text.Rule(tuple(_worded(c, terms, inputs) for c in ordered[r]), tuple(adds[r].tolist()))
        for r in order
    ]


def effect_errors(
    by_bin: Mapping[int, Floats], terms: CandidateTerms, inputs: Sequence[Input | Category]
) -> dict[str, tuple[list[Any], Floats]]:
    """Give, by input, its knots or levels and the standard errors of its effect there."""
    found: dict[str, tuple[list[Any], Floats]] = {}
    for j, errors in by_bin.items():
        axis, variable = terms.axes[j], inputs[j]
        if isinstance(axis, NumericAxis):
            found[variable.name] = axis.knots.tolist(), errors
        elif isinstance(axis, CategoryAxis) and isinstance(variable, Category):
            found[variable.name] = list(variable.levels), errors[axis.ranks]
    return found


def _usually_false(premise: Premise, others: Sequence[Premise], terms: CandidateTerms) -> Premise:
    """Turn a lone clause round if it holds for most rows, so that a rule says what is unusual."""
    if len(premise) != 1 or (premise[0].low, premise[0].high) == MISSING:
        return premise
    (clause,), axis = premise, terms.axes[premise[0].input]
    if isinstance(axis, CategoryAxis):  # the complement would overlap the input's other sets
        sets = [other for other in others if len(other) == 1 and other[0].input == clause.input]
        turn = len(sets) == 1 and terms.typical(clause) > 0.5
    else:
        turn = clause.high < axis.last_edge and axis.mean(clause.high, clause.high + 1) > 0.5
    return (clause.opposite(),) if turn else premise


def _worded(
    clause: Clause, terms: CandidateTerms, inputs: Sequence[Input | Category]
) -> text.Clause:
    j, low, high, negated = clause
    axis, variable, typical = terms.axes[j], inputs[j], terms.typical(clause)
    if (low, high) == MISSING:
        return text.absent(variable.name)._replace(negated=negated)
    if isinstance(axis, NumericAxis):
        start, end = axis.knots[[high, low] if negated else [low, high]]
        if axis.is_binary:
            return text.equals(variable.name, end, start, typical)
        return text.ramp(variable.name, start, end, typical)
    assert isinstance(axis, CategoryAxis)
    assert isinstance(variable, Category)
    holds = ((low <= axis.ranks) & (axis.ranks < high)) != negated
    if by_exception := bool(2 * holds.sum() > len(holds) + 1):
        holds, typical = ~holds, terms.typical(clause.opposite())
    levels = [variable.levels[level] for level in np.flatnonzero(holds)]
    return text.among(variable.name, levels, typical)._replace(negated=by_exception)
