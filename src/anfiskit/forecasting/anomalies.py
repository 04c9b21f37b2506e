"""What the rules must not take for growth: a wild last value, a step, and nearing a ceiling."""

from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.forecasting.repairs import History
from anfiskit.notices import Notice
from anfiskit.tables.series.panel import Panel, interpolated

_BEFORE = 8  # periods, or twice the span if that is more, that show what is usual
_RECENT = 12  # periods, or four spans, within which a step still reads as growth
# A jump is this many times the range of the values around it, and a ratio of at least the second.
_ABRUPT, _STEP = 3, 2
# A last value is doubtful if it jumps by this ratio, or towers by the second over a whole year's.
_WILD, _TOWERING = 5, 10
# Added to counts before ratios are taken, as a share of their mean if they are not whole.
_FEW, _FEW_AS_SHARE = 3, 0.02
_HEADROOM = 1.005  # so that a value at its ceiling stays finite


def conditioned(history: History, *, signed: bool) -> History:
    """Return the history as the rules are to see it. Only the last 52 periods are examined."""
    panel = history.panel
    if not signed:
        panel = _without_jumps(panel)
    if history.totals is None:
        panel = replace(panel, values=stretched(panel.values, panel.maximum))
    return replace(history, panel=panel)


def stretched(values: Floats, ceiling: float | None) -> Floats:
    """Move a ceiling to infinity, as odds do. Values up to half of it stay as they are."""
    if ceiling is None or not 0 < ceiling < np.inf:
        return values
    half = _HEADROOM * ceiling / 2
    return np.where(values > half, half**2 / (2 * half - values.clip(half, ceiling)), values)


def unstretched(values: Floats, ceiling: float | None) -> Floats:
    """Undo `stretched`."""
    if ceiling is None or not 0 < ceiling < np.inf:
        return values
    half = _HEADROOM * ceiling / 2
    return np.where(values > half, 2 * half - half**2 / values.clip(half), values)


def _without_jumps(panel: Panel) -> Panel:
    """Set a wild last value aside, and restate the values before a step at the new level."""
    span, values = panel.period.span, panel.values.copy()
    n_before, year = max(_BEFORE, 2 * span), values[:, -52:]
    present, filled = ~np.isnan(year), np.nan_to_num(interpolated(year))
    whole = (np.nan_to_num(year) % 1 == 0).sum(axis=1) > 0.8 * year.shape[1]
    few = np.where(whole, _FEW, _FEW_AS_SHARE * np.median(filled, axis=1) + 1e-300)[:, None]
    logs = np.log(filled + few)
    wild, steps = np.zeros((2, *values.shape), bool)
    for age in range(1, min(max(_RECENT, 4 * span), logs.shape[1] - n_before) + 1):
        before, after = logs[:, -age - n_before : -age], logs[:, -age:]
        jump = after.mean(axis=1) - before.mean(axis=1)
        abrupt = np.abs(jump) > _ABRUPT * np.maximum(np.ptp(before, axis=1), np.ptp(after, axis=1))
        abrupt &= present[:, -age] & (present[:, -age - n_before : -age].mean(axis=1) > 0.5)
        if age == 1:
            towers = filled[:, -1] > _TOWERING * (filled[:, :-1] + 7 * few).max(axis=1)
            wild[:, -1] = abrupt & (np.abs(jump) > np.log(_WILD)) | towers & present[:, -1]
            continue
        found = abrupt & (np.abs(jump) > np.log(_STEP)) & (present[:, -age:].sum(axis=1) > 1)
        steps[found, -age] = True
        ratio = filled[found, -age:].mean(axis=1) / np.exp(before[found].mean(axis=1))
        restated = (values[found, :-age] + few[found]) * ratio[:, None]
        values[found, :-age] = np.where(whole[found, None], restated.round(), restated)
    values[wild] = np.nan
    notices = [
        Notice(template, kind=kind, changes_answer=True, where=panel.mention(cells, noun))
        for cells, noun, kind, template in (
            (wild, "doubtful last value", "doubtful_value", _WILD_NOTICE),
            (steps, "step", "level_shift", _STEP_NOTICE),
        )
        if cells.any()
    ]
    return replace(panel, values=values).noting(*notices)


_WILD_NOTICE = (
    "Set aside {where}, far from all the values before it. If it is right, the forecast is not: "
    "the next value will tell."
)
_STEP_NOTICE = "Took {where} for a change of level, and not for growth that will go on."
