"""Read a sheet of an Excel or OpenDocument workbook as cells of text."""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from anfiskit.errors import InputError, first_few, suggest
from anfiskit.notices import Notice, Option
from anfiskit.tables.reading.grids import Grid, require_width
from anfiskit.tables.reading.sources import OpenFile
from anfiskit.tables.reading.workbook_xml import (
    ExcelParts,
    as_percent,
    open_document_as_shown,
    xls_percent_cells,
)
from anfiskit.tables.spelling import as_text, fold

_NUMBERS = (int, float)  # by exact type, since a bool is an int


def read_sheet(opened: OpenFile, sheet: str | int | None) -> Grid:
    """Read the named sheet, or else the fullest."""
    try:
        return _read_sheet(opened, sheet)
    except (CalamineError, XLRDError, CompDocError, BadZipFile, ParseError, KeyError) as error:
        raise InputError(
            f"{opened.name} is not a readable workbook ({error}). Save it again, with no password."
        ) from error


def _read_sheet(opened: OpenFile, sheet: str | int | None) -> Grid:
    file = opened.file
    archive = opened.stack.enter_context(ZipFile(file)) if is_zipfile(file) else None
    parts = ExcelParts(archive)
    if "xl/workbook.bin" in (members := archive.namelist() if archive else []):
        raise InputError(
            f"{opened.name} is a binary workbook (.xlsb), whose percentages cannot be told from "
            "fractions here. Save it as .xlsx or CSV."
        )
    if archive and "content.xml" in members:
        file = open_document_as_shown(archive)
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as workbook:
        names = _sheet_names(workbook, sheet, opened.name)
        strays = {name: stray for name in names if (stray := parts.stray_cell(name))}
        sheets = {name: _load(workbook, name) for name in names if name not in strays}
    sizes = {name: each.height * each.width for name, each in sheets.items() if each.start}
    sizes |= {name: stray.n_filled for name, stray in strays.items()}
    if not sizes:
        return Grid.join([])
    if (chosen := max(sizes, key=sizes.__getitem__)) in strays:
        raise InputError(
            f"Sheet {chosen} of {opened.name} has a stray cell at {strays[chosen].place}, far from "
            "its table. Delete that cell, and save the workbook again."
        )
    require_width(sheets[chosen].width, opened.name)
    notice = Notice(
        "Read the fullest sheet, {sheet}. Give {option} for another: {others}.",
        kind="sheet_chosen",
        changes_answer=True,
        sheet=chosen,
        option=Option("sheet"),
        others=first_few(name for name in sizes if name != chosen),
    )
    opened.notices.extend([notice] if len(sizes) > 1 else [])
    file.seek(0)
    percents = parts.percent_cells(chosen) if archive else xls_percent_cells(file.read(), chosen)
    return _grid(sheets[chosen], percents)


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_names(workbook: CalamineWorkbook, sheet: str | int | None, name: str) -> list[str]:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    names = [each.name for each in sheets]
    by_key = {str(number): each for number, each in enumerate(names, 1)}
    by_key |= {fold(each): each for each in names}
    if fold(sheet) not in by_key:
        raise InputError(f"{name} has no sheet {sheet}; {suggest(sheet, names)}")
    return [by_key[fold(sheet)]]


def _grid(sheet: CalamineSheet, percent_cells: list[tuple[int, int]]) -> Grid:
    top, left = sheet.start or (0, 0)
    values: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for row, column in percent_cells:
        if 0 <= row - top < sheet.height and 0 <= column - left < sheet.width:
            cell = values[row - top][column - left]
            values[row - top][column - left] = as_percent(cell) if type(cell) in _NUMBERS else cell
    # A merged cell stores its value once, but the reader sees it beside each of its rows.
    with suppress(MergedCellsNotSupported):
        for (first, column), (last, _) in sheet.merged_cell_ranges:
            if first >= top and 0 <= column - left < sheet.width:
                for cells in values[first - top + 1 : last - top + 1]:
                    cells[column - left] = values[first - top][column - left]
    rows = {
        line: [cell.value if isinstance(cell, CellError) else as_text(cell) for cell in cells]
        for line, cells in enumerate(values, top + 1)
        if cells.count("") < len(cells)
    }
    columns = [pa.array(cells, pa.large_string()) for cells in zip(*rows.values(), strict=True)]
    return Grid(columns, np.array(list(rows), dtype=np.int64))
