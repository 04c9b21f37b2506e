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
from itertools import product
from typing import Any

import numpy as np

from anfiskit.errors import InputError
from anfiskit.formats.fis_dialects import unique_names
from anfiskit.fuzzy import Category, Column, FuzzySystem, Input, OutputTerm, Term
from anfiskit.fuzzy.system import MAX_RULES


class _Coded:
    """A category as a numeric input, which gains terms as rules ask for them."""

    def __init__(self, category: Category) -> None:
        self.category = category
        # Levels that are integers already keep their values, which users would feed it anyway.
        own = all(re.fullmatch("0|-?[1-9][0-9]{0,8}", level) for level in category.levels)
        self.codes = {level: int(level) if own else k for k, level in enumerate(category.levels)}
        self.terms: dict[tuple[int, int], tuple[int, str]] = {}

    def allowed(self, number: int) -> list[str]:
        """List the levels for which a clause holds."""
        if number == 0:
            return list(self.codes)
        members = set(self.category.terms[abs(number) - 1].levels)
        return [level for level in self.codes if (level in members) == (number > 0)]

    def clauses(self, number: int) -> list[int]:
        """Return clauses of which exactly one holds wherever this one does."""
        term = self.category.terms[abs(number) - 1]
        codes = {self.codes[level] for level in term.levels}
        if codes and len(codes) == sum(min(codes) <= c <= max(codes) for c in self.codes.values()):
            return [self._term(term.name, min(codes), max(codes)) * (1 if number > 0 else -1)]
        return [self.is_level(level) for level in self.allowed(number)]

    def is_level(self, level: str) -> int:
        """Return the clause for one level."""
        return self._term(level, self.codes[level], self.codes[level])

    def as_input(self) -> Input:
        names = unique_names([name for _, name in self.terms.values()], "mf")
        terms = (
            Term(name, "trapezoid", (low - 0.5, low - 0.25, high + 0.25, high + 0.5))
            for name, (low, high) in zip(names, self.terms, strict=True)
        )
        span = float(min(self.codes.values())), float(max(self.codes.values()))
        return Input(self.category.name, span, tuple(terms))

    def _term(self, name: str, low: int, high: int) -> int:
        return self.terms.setdefault((low, high), (len(self.terms) + 1, name))[0]


def code_categories(system: FuzzySystem) -> tuple[FuzzySystem, list[str]]:
    """Return a system of numbers that answers complete rows the same, and notices of the codes."""
    coded = {v.name: _Coded(v) for v in system.inputs if isinstance(v, Category)}
    if not coded:
        outputs = (
            replace(output, terms=tuple(_numeric(term, coded) for term in output.terms))
            for output in system.outputs
        )
        return replace(system, outputs=tuple(outputs)), []

    formulas: list[dict[OutputTerm, int]] = [{} for _ in system.outputs]
    sources, antecedents, consequents, weights = [], [], [], []
    for rule in range(system.n_rules):
        for antecedent, terms, share in _repeats(system, rule, coded):
            sources.append(rule)
            antecedents.append(antecedent)
            weights.append(system.weights[rule] * share)
            pairs = zip(formulas, terms, strict=True)
            numbers = [seen.setdefault(t, len(seen) + 1) if t else 0 for seen, t in pairs]
            consequents.append(np.sign(system.consequents[rule]) * numbers)
            if len(sources) > MAX_RULES:
                raise InputError(f"As a .fis file, the categories need over {MAX_RULES:,} rules.")
    numeric = replace(
        system,
        inputs=tuple(coded[v.name].as_input() if v.name in coded else v for v in system.inputs),
        outputs=tuple(
            replace(output, terms=_renamed(list(terms)))
            for output, terms in zip(system.outputs, formulas, strict=True)
        ),
        antecedents=np.array(antecedents),
        consequents=np.array(consequents),
        weights=np.array(weights),
        uses_or=system.uses_or[sources],
        inferred=system.inferred[sources],
    )
    return numeric, [
        f"In the .fis file the category {name} is an integer code: "
        + ", ".join(f"{level} = {code}" for level, code in category.codes.items())
        + "."
        for name, category in coded.items()
    ]


def _repeats(
    system: FuzzySystem, rule: int, coded: dict[str, _Coded]
) -> Iterator[tuple[tuple[int, ...], list[OutputTerm | None], float]]:
    """Yield the antecedents, conclusions and shares of weight that stand for one rule."""
    chosen = zip(system.outputs, system.consequents[rule], strict=True)
    terms = [output.terms[abs(k) - 1] if k else None for output, k in chosen]
    numbers = {v.name: int(k) for v, k in zip(system.inputs, system.antecedents[rule], strict=True)}
    options = {
        name: coded[name].clauses(k) if k and name in coded else [k] for name, k in numbers.items()
    }
    formulas = (term for term in terms if isinstance(term, OutputTerm))
    sloped = {c.input for term in formulas for c in term.columns if c.level is not None}
    split = [name for name in coded if name in sloped and len(coded[name].codes) > 2]
    if system.uses_or[rule] and (hard := split or [n for n in coded if len(options[n]) != 1]):
        raise InputError(
            f"A .fis file cannot hold rule {rule + 1}, which joins clauses by 'or' and needs "
            f"separate levels of the category {hard[0]}. Save the model as .json or .rules."
        )
    if not split:
        said = [term and _numeric(term, coded) for term in terms]
        yield from ((antecedent, said, 1.0) for antecedent in product(*options.values()))
    for name in split:
        for level in coded[name].allowed(numbers[name]):
            fixed = Column(name, level)
            said = [term and _numeric(term, coded, fixed, len(split)) for term in terms]
            for antecedent in product(*(options | {name: [coded[name].is_level(level)]}).values()):
                yield antecedent, said, 1 / len(split)


def _numeric(
    term: Any, coded: dict[str, _Coded], fixed: Column | None = None, times: int = 1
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
        elif len(codes := coded[column.input].codes) > 2:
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


def _renamed(terms: list[OutputTerm]) -> tuple[OutputTerm, ...]:
    names = unique_names([term.name for term in terms], "mf")
    return tuple(replace(term, name=name) for term, name in zip(terms, names, strict=True))
