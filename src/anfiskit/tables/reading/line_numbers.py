"""Say where in its file a row came from.

A table's ``attrs`` hold its file's name and the rows at which its line numbers jump, so a message
can name a line for as long as the index labels are kept.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import first_few

_MOST_JUMPS = 2000
_SAMPLE_DATE = re.compile(r"(?<=a date like ).*?(?=: )")
_QUOTED_CELL = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\])*\1 \(((?:line|row) [^)]+)\)""")


def line_jumps(lines: Ints, start: int) -> str:
    """Sum up the line numbers of rows that are labelled from `start`, as ``attrs["lines"]``.

    It is text because pandas copies attrs deeply at every step, and writes them to JSON.

    >>> line_jumps(np.array([2, 3, 5, 6]), 0)
    '0:2 2:3'
    """
    if len(lines) and lines[-1] - lines[0] == len(lines) - 1:
        lines = lines[:1]  # no jump after the first
    offsets = lines - np.arange(start, start + len(lines))
    jumps = np.flatnonzero(np.diff(offsets, prepend=-1))
    if len(jumps) > _MOST_JUMPS:
        return ""
    return " ".join(f"{start + at}:{offsets[at]}" for at in jumps)


def name_rows(data: pd.DataFrame | pd.Series, rows: Iterable[object]) -> str:
    """Name rows, given by their index labels, as the user sees them.

    >>> name_rows(pd.Series([4, 5, 6]), [0, 2])
    'rows 1, 3'
    """
    noun, places = _places(data, rows)
    return f"{noun}{'s' if len(places) > 1 else ''} {first_few(places)}"


def name_cells(column: pd.Series, marked: Bools) -> str:
    """Quote the first few marked cells of a column, each with its place."""
    cells = column[marked]
    noun, places = _places(column, cells.index)
    return first_few(
        f"{str(cell).strip()[:40]!r} ({noun} {place})"
        for cell, place in zip(cells, places, strict=True)
    )


def without_cells(message: str) -> str:
    """Take the cells that a message quotes out of it, for readers who are not to see the rows.

    >>> without_cells("Not numbers: 'died 2/14' (line 3), 'x' (line 9).")
    'Not numbers: line 3, line 9.'
    """
    return _SAMPLE_DATE.sub("the others", _QUOTED_CELL.sub(r"\2", message))


def name_column(column: pd.Series) -> str:
    """Name a column, and its file if it has one."""
    file = column.attrs.get("name")
    return f"Column {column.name}" + (f" of {file}" if file else "")


def _places(data: pd.DataFrame | pd.Series, rows: Iterable[object]) -> tuple[str, list[object]]:
    labels = list(rows)
    positions = [int(label) for label in labels if isinstance(label, int | np.integer)]
    if len(positions) < len(labels):
        return "row", labels
    jumps = [tuple(map(int, jump.split(":"))) for jump in data.attrs.get("lines", "").split()]
    if not jumps:
        return "row", [position + 1 for position in positions]
    starts, offsets = zip(*jumps, strict=True)
    return "line", [at + offsets[bisect_right(starts, at) - 1] for at in positions]
