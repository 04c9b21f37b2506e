"""Discrimination, calibration and error, each with its interval."""

import math
from dataclasses import replace

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.comparison.held_out import HeldOut
from anfiskit.metrics import SMALLEST_PROBABILITY
from anfiskit.validation.estimates import Estimate, Sample

Measures = dict[str, Estimate]

_MAX_NEWTON_STEPS = 60  # a fit that needs more has separated classes, and no finite answer
_CONVERGED = 1e-3  # in log-odds. The error after such a Newton step is about its square.


def measure(sample: Sample, held: HeldOut, threshold: float | None) -> Measures:
    """Score predictions of numbers, of one class against the rest, or of several classes."""
    found = {"rows": Estimate.exact(len(held.actual))}
    if not held.classes:
        return found | number_measures(
            sample, held.actual.astype(float), held.predicted.astype(float)
        )
    if held.positive is not None:
        event, risk = held.against_rest(held.positive)
        found["events"] = Estimate.exact(int(event.sum()))
        if held.has_probabilities:
            found |= risk_measures(sample, event, risk)
        else:
            found["observed"] = sample.share(event)
            found["auc"] = sample.estimate(*auc_influence(event, risk), "logit")
        if threshold is not None:
            found |= decision_measures(sample, event, risk >= threshold)
        return found
    found |= _class_measures(sample, held)
    for code, label in enumerate(held.classes):
        own = measure(sample, replace(held, positive=code), None)
        found |= {f"{name}_{label}": own[name] for name in own if name != "rows"}
    return found


def risk_measures(sample: Sample, event: Bools, risk: Floats) -> Measures:
    """Score predicted risks against the rows where the event occurred."""
    y, rate = event.astype(float), event.mean()
    log_odds = logit_of(risk)
    intercept, slope = Estimate(), Estimate()
    if 0 < rate < 1:
        ones = np.ones(len(y))
        intercept = _logistic_coefficient(sample, y, ones[None], log_odds)
        if np.ptp(log_odds) > 0 and math.isfinite(intercept.value):
            design = np.stack([ones, log_odds - log_odds.mean()])
            excess = _logistic_coefficient(sample, y, design, log_odds + intercept.value)
            slope = Estimate(*(1 + each for each in excess))
    return {
        "observed": sample.share(event),
        "expected": sample.mean(risk),
        "auc": sample.estimate(*auc_influence(event, risk), "logit"),
        **_brier(sample, (risk - y) ** 2, (rate - y) ** 2),
        "observed_over_expected": sample.ratio(y, risk),
        "calibration_intercept": intercept,
        "calibration_slope": slope,
    }


def decision_measures(sample: Sample, event: Bools, flagged: Bools) -> Measures:
    """Score the rows that a threshold flags."""
    return {
        "flagged": sample.share(flagged),
        "sensitivity": sample.share(flagged, event),
        "specificity": sample.share(~flagged, ~event),
        "ppv": sample.share(event, flagged),
        "npv": sample.share(~event, ~flagged),
    }


def _class_measures(sample: Sample, held: HeldOut) -> Measures:
    """Score the probabilities of several classes together. The AUC is the classes' mean."""
    actual, chances = held.actual.astype(np.int64), held.probabilities
    events = np.equal.outer(actual, np.arange(chances.shape[1]))
    errors = ((chances - events) ** 2).sum(axis=1)
    flat_errors = ((events.mean(axis=0) - events) ** 2).sum(axis=1)
    aucs = [auc_influence(events[:, k], chances[:, k]) for k in np.unique(actual)]
    auc, influence = (np.mean(part, axis=0) for part in zip(*aucs, strict=True))
    return {
        "auc": sample.estimate(auc, influence, "logit"),
        **_brier(sample, errors, flat_errors),
        "accuracy": sample.share(held.predicted == actual),
        "accuracy_baseline": sample.share(actual == np.bincount(actual).argmax()),
    }


def number_measures(sample: Sample, actual: Floats, predicted: Floats) -> Measures:
    """Score predicted numbers. The calibration intercept is the mean of actual minus predicted."""
    errors, departures = actual - predicted, actual - actual.mean()
    centred, slope = predicted - predicted.mean(), Estimate()
    if np.ptp(predicted) > 0:
        spread = np.mean(centred**2)
        value = np.mean(centred * departures) / spread
        slope = sample.estimate(value, centred * (departures - value * centred) / spread)
    return {
        "observed": sample.mean(actual),
        "expected": sample.mean(predicted),
        "rmse": Estimate(*map(math.sqrt, sample.mean(errors**2, "log"))),
        "rmse_baseline": Estimate(*map(math.sqrt, sample.mean(departures**2, "log"))),
        "r2": _skill(sample, errors**2, departures**2),
        "mae": sample.mean(np.abs(errors), "log"),
        "calibration_intercept": sample.mean(errors),
        "calibration_slope": slope,
    }


def auc_influence(event: Bools, score: Floats) -> tuple[float, Floats]:
    """Return the AUC and each row's influence on it, from DeLong's (1988) placements."""
    n_rows, n_events = len(event), int(np.count_nonzero(event))
    if not 0 < n_events < n_rows:
        return math.nan, np.full(n_rows, np.nan)
    _, rank = np.unique(score, return_inverse=True)
    cases, controls = (np.bincount(rank, rows) / rows.sum() for rows in (event, ~event))
    # The share of controls below each score, and of cases above it. A tie counts half.
    below, above = controls.cumsum() - controls / 2, 1 - cases.cumsum() + cases / 2
    auc = min(float(cases @ below), 1.0)
    of_cases, of_controls = (below - auc) / n_events, (above - auc) / (n_rows - n_events)
    return auc, n_rows * np.where(event, of_cases[rank], of_controls[rank])


def logit_of(risk: Floats) -> Floats:
    """Return log-odds, which are finite even for a certainty."""
    inside = risk.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return np.asarray(np.log(inside / (1 - inside)))


def _brier(sample: Sample, errors: Floats, baseline_errors: Floats) -> Measures:
    return {
        "brier": sample.mean(errors, "log"),
        "brier_baseline": sample.mean(baseline_errors, "log"),
        "brier_skill": _skill(sample, errors, baseline_errors),
    }


def _skill(sample: Sample, errors: Floats, baseline_errors: Floats) -> Estimate:
    ratio, lower, upper = sample.ratio(errors, baseline_errors)
    return Estimate(1 - ratio, 1 - upper, 1 - lower)


def _logistic_coefficient(sample: Sample, y: Floats, design: Floats, offset: Floats) -> Estimate:
    """Estimate the last coefficient of a logistic regression on the rows of `design`."""
    coefficients, log_odds = np.zeros(len(design)), offset
    for _ in range(_MAX_NEWTON_STEPS):
        fitted = 1 / (1 + np.exp(-np.maximum(log_odds, -700)))  # SciPy's expit is slower
        inverse = np.linalg.pinv((design * (fitted * (1 - fitted))) @ design.T)
        step = inverse @ (design @ (y - fitted))
        change = step @ design
        if (size := np.abs(change).max()) < _CONVERGED:
            break
        # The logistic loss is self-concordant, so a step damped like this always descends.
        damping = math.log1p(size) / size
        coefficients, log_odds = coefficients + damping * step, log_odds + damping * change
    if size >= _CONVERGED or np.linalg.matrix_rank(inverse) < len(design):
        return Estimate()
    influence = len(y) * (inverse[-1] @ design) * (y - fitted)
    return sample.estimate((coefficients + step)[-1], influence)
