"""The first screen: open a file or an example, list the workspace, and look at a table."""

from dataclasses import replace
from functools import partial

from anfiskit.datasets import EXAMPLES
from anfiskit.notices import Notice
from anfiskit.studio import opening
from anfiskit.studio.forms import READING, Layout, missing_codes
from anfiskit.studio.guard import MAX_FILE_BYTES, TOO_LARGE
from anfiskit.studio.items import Item, RefusedFile, Table
from anfiskit.studio.screens.columns import missing_field
from anfiskit.studio.script import File
from anfiskit.studio.tasks import Message
from anfiskit.studio.view import View, address
from anfiskit.studio.workers import Outcome


class DataScreen(View):
    """Shows one table, or a file that was refused, with the form that reads it again."""

    name, label, uses = "data", "Workspace", (Table,)
    examples, max_file_bytes = EXAMPLES, MAX_FILE_BYTES

    @property
    def subjects(self) -> list[Item]:
        """The refused file, if the address names one, or else the table."""
        file = self.workspace.items.get(self.query.get(RefusedFile.kind, ""))
        return [file] if file else super().subjects

    def layout(self) -> Layout:
        """List the options for reading a file."""
        return (*READING, missing_field())

    def open(self, file: File) -> None:
        """Read a file as a new item. If that fails, all else stays as it was."""

        def finish(outcome: Outcome) -> Message:
            if outcome.error is None:
                return self._keep(outcome)
            link = ""
            if not opening.is_model(file):
                refused = RefusedFile(name=file.name, about="Not read", file=file)
                self.workspace.put(refused)
                draft = self.workspace.drafts[self.name, refused.id]
                draft.action, draft.error, link = "read", outcome.error, self.link(refused)
            why = [self.form.word(outcome.error)]
            return Message(f"{file.name} was not opened.", why, is_error=True, link=link)

        job = partial(opening.read_file, file, {})
        self.workspace.tasks.start(f"Reading {file.name}", job, finish, key=(file.name, file.data))

    def on_read(self) -> None:
        """Read the file on screen again, in its own place, so that its forms stay filled."""
        (before,) = self.subjects
        assert isinstance(before, Table | RefusedFile)
        assert before.file is not None
        reading = self.form.values()
        missing = reading.pop("missing", ())

        def is_settled(notice: Notice) -> bool:
            codes = set(missing_codes(notice).values())
            return bool(codes) and codes <= set(missing)

        def keep(outcome: Outcome) -> Table:
            notices = [notice for notice in outcome.notices if not is_settled(notice)]
            table: Table = replace(outcome.value, id=before.id, missing=missing, notices=notices)
            if isinstance(before, RefusedFile):
                return self.workspace.add(table)
            return self.workspace.put(replace(table, name=before.name))

        job = partial(opening.read_file, before.file, reading)
        self.start(f"Reading {before.name}", job, keep, is_analysis=False)

    def on_example(self, key: str) -> None:
        """Open a built-in table."""
        job = partial(opening.example, key)
        self.workspace.tasks.start("Opening the example", job, self._keep, key=key)

    def on_too_large(self, name: str) -> None:
        """Explain why the page did not send a file."""
        self.workspace.tasks.tell(Message(f"{name} was not opened.", [TOO_LARGE], is_error=True))

    def on_remove(self, id_: str) -> str:
        """Take an item out of the workspace."""
        self.workspace.remove(id_)
        return address(self.name)

    def _keep(self, outcome: Outcome) -> Message:
        item, tasks = outcome.value, self.workspace.tasks
        if isinstance(item, Table):
            item = replace(item, notices=outcome.notices)
        elif outcome.notices:
            tasks.tell(Message(f"About {item.name}:", list(map(self.form.word, outcome.notices))))
        item = self.workspace.add(item)
        return Message(f"{item.name} is open.", link=self.link(item), asked_at=(self.name,))
