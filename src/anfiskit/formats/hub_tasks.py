"""What a hubverse hub asks for, as its ``tasks.json`` says, in any version of the schema."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import pandas as pd

from anfiskit.errors import InputError
from anfiskit.files import PathLike, decode, read_bytes
from anfiskit.tables.series.periods import date_text

ROUND_COLUMNS = ("reference_date", "origin_date", "forecast_date")
DATE_COLUMNS = ("target_end_date", "target_date")
_MAX_BYTES = 2**25


@dataclass(frozen=True)
class Choices:
    """The values that a column must hold and may hold, as a file spells them, or any if open."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    is_open: bool = False

    @property
    def allowed(self) -> tuple[str, ...]:
        """All the values."""
        return (*self.required, *self.optional)


@dataclass(frozen=True)
class OutputType:
    """The rules for one kind of row, such as quantiles or samples.

    Attributes
    ----------
    ids : tuple of str
        Quantile levels, or the values at which a distribution function is asked for.
    is_required, is_whole : bool
    bounds : pair of float
    n_samples : pair of int
        The fewest and the most samples for each task.
    compound : tuple of str
        The columns that are the same all along one sample.
    """

    ids: tuple[str, ...] = ()
    is_required: bool = False
    is_whole: bool = False
    bounds: tuple[float, float] = (0, math.inf)
    n_samples: tuple[int, int] = (1, 10_000)
    compound: tuple[str, ...] = ("target", "location")


@dataclass(frozen=True)
class Task:
    """What one group of a hub's rounds asks for one target.

    Attributes
    ----------
    target : str
    key : mapping
        The cells that mark the target's rows. They need not hold its name.
    columns : mapping of str to Choices
        The task columns. One with no choices is left empty.
    outputs : mapping of str to OutputType
    round_column : str
    unit : {"day", "week", "month", ""}
        What horizons count. A target with no horizon, such as a season's peak, has none.
    measure : str
        The target's units, such as "count" or "proportion".
    season : DatetimeIndex
        The dates of all its rounds, which a task for one round keeps.
    """

    target: str
    key: Mapping[str, str]
    columns: Mapping[str, Choices]
    outputs: Mapping[str, OutputType]
    round_column: str = "reference_date"
    unit: str = "week"
    measure: str = ""
    season: pd.DatetimeIndex = field(default_factory=lambda: _dates(()), compare=False)

    @property
    def names(self) -> set[str]:
        """What the target may be called: by its name, or by its rows' key."""
        return {self.target, *self.key.values()}

    def allowed(self, column: str) -> tuple[str, ...]:
        """Return a column's values, or none if the hub has no such column."""
        return self.columns.get(column, Choices()).allowed

    @property
    def strata(self) -> dict[str, Choices]:
        """The columns that tell series apart: the location, and any such as an age group."""
        usual = {self.round_column, "horizon", *DATE_COLUMNS, *self.key}
        filled = {name: v for name, v in self.columns.items() if v.allowed or v.is_open}
        return {name: choices for name, choices in filled.items() if name not in usual}

    def in_round(self, date: pd.Timestamp) -> "Task":
        """Return the task for one of its rounds alone."""
        only = {self.round_column: Choices((date_text(date),))}
        return replace(self, columns={name: only.get(name, v) for name, v in self.columns.items()})

    @cached_property
    def rounds(self) -> pd.DatetimeIndex:
        """The dates of the rounds, in order. A round that has no such column goes by its id."""
        return _dates(self.allowed(self.round_column) or (self.round_column,))

    @property
    def first_unseen_horizon(self) -> int:
        """The first horizon that is still unreported when the round is due."""
        return first_unseen_horizon(self.round_column)

    @property
    def ceiling(self) -> float:
        """The most that the target can be."""
        values = (rules for kind, rules in self.outputs.items() if kind not in ("cdf", "pmf"))
        natural = 1 if self.measure == "proportion" else math.inf
        return min(natural, math.inf, *(rules.bounds[1] for rules in values))

    @property
    def horizons(self) -> list[int]:
        """The horizons, in order."""
        return sorted(int(float(horizon)) for horizon in self.allowed("horizon"))

    @cached_property
    def target_dates(self) -> pd.DatetimeIndex:
        """The dates that may be forecast, if the hub lists them."""
        return _dates(tuple(date for column in DATE_COLUMNS for date in self.allowed(column)))

    @property
    def is_mandatory(self) -> bool:
        """Whether every submission needs this task.

        Where a column has only optional values, the others' are required only beside one of those.
        """
        free = {self.round_column, *DATE_COLUMNS}
        columns = [v for name, v in self.columns.items() if name not in free and v.allowed]
        asks = any(output.is_required for output in self.outputs.values())
        in_key = all(cell in self.columns[name].required for name, cell in self.key.items())
        return asks and in_key and all(column.required for column in columns)


def first_unseen_horizon(round_column: str) -> int:
    """Return the horizon of the period after the last value, when the data are on time.

    A reference date ends the week of the submission. Other rounds count from the last value.
    """
    return 0 if round_column == "reference_date" else 1


def read_tasks(path: PathLike) -> tuple[Task, ...]:
    """Read a ``tasks.json``, as a task for each target of each group."""
    text = decode(read_bytes(path, limit=_MAX_BYTES), path)
    try:
        rounds = msgspec.json.decode(text, type=_Hub).rounds
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not a hub's tasks.json: {error}.") from error
    return tuple(task for round_ in rounds for task in _tasks_of(round_))


def _dates(texts: tuple[str, ...]) -> pd.DatetimeIndex:
    return pd.to_datetime(list(texts), format="ISO8601", errors="coerce").dropna().sort_values()


class _Values(msgspec.Struct):
    required: list[str | int | float | None] | None = None
    optional: list[str | int | float | None] | None = None

    def choices(self) -> Choices:
        lists = (self.required or (), self.optional or ())
        required, optional = (tuple(str(v) for v in part if v is not None) for part in lists)
        return Choices(required, optional)


class _Range(msgspec.Struct):
    type: str = "double"
    minimum: float = -math.inf
    maximum: float = math.inf


class _Sampling(msgspec.Struct):
    is_required: bool = False
    min_samples_per_task: int = OutputType.n_samples[0]
    max_samples_per_task: int = OutputType.n_samples[1]
    compound_taskid_set: tuple[str, ...] = OutputType.compound


class _Output(msgspec.Struct):
    value: _Range
    output_type_id: _Values | None = None
    output_type_id_params: _Sampling = msgspec.field(default_factory=_Sampling)
    is_required: bool | None = None

    def rules(self) -> OutputType:
        ids, sampling = (self.output_type_id or _Values()).choices(), self.output_type_id_params
        implied = bool(ids.required) or sampling.is_required  # before version 4 of the schema
        return OutputType(
            ids=ids.allowed,
            is_required=implied if self.is_required is None else self.is_required,
            is_whole=self.value.type == "integer",
            bounds=(self.value.minimum, self.value.maximum),
            n_samples=(sampling.min_samples_per_task, sampling.max_samples_per_task),
            compound=sampling.compound_taskid_set,
        )


class _Target(msgspec.Struct):
    target_id: str
    is_step_ahead: bool
    target_keys: dict[str, Any] | None = None
    target_units: str = ""
    time_unit: str = "week"


class _Group(msgspec.Struct):
    task_ids: dict[str, _Values | None]
    output_type: dict[str, _Output]
    target_metadata: list[_Target]


class _Round(msgspec.Struct):
    round_id: str
    model_tasks: list[_Group]


class _Hub(msgspec.Struct):
    rounds: list[_Round]


def _tasks_of(round_: _Round) -> Iterator[Task]:
    # A file has the columns of all of its round's groups.
    names = dict.fromkeys(name for group in round_.model_tasks for name in group.task_ids)
    dated_by = next((n for n in (round_.round_id, *ROUND_COLUMNS) if n in names), round_.round_id)
    for group in round_.model_tasks:
        columns = {name: (group.task_ids.get(name) or _Values()).choices() for name in names}
        for about in group.target_metadata:
            keys = (about.target_keys or {}).items()
            yield Task(
                target=about.target_id,
                key={k: str(v[0] if isinstance(v, list) else v) for k, v in keys if k in names},
                columns=columns,
                outputs={kind: output.rules() for kind, output in group.output_type.items()},
                round_column=dated_by,
                unit=about.time_unit if about.is_step_ahead else "",
                measure=about.target_units,
                season=_dates(columns.get(dated_by, Choices()).allowed),
            )
