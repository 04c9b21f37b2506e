"""Compare a new table's numbers with the range that a model was trained on."""

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.notices import Notice

# New rows often pass the training extremes a little: by up to this share of the span.
_MARGIN = 0.05
_FAR_RATIO = 3
_MIN_ROWS = 5


def outside_range(values: Floats, low: float, high: float) -> Bools:
    """Mark the values that are clearly outside a range, or under half of a positive low end.

    >>> outside_range(np.array([5.0, 38, 405, 500, np.nan]), 40, 400).tolist()
    [True, False, False, True, False]
    """
    least, most = widened(low, high)
    return (values < least) | (values > most)


def widened(low: float, high: float) -> tuple[float, float]:
    """Return the ends beyond which a value is outside a range."""
    margin = _MARGIN * (high - low)
    return max(low - margin, low / 2) if low >= 0 else low - margin, high + margin


def mostly_far(name: str, values: Floats, low: float, high: float) -> Notice | None:
    """Give the likely cause if most known values are a span, or three times, beyond the range."""
    known, span = values[~np.isnan(values)], high - low
    far = (known < low - span) | (known > high + span)
    if low > 0:
        far |= known < low / _FAR_RATIO
    if len(known) < _MIN_ROWS or span == 0 or far.mean() <= 0.5:
        return None
    typical = float(np.median(known[far]))
    if low <= typical / 100 <= high <= 1:
        cause = "It seems to be in percent, where training had fractions."
    elif low <= typical * 100 <= high <= 100 and typical <= 1:
        cause = "It seems to hold fractions, where training had percent."
    elif np.ptp(known[far]) == 0:
        cause = "That may be a code for missing."
    else:
        cause = "It may be in other units, or be another column."
    return Notice(
        "{column} is about {typical:.3g} in most rows, but was from {low:g} to {high:g} in "
        "training. {cause}",
        kind="far_from_training",
        changes_answer=True,
        column=name,
        typical=typical,
        low=low,
        high=high,
        cause=cause,
    )
