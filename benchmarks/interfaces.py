"""Time each feature through Python, the command line and the studio, on simulated tables.

    python benchmarks/interfaces.py [FEATURE ...] [--rows 1000 10000 100000]

A time is in seconds on one thread, from the input files to the written result. Python and the
studio are warm, while each command starts a process. The studio is driven over HTTP, so its times
have the upload and the result's page but no browser. It always explains its predictions and draws
its reports, and its forecast includes a short backtest. A cell is empty where it lacks a feature.
`compare` stops at 10,000 rows.
"""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from anfiskit import datasets, load, read_table, save
from anfiskit.formats.writing import write_csv
from anfiskit.workflows import Predictor, Selection, compare_table, fit_table, validate_table
from anfiskit.workflows.forecasts import backtest_table, forecast_table
from anfiskit.workflows.submissions import submit_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from mamdani import TIPPER
from studio_driver import studio_at

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
WEEKS, ORIGINS, WARM_UP_ROWS = 100, 5, 200
OUTCOME = Selection("outcome")


class Visit(NamedTuple):
    """What to do in the studio: open files, press a screen's button, and download a file."""

    files: str
    screen: str
    action: str | None
    download: str
    entries: dict[str, list[str]] | None = None


class Feature(NamedTuple):
    """One job, in each interface."""

    python: Callable[[], object]
    command: str
    studio: Visit | None
    most_rows: float = np.inf


def predict(model: str, file: str, **options: Any) -> None:
    """Score a file."""
    write_csv(Predictor(load(model), **options).predict(read_table(file)), "out.csv")


def analyse(workflow: Callable[..., Any], file: str, part: str, *args: Any, **options: Any) -> None:
    """Run a workflow on a file, and write a part of its result."""
    write_csv(getattr(workflow(read_table(file), *args, **options), part), "out.csv")


FEATURES = {
    "fit": Feature(
        lambda: save(fit_table(read_table("patients.csv"), OUTCOME).model, "out.json"),
        "fit patients.csv --target outcome --out out.json",
        Visit("patients.csv", "fit", "fit", "Model (.json)"),
    ),
    "predict": Feature(
        partial(predict, "risk.json", "patients.csv"),
        "predict risk.json patients.csv --out out.csv",
        None,
    ),
    "explain": Feature(
        partial(predict, "risk.json", "patients.csv", explain=True),
        "predict risk.json patients.csv --explain --out out.csv",
        Visit("risk.json patients.csv", "score", "score", "Predictions (.csv)", {"target": [""]}),
    ),
    "validate": Feature(
        lambda: analyse(partial(validate_table, load("risk.json")), "patients.csv", "measures"),
        "validate risk.json patients.csv --out out.csv",
        Visit("risk.json patients.csv", "score", "score", "Measures (.csv)"),
    ),
    "export": Feature(
        lambda: save(load("risk.json"), "out.sql"),
        "convert risk.json out.sql",
        Visit("risk.json", "score", None, "SQL (.sql)"),
    ),
    "forecast": Feature(
        partial(analyse, forecast_table, "weeks.csv", "forecast"),
        "forecast weeks.csv --out out.csv",
        Visit("weeks.csv", "forecast", "forecast", "Forecast (.csv)"),
    ),
    "backtest": Feature(
        partial(analyse, backtest_table, "weeks.csv", "table", origins=ORIGINS),
        f"backtest weeks.csv --origins {ORIGINS} --out out.csv",
        None,
    ),
    "hub": Feature(
        partial(analyse, submit_table, "weeks.csv", "table"),
        "forecast weeks.csv --hub --out out.csv",
        Visit("weeks.csv", "forecast", "forecast", "Submission (.csv)", {"hub": ["flusight"]}),
    ),
    "mamdani": Feature(
        partial(predict, "tipper.rules", "meals.csv"),
        "predict tipper.rules meals.csv --out out.csv",
        Visit("tipper.rules meals.csv", "score", "score", "Predictions (.csv)"),
    ),
    "compare": Feature(
        partial(analyse, compare_table, "patients.csv", "leaderboard", OUTCOME),
        "compare patients.csv --target outcome --out out.csv",
        Visit("patients.csv", "fit", "compare", "Leaderboard (.csv)"),
        most_rows=10_000,
    ),
}


def write_inputs(n_rows: int) -> None:
    """Write tables of this many rows, and the models that are applied to them."""
    patients = datasets.simulate_patients(n_rows)
    patients.to_csv("patients.csv", index=False)
    save(fit_table(patients.head(5_000), OUTCOME, cv=2).model, "risk.json")
    days = datasets.simulate_outbreak(max(n_rows // WEEKS, 1), 7 * WEEKS + 7)
    weeks = days.groupby(["region", pd.Grouper(key="date", freq="W-SAT")])["admissions"]
    whole = weeks.sum()[weeks.count() == 7].rename_axis(["location", "date"]).rename("value")
    whole.reset_index().assign(target="wk inc flu hosp").to_csv("weeks.csv", index=False)
    meals = np.random.default_rng(0).uniform(0, 10, (n_rows, 2)).round(2)
    pd.DataFrame(meals, columns=["service", "food"]).to_csv("meals.csv", index=False)
    Path("tipper.rules").write_text(TIPPER, encoding="utf-8")


def run_command(line: str) -> None:
    """Run a command in a process of its own."""
    command = [sys.executable, "-m", "anfiskit", *line.split()]
    subprocess.run(command, env=os.environ | ONE_THREAD, check=True, capture_output=True)


def use_studio(address: str, visit: Visit) -> None:
    """Send what a new browser would, and save the download."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def ask(path: str, body: bytes | None = None) -> bytes:
        with browser.open(address + path, body) as response:
            return response.read()

    def wait() -> None:
        while (state := json.loads(ask("/data/status", b"{}")))["shares"]:
            time.sleep(0.02)
        if "status error" in state["status"]:
            raise RuntimeError(state["status"])

    ask("/")
    for name in visit.files.split():
        ask(f"/data/upload/{name}", Path(name).read_bytes())
    wait()
    if visit.action:
        form = {"entries": visit.entries or {}, "submitted": True}
        ask(f"/{visit.screen}/{visit.action}", json.dumps(form).encode())
        wait()
    page = ask(f"/{visit.screen}").decode()
    link = re.search(rf'href="([^"]+)" download="[^"]+">{re.escape(visit.download)}', page)
    Path("download").write_bytes(ask(html.unescape(link[1])))


def seconds(job: Callable[[], object] | None) -> str:
    """Time a job once, for a cell of the table."""
    if job is None:
        return ""
    start = time.perf_counter()
    job()
    return f"{time.perf_counter() - start:.2f}"


def main() -> None:
    """Print a row for each size and feature."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--rows", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    options = parser.parse_args()
    if unknown := set(options.features) - set(FEATURES):
        parser.error(f"no feature {unknown.pop()}; choose from {', '.join(FEATURES)}")
    chosen = {name: FEATURES[name] for name in options.features or FEATURES}
    warnings.simplefilter("ignore")
    with (
        studio_at(env=os.environ | ONE_THREAD) as address,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        threadpool_limits(1),
    ):
        write_inputs(WARM_UP_ROWS)
        for feature in chosen.values():  # imports, and any compiling
            feature.python()
            if feature.studio:
                use_studio(address, feature.studio)
        print("| feature | rows | Python | command | studio |\n|---|--:|--:|--:|--:|")
        for n_rows in options.rows:
            write_inputs(n_rows)
            for name, (python, command, visit, most_rows) in chosen.items():
                if n_rows <= most_rows:
                    in_studio = partial(use_studio, address, visit) if visit else None
                    cells = map(seconds, (python, partial(run_command, command), in_studio))
                    print(f"| {name} | {n_rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
