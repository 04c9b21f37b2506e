"""Things in order of merit: models by their scores, and inputs by their importance."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from anfiskit.errors import InputError, suggest
from anfiskit.plots import style
from anfiskit.wording import number, percent, score_name

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OFF_SCALE = 4  # times the median: a score beyond it would squeeze all the others together


def leaderboard(
    table: pd.DataFrame,
    score: str,
    *,
    highlight: str = "ANFIS",
    top: int = 25,
    ax: Axes | None = None,
) -> Figure:
    """Draw each model's score as a dot, in the table's order.

    Parameters
    ----------
    table : data frame
        Names in its first column, such as a comparison's `leaderboard` or a backtest's `scores`.
    score : str
        The column to draw. Models without it are left out. A column of the same name with "_sd"
        gives each dot a line, one standard deviation to each side.
    highlight : str
        The model to set apart. It is drawn even if it is not among the `top`.
    """
    if score not in table:
        raise InputError(f"The table has no score {score}: {suggest(score, table.columns[1:])}")
    scored = table.dropna(subset=score)
    shown = scored[(np.arange(len(scored)) < top) | (scored.iloc[:, 0] == highlight)]
    names, values, places = shown.iloc[:, 0].tolist(), shown[score].to_numpy(), range(len(shown))
    ax = style.rows(ax, names)
    colours = np.array([style.BLUE if name == highlight else style.MUTED for name in names])
    near = abs(values) <= (_OFF_SCALE * np.median(abs(values)) or np.inf)
    rows = np.flatnonzero(near)
    if f"{score}_sd" in shown:
        lower, upper = values[near] + np.outer([-1, 1], shown[f"{score}_sd"][near])
        ax.hlines(rows, lower, upper, colors=colours[near].tolist(), linewidth=0.9)
    ax.scatter(values[near], rows, 22, colours[near].tolist(), zorder=3)
    for row in np.flatnonzero(~near):
        edge, arrow = (0.98, ">") if values[row] > 0 else (0.02, "<")
        ax.plot(edge, row, arrow, color=colours[row], ms=4, transform=ax.get_yaxis_transform())
    style.label_ends(ax, zip(map(number, values), places, colours, strict=True))
    for tick, name in zip(ax.get_yticklabels(), names, strict=False):
        if name == highlight:
            tick.set(color=style.BLUE, fontweight="bold")
    note = f"The best {top} of {len(scored)}" * (len(scored) > len(shown))
    return style.finish(ax, x=score_name(score), note=note)


def importance(shares: pd.Series, *, top: int = 12, ax: Axes | None = None) -> Figure:
    """Draw each input's share of the movement in the predictions, as in a model's summary."""
    return _bars(shares, percent, "share of the effect on predictions", top, ax)


def class_balance(counts: pd.Series, *, top: int = 12, ax: Axes | None = None) -> Figure:
    """Draw the number of rows in each class, from a series such as ``y.value_counts()``."""
    return _bars(counts, number, "rows", top, ax)


def _bars(
    values: pd.Series, write: Callable[[float], str], label: str, top: int, ax: Axes | None
) -> Figure:
    shown = values.sort_values(ascending=False, kind="stable").head(top)
    ax = style.rows(ax, list(shown.index))
    bars = ax.barh(np.arange(len(shown)), shown.to_numpy(), 0.66, color=style.BLUE)
    ax.bar_label(bars, list(map(write, shown)), padding=3, fontsize=style.TEXT, color=style.INK)
    ax.set(xticks=[], xlim=(0, 1.2 * (shown.max() if shown.max() > 0 else 1)))
    ax.spines["bottom"].set_visible(False)
    note = f"The largest {len(shown)} of {len(values):,}" * (len(values) > len(shown))
    return style.finish(ax, x=label, note=note)
