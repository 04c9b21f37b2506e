"""Time `read_table` against `pandas.read_csv`, or against another checkout of anfiskit.

``python benchmarks/reading.py`` reads clean, simulated files of a million rows. With
``--against CHECKOUT`` that checkout reads them too, and its tables must be the same. With
``--data FOLDER`` the folder's tables are read as well. A time is the least processor time of a
few runs.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from anfiskit import InputError, read_table

SUFFIXES = (".csv", ".tsv", ".dat", ".txt", ".gz", ".xlsx", ".parquet")
N_ROWS = 1_000_000


def simulated_tables() -> dict[str, pd.DataFrame]:
    """Make tables of the usual kinds."""
    random = np.random.default_rng(0)
    surveillance = {
        "date": np.datetime64("2020-01-01") + random.integers(1000, size=N_ROWS).astype("m8[D]"),
        "place": random.choice(["Ohio", "São Paulo", "Utah"], N_ROWS),
        "cases": random.integers(10_000, size=N_ROWS),
        "rate": np.where(random.random(N_ROWS) < 0.1, np.nan, random.random(N_ROWS).round(3)),
    }
    return {
        "6 decimals": pd.DataFrame(random.normal(size=(N_ROWS, 6)).round(5)).add_prefix("x"),
        "6 integers": pd.DataFrame(random.integers(100, size=(N_ROWS, 6))).add_prefix("x"),
        "date, place, count, rate": pd.DataFrame(surveillance),
    }


def timed(read: Callable[[Path], pd.DataFrame], path: Path, runs: int) -> tuple[object, float]:
    """Return a file's table, or None if it is refused, and the seconds that it takes."""
    try:
        table = read(path)
    except InputError:
        return None, 0.0
    table.attrs = {}
    seconds = timeit.repeat(partial(read, path), timer=time.process_time, number=1, repeat=runs)
    return table, min(seconds, default=0.0)


def read_by(checkout: Path, paths: list[Path], runs: int) -> list[tuple[object, float]]:
    """Time the files in a process that imports anfiskit from a checkout."""
    command = [sys.executable, __file__, "--runs", str(runs), "--only", *map(str, paths)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return pickle.loads(subprocess.check_output(command, env=environment))


def is_same(ours: object, theirs: object) -> bool:
    """Compare two tables, or two refusals."""
    return ours is theirs or (isinstance(ours, pd.DataFrame) and ours.equals(theirs))


def main() -> None:
    """Print a row for each simulated table, and one for the folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--skip", default="", metavar="GLOB", help="names to leave out of it")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", type=Path, nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.only:
        pickle.dump([timed(read_table, p, options.runs) for p in options.only], sys.stdout.buffer)
        return
    print(f"| files | {options.against or 'pandas.read_csv'} | read_table | ratio |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        groups = {}
        for name, table in simulated_tables().items():
            groups[name] = [Path(folder) / f"{len(groups)}.csv"]
            table.to_csv(groups[name][0], index=False, encoding="utf-8")
        if options.data and options.against:
            found = (path for path in options.data.rglob("*") if path.suffix in SUFFIXES)
            paths = sorted(path for path in found if not fnmatch(path.name, options.skip))
            groups[f"{len(paths)} files of the folder"] = paths
        for name, paths in groups.items():
            ours = read_by(Path(__file__).parents[1], paths, options.runs)
            if options.against:
                theirs = read_by(options.against, paths, options.runs)
                for path, (table, _), (other, _) in zip(paths, ours, theirs, strict=True):
                    if not is_same(table, other):
                        print(f"{path.name} gives another table.", file=sys.stderr)
            else:
                theirs = [timed(pd.read_csv, path, options.runs) for path in paths]
            before, now = (sum(seconds for _, seconds in side) for side in (theirs, ours))
            print(f"| {name} | {before:.2f} s | {now:.2f} s | {now / before:.2f} |")


if __name__ == "__main__":
    main()
