"""Rule text for an expert to start from."""

import numpy as np
import pandas as pd

from anfiskit.errors import InputError
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.variables import Category, Input, Output, OutputTerm, Term
from anfiskit.tables.columns.kinds import kind_of
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.columns.roles import why_not_an_input

BLANK = """\
# Name the inputs and the output, give each its terms, and write the rules. For example:
#
# input age in [0, 100]
#   old = ramp_up(50, 85)
# output risk in [0, 1]
#   low = 0.1
#   high = 0.8
# if age is old then risk is high
# if age is not old then risk is low

"""
_PREFACE = """\
# Each number's terms meet at its 10th, 50th and 90th percentiles in the table.
# Delete the inputs that you do not need, and write your own rules in place of the last line.

"""
_MOST_INPUTS = 50


def from_columns(frame: pd.DataFrame, target: str) -> str:
    """Declare each useful column as an input, with terms, and `target` as the output."""
    useful = (c for name, c in frame.items() if name != target and not why_not_an_input(c))
    inputs = [_input(column) for column, _ in zip(useful, range(_MOST_INPUTS), strict=False)]
    if not inputs:
        raise InputError("No column of this table can be an input. Start from a blank page.")
    outcome = frame[target]
    low, *points, high = _points(outcome) if _is_amount(outcome) else (0, 0.1, 0.5, 0.9, 1)
    terms = tuple(map(OutputTerm, ("low", "medium", "high"), points))
    always = np.zeros((1, len(inputs)), int)
    system = FuzzySystem(
        tuple(inputs), (Output(target, (low, high), terms),), always, np.array([[2]])
    )
    return f"{_PREFACE}{system}\n"


def _input(column: pd.Series) -> Input | Category:
    name = str(column.name)
    if not _is_amount(column):
        return Category(name, tuple(factorize(column)[1]))
    least, low, middle, high, most = _points(column)
    terms = (
        Term("low", "ramp_down", (low, middle)),
        Term("medium", "triangle", (low, middle, high)),
        Term("high", "ramp_up", (middle, high)),
    )
    return Input(name, (least, most), terms)


def _is_amount(column: pd.Series) -> bool:
    return kind_of(column) == "number" and column.nunique() > 2


def _points(column: pd.Series) -> list[float]:
    """Return the ends and three rising points between them, evenly spread if percentiles tie."""
    values = pd.to_numeric(column, errors="coerce").replace([-np.inf, np.inf], np.nan)
    ends = float(values.min()), float(values.max())
    points = [float(f"{value:.3g}") for value in values.quantile([0.1, 0.5, 0.9])]
    if len(set(points)) < 3:
        points = np.linspace(*ends, 3).tolist()
    return [ends[0], *points, ends[1]]
