"""What the languages share: the precedence of operators, and a template for each file."""

from collections.abc import Mapping
from typing import Any, ClassVar

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from anfiskit import __version__
from anfiskit.exports.expressions import Expression, Operation, apply
from anfiskit.exports.program import TOLERANCE, Program
from anfiskit.wording import printable

_ATOM = 9
_PRECEDENCE = {"or": 2, "and": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "==": 4}
_PRECEDENCE |= {"concat": 5, "+": 5, "-": 5, "*": 6, "/": 6}

# For languages with no log1p or expm1. Unlike ln(1 + x) and 1 - e**x, they keep a small x exact.
HYPERBOLIC = {
    "log1p": "(2 * atanh(({0}) / (2 + ({0}))))",
    "one_minus_exp": "(2 * tanh({0} / 2) / (tanh({0} / 2) - 1))",
}
_TEMPLATES = Environment(
    loader=PackageLoader("anfiskit.exports"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


class Printer:
    """Writes expressions in one language.

    An operation is printed by its pattern in `patterns`, where {0} is the first operand and {all}
    is the list of them; or else by its method, such as ``print_if``; or else between its operands.
    """

    patterns: ClassVar[Mapping[str, str]]
    symbols: ClassVar[Mapping[str, str]] = {}
    has_ternary = False

    def __init__(self, program: Program) -> None:
        self.program = program

    def __call__(self, expression: Expression, context: int = 0) -> str:
        """Print an expression, in brackets if it binds less tightly than its `context`."""
        if not isinstance(expression, Operation):
            text = self.literal(expression)
            return f"({text})" if text.startswith("-") and context > _PRECEDENCE["*"] else text
        name, operands = expression
        if name in self.patterns:
            printed = [self(operand) for operand in operands]
            return self.patterns[name].format(*printed, all=", ".join(printed))
        if method := getattr(self, f"print_{name}", None):
            text = str(method(*operands))
            return f"({text})" if name == "if" and context and self.has_ternary else text
        rank, symbol = _PRECEDENCE[name], self.symbols.get(name, name)
        parts = [self(operand, rank + (k > 0)) for k, operand in enumerate(operands)]
        text = f" {symbol} ".join(parts)
        return f"({text})" if rank < context else text

    def print_negative(self, operand: Expression) -> str:
        """Print a change of sign. Two minus signs in a row would start a comment in SQL."""
        return f"(-{self(operand, _ATOM)})"

    def print_is_blank(self, field: Expression, words: list[str]) -> str:
        """Print the test that a cell holds a word for missing."""
        return self(apply("one_of_any_case", apply("text", field), words))

    def print_step(self, identifier: str) -> str:
        """Refer to an earlier step."""
        return identifier

    def literal(self, value: Any) -> str:
        """Print a number, a text, a list of them, or None for a missing value."""
        if isinstance(value, list):
            return ", ".join(map(self.literal, value))
        if value is None:
            return self.patterns["null"]
        return self.text(value) if isinstance(value, str) else repr(float(value))

    def text(self, value: str) -> str:
        """Quote a text, so that nothing in it is taken for code."""
        raise NotImplementedError

    def comment(self, words: str) -> str:
        """Make words safe to stand in a comment that runs to the end of its line."""
        return " ".join(printable(words).split())

    def render(self, template: str, **values: object) -> str:
        """Fill a template, in which `code` is this printer."""
        values |= {"version": __version__, "tolerance": TOLERANCE}
        return _TEMPLATES.get_template(template).render(values, program=self.program, code=self)
