"""Judge from the evidence what a table's numbers are: codes, running totals, shares or sums."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats
from anfiskit.notices import Notice
from anfiskit.tables.columns.kinds import words_in
from anfiskit.tables.series.panel import Panel, interpolated, latest, pick, soonest

_NAMED_NEW = re.compile(r"(?<![a-z])(new|daily|weekly|monthly|inc|incidence)", re.IGNORECASE)
_NAMED_CUMULATIVE = re.compile(r"(?<![a-z])[ck]um|accum|acum|running|to.date", re.IGNORECASE)
# More rising periods than any wave has: six weeks of noisy days, or most of a year.
_LONGEST_WAVE = {"day": 42, "month": 12}
_LONGEST_OTHER_WAVE = 30
# New values vary as counts do, and by about this share besides.
_USUAL_NOISE = 0.05
# Nine real running totals in ten have under this share of that noise, and few rising waves have.
_SMOOTH = 0.35
_STEEP = 1.2  # the growth of a week or a month
# A part is the total of the others only if it is their sum to this share, or is named so.
_EXACT_SUM = 0.001
_PERCENT_WORDS = {
    "percent",
    "percentage",
    "pct",
    "positivity",
    "prozent",
    "porcentaje",
    "pourcentage",
}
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


def are_running_totals(panel: Panel, name: str) -> bool | None:
    """Tell running totals by their name, or by going too long without a fall. None if unsure.

    "Total" may as well mean a sum over wards or ages, so the values must bear that name out.
    """
    if (panel.values < 0).any():
        return False
    values = interpolated(panel.values)
    change = np.diff(values, axis=1)
    rises, falls = change[change > 0], -change[change < 0]
    seldom_fall = len(falls) <= max(1, 0.1 * len(rises))
    if _NAMED_CUMULATIVE.search(name):
        return seldom_fall and len(rises) > 0
    if _NAMED_NEW.search(name) or len(rises) < 5 or falls.sum() > 0.1 * rises.sum():
        return False
    if seldom_fall and "total" in words_in(name) and _are_unlike_a_wave(values, panel):
        return True
    if len(falls) > max(1, 0.03 * len(rises)):
        return False
    longest = _LONGEST_WAVE.get(panel.period.name, _LONGEST_OTHER_WAVE)
    # Unless they are small, new values fall more often than they stay just the same.
    n_rises = (change > 0).sum(axis=1)
    still = (np.diff(panel.values, axis=1) == 0) & (values[:, 1:] > _SMALL)
    return True if max(n_rises.max(), still[n_rises > 0].sum()) > longest else None


def _are_unlike_a_wave(values: Floats, panel: Panel) -> bool:
    """Tell whether values bend far less than noise makes new values do.

    The weeks of a wave may be that smooth while it is steep. Its days never are.
    """
    level, bends = values[:, 1:-1], np.abs(np.diff(values, 2, axis=1))
    variance = 6 * (panel.is_whole * level + (_USUAL_NOISE * level) ** 2)
    is_smooth = np.median(bends[level > 0] / np.sqrt(variance[level > 0])) < _SMOOTH
    is_steep = np.nansum(values[:, -1]) > _STEEP * np.nansum(values[:, -2])
    return bool(is_smooth and (panel.period.name == "day" or not is_steep))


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


def without_totals(parts: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    """Drop the totals, among rows that are indexed by series and part and have a column a date."""
    marked = np.full(len(parts), False)
    for series, rows in parts.groupby(level=0, observed=True).indices.items():
        names = list(parts.index[rows].get_level_values(1))
        if (row := find_total(parts.to_numpy()[rows], names, _EXACT_SUM)) is not None:
            marked[rows[row]] = True
            template = "Left out {part}, which is the total of the other rows of {series}."
            facts = {"part": names[row] or "a row", "series": series or "each date"}
            notices.append(Notice(template, kind="total_row", changes_answer=True, **facts))
    return parts[~marked]


def summed(parts: pd.DataFrame) -> pd.DataFrame:
    """Add up each series' rows. Once a part has begun to report, a sum without it is missing."""
    lacking = parts.isna() & parts.notna().cummax(axis=1)
    sums = parts.groupby(level=0, sort=False, observed=True).sum(min_count=1)
    return sums.mask(lacking.groupby(level=0, observed=True).any())
