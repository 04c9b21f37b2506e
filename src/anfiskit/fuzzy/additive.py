"""A system's tables as lists of clauses, and additive systems as lists of rules that add."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.system import FuzzySystem, Link
from anfiskit.fuzzy.variables import (
    Category,
    Input,
    LevelSet,
    Output,
    OutputTerm,
    Term,
    allowing_gaps,
    is_missing_term,
    missing_term,
    or_typical,
    with_terms,
)


class Clause(NamedTuple):
    """A condition on one input. `ramp`, `among` and `absent` make the usual ones."""

    input: str
    term: Any  # a `Term` or a `LevelSet`; in a conclusion, an output's term
    negated: bool = False


class Rule(NamedTuple):
    """Adds its numbers, one for each output, times the product of its clauses' memberships.

    A rule with no clause is the intercept. An input comes at most once in a rule.
    """

    clauses: tuple[Clause, ...]
    adds: tuple[float, ...]


def ramp(name: str, start: float, end: float, missing: float | None = None) -> Clause:
    """Go from false at `start` to true at `end`. The input "falls" if the end is the lower.

    `missing` is the membership of a missing value, and by default that of the input's stand-in.
    """
    corners = float(min(start, end)), float(max(start, end))
    return Clause(name, Term("", "ramp_up" if start <= end else "ramp_down", corners, missing))


def equals(name: str, value: float, other: float, missing: float | None = None) -> Clause:
    """Hold at one of a number's only two values. It is a ramp whose term reads "x is 1"."""
    term = ramp(name, other, value, missing).term
    return Clause(name, replace(term, name=repr(float(value)).removesuffix(".0")))


def among(name: str, levels: Iterable[str], missing: float | None = None) -> Clause:
    """Hold for some levels of a category and, by default, by their frequency if it is missing."""
    return Clause(name, LevelSet("", tuple(levels), missing))


def absent(name: str) -> Clause:
    """Hold where an input, of either kind, is missing."""
    return Clause(name, missing_term(""))


def additive_system(
    inputs: Sequence[Input | Category],
    outputs: Sequence[Output],
    rules: Iterable[Rule],
    *,
    link: Link = "identity",
    name: str = "",
) -> FuzzySystem:
    """Make a zero-order Sugeno system with a weighted sum. Its rules keep their order.

    The inputs and outputs need no terms: they get those of the rules. If no rule is an
    intercept, one that adds 0 comes last. A clause never drops out: a term that has no membership
    for a missing value gets that of its input's stand-in.

    Examples
    --------
    >>> system = additive_system(
    ...     [Input("age", (18, 90), missing=50.0), Category("smoker", ("no", "yes"))],
    ...     [Output("cost", (0, 100), ())],
    ...     [Rule((), (10,)), Rule((ramp("age", 40, 80, 0.3), among("smoker", ["yes"])), (20,))],
    ... )
    >>> system.predict({"age": [60, 90, None], "smoker": "yes"})
    array([20., 30., 16.])
    """
    listed = list(rules)
    if all(rule.clauses for rule in listed):
        listed.append(Rule((), (0.0,) * len(outputs)))
    gapped = {c.input for rule in listed for c in rule.clauses if c.term.missing is not None}
    variables = [allowing_gaps(v) if v.name in gapped else v for v in inputs]
    variables = [with_terms(v, (_typical(v, term) for term in v.terms)) for v in variables]
    by_name = {variable.name: variable for variable in variables}

    def typical(clause: Clause) -> Clause:
        if clause.input not in by_name:
            raise InputError(f"{clause.input} is no input: {suggest(clause.input, by_name)}")
        return clause._replace(term=_typical(by_name[clause.input], clause.term))

    grown, antecedents = tabulated(variables, [list(map(typical, r.clauses)) for r in listed])
    by_output = zip(outputs, zip(*(rule.adds for rule in listed), strict=True), strict=True)
    return FuzzySystem(
        grown,
        tuple(replace(output, terms=_constants(adds)) for output, adds in by_output),
        antecedents,
        np.tile(np.arange(1, len(listed) + 1)[:, None], len(outputs)),
        output_method="sum",
        link=link,
        name=name,
    )


def additive_rules(system: FuzzySystem) -> list[Rule]:
    """List an additive system's rules, as `additive_system` takes them."""
    if not system.is_additive:
        raise InputError("The system is not additive: its rules do not each add one number.")
    rows = zip(system.antecedents, system.amounts.tolist(), strict=True)
    return [Rule(tuple(clauses_of(system.inputs, row)), tuple(adds)) for row, adds in rows]


def tabulated(variables: Sequence[Any], rows: Sequence[list[Clause]]) -> tuple[Any, Ints]:
    """Return the variables with any terms that they lacked, and the rows as terms' numbers."""
    numberings = {variable.name: _Numbering(variable.terms) for variable in variables}
    places = {name: j for j, name in enumerate(numberings)}
    table = np.zeros((len(rows), len(variables)), np.int64)
    for row, clauses in zip(table, rows, strict=True):
        for name, term, negated in clauses:
            if row[places[name]]:
                raise InputError(f"{name} comes twice in one rule.")
            row[places[name]] = numberings[name][term] * (-1 if negated else 1)
    return tuple(with_terms(v, numberings[v.name].terms.values()) for v in variables), table


def with_term(variable: Input | Category, term: Term | LevelSet) -> tuple[Any, int]:
    """Find a term's number in an input, adding it if need be."""
    numbering = _Numbering(variable.terms)
    number = numbering[term]
    return with_terms(variable, numbering.terms.values()), number


class _Numbering(dict[Any, int]):
    """A variable's terms and their numbers. Looking a new term up adds it.

    A term without a name matches any of the same meaning. If it is new it gets a numbered name,
    which stays true when the term is tuned.
    """

    def __init__(self, terms: Iterable[Any]) -> None:
        self.terms = {term.name: term for term in terms}
        self.update((term, number) for number, term in enumerate(self.terms.values(), start=1))

    def __missing__(self, term: Any) -> int:
        for number, other in enumerate(() if term.name else self.terms.values(), start=1):
            if vars(term) | {"name": other.name} == vars(other):
                return self.setdefault(term, number)
        name = term.name or f"term{len(self.terms) + 1}"
        while name in self.terms:
            name += "_"
        self.terms[name] = replace(term, name=name)
        return self.setdefault(term, len(self.terms))


def clauses_of(variables: Sequence[Any], row: Ints) -> list[Clause]:
    """Read a row of the antecedents, or of the consequents, as clauses."""
    numbered = zip(variables, row.tolist(), strict=True)
    return [Clause(v.name, v.terms[abs(k) - 1], k < 0) for v, k in numbered if k]


def _constants(adds: Iterable[float]) -> tuple[OutputTerm, ...]:
    return tuple(OutputTerm(f"rule{r}", float(add)) for r, add in enumerate(adds, start=1))


def _typical(variable: Input | Category, term: Term | LevelSet) -> Any:
    if is_missing_term(term):
        return missing_term(term.name, variable)
    if isinstance(term, Term) != isinstance(variable, Input):
        raise InputError(
            f"{variable.name} cannot have that clause: ramps need numbers, not levels."
        )
    return or_typical(variable, term)
