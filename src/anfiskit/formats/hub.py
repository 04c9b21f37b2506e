"""Write forecasts as a submission to a hubverse forecast hub."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few, suggest
from anfiskit.files import PathLike, decode, read_bytes
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.forecasting.spread import quantile_column
from anfiskit.tables.series.periods import Period

# How many periods lie between the last value and the date from which a hub counts horizons. With
# a reference date, horizon 0 is already one step ahead.
HORIZON_OFFSETS = {"reference_date": 1, "origin_date": 0}
_MAX_BYTES = 2**25
_DECIMALS = 4


@dataclass(frozen=True)
class Hub:
    """What a hub asks for one target. The defaults are the conventions of the CDC's FluSight.

    Attributes
    ----------
    target : str
    levels : tuple of float
        The quantile levels.
    unit : str
        The period in which horizons are counted.
    round_column : {"reference_date", "origin_date"}
    accepted : dict of str to tuple of str
        The task columns, and the values that each may hold. Empty means any.
    required : dict of str to tuple of str
        The values that a submission must include.
    whole : bool
        Whether values must be whole numbers.
    bounds : pair of float

    Examples
    --------
    >>> forecast = pd.DataFrame({"series": ["1"], "origin": pd.Timestamp("2025-01-04"),
    ...                          "horizon": 1, "q0.5": 41.0})
    >>> Hub(levels=(0.5,)).submission(forecast).to_numpy().tolist()
    [['2025-01-11', 'wk inc flu hosp', 0, '2025-01-11', '01', 'quantile', '0.5', 41.0]]
    """

    target: str = "wk inc flu hosp"
    levels: tuple[float, ...] = HUB_LEVELS
    unit: str = "week"
    round_column: str = "reference_date"
    accepted: Mapping[str, tuple[str, ...]] = field(
        default_factory=lambda: dict.fromkeys(
            ("reference_date", "target", "horizon", "target_end_date", "location"), ()
        )
    )
    required: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    whole: bool = False
    bounds: tuple[float, float] = (0, np.inf)

    @classmethod
    def read(cls, path: PathLike, *, target: str | None = None) -> "Hub":
        """Read a hub's `tasks.json`. `target` is needed only if it takes quantiles of several."""
        text = decode(read_bytes(path, limit=_MAX_BYTES), path)
        try:
            rounds = msgspec.json.decode(text, type=_Tasks).rounds
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is not a hub's tasks.json: {error}.") from error
        offered = {  # a later round replaces an earlier one
            about.target_id: (round_.round_id, task, about, task.output_type.quantile)
            for round_ in rounds
            for task in round_.model_tasks
            for about in task.target_metadata
            if about.is_step_ahead and task.output_type.quantile
        }
        target = choose_target(offered, target, path)
        round_column, task, about, quantile = offered[target]
        if round_column not in HORIZON_OFFSETS:
            raise InputError(f"{path} does not date its rounds by {' or '.join(HORIZON_OFFSETS)}.")
        keys = {name: (str(key),) for name, key in (about.target_keys or {}).items()}
        return cls(
            target=target,
            levels=tuple(sorted(map(float, quantile.output_type_id.texts()))),
            unit=about.time_unit,
            round_column=round_column,
            accepted={name: values.texts() for name, values in task.task_ids.items()} | keys,
            required={
                name: tuple(map(str, values.required or ()))
                for name, values in task.task_ids.items()
                if name not in keys
            },
            whole=quantile.value.type == "integer",
            bounds=(quantile.value.minimum, quantile.value.maximum),
        )

    @property
    def horizon(self) -> int:
        """How many periods past the last value the hub's furthest horizon lies."""
        horizons = self.accepted.get("horizon") or ("3",)
        return max(map(int, horizons)) + HORIZON_OFFSETS[self.round_column]

    def submission(self, forecast: pd.DataFrame) -> pd.DataFrame:
        """Lay out what `ANFISForecaster.predict` gave for `levels`, with a row for each quantile.

        Raises
        ------
        InputError
            If the hub would refuse a date, a horizon, a location or a value.
        """
        columns = [quantile_column(level) for level in self.levels]
        if absent := [name for name in columns if name not in forecast]:
            raise InputError(
                f"The hub needs {first_few(absent)}: predict with quantiles=hub.levels."
            )
        values = forecast[columns].to_numpy().round(0 if self.whole else _DECIMALS).ravel()
        if not ((values >= self.bounds[0]) & (values <= self.bounds[1])).all():
            raise InputError(
                f"The hub takes values from {self.bounds[0]:g} to {self.bounds[1]:g}, and the "
                f"forecasts run from {values.min():g} to {values.max():g}."
            )
        rows = self._tasks(forecast.reset_index(drop=True))
        return (
            rows.loc[rows.index.repeat(len(columns))]
            .reset_index(drop=True)
            .assign(
                output_type="quantile",
                output_type_id=[name.removeprefix("q") for name in columns] * len(rows),
                value=values.astype(np.int64) if self.whole else values,
            )
        )

    def _tasks(self, forecast: pd.DataFrame) -> pd.DataFrame:
        """Fill in the task columns, and check them against the hub's lists."""
        origin, offset = self._origin(forecast), HORIZON_OFFSETS[self.round_column]
        period = Period("day", 7 if self.unit == "week" else 1)
        ends = period.shift(origin, forecast["horizon"]).strftime("%Y-%m-%d")
        ours = {
            self.round_column: period.shift(origin, offset).strftime("%Y-%m-%d")[0],
            # A target's name in tasks.json need not be what its rows hold.
            "target": (self.accepted.get("target") or [self.target])[0],
            "horizon": forecast["horizon"] - offset,
            "target_end_date": ends,
            "target_date": ends,
            # A spreadsheet drops the leading zero of a state's code.
            "location": forecast["series"].astype(str).str.replace(r"^(\d)$", r"0\1", regex=True),
        }
        rows, faults = pd.DataFrame(index=forecast.index), []
        for name, accepted in self.accepted.items():
            required = self.required.get(name, ())
            if name not in ours and len(required or accepted) != 1:
                raise InputError(f"The hub asks for a column {name}, which cannot be filled in.")
            rows[name] = ours[name] if name in ours else (required or accepted)[0]
            given = rows[name].astype(str).unique()
            if refused := [value for value in given if accepted and value not in accepted]:
                span = first_few(accepted) if len(accepted) <= 5 else _span(accepted)
                faults.append(f"Its {name} is one of {span}, not {first_few(refused, 3)}.")
                if name == self.round_column:
                    faults.append("Use its current tasks.json, or cut the data with --where.")
                    break  # the other dates follow from this one
            if lacking := [value for value in required if value not in given]:
                faults.append(f"It needs the {name} {first_few(lacking)}.")
        if faults:
            raise InputError(" ".join(["The hub would refuse these forecasts.", *faults]))
        return rows

    def _origin(self, forecast: pd.DataFrame) -> pd.Timestamp:
        """Return the forecast's one origin, if its calendar is the hub's."""
        origins = forecast["origin"].unique()
        if len(origins) != 1 or not isinstance(origin := origins[0], pd.Timestamp):
            raise InputError("A submission holds dated forecasts from one origin.")
        if self.unit not in ("day", "week"):
            raise InputError(f"Only hubs that count days or weeks are served, not {self.unit}s.")
        ahead = pd.to_timedelta(forecast["horizon"] * (7 if self.unit == "week" else 1), unit="D")
        fits = "date" not in forecast or (forecast["date"] == origin + ahead).all()
        if not fits:
            raise InputError(
                f"The hub takes forecasts by the {self.unit}, and these are not. Daily values can "
                "be summed with --every week."
            )
        if self.unit == "week" and not self.accepted[self.round_column] and origin.day_of_week != 5:
            raise InputError(
                f"A hub's weeks end on Saturday, and these are dated by {origin:%A}s. If the hub "
                "accepts that, give its tasks.json."
            )
        return origin


def choose_target(offered: Iterable[str], wanted: str | None, file: object) -> str:
    """Return the wanted target, or else the only one."""
    offered = list(offered)
    if not offered:
        raise InputError(f"{file} has no target with quantiles by horizon.")
    if wanted is None and len(offered) > 1:
        raise InputError(f"{file} has several targets. Name one of {first_few(offered, 20)}.")
    if wanted is not None and wanted not in offered:
        raise InputError(f"{file} has no quantiles for {wanted}: {suggest(wanted, offered)}")
    return wanted or offered[0]


def _span(values: tuple[str, ...]) -> str:
    return f"{values[0]}, {values[1]} ... {values[-1]}"


class _Values(msgspec.Struct):
    required: list[str | int | float | None] | None = None
    optional: list[str | int | float | None] | None = None

    def texts(self) -> tuple[str, ...]:
        values = [*(self.required or ()), *(self.optional or ())]
        return tuple(str(value) for value in values if value is not None)


class _Range(msgspec.Struct):
    type: str = "double"
    minimum: float = -np.inf
    maximum: float = np.inf


class _Quantile(msgspec.Struct):
    output_type_id: _Values
    value: _Range


class _Outputs(msgspec.Struct):
    quantile: _Quantile | None = None


class _Target(msgspec.Struct):
    target_id: str
    is_step_ahead: bool
    target_keys: dict[str, str] | None = None
    time_unit: str = "week"


class _Task(msgspec.Struct):
    task_ids: dict[str, _Values]
    output_type: _Outputs
    target_metadata: list[_Target]


class _Round(msgspec.Struct):
    round_id: str
    model_tasks: list[_Task]


class _Tasks(msgspec.Struct):
    rounds: list[_Round]
