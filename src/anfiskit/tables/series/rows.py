"""Take any data as a frame, and keep the rows and cells that the user's options ask for."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from anfiskit.errors import InputError, first_few, suggest
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import find_columns, kind_of, labels
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.frames import as_pandas
from anfiskit.tables.reading.dates import dates
from anfiskit.tables.reading.headers import unique_names
from anfiskit.tables.series.schema import as_names
from anfiskit.tables.spelling import fold

_DATED = ("datetime64", "datetime", "date", "period")


def as_frame(data: Any, time: Any = None) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Make a frame with columns named by text, and name its time if the index supplies that."""
    frame = as_pandas(data)
    if is_column := not isinstance(frame, pd.DataFrame):
        if np.ndim(frame) != 1:
            raise InputError("The data must be a data frame, a series or one list of values.")
        frame = pd.Series(frame).to_frame(getattr(frame, "name", None) or "value")
    is_dated = frame.index.inferred_type in _DATED
    if not time and frame.index.nlevels == 1 and (is_column or is_dated):
        *_, time = unique_names([*map(str, frame), "date" if is_dated else "step"])
        frame = frame.rename_axis(time)
    if any(name and name not in frame for name in frame.index.names):  # as a groupby leaves it
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.rename(columns=str)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"Several columns are called {first_few(twice)}. Rename all but one.")
    for name, column in frame.items():
        if infer_dtype(column) in ("date", "period"):
            frame[name] = dates(column)
    return frame if frame.index.is_unique else frame.reset_index(drop=True), as_names(time)


def hub_targets(table: pd.DataFrame) -> pd.Series | None:
    """Return each row's target, if the table has such a column of text, as a hub's data do."""
    column = next((table[name] for name in table if fold(name) == "target"), None)
    return None if column is None or kind_of(column) != "text" else labels(column)


def choose_target(offered: Iterable[str], wanted: str | None, owner: object) -> str:
    """Return the wanted target as a file or hub spells it, or else the only one that it has."""
    names = list(dict.fromkeys(offered))
    found = [name for name in names if not wanted or fold(name) == fold(wanted)]
    if len(found) != 1:
        raise InputError(
            "{owner} has {fault}. Give {option}: {hint}",
            kind="ambiguous_target",
            owner=owner,
            fault=f"no target {wanted}" if wanted else "several targets",
            option=Option("target"),
            hint=suggest(wanted or "", names),
        )
    return str(found[0])


def without_missing_cells(
    table: pd.DataFrame, missing: Sequence[str], keys: Sequence[Hashable]
) -> pd.DataFrame:
    """Empty the cells that options such as "X,-9" or "cases=X" name, in columns of numbers."""
    table = table.copy()
    for text in missing:
        names, _, codes = text.rpartition("=")
        for name in find_columns(table, names) or table.columns.difference(keys):
            column = table[name].mask(factorize(table[name], (), codes.split(","))[0] < 0)
            if names or kind_of(column) in ("number", "empty"):
                table[name] = column
    return table
