"""How values are distributed: targets, residuals, and whatever varies from run to run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.plots import style, ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def histogram(values: Any, *, label: str = "", ax: Axes | None = None) -> Figure:
    """Draw a histogram of some values, such as a target's, or one that is already counted."""
    ax = style.panel(ax)
    counts, edges = binned(values)
    ax.bar(edges[:-1], counts, np.diff(edges), align="edge", color=style.BLUE, ec="white", lw=0.6)
    ticks.numbers(ax.yaxis, whole=True)
    return style.finish(ax, x=label or getattr(values, "name", None) or "", y="rows")


def residuals(values: Any, *, label: str = "", ax: Axes | None = None) -> Figure:
    """Draw a `histogram` of errors, each the actual value less the predicted one, about zero."""
    ax = style.panel(ax)
    ax.axvline(0, color=style.INK, linewidth=0.8, zorder=3)
    return histogram(values, label=f"actual minus predicted {label}", ax=ax)


def spread(samples: Mapping[str, ArrayLike], *, label: str = "", ax: Axes | None = None) -> Figure:
    """Draw a box for each sample: its range, its middle half and its median."""
    ax = style.rows(ax, list(samples), 0.3)
    quartiles = [
        np.nanpercentile(np.asarray(v, float), [0, 25, 50, 75, 100]) for v in samples.values()
    ]
    least, lower, median, upper, most = np.transpose(quartiles)
    places = np.arange(len(samples))
    ax.hlines(places, least, most, color=style.BLUE, linewidth=0.8)
    ax.barh(places, upper - lower, 0.55, lower, color=style.PALE, ec=style.BLUE, lw=0.8, zorder=2)
    ax.vlines(median, places - 0.275, places + 0.275, color=style.INK, linewidth=1.4, zorder=3)
    return style.finish(ax, x=label)


def binned(values: Any) -> tuple[Floats, Floats]:
    """Return the counts and edges of a histogram, or of plain values."""
    if not hasattr(values, "edges"):
        from anfiskit.comparison.held_out import Histogram

        values = Histogram.of(values)
    return np.asarray(values.counts, float), values.edges
