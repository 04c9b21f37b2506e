"""Naive forecasts with quantiles, which any model should beat.

All are random walks whose steps are the series' own past changes, pooled with their negatives, as
in the baseline of the CDC's FluSight hub.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, suggest
from anfiskit.forecasting.frames import dated_rows, quantile_columns, quantile_levels
from anfiskit.forecasting.repairs import is_signed
from anfiskit.tables.series.panel import Panel, increments, interpolated

BASELINES = ("flat", "drift", "seasonal")
# FluSight's script shuffles 100,000 steps at random. Dealing them out along a Fibonacci lattice
# pairs large and small ones evenly, so that far fewer paths give nearly the same quantiles.
N_PATHS = 610
LATTICE = (np.arange(N_PATHS) * 377 + 188) % N_PATHS
BLOCK_CELLS = 2**21  # paths are held for this many series x steps x paths at a time


@runtime_checkable
class Forecaster(Protocol):
    """What `backtest` needs of a forecaster. The baselines and `ANFISForecaster` are such."""

    horizon: int

    def fit(self, panel: Panel, /) -> Self:
        """Learn from all that was known at an origin, which is the panel's last date."""

    def predict(self, *, quantiles: Iterable[float]) -> pd.DataFrame:
        """Return `series`, `origin`, `date`, `forecast` and a column such as `q0.5` per level."""


@dataclass
class NaiveForecaster:
    """One of the `BASELINES`, on the values as they were reported."""

    horizon: int = 4
    kind: str = "flat"

    def fit(self, panel: Panel) -> Self:
        """Keep the series that have a value."""
        if self.kind not in BASELINES:
            raise InputError(f"There is no baseline {self.kind}: {suggest(self.kind, BASELINES)}")
        self._panel = panel.select(np.isfinite(panel.values).sum(axis=1) > 0)
        return self

    def predict(self, *, quantiles: Iterable[float]) -> pd.DataFrame:
        """See `Forecaster`."""
        levels = quantile_levels(quantiles)
        reach = self._panel.reach(self.horizon)
        values = naive_quantiles(self._panel, self.kind, reach, np.r_[0.5, levels])
        return dated_rows(self._panel, quantile_columns(values, levels))


def naive_quantiles(panel: Panel, kind: str, horizon: int, levels: Floats) -> Floats:
    """Forecast series that each have a value, shaped (series, horizons, levels).

    Running totals walk on their increments, since a total that stops rising is too easy to beat.
    A series that is late starts from its last report, and so takes more steps. The quantiles of
    whole numbers are rounded away from the median.
    """
    values, lag = panel.values, panel.period.season if kind == "seasonal" else 1
    floor = -np.inf if is_signed(panel) else 0.0  # a negative count is a correction
    quantiles = np.empty((len(values), horizon, len(levels)))
    lateness = np.isfinite(values)[:, ::-1].argmax(axis=1)
    for late in np.unique(lateness):
        rows, steps = np.flatnonzero(lateness == late), horizon + late
        n_blocks = min(len(rows), 1 + len(rows) * steps * N_PATHS // BLOCK_CELLS)
        for block in np.array_split(rows, n_blocks):
            reported = values[block, : values.shape[1] - late]
            new = increments(reported) if panel.cumulative else reported
            paths = _paths(new.clip(min=floor), steps, lag, kind == "drift", floor)
            if panel.cumulative:
                paths = reported[:, -1:] + paths.cumsum(axis=0)
            ordered = np.sort(paths[late:]).transpose(1, 0, 2)
            quantiles[block] = _between(ordered, (levels * N_PATHS - 0.5).clip(0, N_PATHS - 1))

    counts = (np.nan_to_num(values) % 1 == 0).all(axis=1)
    exact = quantiles[counts].round(6)  # or a median of 7.000000001 would be rounded up to 8
    quantiles[counts] = np.where(levels < 0.5, np.floor(exact), np.ceil(exact))
    return quantiles


def _paths(values: Floats, steps: int, lag: int, drift: bool, floor: float) -> Floats:
    """Return possible futures, as (steps, n_series, N_PATHS)."""
    changes = values[:, lag:] - values[:, :-lag]
    slope = np.zeros((len(values), 1))
    if drift:
        slope[:, 0] = np.nansum(changes, axis=1) / np.isfinite(changes).sum(axis=1).clip(min=1)
    shocks = slope + _symmetric_quantiles(changes - slope)[:, LATTICE]
    last_season = np.nan_to_num(interpolated(values)[:, -lag:])

    paths = np.empty((steps, len(values), N_PATHS))
    centers = np.empty((steps, len(values), 1))
    for step in range(steps):
        centers[step] = last_season[:, [step % lag]] + slope * (1 + step // lag)
        if step < lag:
            paths[step] = np.maximum(last_season[:, [step]] + shocks, floor)
        else:
            np.put_along_axis(paths[step], paths[step - lag].argsort(), shocks, axis=1)
            paths[step] += paths[step - lag]
    # The floor on the first step lifts later medians, so the paths are moved back down.
    paths[lag:] += centers[lag:] - _between(np.sort(paths[lag:]), np.array([(N_PATHS - 1) / 2]))
    return np.asarray(np.maximum(paths, floor))


def _symmetric_quantiles(changes: Floats) -> Floats:
    """Pool each row with its negative, and return N_PATHS evenly spaced quantiles of the pool."""
    pooled = np.sort(np.hstack([changes, -changes, np.full((len(changes), 1), np.nan)]))
    last = (np.isfinite(pooled).sum(axis=1, keepdims=True) - 1).clip(min=0)  # NaN sorts last
    return np.nan_to_num(_between(pooled, last * (np.arange(N_PATHS) + 0.5) / N_PATHS))


def _between(ordered: Floats, ranks: Floats) -> Floats:
    """Interpolate at fractional ranks along the last axis: np.quantile, without its slow search."""
    ranks = np.array(ranks, ndmin=ordered.ndim)
    down, up = ranks.astype(np.int64), np.ceil(ranks).astype(np.int64)
    below, above = (np.take_along_axis(ordered, places, axis=-1) for places in (down, up))
    return np.asarray(below + (ranks - down) * (above - below))
