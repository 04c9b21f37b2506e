"""A system's part in any report: its rules in words, its terms, its surfaces and its text."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit import plots
from anfiskit.fuzzy import FuzzySystem, Input, OutputTerm, text
from anfiskit.fuzzy.additive import clauses_of
from anfiskit.fuzzy.effects import as_case
from anfiskit.plots.memberships import tested_inputs
from anfiskit.plots.space import leading_names, sweep, system_in
from anfiskit.reports.blocks import Block, Chart, Code, Rule, Rules, Table
from anfiskit.reports.report import Section
from anfiskit.wording import number, percent

if TYPE_CHECKING:
    from anfiskit.workflows.summary import ModelSummary

_MOST_COEFFICIENTS = 3
_MOST_SCORES = 3  # beyond this many classes, a formula for each would fill the screen
_MOST_CHARTS = 8
_MOST_SUMMANDS = 60
_MOST_LEVELS = 6  # that a surface's axis has room to name
_MOST_TEXT_LINES = 3_000


def rule_list(
    system: FuzzySystem, summary: ModelSummary | None = None, *, most: int = 12
) -> Rules | Table:
    """Put the first rules in words or, given a summary, those that cover most of the rows.

    Rules that add up are short, so they all go in one table.
    """
    if system.is_additive:
        return _rule_table(system, summary)
    order, importance = np.arange(system.n_rules), {}
    if summary is not None:
        order = np.argsort(-summary.rules["support"].to_numpy(), kind="stable")
        importance = dict(summary.importance)
    items = []
    for rule in order[:most].tolist():
        when = "if " * bool(system.antecedents[rule].any()) + text.antecedent_text(system, rule)
        if summary is not None and "class" in summary.rules and len(system.outputs) > _MOST_SCORES:
            then = f"the likeliest class is {summary.rules['class'][rule]}"
        else:
            then = _short_consequent(system, rule, importance)
        items.append(Rule(rule + 1, when, then, _remark(system, rule, summary)))
    notes = []
    if system.n_rules > most:
        chosen = f"first {most}" if summary is None else f"{most} leading"
        notes.append(f"The {chosen} of {system.n_rules:,} rules.")
    if any("…" in item.consequent for item in items):
        notes.append(f"Formulas are rounded, and cut to their {_MOST_COEFFICIENTS} leading parts.")
    if any(item.consequent.startswith("the likeliest") for item in items):
        notes.append("That is on average: each rule has a formula for every class.")
    return Rules(items, " ".join(notes))


def terms_section(
    system: FuzzySystem, *, before: FuzzySystem | None = None, data: Mapping[str, Any] | None = None
) -> Section:
    """Draw the terms of the numeric inputs that most rules test."""
    is_worded = any(
        text.is_word(term.name) for variable in system.inputs for term in variable.terms
    )
    tested = tested_inputs(system) if is_worded or not system.is_additive else []
    sentences = ["Each curve shows how true its word is, from 0 to 1, along an input."]
    sentences += ["Grey bars show where the data lie."] * bool(data)
    sentences += ["Dashed curves are the terms before training."] * (before is not None)
    if len(tested) > _MOST_CHARTS:
        sentences.append(f"These are the {_MOST_CHARTS} most tested of {len(tested)}.")
    draw = partial(plots.terms, system, before=before, data=data)
    charts = [Chart(partial(draw, name)) for name in tested[:_MOST_CHARTS]]
    blocks: list[Block] = [" ".join(sentences), *charts] if charts else []
    return Section("What the words mean", blocks, page_only=True)


def behaviour_section(model: Any, leading: list[str] | None = None) -> Section:
    """Draw the `leading` inputs' curves or surfaces, and the rules at work on a made-up case.

    Given an estimator rather than its system, the curves have bands.
    """
    system = system_in(model)
    used = leading_names(system)
    leading = [name for name in leading or used if name in used]
    if not leading:
        return Section("How it answers", [], page_only=True)
    if system.is_additive:
        ends, row = sweep(system.inputs, 2), sweep(system.inputs, 5)[3]
        case = as_case(system, np.where((ends % 1).any(axis=0), row, row.round()))  # no half child
        waterfall = partial(plots.waterfall, system, {name: case[name] for name in leading[:4]})
        curves = partial(plots.effects, model, leading[:_MOST_CHARTS])
        charts = [
            Chart(
                curves,
                "What each leading input adds, against a typical case. This does not show cause.",
            ),
            Chart(waterfall, "How the effects add up for one made-up case."),
        ]
        return Section("How it answers", charts, page_only=True)
    crowded = {v.name for v in system.inputs if len(getattr(v, "levels", ())) > _MOST_LEVELS}
    leading = [name for name in leading if name not in crowded] or leading[:1]
    pairs = [[leading[0], other] for other in leading[1:3]] or [leading]
    blocks: list[Block] = [
        "These figures use a made-up typical case. Each input that is not drawn is at its mean or "
        "commonest level, or else in the middle of its range.",
        *(Chart(partial(plots.surfaces, system, pair)) for pair in pairs),
        Chart(
            partial(plots.rule_viewer, system),
            "The orange line is the case. Each term is filled as high as the case belongs to it."
            + " Firing is scaled by a rule's weight (wt)." * bool((system.weights != 1).any()),
        ),
    ]
    return Section("How it answers", blocks, page_only=True)


def text_section(
    system: FuzzySystem, title: str = "Rule text", *, page_only: bool = True
) -> Section:
    """Give the exact rule text, folded away."""
    lines = str(system).splitlines()
    blocks: list[Block] = [Code("\n".join(lines[:_MOST_TEXT_LINES]))]
    if len(lines) > _MOST_TEXT_LINES:
        blocks.append(f"{len(lines) - _MOST_TEXT_LINES:,} more lines are in the model's file.")
    return Section(title, blocks, page_only=page_only, folded=True)


def _rule_table(system: FuzzySystem, summary: ModelSummary | None) -> Table:
    from anfiskit.workflows.summary import additive_table

    rules = additive_table(system, leading_names(system)) if summary is None else summary.rules
    table = rules.filter(regex="^(rule|antecedent|adds.*|odds_ratio|support)$")
    names = {"antecedent": "when", "odds_ratio": "odds ratio", "support": "applies to"}
    table = table.rename(columns=lambda c: names.get(c, c.replace("adds_", "adds to ", 1)))
    formats: dict[str, Any] = {c: lambda x: text.number_text(x, 6) if x else "" for c in table}
    formats |= {"when": str, "odds ratio": partial(number, digits=2), "applies to": percent}
    caption = (
        f"The rules add up to the {text.SCALES[system.link] or 'answer'}. A ramp adds nothing at "
        "its first number, all at its second, and no more beyond."
    )
    caption += " An odds ratio is for the whole of its rule." * ("odds ratio" in table)
    return Table(table, caption, formats=formats, most=_MOST_SUMMANDS)


def _remark(system: FuzzySystem, rule: int, summary: ModelSummary | None) -> str:
    sentences = []
    if summary is not None:
        from anfiskit.comparison.held_out import MIN_ROWS_PER_BIN

        row = summary.rules.iloc[rule]
        sentences.append(f"Carries {percent(row['support'])} of the firing.")
        if row["rows"] >= MIN_ROWS_PER_BIN and np.isfinite(row["observed"]):
            write = percent if summary.outcome.startswith("share") else number
            outcome = summary.outcome
            if system.link != "identity":
                outcome = f"share of {row.get('class', system.outputs[0].name)}"
            sentences.append(
                f"Where it fires, the {outcome} is {write(row['observed'])} "
                f"(predicted: {write(row['predicted'])})."
            )
    if system.weights[rule] != 1:
        sentences.append(f"Weight {number(system.weights[rule])}.")
    if system.inferred[rule]:
        sentences.append("Inferred, to fill a gap.")
    return " ".join(sentences)


def _short_consequent(system: FuzzySystem, rule: int, importance: Mapping[str, float]) -> str:
    """Keep the coefficients of the most important inputs, or else those that reach furthest.

    A category that the rule tests comes last: where the rule fires, its coefficients hardly vary.
    """
    spans = {v.name: np.ptp(v.range) for v in system.inputs if isinstance(v, Input)}
    tested = {c.input for c in clauses_of(system.inputs, system.antecedents[rule])} - set(spans)

    def weight(part: tuple[Any, float]) -> tuple[bool, float, float]:
        column, coefficient = part
        reach = abs(coefficient) * (1 if column.missing else spans.get(column.input, 1))
        return column.input not in tested, reach and importance.get(column.input, 0), reach

    said = text.consequent_text(system, rule)
    for _, term, _ in clauses_of(system.outputs, system.consequents[rule]):
        if isinstance(term, OutputTerm) and len(term.columns) > _MOST_COEFFICIENTS:
            parts = list(zip(term.columns, term.slopes, strict=True))
            kept = sorted(nlargest(_MOST_COEFFICIENTS, parts, key=weight), key=parts.index)
            short = OutputTerm(term.name, term.intercept, *zip(*kept, strict=True))
            said = said.replace(text.formula_text(term, 3), text.formula_text(short, 3) + " + …")
    return said.replace(" * ", " \N{MULTIPLICATION SIGN} ")
