"""Write tables as CSV that is safe to open in a spreadsheet."""

import gzip
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anfiskit.errors import InputError
from anfiskit.files import PathLike, atomic_write
from anfiskit.tables.reading.cells import FORMULA_START, byte_view, flags
from anfiskit.tables.reading.numbers import plain_numbers

_TEXT = pa.large_string()
# A sign starts no formula if all that follows is a number or more dashes.
_SIGNED_NUMBER = (
    r"(?i)^\s*[-+\x{ff0b}\x{ff0d}]([$\x{20ac}\x{a3}]?[\d.,'\s]*(e[-+]?\d+)?%?\s*|-+|inf)$"
)
_HARMLESS_FIRST_BYTES = np.array([bytes([byte]).isalnum() for byte in range(256)])
_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".zip", ".json", ".html"}


def write_csv(
    tables: pd.DataFrame | Iterable[pd.DataFrame], destination: PathLike | TextIO
) -> None:
    """Write a table, or the chunks of one, as UTF-8 CSV without the index.

    Text that a spreadsheet would run as a formula gets an apostrophe before it. A path is written
    atomically; it gets tabs if it ends in .tsv, and is packed if it ends in .gz.
    """
    if not isinstance(destination, str | os.PathLike):
        if isinstance(destination, io.TextIOWrapper):  # a pipe's own encoding may lack some letters
            destination.flush()
            destination.buffer.writelines(_pieces(tables, ","))
        else:
            destination.writelines(str(piece, "utf-8") for piece in _pieces(tables, ","))
        return
    require_csv_name(destination)
    name = Path(destination).name.lower()
    with (
        atomic_write(destination) as file,
        gzip.GzipFile("", "wb", 6, file, 0)
        if name.endswith(".gz")
        else nullcontext(file) as output,
    ):
        for piece in _pieces(tables, "\t" if _suffix(destination) == ".tsv" else ","):
            output.write(piece)


def require_csv_name(path: PathLike) -> None:
    """Refuse a name that promises another format."""
    if _suffix(path) in _OTHER_FORMATS:
        raise InputError(f"Cannot write {path}: tables are written as CSV. End it in .csv.")


def _suffix(path: PathLike) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _pieces(tables: pd.DataFrame | Iterable[pd.DataFrame], separator: str) -> Iterator[memoryview]:
    for number, table in enumerate([tables] if isinstance(tables, pd.DataFrame) else tables):
        if number == 0:
            names = _cells(pd.Series(list(map(str, table.columns)), dtype=object), separator)
            yield _lines([names[at : at + 1] for at in range(len(names))], separator)
        yield _lines([_cells(column, separator) for _, column in table.items()], separator)


def _lines(columns: list[pa.Array], separator: str) -> memoryview:
    """Join cells into lines. Arrow's own writer would put quotation marks around all text."""
    if len(columns) == 1:  # an empty line would be skipped
        columns = [pc.replace_substring_regex(columns[0].fill_null(""), "^$", '""')]
    ends = _joined([columns[-1], pa.scalar("", _TEXT)], "\n")
    bounds, text = byte_view(_joined([*columns[:-1], ends], separator))
    return text[bounds[0] : bounds[-1]].data


def _joined(parts: list[pa.Array | pa.Scalar], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, pa.scalar(separator, _TEXT), null_handling="replace")


def _cells(column: pd.Series, separator: str) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        levels = _cells(column.cat.categories.to_series(), separator)
        return levels.take(pa.array(codes, mask=codes < 0))
    if column.dtype.kind in "iuf":
        return _array(column).cast(_TEXT)
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(str).mask(column.isna())
    return _quoted(_guarded(_array(column).cast(_TEXT)), separator)


def _array(column: pd.Series) -> pa.Array:
    cells = pa.array(column, from_pandas=True)
    # A fresh copy, since if_else garbles slices in Arrow 17.
    return pa.concat_arrays(getattr(cells, "chunks", [cells]) or [pa.array([], cells.type)])


def _guarded(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before formulas. The first byte, or a cast, clears most cells quickly."""
    bounds, text = byte_view(cells)
    marked = ~_HARMLESS_FIRST_BYTES[text.take(bounds[:-1], mode="clip")] & (np.diff(bounds) > 0)
    if not marked.any() or plain_numbers(suspects := cells.filter(marked)) is not None:
        return cells
    starts = flags(pc.match_substring_regex(suspects, f"^{FORMULA_START}"))
    marked[marked] = starts & ~flags(pc.match_substring_regex(suspects, _SIGNED_NUMBER))
    return pc.if_else(marked, _joined([pa.scalar("'", _TEXT), cells], ""), cells)


def _quoted(cells: pa.Array, separator: str) -> pa.Array:
    bounds, text = byte_view(cells)
    whole = text[bounds[0] : bounds[-1]].tobytes()
    if not (marks := [mark for mark in (separator, '"', "\n", "\r") if mark.encode() in whole]):
        return cells
    marked = pc.match_substring_regex(cells, f"[{''.join(marks)}]")
    inner = pc.replace_substring(cells, '"', '""') if '"' in marks else cells
    quote = pa.scalar('"', _TEXT)
    return pc.if_else(marked, _joined([quote, inner, quote], ""), cells)
