"""A system as Jang's five-layer network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from anfiskit.errors import count_of
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.text import is_word, term_label
from anfiskit.plots import space, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_INPUTS, _MOST_RULES, _MOST_OUTPUTS = 6, 9, 3
_LAYERS = {
    "inputs": 0.065,
    "1  terms": 0.235,
    "2  firing strengths": 0.43,
    "3  shares": 0.575,
    "4  consequents": 0.71,
    "5  sum": 0.835,
    "output": 0.94,
}
_LEARNED = (1, 4)


def structure(model: object, *, ax: Axes | None = None) -> Figure:
    """Draw the five layers, from the inputs' terms to the sum of the rules' conclusions.

    Of a large system it draws nine rules, spread evenly through the list, and six inputs.
    """
    system = space.system_in(model)
    rules = np.unique(np.linspace(0, system.n_rules - 1, _MOST_RULES).round().astype(int))
    clauses = abs(system.antecedents[rules])
    inputs = space.leading_inputs(clauses, _MOST_INPUTS) or [0]
    terms = [(j, k) for j in inputs for k in np.unique(clauses[:, j]).tolist() if k]
    outputs = system.outputs[:_MOST_OUTPUTS]
    labels: list[Sequence[str]] = [
        [system.inputs[j].name for j in inputs],
        [term_label(system.inputs[j].terms[k - 1]) for j, k in terms],
        [f"rule {rule + 1}" for rule in rules],
        ["N" if system.output_method == "average" else "w"] * len(rules),
        [_conclusion(system, rule) for rule in rules],
        ["Σ"] * len(outputs),
        [output.name for output in outputs],
    ]
    each = range(len(rules))
    links: list[Sequence[Sequence[int]]] = [
        [(inputs.index(j), t) for t, (j, _) in enumerate(terms)],
        [(t, r) for t, (j, k) in enumerate(terms) for r in each if clauses[r, j] == k],
        [(r, s) for r in each for s in each if r == s or system.output_method == "average"],
        [(r, r) for r in each],
        np.argwhere(system.consequents[rules, : len(outputs)]).tolist(),
        [(k, k) for k in range(len(outputs))],
    ]
    inches = max(0.23 * len(terms), 0.3 * len(rules), 1.2)
    ax = style.sheet(ax, inches + 0.7, -0.4 / inches, 1 + 0.3 / inches)
    nodes = []
    for layer, ((heading, x), names) in enumerate(zip(_LAYERS.items(), labels, strict=True)):
        style.write(ax, x, -0.18 / inches, heading, ha="center")
        face, edge = (style.PALE, style.BLUE) if layer in _LEARNED else ("white", style.GREY)
        box = {"boxstyle": "round,pad=0.35", "facecolor": face, "edgecolor": edge, "linewidth": 0.6}
        nodes.append([(x, (k + 0.5) / len(names)) for k in range(len(names))])
        for place, name in zip(nodes[-1], names, strict=True):
            label = style.plain(name, 13)
            style.write(ax, *place, label, style.INK, style.SMALL, bbox=box, **style.CENTRED)
    lines = [(nodes[n][a], nodes[n + 1][b]) for n, pairs in enumerate(links) for a, b in pairs]
    style.shapes(ax, lines, edgecolors=style.GREY, linewidths=0.5)
    shown = [
        f"{part} of {count_of(whole, noun)}"
        for part, whole, noun in (
            (len(rules), system.n_rules, "rule"),
            (len(inputs), len(system.inputs), "input"),
            (len(outputs), len(system.outputs), "output"),
        )
        if part < whole
    ]
    key = "Shaded nodes hold parameters." + (f" Shown: {', '.join(shown)}." if shown else "")
    style.write(ax, 0, 1 + 0.24 / inches, key, size=style.SMALL)
    return style.finish(ax)


def _conclusion(system: FuzzySystem, rule: int) -> str:
    k = system.consequents[rule, 0]
    name = system.outputs[0].terms[abs(k) - 1].name
    return "not " * int(k < 0) + name if k and is_word(name) else f"f{rule + 1}"
