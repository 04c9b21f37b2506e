"""Forecast or backtest the series in a table."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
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
from anfiskit.formats.hub import Hub
from anfiskit.tables.columns.kinds import labels
from anfiskit.tables.series.panel import TooShortError
from anfiskit.workflows.forecast_jobs import ForecastJob
from anfiskit.workflows.headlines import headline, summarize_outlook
from anfiskit.workflows.series import SeriesChoice

Progress = Callable[[int, int], None]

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
    submission : DataFrame or None
        The forecasts in a hub's layout.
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
    submission: pd.DataFrame | None = None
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
    table: pd.DataFrame,
    choice: SeriesChoice | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    past: Sequence[str] = (),
    known: Sequence[str] = (),
    published: str | None = None,
    quantiles: Iterable[float] | None = None,
    model: ANFISForecaster | None = None,
    hub: Hub | None = None,
    explain: bool = False,
    report: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> ForecastResult:
    """Find the series in a table, and forecast them.

    Parameters
    ----------
    table : DataFrame
    choice : SeriesChoice, optional
    settings : dict, optional
        Keywords of `ANFISForecaster`. The default horizon is 14 days, 4 weeks or 3 months.
    past, known, published
        As for `ANFISForecaster.fit`. A column whose name says so is taken for `published` unasked.
    quantiles : iterable of float, optional
    model : ANFISForecaster, optional
        A fitted forecaster, to use as it is.
    hub : Hub, optional
        Also lay the forecasts out as a submission.
    explain : bool
        Add the `reason` for each forecast: its strongest rules, in words.
    report : bool
        Also run a short backtest, and explain the forecasts.
    n_jobs, progress
        As for `backtest`.
    """
    levels = quantile_levels(DEFAULT_QUANTILES if quantiles is None else quantiles)
    choice, settings = choice or SeriesChoice(), dict(settings or {})
    if hub is not None:
        choice = _by_location(table, choice)
        if settings.get("horizon") is None and model is None:
            settings["horizon"] = hub.horizon
    if model is None:
        job = ForecastJob.read(table, choice, settings, past, known, published)
        model = job.forecaster.fit(job.frame, **asdict(job.columns), progress=progress)
        data = None
    else:
        job = ForecastJob.read_for(model, table, choice, settings, published)
        model, data = job.forecaster, job.frame

    every_level = np.r_[levels, HUB_LEVELS, hub.levels if hub else ()]
    forecasts = model.predict(data, quantiles=every_level)
    reported, repaired = job.reported, model.repaired(job.frame)
    counts = bool((np.nan_to_num(reported.values) % 1 == 0).all())
    outlook = summarize_outlook(forecasts, repaired, job.columns.value, counts=counts)
    result = ForecastResult(
        model=model,
        value=job.columns.value,
        forecast=_at_levels(forecasts, levels),
        fan=_at_levels(forecasts, HUB_LEVELS),
        history=_side_by_side(reported, repaired),
        outlook=outlook,
        headline=tuple(headline(outlook, totals=repaired.cumulative)),
        choices=job.choices,
        notices=(*job.notices, *(model.notices_ if data is None else repaired.notices)),
    )
    if hub is not None:
        # Some hubs ask for counts as whole numbers, and none refuses them.
        submission = replace(hub, whole=hub.whole or counts).submission(forecasts)
        said = f"Hub target: {hub.target}, for {submission[hub.round_column].iloc[0]}."
        result = replace(result, submission=submission, choices=(*result.choices, said))
    with warnings.catch_warnings(action="ignore", category=AnfisWarning):  # all given above
        if explain:
            reasons = model.explain(data)["reason"]
            result = replace(result, forecast=result.forecast.assign(reason=reasons))
        if report:
            shares = model.rule_shares(job.frame, only=list(outlook["series"][:_REPORT_SERIES]))
            result = replace(result, reasons=model.explain(data), rule_shares=shares)
            result = _with_backtest(result, job, n_jobs, progress)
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
    outside = read_forecasts(rivals, target=target)
    choice = choice or SeriesChoice()
    if names := {name for rival in outside.values() for name in set(rival.get("series", ()))}:
        choice = _by_location(table, choice, names)
    job = ForecastJob.read(table, choice, settings or {}, past, known, published)
    result = backtest(job.forecaster, job.frame, **asdict(job.columns), rivals=outside, **options)
    return BacktestResult(result, job.columns.value, job.choices, (*job.notices, *result.notices))


def _by_location(
    table: pd.DataFrame, choice: SeriesChoice, names: set[str] | None = None
) -> SeriesChoice:
    """Name series by a hub's location codes, in a table that may have the places' names too."""
    column = next((name for name in table if str(name).casefold() == "location"), None)
    if choice.series or column is None or (names and names.isdisjoint(labels(table[column]))):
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
    result: ForecastResult, job: ForecastJob, n_jobs: int | None, progress: Progress | None
) -> ForecastResult:
    delay = 0
    if job.columns.published is not None:  # forecasts wait as long as the promptest report took
        wait = (job.frame[job.columns.published] - job.frame[job.columns.time]).min()
        delay = max(int(getattr(wait, "days", wait)), 0)
    try:
        found = backtest(
            job.forecaster,
            job.frame,
            **asdict(job.columns),
            delay=delay,
            origins=_REPORT_ORIGINS,
            n_jobs=n_jobs,
            progress=progress,
        )
    except TooShortError:
        verdict = "There is too little history to test these forecasts against a baseline."
        return replace(result, headline=(*result.headline, verdict))
    return replace(result, backtest=found, headline=(*result.headline, found.verdict))
