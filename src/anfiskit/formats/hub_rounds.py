"""A hub's calendar: which round comes next, and which date each of its horizons stands for."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from anfiskit.errors import InputError
from anfiskit.formats.hub_tasks import Task, horizon_of_last_value
from anfiskit.notices import Option

_DAY = pd.Timedelta(days=1)


class Calendar(NamedTuple):
    """The dates of a task in one `round`, for data whose `last` value shows where weeks end."""

    task: Task
    round: pd.Timestamp
    last: pd.Timestamp

    @property
    def deadline(self) -> pd.Timestamp:
        """The last day on which something could be published in time for the round."""
        return self.round + _DAY * horizon_of_last_value(self.task.round_column)

    @property
    def due(self) -> pd.Timestamp:
        """The date of the newest value that the round expects."""
        return self.date_of(horizon_of_last_value(self.task.round_column))

    @property
    def delay(self) -> int:
        """How many periods before `due` the data end."""
        return steps_between(self.last, self.due, self.task.unit)

    def date_of(self, horizon: int) -> pd.Timestamp:
        """Return the date that a horizon stands for."""
        if self.task.unit == "week":
            return self.round + (self._days_to_horizon_zero() + 7 * horizon) * _DAY
        if self.task.unit == "day":
            return self.round + horizon * _DAY
        date = self.round + pd.DateOffset(months=horizon)
        return next(
            (d for d in self.task.target_dates if not steps_between(date, d, "month")), date
        )

    def horizons(self) -> dict[int, int]:
        """Give the hub's horizon for each count of periods past the last value."""
        task, listed = self.task, self.task.target_dates
        if task.unit == "week" and self.due.day_of_week != self.last.day_of_week:
            raise InputError(
                f"The hub's weeks end on {self.due:%A}, and these are dated by {self.last:%A}s. "
                "Date each week by its last day."
            )
        return {
            steps_between(self.last, self.date_of(horizon), task.unit): horizon
            for horizon in task.horizons
            if not len(listed) or self.date_of(horizon) in listed
        }

    def _days_to_horizon_zero(self) -> int:
        """Place horizon 0 of a weekly hub, whose rounds may fall between the ends of its weeks.

        The schema does not say where, so the listed dates must: the first and the last round agree
        on one place if both list all their horizons. Otherwise a list starts at a horizon 0.
        """
        ends, rounds, horizons = self.task.target_dates, self.task.rounds, self.task.horizons
        behind = int((self.round - (ends[0] if len(ends) else self.last)).days % 7)
        if not behind or not len(ends):
            return -behind
        first, final = int((ends[0] - rounds[0]).days), int((ends[-1] - rounds[-1]).days)
        if (shift := first - 7 * horizons[0]) == final - 7 * horizons[-1]:
            return shift
        return first if first == -behind - 7 else -behind


def steps_between(start: pd.Timestamp, end: pd.Timestamp, unit: str) -> int:
    """Count the days, weeks or months from one date to another."""
    if unit == "month":
        return int(12 * (end.year - start.year) + end.month - start.month)
    return int((end - start).days // (7 if unit == "week" else 1))


def wrong_unit(unit: str) -> InputError:
    """Say that forecasts are not by a hub's unit of time."""
    return InputError(
        "The hub takes forecasts by the {unit}, and these are not. Daily values can be summed with "
        "{option}.",
        unit=unit,
        option=Option("every", "month" if unit == "month" else "week"),
    )


def next_round(tasks: Sequence[Task], last: pd.Timestamp, newest: pd.Timestamp) -> pd.Timestamp:
    """Return the first round that could have used the `last` value and `newest` publication."""
    soon = (Calendar(t, day, last) for t in tasks for day in t.rounds[t.rounds >= newest][:3])
    if rounds := [each.round for each in soon if each.deadline >= newest and each.delay >= 0]:
        return min(rounds)
    raise InputError(
        "The data run to {newest:%Y-%m-%d}, and the hub's last round is {final:%Y-%m-%d}. Use its "
        "current tasks.json, or pick a past round with {option}.",
        newest=newest,
        final=max(task.rounds[-1] for task in tasks),
        option=Option("reference_date"),
    )
