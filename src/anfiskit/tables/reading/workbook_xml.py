"""What calamine does not tell of a workbook: percent formats, and a sheet's extent."""

import io
import re
from functools import reduce
from posixpath import join
from typing import IO, NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import xlrd

# Calamine fills a sheet's whole extent, so a cell in the far corner would take gigabytes.
_ROOMY_CELLS = 100_000
_BUILT_IN_PERCENT = ("9", "10")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')
_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<(?:\w+:)?c\b(?=[^>]* r="([A-Z]+)(\d+)")([^>]*)(?<!/)>(?!</)')
_OPEN_DOCUMENT_PERCENT = re.compile(
    rb'office:value-type="percentage"([^>]*) office:value="([^"]*)"'
)
_OPEN_DOCUMENT_GAP = re.compile(
    rb'(?<=rows-repeated=")\d{4,}'
    rb'(?="[^>]*>(?:<table:table-cell(?![^>]*value)[^>]*/>)+</table:table-row)'
)


class StrayCell(NamedTuple):
    """The far cell of a sheet that is nearly all empty, and that sheet's count of filled cells."""

    place: str
    n_filled: int


class ExcelParts:
    """The XML of an .xlsx file. In any other format there is nothing to find."""

    def __init__(self, archive: ZipFile | None) -> None:
        self._paths: dict[str, str] = {}
        if archive is not None and "xl/workbook.xml" in archive.namelist():
            self._archive = archive
            links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            targets = {link.get("Id"): join("xl", link.get("Target", "")) for link in links}
            for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
                key = next(value for name, value in sheet.items() if name.endswith("}id"))
                self._paths[sheet.get("name", "")] = targets[key].lstrip("/")

    def stray_cell(self, sheet: str) -> StrayCell | None:
        """Find a cell so far out that the sheet has more places than its XML has bytes."""
        if sheet not in self._paths:
            return None
        room = max(self._archive.getinfo(self._paths[sheet]).file_size, _ROOMY_CELLS)
        with self._archive.open(self._paths[sheet]) as part:
            corner = _CORNER.search(start := part.read(4096))
            if corner and _number(corner[1]) * int(corner[2]) <= room:
                return None
            cells = [(int(row), name) for name, row, _ in _FILLED.findall(start + part.read())]
        lowest = max(cells, default=(0, b""))
        widest = max(cells, key=lambda cell: _number(cell[1]), default=lowest)
        if lowest[0] * _number(widest[1]) <= room:
            return None
        row, name = lowest if lowest[0] > len(cells) else widest
        return StrayCell(f"{name.decode()}{row}", len(cells))

    def percent_cells(self, sheet: str) -> list[tuple[int, int]]:
        """List the rows and columns, from 0, of the cells that are shown as percentages."""
        if sheet not in self._paths or "xl/styles.xml" not in self._archive.namelist():
            return []
        styles = fromstring(self._archive.read("xl/styles.xml"))
        formats = {*_BUILT_IN_PERCENT} | {
            each.get("numFmtId")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
            if _shows_percent(each.get("formatCode", ""))
        }
        used = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        marks = [b' s="%d"' % at for at, number in enumerate(used) if number in formats]
        cells = _FILLED.findall(self._archive.read(self._paths[sheet])) if marks else []
        return [
            (int(row) - 1, _number(name) - 1)
            for name, row, attributes in cells
            if any(mark in attributes for mark in marks)
        ]


def xls_percent_cells(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """List the cells of an .xls sheet that are shown as percentages."""
    with xlrd.open_workbook(
        file_contents=data, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
    ) as book:
        formats = (book.format_map[style.format_key].format_str for style in book.xf_list)
        styles = {at for at, code in enumerate(formats) if _shows_percent(code or "")}
        rows = enumerate(book.sheet_by_name(sheet).get_rows())
        return [(r, c) for r, row in rows for c, cell in enumerate(row) if cell.xf_index in styles]


def open_document_as_shown(archive: ZipFile) -> IO[bytes]:
    """Copy an OpenDocument file, with percentages as text and at most 999 empty rows in a run."""

    def shown(cell: re.Match[bytes]) -> bytes:
        text = as_percent(float(cell[2])).encode()
        return b'office:value-type="string"%b office:string-value="%b"' % (cell[1], text)

    with ZipFile(file := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            part = _OPEN_DOCUMENT_GAP.sub(b"999", archive.read(name))
            copy.writestr(name, _OPEN_DOCUMENT_PERCENT.sub(shown, part))
    file.seek(0)
    return file


def as_percent(share: float) -> str:
    """Write a share as a spreadsheet shows it.

    >>> as_percent(0.57)
    '57%'
    """
    return f"{100 * share:.15g}%"


def _shows_percent(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


def _number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)
