"""A system's part in any report: its rules in words, its terms, its surfaces and its text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit import plots
from anfiskit.arrays import Ints
from anfiskit.fuzzy import FuzzySystem, Input, OutputTerm
from anfiskit.fuzzy.text import antecedent_text, consequent_text
from anfiskit.plots.memberships import tested_inputs
from anfiskit.plots.space import ranked_inputs
from anfiskit.reports.blocks import Block, Chart, Code, Rule, Rules
from anfiskit.reports.report import Section
from anfiskit.wording import number, percent

if TYPE_CHECKING:
    from anfiskit.workflows.summary import ModelSummary

_MOST_SLOPES = 3
_MOST_SCORES = 3  # beyond this many classes, a formula for each would fill the screen
_MOST_TERM_CHARTS = 8
_MOST_LEVELS = 6  # that a surface's axis has room to name
_MOST_TEXT_LINES = 3_000


def rule_list(system: FuzzySystem, summary: ModelSummary | None = None, *, most: int = 12) -> Rules:
    """Put the first rules in words or, given a summary, those that cover most of the rows."""
    order = np.arange(system.n_rules)
    if summary is not None:
        order = np.argsort(-summary.rules["support"].to_numpy(), kind="stable")
    shown = order[:most].tolist()
    brief = _with_short_formulas(system, shown, {} if summary is None else dict(summary.importance))
    items = []
    for rule in shown:
        antecedent = ("if " if system.antecedents[rule].any() else "") + antecedent_text(
            system, rule
        )
        consequent = consequent_text(brief, rule).replace(" * ", " × ")  # noqa: RUF001
        is_cut = consequent_text(brief, rule) != consequent_text(system, rule)
        if summary is not None and "class" in summary.rules and len(system.outputs) > _MOST_SCORES:
            consequent, is_cut = f"the likeliest class is {summary.rules['class'][rule]}", False
        remark = _remark(system, rule, summary)
        items.append(Rule(rule + 1, antecedent, consequent + " + …" * is_cut, remark))
    notes = []
    if system.n_rules > most:
        chosen = f"first {most}" if summary is None else f"{most} leading"
        notes.append(f"The {chosen} of {system.n_rules:,} rules.")
    if any(item.consequent.endswith("…") for item in items):
        notes.append(f"Formulas are rounded, and cut to their {_MOST_SLOPES} leading parts.")
    if any(item.consequent.startswith("the likeliest") for item in items):
        notes.append("That is on average: each rule has a formula for every class.")
    return Rules(items, " ".join(notes))


def terms_section(
    system: FuzzySystem, *, before: FuzzySystem | None = None, data: Mapping[str, Any] | None = None
) -> Section:
    """Draw the terms of the numeric inputs that most rules test."""
    tested = tested_inputs(system)
    sentences = ["Each curve shows how true its word is, from 0 to 1, along an input."]
    sentences += ["Grey bars show where the data lie."] * bool(data)
    sentences += ["Dashed curves are the terms before training."] * (before is not None)
    if len(tested) > _MOST_TERM_CHARTS:
        sentences.append(f"These are the {_MOST_TERM_CHARTS} most tested of {len(tested)} inputs.")
    draw = partial(plots.terms, system, before=before, data=data)
    charts = [Chart(partial(draw, name)) for name in tested[:_MOST_TERM_CHARTS]]
    blocks: list[Block] = [" ".join(sentences), *charts] if charts else []
    return Section("What the words mean", blocks, page_only=True)


def behaviour_section(system: FuzzySystem, leading: list[str] | None = None) -> Section:
    """Draw surfaces over the `leading` inputs, and the rules at work on a made-up case."""
    leading = leading or [system.inputs[j].name for j in ranked_inputs(system.antecedents)]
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


def _with_short_formulas(
    system: FuzzySystem, rules: list[int], importance: Mapping[str, float]
) -> FuzzySystem:
    """Keep the coefficients of the most important inputs, or else those that reach furthest.

    A category that a rule tests comes last: where that rule fires, its coefficients hardly vary.
    """
    spans = {v.name: np.ptp(v.range) for v in system.inputs if isinstance(v, Input)}

    def short(term: OutputTerm, clauses: Ints) -> OutputTerm:
        tested = {v.name for v, k in zip(system.inputs, clauses, strict=True) if k} - set(spans)
        settled = [column.input in tested for column in term.columns]
        reach = [1 if column.missing else spans.get(column.input, 1) for column in term.columns]
        effects = np.abs(term.coefficients) * reach
        shares = np.sign(effects) * [importance.get(column.input, 0) for column in term.columns]
        kept = sorted(np.lexsort((-effects, -shares, settled))[:_MOST_SLOPES])
        columns, coefficients = (
            tuple(part[k] for k in kept) for part in (term.columns, term.coefficients)
        )
        return OutputTerm(term.name, term.intercept, columns, coefficients)

    outputs = []
    for output, used in zip(system.outputs, system.consequents[rules].T.tolist(), strict=True):
        clauses = dict(zip(used, system.antecedents[rules], strict=True))
        terms = (short(t, clauses[k]) if k in clauses else t for k, t in enumerate(output.terms, 1))
        outputs.append(replace(output, terms=tuple(terms)))
    return replace(system, outputs=tuple(outputs))
