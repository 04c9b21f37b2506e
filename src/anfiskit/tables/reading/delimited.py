"""Split CSV and its relatives into cells, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from anfiskit.arrays import Ints
from anfiskit.errors import InputError
from anfiskit.files import ENCODING_BYTES, encoding_of
from anfiskit.notices import Notice, Option
from anfiskit.tables.reading.grids import Grid, require_width
from anfiskit.tables.reading.sources import OpenFile

BLOCK_LETTERS = 2**21  # large enough for speed, small enough for any memory
MAX_ROW_LETTERS = 2**24
_HEAD_LINES, _DIALECT_LETTERS = 30, 2**15
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class DelimitedText:
    """The grids of a text file, with the separator that they were split at."""

    def __init__(self, opened: OpenFile, encoding: str | None, separator: str | None) -> None:
        self.name = opened.name
        codec = _checked(encoding or encoding_of(opened.file.read(ENCODING_BYTES + 1), self.name))
        if not (encoding or codec.startswith("utf")):
            template = "{file} was read as {codec}. If its letters look wrong, give {option}."
            facts = {"file": self.name, "codec": codec, "option": Option("encoding")}
            opened.notices.append(Notice(template, kind="encoding", changes_answer=False, **facts))
        opened.file.seek(0)
        self.file = opened.stack.enter_context(io.TextIOWrapper(opened.file, codec))
        self.head = "".join(islice(iter(self._line, ""), _HEAD_LINES)).removeprefix("\ufeff")
        separator = separator or _find_separator(self.head, opened.suffix)
        self.separator = _SEPARATOR_NAMES.get(separator, separator)
        if len(self.separator.encode("utf-8")) != 1 or self.separator in '"\r\n':
            raise InputError(f"The separator is one character, tab or space, not {separator!r}.")

    def __iter__(self) -> Iterator[Grid]:
        block, line, width = self.head, 1, 1
        while block:
            text = self._unpadded(block).removesuffix("\n") + "\n"
            data = text.encode("utf-8")
            n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            grid = self._split(data, width)
            if len(grid) < n_lines or '"' in text[text.rfind("\n", 0, -1) + 1 :]:
                starts, broken = _first_lines(grid, text)
                if broken is not None:  # the block may just end within a cell
                    block += self._rest_of_cell(block, line + starts[broken])
                    continue
                grid = Grid(grid.columns, starts)
            yield Grid(grid.columns, grid.lines + line)
            line, width = line + n_lines, sum(c[-10:].null_count < 5 for c in grid.columns)
            block = self.file.read(BLOCK_LETTERS) + self._line()

    def _line(self) -> str:
        if len(line := self.file.readline(MAX_ROW_LETTERS)) == MAX_ROW_LETTERS:
            raise InputError(f"{self.name} has a line past the limit of 16 MB. It is no table.")
        return line

    def _rest_of_cell(self, block: str, line: int) -> str:
        if len(block) < MAX_ROW_LETTERS and (more := self.file.read(len(block)) + self._line()):
            return more
        raise InputError(
            f"{self.name}, line {line}: a cell opens with a quotation mark and does not end with "
            "one. Close the quotation, or remove the mark."
        )

    def _unpadded(self, block: str) -> str:
        """Drop the spaces that line columns up, or that stand before a quoted cell."""
        if self.separator == " ":
            block = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", block)
            return re.sub(r'("[^"]*")|[ \t]+', lambda found: found[1] or " ", block)
        if '"' not in block or f'{self.separator} "' not in block:
            return block
        cell = rf'(?m)(^|{re.escape(self.separator)}) *("(?:[^"]|"")*")'
        return re.sub(cell, r"\1\2", block)

    def _split(self, data: bytes, width: int) -> Grid:
        """Split rows of any width, and number them from 0. Arrow takes one width at a time."""
        require_width(width, self.name)
        others: dict[int, dict[int, str]] = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            others.setdefault(row.actual_columns, {})[row.number - 1] = row.text
            return "skip"

        names = [str(position) for position in range(max(width, 1))]
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        aside = [number for rows in others.values() for number in rows]
        numbers = np.delete(np.arange(len(table) + len(aside)), aside)
        grids = [Grid([column.chunk(0) for column in table.combine_chunks()], numbers)]
        for size, rows in others.items():
            part = self._split("\n".join([*rows.values(), ""]).encode("utf-8"), size)
            grids.append(Grid(part.columns, np.array(list(rows))))
        return (whole := Grid.join(grids)).take(np.argsort(whole.lines)) if others else grids[0]


def _first_lines(grid: Grid, text: str) -> tuple[Ints, int | None]:
    """Find each row's first line, and the first row with a line end that is not duly quoted."""
    inner = [pc.count_substring(cells, "\n").fill_null(0).to_numpy() for cells in grid.columns]
    heights = 1 + np.sum(inner, axis=0)
    starts, lines = np.cumsum(heights) - heights, text.split("\n")
    for row, column in np.argwhere(np.transpose(inner)):
        cell = grid.columns[column][row].as_py().replace('"', '""')
        if f'"{cell}"' not in "\n".join(lines[starts[row] : starts[row] + heights[row]]):
            return starts, row
    return starts, None


def _checked(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"{encoding} is not an encoding. Try utf-8 or cp1252.") from None


def _find_separator(head: str, suffix: str) -> str:
    candidates = [",", ";", "\t", "|"] + ([] if suffix in (".csv", ".tsv") else [" "])
    found = [mark for mark in candidates if mark in head]
    if len(found) == 1 and all(found[0] in line for line in head.splitlines()):
        return found[0]
    from clevercsv import Detector  # takes longer to load than most tables take to read

    whole_lines = head[: head.find("\n", _DIALECT_LETTERS) + 1 or None][: 8 * _DIALECT_LETTERS]
    dialect = Detector().detect(whole_lines.replace("\0", ""), delimiters=candidates)
    return str((dialect and dialect.delimiter) or "\t")  # one column: nothing to split at
