"""The forecasts from one origin: their quantiles and paths."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few
from anfiskit.forecasting.anomalies import unstretched
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.general import GeneralRules
from anfiskit.forecasting.members import Member, SteadyLevel, TableRules
from anfiskit.forecasting.paths import ErrorCorrelation
from anfiskit.forecasting.repairs import History
from anfiskit.forecasting.revisions import Nowcast
from anfiskit.forecasting.spread import t_quantiles
from anfiskit.notices import Option
from anfiskit.tables.series.panel import interpolated, with_length
from anfiskit.tables.series.periods import date_text

# Totals and probabilities come from this many paths, or from fewer if the cells would be more.
_PATHS, _FEWEST_PATHS, _MOST_CELLS = 500, 100, 4_000_000
_SHORTFALL = 0.02  # by which the parts that are forecast may miss their total
_WIDTH_BETWEEN, _NARROWEST = (0.5, 0.85), 1e-6  # quantile levels, and the least width in roots
# A revision of the last value changes the growth as well as the level.
_REVISION_CARRIED = 1.5


@dataclass(frozen=True)
class ForecastBatch:
    """Every series' forecasts from a history's last date.

    Arrays are shaped (series, horizons, levels or paths). A series that is late starts from its
    own last value, so it needs more steps to reach the same dates.
    """

    history: History
    features: Features
    table: TableRules
    general: GeneralRules | None
    steady: SteadyLevel | None
    correlation: ErrorCorrelation
    nowcast: Nowcast
    seed: int

    def __post_init__(self) -> None:
        panel = self.history.panel
        dates = panel.period.shift(panel.dates[-1], np.arange(self.shape[1]) + 1)
        for name in panel.known:
            table = with_length(panel.covariates[name], len(panel.dates) + len(dates))
            if (absent := np.isnan(table[:, len(panel.dates) :]) & panel.occurs(dates)).any():
                raise InputError(
                    "{column} is known ahead, but has no value on {dates} for {series}. Give "
                    "those as {option}.",
                    column=name,
                    dates=first_few(map(date_text, dates[absent.any(axis=0)])),
                    series=first_few(np.compress(absent.any(axis=1), panel.names)),
                    option=Option("future"),
                )

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of series and of horizons."""
        return len(self.history.panel.names), len(self.correlation.own)

    @property
    def n_paths(self) -> int:
        """How many paths stand for the whole distribution."""
        return int(np.clip(_MOST_CELLS // np.prod(self.shape), _FEWEST_PATHS, _PATHS))

    @cached_property
    def cases(self) -> Cases:
        """A case for each series and horizon."""
        series, ahead = np.indices(self.shape).reshape(2, -1)
        origins = self.history.last[series]
        return Cases(series, origins, len(self.history.panel.dates) + ahead - origins)

    @cached_property
    def total(self) -> int | None:
        """The row of the series that is the sum of the others, if they are all forecast."""
        panel = self.history.panel
        if not panel.total:
            return None
        row = panel.names.index(panel.total)
        sums = np.nansum(interpolated(self.nowcast.reported), axis=1)
        return row if np.isclose(sums.sum() - sums[row], sums[row], rtol=_SHORTFALL) else None

    def quantiles(self, levels: Floats, back: int = 0) -> Floats:
        """Return the values at each level. A total's are those of its parts' summed paths."""
        if self.total is None:
            return self._own_quantiles(levels, back)
        both = self._own_quantiles(np.r_[levels, _evenly_spaced(self.n_paths)], back)
        values, ordered = np.split(both, [len(levels)], axis=-1)
        values[self.total] = np.quantile(self._dealt(ordered)[self.total], levels, axis=1).T
        return values

    def paths(self, n_paths: int, back: int = 0) -> Floats:
        """Deal evenly spaced quantiles out to paths, so that the two agree."""
        return self._dealt(self._own_quantiles(_evenly_spaced(n_paths), back))

    def summed(self, values: Floats) -> Floats:
        """Make the total's row, if there is one, the sum of the other rows."""
        if self.total is not None:
            values[self.total] = np.delete(values, self.total, axis=0).sum(axis=0)
        return values

    def roots(self, levels: Floats, without: Collection[str] = ()) -> Floats:
        """Average the members' quantiles, shaped (cases, levels), and widen them for revisions."""
        cases, wanted = self.cases, np.r_[_WIDTH_BETWEEN, levels]
        roots = self.table.quantiles(cases, wanted, without)
        others: tuple[Member | None, ...] = self.general, self.steady
        for member in filter(None, others):
            own = member.quantiles(cases, wanted, without)
            theirs, ours = (np.maximum(q[:, 1] - q[:, 0], _NARROWEST) for q in (roots, own))
            roots += member.weight(cases, np.log(theirs / ours))[:, None] * (own - roots)
        if self.general:
            roots = self.general.tempered(cases, roots[:, :1], roots)
        median, roots = roots[:, :1], roots[:, len(_WIDTH_BETWEEN) :]
        if not (spread := self.nowcast.spread[self.cases.series, -1:]).any():
            return roots
        revision = _REVISION_CARRIED * median * spread / 4 * t_quantiles(levels)
        widened: Floats = median + np.sign(levels - 0.5) * np.hypot(roots - median, revision)
        return widened.clip(0)

    def values(self, roots: Floats, exposure: Floats | None = None) -> Floats:
        """Turn roots into values, by default over each case's own exposure."""
        exposure = self.features.exposure(self.cases) if exposure is None else exposure
        values = self.features.values(self.cases, roots, exposure).reshape(*self.shape, -1)
        if (totals := self.history.totals) is None:
            return self._bounded(unstretched(values, self.history.panel.maximum))
        return self._bounded(totals[:, None, None] + np.maximum.accumulate(values, axis=1))

    def _dealt(self, ordered: Floats) -> Floats:
        paths, back = np.empty(ordered.shape), ordered.shape[1] - self.shape[1]
        scores = self.correlation.draw(len(paths), ordered.shape[2], back, self.seed)
        np.put_along_axis(paths, scores.argsort(), ordered, axis=-1)
        if self.history.totals is not None:
            paths[:, back:] = np.maximum.accumulate(paths[:, back:], axis=1)
        return self._bounded(self.summed(paths))

    def _own_quantiles(self, levels: Floats, back: int) -> Floats:
        latest = self._bounded(self.nowcast.quantiles(back, levels))
        return np.concatenate([latest, self.values(self.roots(levels))], axis=1)

    def _bounded(self, values: Floats) -> Floats:
        maximum = self.history.panel.maximum
        return values if maximum is None else np.minimum(values, maximum)


def _evenly_spaced(n_levels: int) -> Floats:
    return (np.arange(n_levels) + 0.5) / n_levels
