"""Forecast or backtest the series in a table."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.display import Displayed
from anfiskit.errors import AnfisWarning, DataWarning
from anfiskit.files import PathLike
from anfiskit.forecasting import ANFISForecaster, Backtest, backtest
from anfiskit.forecasting.forecaster import DEFAULT_QUANTILES
from anfiskit.forecasting.frames import quantile_column, quantile_levels
from anfiskit.forecasting.origins import Archive
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.formats.forecasts import read_forecasts
from anfiskit.model_selection.parallel import Progress
from anfiskit.notices import as_notice
from anfiskit.tables.columns.kinds import labels
from anfiskit.tables.series.panel import TooShortError
from anfiskit.tables.series.schema import SeriesChoice, as_names
from anfiskit.tables.series.tabulation import SeriesTable
from anfiskit.tables.spelling import fold
from anfiskit.workflows.forecast_jobs import new_forecaster, read_for
from anfiskit.workflows.headlines import Narrator, measure_and_title
from anfiskit.workflows.outlooks import (
    SUM,
    compare_previous,
    summarize_outlook,
    threshold_levels,
    with_sum,
)
from anfiskit.workflows.places import describe_places

# A report's backtest covers the latest year, with as many origins as about 100 fitted horizons buy.
_REPORT_ORIGINS, _REPORT_FITS = (10, 26), 104
# Hundreds of series give as many scores from fewer origins.
_REPORT_FORECASTS = 6_000
_REPORT_PERIODS = {"day": 365, "week": 52}
_UNTESTED = "There is too little history to test these forecasts against a baseline."


@dataclass(frozen=True, eq=False)
class ForecastResult(Displayed):
    """Forecasts, and all that a report says about them.

    Attributes
    ----------
    model : ANFISForecaster
    value, title : str
        The column that is forecast, and the report's title.
    counts : bool
        Whether the values are whole numbers.
    forecast, fan : DataFrame
        The forecasts with the quantiles that were asked for, and with all 23 of the hubs'.
    history : DataFrame
        Series, date, the value `reported`, and the `value` that the model saw after repairs.
    outlook : DataFrame
        A row for each series: the total or the largest, and then the rest by concern. It has the
        `name`; the `latest` value as reported and its `change`; the furthest `date`, `forecast`
        and 95% interval (`lower`, `upper`); the `direction` and the chances of a `rise` and a
        `fall`; the `rate` per 100,000; and a `sentence` that says where it is heading.
    thresholds : DataFrame
        Series, `level`, whether it is `passed`, and the `chance` of passing or staying above it.
    previous : DataFrame or None
        How the previous forecast did, and what has moved since.
    headline : tuple of str
        A report's opening sentences.
    choices, notices : tuple of str
        What was inferred, and what was repaired or left out.
    backtest, reasons : Backtest, DataFrame, or None
        For a report: a short backtest, if there is history enough, and why each forecast is so.
    """

    model: ANFISForecaster
    value: str
    title: str
    counts: bool
    forecast: pd.DataFrame
    fan: pd.DataFrame
    history: pd.DataFrame
    outlook: pd.DataFrame
    thresholds: pd.DataFrame
    previous: pd.DataFrame | None
    headline: tuple[str, ...]
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    backtest: Backtest | None = None
    reasons: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class BacktestResult(Displayed):
    """A backtest, its column and what that measures, what was inferred, and series' names."""

    backtest: Backtest
    value: str
    measure: str
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    names: dict[str, str]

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
    quantiles: Iterable[float] | None = None,
    model: ANFISForecaster | None = None,
    explain: bool = False,
    report: bool = False,
    title: str | None = None,
    places: pd.DataFrame | PathLike | None = None,
    threshold: float | str | Sequence[float | str] = (),
    previous: pd.DataFrame | PathLike | None = None,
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
    quantiles : iterable of float, optional
    model : ANFISForecaster, optional
        A fitted forecaster, to use as it is.
    explain : bool
        Add the `reason` for each forecast: what moves it from the latest value, in words.
    report : bool
        Also run a short backtest, explain the forecasts, and add up counts that have no total.
    title : str, optional
        By default it names the data's target or column.
    places : DataFrame or path, optional
        A column of the series' codes, one of names, and perhaps `population`.
    threshold : number, str or a list of them
        Levels whose chance of being passed is wanted: 5000, "Texas=400" or "3/100k".
    previous : DataFrame or path, optional
        An earlier forecast of these series, as this gave it or as a hub's submission.
    n_jobs, progress
        As for `backtest`.
    """
    levels = quantile_levels(DEFAULT_QUANTILES if quantiles is None else quantiles)
    choice, settings = choice or SeriesChoice(), settings or {}
    read = table if isinstance(table, SeriesTable) else read_for(table, choice, settings, model)
    data = None if model is None else read.panel
    model, chosen = new_forecaster(settings, read.panel.period) if model is None else (model, ())
    measure, own_title = measure_and_title(read)
    facts = describe_places(read.panel.names, read.details, places)
    if summed := with_sum(read.panel, measure) if report else None:
        facts.loc[SUM] = SUM, facts["population"].sum(skipna=False)
    lines = [threshold_levels(typed, facts) for typed in as_names(threshold)]
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        if data is None:
            model.fit(read.panel, progress=progress)
        forecasts = model.predict(data, quantiles=np.r_[levels, HUB_LEVELS])
    for warning in caught or ():
        warnings.warn(warning.message, stacklevel=2)

    def described(method: Callable[..., pd.DataFrame], **options: Any) -> pd.DataFrame:
        more = [method(summed, **options).loc[lambda rows: rows["series"] == SUM]] if summed else []
        return pd.concat([method(data, **options), *more], ignore_index=True)

    with warnings.catch_warnings(action="ignore", category=AnfisWarning):  # all given above
        fan = described(model.predict, quantiles=HUB_LEVELS) if summed else forecasts
        fan, panel = _at_levels(fan, HUB_LEVELS), summed or read.panel
        repaired = model.repaired(panel)
        panel = panel.select(np.isin(panel.names, repaired.names))
        reported = panel.until(fan["origin"].iloc[0])
        outlook, thresholds = summarize_outlook(
            partial(described, model.probability), fan, reported, facts, lines
        )
        reasons = described(model.explain) if explain or report else None
        tested = _short_backtest(model, read, n_jobs, progress) if report else None

    narrator = Narrator(measure, reported.period, reported.cumulative, reported.is_whole)
    outlook["name"] = outlook["name"].mask(outlook["name"] == read.value, "")
    outlook["sentence"] = [narrator.sentence(row) for row in outlook.to_dict("records")]
    headline = narrator.opening(outlook, thresholds)
    if previous is not None:
        previous = compare_previous(_earlier(previous, read), fan, reported, outlook)
        headline.append(narrator.since(previous))
    headline += [tested.verdict if tested else _UNTESTED] * report
    forecast = _at_levels(forecasts, levels)
    if explain and reasons is not None:
        forecast = forecast.assign(reason=reasons["reason"])
    history = panel.to_frame().rename(columns={"value": "reported"})
    return ForecastResult(
        model=model,
        value=read.value,
        title=title or own_title,
        counts=reported.is_whole,
        forecast=forecast,
        fan=fan,
        history=history.merge(repaired.to_frame(), how="outer", on=["series", "date"]),
        outlook=outlook,
        thresholds=thresholds,
        previous=previous,
        headline=tuple(filter(None, headline)),
        choices=read.choices + chosen,
        notices=tuple(as_notice(w.message) for w in caught or () if w.category is DataWarning),
        backtest=tested,
        reasons=reasons,
    )


def backtest_table(
    table: pd.DataFrame,
    choice: SeriesChoice | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    rivals: Sequence[PathLike] = (),
    places: pd.DataFrame | PathLike | None = None,
    **options: Any,
) -> BacktestResult:
    """Find the series in a table, and backtest forecasts of them.

    `rivals` are as for `read_forecasts`, and further options are those of `backtest`.
    The rest are as for `forecast_table`.
    """
    choice = choice or SeriesChoice()
    outside = read_forecasts(rivals, target=choice.target)
    codes = {name for rival in outside.values() for name in set(rival.get("series", ()))}
    coded = [n for n in table if fold(n) == "location" and codes & set(labels(table[n]).unique())]
    choice = replace(choice, series=choice.series or coded)  # and not by the places' names
    read = read_for(table, choice, settings or {})
    forecaster, chosen = new_forecaster(settings or {}, read.panel.period)
    names = describe_places(read.panel.names, read.details, places)["name"].to_dict()
    result = backtest(forecaster, read, rivals=outside, **options)
    measure, _ = measure_and_title(read)
    return BacktestResult(result, read.value, measure, read.choices + chosen, result.notices, names)


def _at_levels(forecasts: pd.DataFrame, levels: Iterable[float]) -> pd.DataFrame:
    return forecasts[
        ["series", "origin", "date", "horizon", "forecast", *map(quantile_column, levels)]
    ]


def _earlier(previous: pd.DataFrame | PathLike, read: SeriesTable) -> pd.DataFrame:
    if isinstance(previous, pd.DataFrame):
        return previous
    found = list(read_forecasts(previous, target=read.schema.target).values())
    return pd.concat(found, ignore_index=True)


def _short_backtest(
    model: ANFISForecaster, read: SeriesTable, n_jobs: int | None, progress: Progress | None
) -> Backtest | None:
    """Backtest the latest year, from origins that knew a history like today's."""
    panel, length = read.panel, len(read.panel.dates)
    pool = np.arange(
        max(length - 1 - _REPORT_PERIODS.get(panel.period.name, length), length // 2 - 1, 0), length
    )
    if read.published is not None:
        pool = Archive(read).mature(pool)
    affordable = min(_REPORT_FITS // model.horizon, _REPORT_FORECASTS // len(panel.names))
    count = int(np.clip(affordable, *_REPORT_ORIGINS))
    try:
        start = panel.dates[pool[0]]
        return backtest(model, read, origins=count, start=start, n_jobs=n_jobs, progress=progress)
    except TooShortError:
        return None
