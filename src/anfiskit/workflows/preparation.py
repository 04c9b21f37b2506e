"""From a table and a user's choices to the cases that a model learns from."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.comparison.cases import Cases, Task
from anfiskit.errors import DataWarning, InputError, count_of, first_few
from anfiskit.fuzzy.rows import schema_of
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Notice, Option, joined
from anfiskit.tables.columns import roles
from anfiskit.tables.columns.filters import filter_rows
from anfiskit.tables.columns.kinds import find_column
from anfiskit.tables.columns.outliers import heaps_of_zeros, set_aside_outliers
from anfiskit.tables.columns.values import read_groups
from anfiskit.tables.frames import Table, as_pandas
from anfiskit.tables.reading.line_numbers import name_rows, origin_of
from anfiskit.tables.reading.numbers import offering_missing
from anfiskit.tables.schema import ColumnSchema, Schema, read_matrix, unseen_notice
from anfiskit.tables.series.lags import Lags
from anfiskit.tables.series.timelines import times_of
from anfiskit.tables.spelling import as_text, fold
from anfiskit.workflows.plan import ColumnPlan
from anfiskit.workflows.selection import Dataset, Selection


@dataclass(frozen=True, eq=False)
class _Rows:
    """A table's columns, read and aligned by the table's own index."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    time: pd.Series | None

    def keep(self, wanted: pd.Series) -> "_Rows":
        parts = (self.X, self.y, self.groups, self.time)
        return _Rows(*(None if part is None else part[wanted] for part in parts))


def prepare(
    table: Table,
    selection: Selection,
    test: Table = None,
    *,
    start: FuzzySystem | None = None,
) -> Dataset:
    """Choose and read a table's columns and rows, and say what was done.

    Parameters
    ----------
    table : DataFrame
        From pandas, polars or Arrow.
    selection : Selection
    test : DataFrame, optional
        Rows to score on, read in the same way.
    start : FuzzySystem, optional
        Rules to be tuned. The inputs are then theirs.

    Examples
    --------
    >>> table = pd.DataFrame({"id": [1, 2, 3], "age": [30, 80, 50], "died": ["no", "yes", "no"]})
    >>> dataset = prepare(table, Selection("died"))
    >>> dataset.inputs, dataset.left_out, dataset.cases.task
    (['age'], {'id': 'an identifier'}, 'classification')
    """
    whole = tidy(table, "")
    chosen = filter_rows(whole, selection.where, date_format=selection.date_format)
    plan = ColumnPlan(chosen, whole, selection, start)
    schema, lags, target = plan.schema, plan.schema.lags, plan.target
    X, y = _read(chosen, plan)
    if not (selection.keep_outliers or lags):  # a series' peaks are what it is learned for
        X, y, schema, wild = set_aside_outliers(
            X, y, schema, None, lambda rows: name_rows(chosen, chosen.index[rows])
        )
        plan.schema = schema  # with the codes that were found, for the test table too
        plan.notices += wild + heaps_of_zeros(X, schema)
    rows = _assemble(whole, chosen.index, np.hstack([y, X]), plan, plan.time)

    left_out = dict(plan.left_out)
    if start is None:
        left_out |= {name: "constant" for name in rows.X if roles.is_constant(rows.X[name])}
    if not (inputs := [name for name in rows.X if name not in left_out]):
        reasons = first_few(f"{name} is {why}" for name, why in left_out.items())
        why = f": {reasons}" if reasons else ""
        raise InputError(f"No column is left to learn {target} from{why}.")
    cases = _cases(rows, inputs, plan)
    tested = None if test is None else _test_rows(tidy(test, "the test table"), plan, rows)
    for notice in plan.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return Dataset(
        cases=cases,
        test=None if tested is None else (tested.X[inputs], tested.y),
        left_out=left_out,
        schema=replace(schema, inputs=_final_inputs(schema, cases.X, start)),
        index=_given_labels(table, rows.y.index),
        test_index=None if tested is None else _given_labels(test, tested.y.index),
        test_groups=None if tested is None or tested.groups is None else tested.groups.to_numpy(),
        choices=(*_choices(cases, lags, left_out), *plan.choices),
        notices=(*origin_of(whole).notices, *plan.notices),
        drop_duplicates=selection.drop_duplicates,
    )


def tidy(given: Table, name: str) -> pd.DataFrame:
    """Give a frame from any source text labels, a name, and an index that numbers its rows."""
    table = as_pandas(given).rename(columns=str)
    table.attrs.setdefault("name", name)
    if table.empty:
        raise InputError(f"{origin_of(table).name or 'The table'} has no rows.")
    if table.columns.has_duplicates:
        twice = first_few(table.columns[table.columns.duplicated()])
        raise InputError(f"More than one column is called {twice}. Rename them.")
    return table if _is_numbered(table.index) else table.reset_index(drop=True)


def _is_numbered(index: pd.Index) -> bool:
    return bool(index.is_unique and pd.api.types.is_integer_dtype(index))


def _given_labels(given: Table, numbers: pd.Index) -> pd.Index:
    index = getattr(given, "index", None)
    return index[numbers] if isinstance(index, pd.Index) and not _is_numbered(index) else numbers


def _read(table: pd.DataFrame, plan: ColumnPlan) -> tuple[Floats, Floats]:
    """Read the inputs and the target."""
    try:
        matrix, unseen = read_matrix(table, (*plan.schema.inputs, *plan.schema.targets))
    except InputError as error:
        others = Notice(
            "Or read a column as levels with {categorical}, or leave it out with {drop}.",
            categorical=Option("categorical"),
            drop=Option("drop"),
        )
        raise InputError(joined([offering_missing(error.notice), others], "\n")) from None
    if unknown := unseen.get(plan.target):
        raise InputError(
            f"The test table has classes that no training row has: {first_few(unknown)}."
        )
    plan.notices += [unseen_notice(name, levels) for name, levels in unseen.items()]
    return matrix[:, :-1], matrix[:, -1:]


def _assemble(
    whole: pd.DataFrame, index: pd.Index, matrix: Floats, plan: ColumnPlan, when: str | None
) -> _Rows:
    """Add groups, times and lags to the rows, and drop those that lack one or the target."""
    values = Schema((*plan.schema.targets, *plan.schema.inputs)).frame(matrix, index)
    y, X, lags = values.iloc[:, 0], values.iloc[:, 1:], plan.schema.lags
    # Groups are read before the filter, which may remove the row that a group is written on.
    groups = read_groups(whole[plan.group]).loc[index] if plan.group in whole else None
    time = times_of(whole[when].loc[index], plan.selection.date_format) if when else None
    if groups is not None and plan.selection.group is None:  # unasked for, so it costs no row
        groups = groups.fillna("row " + index.to_series().astype(str))
    rows = _Rows(X, y, groups, time)
    needed = {f"no {part.name}": part for part in (y, groups, time) if part is not None}
    if lags:
        origin_of(whole).attach(values)
        past, future = lags.past(values, groups, time), lags.future(y, groups, time)
        X = past.join(values.drop(columns=list(lags.columns)))
        rows = _Rows(X, future, groups, _steps(y, groups) if time is None else time)
        needed = {
            "too little before or after for the lags": future + past.sum(axis=1, skipna=False)
        }

    usable = pd.Series(True, index)
    for lack, part in needed.items():
        if (lacking := part.isna() & usable).any():
            source = f" of {name}" if (name := origin_of(whole).name) else ""
            count, places = count_of(int(lacking.sum()), "row"), name_rows(whole, index[lacking])
            text = f"Dropped {count}{source} with {lack}: {places}."
            plan.notices.append(Notice(text, kind="rows_dropped", changes_answer=not lags))
            usable &= ~lacking
    if not usable.any():
        raise InputError(f"No row is left. {plan.notices[-1]}")
    return rows.keep(usable)


def _steps(rows: pd.Series, groups: pd.Series | None) -> pd.Series:
    """Count each series' rows, to stand in for a time."""
    return rows.groupby(np.zeros(len(rows)) if groups is None else groups).cumcount()


def _cases(rows: _Rows, inputs: list[str], plan: ColumnPlan) -> Cases:
    y, lags = rows.y, plan.schema.lags
    task: Task = "classification" if plan.target in plan.coded else plan.selection.task
    if roles.is_constant(y):
        raise InputError(
            f"{y.name} is {as_text(y.iloc[0])} in every row: there is nothing to learn."
        )
    if pd.api.types.is_float_dtype(y) and (y == y.round()).all() and y.abs().max() < 2**53:
        y = y.astype(np.int64)  # so that a class reads 1, not 1.0
    return Cases.build(
        rows.X[inputs],
        y,
        # A series is judged on its own future, so there its group is on both sides by design.
        groups=None if lags else rows.groups,
        time=rows.time,
        task="regression" if lags else task,
        positive=plan.selection.positive,
        ahead=lags.ahead if lags else 0,
    )


def _final_inputs(
    schema: Schema, X: pd.DataFrame, start: FuzzySystem | None
) -> tuple[ColumnSchema, ...]:
    """Describe the inputs, lagged ones too, with the levels of the rules to tune or of the rows."""
    described = {column.name: column for column in schema.inputs}
    columns = [described.get(name, ColumnSchema(name)) for name in X]
    if start is not None and len(start.inputs) == len(columns):
        pairs = zip(columns, schema_of(start.inputs).inputs, strict=True)
        return tuple(
            replace(c, levels=its.levels).with_codes(its.missing_codes) for c, its in pairs
        )
    used = {c.name: set(X[c.name].unique()) for c in columns if c.levels}
    return tuple(
        replace(c, levels=c.levels and tuple(filter(used[c.name].__contains__, c.levels)))
        for c in columns
    )


def _test_rows(test: pd.DataFrame, plan: ColumnPlan, training: _Rows) -> _Rows:
    """Read a test table. It needs a group or a time only if lags go by them."""
    selection, lags = plan.selection, plan.schema.lags
    group = plan.group if lags or fold(plan.group or "") in map(fold, test) else None
    when = plan.time if lags else None
    wanted = [plan.target, *plan.schema.names, *filter(None, (group, when))]
    test = test.rename(columns={find_column(test, name): name for name in wanted})
    chosen = filter_rows(test, selection.where, date_format=selection.date_format)
    X, y = _read(chosen, plan)
    tested = _assemble(test, chosen.index, np.hstack([y, X]), plan, when)
    if lags or tested.groups is None or not (shared := tested.groups.isin(training.groups)).any():
        return tested
    count, name = count_of(int(shared.sum()), "test row"), tested.groups.name
    if selection.group is None:  # the two files may just number their own rows from 1
        text = "{column} is also in training for {count}. To drop them, give {option}."
        plan.notices.append(Notice(text, column=name, count=count, option=Option("group", name)))
        return tested
    if shared.all():
        raise InputError(f"Every {name} of the test table is also in training, so none can test.")
    text = f"Dropped {count} whose {name} is also in training."
    plan.notices.append(Notice(text, kind="rows_dropped", changes_answer=True))
    return tested.keep(~shared)


def _choices(cases: Cases, lags: Lags | None, left_out: dict[str, str]) -> list[str]:
    task: str
    if lags:
        task = f"Regression: {cases.target}, {count_of(lags.ahead, 'step')} ahead."
    elif cases.classes:
        counts = first_few((f"{label} ({n:,})" for label, n in cases.balance().items()), 10)
        task = f"Classification: {cases.target} holds the classes {counts}."
        if cases.positive is not None:
            task += f" The positive class is {cases.positive_label}."
        if len(cases.classes) > 2 and not isinstance(cases.classes[0], str):
            option = Option("task", "regression")
            task = Notice("{task} If they are amounts, give {option}.", task=task, option=option)
    else:
        task = f"Regression: {cases.target} holds numbers."
    choices = [task, f"{count_of(cases.X.shape[1], 'input')}: {first_few(cases.X.columns, 12)}."]
    if left_out:
        choices.append(f"Left out: {', '.join(f'{n} ({why})' for n, why in left_out.items())}.")
    return choices
