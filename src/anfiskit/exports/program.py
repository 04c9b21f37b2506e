"""A model as a straight line of named steps, with the test cases that go with it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from anfiskit.exports.expressions import Expression, Operation, apply

# An export passes its own test cases if it is this near, relative to 1 or to the answer's size.
TOLERANCE = 1e-9
# SQL spells out a minimum pair by pair, and limits an expression's depth. Excel limits its length.
_MOST_OPERANDS = {"min": 6, "max": 6, "+": 50, "*": 50, "probor": 20}
# Excel nests at most 64 IFs.
_LONGEST_CHAIN = 30


class Field(NamedTuple):
    """An input: its column's name, a name that is safe in code, and its levels or its range."""

    name: str
    identifier: str
    levels: tuple[str, ...] | None
    range: tuple[float, float] | None
    is_used: bool


class Step(NamedTuple):
    """A named value. An answer's `name` is its column's, and a working value's is empty."""

    identifier: str
    expression: Expression
    comment: str
    is_text: bool = False
    name: str = ""


class Case(NamedTuple):
    """A made-up row and what anfiskit answers, both in the order of the program's lists."""

    inputs: list[Any]
    answers: list[Any]


@dataclass
class Program:
    """What a printer needs. A step refers only to fields and to earlier steps."""

    title: str
    rule_text: str = ""
    notes: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    answers: list[Step] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    _taken: set[str] = field(default_factory=set)

    def let(
        self, name: str, value: Expression, comment: str = "", *, is_text: bool = False
    ) -> Operation:
        """Add a step, and return a reference to it."""
        self.steps.append(Step(self.identifier(name), value, comment, is_text))
        return Operation("step", (self.steps[-1].identifier,))

    def answer(self, name: str, value: Expression, *, is_text: bool = False) -> None:
        """Add a column of the result."""
        self.answers.append(Step(self.identifier(name), value, "", is_text, name))

    def joined(
        self, operator: str, operands: Sequence[Expression], name: str, *, most: int = 0
    ) -> Expression:
        """Join any number of operands, through steps of their own where they are many."""
        size = most or _MOST_OPERANDS[operator]
        if len(operands) > size:
            runs = [operands[start : start + size] for start in range(0, len(operands), size)]
            parts = [self.joined(operator, run, name) for run in runs]
            steps = [self.let(f"{name}_part", part, "A part of a longer formula") for part in parts]
            return self.joined(operator, steps, name)
        if operator == "probor":  # a + (1 - a) b, which keeps the digits of faint memberships
            first, *others = operands
            rest = self.joined(operator, others, name) if others else 0.0
            return apply("+", first, apply("*", apply("-", 1.0, first), rest))
        if operator not in "+*":
            return apply(operator, *operands)
        total: Expression = float(operator == "*")
        for operand in operands:
            total = apply(operator, total, operand)
        return total

    def total(
        self, name: str, values: Sequence[Expression], comment: str = "", *, times: Any = None
    ) -> Expression:
        """Add a step that sums values, each perhaps `times` a factor."""
        if times is not None:
            values = [apply("*", f, value) for f, value in zip(times, values, strict=True)]
        return self.let(name, self.joined("+", values, name), comment)

    def first_where(
        self, conditions: Sequence[Expression], values: Sequence[Any], name: str
    ) -> Expression:
        """Choose the value of the first condition that holds, or else the last value."""
        choice: Expression = values[-1]
        for k in reversed(range(len(values) - 1)):
            choice = apply("if", conditions[k], values[k], choice)
            if k and k % _LONGEST_CHAIN == 0:
                choice = self.let(f"{name}_later", choice, is_text=isinstance(values[k], str))
        return choice

    def identifier(self, name: str) -> str:
        """Make a new name of small ASCII letters, digits and underscores.

        >>> program = Program("")
        >>> program.identifier("Fièvre (°C)"), program.identifier("2"), program.identifier("2")
        ('fievre_c', 'x_2', 'x_2_2')
        """
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = "_".join(re.findall(r"[a-z0-9]+", plain))[:40].rstrip("_")
        stem = stem if stem[:1].isalpha() else f"x_{stem}".rstrip("_")
        candidate, number = stem, 1
        while candidate in self._taken:
            number += 1
            candidate = f"{stem}_{number}"
        self._taken.add(candidate)
        return candidate
