"""Turn a year and a week, by the ISO or the MMWR calendar, into the week's last day."""

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import labels, words_in
from anfiskit.tables.reading.dates import Times
from anfiskit.tables.reading.line_numbers import name_cells, name_column, name_rows

WEEK_WORDS = frozenset(
    {"week", "wk", "epiweek", "isoweek", "yearweek", "woche", "kw", "semana", "semaine"}
)
_CALENDAR_WORDS = {
    "iso": {"iso", "isoweek", "isoyear", "kw"},
    "mmwr": {"mmwr", "cdc", "epi", "epiweek", "epiyear"},
}
_YEAR_WEEK = r"^((?:19|20)\d\d)(?:[-/_ ]?[wW]|[-/_ ]|(?=\d\d$))(\d\d?)$"


def holds_year_weeks(column: pd.Series) -> bool:
    """Recognise 202105, 2021-05 or 2021-W05 as weeks: by the name, or by over 12 in a year."""
    if WEEK_WORDS.isdisjoint(words_in(column.name)):
        if column.dtype.kind not in "iuf" or not column.between(190_000, 210_000).any():
            return False
        years, weeks = np.divmod(column.dropna().unique().astype(float), 100)
        most_in_a_year = np.unique(years, return_counts=True)[1].max()
        return bool(most_in_a_year > 12 and np.isin(weeks, range(1, 54)).all())
    sample = labels(column.dropna().head(100)).dropna()
    return bool(len(sample) and sample.str.extract(_YEAR_WEEK)[0].notna().mean() > 0.5)


def split_year_weeks(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Split cells such as 202105 into years and weeks."""
    texts = labels(column)
    parts = texts.str.extract(_YEAR_WEEK).astype(np.float64)
    if (misfits := (parts[0].isna() & texts.notna()).to_numpy()).any():
        raise InputError(
            "{where} has cells that are not a year and a week: {cells}. Write them like 2021-W05.",
            where=name_column(column),
            cells=name_cells(column, misfits),
        )
    return parts[0], parts[1]


def date_weeks(
    column: pd.Series, years: pd.Series, weeks: pd.Series, hint: object, notices: list[str]
) -> pd.Series:
    """Date a column's weeks by the calendar that `hint` names, or else that the data bear out."""
    calendars = [name for name, words in _CALENDAR_WORDS.items() if words & words_in(hint)]
    if not calendars:
        is_iso = labels(column).str.contains(r"(?i)\d.?w").any()  # as in 2021-W05
        calendars = ["iso"] if is_iso else list(_CALENDAR_WORDS)
    filled = (years + weeks).notna().to_numpy()
    ends = {name: week_ends(years.to_numpy(), weeks.to_numpy(), name) for name in calendars}

    def faults(calendar: str) -> tuple[int, int]:
        # The calendars give week 53 to different years: the wrong one lacks it or leaves a gap.
        known = ~np.isnat(ends[calendar])
        gaps = np.diff(np.unique(ends[calendar][known])) > np.timedelta64(7, "D")
        return int((filled & ~known).sum()), int(gaps.sum())

    best = min(calendars, key=faults)
    if (misfits := filled & np.isnat(ends[best])).any():
        raise InputError(
            "{column} has weeks that the {calendar} calendar lacks, on {rows}. Correct them, or "
            "give {option}.",
            column=name_column(column),
            calendar=best.upper(),
            rows=name_rows(column, column.index[misfits]),
            option=Option("weeks"),
        )
    if len(calendars) > 1:
        day, other = ("Sunday", "mmwr") if best == "iso" else ("Saturday", "iso")
        template = "Took the weeks as {calendar} weeks, dated by their {day}. Or give {option}."
        facts = {"calendar": best.upper(), "day": day, "option": Option("weeks", other)}
        notices.append(Notice(template, kind="week_calendar", changes_answer=False, **facts))
    return pd.Series(ends[best].astype("datetime64[us]"), index=column.index)


def week_ends(years: Floats, weeks: Floats, calendar: str) -> Times:
    """Give each week's last day: a Sunday by ISO, a Saturday by MMWR. NaT if there is no such week.

    >>> week_ends(np.array([2020, 2021]), np.array([53, 53]), "mmwr").astype(str).tolist()
    ['2021-01-02', 'NaT']
    """
    valid = (years >= 1000) & (years < 9999) & (weeks >= 1) & (weeks <= 53) & (weeks % 1 == 0)
    whole_years = np.where(valid, years, 1970).astype(np.int64)
    days = 7 * (np.where(valid, weeks, 1).astype(np.int64) - 1)
    ends = _first_week_end(whole_years, calendar) + days.astype("timedelta64[D]")
    valid &= ends < _first_week_end(whole_years + 1, calendar)
    return np.where(valid, ends, np.datetime64("NaT", "D"))


def _first_week_end(years: np.ndarray, calendar: str) -> Times:
    # In both calendars, week 1 is the one that holds 4 January.
    fourth = (years - 1970).astype("datetime64[Y]").astype("datetime64[D]") + np.timedelta64(3, "D")
    last_day = "Sun" if calendar == "iso" else "Sat"
    return np.asarray(np.busday_offset(fourth, 0, roll="forward", weekmask=last_day))
