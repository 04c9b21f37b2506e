"""Open files and examples as tables and models, and guess the columns to offer first."""

from collections.abc import Mapping
from contextlib import chdir, suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from anfiskit.datasets import EXAMPLES
from anfiskit.errors import InputError, count_of
from anfiskit.files import decode
from anfiskit.formats.hub import Hub
from anfiskit.formats.models import MODEL_SUFFIXES, load, parse
from anfiskit.formats.tables import read_table
from anfiskit.studio.items import HubFile, Item, Model, Table, stem_of
from anfiskit.studio.script import Call, File, Variable, assign
from anfiskit.tables.columns.kinds import kind_of, names_identifiers, words_in
from anfiskit.tables.columns.roles import why_not_an_input
from anfiskit.tables.series.layouts import names_a_measure
from anfiskit.tables.series.names import hub_targets
from anfiskit.workflows.series import SeriesChoice, select_series

_TARGET_WORDS = {"target", "outcome", "class", "label", "result", "diagnosis", "death", "died", "y"}
_MOST_REPEATS = 0.05  # of a series' dates; a table of cases has far more


def is_model(file: File) -> bool:
    """Say whether a file is named as a model is. Any other is taken for a table."""
    return PurePath(file.name).suffix.lower() in MODEL_SUFFIXES


def read_file(file: File, reading: Mapping[str, Any]) -> Item:
    """Read a table, with keywords for `read_table`, or a model or a hub's tasks."""
    return _read_model(file) if is_model(file) else read_table_file(file, reading)


def read_table_file(file: File, reading: Mapping[str, Any]) -> Table:
    """Read a table."""
    variable = assign("table", Call(read_table, file, **reading))
    frame = variable.value
    about = f"{count_of(len(frame), 'row')}, {count_of(frame.shape[1], 'column')}"
    table = Table(name=file.name, about=about, variable=variable, file=file, reading=reading)
    return _with_series(replace(table, target=_likely_target(frame)))


def example(key: str) -> Table:
    """Load one of the built-in tables."""
    known = EXAMPLES[key]
    table = Table(name=key, about=known.title, variable=assign("table", Call(known.load)))
    return _with_series(replace(table, target=known.target, positive=known.positive or ""))


def example_rules() -> Model:
    """Load the published risk rules."""
    text = (files("anfiskit.datasets") / "covid_risk.rules").read_text(encoding="utf-8")
    return Model.typed("covid_risk", "COVID-19 risk (not for clinical use)", text)


def _read_model(file: File) -> Model | HubFile:
    name, about = stem_of(file.name), f"Opened from {file.name}"
    if b'"model_tasks"' in file.data and b'"rounds"' in file.data:
        with TemporaryDirectory(prefix="anfiskit-") as folder, chdir(folder):
            Path(file.name).write_bytes(file.data)
            hub = Variable("hub", Call(Hub.read, file), Hub.read(file.name))
        return HubFile(name=name, about=about, variable=hub)
    if file.name.lower().endswith(".rules"):
        return Model.typed(name, about, decode(file.data, file.name))
    return Model.of(name, about, Variable("model", Call(load, file), parse(file.data, file.name)))


def _with_series(table: Table) -> Table:
    """Note what a forecast would take from a table: of a hub's data, from its first target."""
    frame, likely = table.frame, _likely_value(table.frame)
    if (targets := hub_targets(frame)) is not None:
        table = replace(table, hub_targets=sorted(targets.dropna().unique()))
    choice = SeriesChoice(target=min(table.hub_targets, default=None), **table.dates)
    for value in dict.fromkeys(["", likely]):
        with suppress(InputError):
            long = select_series(frame, replace(choice, value=value or None))
            parts = {"time": long.time, "series": long.series, "value": not value and long.value}
            keys = long.frame[list(filter(None, [long.series, long.time]))]
            is_dated = keys[long.time].dtype.kind == "M"
            return replace(
                table,
                value=value,
                inferred={part: str(name) for part, name in parts.items() if name in list(frame)},
                series_names=sorted(keys[long.series].unique()) if long.series else (),
                is_series=is_dated and keys.duplicated().mean() < _MOST_REPEATS,
            )
    return replace(table, value=likely)


def _likely_target(frame: pd.DataFrame) -> str:
    """Choose the last column that is named like an outcome, or else the last that could be one."""
    names = sorted(frame, key=lambda name: bool(_TARGET_WORDS & words_in(name)))[::-1]
    return str(next((name for name in names if not why_not_an_input(frame[name])), names[0]))


def _likely_value(frame: pd.DataFrame) -> str:
    """Choose the first column of numbers, preferring one that is named like a count."""
    names = sorted(frame, key=lambda name: (not names_a_measure(name), names_identifiers(name)))
    return str(next((name for name in names if kind_of(frame[name]) == "number"), ""))
