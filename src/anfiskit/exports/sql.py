"""One SELECT that SQLite, DuckDB and PostgreSQL all run."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, ClassVar

from anfiskit.errors import InputError
from anfiskit.exports.expressions import LOG_ZERO, Expression, Operation, apply
from anfiskit.exports.printing import HYPERBOLIC, Printer
from anfiskit.exports.program import Field, Program, Step

# PostgreSQL allows 1,664 columns in a row, and the user's table needs some of them.
_MOST_STEPS = 1_400
# Marks the working columns, and keeps them apart from the table's own.
_PREFIX = "_"


def write_sql(program: Program, table: str) -> str:
    """Print a program as a query on a table."""
    if len(program.steps) > _MOST_STEPS:
        raise InputError(
            f"In SQL this model needs {len(program.steps):,} working columns, and the limit is "
            f"{_MOST_STEPS:,}. Export it to .c or .js, or use fewer rules."
        )
    code = _Sql(program)
    quoted = table if table == "data" else ".".join(map(code.name, table.split(".")))
    return code.render("model.sql", table=quoted, stages=_stages(program.steps))


def _stages(steps: list[Step]) -> list[list[Step]]:
    """Group the steps, since a SELECT cannot use its own columns. Inputs come first."""
    heights: defaultdict[str, int] = defaultdict(int)
    for step in reversed(steps):
        for name in _operands(step.expression, "step"):
            heights[name] = max(heights[name], heights[step.identifier] + 1)
    first = max(heights.values(), default=0)
    for step in steps:
        if any(_operands(step.expression, "field")) and not any(_operands(step.expression, "step")):
            heights[step.identifier] = first
    ordered = sorted(steps, key=lambda step: -heights[step.identifier])
    return [list(run) for _, run in groupby(ordered, lambda step: heights[step.identifier])]


def _operands(expression: Expression, operator: str) -> Iterator[Any]:
    if isinstance(expression, Operation):
        if expression.name == operator:
            yield expression.operands[0]
        for operand in expression.operands:
            yield from _operands(operand, operator)


class _Sql(Printer):
    symbols: ClassVar = {"==": "=", "and": "AND", "or": "OR", "concat": "||"}
    patterns: ClassVar = HYPERBOLIC | {
        "null": "NULL",
        "no_text": "NULL",
        "is_null": "{0} IS NULL",
        "abs": "abs({0})",
        "exp": "exp({0})",
        "ln": f"CASE WHEN {{0}} > 0 THEN ln({{0}}) ELSE {LOG_ZERO} END",
        "number": "CAST({0} AS DOUBLE PRECISION)",
        "text": "coalesce(trim(CAST({0} AS TEXT)), '')",
        "listed": "substr({0}, 3)",
        "one_of": "{0} IN ({1})",
        "one_of_any_case": "lower({0}) IN ({1})",
        # SQLite would read any other word as 0.
        "is_number": "(ltrim(CAST({0} AS TEXT), '0123456789.+-eE ') = '' "
        "AND ltrim(CAST({0} AS TEXT), '.+-eE ') <> '')",
    }

    def name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def literal(self, value: Any) -> str:
        text = super().literal(value)
        # DuckDB reads plain digits as a DECIMAL, whose products overflow if they are long.
        return text + "e0" * (isinstance(value, float) and len(text) > 10 and "e" not in text)

    def column(self, step: Step) -> str:
        value = self(step.expression)
        # Or arithmetic on a column of plain literals would be in decimals, and not in floats.
        cast = value if step.is_text or step.name else f"CAST({value} AS DOUBLE PRECISION)"
        return f"{cast} AS {self.name(step.name) if step.name else _PREFIX + step.identifier}"

    def print_step(self, identifier: str) -> str:
        return _PREFIX + identifier

    def print_field(self, field: Field) -> str:
        # Without the table's name, SQLite reads an absent column as a text.
        return f"data.{self.name(field.name)}"

    def print_if(self, condition: Expression, then: Expression, otherwise: Expression) -> str:
        rest = self(otherwise)
        is_chain = isinstance(otherwise, Operation) and otherwise.name == "if"
        ending = rest.removeprefix("CASE ") if is_chain else f"ELSE {rest} END"
        return f"CASE WHEN {self(condition)} THEN {self(then)} {ending}"

    def print_min(self, *operands: Expression, order: str = "<=") -> str:
        # SQLite calls it min, and the others call it least.
        extreme = operands[-1]
        for k in reversed(range(len(operands) - 1)):
            beats_rest = apply("and", *(apply(order, operands[k], x) for x in operands[k + 1 :]))
            extreme = apply("if", beats_rest, operands[k], extreme)
        return self(extreme)

    def print_max(self, *operands: Expression) -> str:
        return self.print_min(*operands, order=">=")
