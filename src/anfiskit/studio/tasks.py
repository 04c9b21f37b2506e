"""A workspace's queue of jobs, and the messages that they leave. Both outlast any page."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from secrets import token_hex

from anfiskit.studio.workers import Job, Outcome, Workers, notice_for


@dataclass(frozen=True)
class Message:
    """Something to tell the user, which stays until it is closed."""

    text: str
    details: Sequence[str] = ()
    is_error: bool = False
    link: str = ""  # the page that has more
    asked_at: tuple[str, ...] = ()  # a page that is still at this place follows the link at once
    id: str = field(default_factory=lambda: token_hex(4), compare=False)


@dataclass(eq=False)
class Task:
    """A job that is waiting or running, and the share of it that is done, if that is known."""

    activity: str
    key: Hashable
    is_running: bool = False
    share: float | None = None
    id: str = field(default_factory=lambda: token_hex(4))
    future: asyncio.Task[Outcome] = field(init=False)


class Tasks:
    """Runs jobs in the order asked. Files have their own queue, so a long fit holds none up."""

    def __init__(self, for_files: Workers, for_analyses: Workers) -> None:
        self.for_files, self.for_analyses = for_files, for_analyses
        self.pending: list[Task] = []
        self.messages: list[Message] = []
        self._turns = {for_files: asyncio.Lock(), for_analyses: asyncio.Lock()}

    def start(
        self,
        activity: str,
        job: Job,
        finish: Callable[[Outcome], Message | None],
        *,
        key: Hashable = None,
        is_analysis: bool = False,
    ) -> Task:
        """Queue a job, unless one with this `key` is pending. `finish` takes its outcome."""
        for task in self.pending:
            if key is not None and task.key == key:
                return task
        task, workers = Task(activity, key), self.for_analyses if is_analysis else self.for_files

        def watch(share: float) -> None:
            task.share = share if share < 1 else None  # what follows the counted steps is unknown

        async def run() -> Outcome:
            async with self._turns[workers]:
                task.is_running, outcome = True, Outcome()
                try:
                    outcome = await workers.run(job, watch)
                    self.tell(finish(outcome))
                except Exception as fault:
                    self.tell(Message(notice_for(fault), is_error=True))
                return outcome

        task.future = asyncio.create_task(run())
        task.future.add_done_callback(lambda _: self.pending.remove(task))
        self.pending.append(task)
        return task

    def tell(self, message: Message | None) -> None:
        """Leave a message, once."""
        if message and message not in self.messages:
            self.messages.append(message)

    def close(self, id_: str) -> None:
        """Cancel a task, or take away a message."""
        self.messages = [message for message in self.messages if message.id != id_]
        for task in self.pending:
            if task.id == id_:
                task.future.cancel()

    def link_for(self, place: tuple[str, ...]) -> str:
        """Take the link of the first job that was asked for here and has ended, if any."""
        for message in self.messages:
            if message.asked_at and message.asked_at == place[: len(message.asked_at)]:
                self.close(message.id)
                return message.link
        return ""
