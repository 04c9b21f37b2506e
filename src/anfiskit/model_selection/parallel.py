"""Run independent jobs in order, on any joblib backend, and report progress."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

Progress = Callable[[int, int], None]

_Result = TypeVar("_Result")


def parallel_map(
    function: Callable[..., _Result],
    jobs: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[_Result]:
    """Call a function with each tuple of arguments.

    `progress` gets the jobs done and their total. Raise from it to cancel.

    >>> parallel_map(pow, [(2, 3), (3, 2)])
    [8, 9]
    """
    from joblib import Parallel, delayed

    results: list[_Result] = []
    in_order = Parallel(n_jobs=n_jobs, return_as="generator")
    # Dask would park a large argument on one worker, and lose it with that worker.
    for result in in_order(delayed(partial(function, *job))() for job in jobs):
        results.append(result)
        if progress:
            progress(len(results), len(jobs))
    return results
