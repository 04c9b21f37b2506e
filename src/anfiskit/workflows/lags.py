"""Make a table's inputs from the past of its series, alike when fitting and when predicting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from anfiskit.errors import InputError
from anfiskit.tables.columns.values import MissingCode
from anfiskit.tables.reading.line_numbers import name_rows


@dataclass(frozen=True)
class Lags:
    """How inputs are made from series. A saved model carries this as its `lags_`.

    Attributes
    ----------
    columns : dict
        The series to lag, the target first, each with the values that mean missing in it.
    steps : list of int
        How far back each input looks; 0 is the row itself.
    ahead : int
    time : str or None
        Without it, the rows are taken to be in order.
    group : str or None
        Each of its values is a series apart.
    date_format : str or None
    """

    columns: dict[str, list[MissingCode]]
    steps: list[int]
    ahead: int
    time: str | None
    group: str | None
    date_format: str | None

    def __post_init__(self) -> None:
        if min(self.steps) < 0 or self.ahead < 1:
            raise InputError(
                "Lags count back from 0, the present row, and ahead must be 1 or more."
            )

    @property
    def names(self) -> list[str]:
        """The names of the inputs that are made."""
        return [f"{column}_lag{step}" for column in self.columns for step in self.steps]

    def past(
        self, values: pd.DataFrame, groups: pd.Series | None, time: pd.Series | None
    ) -> pd.DataFrame:
        """Put each row's earlier values beside it, with NaN where there are none."""
        tables = [_shifted(values[column], self.steps, groups, time) for column in self.columns]
        return pd.concat(tables, axis=1).set_axis(self.names, axis=1)

    def future(
        self, target: pd.Series, groups: pd.Series | None, time: pd.Series | None
    ) -> pd.Series:
        """Give each row the value that it is to predict."""
        return _shifted(target, [-self.ahead], groups, time).iloc[:, 0].rename(target.name)


def _shifted(
    values: pd.Series, steps: list[int], groups: pd.Series | None, time: pd.Series | None
) -> pd.DataFrame:
    from anfiskit.forecasting.lags import lag_table  # most tables need none of that package

    if time is not None and is_float_dtype(time) and time.nunique() > 1:
        step = np.median(np.diff(np.unique(time.dropna())))  # so that 0.1, 0.2, ... count 0, 1, ...
        time = ((time - time.min()) / step).round()
    placed = values if time is None else values[time.notna()]
    parts = []
    for _, series in placed.groupby(np.zeros(len(placed)) if groups is None else groups):
        when = (
            pd.Series(np.arange(len(series)), series.index) if time is None else time[series.index]
        )
        if (twice := when.duplicated(keep=False)).any():
            raise InputError(
                f"{when.name} repeats in {name_rows(values, when.index[twice])}, so a lag has no "
                "one value. Name the column that tells the series apart with --group."
            )
        when = when.sort_values()
        parts.append(lag_table(series[when.index].set_axis(when), steps).set_axis(when.index))
    return pd.concat(parts).reindex(values.index)
