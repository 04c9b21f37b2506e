"""The one rule for wild values: a few that lie far from the rest, across an empty gap."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import count_of, first_few
from anfiskit.notices import Notice, Option, Private
from anfiskit.tables.schema import ColumnSchema, Schema, sorted_sample
from anfiskit.tables.spelling import as_text

# The gap must be this share of the span of the rest, on a scale that is logarithmic in the tails.
# That is 11 standard deviations out in a normal column.
_GAP = 0.75
# A tail may reach this power of its skew, in spans: the span over the median's height.
_SKEW_POWER = 0.8
_ERRORS = 4  # the standard errors by which a top code's targets differ from the others'
_MIN_ROWS, _MIN_DISTINCT = 20, 5
# More rows than these are a pattern, not typing errors: a share, and a count for long tables.
_MOST_SHARE, _MOST_ROWS, _MORE_ROWS_PER_ROW = 0.05, 20, 0.001
_CODES = [sign * (10.0**digits - 1) for digits in range(2, 10) for sign in (1, -1)]
_CODES += [float(digit * length) for digit in "78" for length in range(3, 7)]
# These are codes only as a column's least value, with nothing else below the number given.
_SMALL_CODES = {-1.0: 5, -9.0: 0}
_ROWS_FOR_A_LINE = 2_000
# Zeros stand apart if the next value is this many of the lowest values' usual steps away.
_MIN_ZEROS, _STEPS = 3, 3

RowNamer = Callable[[Bools], str]


def set_aside_outliers(
    X: Floats, y: Floats, schema: Schema, weights: Floats | None, name_rows: RowNamer
) -> tuple[Floats, Floats, Schema, list[Notice]]:
    """Make the wild cells of inputs and targets missing, in copies, and say so.

    A wild value such as 999 or -99 also becomes a missing code of its column. A far target that
    the inputs explain is kept, with the rest of its row, and so is a top code.
    """
    wild_inputs, wild_targets = _wild(X, schema.inputs, weights), _wild(y, schema.targets, weights)
    for j, far in wild_inputs.items():
        far[_top_coded(X[:, j], y, far)] = False
    for k, far in wild_targets.items():
        kept = _explained(X, schema.inputs, y[:, k], far)
        for marked in (far, *wild_inputs.values()):
            marked[kept] = False
    X, inputs, notices = _set_aside(X, schema.inputs, wild_inputs, name_rows)
    y, targets, more = _set_aside(y, schema.targets, wild_targets, name_rows)
    return X, y, replace(schema, inputs=inputs, targets=targets), notices + more


def find_outliers(values: Floats, weights: Floats | None = None) -> Bools:
    """Mark the wild values of one column. A weight of 2 counts as a row given twice.

    >>> np.flatnonzero(find_outliers(np.append(np.arange(20.0, 90), [999, 110]))).tolist()
    [70]
    """
    weights = np.ones(len(values)) if weights is None else weights
    known = ~np.isnan(values) & (weights > 0)
    distinct, places = np.unique(values[known], return_inverse=True)
    rows = np.bincount(places, weights[known] / min(np.median(weights[weights > 0]), 1))
    if len(distinct) < 3 or rows.sum() < _MIN_ROWS:
        return np.zeros(len(values), bool)
    coded = np.isin(distinct, _CODES)
    coded[0] |= distinct[1] >= _SMALL_CODES.get(distinct[0], np.nan)
    coded &= (rows < rows.sum() / 2) & ~coded.all()
    if len(distinct) < _MIN_DISTINCT:  # too few for a scale, but a 99 among 0s and 1s is plain
        return np.isin(values, distinct[coded & (np.abs(distinct[~coded]).max(initial=0) < 10)])
    # Distinct values set the scale, so neither a code nor a heap of zeros can sway it.
    tail = min(len(distinct) // 20 + 1, _MOST_ROWS + int(len(distinct) * _MORE_ROWS_PER_ROW))
    low, high = distinct[tail], distinct[-1 - tail]
    with np.errstate(over="ignore"):
        scaled = np.arcsinh((distinct - (low / 2 + high / 2)) / (high - low))
    first, last = tail, len(distinct) - 1 - tail
    gap = _GAP * (1 + 1.5 * _MIN_ROWS / rows.sum())  # few rows leave wider gaps by chance
    while True:
        reach = gap * (scaled[last] - scaled[first]) * np.array([-1, 1])
        ends = np.searchsorted(scaled, scaled[[first, last]] + reach) - [0, 1]
        if tuple(ends) == (first, last):
            break
        first, last = ends
    far = (distinct < distinct[first]) | (distinct > distinct[last])
    top, bottom = (_tail_reach(sign * distinct[~far], rows[~far]) for sign in (1, -1))
    far &= coded | (distinct > top) | (distinct < -bottom)
    far |= coded & (distinct < 0) & (distinct[~coded][0] >= 0)
    most = min(_MOST_SHARE * rows.sum(), _MOST_ROWS + _MORE_ROWS_PER_ROW * rows.sum())
    return np.isin(values, distinct[far if rows[far & ~coded].sum() <= most else far & coded])


def heaps_of_zeros(X: Floats, schema: Schema) -> list[Notice]:
    """Name the inputs whose zeros stand apart from their other values, as a code for missing does.

    They may be true zeros, so they are not set aside. Amounts such as a dose also jump from zero,
    so one of these inputs must be mostly measured, and further from zero than it is spread.
    """
    names, has_evidence = [], False
    for column, values in zip(schema.inputs, X.T, strict=True):
        if column.levels is None and np.count_nonzero(values == 0) >= _MIN_ZEROS:
            lowest = np.unique(values[~np.isnan(values)])[:_MIN_ROWS]
            steps = np.diff(lowest[:11])
            if len(lowest) == _MIN_ROWS and not lowest[0] and steps[0] > _STEPS * np.median(steps):
                names.append(column.name)
                least, lower, upper = np.quantile(values[values > 0], [0.05, 0.25, 0.75])
                has_evidence |= np.nanmedian(values) > 0 and least > upper - lower
    notice = Notice(
        "The zeros in {columns} lie well below the other values. If they mean missing, give "
        "{option}.",
        kind="heap_of_zeros",
        changes_answer=True,
        columns=first_few(names, 10),
        option=Option("missing", [f"{','.join(names)}=0"]),
    )
    return [notice] if has_evidence else []


def _wild(
    values: Floats, columns: Sequence[ColumnSchema], weights: Floats | None
) -> dict[int, Bools]:
    # A sample and the extremes show at little cost that most columns have no wide gap.
    sample = sorted_sample(values) / 2
    widest = np.fmax.reduce(np.diff(sample, axis=0), initial=0)
    has_gap = widest > (np.fmax.reduce(sample) - sample[0]) / 4
    return {
        j: marked
        for j in np.flatnonzero(has_gap | _are_codes(2 * sample[0])).tolist()
        if columns[j].levels is None and (marked := find_outliers(values[:, j], weights)).any()
    }


def _set_aside(
    values: Floats, columns: Sequence[ColumnSchema], wild: dict[int, Bools], name_rows: RowNamer
) -> tuple[Floats, tuple[ColumnSchema, ...], list[Notice]]:
    described, notices = list(columns), list[Notice]()
    for j in (j for j in wild if wild[j].any()):
        values = values if notices else values.copy()
        found = np.unique(values[wild[j], j])
        values[wild[j], j] = np.nan
        described[j] = columns[j].with_codes(found[_are_codes(found)].tolist())
        notice = Notice(
            "{column} is otherwise from {low:g} to {high:g}, so {values} in {rows} {was} set "
            "aside as missing. To learn from such values, give {option}.",
            kind="outliers",
            changes_answer=True,
            column=columns[j].name,
            low=np.nanmin(values[:, j]),
            high=np.nanmax(values[:, j]),
            values=Private(first_few(map(as_text, found)), count_of(len(found), "far value")),
            rows=name_rows(wild[j]),
            was="was" if len(found) == 1 else "were",
            option=Option("keep_outliers", True),
        )
        notices.append(notice)
    return values, tuple(described), notices


def _are_codes(values: Floats) -> Bools:
    return np.isin(values, [*_CODES, *_SMALL_CODES])


def _tail_reach(values: Floats, rows: Floats) -> float:
    """Return how high the next value may lie by chance: higher if these are skewed, or few."""
    low = values.min()
    middle = np.quantile(values, 0.5, weights=rows * (values > low), method="inverted_cdf")
    with np.errstate(over="ignore", invalid="ignore"):
        span = np.ptp(values)
        return float(low + span * (span / (middle - low)) ** (_SKEW_POWER + _MIN_ROWS / rows.sum()))


def _top_coded(x: Floats, y: Floats, far: Bools) -> Bools:
    """Mark a code that caps a long tail: repeated, within its reach, and telling of the target."""
    rest = ~far & ~np.isnan(x)
    values, rows = np.unique(x[rest], return_counts=True)
    if len(values) < _MIN_DISTINCT:
        return np.zeros_like(far)
    top: Bools = far & (x > values[-1]) & (x <= _tail_reach(values, rows.astype(float)))
    if top.sum() < _MIN_ROWS:
        return np.zeros_like(far)
    shifts = np.nanmean(y[top], axis=0) - np.nanmean(y[rest], axis=0)
    return top & bool(np.any(np.abs(shifts) > _ERRORS * np.nanstd(y, axis=0) / np.sqrt(top.sum())))


def _explained(X: Floats, inputs: Sequence[ColumnSchema], target: Floats, far: Bools) -> Bools:
    """Mark the far targets that a linear model of the other rows gets most of the way to."""
    chosen = far.copy()
    chosen[:: len(X) // _ROWS_FOR_A_LINE + 1] = True
    chosen &= ~np.isnan(target) & ~(far & np.isin(target, _CODES))
    y, parts = target[chosen], [np.ones((chosen.sum(), 1))]
    for column, x in zip(inputs, X[chosen].T, strict=True):
        if column.levels is not None:
            parts.append(np.equal.outer(x, np.arange(len(column.levels))))
        elif (reach := np.fmax.reduce(np.abs(x))) > 0:
            parts.append(np.nan_to_num(x / reach, nan=np.nanmean(x / reach))[:, None])
    design = np.hstack(parts)
    hat = design[far[chosen]] @ np.linalg.pinv(design)
    leverage, y_far = hat[:, far[chosen]].diagonal(), y[far[chosen]]
    # The leave-one-out residual is the residual over 1 - leverage.
    close = np.abs(y_far - hat @ y) < (1 - 1e-9 - leverage) * np.abs(y_far - np.median(y)) / 2
    explained = np.zeros(len(X), bool)
    explained[chosen & far] = close
    return explained
