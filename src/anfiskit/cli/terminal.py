"""Where a command's results, messages and progress go."""

from __future__ import annotations

import io
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.text import Text

import anfiskit
from anfiskit.cli.phrasing import as_flag
from anfiskit.errors import AnfisWarning
from anfiskit.notices import Notice, as_notice, by_weight
from anfiskit.wording import printable

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.reports import Report


class Terminal:
    """Standard output for results, and standard error for everything else.

    Warnings are held until there is a result or an error. Those that change the answer then come
    first, and the rest follow the choices that they depend on. None repeats another or the error.
    """

    def __init__(self) -> None:
        self.is_watched = sys.stdout.isatty()
        if isinstance(sys.stdout, io.TextIOWrapper):  # files are UTF-8; a screen shows what it can
            sys.stdout.reconfigure(encoding=None if self.is_watched else "utf-8", errors="replace")
        self._messages = Console(stderr=True, soft_wrap=not sys.stderr.isatty())
        self._held: list[Notice] = []
        self._said: set[str] = set()
        self._catching = warnings.catch_warnings(action="always", category=AnfisWarning)

    def __enter__(self) -> Self:
        self._catching.__enter__()
        warnings.showwarning = lambda message, *_, **__: self._held.append(as_notice(message))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._catching.__exit__(None, None, None)
        if kind is None:
            self.account()

    def say(self, sentence: str, *, label: str = "", style: str = "") -> None:
        """Print a message to standard error."""
        worded = as_notice(sentence).worded(as_flag)
        self._messages.print(Text.assemble((label, style), printable(worded)))

    def account(self, choices: Iterable[str] = (), notices: Iterable[str] = ()) -> None:
        """Say what changes the answer, then what was inferred, and then the other warnings."""
        choices, held, self._held = list(choices), self._held, []
        for notice in by_weight([*choices, *held, *notices]):
            if notice not in self._said:
                self._said.add(notice)
                self.say(notice, label="Warning: " * (notice not in choices), style="bold yellow")

    def fail(self, message: str) -> None:
        """Say what went wrong, after any other warnings, since they may hold the cause."""
        self._held = [notice for notice in self._held if notice not in message]
        self.account()
        self.say(message, label="Error: ", style="bold red")

    @contextmanager
    def progress(self, activity: str) -> Iterator[Callable[[int, int | None], None]]:
        """Show a bar, if anyone can see it, and give the function that moves it."""
        from rich import progress

        with progress.Progress(
            progress.TextColumn(activity),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=self._messages,
            disable=not sys.stderr.isatty(),
            redirect_stdout=False,
            transient=True,
        ) as bar:
            task = bar.add_task(activity, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)

    def show(self, report: Report) -> None:
        """Print a report: laid out for a screen, or as plain text for a pipe."""
        report = report.worded(as_flag)
        if self.is_watched:
            self.say("")
            Console().print(report)
        else:
            print(report)

    def deliver(self, report: Report, table: pd.DataFrame, out: Path | None) -> None:
        """Show a person the report, and give a file or a pipe the table."""
        if self.shows_tables(out):
            self.show(report)
        else:
            self.say(" ".join(report.worded(as_flag).opening))
        if out or not self.is_watched:
            self.write_table(table, out)

    def shows_tables(self, out: Path | None) -> bool:
        """Whether standard output is a screen, and is not wanted for CSV."""
        return self.is_watched and str(out) != "-"

    def write_table(self, table: pd.DataFrame | Iterable[pd.DataFrame], out: Path | None) -> None:
        """Write CSV to a file, or else to standard output."""
        from anfiskit.formats.writing import write_csv

        if out is None or str(out) == "-":
            write_csv(table, sys.stdout)
        else:
            write_csv(table, out)
            self._wrote(out)

    def write_text(self, text: str) -> None:
        """Print text with its lines unbroken, so that it can be copied or piped."""
        print(printable(text) if self.is_watched else text)

    def write_report(self, report: Report, path: Path | None) -> None:
        """Write the report as a page, if one was asked for."""
        if path is not None:
            with self.progress("Drawing the report"):
                command = shlex.join(["anfiskit", *sys.argv[1:]])
                report.worded(as_flag).write(path, command=command)
            self._wrote(path)

    def write_model(self, model: object, path: Path | None, **options: str) -> None:
        """Save the model, if that was asked for."""
        if path is not None:
            anfiskit.save(model, path, **options)
            self._wrote(path)

    def _wrote(self, path: Path) -> None:
        self.account()
        self.say(f"Wrote {path}")
