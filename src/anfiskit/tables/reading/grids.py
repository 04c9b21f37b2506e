"""Cells of text in rows and columns, before anything is known of what they mean."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError

MAX_COLUMNS = 10_000


def require_width(width: int, name: str) -> None:
    """Refuse a table that is too wide, before any work is spent on it."""
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Keep those that you "
            "need or, if each is a case, turn the table so that they are its rows."
        )


@dataclass(frozen=True)
class Grid:
    """Some rows of a file, by column, with their line numbers. A short row ends in nulls."""

    columns: list[pa.Array]
    lines: Ints

    @classmethod
    def join(cls, parts: Iterable["Grid"]) -> "Grid":
        """Stack grids of any widths."""
        grids = [cls([], np.empty(0, dtype=np.int64)), *parts]
        width = max(len(grid.columns) for grid in grids)
        pieces = zip(*(grid.with_width(width).columns for grid in grids), strict=True)
        columns = [pa.concat_arrays(column) for column in pieces]
        return cls(columns, np.concatenate([grid.lines for grid in grids]))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice) -> "Grid":
        return Grid([column[rows] for column in self.columns], self.lines[rows])

    def with_width(self, width: int) -> "Grid":
        """Cut or pad to a number of columns."""
        padding = [pa.nulls(len(self), pa.large_string())] * (width - len(self.columns))
        return Grid(self.columns[:width] + padding, self.lines)

    def take(self, rows: Ints) -> "Grid":
        """Keep the rows at these positions."""
        return Grid([column.take(rows) for column in self.columns], self.lines[rows])

    def without(self, rows: Bools) -> "Grid":
        """Leave out the marked rows."""
        return self.take(np.flatnonzero(~rows)) if rows.any() else self

    def rows(self) -> list[list[str]]:
        """List the rows, with their cells trimmed and short rows left short."""
        rows = zip(*(column.to_pylist() for column in self.columns), strict=True)
        return [[cell.strip() for cell in row if cell is not None] for row in rows]
