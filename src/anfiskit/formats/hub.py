"""A hubverse forecast hub: its targets and rounds, and forecasts as a submission to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.files import PathLike
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.formats.hub_rounds import Calendar, next_round, steps_between, wrong_unit
from anfiskit.formats.hub_rows import REFUSAL, Forecasts, lay_out
from anfiskit.formats.hub_tasks import (
    Choices,
    OutputType,
    Range,
    Task,
    horizon_of_last_value,
    read_tasks,
)
from anfiskit.notices import Option
from anfiskit.tables.series.names import choose_target
from anfiskit.tables.series.periods import date_text

FLUSIGHT_TARGET = "wk inc flu hosp"
_FLUSIGHT_HORIZON = 4
_SATURDAY = 5


@dataclass(frozen=True)
class Hub:
    """What a hub asks for. With no tasks, it has the conventions of the CDC's FluSight.

    Attributes
    ----------
    target : str or None
        The one target to submit. None stands for all that forecasts are given for.
    levels : tuple of float
        The quantile levels.
    tasks : tuple of Task
        What its ``tasks.json`` asks, for every round and target.

    Examples
    --------
    >>> forecast = pd.DataFrame({"series": ["1"], "origin": pd.Timestamp("2025-01-04"),
    ...                          "date": pd.Timestamp("2025-01-11"), "horizon": 1, "q0.5": 41.0})
    >>> Hub(levels=(0.5,)).submission(forecast).to_numpy().tolist()
    [['2025-01-11', 'wk inc flu hosp', 0, '2025-01-11', '01', 'quantile', '0.5', 41]]
    """

    target: str | None = FLUSIGHT_TARGET
    levels: tuple[float, ...] = HUB_LEVELS
    tasks: tuple[Task, ...] = ()

    @classmethod
    def read(cls, path: PathLike, *, target: str | None = None) -> Self:
        """Read a hub's ``tasks.json``, for one `target` or for all."""
        tasks = read_tasks(path)
        names = (name for task in tasks for name in sorted(task.names))
        hub = cls(target and choose_target(names, target, path), tasks=tasks)
        if not hub.servable:
            reasons = (f"{t.target} {t.obstacle}" for t in tasks if hub.target in (None, *t.names))
            why = first_few(dict.fromkeys(reasons))
            raise InputError(f"No forecast can be written for {path}: {why}.")
        return replace(hub, levels=tuple(sorted({q for task in hub.servable for q in task.levels})))

    def only(self, target: str | None) -> Self:
        """Return the hub for one target, or as it is for None."""
        return replace(self, target=target or self.target)

    @property
    def servable(self) -> list[Task]:
        """The tasks of the chosen target that a forecast of a series can answer."""
        return [t for t in self.tasks if self.target in (None, *t.names) and not t.obstacle]

    @property
    def horizon(self) -> int:
        """How many periods past the last value the furthest horizon lies, if no data are late."""
        furthest = (t.horizons[-1] - horizon_of_last_value(t.round_column) for t in self.servable)
        return max(furthest, default=_FLUSIGHT_HORIZON)

    def submission(
        self,
        forecast: pd.DataFrame,
        samples: pd.DataFrame | None = None,
        *,
        reference_date: Any = None,
    ) -> pd.DataFrame:
        """Lay out one target's forecasts, with a row for each quantile and sample.

        Parameters
        ----------
        forecast, samples : data frame
            What `ANFISForecaster.predict` gave for `levels`, and what its `sample` gave.
        reference_date : date, optional
            The round. By default it is the first after the forecast's origin.

        Raises
        ------
        InputError
            If the hub would refuse a date, a horizon, a location or a value.
        """
        origins = forecast["origin"].unique()
        if len(origins) != 1 or not isinstance(origin := origins[0], pd.Timestamp):
            raise InputError("A submission holds dated forecasts from one origin.")
        forecast = forecast.astype({"series": str})
        series, steps = forecast["series"].unique(), set(forecast["horizon"])
        hub = self if self.tasks else self.conventional(reference_date, origin, series, max(steps))
        round_, hub = hub.in_round(reference_date, origin, origin)
        target = self.target or choose_target((t.target for t in hub.servable), None, "The hub")
        tasks = hub.only(target).servable
        if steps_between(origin, forecast["date"].max(), tasks[0].unit) != max(steps):
            raise wrong_unit(tasks[0].unit)
        given = Forecasts(forecast, samples, pd.DataFrame({"location": series}, index=series))
        horizons = Calendar(tasks[0], round_, origin).horizons()
        shift = next((horizon - step for step, horizon in horizons.items()), 0)
        beyond = [step + shift for step in sorted(steps - set(horizons))]
        for column, strangers in (("location", given.unlisted(tasks)), ("horizon", beyond)):
            if strangers:
                allowed, refused = first_few(tasks[0].allowed(column)), first_few(strangers, 3)
                raise InputError(f"{REFUSAL} Its {column} is one of {allowed}, not {refused}.")
        return lay_out(hub.tasks, round_, {target: given})

    def in_round(
        self, date: Any, last: pd.Timestamp, newest: pd.Timestamp
    ) -> tuple[pd.Timestamp, Self]:
        """Find the round of `date`, or else the next after the data, and keep its tasks."""
        round_ = next_round(self.servable, last, newest) if date is None else pd.Timestamp(date)
        if round_ not in (rounds := {when for task in self.servable for when in task.rounds}):
            nearest = sorted(sorted(rounds, key=lambda when: abs(when - round_))[:2])
            about = f" for {self.target}" if self.target else ""
            raise InputError(
                f"The hub has no round{about} on {round_:%Y-%m-%d}. "
                f"Nearest: {first_few(map(date_text, nearest))}."
            )
        return round_, replace(self, tasks=tuple(t for t in self.tasks if round_ in t.rounds))

    def conventional(
        self,
        date: Any,
        last: pd.Timestamp,
        series: Iterable[str],
        horizon: int,
        whole: bool = False,
    ) -> Self:
        """Give the hub FluSight's task, for `date` or else a week after the `last` value."""
        round_ = last + pd.Timedelta(days=7) if date is None else pd.Timestamp(date)
        if round_.day_of_week != _SATURDAY:
            raise InputError(
                "A hub's weeks end on Saturday, and this round would fall on a {round:%A}. If the "
                "hub accepts that, give its tasks.json with {option}.",
                round=round_,
                option=Option("tasks"),
            )
        target = str(self.target)
        columns = {
            "reference_date": Choices([date_text(round_)]),
            "target": Choices(optional=[target]),
            "horizon": Choices(optional=range(horizon)),
            "target_end_date": Choices(),
            "location": Choices(optional=[re.sub(r"^(\d)$", r"0\1", name) for name in series]),
        }
        values = Range("integer" if whole else "double", minimum=0)
        quantiles = {"quantile": OutputType(values, Choices(self.levels))}
        return replace(self, tasks=(Task(target, {"target": target}, columns, quantiles),))
