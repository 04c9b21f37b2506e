"""Gather the faults of a text file, so that one reading reports them all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from anfiskit.errors import InputError, count_of

# Nobody fixes more at one sitting, and a file of another kind would fault on every line.
_MOST_FAULTS = 20


class LineError(InputError):
    """A fault that knows its line."""

    def __init__(self, line: int, problem: object) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line


class Faults:
    """The faults found so far."""

    def __init__(self) -> None:
        self._found: list[LineError] = []

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Note any `InputError` of the block as a fault of this line, and carry on."""
        try:
            yield
        except InputError as error:
            self._found.append(error if isinstance(error, LineError) else LineError(line, error))
            if len(self._found) == _MOST_FAULTS:
                raise self._report(f"Reading stopped after {_MOST_FAULTS} faults:") from None

    def raise_any(self) -> None:
        """Raise one error that lists the faults, if there are any."""
        if len(self._found) == 1:
            raise InputError(str(self._found[0]))
        if self._found:
            raise self._report(count_of(len(self._found), "fault") + ":")

    def _report(self, heading: str) -> InputError:
        in_order = sorted(self._found, key=lambda fault: fault.line)
        return InputError("\n  ".join([heading, *map(str, in_order)]))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Count lines as an editor does, which `str.splitlines` does not."""
    return enumerate(re.split(r"\r\n?|\n", text), start=1)
