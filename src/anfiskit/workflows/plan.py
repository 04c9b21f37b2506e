"""Give each of a table's columns its part: target, input, group, time, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit.errors import InputError, first_few
from anfiskit.fuzzy.rows import schema_of
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns import roles
from anfiskit.tables.columns.kinds import find_column, kind_of, labels
from anfiskit.tables.columns.values import (
    columns_named,
    match_inputs,
    parse_missing_codes,
    read_groups,
)
from anfiskit.tables.reading.cells import cells_of
from anfiskit.tables.reading.dates import looks_like_dates
from anfiskit.tables.reading.line_numbers import name_cells, name_column
from anfiskit.tables.schema import ColumnSchema, MissingCode, Schema
from anfiskit.tables.spelling import fold
from anfiskit.workflows.selection import Selection

# With more columns than this, and than rows, a fit takes long and finds mostly chance.
MAX_INPUTS = 500
# An identifier with fewer values than this, such as a ward's, is too coarse to split by unasked.
MIN_INFERRED_GROUPS = 10
NO_GROUP = "none"


@dataclass(frozen=True)
class ColumnPlan:
    """Which columns to read and how, and the choices behind that."""

    schema: Schema
    group: str | None
    time: str | None
    left_out: dict[str, str]
    choices: tuple[str, ...]
    notices: tuple[Notice, ...]


def plan_columns(
    table: pd.DataFrame, whole: pd.DataFrame, selection: Selection, start: FuzzySystem | None
) -> ColumnPlan:
    """Settle what the user left open, from the chosen rows of a whole table."""
    target = str(find_column(table, selection.target))
    group = _named_group(table, selection.group)
    time = None if selection.time is None else str(find_column(table, selection.time))
    if target in (group, time):
        raise InputError(f"{target} is the target, so it cannot also be the group or the time.")
    dropped = columns_named(table, selection.drop)
    coded = columns_named(table, selection.categorical)
    codes = parse_missing_codes(table, selection.missing)

    others = [name for name in table if name not in (target, group, time)]
    free = [name for name in others if name not in dropped]
    if len(free) > max(MAX_INPUTS, len(table)) and not (
        selection.inputs or selection.lags or start
    ):
        raise InputError(
            "There are {count:,} columns to learn from, and the limit is {limit:,}, or one for "
            "each row. Choose some with {option}.",
            count=len(free),
            limit=MAX_INPUTS,
            option=Option("inputs"),
        )
    reasons = {name: why for name in others if (why := roles.why_not_an_input(table[name]))}
    if start is not None and not selection.lags:
        names = match_inputs([v.name for v in start.inputs], table, selection.inputs)
        own = zip(schema_of(start.inputs).inputs, names, strict=True)
        found = [(replace(c, name=n).with_codes(codes.get(n, ())), list[Notice]()) for c, n in own]
    else:
        names = _inputs(table, selection, free, reasons, coded, dropped)
        found = [
            ColumnSchema.infer(name, table[name], codes.get(name, ()), categorical=name in coded)
            for name in names
            if name != target
        ]
    if target in names and not selection.lags:
        raise InputError(f"{target} is the target, so it cannot also be an input.")
    chosen_freely = not (selection.inputs or selection.lags or start)
    unused = {name: why for name, why in reasons.items() if name not in names}
    left_out = {name: why for name, why in unused.items() if name in free}

    choices: list[str] = []
    # People drop an identifier to keep it from the inputs, and do not mean to split its rows.
    if selection.group is None and not selection.lags:
        group, choices = _inferred_group(whole, unused)
    dated = [name for name, why in left_out.items() if why == roles.DATE]
    if time is None and selection.lags and dated:
        if len(dated) > 1:
            raise InputError(
                "Lags could go by {columns}. Name one with {option}.",
                columns=first_few(dated),
                option=Option("time"),
            )
        time = dated[0]
        choices.append(f"The lags go by {time}.")
    outcome, notices = _target(table[target], selection, target in coded, codes.get(target, []))
    notices = [notice for _, more in found for notice in more] + notices
    schema = Schema(tuple(column for column, _ in found), (outcome,))
    left_out = left_out if chosen_freely else {}
    return ColumnPlan(schema, group, time, left_out, tuple(choices), tuple(notices))


def choose_group(
    table: pd.DataFrame, given: str | None, spare: Sequence[str]
) -> tuple[str | None, list[str]]:
    """Find the group that is named or, among spare columns, an identifier that repeats."""
    if given is not None:
        return _named_group(table, given), []
    return _inferred_group(table, {name: roles.why_not_an_input(table[name]) for name in spare})


def _named_group(table: pd.DataFrame, given: str | None) -> str | None:
    if given is None or (fold(given) == NO_GROUP and NO_GROUP not in map(fold, table)):
        return None
    return str(find_column(table, given))


def _inputs(
    table: pd.DataFrame,
    selection: Selection,
    free: list[str],
    reasons: dict[str, str],
    coded: list[str],
    dropped: list[str],
) -> list[str]:
    if selection.inputs or selection.lags:
        named = [name for name in columns_named(table, selection.inputs) if name not in dropped]
        if dated := [n for n in named if kind_of(table[n]) == "date" and n not in coded]:
            raise InputError(
                "A date cannot be an input: {columns}. Give it as {option}, or make a number from "
                "it, such as the days since admission.",
                columns=first_few(dated),
                option=Option("time"),
            )
        return named
    useful = [name for name in free if name not in reasons or name in coded]
    # With nothing else to learn from, 0, 1, 2, ... is the x of a curve.
    return useful or [name for name in free if reasons[name] == roles.ROW_NUMBER]


def _inferred_group(
    table: pd.DataFrame, left_out: Mapping[str, str | None]
) -> tuple[str | None, list[str]]:
    """Find an identifier that rows share: a person's or else the coarsest, which holds the rest."""
    found = []
    for name in (name for name, why in left_out.items() if why == roles.IDENTIFIER):
        groups = read_groups(table[name])
        if MIN_INFERRED_GROUPS <= (n_groups := groups.nunique()) < groups.count():
            found.append((not roles.names_a_person(name), n_groups, name))
    if not found:
        return None, []
    template = (
        "{column} repeats, so its rows stay together in every split and interval. If they are "
        "independent, give {option}."
    )
    group = min(found)[-1]
    return group, [Notice(template, column=group, option=Option("group", NO_GROUP))]


def _target(
    column: pd.Series, selection: Selection, coded: bool, codes: list[MissingCode]
) -> tuple[ColumnSchema, list[Notice]]:
    if (kind := kind_of(column)) == "empty":
        raise _no_target(column, "is empty")
    if not is_numeric_dtype(column):
        _refuse_dates(column, "words" if kind == "text" else "numbers")
    as_classes = kind == "text" or coded or selection.task == "classification"
    if as_classes and selection.lags:
        raise InputError(f"Lags need a target of numbers, but {column.name} is read as classes.")
    # Classes that are whole numbers stay numbers, so that 10 sorts after 9.
    whole = kind == "number" and is_numeric_dtype(column) and not (column.dropna() % 1).any()
    if as_classes and not whole:
        return ColumnSchema.infer(str(column.name), column, codes, categorical=True)
    return ColumnSchema(str(column.name)).with_codes(codes), []


def _no_target(column: pd.Series, why: str) -> InputError:
    template = "{where} {why}, so it cannot be the target. Choose another with {option}."
    return InputError(template, where=name_column(column), why=why, option=Option("target"))


def _refuse_dates(target: pd.Series, others: str) -> None:
    cells = labels(target)
    distinct = cells.dropna().drop_duplicates()
    is_date = looks_like_dates(cells_of(distinct)) & pd.to_numeric(distinct, errors="coerce").isna()
    if is_date.all():
        raise _no_target(target, "holds dates")
    if is_date.any():
        raise InputError(
            "{where} mixes {others} and dates: {cells}. If a date means yes, write 1 in its place.",
            where=name_column(target),
            others=others,
            cells=name_cells(target, cells.isin(distinct[is_date]).to_numpy()),
        )
