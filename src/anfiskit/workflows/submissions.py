"""From a hub's target data to its submission: one round, and every target that the data serve."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.errors import DataWarning, InputError, count_of, first_few
from anfiskit.forecasting import ANFISForecaster
from anfiskit.forecasting.revisions import MAX_BACK
from anfiskit.formats.hub import FLUSIGHT_TARGET, Hub
from anfiskit.formats.hub_rounds import Calendar, wrong_unit
from anfiskit.formats.hub_rows import Forecasts, lay_out, match_strata
from anfiskit.formats.hub_tasks import Task, horizon_of_last_value
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import labels
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.series.names import choose_target, hub_targets, series_names
from anfiskit.tables.series.schema import SeriesChoice
from anfiskit.tables.series.tabulation import SeriesTable
from anfiskit.tables.series.timelines import times_of
from anfiskit.tables.spelling import fold
from anfiskit.workflows.forecast_jobs import read_for
from anfiskit.workflows.forecasts import ForecastResult, forecast_table

# Data that are more periods late than this are another season's, or the wrong file.
_MOST_LATE = {"day": 28, "week": 6, "month": 3}
# More than this share of the values above a target's ceiling shows another measure.
_SLIPS = 0.01
# A distribution function is read off these quantiles.
_FINE_LEVELS = np.arange(1, 200) / 200
_INFLUENZA = re.compile(r"(?<![a-z])(flu|influenza)")


@dataclass(frozen=True, eq=False)
class Submission:
    """A hub's file, and the forecasts behind it.

    Attributes
    ----------
    table : DataFrame
        The rows, which have passed the hub's rules.
    reference_date : Timestamp
        The round.
    results : dict of str to ForecastResult
        By target.
    choices, notices : tuple of str
        What was inferred, and what was repaired or left out.
    """

    table: pd.DataFrame
    reference_date: pd.Timestamp
    results: dict[str, ForecastResult]
    choices: tuple[str, ...]
    notices: tuple[str, ...]


def submit_table(
    table: pd.DataFrame,
    hub: Hub | None = None,
    choice: SeriesChoice | None = None,
    *,
    reference_date: Any = None,
    samples: int | None = None,
    settings: Mapping[str, Any] | None = None,
    model: ANFISForecaster | None = None,
    **options: Any,
) -> Submission:
    """Forecast a hub's target data for one round, from what was published by then.

    Parameters
    ----------
    table : DataFrame
    hub : Hub, optional
        By default, the conventions of the CDC's FluSight, with the data's own target.
    choice : SeriesChoice, optional
        Its `target` picks one target. Otherwise all that the data hold are forecast.
    reference_date : date, optional
        The round. By default it is the first after the newest publication.
    samples : int, optional
        How many paths to add. By default there are none, unless the hub requires them.
    settings, model, **options
        As for `forecast_table`. The horizon is by default the hub's furthest.
    """
    choice, settings, notices = choice or SeriesChoice(), dict(settings or {}), list[str]()
    whole = Hub(_own_target(table, choice)) if hub is None else hub.only(choice.target)
    names = _served_targets(table, whole)
    if model is not None and len(names) > 1:
        raise InputError("A saved forecaster serves one target: give {it}.", it=Option("target"))

    def read(target: str) -> SeriesTable:
        own = replace(choice, target=names[target])
        return _read(table, whole.only(target), own, settings, model)

    reads = _for_each(names, read, notices)
    round_, hub = _in_round(whole, list(reads.values()), reference_date, settings.get("horizon"))
    if not (asked := {target: tasks for target in reads if (tasks := hub.only(target).servable)}):
        wanted = first_few(dict.fromkeys(task.target for task in hub.servable))
        raise InputError(f"That round asks for {wanted}, and the table holds {first_few(reads)}.")
    if samples and not any("sample" in task.outputs for task in hub.servable):
        raise InputError("The hub takes no samples. Leave out {it}.", it=Option("samples"))
    notices += _targets_left_out(hub, names)

    results, forecasts = {}, {}
    in_time = _for_each(asked, lambda t: _known_by(reads[t], asked[t][0], round_), notices)
    for target, known in in_time.items():
        tasks = asked[target]
        calendars = [Calendar(task, round_, known.panel.dates[-1]) for task in tasks]
        steps = [step for calendar in calendars for step in calendar.horizons()]
        back = min(1 - min([1, *steps]), MAX_BACK)
        ahead = {} if model else {"horizon": settings.get("horizon") or max([1, *steps])}
        results[target] = forecast_table(known, settings=settings | ahead, model=model, **options)
        forecasts[target] = _forecasts(results[target].model, known, tasks, back, samples)
        notices += _shortfalls(calendars[0], forecasts[target].unlisted(tasks))

    rows = lay_out(hub.tasks, round_, forecasts)
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    kinds = first_few(rows["output_type"].unique())
    said = f"Round {round_:%Y-%m-%d}: {first_few(results)}, in {len(rows):,} rows of {kinds}."
    choices = [choice for result in results.values() for choice in result.choices]
    notices += [notice for result in results.values() for notice in result.notices]
    return Submission(rows, round_, results, (*dict.fromkeys(choices), said), tuple(notices))


def _for_each(
    targets: Iterable[str], read: Callable[[str], SeriesTable], notices: list[str]
) -> dict[str, SeriesTable]:
    """Read each target. One that the table cannot serve is named and left out, unless all are."""
    reads, faults = {}, {}
    for target in targets:
        try:
            reads[target] = read(target)
        except InputError as error:
            faults[target] = error
    if not reads:
        raise next(iter(faults.values()))
    notices += [
        Notice("Left out {target}. {why}", changes_answer=True, target=target, why=error.notice)
        for target, error in faults.items()
    ]
    return reads


def _own_target(table: pd.DataFrame, choice: SeriesChoice) -> str:
    """Name the target of a file that follows FluSight's conventions, from evidence alone."""
    if (own := hub_targets(table)) is not None:
        return choose_target(own.dropna().unique(), choice.target, "The table")
    if choice.target:
        return choice.target
    if _INFLUENZA.search(fold(f"{origin_of(table).name} {choice.value}").rsplit("/")[-1]):
        return FLUSIGHT_TARGET
    raise InputError(
        "Nothing in the table says what its values measure. Name the hub's target, as in {target}, "
        "or give the hub's tasks.json with {tasks}.",
        target=Option("target", FLUSIGHT_TARGET),
        tasks=Option("tasks"),
    )


def _served_targets(table: pd.DataFrame, hub: Hub) -> dict[str, str]:
    """Pair each of the hub's targets that the table can serve with the table's name for it."""
    offered = {t.target: t.names for t in hub.servable} or {str(hub.target): {str(hub.target)}}
    if (own := hub_targets(table)) is None:
        target = choose_target(offered, None, "The hub")
        return {target: target}
    held = {fold(name): name for name in own.dropna().unique()}
    served = {t: held[fold(n)] for t, names in offered.items() for n in names if fold(n) in held}
    if not served:
        raise InputError(
            f"The table holds {first_few(held.values())}, and not {first_few(offered)}. Check "
            "that the data and the tasks.json are of one hub."
        )
    return served


def _read(
    table: pd.DataFrame,
    hub: Hub,
    choice: SeriesChoice,
    settings: Mapping[str, Any],
    model: ANFISForecaster | None,
) -> SeriesTable:
    """Read one target's series, under the hub's ceiling, and by its age groups and the like."""
    tasks = hub.servable
    if choice.series:  # otherwise they are inferred
        choice = replace(choice, series=(*choice.series, *_strata_in(table, tasks)))
    ceiling = min((task.ceiling for task in tasks), default=np.inf)
    if model is None and ceiling < np.inf:
        settings = {"maximum": ceiling, **settings}
    read = read_for(table, choice, settings, model)
    values = read.panel.values[read.panel.values > 0]
    highest = values.max(initial=0)
    if (values > ceiling).sum() > _SLIPS * len(values):
        raise InputError(
            f"{hub.target} is at most {ceiling:g}, but {read.value} runs to {highest:g}. Give the "
            "target's own data, in the hub's units."
        )
    # Data that name their own target may hold small counts that were estimated.
    is_small = highest <= (100 if hub_targets(table) is None else 1)
    are_shares = is_small and np.count_nonzero(values % 1) > len(values) / 2
    if are_shares and any(task.measure == "count" for task in tasks):
        shares = "proportions" if highest <= 1 else "percentages or rates"
        raise InputError(f"{hub.target} is a count, but {read.value} holds {shares}.")
    if read.panel.period.unit == "step":
        raise InputError("A hub's forecasts are dated, and this table has no dates.")
    if read.panel.period.name != (unit := tasks[0].unit if tasks else "week"):
        raise wrong_unit(unit)
    return read


def _in_round(
    hub: Hub, reads: list[SeriesTable], date: Any, horizon: Any
) -> tuple[pd.Timestamp, Hub]:
    if date is not None:
        date = times_of(pd.Series([date], name="reference date"))[0]
    last = max(read.panel.dates[-1] for read in reads)
    if not hub.tasks:
        panel, horizon = reads[0].panel, horizon if isinstance(horizon, int) else hub.horizon
        hub = hub.conventional(date, last, panel.names, horizon, whole=panel.is_whole)
        return hub.tasks[0].rounds[0], hub
    issued = (read.published.max() for read in reads if read.published is not None)
    return hub.in_round(date, last, max([last, *issued]))


def _known_by(read: SeriesTable, task: Task, round_: pd.Timestamp) -> SeriesTable:
    """Cut the data to what a round could use, and refuse them if they are long out of date."""
    calendar = Calendar(task, round_, read.panel.dates[-1])
    deadline = calendar.deadline
    match_strata(task, _labels(read, [task]))  # refuse before fitting
    known = read.cut(until=min(calendar.due, deadline), published_by=deadline)
    if known.rows.empty:
        raise InputError(f"Nothing of {task.target} had been published by {deadline:%Y-%m-%d}.")
    if Calendar(task, round_, last := known.panel.dates[-1]).delay > _MOST_LATE[task.unit]:
        raise InputError(
            "The values of {target} end on {last:%Y-%m-%d}, too long before the round of "
            "{round:%Y-%m-%d}. Use newer data, or pick another round with {option}.",
            target=task.target,
            last=last,
            round=round_,
            option=Option("reference_date"),
        )
    return known


def _strata_in(table: pd.DataFrame, tasks: list[Task]) -> list[str]:
    """List the table's columns, such as an age group, by which the hub splits a location."""
    strata = {name for task in tasks for name in task.strata} - {"location"}
    return [name for name in table if fold(name) in strata]


def _labels(read: SeriesTable, tasks: list[Task]) -> pd.DataFrame:
    """Give each series its location, and its age group and the like where the table has them."""
    table = read.details.reindex(list(read.panel.names))
    strata = _strata_in(table, tasks)
    cells = pd.DataFrame({fold(name): labels(table[name]) for name in strata}, table.index)
    places = [name for name in read.schema.series if name not in strata]
    is_split = 0 < len(places) < len(read.schema.series)
    return cells.assign(location=series_names(table, places) if is_split else table.index)


def _forecasts(
    model: ANFISForecaster, read: SeriesTable, tasks: list[Task], back: int, n_samples: int | None
) -> Forecasts:
    kinds = {kind for task in tasks for kind in task.outputs}
    levels = {0.5}.union(*(task.levels for task in tasks), _FINE_LEVELS if "cdf" in kinds else ())
    sampled = [task.outputs["sample"] for task in tasks if "sample" in task.outputs]
    required = [rules.sampling.min_samples_per_task for rules in sampled if rules.needed]
    count = n_samples or max(required, default=0)
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the result has them
        quantiles = model.predict(read.panel, quantiles=levels, back=back, mean="mean" in kinds)
        paths = model.sample(count, read.panel, back=back) if count and sampled else None
    return Forecasts(quantiles, paths, _labels(read, tasks))


def _targets_left_out(hub: Hub, served: Mapping[str, object]) -> Iterator[Notice]:
    written = {task.target for task in hub.servable if task.target in served}
    why = "is not in the table" if hub.target is None else "was not chosen"
    reasons = {task.target: task.obstacle or why for task in hub.tasks}
    if left := [f"{name} {why}" for name, why in reasons.items() if name not in written]:
        yield Notice(f"Optional targets left out: {'; '.join(left)}.", kind="targets_left_out")


def _shortfalls(calendar: Calendar, unlisted: list[str]) -> Iterator[Notice]:
    """Say where the file is not what its sender might assume."""
    task, round_, last = calendar
    if calendar.delay:
        late = count_of(calendar.delay, task.unit)
        yield Notice(
            f"The values of {task.target} end on {last:%Y-%m-%d}, {late} earlier than the round "
            "expects, so its forecasts reach that much further.",
            kind="late_data",
            changes_answer=True,
        )
    if task.unit == "week" and round_.day_of_week != last.day_of_week:
        yield Notice(
            "The hub's rounds fall between the ends of its weeks. Horizon "
            f"{horizon_of_last_value(task.round_column)} of {task.target} is taken to be the week "
            f"to {calendar.due:%Y-%m-%d}.",
            kind="round_calendar",
        )
    if unlisted:
        yield Notice(
            f"Left out of {task.target}, as this round does not list them: {first_few(unlisted)}.",
            kind="series_left_out",
            changes_answer=True,
        )
