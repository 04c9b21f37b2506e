"""Cut a file's grids down to the rows and columns of its table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.notices import Notice, Option
from anfiskit.tables.reading.cells import flags, tidy
from anfiskit.tables.reading.grids import Grid
from anfiskit.tables.reading.headers import count_footer, find_header_layout, unique_names
from anfiskit.tables.reading.line_numbers import name_places
from anfiskit.tables.reading.sources import OpenFile


class DataRows:
    """The data rows of a file, a grid at a time, with its column names."""

    def __init__(
        self, first: Grid, rest: Iterator[Grid], file: OpenFile, header: int | None
    ) -> None:
        self.name, self.notices, self.rest = file.name, file.notices, rest
        first = _without_empty_rows(first)
        if not len(first):
            raise InputError(f"{self.name} is empty.")
        self.layout = layout = find_header_layout(first, header)
        self.first = first[layout.start :]
        above = [at for at in range(layout.start) if at != layout.header]
        self._set_aside(first.lines[above], "above the data")
        if layout.starts_with_words and header is None:
            line = int(self.first.lines[0])
            doubt = Notice(
                "Line {line} of {file} has words where the rows below have numbers. If it names "
                "the columns, give {option}. If it describes them, delete it.",
                kind="file_layout",
                changes_answer=True,
                line=line,
                file=self.name,
                option=Option("header", line),
            )
            self.notices.append(doubt)
        width = len(layout.names) or len(self.first.columns)
        typed = layout.names or [""] * width
        columns = self.first.with_width(width).columns
        while width > 1 and not typed[width - 1] and _empty(columns[width - 1]).all():
            width -= 1
        self.typed_names = typed[:width]
        self.names = unique_names(self.typed_names)
        pairs = zip(self.names, self.typed_names, strict=True)
        if renamed := [new for new, old in pairs if old and old != new]:
            self._note(f"Columns with a repeated name are called {first_few(renamed)}.")

    def __iter__(self) -> Iterator[Grid]:
        held = self.first
        for grid in map(_without_empty_rows, self.rest):
            if len(grid):
                yield self._fitted(held)
                held = grid
        if not len(held):
            raise InputError(f"{self.name} has a header but no rows of data.")
        end = len(held) - count_footer(held, self.layout.kinds)
        self._set_aside(held.lines[end:], "of totals or notes below the data")
        yield self._fitted(held[:end])

    def _fitted(self, grid: Grid) -> Grid:
        """Give every row the header's width."""
        width = len(self.names)
        if self.layout.header is not None:
            repeats = _all_equal(grid.with_width(width).columns, self.typed_names)
            self._set_aside(grid.lines[repeats], "repeating the header")
            grid = grid.without(repeats)
        too_long = ~_all_empty(grid.columns[width:], len(grid))
        if too_long.any():
            raise InputError(
                "{file} has more cells than its {columns} on {lines}. Put quotation marks around "
                "text that holds the separator, or give {separator} or {header}.",
                file=self.name,
                columns=count_of(width, "column"),
                lines=name_places("line", grid.lines[too_long]),
                separator=Option("separator"),
                header=Option("header"),
            )
        grid = grid.with_width(width)
        if grid.columns[-1].null_count:
            short = name_places("line", grid.lines[flags(grid.columns[-1].is_null())])
            self._note(f"{self.name} has too few cells on {short}. The rest count as empty.")
        return grid

    def _set_aside(self, lines: Ints, why: str) -> None:
        if len(lines):
            self._note(f"Left out {name_places('line', lines)} {why} in {self.name}.")

    def _note(self, text: str) -> None:
        self.notices.append(Notice(text, kind="file_layout"))


def _without_empty_rows(grid: Grid) -> Grid:
    return grid.without(_all_empty(grid.columns, len(grid)))


def _empty(cells: pa.Array) -> Bools:
    marked = ~flags(pc.greater_equal(cells, "!"))  # quick: all that sorts lower starts with a space
    marked[marked] = flags(tidy(cells.filter(marked)).is_null())
    return marked


def _all_empty(columns: Sequence[pa.Array], n_rows: int) -> Bools:
    marked = np.ones(n_rows, dtype=bool)
    for cells in columns:
        if not marked.any():
            break
        marked[marked] = _empty(cells if marked.all() else cells.filter(marked))
    return marked


def _all_equal(columns: Sequence[pa.Array], texts: Sequence[str]) -> Bools:
    marked = np.ones(len(columns[0]), dtype=bool)
    for cells, text in zip(columns, texts, strict=True):
        if not marked.any():
            break
        marked &= flags(pc.equal(cells, text))
    return marked
