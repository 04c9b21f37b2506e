"""Measure time and memory as rows grow. All data are simulated.

Run with ``python benchmarks/scale.py``. It prints a Markdown table.
"""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from anfiskit import ANFISRegressor

SIZES = (10_000, 100_000, 1_000_000, 10_000_000)
_MOST_FOR_BOOSTING = 1_000_000


def seconds(work: Callable, *arguments: object, **options: object) -> float:
    """Time one call."""
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def rows() -> None:
    """Fit and predict Friedman's first function of 8 inputs, with the defaults, on one thread."""
    X_test, y_test = make_friedman1(20_000, n_features=8, noise=1.0, random_state=1)
    ANFISRegressor().fit(X_test[:500], y_test[:500]).predict(X_test)
    print(
        "| rows | fit | predict | peak memory beyond the data | test RMSE | boosting's fit, RMSE |"
    )
    print("|---|---|---|---|---|---|")
    for count in SIZES:
        X, y = make_friedman1(count, n_features=8, noise=1.0, random_state=0)
        model, rival = ANFISRegressor(), HistGradientBoostingRegressor(random_state=0)
        with threadpool_limits(1):
            cells = [f"{seconds(model.fit, X, y):.2f} s", f"{seconds(model.predict, X):.3f} s"]
            tracemalloc.start()  # in a second run, since tracing takes time
            ANFISRegressor().fit(X, y).predict(X)
            cells.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB")
            tracemalloc.stop()
            cells += [f"{np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2)):.3f}", ""]
            if count <= _MOST_FOR_BOOSTING:
                taken = seconds(rival.fit, X, y)
                error = np.sqrt(np.mean((rival.predict(X_test) - y_test) ** 2))
                cells[-1] = f"{taken:.2f} s, {error:.3f}"
        print(f"| {count:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    rows()
