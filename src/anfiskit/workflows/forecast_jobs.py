"""A table of series and a user's options, made ready for a forecaster."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from anfiskit.errors import InputError, count_of, first_few
from anfiskit.forecasting import ANFISForecaster, Panel
from anfiskit.forecasting.tabulation import Columns
from anfiskit.tables.columns.kinds import find_columns, kind_of
from anfiskit.tables.series.layouts import names_a_version
from anfiskit.workflows.series import SeriesChoice, select_series

_HORIZONS = {"day": 14, "month": 3}  # and 4 of any other period


@dataclass(frozen=True, eq=False)
class ForecastJob:
    """A long frame, its columns' parts, the forecaster to use, and how all were arrived at."""

    frame: pd.DataFrame
    columns: Columns
    forecaster: ANFISForecaster
    reported: Panel
    choices: tuple[str, ...]
    notices: tuple[str, ...]

    @classmethod
    def read(
        cls,
        table: pd.DataFrame,
        choice: SeriesChoice,
        settings: Mapping[str, Any],
        past: Sequence[str],
        known: Sequence[str],
        published: str | None,
    ) -> "ForecastJob":
        """Find the series, and set up a new forecaster. A setting of None is left as it is."""
        past, known = (tuple(map(str, find_columns(table, names))) for names in (past, known))
        versions = find_columns(table, [published]) if published else _versions(table, choice)
        if len(versions) > 1:
            raise InputError(f"Name the column of publication dates: {first_few(versions)}.")
        version = str(versions[0]) if versions else None
        keep = [*past, *known, *filter(None, [version])]
        long = select_series(table, replace(choice, keep=keep))
        given = {name: value for name, value in settings.items() if value is not None}
        columns = Columns(long.value, long.time, long.series, version, past, known)
        forecaster, choices = ANFISForecaster(**given), list(long.choices)
        reported = forecaster.prepare(long.frame, **asdict(columns))
        if version and not published:
            choices.append(f"Publication dates: {version}.")
        if "horizon" not in given:
            forecaster.set_params(horizon=_HORIZONS.get(reported.period.name, 4))
            choices.append(f"Horizon: {count_of(forecaster.horizon, reported.period.name)}.")
        return cls(long.frame, columns, forecaster, reported, tuple(choices), long.notices)

    @classmethod
    def read_for(
        cls,
        model: ANFISForecaster,
        table: pd.DataFrame,
        choice: SeriesChoice,
        settings: Mapping[str, Any],
        published: str | None,
    ) -> "ForecastJob":
        """Find the series for a fitted forecaster, in the columns that it knows if they exist."""
        if not isinstance(model, ANFISForecaster):
            raise InputError("That model is not a forecaster. Use it with `predict`.")
        fitted, usual = model.get_params(), ANFISForecaster().get_params()
        changed = [
            name
            for name, value in settings.items()
            if value not in (None, fitted[name], usual[name])
        ]
        if settings.get("horizon") not in (None, model.horizon):
            changed = list(dict.fromkeys(["horizon", *changed]))
        if changed:
            saved = first_few(f"{name}={fitted[name]}" for name in changed)
            raise InputError(f"A saved forecaster keeps its settings ({saved}). Fit a new one.")

        before = model.columns_ or Columns("")
        time, value, series = (
            name if name in table else None for name in (before.time, before.value, before.series)
        )
        choice = replace(
            choice,
            time=choice.time or time,
            value=choice.value or value,
            series=choice.series or list(filter(None, [series])),
        )
        spellings = dict(
            zip(find_columns(table, before.covariates), before.covariates, strict=True)
        )
        job = cls.read(
            table.rename(columns=spellings), choice, fitted, before.past, before.known, published
        )
        model = copy(model)
        model.columns_ = job.columns
        return replace(job, forecaster=model)


def _versions(table: pd.DataFrame, choice: SeriesChoice) -> list[Any]:
    """Find publication dates unasked, or a backtest would see revisions from its future."""
    time = find_columns(table, [choice.time] if choice.time else [])
    named = [name for name in table if names_a_version(name) and name not in time]
    found = [name for name in named if kind_of(table[name]) == "date" and table[name].nunique() > 1]
    if (
        found
        and not time
        and all(kind_of(table[name]) != "date" for name in table if name not in found)
    ):
        return []  # the only dates there are must be the time
    return found
