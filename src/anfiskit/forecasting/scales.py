"""One scale for all series, so that a small place and a large one teach the same rules."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats, Ints
from anfiskit.tables.series.panel import Panel, interpolated

# Values that go negative are lifted this many ranges above zero, where a root is nearly straight.
_LIFT = 5
_ROUND_OFF = 1e-9  # what a count of zero can come back from its root as


@dataclass(frozen=True, eq=False)
class Scales:
    """For each series, ``count = (value + lift) / unit`` and ``root = ((count + ½) / size) ** ¼``.

    Attributes
    ----------
    names : tuple of str
    lift, unit : array, shape (n_series,)
        0 and 1 for real counts. Other values get a unit in which they vary about as counts do.
    size : array, shape (n_series,)
        Four times the mean count, so that a root of 1 is a high wave.
    centres, gains : array, shape (n_series, n_covariates)
        A covariate is standardised as ``(value - centre) * gain``.
    """

    names: tuple[str, ...]
    lift: Floats
    unit: Floats
    size: Floats
    centres: Floats
    gains: Floats

    @classmethod
    def measure(cls, panel: Panel, *, signed: bool) -> "Scales":
        """Take the scales from a repaired panel."""
        values = panel.values
        low, high = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
        lift = signed * (_LIFT * np.where(high > low, high - low, 1) - low)
        values = values + lift[:, None]
        mean = np.nanmean(values, axis=1)
        # Repairs leave fractions among counts, so a fair share of whole numbers is enough.
        whole = (values % 1 == 0).sum() > (values % 1 > 0).sum() + 0.9 * (values == 0).sum()
        unit = np.ones(len(values))
        if signed or not whole:
            step = np.abs(np.diff(interpolated(values), axis=1)).mean(axis=1)
            least = np.where(values > 0, values, np.inf).min(axis=1)
            unit = np.minimum(least, (step / 2) ** 2 / np.where(mean > 0, mean, 1))
            unit = np.where(mean > 0, np.maximum(unit, 1e-12 * mean), 1)
        past = [interpolated(table[:, : len(panel.dates)]) for table in panel.covariates.values()]
        tables = np.nan_to_num(np.reshape(past, (len(past), *values.shape)))
        centres, spreads = tables.mean(axis=2).T, tables.std(axis=2).T
        spreads[spreads <= 1e-12 * np.abs(centres)] = np.inf
        return cls(panel.names, lift, unit, 4 * mean / unit + 0.5, centres, 1 / spreads)

    @property
    def weights(self) -> Floats:
        """Each series' weight in learning: the square root of its size, as large ones are surer."""
        return np.sqrt(self.size * self.unit)

    def overruled_by(self, fitted: "Scales", values: Floats) -> "Scales":
        """Take the fitted scales for the series that have them, and that they still lift to 0."""
        rows = pd.Index(fitted.names).get_indexer(self.names)
        holds = (rows >= 0) & (np.nanmin(values, axis=1) + fitted.lift[rows] >= 0)
        rows = np.where(holds, rows, len(fitted.names) + np.arange(len(rows)))
        arrays = (
            np.concatenate([theirs, ours])[rows]
            for theirs, ours in zip(fitted._arrays(), self._arrays(), strict=True)
        )
        return Scales(self.names, *arrays)

    def counts(self, values: Floats) -> Floats:
        """Restate a table of values as counts."""
        return np.maximum((values + self.lift[:, None]) / self.unit[:, None], 0)

    def roots(self, counts: Floats, series: Ints) -> Floats:
        """Put counts on the common scale."""
        return np.sqrt(np.sqrt((counts + 0.5) / self.size[series]))

    def from_roots(self, roots: Floats, series: Ints) -> Floats:
        """Undo `roots`, with no count below zero."""
        counts = np.square(np.square(roots)) * self.size[series] - 0.5
        return np.where(counts < _ROUND_OFF, 0.0, counts)

    def _arrays(self) -> tuple[Floats, ...]:
        return self.lift, self.unit, self.size, self.centres, self.gains
