"""A system as rule text, and its rules in words for reports."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, get_args

import numpy as np

from anfiskit.errors import count_of
from anfiskit.fuzzy.additive import Clause, Rule, additive_rules, additive_system
from anfiskit.fuzzy.comments import Comment, with_comments
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.system import Aggregation, FuzzySystem, Implication, OutputMethod
from anfiskit.fuzzy.tokens import spell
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

# What follows `use`, for each choice of each of a system's settings.
SETTINGS = {
    "and_method": {"product": "product for and", "min": "min for and"},
    "or_method": {"probor": "probor for or", "max": "max for or"},
    "implication": {choice: f"{choice} for implication" for choice in get_args(Implication)},
    "aggregation": {choice: f"{choice} for aggregation" for choice in get_args(Aggregation)},
    "output_method": {choice: f"{choice} for outputs" for choice in get_args(OutputMethod)},
    "link": {"identity": "identity link", "logistic": "logistic link", "softmax": "softmax link"},
}
# What a system's outputs are before each link.
SCALES = {"identity": "", "logistic": "log-odds", "softmax": "score"}
# Names that programs give to terms, which tell a reader nothing.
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
    sentences = _as_sentences(system)
    heading = [f"system {spell(system.name)}"] if system.name else []
    for setting, phrases in SETTINGS.items():
        choice = getattr(system, setting)
        if choice != getattr(FuzzySystem, setting) and not (sentences and choice == "sum"):
            heading.append(f"use {phrases[choice]}")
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
    if sentences:  # the rules are the model, and the inputs an appendix
        inputs, rules = sentences
        parts[0] += declared(replace(output, terms=()) for output in system.outputs)
        parts += [placed(_additive_lines(system, rules, digits)), declared(inputs)]
    else:
        lines = (_rule_line(system, rule, digits) for rule in range(system.n_rules))
        parts += [declared([*system.inputs, *system.outputs]), placed(lines)]
    return with_comments(parts, comments)


def antecedent_text(system: FuzzySystem, rule: int) -> str:
    """Say when a rule applies, as in "age is old and cough is not low", or "always"."""
    clauses = [_clause_text(c, v, str) for v, c in _clauses(system, rule)]
    if system.uses_or[rule]:
        return " or ".join(clauses) or "never"
    return " and ".join(clauses) or "always"


def consequent_text(system: FuzzySystem, rule: int, digits: int | None = 3) -> str:
    """Say what a rule concludes, as in "risk is low (0.1)" or "y = 1 + 2 * x"."""
    if system.is_additive:
        return _addition(system, system.amounts[rule].tolist(), digits, str)
    scale = SCALES[system.link] and f"{SCALES[system.link]} of "
    conclusions = []
    for output, term, negation in _conclusions(system, rule):
        if isinstance(term, Term):
            said = f"is {negation}{term.name}"
        else:
            formula = formula_text(term, digits)
            said = f"is {term.name} ({formula})" if is_word(term.name) else f"= {formula}"
        conclusions.append(f"{scale}{output.name} {said}")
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
            meaning = f"{term_text(term, digits)} {_if_missing([term])}".rstrip()
        yield f"{side} {variable.name}: {term.name}", f"  {spell(term.name):<{width}} = {meaning}"


def _if_missing(terms: Iterable[Term | LevelSet]) -> str:
    stored = [t.missing for t in terms if t.missing is not None and not is_missing_term(t)]
    shares = ", ".join(f"{Decimal(number_text(share)).scaleb(2):f}%" for share in stored)
    return f"({shares} true if missing)" if stored else ""


def _is_inline(term: Term | LevelSet) -> bool:
    """Tell whether a term is better spelled out in its clause than named."""
    is_simple = isinstance(term, LevelSet) or term.shape in ("ramp_up", "ramp_down", "nowhere")
    return is_simple and bool(re.fullmatch(r"(term\d+_*)?", term.name))


def _as_sentences(system: FuzzySystem) -> tuple[list[Input | Category], list[Rule]] | None:
    """Take a system apart as rules that add, if it would read back exactly from those."""
    if not system.is_additive:
        return None
    inputs = [with_terms(v, (t for t in v.terms if not _is_inline(t))) for v in system.inputs]
    rules = []
    for clauses, adds in additive_rules(system):
        if any(c.negated and _is_inline(c.term) and _is_ramp(c.term) for c in clauses):
            return None
        rules.append(Rule(tuple(map(_unnamed, clauses)), adds))
    rebuilt = additive_system(inputs, system.outputs, rules, link=system.link, name=system.name)
    return (inputs, rules) if rebuilt == system else None


def _unnamed(clause: Clause) -> Clause:
    term = clause.term
    return clause._replace(term=replace(term, name="")) if _is_inline(term) else clause


def _is_ramp(term: Term | LevelSet) -> bool:
    return isinstance(term, Term) and bool(term.parameters)


def _additive_lines(system: FuzzySystem, rules: list[Rule], digits: int | None) -> list[str]:
    by_name, rows = {variable.name: variable for variable in system.inputs}, []
    for clauses, adds in rules:
        said = [_clause_text(c, by_name[c.input], spell, digits) for c in clauses]
        own = [c for c in clauses if not c.term.name and not is_missing_term(c.term)]
        is_usual = all(
            c.term == or_typical(by_name[c.input], replace(c.term, missing=None)) for c in own
        )
        has_odds = system.link == "logistic" and clauses and len(adds) == 1
        rows.append(
            (
                f"if {' and '.join(said)}" if clauses else "always",
                _addition(system, adds, digits, spell),
                "" if is_usual else _if_missing(c.term for c in own),
                f"# odds ratio {number_text(math.exp(min(adds[0], 700)), 2)}" if has_odds else "",
            )
        )
    # A long cell overflows its column, so that it does not widen every line.
    widths = [max(len(c) * (len(c) <= 60) for c in cells) for cells in zip(*rows, strict=True)]
    cells = ([c.ljust(w) for c, w in zip(row, widths, strict=True) if c or w] for row in rows)
    return ["  ".join(row).rstrip() for row in cells]


def _addition(system: FuzzySystem, adds: Any, digits: int | None, spelled: Speller) -> str:
    if len(adds) == 1:
        return f"add {number_text(adds[0] + 0.0, digits)}"
    names = short_names([output.name for output in system.outputs])
    parts = [(add, name) for add, name in zip(adds, names, strict=True) if add] or [(0, names[0])]
    return "add " + ", ".join(f"{number_text(a, digits)} to {spelled(name)}" for a, name in parts)


def _clause_text(
    clause: Clause, variable: Input | Category, spelled: Speller, digits: int | None = None
) -> str:
    """Write a clause by its term's meaning or, if it has a name of its own, by that."""
    name, term = spelled(clause.input), clause.term
    if not _is_inline(term):
        meaning = _bare(term.name, spelled)
    elif is_missing_term(term):
        meaning = "missing"
    elif isinstance(term, Term):
        low, high = (number_text(corner, digits) for corner in term.parameters)
        rises = (term.shape == "ramp_up") != clause.negated
        return (
            f"{name} rises from {low} to {high}" if rises else f"{name} falls from {high} to {low}"
        )
    elif len(term.levels) == 1 and all(map(_is_inline, variable.terms)):  # or a name may hide it
        meaning = _bare(term.levels[0], spelled)
    else:
        meaning = "in {" + ", ".join(_bare(level, spelled) for level in term.levels) + "}"
    return f"{name} is {'not ' * clause.negated}{meaning}"


def _bare(name: str, spelled: Speller) -> str:
    """Spell a term or a level in a clause, where a whole number needs no quotes."""
    return name if re.fullmatch("[0-9]+", name) else spelled(name)


def _level_set(levels: Iterable[str]) -> str:
    return "{" + ", ".join(map(spell, levels)) + "}"


def _rule_line(system: FuzzySystem, rule: int, digits: int | None) -> str:
    clauses = [
        f"{spell(c.input)} is {'not ' * c.negated}{spell(c.term.name)}"
        for _, c in _clauses(system, rule)
    ]
    condition = (" or " if system.uses_or[rule] else " and ").join(clauses)
    if system.uses_or[rule] and len(clauses) == 1:
        # It differs from the same AND rule where the input is missing.
        condition = f"either {condition}"
    conclusions = (
        f"{spell(o.name)} is {no}{spell(t.name)}" for o, t, no in _conclusions(system, rule)
    )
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


def _clauses(system: FuzzySystem, rule: int) -> Iterator[tuple[Input | Category, Clause]]:
    for j in np.flatnonzero(system.antecedents[rule]).tolist():
        variable, k = system.inputs[j], int(system.antecedents[rule, j])
        yield variable, Clause(variable.name, variable.terms[abs(k) - 1], k < 0)


def _conclusions(system: FuzzySystem, rule: int) -> list[tuple[Output, Any, str]]:
    chosen = zip(system.outputs, system.consequents[rule].tolist(), strict=True)
    return [(output, output.terms[abs(k) - 1], "not " * (k < 0)) for output, k in chosen if k]
