"""Score the forecaster on ten weekly panels, as WIS relative to the flat baseline's.

    python benchmarks/panels.py check
    python benchmarks/panels.py develop --weeks 26

A panel that the general rules were learned from is scored with rules rebuilt without it. Data come
through anfiskit.datasets, so set ANFISKIT_DATA.
"""

import argparse
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import general_rules
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from anfiskit import ANFISForecaster, read_table
from anfiskit.datasets import fetch
from anfiskit.errors import AnfisWarning
from anfiskit.forecasting import Panel, general
from anfiskit.forecasting.baselines import naive_quantiles
from anfiskit.forecasting.scoring import HUB_LEVELS, covers, weighted_interval_score
from anfiskit.tables.series.panel import TooShortError, with_length

# The first origin, the weeks between origins, and their number.
PANELS = {
    "check": {
        "rsv_visits": ("2023-10-07", 7, 21),
        "metro_flu": ("2023-10-07", 7, 13),
        "europe_ili": ("2023-09-03", 7, 22),
    },
    "develop": {
        "flu": ("2022-10-15", 5, 27),
        "rsv_admissions": ("2025-02-01", 4, 20),
        "germany_flu": ("2022-09-04", 7, 28),
        "us_ili": ("2022-07-02", 9, 17),
        "chickenpox": ("2008-01-07", 15, 25),
        "dengue": ("2018-01-07", 13, 24),
        "covid_cases": ("2020-07-25", 7, 19),
    },
}
HORIZON, LEVELS = 4, np.array(HUB_LEVELS)
N_PATHS = 400


def tasks(panel: Panel, origin: int, weeks: int | None) -> pd.DataFrame:
    """Score the series that have a value at an origin, and eight in all. Flat sees all the past."""
    known = panel.until(panel.dates[origin])
    present = np.isfinite(known.values)
    known = known.select(present[:, -1] & (present.sum(axis=1) >= 8))
    given = known.since(max(origin + 1 - weeks, 0)) if weeks else known
    forecaster = ANFISForecaster(HORIZON).fit(given)
    names = forecaster.series_
    ours = forecaster.predict(quantiles=LEVELS).filter(like="q0.")
    flat = naive_quantiles(known.select(np.isin(known.names, names)), "flat", HORIZON, LEVELS)
    truth = with_length(panel.values[np.isin(panel.names, names), origin + 1 :], HORIZON)
    actual = truth.ravel()
    table = {
        "series": np.repeat(names, HORIZON),
        "wis": weighted_interval_score(actual, ours, LEVELS),
        "flat": weighted_interval_score(actual, flat.reshape(ours.shape), LEVELS),
        "50%": covers(actual, ours["q0.25"], ours["q0.75"]),
        "95%": covers(actual, ours["q0.025"], ours["q0.975"]),
    }
    # Sums of paths: each series over the four weeks, and each week over the series.
    paths = forecaster.sample(N_PATHS)["value"].to_numpy().reshape(len(names), HORIZON, N_PATHS)
    parts = (np.array(names) != panel.total) & np.isfinite(truth).all(axis=1)
    sums = {
        "4 weeks": (truth.sum(axis=1).repeat(HORIZON), paths.sum(axis=1).repeat(HORIZON, axis=0)),
        "all series": (
            np.tile(truth[parts].sum(axis=0), len(names)),
            np.tile(paths[parts].sum(axis=0), (len(names), 1)),
        ),
    }
    for name, (outcome, summed) in sums.items():
        for width in (50, 95):
            ends = np.percentile(summed, [50 - width / 2, 50 + width / 2], axis=1)
            table[f"{name}, {width}%"] = covers(outcome, *ends)
    return pd.DataFrame(table).dropna(subset="wis")


def score(name: str, first: str, step: int, count: int, weeks: int | None) -> pd.Series:
    """Return the geometric mean of the series' relative WIS, and the intervals' coverage."""
    table = read_table(fetch(f"panels/{name}.csv.gz"), text=["series"])
    panel = ANFISForecaster(cumulative=False, absent="missing").prepare(table, series="series")
    scored = []
    for origin in panel.dates.get_loc(first) + step * np.arange(count):
        with suppress(TooShortError):
            scored.append(tasks(panel, origin, weeks))
    scores = pd.concat(scored)
    sums = scores.groupby("series")[["wis", "flat"]].sum().query("flat > 0")
    relative = np.exp(np.log(sums["wis"] / sums["flat"]).mean())
    return pd.concat([pd.Series({"relative WIS": relative}), scores.filter(like="%").mean()])


def main() -> None:
    """Score the groups of panels that are named on the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="+", choices=PANELS)
    parser.add_argument("--weeks", type=int, help="give the forecaster only so much history")
    parser.add_argument("--only", nargs="+", metavar="PANEL")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", AnfisWarning)
    threadpool_limits(1)
    rows = {}
    for name, origins in (item for group in arguments.groups for item in PANELS[group].items()):
        if name not in (arguments.only or [name]):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = general.FOLDER
            if name in general_rules.OUTBREAKS and pd.Timestamp(origins[0]) < general.LEARNED_UNTIL:
                general_rules.build(folder := Path(scratch), without=[name])
            with patch.object(general, "FOLDER", folder):
                rows[name] = score(name, *origins, arguments.weeks)
    table = pd.DataFrame(rows).T
    means = table.mean()
    table.loc["mean"] = means.mask(means.index == "relative WIS", np.exp(np.log(table).mean()))
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
