"""Forecasts with intervals for one series or thousands, from rules that a person can read."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from anfiskit.display import DisplayedWhenFitted
from anfiskit.errors import DataWarning, InputError, first_few
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.horizons import DEFAULT_RULES, GRIDS, Lessons
from anfiskit.forecasting.outlook import Outlook, antecedents
from anfiskit.forecasting.repairs import History, is_signed, repair, require_agreement
from anfiskit.forecasting.scales import Scales
from anfiskit.forecasting.spread import quantile_column, quantile_levels
from anfiskit.learning import FitOptions
from anfiskit.tables.series.panel import MAX_HORIZON, Panel, interpolated, latest
from anfiskit.tables.series.schema import SeriesChoice, SeriesSchema
from anfiskit.tables.series.tabulation import SeriesTable, read_series, with_future

DEFAULT_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
_TUNING_ITERATIONS = 20


class ANFISForecaster(DisplayedWhenFitted, BaseEstimator):
    """Forecast dated series, with quantiles, by one fuzzy system for each horizon.

    All series share the systems. Their rules test a series' level and growth, and each concludes
    a linear model of the change to come. Faults in reporting are mended by stated rules, each with
    a `DataWarning`. With little history, the forecast falls back towards damped growth.

    Parameters
    ----------
    horizon : int
        How many periods ahead.
    every : str, optional
        Sum days into whole periods: "week" (to Saturday), "week-sun" and so on, or "month".
    cumulative : bool or "auto"
        Whether the values are running totals. These are modelled through their increments, and
        forecast as totals that never fall.
    increments : bool
        The values are running totals, but forecast what each period adds.
    duplicates : {"error", "sum", "mean", "max", "min", "count"}
        How to combine the rows of one series and date. "count" takes each row as one case.
    absent : {"auto", "zero", "missing"}
        What an absent value is. "auto" takes it as zero among small counts that never hold a zero.
    maximum : float, optional
        The most that a value can be. By default a share's name sets it, to 100 or 1.
    total : str or None
        The series that is the sum of the others. "auto" recognises one.
    n_rules : int or "auto"
        The size of the grid of level by growth. 1 leaves the linear part alone.
    solver : str or optimiser
        "auto" keeps the terms where they are placed. "lm", "hybrid", "lbfgs" or an optimiser
        such as "rsa" tunes them.
    max_iter : int or "auto"
        The solver's epochs or generations.
    population : int
        An optimiser's population.
    random_state : int

    Attributes
    ----------
    systems_ : tuple of FuzzySystem
        From horizon 1. Each answers with the change in level, on the scale of fourth roots.
    schema_ : SeriesSchema
        How the table was read, and how newer data will be.
    period_ : Period
    cumulative_ : bool
        Whether the forecasts are of running totals.
    series_ : tuple of str
        The series that are forecast.
    stopped_ : dict of str to str
        The series that have stopped reporting, with the date of each one's last report.
    notices_ : tuple of str
        Everything that was repaired, reinterpreted or left out.

    Examples
    --------
    >>> weeks = pd.date_range("2024-01-06", periods=12, freq="7D")
    >>> cases = pd.Series([9, 14, 12, 20, 31, 28, 45, 61, 58, 80, 97, 120], weeks, name="new")
    >>> forecast = ANFISForecaster(horizon=2).fit(cases).predict(quantiles=[0.1, 0.9])
    >>> forecast.columns.tolist()
    ['series', 'origin', 'date', 'horizon', 'forecast', 'q0.1', 'q0.9']
    >>> bool(forecast["forecast"].between(120, 200).all())
    True
    """

    def __init__(
        self,
        horizon: int = 4,
        *,
        every: str | None = None,
        cumulative: bool | Literal["auto"] = "auto",
        increments: bool = False,
        duplicates: str = "error",
        absent: str = "auto",
        maximum: float | None = None,
        total: str | None = "auto",
        n_rules: int | Literal["auto"] = "auto",
        solver: Any = "auto",
        max_iter: int | Literal["auto"] = "auto",
        population: int = 25,
        random_state: int = 0,
    ) -> None:
        self.horizon = horizon
        self.every = every
        self.cumulative = cumulative
        self.increments = increments
        self.duplicates = duplicates
        self.absent = absent
        self.maximum = maximum
        self.total = total
        self.n_rules = n_rules
        self.solver = solver
        self.max_iter = max_iter
        self.population = population
        self.random_state = random_state

    def fit(
        self, data: Any, *, progress: Callable[[int, int], None] | None = None, **choice: Any
    ) -> Self:
        """Learn the rules and the spread of their errors.

        Parameters
        ----------
        data : data frame, pandas series, array or Panel
            A frame is in any layout that the command line reads, with its rows in any order.
        progress : callable, optional
            Called with the number of horizons done, and of all.
        **choice
            Where the series are, as far as that is not plain: `time`, `value`, `series`,
            `published`, the covariates `past` and `known`, and the rest of `SeriesChoice`.
        """
        n_rules, options = self._checked_settings()
        panel = data if isinstance(data, Panel) else self.prepare(data, **choice)
        signed = is_signed(panel)
        history = _announced(repair(panel, signed=signed))
        scales = Scales.measure(history.panel, signed=signed)
        features = Features(history.panel, scales, cumulative=panel.cumulative)
        lessons = Lessons.gather(features, self.random_state or 0)
        options, learned = replace(options, partition=lessons.grid(n_rules)), []
        for horizon in range(1, self.horizon + 1):
            learned.append(lessons.learn(horizon, options))
            if progress:
                progress(horizon, self.horizon)

        self.systems_, self.spreads_ = zip(*learned, strict=True)
        self.schema_, self.signed_, self.scales_ = panel.schema, signed, scales
        self.recent_, self.series_ = history.recent(), history.panel.names
        self.period_, self.cumulative_ = panel.period, panel.cumulative
        self.stopped_, self.notices_ = history.stopped, history.panel.notices
        return self

    def predict(
        self,
        data: Any = None,
        *,
        quantiles: Iterable[float] = DEFAULT_QUANTILES,
        future: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Forecast every series that is still reporting.

        Parameters
        ----------
        data : optional
            The history to date, laid out as for `fit`, to forecast from without refitting.
        quantiles : list of float
            Any levels between 0 and 1. Quantiles never cross, and are not negative for counts.
        future : data frame, optional
            The dates ahead with their known-ahead covariates, by series or for all alike.

        Returns
        -------
        data frame
            `series`, `origin`, `date`, `horizon` (1 is the next period), `forecast` (the median),
            and a column such as `q0.025` for each level.
        """
        levels, outlook = quantile_levels(quantiles), self._outlook(data, future)
        values = outlook.quantiles(self.spreads_, np.r_[0.5, levels])
        table = pd.DataFrame(values, columns=["forecast", *map(quantile_column, levels)])
        return outlook.occurring(table)

    def explain(
        self, data: Any = None, *, future: pd.DataFrame | None = None, top: int = 2
    ) -> pd.DataFrame:
        """Say which rules drive each forecast of `predict`.

        After `forecast` come the strongest `rule` (from 1), its `share` of the firing strength,
        and the `reason`: the `top` rules in words, as in "level is high and growth is falling".
        """
        outlook = self._outlook(data, future)
        reasons = outlook.reasons(top)
        reasons.insert(0, "forecast", outlook.quantiles(self.spreads_, np.array([0.5])))
        return outlook.occurring(reasons)

    def inputs(
        self, data: Any, *, horizon: int = 1, only: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return a horizon's inputs, indexed by series and date, for all series or `only` some."""
        history = self._history(data)
        _require_whole("horizon", horizon, 1, len(self.systems_))
        features = Features(history.panel, self._scales(history), cumulative=self.cumulative_)
        panel = history.panel
        wanted = np.isin(panel.names, panel.names if only is None else only)
        series, origins = np.nonzero(features.observed & wanted[:, None])
        names = [variable.name for variable in self.systems_[horizon - 1].inputs]
        X = features.inputs(Cases(series, origins, np.full(len(series), horizon)), names)
        index = pd.MultiIndex.from_frame(panel.select(wanted).to_frame()[["series", "date"]])
        return pd.DataFrame(X, index, names)

    def rule_shares(
        self, data: Any, *, horizon: int = 1, only: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Say which rule was in charge at each date: `rule`, its `share` and its `antecedent`."""
        inputs, system = self.inputs(data, horizon=horizon, only=only), self.systems_[horizon - 1]
        shares = system.strengths(inputs)
        strongest = shares.argmax(axis=1)
        words = np.array(antecedents(system), object)[strongest]
        rows = inputs.index.to_frame(index=False)
        return rows.assign(rule=strongest + 1, share=shares.max(axis=1), antecedent=words)

    def read(self, data: Any, choice: SeriesChoice) -> SeriesTable:
        """Read a table by these settings, once, for use as of now or of any earlier date."""
        return read_series(data, SeriesSchema.of(choice, self.get_params()))

    def prepare(self, data: Any, **choice: Any) -> Panel:
        """Lay data out as `fit` would, with no repair: the truth that forecasts are scored on."""
        return self.read(data, SeriesChoice(**choice)).panel

    def repaired(self, data: Any) -> Panel:
        """Return the history as the model sees it, with gaps bridged; totals as they came."""
        panel = self._panel(data)
        mended = self._history(panel).panel
        if self.cumulative_:
            totals = panel.select(np.isin(panel.names, mended.names)).until(mended.dates[-1])
            mended = replace(totals, notices=mended.notices)
        begun = latest(~np.isnan(mended.values)) >= 0
        return replace(mended, values=np.where(begun, interpolated(mended.values), np.nan))

    def _checked_settings(self) -> tuple[int, FitOptions]:
        _require_whole("horizon", self.horizon, 1, MAX_HORIZON)
        n_rules = DEFAULT_RULES if self.n_rules == "auto" else self.n_rules
        if n_rules not in GRIDS:
            raise InputError(f"n_rules must be one of {first_few(GRIDS, 20)}, not {n_rules!r}.")
        max_iter = self.max_iter
        if max_iter == "auto":
            max_iter = 0 if self.solver == "auto" else _TUNING_ITERATIONS
        _require_whole("max_iter", max_iter, 0, 1_000_000)
        _require_whole("random_state", self.random_state or 0, 0, 2**32 - 1)
        return n_rules, FitOptions(
            solver=self.solver, max_iter=max_iter, population=self.population
        )

    def _schema(self) -> SeriesSchema:
        if self.schema_ is None:
            raise InputError("This forecaster was fitted to a Panel, so give it one from prepare.")
        return self.schema_

    def _panel(self, data: Any) -> Panel:
        """Read newer data as the fitted data was read."""
        check_is_fitted(self)
        panel = data if isinstance(data, Panel) else read_series(data, self._schema()).panel
        if panel.period.name != self.period_.name:
            raise InputError(
                f"The forecaster was fitted to values by the {self.period_.name}, but these come "
                f"by the {panel.period.name}."
            )
        return replace(panel, cumulative=self.cumulative_)

    def _history(self, data: Any) -> History:
        return repair(self._panel(data), signed=self.signed_)

    def _scales(self, history: History) -> Scales:
        own = Scales.measure(history.panel, signed=self.signed_)
        return own.overruled_by(self.scales_, history.panel.values)

    def _outlook(self, data: Any, future: pd.DataFrame | None) -> Outlook:
        check_is_fitted(self)
        history, scales = self.recent_, self.scales_
        if data is not None:
            history = _announced(self._history(data))
            require_agreement(history.panel, self.recent_.panel)
            history, scales = history.recent(), self._scales(history)
        if future is not None:
            if not history.panel.known:
                raise InputError("future is for known-ahead covariates, and fit was given none.")
            panel = with_future(history.panel, future, self._schema())
            history = replace(history, panel=panel)
        return Outlook(history, scales, self.systems_)


def _announced(history: History) -> History:
    for notice in history.panel.notices:
        warnings.warn(notice, DataWarning, stacklevel=3)
    return history


def _require_whole(name: str, number: object, least: int, most: int) -> None:
    if not isinstance(number, Integral) or not least <= int(number) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {number!r}.")
