"""JavaScript and C, which write expressions alike, and the calculator that runs the JavaScript."""

import json
import re
from typing import ClassVar

from markupsafe import Markup

from anfiskit.exports.expressions import Expression
from anfiskit.exports.printing import Printer
from anfiskit.exports.program import Field, Program

_C_WORDS = re.compile(
    "auto|bool|break|case|char|const|continue|default|do|double|else|enum|extern|false|float|for|"
    "goto|if|inline|int|linux|long|register|restrict|return|short|signed|sizeof|static|struct|"
    "switch|true|typedef|typeof|union|unix|unsigned|void|volatile|while"
)


def write_javascript(program: Program) -> str:
    """Print a program as an ES module."""
    return _JavaScript(program).render("model.js")


def write_calculator(program: Program) -> str:
    """Print a program as a page with a form, which loads nothing."""
    return _JavaScript(program).render("calculator.html", model=Markup(write_javascript(program)))


def write_c(program: Program) -> str:
    """Print a program as C99."""
    listed = [answer for answer in program.answers if answer.name == "outside_range"]
    room = sum(len(field.name.encode()) + 2 for field in program.fields)
    return _C(program).render("model.c", listed=listed, room=room)


class _CFamily(Printer):
    symbols: ClassVar = {"and": "&&", "or": "||"}
    has_ternary = True

    def print_step(self, identifier: str) -> str:
        return identifier

    def print_if(self, condition: Expression, then: Expression, otherwise: Expression) -> str:
        return f"{self(condition, 1)} ? {self(then, 1)} : {self(otherwise)}"


class _JavaScript(_CFamily):
    symbols: ClassVar = _CFamily.symbols | {"==": "==="}
    patterns: ClassVar = {
        "null": "null",
        "no_text": "null",
        "is_null": "{0} === null",
        "ln": "ln({0})",
        "one_minus_exp": "(-Math.expm1({0}))",
        "number": "Number({0})",
        "text": "text({0})",
        "is_number": "isNumber({0})",
        **{name: f"Math.{name}({{all}})" for name in ("abs", "exp", "log1p", "min", "max")},
    }

    def text(self, value: str) -> str:
        # In a page, "</script>" would end the code, even within quotes.
        return json.dumps(value).replace("<", "\\u003c")

    def comment(self, words: str) -> str:
        return re.sub("<(?=[/!a-zA-Z])", "< ", super().comment(words))

    def print_field(self, field: Field) -> str:
        return f"row[{self.text(field.name)}]"

    def print_listed(self, *parts: Expression) -> str:
        return f"({' + '.join(map(self, parts))}).slice(2)"

    def print_one_of(self, text: Expression, any_case: bool, words: list[str]) -> str:
        return f"[{self.row(words)}].includes({self(text)}{'.toLowerCase()' * any_case})"


class _C(_CFamily):
    patterns: ClassVar = {
        "null": "NAN",
        "no_text": "0",
        "is_null": "isnan({0})",
        "abs": "fabs({0})",
        "exp": "exp({0})",
        "ln": "ln({0})",
        "log1p": "log1p({0})",
        "one_minus_exp": "(-expm1({0}))",
        "number": "{0}",
        "text": "{0}",
        "is_number": "isfinite({0})",
    }

    def text(self, value: str) -> str:
        # Octal, since a hexadecimal escape would swallow the next digit. "??" starts a trigraph.
        bytes_ = (
            chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}"
            for b in value.encode()
        )
        return '"' + "".join(bytes_) + '"'

    def comment(self, words: str) -> str:
        # A backslash, or its trigraph, would join the next line to the comment.
        return super().comment(words).replace("??", "? ?").rstrip("\\ ")

    def member(self, identifier: str) -> str:
        return identifier + "_" * bool(_C_WORDS.fullmatch(identifier))

    def print_field(self, field: Field) -> str:
        return f"row->{self.member(field.identifier)}"

    def print_min(self, first: Expression, *rest: Expression, function: str = "fmin") -> str:
        others = self.print_min(*rest, function=function) if len(rest) > 1 else self(rest[0])
        return f"{function}({self(first)}, {others})"

    def print_max(self, *operands: Expression) -> str:
        return self.print_min(*operands, function="fmax")

    def print_listed(self, *_: Expression) -> str:
        return '""'  # an array, which the template then fills

    def print_one_of(self, text: Expression, any_case: bool, words: list[str]) -> str:
        return f"one_of({self(text)}, {any_case:d}, (const char *[]){{{self.row(words)}, 0}})"

    def print_is_blank(self, field: Expression, _: list[str]) -> str:
        return f"isnan({self(field)})"
