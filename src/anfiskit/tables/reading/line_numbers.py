"""Say which file, and which line of it, a row came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import first_few
from anfiskit.notices import Notice, Private


@dataclass(frozen=True, eq=False)
class Origin:
    """What is known of a table's file, which its cells no longer show."""

    name: str = ""
    lines: Ints | None = field(default=None, repr=False)  # of each row, from the label `start` on
    start: int = 0
    decimal: str | None = "."  # None if the file does not settle it
    missing_words: tuple[str, ...] = ()  # what the file writes for a missing number
    percent: tuple[str, ...] = ()  # the columns whose numbers had a percent sign
    notices: tuple[Notice, ...] = ()

    def attach(self, data: Any) -> Any:
        """Put this on a frame or a series, from where pandas hands it on to their parts."""
        if self.name:
            data.attrs["name"] = name = _Name(self.name)
            name.origin = self
        return data


class _Name(str):
    """A file's name, with its origin. pandas copies ``attrs`` deeply, and writes them as JSON."""

    origin: Origin

    def __deepcopy__(self, memo: object) -> Self:
        return self


def origin_of(data: pd.DataFrame | pd.Series) -> Origin:
    """Return the origin of a table that was read from a file, or of any part of it."""
    name = data.attrs.get("name", "")
    return name.origin if isinstance(name, _Name) else Origin(str(name))


def name_rows(data: pd.DataFrame | pd.Series, rows: Iterable[object]) -> str:
    """Name rows, given by their index labels, as the user sees them.

    >>> name_rows(pd.Series([4, 5, 6]), [0, 2])
    'rows 1, 3'
    """
    return name_places(*_places(data, rows))


def name_places(noun: str, places: Sequence[object] | Ints) -> str:
    """List the first few rows or lines."""
    return f"{noun}{'s' if len(places) > 1 else ''} {first_few(places)}"


def name_cells(column: pd.Series, marked: Bools) -> Notice:
    """Quote the first few marked cells with their places. A report shows only the places."""
    cells = column[marked]
    noun, places = _places(column, cells.index)
    quoted = first_few(
        f"{str(cell).strip()[:40]!r} ({noun} {place})"
        for cell, place in zip(cells, places, strict=True)
    )
    return Notice("{cells}", cells=Private(quoted, name_places(noun, places)))


def name_column(column: pd.Series) -> str:
    """Name a column, and its file if it has one."""
    file = origin_of(column).name
    return f"Column {column.name}" + (f" of {file}" if file else "")


def _places(data: pd.DataFrame | pd.Series, rows: Iterable[object]) -> tuple[str, list[object]]:
    labels, origin = pd.Index(list(rows)), origin_of(data)
    if labels.dtype.kind not in "iu":
        return "row", list(labels)
    at = np.asarray(labels) - origin.start
    if origin.lines is None or not ((at >= 0) & (at < len(origin.lines))).all():
        return "row", list(labels + 1)
    return "line", origin.lines[at].tolist()
