"""Small jobs that load libraries and kernels while the user is still choosing a file."""

import gc
from importlib import import_module

from anfiskit.datasets import covid_risk
from anfiskit.plots import typical_case
from anfiskit.reports import fit_report, forecast_report
from anfiskit.studio import jobs, opening
from anfiskit.studio.script import File
from anfiskit.studio.workers import Progress

_ROWS = "\n".join(["x,z,y", *(f"{k},{k % 7},{'ab'[k + k % 5 * 4 > 28]}" for k in range(40))])
_FILE = File("warm-up.csv", _ROWS.encode())


def prepare_to_draw() -> None:
    """Load what the server needs to answer a slider."""
    import_module("anfiskit.plots.picture")
    rules = covid_risk()
    rules.strengths(typical_case(rules))
    gc.freeze()  # figures leave cycles behind, and each collection would search every library too


def _read(progress: Progress) -> None:
    opening.read_file(_FILE, {}, progress)


def _check(progress: Progress) -> None:
    jobs.check(covid_risk(), progress)


def _fit(progress: Progress) -> None:
    call = jobs.fitting(opening.read_rows(_FILE, {}), {"target": "y"}, {})
    jobs.analyse(call, fit_report, str, progress)


def _forecast(progress: Progress) -> None:
    call = jobs.forecasting(opening.example("china", progress), {}, {"horizon": 1})
    jobs.analyse(call, forecast_report, str, progress)


FILES = [_read, _check]
ANALYSES = [_fit, _forecast]
