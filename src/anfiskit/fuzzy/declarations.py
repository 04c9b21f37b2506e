"""Read the inputs, outputs and terms of rule text."""

from dataclasses import replace
from decimal import Context, Decimal
from typing import Any

from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.tokens import Names, Statement, spell
from anfiskit.fuzzy.variables import (
    Category,
    Column,
    Input,
    LevelSet,
    Output,
    OutputTerm,
    Term,
    allowing_gaps,
    missing_term,
)

MATLAB_SHAPES = {shape.matlab: shape for shape in SHAPES.values()}
# Arithmetic in which any float's complement, and its percentage, are exact.
EXACT = Context(prec=400, traps=[])

_SHAPE_NAMES = Names("a shape", SHAPES)
_RANGE_ADVICE = "Give its range, as in: input age in [0, 100]"
_LEVEL_ADVICE = 'Quote a level that has spaces or signs, as in {"18-29", "-1"}.'


class Declaration:
    """A variable that is being read.

    Its terms are known by name even if they are faulty, so that a mistake is reported only where
    it was made, and not at every rule that depends on it.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.variable: Any = None  # until its declaration has been read without a fault
        self.definitions: list[Statement] = []
        self.terms = Names[Any](f"a term of {spell(name)}")
        self.levels = Names[str](f"a level of {spell(name)}")
        self.corners: list[float] = []  # of the ramps that rules spell out
        self.may_be_missing = False

    def finished(self) -> Any:
        """Return the variable with its terms. If only ramps declare it, they give its range."""
        variable = self.variable or Input(self.name, (min(self.corners), max(self.corners)))
        variable = allowing_gaps(variable) if self.may_be_missing else variable
        return replace(variable, terms=tuple(self.terms.values()))

    def read_input(self, statement: Statement) -> None:
        """Read what follows an input's name: its range or levels, limits and missing values."""
        goes_on = statement.peek().kind == "word" and any(t.key == "in" for t in statement.rest())
        statement.expect("in", advice="" if goes_on else _RANGE_ADVICE)
        has_levels, fields = statement.peek().key == "{", dict[str, Any]()
        for level in _levels(statement) if has_levels else ():
            self.levels.add(level, level)
        values: Any = tuple(self.levels) if has_levels else _span(statement)
        while option := statement.take("missing", "missing" if has_levels else "limits"):
            if option == "limits":
                fields["limits"] = _span(statement)
            elif statement.take("when"):
                fields["missing_codes"] = _levels(statement) if has_levels else _numbers(statement)
            elif statement.peek().kind in ("end", "word"):
                self.may_be_missing = True
            else:
                fields["missing"] = _numbers(statement) if has_levels else statement.number()
        self.variable = (Category if has_levels else Input)(self.name, values, **fields)

    def read_output(self, statement: Statement) -> None:
        """Read what follows an output's name."""
        statement.expect("in", advice="Give its range, as in: output risk in [0, 1]")
        span, bounds = _span(statement), {}
        while statement.take("at"):
            bound = "floor" if statement.expect("least", "most") == "least" else "ceiling"
            bounds[bound] = statement.number()
        self.variable = Output(self.name, span, (), **bounds)

    def read_term(self, statement: Statement, inputs: "Names[Declaration]") -> None:
        """Read ``name = meaning``."""
        name = statement.name("a term's name").text
        self.terms.add(name, missing_term(name))  # which stands in, if its meaning is faulty
        statement.expect("=")
        match self.variable:
            case Input() | Category() if statement.take("missing"):
                term = missing_term(name, self.variable)
            case Category():
                term = LevelSet(name, self.read_levels(statement))
            case Output() if statement.peek().kind != "word" or statement.peek(1).key != "(":
                term = _formula(name, statement, inputs)
            case None:
                return
            case _:
                term = _shaped_term(name, statement)
        if not isinstance(term, OutputTerm) and (stated := truths_if_missing(statement)):
            term = replace(term, missing=float(stated[0]))
        if not isinstance(self.variable, Output):
            self.may_be_missing |= term.missing is not None
        self.terms[name] = term
        statement.end()

    def read_levels(self, statement: Statement) -> tuple[str, ...]:
        """Read a set of a category's levels."""
        return tuple(self.levels.find(statement.name("a level")) for _ in statement.items("{", "}"))


def matlab_term(name: str, function: str, parameters: list[float]) -> Term:
    """Make a term from MATLAB's name for its shape, and parameters in MATLAB's order."""
    shape = MATLAB_SHAPES[function]
    if len(parameters) == len(order := shape.matlab_order):
        parameters = [parameters[order.index(k)] for k in range(len(order))]
    return Term(name, shape.name, tuple(parameters))


def truths_if_missing(statement: Statement) -> list[Decimal]:
    """Read ``(43% true if missing)``, if it comes next. It may list several percentages."""
    stated: list[Decimal] = []
    if statement.peek(2).key == "%" and statement.take("("):
        while not stated or statement.take(","):
            percent = EXACT.create_decimal(statement.name("a percentage", ("number",)).text)
            stated.append(EXACT.divide(percent, 100))
            statement.expect("%")
        for word in ("true", "if", "missing", ")"):
            statement.expect(word, advice="Write, for example: (43% true if missing)")
    return stated


def _levels(statement: Statement) -> tuple[str, ...]:
    levels = []
    for _ in statement.items("{", "}", _LEVEL_ADVICE):
        if statement.peek().key in ("+", "-", "<", ">"):
            raise InputError(f"a level cannot start with {statement.peek().key}. {_LEVEL_ADVICE}")
        levels.append(statement.name("a level").text)
    return tuple(levels)


def _numbers(statement: Statement) -> tuple[float, ...]:
    return tuple(statement.number() for _ in statement.items("[", "]"))


def _span(statement: Statement) -> tuple[float, float]:
    if statement.peek().key != "[":
        raise statement.unexpected("'['", "Write a range as [0, 100], and levels as {yes, no}.")
    numbers = _numbers(statement)
    if len(numbers) != 2:
        raise InputError(f"a range takes 2 numbers, as in [0, 1.5], not {len(numbers)}.")
    return numbers[0], numbers[1]


def _shaped_term(name: str, statement: Statement) -> Term:
    if statement.peek().kind != "word":
        raise statement.unexpected("a shape", "Write, for example: triangle(0, 5, 10)")
    word, items = statement.name("a shape"), statement.items("(", ")")
    if word.key in MATLAB_SHAPES:
        return matlab_term(name, word.key, [statement.number() for _ in items])
    shape, given = _SHAPE_NAMES.find(word), dict[int, float]()
    for position, _ in enumerate(items):
        if statement.peek(1).key == "=":
            parameter = statement.name("a parameter")
            if parameter.key not in shape.parameters:
                advice = suggest(parameter.text, shape.parameters)
                raise InputError(f"{spell(parameter.text)} is no part of a {shape.name}: {advice}")
            position = shape.parameters.index(parameter.key)
            statement.expect("=")
        if position in given:
            raise InputError(f"the {shape.parameters[position]} of {spell(name)} is given twice.")
        given[position] = statement.number()
    return Term(name, shape.name, tuple(given[position] for position in sorted(given)))


def _formula(name: str, statement: Statement, inputs: Names[Declaration]) -> OutputTerm:
    """Read a sum of numbers and of numbers times columns."""
    intercept, columns, coefficients = 0.0, [], []
    while True:
        factor: float = statement.sign()
        column = None
        while True:
            if statement.peek().kind == "number" or statement.peek().key in ("+", "-"):
                factor *= statement.number()
            elif column is None:
                column = _column(statement, inputs)
            else:
                raise statement.unexpected("a number", "A formula cannot multiply two inputs.")
            if not statement.take("*"):
                break
        if column is None:
            intercept += factor
        else:
            columns.append(column)
            coefficients.append(factor)
        if statement.peek().key not in ("+", "-"):
            return OutputTerm(name, intercept, tuple(columns), tuple(coefficients))


def _column(statement: Statement, inputs: Names[Declaration]) -> Column:
    is_indicator = statement.take("(")
    declared = inputs.find(statement.name("a number or an input"))
    if not is_indicator:
        if declared.levels:
            name, level = spell(declared.name), spell(next(iter(declared.levels)))
            raise InputError(f"{name} is no number. Use a level, as in ({name} is {level}).")
        return Column(declared.name)
    statement.expect("is")
    if declared.levels and statement.peek().key != "missing":
        column = Column(declared.name, declared.levels.find(statement.name("a level")))
    else:
        column = Column(declared.name, missing=bool(statement.expect("missing")))
    statement.expect(")")
    return column
