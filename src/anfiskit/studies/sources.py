"""Where a study's tables come from: a public file, or the user."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from anfiskit import read_table
from anfiskit.datasets import UnavailableError, fetch
from anfiskit.errors import DataWarning
from anfiskit.studies.experiments import quietly
from anfiskit.tables.columns.kinds import words_in
from anfiskit.workflows import Selection


def public_table(file: str, name: str, left_out: list[str]) -> pd.DataFrame | None:
    """Read a public file. If it cannot be had, add to `left_out` how to supply it."""
    try:
        with quietly():  # its oddities are in columns that no study uses
            return read_table(fetch(file), name=name)
    except UnavailableError as error:
        left_out.append(f"Left out: {name}. {error}")
        warnings.warn(left_out[-1], DataWarning, stacklevel=3)
        return None


def name_of(table: pd.DataFrame) -> str:
    """Return what a report calls the table: for a file, its name without the folders."""
    return PurePath(table.attrs.get("name", "your data")).name


def with_target(selection: Selection, table: pd.DataFrame, words: Collection[str]) -> Selection:
    """Fill an empty target: the last column named by one of these words, or else the last of all.

    >>> table = pd.DataFrame(columns=["age", "Test_Result", "sex"])
    >>> with_target(Selection(""), table, {"result"}).target
    'Test_Result'
    """
    named = [column for column in table if words_in(column).intersection(words)]
    return replace(selection, target=selection.target or str((named or table.columns)[-1]))
