"""An Excel workbook of live formulas, with a row for each case."""

import io
from datetime import datetime
from typing import Any, ClassVar

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from anfiskit import __version__
from anfiskit.errors import InputError
from anfiskit.exports.expressions import LOG_ZERO
from anfiskit.exports.printing import HYPERBOLIC, Printer
from anfiskit.exports.program import TOLERANCE, Case, Field, Program

_READY_ROWS = 100
# Excel's own limits.
_MOST_COLUMNS, _LONGEST_FORMULA = 16_384, 8_192
# Stands for the row's number while a formula is printed. No cell can hold it.
_ROW = "\0"


def write_workbook(program: Program) -> bytes:
    """Lay a program out as a sheet to fill in, a sheet of test cases, and a sheet of notes."""
    code, steps = _Excel(program), [*program.answers, *program.steps]
    formulas = [code(step.expression) for step in steps]
    n_fields, n_answers = len(program.fields), len(program.answers)
    longest = max(len(formula.replace(_ROW, "1000")) for formula in formulas)
    if n_fields + len(steps) + n_answers >= _MOST_COLUMNS or longest > _LONGEST_FORMULA - 50:
        raise InputError("This model is too large for Excel's sheets. Export it to .c or .js.")

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(1980, 1, 1)})  # so a model gives the same bytes
        _write_sheet(book, "Cases", program, formulas, [])
        _write_sheet(book, "Test cases", program, formulas, program.cases)
        notes = book.add_worksheet("Notes")
        notes.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        lines = [
            f"{program.title}, exported by anfiskit {__version__}.",
            "On the first sheet, type a case in each row under the blue headings. For more rows, "
            "copy the last one down. The grey columns show the working.",
            *program.notes,
            "",
            *program.rule_text.splitlines(),
        ]
        for row, line in enumerate(lines):
            notes.write_string(row, 0, line)
    return content.getvalue()


def _write_sheet(
    book: Any, title: str, program: Program, formulas: list[str], cases: list[Case]
) -> None:
    sheet, n_fields = book.add_worksheet(title), len(program.fields)
    groups = {
        "#D6E6F5": [field.name for field in program.fields],
        "#FFE9B8": [answer.name for answer in program.answers],
        "#EEEEEE": [step.comment or step.identifier for step in program.steps],
        "#DDF0D9": [f"expected {a.name}" for a in program.answers] + ["agrees"] if cases else [],
    }
    headings = [(name, colour) for colour, names in groups.items() for name in names]
    for column, (name, colour) in enumerate(headings):
        look = {"bold": True, "text_wrap": True, "valign": "top", "bg_color": colour}
        sheet.write_string(0, column, name, book.add_format(look))
    sheet.set_column(0, len(headings) - 1, 16)
    sheet.freeze_panes(1, 0)

    def write_values(row: int, start: int, values: list[Any]) -> None:
        for column, value in enumerate(values, start):
            if value is not None:  # `write` would take a level such as "=1+1" for a formula
                write = sheet.write_string if isinstance(value, str) else sheet.write_number
                write(row, column, value)

    # With no stored result, every spreadsheet program calculates the formulas as it opens them.
    def write_formula(row: int, column: int, formula: str) -> None:
        sheet.write_formula(row, column, formula.replace(_ROW, str(row + 1)), None, "")

    is_unused = f"COUNTA({_cell(0)}:{_cell(n_fields - 1)})=0"
    for row in range(1, 1 + (len(cases) or _READY_ROWS)):
        for column, formula in enumerate(formulas, n_fields):
            write_formula(row, column, formula if cases else f'IF({is_unused},"",{formula})')
    first_expected = n_fields + len(formulas)
    pairs = [(_cell(n_fields + k), _cell(first_expected + k)) for k in range(len(program.answers))]
    agreements = (
        f"IF(ISNUMBER({wanted}),ABS({got}-{wanted})<={TOLERANCE}*MAX(1,ABS({wanted})),"
        f"EXACT({got},{wanted}))"
        for got, wanted in pairs
    )
    verdict = f"AND({','.join(agreements)})"
    for row, case in enumerate(cases, 1):
        write_values(row, 0, case.inputs)
        write_values(row, first_expected, case.answers)
        write_formula(row, len(headings) - 1, verdict)


def _cell(column: int) -> str:
    return f"{xl_col_to_name(column)}{_ROW}"


class _Excel(Printer):
    symbols: ClassVar = {"==": "=", "concat": "&"}
    patterns: ClassVar = {name: pattern.upper() for name, pattern in HYPERBOLIC.items()} | {
        "null": '""',
        "no_text": '""',
        "is_null": '{0} = ""',
        "ln": f"IF({{0}} > 0, LN({{0}}), {LOG_ZERO})",
        "number": "{0}",
        "text": "TRIM({0})",
        "is_number": "ISNUMBER({0})",
        "listed": "MID({0}, 3, 32767)",
        "one_of": "SUMPRODUCT(--EXACT({0}, {{{1}}})) > 0",
        "one_of_any_case": "SUMPRODUCT(--EXACT(LOWER({0}), {{{1}}})) > 0",
        **{n: f"{n.upper()}({{all}})" for n in ("if", "and", "or", "abs", "exp", "min", "max")},
    }

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        ordered: list[Any] = [*program.fields, *program.answers, *program.steps]
        self._cells = {entry.identifier: _cell(k) for k, entry in enumerate(ordered)}

    def text(self, value: str) -> str:
        return '"' + value.replace('"', '""') + '"'

    def print_step(self, identifier: str) -> str:
        return self._cells[identifier]

    def print_field(self, field: Field) -> str:
        return self._cells[field.identifier]
