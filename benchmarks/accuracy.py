"""Measure the default learner's accuracy, stability and speed, on one thread.

    python benchmarks/accuracy.py DATA [tables] [israel] [stability] [speed] [size]
    python benchmarks/accuracy.py DATA --peers .venv-peers/bin/python [--cap SECONDS]

DATA holds tables/NAME.csv.gz, each with its target last; tables/reference.csv, with other models'
errors on the same five folds; and clinical/support2.csv.gz. `speed` needs interpret-core. Times
are processor seconds. The tables are printed as Markdown. `speed.py` says how to install the peers.
"""

import argparse
import os
import pickle
import signal
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from anfiskit import ANFISClassifier, ANFISRegressor
from anfiskit.datasets import fetch
from anfiskit.errors import AnfisWarning

Table = tuple[np.ndarray, np.ndarray]

FOLDS = {"n_splits": 5, "shuffle": True, "random_state": 0}
PEERS = ("EBM", "highfis", "xanfis", "anfis-toolbox", "pyfuzzy-toolbox")


def public(name: str, separator: str = ",") -> Table:
    """Read a file with no header, whose last column is the target."""
    table = pd.read_csv(fetch(f"benchmarks/{name}"), sep=separator, header=None)
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


NUMBERS: dict[str, Callable[[], Table]] = {
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True, scaled=False),
    "Friedman #1 (simulated)": lambda: datasets.make_friedman1(1000, noise=1.0, random_state=0),
    "concrete": lambda: public("concrete.txt", r"\s+"),
    "energy": lambda: public("energy.txt", r"\s+"),
    "power plant": lambda: public("power-plant.txt", r"\s+"),
}
SUPPORT2 = (
    "age sex dzgroup num.co scoma race diabetes dementia ca meanbp wblc hrt resp temp pafi alb "
    "bili crea sod ph glucose bun urine adlsc"
)


def timed_fit(model, X, y):
    """Return a fitted copy of the model, and the processor time that it took."""
    start = time.process_time()
    return clone(model).fit(X, y), time.process_time() - start


def each_table(data: Path):
    """Yield each table's row of reference errors, a default model for it, its inputs and target."""
    for row in pd.read_csv(data / "tables/reference.csv").sort_values(["use", "task"]).itertuples():
        X = pd.read_csv(data / f"tables/{row.table}.csv.gz")
        model = ANFISClassifier() if row.task == "classes" else ANFISRegressor()
        yield row, model, X.iloc[:, :-1], X.iloc[:, -1]


def tables(data: Path) -> None:
    """Compare RMSE or log loss, pooled over five folds, with that of bagged LightGBM."""
    rows = {}
    for row, model, X, y in each_table(data):
        classes, answers, sizes, covered = is_classifier(model), np.empty(len(y)), [], []
        for train, test in (StratifiedKFold if classes else KFold)(**FOLDS).split(X, y):
            sizes.append(model.fit(X.iloc[train], y[train]).system_.n_rules - 1)
            if classes:
                answers[test] = model.predict_proba(X.iloc[test])[:, 1]
            else:
                answers[test] = model.predict(X.iloc[test])
                covered += list(y[test].between(*model.predict_interval(X.iloc[test]).T))
        error = (log_loss if classes else root_mean_squared_error)(y, answers)
        errors = {"anfiskit": error, "linear": row.linear, "EBM": row.ebm, "0.1": row.release_0_1}
        rows[row.use, row.table] = {k: v / row.bagged_lightgbm for k, v in errors.items()} | {
            "error": error,
            "rules": np.mean(sizes),
            "90% covers": np.mean(covered) if covered else np.nan,
        }
    show(results := pd.DataFrame(rows).T)
    logs = np.log(results[list(errors)])
    show(np.exp(pd.concat([logs.groupby(level=0).mean(), logs.mean().to_frame("all").T])))
    print(f"The median model has {results.rules.median():.0f} rules beside its intercept.")


def stability(data: Path) -> None:
    """Count SUPPORT2's patients whose risk moves by over 10 points from one fit to another."""
    table = pd.read_csv(data / "clinical/support2.csv.gz")
    X, y = table[SUPPORT2.split()], table.hospdead
    samples = (y.sample(frac=0.9, random_state=seed) for seed in range(3))
    fits = {
        "five seeds": (ANFISClassifier(random_state=seed).fit(X, y) for seed in range(5)),
        "three samples": (ANFISClassifier().fit(X.loc[some.index], some) for some in samples),
    }
    for name, models in fits.items():
        moved = np.ptp([model.predict_proba(X)[:, 1] for model in models], axis=0)
        print(f"Across {name}, {np.mean(moved > 0.1):.1%} of patients move.")


def speed(data: Path) -> None:
    """Time one fit to each table, against the explainable boosting machine with one bag."""
    from interpret import glassbox

    rows, settings = {}, {"interactions": 10, "max_bins": 256, "max_rounds": 3000}
    for row, model, X, y in each_table(data):
        kind = "Classifier" if is_classifier(model) else "Regressor"
        rival = getattr(glassbox, f"ExplainableBoosting{kind}")(outer_bags=1, n_jobs=1, **settings)
        ours, theirs = (timed_fit(each, X, y)[1] for each in (model, rival))
        rows[row.table] = {"anfiskit, s": ours, "EBM, s": theirs, "times as fast": theirs / ours}
    show(results := pd.DataFrame(rows).T)
    show(results.median().to_frame("median").T)


def size(_: Path) -> None:
    """Time many classes and a million rows, and weigh ten million, all simulated."""
    for count in (2, 10):
        X, y = datasets.make_classification(5000, n_informative=10, n_classes=count, random_state=0)
        print(f"{count} classes: {timed_fit(ANFISClassifier(), X, y)[1]:.2f} s")
    X, y = datasets.make_friedman1(1_000_000, noise=1.0, random_state=0)
    for model in (ANFISRegressor(), HistGradientBoostingRegressor()):
        print(f"A million rows, {type(model).__name__}: {timed_fit(model, X, y)[1]:.2f} s")
    X, y = datasets.make_friedman1(10_000_000, noise=1.0, random_state=0)
    tracemalloc.start()
    ANFISRegressor().fit(X, y)
    print(f"Ten million rows: {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB beyond the data")
    tracemalloc.stop()


def israel(_: Path) -> None:
    """Train on ten days of Israel's tests, score the next week, and time the whole file."""
    path = fetch("patients/corona_tested_individuals_ver_006.english.csv.gz")
    table = pd.read_csv(path, dtype=str, na_values="None").query("corona_result != 'other'")
    dates, y = table.pop("test_date"), table.pop("corona_result") == "positive"
    X, known = table.astype("category"), table["gender"].notna()
    train = known & dates.between("2020-03-22", "2020-03-31")
    test = known & dates.between("2020-04-01", "2020-04-07")
    logistic = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    boosting, rows = HistGradientBoostingClassifier(random_state=0), {}
    for name, model in {
        "ANFIS": ANFISClassifier(),
        "boosting": boosting,
        "linear": logistic,
    }.items():
        fitted, _ = timed_fit(model, X[train], y[train])
        risks = fitted.predict_proba(X[test])[:, 1]
        rows[name] = {"AUC": roc_auc_score(y[test], risks), "log loss": log_loss(y[test], risks)}
        rows[name]["whole file, s"] = timed_fit(model, X, y)[1]
    show(pd.DataFrame(rows).T)


def peers(python: str, cap: float) -> None:
    """Compare the RMSE of other packages, each table and package in a process of its own."""
    script = Path(__file__).with_name("accuracy_peers.py")
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

    def cell(peer: str, X, y) -> str:
        folds = [(train.tolist(), test.tolist()) for train, test in KFold(**FOLDS).split(X)]
        table = pickle.dumps((X.tolist(), y.tolist(), folds))  # lists suit any version of NumPy
        command = [python, script, peer, str(cap)]
        done = subprocess.run(command, input=table, env=one_thread, capture_output=True)
        if done.returncode == -signal.SIGPROF:
            return f"over {cap:g} s"
        if done.returncode:
            print(f"{peer} ended with {done.returncode}: {done.stderr[-300:]!r}", file=sys.stderr)
            return "crashed"
        return done.stdout.decode().strip()

    show(pd.DataFrame(columns=PEERS))
    for name, load in NUMBERS.items():
        print(f"| {name} | " + " | ".join(cell(peer, *load()) for peer in PEERS) + " |", flush=True)


def show(results: pd.DataFrame) -> None:
    """Print a table as Markdown."""
    print("\n| | " + " | ".join(results.columns) + " |\n|---" + "|--:" * results.shape[1] + "|")
    for name, row in results.iterrows():
        cells = ("" if np.isnan(value) else f"{value:.4g}" for value in row)
        print(f"| {name} | " + " | ".join(cells) + " |")


def main() -> None:
    """Run the parts that the command line names, or all."""
    parts = {part.__name__: part for part in (tables, israel, stability, speed, size)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of tables")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--peers", metavar="PYTHON", help="run the peers, in this interpreter")
    parser.add_argument("--cap", type=float, default=10, help="processor seconds for a peer's fit")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    warnings.simplefilter("ignore", AnfisWarning)
    with threadpool_limits(1):
        for name in arguments.parts or ([] if arguments.peers else parts):
            parts[name](arguments.data)
    if arguments.peers:
        peers(arguments.peers, arguments.cap)


if __name__ == "__main__":
    main()
