"""The model card's sections on performance. They hold counts and means, and no row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit import plots
from anfiskit.reports.blocks import Block, Bullets, Chart, Format, Table
from anfiskit.reports.comparisons import prediction_charts
from anfiskit.reports.report import Section
from anfiskit.wording import number, percent, score_name

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.validation.performance import Performance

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


def inputs_table(profile: pd.DataFrame) -> Table:
    """Tabulate each input's typical value and gaps, beside those in training if they are known."""
    known = profile.replace("", None).dropna(axis=1, how="all")
    shown = known.rename(columns=lambda name: name.replace("_", " "))
    caption = "Typical is the median with its quartiles, or the commonest level with its share."
    if "outside" in shown:
        caption += " Outside is the share beyond the model's range or levels."
    formats = dict.fromkeys(["missing", "missing in training", "outside"], percent)
    return Table(shown, caption, formats=formats, most=40)


def performance_sections(result: Performance, tested: str, *more: Block) -> list[Section]:
    """Show the measures and their charts, then the thresholds, and then the subgroups."""
    import pandas as pd

    from anfiskit.validation.findings import with_interval

    held, overall = result.held_out, result.subgroups["all"]
    rows = [
        (_heading(name), with_interval(overall[name], write), meaning)
        for name, (write, meaning) in _MEASURES.items()
        if name in overall
    ]
    caption = f"On {tested}, with 95% intervals."
    if result.threshold is not None:
        caption += f" Rows are flagged from {result.threshold:g} up."
    blocks: list[Block] = [Table(pd.DataFrame(rows, columns=["measure", "value", ""]), caption)]
    if held.classes and held.positive is None:
        by_class = {
            label: {name: overall[f"{name}_{label}"] for name in ("events", *_BY_CLASS)}
            for label in held.classes
        }
        blocks.append(_estimates("class", by_class, _BY_CLASS, "Each class against the rest."))
    subgroups: list[Block] = []
    if result.by:
        caption = "Subgroups of fewer than five rows are left out."
        subgroups = [_estimates("subgroup", result.subgroups, _BY_SUBGROUP, caption)]
    return [
        Section("Performance", [*blocks, *prediction_charts(held, result.target), *more]),
        Section("Thresholds", _threshold_blocks(result)),
        Section("Subgroups", subgroups),
    ]


def limits_section(notices: Iterable[str], *own: str) -> Section:
    """List the doubts about this model, and then those that hold for any."""
    from anfiskit.notices import as_notice

    doubts = [n for n in map(as_notice, notices) if n.kind in ("few_events", "leak", "no_skill")]
    return Section("Limits", [Bullets([*doubts, *own, *_GENERAL_LIMITS])], page_only=True)


def _heading(measure: str) -> str:
    return _HEADINGS.get(measure) or score_name(measure)


def _estimates(key: str, found: dict[Any, Any], measures: Sequence[str], caption: str) -> Table:
    import pandas as pd

    from anfiskit.validation.findings import with_interval

    def row(own: dict[str, Any]) -> dict[str, object]:
        counts = {name: own[name].value for name in ("rows", "events") if name in own}
        shown = (name for name in measures if name in own)
        return counts | {_heading(m): with_interval(own[m], _MEASURES[m][0]) for m in shown}

    return Table(
        pd.DataFrame([{key: str(name), **row(own)} for name, own in found.items()]), caption
    )


def _threshold_blocks(result: Performance) -> list[Block]:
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
