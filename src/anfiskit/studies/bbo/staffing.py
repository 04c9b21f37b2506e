"""From expected turnout to the staff that a slot needs."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from anfiskit import ANFISRegressor, InputError
from anfiskit.datasets.published import named
from anfiskit.studies.sources import name_of
from anfiskit.tables.columns.kinds import find_column
from anfiskit.workflows import Predictor

DEFAULT_RATE = 30.0
LEVEL = 0.9


class Plan(NamedTuple):
    """The staff for some slots.

    The table adds to them the `expected` turnout, the `lower` and `upper` ends of its 90% interval,
    the `staff` for the first, and the `staff_if_busy` for the last.
    """

    name: str
    table: pd.DataFrame
    rate: float
    notices: tuple[str, ...]


def plan_staff(model: ANFISRegressor, slots: pd.DataFrame, rate: float) -> Plan:
    """Predict each slot's turnout, and divide it among staff who each vaccinate `rate` people."""
    if not 0 < rate < math.inf:
        raise InputError(f"The rate must be a number of people above zero, not {rate:g}.")
    if slots.empty:
        raise InputError(f"There are no slots in {name_of(slots)}.")
    inputs = [str(find_column(slots, variable.name)) for variable in model.system_.inputs]
    predictor = Predictor(model, inputs=inputs, level=LEVEL)
    answers = predictor.predict(slots)[list(predictor.added)].iloc[:, :3]
    expected, lower, upper = answers.to_numpy().clip(min=0).round().T
    plan = pd.DataFrame(index=slots.index).assign(
        expected=expected,
        lower=lower,
        upper=upper,
        staff=np.ceil(expected / rate),
        staff_if_busy=np.ceil(upper / rate),
    )
    table = slots.rename(columns={name: f"{name}_given" for name in plan}).assign(**plan)
    return Plan(name_of(slots), table, rate, predictor.notices)


def example_slots() -> pd.DataFrame:
    """Make up a Friday of BioNTech slots, in the codes of `clinic_turnout`."""
    periods, reservations = [2, 4, 6, 8, 10, 12], [450, 600, 600, 750, 600, 300]
    slots = pd.DataFrame(
        {"weekday": 5, "brand": 2, "period": periods, "reservations": reservations}
    )
    return named(slots, "a made-up Friday")
