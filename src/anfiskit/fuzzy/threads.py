"""Threads for large jobs. Work is cut by its size alone, so their number changes no result."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_allowed: ContextVar[int | None] = ContextVar("allowed_threads", default=None)
_lock = Lock()
_holders: list[tuple[Any, int]] = []  # for each job under way: BLAS's limiter and former count


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Apply `work`, which should release the GIL, to each item, and yield the results in order."""
    count = 1 if len(items) < 2 else _allowed.get() or _blas_threads()
    # The caller takes its own turns, and so never sleeps while there is work.
    others = (i for i in range(len(items)) if i % count)
    handed = {i: _pool(count - 1, os.getpid()).submit(work, items[i]) for i in others}
    try:
        for i, item in enumerate(items):
            yield handed.pop(i).result() if i in handed else work(item)
    finally:
        for future in handed.values():
            future.cancel()


@contextmanager
def own_threads(n_jobs: int | None) -> Iterator[None]:
    """Take over BLAS's threads for a job, since its sums depend on how many it has.

    With `n_jobs` None, the job gets as many threads as BLAS had. That is every core, unless
    joblib, threadpoolctl or ``OMP_NUM_THREADS`` has set a limit.
    """
    with _lock:
        if _holders:
            _holders.append(_holders[0])
        else:
            former = _blas_threads()
            _holders.append((_blas().limit(limits=1), former))
        count = n_jobs or _allowed.get() or _holders[0][1]
    token = _allowed.set(count if count > 0 else max(1, (os.cpu_count() or 1) + 1 + count))
    try:
        yield
    finally:
        _allowed.reset(token)
        with _lock:
            limiter, _ = _holders.pop()
            if not _holders:
                limiter.restore_original_limits()


def _blas_threads() -> int:
    counts = [library.num_threads for library in _blas().lib_controllers]
    return int(min(counts, default=os.cpu_count() or 1))


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 (its own BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Keep a pool for each process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(count, thread_name_prefix="anfiskit")
