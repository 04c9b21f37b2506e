"""Read a table of series once, and set up the forecaster that goes with it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from anfiskit.errors import InputError, count_of
from anfiskit.forecasting import ANFISForecaster, Period
from anfiskit.notices import Notice, Option, joined
from anfiskit.tables.frames import match_labels
from anfiskit.tables.series.periods import PERIOD_NAMES
from anfiskit.tables.series.schema import SeriesChoice, as_names
from anfiskit.tables.series.tabulation import SeriesTable, read_series

_HORIZONS = {"day": 14, "month": 3}  # and 4 of any other period
_SPANS = {name: span for span, name in PERIOD_NAMES.items()}


def read_for(
    table: pd.DataFrame,
    choice: SeriesChoice,
    settings: Mapping[str, Any],
    model: ANFISForecaster | None = None,
) -> SeriesTable:
    """Find the series: by a new forecaster's settings, or in the columns that a `model` knows."""
    if model is None:
        return _unfitted(settings).read(table, choice)
    if not isinstance(model, ANFISForecaster):
        raise InputError("That model is not a forecaster. Use it with `predict`.")
    fitted, usual = model.get_params(), ANFISForecaster(horizon=model.horizon).get_params()
    if changed := [k for k, value in settings.items() if value not in (None, fitted[k], usual[k])]:
        saved = joined((Notice("{it}", it=Option(name, fitted[name])) for name in changed), ", ")
        template = "A saved forecaster keeps its settings ({saved}). Fit a new one."
        raise InputError(template, saved=saved)
    if (schema := model.schema_) is None:
        return model.read(table, choice)
    given = {name: value for name, value in vars(choice).items() if value}
    for part in {"time", "value", "series", "published"} - set(given):
        names = as_names(getattr(schema, part))
        if len(match_labels(table.columns, names)) < len(names):
            given |= {part: None, "settled": False}
    return read_series(table, replace(schema, **given))


def new_forecaster(
    settings: Mapping[str, Any], period: Period
) -> tuple[ANFISForecaster, tuple[str, ...]]:
    """Set up a forecaster for values of this period, and say what horizon was chosen, if any."""
    if settings.get("horizon") is not None:
        return _unfitted({**settings, "horizon": _periods(settings["horizon"], period)}), ()
    horizon = _HORIZONS.get(period.name, 4)
    said = f"Horizon: {count_of(horizon, period.name)}."
    return _unfitted({**settings, "horizon": horizon}), (said,)


def _unfitted(settings: Mapping[str, Any]) -> ANFISForecaster:
    return ANFISForecaster(**{name: value for name, value in settings.items() if value is not None})


def _periods(horizon: Any, period: Period) -> Any:
    """Count the periods in a span such as "2 weeks". A number is one already."""
    if not isinstance(horizon, str):
        return horizon
    if found := re.fullmatch(rf"\s*(\d+)\s*({'|'.join(_SPANS)})?s?\s*", horizon.casefold()):
        unit, size = _SPANS.get(found[2], (period.unit, period.size))
        count, rest = divmod(int(found[1]) * size, period.size)
        if unit == period.unit and not rest:
            return count
    raise InputError(
        "The values come by the {period}, so {option} must count those, and {given} does not.",
        period=period.name,
        option=Option("horizon"),
        given=horizon,
    )
