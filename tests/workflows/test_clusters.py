"""Jobs on a real Dask scheduler, over loopback, with two worker processes."""

import subprocess
import sys

import pandas as pd
import pytest

from anfiskit import (
    ANFISForecaster,
    ANFISRegressor,
    InputError,
    StructureSearch,
    backtest,
    compare,
    on_cluster,
    race,
)
from anfiskit.cli.app import app
from anfiskit.datasets import simulate_clinic, simulate_outbreak
from anfiskit.errors import AnfisWarning

distributed = pytest.importorskip("distributed")

OUTBREAK = simulate_outbreak(n_regions=2).groupby("region").tail(70)
X = simulate_clinic(n_rows=100)
y = X.pop("vaccinated")
GRID = ANFISRegressor(partition="grid", max_iter=1)

JOBS = {
    "backtest": lambda progress: (
        backtest(
            ANFISForecaster(1), OUTBREAK, series="region", origins=8, progress=progress
        ).forecasts
    ),
    "compare": lambda progress: compare(
        X, y, models=["ANFIS", "ridge"], cv=2, progress=progress
    ).leaderboard.drop(columns="seconds"),
    "race": lambda progress: race(X, y, "pso", runs=1, max_evals=30, progress=progress).runs.drop(
        columns="seconds"
    ),
    "search": lambda progress: pd.DataFrame(
        StructureSearch(GRID, n_terms=(1, 2), max_iter=1, cv=2).fit(X, y).cv_results_
    ),
}


def local_cluster():
    return distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def shared():
    workers = []
    with local_cluster() as cluster:
        yield cluster, workers
        for worker in workers:
            worker.kill()
            worker.wait()


@pytest.fixture
def workers(shared):
    cluster, workers = shared
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
    while len(workers) < 2:
        workers.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    with distributed.Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    return workers


@pytest.fixture
def cluster(shared, workers):
    return shared[0]


def tasks_done(cluster):
    return sum(step.finish == "memory" for step in cluster.scheduler.transition_log)


@pytest.mark.parametrize("job", JOBS)
def test_results_equal_the_local_ones(cluster, job, monkeypatch):
    # joblib parks large arguments on one worker, where they would be lost with it.
    parked, scatter = [], distributed.Client.scatter
    monkeypatch.setattr(
        distributed.Client, "scatter", lambda *a, **k: parked.append(a[1]) or scatter(*a, **k)
    )
    before = tasks_done(cluster)
    with on_cluster(cluster.scheduler_address):
        remote = JOBS[job](None)
    assert tasks_done(cluster) > before
    assert not parked
    pd.testing.assert_frame_equal(remote, JOBS[job](None), check_exact=True)


def test_the_command_line_takes_a_scheduler(cluster, tmp_path, capsys):
    OUTBREAK.to_csv(tmp_path / "outbreak.csv", index=False)
    words = ["backtest", str(tmp_path / "outbreak.csv"), "--horizon", "1", "--origins", "2"]
    app(words, standalone_mode=False)
    local, before = capsys.readouterr().out, tasks_done(cluster)
    app([*words, "--scheduler", cluster.scheduler_address], standalone_mode=False)
    assert tasks_done(cluster) > before
    assert capsys.readouterr().out == local != ""


def test_workers_of_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("anfiskit.workflows.clusters.__version__", "99")
    with pytest.raises(InputError, match="anfiskit 99"), on_cluster(cluster.scheduler_address):
        pass


def test_a_backtest_survives_the_loss_of_a_worker(cluster, workers):
    before = tasks_done(cluster)

    def stop_one(done, total):
        if done == 1:
            with workers.pop() as worker:
                worker.kill()
            assert tasks_done(cluster) - before < total

    with on_cluster(cluster.scheduler_address):
        remote = JOBS["backtest"](stop_one)
    assert len(cluster.scheduler.workers) == 1
    pd.testing.assert_frame_equal(remote, JOBS["backtest"](None), check_exact=True)
    with pytest.warns(AnfisWarning, match="one thread"), on_cluster(cluster.scheduler_address):
        pass


def test_a_scheduler_without_workers_or_no_scheduler_is_named():
    with local_cluster() as cluster:
        address = cluster.scheduler_address
        with pytest.raises(InputError, match="no workers"), on_cluster(address, timeout=1):
            pass
    with pytest.raises(InputError, match="No Dask scheduler"), on_cluster(address, timeout=0.2):
        pass
