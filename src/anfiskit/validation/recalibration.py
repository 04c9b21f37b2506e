"""Refit a system's intercept, and perhaps its slope, to a new cohort."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import expit

from anfiskit.arrays import Floats
from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import InputError
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Output, OutputTerm
from anfiskit.metrics import SMALLEST_PROBABILITY
from anfiskit.notices import Option
from anfiskit.validation.measures import logit_of
from anfiskit.validation.outcomes import answers_of
from anfiskit.wording import listed

Recalibration = Literal["intercept", "slope"] | bool | None

_SOLVED = 1e-6  # of the outcomes' standard deviation
_ROUNDING = 0.005  # the most that rounding moves an answer, in log-odds or in typical errors
_ALL_DIGITS = 17


def recalibrated(
    system: FuzzySystem, matrix: Floats, held: HeldOut, about: int | None, what: Recalibration
) -> tuple[FuzzySystem, float, str]:
    """Return the system whose scores are ``shift + scale * score``, the scale, and a sentence.

    Rules that conclude risks directly, as an expert's do, have each conclusion moved on the scale
    of log-odds. `matrix` holds the inputs of the held rows, and a single output is `about`
    that class.
    """
    if what not in (True, "intercept", "slope"):
        template = '{option} is "intercept" or "slope", not {what!r}.'
        raise InputError(template, option=Option("recalibrate"), what=what)
    converted = ""
    if system.is_mamdani:  # a centroid has no intercept
        system = system.to_sugeno().system
        converted = " It is a Sugeno system, whose rules conclude their shapes' centroids."
    is_risk, in_log_odds = held.has_probabilities, bool(held.classes) and system.link == "identity"
    averages = system.output_method == "average" and not system.columns
    if (in_log_odds and not (averages and is_risk)) or (not held.classes and system.outputs[1:]):
        raise InputError(
            "These rules have no one intercept to refit: that takes rules for one number, for "
            "log-odds, or for constant risks from 0 to 1. Tune them on the new rows instead."
        )
    targets = held.actual[:, None].astype(float)
    if held.classes:
        targets = 1.0 * (targets == (np.arange(len(held.classes)) if about is None else about))
    else:
        system = replace(system, outputs=(_admitting(system.outputs[0], targets),))
    move = partial(_moved, system, in_log_odds=in_log_odds)
    shifts, scale = _solve(move, matrix, targets, what == "slope", is_risk)
    scores = "log-odds" if is_risk else "predictions"
    scaled = f" multiplied by {scale:.3g} and" * (what == "slope")
    moved = listed(f"{shift:+.3g}" for shift in shifts)
    system = _rounded(partial(move, shifts, scale), matrix, targets, is_risk)
    change = f"The recalibrated model has its {scores}{scaled} moved by {moved}.{converted}"
    return system, scale, change


def _rounded(
    move: Callable[..., FuzzySystem], matrix: Floats, outcomes: Floats, is_risk: bool
) -> FuzzySystem:
    """Give the moved conclusions the fewest digits that leave these rows' answers as good."""

    def scores(system: FuzzySystem) -> Floats:
        return logit_of(answers_of(system, matrix)) if is_risk else answers_of(system, matrix)

    exact = scores(system := move())
    tolerance = _ROUNDING * (1 if is_risk else np.std(outcomes - exact))
    shortest_first = (move(digits=digits) for digits in range(2, _ALL_DIGITS))
    return next((s for s in shortest_first if abs(scores(s) - exact).max() <= tolerance), system)


def _admitting(output: Output, values: Floats) -> Output:
    """Widen an output's range, and any floor and ceiling, to hold some values."""
    low, high = float(values.min()), float(values.max())
    return replace(
        output,
        range=(min(output.range[0], low), max(output.range[1], high)),
        floor=None if output.floor is None else min(output.floor, low),
        ceiling=None if output.ceiling is None else max(output.ceiling, high),
    )


def _solve(
    move: Callable[[Floats, float], FuzzySystem],
    matrix: Floats,
    outcomes: Floats,
    slope: bool,
    is_risk: bool,
) -> tuple[Floats, float]:
    """Solve the score equations of a regression on the moved system's own answers.

    On these rows its calibration intercept is then 0 and, with `slope`, its slope is 1.
    """
    from scipy.optimize import root

    system = move(np.zeros(outcomes.shape[1]), 1)
    n_shifts = len(system.outputs) - (system.link == "softmax")  # the last class is the reference
    unit = 1.0 if is_risk else float(outcomes.std()) or 1.0

    def unpack(point: Floats) -> tuple[Floats, float]:
        shifts = np.append(point[:n_shifts] * unit, np.zeros(len(system.outputs) - n_shifts))
        return shifts, 1 + float(point[-1]) if slope else 1.0

    def equations(point: Floats) -> Floats:
        answers = answers_of(move(*unpack(point)), matrix)
        errors, scores = (outcomes - answers) / unit, answers / unit
        if system.link == "softmax":
            scores = np.log(np.maximum(answers, SMALLEST_PROBABILITY))
        elif is_risk:
            scores = logit_of(answers)
        # Standardised, so that a flat model, whose scores have no covariance, is no solution.
        scores = (scores - scores.mean(axis=0)) / (np.sqrt(scores.var(axis=0).sum()) or 1)
        tilt = [np.mean(errors * scores) * np.sign(unpack(point)[1])] if slope else []
        return np.append(errors.mean(axis=0)[:n_shifts], tilt)

    found = root(equations, np.zeros(n_shifts + slope), method="lm", options={"factor": 1})
    shifts, scale = unpack(found.x)
    if is_risk and not outcomes.std(axis=0).all():
        raise InputError("These rows cannot recalibrate the model: they hold too few of a class.")
    if slope and is_risk and scale > 0:
        misses = np.abs(outcomes - answers_of(move(shifts, scale), matrix))
        if misses.max() < 0.5:  # a steeper slope would fit better still, without end
            raise InputError(
                "The model separates the classes of these rows completely, so they set no slope. "
                "Use more rows, or refit the intercept alone."
            )
    if not np.abs(found.fun).max() < _SOLVED:
        what = "intercept and slope" if slope else "intercept"
        raise InputError(f"No {what} can calibrate these rules on these rows. Tune them instead.")
    if scale <= 0:
        raise InputError(
            "On these rows, higher predictions go with lower outcomes. No slope can mend that: "
            "check that the target is coded as it was in training, or fit a new model."
        )
    return shifts, scale


def _moved(
    system: FuzzySystem,
    shifts: Floats,
    scale: float,
    *,
    in_log_odds: bool,
    digits: int = _ALL_DIGITS,
) -> FuzzySystem:
    """Scale every conclusion. Shift them all in an average, and in a sum only the intercept."""
    is_sum = system.output_method == "sum"
    if is_sum:
        system, base = _with_base_rule(system)

    def move(term: OutputTerm, shift: float) -> OutputTerm:
        if shift == 0 and scale == 1:
            return term
        numbers = [shift + scale * term.intercept, *(scale * each for each in term.slopes)]
        if in_log_odds:
            numbers[0] = expit(shift + scale * logit_of(np.array(term.intercept)))
        intercept, *slopes = (float(f"{each:.{digits}g}") for each in numbers)
        return OutputTerm(term.name, intercept, term.columns, tuple(slopes))

    outputs = []
    for k, (output, shift) in enumerate(zip(system.outputs, shifts.tolist(), strict=True)):
        shifted = [system.consequents[base, k] - 1] if is_sum else range(len(output.terms))
        terms = tuple(move(term, shift * (j in shifted)) for j, term in enumerate(output.terms))
        outputs.append(replace(output, terms=terms))
    return replace(system, outputs=tuple(outputs))


def _with_base_rule(system: FuzzySystem) -> tuple[FuzzySystem, int]:
    """Find a rule that always fires in full and has conclusions of its own, or else add one."""
    concluded = system.consequents
    for rule in np.flatnonzero(~system.antecedents.any(axis=1) & (system.weights == 1)):
        if concluded[rule].all() and ((concluded == concluded[rule]).sum(axis=0) == 1).all():
            return system, int(rule)

    def extended(output: Output) -> Output:
        name = "shift"
        while any(term.name == name for term in output.terms):
            name += "_"
        return replace(output, terms=(*output.terms, OutputTerm(name, 0.0)))

    outputs = tuple(map(extended, system.outputs))
    return replace(
        system,
        outputs=outputs,
        antecedents=np.pad(system.antecedents, ((0, 1), (0, 0))),
        consequents=np.vstack([concluded, [len(output.terms) for output in outputs]]),
        weights=np.append(system.weights, 1),
        uses_or=np.append(system.uses_or, False),
        inferred=np.append(system.inferred, False),
    ), system.n_rules
