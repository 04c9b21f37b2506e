"""Finding where a number jumps, which no ramp between evenly spread knots could follow."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from anfiskit.arrays import Floats
from anfiskit.learning.additive.axes import NumericAxis, rounded
from anfiskit.learning.additive.search import RuleBase
from anfiskit.learning.additive.terms import CandidateTerms

# A cliff is this many times the standard deviation beside it. A straight slope comes to 3.5.
_SHARPNESS = 6
# It is also this many times the standard deviation of all the residuals, and so worth a rule.
_HEIGHT = 3
_LEAST_ROWS = 10


def cliff_knots(terms: CandidateTerms, y: Floats, rules: RuleBase) -> dict[int, list[float]]:
    """Return, by input, a knot on either side of each jump in its partial residuals."""
    residuals = y - rules.scores
    found: dict[int, list[float]] = {}
    for j, axis in terms.axes.items():
        own = [r for r, premise in enumerate(rules.premises) if {c.input for c in premise} == {j}]
        if not own or not isinstance(axis, NumericAxis):
            continue
        x = terms.columns[j]
        order = np.argsort(x, kind="stable")[: np.count_nonzero(~np.isnan(x))]
        partial = (residuals + rules.adds[own].T @ rules.strengths[own])[:, order]
        window, x = max(_LEAST_ROWS, int(terms.least_rows)), x[order]
        for values, noise in zip(partial, residuals.std(axis=1), strict=True):
            for i in _jumps(x, values, window, noise):
                if not np.isin(x[i - 1 : i + 1], axis.knots).all():
                    gap = float(x[i] - x[i - 1])
                    ends = float(x[i - 1]) + gap / 5, float(x[i]) - gap / 5
                    found.setdefault(j, []).extend(rounded(end, gap / 4.9) for end in ends)
    return found


def _jumps(x: Floats, values: Floats, window: int, noise: float) -> list[int]:
    """List the sorted rows at which the mean of the next `window` leaps from that of the last."""
    if len(x) < 2 * window:
        return []
    box = np.full(window, 1 / window)
    means, squares = (np.convolve(v, box, "valid") for v in (values, values**2))
    variances = (squares - means**2).clip(1e-12)
    steps = np.abs(means[window:] - means[:-window])
    sharpness = steps / np.sqrt((variances[window:] + variances[:-window]) / 2)
    sharpness *= np.diff(x)[window - 1 : len(x) - window] > 0
    is_peak = sharpness == maximum_filter1d(sharpness, 2 * window)
    is_cliff = is_peak & (sharpness > _SHARPNESS) & (steps > _HEIGHT * noise)
    return list(np.flatnonzero(is_cliff) + window)
