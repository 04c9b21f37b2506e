"""What each input does: its curve over all values, and its part in one case."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.errors import InputError
from anfiskit.fuzzy import Category
from anfiskit.fuzzy.effects import effect_at
from anfiskit.fuzzy.text import SCALES
from anfiskit.fuzzy.variables import short_names
from anfiskit.plots import space, style
from anfiskit.plots.responses import input_axis
from anfiskit.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = _MOST_BARS = 8
_ROUNDING = 1e-9  # an effect below this share of the whole is a rounding error


def effects(
    model: Any,
    inputs: str | Sequence[str] | None = None,
    *,
    output: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw each input's effect while the others are typical, on one scale, with any band.

    By default it draws the eight leading `inputs`, with a line for each of a few classes.
    """
    system = space.system_in(model)
    names = space.leading_names(system)[:_MOST_PANELS] if inputs is None else np.atleast_1d(inputs)
    if not len(names):
        raise InputError("No rule uses an input, so there are no effects to draw.")
    has_lines = output is None and system.link == "softmax"
    labels = short_names([out.name for out in system.outputs])
    drawn = range(len(labels)) if has_lines else [space.find(system.outputs, output)]
    axes = style.panels(ax, len(names), style.STRIP)
    for panel, name in zip(axes, names, strict=True):
        panel.sharey(axes[0])
        variable = system.inputs[j := space.find(system.inputs, name)]
        table = (model if hasattr(model, "effect") else system).effect(variable.name)
        for k, colour in zip(drawn, style.COLOURS, strict=False):
            curve = table.iloc[np.array_split(np.arange(len(table)), len(labels))[k]]
            _draw_curve(panel, curve, isinstance(variable, Category), colour, labels[k])
        panel.axhline(0, color=style.GREY, linewidth=0.7, zorder=1)
        input_axis(panel, "x", variable)
        gap = effect_at(system, j, np.array([np.nan]))[0, drawn[0]] if system.is_additive else 0
        remark = f"If missing: {gap:+.3g}" if abs(gap) > _ROUNDING and not has_lines else ""
        scale = SCALES[system.link] or system.outputs[drawn[0]].name
        figure = style.finish(panel, x=remark, y=f"effect on {scale}", title=variable.name)
    for panel in axes if has_lines else ():  # last, since this settles the scale
        style.label_ends(panel, map(style.end_of, panel.lines[:-1]))
    return figure


def waterfall(
    model: object,
    case: space.Case | None = None,
    *,
    output: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Show how one case's inputs lead from the baseline to its answer, the largest effect first."""
    explanation, k, answer = space.explain(model, case, output)
    if np.isnan(answer):
        raise InputError("The model has no answer for this case, so there are no effects to draw.")
    system, (row,) = explanation.system, explanation.X
    (baseline,), (by_input,) = explanation.effects_on(np.array([k]))
    least = _ROUNDING * (abs(baseline) + abs(by_input).sum())
    order = [j for j in np.argsort(-abs(by_input), kind="stable") if abs(by_input[j]) > least]
    names, steps = ["typical case"], by_input[order[:_MOST_BARS]]
    for j in order[:_MOST_BARS]:  # a long name gives way to its value
        value = style.shortened(space.value_text(system.inputs[j], row[j]), 10)
        names.append(f"{style.shortened(system.inputs[j].name, 20 - len(value))} is {value}")
    if rest := order[_MOST_BARS:]:
        names.append(f"{len(rest)} more")
        steps = np.r_[steps, by_input[rest].sum()]
    names.append("this case")
    stops, places = baseline + np.r_[0, steps.cumsum()], np.arange(len(names))

    left = 0.2 + 0.075 * max(map(len, names))
    ax = style.rows(ax, names, 0.25, width=5.0, margins=(left, 0.48, 0.3, 0.27))
    colours = np.where(steps > 0, style.ORANGE, style.BLUE)
    ax.barh(places[1:-1], steps, 0.6, stops[:-1], color=colours)
    ax.vlines(stops, places[:-1], places[1:], color=style.MUTED, linewidth=0.6)
    ax.plot(stops[[0, -1]], places[[0, -1]], "o", color=style.INK, markersize=4)
    texts = [number(stops[0]), *("+" * int(s > 0) + number(s) for s in steps), number(stops[-1])]
    rights = np.maximum(np.r_[stops, stops[-1]], np.r_[stops[0], stops])
    for text, right, place in zip(texts, rights, places, strict=True):
        style.annotate(ax, text, (right, place), (5, 0))
    ax.margins(x=0.18)
    said = space.answer_text(system, answer)
    title = f"{style.shortened(space.answer_name(system, k), 38 - len(said))}: {said}"
    return style.finish(ax, x=SCALES[system.link] or system.outputs[k].name, title=title)


def _draw_curve(ax: Axes, curve: Any, has_levels: bool, colour: str, name: str) -> None:
    x = np.arange(len(curve)) if has_levels else curve["value"].to_numpy(float)
    ax.plot(x, curve["effect"], "o" if has_levels else "-", color=colour, lw=1.6, label=name)
    if "lower" in curve:
        band: Any = ax.vlines if has_levels else ax.fill_between
        band(x, curve["lower"], curve["upper"], color=colour, linewidth=6 * has_levels, alpha=0.2)
