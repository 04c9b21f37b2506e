"""Measure the forecaster on public data, with its default settings.

    python benchmarks/forecasting.py hubs monthly
    python benchmarks/forecasting.py single speed --statsforecast PATH/TO/python

AutoETS runs in an environment of its own, made from statsforecast-requirements.txt. Data come
through anfiskit.datasets, so set ANFISKIT_DATA for the files that have no download.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from anfiskit import ANFISForecaster, backtest, read_table
from anfiskit.datasets import china_cases, fetch, simulate_outbreak
from anfiskit.errors import AnfisWarning, InputError
from anfiskit.forecasting import Backtest, Panel
from anfiskit.formats.forecasts import read_forecasts
from anfiskit.tables.series.panel import interpolated

SEASONS = {"2023-24": ("2023-10-01", "2024-06-30"), "2024-25": ("2024-10-01", "2025-06-30")}
HUB_COLUMNS = {"time": "date", "value": "value", "series": "location", "published": "vintage"}


def hubs(python: str | None) -> pd.DataFrame:
    """WIS relative to each hub's baseline: admissions as first published, horizons 0 to 3."""
    revisions, rivals, origins = flusight_data()
    runs = {
        f"FluSight {season}": (
            revisions,
            rivals,
            origins[(origins >= first) & (origins <= last)],
            0,
        )
        for season, (first, last) in SEASONS.items()
    }
    rsv = pd.read_parquet(fetch("hubs/rsv/time-series.parquet"))
    rsv = rsv[rsv.pop("target") == "wk inc rsv hosp"]
    rsv = rsv.rename(
        columns={"target_end_date": "date", "observation": "value", "as_of": "vintage"}
    )
    rivals = read_forecasts(fetch(f"hubs/rsv/{name}.csv.gz") for name in ("ensemble", "baseline"))
    runs["RSV 2025-26"] = rsv, rivals, pd.DatetimeIndex(rivals["ensemble"]["origin"].unique()), 4
    rows = {}
    for name, (table, rivals, origins, delay) in runs.items():
        options = {"origins": origins, "rivals": rivals, "baseline": "baseline", "delay": delay}
        result = backtest(ANFISForecaster(4), table, **HUB_COLUMNS, **options)
        national = result.by_series.set_index(["model", "series"]).loc["ANFIS", "US"]
        rows[name] = summary(result) | {
            "ensemble": score(result, "ensemble"),
            "US, 50%": national["coverage_50"],
            "US, 95%": national["coverage_95"],
        }
    return pd.DataFrame(rows).T


def monthly(python: str | None) -> pd.DataFrame:
    """WIS relative to flat, as a geometric mean over series: weekly panels averaged by month."""
    rows = {}
    for name in ("us_ili", "chickenpox", "dengue"):
        table = pd.read_csv(fetch(f"panels/{name}.csv.gz"), parse_dates=["date"])
        months = table.groupby(["series", pd.Grouper(key="date", freq="MS")]).mean().reset_index()
        result = backtest(ANFISForecaster(3), months, series="series", origins=20)
        rows[name] = summary(result, "relative_wis_per_series")
    return pd.DataFrame(rows).T


def single(python: str | None) -> pd.DataFrame:
    """WIS relative to flat: one long daily series, 14 days ahead from every 15th day."""
    frames = {
        "India, cases": read_table(fetch("cases/india_who_daily.csv"))[
            ["Date_reported", "New_cases"]
        ],
        "Malaysia, doses": read_table(fetch("vaccination/vax_malaysia.csv"))[["date", "daily"]],
    }
    return pd.DataFrame(
        {name: alone(frame, 14, 90, 15, python) for name, frame in frames.items()}
    ).T


def short(python: str | None) -> pd.DataFrame:
    """WIS relative to flat: the papers' windows, 7 days ahead from each day from the 15th."""
    india = read_table(fetch("cases/india_who_2021-11-03_2022-01-21.csv"))[["date", "new_cases"]]
    frames = {"India, 80 days": india, "China, 29 totals": china_cases()}
    rows = {name: alone(frame, 7, 15, 1, python) for name, frame in frames.items()}
    rows["China, 29 totals"]["against the last total"] = against_last_total(china_cases())
    return pd.DataFrame(rows).T


def against_last_total(frame: pd.DataFrame) -> float:
    """WIS relative to a hub's flat baseline, which repeats the last total and not the increase."""
    origins = ANFISForecaster().prepare(frame).dates[14:-1]
    totals, levels = (
        backtest(ANFISForecaster(7, cumulative=cumulative), frame, origins=origins)
        for cumulative in (True, False)
    )
    return score(totals, "ANFIS", "wis") / score(levels, "flat", "wis")


def windows(python: str | None) -> pd.DataFrame:
    """Coverage from one short history: 100 windows of JHU's countries, March 2020 to early 2022."""
    days = jhu_data().diff().iloc[60:760]
    weeks = days.resample("W-SAT").sum().iloc[1:-1]
    rng, rows = np.random.default_rng(1), {}
    for unit, table, horizon in [("days", days, 14), ("weeks", weeks, 4)]:
        for length in (15, 50):
            scores = []
            for first, country in rng.integers([len(table) - length - horizon, 50], size=(100, 2)):
                window = table.iloc[first : first + length + horizon, country].rename("new")
                with suppress(InputError):  # too few of its values can be used
                    origin = window.index[length - 1]
                    result = backtest(ANFISForecaster(horizon), window, origins=[origin])
                    scores.append(result.scores.set_index("model").loc["ANFIS"])
            rows[f"{length} {unit}"] = pd.DataFrame(scores)[["coverage_50", "coverage_95"]].mean()
    return pd.DataFrame(rows).T


def malaysia(python: str | None) -> pd.DataFrame:
    """WIS relative to flat, as a geometric mean over 16 states. Never tune on this one."""
    frame = read_table(fetch("vaccination/vax_state.csv.gz"))[["date", "state", "daily"]]
    rows, measure = {}, "relative_wis_per_series"
    for name, settings, step in [
        ("daily doses", {"horizon": 14}, 30),
        ("weekly doses", {"horizon": 4, "every": "week"}, 4),
    ]:
        options = {"series": "state", "start": "2021-08-28", "step": step}
        result = backtest(ANFISForecaster(**settings), frame, **options)
        rows[name] = summary(result, measure) | {"seasonal": score(result, "seasonal", measure)}
    return pd.DataFrame(rows).T


def speed(python: str | None) -> pd.DataFrame:
    """CPU seconds for the FluSight backtest on one thread. Ours include baselines and scoring."""
    if not python:
        sys.exit("speed needs --statsforecast.")
    revisions, _, origins = flusight_data()
    forecaster = ANFISForecaster(horizon=4)
    backtest(forecaster, revisions, **HUB_COLUMNS, origins=origins[:1])  # compiling is not timed
    started = time.process_time()
    backtest(forecaster, revisions, **HUB_COLUMNS, origins=origins)
    ours = time.process_time() - started
    panels = [
        forecaster.prepare(revisions[revisions["vintage"] <= origin], **HUB_COLUMNS).until(origin)
        for origin in origins
    ]
    seconds = {
        "ANFIS": ours,
        "AutoETS, no season": autoets(python, panels, 4, season=1)[1],
    }
    table = pd.Series(seconds).to_frame("CPU seconds")
    return table.assign(times_ours=table["CPU seconds"] / ours)


def scale(python: str | None) -> pd.DataFrame:
    """Fit and forecast 14 days from simulated series of 1,000 days, each in a fresh process."""
    rows = {}
    for n_series in (300, 1000, 3000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows[f"{n_series:,} series"] = process.submit(fit_many, n_series).result()
    return pd.DataFrame(rows).T


def fit_many(n_series: int) -> dict[str, float]:
    """Time one large fit, and read the process's peak memory."""
    import resource  # not on Windows

    warnings.simplefilter("ignore", AnfisWarning)
    threadpool_limits(1)
    ANFISForecaster(horizon=2).fit(simulate_outbreak(), series="region").predict()
    frame = simulate_outbreak(n_series, 1000)
    started = time.process_time()
    ANFISForecaster(horizon=14).fit(frame, series="region").predict()
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "CPU seconds": seconds,
        "seconds per million rows": seconds / len(frame) * 1e6,
        "peak GB": peak * (1 if sys.platform == "darwin" else 1024) / 1e9,
    }


def jhu_data() -> pd.DataFrame:
    """Return the daily totals of the 50 countries with the most cases."""
    table = pd.read_csv(fetch("cases/time_series_covid19_confirmed_global.csv.gz"))
    totals = table.groupby("Country/Region")[table.columns[4:]].sum().T
    totals.index = pd.to_datetime(totals.index, format="%m/%d/%y")
    return totals[sorted(totals.iloc[-1].nlargest(50).index)]


def flusight_data() -> tuple[pd.DataFrame, dict[str, pd.DataFrame], pd.DatetimeIndex]:
    """Return the revisions, the hub's forecasts, and the origins that have an exact vintage."""
    revisions = read_table(fetch("flusight/revisions.csv.gz"), text=["location"])
    rivals = read_forecasts(fetch(f"flusight/{name}.csv.gz") for name in ("ensemble", "baseline"))
    origins = pd.DatetimeIndex(np.intersect1d(rivals["ensemble"]["origin"], revisions["vintage"]))
    return revisions, rivals, origins


def summary(result: Backtest, measure: str = "relative_wis") -> dict[str, float]:
    """Pick the forecaster's score and coverage."""
    return {
        "origins": len(result.origins),
        "50% cover": score(result, "ANFIS", "coverage_50"),
        "95% cover": score(result, "ANFIS", "coverage_95"),
        "ANFIS": score(result, "ANFIS", measure),
    }


def alone(
    frame: pd.DataFrame, horizon: int, first: int, step: int, python: str | None
) -> dict[str, float]:
    """Backtest one series beside AutoETS, from the origin at which it has `first` values."""
    panel = ANFISForecaster().prepare(frame)
    origins = panel.dates[first - 1 : -1 : step]
    options = {"origins": origins}
    if python:
        options["rivals"] = {
            "AutoETS": autoets(python, map(panel.until, origins), horizon, season=7)[0]
        }
    result = backtest(ANFISForecaster(horizon), frame, **options)
    return summary(result) | {model: score(result, model) for model in ("AutoETS", "seasonal")}


def score(result: Backtest, model: str, measure: str = "relative_wis") -> float:
    """Look up one score, or NaN if the model did not run."""
    return result.scores.set_index("model")[measure].get(model, np.nan)


def autoets(
    python: str, panels: Iterable[Panel], horizon: int, *, season: int
) -> tuple[pd.DataFrame, float]:
    """Return AutoETS's forecasts from each panel, floored at zero, and their CPU seconds."""
    histories, tasks = [], []
    for panel in panels:
        origin = panel.dates[-1]
        dates = panel.period.shift(origin, np.arange(horizon) + 1)
        for name, values in zip(panel.names, interpolated(panel.values), strict=True):
            steps = np.arange(len(values))
            histories.append(pd.DataFrame({"unique_id": len(tasks), "ds": steps, "y": values}))
            tasks.append(pd.DataFrame({"series": name, "origin": origin, "date": dates}))
    with tempfile.TemporaryDirectory() as folder:
        source, destination = Path(folder, "histories.csv"), Path(folder, "forecasts.csv")
        pd.concat(histories).to_csv(source, index=False)
        script = Path(__file__).with_name("autoets.py")
        command = [python, script, source, destination, str(horizon), str(season)]
        seconds = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        forecasts = pd.read_csv(destination).sort_values(["unique_id", "ds"], ignore_index=True)
    quantiles = forecasts.filter(like="q0.").clip(lower=0)
    return pd.concat(tasks, ignore_index=True).join(quantiles), seconds


BENCHMARKS = {
    run.__name__: run for run in (hubs, monthly, single, short, windows, malaysia, speed, scale)
}


def main() -> None:
    """Run the benchmarks that are named on the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="+", choices=BENCHMARKS)
    parser.add_argument("--statsforecast", metavar="PYTHON", help="an interpreter that has it")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", AnfisWarning)
    threadpool_limits(1)
    for name in arguments.names:
        table = BENCHMARKS[name](arguments.statsforecast)
        print(f"{name}: {BENCHMARKS[name].__doc__}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
