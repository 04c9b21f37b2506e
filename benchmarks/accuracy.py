"""Measure the default learner against gradient boosting and a linear model, on one thread.

    python benchmarks/accuracy.py [numbers] [classes] [israel] [--seeds N]
    python benchmarks/accuracy.py --peers .venv-peers/bin/python [--cap SECONDS]

Every figure is a mean over the same five shuffled folds, and over the seeds. Times are processor
seconds for one fit. The tables are printed as Markdown. `speed.py` says how to install the peers.
"""

import argparse
import os
import pickle
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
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
CLASSES: dict[str, Callable[[], Table]] = {
    "Pima": lambda: public("pima-indians-diabetes.csv"),
    "ionosphere": lambda: public("ionosphere.csv"),
    "banknote": lambda: public("banknote_authentication.csv"),
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
}


def timed_fit(model, X, y):
    """Return a fitted copy of the model, and the processor time that it took."""
    start = time.process_time()
    return clone(model).fit(X, y), time.process_time() - start


def size_of(model) -> dict[str, float]:
    """Count an ANFIS's rules, and the clauses and coefficients in each."""
    system = model.system_
    return {
        "rules": system.n_rules,
        "clauses": np.count_nonzero(system.antecedents) / system.n_rules,
        "coefficients": 1 + len(system.columns),
    }


def score_fold(models: dict, X, y, train, test) -> dict[str, float]:
    """Return each model's error on one fold, and what else there is to say of the ANFIS."""
    row, seconds, fitted = {}, {}, {}
    for name, model in models.items():
        fitted[name], seconds[name] = timed_fit(model, X[train], y[train])
        if is_classifier(model):
            row[name] = log_loss(y[test], fitted[name].predict_proba(X[test]))
        else:
            row[name] = root_mean_squared_error(y[test], fitted[name].predict(X[test]))
    if not is_classifier(anfis := fitted["ANFIS"]):
        low, high = anfis.predict_interval(X[test], level=0.9).T
        row["90% covers"] = np.mean((low <= y[test]) & (y[test] <= high))
    return row | size_of(anfis) | {"seconds": seconds["ANFIS"], "boosting's": seconds["boosting"]}


def cross_validate(tables: dict, anfis, boosting, linear, seeds: int) -> None:
    """Print the three models' errors on each table."""
    folds = (StratifiedKFold if is_classifier(anfis) else KFold)(**FOLDS)
    rivals = {"boosting": boosting, "linear": make_pipeline(StandardScaler(), linear)}
    rows = {}
    for name, load in tables.items():
        X, y = load()
        anfis.fit(X[::4], y[::4])  # loads the compiled kernels
        scores = [
            score_fold({"ANFIS": clone(anfis).set_params(random_state=seed)} | rivals, X, y, *fold)
            for seed in range(seeds)
            for fold in folds.split(X, y)
        ]
        rows[name] = pd.DataFrame(scores).mean()
    results = pd.DataFrame(rows).T
    results.insert(3, "ratio", results["ANFIS"] / results["boosting"])
    results["time ratio"] = results.pop("seconds") / results.pop("boosting's")
    show(results)
    means = np.exp(np.log(results[["ANFIS", *rivals]]).mean())
    for rival in rivals:
        print(f"Geometric mean error, as a share of {rival}'s: {means['ANFIS'] / means[rival]:.3f}")


def numbers(seeds: int) -> None:
    """Compare RMSE."""
    ridge = RidgeCV(np.logspace(-3, 4, 15))
    cross_validate(NUMBERS, ANFISRegressor(), HistGradientBoostingRegressor(), ridge, seeds)


def classes(seeds: int) -> None:
    """Compare log loss."""
    logistic = LogisticRegression(max_iter=1000)
    cross_validate(CLASSES, ANFISClassifier(), HistGradientBoostingClassifier(), logistic, seeds)


def israel(seeds: int) -> None:
    """Train on ten days of Israel's tests, score the next week, and time the whole file."""
    path = fetch("patients/corona_tested_individuals_ver_006.english.csv.gz")
    table = pd.read_csv(path, dtype=str, na_values="None").query("corona_result != 'other'")
    dates, y = table.pop("test_date"), table.pop("corona_result") == "positive"
    X, known = table.astype("category"), table["gender"].notna()
    train = known & dates.between("2020-03-22", "2020-03-31")
    test = known & dates.between("2020-04-01", "2020-04-07")
    logistic = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    models = [("ANFIS", ANFISClassifier(random_state=seed)) for seed in range(seeds)]
    models += [("boosting", HistGradientBoostingClassifier(random_state=0)), ("linear", logistic)]
    rows = []
    for name, model in models:
        fitted, _ = timed_fit(model, X[train], y[train])
        risks = fitted.predict_proba(X[test])[:, 1]
        row = {"model": name, "AUC": roc_auc_score(y[test], risks)}
        row |= {"log loss": log_loss(y[test], risks), "whole file, s": timed_fit(model, X, y)[1]}
        rows.append(row | (size_of(fitted) if name == "ANFIS" else {}))
    show(pd.DataFrame(rows).groupby("model", sort=False).mean())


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
    parts = {part.__name__: part for part in (numbers, classes, israel)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--seeds", type=int, default=1, help="how many of the learner's to try")
    parser.add_argument("--peers", metavar="PYTHON", help="run the peers, in this interpreter")
    parser.add_argument("--cap", type=float, default=10, help="processor seconds for a peer's fit")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    warnings.simplefilter("ignore", AnfisWarning)
    with threadpool_limits(1):
        for name in arguments.parts or ([] if arguments.peers else parts):
            parts[name](arguments.seeds)
    if arguments.peers:
        peers(arguments.peers, arguments.cap)


if __name__ == "__main__":
    main()
