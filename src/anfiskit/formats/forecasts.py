"""Read other people's forecasts, to score them beside ours."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.files import PathLike, expanded
from anfiskit.forecasting.frames import quantile_column
from anfiskit.formats.hub_tasks import DATE_COLUMNS, ROUND_COLUMNS, horizon_of_last_value
from anfiskit.formats.tables import read_chunks
from anfiskit.tables.columns.kinds import kind_of, labels
from anfiskit.tables.reading.dates import dates
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series.names import choose_target

_SUFFIXES = re.compile(r"(\.(csv|tsv|parquet|xlsx))(\.gz|\.zip)?$", re.IGNORECASE)
_WEEK, _SHORTEST_MONTH = pd.Timedelta(days=7), 28
_LEVEL = re.compile(r"q?(0?\.\d+)")


def read_forecasts(
    paths: PathLike | Iterable[PathLike], *, target: str | None = None
) -> dict[str, pd.DataFrame]:
    """Read forecast files, or folders of them, as the `rivals` of a backtest.

    A file may be a hubverse submission, with a row for each quantile; the same with a column for
    each level; or what `anfiskit forecast` writes. A model is named by its `model_id` column, or
    else by its file's name without the leading date, so that a model's weekly files are joined.

    Parameters
    ----------
    paths : path or iterable of paths
    target : str, optional
        The hub's target, if the files have quantiles by horizon for more than one.

    Returns
    -------
    dict of str to DataFrame
        By model: series, origin, date, forecast, and a column such as q0.025 for each level. A
        file with no target dates is dated in weeks, and also gives its `round`, `horizon` and
        `steps` from the origin, by which a backtest dates it in the data's own periods.
    """
    given = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else list(paths)
    files = dict.fromkeys(file for path in given for file in _files(expanded(path)))
    parts = []
    for file in files:
        table = _read(file)
        name = re.sub(r"^\d{4}-\d\d-\d\d-(?=.)", "", _SUFFIXES.sub("", file.name))
        keys = [_text(table, "model_id", name), _text(table, "target", "")]
        parts += [(*key, _forecasts(rows)) for key, rows in table.groupby(keys)]
    if files and not parts:
        raise InputError(f"There are no quantile forecasts in {first_few(given)}.")
    if targets := sorted({its_target for _, its_target, _ in parts if its_target}):
        target = choose_target(targets, target, first_few(given))
    models: dict[str, list[pd.DataFrame]] = {}
    for model, its_target, rows in parts:
        if its_target in ("", target):
            models.setdefault(model, []).append(rows)
    return {model: pd.concat(rows, ignore_index=True) for model, rows in models.items()}


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if _SUFFIXES.search(file.name) and not file.name.startswith(".")
    ]
    if not found:
        raise InputError(f"The folder {path} holds no CSV or Parquet file.")
    return found


def _read(file: Path) -> pd.DataFrame:
    """Read the rows that forecast a quantity at a horizon. A hub has other kinds too."""
    chunks = list(read_chunks(file))  # as text, since a location is a code and not a number
    table = pd.concat(chunks).rename(columns=lambda name: str(name).strip().lower())
    table.attrs = chunks[0].attrs
    if "output_type" in table:
        table = table[labels(table["output_type"]).str.lower() == "quantile"]
    if "horizon" in table:
        table = table[numbers(table["horizon"]).notna()]
    return table


def _text(table: pd.DataFrame, name: str, default: str) -> pd.Series:
    return labels(table[name]).fillna(default) if name in table else pd.Series(default, table.index)


def _forecasts(table: pd.DataFrame) -> pd.DataFrame:
    rows = _tasks(table)
    if {"output_type_id", "value"} <= set(table):
        keys = list(rows)
        rows = rows.assign(level=numbers(table["output_type_id"]), value=numbers(table["value"]))
        rows = rows.dropna().round({"level": 9}).drop_duplicates()
        if rows.duplicated([*keys, "level"]).any():
            raise InputError(
                f"{table.attrs.get('name')} gives several values for one location, date and level."
            )
        wide = rows.pivot(index=keys, columns="level", values="value")
        rows = wide.rename(columns=quantile_column).rename_axis(columns=None).reset_index()
    else:
        for name in table:
            if level := _LEVEL.fullmatch(name):
                rows[quantile_column(float(level[1]))] = numbers(table[name])
    if "forecast" in table:
        return rows.assign(forecast=numbers(table["forecast"]))
    if "q0.5" not in rows:
        raise InputError(f"{table.attrs.get('name')} has neither a median nor a forecast column.")
    return rows.assign(forecast=rows["q0.5"])


def _tasks(table: pd.DataFrame) -> pd.DataFrame:
    """Return the series, the date of the last value used, and the date forecast."""
    place = "series" if "series" in table else "location"
    series = {"series": labels(table[place])} if place in table else {}
    if {"origin", "date"} <= set(table):
        read = numbers if kind_of(table["date"]) == "number" else dates
        return pd.DataFrame(series | {"origin": read(table["origin"]), "date": read(table["date"])})
    column = next((name for name in ROUND_COLUMNS if name in table), None)
    if column is None or "horizon" not in table:
        raise InputError(
            f"{table.attrs.get('name')} is not a file of forecasts: it needs the columns "
            "reference_date and horizon, or origin and date."
        )
    round_, horizon = dates(table[column]), numbers(table["horizon"])
    steps = horizon - horizon_of_last_value(column)
    if not (ends := [name for name in DATE_COLUMNS if name in table]):
        # The file does not say what its horizons count. Weeks are usual, and a backtest knows.
        origin, date = round_ + (horizon - steps) * _WEEK, round_ + horizon * _WEEK
        undated = {"round": round_, "horizon": horizon, "steps": steps}
        return pd.DataFrame(series | {"origin": origin, "date": date} | undated)
    date = dates(table[ends[0]])
    days = (date - round_).dt.days
    per_step = np.ptp(days) / np.ptp(horizon) if np.ptp(horizon) else (days / horizon).abs().max()
    if per_step >= _SHORTEST_MONTH and np.isfinite(per_step):
        origin = date.combine(steps, lambda when, count: when - pd.DateOffset(months=int(count)))
    else:
        origin = date - steps * (_WEEK / 7 if per_step == 1 else _WEEK)
    return pd.DataFrame(series | {"origin": origin, "date": date})
