"""Read a table from any usual file, whole or a chunk at a time."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anfiskit.errors import DataWarning, InputError
from anfiskit.notices import Notice
from anfiskit.tables.columns.kinds import find_columns, kind_of_cells, names_identifiers
from anfiskit.tables.reading.cells import MISSING, tidy, without_empty
from anfiskit.tables.reading.data_rows import DataRows
from anfiskit.tables.reading.dates import dates, plain_dates
from anfiskit.tables.reading.delimited import DelimitedText
from anfiskit.tables.reading.grids import Grid
from anfiskit.tables.reading.line_numbers import Origin, name_cells, name_column
from anfiskit.tables.reading.numbers import (
    altered_as_numbers,
    find_decimal,
    numbers,
    offering_missing,
    plain_numbers,
)
from anfiskit.tables.reading.sources import OpenFile, Source, open_source
from anfiskit.tables.series.weeks import holds_year_weeks

_DECIMAL_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}
_PARQUET_CHUNK_ROWS = 100_000


def read_table(
    source: Source,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    text: Iterable[str | int] = (),
    decimal: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
) -> pd.DataFrame:
    r"""Read a CSV, TSV, Excel or Parquet file as it is, packed with gzip or zip or not.

    A column becomes numbers or dates only if all of it can be read in one way. Otherwise it stays
    text, with a warning that names the cells at fault. Codes such as "01" and "NA" stay text.

    Parameters
    ----------
    source : path, "-" for standard input, bytes or file
    name : str, optional
        What messages call the source.
    sheet : str or int, optional
        A workbook's sheet, by name or counted from 1. The default is the fullest.
    text : iterable of str or int
        Columns to leave as text, whatever they look like.
    decimal : {".", ","}, optional
        The decimal mark, for a file whose numbers all look like 1.234.
    date_format : str, optional
        "dmy", "mdy", "ymd" or a pattern for ``strptime``, for dates such as 01/02/2021.
    encoding, separator : str, optional
        To use in place of those detected.
    header : int, optional
        The line that names the columns, or 0 if none does. They are then x1, x2 and so on.

    Returns
    -------
    DataFrame
        Its ``attrs["notices"]`` repeat the warnings.

    Examples
    --------
    >>> table = read_table(b"place;date;rate\nNA;30.01.2021;1,5\n01;31.01.2021;n/a\n")
    >>> table["place"].tolist(), table["rate"].tolist(), table["date"].dt.day.tolist()
    (['NA', '01'], [1.5, nan], [30, 31])
    """
    with open_source(source, name) as opened:
        if opened.kind == "parquet":
            return _with_notices(pd.concat(_parquet_chunks(opened)), Origin(opened.name))
        rows, origin = _data_rows(opened, sheet, decimal, encoding, separator, header, whole=True)
        (grid,) = rows
    origin, cells = (
        replace(origin, lines=grid.lines),
        dict(zip(rows.names, grid.columns, strict=True)),
    )
    kept = find_columns(origin.attach(pd.DataFrame(columns=rows.names)), text) if text else []
    columns = {
        label: tidy(each).to_pandas()
        if label in kept
        else _typed(each, label, origin, date_format, opened.notices)
        for label, each in cells.items()
    }
    origin = replace(
        origin,
        missing_words=_missing_words(columns, cells),
        percent=tuple(label for label, each in cells.items() if _has_percent_signs(each)),
        notices=tuple(opened.notices),
    )
    _warn(opened.notices)
    return _with_notices(pd.DataFrame(columns), origin)


def read_chunks(
    source: Source,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
) -> Iterator[pd.DataFrame]:
    """Read a table of any size in pieces, with every cell as the text that was typed.

    The options are those of `read_table`. The index runs on from one chunk to the next, and
    Parquet keeps its own types. Warnings come after the last chunk.
    """
    with open_source(source, name) as opened:
        if opened.kind == "parquet":
            yield from _parquet_chunks(opened)
            return
        rows, origin = _data_rows(opened, sheet, decimal, encoding, separator, header, whole=False)
        done = 0
        for grid in rows:
            texts = [cells.fill_null("").to_pandas().array for cells in grid.columns]
            chunk = pd.DataFrame(dict(zip(rows.names, texts, strict=True)))
            chunk.index += done
            yield replace(origin, lines=grid.lines, start=done).attach(chunk)
            done += len(grid)
    _warn(opened.notices)


def _data_rows(
    opened: OpenFile,
    sheet: str | int | None,
    decimal: str | None,
    encoding: str | None,
    separator: str | None,
    header: int | None,
    *,
    whole: bool,
) -> tuple[DataRows, Origin]:
    """Find the data rows of a text file or a workbook, and its decimal mark."""
    if decimal is not None and decimal not in _DECIMAL_MARKS:
        raise InputError(f"The decimal mark is point or comma, not {decimal}.")
    if opened.kind == "workbook":
        from anfiskit.tables.reading.workbooks import read_sheet

        grids, separator = iter([read_sheet(opened, sheet)]), ","  # its numbers have points
    else:
        text = DelimitedText(opened, encoding, separator)
        grids, separator = iter(text), text.separator
    rows = DataRows(Grid.join(islice(grids, None if whole else 2)), grids, opened, header)
    mark = _DECIMAL_MARKS[decimal] if decimal else find_decimal(rows.first.columns, separator)
    return rows, Origin(opened.name, decimal=mark)


def _with_notices(table: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    table.attrs["notices"] = list(map(str, origin.notices))  # for the caller: nothing reads them
    return origin.attach(table)


def _typed(
    cells: pa.Array, label: str, origin: Origin, date_format: str | None, notices: list[Notice]
) -> Any:
    """Give a column the type that all its cells fit, and note the cells that prevent one."""
    if names_identifiers(label) and not _all_digits(cells):
        return tidy(cells).to_pandas()
    cells = without_empty(cells)
    values = plain_numbers(cells) if origin.decimal == "." else None
    if values is None and not date_format and (times := plain_dates(cells)) is not None:
        return times
    if values is not None and not altered_as_numbers(cells).any():
        return _downcast(values, cells)
    cells = tidy(cells)
    column = origin.attach(cells.to_pandas().rename(label))
    kind = kind_of_cells(cells)
    try:
        if kind == "date" and not holds_year_weeks(column):
            return dates(column, date_format=date_format).to_numpy()
        if kind == "number":
            values = numbers(column).to_numpy()
            if not (altered := altered_as_numbers(cells)).any():
                return _downcast(values, cells, str(origin.decimal))
            notices.append(
                Notice(
                    "{where} stays text, to keep {cells} as typed.",
                    kind="kept_as_text",
                    where=name_column(column),
                    cells=name_cells(column, altered),
                    column=label,
                )
            )
    except InputError as error:
        notices.append(offering_missing(error.notice))
    return column.array


def _has_percent_signs(cells: pa.Array) -> bool:
    return bool(pc.any(pc.ends_with(cells[:100], "%")).as_py())


def _all_digits(cells: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(cells), skip_nulls=False).as_py())


def _downcast(values: np.ndarray, cells: pa.Array, decimal: str = ".") -> np.ndarray:
    """Use integers for a column that was typed as whole numbers."""
    if pc.any(pc.match_substring(cells[:100], decimal)).as_py():
        return values
    if not -(2**53) < values.min() <= values.max() < 2**53:  # NaN fails this too
        return values
    whole = values.astype(np.int64)
    return whole if np.array_equal(whole, values) else values


def _missing_words(columns: dict[str, Any], texts: dict[str, pa.Array]) -> tuple[str, ...]:
    """List the words that this file writes where a number is missing."""
    words: set[str] = set()
    for label, cells in texts.items():
        if columns[label].dtype.kind == "f" and (gaps := np.isnan(columns[label])).any():
            words.update(cells.filter(gaps).unique().drop_null().to_pylist())
    return tuple(sorted({word.strip().lower() for word in words} & MISSING))


def _parquet_chunks(opened: OpenFile) -> Iterator[pd.DataFrame]:
    from pyarrow import parquet

    done = 0
    try:
        for batch in parquet.ParquetFile(opened.file).iter_batches(_PARQUET_CHUNK_ROWS):
            table = batch.to_pandas(date_as_object=False, ignore_metadata=True)
            for name, cells in zip(batch.column_names, batch.columns, strict=True):
                if pa.types.is_integer(cells.type) and cells.null_count:  # floats would lose digits
                    table[name] = pd.array(cells.to_pylist())
            table = table.drop(columns="__index_level_0__", errors="ignore")
            table.index += done
            done += len(table)
            yield Origin(opened.name).attach(table)
    except pa.ArrowException as error:
        raise InputError(f"{opened.name} is damaged: {error}") from error
    if not done:
        raise InputError(f"{opened.name} has no rows of data.")


def _warn(notices: Sequence[str]) -> None:
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=3)
