"""Model cards: the reports on a fit, and on a frozen model's validation. They hold no row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.notices import as_notice
from anfiskit.reports.blocks import Block, Bullets, Chart, Format, Table
from anfiskit.reports.comparisons import MODEL, prediction_charts, score_table
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.reports.rules import behaviour_section, rule_list, terms_section, text_section
from anfiskit.wording import listed, number, percent, score_name

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.validation.performance import Validation
    from anfiskit.workflows.fitting import FitResult

_SHARE, _TWO, _THREE = "{:.1%}".format, "{:z.2f}".format, "{:z.3f}".format
# The measures that a card shows: how each is written, and how to read it.
_MEASURES: dict[str, tuple[Callable[[float], str], str]] = {
    "auc": (_THREE, "0.5 is chance, and 1 is a perfect ranking."),
    "brier": (number, "The mean squared error of the risks."),
    "brier_baseline": (number, "That of giving every row these rows' own rate."),
    "accuracy": (_SHARE, ""),
    "accuracy_baseline": (_SHARE, "That of guessing these rows' commonest class."),
    "rmse": (number, ""),
    "rmse_baseline": (number, "That of guessing these rows' own mean."),
    "mae": (number, ""),
    "r2": (_THREE, "0 is no better than that guess."),
    "observed_over_expected": (_TWO, "Above 1, the risks are too low."),
    "calibration_intercept": (partial(number, digits=2), "Above 0, the answers are too low."),
    "calibration_slope": (_TWO, "Below 1, the answers are too extreme."),
    "coverage": (_SHARE, "The share of values inside their intervals."),
    "sensitivity": (percent, "The share of events that are flagged."),
    "specificity": (percent, "The share of the others that are not."),
    "ppv": (percent, "The share of flags that are right."),
    "npv": (percent, "The share of unflagged rows with no event."),
}
_BY_SUBGROUP = ("auc", "observed_over_expected", "accuracy", "rmse", "sensitivity", "coverage")
_BY_CLASS = ("auc", "observed_over_expected", "calibration_slope")
_HEADINGS = {"observed_over_expected": "observed / expected", "brier": "Brier score"}
_HEADINGS |= {"brier_baseline": "Brier baseline", "ppv": "PPV", "npv": "NPV"}
_GENERAL_LIMITS = (
    "The rules describe associations in the data. They do not show cause, or what a treatment "
    "would change.",
    "The figures hold for rows like those tested. Another site, time or way of measuring needs "
    "its own validation.",
)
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
            _data_section(result, result.performance.differences),
            Section("The rules", [rule_list(system, summary), effects]),
            terms_section(system, before=result.start, data=summary.histograms),
            behaviour_section(result.model, summary.importance.index.tolist()),
            *_performance_sections(result.performance, validation.validation, rivals),
            _limits_section(result.notices, *[_CROSS_VALIDATED] * (not is_external)),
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
    system, rows = result.system, count_of(len(result.held_out.rows), "row")
    return Report(
        f"A model of {result.target}, validated",
        result.summary,
        [
            _data_section(result, result.differences),
            Section("The rules", [rule_list(system)], page_only=True),
            terms_section(system),
            behaviour_section(system),
            *_performance_sections(result, f"these {rows}"),
            _limits_section(result.notices),
            text_section(system),
        ],
        f"{count_of(system.n_rules, 'rule')}, not refitted, on {rows}",
        [*result.choices, *result.notices],
    )


def _data_section(result: FitResult | Validation, profile: pd.DataFrame) -> Section:
    """Tabulate each input's typical value and gaps, beside those in training if they are known."""
    known = profile.replace("", None).dropna(axis=1, how="all")
    shown = known.rename(columns=lambda name: name.replace("_", " "))
    caption = "Typical is the median with its quartiles, or the commonest level with its share."
    if "outside" in shown:
        caption += " Outside is the share beyond the model's range or levels."
    formats = dict.fromkeys(["missing", "missing in training", "outside"], percent)
    account = data_section(result.choices, result.notices)
    inputs = Table(shown, caption, formats=formats, most=40)
    return replace(account, title="The data", blocks=[inputs, *account.blocks])


def _performance_sections(result: Validation, tested: str, *more: Block) -> list[Section]:
    """Show the measures and their charts, then the thresholds, and then the subgroups."""
    held, overall = result.held_out, result.subgroups["all"]
    rows = [
        {"measure": _heading(name), "value": overall[name].written(write), "": meaning}
        for name, (write, meaning) in _MEASURES.items()
        if name in overall
    ]
    caption = f"On {tested}, with 95% intervals."
    if result.threshold is not None:
        caption += f" Rows are flagged from {result.threshold:g} up."
    blocks: list[Block] = [_table(rows, caption)]
    if held.classes and held.positive is None:
        by_class = {
            label: {name: overall[f"{name}_{label}"] for name in ("events", *_BY_CLASS)}
            for label in held.classes
        }
        blocks.append(_estimates("class", by_class, _BY_CLASS, "Each class against the rest."))
    subgroups: list[Block] = []
    if result.members:
        caption = "Subgroups of fewer than five rows are left out."
        subgroups = [_estimates("subgroup", result.subgroups, _BY_SUBGROUP, caption)]
    return [
        Section("Performance", [*blocks, *prediction_charts(held, result.target), *more]),
        Section("Thresholds", _threshold_blocks(result)),
        Section("Subgroups", subgroups),
    ]


def _limits_section(notices: Sequence[str], *own: str) -> Section:
    """List the doubts about this model, and then those that hold for any."""
    doubts = [n for n in map(as_notice, notices) if n.kind in ("few_events", "leak", "no_skill")]
    return Section("Limits", [Bullets([*doubts, *own, *_GENERAL_LIMITS])], page_only=True)


def _heading(measure: str) -> str:
    return _HEADINGS.get(measure) or score_name(measure)


def _estimates(key: str, found: dict[Any, Any], measures: Sequence[str], caption: str) -> Table:
    rows = []
    for name, own in found.items():
        counts = {count: own[count].value for count in ("rows", "events") if count in own}
        written = {_heading(m): own[m].written(_MEASURES[m][0]) for m in measures if m in own}
        rows.append({key: str(name), **counts, **written})
    return _table(rows, caption)


def _table(rows: list[dict[str, Any]], caption: str) -> Table:
    import pandas as pd  # a report on rules alone needs none

    return Table(pd.DataFrame(rows), caption)


def _threshold_blocks(result: Validation) -> list[Block]:
    if (table := result.thresholds) is None:
        return []
    shares = ["flagged_share", "sensitivity", "specificity", "ppv", "npv"]
    formats: dict[str, Format] = {_heading(name): _SHARE for name in shares}
    formats |= {"threshold": "{:g}", "net benefit": _THREE}
    shown = table.drop(columns="net_benefit_all", errors="ignore").rename(columns=_heading)
    chosen = table.index[table["threshold"] == result.threshold].tolist()
    caption = "What flagging every row from each threshold up would do."
    blocks: list[Block] = [Table(shown, caption, formats=formats, highlight=chosen)]
    if (curve := result.decision_curve) is not None:
        caption = (
            "Net benefit counts the events found, less the false alarms weighted by the "
            "threshold's odds. The model is of use where its curve is the highest."
        )
        blocks.append(Chart(partial(plots.decision_curve, curve, mark=result.threshold), caption))
    return blocks


def _makeup(result: FitResult) -> str:
    importance = result.summary.importance
    leading = listed(importance.index[importance >= _NOTABLE][:3])
    size = f"It has {count_of(result.system.n_rules, 'rule')}"
    size += f", and leans most on {leading}." if leading and len(importance) > 1 else "."
    return " ".join([size, *_against_rivals(result)])


def _against_rivals(result: FitResult) -> Iterator[str]:
    """Set the model beside the others, by pooled scores as in the sentences before."""
    rank = result.validation.rank_by
    own = result.validation[MODEL].held_out.scores()[rank]
    for rival in result.validation.entries:
        if rival.name not in (MODEL, "mean", "majority class"):
            other = rival.held_out.scores()[rank]
            outcome = "better than" if own < other else "worse than"
            scores = f"{score_name(rank)} {number(own)} against {number(other)}"
            if abs(own - other) <= _ALIKE * own:
                outcome = "about as well as"
            elif not result.validation.gap(MODEL, rival.name).is_real:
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
