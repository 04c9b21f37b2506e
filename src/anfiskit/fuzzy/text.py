"""A system as rule text, and its rules in words for reports."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from anfiskit.errors import count_of
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.tokens import spell
from anfiskit.fuzzy.variables import Category, Column, Input, LevelSet, Output, OutputTerm, Term

Speller = Callable[[str], str]

# What follows `use`, for each choice of each of a system's settings.
SETTINGS = {
    "and_method": {"product": "product for and", "min": "min for and"},
    "or_method": {"probor": "probor for or", "max": "max for or"},
    "output_method": {"average": "average for outputs", "sum": "sum for outputs"},
    "link": {"identity": "identity link", "logistic": "logistic link", "softmax": "softmax link"},
}
# Names that programs give to output terms, which tell a reader nothing.
_NUMBERED = re.compile(r"(rule|term|r|(out\d*)?(mf|cluster))?[ _]?\d+", re.IGNORECASE)
# Their numbers ascend along the axis, so they read well without names.
_CORNERED = ("triangle", "trapezoid")


def write_rules(system: FuzzySystem, digits: int | None = None) -> str:
    """Write a system as rule text.

    Parameters
    ----------
    system : FuzzySystem
    digits : int, optional
        Round to this many significant digits, under a comment that says so. By default the text
        reads back as exactly the same system.
    """
    heading = [f"system {spell(system.name)}"] if system.name else []
    for setting, phrases in SETTINGS.items():
        if (choice := getattr(system, setting)) != getattr(FuzzySystem, setting):
            heading.append(f"use {phrases[choice]}")
    if digits is not None:
        rounding = count_of(digits, "significant digit")
        heading.insert(0, f"# Rounded to {rounding} for reading: this is not the exact model.")
    variables: list[Input | Category | Output] = [*system.inputs, *system.outputs]
    declarations = [line for variable in variables for line in _declare(variable, digits)]
    rules = [_rule_line(system, rule, digits) for rule in range(system.n_rules)]
    return "\n\n".join("\n".join(part) for part in (heading, declarations, rules) if part)


def antecedent_text(system: FuzzySystem, rule: int) -> str:
    """Say when a rule applies, as in "age is old and cough is not low", or "always"."""
    clauses = _clauses(system, rule, str)
    if system.uses_or[rule]:
        return " or ".join(clauses) or "never"
    return " and ".join(clauses) or "always"


def consequent_text(system: FuzzySystem, rule: int, digits: int | None = 3) -> str:
    """Say what a rule concludes, as in "risk is low (0.1)" or "y = 1 + 2 * x"."""
    scale = {"identity": "", "logistic": "log-odds of ", "softmax": "score of "}[system.link]
    conclusions = []
    for output, term in _conclusions(system, rule):
        formula = formula_text(term, digits)
        said = f"is {term.name} ({formula})" if is_word(term.name) else f"= {formula}"
        conclusions.append(f"{scale}{output.name} {said}")
    return " and ".join(conclusions) or "nothing"


def is_word(name: str) -> bool:
    """Tell a term's name that means something, such as "high", from one like "rule3"."""
    return not _NUMBERED.fullmatch(name)


def formula_text(term: OutputTerm, digits: int | None = None, spelled: Speller = str) -> str:
    """Write an output term's formula, as in "0.4 + 0.005 * age"."""
    return number_text(term.intercept, digits) + "".join(
        f" {'-' if coefficient < 0 else '+'} {number_text(abs(coefficient), digits)}"
        f" * {column_text(column, spelled)}"
        for column, coefficient in zip(term.columns, term.coefficients, strict=True)
    )


def column_text(column: Column, spelled: Speller = str) -> str:
    """Name what a coefficient multiplies: "age", "(age is missing)" or "(brand is Moderna)"."""
    if column.missing:
        return f"({spelled(column.input)} is missing)"
    if column.level is not None:
        return f"({spelled(column.input)} is {spelled(column.level)})"
    return spelled(column.input)


def term_text(term: Term | LevelSet, digits: int | None = None) -> str:
    """Write what an input's term means, as in "gaussian(center=85, width=15)"."""
    if isinstance(term, LevelSet):
        return _level_set(term.levels)
    numbers = [number_text(value, digits) for value in term.parameters]
    if term.shape not in _CORNERED:
        numbers = list(map("{}={}".format, SHAPES[term.shape].parameters, numbers))
    return f"{term.shape}({', '.join(numbers)})"


def number_text(value: float, digits: int | None = None) -> str:
    """Write the shortest text that reads back as the number, once it is rounded.

    >>> number_text(80.0), number_text(0.1 + 0.2), number_text(12345.6, digits=3)
    ('80', '0.30000000000000004', '12300')
    """
    return repr(float(value if digits is None else f"{value:.{digits}g}")).removesuffix(".0")


def _declare(variable: Input | Category | Output, digits: int | None) -> Iterator[str]:
    def listed(numbers: Iterable[float]) -> str:
        return f"[{', '.join(number_text(value, digits) for value in numbers)}]"

    if isinstance(variable, Output):
        yield f"output {spell(variable.name)} in {listed(variable.range)}"
        meanings = [formula_text(term, digits, spell) for term in variable.terms]
    else:
        if isinstance(variable, Category):
            values = _level_set(variable.levels)
            values += f" missing {listed(variable.missing)}" if variable.missing else ""
            codes = _level_set(variable.missing_codes)
        else:
            values = listed(variable.range)
            values += f" limits {listed(variable.limits)}" if variable.limits else ""
            if variable.missing is not None:
                values += f" missing {number_text(variable.missing, digits)}"
            codes = listed(variable.missing_codes)
        values += f" missing when {codes}" if variable.missing_codes else ""
        yield f"input {spell(variable.name)} in {values}"
        meanings = [term_text(term, digits) for term in variable.terms]
    names = [spell(term.name) for term in variable.terms]
    width = min(max(map(len, names), default=0), 24)
    for name, meaning in zip(names, meanings, strict=True):
        yield f"  {name:<{width}} = {meaning}"


def _level_set(levels: Iterable[str]) -> str:
    return "{" + ", ".join(map(spell, levels)) + "}"


def _rule_line(system: FuzzySystem, rule: int, digits: int | None) -> str:
    clauses = _clauses(system, rule, spell)
    condition = (" or " if system.uses_or[rule] else " and ").join(clauses)
    if system.uses_or[rule] and len(clauses) == 1:
        # It differs from the same AND rule where the input is missing.
        condition = f"either {condition}"
    conclusions = (f"{spell(o.name)} is {spell(t.name)}" for o, t in _conclusions(system, rule))
    weight = system.weights[rule]
    return (
        f"{_opening(system, rule, condition)} {' and '.join(conclusions) or 'nothing'}"
        + (f" with {number_text(weight, digits)}" if weight != 1 else "")
        + (" (inferred)" if system.inferred[rule] else "")
        + f"  # rule {rule + 1}"
    )


def _opening(system: FuzzySystem, rule: int, condition: str) -> str:
    has_clauses = system.antecedents[rule].any()
    return f"if {condition} then" if has_clauses else antecedent_text(system, rule)


def _clauses(system: FuzzySystem, rule: int, spelled: Speller) -> list[str]:
    row = system.antecedents[rule]
    used = np.flatnonzero(row)
    return [
        f"{spelled(system.inputs[j].name)} is {'not ' if k < 0 else ''}"
        + spelled(system.inputs[j].terms[abs(k) - 1].name)
        for j, k in zip(used.tolist(), row[used].tolist(), strict=True)
    ]


def _conclusions(system: FuzzySystem, rule: int) -> list[tuple[Output, OutputTerm]]:
    chosen = zip(system.outputs, system.consequents[rule].tolist(), strict=True)
    return [(output, output.terms[k - 1]) for output, k in chosen if k]
