"""Say in plain sentences how a model did, and where the rows are too few to tell."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from anfiskit.arrays import Ints
from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import count_of
from anfiskit.notices import Notice, Option, by_weight
from anfiskit.validation.estimates import Estimate
from anfiskit.wording import listed, number, percent

if TYPE_CHECKING:
    from anfiskit.validation.performance import Validation

# The usual least for validating a risk model. A quarter of it leaves almost nothing to conclude.
ENOUGH_EVENTS = 100
# A miss is put in words if it is beyond chance and this large, as a ratio or in the slope.
_NOTABLE_RATIO, _NOTABLE_SLOPE = 1.1, 0.2
# A constant's held-out skill is a little below 0, since each fold's mean leaves that fold out.
_NOTABLE_LOSS = 0.05
_DIFFERENCES = {
    ("more_missing",): "often missing here",
    ("far_from_training", "shifted_input", "beyond_range"): "here unlike what it knows",
}


def describe(
    result: "Validation", rows: str, beats_baseline: bool, baseline: str = "a guess"
) -> list[str]:
    """Give the verdict on some `rows`, how their inputs differ, and what else went wrong."""
    held, target = result.held_out, result.target
    auc = result["auc"].written("{:.3f}".format) if held.classes else ""
    scores = [f"{'an' if held.positive is not None else 'a mean'} AUC of {auc}"] * bool(auc)
    if not held.classes:
        error, guess = result["rmse"].written(), number(result["rmse_baseline"].value)
        scores.append(f"an error (RMSE) of {error}, against {guess} for the overall mean")
    elif held.has_probabilities:
        brier, guess = (number(result[name].value) for name in ("brier", "brier_baseline"))
        scores.append(f"a Brier score of {brier}, against {guess} for the overall rate")
    verdict = f"On {rows}, the model of {target} has {' and '.join(scores) or 'no AUC'}."
    if not beats_baseline:
        is_worse = result.skill.upper < 0 and result.skill.value < -_NOTABLE_LOSS
        fault = f"is worse than {baseline}" if is_worse else f"is not shown to beat {baseline}"
        verdict += f" It {fault}, so do not rely on it."
    sentences = [verdict, *_cohort_findings(result.data_notices)]
    if not held.classes:
        return [*sentences, *_number_findings(result)]
    if absent := [c for k, c in enumerate(held.classes) if not (held.actual == k).any()]:
        sentences.append(f"No row where {target} is {listed(absent)} could be tested.")
    if held.positive is not None:
        label = held.classes[held.positive]
        return [*sentences, *_risk_findings(result, "", label), *_threshold_findings(result, label)]
    right, guess = (percent(result[name].value) for name in ("accuracy", "accuracy_baseline"))
    missed = (c for c in held.classes if _is_off(result[f"observed_over_expected_{c}"]))
    return [
        *sentences,
        f"It is right {right} of the time, against {guess} for the commonest class.",
        *(next(_risk_findings(result, f"_{label}", label)) for label in missed),
    ]


def scarcity(held: HeldOut, members: Mapping[str, Ints]) -> list[Notice]:
    """Name the cohort and the subgroups whose rarest outcome has too few rows to judge by."""

    def rarest(rows: Ints | slice) -> int:
        actual = held.actual[rows] if held.positive is None else held.actual[rows] == held.positive
        n_classes = len(held.classes) if held.positive is None else 2
        return int(np.bincount(actual, minlength=n_classes).min()) if n_classes else len(actual)

    overall, what = rarest(slice(None)), " of the rarest outcome" * bool(held.classes)
    fewest = {name: rarest(rows) for name, rows in members.items()}
    notices = []
    if overall < ENOUGH_EVENTS:
        text = (
            f"Too few {'events' if what else 'rows'} to judge the model surely: "
            f"{count_of(overall, 'row')}{what}, where about {ENOUGH_EVENTS} are needed."
        )
        notices.append(Notice(text, kind="few_events", changes_answer=4 * overall < ENOUGH_EVENTS))
    if scarce := [f"{name} ({n})" for name, n in fewest.items() if n < ENOUGH_EVENTS]:
        text = f"Too few rows{what} to judge these subgroups surely: {listed(scarce, 10)}."
        notices.append(Notice(text, kind="few_events"))
    return notices


def _cohort_findings(notices: Iterable[str]) -> Iterator[str]:
    serious = [notice for notice in by_weight(notices) if notice.changes_answer]
    for kinds, fault in _DIFFERENCES.items():
        if names := [notice.facts["column"] for notice in serious if notice.kind in kinds]:
            yield f"It relies on {listed(names)}, which {'are' if names[1:] else 'is'} {fault}."


def _is_off(ratio: Estimate) -> bool:
    return ratio.excludes(1) and not 1 / _NOTABLE_RATIO < ratio.value < _NOTABLE_RATIO


def _risk_findings(result: "Validation", suffix: str, label: object) -> Iterator[str]:
    observed = result[f"observed{suffix}"].value
    rate = f"{result.target} is {label} in {_share(observed)} of the rows"
    if result.trained_on and (rates := result.trained_on.frequencies):
        rate += f" ({_share(rates[result.held_out.classes.index(label)])} in training)"
    if not result.held_out.has_probabilities:
        yield f"Its answers are scores, not risks, so they have no calibration. Here {rate}."
        return
    ratio, expected = result[f"observed_over_expected{suffix}"], result[f"expected{suffix}"].value
    if _is_off(ratio):
        miss = "underestimates" if ratio.value > 1 else "overestimates"
        yield f"It {miss} the risk: {rate}, but it expects {_share(expected)}."
    else:
        yield f"Here {rate}, and it expects {_share(expected)}."
    yield from _slope_findings(result[f"calibration_slope{suffix}"], "risks")


def _slope_findings(slope: Estimate, answers: str) -> Iterator[str]:
    # Below 0 the answers do not follow the outcomes at all, and the verdict has said so.
    if slope.value > 0 and slope.excludes(1) and abs(slope.value - 1) > _NOTABLE_SLOPE:
        fault = "too extreme" if slope.value < 1 else "too close together"
        written = slope.written("{:z.2f}".format)
        yield f"Its {answers} are {fault}: the calibration slope is {written}, and should be 1."


def _threshold_findings(result: "Validation", label: object) -> Iterator[str]:
    if result.threshold is None or math.isnan(result["sensitivity"].value):
        return
    flagged, found = (percent(result[name].value) for name in ("flagged", "sensitivity"))
    sentence = (
        f"From a threshold of {result.threshold:g} it flags {flagged} of the rows, and finds "
        f"{found} of those where {result.target} is {label}"
    )
    ppv = percent(result["ppv"].value)
    yield sentence + (f"; {ppv} of its flags are right." if ppv else ".")
    if result["sensitivity"].value < 0.5 < result["auc"].lower:
        template = "A lower threshold finds more, with more false alarms: try {option}."
        yield Notice(template, option=Option("sensitivity", 0.8))


def _number_findings(result: "Validation") -> Iterator[str]:
    bias = result["calibration_intercept"]
    if bias.excludes(0) and abs(bias.value) > _NOTABLE_SLOPE * result["rmse"].value:
        side = "low" if bias.value > 0 else "high"
        yield f"On average it predicts {number(abs(bias.value))} too {side}."
    yield from _slope_findings(result["calibration_slope"], "predictions")
    if result.inside is not None:
        held = result["coverage"].written(percent)
        yield f"Its {percent(result.level)} intervals hold {held} of the values."


def _share(value: float) -> str:
    """Write a risk, with a decimal if it is small."""
    return f"{100 * value:.2g}%" if 1e-5 < value < 0.1 else percent(value)
