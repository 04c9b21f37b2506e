"""Give each of a table's columns its part: target, input, group, time, or none."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit.errors import InputError, first_few
from anfiskit.fuzzy.rows import schema_of
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns import roles
from anfiskit.tables.columns.filters import filter_notices
from anfiskit.tables.columns.kinds import find_column, find_columns, kind_of, labels
from anfiskit.tables.columns.values import match_inputs, parse_missing_codes, read_groups
from anfiskit.tables.reading.cells import cells_of
from anfiskit.tables.reading.dates import looks_like_dates
from anfiskit.tables.reading.line_numbers import name_cells, name_column
from anfiskit.tables.schema import ColumnSchema, MissingCode, Schema
from anfiskit.tables.series.lags import Lags
from anfiskit.tables.spelling import fold
from anfiskit.workflows.selection import Selection

# With more columns than this, and than rows, a fit takes long and finds mostly chance.
MAX_INPUTS = 500
# An identifier with fewer values than this, such as a ward's, is too coarse to split by unasked.
MIN_INFERRED_GROUPS = 10
NO_GROUP = "none"


class ColumnPlan:
    """Which columns to read and how: what the user left open, settled from the chosen rows.

    Whoever reads rows by the plan adds to its `notices`.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        whole: pd.DataFrame,
        selection: Selection,
        start: FuzzySystem | None,
    ) -> None:
        self.selection, self.notices = selection, filter_notices(whole, table, selection.where)
        self.choices: list[str] = []
        self.target = target = str(find_column(table, selection.target))
        self.group, _ = choose_group(table, selection.group, [])
        self.time = None if selection.time is None else str(find_column(table, selection.time))
        if target in (self.group, self.time):
            raise InputError(f"{target} is the target, so it cannot also be the group or the time.")
        self.dropped = find_columns(table, selection.drop)
        self.coded = find_columns(table, selection.categorical)
        codes = parse_missing_codes(table, selection.missing)

        others = [name for name in table if name not in (target, self.group, self.time)]
        free = [name for name in others if name not in self.dropped]
        chosen_freely = not (selection.inputs or selection.lags or start)
        if chosen_freely and len(free) > max(MAX_INPUTS, len(table)):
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
            inputs = [replace(c, name=name).with_codes(codes.get(name, ())) for c, name in own]
        else:
            names = self._input_names(table, free, reasons)
            inputs = [
                self._infer(table[name], codes, categorical=name in self.coded)
                for name in names
                if name != target
            ]
        if target in names and not selection.lags:
            raise InputError(f"{target} is the target, so it cannot also be an input.")
        unused = {name: why for name, why in reasons.items() if name not in names}
        left_out = {name: why for name, why in unused.items() if name in free}
        self.left_out = left_out if chosen_freely else {}

        if selection.lags:
            self.time = self.time or self._time_for_lags(left_out)
        elif selection.group is None:
            # An identifier is dropped to keep it from the inputs, not to split its rows.
            identifiers = [name for name, why in unused.items() if why == roles.IDENTIFIER]
            self.group, self.choices = choose_group(whole, None, identifiers)
        as_levels = _holds_levels(table[target], selection, coded=target in self.coded)
        outcome = ColumnSchema(target).with_codes(codes.get(target, ()))
        outcome = self._infer(table[target], codes, categorical=True) if as_levels else outcome
        self.schema = Schema(tuple(inputs), (outcome,), lags=self._lags([outcome, *inputs]))

    def _input_names(
        self, table: pd.DataFrame, free: list[str], reasons: dict[str, str]
    ) -> list[str]:
        if not (self.selection.inputs or self.selection.lags):
            useful = [name for name in free if name not in reasons or name in self.coded]
            # With nothing else to learn from, 0, 1, 2, ... is the x of a curve.
            return useful or [name for name in free if reasons[name] == roles.ROW_NUMBER]
        named = [n for n in find_columns(table, self.selection.inputs) if n not in self.dropped]
        if dated := [n for n in named if kind_of(table[n]) == "date" and n not in self.coded]:
            raise InputError(
                "A date cannot be an input: {columns}. Give it as {option}, or make a number from "
                "it, such as the days since admission.",
                columns=first_few(dated),
                option=Option("time"),
            )
        return named

    def _infer(
        self, cells: pd.Series, codes: dict[str, list[MissingCode]], *, categorical: bool
    ) -> ColumnSchema:
        name = str(cells.name)
        column, notices = ColumnSchema.infer(
            name, cells, codes.get(name, ()), categorical=categorical
        )
        self.notices += notices
        return column

    def _time_for_lags(self, left_out: dict[str, str]) -> str | None:
        dated = [name for name, why in left_out.items() if why == roles.DATE]
        if len(dated) > 1:
            template = "Lags could go by {columns}. Name one with {option}."
            raise InputError(template, columns=first_few(dated), option=Option("time"))
        self.choices += [f"The lags go by {name}." for name in dated]
        return next(iter(dated), None)

    def _lags(self, columns: list[ColumnSchema]) -> Lags | None:
        selection = self.selection
        if steps := list(dict.fromkeys(map(int, selection.lags))):
            series = {c.name: list(c.missing_codes) for c in columns if c.levels is None}
            return Lags(
                series, steps, selection.ahead, self.time, self.group, selection.date_format
            )
        if selection.ahead != 1:
            template = "{ahead} needs lags, as in {lags}."
            raise InputError(template, ahead=Option("ahead"), lags=Option("lags", [0, 1, 2]))
        return None


def choose_group(
    table: pd.DataFrame, given: str | None, spare: Sequence[str]
) -> tuple[str | None, list[str]]:
    """Find the group that is named or, among spare columns, an identifier that rows share.

    Of several, it is a person's, or else the coarsest, which holds the rest.
    """
    if given is not None:
        declined = fold(given) == NO_GROUP and NO_GROUP not in map(fold, table)
        return None if declined else str(find_column(table, given)), []
    found = []
    for name in (n for n in spare if roles.why_not_an_input(table[n]) == roles.IDENTIFIER):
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


def _holds_levels(column: pd.Series, selection: Selection, *, coded: bool) -> bool:
    """Check a target, and tell whether to read it as levels."""
    if (kind := kind_of(column)) == "empty":
        raise _no_target(column, "is empty")
    if not is_numeric_dtype(column):
        _refuse_dates(column, "words" if kind == "text" else "numbers")
    as_classes = kind == "text" or coded or selection.task == "classification"
    if as_classes and selection.lags:
        raise InputError(f"Lags need a target of numbers, but {column.name} is read as classes.")
    # Classes that are whole numbers stay numbers, so that 10 sorts after 9.
    whole = kind == "number" and is_numeric_dtype(column) and not (column.dropna() % 1).any()
    return as_classes and not whole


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
