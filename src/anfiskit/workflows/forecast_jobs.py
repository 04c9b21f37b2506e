"""Read a table of series once, and set up the forecaster that goes with it."""

import re
from collections.abc import Mapping
from dataclasses import fields, replace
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


def new_forecaster(settings: Mapping[str, Any]) -> ANFISForecaster:
    """Set up a forecaster. A setting of None is left as it is."""
    return ANFISForecaster(**{name: value for name, value in settings.items() if value is not None})


def read_for_new(
    table: pd.DataFrame | SeriesTable, choice: SeriesChoice, settings: Mapping[str, Any]
) -> tuple[SeriesTable, ANFISForecaster, tuple[str, ...]]:
    """Find the series, set up a new forecaster, and say what horizon was chosen for it."""
    forecaster = new_forecaster(settings)
    read = table if isinstance(table, SeriesTable) else forecaster.read(table, choice)
    period = read.panel.period
    if settings.get("horizon") is not None:
        return read, forecaster.set_params(horizon=_periods(settings["horizon"], period)), ()
    forecaster.set_params(horizon=_HORIZONS.get(period.name, 4))
    return read, forecaster, (f"Horizon: {count_of(forecaster.horizon, period.name)}.",)


def read_for_saved(
    model: ANFISForecaster,
    table: pd.DataFrame | SeriesTable,
    choice: SeriesChoice,
    settings: Mapping[str, Any],
) -> SeriesTable:
    """Find the series for a fitted forecaster, in the columns that it knows if they exist."""
    if not isinstance(model, ANFISForecaster):
        raise InputError("That model is not a forecaster. Use it with `predict`.")
    fitted, usual = model.get_params(), ANFISForecaster(horizon=model.horizon).get_params()
    if changed := [k for k, value in settings.items() if value not in (None, fitted[k], usual[k])]:
        saved = joined((Notice("{it}", it=Option(name, fitted[name])) for name in changed), ", ")
        raise InputError(
            "A saved forecaster keeps its settings ({saved}). Fit a new one.", saved=saved
        )
    if isinstance(table, SeriesTable):
        return table
    if (schema := model.schema_) is None:
        return model.read(table, choice)
    given = {each.name: value for each in fields(choice) if (value := getattr(choice, each.name))}
    for part in {"time", "value", "series", "published"} - set(given):
        names = as_names(getattr(schema, part))
        if len(match_labels(table.columns, names)) < len(names):
            given |= {part: None, "settled": False}
    return read_series(table, replace(schema, **given))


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
