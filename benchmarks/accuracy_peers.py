"""Cross-validate one peer with its defaults, in the peers' environment. `accuracy.py` runs this.

The table comes pickled on standard input, and the mean RMSE goes to standard output. The limits
on time and memory need Linux.
"""

import contextlib
import pickle
import resource
import signal
import sys
from importlib import import_module

import numpy as np
from sklearn.preprocessing import StandardScaler

# Each peer's module and class, and what is given to it beyond its defaults.
PEERS = {
    "EBM": ("interpret.glassbox", "ExplainableBoostingRegressor", {"outer_bags": 1, "n_jobs": 1}),
    "highfis": ("highfis", "TSKRegressor", {"random_state": 0}),
    "xanfis": ("xanfis", "AnfisRegressor", {}),
    "anfis-toolbox": ("anfis_toolbox", "ANFISRegressor", {"random_state": 0}),
    "pyfuzzy-toolbox": ("fuzzy_systems.learning", "ANFIS", {"n_mfs": 2}),  # it has no default
}
GIGABYTES = 4


def fold_error(peer: str, X, y, train, test, seconds: float) -> float:
    """Return one fold's RMSE. Peers get standardised data, since most do not scale it."""
    module, name, settings = PEERS[peer]
    if peer == "pyfuzzy-toolbox":
        settings = settings | {"n_inputs": X.shape[1]}
        np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
    make = getattr(import_module(module), name)
    X, mean, spread = StandardScaler().fit(X[train]).transform(X), y[train].mean(), y[train].std()
    signal.setitimer(signal.ITIMER_PROF, seconds)  # ends the process, even in compiled code
    model = make(**settings)
    model.fit(X[train], (y[train] - mean) / spread)
    signal.setitimer(signal.ITIMER_PROF, 0)
    errors = mean + spread * np.ravel(model.predict(X[test])) - y[test]
    return float(np.sqrt(np.mean(errors**2)))


def main(peer: str, seconds: float) -> str:
    """Return the text of a table's cell."""
    X, y, folds = pickle.load(sys.stdin.buffer)
    X, y = np.array(X), np.array(y)
    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES << 30,) * 2)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return f"{np.mean([fold_error(peer, X, y, *fold, seconds) for fold in folds]):.4g}"
    except MemoryError:
        return f"over {GIGABYTES} GB"


if __name__ == "__main__":
    print(main(sys.argv[1], float(sys.argv[2])))
