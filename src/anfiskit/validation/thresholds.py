"""What flagging the rows from some risk up would find, miss and cost."""

import math
from decimal import ROUND_FLOOR, Context

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import InputError
from anfiskit.notices import Option

_ROUND_RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, *np.arange(3, 10) / 10)
_CURVE_POINTS = 100
_DIGITS = 3


def score_thresholds(held: HeldOut, thresholds: ArrayLike) -> pd.DataFrame:
    """Score each threshold on the risk of the positive class. Mere scores have no net benefit."""
    if held.positive is None:
        raise InputError("A threshold needs a positive class.")
    event, risk = held.against_rest(held.positive)
    cases, controls = np.sort(risk[event]), np.sort(risk[~event])
    cuts = pd.Series(np.ravel(thresholds), dtype=float)
    missed, cleared = pd.Series(cases.searchsorted(cuts)), pd.Series(controls.searchsorted(cuts))
    found, false_alarms = len(cases) - missed, len(controls) - cleared
    table = {
        "threshold": cuts,
        "flagged": found + false_alarms,
        "flagged_share": (found + false_alarms) / len(risk),
        "sensitivity": found / len(cases),
        "specificity": cleared / len(controls),
        "ppv": found / (found + false_alarms),
        "npv": cleared / (cleared + missed),
    }
    if held.has_probabilities:
        odds = cuts / (1 - cuts)
        table["net_benefit"] = (found - odds * false_alarms) / len(risk)
        table["net_benefit_all"] = (len(cases) - odds * len(controls)) / len(risk)
    return pd.DataFrame(table)


def round_thresholds(held: HeldOut, chosen: float | None) -> pd.DataFrame:
    """Score the chosen threshold, and the round ones that flag some rows and not others."""
    cuts = list(_ROUND_RISKS)
    if not held.has_probabilities:
        deciles = np.quantile(held.probabilities[:, held.positive], np.arange(1, 10) / 10)
        cuts = list(map(_round_down, deciles))
    table = score_thresholds(held, np.unique(cuts if chosen is None else [*cuts, chosen]))
    telling = table["flagged_share"].between(0.005, 0.995) | (table["threshold"] == chosen)
    return table[telling].reset_index(drop=True)


def decision_curve(held: HeldOut) -> pd.DataFrame:
    """Score evenly spaced thresholds, up to where nearly no row is flagged."""
    top = math.ceil(10 * np.quantile(held.probabilities[:, held.positive], 0.99)) / 10 or 1
    return score_thresholds(held, top * np.arange(1, _CURVE_POINTS) / _CURVE_POINTS)


def check_choice(
    threshold: float | None, sensitivity: float | None, *, is_risk: bool, can_keep: bool = True
) -> None:
    """Refuse two ways to set a threshold, a share that is none, or one that would be lost."""
    if threshold is not None and sensitivity is not None:
        first, second = Option("threshold"), Option("sensitivity")
        raise InputError("Give {first} or {second}, not both.", first=first, second=second)
    shares = {"threshold": threshold if is_risk else None, "sensitivity": sensitivity}
    for name, share in shares.items():
        if share is not None and not 0 < share <= 1:
            template = "{option} is a share above 0 and up to 1, such as 0.9, not {share:g}."
            raise InputError(template, option=Option(name), share=share)
    if (threshold or sensitivity) and not can_keep:
        raise InputError("A model keeps a threshold only for the positive one of two classes.")


def choose_threshold(
    held: HeldOut, threshold: float | None, sensitivity: float | None, stored: float | None = None
) -> tuple[float | None, list[str]]:
    """Settle the threshold: that given, that for a sensitivity, the model's, or for risks 0.5."""
    check_choice(threshold, sensitivity, is_risk=held.has_probabilities)
    if held.positive is None and (threshold, sensitivity) != (None, None):
        template = "A threshold needs a target of two classes, or one of several as {option}."
        raise InputError(template, option=Option("positive"))
    if sensitivity is None:
        usual = 0.5 if held.has_probabilities and len(held.classes) == 2 else None
        return next((cut for cut in (threshold, stored) if cut is not None), usual), []
    event, risk = held.against_rest(held.positive)
    if not event.any():
        raise InputError("No row has the positive class, so no threshold has a sensitivity.")
    n_found = max(math.ceil(round(sensitivity * event.sum(), 9)), 1)
    cut = _round_down(np.sort(risk[event])[-n_found])
    return cut, [f"The threshold is {cut:g}: the highest that finds {100 * sensitivity:g}%."]


def _round_down(value: float) -> float:
    return float(Context(_DIGITS, ROUND_FLOOR).create_decimal(repr(float(value))))
