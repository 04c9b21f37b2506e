"""Print the figures of docs/optimisers.md.

python benchmarks/optimisers.py [functions] [overhead] [search] [paper] [wide]
"""

import sys
import time
from itertools import product

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.model_selection import GridSearchCV, KFold

from anfiskit import ANFISRegressor, StructureSearch
from anfiskit.optimize import OPTIMIZERS, minimize

SEEDS = range(11)
EVALUATIONS = 15_000
# Where the optimum lies, as a share of the way from the middle of the box to its side.
SHIFT = np.linspace(-0.6, 0.6, 10)


def sphere(z):
    """Score rows by their squared length."""
    return np.sum(z**2, axis=1)


def rosenbrock(z):
    """Score rows in a curved valley, whose lowest point is moved to the origin."""
    x = z + 1
    return np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + z[:, :-1] ** 2, axis=1)


def rastrigin(z):
    """Score rows in a bowl with a pit at every whole point."""
    return np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z), axis=1)


PROBLEMS = {
    "shifted sphere": (sphere, 100, SHIFT),
    "shifted Rosenbrock": (rosenbrock, 30, SHIFT),
    "shifted Rastrigin": (rastrigin, 5.12, SHIFT),
    "sphere at the origin": (sphere, 100, 0),
}


def median_best(method, function, reach, shift):
    """Return the median, over the seeds, of the best score found."""
    results = [
        minimize(
            lambda X: function(X - reach * shift),
            [(-reach, reach)] * len(SHIFT),
            method,
            max_evals=EVALUATIONS,
            seed=seed,
            vectorized=True,
        )
        for seed in SEEDS
    ]
    return np.median([result.fun for result in results])


def functions():
    """Print each optimiser's median on each test function."""
    print("| optimiser |", " | ".join(PROBLEMS), "|")
    print("|---|" + "--:|" * len(PROBLEMS))
    for method in OPTIMIZERS:
        medians = [median_best(method, *problem) for problem in PROBLEMS.values()]
        cells = [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in medians]
        print(f"| `{method}` |", " | ".join(cells), "|")


def overhead():
    """Print what 100 generations of 25 points in 50 dimensions cost with a free objective."""
    bounds = np.tile([-1.0, 1.0], (50, 1))
    for method in OPTIMIZERS:
        seconds = []
        for seed in SEEDS:
            started = time.process_time()
            minimize(lambda X: X[:, 0], bounds, method, max_evals=2525, seed=seed, vectorized=True)
            seconds.append(time.process_time() - started)
        print(f"{method}: {1e3 * np.median(seconds):.1f} ms")


def search():
    """Compare the search with exhaustive search, where inputs need 4, 2, 1 and 1 terms."""
    rng = np.random.default_rng(0)
    X = rng.random((300, 4))
    model = ANFISRegressor(partition="grid", n_terms=(4, 2, 1, 1), order=0, max_iter=0, alpha=1e-3)
    wave = np.cos(3 * np.pi * X[:, 0]) * (2 * X[:, 1] - 0.5)
    y = model.fit(X, wave).predict(X) + rng.normal(0, 0.1, len(X))

    every, folds = list(product(range(1, 6), repeat=4)), KFold(5)
    best = GridSearchCV(model, {"n_terms": every}, cv=folds, scoring="neg_root_mean_squared_error")
    print(f"exhaustive search of {len(every)}:", best.fit(X, y).best_params_)
    searches = [
        StructureSearch(model, cv=folds, max_rules=625, random_state=seed).fit(X, y)
        for seed in SEEDS
    ]
    agreed = sum(found.best_params_ == best.best_params_ for found in searches)
    trained = np.median([len(found.cv_results_["n_rules"]) for found in searches])
    print(f"BBO agrees for {agreed} of {len(SEEDS)} seeds, and trains a median of {trained:.0f}")


def paper():
    """Time the setting of Hsu et al. (2023) on a simulated table of its size."""
    rng = np.random.default_rng(0)
    X = rng.integers([1, 1, 1, 49], [5, 3, 15, 859], (86, 4), endpoint=True).astype(float)
    y = X[:, 3] * (0.6 + 0.4 * np.sin(X[:, 2] * np.pi / 15)) + rng.normal(0, 40, len(X))
    model = ANFISRegressor.matlab(membership="trapezoid", max_iter=100)
    # The default budget for so few rows would rule out the 81 rules that the paper chose.
    timed(StructureSearch(model, population=10, max_iter=500, max_rules=128), X, y)


def wide():
    """Time the default search on scikit-learn's diabetes table, of 442 rows and 10 inputs."""
    timed(StructureSearch(), *load_diabetes(return_X_y=True))


def timed(structure_search, X, y):
    """Print what a search costs, once the compiled kernels are loaded."""
    clone(structure_search).set_params(max_iter=0).fit(X, y)
    started = time.process_time()
    found = structure_search.fit(X, y)
    seconds, trained = time.process_time() - started, len(found.cv_results_["n_rules"])
    print(f"{seconds:.1f} s of CPU, {trained} structures trained, {found.best_params_}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (functions, overhead, search, paper, wide)}
    for name in sys.argv[1:] or parts:
        parts[name]()
