"""Time one package on one workload, in this interpreter, and print the result as JSON.

`speed.py` runs this once for each measurement, in the package's own environment.
"""

import contextlib
import itertools
import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits
from workloads import SWARM, WORKLOADS, Workload, data_for

# A quick job is repeated for this long, and its median time is reported.
_SECONDS = 1.0


def fit_anfiskit(X, y, job: Workload, seed: int, **overrides) -> Callable:
    """Train by the hybrid rule or by PSO, for exactly the workload's iterations, with defaults."""
    from anfiskit import ANFISRegressor

    settings = {
        "partition": "grid",
        "n_terms": job.n_terms,
        "membership": job.shape,
        "solver": "pso" if job.search else "hybrid",
        "search": job.search or "premise",
        "population": SWARM,
        "max_iter": job.iterations,
        "random_state": seed,
    }
    model = ANFISRegressor(**settings | overrides).fit(X, y)
    return model.system_.compile() if job == WORKLOADS["predict_one"] else model.predict


def fit_anfiskit_to_goal(X, y, job: Workload, seed: int) -> Callable:
    """Train by Levenberg-Marquardt until the training error is that of the best peer."""
    return fit_anfiskit(X, y, job, seed, solver="lm", tol=0.0022)


def fit_anfis_toolbox(X, y, job: Workload, seed: int) -> Callable:
    """Train by the hybrid rule, or by PSO over all parameters."""
    from anfis_toolbox import ANFISRegressor

    solver = {"optimizer": "hybrid"}
    if job.search:
        solver = {
            "optimizer": "pso",
            "optimizer_params": {"swarm_size": SWARM, "random_state": seed},
        }
    grid = {"n_mfs": job.n_terms, "mf_type": job.shape}
    return (
        ANFISRegressor(**grid, **solver, epochs=job.iterations, random_state=seed).fit(X, y).predict
    )


def fit_highfis(X, y, job: Workload, seed: int) -> Callable:
    """Train by full-batch gradient descent in float32, with least squares once at the end."""
    from highfis import TSKRegressor

    grid = {"n_mfs": job.n_terms, "mf": job.shape, "mf_init": "grid"}
    no_extras = {"batch_size": None, "shuffle": False, "patience": None, "eval_metrics_every": 0}
    ridge = {"use_lse": True, "lse_ridge": "auto" if job.is_underdetermined else 0.0}
    model = TSKRegressor(**grid, **no_extras, **ridge, epochs=job.iterations, random_state=seed)
    return model.fit(X, y).predict


def fit_xanfis(X, y, job: Workload, seed: int) -> Callable:
    """Train as many rules, which share no terms, in float32. Its PSO searches premises."""
    import xanfis

    rules = {"num_rules": job.n_rules, "mf_class": {"bell": "GBell"}.get(job.shape, "Gaussian")}
    rest = {"reg_lambda": 1e-3 if job.is_underdetermined else 1e-5, "seed": seed, "verbose": False}
    if job.search:
        swarm = {
            "optim": "OriginalPSO",
            "optim_params": {"epoch": job.iterations, "pop_size": SWARM},
        }
        return xanfis.BioAnfisRegressor(**rules, **rest, **swarm).fit(X, y).predict
    epochs = {"epochs": job.iterations, "early_stopping": False, "valid_rate": None}
    return xanfis.AnfisRegressor(**rules, **rest, **epochs, batch_size=len(X)).fit(X, y).predict


def fit_pyfuzzy_toolbox(X, y, job: Workload, seed: int) -> Callable:
    """Train by the hybrid rule, or by PSO over all parameters."""
    from fuzzy_systems.learning import ANFIS

    np.random.seed(seed)  # noqa: NPY002 (it draws from the global generator)
    model = ANFIS(job.n_inputs, job.n_terms, mf_type={"bell": "gbellmf"}.get(job.shape, "gaussmf"))
    if job.search:
        model.fit_metaheuristic(X, y, "pso", SWARM, job.iterations, verbose=False)
    else:
        model.fit(X, y, epochs=job.iterations, verbose=False)
    return model.predict


def fit_ferrifuzz(X, y, job: Workload, seed: int) -> Callable:
    """Build a fixed grid for this Rust engine, which only infers, with least-squares outputs."""
    import ferrifuzz

    names, width = [f"x{j}" for j in range(job.n_inputs)], 0.5 / (job.n_terms - 1)
    centers = np.linspace(0, 1, job.n_terms)
    table = np.array(list(itertools.product(range(job.n_terms), repeat=job.n_inputs)))
    fired = np.exp(-0.5 * (((X[:, None] - centers[table]) / width) ** 2).sum(axis=2))
    design = np.einsum("nr,np->nrp", fired / fired.sum(axis=1)[:, None], np.c_[np.ones(len(X)), X])
    solved = np.linalg.lstsq(design.reshape(len(X), -1), y, rcond=None)[0].reshape(len(table), -1)

    engine = ferrifuzz.FuzzySystem("product", defuzz_method="weighted_average", clamp_inputs=False)
    for name in names:
        variable = ferrifuzz.Variable(name, 0, 1)
        for t, center in enumerate(centers):
            variable[f"term{t}"] = ferrifuzz.GaussianMF(center, width)
        engine.add_input(variable)
    engine.add_output(ferrifuzz.Variable("y", min(y), max(y)))
    for r, (terms, (intercept, *slopes)) in enumerate(zip(table, solved, strict=True)):
        antecedent = " AND ".join(f"x{j} IS term{t}" for j, t in enumerate(terms))
        engine.add_rule(f"IF {antecedent} THEN y IS rule{r}")
        engine.add_consequent("y", f"rule{r}", dict(zip(names, slopes, strict=True)), intercept)
    return engine.evaluate


# The rows in one call that suit each peer best. They build rows-by-rules arrays.
_BATCHES = {"anfis-toolbox": 4_000, "highfis": 8_000, "xanfis": 16_000, "pyfuzzy-toolbox": 4_000}


def median_time(work: Callable) -> tuple[float, object]:
    """Return the median seconds of a job, and its result."""
    times = []
    while sum(times) < _SECONDS:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def measure(package: str, name: str, seed: int, threads: int) -> dict[str, float]:
    """Return the seconds and the test RMSE. Imports and compiling are done beforehand."""
    fit, job = globals()[f"fit_{package.replace('-', '_')}"], WORKLOADS[name]
    X, y, X_test, y_test = data_for(name, seed)
    fit(X[:100], y[:100], replace(job, iterations=2), seed)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(threads)
    if name != "predict_one":
        calls = np.array_split(X_test, -(-len(X_test) // _BATCHES.get(package, len(X_test))))
    else:  # each in the form that its package likes best
        forms = {"anfiskit": X_test, "ferrifuzz": X_test.tolist()}
        calls = list(forms.get(package, X_test[:, None]))
    with threadpool_limits(threads):
        seconds, predict = median_time(lambda: fit(X, y, job, seed))
        predict(calls[0])
        if name.startswith("predict"):
            seconds, answers = median_time(lambda: list(map(predict, calls)))
            seconds /= len(calls) if name == "predict_one" else 1
        else:
            answers = list(map(predict, calls))
    errors = np.concatenate([np.ravel(answer) for answer in answers]) - y_test
    return {"seconds": seconds, "rmse": float(np.sqrt(np.mean(errors**2)))}


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        found = measure(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    print(json.dumps(found))
