"""The report on a fitted regressor or classifier. It holds counts and means, and no row."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.reports.blocks import Block, Chart, Table
from anfiskit.reports.comparisons import MODEL, entry_charts, score_table, score_text
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.reports.rules import behaviour_section, rule_list, terms_section, text_section
from anfiskit.wording import listed, number, percent, score_name

if TYPE_CHECKING:
    from anfiskit.comparison.results import Comparison
    from anfiskit.workflows.fitting import FitResult

_GUESSES = {
    "mean": "always guessing the mean",
    "majority class": "always guessing the commonest class",
    "last value": "repeating the last value",
}
_RIVALS = {"ridge": "a linear model", "starting rules": "the starting rules"}
_NOTABLE = 0.1  # an input with less of the effect is not named in the opening
_ALIKE = 0.01  # errors this near, as a ratio, are called about the same


def fit_report(result: FitResult) -> Report:
    """Report a fit: how well it predicts rows that it has not seen, and its rules."""
    system, summary, validation = result.system, result.summary, result.validation
    target = result.dataset.target
    trust: list[Block] = [
        score_table(validation),
        *entry_charts(validation, validation[MODEL], target),
        Chart(
            partial(plots.importance, summary.importance),
            "Which inputs move the predictions. This does not show cause.",
        ),
    ]
    return Report(
        f"A model of {target}",
        [*_performance(result), _makeup(result)],
        [
            Section("How far to trust it", trust),
            Section("The rules", [rule_list(system, summary)]),
            terms_section(system, before=result.start, data=summary.histograms),
            behaviour_section(system, summary.importance.index.tolist()),
            data_section(result.choices, result.notices),
            Section(
                "Training", _training_blocks(result), page_only=True, folded=result.start is None
            ),
            text_section(system),
        ],
        f"{count_of(len(result.dataset.cases), 'row')}, {count_of(len(system.inputs), 'input')}, "
        f"tested on {validation.validation}",
        [*result.choices, *result.notices],
    )


def _performance(result: FitResult) -> list[str]:
    validation, target = result.validation, result.dataset.target
    own, simple = (validation[name].scores for name in (MODEL, result.baseline))
    if validation.classes:
        claim = f"gets {target} right {percent(own['accuracy'])} of the time"
        against = percent(simple["accuracy"])
    else:
        claim = f"predicts {target} with an error (RMSE) of {number(own['rmse'])}"
        against = number(simple["rmse"])
    guess = _GUESSES[result.baseline]
    rows = "rows that it had not seen" if result.dataset.test is None else "the test table"
    sentences = [f"On {rows}, the model {claim}, against {against} for {guess}."]
    if not result.beats_baseline:
        sentences[0] += (
            f" By {score_name(validation.rank_by)} it does not beat that by more than chance, so "
            "do not rely on it."
        )
    if untested := [c for c, n in _tested(validation).items() if not n]:
        sentences.append(f"No row where {target} is {listed(untested)} could be tested.")
    elif validation.positive is not None:
        sentences.append(
            f"It finds {percent(own['sensitivity'])} of the rows where {target} is "
            f"{validation.positive}, and rightly clears {percent(own['specificity'])} of the "
            + ("others." if math.isnan(own["auc"]) else f"others (AUC {own['auc']:.2f}).")
        )
        if own["sensitivity"] < 0.5 < own["auc"]:
            sentences.append("A threshold below 0.5 would find more, with more false alarms.")
    return sentences


def _tested(validation: Comparison) -> dict[Hashable, int]:
    held_out = validation[MODEL].held_out
    return dict(held_out.confusion().sum(axis=1)) if validation.classes else {}


def _makeup(result: FitResult) -> str:
    importance = result.summary.importance
    leading = listed(importance.index[importance >= _NOTABLE][:3])
    size = f"It has {count_of(result.system.n_rules, 'rule')}"
    size += f", and leans most on {leading}." if leading and len(importance) > 1 else "."
    return " ".join([size, *_against_rivals(result)])


def _against_rivals(result: FitResult) -> Iterator[str]:
    rank, own = result.validation.rank_by, result.validation[MODEL]
    for rival in result.validation.entries:
        if rival.name not in (MODEL, result.baseline):
            gap = result.validation.gap(MODEL, rival.name)
            outcome = "better than" if gap.difference < 0 else "worse than"
            scores = f"{score_text(own, rank)} against {number(rival.scores[rank])}"
            if abs(gap.difference) <= _ALIKE * own.scores[rank]:
                outcome = "about as well as"
            elif not gap.is_real:
                scores += ", a gap that may be chance"
            yield f"It does {outcome} {_RIVALS.get(rival.name, rival.name)} ({scores})."


def _training_blocks(result: FitResult) -> list[Block]:
    blocks: list[Block] = []
    if result.structure:
        chosen = "; ".join(f"{name} = {value}" for name, value in result.structure.items())
        blocks.append(f"The search chose {chosen}.")
    if (counts := result.summary.target) is not None:
        target = result.dataset.target
        draw = (
            plots.class_balance
            if result.validation.classes
            else partial(plots.histogram, label=target)
        )
        blocks.append(Chart(partial(draw, counts), f"How {target} is distributed in training."))
    if len(result.history.get("train", ())) > 1:
        curves = partial(
            plots.convergence, result.history, ylabel=score_name(result.validation.rank_by)
        )
        blocks.append(Chart(curves, "The error during training."))
    if len(changes := result.changes):
        formats = {"before": number, "after": number}
        blocks.append(Table(changes, "What tuning moved.", formats=formats, most=60))
    return blocks
