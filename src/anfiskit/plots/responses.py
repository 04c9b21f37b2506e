"""The surface viewer: a system's answer over one or two inputs, with the others held still."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, FuzzySystem, Input
from anfiskit.plots import space, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Kind = Literal["contour", "3d"]
_STEPS = {"contour": 61, "3d": 29, "curve": 201}
_SIZE = (style.TILE[0], 3.1)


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
    """Draw the answer over two inputs, or as a curve over one. Where no rule fires it is blank.

    Parameters
    ----------
    model : FuzzySystem or fitted estimator
    x, y : str, optional
        By default, the two that most rules test. With `x` alone, the figure is a curve.
    output : str, optional
        By default, the first.
    at : mapping, optional
        Values for the other inputs. Any that are left out come from `typical_case`.
    kind : {"contour", "3d"}
    ax : Axes, optional
    """
    system = space.system_in(model)
    named = [name for name in (x, y) if name is not None]
    return surfaces(system, named or _leading(system, 2), output=output, at=at, kind=kind, ax=ax)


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
    title = space.answer_name(system, k)
    if len(chosen) == 1:
        (x,), z = _answers(system, row, chosen, k, _STEPS["curve"])
        ax = style.panel(ax)
        ax.plot(x, z, color=style.BLUE, linewidth=1.6)
        _name_inputs(ax, [system.inputs[chosen[0]]], title)
        return style.figure_of(ax)

    pairs = list(combinations(chosen, 2))
    grids = [_answers(system, row, pair, k, _STEPS[kind]) for pair in pairs]
    levels = _levels(np.concatenate([z.ravel() for _, z in grids]), system.outputs[k].range)
    projection = "3d" if kind == "3d" else None
    axes = style.panels(ax, len(pairs), size=_SIZE, columns=2, projection=projection)
    for panel, pair, (places, z) in zip(axes, pairs, grids, strict=True):
        (_draw_relief if kind == "3d" else _draw_contours)(panel, places, z, levels)
        _name_inputs(panel, [system.inputs[j] for j in pair], title)
        if np.isnan(z).any():
            style.note(panel, "Blank: no rule fires")
    if inputs is None and len(chosen) < len(system.inputs):
        style.note(
            axes[-1], f"\nPairs of the {len(chosen)} leading inputs, of {len(system.inputs)}"
        )
    return style.figure_of(axes[0])


def _leading(system: FuzzySystem, count: int) -> list[str]:
    names = [variable.name for variable in system.inputs]
    return sorted(list(dict.fromkeys(space.leading_names(system) + names))[:count], key=names.index)


def _answers(
    system: FuzzySystem, row: Floats, inputs: Sequence[int], output: int, steps: int
) -> tuple[list[Floats], Floats]:
    """Return a grid over some inputs, and the answers on it."""
    places = list(np.meshgrid(*(_places(system.inputs[j], steps) for j in inputs)))
    matrix = np.tile(row, (places[0].size, 1))
    for j, values in zip(inputs, places, strict=True):
        matrix[:, j] = (
            values.round() if isinstance(system.inputs[j], Category) else values
        ).ravel()
    answers = system.evaluator.answers(system.evaluator.scores(matrix))
    return places, answers[:, output].reshape(places[0].shape)


def _places(variable: Input | Category, steps: int) -> Floats:
    if isinstance(variable, Category):  # both edges of each level, so that nothing slopes between
        return np.add.outer(np.arange(len(variable.levels)), [-0.499, 0.499]).ravel()
    return np.linspace(*space.span(variable), steps)


def _levels(answers: Floats, fallback: tuple[float, float]) -> Floats:
    from matplotlib.ticker import MaxNLocator

    known = answers[np.isfinite(answers)]
    low, high = (known.min(), known.max()) if len(known) else fallback
    margin = 0.1 * (abs(low) or 1) if np.isclose(low, high, rtol=1e-9, atol=0) else 0
    return np.asarray(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(low - margin, high + margin))


def _draw_contours(ax: Axes, places: list[Floats], z: Floats, levels: Floats) -> None:
    from anfiskit.plots.ticks import number_axis

    # A plateau that lies on a level would be speckled by its rounding errors.
    nearest = levels[abs(z[..., None] - levels).argmin(axis=-1)]
    z = np.where(abs(z - nearest) < 1e-9 * np.ptp(levels), nearest, z)
    bands = ax.contourf(*places, np.ma.masked_invalid(z), levels=levels, cmap=style.ramp())
    bands.set(edgecolor="white", linewidth=0.4)
    ax.grid(visible=False)
    key = ax.figure.colorbar(bands, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    key.ax.spines[:].set_visible(False)
    key.ax.tick_params(labelsize=style.TEXT, labelcolor=style.MUTED, length=0)
    number_axis(key.ax.yaxis)


def _draw_relief(ax: Any, places: list[Floats], z: Floats, levels: Floats) -> None:
    from anfiskit.plots.ticks import number_axis

    if np.isfinite(z).any():
        limits = {"vmin": levels[0], "vmax": levels[-1]}
        ax.plot_surface(*places, z, cmap=style.ramp(), edgecolor="white", linewidth=0.15, **limits)
    ax.set_zlim(levels[0], levels[-1])
    ax.view_init(elev=26, azim=-128)
    ax.set_box_aspect((1, 1, 0.8), zoom=0.95)
    ax.tick_params(labelsize=style.SMALL, pad=0)
    number_axis(ax.zaxis)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("#f6f8fa")
        axis.line.set_color(style.GREY)
    ax.grid(visible=False)


def _name_inputs(ax: Axes, variables: list[Input | Category], title: str) -> None:
    x, y, *_ = [*(variable.name for variable in variables), ""]
    style.name_axes(ax, x=x, y=y, title=title)
    ax.set_xlim(*space.span(variables[0]))
    if ax.name == "3d":  # slanting labels must clear the names of levels
        for axis, variable in zip((ax.xaxis, ax.yaxis), variables, strict=True):
            axis.labelpad = 7 if isinstance(variable, Category) else -2
    if isinstance(variables[0], Category):
        style.name_ticks(ax, "x", variables[0].levels)
    if isinstance(last := variables[-1], Category) and len(variables) > 1:
        style.name_ticks(ax, "y", last.levels, most=14)
