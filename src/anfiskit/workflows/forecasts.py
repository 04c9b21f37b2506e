"""Forecast or backtest the series in a table."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.display import Displayed
from anfiskit.errors import AnfisWarning
from anfiskit.files import PathLike
from anfiskit.forecasting import ANFISForecaster, Backtest, Panel, backtest
from anfiskit.forecasting.forecaster import DEFAULT_QUANTILES
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.forecasting.spread import quantile_column, quantile_levels
from anfiskit.formats.forecasts import read_forecasts
from anfiskit.model_selection.parallel import Progress
from anfiskit.tables.columns.kinds import labels
from anfiskit.tables.series.panel import TooShortError
from anfiskit.tables.series.schema import SeriesChoice
from anfiskit.tables.series.tabulation import SeriesTable
from anfiskit.workflows.forecast_jobs import read_for_new, read_for_saved
from anfiskit.workflows.headlines import headline, summarize_outlook

_REPORT_ORIGINS = 10
_REPORT_SERIES = 12


@dataclass(frozen=True, eq=False)
class ForecastResult(Displayed):
    """Forecasts, and all that a report says about them.

    Attributes
    ----------
    model : ANFISForecaster
    value : str
        The name of what is forecast.
    forecast, fan : DataFrame
        The forecasts with the quantiles that were asked for, and with all 23 of the hubs'.
    history : DataFrame
        Series, date, the value `reported`, and the `value` that the model saw after repairs.
    outlook : DataFrame
        A row for each series, largest first: its `latest` value; the furthest `date`, `forecast`
        and 95% interval (`lower`, `upper`); the `direction`; and a `sentence` that says all this.
    headline : tuple of str
        A report's opening sentences.
    choices, notices : tuple of str
        What was inferred, and what was repaired or left out.
    backtest, reasons, rule_shares : Backtest, DataFrame, DataFrame, or None
        For a report: a short backtest, if there is history enough; the rules behind each forecast;
        and the rule in charge of the largest series over time.
    """

    model: ANFISForecaster
    value: str
    forecast: pd.DataFrame
    fan: pd.DataFrame
    history: pd.DataFrame
    outlook: pd.DataFrame
    headline: tuple[str, ...]
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    backtest: Backtest | None = None
    reasons: pd.DataFrame | None = None
    rule_shares: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class BacktestResult(Displayed):
    """A backtest, the name of what was forecast, what was inferred and what was repaired."""

    backtest: Backtest
    value: str
    choices: tuple[str, ...]
    notices: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The scores overall, by horizon and by series. "all" stands for no one of them."""
        result = self.backtest
        parts = [
            part.assign(**{key: "all" for key in ("series", "horizon") if key not in part})
            for part in (result.scores, result.by_horizon, result.by_series)
        ]
        return pd.concat(parts, ignore_index=True)[
            ["model", "series", "horizon", *result.scores.columns[1:]]
        ]


def forecast_table(
    table: pd.DataFrame | SeriesTable,
    choice: SeriesChoice | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    past: Sequence[str] = (),
    known: Sequence[str] = (),
    published: str | None = None,
    quantiles: Iterable[float] | None = None,
    model: ANFISForecaster | None = None,
    explain: bool = False,
    report: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> ForecastResult:
    """Find the series in a table, and forecast them.

    Parameters
    ----------
    table : DataFrame, or what `ANFISForecaster.read` made of one
    choice : SeriesChoice, optional
    settings : dict, optional
        Keywords of `ANFISForecaster`. The horizon may be a span such as "2 weeks", and is by
        default 14 days, 4 weeks or 3 months.
    past, known, published
        In place of those of `choice`.
    quantiles : iterable of float, optional
    model : ANFISForecaster, optional
        A fitted forecaster, to use as it is.
    explain : bool
        Add the `reason` for each forecast: its strongest rules, in words.
    report : bool
        Also run a short backtest, and explain the forecasts.
    n_jobs, progress
        As for `backtest`.
    """
    levels = quantile_levels(DEFAULT_QUANTILES if quantiles is None else quantiles)
    choice, settings = _with_columns(choice, past, known, published), dict(settings or {})
    if model is None:
        read, model = read_for_new(table, choice, settings)
        model.fit(read.panel, progress=progress)
        data = None
    else:
        read = read_for_saved(model, table, choice, settings)
        data = read.panel

    every_level = np.r_[levels, HUB_LEVELS]
    forecasts = model.predict(data, quantiles=every_level)
    reported, repaired = read.panel, model.repaired(read.panel)
    counts = bool((np.nan_to_num(reported.values) % 1 == 0).all())
    outlook = summarize_outlook(forecasts, repaired, read.value, counts=counts)
    result = ForecastResult(
        model=model,
        value=read.value,
        forecast=_at_levels(forecasts, levels),
        fan=_at_levels(forecasts, HUB_LEVELS),
        history=_side_by_side(reported, repaired),
        outlook=outlook,
        headline=tuple(headline(outlook, totals=repaired.cumulative)),
        choices=read.choices,
        notices=repaired.notices,
    )
    with warnings.catch_warnings(action="ignore", category=AnfisWarning):  # all given above
        if explain:
            reasons = model.explain(data)["reason"]
            result = replace(result, forecast=result.forecast.assign(reason=reasons))
        if report:
            shares = model.rule_shares(reported, only=list(outlook["series"][:_REPORT_SERIES]))
            result = replace(result, reasons=model.explain(data), rule_shares=shares)
            result = _with_backtest(result, read, n_jobs, progress)
    return result


def backtest_table(
    table: pd.DataFrame,
    choice: SeriesChoice | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    past: Sequence[str] = (),
    known: Sequence[str] = (),
    published: str | None = None,
    rivals: Sequence[PathLike] = (),
    target: str | None = None,
    **options: Any,
) -> BacktestResult:
    """Find the series in a table, and backtest forecasts of them.

    `rivals` and `target` are as for `read_forecasts`, and further options are those of `backtest`.
    The rest are as for `forecast_table`.
    """
    choice = _with_columns(choice, past, known, published)
    choice = replace(choice, target=target or choice.target)
    outside = read_forecasts(rivals, target=choice.target)
    if names := {name for rival in outside.values() for name in set(rival.get("series", ()))}:
        choice = _by_location(table, choice, names)
    read, forecaster = read_for_new(table, choice, settings or {})
    result = backtest(forecaster, read, rivals=outside, **options)
    return BacktestResult(result, read.value, read.choices, result.notices)


def _with_columns(
    choice: SeriesChoice | None, past: Sequence[str], known: Sequence[str], published: str | None
) -> SeriesChoice:
    given: dict[str, Any] = {"past": past, "known": known, "published": published}
    return replace(choice or SeriesChoice(), **{k: names for k, names in given.items() if names})


def _by_location(table: pd.DataFrame, choice: SeriesChoice, names: set[str]) -> SeriesChoice:
    """Name series by a hub's location codes, in a table that may have the places' names too."""
    column = next((name for name in table if str(name).casefold() == "location"), None)
    if choice.series or column is None or names.isdisjoint(labels(table[column])):
        return choice
    return replace(choice, series=[column])


def _at_levels(forecasts: pd.DataFrame, levels: Iterable[float]) -> pd.DataFrame:
    return forecasts[
        ["series", "origin", "date", "horizon", "forecast", *map(quantile_column, levels)]
    ]


def _side_by_side(reported: Panel, repaired: Panel) -> pd.DataFrame:
    rows = reported.select(np.isin(reported.names, repaired.names)).to_frame()
    return rows.rename(columns={"value": "reported"}).merge(
        repaired.to_frame(), how="outer", on=["series", "date"]
    )


def _with_backtest(
    result: ForecastResult, read: SeriesTable, n_jobs: int | None, progress: Progress | None
) -> ForecastResult:
    delay = 0
    if read.published is not None:  # forecasts wait as long as the promptest report took
        wait = (read.published - read.times).min()
        delay = max(int(getattr(wait, "days", wait)), 0)
    try:
        found = backtest(
            result.model,
            read,
            delay=delay,
            origins=_REPORT_ORIGINS,
            n_jobs=n_jobs,
            progress=progress,
        )
    except TooShortError:
        verdict = "There is too little history to test these forecasts against a baseline."
        return replace(result, headline=(*result.headline, verdict))
    return replace(result, backtest=found, headline=(*result.headline, found.verdict))
