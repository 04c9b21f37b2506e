"""A hub's calendar: which round comes next, and which date each of its horizons stands for."""

from collections.abc import Sequence

import pandas as pd

from anfiskit.errors import InputError
from anfiskit.formats.hub_tasks import Task
from anfiskit.notices import Option

_DAY = pd.Timedelta(days=1)


def last_day_known(task: Task, round_: pd.Timestamp) -> pd.Timestamp:
    """Return the last day on which something could be published in time for a round."""
    return round_ - _DAY * (1 - task.first_unseen_horizon)


def last_date_due(task: Task, round_: pd.Timestamp, last: pd.Timestamp) -> pd.Timestamp:
    """Return the date of the newest value that a round expects."""
    return target_date(task, round_, task.first_unseen_horizon - 1, last)


def target_date(task: Task, round_: pd.Timestamp, horizon: int, last: pd.Timestamp) -> pd.Timestamp:
    """Return the date of a horizon. `last`, the date of the last value, shows where weeks end."""
    if task.unit == "day":
        return round_ + horizon * _DAY
    if task.unit == "month":
        date = round_ + pd.DateOffset(months=horizon)
        return next((d for d in task.target_dates if steps_between(date, d, "month") == 0), date)
    return round_ + (days_to_horizon_zero(task, round_, last) + 7 * horizon) * _DAY


def days_to_horizon_zero(task: Task, round_: pd.Timestamp, last: pd.Timestamp) -> int:
    """Place horizon 0 of a weekly hub, whose rounds may fall between the ends of its weeks.

    The schema does not say where, so the listed dates must: the first and the last round agree on
    one place if both list all their horizons. Otherwise a list starts at its first horizon 0.
    """
    ends, rounds = task.target_dates, task.season
    week_end = ends[0] if len(ends) else last
    behind = int((round_.day_of_week - week_end.day_of_week) % 7)
    if not behind or not len(ends) or not len(rounds):
        return -behind
    first, final = int((ends[0] - rounds[0]).days), int((ends[-1] - rounds[-1]).days)
    if (shift := first - 7 * task.horizons[0]) == final - 7 * task.horizons[-1]:
        return shift
    return first if first == -behind - 7 else -behind


def steps_between(start: pd.Timestamp, end: pd.Timestamp, unit: str) -> int:
    """Count the days, weeks or months from one date to another."""
    if unit == "month":
        return int(12 * (end.year - start.year) + end.month - start.month)
    return int((end - start).days // (7 if unit == "week" else 1))


def next_round(
    tasks: Sequence[Task], last: pd.Timestamp, published: pd.Timestamp | None = None
) -> pd.Timestamp:
    """Return the first round that could have used the last value, and its publication if known."""
    newest = max(last, published or last)
    rounds = [
        round_
        for task in tasks
        for round_ in task.rounds[task.rounds >= newest][:3]
        if last_day_known(task, round_) >= newest
        and steps_between(last, last_date_due(task, round_, last), task.unit) >= 0
    ]
    if not rounds:
        raise InputError(
            "The data run to {newest:%Y-%m-%d}, and the hub's last round is {final:%Y-%m-%d}. Use "
            "its current tasks.json, or pick a past round with {option}.",
            newest=newest,
            final=max(task.rounds[-1] for task in tasks),
            option=Option("reference_date"),
        )
    return min(rounds)
