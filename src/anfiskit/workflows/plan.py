"""Give each of a table's columns its part: target, input, group, time, or none."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit.errors import InputError, first_few
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.tables.columns import roles
from anfiskit.tables.columns.kinds import find_column, kind_of, labels
from anfiskit.tables.columns.values import (
    MissingCode,
    Reading,
    columns_named,
    match_inputs,
    parse_missing_codes,
    read_groups,
)
from anfiskit.tables.reading.cells import cells_of, fold
from anfiskit.tables.reading.dates import looks_like_dates
from anfiskit.tables.reading.line_numbers import name_cells, name_column
from anfiskit.workflows.selection import Selection

# An identifier with fewer values than this, such as a ward's, is too coarse to split by unasked.
MIN_INFERRED_GROUPS = 10
NO_GROUP = "none"


@dataclass(frozen=True)
class Plan:
    """Which columns to read and how, and the choices behind that."""

    target: Reading
    inputs: tuple[Reading, ...]
    group: str | None
    time: str | None
    left_out: dict[str, str]
    choices: tuple[str, ...]

    def knowing(self, columns: dict[str, pd.Series]) -> Self:
        """Fix each category's spellings to those read, so that a second table takes them too."""

        def fixed(reading: Reading) -> Reading:
            if reading.levels is None:
                return reading
            return replace(reading, levels=tuple(columns[reading.column].dropna().unique()))

        return replace(self, target=fixed(self.target), inputs=tuple(map(fixed, self.inputs)))


def plan_columns(
    table: pd.DataFrame, whole: pd.DataFrame, selection: Selection, start: FuzzySystem | None
) -> Plan:
    """Settle what the user left open, from the chosen rows of a whole table."""
    target = str(find_column(table, selection.target))
    ungrouped = fold(selection.group or "") == NO_GROUP and NO_GROUP not in map(fold, table)
    group, time = (
        None if key is None else str(find_column(table, key))
        for key in (None if ungrouped else selection.group, selection.time)
    )
    if target in (group, time):
        raise InputError(f"{target} is the target, so it cannot also be the group or the time.")
    dropped = columns_named(table, selection.drop)
    coded = columns_named(table, selection.categorical)
    codes = parse_missing_codes(table, selection.missing)

    others = [name for name in table if name not in (target, group, time)]
    reasons = {name: why for name in others if (why := roles.why_not_an_input(table[name]))}
    free = [name for name in others if name not in dropped]
    if start is not None and not selection.lags:
        names = match_inputs([v.name for v in start.inputs], table, selection.inputs)
        levels = [getattr(variable, "levels", None) for variable in start.inputs]
    else:
        names = _inputs(table, selection, free, reasons, coded, dropped)
        levels = [() if name in coded or kind_of(table[name]) == "text" else None for name in names]
    if target in names and not selection.lags:
        raise InputError(f"{target} is the target, so it cannot also be an input.")
    chosen_freely = not (selection.inputs or selection.lags or start)
    unused = {name: why for name, why in reasons.items() if name not in names}
    left_out = {name: why for name, why in unused.items() if name in free}

    choices = []
    # People drop an identifier to keep it from the inputs, and do not mean to split its rows.
    infers_group = selection.group is None and not selection.lags
    if infers_group and (group := _repeating_identifier(whole, unused)):
        choices.append(
            f"{group} repeats, so its rows stay on one side of every split. "
            f"If they are independent, give --group {NO_GROUP}."
        )
    dated = [name for name, why in left_out.items() if why == roles.DATE]
    if time is None and selection.lags and dated:
        if len(dated) > 1:
            raise InputError(f"Lags could go by {first_few(dated)}. Name one with --time.")
        time = dated[0]
        choices.append(f"The lags go by {time}.")
    return Plan(
        _target(table[target], selection, target in coded, tuple(codes.get(target, ()))),
        tuple(
            Reading(name, known, tuple(codes.get(name, ())))
            for name, known in zip(names, levels, strict=True)
            if name != target
        ),
        group,
        time,
        left_out if chosen_freely else {},
        tuple(choices),
    )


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
                f"A date cannot be an input: {first_few(dated)}. Give it as --time, or make a "
                "number from it, such as the days since admission."
            )
        return named
    useful = [name for name in free if name not in reasons or name in coded]
    # With nothing else to learn from, 0, 1, 2, ... is the x of a curve.
    return useful or [name for name in free if reasons[name] == roles.ROW_NUMBER]


def _repeating_identifier(table: pd.DataFrame, left_out: dict[str, str]) -> str | None:
    """Find an identifier that rows share: a person's or else the coarsest, which holds the rest."""
    found = []
    for name in (name for name, why in left_out.items() if why == roles.IDENTIFIER):
        groups = read_groups(table[name])
        if MIN_INFERRED_GROUPS <= (n_groups := groups.nunique()) < groups.count():
            found.append((not roles.names_a_person(name), n_groups, name))
    return min(found)[-1] if found else None


def _target(
    column: pd.Series, selection: Selection, coded: bool, codes: tuple[MissingCode, ...]
) -> Reading:
    if (kind := kind_of(column)) == "empty":
        raise InputError(f"{name_column(column)} is empty, so it cannot be the target.")
    if not is_numeric_dtype(column):
        _refuse_dates(column, "words" if kind == "text" else "numbers")
    as_classes = kind == "text" or coded or selection.task == "classification"
    if as_classes and selection.lags:
        raise InputError(f"Lags need a target of numbers, but {column.name} is read as classes.")
    # Classes that are whole numbers stay numbers, so that 10 sorts after 9.
    whole = kind == "number" and is_numeric_dtype(column) and not (column.dropna() % 1).any()
    return Reading(str(column.name), () if as_classes and not whole else None, codes)


def _refuse_dates(target: pd.Series, others: str) -> None:
    cells = labels(target)
    distinct = cells.dropna().drop_duplicates()
    is_date = looks_like_dates(cells_of(distinct)) & pd.to_numeric(distinct, errors="coerce").isna()
    if is_date.all():
        raise InputError(f"{name_column(target)} holds dates, so it cannot be the target.")
    if is_date.any():
        found = name_cells(target, cells.isin(distinct[is_date]).to_numpy())
        raise InputError(
            f"{name_column(target)} mixes {others} and dates: {found}. If a date means yes, "
            "write 1 in its place."
        )
