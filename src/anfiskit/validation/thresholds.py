"""What flagging the rows from some risk up would find, miss and cost."""

import math
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Bools, Floats
from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import InputError
from anfiskit.notices import Option

_ROUND_RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, *np.arange(3, 10) / 10)
_CURVE_POINTS = 100
_DIGITS = 3


class Thresholds:
    """A cohort's risks, sorted so that any threshold can be scored at once.

    Examples
    --------
    >>> cohort = Thresholds(np.array([False, True, False, True]), np.array([0.1, 0.3, 0.4, 0.8]))
    >>> cohort.at([0.2])[["flagged", "sensitivity", "specificity"]]
       flagged  sensitivity  specificity
    0        3          1.0          0.5
    >>> cohort.for_sensitivity(0.9)
    0.3
    """

    def __init__(self, event: Bools, risk: Floats, *, are_risks: bool = True) -> None:
        self._cases, self._controls = np.sort(risk[event]), np.sort(risk[~event])
        self._risk, self._are_risks = risk, are_risks

    @classmethod
    def of(cls, held_out: HeldOut) -> Self:
        """Take the risks of the positive class."""
        event, risk = held_out.actual == held_out.positive, held_out.probabilities
        return cls(event, risk[:, held_out.positive], are_risks=held_out.has_probabilities)

    def at(self, thresholds: ArrayLike) -> pd.DataFrame:
        """Score each threshold.

        The columns are `threshold`, `flagged` (rows), `flagged_share`, `sensitivity`,
        `specificity`, `ppv` and `npv`; and, unless the answers are scores and not risks,
        `net_benefit` and `net_benefit_all`, which is that of flagging everyone.
        """
        cuts = pd.Series(np.ravel(thresholds), dtype=float)
        n_cases, n_controls, n_rows = len(self._cases), len(self._controls), len(self._risk)
        missed, cleared = (pd.Series(s.searchsorted(cuts)) for s in (self._cases, self._controls))
        found, false_alarms = n_cases - missed, n_controls - cleared
        table = {
            "threshold": cuts,
            "flagged": found + false_alarms,
            "flagged_share": (found + false_alarms) / n_rows,
            "sensitivity": found / n_cases,
            "specificity": cleared / n_controls,
            "ppv": found / (found + false_alarms),
            "npv": cleared / (cleared + missed),
        }
        if self._are_risks:
            odds = cuts / (1 - cuts)
            table["net_benefit"] = (found - odds * false_alarms) / n_rows
            table["net_benefit_all"] = (n_cases - odds * n_controls) / n_rows
        return pd.DataFrame(table)

    def table(self, chosen: float | None = None) -> pd.DataFrame:
        """Score the chosen threshold, and the round ones that flag some rows and not others."""
        cuts = list(_ROUND_RISKS)
        if not self._are_risks:
            cuts = [_round_down(cut) for cut in np.quantile(self._risk, np.arange(1, 10) / 10)]
        table = self.at(np.unique(cuts if chosen is None else [*cuts, chosen]))
        telling = table["flagged_share"].between(0.005, 0.995) | (table["threshold"] == chosen)
        return table[telling].reset_index(drop=True)

    def curve(self) -> pd.DataFrame:
        """Score evenly spaced thresholds, up to where nearly no row is flagged."""
        top = math.ceil(10 * np.quantile(self._risk, 0.99)) / 10 or 1
        return self.at(top * np.arange(1, _CURVE_POINTS) / _CURVE_POINTS)

    def for_sensitivity(self, wanted: float) -> float:
        """Return the highest threshold of three digits that finds this share of the events."""
        if not len(self._cases):
            raise InputError("No row has the positive class, so no threshold has a sensitivity.")
        n_found = max(math.ceil(round(wanted * len(self._cases), 9)), 1)
        return _round_down(self._cases[-n_found])


def check_choice(threshold: float | None, sensitivity: float | None, *, is_risk: bool) -> None:
    """Refuse two ways to set a threshold, or a share that is none."""
    if threshold is not None and sensitivity is not None:
        first, second = Option("threshold"), Option("sensitivity")
        raise InputError("Give {first} or {second}, not both.", first=first, second=second)
    shares = {"threshold": threshold if is_risk else None, "sensitivity": sensitivity}
    for name, share in shares.items():
        if share is not None and not 0 < share <= 1:
            template = "{option} is a share above 0 and up to 1, such as 0.9, not {share:g}."
            raise InputError(template, option=Option(name), share=share)


def require_storable(classes: Sequence[object], is_own_class: bool = True) -> None:
    """Refuse a threshold that a model could not keep."""
    if len(classes) != 2 or not is_own_class:
        raise InputError("A model keeps a threshold only for the positive one of two classes.")


def choose_threshold(
    held_out: HeldOut,
    threshold: float | None,
    sensitivity: float | None,
    *,
    default: float | None = None,
) -> tuple[float | None, list[str]]:
    """Settle the threshold: that given, that for a sensitivity, a default, or for risks 0.5."""
    check_choice(threshold, sensitivity, is_risk=held_out.has_probabilities)
    if held_out.positive is None:
        if threshold is None and sensitivity is None:
            return None, []
        template = "A threshold needs a target of two classes, or one of several as {option}."
        raise InputError(template, option=Option("positive"))
    if sensitivity is not None:
        cut = Thresholds.of(held_out).for_sensitivity(sensitivity)
        return cut, [f"The threshold is {cut:g}: the highest that finds {100 * sensitivity:g}%."]
    usual = 0.5 if held_out.has_probabilities and len(held_out.classes) == 2 else None
    return next((cut for cut in (threshold, default) if cut is not None), usual), []


def _round_down(value: float) -> float:
    return float(Context(_DIGITS, ROUND_FLOOR).create_decimal(repr(float(value))))
