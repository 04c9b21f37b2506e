"""What the latest values are likely to become, where values are published more than once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.forecasting.repairs import History, is_signed
from anfiskit.forecasting.spread import t_quantiles
from anfiskit.notices import Notice
from anfiskit.tables.series.panel import Panel, interpolated

MAX_BACK = 8  # how many of the latest periods have a nowcast
_HALF_LIFE = 6  # in weeks, or in periods if those are longer
# A larger revision, as a log ratio, is a one-off and says little of the next.
_LARGEST = 0.4
# The weight, in revisions seen, of all the series' revisions in each series' own.
_POOLING = 4.0
# No correction is made if revisions stray from the expected one by this share of it, on average.
_UNSTEADY = 1.0


@dataclass(frozen=True, eq=False)
class Nowcast:
    """The latest values, and their revisions to come. Arrays are (n_series, MAX_BACK), by date.

    Attributes
    ----------
    reported : array
        As they were published, or NaN.
    expected, spread : array
        The log of the factor that the forecast corrects each by, and its mean absolute error.
    """

    reported: Floats
    expected: Floats
    spread: Floats

    @classmethod
    def measure(cls, panel: Panel, history: History, *, cautious: bool = True) -> Self:
        """Learn from a panel's past revisions, for the series and the dates of its `history`.

        Unless `cautious`, the newest value alone is corrected, steady revisions or not.
        """
        rows = np.isin(panel.names, history.panel.names)
        kept = panel.select(rows).until(history.panel.dates[-1])
        reported = np.pad(kept.values, ((0, 0), (MAX_BACK, 0)), constant_values=np.nan)
        expected, spread = np.zeros((2, len(rows), MAX_BACK))
        if kept.vintages and not (panel.cumulative or is_signed(panel)):
            for age, (series, change, weight) in enumerate(_past_revisions(panel), start=1):
                usual = _pooled(series, change, weight, len(rows))
                if not cautious:
                    expected[:, -1] = usual
                    break
                stray = _pooled(series, np.abs(change - usual[series]), weight, len(rows))
                usual *= (1 - (stray / (_UNSTEADY * np.abs(usual) + 1e-12)) ** 2).clip(0)
                expected[:, -age] = usual
                spread[:, -age] = _pooled(series, np.abs(change - usual[series]), weight, len(rows))
        return cls(reported[:, -MAX_BACK:], expected[rows], spread[rows])

    @classmethod
    def unrevised(cls, history: History) -> Self:
        """Take a history's values as reported, and final."""
        values = history.panel.values
        if history.totals is not None:
            added = np.nancumsum(values, axis=1)
            values = history.totals[:, None] + added - added[:, -1:]
        return cls.measure(replace(history.panel, values=values), history)

    def applied_to(self, history: History) -> History:
        """Correct the latest values of a history."""
        panel, factors = history.panel, np.exp(self.expected)
        if (np.abs(factors - 1) < 0.001).all():
            return history
        values = panel.values.copy()
        values[:, -MAX_BACK:] *= factors[:, -values.shape[1] :]
        notice = Notice(
            "The forecast expects the newest values to be revised by {change:+.1%} on average, as "
            "earlier ones were.",
            kind="revisions",
            change=float(factors[:, -1].mean() - 1),
        )
        return replace(history, panel=replace(panel, values=values).noting(notice))

    def quantiles(self, back: int, levels: Floats) -> Floats:
        """Return what the `back` latest values may become, shaped (series, back, levels)."""
        first = MAX_BACK - back
        # On a log scale, the tails of Student's t would be too long.
        multiples = 2 * np.arcsinh(t_quantiles(levels) / 2)
        logs = self.expected[:, first:, None] + self.spread[:, first:, None] * multiples
        return np.asarray(
            np.nan_to_num(interpolated(self.reported))[:, first:, None] * np.exp(logs)
        )


def _past_revisions(panel: Panel) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For values 0, 1, ... periods old, yield series, log ratios to the latest, and weights."""
    assert panel.vintages
    series, columns, issued, values = panel.vintages
    starts = np.diff(series, prepend=-1) | np.diff(columns, prepend=-1) != 0
    first, cells = np.flatnonzero(starts), np.cumsum(starts) - 1
    final = values[np.append(first[1:], len(values)) - 1]
    _, publications = np.unique(issued, return_inverse=True)
    newest = np.full(publications.max() + 1, -1)  # the last date that each publication had
    news = first[~np.isnan(values[first])]
    np.maximum.at(newest, publications[news], columns[news])
    newest, keys = np.maximum.accumulate(newest), cells * len(newest) + publications
    for age in range(MAX_BACK):
        then = columns[first] + age
        publication = np.maximum(newest.searchsorted(then), publications[first])
        known = np.flatnonzero(then < newest[-1])
        known = known[newest[publication[known]] == then[known]]
        early = values[keys.searchsorted(known * len(newest) + publication[known], "right") - 1]
        telling = (early > 0) & (final[known] > 0)
        known, early = known[telling], early[telling]
        weights = 0.5 ** ((newest[-1] - then[known]) / (_HALF_LIFE * panel.period.span))
        yield series[first[known]], np.log(final[known] / early).clip(-_LARGEST, _LARGEST), weights


def _pooled(series: Ints, values: Floats, weights: Floats, n_series: int) -> Floats:
    """Average each series' values, shrunk towards the mean of all, and that towards zero."""
    total, seen = (np.bincount(series, w, n_series) for w in (weights * values, weights))
    usual = total.sum() / (seen.sum() + n_series / 2)
    return np.asarray((total + _POOLING * usual) / (seen + _POOLING))
