"""Line up the forecasts of several models, task by task.

A task is one series, from one origin, for one date. Each has a number.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.forecasting.frames import quantile_column
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.tables.series.names import match_series
from anfiskit.tables.series.panel import Panel
from anfiskit.tables.series.periods import date_text
from anfiskit.tables.series.timelines import times_of

LEVELS = np.array(HUB_LEVELS)
COLUMNS = ["forecast", *map(quantile_column, HUB_LEVELS)]


@dataclass(frozen=True, eq=False)
class Tasks:
    """The numbering of all the tasks that a panel offers."""

    truth: Panel
    horizon: int

    def locate(self, tasks: Ints) -> tuple[Ints, ...]:
        """Return the position of each task's origin and series, and its horizon less one."""
        return np.unravel_index(tasks, self._shape)

    def describe(self, tasks: Ints) -> pd.DataFrame:
        """Give each task its series, origin, date, horizon and actual value."""
        origin, series, step = self.locate(tasks)
        return pd.DataFrame(
            {
                "series": pd.Index(self.truth.names)[series],
                "origin": self.truth.dates[origin],
                "date": self.truth.dates[origin + step + 1],
                "horizon": step + 1,
                "actual": self.truth.values[series, origin + step + 1],
            }
        )

    def line_up(self, name: str, forecasts: pd.DataFrame) -> pd.DataFrame:
        """Index a model's `COLUMNS` by task, with NaN for a level that it does not usually give.

        Rows that lack one of its usual levels, or an actual value, are left out.
        """
        point = "forecast" if "forecast" in forecasts or "q0.5" not in forecasts else "q0.5"
        if absent := [key for key in ("origin", "date", point) if key not in forecasts]:
            raise InputError(f"The table from {name} has no column {first_few(absent)}.")
        values = forecasts.reindex(columns=[point, *COLUMNS[1:]]).to_numpy(float)
        given = np.isfinite(values)
        usual = 2 * given.sum(axis=0) >= len(values)
        usual[0] = True
        numbers = self._numbers(forecasts)
        rows = np.flatnonzero(given[:, usual].all(axis=1) & (numbers >= 0))
        table = pd.DataFrame(np.where(usual, values[rows], np.nan), numbers[rows], COLUMNS)
        if table.index.has_duplicates:
            task = self.describe(table.index[table.index.duplicated()]).iloc[0]
            raise InputError(
                f"The table from {name} has two forecasts of {task['series']} from "
                f"{date_text(task['origin'])} for {date_text(task['date'])}."
            )
        return table

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self.truth.dates), len(self.truth.names), self.horizon

    def _numbers(self, forecasts: pd.DataFrame) -> Ints:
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
        numbers = np.ravel_multi_index((origin, series, step), self._shape, mode="clip")
        return np.where(scorable, numbers, -1)


def line_up_rivals(
    rivals: Mapping[str, pd.DataFrame], tasks: Tasks
) -> tuple[dict[str, pd.DataFrame], Bools, list[str]]:
    """Cut outside forecasts to the tasks that they share. Return the levels that they share too.

    So that one patchy rival cannot leave little to score, those that would cut the fullest rival's
    tasks to under half are left out, with a notice.
    """
    levels, notices = np.full(len(LEVELS), True), list[str]()
    if not rivals:
        return {}, levels, notices
    lined_up = {name: tasks.line_up(name, _dated(rivals[name], tasks.truth)) for name in rivals}
    fullest = sorted(lined_up, key=lambda name: -len(lined_up[name]))
    shared = lined_up[fullest[0]].index
    if shared.empty:
        raise InputError(_mismatch(fullest[0], rivals[fullest[0]], tasks.truth))
    least, patchy, points = len(shared) / 2, [], []
    for name in fullest:
        if len(common := shared.intersection(lined_up[name].index)) < least:
            patchy.append(name)
            continue
        shared, given = common, lined_up[name].iloc[0, 1:].notna().to_numpy()
        if given.any():
            levels &= given
        else:
            points.append(name)
    if not levels.any():
        raise InputError("The rivals have no quantile level in common. Score them one at a time.")
    if patchy:
        notices.append(
            f"Left out {count_of(len(patchy), 'rival')} with too few tasks in common with the "
            f"others: {first_few(patchy)}."
        )
    if points:
        notices.append(f"With no quantiles, the WIS of {first_few(points)} is the absolute error.")
    if not levels.all():
        spelled = ", ".join(map(str, LEVELS[levels]))
        notices.append(f"Scored every model on the quantile levels that all have: {spelled}.")
    kept = {name: rival.loc[shared] for name, rival in lined_up.items() if name not in patchy}
    return kept, levels, notices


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


def _mismatch(name: str, rival: pd.DataFrame, truth: Panel) -> str:
    origins = times_of(rival["origin"])
    series = first_few(rival["series"].unique(), 3) if "series" in rival else "one series"
    return (
        f"No forecast by {name} can be scored. It forecasts {series} from origins "
        f"{date_text(origins.min())} to {date_text(origins.max())}. The data have "
        f"{first_few(truth.names, 3)} by the {truth.period.name}, from "
        f"{date_text(truth.dates[0])} to {date_text(truth.dates[-1])}."
    )
