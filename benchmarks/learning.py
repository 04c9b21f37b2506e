"""Compare grown with additive rules on precise functions, and measure what intervals cover.

Run it as ``python benchmarks/learning.py``. All data are simulated. It prints Markdown tables.
"""

import warnings

import numpy as np
from sklearn.metrics import root_mean_squared_error

from anfiskit import ANFISRegressor
from anfiskit.errors import AnfisWarning

# Each function's number of inputs, which are uniform from 0 to 1.
FUNCTIONS = {
    "a product and a wave": (4, lambda x: x[0] * x[1] + np.sin(4 * x[2])),
    "a ratio": (3, lambda x: (1 + x[0]) * x[1] / (0.5 + x[2])),
    "a ridge": (3, lambda x: np.tanh(3 * (x[0] - x[1]) + x[2])),
    "a hill": (2, lambda x: np.exp(-8 * ((x[0] - 0.4) ** 2 + (x[1] - 0.6) ** 2))),
    "a distance": (4, lambda x: np.hypot(x[0] - x[1], x[2] - x[3])),
}
# The noise's standard deviation, about a mean of 1 + 4 x[0].
NOISES = {
    "even": lambda x: np.full(len(x[0]), 0.3),
    "grows with another input": lambda x: 0.05 + 0.5 * x[1],
    "grows with the mean": lambda x: 0.1 * (1 + 4 * x[0]),
}


def grown_beside_additive(seeds: int = 3) -> None:
    """Train on 1,000 rows whose noise is 1% of the function's spread."""
    print("| test RMSE, in % of the spread | additive | grown |\n|---|--:|--:|")
    for name, (n_inputs, function) in FUNCTIONS.items():
        errors = []
        for rng in map(np.random.default_rng, range(seeds)):
            X = rng.random((4000, n_inputs))
            y = function(X.T) / function(X.T).std() + 0.01 * rng.normal(size=len(X))
            models = [ANFISRegressor(partition=p) for p in ("additive", "grown")]
            answers = [model.fit(X[:1000], y[:1000]).predict(X[1000:]) for model in models]
            errors.append([100 * root_mean_squared_error(y[1000:], own) for own in answers])
        print("| {} | {:.1f} | {:.1f} |".format(name, *np.mean(errors, axis=0)))


def coverage(seeds: int = 20) -> None:
    """Count the new rows within 90% intervals: all, and the quietest and noisiest fifths."""
    print("| noise | rows | all | quietest fifth | noisiest fifth |\n|---|--:|--:|--:|--:|")
    for name, noise in NOISES.items():
        for n_rows in (100, 300, 2000):
            shares = []
            for rng in map(np.random.default_rng, range(seeds)):
                X = rng.random((n_rows + 5000, 4))
                y = 1 + 4 * X[:, 0] + noise(X.T) * rng.normal(size=len(X))
                model, new = ANFISRegressor().fit(X[:n_rows], y[:n_rows]), slice(n_rows, None)
                low, high = model.predict_interval(X[new]).T
                inside = ((low <= y[new]) & (y[new] <= high))[noise(X[new].T).argsort()]
                shares.append([inside.mean(), inside[:1000].mean(), inside[-1000:].mean()])
            cells = " | ".join(f"{share:.0%}" for share in np.mean(shares, axis=0))
            print(f"| {name} | {n_rows:,} | {cells} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", AnfisWarning)
    grown_beside_additive()
    print()
    coverage()
