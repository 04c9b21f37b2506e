"""The rule viewer: how the rules fire for one case.

It follows a slider, so it is one bare axes with three collections, whatever the system's size.
One unit of height is a rule's row.
"""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Category, Explanation, FuzzySystem, Input
from anfiskit.fuzzy.evaluator import apply_link
from anfiskit.fuzzy.explanation import explain, memberships
from anfiskit.fuzzy.text import is_word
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

    Each clause's term is filled as high as the case belongs to it. To the left is the rule's share
    of the firing strength, and to the right what it concludes.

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
    explanation = explain(system, row[None])
    answers = np.ravel(explanation.prediction)
    k = space.find(system.outputs, output)
    if output is None and system.link == "softmax":
        k = int(answers.argmax())
    grades = list(
        memberships(system, np.vstack([row, space.sweep(system.inputs, _STEPS)])).values()
    )
    rules = _leading_rules(system, explanation.shares[0], grades, k)[: max(top, 1)]
    inputs = space.leading_inputs(system.antecedents[rules], _MOST_INPUTS)

    height = len(rules) + _HEAD + _FOOT
    ax = style.sheet(ax, (style.WIDE[0], _ROW_INCHES * height))
    ax.set(xlim=(0, 1), ylim=(len(rules) + _FOOT, -_HEAD))
    name = style.plain(space.answer_name(system, k))
    unanswered = (
        "No rule fires for this case"
        if np.isfinite(row).all()
        else "No answer: an input is missing"
    )
    title = unanswered if math.isnan(answers[k]) else f"{name}: {_answer_text(system, answers[k])}"
    _write(ax, 0, 0.42 - _HEAD, title, style.INK, style.TEXT + 2.5, fontweight="bold")
    _draw_clauses(ax, system, rules, inputs, row, grades)
    _draw_outcomes(ax, explanation, rules, k)
    _write(ax, 0, len(rules) + 0.4, _omissions(explanation, rules, inputs), size=style.SMALL)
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
) -> None:
    from matplotlib.collections import LineCollection

    pitch = (_CONCLUSIONS - _INPUTS) / max(len(inputs), 1)
    width, room = pitch - 0.018, pitch * style.points(ax)[0]
    outlines, fills, marks = [], [], []
    for column, j in enumerate(inputs):
        variable, left = system.inputs[j], _INPUTS + column * pitch
        shorten = partial(style.plain, most=style.letters(room - 4))
        _write(ax, left, -0.48, shorten(variable.name), style.INK, fontweight="bold")
        _write(ax, left, -0.15, shorten(_value_text(variable, row[j])), style.ORANGE)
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
                "or " * int(joined) + "not " * (clause < 0) + variable.terms[abs(clause) - 1].name
            )
            _write(ax, left, place + 0.32, shorten(words), size=style.SMALL)
    style.shapes(ax, outlines, facecolors="#f3f5f7", edgecolors=style.GREY, linewidths=0.7)
    style.shapes(ax, fills, facecolors="#6aa6d4", linewidths=0)
    ax.add_collection(LineCollection(marks, colors=style.ORANGE, linewidths=1.1), autolim=False)


def _draw_outcomes(ax: Axes, explanation: Explanation, rules: list[int], output: int) -> None:
    system, shares = explanation.system, explanation.shares[0, rules]
    said = apply_link(system.link, explanation.conclusions[0, rules])[:, output]
    _write(ax, _BARS, -0.48, "firing", style.INK, fontweight="bold")
    _write(ax, _CONCLUSIONS, -0.48, "concludes", style.INK, fontweight="bold")
    middles = np.arange(len(rules)) + 0.78
    for lengths, colour in ((np.ones(len(rules)), style.FAINT), (shares, style.BLUE)):
        ends = _BARS + _BAR_LENGTH * lengths
        ax.hlines(middles, _BARS, ends, colors=colour, linewidths=5, capstyle="butt")
    for place, (rule, share, value) in enumerate(zip(rules, shares, said, strict=True)):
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
        if term := system.consequents[rule, output]:
            name = system.outputs[output].terms[term - 1].name
            words = f"{style.plain(name, 8)} " * is_word(name) + _answer_text(system, value)
            _write(ax, _CONCLUSIONS, place + 0.68, words, colour)


def _omissions(explanation: Explanation, rules: list[int], inputs: list[int]) -> str:
    system, share, parts = explanation.system, explanation.shares[0, rules].sum(), []
    if len(rules) < system.n_rules:
        shown = f"The {len(rules)} leading rules of {system.n_rules:,}"
        parts.append(f"{shown}, with {percent(share)} of the firing." if share else f"{shown}.")
    if len(inputs) < (tested := system.antecedents[rules].any(axis=0).sum()):
        parts.append(f"The {len(inputs)} inputs that they test most, of {tested}.")
    return " ".join(parts)


def _answer_text(system: FuzzySystem, value: float) -> str:
    return number(value) if system.link == "identity" else percent(value)


def _value_text(variable: Input | Category, value: float) -> str:
    if math.isnan(value):
        return "missing"
    return variable.levels[int(value)] if isinstance(variable, Category) else number(value, 4)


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
