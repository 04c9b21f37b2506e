"""Read dates by one format for a whole column, and never guess between day and month."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import InputError, count_of
from anfiskit.notices import Option, Private
from anfiskit.tables.reading.cells import cells_of, flags, without_missing
from anfiskit.tables.reading.line_numbers import name_cells, name_column, origin_of

Times = NDArray[np.datetime64]

# Formats apply to a date's parts, whatever stood between them.
_PLAIN = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_LONGER_PERIODS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%G w %V %u")
_BY_ORDER = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NOISE = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|[\u5e74\u6708\u65e5]"
)
_DAY_AND_CLOCK = (
    r"(?i)^(?P<day>.*?)(?:[t ,]+(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:\.\d+)?))? *(?P<half>[ap]m)? *(?:z|utc|gmt)?"
    r"(?:[+-]\d\d:?(?:\d\d)?)?)?$"
)
_LIKE_A_DATE = (
    rf"(?i)^(\d{{1,4}}[-/. \x{{5e74}}]+\d{{1,2}}[-/. \x{{6708}}]+\d{{1,4}}\x{{65e5}}?([t ,].*:.*)?"
    rf"|[\w ,./-]{{0,16}}({_MONTHS})[a-z]*[ ,./-]*\d[\w ,./:+-]{{0,24}}|\d{{4}}[ /-]({_MONTHS}).*"
    r"|\d{4}[ /-]?[wq]\d\d?|q\d[ /-]\d{4}|\d{4}[/-](0?[1-9]|1[0-2])|\d\d?[/-]\d{4})$"
)
SERIAL_DAYS = (10_000, 80_000)  # spreadsheets count days from 1900: these are 1927 and 2119
_RECENT_SERIALS = (30_000, 55_000)  # 1982 to 2050
_CALENDAR_GAPS = (1, 7, 14, 28, 29, 30, 31)
_UNIT = "datetime64[us]"


def dates(column: pd.Series, *, date_format: str | None = None) -> pd.Series:
    """Read a column as dates, all in one format, or say why that cannot be done.

    Times are kept as the clock showed them, without their zone, so a local day stays that day.

    Parameters
    ----------
    column : Series
        Text, dates, numbers such as 20210131, or a spreadsheet's serial numbers.
    date_format : str, optional
        "dmy", "mdy" or "ymd" for the order of the parts, or a pattern for ``strptime``.

    Examples
    --------
    >>> dates(pd.Series(["01/02/2021", "13/02/2021"])).dt.month.tolist()
    [2, 2]
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        weekly = isinstance(column.dt.freq, pd.offsets.Week)  # a week is dated by its last day
        return column.dt.to_timestamp(how="end").dt.normalize() if weekly else column.dt.start_time
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None)
    if pd.api.types.infer_dtype(column) == "date":
        return column.astype(_UNIT)
    cells = without_missing(cells_of(column))
    (order, values), *rivals = _readings(cells, date_format)
    if (misfits := flags(cells.is_valid()) & np.isnat(values)).any():
        fitting = column[~np.isnat(values)]
        like = f"a date like {fitting.iloc[0]}" if len(fitting) else "a date"
        count = count_of(int(misfits.sum()), "cell that is", "cells that are")
        raise InputError(
            "{where} has {count} not {like}: {cells}. Write every date in one way, or describe it "
            "with {option}.",
            kind="not_dates",
            where=name_column(column),
            count=count,
            like=Private(like, "a date like the others"),
            cells=name_cells(column, misfits),
            option=Option("date_format"),
        )
    if rivals:
        rival_order, rival = rivals[0]
        at = int(np.argmax(np.abs(values - rival) > np.timedelta64(0, "s")))
        one, other = (pd.Timestamp(times[at]) for times in (values, rival))
        raise InputError(
            "{where} has ambiguous dates: {doubt}. Give the order of day and month with {first} "
            "or {second}.",
            kind="ambiguous_dates",
            where=name_column(column),
            doubt=Private(
                f"{column.iloc[at]} may be {one:%d %B %Y} or {other:%d %B %Y}",
                "either part may be the day",
            ),
            first=Option("date_format", order),
            second=Option("date_format", rival_order),
        )
    return origin_of(column).attach(pd.Series(values, column.index, name=column.name))


def looks_like_dates(cells: pa.Array) -> Bools:
    """Mark the cells that have the shape of a date, whether or not they are one."""
    return flags(pc.match_substring_regex(cells, _LIKE_A_DATE))


def _readings(cells: pa.Array, date_format: str | None) -> list[tuple[str, Times]]:
    """List the distinct readings that fit the most cells, each with the name of its order."""
    if date_format and "%" in date_format:
        if not np.isnat(values := _by_pattern(cells, date_format)).all():
            return [(date_format, values)]
        date_format = None  # the pattern was meant for another column
    orders = [_order(date_format)] if date_format else list(_BY_ORDER)
    if (iso := plain_dates(cells)) is not None:
        return [("ymd", iso)]
    parts = pc.extract_regex(cells.fill_null(""), _DAY_AND_CLOCK)
    encoded = pc.struct_field(parts, "day").fill_null("").dictionary_encode()
    days, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    spaced, counts = np.array([_spaced(day) for day in days], dtype=object), np.bincount(codes)
    formats = [("", each) for each in (*_PLAIN, *_LONGER_PERIODS)]
    formats += [(order, each) for order in orders for each in _BY_ORDER[order]]
    readings = [(order, _by_format(spaced, each)) for order, each in formats]
    readings += [("", _as_months(spaced)), ("", _from_serials(days))]
    fits = [counts[~np.isnat(times)].sum() for _, times in readings]
    best, *tied = [each for each, fit in zip(readings, fits, strict=True) if fit == max(fits)]
    rivals = [
        (order, times)
        for order, times in tied
        if not np.array_equal(times, best[1], equal_nan=True)
        # 25/01/21 could be in 2025, but few write so: doubt it only if the dates then lie closer.
        and (order != "ymd" or _span(times) < _span(best[1]))
    ]
    clock = _clock(parts)
    return [(order, times[codes] + clock) for order, times in (best, *rivals)]


def _order(date_format: str) -> str:
    """Reduce a format such as DD/MM/YYYY to the order of its parts."""
    order = "".join(dict.fromkeys(re.sub(r"[\W_]", "", date_format.lower())))
    if order not in _BY_ORDER:
        raise InputError(
            "{option} is dmy, mdy, ymd or a pattern such as %d.%m.%Y, not {given}.",
            option=Option("date_format"),
            given=date_format,
        )
    return order


def _by_pattern(cells: pa.Array, pattern: str) -> Times:
    try:
        times = pd.to_datetime(cells.to_pandas(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(
            "{option} cannot be used: {cause}.", option=Option("date_format", pattern), cause=error
        ) from error
    return np.asarray(times.dt.tz_localize(None), dtype=_UNIT)


def plain_dates(cells: pa.Array) -> Times | None:
    """Read at compiled speed, if every filled cell is an ISO date with no zone."""
    try:
        cells[:20].cast(pa.timestamp("us"))  # a cast that fails is slow, so try a few first
        return np.asarray(cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def _span(times: Times) -> int:
    return int(np.ptp(times[~np.isnat(times)].astype(np.int64)))


def _as_months(spaced: NDArray[np.object_]) -> Times:
    """Read Jan-21 as a spreadsheet means it, if the months then run on. It could also be a day."""
    times = _by_format(spaced, "%b %y")
    gaps = np.abs(np.diff(times[~np.isnat(times)])) / np.timedelta64(1, "D")
    return times if len(gaps) and np.median(gaps) <= 92 else np.full_like(times, "NaT")


def _by_format(spaced: NDArray[np.object_], parts: str) -> Times:
    return np.asarray(pd.to_datetime(spaced, format=parts, errors="coerce"), dtype=_UNIT)


def _spaced(day: str) -> str:
    """Write a date's parts with one space between them, and its month in three letters."""
    text = _NOISE.sub(" ", day.lower())
    text = re.sub(rf"({_MONTHS})[a-z]*", r"\1", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
    text = re.sub(r"q([1-4])(?!\d)", lambda quarter: f" {3 * int(quarter[1]) - 2} ", text)
    text = re.sub(r"(w\d\d?)$", r"\1 7", text)  # an ISO week stands for its Sunday
    return " ".join(re.findall(r"\d+|[^\d\s,./-]+", text))


def are_serials(values: Floats, *, named: bool = False, in_order: bool = True) -> bool:
    """Tell a spreadsheet's numbers for days. Unless `named` as dates, they must be recent.

    They must also follow a calendar if they are `in_order`, or else lie within ten years: few
    amounts keep within 5% of their middle.
    """
    low, high = SERIAL_DAYS if named else _RECENT_SERIALS
    inside = bool(len(values) and low <= values.min() and values.max() <= high)
    if named or not inside:
        return inside
    days = pd.unique(values)
    if in_order:
        return len(days) > 4 and bool(np.isin(np.abs(np.diff(days)), _CALENDAR_GAPS).mean() > 0.8)
    return len(values) >= 10 and len(days) > 2 and np.ptp(days) <= 3_660 and not (days % 1).any()


def _from_serials(days: list[str]) -> Times:
    serials = np.asarray(pd.to_numeric(days, errors="coerce"), dtype=np.float64)
    inside = (serials >= SERIAL_DAYS[0]) & (serials <= SERIAL_DAYS[1])
    seconds = np.where(inside, np.round(serials * 86_400), np.nan).astype("timedelta64[s]")
    return np.asarray(np.datetime64("1899-12-30") + seconds, dtype=_UNIT)


def _clock(parts: pa.StructArray) -> NDArray[np.timedelta64]:
    """Give each cell's time since midnight."""

    def number(name: str) -> NDArray[np.float64]:
        digits = pc.ascii_lpad(pc.struct_field(parts, name).fill_null(""), 1, "0")
        return np.asarray(digits.cast(pa.float64()))

    def holds(name: str, text: str) -> Bools:
        return flags(pc.equal(pc.ascii_lower(pc.struct_field(parts, name)), text))

    hour, afternoon = number("hour"), holds("half", "pm")
    hour = np.where(afternoon | holds("half", "am"), hour % 12 + 12 * afternoon, hour)
    seconds = 3600 * hour + 60 * number("minute") + number("second")
    return np.asarray(np.round(seconds * 1e6), dtype="timedelta64[us]")
