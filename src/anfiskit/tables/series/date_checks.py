"""Faults in a table's times: stray dates, part-days, mixed periods, and counts taken for steps."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError, first_few
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import words_in
from anfiskit.tables.series.layouts import names_a_measure
from anfiskit.tables.series.periods import DAY, Period, date_text, infer_period
from anfiskit.tables.series.timelines import not_a_time

_MOST_STRAYS = 3  # dates in one cluster
_MOST_OF_A_YEAR = 300
_SAMPLE = 5_000  # rows, to tell a column of many names from one of few
_PERIOD_WORDS = {"day", "daily", "week", "weekly", "month", "monthly", "year", "yearly", "annual"}


def stray_dates(times: pd.DatetimeIndex, *, one_row_each: bool) -> pd.Index:
    """Find the few times that lie far outside the rest, as a mistyped year does.

    A far date that is real looks otherwise: it is under a year away, it has as many rows as the
    others, and it fills no hole when its year is changed. The last two are evidence only if every
    series has `one_row_each` date.
    """
    counts = times.value_counts(sort=False)
    days = DAY.count(counts.index)
    distinct, rows = counts.groupby(days).sum().reset_index().to_numpy().T
    while len(distinct) > 2 * _MOST_STRAYS + 1:
        early, late = (
            _n_strays(side * distinct[::side], rows[::side], evidence=one_row_each)
            for side in (-1, 1)
        )
        if not early and not late:
            break
        kept = slice(early, len(distinct) - late)
        distinct, rows = distinct[kept], rows[kept]
    return counts.index[(days < distinct[0]) | (days > distinct[-1])]


def _n_strays(days: Ints, rows: Ints, *, evidence: bool) -> int:
    """Count the strays at the end of rising days, which have so many `rows` each."""
    gaps = np.diff(days)
    step, widest = np.median(gaps), np.sort(gaps)[-1 - _MOST_STRAYS]
    for k in range(_MOST_STRAYS, 0, -1):
        meant, others = days[-k] - 365, days[:-k]
        inside = others[0] < meant <= others[-1] + 1.5 * step
        fills_a_hole = inside and np.abs(others - meant).min() > step / 2
        is_odd = fills_a_hole or rows[-k:].max() <= np.median(rows) / 2
        least = 0 if evidence and is_odd else max(_MOST_OF_A_YEAR, 2 * widest)
        if gaps[-k] > max(least, 4 * step):
            return k
    return 0


def part_days(times: pd.DatetimeIndex) -> Bools:
    """Mark the rows of a last day that ends early, or a first that begins late, in timed data."""
    days = times.normalize()
    clocks = pd.Series(times - days).groupby(days).agg(["min", "max", "nunique"])
    partial = []
    if len(clocks) > 2 and clocks["nunique"].median() > 2:
        partial += [days.max()] * int(clocks["max"].iloc[-1] < clocks["max"].iloc[-29:-1].min())
        partial += [days.min()] * int(clocks["min"].iloc[0] > clocks["min"].iloc[1:29].max())
    return np.asarray(days.isin(partial))


def require_steps(steps: pd.Series, name: str, dated: Sequence[Hashable]) -> None:
    """Refuse whole numbers that are too uneven to count periods, or that are named as counts."""
    gaps = np.diff(np.unique(steps))
    uneven = len(gaps) > 3 and np.mean(gaps == gaps.min()) < 0.5
    # Small counts also come one apart, but some far more often than others.
    rows = steps.value_counts()
    heaped = bool(dated) and rows.max() > 2 * rows.min()
    if uneven or heaped or names_a_measure(name):
        raise not_a_time(name, dated)


def require_one_period(times: pd.Series, texts: pd.DataFrame, name: str) -> None:
    """Refuse rows of weeks among rows of months, and name the column that tells them apart."""
    distinct = pd.DatetimeIndex(times.unique()).normalize().unique().sort_values()
    gaps = np.diff(DAY.count(distinct))
    if len(gaps) < 8 or np.median(gaps) > 27:
        return
    ways: list[tuple[bool, str, dict[str, str]]] = []
    for label, column in texts.items():
        if column[:: len(column) // _SAMPLE + 1].nunique() <= len(_PERIOD_WORDS):
            periods = {
                str(level): _period(part) for level, part in times.groupby(column, observed=True)
            }
            words = {level: period.name for level, period in periods.items() if period}
            named = all(_PERIOD_WORDS & words_in(level) for level in words)
            # Among days, a mere flag such as "first of the month" also recurs monthly.
            if len({*words.values()}) > 1 and (named or {*words.values()} == {"week", "month"}):
                ways.append((named, str(label), words))
    if ways:
        _, label, words = max(ways, key=lambda way: way[0])
        raise InputError(
            "The rows mix periods, which {column} tells apart: {periods}. Keep one, as "
            "with {option}.",
            kind="mixed_periods",
            column=label,
            periods=first_few(f"{level} by the {period}" for level, period in words.items()),
            option=Option("where", [f"{label}={next(iter(words))}"]),
        )
    monthly = int(np.argmin(((gaps >= 28) & (gaps <= 31))[::-1]))
    if monthly > 3 and (gaps[-monthly:] % 7).any():
        since = date_text(distinct[-1 - monthly])
        raise InputError(
            "The rows mix periods: from {date} they come by the month, and more often before. "
            "Keep one, as with {option}.",
            kind="mixed_periods",
            date=since,
            option=Option("where", [f"{name}>={since}"]),
        )


def _period(times: pd.Series) -> Period | None:
    distinct = pd.DatetimeIndex(times.unique()).sort_values()
    return infer_period(distinct, np.zeros(len(distinct), np.int64)) if len(distinct) > 2 else None
