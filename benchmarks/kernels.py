"""Set the kernels' rates beside this machine's limits for one core.

Run with ``python benchmarks/kernels.py``. Only the arithmetic that the formulas need is counted.
"""

import timeit
from collections.abc import Callable

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from anfiskit import ANFISRegressor
from anfiskit.learning import Problem
from anfiskit.learning.grid import grid
from anfiskit.learning.network import Network

N_ROWS = 200_000
_GAUSSIAN = 40  # operations for one membership, most of them in its exponential


def least_time(work: Callable) -> float:
    """Return the seconds of the best of ten runs."""
    return min(timeit.repeat(work, number=1, repeat=10))


@numba.njit(fastmath={"contract"})
def multiply_and_add(x, repeats):
    """Do 64 operations on each value, in four chains that need not wait for each other."""
    for _ in range(repeats):
        for i in range(x.size):
            a, b, c, d = x[i], 0.1, 0.2, 0.3
            for _ in range(7):
                a, b, c, d = a * x[i] + 0.1, b * x[i] + 0.2, c * x[i] + 0.3, d * x[i] + 0.4
            x[i] = (((a * 0.1 + b) * 0.1 + c) * 0.1 + d) * 0.1 + 0.1


def passes() -> dict[str, tuple[float, int]]:
    """Return each kernel's seconds and its operations for one row."""
    X = np.random.default_rng(0).random((N_ROWS, 5))
    y, four = X.sum(axis=1), X[:, :4].copy()
    system = (
        ANFISRegressor.matlab(n_terms=3, membership="gaussian").fit(four[:999], y[:999]).system_
    )
    problem, skeleton = grid(Problem.build(X, y, names="abcde", outputs="y"), 2, ["gaussian"] * 5)
    network = Network(problem, skeleton)
    numbers = problem.rows, network.parameters[None], np.zeros((1, *network.shape))
    # Terms, running products, then for each rule its conclusion and its part in the average.
    forward = 10 * _GAUSSIAN + 60 + 32 * (10 + 3)
    return {
        "inference, 81 rules": (
            least_time(lambda: system.predict(four)),
            12 * _GAUSSIAN + 117 + 81 * (8 + 3),
        ),
        "gradient, 32 rules": (
            least_time(lambda: network.sweep(*numbers, by_parameter=True)),
            forward + 32 * (4 + 5) + 20 * 2,
        ),
        "Gram moments, 32 rules": (
            least_time(lambda: network.sweep(*numbers, by_coefficient=True, moments=True)),
            forward + 32 * 6 * 2 + 243 * (2 + 21 * 2),
        ),
    }


if __name__ == "__main__":
    values, large = np.zeros(512), np.ones(100_000_000)
    peak = 512 * 64 * 20_000 / least_time(lambda: multiply_and_add(values, 20_000))
    bandwidth = large.nbytes / least_time(large.max)
    print(f"One core does {peak / 1e9:.0f} GFLOP/s, and reads {bandwidth / 1e9:.0f} GB/s.\n")
    print("| kernel | ns per row | GFLOP/s | of the arithmetic limit | of the memory limit |")
    print("|---|--:|--:|--:|--:|")
    with threadpool_limits(1):
        for name, (seconds, operations) in passes().items():
            rate, traffic = operations * N_ROWS / seconds, 7 * 8 * N_ROWS / seconds
            cells = f"{1e9 * seconds / N_ROWS:.0f} | {rate / 1e9:.0f} | {rate / peak:.0%}"
            print(f"| {name} | {cells} | {traffic / bandwidth:.0%} |")
