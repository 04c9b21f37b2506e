"""The surface viewer: a system's answer over one or two inputs, with the others held still."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, FuzzySystem, Input
from anfiskit.plots import space, style, ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Kind = Literal["contour", "3d"]
_STEPS = {"contour": 61, "3d": 29, "curve": 201}
_SIZE = (style.TILE[0], 3.1)
_MARGINS = {
    "contour": (0.72, 0.62, 0.68, 0.25),
    "3d": (0.1, 0.3, 0.1, 0.25),
    "curve": (0.6, 0.62, 0.2, 0.25),
}


def surface(
    model: object,
    x: str | None = None,
    y: str | None = None,
    *,
    output: str | None = None,
    at: space.Case | None = None,
    kind: Kind = "contour",
    ax: Axes | None = None,
) -> Figure:
    """Draw the answer over two inputs, as "contour" or "3d". Where no rule fires it is blank.

    By default they are the two that most rules test. With `x` alone, the figure is a curve.
    """
    named = [name for name in (x, y) if name is not None] or _leading(space.system_in(model), 2)
    return surfaces(model, named, output=output, at=at, kind=kind, ax=ax)


def surfaces(
    model: object,
    inputs: Sequence[str] | None = None,
    *,
    output: str | None = None,
    at: space.Case | None = None,
    kind: Kind = "contour",
    ax: Axes | None = None,
) -> Figure:
    """Draw a `surface` for each pair of `inputs`, all on one scale.

    By default they are the four that most rules test, which make six pairs.
    """
    if kind not in ("contour", "3d"):
        raise InputError(f"kind cannot be {kind}: choose from contour, 3d.")
    system = space.system_in(model)
    chosen = [space.find(system.inputs, name) for name in inputs or _leading(system, 4)]
    if len(set(chosen)) < len(chosen):
        raise InputError("A surface needs two different inputs.")
    row, k = space.case_row(system, at), space.find(system.outputs, output)
    form = kind if len(chosen) > 1 else "curve"
    pairs = list(combinations(chosen, min(len(chosen), 2)))
    grids = [_answers(system, row, pair, k, _STEPS[form]) for pair in pairs]
    levels = _levels(np.concatenate([z.ravel() for _, z in grids]), system.outputs[k].range)

    is_cut = inputs is None and len(chosen) < len(system.inputs)
    # The names of levels up the side, like several panels, need a layout that measures them.
    is_fixed = len(chosen) <= 2 and not isinstance(system.inputs[chosen[-1]], Category)
    projection, margins = "3d" if form == "3d" else None, _MARGINS[form] if is_fixed else None
    axes = style.panels(ax, len(pairs), _SIZE, projection=projection, margins=margins)
    for panel, pair, (places, z) in zip(axes, pairs, grids, strict=True):
        if form == "curve":
            panel.plot(*places, z, color=style.BLUE, linewidth=1.6)
        else:
            (_draw_relief if form == "3d" else _draw_contours)(panel, places, z, levels)
        variables = dict(zip(("x", "y"), (system.inputs[j] for j in pair), strict=False))
        for which, variable in variables.items():
            input_axis(panel, which, variable)
        notes = ["Blank: no rule fires"] * bool(np.isnan(z).any())
        if is_cut and panel is axes[-1]:
            notes.append(f"Pairs of the {len(chosen)} leading inputs, of {len(system.inputs)}")
        names = {which: variable.name for which, variable in variables.items()}
        title = space.answer_name(system, k)
        figure = style.finish(panel, **names, title=title, note="\n".join(notes))
    return figure


def input_axis(ax: Axes, which: Any, variable: Input | Category) -> None:
    """Run the "x" or "y" axis along an input, and name any levels."""
    ax.set(**{f"{which}lim": space.span(variable)})
    if isinstance(variable, Category):
        style.name_ticks(ax, which, variable.levels, 24 if which == "x" else 14)
        getattr(ax, f"{which}axis").labelpad = 7  # a slanting label must clear the names


def _leading(system: FuzzySystem, count: int) -> list[str]:
    names = [variable.name for variable in system.inputs]
    return sorted(list(dict.fromkeys(space.leading_names(system) + names))[:count], key=names.index)


def _answers(
    system: FuzzySystem, row: Floats, inputs: Sequence[int], output: int, steps: int
) -> tuple[list[Floats], Floats]:
    """Return a grid over some inputs, and the answers on it."""
    axes = [
        # Both edges of each level, so that nothing slopes between them.
        np.add.outer(np.arange(len(variable.levels)), [-0.499, 0.499]).ravel()
        if isinstance(variable, Category)
        else np.linspace(*space.span(variable), steps)
        for variable in (system.inputs[j] for j in inputs)
    ]
    places = list(np.meshgrid(*axes))
    matrix = np.tile(row, (places[0].size, 1))
    for j, x in zip(inputs, places, strict=True):
        matrix[:, j] = np.ravel(x.round() if isinstance(system.inputs[j], Category) else x)
    answers = system.evaluator.answers(system.evaluator.scores(matrix))
    return places, answers[:, output].reshape(places[0].shape)


def _levels(answers: Floats, fallback: tuple[float, float]) -> Floats:
    from matplotlib.ticker import MaxNLocator

    known = answers[np.isfinite(answers)]
    low, high = (known.min(), known.max()) if len(known) else fallback
    margin = 0.1 * (abs(low) or 1) if np.isclose(low, high, rtol=1e-9, atol=0) else 0
    locator = MaxNLocator(10, steps=ticks.ROUND_STEPS)
    return np.asarray(locator.tick_values(low - margin, high + margin))


def _draw_contours(ax: Axes, places: list[Floats], z: Floats, levels: Floats) -> None:
    # A plateau that lies on a level would be speckled by its rounding errors.
    nearest = levels[abs(z[..., None] - levels).argmin(axis=-1)]
    z = np.where(abs(z - nearest) < 1e-9 * np.ptp(levels), nearest, z)
    bands = ax.contourf(*places, np.ma.masked_invalid(z), levels=levels, cmap=style.ramp())
    bands.set(edgecolor="white", linewidth=0.4)
    ax.grid(visible=False)
    # A colour bar would be a second axes, which costs as much as the first.
    edges = np.linspace(0, 1, len(levels))
    swatches = [[(1.03, a), (1.07, a), (1.07, b), (1.03, b)] for a, b in pairwise(edges)]
    colours = bands.get_facecolor()
    style.shapes(ax, swatches, fc=colours, lw=0, transform=ax.transAxes, clip_on=False)
    for k in range(0, len(levels), 1 + (len(levels) > 7)):
        text = ticks.label(levels[k], levels)
        style.write(ax, 1.09, edges[k], text, va="center", transform=ax.transAxes)


def _draw_relief(ax: Any, places: list[Floats], z: Floats, levels: Floats) -> None:
    if np.isfinite(z).any():
        limits = {"vmin": levels[0], "vmax": levels[-1]}
        ax.plot_surface(*places, z, cmap=style.ramp(), edgecolor="white", linewidth=0.15, **limits)
    ax.set_zlim(levels[0], levels[-1])
    ax.view_init(elev=26, azim=-128)
    ax.set_box_aspect((1, 1, 0.8), zoom=0.95)
    ax.tick_params(labelsize=style.SMALL, pad=0)
    ticks.numbers(ax.zaxis)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("#f6f8fa")
        axis.line.set_color(style.GREY)
        axis.labelpad = -2
    ax.grid(visible=False)
