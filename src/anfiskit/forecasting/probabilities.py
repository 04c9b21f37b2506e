"""The chance of a rise, of a fall, of having peaked and of passing a threshold, from paths."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few
from anfiskit.forecasting.anomalies import unstretched
from anfiskit.forecasting.batch import ForecastBatch
from anfiskit.forecasting.features import Cases
from anfiskit.forecasting.frames import dated_rows
from anfiskit.forecasting.smoothing import trailing_mean
from anfiskit.notices import Option
from anfiskit.tables.series.panel import interpolated

_LIKELY = 0.75
_WAVE = 13  # the spans within which a high counts as this wave's peak


def probabilities(batch: ForecastBatch, above: float | Mapping[str, float] | None) -> pd.DataFrame:
    """Tabulate what `ANFISForecaster.probability` describes."""
    panel, totals = batch.history.panel, batch.history.totals
    span, paths = panel.period.span, batch.paths(batch.n_paths)
    past = unstretched(interpolated(panel.values), panel.maximum) * panel.occurs(panel.dates)
    new = paths
    if totals is not None:
        new = np.diff(paths, axis=1, prepend=np.repeat(totals[:, None, None], paths.shape[2], 2))
    else:  # a doubtful value or an expected revision must not move what a rise is measured from
        reported = batch.nowcast.reported[:, -span:]
        past[:, -span:] = np.where(np.isnan(reported), past[:, -span:], reported)
    dates = panel.period.shift(panel.dates[-1], np.arange(batch.shape[1]) + 1)
    occurs = panel.occurs(dates)[:, None]
    latest = past[:, -span:]
    # From no cases at all, a fraction of a case is no rise.
    are_counts = np.nan_to_num(panel.values % 1).max(axis=1) == 0
    idle = are_counts & (np.abs(latest).max(axis=1) == 0)
    new = np.where(idle[:, None, None], new.round(), new)
    rise = _change(new * occurs, latest)
    beyond_noise = _change(new * occurs, _smoothed(batch) * panel.occurs(panel.dates[-span:]))
    high = trailing_mean(past, span)[:, -_WAVE * span :].max(axis=1)
    margin = 1e-6 * np.abs(latest).max(axis=1)[:, None, None]  # for a series that never moves
    passes = rise > (high - latest.mean(axis=1))[:, None, None] + margin
    likely = [
        (np.minimum(sign * rise, sign * beyond_noise) > margin).mean(axis=2) >= _LIKELY
        for sign in (1, -1)
    ]
    columns = {
        "rise": (rise > margin).mean(axis=2),
        "fall": (rise < -margin).mean(axis=2),
        "direction": np.select(likely, ["rise", "fall"], "unclear"),
        "peaked": 1 - np.maximum.accumulate(passes, axis=1).mean(axis=2),
    }
    if above is not None:
        over = (paths > _thresholds(above, panel.names)[:, None, None]) & occurs
        columns["above"] = over.mean(axis=2)
        columns["above_by"] = np.maximum.accumulate(over, axis=1).mean(axis=2)
    return dated_rows(panel, columns)


def _change(paths: Floats, latest: Floats) -> Floats:
    """Return the mean of the span that ends at each horizon, less that of the `latest` span."""
    span = latest.shape[1]
    whole = np.concatenate([np.repeat(latest[:, :, None], paths.shape[2], 2), paths], axis=1)
    return np.asarray(np.cumsum(whole[:, span:] - whole[:, :-span], axis=1) / span)


def _smoothed(batch: ForecastBatch) -> Floats:
    """Return the latest span as it would be without its noise."""
    features, panel = batch.features, batch.history.panel
    series, back = np.indices((batch.shape[0], panel.period.span)).reshape(2, -1)
    now = Cases(series, batch.history.last[series], np.ones(len(series), np.int64))
    level = features.inputs(now, ["level"])
    if steady := batch.steady:
        level += steady.steadiness[series, None] * (steady.quantiles(now, np.array([0.5])) - level)
    factors = features.factor(now._replace(steps=back + 1 - panel.period.span))
    values = features.values(now, level, factors).reshape(batch.shape[0], -1)
    return unstretched(values, panel.maximum)


def _thresholds(above: float | Mapping[str, float], names: tuple[str, ...]) -> Floats:
    given = pd.to_numeric(pd.Series(above, names), errors="coerce")
    if given.isna().any():
        raise InputError(
            "{option} must be a number, or a number for each series. There is none for {series}.",
            option=Option("above"),
            series=first_few(np.compress(given.isna(), names)),
        )
    return np.asarray(given, float)
