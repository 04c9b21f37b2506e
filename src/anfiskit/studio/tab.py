"""One browser tab: its work so far, its buttons, and the one job that it may have under way."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from tempfile import TemporaryDirectory

from shiny import Session, reactive, render, ui
from shiny.ui import Tag

from anfiskit.errors import InputError
from anfiskit.studio import jobs
from anfiskit.studio.fields import Field, with_labels
from anfiskit.studio.sources import Data
from anfiskit.studio.widgets import bullets, button
from anfiskit.studio.workers import Job, Outcome, Workers, message_for


@dataclass(frozen=True)
class _Errand:
    activity: str
    then: Callable[[Outcome], Awaitable[None] | None]
    fields: Sequence[Field]


class Tab:
    """What the screens of one tab share. Nothing here is shared with another tab.

    Attributes
    ----------
    data : reactive value of Data or None
    """

    def __init__(self, session: Session, workers: Workers) -> None:
        self.session, self.input, self.workers = session, session.input, workers
        self.data = reactive.Value[Data | None](None)
        self._status = reactive.Value[Tag | None](None)
        self._handlers: dict[str, Callable[[str], object]] = {}
        self._errand: _Errand | None = None
        self._task = reactive.ExtendedTask(self._run)
        self.on("go", self.go)
        self.on("cancel", lambda _: self._task.cancel())
        self.on("dismiss", lambda _: self._status.set(None))
        session.on_ended(self._task.cancel)

        @render.ui
        def status() -> Tag | None:
            return self._status()

        @reactive.effect
        @reactive.event(self.input.press)
        def _press() -> None:
            press = self.input.press()
            try:
                self._handlers[press["name"]](press["value"])
            except Exception as fault:  # or Shiny would end the session, and lose its work
                self.fail(message_for(fault))

        @reactive.effect
        @reactive.event(self._task.status)
        async def _finish() -> None:
            if self._errand and self._task.status() != "running":
                errand, self._errand = self._errand, None
                try:
                    await self._deliver(errand)
                except Exception as fault:
                    self.fail(message_for(fault))

    def on(self, press: str, handler: Callable[[str], object]) -> None:
        """Handle the buttons of this name. What the handler raises is shown in the page."""
        self._handlers[press] = handler

    def open_data(self) -> Data:
        """Return the table that is open, for a job that needs one."""
        if (data := self.data()) is None:
            raise InputError("Open a table first.")
        return data

    def go(self, screen: str) -> None:
        """Turn to a screen."""
        ui.update_navset("screen", screen, session=self.session)

    def tell(self, heading: str, sentences: Sequence[str] = (), *, look: str = "note") -> None:
        """Show a message until it is dismissed or another job starts."""
        last = button("Cancel", "cancel") if self._errand else button("Close", "dismiss")
        role = "alert" if look == "error" else "status"
        text = ui.div(ui.p(heading), bullets(sentences))
        self._status.set(ui.div(text, last, class_=f"status {look}", role=role))

    def fail(self, message: str, notices: Sequence[str] = ()) -> None:
        """Show what went wrong, and any notices that may hold the cause."""
        self.tell(message, notices, look="error")

    def start(
        self,
        activity: str,
        job: Job,
        then: Callable[[Outcome], Awaitable[None] | None],
        *,
        fields: Sequence[Field] = (),
    ) -> None:
        """Run a job in a worker. Only if it succeeds does `then` get to change the tab's work.

        An error names the `fields` in place of the library's options.
        """
        if self._errand:
            raise InputError(f"{self._errand.activity} is under way. Wait for it, or cancel it.")
        self._errand = _Errand(activity, then, fields)
        text = ui.div(ui.p(f"{activity}…"), ui.tags.progress(aria_label=activity))
        cancel = button("Cancel", "cancel")
        self._status.set(ui.div(text, cancel, class_="status working", role="status"))
        self._task.invoke(job)

    def download(self, downloads: Sequence[jobs.Download], name: str) -> None:
        """Make the file of this name, hand it to the browser, and say what it leaves out."""
        download = {each.name: each for each in downloads}[name]
        # The folder is the server's, so that it goes even if the worker is killed.
        folder = TemporaryDirectory(prefix="anfiskit-", ignore_cleanup_errors=True)

        async def send(outcome: Outcome) -> None:
            folder.cleanup()
            await self.session.send_custom_message("save", {"name": name, "text": outcome.value})
            if outcome.notices:
                self.tell(f"About {name}:", outcome.notices)

        self.start(f"Writing {name}", partial(jobs.write, download, folder.name), send)

    async def _run(self, job: Job) -> Outcome:
        async def show(share: float) -> None:
            await self.session.send_custom_message("progress", {"share": share})

        return await self.workers.run(job, show)

    async def _deliver(self, errand: _Errand) -> None:
        self._status.set(None)
        if self._task.status() == "cancelled":
            self.tell("Cancelled. Your earlier work is as it was.")
        elif (outcome := self._task.result()).error:
            error, *notices = (
                with_labels(text, errand.fields) for text in (outcome.error, *outcome.notices)
            )
            self.fail(error, notices)
        elif isawaitable(pending := errand.then(outcome)):
            await pending
