"""The neutral form of a calculation, which each language prints in its own way.

An expression is a float, a text, or an `Operation` on expressions. Building one folds constants
and drops idle steps, so that what is printed is what a person would have written.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

# Stands for the logarithm of zero, since SQL and spreadsheets have no infinity.
LOG_ZERO = -1e300
# Below this, e**x is no normal float. Kernels give 0 there, and PostgreSQL raises an error.
_UNDERFLOW = -708.0


class Operation(NamedTuple):
    """An operator, such as "+", "if" or "exp", and its operands."""

    name: str
    operands: tuple[Any, ...]


Expression = Operation | float | str
# A missing number and a missing text, which differ in C.
NULL, NO_TEXT = Operation("null", ()), Operation("no_text", ())

_FOLDS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "negative": operator.neg,
    "abs": abs,
    "log1p": math.log1p,
    "min": min,
    "max": max,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


def apply(name: str, *operands: Any) -> Expression:
    """Build an operation, or something simpler with the same value.

    >>> apply("*", 1.0, apply("-", 32.0, 24.8))
    7.2
    """
    if name in _FOLDS and all(isinstance(operand, float) for operand in operands):
        return float(f"{_FOLDS[name](*operands):.15g}") if name == "-" else _FOLDS[name](*operands)
    simpler: Expression
    match name, *operands:
        case ("+", 0, x) | ("+" | "-", x, 0) | ("*", 1, x) | ("*" | "/", x, 1):
            simpler = x
        case ("*", 0, _) | ("*", _, 0):
            simpler = 0.0
        case ("*", -1, x) | ("-", 0, x):
            simpler = apply("negative", x)
        case "-", x, float(c) if c < 0 and not _is(x, "negative"):
            simpler = apply("+", x, -c)
        case "-", Operation("negative", (x,)), float(c):
            simpler = apply("-", -c, x)
        case "*", x, float(c) if len(f"{1 / c:.14g}") + 5 < len(repr(c)):
            simpler = apply("/", x, float(f"{1 / c:.14g}"))  # a shape multiplies by 1 / width
        case _, Operation("negative", (x,)), float(c) if name in _MIRRORED:
            simpler = apply(_MIRRORED[name], x, -c + 0.0)
        case ("and" | "or" | "min" | "max", x):
            simpler = x
        case "if", _, x, y if x == y:
            simpler = x
        case _:
            simpler = Operation(name, operands)
    return simpler


def exp(x: Expression) -> Expression:
    """Return e**x for x up to 0. It undoes a logarithm, so that a ramp is printed as a ramp."""
    match x:
        case float():
            return math.exp(x) if x >= _UNDERFLOW else 0.0
        case Operation("ln", (inner,)):
            return inner  # type: ignore[no-any-return]
        case Operation("if", (condition, then, otherwise)):
            return apply("if", condition, exp(then), exp(otherwise))
        case Operation("+", (first, second)) if LOG_ZERO in (first, second):
            return 0.0
        case Operation("+", (Operation("ln", _) as first, Operation("ln", _) as second)):
            return apply("*", exp(first), exp(second))
    return apply("if", apply("<", x, _UNDERFLOW), 0.0, apply("exp", x))


def log(x: Expression) -> Expression:
    """Return ln x. A printer makes that `LOG_ZERO` wherever x is not positive."""
    if isinstance(x, float):
        return math.log(x) if x > 0 else LOG_ZERO
    return apply("ln", x)


def log_sigmoid(z: Expression) -> Expression:
    """Return ln(1 / (1 + e**-z)), with no overflow."""
    small = exp(apply("negative", apply("abs", z)))
    return apply("-", apply("min", z, 0.0), apply("log1p", small))


def _is(x: object, name: str) -> bool:
    return isinstance(x, Operation) and x.name == name
