"""Read rule text into a system. The text is only ever matched against this grammar, never run."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.additive import additive_system
from anfiskit.fuzzy.additive_parser import adds_a_number, declare_ramped_inputs, read_additive_rule
from anfiskit.fuzzy.comments import Comment, authored
from anfiskit.fuzzy.declarations import Declaration, Declarations
from anfiskit.fuzzy.faults import Faults, LineError
from anfiskit.fuzzy.system import MAX_INPUTS, MAX_RULES, FuzzySystem
from anfiskit.fuzzy.text import SETTINGS
from anfiskit.fuzzy.tokens import Statement, spell, statements
from anfiskit.fuzzy.variables import Term

# Short rules on many inputs make a table far larger than their text.
MAX_CELLS = 20_000_000

_RULE_STARTS = ("if", "always", "never")
_CLAUSE_ADVICE = "Write each clause in full, as in: smoker is yes, or: age is not old"
_PHRASES = {
    phrase: (setting, choice)
    for setting, phrases in SETTINGS.items()
    for choice, phrase in phrases.items()
}


class _Rule(NamedTuple):
    clauses: dict[int, int]
    conclusions: dict[int, int]
    weight: float
    uses_or: bool
    inferred: bool


def read_rules(text: str) -> FuzzySystem:
    """Read rule text, or raise one `InputError` that lists its faults by line."""
    return _Reader().read(text)


class _Reader:
    """Reads in three passes, so that nothing has to be defined before it is used."""

    def __init__(self) -> None:
        self.inputs, self.outputs = Declarations("an input"), Declarations("an output")
        self.settings: dict[str, Any] = {}
        self.rule_statements: list[Statement] = []
        self.current: Declaration | None = None
        self.current_place = ""
        self.comments: list[Comment] = []

    def read(self, text: str) -> FuzzySystem:
        faults = Faults()
        for number, statement in enumerate(statements(text)):
            with faults.at(statement.line):
                self._keep_comments(statement, self._sort(statement), is_first=number == 0)
            self._require_fit()
        for declaration in (*self.inputs, *self.outputs):
            for statement in declaration.definitions:
                with faults.at(statement.line):
                    declaration.read_term(statement, self.inputs)
        is_additive = any(map(adds_a_number, self.rule_statements))
        system = self._additive(faults) if is_additive else self._concluding(faults)
        return replace(system, comments=tuple(self.comments))

    def _additive(self, faults: Faults) -> FuzzySystem:
        if not self.outputs:
            raise InputError("Name what the rules add up to, as in: output risk in [0, 1]")
        declare_ramped_inputs(self.rule_statements, self.inputs)
        self._require_fit()
        rules = []
        for statement in self.rule_statements:
            with faults.at(statement.line):
                rules.append(read_additive_rule(statement, self.inputs, self.outputs))
        faults.raise_any()
        kept = {key: self.settings.pop(key) for key in ("link", "name") if key in self.settings}
        if self.settings.items() - {("output_method", "sum"), ("and_method", "product")}:
            raise InputError("Rules that add numbers take no 'use' line but that of a link.")
        return additive_system(_finished(self.inputs), _finished(self.outputs), rules, **kept)

    def _concluding(self, faults: Faults) -> FuzzySystem:
        if any(isinstance(term, Term) for output in self.outputs for term in output.terms):
            self.settings.setdefault("output_method", "centroid")
        rules = []
        for statement in self.rule_statements:
            with faults.at(statement.line):
                rules.append(self._rule(statement))
        faults.raise_any()
        if not rules:
            raise InputError("There are no rules. Write one as: if age is old then risk is high")
        clauses, conclusions, weights, uses_or, inferred = zip(*rules, strict=True)
        return FuzzySystem(
            _finished(self.inputs),
            _finished(self.outputs),
            _table(clauses, len(self.inputs)),
            _table(conclusions, len(self.outputs)),
            np.array(weights),
            np.array(uses_or),
            np.array(inferred),
            **self.settings,
        )

    def _require_fit(self) -> None:
        n_rules, n_variables = len(self.rule_statements), len(self.inputs) + len(self.outputs)
        for count, most, what in (
            (n_rules, MAX_RULES, "rules"),
            (max(len(self.inputs), len(self.outputs)), MAX_INPUTS, "inputs or outputs"),
            (n_rules * n_variables, MAX_CELLS, "rules times variables"),
        ):
            if count > most:
                raise InputError(f"The text goes beyond the limit of {most:,} {what}.")

    def _keep_comments(self, statement: Statement, place: str, *, is_first: bool) -> None:
        self.comments += authored("" if is_first else place, statement.above)
        self.comments += authored(place, (), statement.beside)
        self.comments += authored("end", statement.below)

    def _sort(self, statement: Statement) -> str:
        """Read a setting or a declaration now, keep a term or a rule for later, and say which."""
        if statement.peek(1).key == ":" and statement.peek().kind == "word":
            raise InputError(f"write a term with '=', as in: {statement.peek().text[:40]} = 0.4")
        if statement.peek(1).key == "=":
            if self.current is None:
                raise InputError("a term must come under its input or output.")
            self.current.definitions.append(statement)
            return f"{self.current_place}: {statement.peek().text}"
        if statement.peek().kind == "number":  # a rule's number, as in "3." or "3)"
            statement.number()
            statement.take(")", ":")
        if statement.peek().key in _RULE_STARTS:
            self.rule_statements.append(statement)
            return f"rule {len(self.rule_statements)}"
        if side := statement.take("input", "output"):
            self.current = Declaration(statement.name(f"the {side}'s name").text)
            self.current_place = f"{side} {self.current.name}"
            if side == "input":
                self.inputs.declare(self.current)
                self.current.read_input(statement)
            else:
                self.outputs.declare(self.current)
                self.current.read_output(statement)
            return self.current_place
        if statement.take("system"):
            self._set("name", statement.name("the system's name").text)
            statement.end()
        elif statement.peek(2).key == "samples" and statement.take("use"):
            self._set("n_samples", statement.number())
        elif statement.take("use"):
            phrase = statement.rest()
            if phrase not in _PHRASES:
                raise InputError(f"cannot use {phrase[:40]!r}: {suggest(phrase, _PHRASES)}")
            self._set(*_PHRASES[phrase])
        else:
            advice = suggest(statement.peek().text, ["input", "output", "if", "always", "use"])
            raise statement.unexpected("a declaration, a term or a rule", advice.capitalize())
        return ""

    def _set(self, setting: str, choice: object) -> None:
        if (earlier := self.settings.setdefault(setting, choice)) != choice:
            raise InputError(f"{choice} contradicts {earlier}, which is set above.")

    def _rule(self, statement: Statement) -> _Rule:
        start = statement.take(*_RULE_STARTS)
        clauses, uses_or = self._antecedent(statement) if start == "if" else ({}, start == "never")
        conclusions: dict[int, int] = {}
        if statement.peek(1).key == "is" or not statement.take("nothing"):
            _clause(statement, self.outputs, conclusions, is_conclusion=True)
        while statement.take(",") or statement.peek().key in ("and", "("):
            if statement.peek().key == "with" or statement.peek(2).key == ")":
                break
            statement.take("and")
            _clause(statement, self.outputs, conclusions, is_conclusion=True)
        weight, inferred = _ending(statement)
        return _Rule(clauses, conclusions, weight, uses_or, inferred)

    def _antecedent(self, statement: Statement) -> tuple[dict[int, int], bool]:
        clauses: dict[int, int] = {}
        connective = "or" if statement.take("either") else ""
        while True:
            _clause(statement, self.inputs, clauses, is_conclusion=False)
            statement.take(",")
            advice = "Is 'then' left out?" if statement.peek(1).key == "is" else ""
            if (word := statement.expect("and", "or", "then", advice=advice)) == "then":
                return clauses, connective == "or"
            if connective not in ("", word):
                raise InputError("a rule cannot mix 'and' with 'or'. Split it into several rules.")
            connective = word


def _clause(
    statement: Statement, declarations: Declarations, chosen: dict[int, int], *, is_conclusion: bool
) -> None:
    """Read ``variable is [not] term``, perhaps in brackets, into `chosen`."""
    bracketed = statement.take("(")
    word = statement.name(declarations.names.what)
    if statement.peek().key in ("rises", "falls"):
        raise statement.unexpected("'is'", "A ramp belongs in a rule that ends as in: add 1.5")
    if statement.peek().kind == "word" and statement.peek().key != "is":
        is_whole = declarations.names.get(word.text) is not None and statement.peek(1).key != "is"
        raise statement.unexpected("'is'", _CLAUSE_ADVICE if is_whole else "")
    if statement.peek().kind == "end" and is_conclusion:
        raise LineError(word.line, f"name the output too, as in: risk is {spell(word.text)}")
    position = declarations.names.find(word)
    statement.expect("is", advice=_CLAUSE_ADVICE)
    negated = statement.take("not")
    has_shapes = any(isinstance(term, Term) for term in declarations[position].terms)
    if negated and is_conclusion and not has_shapes:
        raise LineError(word.line, "a formula cannot have 'not'. Name the term that holds.")
    term = declarations[position].term_number(statement.name("a term"))
    if position in chosen:
        problem = f"{spell(word.text)} comes twice in one rule. Define one term that covers both."
        raise LineError(word.line, problem)
    chosen[position] = -term if negated else term
    if bracketed:
        statement.expect(")")


def _ending(statement: Statement) -> tuple[float, bool]:
    """Read a rule's weight, as ``with 0.8`` or as MATLAB's ``(0.8)``, and its inferred mark."""
    weight = 1.0
    if statement.take("with"):
        statement.take("weight")
        weight = statement.number()
    elif statement.peek(1).kind == "number" and statement.take("("):
        weight = statement.number()
        statement.expect(")")
    inferred = bool(statement.take("("))
    if inferred:
        statement.expect("inferred")
        statement.expect(")")
    statement.end()
    if not 0 <= weight <= 1:
        raise InputError(f"a weight must be from 0 to 1, not {weight:g}.")
    return weight, inferred


def _finished(declarations: list[Any]) -> tuple[Any, ...]:
    return tuple(
        replace(declaration.variable, terms=tuple(declaration.terms))
        for declaration in declarations
    )


def _table(rows: tuple[dict[int, int], ...], width: int) -> Ints:
    table = np.zeros((len(rows), width), np.int64)
    for row, entries in zip(table, rows, strict=True):
        row[list(entries)] = list(entries.values())
    return table
