"""Processes that do the studio's long jobs.

A thread would not do. It cannot be stopped in the middle of a fit, it would slow the sliders, and
Python catches warnings for a whole process, so one job's notices could reach another.
"""

import asyncio
import multiprocessing
import signal
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name
from typing import Any, NamedTuple

from anfiskit.errors import AnfisWarning, InputError
from anfiskit.notices import Notice, as_notice, by_weight

Job = Callable[[], Any]
Watcher = Callable[[float], None]

_MOST_AT_ONCE = 2  # each holds the libraries and a table in memory
_NO_MEMORY = "The job does not fit in memory. Try fewer rows or inputs."
_to_server: list[Connection] = []  # in a worker, once it is warm


class Outcome(NamedTuple):
    """What a job returned or why it failed, and what it warned of."""

    value: Any = None
    error: Notice | None = None
    notices: tuple[Notice, ...] = ()


class Workers:
    """Worker processes that keep nothing between jobs. The first starts at once.

    `warm_up` names a list of jobs, as "module:name". A new worker runs them while it has no other,
    so that libraries and kernels are loaded before they are needed.
    """

    def __init__(self, warm_up: str) -> None:
        self._all = [_Worker(warm_up) for _ in range(_MOST_AT_ONCE)]
        self._all[-1].start()
        self._idle = asyncio.LifoQueue[_Worker]()  # the last one used is the warmest
        for worker in self._all:
            self._idle.put_nowait(worker)

    async def run(self, job: Job, watcher: Watcher = lambda _: None) -> Outcome:
        """Run a job, and tell `watcher` the share that is done. Cancelling kills its process."""
        worker = await self._idle.get()
        try:
            return await worker.run(job, watcher)
        except (EOFError, OSError):
            return Outcome(error=Notice("The job's process ended, perhaps for lack of memory."))
        finally:
            self._idle.put_nowait(worker)

    def close(self) -> None:
        """End every process."""
        for worker in self._all:
            worker.stop()


class _Worker:
    def __init__(self, warm_up: str) -> None:
        self._warm_up = warm_up
        self._process: BaseProcess | None = None

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")  # forking a process with threads can hang
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(far_end, self._warm_up), daemon=True)
        self._process.start()
        far_end.close()

    async def run(self, job: Job, watcher: Watcher) -> Outcome:
        if self._process is None:
            self.start()
        try:
            await asyncio.to_thread(self._pipe.send, job)
            while not isinstance(news := await asyncio.to_thread(self._pipe.recv), Outcome):
                watcher(news)
        except BaseException:
            self.stop()
            self.start()
            raise
        return news

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()


def report_progress(done: int, total: int) -> None:
    """Tell the server how far this worker's job has come."""
    for pipe in _to_server:
        pipe.send(done / max(total, 1))


def _work(pipe: Connection, warm_up: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends its workers
    with suppress(EOFError, OSError):  # the server has gone
        for job in resolve_name(warm_up):
            if not pipe.poll():
                _attempt(job)
        _to_server.append(pipe)
        while True:
            pipe.send(_attempt(pipe.recv()))


def _attempt(job: Job) -> Outcome:
    value, error = None, None
    with warnings.catch_warnings(record=True, action="always", category=AnfisWarning) as caught:
        try:
            value = job()
        except Exception as fault:
            error = notice_for(fault)
    warned = [w.message for w in caught if isinstance(w.message, AnfisWarning)]
    notices = by_weight(map(as_notice, warned))
    return Outcome(value, error, tuple(n for n in notices if n not in (error or "")))


def notice_for(fault: Exception) -> Notice:
    """Word an exception for the page. One that is anfiskit's own fault goes to the terminal too."""
    if isinstance(fault, InputError):
        return fault.notice
    if isinstance(fault, MemoryError):
        return Notice(_NO_MEMORY)
    traceback.print_exception(fault)
    return Notice(f"This is a fault in anfiskit, and the terminal has its details: {fault!r}")
