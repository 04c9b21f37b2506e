import asyncio
import multiprocessing
from contextlib import closing
from functools import partial

import pytest
import studio_jobs as jobs

from anfiskit.studio.workers import Outcome, Workers


@pytest.fixture
def workers():
    with closing(Workers("studio_jobs:WARM_UP")) as workers:
        yield workers


def test_jobs_at_once_keep_their_own_notices_and_progress(workers):
    shares = []

    async def both():
        first, second = partial(jobs.warn, "mine"), partial(jobs.warn, "yours")
        return await asyncio.gather(workers.run(first, shares.append), workers.run(second))

    mine, yours = asyncio.run(both())
    assert (mine.notices, yours.notices, shares) == (("mine",), ("yours",), [0.25])
    assert mine.value != yours.value


def test_a_worker_is_used_again_after_bad_input_and_remembers_nothing(workers):
    async def in_turn():
        warn = partial(jobs.warn, "again")
        return [await workers.run(job) for job in (warn, jobs.refuse, warn)]

    first, refused, last = asyncio.run(in_turn())
    assert refused == Outcome(None, "No rows.", ("A cell is odd.",))
    assert first == last


def test_cancelling_ends_a_job_that_never_looks_up(workers):
    async def cancel_when_started():
        before = await workers.run(partial(jobs.warn, ""))

        def cancel(_):
            task.cancel()

        task = asyncio.create_task(workers.run(jobs.hang, cancel))
        await asyncio.wait([task])
        return before.value, await workers.run(partial(jobs.warn, "next"))

    process, after = asyncio.run(cancel_when_started())
    assert process not in [child.pid for child in multiprocessing.active_children()]
    assert after.notices == ("next",)


def test_a_worker_that_dies_is_reported_and_replaced(workers):
    async def in_turn():
        return [await workers.run(job) for job in (jobs.die, jobs.refuse)]

    died, after = asyncio.run(in_turn())
    assert "process ended" in died.error
    assert after.error == "No rows."
