"""Check `validate`, `fit` and `compare` on simulated tables.

python benchmarks/validation.py coverage   how often the 95% intervals hold the truth
python benchmarks/validation.py noise      how often `fit` claims skill on pure noise
python benchmarks/validation.py speed      the commands' times, warm and on one thread
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from anfiskit.validation import measures
from anfiskit.validation.estimates import Sample
from anfiskit.workflows import Selection, fit_table

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def measured(rng, n_patients, visits):
    """Measure a miscalibrated model on patients whose rows share a risk and an outcome's luck."""
    patient = np.repeat(np.arange(n_patients), visits)
    score = 0.8 * rng.normal(size=n_patients)[patient] + 0.6 * rng.normal(size=len(patient)) - 1
    luck, sample = rng.logistic(size=n_patients)[patient], Sample(patient)
    event, risk = luck < score, expit(1.25 * score + 0.5)
    numbers = measures.number_measures(sample, score - luck / 2, 1.25 * score + 0.5)
    return (
        measures.risk_measures(sample, event, risk)
        | measures.decision_measures(sample, event, risk >= 0.3)
        | {f"number {name}": estimate for name, estimate in numbers.items()}
    )


def coverage(repeats=3000):
    """Print the share of cohorts whose interval holds the value of a vast one."""
    rng = np.random.default_rng(0)
    truth, table = measured(rng, 3_000_000, 1), {}
    for n_patients, visits in ((150, 1), (500, 1), (150, 5), (500, 5)):
        found = [measured(rng, n_patients, visits) for _ in range(repeats)]
        table[f"{n_patients} x {visits}"] = {
            name: np.mean([each[name].lower <= true.value <= each[name].upper for each in found])
            for name, true in truth.items()
        }
    print(pd.DataFrame(table).to_string(float_format="{:.1%}".format))


def noise(repeats=40):
    """Print how many tables of noise, and of a weak signal, are said to beat the baseline."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    for n_rows, signal in ((40, 0), (100, 0), (400, 0), (400, 0.8)):
        claims = []
        for k in range(repeats):
            table = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
            y = signal * table["a"] + rng.logistic(size=n_rows)
            table["y"] = y if k % 2 else np.where(y > 0, "yes", "no")
            claims.append(fit_table(table, Selection("y")).beats_baseline)
        print(f"{n_rows} rows, signal {signal}: {sum(claims)} of {repeats}")


def patients(n_rows):
    """Simulate a table with eight numbers, two categories and two targets."""
    rng = np.random.default_rng(n_rows)
    table = pd.DataFrame(rng.normal(size=(n_rows, 8)).round(2), columns=list("abcdefgh"))
    table["sex"], table["ward"] = rng.choice(["F", "M"], n_rows), rng.choice(list("vwxyz"), n_rows)
    score = table["a"] + table["b"].abs() + table["c"] * (table["sex"] == "M") - 2
    table["stay"] = (score + rng.normal(size=n_rows)).round(2)
    return table.assign(died=np.where(rng.logistic(size=n_rows) < score, "yes", "no"))


def speed():
    """Print each command's best time, in seconds and in imports of the libraries beneath it."""

    def seconds(*arguments, runs=2):
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            options = {"cwd": folder, "env": os.environ | ONE_THREAD, "capture_output": True}
            subprocess.run([sys.executable, *arguments], check=True, **options)
            times.append(time.perf_counter() - start)
        return min(times)

    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (5_000, 100_000, 400_000):
            patients(n_rows).to_csv(f"{folder}/{n_rows}.csv", index=False)
        unit = seconds("-c", "import numpy, pandas, sklearn.base, numba", runs=3)
        for line in (
            "fit 5000.csv --target stay --drop died",
            "fit 5000.csv --target died --drop stay --out model.json",
            "predict model.json 100000.csv --out out.csv",
            "validate model.json 100000.csv --out out.csv",
            "validate model.json 400000.csv --out out.csv",
            "compare 5000.csv --target stay --drop died",
            "compare 5000.csv --target died --drop stay",
        ):
            taken = seconds("-m", "anfiskit", *line.split(), runs=1 if "compare" in line else 2)
            print(f"{taken:6.2f} s {taken / unit:5.1f} units  {line}")


if __name__ == "__main__":
    {"coverage": coverage, "noise": noise, "speed": speed}[sys.argv[1]]()
