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
_ABRUPT = 2
# A surge is no jump: with the two changes next to it, it is this many times its largest change.
_RUN = 1.33
_BEFORE = 4  # the values that show the level before a step
_STEP, _WILD = 3, 5  # the least ratios: of a step, and of a doubtful value to all the others
_TOWERING = 10  # a last value this many times all the others is doubtful, however erratic they are
# Added to counts before ratios are taken, as a share of their mean if they are not whole.
_FEW, _FEW_AS_SHARE = 3, 0.02
_CHANCE = 1.5  # deviations of counting noise, which are taken off each change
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
    changes = np.diff(logs)

    values, (wild, steps) = panel.values.copy(), np.zeros((2, *panel.values.shape), bool)
    beyond = np.abs(logs[:, 0] - logs[:, 0].clip(logs[:, 1:].min(axis=1), logs[:, 1:].max(axis=1)))
    towers = filled[:, 0] > _TOWERING * (filled[:, 1:].max(axis=1) + _TOWERING * few)
    lone = np.abs(changes[:, :3].sum(axis=1)) < _RUN * _abrupt(changes)
    wild[:, -1] = towers | lone & (beyond > np.log(_WILD))
    values[wild] = np.nan

    # Small counts swing widely by chance, which must neither hide a step nor make it a run.
    chance = _CHANCE * whole[:, None] * np.sqrt(filled) / (filled + _FEW)
    noise = np.hypot(chance[:, 1:], chance[:, :-1])
    changes -= changes.clip(-noise, noise)
    ages, largest = np.abs(changes).argmax(axis=1), _abrupt(changes)
    for row in np.flatnonzero((largest > 0) & (ages < max(_RECENT, 4 * span))):
        age, since = ages[row], ages[row] + 1
        after, before = logs[row, :since], logs[row, since : since + _BEFORE]
        jump, run = after.mean() - before.mean(), changes[row, max(age - 1, 0) : age + 2].sum()
        swing = np.ptp(after) - 2 * chance[row, :since].mean()
        alone = run / changes[row, age] < _RUN and largest[row] > _ABRUPT * swing
        if alone and abs(jump) > np.log(_STEP) and np.isfinite(values[row, -since:]).sum() > 1:
            restated = ((values[row, :-since] + few[row]) * np.exp(jump) - few[row]).clip(0)
            values[row, :-since] = restated.round() if whole[row] else restated
            steps[row, -since] = True
    notices = [
        Notice(_NOTICES[kind], kind=kind, changes_answer=True, where=panel.mention(cells, noun))
        for kind, cells, noun in (
            ("doubtful", wild, "doubtful last value"),
            ("step", steps, "step"),
        )
        if cells.any()
    ]
    return replace(panel, values=values).noting(*notices)


def _abrupt(changes: Floats) -> Floats:
    """Return the size of each series' largest change if it dwarfs the rest, and otherwise 0."""
    second, largest = np.sort(np.abs(changes))[:, -2:].T
    return np.where(largest > _ABRUPT * second, largest, 0)
