"""Time `read_table` against `pandas.read_csv` on clean, simulated files of a million rows.

Run with ``python benchmarks/reading.py``. Each figure is the least processor time of five runs.
"""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from anfiskit import read_table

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


def main() -> None:
    """Print a row for each table."""
    print("| columns | pandas.read_csv | read_table | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table in simulated_tables().items():
            table.to_csv(path, index=False, encoding="utf-8")
            theirs, ours = (
                min(timeit.repeat(partial(read, path), timer=time.process_time, number=1))
                for read in (pd.read_csv, read_table)
            )
            print(f"| {name} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
