"""Write tables as CSV that is safe to open in a spreadsheet."""

import csv
import gzip
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TextIO

import pandas as pd

from anfiskit.errors import InputError
from anfiskit.files import PathLike, atomic_write

# A sign starts a formula too, unless all that follows is a number or more dashes.
_FORMULA = re.compile(
    r"\s*(?:[=@\uff1d\uff20]|[-+\uff0b\uff0d](?![$\u20ac\u00a3]?[\d.,'\s]*(?:e[-+]?\d+)?%?\s*\Z|-+\Z|inf\Z))",
    re.IGNORECASE,
)
_PLAIN = r"[0-9A-Za-z]|(?:-[0-9.]+)?$"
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
            destination.buffer.writelines(piece.encode("utf-8") for piece in _pieces(tables, ","))
        else:
            destination.writelines(_pieces(tables, ","))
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
            output.write(piece.encode("utf-8"))


def require_csv_name(path: PathLike) -> None:
    """Refuse a name that promises another format."""
    if _suffix(path) in _OTHER_FORMATS:
        raise InputError(f"Cannot write {path}: tables are written as CSV. End it in .csv.")


def _suffix(path: PathLike) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _pieces(tables: pd.DataFrame | Iterable[pd.DataFrame], separator: str) -> Iterator[str]:
    for number, table in enumerate([tables] if isinstance(tables, pd.DataFrame) else tables):
        safe = pd.DataFrame(
            {at: _safe_column(column) for at, (_, column) in enumerate(table.items())}
        )
        header = [str(_safe(name)) for name in table.columns] if number == 0 else False
        as_csv = partial(
            safe.to_csv, sep=separator, header=header, index=False, lineterminator="\n"
        )
        text = as_csv()
        # Older Pythons leave a bare carriage return unquoted, where it would start a new row.
        yield as_csv(quoting=csv.QUOTE_ALL) if "\r" in text else text


def _safe_column(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if column.dtype.kind in "biufmM":
        return column
    cells = column.astype(object)
    if isinstance(column.dtype, pd.StringDtype):  # most text is cleared without a Python loop
        suspect = ~column.str.match(_PLAIN, na=True).astype(bool)
        return cells.mask(suspect, cells[suspect].map(_safe)) if suspect.any() else cells
    return cells.map(_safe)


def _safe(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
