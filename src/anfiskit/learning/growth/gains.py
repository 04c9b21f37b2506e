"""How much a new rule or clause would help, judged from the loss's slope and hessian."""

import numpy as np
from scipy.linalg.lapack import dtrtrs

from anfiskit.arrays import Bools, Floats
from anfiskit.learning.growth.candidates import CandidateTerms
from anfiskit.learning.growth.gram import cholesky, gram_matrix
from anfiskit.learning.growth.rule_base import RuleBase
from anfiskit.learning.workspace import Layers

_ROWS_AT_ONCE = 1024


def rough_gains(
    draft: RuleBase, layers: Layers, menus: CandidateTerms, regions: Floats, local: Bools
) -> Floats:
    """Score each (input, term, region) by a linear fit to the errors that the term covers there.

    Terms and the `local` columns are centred within the region, and columns are scored one by one.
    """
    columns, taken = layers.columns[local], menus.taken
    masses = regions * layers.hessian.mean(axis=0)
    total = masses.sum(axis=1, keepdims=True) + 1e-12
    means = masses @ columns.T / total
    spreads = (masses @ columns.T**2 / total - means**2).clip(0)
    means[:, 0], spreads[:, 0] = 0.0, 1.0

    binned = menus.histograms(masses, columns[:1])[..., 0]
    usual = taken @ binned / total.T
    variation = (taken**2 @ binned - usual**2 * total.T).clip(0)
    curvatures = variation[..., None] * spreads + draft.departure_precision[local]
    gains = np.zeros(usual.shape)
    for slope in layers.gradient:
        binned = menus.histograms(regions * slope, columns)
        binned -= binned[..., :1] * means
        slopes = (taken @ binned.reshape(*binned.shape[:2], -1)).reshape(curvatures.shape)
        slopes -= usual[..., None] * binned[0].sum(axis=0)
        gains += np.einsum("itrc,itrc->itr", slopes, slopes / curvatures)
    return gains


def best_in_turn(
    draft: RuleBase, layers: Layers, shares: Floats, free: Bools, count: int
) -> list[int]:
    """Pick from new rules, each by what its free columns add to the draft and the earlier picks."""
    root, free = np.sqrt(layers.hessian.mean(axis=0)), np.vstack([draft.free, free])
    all_shares, pulls = np.vstack([layers.shares, shares]), layers.gradient / root
    runs = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(root), _ROWS_AT_ONCE))
    gram = np.zeros((free.sum() + len(pulls),) * 2)
    for run in runs:
        columns, extra = layers.columns[:, run], pulls[:, run].copy()
        gram += gram_matrix(all_shares[:, run], columns, free, root[run], extra)
    precision = draft.precision(free)
    old, new = slice(draft.free.sum()), slice(draft.free.sum(), len(precision))
    known = dtrtrs(cholesky(gram[old, old], precision[old]), gram[old, new], lower=True)[0]
    hessian = gram[new, new] - known.T @ known
    hessian += np.diag(precision[new] + 1e-4 * gram.diagonal()[new])  # outweighs the rounding
    slopes, ends = gram[new, len(precision) :], free[len(draft.free) :].sum(axis=1).cumsum()
    left = dict(enumerate(map(slice, [0, *ends], ends)))

    def gain(candidate: int) -> float:
        own = left[candidate]
        return float(np.vdot(slopes[own], np.linalg.solve(hessian[own, own], slopes[own])))

    picks = []
    for _ in range(count):
        picks.append(max(left, key=gain))
        own = left.pop(picks[-1])
        absorbed = np.linalg.solve(hessian[own, own], hessian[own])
        slopes -= absorbed.T @ slopes[own]
        hessian -= hessian[:, own] @ absorbed
    return picks


def score_tests(draft: RuleBase, layers: Layers, values: Floats) -> tuple[Floats, Floats]:
    """Ask whether each rule should be stronger at one end of each column of `values`.

    Return the score test's z, which is positive for the high end, and the column's mean where the
    rule matters. Both are shaped (rules, columns).
    """
    effects = layers.shares * draft.dissent(layers)  # of each rule's log strength on the outputs
    pulls = -np.einsum("krn,kn->rn", effects, layers.gradient)
    masses = np.einsum("krn,kn->rn", effects**2, layers.hessian) + 1e-12
    total = masses.sum(axis=1, keepdims=True)
    means = masses @ values / total
    slopes = pulls @ values - pulls.sum(axis=1, keepdims=True) * means
    return slopes / np.sqrt(1 + (masses @ values**2 - total * means**2).clip(0)), means
