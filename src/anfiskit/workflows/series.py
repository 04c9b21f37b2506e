"""Choosing the series of a table, for the forecasting workflows."""

import warnings
from typing import Any

from anfiskit.errors import DataWarning
from anfiskit.tables.series.schema import SeriesChoice, SeriesSchema
from anfiskit.tables.series.tabulation import SeriesTable, read_series

__all__ = ["SeriesChoice", "select_series"]


def select_series(table: Any, choice: SeriesChoice | None = None) -> SeriesTable:
    """Find the series in a table that is long, or has dates or places across its columns.

    Columns are inferred where one reading is plain; otherwise the error lists the candidates. The
    result's `frame` has the latest version of each value, under the columns that its `series`,
    `time` and `value` name. Gaps, repeated dates and running totals stay as they are.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"place": ["A"], "1/30/21": [1], "1/31/21": [2], "2/1/21": [4]})
    >>> select_series(table).frame
      place       date  value
    0     A 2021-01-30    1.0
    1     A 2021-01-31    2.0
    2     A 2021-02-01    4.0
    """
    found = read_series(table, SeriesSchema.of(choice or SeriesChoice(), {}))
    for notice in found.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return found
