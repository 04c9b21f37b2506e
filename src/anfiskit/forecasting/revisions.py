"""Values that were published more than once: the latest version, and the revision to expect."""

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.tables.series.panel import Panel

_HALF_LIFE = 6  # in weeks, or in periods if those are longer
# A larger revision, as a log ratio, is a one-off and says little of the next.
_LARGEST = 0.4
# The weight, in revisions seen, of the other series' habit in each series' own.
_POOLING = 4.0


def latest_versions(cells: Ints, issued: Ints, values: Floats, panel: Panel) -> tuple[Ints, Floats]:
    """Return the rows that hold each cell's latest version, and each series' expected revision.

    A row has a cell of the flattened panel, a date of publication and a value. The revision is the
    factor from a value that was the newest when it was published to its latest version.
    """
    order = np.lexsort((issued, cells))
    cells, issued, values = cells[order], issued[order], values[order]
    first = np.flatnonzero(np.diff(cells, prepend=-1))
    last = np.append(first[1:], len(cells)) - 1
    current = order[issued == np.repeat(issued[last], last - first + 1)]

    series, steps = np.divmod(cells[first], len(panel.dates))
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
    return current, np.exp((total + _POOLING * usual) / (seen + _POOLING))
