"""What a system's words mean: its terms, over the data that they describe."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, FuzzySystem, Input, Term
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.text import term_label
from anfiskit.plots import style
from anfiskit.plots.distributions import binned
from anfiskit.plots.space import find, ranked_inputs, span, system_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 8
_BAR_HEIGHT = 0.55  # of the tallest bar, where a full membership is 1


def terms(
    model: object,
    inputs: str | Sequence[str] | None = None,
    *,
    before: FuzzySystem | None = None,
    data: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the terms of numeric inputs, and of outputs that are shapes, a panel for each.

    Parameters
    ----------
    inputs : str or list of str, optional
        By default, the eight that most rules test.
    before : FuzzySystem, optional
        The system before training, such as a model's `start_`. Its terms are dashed.
    data : data frame, or mapping of input names to values or histograms, optional
        Drawn in grey behind the terms.
    """
    system = system_in(model)
    tested, variables = tested_inputs(system), _variables(system)
    earlier = {v.name: v.terms for v in _variables(before or system) if not isinstance(v, Category)}
    numbers = abs(np.hstack([system.antecedents, system.consequents]))
    names = tested[:_MOST_PANELS] if inputs is None else np.atleast_1d(inputs).tolist()
    if not names:
        raise InputError("No rule tests a numeric input, so there are no terms to draw.")
    axes = style.panels(ax, len(names), style.STRIP)
    for panel, name in zip(axes, names, strict=True):
        variable = variables[j := find(variables, name)]
        if isinstance(variable, Category) or not variable.terms:
            raise InputError(f"{name} has no terms along an axis: choose from {', '.join(tested)}.")
        if data is not None and variable.name in data:
            counts, edges = binned(data[variable.name])
            heights = _BAR_HEIGHT * counts / max(counts.max(), 1)
            panel.stairs(heights, edges, fill=True, color=style.FAINT)
        uses = np.bincount(numbers[:, j], minlength=len(variable.terms) + 1)[1:]
        named = np.argsort(-uses, kind="stable")[: len(style.COLOURS)].tolist()
        _draw(panel, variable, named, earlier.get(variable.name, ()))
        rest = f"{len(named)} of {len(uses)} terms are named" * (len(uses) > len(named))
        is_cut = inputs is None and len(tested) > len(names) and panel is axes[-1]
        note = f"The {len(names)} inputs that most rules test, of {len(tested)}" * is_cut
        figure = style.finish(panel, x=rest, title=variable.name, note=note)
    return figure


def tested_inputs(system: FuzzySystem) -> list[str]:
    """Name the numeric inputs that some rule tests, the most tested first, then shaped outputs."""
    ranked = [j for j in ranked_inputs(system.antecedents) if system.antecedents[:, j].any()]
    inputs = [system.inputs[j] for j in ranked if isinstance(system.inputs[j], Input)]
    return [variable.name for variable in (*inputs, *system.outputs * system.is_mamdani)]


def _variables(system: FuzzySystem) -> list[Any]:
    return [*system.inputs, *system.outputs * system.is_mamdani]


def _draw(ax: Axes, variable: Any, named: list[int], earlier: Sequence[Term]) -> None:
    x = np.linspace(*span(variable), 301)

    def curve(term: Term) -> Floats:
        y = SHAPES[term.shape].grades(x, term.parameters)
        return np.where(np.convolve(y, [1, 1, 1], "same") > 0, y, np.nan)  # none along the axis

    curves = list(map(curve, variable.terms))
    peaks = np.array([np.flatnonzero(y >= 0.98 * y.max()).mean() for y in np.nan_to_num(curves)])
    named = sorted(named, key=lambda k: peaks[k])
    colours = {variable.terms[k].name: c for k, c in zip(named, style.COLOURS, strict=False)}
    for term in (term for term in earlier if term not in variable.terms):
        colour = colours.get(term.name, style.GREY)
        ax.plot(x, curve(term), color=colour, linewidth=0.8, linestyle=style.DASHED)
    for term, y in zip(variable.terms, curves, strict=True):
        look = (colours[term.name], 1.6, 3) if term.name in colours else (style.GREY, 0.6, 2)
        ax.plot(x, y, color=look[0], linewidth=look[1], zorder=look[2], label=term.name)
    rows = _label_peaks(ax, [term_label(variable.terms[k]) for k in named], peaks[named] / len(x))
    ax.set(xlim=(x[0], x[-1]), ylim=(0, 1.05 + 0.14 * rows), yticks=[0, 0.5, 1])


def _label_peaks(ax: Axes, names: list[str], peaks: Floats) -> int:
    """Name each term above its peak, in as many rows as that takes, and return their number."""
    labels = [style.plain(name, 16) for name in names]
    width = (max(map(len, labels)) + 1) / style.letters(style.points(ax)[0])
    rows = min(math.ceil(len(labels) * width), len(labels))
    free, across = max(1 - width, 0.1), ax.get_yaxis_transform()
    for row in range(rows):
        places = width / 2 + free * style.apart((peaks[row::rows] - width / 2) / free, width / free)
        named = zip(places, labels[row::rows], style.COLOURS[row::rows], strict=False)
        for place, label, colour in named:
            style.write(ax, place, 1.06 + 0.14 * row, label, colour, transform=across, ha="center")
    return rows
