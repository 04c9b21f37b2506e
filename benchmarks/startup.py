"""Time whole commands as a user meets them: the first run, a later one, and a million rows.

Run with ``python benchmarks/startup.py [--against CHECKOUT]``. The unit is one import of NumPy,
pandas, ``sklearn.base`` and Numba, timed in the same run. A first run has an empty cache of
kernels. The tables are simulated and have about 5,000 rows, and everything runs on one thread.
Each checkout predicts with the default model that it fits itself.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from anfiskit import datasets

HERE = Path(__file__).parents[1]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
COMMANDS = {
    "forecast": "forecast outbreak.csv --out out.csv",
    "fit": "fit patients.csv --target outcome --out model.json",
    "predict": "predict model.json patients.csv --out out.csv",
    "compare": "compare patients.csv --target outcome --out out.csv",
}


def seconds(arguments: list[str], folder: str, **environment: str) -> float:
    """Run Python in a folder, and return how long it took."""
    start, environment = time.perf_counter(), os.environ | ONE_THREAD | environment
    line = [sys.executable, *arguments]
    subprocess.run(line, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def write_tables(folder: Path, n_large: int) -> None:
    """Write the tables that the commands read."""
    n_regions = round(5_000 / len(datasets.simulate_outbreak(n_regions=1)))
    datasets.simulate_outbreak(n_regions=n_regions).to_csv(folder / "outbreak.csv", index=False)
    datasets.simulate_patients(n_rows=5_000).to_csv(folder / "patients.csv", index=False)
    if n_large:
        datasets.simulate_patients(n_rows=n_large).to_csv(folder / "large.csv", index=False)


def measure(checkout: Path, folder: str, names: list[str], n_large: int, unit: float) -> None:
    """Print a table of one checkout's times."""

    def run(command: str, cache: str) -> float:
        places = {"PYTHONPATH": str(checkout.resolve() / "src"), "NUMBA_CACHE_DIR": cache}
        return seconds(["-m", "anfiskit", *command.split()], folder, **places)

    print(f"\n{checkout}\n\n| command | first | warm |\n|---|--:|--:|")
    for name in names:
        with tempfile.TemporaryDirectory() as cache:
            first, warm = (run(COMMANDS[name], cache) for _ in range(2))
            print(f"| {name} | {first / unit:.1f} units | {warm / unit:.1f} units |", flush=True)
            for flag in ("", " --explain") if name == "predict" and n_large else ():
                run(COMMANDS[name] + flag, cache)
                large = run(COMMANDS[name].replace("patients", "large") + flag, cache)
                print(f"| predict{flag}, {n_large:,} rows | | {large:.1f} s |", flush=True)


def main() -> None:
    """Measure this checkout, and any other."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the large table, or 0")
    options = parser.parse_args()
    wanted = {*options.only, *["fit"] * ("predict" in options.only)}  # it needs a model
    names = [name for name in COMMANDS if name in wanted]
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder), options.rows * ("predict" in names))
        imports = ["-c", "import numpy, pandas, sklearn.base, numba"]
        unit = min(seconds(imports, folder) for _ in range(3))
        print(f"One unit is {unit:.2f} s.")
        for checkout in filter(None, [HERE, options.against]):
            measure(checkout, folder, names, options.rows, unit)


if __name__ == "__main__":
    main()
