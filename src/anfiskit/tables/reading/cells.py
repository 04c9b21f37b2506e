"""Cells as text: the form from which numbers, dates and names are all read."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from anfiskit.arrays import Bools, Ints
from anfiskit.tables.spelling import as_text

# Words that always mean "no value", and words that mean it only among numbers or dates.
ALWAYS_MISSING = frozenset({"n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n"})
MISSING = ALWAYS_MISSING | {
    "na",
    "none",
    "missing",
    "?",
    ".",
    "..",
    "...",
    "-",
    "--",
    "\u2013",
    "\u2014",
}
# A spreadsheet may run text that starts so. `write_csv` guards it, and `tidy` drops the guard.
FORMULA_START = r"[\s\pZ]*[-+=@\x{ff0b}\x{ff0d}\x{ff1d}\x{ff20}]"
_GUARDED_FORMULA = f"^'({FORMULA_START})"


def cells_of(column: pd.Series) -> pa.Array:
    """Give any column as tidy text."""
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(as_text, na_action="ignore")
    if pd.api.types.infer_dtype(column) == "string":
        cells = pa.array(column, pa.large_string(), from_pandas=True)
        return tidy(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
    codes, values = pd.factorize(column)
    texts = pa.array([as_text(value) for value in values], pa.large_string())
    return tidy(texts).take(pa.array(codes, mask=codes < 0))


def tidy(cells: pa.Array) -> pa.Array:
    """Remove the differences that cannot be seen, and make empty cells null."""
    bounds, text = byte_view(cells)
    # One pass clears a column with no space, apostrophe or accent: as int8, accents are negative.
    if text[bounds[0] : bounds[-1]].view(np.int8).min(initial=127) > ord("'"):
        return without_empty(cells)
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return _trimmed(cells)
    distinct = cells.drop_null().unique()
    texts = [unicodedata.normalize("NFC", text) for text in distinct.to_pylist()]
    tidied = _trimmed(pc.replace_substring_regex(pa.array(texts, cells.type), r"\p{Zs}", " "))
    return cells if tidied.equals(distinct) else tidied.take(pc.index_in(cells, distinct))


def _trimmed(cells: pa.Array) -> pa.Array:
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, _GUARDED_FORMULA, r"\1")
    return without_empty(pc.ascii_trim(cells, " \t\r\n\0\x1a"))


def without_empty(cells: pa.Array) -> pa.Array:
    """Make empty cells null."""
    return blank(cells, pc.equal(pc.binary_length(cells), 0))


def blank(cells: pa.Array, marked: pa.Array) -> pa.Array:
    """Make the marked cells null."""
    if not pc.any(marked).as_py():
        return cells
    # Only the bitmap changes: if_else would copy the text, and garbles slices in Arrow 17.
    valid = np.pad(flags(pc.and_not(cells.is_valid(), marked)), (cells.offset, 0))
    buffers = [pa.py_buffer(np.packbits(valid, bitorder="little")), *cells.buffers()[1:]]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


def among(cells: pa.Array, words: frozenset[str]) -> pa.Array:
    """Mark the cells that hold one of some words, in any letter case."""
    return pc.is_in(pc.ascii_lower(cells), pa.array(list(words), cells.type))


def without_missing(cells: pa.Array) -> pa.Array:
    """Make null the words that stand for a missing number or date."""
    return blank(cells, among(cells, MISSING))


def byte_view(cells: pa.Array) -> tuple[Ints, NDArray[np.uint8]]:
    """Give the place where each cell starts and the last one ends, and the bytes of the text."""
    _, offsets, text = cells.buffers()
    bounds = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return bounds, np.frombuffer(text or b"\0", np.uint8)


def flags(marked: pa.Array) -> Bools:
    """Turn Arrow's booleans into NumPy's, with null as false."""
    filled = pc.and_kleene(marked, marked.is_valid()) if marked.null_count else marked
    return np.asarray(filled.to_numpy(zero_copy_only=False))


def spread_sample(cells: pa.Array, size: int = 500) -> pa.Array:
    """Take filled cells from all along a column."""
    if len(cells) <= size:
        return cells.drop_null()
    if cells.null_count > len(cells) / 2:
        return spread_sample(cells.drop_null(), size)
    return cells.take(np.random.default_rng(0).integers(len(cells), size=size)).drop_null()
