"""Split CSV and its relatives into cells, a block at a time."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, TextIO

import numpy as np
import pyarrow as pa

from anfiskit.errors import InputError
from anfiskit.formats.files import encoding_of
from anfiskit.formats.grids import Grid
from anfiskit.formats.sources import Opened

BLOCK_SIZE = 2**22  # characters: large enough for speed, small enough for any memory
_HEAD_LINES = 60
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class DelimitedText:
    """The grids of a text file, with the encoding and separator that they were read by."""

    def __init__(self, opened: Opened, encoding: str | None, separator: str | None) -> None:
        self.name = opened.name
        self.notices: list[str] = []
        encoding = _checked(encoding) if encoding else self._find_encoding(opened.file)
        self.stream: TextIO = io.TextIOWrapper(opened.file, encoding, newline="")
        self.head = [line.removeprefix("\ufeff") for line in islice(self.stream, _HEAD_LINES)]
        separator = separator or _find_separator(self.head, opened.suffix)
        self.separator = _SEPARATOR_NAMES.get(separator, separator)
        if len(self.separator) != 1 or self.separator in '"\r\n':
            raise InputError(f"The separator is one character, tab or space, not {separator!r}.")

    def __iter__(self) -> Iterator[Grid]:
        block, line, width = "".join(self.head), 1, 0
        while block:
            if grid := self._split_regular(block, line, width):
                line += len(grid)
            else:
                grid, line, width = self._split_any(block, line)
            yield grid
            block = self.stream.read(BLOCK_SIZE) + self.stream.readline()

    def _find_encoding(self, file: IO[bytes]) -> str:
        # ASCII reads alike in every encoding, so the sample is the first block with anything else.
        blocks = iter(lambda: file.read(2**20) + file.readline(2**20), b"")
        first = next(blocks, b"")
        sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
        file.seek(0)
        encoding = encoding_of(sample, self.name)
        if not sample.isascii() and not encoding.lower().startswith("utf"):
            self.notices.append(
                f"{self.name} was read as {encoding}. If its letters look wrong, give --encoding."
            )
        return encoding

    def _split_regular(self, block: str, line: int, width: int) -> Grid | None:
        """Split at compiled speed, if each line is one row of the expected width."""
        if not width or self.separator == " " or self._spaced(block):
            return None
        from pyarrow import csv as arrow_csv

        names = [str(position) for position in range(width)]
        data = block.encode("utf-8")
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        n_lines = (data.count(b"\n") or data.count(b"\r")) + (block[-1] not in "\r\n")
        if len(table) != n_lines or table[-1][-1].as_py().endswith(("\r", "\n")):
            return None  # a quoted cell runs over a line end
        return Grid([column.combine_chunks() for column in table], line + np.arange(n_lines))

    def _split_any(self, block: str, line: int) -> tuple[Grid, int, int]:
        """Split rows of any shape. Also return the next line's number and the likely width."""
        own = io.StringIO(block, newline="").readlines()
        lines: Iterable[str] = chain(own, self.stream)  # a quoted cell may run past the block
        if self.separator == " ":
            lines = (text.replace("\t", " ").strip() for text in lines)
        skip_spaces = self.separator == " " or self._spaced(block)
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=skip_spaces, strict=True
        )
        rows, starts = [], []
        while reader.line_num < len(own):
            starts.append(line + reader.line_num)
            try:
                rows.append(next(reader))
            except csv.Error as error:
                raise InputError(
                    f"{self.name}, line {starts[-1]}: a cell opens with a quotation mark and does "
                    "not end with one. Close the quotation, or remove the mark."
                ) from error
        width = max(map(len, rows[-10:]))
        return Grid.of_rows(rows, starts), line + reader.line_num, width

    def _spaced(self, block: str) -> bool:
        """Tell whether quoted cells stand a space away from their separator."""
        return '"' in block and f'{self.separator} "' in block


def _checked(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"{encoding} is not an encoding. Try utf-8 or cp1252.") from None


def _find_separator(head: list[str], suffix: str) -> str:
    from clevercsv import Detector

    candidates = [",", ";", "\t", "|"] + ([] if suffix in (".csv", ".tsv") else [" "])
    sample = "".join(head).replace("\0", "")
    dialect = Detector().detect(sample, delimiters=candidates)
    return str((dialect and dialect.delimiter) or "\t")  # one column: nothing to split at
