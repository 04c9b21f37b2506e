"""Small jobs that load libraries and kernels while the user is still choosing a file."""

import gc
from importlib import import_module
from typing import Any

from anfiskit.datasets import china_cases, covid_risk
from anfiskit.plots import typical_case
from anfiskit.reports import fit_report, forecast_report
from anfiskit.studio import opening
from anfiskit.studio.script import File
from anfiskit.workflows import Selection, fit_table
from anfiskit.workflows.forecasts import forecast_table

_ROWS = "\n".join(["x,z,y", *(f"{k},{k % 7},{'ab'[k + k % 5 * 4 > 28]}" for k in range(40))])


def prepare_to_draw() -> None:
    """Load what the server needs to answer a slider."""
    import_module("anfiskit.plots.picture")
    rules = covid_risk()
    rules.strengths(typical_case(rules))
    gc.freeze()  # figures leave cycles behind, and each collection would search every library too


def _read() -> Any:
    return opening.read_table_file(File("warm-up.csv", _ROWS.encode()), {}).frame


def _fit() -> None:
    fit_report(fit_table(_read(), Selection("y"), cv=2)).fragment()


def _forecast() -> None:
    forecast_report(forecast_table(china_cases(), settings={"horizon": 1})).fragment()


FILES = [_read, lambda: covid_risk().check()]
ANALYSES = [_fit, _forecast]
