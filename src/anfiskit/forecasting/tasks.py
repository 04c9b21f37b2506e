"""Line up the forecasts of several models, task by task.

A task is one series, from one origin, for one date. Each has a number.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.forecasting.spread import quantile_column
from anfiskit.tables.series.names import match_series
from anfiskit.tables.series.panel import Panel
from anfiskit.tables.series.periods import date_text
from anfiskit.tables.series.timelines import times_of

LEVELS = np.array(HUB_LEVELS)
COLUMNS = [quantile_column(level) for level in HUB_LEVELS]
MEDIAN = HUB_LEVELS.index(0.5)


@dataclass(frozen=True, eq=False)
class Forecasts:
    """One model's forecasts.

    Attributes
    ----------
    tasks : array of shape (n,)
        The tasks' numbers, in order.
    point : array of shape (n,)
    quantiles : array of shape (n, 23)
        At the hubs' levels, with a column of NaN for a level that the model does not give.
    """

    tasks: Ints
    point: Floats
    quantiles: Floats

    @classmethod
    def of(cls, tasks: Ints, point: Floats, quantiles: Floats) -> "Forecasts":
        """Put forecasts in order, without those numbered -1."""
        rows = np.argsort(tasks, kind="stable")[(tasks < 0).sum() :]
        return cls(tasks[rows], point[rows], quantiles[rows])

    @property
    def levels(self) -> Bools:
        """Which levels the model gives."""
        return np.asarray(~np.isnan(self.quantiles[:1]).all(axis=0))

    def take(self, tasks: Ints) -> "Forecasts":
        """Keep some of the model's tasks."""
        rows = np.searchsorted(self.tasks, tasks)
        return Forecasts(tasks, self.point[rows], self.quantiles[rows])


@dataclass(frozen=True, eq=False)
class Tasks:
    """The numbering of all the tasks that a panel offers."""

    truth: Panel
    horizon: int

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many origins, series and horizons there are."""
        return len(self.truth.dates), len(self.truth.names), self.horizon

    def number(self, forecasts: pd.DataFrame) -> Ints:
        """Give each row its task's number, or -1 if it has no actual value to be scored on."""
        dates = self.truth.dates
        origin, date = (
            dates.get_indexer(column if column.dtype == dates.dtype else times_of(column))
            for column in (forecasts["origin"], forecasts["date"])
        )
        names, step = self.truth.names, date - origin - 1
        series = np.full(len(forecasts), 0 if len(names) == 1 else -1)
        if "series" in forecasts:
            series = match_series(forecasts["series"], names)
        scorable = (origin >= 0) & (series >= 0) & (step >= 0) & (step < self.horizon)
        scorable &= ~np.isnan(self.truth.values[series, date])
        numbers = np.ravel_multi_index((origin, series, step), self.shape, mode="clip")
        return np.where(scorable, numbers, -1)

    def actual(self, tasks: Ints) -> Floats:
        """Return the values that were forecast."""
        origin, series, step = np.unravel_index(tasks, self.shape)
        return self.truth.values[series, origin + step + 1]

    def describe(self, tasks: Ints) -> pd.DataFrame:
        """Give each task its series, origin, date, horizon and actual value."""
        origin, series, step = np.unravel_index(tasks, self.shape)
        return pd.DataFrame(
            {
                "series": pd.Index(self.truth.names)[series],
                "origin": self.truth.dates[origin],
                "date": self.truth.dates[origin + step + 1],
                "horizon": step + 1,
                "actual": self.actual(tasks),
            }
        )


def line_up_rivals(
    rivals: Mapping[str, pd.DataFrame], tasks: Tasks
) -> tuple[dict[str, Forecasts], list[str]]:
    """Cut outside forecasts to the tasks that they share, and say what was done to them.

    So that one patchy rival cannot leave little to score, those that would cut the fullest rival's
    tasks to under half are left out.
    """
    lined_up = {
        name: _line_up(name, _dated(rival, tasks.truth), tasks) for name, rival in rivals.items()
    }
    if not lined_up:
        return {}, []
    fullest = sorted(lined_up, key=lambda name: -len(lined_up[name].tasks))
    shared = lined_up[fullest[0]].tasks
    if not len(shared):
        raise InputError(_mismatch(fullest[0], rivals[fullest[0]], tasks.truth))
    least, patchy, notices = len(shared) / 2, [], []
    for name in fullest:
        if len(common := np.intersect1d(shared, lined_up[name].tasks)) >= least:
            shared = common
        else:
            patchy.append(name)
    if patchy:
        notices.append(
            f"Left out {count_of(len(patchy), 'rival')} with too few tasks in common with the "
            f"others: {first_few(patchy)}."
        )
    kept = {name: rival.take(shared) for name, rival in lined_up.items() if name not in patchy}
    if points := [name for name, rival in kept.items() if not rival.levels.any()]:
        notices.append(f"With no quantiles, the WIS of {first_few(points)} is the absolute error.")
    if not (levels := common_levels(kept.values())).any():
        raise InputError("The rivals have no quantile level in common. Score them one at a time.")
    if not levels.all():
        spelled = ", ".join(map(str, LEVELS[levels]))
        notices.append(f"Scored every model on the quantile levels that all have: {spelled}.")
    return kept, notices


def common_levels(models: Iterable[Forecasts]) -> Bools:
    """Mark the levels that are given by every model that gives any."""
    given = [model.levels for model in models if model.levels.any()]
    return np.asarray(np.all([np.full(len(LEVELS), True), *given], axis=0))


def _dated(rival: pd.DataFrame, truth: Panel) -> pd.DataFrame:
    """Count a hub's horizons in the data's own periods, where its file has no target dates."""
    if "round" not in rival or truth.period.unit == "step":
        return rival
    period, undated = truth.period, rival["round"].notna()
    rows = rival[undated]
    zero = period.count(rows["round"])
    date = zero - (zero - truth.start) % period.size + period.size * rows["horizon"].to_numpy(int)
    origin = date - period.size * rows["steps"].to_numpy(int)
    rows = rows.assign(origin=period.dates(origin), date=period.dates(date))
    return pd.concat([rival[~undated], rows])


def _line_up(name: str, rival: pd.DataFrame, tasks: Tasks) -> Forecasts:
    """Keep a rival's scorable rows that are complete at the levels which it usually gives."""
    point = "forecast" if "forecast" in rival or "q0.5" not in rival else "q0.5"
    if absent := [key for key in ("origin", "date", point) if key not in rival]:
        raise InputError(f"The rival {name} has no column {first_few(absent)}.")
    values = rival.reindex(columns=[point, *COLUMNS]).to_numpy(float)
    given = np.isfinite(values)
    usual = 2 * given.sum(axis=0) >= len(values)
    usual[0] = True
    numbers = np.where(given[:, usual].all(axis=1), tasks.number(rival), -1)
    forecasts = Forecasts.of(numbers, values[:, 0], np.where(usual, values, np.nan)[:, 1:])
    if len(twice := forecasts.tasks[1:][np.diff(forecasts.tasks) == 0]):
        task = tasks.describe(twice).iloc[0]
        raise InputError(
            f"The rival {name} has two forecasts of {task['series']} from "
            f"{date_text(task['origin'])} for {date_text(task['date'])}."
        )
    return forecasts


def _mismatch(name: str, rival: pd.DataFrame, truth: Panel) -> str:
    origins = times_of(rival["origin"])
    series = first_few(rival["series"].unique(), 3) if "series" in rival else "one series"
    return (
        f"No forecast by {name} can be scored. It forecasts {series} from origins "
        f"{date_text(origins.min())} to {date_text(origins.max())}. The data have "
        f"{first_few(truth.names, 3)} by the {truth.period.name}, from "
        f"{date_text(truth.dates[0])} to {date_text(truth.dates[-1])}."
    )
