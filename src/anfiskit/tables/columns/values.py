"""Find the columns that a user names, and read those that hold groups."""

from collections.abc import Iterable, Sequence

import pandas as pd

from anfiskit.errors import InputError, count_of, first_few
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import find_columns, labels
from anfiskit.tables.frames import match_labels
from anfiskit.tables.schema import MissingCode
from anfiskit.tables.spelling import number_or_word


def read_groups(column: pd.Series) -> pd.Series:
    """Read the group of each row. One that is written only on its first row is filled down."""
    groups = labels(column).str.lower()
    return groups.ffill() if groups.dropna().is_unique else groups


def parse_missing_codes(table: pd.DataFrame, texts: Iterable[str]) -> dict[str, list[MissingCode]]:
    """Read options such as ``glucose=0``, ``glucose,insulin=0`` and ``age=-1,unknown``."""
    codes: dict[str, list[MissingCode]] = {}
    for text in texts:
        names, _, values = text.rpartition("=")
        if not (names.strip() and values.strip()):
            raise InputError(
                "{option} takes a column and a value, like glucose=0, not {text}.",
                option=Option("missing"),
                text=text,
            )
        for column in find_columns(table, names.strip()):
            codes.setdefault(column, []).extend(map(number_or_word, values.split(",")))
    return codes


def match_inputs(names: Sequence[str], table: pd.DataFrame, given: Sequence[str]) -> list[str]:
    """Find the column for each of a model's inputs: by its name, or from `given`, in order."""
    if given:
        columns = find_columns(table, given)
        if len(columns) != len(names):
            raise InputError(
                "The model has {count} ({names}), so {option} needs as many different columns, "
                "not {given}.",
                count=count_of(len(names), "input"),
                names=first_few(names, 10),
                option=Option("inputs"),
                given=first_few(columns, 10),
            )
        return columns
    found = match_labels(table.columns, names)
    if absent := [name for name in names if name not in found]:
        raise InputError(
            "The model needs columns that the table lacks: {absent}. The table has {columns}. Add "
            "them, or name the columns for {names} in that order, with {option}.",
            kind="absent_inputs",
            absent=first_few(absent),
            columns=first_few(table.columns, 10),
            names=first_few(names, 10),
            option=Option("inputs"),
        )
    return list(found.values())
