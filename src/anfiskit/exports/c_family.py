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
    symbols: ClassVar = {"and": "&&", "or": "||", "concat": "+"}
    has_ternary = True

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
        "listed": "({0}).slice(2)",
        "one_of": "[{1}].includes({0})",
        "one_of_any_case": "[{1}].includes({0}.toLowerCase())",
        **{name: f"Math.{name}({{all}})" for name in ("abs", "exp", "log1p", "min", "max")},
    }

    def text(self, value: str) -> str:
        # In a page, "</script>" would end the code, even within quotes.
        return json.dumps(value).replace("<", "\\u003c")

    def comment(self, words: str) -> str:
        return re.sub("<(?=[/!a-zA-Z])", "< ", super().comment(words))

    def print_field(self, field: Field) -> str:
        return f"row[{self.text(field.name)}]"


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
        "is_blank": "isnan({0})",
        "listed": '""',  # an array, which the template then fills
        "one_of": "one_of({0}, 0, (const char *[]){{{1}, 0}})",
        "one_of_any_case": "one_of({0}, 1, (const char *[]){{{1}, 0}})",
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
