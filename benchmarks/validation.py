"""Check `validate` and `fit` on simulated tables.

python benchmarks/validation.py coverage   how often the 95% intervals hold the truth
python benchmarks/validation.py noise      how often `fit` claims skill on pure noise
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from anfiskit.validation import measures
from anfiskit.validation.estimates import Sample
from anfiskit.workflows import Selection, fit_table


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


if __name__ == "__main__":
    {"coverage": coverage, "noise": noise}[sys.argv[1]]()
