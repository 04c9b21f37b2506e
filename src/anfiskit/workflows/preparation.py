"""From a table and a user's choices to the cases that a model learns from."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from anfiskit.comparison.cases import Cases
from anfiskit.errors import DataWarning, InputError, count_of, first_few
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.tables.columns import roles
from anfiskit.tables.columns.filters import filter_rows
from anfiskit.tables.columns.kinds import find_column
from anfiskit.tables.columns.values import columns_named, read_columns, read_groups
from anfiskit.tables.reading.cells import as_text, fold
from anfiskit.tables.reading.line_numbers import name_rows, origin_of
from anfiskit.tables.series.lags import Lags
from anfiskit.tables.series.timelines import times_of
from anfiskit.workflows.plan import Plan, plan_columns
from anfiskit.workflows.selection import Dataset, Selection

# Even costs and counts seldom lie this many times their usual span beyond it.
FAR_SPANS = 50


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
    table: pd.DataFrame,
    selection: Selection,
    test: pd.DataFrame | None = None,
    *,
    start: FuzzySystem | None = None,
) -> Dataset:
    """Choose and read a table's columns and rows, and say what was done.

    Parameters
    ----------
    table : DataFrame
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
    notices: list[str] = []
    whole = _tidy(table)
    table = _filtered(whole, selection)
    plan = plan_columns(table, whole, selection, start)
    lags = _lags(plan, selection)
    columns = _read(table, plan, notices)
    rows = _assemble(whole, columns, plan, lags, selection, notices)

    left_out = dict(plan.left_out)
    if start is None:
        left_out |= {name: "constant" for name in rows.X if roles.is_constant(rows.X[name])}
    if not (inputs := [name for name in rows.X if name not in left_out]):
        reasons = first_few(f"{name} is {why}" for name, why in left_out.items())
        why = f": {reasons}" if reasons else ""
        raise InputError(f"No column is left to learn {plan.target.column} from{why}.")
    coded = plan.target.column in columns_named(table, selection.categorical)
    cases = _cases(
        rows, inputs, lags, replace(selection, task="classification") if coded else selection
    )

    if not cases.classes and not lags:
        notices += _far_targets(whole, rows.y)

    held = None
    if test is not None:
        tested = _test_rows(_tidy(test), plan.knowing(columns), lags, selection, notices)
        tested = tested if lags else _without_familiar_groups(tested, rows, selection, notices)
        held = tested.X[inputs], tested.y
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return Dataset(
        cases=cases,
        test=held,
        left_out=left_out,
        missing_codes={
            r.column: list(r.missing_codes)
            for r in plan.inputs
            if r.missing_codes and r.column in inputs
        },
        lags=lags,
        choices=(*_choices(cases, lags, left_out), *plan.choices),
        notices=(*origin_of(whole).notices, *notices),
    )


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Give a frame from any source text labels, and an index that numbers its rows."""
    table = table.rename(columns=str)
    if table.empty:
        raise InputError(f"{table.attrs.get('name', 'The table')} has no rows.")
    if table.columns.has_duplicates:
        twice = first_few(table.columns[table.columns.duplicated()])
        raise InputError(f"More than one column is called {twice}. Rename them.")
    numbered = table.index.is_unique and pd.api.types.is_integer_dtype(table.index)
    return table if numbered else table.reset_index(drop=True)


def _filtered(table: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    return filter_rows(table, selection.where, date_format=selection.date_format)


def _lags(plan: Plan, selection: Selection) -> Lags | None:
    if not selection.lags:
        if selection.ahead != 1:
            raise InputError("--ahead needs --lags, as in --lags 0,1,2.")
        return None
    series = {
        r.column: list(r.missing_codes) for r in (plan.target, *plan.inputs) if r.levels is None
    }
    steps = list(dict.fromkeys(map(int, selection.lags)))
    return Lags(series, steps, selection.ahead, plan.time, plan.group, selection.date_format)


def _read(table: pd.DataFrame, plan: Plan, notices: list[str]) -> dict[str, pd.Series]:
    try:
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # warned of later
            columns = read_columns(table, (plan.target, *plan.inputs))
    except InputError as error:
        raise InputError(
            f"{error}\nOr name a word for missing with --missing COLUMN=WORD, read a column as "
            "levels with --categorical, or leave it out with --drop."
        ) from None
    told = table.attrs.get("notices", ())
    notices += [n for c in columns.values() for n in c.attrs.get("notices", ()) if n not in told]
    return columns


def _assemble(
    whole: pd.DataFrame,
    columns: dict[str, pd.Series],
    plan: Plan,
    lags: Lags | None,
    selection: Selection,
    notices: list[str],
) -> _Rows:
    """Add groups, times and lags to the columns, and drop the rows that lack one or the target."""
    values = pd.DataFrame(columns)
    y, X = values[plan.target.column], values.drop(columns=plan.target.column)
    # Groups are read before the filter, which may remove the row that a group is written on.
    groups = read_groups(whole[plan.group]).loc[y.index] if plan.group else None
    time = times_of(whole[plan.time].loc[y.index], selection.date_format) if plan.time else None
    if groups is not None and selection.group is None:  # nobody asked for it, so it costs no row
        groups = groups.fillna("row " + y.index.to_series().astype(str))
    rows = _Rows(X, y, groups, time)
    needed = {f"no {part.name}": part for part in (y, groups, time) if part is not None}
    if lags:
        past, future = lags.past(values, groups, time), lags.future(y, groups, time)
        X = past.join(values.drop(columns=list(lags.columns)))
        rows = _Rows(X, future, groups, _steps(y, groups) if time is None else time)
        needed = {
            "too little before or after for the lags": future + past.sum(axis=1, skipna=False)
        }

    usable = pd.Series(True, y.index)
    for lack, part in needed.items():
        if (lacking := part.isna() & usable).any():
            source = f" of {name}" if (name := whole.attrs.get("name")) else ""
            count, places = count_of(int(lacking.sum()), "row"), name_rows(whole, y.index[lacking])
            notices.append(f"Dropped {count}{source} with {lack}: {places}.")
            usable &= ~lacking
    if not usable.any():
        raise InputError(f"No row is left. {notices[-1]}")
    return rows.keep(usable)


def _steps(rows: pd.Series, groups: pd.Series | None) -> pd.Series:
    """Count each series' rows, to stand in for a time."""
    return rows.groupby(np.zeros(len(rows)) if groups is None else groups).cumcount()


def _cases(rows: _Rows, inputs: list[str], lags: Lags | None, selection: Selection) -> Cases:
    y, task = rows.y, "regression" if lags else selection.task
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
        task=task,
        positive=selection.positive,
        gap=lags.ahead - 1 if lags else 0,
    )


def _far_targets(table: pd.DataFrame, y: pd.Series) -> list[str]:
    """Point out values, such as a code of 99999, that would outweigh every other row."""
    low, high = y.quantile(0.05, "higher"), y.quantile(0.95, "lower")
    reach = FAR_SPANS * (high - low)
    if reach <= 0 or (far := y[~y.between(low - reach, high + reach)]).empty:
        return []
    return [
        f"{y.name} is mostly from {low:g} to {high:g}, but {first_few(map(as_text, far.unique()))} "
        f"in {name_rows(table, far.index)}, which will sway the fit and its scores. If that is a "
        f"slip or a code, give --missing {y.name}={as_text(far.iloc[0])}."
    ]


def _test_rows(
    test: pd.DataFrame, plan: Plan, lags: Lags | None, selection: Selection, notices: list[str]
) -> _Rows:
    """Read a test table. It needs a group or a time only if lags go by them."""
    present = {fold(name) for name in test}
    group = plan.group if lags or fold(plan.group or "") in present else None
    plan = replace(plan, group=group, time=plan.time if lags else None)
    wanted = [reading.column for reading in (plan.target, *plan.inputs)]
    wanted += [name for name in (plan.group, plan.time) if name]
    test.attrs.setdefault("name", "the test table")
    test = test.rename(columns={find_column(test, name): name for name in wanted})
    columns = _read(_filtered(test, selection), plan, notices)
    return _assemble(test, columns, plan, lags, selection, notices)


def _without_familiar_groups(
    tested: _Rows, training: _Rows, selection: Selection, notices: list[str]
) -> _Rows:
    if tested.groups is None or not (shared := tested.groups.isin(training.groups)).any():
        return tested
    count, name = count_of(int(shared.sum()), "test row"), tested.groups.name
    if selection.group is None:  # the two files may just number their own rows from 1
        notices.append(f"{name} is also in training for {count}. To drop them, give it as --group.")
        return tested
    if shared.all():
        raise InputError(f"Every {name} of the test table is also in training, so none can test.")
    notices.append(f"Dropped {count} whose {name} is also in training.")
    return tested.keep(~shared)


def _choices(cases: Cases, lags: Lags | None, left_out: dict[str, str]) -> list[str]:
    if lags:
        task = f"Regression: {cases.target}, {count_of(lags.ahead, 'step')} ahead."
    elif cases.classes:
        counts = first_few((f"{label} ({n:,})" for label, n in cases.balance().items()), 10)
        task = f"Classification: {cases.target} holds the classes {counts}."
        if cases.positive is not None:
            task += f" The positive class is {cases.positive_label}."
        if len(cases.classes) > 2 and not isinstance(cases.classes[0], str):
            task += " If they are amounts, give --task regression."
    else:
        task = f"Regression: {cases.target} holds numbers."
    choices = [task, f"{count_of(cases.X.shape[1], 'input')}: {first_few(cases.X.columns, 12)}."]
    if left_out:
        choices.append(f"Left out: {', '.join(f'{n} ({why})' for n, why in left_out.items())}.")
    return choices
