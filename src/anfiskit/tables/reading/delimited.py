"""Split CSV and its relatives into cells, a block at a time."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from anfiskit.errors import InputError
from anfiskit.files import encoding_of
from anfiskit.tables.reading.grids import Grid
from anfiskit.tables.reading.sources import Opened

_SAMPLE_BYTES = 2**17
BLOCK_BYTES = 2**21  # large enough for speed, small enough for any memory
_HEAD_LINES = 30
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class DelimitedText:
    """The grids of a text file, with the encoding and separator that they were read by."""

    def __init__(self, opened: Opened, encoding: str | None, separator: str | None) -> None:
        self.name = opened.name
        self.notices: list[str] = []
        self.file = self._as_utf8(opened, encoding)
        self.head = b"".join(islice(self.file, _HEAD_LINES)).removeprefix(codecs.BOM_UTF8)
        separator = separator or _find_separator(self.head.decode("utf-8"), opened.suffix)
        self.separator = _SEPARATOR_NAMES.get(separator, separator)
        if len(self.separator.encode("utf-8")) != 1 or self.separator in '"\r\n':
            raise InputError(f"The separator is one character, tab or space, not {separator!r}.")

    def __iter__(self) -> Iterator[Grid]:
        block, line, width = self.head, 1, 0
        while block:
            if grid := self._split_regular(block, line, width):
                line += len(grid)
            else:
                grid, line, width = self._split_any(block, line)
            yield grid
            block = self.file.read(BLOCK_BYTES) + self.file.readline()

    def _as_utf8(self, opened: Opened, encoding: str | None) -> IO[bytes]:
        # ASCII reads alike in every encoding, so the sample is the first block with anything else.
        file = opened.file
        blocks = iter(lambda: file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES), b"")
        first = next(blocks, b"")
        sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
        file.seek(0)
        codec = _checked(encoding or encoding_of(sample, self.name))
        if not (encoding or sample.isascii() or codec.startswith("utf")):
            self.notices.append(
                f"{self.name} was read as {codec}. If its letters look wrong, give --encoding."
            )
        is_utf8 = codec.startswith("utf-8") or (sample.isascii() and not codec.startswith("utf"))
        return file if is_utf8 and b"\n" in first else opened.as_utf8(codec)

    def _split_regular(self, block: bytes, line: int, width: int) -> Grid | None:
        """Split at compiled speed, if each line is one row of the expected width."""
        if not width or self.separator == " " or self._spaced(block):
            return None
        names = [str(position) for position in range(width)]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(
                    use_threads=False, column_names=names, block_size=len(block) + 1
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        n_lines = 1 + np.count_nonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n"))
        if len(table) != n_lines or table[-1][-1].as_py().endswith("\n"):
            return None  # a quoted cell runs over a line end
        return Grid(
            [column.chunk(0) for column in table.combine_chunks()], np.arange(line, line + n_lines)
        )

    def _split_any(self, block: bytes, line: int) -> tuple[Grid, int, int]:
        """Split rows of any shape. Also return the next line's number and the likely width."""
        own = io.StringIO(block.decode("utf-8"), newline="").readlines()
        further = (text.decode("utf-8") for text in iter(self.file.readline, b""))
        lines: Iterable[str] = chain(own, further)  # a quoted cell may run past the block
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

    def _spaced(self, block: bytes) -> bool:
        """Tell whether quoted cells stand a space away from their separator."""
        return b'"' in block and f'{self.separator} "'.encode() in block


def _checked(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"{encoding} is not an encoding. Try utf-8 or cp1252.") from None


def _find_separator(head: str, suffix: str) -> str:
    from clevercsv import Detector

    candidates = [",", ";", "\t", "|"] + ([] if suffix in (".csv", ".tsv") else [" "])
    dialect = Detector().detect(head.replace("\0", ""), delimiters=candidates)
    return str((dialect and dialect.delimiter) or "\t")  # one column: nothing to split at
