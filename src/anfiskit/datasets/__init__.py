"""Built-in examples, and public data sets that are downloaded on request."""

from anfiskit.datasets.downloads import SOURCES, UnavailableError, fetch
from anfiskit.datasets.examples import EXAMPLES, Example
from anfiskit.datasets.published import (
    china_cases,
    clinic_predictions,
    clinic_turnout,
    covid_risk,
    sample_patients,
)
from anfiskit.datasets.simulated import (
    simulate_clinic,
    simulate_outbreak,
    simulate_patients,
    simulate_places,
)

__all__ = [
    "EXAMPLES",
    "SOURCES",
    "Example",
    "UnavailableError",
    "china_cases",
    "clinic_predictions",
    "clinic_turnout",
    "covid_risk",
    "fetch",
    "sample_patients",
    "simulate_clinic",
    "simulate_outbreak",
    "simulate_patients",
    "simulate_places",
]
