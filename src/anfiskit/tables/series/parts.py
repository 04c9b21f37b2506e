"""Add up the parts of a series, such as a country's provinces, without a row for their total."""

import numpy as np
import pandas as pd

from anfiskit.notices import Notice
from anfiskit.tables.series.measures import find_total

# A part is the total of the others only if it is their sum to this share, or is named so.
_EXACT_SUM = 0.001


def without_totals(parts: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Drop the totals, among rows that are indexed by series and part and have a column a date."""
    marked, notices = np.full(len(parts), False), []
    for series, rows in parts.groupby(level=0).indices.items():
        names = list(parts.index[rows].get_level_values(1))
        if (row := find_total(parts.to_numpy()[rows], names, _EXACT_SUM)) is not None:
            marked[rows[row]] = True
            notice = Notice(
                "Left out {part}, which is the total of the other rows of {series}.",
                kind="total_row",
                changes_answer=True,
                part=names[row] or "a row",
                series=series or "each date",
            )
            notices.append(notice)
    return parts[~marked], notices


def summed(parts: pd.DataFrame) -> pd.DataFrame:
    """Add up each series' rows. Once a part has begun to report, a sum without it is missing."""
    lacking = parts.isna() & parts.notna().cummax(axis=1)
    sums = parts.groupby(level=0, sort=False).sum(min_count=1)
    return sums.mask(lacking.groupby(level=0, sort=False).any())
