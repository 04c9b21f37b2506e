"""Forecasts as data frames: a row for each series and date, and a column for each quantile."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few
from anfiskit.tables.series.panel import Panel

_DIGITS = 10


def quantile_levels(levels: Iterable[float]) -> Floats:
    """Sort quantile levels, and rid them of repeats and of rounding noise.

    >>> quantile_levels([0.85, 0.05 * 3]).tolist()
    [0.15, 0.85]
    """
    try:
        rounded = np.unique(np.round(np.fromiter(levels, float), _DIGITS))
    except (TypeError, ValueError):
        raise InputError(
            f"The quantile levels must be a list of numbers, not {levels!r}."
        ) from None
    if (outside := ~((rounded > 0) & (rounded < 1))).any():
        wrong = first_few(f"{level:g}" for level in rounded[outside])
        raise InputError(f"A quantile level must lie between 0 and 1, such as 0.975, not {wrong}.")
    return rounded


def quantile_column(level: float) -> str:
    """Name the column of a quantile level.

    >>> quantile_column(0.05 * 3)
    'q0.15'
    """
    return f"q{np.format_float_positional(level, precision=_DIGITS, trim='-')}"


def quantile_columns(values: Floats, levels: Floats) -> dict[str, Floats]:
    """Name the median and the quantiles after it, which lie along the last axis."""
    names = ["forecast", *map(quantile_column, levels)]
    return dict(zip(names, np.moveaxis(values, -1, 0), strict=True))


def dated_rows(panel: Panel, columns: Mapping[str, Any], back: int = 0) -> pd.DataFrame:
    """Lay out arrays shaped (series, back + horizons), less any weekdays that never occur."""
    horizons = np.arange(next(iter(columns.values())).shape[1]) + 1 - back
    dates = panel.period.shift(panel.dates[-1], horizons)
    series, ahead = np.nonzero(np.tile(panel.occurs(dates), (len(panel.names), 1)))
    rows = {
        "series": np.array(panel.names, object)[series],
        "origin": panel.dates[-1],
        "date": dates[ahead],
        "horizon": horizons[ahead],
    }
    values = {name: cells[series, ahead] for name, cells in columns.items()}
    return pd.DataFrame(rows | values, copy=False)
