"""Time every learner at several sizes, on simulated tables that no default was developed on.

Run with ``python benchmarks/sweep.py [ROWS ...]``. It prints seconds of processor time, on one
thread, as a Markdown table.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from anfiskit import ANFISClassifier, ANFISRegressor, load, save
from anfiskit.fuzzy import SHAPES

SIZES = (100, 10_000, 1_000_000)
Job = tuple[str, Callable[[], object]]


def table(n_rows: int, n_inputs: int, *, messy: bool = False) -> tuple[pd.DataFrame, pd.Series]:
    """Simulate skewed inputs and a target with a bend, a step and an interaction."""
    rng = np.random.default_rng(n_inputs)
    X = pd.DataFrame(rng.gamma(3, 1, (n_rows, n_inputs)).round(3)).add_prefix("x")
    y = np.sqrt(X.x0) * X.x1 + 2 * (X.x2 > 3) + np.sin(X.x3) + rng.normal(0, 0.5, n_rows)
    if messy:
        X = X.mask(rng.random(X.shape) < 0.1)
        X["ward"] = rng.choice(list("ABCDEFGHIJKL"), n_rows)
        y += 2 * X.ward.isin(["B", "E"])
    return X, y.rename("y")


def fits(n_rows: int) -> Iterator[Job]:
    """Yield fits in Python: the defaults on several kinds of table, then each setting."""
    X, y = table(n_rows, 4)
    wide, messy = table(n_rows, 30), table(n_rows, 8, messy=True)
    yield "default, 4 inputs", partial(ANFISRegressor().fit, X, y)
    yield "default, 30 inputs", partial(ANFISRegressor().fit, *wide)
    yield "default, gaps and a category", partial(ANFISRegressor().fit, *messy)
    for count in (2, 10):
        labels = pd.qcut(messy[1], count, labels=False)
        yield f"default, {count} classes", partial(ANFISClassifier().fit, messy[0], labels)
    for partition in ("grid", "kmeans", "fcm", "subtractive"):
        yield f"`{partition}`", partial(ANFISRegressor(partition=partition).fit, X, y)
    grid = partial(ANFISRegressor, partition="grid", max_iter=10)
    for solver in ("hybrid", "lm", "lbfgs"):
        yield f"`{solver}`, 10 iterations", partial(grid(solver=solver).fit, X, y)
    for search in ("premise", "all"):
        swarm = grid(solver="rsa", search=search, max_iter=2)
        yield f"`rsa`, 50 candidates, `{search}`", partial(swarm.fit, X, y)
    classes = ANFISClassifier(partition="grid", solver="hybrid", max_iter=10)
    yield "`hybrid`, 3 classes", partial(classes.fit, X, pd.qcut(y, 3, labels=False))
    for shape in SHAPES:
        yield f"`hybrid`, {shape}", partial(grid(solver="hybrid", membership=shape).fit, X, y)


def uses(n_rows: int, folder: Path) -> Iterator[Job]:
    """Yield what is done with a model."""
    X, y = table(n_rows, 8, messy=True)
    model = ANFISRegressor().fit(X[:5000], y[:5000])
    model_file = folder / "m.json"
    yield "`predict`", partial(model.predict, X)
    yield "`predict_interval`", partial(model.predict_interval, X)
    yield "`explain`, with the effects", lambda: model.explain(X).effects
    yield "`check`, with the rows", partial(model.system_.check, X)
    yield "`save` and `load`", lambda: (save(model, model_file), load(model_file))
    yield "tuning that model", partial(ANFISRegressor(partition=model.system_).fit, X, y)


def measure(n_rows: int) -> dict[str, float]:
    """Run every job once."""
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for jobs in (fits(n_rows), uses(n_rows, Path(folder))):
            for name, job in jobs:
                start = time.process_time()
                job()
                seconds[name] = time.process_time() - start
                print(f"{n_rows:,} rows, {name}: {seconds[name]:.3f} s", file=sys.stderr)
    return seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    with threadpool_limits(1):
        names = measure(150)  # which also does the imports and any compiling
        results = [measure(size) for size in sizes]
    print("| | " + " | ".join(f"{size:,} rows" for size in sizes) + " |")
    print("|---|" + "--:|" * len(sizes))
    for name in names:
        cells = (f"{float(f'{found[name]:.2g}'):g}" for found in results)
        print(f"| {name} | {' | '.join(cells)} |")
