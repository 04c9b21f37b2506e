"""What the rules see of each series at each date, and what they are asked to forecast."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError
from anfiskit.forecasting.scales import Scales
from anfiskit.forecasting.smoothing import Pattern, fading_mean, lagged_by, smooth, trailing_mean
from anfiskit.tables.series.panel import Panel, interpolated, with_length
from anfiskit.tables.series.periods import DAY, PAST_YEARS, WEEK

# Each change runs between two lags, in spans, and has a limit as a share of the level.
_CHANGES = {
    "last_change": (0, 1, 0.12),
    "previous_change": (1, 2, 0.12),
    "earlier_change": (2, 4, 0.18),
}
_JUMPS = {"last_change": "last_jump", "previous_change": "previous_jump"}
_LEAST_EXPOSURE = 0.1  # a weekday that reports less of its share than this teaches nothing
_DAYS_FOR_SEASONS = 546  # 18 months
# The share of the smoothed trend that a forecast carries on, before anything is learned.
_TREND_KEPT = 0.85


class Cases(NamedTuple):
    """Forecasts to make or to learn from: a series' row, the origin's column, the steps ahead."""

    series: Ints
    origins: Ints
    steps: Ints

    def take(self, chosen: Bools) -> "Cases":
        """Select some of the cases."""
        return Cases(*(part[chosen] for part in self))


class Features:
    """The inputs of a repaired panel, on the scale of `Scales.roots`.

    Attributes
    ----------
    observed : array of bool, shape (n_series, n_dates)
    counts, adjusted : array, shape (n_series, n_dates)
        With gaps bridged: the counts, and their roots without any weekday or monthly pattern.
    tables : dict of str to array
        The inputs that depend only on the series and the origin.
    cumulative : bool
        If so, the target is the mean over all the steps ahead, from which the total follows.
    """

    def __init__(self, panel: Panel, scales: Scales, *, cumulative: bool) -> None:
        self.panel, self.scales, self.cumulative = panel, scales, cumulative
        self.observed = ~np.isnan(panel.values)
        self.counts = interpolated(scales.counts(panel.values))
        self._damping = 0.94 if panel.period == DAY else 0.8
        cycle, span = panel.period.season, panel.period.span
        self._pattern = Pattern(self.counts, self.observed, cycle) if 1 < cycle <= 12 else None

        rows = np.arange(len(panel.names))[:, None]
        roots = scales.roots(self._adjusted(), rows)
        self.adjusted = roots
        memory = 2 if span > 1 else 1
        level, trend, error = smooth(roots, self._damping, 10 * memory)
        self.tables = {
            "level": level,
            "trend": trend,
            "surprise": roots - level,
            "volatility": fading_mean(np.abs(error), 3 * memory),
        }
        if span > 1:
            # A day's trend is often small beside the day's noise, and then is shrunk.
            doubt = self.tables["volatility"] ** 2 / 3 + np.finfo(float).tiny
            trend *= trend**2 / (trend**2 + doubt)
            roots = scales.roots(trailing_mean(self.counts, span), rows)
            self.tables["week_gap"] = roots - level
        self._roots = roots
        self._add_changes(roots)
        if panel.period.unit == "day":
            angle = 2 * np.pi * DAY.count(panel.dates) / 365.25
            self.tables |= {"year_sine": np.sin(angle), "year_cosine": np.cos(angle)}
        self._add_covariates()

    @cached_property
    def names(self) -> list[str]:
        """The inputs that this much data can support, starting with level and growth."""
        unsupported = set()
        if len(self.panel.names) == 1:
            unsupported |= {*_JUMPS.values(), *(f"shared_{name}" for name in _CHANGES)}
        period = self.panel.period  # months have a pattern of their own
        if period.unit != "day" or len(self.panel.dates) * period.size < _DAYS_FOR_SEASONS:
            unsupported |= {"year_sine", "year_cosine"}
        if period != WEEK or len(self.panel.dates) < 2 * WEEK.season:
            unsupported.add("yearly_change")
        names = dict.fromkeys(["level", "growth", *self.tables, "yearly_change", *self._lagged])
        return [name for name in names if name not in unsupported]

    def inputs(self, cases: Cases, names: list[str]) -> Floats:
        """Return the inputs, shaped (cases, names)."""
        return np.column_stack([self._input(cases, name) for name in names])

    def noise(self, cases: Cases) -> Floats:
        """Return what errors grow with: the level, counting noise, volatility and the trend."""
        level, volatility, trend = self.inputs(cases, ["level", "volatility", "trend"]).T
        counts = self.counts[cases.series, cases.origins]
        counting = 0.25 * ((counts + 1) * self.scales.size[cases.series]) ** -0.25
        noise = np.column_stack([level.clip(0), counting, volatility, np.abs(trend) * cases.steps])
        return np.asarray(noise / np.sqrt(self.exposure(cases).clip(1e-6, 1))[:, None])

    def carried_trend(self, horizon: int) -> float:
        """Return the multiple of the trend that damped growth adds by a horizon."""
        by_step = np.cumsum(self._damping ** np.arange(1, horizon + 1))
        return _TREND_KEPT * float(by_step.mean() if self.cumulative else by_step[-1])

    def forecasts(self, cases: Cases, change: Floats) -> Floats:
        """Add a system's answers to the levels, but go no lower than a count of zero."""
        zero = self.scales.roots(np.zeros(1), cases.series)
        return np.maximum(self._input(cases, "level") + change, zero)

    def factor(self, cases: Cases) -> Floats:
        """Return how each target date's weekday or month stands to an ordinary period."""
        return np.ones(len(cases.steps)) if self._pattern is None else self._pattern.factor(*cases)

    def exposure(self, cases: Cases) -> Floats:
        """Return how many ordinary periods' worth each forecast covers."""
        if not self.cumulative:
            return self.factor(cases)
        if self._pattern is None:
            return cases.steps.astype(float)
        total = np.zeros(len(cases.steps))
        for step in range(1, cases.steps.max(initial=0) + 1):
            total += (step <= cases.steps) * self._pattern.factor(*cases[:2], step)
        return total

    def is_answered(self, cases: Cases) -> Bools:
        """Tell which cases' target dates have come, with a value that says something."""
        ends, n_dates = cases.origins + cases.steps, self.observed.shape[1]
        arrived = (ends < n_dates) & self.observed[cases.series, ends.clip(max=n_dates - 1)]
        return np.asarray(arrived & (self.exposure(cases) > _LEAST_EXPOSURE))

    def outcomes(self, cases: Cases) -> Floats:
        """Return the roots that came to pass."""
        ends = cases.origins + cases.steps
        counts = self.counts[cases.series, ends]
        if self.cumulative:
            counts = _sums(self.counts, cases)
        return self.scales.roots(counts / self.exposure(cases), cases.series)

    def values(self, cases: Cases, roots: Floats, exposure: Floats) -> Floats:
        """Turn roots, shaped (cases, quantiles), into values over so many ordinary periods."""
        series = cases.series[:, None]
        counts = self.scales.from_roots(roots, series) * exposure[:, None]
        return counts * self.scales.unit[series] - self.scales.lift[series]

    def _adjusted(self) -> Floats:
        """Take the weekday pattern out. A day that hardly reports leans on the week's mean."""
        if self._pattern is None:
            return self.counts
        n_series, n_dates = self.counts.shape
        factor = self._pattern.factor(np.arange(n_series)[:, None], np.arange(n_dates), 0)
        lean = 0.3 * np.maximum(1 - factor, 0)
        usual = trailing_mean(self.counts, self._pattern.cycle)
        adjusted = (self.counts + lean * usual) / (factor + lean)
        return interpolated(np.where(self.observed, adjusted, np.nan))

    def _add_changes(self, roots: Floats) -> None:
        """Split each change into what all series share, the series' own part, and any jump.

        A change far from the shared one is more often a quirk of reporting than growth, so it
        gets an input of its own.
        """
        span = self.panel.period.span
        weights = self.observed * self.scales.weights[:, None]
        weights /= np.where(self.observed.any(axis=0), weights.sum(axis=0), 1)

        def earlier(spans: int) -> Floats:
            return lagged_by(roots, spans * span)

        level, growth = np.maximum(roots, earlier(1)), np.zeros(roots.shape)
        for name, (newer, older, limit) in _CHANGES.items():
            change = earlier(newer) - earlier(older)
            shared = (weights * change).sum(axis=0)
            shared += (weights * _squash(change - shared, 3 * limit * level)).sum(axis=0)
            tamed = shared + _squash(change - shared, limit * level)
            self.tables |= {name: tamed, f"shared_{name}": shared}
            if name in _JUMPS:
                self.tables[_JUMPS[name]] = change - tamed
                growth += (tamed + shared) / 4
        self.tables["growth"] = growth

    def _add_covariates(self) -> None:
        """Offer each covariate at the origin and just before; if known, at the target too."""
        self._lagged: dict[str, tuple[Floats, int | None]] = {}
        lags = (1, 2, 3, 4, 5, 6, 7, 14) if self.panel.period == DAY else (1, 2, 3)
        for k, (name, table) in enumerate(self.panel.covariates.items()):
            if name in (*self.tables, "yearly_change"):
                raise InputError(f"The rules have an input called {name}: rename that covariate.")
            known = name in self.panel.known
            standard = (table - self.scales.centres[:, k, None]) * self.scales.gains[:, k, None]
            standard = np.nan_to_num(interpolated(standard))
            self._lagged[name] = standard, 0
            self._lagged |= {f"{name}_{lag}_before": (standard, lag) for lag in lags}
            if known:
                self._lagged[f"{name}_ahead"] = standard, None

    def _yearly_change(self, cases: Cases) -> Floats:
        """Average the change over the same weeks of past years: a sine is too blunt for a peak."""
        starts = cases.origins - WEEK.season * np.arange(1, PAST_YEARS + 1)[:, None]
        ends = starts + cases.steps.clip(max=WEEK.season)  # never past the origin
        seen = (starts >= 0) & self.observed[cases.series, starts.clip(0)]
        change = self._roots[cases.series, ends.clip(0)] - self._roots[cases.series, starts.clip(0)]
        return np.asarray((seen * change).sum(axis=0) / seen.sum(axis=0).clip(1))

    def _input(self, cases: Cases, name: str) -> Floats:
        if name == "yearly_change":
            return self._yearly_change(cases)
        if name in self.tables:
            table = self.tables[name]  # what all series share has one row
            places: Ints = cases.origins + (table.ndim > 1) * table.shape[-1] * cases.series
            return np.asarray(table.take(places))
        table, lag = self._lagged[name]
        if lag is not None:
            return np.asarray(table[cases.series, (cases.origins - lag).clip(0)])
        ends = cases.origins + cases.steps
        table = np.nan_to_num(with_length(table, ends.max(initial=0) + 1))
        if not self.cumulative:
            return np.asarray(table[cases.series, ends])
        return _sums(table, cases) / cases.steps


def _sums(table: Floats, cases: Cases) -> Floats:
    """Add up each case's values from after its origin to its target date."""
    totals = np.cumsum(table, axis=1)
    series, origins, steps = cases
    return np.asarray(totals[series, origins + steps] - totals[series, origins])


def _squash(change: Floats, limit: Floats) -> Floats:
    return limit * np.tanh(change / limit)
