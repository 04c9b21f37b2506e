"""A system as rule text, and its rules in words for reports."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import compress
from typing import Any

from anfiskit.errors import count_of
from anfiskit.fuzzy.additive import Clause, Rule, additive_rules, additive_system, clauses_of
from anfiskit.fuzzy.comments import Comment, with_comments
from anfiskit.fuzzy.declarations import EXACT
from anfiskit.fuzzy.shape import RAMPS
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.tokens import SETTINGS, spell
from anfiskit.fuzzy.variables import (
    Category,
    Column,
    Input,
    LevelSet,
    Output,
    OutputTerm,
    Term,
    is_missing_term,
    or_typical,
    short_names,
    with_terms,
)

Speller = Callable[[str], str]

# What a system's outputs are before each link.
SCALES = {"identity": "", "logistic": "log-odds", "softmax": "score"}
# Names that programs give to terms, which tell a reader nothing.
_NUMBERED = re.compile(r"(rule|term|r|(out\d*)?(mf|cluster))?[ _]?\d+", re.IGNORECASE)
# Their numbers ascend along the axis, so they read well without names.
_CORNERED = ("triangle", "trapezoid")


def write_rules(system: FuzzySystem, digits: int | None = None) -> str:
    """Write a system as rule text, which reads back exactly unless it is rounded to `digits`."""
    appendix = _appendix(system)
    heading = [f"system {spell(system.name)}"] if system.name else []
    for setting, phrase in SETTINGS.items():
        choice = getattr(system, setting)
        if choice != getattr(FuzzySystem, setting) and not (appendix and choice == "sum"):
            heading.append(f"use {phrase.format(choice)}")
    if system.n_samples != FuzzySystem.n_samples:
        heading.append(f"use {system.n_samples} samples")
    comments = list(system.comments)
    if digits is not None:
        rounding = count_of(digits, "significant digit")
        warning = f"Rounded to {rounding} for reading: this is not the exact model."
        comments.insert(0, Comment("", warning))

    def declared(variables: Iterable[Any]) -> list[tuple[str, str]]:
        return [line for variable in variables for line in _declare(variable, digits)]

    def placed(rules: Iterable[str]) -> list[tuple[str, str]]:
        return [(f"rule {number}", rule) for number, rule in enumerate(rules, start=1)]

    parts = [[("", line) for line in heading]]
    if appendix:
        parts[0] += declared(replace(output, terms=()) for output in system.outputs)
        parts += [placed(_additive_lines(system, digits)), declared(appendix)]
    else:
        lines = (_rule_line(system, rule, digits) for rule in range(system.n_rules))
        parts += [declared([*system.inputs, *system.outputs]), placed(lines)]
    return with_comments(parts, comments)


def antecedent_text(system: FuzzySystem, rule: int) -> str:
    """Say when a rule applies, as in "age is old and cough is not low", or "always"."""
    return _joined(_clause_texts(system, rule, str), system.uses_or[rule])


def consequent_text(system: FuzzySystem, rule: int, digits: int | None = 3) -> str:
    """Say what a rule concludes, as in "risk is low (0.1)" or "y = 1 + 2 * x"."""
    if system.is_additive:
        return _addition(system, rule, digits, str)
    scale = SCALES[system.link] and f"{SCALES[system.link]} of "
    conclusions = []
    for name, term, negated in clauses_of(system.outputs, system.consequents[rule]):
        said = f"is {'not ' * negated}{term.name}"
        if isinstance(term, OutputTerm):
            formula = formula_text(term, digits)
            said = f"{said} ({formula})" if is_word(term.name) else f"= {formula}"
        conclusions.append(f"{scale}{name} {said}")
    return " and ".join(conclusions) or "nothing"


def is_word(name: str) -> bool:
    """Tell a term's name that means something, such as "high", from one like "rule3"."""
    return not _NUMBERED.fullmatch(name)


def term_label(term: Term | LevelSet) -> str:
    """Name a term in a figure: by its word or, if it has none, by its corners or levels."""
    if not _is_inline(term):
        return term.name
    if isinstance(term, LevelSet):
        return ", ".join(term.levels) or "missing"
    return " to ".join(number_text(corner, 4) for corner in term.parameters) or "missing"


def formula_text(term: OutputTerm, digits: int | None = None, spelled: Speller = str) -> str:
    """Write an output term's formula, as in "0.4 + 0.005 * age"."""
    return number_text(term.intercept, digits) + "".join(
        f" {'-' if coefficient < 0 else '+'} {number_text(abs(coefficient), digits)}"
        f" * {column_text(column, spelled)}"
        for column, coefficient in zip(term.columns, term.slopes, strict=True)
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
    if is_missing_term(term):
        return "missing"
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


def _declare(variable: Input | Category | Output, digits: int | None) -> Iterator[tuple[str, str]]:
    """Yield a variable's lines, each with its place for comments."""

    def listed(numbers: Iterable[float]) -> str:
        return f"[{', '.join(number_text(value, digits) for value in numbers)}]"

    if isinstance(variable, Output):
        side, values = "output", listed(variable.range)
        for word, bound in (("least", variable.floor), ("most", variable.ceiling)):
            values += "" if bound is None else f" at {word} {number_text(bound, digits)}"
    else:
        if isinstance(variable, Category):
            side, values = "input", _level_set(variable.levels)
            values += f" missing {listed(variable.missing)}" if variable.missing else ""
            codes = _level_set(variable.missing_codes)
        else:
            side, values = "input", listed(variable.range)
            values += f" limits {listed(variable.limits)}" if variable.limits else ""
            if variable.missing is not None:
                values += f" missing {number_text(variable.missing, digits)}"
            codes = listed(variable.missing_codes)
        values += f" missing when {codes}" if variable.missing_codes else ""
    yield f"{side} {variable.name}", f"{side} {spell(variable.name)} in {values}"
    width = min(max((len(spell(term.name)) for term in variable.terms), default=0), 24)
    for term in variable.terms:
        if isinstance(term, OutputTerm):
            meaning = formula_text(term, digits, spell)
        else:
            meaning = f"{term_text(term, digits)} {_if_missing([Clause('', term)])}".rstrip()
        yield f"{side} {variable.name}: {term.name}", f"  {spell(term.name):<{width}} = {meaning}"


def _if_missing(clauses: Iterable[Clause]) -> str:
    """Say how true each clause is of a missing value."""
    percents = []
    for _, term, negated in clauses:
        if term.missing is not None and not is_missing_term(term):
            membership = Decimal(number_text(term.missing))
            truth = EXACT.subtract(1, membership) if negated else membership
            percents.append(f"{truth.scaleb(2, EXACT):f}%")
    return f"({', '.join(percents)} true if missing)" if percents else ""


def _is_inline(term: Term | LevelSet) -> bool:
    """Tell whether a term is better spelled out in its clause than named."""
    is_simple = isinstance(term, LevelSet) or term.shape in (*RAMPS, "nowhere")
    return is_simple and bool(re.fullmatch(r"(term\d+_*)?", term.name))


def _appendix(system: FuzzySystem) -> list[Input | Category] | None:
    """Return the inputs to declare after rules that add, if the system reads back from those."""
    if not system.is_additive:
        return None
    inputs = [with_terms(v, (t for t in v.terms if not _is_inline(t))) for v in system.inputs]
    rules = [Rule(tuple(map(_as_read, clauses)), adds) for clauses, adds in additive_rules(system)]
    rebuilt = additive_system(inputs, system.outputs, rules, link=system.link, name=system.name)
    return inputs if rebuilt == system else None


def _as_read(clause: Clause) -> Clause:
    """Drop what a clause loses by being spelled out: its term's name, and a ramp's negation."""
    name, term, negated = clause
    if not _is_inline(term):
        return clause
    is_ramp = isinstance(term, Term) and term.shape in RAMPS
    return Clause(name, replace(term, name=""), negated and not is_ramp)


def _additive_lines(system: FuzzySystem, digits: int | None) -> list[str]:
    by_name, rows = {variable.name: variable for variable in system.inputs}, []
    for rule, (clauses, adds) in enumerate(additive_rules(system)):
        own = [c for c in clauses if _is_inline(c.term) and not is_missing_term(c.term)]
        is_usual = all(or_typical(by_name[n], replace(t, missing=None)) == t for n, t, _ in own)
        has_odds = system.link == "logistic" and clauses and len(adds) == 1
        odds = f"# odds ratio {number_text(math.exp(min(adds[0], 700)), 2)}" if has_odds else ""
        condition = "if " * bool(clauses) + _joined(_clause_texts(system, rule, spell, digits))
        addition = _addition(system, rule, digits, spell)
        rows.append((condition, addition, "" if is_usual else _if_missing(own), odds))
    # A long cell overflows its column, so that it does not widen every line.
    widths = [max(len(c) * (len(c) <= 60) for c in cells) for cells in zip(*rows, strict=True)]
    cells = ([c.ljust(w) for c, w in zip(row, widths, strict=True) if c or w] for row in rows)
    return ["  ".join(row).rstrip() for row in cells]


def _addition(system: FuzzySystem, rule: int, digits: int | None, spelled: Speller) -> str:
    if len(adds := system.amounts[rule].tolist()) == 1:
        return f"add {number_text(adds[0] + 0.0, digits)}"
    names = short_names([output.name for output in system.outputs])
    parts = [(add, name) for add, name in zip(adds, names, strict=True) if add] or [(0, names[0])]
    return "add " + ", ".join(f"{number_text(a, digits)} to {spelled(name)}" for a, name in parts)


def _clause_texts(
    system: FuzzySystem, rule: int, spelled: Speller, digits: int | None = None
) -> Iterator[str]:
    """Write each clause by its term's meaning or, if the term has a name of its own, by that."""

    def bare(name: str) -> str:  # a whole number needs no quotes here
        return name if re.fullmatch("[0-9]+", name) else spelled(name)

    tested = compress(system.inputs, row := system.antecedents[rule])
    for variable, (name, term, negated) in zip(tested, clauses_of(system.inputs, row), strict=True):
        verb = "is not" if negated else "is"
        if not _is_inline(term):
            meaning = bare(term.name)
        elif is_missing_term(term):
            meaning = "missing"
        elif isinstance(term, Term):
            rises = (term.shape == "ramp_up") != negated
            verb, ends = ("rises", term.parameters) if rises else ("falls", term.parameters[::-1])
            meaning = f"from {number_text(ends[0], digits)} to {number_text(ends[1], digits)}"
        elif len(term.levels) == 1 and all(map(_is_inline, variable.terms)):
            meaning = bare(term.levels[0])  # no term's name can hide this level
        else:
            meaning = "in {" + ", ".join(map(bare, term.levels)) + "}"
        yield f"{spelled(name)} {verb} {meaning}"


def _joined(clauses: Iterable[str], uses_or: bool = False) -> str:
    return (" or " if uses_or else " and ").join(clauses) or ("never" if uses_or else "always")


def _level_set(levels: Iterable[str]) -> str:
    return "{" + ", ".join(map(spell, levels)) + "}"


def _rule_line(system: FuzzySystem, rule: int, digits: int | None) -> str:
    def named(clauses: list[Clause]) -> list[str]:
        return [f"{spell(c.input)} is {'not ' * c.negated}{spell(c.term.name)}" for c in clauses]

    clauses = named(clauses_of(system.inputs, system.antecedents[rule]))
    conclusions = named(clauses_of(system.outputs, system.consequents[rule]))
    opening, weight = _joined(clauses, system.uses_or[rule]), system.weights[rule]
    if clauses:
        # An OR rule of one clause differs from the AND rule where the input is missing.
        is_lone_or = system.uses_or[rule] and len(clauses) == 1
        opening = f"if {'either ' if is_lone_or else ''}{opening} then"
    return (
        f"{opening} {' and '.join(conclusions) or 'nothing'}"
        + (f" with {number_text(weight, digits)}" if weight != 1 else "")
        + (" (inferred)" if system.inferred[rule] else "")
        + f"  # rule {rule + 1}"
    )
