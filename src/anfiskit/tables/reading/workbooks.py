"""Read a sheet of an Excel or OpenDocument workbook as cells of text."""

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from anfiskit.errors import InputError, first_few, suggest
from anfiskit.tables.reading.cells import as_text, fold
from anfiskit.tables.reading.grids import Grid
from anfiskit.tables.reading.sources import Opened


def read_sheet(opened: Opened, sheet: str | int | None) -> tuple[Grid, list[str]]:
    """Read the named sheet, or else the fullest, with any notice about that choice."""
    try:
        with CalamineWorkbook.from_filelike(opened.file) as workbook:
            names = _sheet_names(workbook, sheet, opened.name)
            sheets = [_load(workbook, name) for name in names]
    except CalamineError as error:
        raise InputError(
            f"{opened.name} is not a readable workbook ({error}). Save it again, with no password."
        ) from error
    sheets = [each for each in sheets if each.start is not None]
    if not sheets:
        return Grid.join([]), []
    chosen = max(sheets, key=lambda each: each.height * each.width)
    others = first_few(each.name for each in sheets if each is not chosen)
    notice = f"Read the fullest sheet, {chosen.name}. Give --sheet for another: {others}."
    return _grid(chosen), [notice] if others else []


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


def _grid(sheet: CalamineSheet) -> Grid:
    top, left = sheet.start or (0, 0)
    rows = [
        [cell.value if isinstance(cell, CellError) else as_text(cell) for cell in row]
        for row in sheet.to_python(preserve_errors=True)
    ]
    # A merged cell stores its value once, but the reader sees it beside each of its rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return Grid.of_rows(rows, range(top + 1, top + 1 + len(rows)))
