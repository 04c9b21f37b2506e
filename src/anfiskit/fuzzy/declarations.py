"""Read the inputs, outputs and terms of rule text."""

from dataclasses import dataclass, field, replace
from typing import Any

from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.tokens import Names, Statement, Token, spell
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
_SHAPE_NAMES = Names("a shape", SHAPES)
_RANGE_ADVICE = "Give its range, as in: input age in [0, 100]"


@dataclass
class Declaration:
    """A variable that is being read.

    Its terms are known by name even if they are faulty, so that a mistake is reported only where
    it was made, and not at every rule that depends on it.
    """

    name: str
    variable: Input | Category | Output | None = None  # None if its declaration is faulty
    definitions: list[Statement] = field(default_factory=list)
    terms: list[Any] = field(default_factory=list)
    corners: list[float] | None = None  # of its ramps, if they are all that declares an input

    def __post_init__(self) -> None:
        self.term_names = Names(f"a term of {spell(self.name)}")
        self.levels = Names(f"a level of {spell(self.name)}")

    def read_input(self, statement: Statement) -> None:
        """Read what follows an input's name: its range or levels, limits and missing values."""
        goes_on = statement.peek().kind == "word" and "in" in statement.rest().split()
        statement.expect("in", advice="" if goes_on else _RANGE_ADVICE)
        may_lack = statement.take_last("missing")
        if statement.peek().key == "{":
            for level in _levels(statement):
                self.levels.add(level)
            category = Category(self.name, tuple(self.levels.exact))
            while statement.take("missing"):
                if statement.take("when"):
                    category = replace(category, missing_codes=_levels(statement))
                else:
                    category = replace(category, missing=_numbers(statement))
            self.variable = category
        else:
            numeric = Input(self.name, _span(statement))
            while option := statement.take("limits", "missing"):
                if option == "limits":
                    numeric = replace(numeric, limits=_span(statement))
                elif statement.take("when"):
                    numeric = replace(numeric, missing_codes=_numbers(statement))
                else:
                    numeric = replace(numeric, missing=statement.number())
            self.variable = numeric
        if may_lack:
            self.variable = allowing_gaps(self.variable)
        statement.end()

    def read_output(self, statement: Statement) -> None:
        """Read what follows an output's name."""
        statement.expect("in", advice="Give its range, as in: output risk in [0, 1]")
        span, bounds = _span(statement), {}
        while statement.take("at"):
            bound = "floor" if statement.expect("least", "most") == "least" else "ceiling"
            bounds[bound] = statement.number()
        self.variable = Output(self.name, span, (), **bounds)
        statement.end()

    def read_term(self, statement: Statement, inputs: "Declarations") -> None:
        """Read ``name = meaning``."""
        name = statement.name("a term's name").text
        self.term_names.add(name)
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
        if not isinstance(term, OutputTerm) and (stated := memberships_if_missing(statement)):
            term = replace(term, missing=stated[0])
        self.terms.append(term)
        statement.end()

    def read_levels(self, statement: Statement) -> tuple[str, ...]:
        """Read a set of a category's levels."""
        return tuple(self.level(statement.name("a level")) for _ in statement.items("{", "}"))

    def level(self, word: Token) -> str:
        """Find a level, as it was declared."""
        return list(self.levels.exact)[self.levels.find(word)]

    def term_number(self, word: Token) -> int:
        """Find a term, counting from 1. A level, or "missing", is a term without being defined."""
        is_new = self.term_names.get(word.text) is None and self.levels.get(word.text) is None
        if is_new and word.key == "missing" and isinstance(self.variable, Input | Category):
            self.variable = allowing_gaps(self.variable)
            self.term_names.add("missing")
            self.terms.append(missing_term("missing", self.variable))
        if isinstance(self.variable, Category) and self.term_names.get(word.text) is None:
            if (index := self.levels.get(word.text)) is None:
                either = dict.fromkeys([*self.term_names.exact, *self.levels.exact])
                Names(f"a term or level of {spell(self.name)}", either).find(word)
            else:
                level = self.variable.levels[index]
                self.term_names.add(level)
                self.terms.append(LevelSet(level, (level,)))
        return self.term_names.find(word) + 1


class Declarations(list[Declaration]):
    """The inputs, or the outputs."""

    def __init__(self, what: str) -> None:
        self.names = Names(what)

    def declare(self, declaration: Declaration) -> None:
        """Add a variable."""
        self.names.add(declaration.name)
        self.append(declaration)


def matlab_term(name: str, function: str, parameters: list[float]) -> Term:
    """Make a term from MATLAB's name for its shape, and parameters in MATLAB's order."""
    shape = MATLAB_SHAPES[function]
    if len(parameters) == len(shape.matlab_order):
        parameters = [
            value for _, value in sorted(zip(shape.matlab_order, parameters, strict=True))
        ]
    return Term(name, shape.name, tuple(parameters))


def memberships_if_missing(statement: Statement) -> list[float]:
    """Read ``(43% true if missing)``, if it comes next. It may list several percentages."""
    stated: list[float] = []
    if statement.peek(2).key == "%" and statement.take("("):
        while not stated or statement.take(","):
            text, value = statement.peek().key, statement.number()
            stated.append(float(f"{text}e-2") if text.replace(".", "").isdigit() else value / 100)
            statement.expect("%")
        for word in ("true", "if", "missing", ")"):
            statement.expect(word, advice="Write, for example: (43% true if missing)")
    return stated


def _levels(statement: Statement) -> tuple[str, ...]:
    return tuple(statement.name("a level").text for _ in statement.items("{", "}"))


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
    word = statement.name("a shape")
    if word.key in MATLAB_SHAPES:
        return matlab_term(name, word.key, [statement.number() for _ in statement.items("(", ")")])
    shape = list(SHAPES.values())[_SHAPE_NAMES.find(word)]
    given: dict[int, float] = {}
    for position in statement.items("(", ")"):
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


def _formula(name: str, statement: Statement, inputs: Declarations) -> OutputTerm:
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


def _column(statement: Statement, inputs: Declarations) -> Column:
    is_indicator = statement.take("(")
    declaration = inputs[inputs.names.find(statement.name("a number or an input"))]
    if not is_indicator:
        if isinstance(declaration.variable, Category):
            example = f"({spell(declaration.name)} is {spell(declaration.variable.levels[0])})"
            raise InputError(
                f"{spell(declaration.name)} is no number. Use a level, as in {example}."
            )
        return Column(declaration.name)
    statement.expect("is")
    if isinstance(declaration.variable, Category) and statement.peek().key != "missing":
        level = declaration.levels.find(statement.name("a level"))
        column = Column(declaration.name, declaration.variable.levels[level])
    else:
        statement.expect("missing")
        column = Column(declaration.name, missing=True)
    statement.expect(")")
    return column
