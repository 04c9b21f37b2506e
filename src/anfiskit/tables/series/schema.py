"""What a user says about a table of series, and the full description that a forecaster stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal

from anfiskit.errors import InputError, suggest
from anfiskit.notices import Option

WEEKDAYS = ("thu", "fri", "sat", "sun", "mon", "tue", "wed")  # day 0 was a Thursday
_ALLOWED: dict[str, tuple[object, ...]] = {
    "duplicates": ("error", "sum", "mean", "max", "min", "count"),
    "every": (None, "week", "month", *(f"week-{day}" for day in WEEKDAYS)),
    "cumulative": ("auto", True, False),
    "absent": ("auto", "zero", "missing"),
    "weeks": (None, "iso", "mmwr"),
}


@dataclass(frozen=True, kw_only=True)
class SeriesChoice:
    """Where in a table the series are. Columns go by name, in any case, or by number.

    Attributes
    ----------
    time : str or sequence of str, optional
        One column, or "year,week", "year,month" and the like.
    value : str or sequence of str, optional
        One column, or several, each of which is then a series.
    series : sequence of str
        The columns that name a row's series.
    published : str, optional
        The column of publication dates. One whose name says so is found unasked.
    past, known : sequence of str
        Numeric covariates: those known only up to the origin, and those known ahead.
    target : str, optional
        What is measured. In a hub's data it picks the rows, by their `target` column.
    only, exclude : sequence of str
        Series to keep, and to leave out, by name.
    where : sequence of str
        Conditions on rows, as for `filter_rows`.
    as_of : date, optional
        Use only what was published by this date, or without publication dates, dated by it.
    missing : sequence of str or float
        Cells that mean missing, such as "X" or -9, or "cases=X" for one column.
    date_format : str, optional
        "dmy", "mdy", "ymd" or a pattern for ``strptime``.
    weeks : {"iso", "mmwr"}, optional
        The calendar of numbered weeks.
    """

    time: str | Sequence[str] | None = None
    value: str | Sequence[str] | None = None
    series: Sequence[str] = ()
    published: str | None = None
    past: Sequence[str] = ()
    known: Sequence[str] = ()
    target: str | None = None
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    where: Sequence[str] = ()
    as_of: Any = None
    missing: Sequence[str] = ()
    date_format: str | None = None
    weeks: str | None = None

    def __post_init__(self) -> None:
        for name in ("series", "past", "known", "only", "exclude", "where", "missing"):
            object.__setattr__(self, name, as_names(getattr(self, name)))


@dataclass(frozen=True, kw_only=True)
class SeriesSchema(SeriesChoice):
    """A choice of series, and what their values mean. `ANFISForecaster` describes the settings.

    Reading a table settles every "auto", and new data are then read by the settled schema.
    """

    duplicates: str = "error"
    every: str | None = None
    cumulative: bool | Literal["auto"] = "auto"
    increments: bool = False
    absent: str = "auto"
    maximum: float | Literal["auto"] | None = "auto"
    total: str | None = "auto"
    settled: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, word in (("every", self.every), ("weeks", self.weeks)):
            object.__setattr__(self, name, word.casefold() if word else None)
        for name, allowed in _ALLOWED.items():
            if (given := getattr(self, name)) not in allowed:
                hint = suggest(given, [each for each in allowed if each is not None])
                raise InputError(
                    "{option} cannot be {given}: {hint}",
                    option=Option(name),
                    given=given,
                    hint=hint,
                )
        if not (
            self.maximum in ("auto", None) or (isinstance(self.maximum, Real) and self.maximum > 0)
        ):
            raise InputError("{option} must be a number above 0.", option=Option("maximum"))

    @classmethod
    def of(cls, choice: SeriesChoice, settings: Mapping[str, Any]) -> "SeriesSchema":
        """Add to a choice those of a forecaster's settings that bear on reading."""
        names = {field.name for field in fields(cls)}
        return cls(**vars(choice) | {name: settings[name] for name in names & set(settings)})


def as_names(given: Any) -> tuple[str, ...]:
    """Take nothing, one name or several as a tuple of text.

    >>> as_names(None), as_names("age"), as_names([1, "b"])
    ((), ('age',), ('1', 'b'))
    """
    if given is None or isinstance(given, str | Real):
        return () if given in (None, "") else (str(given),)
    return tuple(map(str, given))
