"""A hubverse forecast hub: its targets and rounds, and forecasts as a submission to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.files import PathLike
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.formats.hub_checks import check_submission
from anfiskit.formats.hub_rounds import next_round
from anfiskit.formats.hub_rows import Forecasts, lay_out, obstacle, with_sample_ids
from anfiskit.formats.hub_tasks import Choices, OutputType, Task, read_tasks
from anfiskit.notices import Option
from anfiskit.tables.series.names import choose_target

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
    ...                          "horizon": 1, "q0.5": 41.0})
    >>> Hub(levels=(0.5,)).submission(forecast).to_numpy().tolist()
    [['2025-01-11', 'wk inc flu hosp', 0, '2025-01-11', '01', 'quantile', '0.5', 41]]
    """

    target: str | None = FLUSIGHT_TARGET
    levels: tuple[float, ...] = HUB_LEVELS
    tasks: tuple[Task, ...] = ()

    @classmethod
    def read(cls, path: PathLike, *, target: str | None = None) -> Self:
        """Read a hub's ``tasks.json``, for one `target` or for all."""
        hub = cls(None, tasks=read_tasks(path))
        if target is not None:
            hub = hub.only(
                choose_target((n for t in hub.tasks for n in sorted(t.names)), target, path)
            )
        if not hub.servable:
            reasons = dict.fromkeys(f"{task.target} {obstacle(task)}" for task in hub._chosen)
            raise InputError(f"No forecast can be written for {path}: {first_few(reasons)}.")
        quantiles = (task.outputs.get("quantile", OutputType()) for task in hub.servable)
        return replace(
            hub, levels=tuple(sorted({float(q) for rules in quantiles for q in rules.ids}))
        )

    def only(self, target: str | None) -> Self:
        """Return the hub for one target, or as it is for None."""
        return replace(self, target=target or self.target)

    @property
    def servable(self) -> list[Task]:
        """The tasks of the chosen target that a forecast of a series can answer."""
        return [task for task in self._chosen if not obstacle(task)]

    @property
    def horizon(self) -> int:
        """How many periods past the last value the furthest horizon lies, if no data are late."""
        furthest = (t.horizons[-1] + 1 - t.first_unseen_horizon for t in self.servable)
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
        hub = self.for_round(reference_date, origin, horizon=int(forecast["horizon"].max()))
        target = self.target or choose_target((t.target for t in hub.servable), None, "The hub")
        return hub.lay_out({target: Forecasts(forecast, samples)}, strict=True)

    def for_round(
        self,
        date: Any,
        last: pd.Timestamp,
        *,
        published: pd.Timestamp | None = None,
        horizon: int = _FLUSIGHT_HORIZON,
        whole: bool = False,
    ) -> Self:
        """Keep the tasks of one round: that of `date`, or else the next after the `last` value.

        A hub with no tasks gets one, for this many horizons, in `whole` numbers or not.
        """
        if not self.tasks:
            return replace(self, tasks=(self._conventional(date, last, horizon, whole),))
        round_ = next_round(self.servable, last, published) if date is None else pd.Timestamp(date)
        if not any(round_ in task.rounds for task in self.servable):
            rounds = {when for task in self.servable for when in task.rounds}
            nearest = sorted(sorted(rounds, key=lambda when: abs(when - round_))[:2])
            days = first_few(f"{when:%Y-%m-%d}" for when in nearest)
            about = f" for {self.target}" if self.target else ""
            raise InputError(f"The hub has no round{about} on {round_:%Y-%m-%d}. Nearest: {days}.")
        return replace(
            self, tasks=tuple(t.in_round(round_) for t in self.tasks if round_ in t.rounds)
        )

    def lay_out(self, forecasts: Mapping[str, Forecasts], *, strict: bool = False) -> pd.DataFrame:
        """Make and check the submission of a hub that has one round, from forecasts by target.

        Series and horizons that the hub does not take are left out, or refused if `strict`.
        """
        parts = [
            (task, lay_out(task, given, strict=strict))
            for target, given in forecasts.items()
            for task in self.servable
            if target in task.names
        ]
        parts = with_sample_ids([(task, rows) for task, rows in parts if len(rows)])
        check_submission(parts, self.tasks)
        table = pd.concat([rows for _, rows in parts], ignore_index=True)
        return table.astype({"value": "int64"}) if (table["value"] % 1 == 0).all() else table

    @property
    def _chosen(self) -> list[Task]:
        return [task for task in self.tasks if self.target in (None, *task.names)]

    def _conventional(self, date: Any, last: pd.Timestamp, horizon: int, whole: bool) -> Task:
        round_ = last + pd.Timedelta(days=7) if date is None else pd.Timestamp(date)
        if round_.day_of_week != _SATURDAY:
            raise InputError(
                "A hub's weeks end on Saturday, and this round would fall on a {round:%A}. If the "
                "hub accepts that, give its tasks.json with {option}.",
                round=round_,
                option=Option("tasks"),
            )
        target, horizons = str(self.target), range(horizon)
        columns = {
            "reference_date": Choices((f"{round_:%Y-%m-%d}",)),
            "target": Choices(optional=(target,)),
            "horizon": Choices(optional=tuple(map(str, horizons))),
            "target_end_date": Choices(),
            "location": Choices(is_open=True),
        }
        quantiles = OutputType(tuple(map(str, self.levels)), is_required=True, is_whole=whole)
        return Task(target, {"target": target}, columns, {"quantile": quantiles})
