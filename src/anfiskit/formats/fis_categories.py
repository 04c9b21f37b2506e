"""Rewrite a system for numbers alone, which is all that a ``.fis`` file knows.

Levels become integer codes, and a set of levels a flat-topped term around its codes. Two things
take more rules, because no one term or coefficient can say them:

- A set whose codes are not neighbours. Its rule is repeated for each of its levels.
- Coefficients for a category of three levels or more. The rule is repeated for each level, with
  that level's coefficient in its intercept. With n such categories, each gets its own repeats at
  1/n of the weight and n times the coefficients, so that the counts of levels add, not multiply.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, Column, FuzzySystem, Input, OutputTerm, Term
from anfiskit.fuzzy.additive import Clause, clauses_of, tabulated
from anfiskit.fuzzy.system import MAX_RULES

Codes = dict[str, int]  # for each level of a category


def code_categories(system: FuzzySystem) -> tuple[FuzzySystem, list[str]]:
    """Return a system of numbers that answers complete rows the same, and notices of the codes."""
    coded = {v.name: _codes(v.levels) for v in system.inputs if isinstance(v, Category)}
    if not coded:
        plain = (replace(o, terms=tuple(_numeric(t, {}) for t in o.terms)) for o in system.outputs)
        return replace(system, outputs=tuple(plain)), []
    repeats = (repeat for rule in range(system.n_rules) for repeat in _repeats(system, rule, coded))
    if len(rules := list(islice(repeats, MAX_RULES + 1))) > MAX_RULES:
        raise InputError(f"As a .fis file, the categories need over {MAX_RULES:,} rules.")
    if not rules:
        raise InputError("A .fis file needs a rule that fires for rows with no missing value.")
    sources, clauses, conclusions, shares = map(list, zip(*rules, strict=True))
    spans = {name: (min(codes.values()), max(codes.values())) for name, codes in coded.items()}
    numeric = [Input(v.name, spans[v.name]) if v.name in coded else v for v in system.inputs]
    inputs, antecedents = tabulated(numeric, clauses)
    outputs, consequents = tabulated([replace(o, terms=()) for o in system.outputs], conclusions)
    recoded = replace(
        system,
        inputs=inputs,
        outputs=outputs,
        antecedents=antecedents,
        consequents=consequents,
        weights=system.weights[sources] * shares,
        uses_or=system.uses_or[sources],
        inferred=system.inferred[sources],
    )
    return recoded, [
        f"In the .fis file the category {name} is an integer code: "
        + ", ".join(f"{level} = {code}" for level, code in codes.items())
        + "."
        for name, codes in coded.items()
    ]


def _codes(levels: tuple[str, ...]) -> Codes:
    # Levels that are integers already keep their values, which users would feed it anyway.
    own = all(re.fullmatch("0|-?[1-9][0-9]{0,8}", level) for level in levels)
    return {level: int(level) if own else k for k, level in enumerate(levels)}


def _repeats(
    system: FuzzySystem, rule: int, coded: dict[str, Codes]
) -> Iterator[tuple[int, list[Clause], list[Clause], float]]:
    """Yield the rule with each of the antecedents, conclusions and shares of weight for it."""
    clauses = {c.input: c for c in clauses_of(system.inputs, system.antecedents[rule])}
    options = {n: _options(c, coded[n]) if n in coded else [c] for n, c in clauses.items()}
    said = clauses_of(system.outputs, system.consequents[rule])
    columns = (column for c in said for column in getattr(c.term, "columns", ()))
    sloped = {column.input for column in columns if column.level is not None}
    split = [name for name in coded if name in sloped and len(coded[name]) > 2]
    if system.uses_or[rule] and (hard := split or [n for n in options if len(options[n]) != 1]):
        raise InputError(
            f"A .fis file cannot hold rule {rule + 1}, which joins clauses by 'or' and needs "
            f"separate levels of the category {hard[0]}. Save the model as .json or .rules."
        )
    cases: list[tuple[Column | None, dict[str, list[Clause]]]] = [] if split else [(None, options)]
    for name in split:
        for level, clause in _by_level(name, clauses.get(name), coded[name]).items():
            cases.append((Column(name, level), options | {name: [clause]}))
    for fixed, choices in cases:
        conclusions = [c._replace(term=_numeric(c.term, coded, fixed, len(split))) for c in said]
        for antecedent in product(*choices.values()):
            yield rule, list(antecedent), conclusions, 1 / max(len(split), 1)


def _options(clause: Clause, codes: Codes) -> list[Clause]:
    """Return clauses of which exactly one holds wherever this one does."""
    own = {codes[level] for level in clause.term.levels}
    if own and len(own) == sum(min(own) <= code <= max(own) for code in codes.values()):
        return [clause._replace(term=_around(clause.term.name, min(own), max(own)))]
    return list(_by_level(clause.input, clause, codes).values())


def _by_level(name: str, clause: Clause | None, codes: Codes) -> dict[str, Clause]:
    """Make a clause for each level that this one, if there is one, allows."""
    return {
        level: Clause(name, _around(level, code, code))
        for level, code in codes.items()
        if clause is None or (level in clause.term.levels) != clause.negated
    }


def _around(name: str, low: int, high: int) -> Term:
    return Term(name, "trapezoid", (low - 0.5, low - 0.25, high + 0.25, high + 0.5))


def _numeric(
    term: Any, coded: dict[str, Codes], fixed: Column | None = None, times: int = 1
) -> Any:
    """Rewrite a formula in codes, for complete rows in which the indicator `fixed` is 1."""
    if not isinstance(term, OutputTerm):  # a shape
        return term
    constants, coefficients = [term.intercept], defaultdict[Column, float](float)
    for column, coefficient in zip(term.columns, term.slopes, strict=True):
        if column.missing:
            continue
        if column.level is None:
            coefficients[column] += coefficient
        elif len(codes := coded[column.input]) > 2:
            constants.append(times * coefficient if column == fixed else 0.0)
        elif len(codes) == 1:
            constants.append(coefficient)
        else:  # an indicator for one of two levels is a straight line in the code
            own = codes[column.level]
            other = sum(codes.values()) - own
            coefficients[Column(column.input)] += coefficient / (own - other)
            constants.append(-other * coefficient / (own - other))
    name = f"{term.name}_{fixed.level}" if fixed else term.name
    return OutputTerm(name, sum(constants), tuple(coefficients), tuple(coefficients.values()))
