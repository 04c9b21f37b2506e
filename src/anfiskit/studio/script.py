"""Calls that can be both run and written as Python, so that the code shown is the code that ran."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import ismethod
from io import BytesIO
from operator import getitem
from pathlib import PurePath
from typing import Any

_WIDTH = 88
_PUBLIC_HOMES = (
    *("anfiskit", "anfiskit.datasets", "anfiskit.reports"),
    *("anfiskit.workflows", "anfiskit.workflows.series"),
)


@dataclass(frozen=True, eq=False)
class File:
    """A file that is held in memory. A script opens it by its path."""

    path: str
    data: bytes

    @property
    def name(self) -> str:
        """The name without its folder."""
        return PurePath(self.path).name


class Expression:
    """A piece of a script that has a value."""

    def dot(self, name: str) -> "Call":
        """Return ``self.name``."""
        return Call(getattr, self, name)

    def item(self, index: int | str) -> "Call":
        """Return ``self[index]``."""
        return Call(getitem, self, index)


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    """A value that is at hand, with the expression that made it."""

    name: str
    origin: Expression | str
    value: Any


class Call(Expression):
    """A function or method with its arguments, which are literals, files or expressions."""

    def __init__(self, function: Callable[..., Any] | Expression, /, *args: Any, **keywords: Any):
        self.function, self.args, self.keywords = function, args, keywords

    def run(self, **unwritten: Any) -> Any:
        """Make the call, with any further keywords that do not change its result."""
        known = self._with_parts(evaluate)
        return evaluate(known.function)(*known.args, **known.keywords, **unwritten)

    def detached(self) -> "Call":
        """Put values in place of variables, so that a worker is not sent all that led to them."""

        def detach(part: Any) -> Any:
            value = part.value if isinstance(part, Variable) else part
            return value.detached() if isinstance(value, Call) else value

        return self._with_parts(detach)

    def _with_parts(self, change: Callable[[Any], Any]) -> "Call":
        keywords = {name: change(value) for name, value in self.keywords.items()}
        return Call(change(self.function), *map(change, self.args), **keywords)


def evaluate(node: Any) -> Any:
    """Return the value of an expression, or a file as a stream. Anything else is its own value."""
    if isinstance(node, Call):
        return node.run()
    if isinstance(node, File):
        stream = BytesIO(node.data)
        stream.name = node.name
        return stream
    return node.value if isinstance(node, Variable) else node


def assign(name: str, origin: Expression | str) -> Variable:
    """Evaluate an expression, and keep its value under a name."""
    return Variable(name, origin, evaluate(origin))


def write_script(calls: Iterable[Call]) -> str:
    """Write a program that makes these calls, after the imports and variables that they need.

    >>> from fractions import Fraction
    >>> half = assign("half", Call(Fraction, 1, denominator=2))
    >>> print(write_script([Call(half.dot("limit_denominator"), 10)]))
    from fractions import Fraction
    <BLANKLINE>
    half = Fraction(1, denominator=2)
    <BLANKLINE>
    half.limit_denominator(10)
    """
    writer = _Writer()
    last = [writer.write(call) for call in calls]
    imports = [
        f"from {home} import {', '.join(sorted(names))}"
        for home, names in sorted(writer.imports.items())
    ]
    return "\n\n".join("\n".join(lines) for lines in (imports, writer.assignments, last))


class _Writer:
    def __init__(self) -> None:
        self.imports: dict[str, set[str]] = {}
        self.assignments: list[str] = []
        self._names: dict[Variable, str] = {}

    def write(self, node: Any, indent: str = "") -> str:
        if isinstance(node, Variable):
            return self._names.get(node) or self._assign(node)
        if isinstance(node, Call):
            return self._call(node, indent)
        if ismethod(node):
            return f"{self.write(node.__self__)}.{node.__name__}"
        if callable(node):
            self.imports.setdefault(_home(node), set()).add(node.__name__)
            return str(node.__name__)
        return _literal(node.path if isinstance(node, File) else node)

    def _assign(self, variable: Variable) -> str:
        source, name = self.write(variable.origin), variable.name
        while name in self._names.values():
            name = f"new_{name}"
        self._names[variable] = name
        self.assignments.append(f"{name} = {source}")
        return name

    def _call(self, call: Call, indent: str) -> str:
        if call.function in (getattr, getitem):
            owner, key = self.write(call.args[0], indent), call.args[1]
            return f"{owner}.{key}" if call.function is getattr else f"{owner}[{key!r}]"
        function, inner = self.write(call.function, indent), indent + "    "
        parts = [self.write(value, inner) for value in call.args]
        parts += [f"{name}={self.write(value, inner)}" for name, value in call.keywords.items()]
        line = f"{function}({', '.join(parts)})"
        if len(indent + line) <= _WIDTH or len(parts) < 2:
            return line
        return "\n".join([f"{function}(", *(f"{inner}{part}," for part in parts), f"{indent})"])


def _home(function: Any) -> str:
    """Name the module that users are told to import a function from."""
    for home in _PUBLIC_HOMES:
        if getattr(sys.modules.get(home), function.__name__, None) is function:
            return home
    return str(function.__module__)


def _literal(value: object) -> str:
    """Write a value, keeping the lines of a text such as rule text."""
    if not isinstance(value, str) or "\n" not in value:
        return repr(value)
    lines = (
        "".join("\\'" if letter == "'" else repr(letter)[1:-1] for letter in line)
        for line in value.split("\n")
    )
    return "'''\\\n" + "\n".join(lines) + "'''"
