"""Check a submission against its hub's rules, before it is written."""

from collections.abc import Iterator, Sequence
from itertools import product

import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.formats.hub_rows import obstacle
from anfiskit.formats.hub_tasks import DATE_COLUMNS, Task


def check_submission(parts: Sequence[tuple[Task, pd.DataFrame]], tasks: Sequence[Task]) -> None:
    """Refuse rows that break their task's rules, or that leave out a task which the round needs."""
    faults = [
        f"For {task.target}, {fault}." for task, rows in parts for fault in _faults(task, rows)
    ]
    faults += [
        f"It requires {task.target}, which {obstacle(task) or 'these forecasts are not of'}."
        for task in tasks
        if task.is_mandatory and all(task is not served for served, _ in parts)
    ]
    if not parts:
        places = first_few(dict.fromkeys(p for task in tasks for p in task.allowed("location")))
        faults.append(f"None of them is for its horizons and its locations ({places}).")
    if faults:
        raise InputError(" ".join(["The hub would refuse these forecasts.", *faults]))


def _faults(task: Task, rows: pd.DataFrame) -> Iterator[str]:
    for name, choices in task.columns.items():
        held = rows[name].astype(str).unique()
        if choices.allowed and (refused := [v for v in held if v not in choices.allowed]):
            yield f"it takes no {name} {first_few(refused)}"
    for kind, rules in task.outputs.items():
        own = rows[rows["output_type"] == kind]
        if own.empty:
            if rules.is_required:
                yield f"it requires the output type {kind}"
            continue
        if not own["value"].between(*rules.bounds).all():
            yield (
                f"it takes values from {rules.bounds[0]:g} to {rules.bounds[1]:g}, and these run "
                f"from {own['value'].min():g} to {own['value'].max():g}"
            )
        if own.duplicated([*task.columns, "output_type_id"]).any():
            yield "several series stand for one location"
        counts = own.groupby(list(task.columns)).size()
        if kind == "sample" and not counts.between(*rules.n_samples).all():
            allowed = " to ".join(map(str, dict.fromkeys(rules.n_samples)))
            yield f"it takes {allowed} samples, not {counts.iloc[0]}"
        yield from _omissions(task, own)


def _omissions(task: Task, rows: pd.DataFrame) -> Iterator[str]:
    """Name required values that are absent, beside any of the other columns' values."""
    names = [name for name in task.columns if name not in DATE_COLUMNS]
    held = rows[names].drop_duplicates().astype(str)
    for name in names:
        required, others = task.columns[name].required, [n for n in names if n != name]
        if required and name not in task.key:
            present = set(held[[name, *others]].itertuples(index=False, name=None))
            needed = product(required, {row[1:] for row in present})
            if absent := {value: None for value, rest in needed if (value, *rest) not in present}:
                yield f"it needs the {name} {first_few(absent)}"
