"""Small jobs that load libraries and kernels while the user is still choosing a file."""

import gc
from importlib import import_module

from anfiskit.datasets import covid_risk
from anfiskit.plots import typical_case
from anfiskit.reports import fit_report, forecast_report
from anfiskit.studio import jobs, opening
from anfiskit.studio.script import File
from anfiskit.workflows import fit_table

_ROWS = "\n".join(["x,z,y", *(f"{k},{k % 7},{'ab'[k + k % 5 * 4 > 28]}" for k in range(40))])
_FILE = File("warm-up.csv", _ROWS.encode())


def prepare_to_draw() -> None:
    """Load what the server needs to answer a slider."""
    import_module("anfiskit.plots.picture")
    rules = covid_risk()
    rules.strengths(typical_case(rules))
    gc.freeze()  # figures leave cycles behind, and each collection would search every library too


def _fit() -> None:
    call = jobs.fitting(fit_table, opening.read_rows(_FILE, {}), {"target": "y"})
    jobs.analyse(call, fit_report, str)


def _forecast() -> None:
    call = jobs.forecasting(opening.example("china"), {}, settings={"horizon": 1})
    jobs.analyse(call, forecast_report, str)


FILES = [lambda: opening.read_rows(_FILE, {}), lambda: covid_risk().check()]
ANALYSES = [_fit, _forecast]
