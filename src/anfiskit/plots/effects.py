"""What each input does: its curve over all values, and its part in one case."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, Explanation
from anfiskit.fuzzy.effects import effect_at
from anfiskit.fuzzy.text import SCALES
from anfiskit.fuzzy.variables import short_names
from anfiskit.plots import space, style
from anfiskit.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = _MOST_BARS = 8


def effects(
    model: Any,
    inputs: str | Sequence[str] | None = None,
    *,
    output: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw each input's effect while the others are typical, all on one scale.

    Parameters
    ----------
    model : FuzzySystem or fitted estimator
        An estimator's band is drawn too.
    inputs : str or list of str, optional
        By default, the eight leading ones.
    output : str, optional
        By default the first, or a line for each of a few classes.
    ax : Axes, optional
    """
    system = space.system_in(model)
    names = space.leading_names(system)[:_MOST_PANELS] if inputs is None else np.atleast_1d(inputs)
    if not len(names):
        raise InputError("No rule uses an input, so there are no effects to draw.")
    has_lines = output is None and system.link == "softmax"
    outputs = range(len(system.outputs))[: len(style.COLOURS)]
    drawn = outputs if has_lines else [space.find(system.outputs, output)]
    axes = style.panels(ax, len(names), size=(style.TILE[0], 2.0), columns=2)
    ends, labels = defaultdict(list), short_names([out.name for out in system.outputs])
    for panel, name in zip(axes, names, strict=True):
        panel.sharey(axes[0])
        variable = system.inputs[j := space.find(system.inputs, name)]
        table = (model if hasattr(model, "effect") else system).effect(variable.name)
        for k, colour in zip(drawn, style.COLOURS, strict=False):
            curve = table.iloc[np.array_split(np.arange(len(table)), len(system.outputs))[k]]
            _draw_curve(panel, curve, isinstance(variable, Category), colour)
            ends[panel].append((labels[k], curve["effect"].iloc[-1], colour))
        panel.axhline(0, color=style.GREY, linewidth=0.7, zorder=1)
        panel.set_xlim(*space.span(variable))
        if isinstance(variable, Category):
            style.name_ticks(panel, "x", variable.levels)
        gap = effect_at(system, j, np.array([np.nan]))[0, drawn[0]] if system.is_additive else 0
        remark = f"If missing: {gap:+.3g}" if abs(gap) > 1e-9 and not has_lines else ""
        scale = SCALES[system.link] or system.outputs[drawn[0]].name
        style.name_axes(panel, x=remark, y=f"effect on {scale}", title=variable.name)
    for panel in axes if has_lines else ():  # last, since this settles the scale
        style.label_ends(panel, ends[panel])
    return style.figure_of(axes[0])


def waterfall(
    model: object,
    case: space.Case | None = None,
    *,
    output: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Show how one case's inputs lead from the baseline to its answer, the largest effect first.

    Parameters
    ----------
    model : FuzzySystem or fitted estimator
    case : mapping or pandas series, optional
        Values by input. Any that are left out come from `typical_case`.
    output : str, optional
        By default the first, or the likeliest of several classes.
    ax : Axes, optional
    """
    system = space.system_in(model)
    row = space.case_row(system, case)
    explanation = Explanation(system, row[None])
    k = space.output_for(explanation, output)
    if np.isnan(answer := np.ravel(explanation.prediction)[k]):
        raise InputError("The model has no answer for this case, so there are no effects to draw.")
    baselines, by_input = explanation.effects_on(np.array([k]))
    order = [j for j in np.argsort(-abs(by_input[0]), kind="stable") if by_input[0, j]]
    shown, rest = order[:_MOST_BARS], order[_MOST_BARS:]
    names = [
        f"{system.inputs[j].name} is {space.value_text(system.inputs[j], row[j])}" for j in shown
    ]
    steps = np.array([*by_input[0, shown], *[by_input[0, rest].sum()] * bool(rest)])
    stops = baselines[0] + np.r_[0, steps.cumsum()]

    ax = style.panel(ax, (style.WIDE[0], style.bar_size(len(steps) + 2, 0.25)[1]))
    places = np.arange(1, len(steps) + 1)
    ax.barh(places, steps, 0.6, stops[:-1], color=np.where(steps > 0, style.ORANGE, style.BLUE))
    ax.vlines(stops, np.r_[0, places], np.r_[0, places] + 1, color=style.MUTED, linewidth=0.6)
    ax.plot(stops[[0, -1]], [0, len(stops)], "o", color=style.INK, markersize=4)
    texts = [number(stops[0]), *("+" * int(s > 0) + number(s) for s in steps), number(stops[-1])]
    rights = np.maximum(np.r_[stops, stops[-1]], np.r_[stops[0], stops])
    for place, (text, right) in enumerate(zip(texts, rights, strict=True)):
        look: dict[str, Any] = {"va": "center", "fontsize": style.TEXT, "color": style.INK}
        ax.annotate(text, (right, place), (5, 0), textcoords="offset points", **look)
    ax.use_sticky_edges = False
    ax.margins(x=0.18)
    style.name_rows(ax, ["typical case", *names, *[f"{len(rest)} more"] * bool(rest), "this case"])
    title = f"{space.answer_name(system, k)}: {space.answer_text(system, answer)}"
    style.name_axes(ax, x=SCALES[system.link] or system.outputs[k].name, title=title)
    return style.figure_of(ax)


def _draw_curve(ax: Axes, curve: Any, has_levels: bool, colour: str) -> None:
    x = np.arange(len(curve)) if has_levels else curve["value"].to_numpy(float)
    ax.plot(x, curve["effect"], "o" if has_levels else "-", color=colour, linewidth=1.6)
    if "lower" in curve and has_levels:
        ax.vlines(x, curve["lower"], curve["upper"], color=colour, linewidth=6, alpha=0.2)
    elif "lower" in curve:
        ax.fill_between(x, curve["lower"], curve["upper"], color=colour, linewidth=0, alpha=0.2)
