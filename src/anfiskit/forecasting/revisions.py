"""Values that were published more than once: the revision to expect."""

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.tables.series.panel import Panel

_HALF_LIFE = 6  # in weeks, or in periods if those are longer
# A larger revision, as a log ratio, is a one-off and says little of the next.
_LARGEST = 0.4
# The weight, in revisions seen, of the other series' habit in each series' own.
_POOLING = 4.0


def expected_revision(panel: Panel) -> Floats:
    """Return each series' factor from a value that was the newest to its latest version."""
    if panel.vintages is None:
        return np.ones(len(panel.names))
    series, steps, issued, values = panel.vintages
    first = np.flatnonzero(np.diff(series, prepend=-1) | np.diff(steps, prepend=-1))
    last = np.append(first[1:], len(series)) - 1
    series, steps = series[first], steps[first]
    steps[np.isnan(values[first])] = -1  # a row with no value is no news
    _, publication = np.unique(issued[first], return_inverse=True)
    newest = np.full(publication.max() + 1, -1)
    np.maximum.at(newest, publication, steps)
    age = steps.max() - steps
    telling = (steps == np.maximum.accumulate(newest)[publication]) & (age > 0)
    telling &= (values[first] > 0) & (values[last] > 0)

    change = np.log(values[last[telling]] / values[first[telling]]).clip(-_LARGEST, _LARGEST)
    weight = 0.5 ** (age[telling] / (_HALF_LIFE * panel.period.span))
    n_series = len(panel.names)
    total, seen = (np.bincount(series[telling], w, n_series) for w in (weight * change, weight))
    usual = total.sum() / (seen.sum() + n_series / 2)
    return np.asarray(np.exp((total + _POOLING * usual) / (seen + _POOLING)))
