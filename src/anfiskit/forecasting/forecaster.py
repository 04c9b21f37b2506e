"""Forecasts with intervals for one series or thousands, from rules that a person can read."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from anfiskit.display import DisplayedWhenFitted
from anfiskit.errors import DataWarning, InputError, first_few, require_whole
from anfiskit.forecasting import general
from anfiskit.forecasting.anomalies import conditioned
from anfiskit.forecasting.batch import ForecastBatch
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.frames import dated_rows, quantile_columns, quantile_levels
from anfiskit.forecasting.grid import DEFAULT_RULES, GRIDS, evaluate, input_names
from anfiskit.forecasting.horizons import TrainingSet
from anfiskit.forecasting.members import SteadyLevel, TableRules
from anfiskit.forecasting.paths import ErrorCorrelation
from anfiskit.forecasting.probabilities import probabilities
from anfiskit.forecasting.reasons import reasons
from anfiskit.forecasting.repairs import History, is_signed, repair, require_agreement
from anfiskit.forecasting.revisions import MAX_BACK, Nowcast
from anfiskit.forecasting.scales import Scales
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.text import antecedent_text
from anfiskit.notices import Option
from anfiskit.tables.series.panel import MAX_HORIZON, Panel, interpolated, latest
from anfiskit.tables.series.periods import WEEK
from anfiskit.tables.series.schema import SeriesChoice, SeriesSchema
from anfiskit.tables.series.tabulation import SeriesTable, read_series, with_future

DEFAULT_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
_TUNING_ITERATIONS = 20
_MOST_SAMPLED = 30_000_000  # rows


class ANFISForecaster(DisplayedWhenFitted, BaseEstimator):
    """Forecast dated series, with quantiles, by a blend of fuzzy rules.

    One member is learned from the table: a system for each horizon, which all series share. For
    weekly series another is the general rules, learned once from past outbreaks. They count for
    more, the shorter the history. Faults in reporting are repaired, each with a `DataWarning`.

    Parameters
    ----------
    horizon : int
        How many periods ahead. Without weekends in the data, it reaches Monday from a Friday.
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
        The table's rules, from horizon 1. Each gives the change in level, in fourth roots.
    general_rules_ : tuple of FuzzySystem
        The general rules for the change and for the size of its error, if they apply.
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

    # A file of format version 1 has none of these: its one member is the table's rules.
    general_rules_: tuple[FuzzySystem, ...] = ()
    correlation_: ErrorCorrelation | None = None
    nowcast_: Nowcast | None = None
    n_periods_, relative_error_ = 0, 1.0
    blended_ = False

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
        n_rules, tuning = self._checked_settings()
        panel = data if isinstance(data, Panel) else self.prepare(data, **choice)
        signed = is_signed(panel)
        history = repair(panel, signed=signed)
        nowcast = Nowcast.measure(panel, history)
        history = nowcast.applied_to(history)
        seen = _announced(conditioned(history, signed=signed)).panel
        scales = Scales.measure(seen, signed=signed)
        features = Features(seen, scales, cumulative=panel.cumulative)
        training = TrainingSet(features, n_rules, self.random_state or 0)
        reach, learned = seen.reach(self.horizon), []
        for horizon in range(1, reach + 1):
            learned.append(training.learn(horizon, tuning))
            if progress:
                progress(horizon, reach)

        self.systems_, self.spreads_, errors, relative_errors = zip(*learned, strict=True)
        self.correlation_ = ErrorCorrelation.fit(
            np.column_stack(errors), training.cases.origins, training.weights
        )
        weekly = panel.period == WEEK and not signed
        self.general_rules_ = general.shipped_rules(general.FOLDER) if weekly else ()
        self.nowcast_, self.blended_ = nowcast, True
        self.n_periods_ = int(features.observed.any(axis=0).sum())
        self.relative_error_ = float(np.mean(relative_errors))
        self.schema_, self.signed_, self.scales_ = panel.schema, signed, scales
        self.recent_, self.series_ = history.recent(), history.panel.names
        self.period_, self.cumulative_ = panel.period, panel.cumulative
        self.stopped_, self.notices_ = history.stopped, seen.notices
        return self

    def predict(
        self,
        data: Any = None,
        *,
        quantiles: Iterable[float] = DEFAULT_QUANTILES,
        future: pd.DataFrame | None = None,
        back: int = 0,
        mean: bool = False,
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
        back : int
            Also give so many of the latest dates, as horizons 0 and below: what their reported
            values may be revised to.
        mean : bool
            Add the column `mean`.

        Returns
        -------
        data frame
            `series`, `origin`, `date`, `horizon` (1 is the next period), `forecast` (the median),
            and a column such as `q0.025` for each level.
        """
        require_whole("back", back, 0, MAX_BACK)
        levels, batch = quantile_levels(quantiles), self._batch(data, future)
        columns = quantile_columns(batch.quantiles(np.r_[0.5, levels], back), levels)
        if mean:
            columns["mean"] = batch.paths(batch.n_paths, back).mean(axis=-1)
        return dated_rows(batch.history.panel, columns, back)

    def sample(
        self, n: int = 200, data: Any = None, *, future: pd.DataFrame | None = None, back: int = 0
    ) -> pd.DataFrame:
        """Draw `n` whole paths, correlated over horizons and series as past errors were.

        At each horizon they have the quantiles of `predict`, and a total is the sum of its parts
        in each. The columns are `series`, `date`, `horizon`, `sample` (from 1) and `value`.
        """
        require_whole("back", back, 0, MAX_BACK)
        batch = self._batch(data, future)
        require_whole("n", n, 1, max(_MOST_SAMPLED // int(np.prod(batch.shape)), 1))
        paths = batch.paths(n, back)
        places = np.arange(paths.size // n).reshape(len(paths), -1)
        rows = dated_rows(batch.history.panel, {"place": places}, back).drop(columns="origin")
        values = paths.reshape(-1, n)[rows.pop("place")].ravel()
        table = rows.loc[rows.index.repeat(n)].reset_index(drop=True)
        return table.assign(sample=np.tile(np.arange(1, n + 1), len(rows)), value=values)

    def probability(
        self,
        data: Any = None,
        *,
        above: float | Mapping[str, float] | None = None,
        future: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Give each row of `predict` the chances of what may happen, from whole paths.

        Days are judged by the week that they end, and running totals by what they add. Only
        `above` takes the values as they are.

        Returns
        -------
        data frame
            `rise` and `fall` are the chances of ending above and below the latest value.
            `direction` names one that is 75% likely even allowing for that value's noise, or is
            "unclear". `peaked` is the chance that nothing up to that date passes the high of the
            last 13 weeks or longer periods. Given a threshold, or one for each series, `above` is
            the chance of being over it on the date, and `above_by` at any time up to then.
        """
        return probabilities(self._batch(data, future), above)

    def explain(
        self, data: Any = None, *, future: pd.DataFrame | None = None, top: int | None = None
    ) -> pd.DataFrame:
        """Say why each forecast of `predict` differs from the latest value.

        Returns
        -------
        data frame
            The `forecast`, the `latest` value as reported, and the `change` as a fraction of it.
            A column for each of `reasons.REASONS` has its part of that change, and `reason` words
            the `top` ones. Fractions are NaN where the latest value is 0 or values can be
            negative. Last come the table's strongest `rule` (from 1) and its `share`.
        """
        batch, system = self._batch(data, future), self.systems_[0]
        _, shares = evaluate(system, batch.features.inputs(batch.cases, input_names(system)))
        shares = shares.reshape(*batch.shape, -1)
        rules = {"rule": shares.argmax(axis=-1) + 1, "share": shares.max(axis=-1)}
        return dated_rows(batch.history.panel, reasons(batch, top) | rules)

    def inputs(
        self, data: Any, *, horizon: int = 1, only: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return a horizon's inputs, indexed by series and date, for all series or `only` some."""
        panel = self._conditioned(self._corrected(self._panel(data))[0]).panel
        require_whole("horizon", horizon, 1, len(self.systems_))
        features = Features(panel, self._scales(panel), cumulative=self.cumulative_)
        wanted = np.isin(panel.names, panel.names if only is None else only)
        series, origins = np.nonzero(features.observed & wanted[:, None])
        names = input_names(self.systems_[horizon - 1])
        X = features.inputs(Cases(series, origins, np.full(len(series), horizon)), names)
        index = pd.MultiIndex.from_frame(panel.select(wanted).to_frame()[["series", "date"]])
        return pd.DataFrame(X, index, names)

    def rule_shares(
        self, data: Any, *, horizon: int = 1, only: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Say which rule was in charge at each date: `rule`, its `share` and its `antecedent`."""
        inputs, system = self.inputs(data, horizon=horizon, only=only), self.systems_[horizon - 1]
        _, shares = evaluate(system, inputs.to_numpy())
        strongest = shares.argmax(axis=1)
        words = np.array([antecedent_text(system, r) for r in range(system.n_rules)], object)
        rows = inputs.index.to_frame(index=False)
        return rows.assign(
            rule=strongest + 1, share=shares.max(axis=1), antecedent=words[strongest]
        )

    def read(self, data: Any, choice: SeriesChoice) -> SeriesTable:
        """Read a table by these settings, once, for use as of now or of any earlier date."""
        return read_series(data, SeriesSchema.of(choice, self.get_params()))

    def prepare(self, data: Any, **choice: Any) -> Panel:
        """Lay data out as `fit` would, with no repair: the truth that forecasts are scored on."""
        return self.read(data, SeriesChoice(**choice)).panel

    def repaired(self, data: Any) -> Panel:
        """Return the history as the model sees it, with gaps bridged; totals as they came."""
        panel = self._panel(data)
        repaired = repair(panel, signed=self.signed_).panel
        if self.cumulative_:
            totals = panel.select(np.isin(panel.names, repaired.names)).until(repaired.dates[-1])
            repaired = replace(totals, notices=repaired.notices)
        begun = latest(~np.isnan(repaired.values)) >= 0
        return replace(repaired, values=np.where(begun, interpolated(repaired.values), np.nan))

    def _checked_settings(self) -> tuple[int, dict[str, Any]]:
        """Return the number of rules, and the options by which their terms are tuned, if any."""
        require_whole("horizon", self.horizon, 1, MAX_HORIZON)
        n_rules = DEFAULT_RULES if self.n_rules == "auto" else self.n_rules
        if n_rules not in GRIDS:
            raise InputError(
                "{option} must be one of {sizes}, not {given!r}.",
                option=Option("n_rules"),
                sizes=first_few(GRIDS, 20),
                given=n_rules,
            )
        max_iter = self.max_iter
        if max_iter == "auto":
            max_iter = 0 if self.solver == "auto" else _TUNING_ITERATIONS
        require_whole("max_iter", max_iter, 0, 1_000_000)
        require_whole("random_state", self.random_state or 0, 0, 2**32 - 1)
        tuning = {"solver": self.solver, "max_iter": max_iter, "population": self.population}
        return n_rules, tuning if max_iter or self.solver != "auto" else {}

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

    def _corrected(self, panel: Panel) -> tuple[History, Nowcast]:
        """Repair a panel, and correct it for the revisions to come."""
        history = repair(panel, signed=self.signed_)
        nowcast = Nowcast.measure(panel, history, cautious=self.blended_)
        return nowcast.applied_to(history), nowcast

    def _conditioned(self, history: History) -> History:
        return conditioned(history, signed=self.signed_) if self.blended_ else history

    def _scales(self, panel: Panel) -> Scales:
        return Scales.measure(panel, signed=self.signed_).overruled_by(self.scales_, panel.values)

    def _batch(self, data: Any, future: pd.DataFrame | None) -> ForecastBatch:
        check_is_fitted(self)
        if data is None:
            history, scales = self._conditioned(self.recent_), self.scales_
            nowcast = self.nowcast_ or Nowcast.unrevised(history)
        else:
            history, nowcast = self._corrected(self._panel(data))
            require_agreement(history.panel, self.recent_.panel)
            history = _announced(self._conditioned(history))
            history, scales = history.recent(), self._scales(history.panel)
        if future is not None:
            if not history.panel.known:
                raise InputError("future is for known-ahead covariates, and fit was given none.")
            panel = with_future(history.panel, future, self._schema())
            history = replace(history, panel=panel)
        features = Features(history.panel, scales, cumulative=self.cumulative_)
        correlation, reach = self.correlation_, history.panel.reach(len(self.systems_))
        if correlation is None or reach > len(self.systems_):
            correlation = ErrorCorrelation.guess(reach)
        table, rules = TableRules(features, self.systems_, self.spreads_), None
        if self.general_rules_:
            (change, error), record = self.general_rules_, (self.n_periods_, self.relative_error_)
            rules = general.GeneralRules(features, change, error, *record)
        level, seed = SteadyLevel(features), self.random_state or 0
        steady = level if self.blended_ and level.steadiness.any() else None
        return ForecastBatch(history, features, table, rules, steady, correlation, nowcast, seed)


def _announced(history: History) -> History:
    for notice in history.panel.notices:
        warnings.warn(notice, DataWarning, stacklevel=3)
    return history
