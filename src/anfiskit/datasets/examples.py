"""The built-in tables that are ready to model, for menus."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from anfiskit.datasets.published import china_cases, clinic_turnout
from anfiskit.datasets.simulated import simulate_clinic, simulate_outbreak, simulate_patients


@dataclass(frozen=True)
class Example:
    """A table and the roles of its columns. One with a `time` is there to be forecast."""

    title: str
    load: Callable[[], pd.DataFrame]
    target: str
    time: str | None = None
    series: str | None = None
    positive: str | None = None


EXAMPLES = {
    "outbreak": Example(
        "Admissions in six regions (simulated)", simulate_outbreak, "admissions", "date", "region"
    ),
    "china": Example("China's first 29 days (WHO)", china_cases, "cumulative_cases", "date"),
    "patients": Example("Patients (simulated)", simulate_patients, "outcome", positive="severe"),
    "clinic": Example("A vaccination clinic (simulated)", simulate_clinic, "vaccinated"),
    "turnout": Example("22 hours at a clinic (Hsu et al., 2023)", clinic_turnout, "vaccinated"),
}
