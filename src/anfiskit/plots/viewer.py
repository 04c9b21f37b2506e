"""The rule viewer: how the rules fire for one case.

It follows a slider, so it is one bare axes with three collections, whatever the system's size.
One unit of height is a rule's row.
"""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Explanation, FuzzySystem
from anfiskit.fuzzy.defuzzification import sampled
from anfiskit.fuzzy.evaluator import apply_link
from anfiskit.fuzzy.explanation import memberships
from anfiskit.fuzzy.text import is_word, term_label
from anfiskit.plots import space, style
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
    Mamdani system's shapes is their aggregated set, with the answer.

    Parameters
    ----------
    model : FuzzySystem or fitted estimator
    case : mapping or pandas series, optional
        Values by input. Any that are left out come from `typical_case`.
    output : str, optional
        By default the first, or the likeliest of several classes.
    top : int
        How many rules to show: the strongest, and then those that come nearest to firing.
    ax : Axes, optional
    """
    system = space.system_in(model)
    row = space.case_row(system, case)
    explanation = Explanation(system, row[None])
    answers = np.ravel(explanation.prediction)
    k = space.output_for(explanation, output)
    grades = list(
        memberships(system, np.vstack([row, space.sweep(system.inputs, _STEPS)])).values()
    )
    sizes = abs(explanation.contributions[0, :, k]) if system.is_additive else explanation.shares[0]
    rules = _leading_rules(system, sizes, grades, k)[: max(top, 1)]
    inputs = space.leading_inputs(system.antecedents[rules], _MOST_INPUTS)

    n_rows = len(rules) + 1.6 * system.is_mamdani
    height = n_rows + _HEAD + _FOOT
    ax = style.sheet(ax, (style.WIDE[0], _ROW_INCHES * height))
    ax.set(xlim=(0, 1), ylim=(n_rows + _FOOT, -_HEAD))
    name = style.plain(space.answer_name(system, k))
    unanswered = (
        "No rule fires for this case"
        if np.isfinite(row).all()
        else "No answer: an input is missing"
    )
    title = (
        unanswered if math.isnan(answers[k]) else f"{name}: {space.answer_text(system, answers[k])}"
    )
    _write(ax, 0, 0.42 - _HEAD, title, style.INK, style.TEXT + 2.5, fontweight="bold")
    right = 1 - (1 - _INPUTS) / (len(inputs) + 1) if system.is_mamdani else _CONCLUSIONS
    _draw_clauses(ax, system, rules, inputs, row, grades, right)
    _draw_firing(ax, explanation, rules)
    _write(ax, right, -0.48, "concludes", style.INK, fontweight="bold")
    (_draw_sets if system.is_mamdani else _draw_numbers)(ax, explanation, rules, k, right)
    _write(ax, 0, n_rows + 0.4, _omissions(explanation, rules, inputs), size=style.SMALL)
    return style.figure_of(ax)


def _leading_rules(
    system: FuzzySystem, shares: Floats, grades: list[Floats], output: int
) -> list[int]:
    shortfall = np.zeros(system.n_rules)
    for clauses, table in zip(system.antecedents.T, grades, strict=True):
        own = np.nan_to_num(np.r_[1, table[0]])[abs(clauses)]
        shortfall += np.where(clauses < 0, own, 1 - own)
    return list(np.lexsort((shortfall, -shares, system.consequents[:, output] == 0)).tolist())


def _draw_clauses(
    ax: Axes,
    system: FuzzySystem,
    rules: list[int],
    inputs: list[int],
    row: Floats,
    grades: list[Floats],
    right: float,
) -> None:
    pitch = (right - _INPUTS) / max(len(inputs), 1)
    width, room = pitch - 0.018, pitch * style.points(ax)[0]
    outlines, fills, marks = [], [], []
    for column, j in enumerate(inputs):
        variable, left = system.inputs[j], _INPUTS + column * pitch
        shorten = partial(style.plain, most=style.letters(room - 4))
        _write(ax, left, -0.48, shorten(variable.name), style.INK, fontweight="bold")
        _write(ax, left, -0.15, shorten(space.value_text(variable, row[j])), style.ORANGE)
        x = left + width * np.r_[0, np.linspace(0, 1, _STEPS), 1]
        at = left + width * np.interp(row[j], space.span(variable), (0, 1))
        for place, clause in enumerate(system.antecedents[rules, j].tolist()):
            if not clause:
                continue
            grade = grades[j][:, abs(clause) - 1]
            grade = 1 - grade if clause < 0 else grade
            curve, floor = np.r_[0, grade[1:], 0], place + 0.94
            outlines.append(np.column_stack([x, floor - _CURVE * curve]))
            filled = np.minimum(curve, np.nan_to_num(grade[0]))
            fills.append(np.column_stack([x, floor - _CURVE * filled]))
            marks.append([(at, floor + 0.04), (at, floor - _CURVE - 0.04)])
            joined = system.uses_or[rules[place]] and system.antecedents[rules[place], :j].any()
            words = (
                "or " * int(joined)
                + "not " * (clause < 0)
                + term_label(variable.terms[abs(clause) - 1])
            )
            _write(ax, left, place + 0.32, shorten(words), size=style.SMALL)
    _draw_shapes(ax, outlines, fills, marks)


def _draw_shapes(ax: Axes, outlines: Any, fills: Any, marks: Any) -> None:
    from matplotlib.collections import LineCollection

    style.shapes(ax, outlines, facecolors="#f3f5f7", edgecolors=style.GREY, linewidths=0.7)
    style.shapes(ax, fills, facecolors="#6aa6d4", linewidths=0)
    ax.add_collection(LineCollection(marks, colors=style.ORANGE, linewidths=1.1), autolim=False)


def _draw_firing(ax: Axes, explanation: Explanation, rules: list[int]) -> None:
    system = explanation.system
    averages = system.output_method == "average"
    shares = (explanation.shares if averages else explanation.strengths)[0, rules]
    _write(ax, _BARS, -0.48, "firing", style.INK, fontweight="bold")
    middles = np.arange(len(rules)) + 0.78
    for lengths, colour in ((np.ones(len(rules)), style.FAINT), (shares, style.BLUE)):
        ends = _BARS + _BAR_LENGTH * lengths
        ax.hlines(middles, _BARS, ends, colors=colour, linewidths=5, capstyle="butt")
    for place, (rule, share) in enumerate(zip(rules, shares, strict=True)):
        colour = style.INK if share > 0 else style.MUTED
        _write(ax, 0, place + 0.68, f"rule {rule + 1}", colour)
        if system.inferred[rule] or system.weights[rule] != 1:
            remark = (
                "inferred" if system.inferred[rule] else f"wt {number(system.weights[rule], 2)}"
            )
            _write(ax, 0, place + 0.96, remark, size=style.SMALL)
        if not system.antecedents[rule].any():
            _write(ax, _INPUTS, place + 0.68, "never" if system.uses_or[rule] else "always")
        _write(ax, _BARS, place + 0.56, percent(share), colour)


def _draw_numbers(ax: Axes, explanation: Explanation, rules: list[int], k: int, x: float) -> None:
    system = explanation.system
    said = apply_link(system.link, explanation.conclusions[0, rules])[:, k]
    for place, (rule, value) in enumerate(zip(rules, said, strict=True)):
        if term := system.consequents[rule, k]:
            name = system.outputs[k].terms[term - 1].name
            words = f"{style.plain(name, 8)} " * is_word(name) + space.answer_text(system, value)
            if system.is_additive:
                words = f"adds {number(explanation.contributions[0, rule, k])}"
            colour = style.INK if explanation.shares[0, rule] > 0 else style.MUTED
            _write(ax, x, place + 0.68, words, colour)


def _draw_sets(ax: Axes, explanation: Explanation, rules: list[int], k: int, left: float) -> None:
    system, output = explanation.system, explanation.system.outputs[k]
    x = np.r_[left, np.linspace(left, 0.99, system.n_samples), 0.99]

    def polygon(grades: Floats, floor: float) -> Floats:
        return np.column_stack([x, floor - _CURVE * np.r_[0, grades, 0]])

    outlines, fills = [], []
    for place, rule in enumerate(rules):
        if term := int(system.consequents[rule, k]):
            grades, level = sampled(output, term, system.n_samples), explanation.strengths[0, rule]
            implied = grades * level if system.implication == "product" else grades.clip(max=level)
            outlines.append(polygon(grades, place + 0.94))
            fills.append(polygon(implied, place + 0.94))
            words = "not " * (term < 0) + output.terms[abs(term) - 1].name
            _write(ax, left, place + 0.32, style.plain(words, 18), size=style.SMALL)
    aggregated, floor = system.evaluator.aggregated(explanation.X[0])[k], len(rules) + 1.2
    outlines.append(polygon(np.ones(system.n_samples), floor))
    fills.append(polygon(aggregated / max(aggregated.max(), 1), floor))
    at = np.interp(np.ravel(explanation.prediction)[k], space.span(output), (left, 0.99))
    _draw_shapes(ax, outlines, fills, [[(at, floor + 0.08), (at, floor - _CURVE - 0.08)]])
    _write(ax, left, floor - 0.68, "all rules together", style.INK, fontweight="bold")
    _write(ax, left, floor + 0.3, number(output.range[0]), size=style.SMALL)
    ax.text(
        0.99, floor + 0.3, number(output.range[1]), color=style.MUTED, size=style.SMALL, ha="right"
    )


def _omissions(explanation: Explanation, rules: list[int], inputs: list[int]) -> str:
    system, share, parts = explanation.system, explanation.shares[0, rules].sum(), []
    if len(rules) < system.n_rules:
        shown = f"The {len(rules)} leading rules of {system.n_rules:,}"
        has_share = share > 0 and not system.is_additive
        parts.append(shown + f", with {percent(share)} of the firing" * int(has_share) + ".")
    if len(inputs) < (tested := system.antecedents[rules].any(axis=0).sum()):
        parts.append(f"The {len(inputs)} inputs that they test most, of {tested}.")
    return " ".join(parts)


def _write(
    ax: Axes,
    x: float,
    y: float,
    text: str,
    colour: str = style.MUTED,
    size: float = style.TEXT,
    fontweight: str = "normal",
) -> None:
    ax.text(x, y, text, color=colour, fontsize=size, fontweight=fontweight)
