"""The rule viewer: how the rules fire for one case.

It follows a slider, so it is one bare axes with a few paths, whatever the system's size.
One unit of height is a rule's row.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Explanation
from anfiskit.fuzzy.defuzzification import sampled
from anfiskit.fuzzy.evaluator import apply_link
from anfiskit.fuzzy.explanation import memberships
from anfiskit.fuzzy.text import is_word, term_label
from anfiskit.plots import space, style
from anfiskit.plots.style import INK, MUTED, SMALL, write
from anfiskit.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_INPUTS = 6
_STEPS = 81
_ROW_INCHES = 0.46
_CURVE = 0.52  # a full membership's height
_HEAD, _FOOT = 1.6, 0.5
# Across the width: where the firing bars, the inputs and the conclusions begin.
_BARS, _INPUTS, _CONCLUSIONS = 0.085, 0.205, 0.875
_BAR_LENGTH = 0.095


class _Cell(NamedTuple):
    """A term in the grid: its outline, the part that is filled, and a mark from 0 to 1 across."""

    row: float
    column: int
    label: str
    outline: Floats
    fill: Floats
    mark: float = np.nan


def rule_viewer(
    model: object,
    case: space.Case | None = None,
    *,
    output: str | None = None,
    top: int = 8,
    ax: Axes | None = None,
) -> Figure:
    """Show how the rules fire for one case: a row for each rule and a column for each input.

    Each clause's term is filled as high as the case belongs to it. To the left is the rule's firing
    strength (its share, where rules are averaged), and to the right what it concludes. Under a
    Mamdani system's shapes is their aggregated set, with the answer. The `top` rules are the
    strongest, and then those that come nearest to firing.
    """
    explanation, k, answer = space.explain(model, case, output)
    system, (row,) = explanation.system, explanation.X
    # For each input, its terms' memberships: of the case, and then along its axis.
    grades = [*memberships(system, np.vstack([row, space.sweep(system.inputs, _STEPS)])).values()]
    rules = _ranked_rules(explanation, grades, k)[: max(top, 1)]
    inputs = space.leading_inputs(system.antecedents[rules], _MOST_INPUTS)

    bottom = len(rules) + 1.6 * system.is_mamdani + _FOOT
    ax = style.sheet(ax, _ROW_INCHES * (_HEAD + bottom), -_HEAD, bottom)
    title = f"{style.plain(space.answer_name(system, k))}: {space.answer_text(system, answer)}"
    if np.isnan(answer):
        is_whole = np.isfinite(row).all()
        title = "No rule fires for this case" if is_whole else "No answer: an input is missing"
    write(ax, 0, 0.42 - _HEAD, title, INK, style.TEXT + 2.5, weight="bold")

    right = 1 - (1 - _INPUTS) / (len(inputs) + 1) if system.is_mamdani else _CONCLUSIONS
    edges = np.r_[np.linspace(right, _INPUTS, len(inputs) + 1)[::-1], 1.008]
    most = style.letters((edges[1] - edges[0]) * style.points(ax)[0] - 4)
    headings = ["firing", *(system.inputs[j].name for j in inputs), "concludes"]
    for x, heading in zip([_BARS, *edges], headings, strict=False):
        write(ax, x, -0.48, style.plain(heading, most), INK, weight="bold")
    for x, j in zip(edges, inputs, strict=False):
        value = space.value_text(system.inputs[j], row[j])
        write(ax, x, -0.15, style.plain(value, most), style.ORANGE)

    cells = list(_clause_cells(explanation, rules, inputs, grades))
    if system.is_mamdani:
        cells += _output_cells(explanation, rules, k, len(inputs))
        write(ax, right, len(rules) + 0.52, "all rules together", INK, weight="bold")
        low, high = map(number, system.outputs[k].range)
        write(ax, right, len(rules) + 1.5, low, size=SMALL)
        write(ax, 0.99, len(rules) + 1.5, high, size=SMALL, ha="right")
    else:
        _write_conclusions(ax, explanation, rules, k, right)
    _draw_cells(ax, cells, edges, most)
    _draw_firing(ax, explanation, rules)
    write(ax, 0, bottom - 0.1, _omissions(explanation, rules, inputs), size=SMALL)
    return style.finish(ax)


def _ranked_rules(explanation: Explanation, grades: list[Floats], k: int) -> list[int]:
    system = explanation.system
    sizes = abs(explanation.contributions[0, :, k]) if system.is_additive else explanation.shares[0]
    shortfall = np.zeros(system.n_rules)
    for clauses, table in zip(system.antecedents.T, grades, strict=True):
        own = np.nan_to_num(np.r_[1, table[0]])[abs(clauses)]
        shortfall += np.where(clauses < 0, own, 1 - own)
    return list(np.lexsort((shortfall, -sizes, system.consequents[:, k] == 0)).tolist())


def _clause_cells(
    explanation: Explanation, rules: list[int], inputs: list[int], grades: list[Floats]
) -> Iterator[_Cell]:
    system = explanation.system
    for place, column in np.argwhere(system.antecedents[np.ix_(rules, inputs)]):
        rule, j = rules[place], inputs[column]
        variable, clause = system.inputs[j], int(system.antecedents[rule, j])
        grade = grades[j][:, abs(clause) - 1]
        grade = 1 - grade if clause < 0 else grade
        is_joined = bool(system.uses_or[rule] and system.antecedents[rule, :j].any())
        label = "or " * is_joined + "not " * (clause < 0)
        label += term_label(variable.terms[abs(clause) - 1])
        fill = grade[1:].clip(max=np.nan_to_num(grade[0]))
        mark = np.interp(explanation.X[0, j], space.span(variable), (0, 1))
        yield _Cell(place, column, label, grade[1:], fill, mark)


def _output_cells(
    explanation: Explanation, rules: list[int], k: int, column: int
) -> Iterator[_Cell]:
    system, output = explanation.system, explanation.system.outputs[k]
    for place, rule in enumerate(rules):
        if term := int(system.consequents[rule, k]):
            grades, level = sampled(output, term, system.n_samples), explanation.strengths[0, rule]
            implied = grades * level if system.implication == "product" else grades.clip(max=level)
            label = "not " * (term < 0) + output.terms[abs(term) - 1].name
            yield _Cell(place, column, label, grades, implied)
    aggregated = system.evaluator.aggregated(explanation.X[0])[k]
    box, fill = np.ones(system.n_samples), aggregated / max(aggregated.max(), 1)
    mark = np.interp(np.ravel(explanation.prediction)[k], space.span(output), (0, 1))
    yield _Cell(len(rules) + 0.26, column, "", box, fill, mark)


def _draw_cells(ax: Axes, cells: list[_Cell], edges: Floats, most_letters: int) -> None:
    outlines, fills, marks = [], [], []
    for cell in cells:
        left, right, floor = edges[cell.column], edges[cell.column + 1] - 0.018, cell.row + 0.94
        # Each shape ends where it began, and a gap parts it from the next: all make one path.
        x = np.r_[left, np.linspace(left, right, len(cell.outline)), right, left, np.nan]
        outlines.append(np.column_stack([x, floor - _CURVE * np.r_[0, cell.outline, 0, 0, 0]]))
        fills.append(np.column_stack([x, floor - _CURVE * np.r_[0, cell.fill, 0, 0, 0]]))
        at = left + cell.mark * (right - left)
        marks += [(at, floor + 0.04), (at, floor - _CURVE - 0.04), (np.nan, 0)]
        write(ax, left, cell.row + 0.32, style.plain(cell.label, most_letters), size=SMALL)
    if cells:
        style.shapes(ax, [np.vstack(outlines)], fc="#f3f5f7", ec=style.GREY, linewidths=0.7)
        style.shapes(ax, [np.vstack(fills)], facecolors="#6aa6d4", linewidths=0)
        style.shapes(ax, [marks], edgecolors=style.ORANGE, linewidths=1.1)


def _draw_firing(ax: Axes, explanation: Explanation, rules: list[int]) -> None:
    system = explanation.system
    averages = system.output_method == "average"
    shares = (explanation.shares if averages else explanation.strengths)[0, rules]
    for lengths, colour in ((np.ones(len(rules)), style.FAINT), (shares, style.BLUE)):
        ends = _BARS + _BAR_LENGTH * lengths
        ax.hlines(np.arange(len(rules)) + 0.78, _BARS, ends, colour, lw=5, capstyle="butt")
    for place, (rule, share) in enumerate(zip(rules, shares, strict=True)):
        colour = INK if share > 0 else MUTED
        write(ax, 0, place + 0.68, f"rule {rule + 1}", colour)
        write(ax, _BARS, place + 0.56, percent(share), colour)
        if system.inferred[rule]:
            write(ax, 0, place + 0.96, "inferred", size=SMALL)
        elif system.weights[rule] != 1:
            write(ax, 0, place + 0.96, f"wt {number(system.weights[rule], 2)}", size=SMALL)
        if not system.antecedents[rule].any():
            write(ax, _INPUTS, place + 0.68, "never" if system.uses_or[rule] else "always")


def _write_conclusions(
    ax: Axes, explanation: Explanation, rules: list[int], k: int, x: float
) -> None:
    system = explanation.system
    said = apply_link(system.link, explanation.conclusions[0, rules])[:, k]
    for place, (rule, value) in enumerate(zip(rules, said, strict=True)):
        if term := system.consequents[rule, k]:
            name = system.outputs[k].terms[term - 1].name
            words = f"{style.plain(name, 8)} " * is_word(name) + space.answer_text(system, value)
            if system.is_additive:
                words = f"adds {number(explanation.contributions[0, rule, k])}"
            write(ax, x, place + 0.68, words, INK if explanation.shares[0, rule] > 0 else MUTED)


def _omissions(explanation: Explanation, rules: list[int], inputs: list[int]) -> str:
    system, share, parts = explanation.system, explanation.shares[0, rules].sum(), []
    if len(rules) < system.n_rules:
        shown = f"The {len(rules)} leading rules of {system.n_rules:,}"
        has_share = share > 0 and not system.is_additive
        parts.append(shown + f", with {percent(share)} of the firing" * int(has_share) + ".")
    if len(inputs) < (tested := system.antecedents[rules].any(axis=0).sum()):
        parts.append(f"The {len(inputs)} inputs that they test most, of {tested}.")
    return " ".join(parts)
