"""Read the values of a long table, and set aside those that are no part of its series."""

from dataclasses import replace

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools
from anfiskit.errors import InputError, first_few
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import kind_of, labels
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.reading.numbers import numbers, offering_missing
from anfiskit.tables.series.date_checks import part_days, stray_dates
from anfiskit.tables.series.measures import missing_codes
from anfiskit.tables.series.periods import date_text
from anfiskit.tables.series.schema import SeriesSchema
from anfiskit.tables.series.timelines import as_date
from anfiskit.tables.spelling import as_text


def read_values(column: pd.Series) -> pd.Series:
    """Read the values to forecast. A column with no number in it was wrongly chosen."""
    if column.dtype.kind not in "iufb" and (
        kind_of(column) == "date" or not labels(column).str.match(r"\W*\d").any()
    ):
        raise InputError(
            "{column} holds no numbers. Choose another column with {option}.",
            kind="not_a_value",
            column=column.name,
            option=Option("value"),
        )
    try:
        return numbers(column)
    except InputError as error:
        raise InputError(offering_missing(error.notice)) from error


def has_percent_signs(column: pd.Series) -> bool:
    """Tell whether a column's cells were written with %."""
    first = "" if column.dtype.kind in "iuf" else "".join(map(str, column.dropna().head(1)))
    return "%" in first or column.name in origin_of(column).percent


def screened(
    frame: pd.DataFrame, schema: SeriesSchema, time: str, value: str
) -> tuple[pd.DataFrame, SeriesSchema, list[Notice]]:
    """Apply `as_of`, and set aside missing codes, stray dates and part-days.

    The frame has `series`, `time`, `value` and perhaps `published`. Messages use the given names.
    """
    notices = []

    def note(template: str, kind: str, rows: Bools, **facts: object) -> None:
        places = frame.loc[rows, ["series", "time"]].itertuples(index=False)
        named = dict.fromkeys(f"{name} on " * bool(name) + date_text(when) for name, when in places)
        notices.append(
            Notice(template, kind=kind, changes_answer=True, dates=first_few(named), **facts)
        )

    if schema.as_of is not None:
        frame = _as_of(frame, schema)
    if codes := missing_codes(frame["value"].to_numpy()):
        coded = frame["value"].isin(codes).to_numpy()
        template = "In {column}, set aside {codes} as a code for a missing value ({dates})."
        note(template, "missing_code", coded, column=value, codes=first_few(map(as_text, codes)))
        frame = frame.assign(value=frame["value"].mask(coded))
    counted, valued = schema.duplicates == "count", frame["value"].notna().to_numpy()
    if schema.absent == "auto" and (counted or codes or schema.missing):
        schema = replace(schema, absent="zero" if counted else "missing")
    if frame["time"].dtype.kind != "M" or not valued.any():
        return frame, schema, notices

    times = pd.DatetimeIndex(frame["time"])
    if len(strays := stray_dates(times[valued], one_row_each=not counted)):
        stray = times.isin(strays)
        template = "Left out {dates}: that {column} is far from all others, and may be mistyped."
        note(template, "stray_date", stray, column=time)
        frame, times = frame[~stray], times[~stray]
    if times.is_normalized:
        return frame, schema, notices
    if schema.duplicates == "error" and _several_a_day(frame):
        raise InputError(
            "{column} has several times in a day, and forecasts are by the day. Give {total} to "
            "add them up, or {mean}.",
            kind="duplicate_dates",
            column=time,
            total=Option("duplicates", "sum"),
            mean=Option("duplicates", "mean"),
        )
    if schema.duplicates in ("sum", "count") and (partial := part_days(times)).any():
        days = first_few(map(date_text, times[partial].normalize().unique()))
        notices.append(Notice("Left out the incomplete day {days}.", kind="part_period", days=days))
        frame = frame[~partial]
    return frame, schema, notices


def _several_a_day(frame: pd.DataFrame) -> bool:
    days = frame["time"].groupby([frame["series"], frame["time"].dt.normalize()])
    return bool(days.nunique().median() > 1)


def _as_of(frame: pd.DataFrame, schema: SeriesSchema) -> pd.DataFrame:
    known = frame["published" if "published" in frame else "time"]
    known = pd.Index(known.dt.normalize() if known.dtype.kind == "M" else known)
    if not (kept := np.asarray(known <= as_date(schema.as_of, known))).any():
        template = "Nothing was known by {option}: the data begin on {first}."
        raise InputError(
            template, option=Option("as_of", schema.as_of), first=date_text(known.min())
        )
    if schema.known and "published" not in frame:
        return frame.assign(value=frame["value"].where(kept))
    return frame[kept]
