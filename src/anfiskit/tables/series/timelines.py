"""Find, read and check the time of each row: dates, a year with a week or month, or plain steps."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import Kind, kind_of, labels, words_in
from anfiskit.tables.reading.dates import are_serials, dates
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series.layouts import is_counter, names_a_measure, names_a_version
from anfiskit.tables.series.periods import DAY, date_text, infer_period
from anfiskit.tables.series.schema import SeriesChoice
from anfiskit.tables.series.weeks import WEEK_WORDS, date_weeks, holds_year_weeks, split_year_weeks
from anfiskit.tables.spelling import fold

_DATE_WORDS = frozenset({"date", "datum", "fecha", "timestamp"})
_YEAR_WORDS = frozenset({"year", "yr", "epiyear", "isoyear", "jahr", "a\u00f1o", "ann\u00e9e"})
_QUARTER_WORDS = frozenset({"quarter", "quartal", "trimestre"})
_MONTH_WORDS = frozenset({"month", "monat", "mes", "mois"})
_DAY_WORDS = frozenset({"day", "tag", "dia", "d\u00eda", "jour"})
_NAMED_DATES = _DATE_WORDS | WEEK_WORDS | _DAY_WORDS | _MONTH_WORDS
_PERIOD_WORDS = {
    *("day", "daily", "week", "weekly", "month", "monthly"),
    *("quarter", "quarterly", "year", "yearly", "annual"),
}
_SAMPLE = 5_000  # rows, to tell a column of many names from one of few
_STEP_NAMES = {"t", "time", "step", "period", "day", "days", "month", "quarter"}


def infer_time(table: pd.DataFrame, kinds: dict[Hashable, Kind]) -> list[Hashable]:
    """Choose, among the columns in `kinds`, those that give the time. None may."""
    plain = {name: kind for name, kind in kinds.items() if not names_a_version(name)}
    time = _time_among(table, plain) or _time_among(table, kinds)
    if not time and (texts := [name for name, kind in kinds.items() if kind == "text"]):
        raise InputError(
            "No column holds dates. Name the time with {time} or, if the rows are simply in "
            "order, the series with {series}. The candidates are {columns}.",
            time=Option("time"),
            series=Option("series"),
            columns=first_few(texts),
        )
    return time


def _time_among(table: pd.DataFrame, kinds: dict[Hashable, Kind]) -> list[Hashable]:
    dated = [name for name, kind in kinds.items() if kind == "date"]
    dated = [name for name in dated if table[name].nunique() > 1] or dated
    if len(dated) > 1:
        dated = [name for name in dated if not holds_year_weeks(table[name])] or dated
        dated = [name for name in dated if fold(name) in ("date", "time")] or dated

    def named(words: frozenset[str], below: float = np.inf) -> list[Hashable]:
        return [
            name
            for name in kinds
            if words & words_in(name)
            and not names_a_measure(name)
            and _is_calendar_part(table[name], below)
        ]

    packed = [name for name in kinds if holds_year_weeks(table[name])]
    steps = [name for name in kinds if fold(name) in _STEP_NAMES]
    by_name = [name for name in kinds if _DATE_WORDS & words_in(name) and kinds[name] != "empty"]
    candidates = dated or packed or by_name
    if not candidates and len(years := named(_YEAR_WORDS)) == 1:
        if len(table) > 2 and table[years[0]].is_unique:  # "visits_month" is then a measure
            return years
        parts = named(WEEK_WORDS, 54) or named(_MONTH_WORDS, 13) or named(_QUARTER_WORDS, 5)
        days = named(_DAY_WORDS, 32) if parts and _MONTH_WORDS & words_in(parts[0]) else []
        return years + parts[:1] + days[:1]
    numeric = (n for n in kinds if table[n].dtype.kind in "iuf" and not names_a_measure(n))
    known = ((name, table[name].dropna().to_numpy(float)) for name in numeric)
    coded = (n for n, v in known if are_serials(v) or (_are_year_months(v) and np.ptp(v) > 0))
    candidates = candidates or steps or named(WEEK_WORDS) or list(coded)
    candidates = candidates or _leading_counter(table, kinds)
    if len(candidates) > 1:
        raise InputError(
            "The time could be {columns}. Choose with {option}.",
            kind="ambiguous_time",
            columns=first_few(candidates, 20),
            option=Option("time"),
        )
    return candidates


def read_time(
    table: pd.DataFrame, columns: Sequence[Hashable], choice: SeriesChoice, notices: list[str]
) -> pd.Series:
    """Read the time from one column, or from a year with a week, quarter, month or day.

    An empty cell gives a missing time. Any assumption adds to `notices`.
    """
    if len(columns) == 1:
        return _from_column(table[columns[0]], choice, notices)
    year, part, *rest = sorted(columns, key=lambda name: _rank(table[name]))
    if kind_of(table[year]) == "date" or len(rest) > 1:
        template = "{option} takes one column, or a year with a week, a quarter or a month."
        raise InputError(template, option=Option("time"))
    name, years = " and ".join(map(str, columns)), numbers(table[year])
    unit = "month" if rest else _part_of_year(table[part], years)
    if unit == "week":
        weeks = labels(table[part]).str.replace(r"(?i)^w(eek)?\s*", "", regex=True)
        weeks.attrs = table.attrs
        return date_weeks(table[part], years, numbers(weeks), choice.weeks or name, notices)
    texts = [labels(table[name]) for name in (year, part, *rest)]
    if unit == "quarter":
        texts[1] = "Q" + texts[1].str.lstrip("Qq")
    joined = texts[0].str.cat(texts[1:], sep="-").rename(name)
    joined.attrs = table.attrs
    return dates(joined)


def _part_of_year(column: pd.Series, years: pd.Series) -> str:
    """Tell weeks, months and quarters by their name, or else by how far they count in a year."""
    units = {"month": _MONTH_WORDS, "quarter": _QUARTER_WORDS, "week": WEEK_WORDS}
    for unit, words in units.items():
        if words & words_in(column.name):
            return unit
    highest = pd.to_numeric(labels(column), errors="coerce").max() if years.nunique() > 1 else 0
    return {12: "month", 4: "quarter"}.get(highest, "week")


def _are_year_months(values: Floats) -> bool:
    """Recognise months that are written as 202105."""
    years, months = np.divmod(values, 100)
    fit = (years >= 1900) & (years <= 2100) & np.isin(months, range(1, 13))
    return bool(len(values) and fit.all())


def times_of(column: pd.Series, date_format: str | None = None) -> pd.Series:
    """Read one column as dates, or as numbers such as years."""
    named = column.rename(column.name or "time")
    return _from_column(named, SeriesChoice(date_format=date_format), []).rename(column.name)


def _from_column(column: pd.Series, choice: SeriesChoice, notices: list[str]) -> pd.Series:
    name, date_format = column.name, choice.date_format
    if pd.api.types.is_datetime64_any_dtype(column) or isinstance(column.dtype, pd.PeriodDtype):
        return dates(column)
    if holds_year_weeks(column):
        return date_weeks(column, *split_year_weeks(column), choice.weeks or name, notices)
    kind = kind_of(column)
    if kind == "date" or not (kind == "number" or labels(column).dropna().str.isdecimal().all()):
        if not date_format and not labels(column.head(1000)).str.contains(r"\d").any():
            raise _not_a_time(name)
        return dates(column, date_format=date_format)
    values = numbers(column)
    low, high = values.min(), values.max()
    known, named = values.dropna().to_numpy(), not _NAMED_DATES.isdisjoint(words_in(name))
    if date_format or 1e7 < low <= high < 3e7 or (named and are_serials(known, named=True)):
        return dates(column, date_format=date_format)
    if are_serials(known) and fold(name) != "step":
        notices.append(f"Read {name} as a spreadsheet's dates. If it counts steps, call it step.")
        return dates(column)
    if _are_year_months(known):
        return dates(column, date_format="%Y%m")
    return values


def as_date(given: Any, like: pd.Index) -> Any:
    """Read a date that an option gives, as a day or a whole number like those of the data."""
    try:
        if isinstance(like, pd.DatetimeIndex):
            return pd.to_datetime(str(given), format="ISO8601").tz_localize(None).normalize()
        return int(given)
    except (TypeError, ValueError):
        raise InputError(f"Write {given} as the data's dates are: {date_text(like[0])}.") from None


def _not_a_time(name: Hashable, dated: Sequence[Hashable] = ()) -> InputError:
    return InputError(
        "{column} holds no dates, and no even steps. Choose another column with {option}{hint}.",
        kind="not_a_time",
        column=name,
        option=Option("time"),
        hint=f", such as {first_few(dated)}" if dated else "",
    )


def in_steps(values: pd.Series, notices: list[str]) -> pd.Series:
    """Count times such as 0.1, 0.2, 0.3 in whole steps. Dates and whole numbers are kept."""
    if values.dtype.kind != "f" or not (values % 1 > 0).any():
        return values
    step = np.diff(np.unique(values.dropna())).min(initial=np.inf)
    steps = (values - values.min()) / step
    if ((steps - steps.round()).abs() > 0.01).any():
        raise _not_a_time(values.name)
    notices.append(f"Counted {values.name} in steps of {step:g}, with {values.min():g} as step 0.")
    return steps.round()


def require_steps(steps: pd.Series, name: str, dated: Sequence[Hashable]) -> None:
    """Refuse whole numbers that are too uneven to count periods, or that are named as counts."""
    gaps = np.diff(np.unique(steps))
    uneven = len(gaps) > 3 and np.mean(gaps == gaps.min()) < 0.5
    # Small counts also come one apart, but some far more often than others.
    rows = steps.value_counts()
    heaped = bool(dated) and rows.max() > 2 * rows.min()
    if uneven or heaped or names_a_measure(name):
        raise _not_a_time(name, dated)


def require_one_period(times: pd.Series, texts: pd.DataFrame, name: str) -> None:
    """Refuse rows of weeks among rows of months, and name the column that tells them apart."""

    def refusal(how: str, keep: str) -> InputError:
        template = "The rows mix periods{how}. Keep one, as with {option}."
        return InputError(template, kind="mixed_periods", how=how, option=Option("where", [keep]))

    days = _distinct_days(times)
    if len(gaps := np.diff(DAY.count(days))) < 8:
        return
    ways = []
    for label, column in texts.items():
        if column[:: len(column) // _SAMPLE + 1].nunique() > len(_PERIOD_WORDS):
            continue
        periods = {
            level: infer_period(own, np.zeros(len(own), np.int64)).name
            for level, part in times.groupby(column, observed=True)
            if len(own := _distinct_days(part)) > 2
        }
        named = all(_PERIOD_WORDS & words_in(level) for level in periods)
        # Among days, a mere flag such as "first of the month" also recurs monthly.
        if len({*periods.values()}) > 1 and (named or {*periods.values()} == {"week", "month"}):
            ways.append((named, label, periods))
    if ways:
        _, label, periods = max(ways, key=lambda way: way[0])
        levels = first_few(f"{level} by the {period}" for level, period in periods.items())
        raise refusal(f", which {label} tells apart: {levels}", f"{label}={next(iter(periods))}")
    monthly = int(np.argmin(((gaps >= 28) & (gaps <= 31))[::-1]))
    if monthly > 3 and np.median(gaps) < 28 and (gaps[-monthly:] % 7).any():
        since = date_text(days[-1 - monthly])
        how = f": from {since} they come by the month, and more often before"
        raise refusal(how, f"{name}>={since}")


def _distinct_days(times: pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(times.unique()).normalize().unique().sort_values()


def _is_calendar_part(column: pd.Series, below: float) -> bool:
    """Tell a column of week numbers, say, from a column of cases per week."""
    values = pd.to_numeric(labels(column), errors="coerce").dropna()
    if values.empty:
        return bool(column.notna().any()) and below < np.inf  # names of months, or W05
    return bool(((values % 1 == 0) & (values < below)).mean() > 0.9)


def _leading_counter(table: pd.DataFrame, kinds: dict[Hashable, Kind]) -> list[Hashable]:
    numeric = [name for name, kind in kinds.items() if kind == "number"]
    if len(numeric) < 2 or names_a_measure(numeric[0]):
        return []
    return numeric[:1] if is_counter(table[numeric[0]]) else []


def _rank(column: pd.Series) -> int:
    """Order the parts of a date: year, then week or month, then day."""
    if pd.to_numeric(labels(column), errors="coerce").median() > 1000:
        return 0
    return 2 if _DAY_WORDS & words_in(column.name) else 1
