"""How a cohort's inputs differ from the rows that a model was trained on."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.comparison.held_out import MIN_ROWS_PER_BIN
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Notice
from anfiskit.tables.columns.ranges import mostly_far, outside_range
from anfiskit.tables.schema import ColumnSchema, Schema, Summary, unseen_notice
from anfiskit.wording import number, percent

# A share of the rows that is worth a notice, and one that changes the answer.
_NOTABLE, _SERIOUS = 0.05, 0.2


def profile(schema: Schema, suffix: str = "") -> dict[str, list[Any]]:
    """Describe each `input` of summarised rows: what is `typical`, and the share `missing`."""
    return {
        "input": list(schema.names),
        f"typical{suffix}": [_typical(column, schema.n_rows) for column in schema.inputs],
        f"missing{suffix}": [getattr(c.summary, "missing_share", np.nan) for c in schema.inputs],
    }


def differences(
    system: FuzzySystem, schema: Schema, matrix: Floats, unseen: Mapping[str, dict[str, int]]
) -> tuple[pd.DataFrame, list[Notice]]:
    """Set a cohort beside the training rows, and name what differs.

    The table has the columns of `profile`, the same with `_in_training`, and the share of known
    values that are `outside` the training range or levels. Without a summary of its training
    rows, a system still has its ranges and levels.
    """
    cohort = Schema(schema.inputs, schema.inputs[:1]).summarising(matrix, matrix[:, :1])
    columns = np.ascontiguousarray(matrix.T)
    in_formulas = {column.input for column in system.columns}
    outside, notices = list[float](), list[Notice]()
    for j, (before, now) in enumerate(zip(schema.inputs, cohort.inputs, strict=True)):
        name, values, levels = before.name, columns[j], unseen.get(before.name, {})
        n_known = int(np.count_nonzero(values == values)) + sum(levels.values())
        found = list(_gap_notices(before, len(values) - n_known, len(values)))
        if ends := getattr(system.inputs[j], "range", None):
            outside.append(np.count_nonzero(outside_range(values, *ends)) / max(n_known, 1))
            found += _range_notices(before, now, values, ends, outside[-1])
        else:
            outside.append(sum(levels.values()) / max(n_known, 1))
            found += [unseen_notice(name, levels)] if levels else []
        if not (system.antecedents[:, j].any() or name in in_formulas):
            found = [Notice("{it} No rule uses it.", kind=each.kind, it=each) for each in found]
        notices += found
    table = profile(cohort) | profile(schema, "_in_training")
    if len(matrix) == schema.n_rows and table["typical"] == table["typical_in_training"]:
        text = "These seem to be the rows that the model was trained on, so the figures flatter it."
        notices.append(Notice(text, kind="copied_rows", changes_answer=True))
    return pd.DataFrame(table | {"outside": outside}), notices


def _typical(column: ColumnSchema, n_rows: int) -> str:
    """Give a number's median and quartiles, or a category's commonest level and its share."""
    summary = column.summary
    if summary is None or n_rows * (1 - summary.missing_share) < MIN_ROWS_PER_BIN - 0.5:
        return ""
    if column.levels is None:
        varies = summary.quantile(0.25) < summary.quantile(0.75)
        return number(summary.median) + f" ({_middle_half(summary)})" * varies
    commonest = int(np.argmax(summary.frequencies))
    return f"{column.levels[commonest]} ({percent(summary.frequencies[commonest])})"


def _middle_half(summary: Summary) -> str:
    return f"{number(summary.quantile(0.25))} to {number(summary.quantile(0.75))}"


def _gap_notices(before: ColumnSchema, n_missing: int, n_rows: int) -> Iterator[Notice]:
    usual = before.summary.missing_share if before.summary else 0
    if (excess := n_missing / n_rows - usual) >= 2 * _NOTABLE:
        yield Notice(
            "{column} is missing in {count:,} of {total:,} rows{training}.",
            kind="more_missing",
            changes_answer=excess >= _SERIOUS,
            column=before.name,
            count=n_missing,
            total=n_rows,
            training=f", against {percent(usual)} in training" if before.summary else "",
        )


def _range_notices(
    before: ColumnSchema, now: ColumnSchema, values: Floats, ends: Floats, outside: float
) -> Iterator[Notice]:
    old, new = before.summary, now.summary
    if outside > 0.5 and (cause := mostly_far(before.name, values, *ends)):
        yield cause
    elif (
        old
        and new
        and np.count_nonzero(values == values) >= 2 * MIN_ROWS_PER_BIN
        and (new.quantile(0.25) > old.quantile(0.95) or new.quantile(0.75) < old.quantile(0.05))
    ):
        yield Notice(
            "{column} is mostly from {now}, but was mostly from {before} in training. It may be "
            "in other units, or these may be other kinds of case.",
            kind="shifted_input",
            changes_answer=True,
            column=before.name,
            now=_middle_half(new),
            before=_middle_half(old),
        )
    elif outside >= _NOTABLE:
        yield Notice(
            "{share} of the values of {column} lie outside the model's range, {low:g} to {high:g}.",
            kind="beyond_range",
            changes_answer=outside >= _SERIOUS,
            share=percent(outside),
            column=before.name,
            low=ends[0],
            high=ends[1],
        )
