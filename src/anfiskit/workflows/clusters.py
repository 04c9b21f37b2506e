"""Send parallel work to a Dask cluster."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from anfiskit import __version__
from anfiskit.errors import AnfisWarning, InputError, first_few

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def on_cluster(address: str, *, timeout: float = 10) -> Iterator[None]:
    """Run the backtests, comparisons, races and searches in a block on a Dask cluster.

    The results equal local ones, even if a worker stops part-way. This needs the ``dask`` extra
    here, and the same version of anfiskit on the scheduler and the workers. Your data is sent
    to them.

    Parameters
    ----------
    address : str
        The scheduler's, such as "tcp://127.0.0.1:8786".
    timeout : float
        Seconds to wait for the scheduler, and then for its first worker.

    Raises
    ------
    ConnectionError
        If the scheduler is lost, or one fit brings down worker after worker.
    """
    from distributed import Client, KilledWorker
    from joblib import parallel_config

    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
    with client:
        _check_workers(client, address, timeout)
        try:
            with parallel_config(backend="dask", client=client):
                yield
        except (CancelledError, KilledWorker) as error:
            raise ConnectionError(f"The cluster at {address} stopped during the job") from error


def _check_workers(client: "Client", address: str, timeout: float) -> None:
    try:
        client.wait_for_workers(1, timeout=timeout)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler has no workers. Start one with `dask worker {address}`."
        ) from error
    # A lambda travels by value, so a worker that lacks anfiskit can still answer.
    versions = client.run(lambda: import_module("anfiskit").__version__, on_error="return")
    if others := [worker for worker, version in versions.items() if version != __version__]:
        raise InputError(f"Install anfiskit {__version__} on the workers: {first_few(others)}.")
    if sum(client.nthreads().values()) == 1:  # joblib then takes its sequential path
        message = "The cluster has only one thread, so until it grows the work is done here."
        warnings.warn(message, AnfisWarning, stacklevel=4)
