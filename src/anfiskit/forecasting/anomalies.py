"""What the rules must not take for growth: a wild last value, a step, and nearing a ceiling."""

from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.forecasting.repairs import History
from anfiskit.notices import Notice
from anfiskit.tables.series.panel import Panel, interpolated

_WINDOW, _FEWEST = 52, 9  # the periods that are examined
_RECENT = 12  # periods, or four spans, within which a step still reads as growth
# A jump is this many times any other change, and the range of the values since, on a log scale.
# A surge is not one: its changes come in a run.
_ABRUPT = 2
_STEP, _WILD = 3, 5  # the least ratios of a step, and of a doubtful last value
_TOWERING = 10  # a last value this many times all the others is doubtful, however erratic they are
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
    """Return the history as the rules are to see it."""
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
    span, window = panel.period.span, panel.values[:, -_WINDOW:]
    if window.shape[1] < _FEWEST:
        return panel
    filled = np.nan_to_num(interpolated(window))[:, ::-1]  # from here on, the latest comes first
    whole = (filled % 1 == 0).mean(axis=1) > 0.8
    few = np.where(whole, _FEW, _FEW_AS_SHARE * filled.mean(axis=1) + _TINY)
    logs = np.log(filled + few[:, None])
    if span > 1 and logs.shape[1] >= 4 * span:  # take the weekdays out
        weeks = logs[:, : logs.shape[1] // span * span].reshape(len(logs), -1, span)
        usual = np.median(weeks - np.median(weeks, axis=2, keepdims=True), axis=1)
        logs -= usual[:, np.arange(logs.shape[1]) % span]
    changes = np.abs(np.diff(logs))
    second, largest = np.sort(changes)[:, -2:].T
    ages, abrupt = changes.argmax(axis=1), largest > np.maximum(_ABRUPT * second, np.log(_STEP))

    values, (wild, steps) = panel.values.copy(), np.zeros((2, *panel.values.shape), bool)
    towers = filled[:, 0] > _TOWERING * (filled[:, 1:].max(axis=1) + _TOWERING * few)
    wild[:, -1] = towers | abrupt & (ages == 0) & (largest > np.log(_WILD))
    values[wild] = np.nan
    for row in np.flatnonzero(abrupt & (ages < max(_RECENT, 4 * span))):
        after, before = np.split(logs[row], [since := ages[row] + 1])
        if np.isfinite(values[row, -since:]).sum() > 1 and largest[row] > _ABRUPT * np.ptp(after):
            steps[row, -since], ratio = True, np.exp(after.mean() - before[:since].mean())
            restated = ((values[row, :-since] + few[row]) * ratio - few[row]).clip(0)
            values[row, :-since] = restated.round() if whole[row] else restated
    notices = [
        Notice(_NOTICES[kind], kind=kind, changes_answer=True, where=panel.mention(cells, noun))
        for kind, cells, noun in (
            ("doubtful", wild, "doubtful last value"),
            ("step", steps, "step"),
        )
        if cells.any()
    ]
    return replace(panel, values=values).noting(*notices)
