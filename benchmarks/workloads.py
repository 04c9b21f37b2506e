"""The jobs on which ANFIS packages are timed. All their data are simulated."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Workload:
    """A first-order Sugeno model on a full grid, the size of its data, and its training."""

    n_train: int
    n_test: int
    n_inputs: int
    n_terms: int
    iterations: int
    shape: str = "gaussian"
    search: str = ""  # for a swarm of 25: "all" or "premise"

    @property
    def n_rules(self) -> int:
        """The size of the grid."""
        return self.n_terms**self.n_inputs

    @property
    def is_underdetermined(self) -> bool:
        """Whether coefficients outnumber rows, which calls for a stronger ridge."""
        return self.n_rules * (self.n_inputs + 1) > self.n_train


SWARM = 25
WORKLOADS = {
    "mackey_glass": Workload(500, 500, 4, n_terms=2, iterations=500, shape="bell"),
    "small": Workload(86, 22, 4, n_terms=3, iterations=100),
    "large": Workload(20_000, 5_000, 5, n_terms=2, iterations=10),
    "swarm_all": Workload(200, 100, 3, n_terms=2, iterations=100, search="all"),
    "swarm_premise": Workload(200, 100, 3, n_terms=2, iterations=100, search="premise"),
    "predict_batch": Workload(2_000, 1_000_000, 4, n_terms=3, iterations=2),
    "predict_one": Workload(2_000, 2_000, 4, n_terms=3, iterations=2),
}


def data_for(name: str, seed: int) -> tuple[np.ndarray, ...]:
    """Return the training inputs and targets, then the test ones."""
    job = WORKLOADS[name]
    count = job.n_train + job.n_test
    if name == "mackey_glass":
        windows = np.lib.stride_tricks.sliding_window_view(mackey_glass(1124)[100:], 25)
        X, y = windows[:, :24:6].copy(), windows[:, 24].copy()
    elif name == "large":
        from sklearn.datasets import make_friedman1

        X, y = make_friedman1(count, n_features=job.n_inputs, noise=1.0, random_state=seed)
    else:
        X = np.random.default_rng([seed, 0]).random((count, job.n_inputs))
        noise = np.random.default_rng([seed, 1]).normal(0, 0.05, count)
        y = X[:, 1] * np.sin(np.pi * X[:, 0]) + (X[:, 2:] ** 2).sum(axis=1) + noise
    return X[: job.n_train], y[: job.n_train], X[job.n_train :], y[job.n_train :]


def mackey_glass(length: int, delay: int = 17, substeps: int = 10) -> np.ndarray:
    """Integrate the Mackey-Glass equation by Runge-Kutta, from 1.2 with zeros before it."""
    path, h, lag = np.zeros(length * substeps), 1 / substeps, delay * substeps
    path[0] = 1.2
    for i in range(len(path) - 1):
        before, after = path[i - lag : i - lag + 2] if i >= lag else (0.0, 0.0)
        rate = change = 0.0
        for ahead, weight in ((0, 1), (0.5, 2), (0.5, 2), (1, 1)):
            delayed = before + ahead * (after - before)
            rate = 0.2 * delayed / (1 + delayed**10) - 0.1 * (path[i] + ahead * h * rate)
            change += weight * rate
        path[i + 1] = path[i] + h * change / 6
    return path[::substeps]
