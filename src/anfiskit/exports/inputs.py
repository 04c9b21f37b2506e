"""The steps that read a row: its numbers, its levels, and whatever is missing."""

import string
from collections.abc import Iterable, Sequence

from anfiskit.exports.expressions import NULL, Expression, apply
from anfiskit.exports.program import Field, Program
from anfiskit.fuzzy import Category, Input
from anfiskit.tables.reading.cells import MISSING
from anfiskit.tables.schema import ColumnSchema
from anfiskit.tables.spelling import TRUTHS, as_text, merge_levels

# SQLite and C change the case of ASCII letters alone.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class NumberInput:
    """A numeric input, as its `value` within any limits, which is null where it is missing."""

    def __init__(self, program: Program, field: Field, variable: Input, schema: ColumnSchema):
        self.variable, cell, name = variable, apply("field", field), field.identifier
        codes = dict.fromkeys([*variable.missing_codes, *schema.missing_codes])
        words = sorted({"", *MISSING} | _lowered(code for code in codes if isinstance(code, str)))
        self.is_readable = apply("or", apply("is_number", cell), apply("is_blank", cell, words))
        value = apply("if", apply("is_number", cell), apply("number", cell), NULL)
        self.value = program.let(f"{name}_value", value, f"{field.name}, as a number")
        if numbers := [float(code) for code in codes if not isinstance(code, str)]:
            is_code = apply("or", *(apply("==", self.value, number) for number in numbers))
            value = apply("if", is_code, NULL, self.value)
            self.value = program.let(
                f"{name}_known", value, f"{field.name}, less its missing codes"
            )
        self.unclipped = self.value
        if variable.limits:
            value = apply("if", self.is_missing, NULL, clipped(self.value, *variable.limits))
            self.value = program.let(f"{name}_limited", value, f"{field.name}, within its limits")

    @property
    def is_missing(self) -> Expression:
        """The condition that there is no value."""
        return apply("is_null", self.value)


class CategoryInput:
    """A categorical input. Any text that is not one of its levels is missing."""

    def __init__(self, program: Program, field: Field, variable: Category, schema: ColumnSchema):
        self.variable, name, levels = variable, field.identifier, variable.levels
        text = apply("text", apply("field", field))
        self._text = program.let(f"{name}_text", text, f"{field.name}, as text", is_text=True)
        # The schema's own rule says which other spellings stand for a level.
        others = [*TRUTHS, *(f"{level}.0" for level in levels), *(v.swapcase() for v in levels)]
        codes = {as_text(code).lower() for code in schema.missing_codes}
        self._level_of = {v: v for v in levels} | {
            other: level
            for other in others
            if (level := merge_levels([other], levels)[other]) in levels
            and other.lower() not in codes
        }
        self._any_case = all(self._level_of.get(v.swapcase()) == v for v in levels)
        unknown = apply("if", self.is_among(levels), 0.0, 1.0)
        flag = program.let(f"{name}_missing", unknown, f"1 if {field.name} is none of its levels")
        self.is_missing = apply("==", flag, 1.0)

    def is_among(self, levels: Iterable[str]) -> Expression:
        """Return the condition that the input has one of these levels."""
        wanted = set(levels)
        words = {text.strip() for text, level in self._level_of.items() if level in wanted}
        if self._any_case:
            words = _lowered(words - ({level.swapcase() for level in wanted} - wanted))
        return apply("one_of_any_case" if self._any_case else "one_of", self._text, sorted(words))

    def indicator(self, levels: Sequence[str], true: float = 1.0, false: float = 0.0) -> Expression:
        """Return one number for these levels, and another for the rest."""
        return apply("if", self.is_among(levels), true, false) if levels else false


def clipped(value: Expression, low: float | None, high: float | None) -> Expression:
    """Keep a value within whichever bounds are given."""
    result = value
    for test, bound in ((">", high), ("<", low)):
        if bound is not None:
            result = apply("if", apply(test, value, float(bound)), float(bound), result)
    return result


def _lowered(words: Iterable[str]) -> set[str]:
    return {text for word in words for text in (word.lower(), word.translate(_ASCII_LOWER))}
