"""What the rules must not take for growth: a wild last value, a step, and nearing a ceiling."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from anfiskit.arrays import Floats
from anfiskit.forecasting.repairs import History
from anfiskit.notices import Notice
from anfiskit.tables.series.panel import Panel, interpolated

_BEFORE = 8  # periods, or twice the span if that is more, that show what is usual
_RECENT = 12  # periods, or four spans, within which a step still reads as growth
# A jump is this many times the range of the values around it, and a ratio of at least the second.
_ABRUPT, _STEP = 2, 2
_ABRUPT_IF_PLAIN = 1.4  # for one as large as a wild value's, that three values have shown
# A last value is doubtful if it jumps by this ratio, or towers by the second over a whole year's.
_WILD, _TOWERING = 5, 10
# Added to counts before ratios are taken, as a share of their mean if they are not whole.
_FEW, _FEW_AS_SHARE = 3, 0.02
_HEADROOM = 1.005  # so that a value at its ceiling stays finite
_TINY = 1e-300
_NOTICES = {
    "doubtful": "Set aside {where}, far from all the values before it. If it is right, the "
    "forecast is wrong: the next value will tell.",
    "step": "Took {where} for a change of level, and not for growth that will go on.",
}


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
    year, n_before = panel.values[:, -52:], max(_BEFORE, 2 * panel.period.span)
    n_ages = min(max(_RECENT, 4 * panel.period.span), year.shape[1] - n_before)
    if n_ages < 1:
        return panel
    filled = np.nan_to_num(interpolated(year))[:, ::-1]  # from here on, the latest comes first
    present, whole = ~np.isnan(year[:, ::-1]), (filled % 1 == 0).mean(axis=1) > 0.8
    few = np.where(whole, _FEW, _FEW_AS_SHARE * filled.mean(axis=1) + _TINY)
    logs = np.log(filled + few[:, None])
    if (span := panel.period.span) > 1 and logs.shape[1] >= 4 * span:  # take the weekdays out
        weeks = logs[:, : logs.shape[1] // span * span].reshape(len(logs), -1, span)
        usual = np.median(weeks - weeks.mean(axis=2, keepdims=True), axis=1)
        logs -= usual[:, np.arange(logs.shape[1]) % span]
    before = sliding_window_view(logs[:, 1 : n_ages + n_before], n_before, axis=1)
    after, counts = logs[:, :n_ages], np.arange(1, n_ages + 1)
    jumps = after.cumsum(axis=1) / counts - before.mean(axis=2)
    ranges = np.maximum.accumulate(after, axis=1) - np.minimum.accumulate(after, axis=1)
    plain = (counts > 2) & (np.abs(jumps) > np.log(_WILD))
    abrupt = np.abs(jumps) > np.where(plain, _ABRUPT_IF_PLAIN, _ABRUPT) * np.maximum(
        ranges, np.ptp(before, axis=2)
    )
    abrupt &= present[:, :n_ages] & (present[:, n_ages:].mean(axis=1, keepdims=True) > 0.5)

    values, (wild, steps) = panel.values.copy(), np.zeros((2, *panel.values.shape), bool)
    towers = filled[:, 0] > _TOWERING * (filled[:, 1:].max(axis=1) + _TOWERING * few)
    wild[:, -1] = towers | abrupt[:, 0] & (np.abs(jumps[:, 0]) > np.log(_WILD))
    values[wild] = np.nan
    confirmed = present[:, :n_ages].cumsum(axis=1) > 1
    for row, age in np.argwhere(abrupt & confirmed & (np.abs(jumps) > np.log(_STEP))):
        steps[row, -1 - age] = True
        restated = (values[row, : -1 - age] + few[row]) * np.exp(jumps[row, age]) - few[row]
        values[row, : -1 - age] = (restated.round() if whole[row] else restated).clip(0)
    notices = [
        Notice(_NOTICES[kind], kind=kind, changes_answer=True, where=panel.mention(cells, noun))
        for kind, cells, noun in (
            ("doubtful", wild, "doubtful last value"),
            ("step", steps, "step"),
        )
        if cells.any()
    ]
    return replace(panel, values=values).noting(*notices)
