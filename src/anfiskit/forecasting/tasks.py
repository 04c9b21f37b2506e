"""Line up the forecasts of several models, task by task.

A task is one series, from one origin, for one date. Lined-up forecasts are a frame with a number
for each task as its index, and the columns `forecast`, `q0.025` and so on.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.forecasting.panel import Panel
from anfiskit.forecasting.periods import date_text
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.forecasting.spread import quantile_column
from anfiskit.forecasting.tabulation import times_of

LEVEL_OF = {quantile_column(level): level for level in HUB_LEVELS}


@dataclass(frozen=True, eq=False)
class Tasks:
    """The numbering of all the tasks that a panel offers."""

    truth: Panel
    horizon: int

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many origins, series and horizons there are."""
        return len(self.truth.dates), len(self.truth.names), self.horizon

    def origins(self, tasks: pd.Index) -> Ints:
        """Return the positions of the origins that occur among some tasks."""
        return np.unique(np.unravel_index(tasks, self.shape)[0])

    def describe(self, tasks: pd.Index) -> pd.DataFrame:
        """Give each task its series, origin, date, horizon and actual value."""
        origin, series, step = np.unravel_index(tasks, self.shape)
        columns = {
            "series": np.array(self.truth.names, object)[series],
            "origin": self.truth.dates[origin],
            "date": self.truth.dates[origin + step + 1],
            "horizon": step + 1,
            "actual": self.truth.values[series, origin + step + 1],
        }
        return pd.DataFrame(columns, index=tasks)

    def line_up(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """Index forecasts by task, leaving out those that have no actual value."""
        dates = self.truth.dates
        origin, date = (dates.get_indexer(times_of(forecasts, key)) for key in ("origin", "date"))
        series, step = self._find_series(forecasts), date - origin - 1
        kept = (origin >= 0) & (series >= 0) & (step >= 0) & (step < self.horizon)
        kept &= ~np.isnan(self.truth.values[series, date])
        tasks = np.ravel_multi_index((origin[kept], series[kept], step[kept]), self.shape)
        columns = [name for name in ("forecast", *LEVEL_OF) if name in forecasts]
        return pd.DataFrame(forecasts[columns].to_numpy(float)[kept], tasks, columns)

    def _find_series(self, forecasts: pd.DataFrame) -> Ints:
        """Match names exactly, or else despite letter case and a code's lost leading zeros."""
        names = self.truth.names
        if "series" not in forecasts:
            return np.full(len(forecasts), 0 if len(names) == 1 else -1)
        exact = {name: row for row, name in enumerate(names)}
        loose = {_loosely(name): row for name, row in exact.items()}
        codes, given = pd.factorize(forecasts["series"].astype(str), use_na_sentinel=False)
        rows = [exact.get(name, loose.get(_loosely(name), -1)) for name in given]
        return np.asarray(np.array(rows, np.int64)[codes])


def line_up_rivals(
    rivals: Mapping[str, pd.DataFrame], tasks: Tasks
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Line up outside forecasts, and say what was done to them.

    Only tasks that every model shares are scored. So that one patchy rival cannot leave little to
    score, those that would cut the fullest rival's tasks to under half are left out.
    """
    lined_up = {name: _line_up_rival(name, rival, tasks) for name, rival in rivals.items()}
    if not lined_up:
        return {}, []
    fullest = sorted(lined_up, key=lambda name: -len(lined_up[name]))
    shared = lined_up[fullest[0]].index
    if shared.empty:
        raise InputError(_mismatch(fullest[0], rivals[fullest[0]], tasks))
    least, patchy, notices = len(shared) / 2, [], []
    for name in fullest:
        if len(common := shared.intersection(lined_up[name].index)) >= least:
            shared = common
        else:
            patchy.append(name)
    if patchy:
        notices.append(
            f"Left out {count_of(len(patchy), 'rival')} with too few tasks in common with the "
            f"others: {first_few(patchy)}."
        )
    kept = {name: rival.loc[shared] for name, rival in lined_up.items() if name not in patchy}
    if points := [name for name, rival in kept.items() if rival.shape[1] == 1]:
        notices.append(f"With no quantiles, the WIS of {first_few(points)} is the absolute error.")
    if len(levels := common_levels(kept)) < len(LEVEL_OF):
        notices.append(f"Scored every model on the quantiles that all have: {', '.join(levels)}.")
    return kept, notices


def common_levels(models: Mapping[str, pd.DataFrame]) -> list[str]:
    """List the quantile columns of every model that has any."""
    having = [forecasts for forecasts in models.values() if forecasts.shape[1] > 1]
    common = [name for name in LEVEL_OF if all(name in forecasts for forecasts in having)]
    if not common:
        raise InputError("The rivals have no quantile level in common. Score them one at a time.")
    return common


def quantiles_of(forecasts: pd.DataFrame, columns: list[str]) -> Floats:
    """Return a model's quantiles. Where it gives one number, they all lie there."""
    if forecasts.shape[1] == 1:
        return np.repeat(forecasts.to_numpy(), len(columns), axis=1)
    return np.asarray(forecasts[columns].to_numpy())


def _line_up_rival(name: str, rival: pd.DataFrame, tasks: Tasks) -> pd.DataFrame:
    if "forecast" not in rival and "q0.5" in rival:
        rival = rival.assign(forecast=rival["q0.5"])
    if absent := [key for key in ("origin", "date", "forecast") if key not in rival]:
        raise InputError(f"The rival {name} has no column {first_few(absent)}.")
    lined_up = tasks.line_up(rival)
    if lined_up.index.has_duplicates:
        task = tasks.describe(lined_up.index[lined_up.index.duplicated()]).iloc[0]
        raise InputError(
            f"The rival {name} has two forecasts of {task['series']} from "
            f"{date_text(task['origin'])} for {date_text(task['date'])}."
        )
    lined_up = lined_up.replace([np.inf, -np.inf], np.nan)
    usual = lined_up.isna().mean() <= 0.5
    return lined_up.loc[:, usual | (lined_up.columns == "forecast")].dropna()


def _mismatch(name: str, rival: pd.DataFrame, tasks: Tasks) -> str:
    truth, origins = tasks.truth, times_of(rival, "origin")
    series = first_few(rival["series"].unique(), 3) if "series" in rival else "one series"
    return (
        f"No forecast by {name} can be scored. It forecasts {series} from origins "
        f"{date_text(origins.min())} to {date_text(origins.max())}. The data have "
        f"{first_few(truth.names, 3)} by the {truth.period.name}, from "
        f"{date_text(truth.dates[0])} to {date_text(truth.dates[-1])}."
    )


def _loosely(name: object) -> str:
    return re.sub(r"^0+(?=\d+$)", "", str(name).strip().casefold())
