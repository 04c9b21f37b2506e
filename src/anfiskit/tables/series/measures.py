"""Judge from the evidence what a table's numbers are: codes, running totals, shares or sums."""

import re
from collections.abc import Sequence

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.tables.columns.kinds import words_in
from anfiskit.tables.series.panel import interpolated, latest, pick, soonest
from anfiskit.tables.series.periods import Period

_NAMED_NEW = re.compile(r"(?<![a-z])(new|daily|weekly|monthly|inc|incidence)", re.IGNORECASE)
_NAMED_CUMULATIVE = re.compile(r"(?<![a-z])[ck]um|accum|acum|running|to.date", re.IGNORECASE)
# More rising periods than any wave has: six weeks of noisy days, or most of a year.
_LONGEST_WAVE = {"day": 42, "month": 12}
_LONGEST_OTHER_WAVE = 30
_PERCENT_WORDS = {"percent", "percentage", "pct", "positivity", "prozent"}
_SHARE_WORDS = {"proportion", "prop", "fraction", "share", "anteil"}
_TOTAL_WORDS = {"total", "totals", "all", "overall", "sum", "gesamt", "insgesamt", "summe"}
_NINES = re.compile(r"-?9{2,}(\.9*0?)?")
# A count this small is followed by a zero often enough.
_SMALL = 10


def missing_codes(values: Floats) -> list[float]:
    """Find numbers that stand for no value: far nines, or negatives that recur among counts.

    >>> missing_codes(np.array([7, -999, 9, 8])), missing_codes(np.array([7, -4, 9, -4]))
    ([-999.0], [-4.0])
    """
    distinct, rows = np.unique(values[~np.isnan(values)].astype(float), return_counts=True)
    counts = dict(zip(distinct[:5].tolist(), rows[:5], strict=True))
    counts |= dict(zip(distinct[-3:].tolist(), rows[-3:], strict=True))
    nines = [value for value in counts if _NINES.fullmatch(str(value))]
    rest = distinct[~np.isin(distinct, nines)]
    if not len(rest):
        return []
    codes = [value for value in nines if value < min(3 * rest[0], 0)]
    codes += [value for value in nines if value > 10 * max(rest[-1], 10) and counts[value] > 1]
    negatives = rest[rest < 0].tolist()
    if len(negatives) < min(3, len(rest)) and not any(n % 1 for n in negatives):
        # A -1 beside 0 and 1 may be a measurement, unless it is heaped.
        recur = [counts[n] > max(1, counts.get(1, 0) * (-1 in negatives)) for n in negatives]
        codes += negatives * all(recur)
    return codes


def are_running_totals(values: Floats, name: str, period: Period) -> bool | None:
    """Tell running totals by their name, or by a rise too long for a wave. None if unsure."""
    if (values < 0).any():
        return False
    change = np.diff(interpolated(values), axis=1)
    rises, falls = change[change > 0], -change[change < 0]
    seldom_fall = len(falls) <= max(1, 0.1 * len(rises))
    if _NAMED_CUMULATIVE.search(name):
        return seldom_fall and len(rises) > 0
    if _NAMED_NEW.search(name) or len(rises) < 5:
        return False
    if len(falls) > max(1, 0.03 * len(rises)) or falls.sum() > 0.1 * rises.sum():
        return seldom_fall and "total" in words_in(name) and falls.sum() <= 0.1 * rises.sum()
    longest = _LONGEST_WAVE.get(period.name, _LONGEST_OTHER_WAVE)
    return True if "total" in words_in(name) or (change > 0).sum(axis=1).max() > longest else None


def omits_zeros(values: Floats, absent: Bools) -> bool:
    """Recognise counts that never hold a zero, and whose gaps lie among small values."""
    present = ~np.isnan(values)
    starts = absent[:, 1:] & present[:, :-1]
    if starts.sum() < 2 or values[present].min() not in (1, 2) or (values[present] % 1).any():
        return False
    after = pick(values, soonest(present))[:, 1:]
    beside = np.fmin(values[:, :-1], after)[starts]
    return bool(np.mean(beside <= _SMALL) >= 0.8 and np.median(beside) <= _SMALL / 2)


def with_zeros(values: Floats, absent: Bools) -> Floats:
    """Put zeros in absent cells, except before a series that begins with a large value."""
    present = ~np.isnan(values)
    begun = (latest(present) >= 0) | (pick(values, soonest(present)) <= _SMALL)
    return np.where(absent & begun, 0.0, values)


def ceiling(values: Floats, name: str) -> float | None:
    """Return the most that a share can be, if its name says that it is one and its values agree.

    >>> ceiling(np.array([0.2]), "% positive"), ceiling(np.array([0.2]), "prop_ili")
    (100.0, 1.0)
    """
    words, highest = words_in(name), np.nanmax(values)
    percent = "%" in name or bool(words & _PERCENT_WORDS)
    if not (percent or words & _SHARE_WORDS) or highest > 100 or np.nanmin(values) < -1:
        return None
    return 100.0 if percent or highest > 1 else 1.0


def find_total(values: Floats, names: Sequence[str], tolerance: float = 0.02) -> int | None:
    """Find the row that is the sum of the others. One that is named so may be further off."""
    if len(values) < 3:
        return None
    row = int(np.nansum(values, axis=1).argmax())
    whole, parts = values[row], np.nansum(values, axis=0) - values[row]
    named = not _TOTAL_WORDS.isdisjoint(words_in(names[row]))
    close = (np.abs(whole - parts) <= (0.2 if named else tolerance) * whole)[whole > 0]
    return row if len(close) >= 3 and close.mean() >= 0.9 else None
