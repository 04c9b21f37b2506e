"""A glance at a table of predictions, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from anfiskit.errors import count_of
from anfiskit.reports.blocks import Table
from anfiskit.reports.report import Report, Section

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 20
_SCREEN_WIDTH = 80


def predictions_report(first: pd.DataFrame, added: Sequence[str], n_rows: int) -> Report:
    """Show the `first` of `n_rows` scored rows: the `added` columns, and those that fit beside."""
    own = [name for name in first if name not in added]
    columns = Table(first[[*added, *own]], most=_MOST_ROWS).columns
    ends = accumulate(max(map(len, [column.heading, *column.cells])) + 2 for column in columns)
    room = sum(end <= _SCREEN_WIDTH for end in ends) - len(added)
    shown = first[[*own[: max(room, 1)], *added]].head(_MOST_ROWS)
    caption = "This is a part. A pipe or a file gets every row and column."
    table = Table(shown, caption * (shown.shape != (n_rows, first.shape[1])))
    opening = f"Scored {count_of(n_rows, 'row')}."
    return Report("Predictions", [opening], [Section("Predictions", [table])])
