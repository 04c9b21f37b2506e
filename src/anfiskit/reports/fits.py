"""Model cards: the reports on a fit, and on a frozen model's validation. They hold no row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.reports.blocks import Block, Chart, Table
from anfiskit.reports.cards import inputs_table, limits_section, performance_sections
from anfiskit.reports.comparisons import MODEL, score_table, score_text
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.reports.rules import behaviour_section, rule_list, terms_section, text_section
from anfiskit.wording import listed, number, score_name

if TYPE_CHECKING:
    from anfiskit.workflows.fitting import FitResult
    from anfiskit.workflows.validating import Validation

_RIVALS = {
    "ridge": "a linear model",
    "starting rules": "the starting rules",
    "last value": "repeating the last value",
}
_NOTABLE = 0.1  # an input with less of the effect is not named in the opening
_ALIKE = 0.01  # errors this near, as a ratio, are called about the same
_CROSS_VALIDATED = (
    "It was tested only on rows of its own table, by models fitted to the other rows. The "
    "intervals leave out how much those models vary."
)


def fit_report(result: FitResult) -> Report:
    """Report a fit as a model card: its data, rules, curves, performance, subgroups and limits."""
    system, summary, validation = result.system, result.summary, result.validation
    is_external = result.dataset.test is not None
    effects = Chart(
        partial(plots.importance, summary.importance),
        "Which inputs move the predictions. This does not show cause.",
    )
    rivals = score_table(validation, leading=["auc", "mae"])
    return Report(
        f"A model of {result.dataset.target}",
        [*result.findings, _makeup(result)],
        [
            _data_section(result, inputs_table(result.profile)),
            Section("The rules", [rule_list(system, summary), effects]),
            terms_section(system, before=result.start, data=summary.histograms),
            behaviour_section(result.model, summary.importance.index.tolist()),
            *performance_sections(result.performance, validation.validation, rivals),
            limits_section(result.notices, *[_CROSS_VALIDATED] * (not is_external)),
            Section(
                "Training", _training_blocks(result), page_only=True, folded=result.start is None
            ),
            text_section(system),
        ],
        f"{count_of(len(result.dataset.cases), 'row')}, {count_of(len(system.inputs), 'input')}, "
        f"tested on {validation.validation}",
        [*result.choices, *result.notices],
    )


def validation_report(result: Validation) -> Report:
    """Report a frozen model on a cohort, as a model card."""
    system, rows = result.model.system, count_of(len(result.held_out.rows), "row")
    return Report(
        f"A model of {result.target}, validated",
        result.summary,
        [
            _data_section(result, inputs_table(result.differences)),
            Section("The rules", [rule_list(system)], page_only=True),
            terms_section(system),
            behaviour_section(system),
            *performance_sections(result, f"these {rows}"),
            limits_section(result.notices),
            text_section(system),
        ],
        f"{count_of(system.n_rules, 'rule')}, not refitted, on {rows}",
        [*result.choices, *result.notices],
    )


def _data_section(result: FitResult | Validation, inputs: Table) -> Section:
    account = data_section(result.choices, result.notices)
    return replace(account, title="The data", blocks=[inputs, *account.blocks])


def _makeup(result: FitResult) -> str:
    importance = result.summary.importance
    leading = listed(importance.index[importance >= _NOTABLE][:3])
    size = f"It has {count_of(result.system.n_rules, 'rule')}"
    size += f", and leans most on {leading}." if leading and len(importance) > 1 else "."
    return " ".join([size, *_against_rivals(result)])


def _against_rivals(result: FitResult) -> Iterator[str]:
    rank, own = result.validation.rank_by, result.validation[MODEL]
    for rival in result.validation.entries:
        if rival.name not in (MODEL, "mean", "majority class"):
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
        # Rules that conclude a risk directly are tuned on its squared error.
        loss = "rmse" if result.model.system_.link == "identity" else "log_loss"
        curves = partial(plots.convergence, result.history, ylabel=score_name(loss))
        blocks.append(Chart(curves, "The error during training."))
    if len(changes := result.changes):
        formats = {"before": number, "after": number}
        blocks.append(Table(changes, "What tuning moved.", formats=formats, most=60))
    return blocks
