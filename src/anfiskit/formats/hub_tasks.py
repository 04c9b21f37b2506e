"""What a hubverse hub asks for, as its ``tasks.json`` says, in any version of the schema."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.files import PathLike, decode, read_bytes

ROUND_COLUMNS = ("reference_date", "origin_date", "forecast_date")
DATE_COLUMNS = ("target_end_date", "target_date")
_WRITTEN = {"quantile", "median", "mean", "cdf", "sample"}
_MAX_BYTES = 2**25


class Choices(msgspec.Struct, frozen=True):
    """The values that a column must hold and may hold."""

    required: Sequence[str | int | float | None] | None = None
    optional: Sequence[str | int | float | None] | None = None

    @property
    def needed(self) -> list[str]:
        """The required values, as a file spells them."""
        return [str(value) for value in self.required or () if value is not None]

    @property
    def allowed(self) -> list[str]:
        """All the values, as a file spells them."""
        return self.needed + [str(value) for value in self.optional or () if value is not None]


class Range(msgspec.Struct, frozen=True):
    """The numbers that a forecast may be."""

    type: str = "double"
    minimum: float = -math.inf
    maximum: float = math.inf


class _Sampling(msgspec.Struct, frozen=True):
    is_required: bool = False
    min_samples_per_task: int = 1
    max_samples_per_task: int = 10_000
    compound_taskid_set: tuple[str, ...] = ("target", "location")  # the same all along a sample


class OutputType(msgspec.Struct, frozen=True):
    """The rules for one kind of row, such as quantiles or samples."""

    value: Range
    output_type_id: Choices | None = None
    sampling: _Sampling = msgspec.field(default=_Sampling(), name="output_type_id_params")
    is_required: bool | None = None

    @property
    def ids(self) -> list[str]:
        """The quantile levels, or the values at which a distribution function is asked for."""
        return (self.output_type_id or Choices()).allowed

    @property
    def needed(self) -> bool:
        """Whether a submission must have such rows. Before version 4 the schema only implies it."""
        implied = bool((self.output_type_id or Choices()).needed) or self.sampling.is_required
        return implied if self.is_required is None else self.is_required


@dataclass(frozen=True)
class Task:
    """What one group of a hub's rounds asks for one target.

    Attributes
    ----------
    key : mapping
        The cells that mark the target's rows. They need not hold its name.
    columns : mapping of str to Choices
        The task columns. One with no choices is left empty.
    unit : {"day", "week", "month", ""}
        What horizons count. A target with no horizon, such as a season's peak, has none.
    measure : str
        The target's units, such as "count" or "proportion".
    """

    target: str
    key: Mapping[str, str]
    columns: Mapping[str, Choices]
    outputs: Mapping[str, OutputType]
    round_column: str = "reference_date"
    unit: str = "week"
    measure: str = ""

    @property
    def names(self) -> set[str]:
        """What the target may be called: by its name, or by its rows' key."""
        return {self.target, *self.key.values()}

    def allowed(self, column: str) -> list[str]:
        """Return a column's values, or none if the hub has no such column."""
        return self.columns.get(column, Choices()).allowed

    @property
    def strata(self) -> dict[str, Choices]:
        """The columns that tell series apart: the location, and any such as an age group."""
        usual = {self.round_column, "horizon", *DATE_COLUMNS, *self.key}
        return {name: v for name, v in self.columns.items() if name not in usual and v.allowed}

    @cached_property
    def rounds(self) -> pd.DatetimeIndex:
        """The dates of the rounds, in order. A round that has no such column goes by its id."""
        return _dates(self.allowed(self.round_column) or [self.round_column])

    @cached_property
    def target_dates(self) -> pd.DatetimeIndex:
        """The dates that may be forecast, if the hub lists them."""
        return _dates([date for column in DATE_COLUMNS for date in self.allowed(column)])

    @property
    def horizons(self) -> list[int]:
        """The horizons, in order."""
        return sorted(int(float(horizon)) for horizon in self.allowed("horizon"))

    @property
    def levels(self) -> set[float]:
        """The quantile levels."""
        return set(map(float, self.outputs["quantile"].ids if "quantile" in self.outputs else ()))

    @property
    def ceiling(self) -> float:
        """The most that the target can be."""
        values = (rules.value for kind, rules in self.outputs.items() if kind not in ("cdf", "pmf"))
        return min([1 if self.measure == "proportion" else math.inf, *(v.maximum for v in values)])

    @property
    def is_mandatory(self) -> bool:
        """Whether every submission needs this task.

        Where a column has only optional values, the others' are required only beside one of those.
        """
        free = {self.round_column, *DATE_COLUMNS}
        columns = [v for name, v in self.columns.items() if name not in free and v.allowed]
        asks = any(output.needed for output in self.outputs.values())
        in_key = all(cell in self.columns[name].needed for name, cell in self.key.items())
        return asks and in_key and all(column.needed for column in columns)

    @property
    def obstacle(self) -> str:
        """Why no forecast of a series can answer the task, or nothing if one can."""
        if not self.unit or not self.horizons:
            return "is not a forecast by horizon"
        if not len(self.rounds):
            return "has rounds with no date"
        others = [kind for kind in self.outputs if kind not in _WRITTEN]
        if len(others) == len(self.outputs) or any(self.outputs[kind].needed for kind in others):
            return f"needs the output type {first_few(others)}"
        return ""


def horizon_of_last_value(round_column: str) -> int:
    """Return the horizon of the newest value, when the data are on time.

    A reference date ends the week of the submission. Other rounds count from the last value.
    """
    return -1 if round_column == "reference_date" else 0


class _Target(msgspec.Struct):
    target_id: str
    is_step_ahead: bool
    target_keys: dict[str, Any] | None = None
    target_units: str = ""
    time_unit: str = "week"


class _Group(msgspec.Struct):
    task_ids: dict[str, Choices | None]
    output_type: dict[str, OutputType]
    target_metadata: list[_Target]


class _Round(msgspec.Struct):
    round_id: str
    model_tasks: list[_Group]


class _Hub(msgspec.Struct):
    rounds: list[_Round]


def read_tasks(path: PathLike) -> tuple[Task, ...]:
    """Read a ``tasks.json``, as a task for each target of each group."""
    text = decode(read_bytes(path, limit=_MAX_BYTES), path)
    try:
        rounds = msgspec.json.decode(text, type=_Hub).rounds
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not a hub's tasks.json: {error}.") from error
    return tuple(task for round_ in rounds for task in _tasks_of(round_))


def _tasks_of(round_: _Round) -> Iterator[Task]:
    # A file has the columns of all of its round's groups.
    names = dict.fromkeys(name for group in round_.model_tasks for name in group.task_ids)
    dated_by = next((n for n in (round_.round_id, *ROUND_COLUMNS) if n in names), round_.round_id)
    for group in round_.model_tasks:
        for about in group.target_metadata:
            keys = (about.target_keys or {}).items()
            yield Task(
                target=about.target_id,
                key={k: str(v[0] if isinstance(v, list) else v) for k, v in keys if k in names},
                columns={name: group.task_ids.get(name) or Choices() for name in names},
                outputs=group.output_type,
                round_column=dated_by,
                unit=about.time_unit if about.is_step_ahead else "",
                measure=about.target_units,
            )


def _dates(texts: list[str]) -> pd.DatetimeIndex:
    return pd.to_datetime(texts, format="ISO8601", errors="coerce").dropna().sort_values()
