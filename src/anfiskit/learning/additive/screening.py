"""Setting aside the inputs that show no sign of mattering.

The teacher shrinks a weak effect but never to 0, and charges fall on an intricate table. Either
would give rules to inputs that are pure noise.
"""

import math
from collections.abc import Collection
from itertools import compress

import numpy as np

from anfiskit.learning.additive.search import RuleBase, Search

# An input's evidence, in deviance. Noise passes the first about 1 time in 20, and never the second.
_SOME_EVIDENCE, _STRONG_EVIDENCE = 6.0, 15.0
# A rule's charge stands for about this much of that evidence.
_CHARGED = 3.0
# Chi-squared is capped, so that no one input decides a joint test. Then its mean and deviation.
_CAP, _CAPPED_MEAN, _CAPPED_DEVIATION = 4.0, 0.92, 1.11
_JOINT_DEVIATIONS = 1.5
# On fewer rows even a strong effect would fail these tests, and shrinking it is the safer course.
_LEAST_ROWS = 50


def screened(search: Search, rules: RuleBase) -> RuleBase:
    """Drop the rules on inputs with no evidence, and withdraw those inputs from the search.

    They all stay if the table has many weak effects, which one by one would pass for noise.
    """
    if search.terms.total < _LEAST_ROWS:
        return rules
    evidence = {j: _evidence(search, rules, j) for j in search.terms.axes}
    idle = {j for j, found in evidence.items() if found < _SOME_EVIDENCE}
    weak = [j for j, found in evidence.items() if found < _STRONG_EVIDENCE]
    if not idle or _matter_together(search, _without(search, rules, weak), weak):
        return rules
    search.proposer.withdraw(idle)
    return _without(search, rules, idle)


def _evidence(search: Search, rules: RuleBase, j: int) -> float:
    """Return what an input gains alone or, if that is more, beside the others' rules."""
    n_free = search.likelihood.n_free
    alone = (search.proposer.marginal_gains[j] - n_free + 1) / math.sqrt(n_free)
    if alone >= _STRONG_EVIDENCE or (others := _without(search, rules, [j])) is rules:
        return alone
    return max(alone, search.objective(others) - search.objective(rules) + _CHARGED)


def _without(search: Search, rules: RuleBase, inputs: Collection[int]) -> RuleBase:
    kept = [all(clause.input not in inputs for clause in premise) for premise in rules.premises]
    if all(kept):
        return rules
    return search.fitted(list(compress(rules.premises, kept)), rules.adds[kept])


def _matter_together(search: Search, rules: RuleBase, inputs: list[int]) -> bool:
    """Add up the score tests of a plain line on each input, and compare that with chance."""
    likelihood = search.likelihood.with_noise_of(rules.scores, len(rules.premises))
    residuals, curvature, scales = likelihood.quadratic(rules.scores)
    lines = search.terms.strengths([(search.terms.plain(j),) for j in inputs]).astype(float)
    lines -= (lines @ curvature / curvature.sum())[:, None]
    tests = (lines @ residuals.T) ** 2 / (np.outer(lines**2 @ curvature, scales) + 1e-12)
    excess = np.minimum(tests, _CAP).mean() - _CAPPED_MEAN
    return bool(excess > _JOINT_DEVIATIONS * _CAPPED_DEVIATION / math.sqrt(tests.size))
