"""A shape's formula, found by running its function on a symbol, so that it is stated only once."""

import math
import operator
from collections.abc import Callable
from functools import partialmethod
from types import FunctionType
from typing import Any

from anfiskit.exports import expressions
from anfiskit.exports.expressions import LOG_ZERO, Expression, Operation, apply
from anfiskit.fuzzy import Term
from anfiskit.fuzzy.shape import MAX_PARAMETERS
from anfiskit.fuzzy.shapes import shape_named

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def log_membership(term: Term, x: Expression) -> Expression:
    """Return the logarithm of a term's membership, with an "if" for each branch that x can take."""
    function = _symbolic(shape_named(term.shape).grade)
    numbers = [*map(float, term.parameters), *[0.0] * MAX_PARAMETERS]

    def explore(path: dict[Operation, bool]) -> Expression:
        try:
            return _unwrapped(function(_Symbol(x, path), *numbers[:MAX_PARAMETERS])[0])
        except _Undecided as fork:
            (condition,) = fork.args
        branches = [path | {condition: truth} for truth in (True, False)]
        results = [explore(branch) for branch in branches if _is_possible(branch, x)]
        return apply("if", condition, *results) if len(results) == 2 else results[0]

    return explore({})


class _Undecided(Exception):
    """The function branched on a condition that the path has not met."""


class _Symbol:
    """Records arithmetic, and answers each comparison as its path says."""

    def __init__(self, expression: Any, path: dict[Operation, bool]) -> None:
        self.expression, self.path = expression, path

    def __bool__(self) -> bool:
        if self.expression not in self.path:
            raise _Undecided(self.expression)
        return self.path[self.expression]

    def _apply(self, name: str, *others: Any, reflected: bool = False) -> Any:
        operands = [self.expression, *map(_unwrapped, others)]
        return _wrapped(apply(name, *operands[:: -1 if reflected else 1]), self)

    __add__, __radd__ = partialmethod(_apply, "+"), partialmethod(_apply, "+", reflected=True)
    __sub__, __rsub__ = partialmethod(_apply, "-"), partialmethod(_apply, "-", reflected=True)
    __mul__, __rmul__ = partialmethod(_apply, "*"), partialmethod(_apply, "*", reflected=True)
    __truediv__ = partialmethod(_apply, "/")
    __rtruediv__ = partialmethod(_apply, "/", reflected=True)
    __neg__, __abs__ = partialmethod(_apply, "negative"), partialmethod(_apply, "abs")
    __lt__, __le__ = partialmethod(_apply, "<"), partialmethod(_apply, "<=")
    __gt__, __ge__ = partialmethod(_apply, ">"), partialmethod(_apply, ">=")
    __eq__: Any = partialmethod(_apply, "==")


def _unwrapped(value: Any) -> Expression:
    return value.expression if isinstance(value, _Symbol) else max(float(value), LOG_ZERO)


def _wrapped(expression: Expression, source: Any) -> Any:
    return _Symbol(expression, source.path) if isinstance(expression, Operation) else expression


def _symbolic(function: Any) -> Callable[..., Any]:
    """Copy a function and its module's helpers, with the symbols' `exp` and `log` in scope."""

    def lifted(build: Callable[[Expression], Expression]) -> Callable[[Any], Any]:
        return lambda value: _wrapped(build(_unwrapped(value)), value)

    scope: dict[str, Any] = dict(function.__globals__)
    for name, value in function.__globals__.items():
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            scope[name] = FunctionType(value.__code__, scope)
    scope |= {"exp": lifted(expressions.exp), "log": lifted(expressions.log)}
    # Its second result serves derivatives alone.
    scope["log_sigmoid"] = lambda z: (lifted(expressions.log_sigmoid)(z), 0.0)
    return FunctionType(function.__code__, scope)


def _is_possible(path: dict[Operation, bool], x: Expression) -> bool:
    """Tell whether some x meets all of a path's comparisons of x with a number."""
    bounds = [
        (_TESTS[name], operands[1], truth)
        for (name, operands), truth in path.items()
        if name in _TESTS and operands[0] == x and isinstance(operands[1], float)
    ]
    trials = [math.nextafter(c, side) for _, c, _ in bounds for side in (-math.inf, c, math.inf)]
    return any(all(test(v, c) == truth for test, c, truth in bounds) for v in trials or [0.0])
