"""Find where a table starts and ends among the titles, units and notes around it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np
import pyarrow as pa

from anfiskit.errors import InputError
from anfiskit.tables.reading.cells import MISSING, tidy
from anfiskit.tables.reading.dates import looks_like_dates
from anfiskit.tables.reading.grids import Grid
from anfiskit.tables.spelling import fold

Row = list[str]

_ROWS_EXAMINED = 80
_COLUMNS_EXAMINED = 100
_NUMBER = re.compile(r"[-+\u2212($\u20ac\u00a3]*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?[-)%]?|-?inf", re.I)
_COMMENT = re.compile(r"[#%](\s|$)|```|sep=")
_TOTAL = re.compile(
    r"((grand )?totaa?l[est]?|sum(me|m?a)?|(ins)?gesamt(summe)?|razem|celkem|toplam"
    r"|\u5408[\u8a08\u8ba1]|\u0438\u0442\u043e\u0433\u043e)( g[eé]n[eé]ral| \(.*\))?:?",
    re.I,
)
_NOTE = re.compile(r"(data )?(sources?|notes?)\b.*:", re.I)
_FOOTNOTE = re.compile(r"[*#\u00a9\u2020]|```|\(\d+ rows")


@dataclass(frozen=True)
class HeaderLayout:
    """The top of a table, as positions in a grid that has no empty rows."""

    header: int | None
    start: int  # of the data
    names: Row
    kinds: list[str]  # what the first columns mostly hold: "number", "date", "word" or ""
    starts_with_words: bool = False  # the first row of data may be the header, under a title


def find_header_layout(grid: Grid, header: int | None) -> HeaderLayout:
    """Find the header and the first row of data. `header` is a line number, or 0 for none.

    A header gives itself away by words above numbers or dates. Of several such rows the fullest
    is the header, since titles and group names are sparse.
    """
    given = _position(grid, header) if header else 0
    rows = grid[: given + _ROWS_EXAMINED].rows()
    cells = _kinds_of_cells(rows)
    below = cells[max(given + 1, len(rows) // 3) :] or cells
    kinds = [_commonest(column) for column in zip_longest(*below)]
    if header == 0:
        return HeaderLayout(None, 0, [], kinds)
    at = given if header else _find_header(rows, cells, kinds)
    if at is None or (not header and _is_data(rows[at], cells[at], kinds)):
        return HeaderLayout(None, at or 0, [], kinds)
    has_units = at + 2 < len(rows) and _is_units(rows[at + 1], cells[at + 1], kinds)
    start = at + 1 + has_units
    first = cells[start] if start < len(rows) else []
    starts_with_words = set(first) == {"word"} and _clashes(first, kinds) > 1
    return HeaderLayout(at, start, _names(rows[at], rows[-1]), kinds, starts_with_words)


def count_footer(grid: Grid, kinds: list[str]) -> int:
    """Count the rows of totals and notes that end a grid."""
    rows = grid[-20:].rows()
    firsts = [next(filter(None, row), "") for row in rows]
    count = 0
    for row, first, cells in reversed(list(zip(rows, firsts, _kinds_of_cells(rows), strict=True))):
        undated = ("word", "date") in zip(cells, kinds, strict=False) and "date" not in cells
        is_label = _TOTAL.fullmatch(first) or (undated and first.replace(" ", "").isalpha())
        is_total = is_label and firsts.count(first) == 1 and cells.count("word") == 1
        is_sentence = _FOOTNOTE.match(first) or len(first.split()) > 2
        stands_alone = not any(row[1:]) and (len(row) == 1 or _clashes(cells, kinds))
        is_note = _NOTE.match(first) or (is_sentence and stands_alone)
        if len(kinds) < 2 or not (is_total or (is_note and not _n_values(cells, kinds))):
            break
        count += 1
    return min(count, len(grid) - 1) if count else 0


def unique_names(names: Row) -> Row:
    """Name blank columns by their number, and number repeated names.

    >>> unique_names(["age", "", "age"])
    ['age', 'x2', 'age_2']
    """
    taken: dict[str, None] = {}
    typed = set(names)
    for number, name in enumerate(names, 1):
        unique = stem = name or f"x{number}"
        copy = 1
        while unique in taken or (unique != name and unique in typed):
            copy += 1
            unique = f"{stem}_{copy}"
        taken[unique] = None
    return list(taken)


def _position(grid: Grid, line: int) -> int:
    found = np.flatnonzero(grid.lines == line)
    if not len(found):
        raise InputError(f"Line {line} is empty, so it cannot be the header.")
    return int(found[0])


def _kinds_of_cells(rows: list[Row]) -> list[list[str]]:
    rows = [row[:_COLUMNS_EXAMINED] for row in rows]
    texts = list({cell for row in rows for cell in row})
    dated = looks_like_dates(pa.array(texts, pa.large_string()))
    kind = {
        text: "date" if is_date else _kind(text) for text, is_date in zip(texts, dated, strict=True)
    }
    return [[kind[cell] for cell in row] for row in rows]


def _kind(cell: str) -> str:
    if not cell or cell.lower() in MISSING:
        return ""
    return "number" if _NUMBER.fullmatch(fold(cell)) else "word"


def _commonest(column: tuple[str | None, ...]) -> str:
    counts = Counter(filter(None, column))
    return max(counts, key=counts.__getitem__, default="")


def _clashes(cells: list[str], kinds: list[str]) -> int:
    """Count a row's cells that are not of the kind of their column of numbers or dates."""
    pairs = zip(cells, kinds, strict=False)
    return sum(kind in ("number", "date") and cell not in (kind, "") for cell, kind in pairs)


def _n_values(cells: list[str], kinds: list[str]) -> int:
    """Count a row's numbers and dates that stand in a column of their kind."""
    pairs = zip(cells, kinds, strict=False)
    return sum(cell == kind and kind in ("number", "date") for cell, kind in pairs)


def _is_data(row: Row, cells: list[str], kinds: list[str]) -> bool:
    return _n_values(cells, kinds) > 0 and not _clashes(cells, kinds) and not _counts_up(row)


def _counts_up(row: Row) -> bool:
    """Tell whether a row names its columns by years, or by counting."""
    whole = [int(cell) for cell in row if cell.isdecimal() and len(cell) <= 4]
    if len(whole) < 3 or any(after != before + 1 for before, after in pairwise(whole)):
        return False
    from_start = whole[0] == 0 or (whole[0] == 1 and not row[0].isdecimal())
    return 1900 <= whole[0] <= 2100 or (from_start and len(whole) >= max(len(row) - 1, 4))


def _find_header(rows: list[Row], cells: list[list[str]], kinds: list[str]) -> int | None:
    """Give the fullest row above the data, or the first row of data if only titles are above."""
    body = rows[len(rows) // 3 :]
    width = max(map(len, body))
    usual = float(np.median([sum(map(bool, row)) for row in body]))
    all_words = set(kinds) <= {"word", ""}
    best, most = None, 0
    for at, row in enumerate(rows):
        filled = sum(map(bool, row))
        if _is_remark(row, rows[-1]) or (best is None and _is_full_title(rows, cells, kinds, at)):
            continue
        if all_words and not _is_title(row, width):
            return at
        if _is_data(row, cells[at], kinds) and (filled > 2 or filled >= usual):
            return at if best is None or _is_title(rows[best], len(row)) else best
        n_names = min(filled - (0 if _counts_up(row) else _n_values(cells[at], kinds)), width)
        if n_names > most or (n_names == most and len(rows[best or 0]) > width):
            best, most = at, n_names
    return best


def _is_title(row: Row, width: int) -> bool:
    # A short name above two columns is more likely the header of one, with decimal commas.
    return not any(row[1:]) and (width > 2 or (width == 2 and len(row[0].split()) > 2))


def _is_full_title(rows: list[Row], cells: list[list[str]], kinds: list[str], at: int) -> bool:
    """Tell a title that fills its row, as "Report;As of:;31.03.2024" does, from a header."""
    below = at + 1
    if below + 1 >= len(rows) or cells[below] != ["word"] * len(kinds):
        return False
    if len(set(rows[below])) < len(rows[below]) or _is_units(rows[below], cells[below], kinds):
        return False
    has_value = cells[at].count("number") + cells[at].count("date") == 1
    has_label = any(cell.endswith(":") for cell in rows[at])
    return bool(_clashes(cells[below], kinds)) and (has_value or has_label or "date" in kinds)


def _is_remark(row: Row, data: Row) -> bool:
    """Tell whether a row is a comment, or a detail of the export such as "Year:, 2021"."""
    filled = [cell for cell in row if cell]
    if not filled or (len(filled) <= 2 and filled[0].endswith(":")):
        return True
    return bool(_COMMENT.match(filled[0])) and sum(map(bool, _names(row, data))) != len(data)


def _is_units(row: Row, cells: list[str], kinds: list[str]) -> bool:
    """Tell whether a row below the header holds units or tags, and no data."""
    valued = [at for at, kind in enumerate(kinds) if kind in ("number", "date") and at < len(row)]
    if any(cells[at] in ("number", "date") for at in valued):
        return False
    marked = [at for at in valued if cells[at] == "word"]
    bracketed = any(row[at][0] in "([#" and not row[at].endswith("!") for at in marked)
    undated = any(kinds[at] == "date" for at in valued)
    named = any(cell == kind == "word" for cell, kind in zip(cells, kinds, strict=False))
    return bracketed or (not named and (undated or len(marked) > 1 or row.count("-") > 1))


def _names(row: Row, data: Row) -> Row:
    """Tidy a header's cells, and drop the comment mark that NumPy puts first."""
    if row[0] == "#" and len(row) > len(data):
        row = row[1:]
    elif re.fullmatch(r"# \w+", row[0]):
        row = [row[0][2:], *row[1:]]
    names = tidy(pa.array(row, pa.large_string())).fill_null("").to_pylist()
    return [" ".join(name.split()) if "\n" in name else name for name in names]
