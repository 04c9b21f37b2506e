"""Time `anfiskit predict` on a simulated file of a million rows, with and without --explain.

Run with ``python benchmarks/predicting.py [--against CHECKOUT]``. Each checkout scores with the
default model that it fits itself. A time is one whole command, with its start-up, on a warm cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from anfiskit import datasets


def seconds(checkout: Path, folder: str, command: str) -> float:
    """Run a command of a checkout's anfiskit, and return how long it took."""
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    start = time.perf_counter()
    line = [sys.executable, "-m", "anfiskit", *command.split()]
    subprocess.run(line, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    """Print a row for each checkout."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    patients = datasets.simulate_patients(n_rows=options.rows)
    print("| checkout | start-up | predict | with --explain |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in {"few": 10, "train": 2_000, "all": options.rows}.items():
            patients[:rows].to_csv(Path(folder, f"{name}.csv"), index=False)
        for checkout in filter(None, [Path(__file__).parents[1], options.against]):
            seconds(checkout, folder, "fit train.csv --target outcome --cv 2 --out m.json")
            jobs = ["few.csv --explain", "few.csv", "all.csv", "all.csv --explain"]
            _, *times = (seconds(checkout, folder, f"predict m.json {j} --out o.csv") for j in jobs)
            print(f"| {checkout} | {' | '.join(f'{each:.1f} s' for each in times)} |")


if __name__ == "__main__":
    main()
