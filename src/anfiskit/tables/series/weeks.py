"""Turn a year and a week, by the ISO or the MMWR calendar, into the week's last day."""

from typing import Literal

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.tables.columns.kinds import labels, words_in
from anfiskit.tables.reading.dates import Times
from anfiskit.tables.reading.line_numbers import name_cells, name_column

Calendar = Literal["iso", "mmwr"]

WEEK_WORDS = frozenset(
    {"week", "wk", "epiweek", "isoweek", "yearweek", "woche", "kw", "semana", "semaine"}
)
_YEAR_WEEK = r"^((?:19|20)\d\d)(?:[-/_ ]?[wW]|[-/_ ]|(?=\d\d$))(\d\d?)$"


def holds_year_weeks(column: pd.Series) -> bool:
    """Tell whether a column is named for weeks and holds such as 202105, 2021-05 or 2021-W05."""
    if WEEK_WORDS.isdisjoint(words_in(column.name)):
        return False
    sample = labels(column.dropna().head(100)).dropna()
    return bool(len(sample) and sample.str.extract(_YEAR_WEEK)[0].notna().mean() > 0.5)


def split_year_weeks(column: pd.Series) -> tuple[Floats, Floats]:
    """Split cells such as 202105 into years and weeks."""
    texts = labels(column)
    parts = texts.str.extract(_YEAR_WEEK).astype(np.float64)
    if (misfits := (parts[0].isna() & texts.notna()).to_numpy()).any():
        raise InputError(
            "{where} has cells that are not a year and a week: {cells}. Write them like 2021-W05.",
            where=name_column(column),
            cells=name_cells(column, misfits),
        )
    return parts[0].to_numpy(), parts[1].to_numpy()


def week_ends(years: Floats, weeks: Floats, calendar: Calendar) -> Times:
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


def _first_week_end(years: np.ndarray, calendar: Calendar) -> Times:
    # In both calendars, week 1 is the one that holds 4 January.
    fourth = (years - 1970).astype("datetime64[Y]").astype("datetime64[D]") + np.timedelta64(3, "D")
    last_day = "Sun" if calendar == "iso" else "Sat"
    return np.asarray(np.busday_offset(fourth, 0, roll="forward", weekmask=last_day))
