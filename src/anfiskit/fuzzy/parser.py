"""Read rule text into a system. The text is only ever matched against this grammar, never run."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.additive import Clause, Rule, additive_system, tabulated
from anfiskit.fuzzy.comments import authored
from anfiskit.fuzzy.declarations import EXACT, Declaration, truths_if_missing
from anfiskit.fuzzy.faults import Faults, LineError
from anfiskit.fuzzy.system import CHOICES, MAX_INPUTS, MAX_RULES, FuzzySystem
from anfiskit.fuzzy.tokens import SETTINGS, Names, Statement, Token, spell, statements
from anfiskit.fuzzy.variables import (
    LevelSet,
    OutputTerm,
    Term,
    is_missing_term,
    missing_term,
    short_names,
    with_terms,
)

# Short rules on many inputs make a table far larger than their text.
MAX_CELLS = 20_000_000

_Clauses = dict[str, Clause]  # by their variables' names
_RULE_STARTS = ("if", "always", "never")
_RAMP_VERBS = ("rises", "falls")
_CLAUSE_ADVICE = "Write each clause in full, as in: smoker is yes, or: age is not old"
_ADDING_EXAMPLE = "if age rises from 40 to 80 and smoker is yes add 1.5"
_PHRASES = {
    SETTINGS[setting].format(choice): (setting, choice)
    for setting, choices in CHOICES.items()
    for choice in choices
}


def read_rules(text: str) -> FuzzySystem:
    """Read rule text, or raise one `InputError` that lists its faults by line."""
    return _Reader().read(text)


class _Reader:
    """Reads in three passes, so that nothing has to be defined before it is used."""

    def __init__(self) -> None:
        self.inputs, self.outputs = Names[Declaration]("an input"), Names[Declaration]("an output")
        self.settings: dict[str, Any] = {}
        self.rules: list[Statement] = []
        self.current: tuple[str, Declaration] | None = None  # with its place for comments
        self.is_additive = False
        self.tested_for_missing: set[str] = set()

    def read(self, text: str) -> FuzzySystem:
        faults, comments, places = Faults(), list[Any](), {}
        for statement in statements(text, comments):
            with faults.at(statement.line):
                places[statement.last_line] = self._sort(statement)
            self._require_fit()
        for declared in (*self.inputs.values(), *self.outputs.values()):
            for statement in declared.definitions:
                with faults.at(statement.line):
                    declared.read_term(statement, self.inputs)
        self.is_additive = any(map(_adds_a_number, self.rules))
        if self.is_additive and not self.outputs:
            faults.raise_any()
            raise InputError("Name what the rules add up to, as in: output risk in [0, 1]")
        self._declare_ramped_inputs()
        rules: list[Any] = []
        for statement in self.rules:
            with faults.at(statement.line):
                rules.append((self._adding if self.is_additive else self._concluding)(statement))
        faults.raise_any()
        if not rules:
            raise InputError("There are no rules. Write one as: if age is old then risk is high")
        return replace(self._system(rules), comments=tuple(authored(comments, places)))

    def _system(self, rules: list[Any]) -> FuzzySystem:
        inputs = [declared.finished() for declared in self.inputs.values()]
        outputs = [declared.finished() for declared in self.outputs.values()]
        settings = self.settings
        if self.is_additive:
            kept = {key: settings.pop(key) for key in ("link", "name") if key in settings}
            if settings.items() - {("output_method", "sum"), ("and_method", "product")}:
                raise InputError("Rules that add numbers take no 'use' line but that of a link.")
            return additive_system(inputs, outputs, rules, **kept)
        if any(isinstance(term, Term) for output in outputs for term in output.terms):
            settings.setdefault("output_method", "centroid")
        clauses, conclusions, *marks = zip(*rules, strict=True)
        inputs, antecedents = tabulated(inputs, clauses)
        for j, variable in enumerate(inputs := list(inputs)):
            if variable.name in self.tested_for_missing:
                inputs[j], antecedents[:, j] = _false_if_missing(variable, antecedents[:, j])
        outputs, consequents = tabulated(outputs, conclusions)
        tables: list[Any] = [antecedents, consequents, *marks]
        return FuzzySystem(tuple(inputs), tuple(outputs), *tables, **settings)

    def _require_fit(self) -> None:
        n_rules, n_variables = len(self.rules), len(self.inputs) + len(self.outputs)
        for count, most, what in (
            (n_rules, MAX_RULES, "rules"),
            (max(len(self.inputs), len(self.outputs)), MAX_INPUTS, "inputs or outputs"),
            (n_rules * n_variables, MAX_CELLS, "rules times variables"),
        ):
            if count > most:
                raise InputError(f"The text goes beyond the limit of {most:,} {what}.")

    def _sort(self, statement: Statement) -> str:
        """Read a setting or a declaration now, keep a term or a rule for later, and say which."""
        if statement.peek(1).key == ":" and statement.peek().kind == "word":
            raise InputError(f"write a term with '=', as in: {statement.peek().text[:40]} = 0.4")
        if statement.peek(1).key == "=":
            if self.current is None:
                raise InputError("a term must come under its input or output.")
            place, declared = self.current
            declared.definitions.append(statement)
            return f"{place}: {statement.peek().text}"
        if statement.peek().kind == "number":  # a rule's number, as in "3." or "3)"
            statement.number()
            statement.take(")", ":")
        if statement.peek().key in _RULE_STARTS:
            self.rules.append(statement)
            return f"rule {len(self.rules)}"
        place = ""
        if side := statement.take("input", "output"):
            declared = Declaration(statement.name(f"the {side}'s name").text)
            self.current = (place := f"{side} {declared.name}"), declared
            (self.inputs if side == "input" else self.outputs).add(declared.name, declared)
            (declared.read_input if side == "input" else declared.read_output)(statement)
        elif statement.take("system"):
            self._set("name", statement.name("the system's name").text)
        elif statement.peek(2).key == "samples" and statement.take("use"):
            self._set("n_samples", statement.number())
            statement.expect("samples")
        elif statement.take("use"):
            words = []
            while statement.peek().kind == "word":
                words.append(statement.name("a word").key)
            if (phrase := " ".join(words)) not in _PHRASES:
                raise InputError(f"cannot use {phrase[:40]!r}: {suggest(phrase, _PHRASES)}")
            self._set(*_PHRASES[phrase])
        else:
            advice = suggest(statement.peek().text, ["input", "output", "if", "always", "use"])
            raise statement.unexpected("a declaration, a term or a rule", advice.capitalize())
        statement.end()
        return place

    def _set(self, setting: str, choice: object) -> None:
        if (earlier := self.settings.setdefault(setting, choice)) != choice:
            raise InputError(f"{choice} contradicts {earlier}, which is set above.")

    def _declare_ramped_inputs(self) -> None:
        """Declare the inputs of ramps, unless some number is declared and these may be typos."""
        if all(declared.levels for declared in self.inputs.values()):
            for tokens in map(Statement.rest, self.rules):
                for word, verb, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
                    is_ramp = verb.key in _RAMP_VERBS and after.key == "from"
                    if is_ramp and not self.inputs.match(word.text):
                        self.inputs.add(word.text, Declaration(word.text))
            self._require_fit()

    def _concluding(self, statement: Statement) -> tuple[Any, ...]:
        """Read ``if ... then ...`` as clauses, conclusions, weight, uses_or and inferred."""
        clauses, uses_or = self._antecedent(statement)
        if clauses:
            advice = "Is 'then' left out?" if statement.peek(1).key == "is" else ""
            statement.expect("and", "or", "then", advice=advice)
        conclusions: _Clauses = {}
        if statement.peek(1).key == "is" or not statement.take("nothing"):
            self._clause(statement, self.outputs, conclusions)
        while statement.take(",") or statement.peek().key in ("and", "("):
            if statement.peek().key == "with" or statement.peek(2).key == ")":
                break
            statement.take("and")
            self._clause(statement, self.outputs, conclusions)
        weight, inferred = _ending(statement)
        return clauses, list(conclusions.values()), weight, uses_or, inferred

    def _adding(self, statement: Statement) -> Rule:
        """Read ``if ... add 1.5`` or, for several outputs, ``add 1.5 to high, -0.2 to low``."""
        if not _adds_a_number(statement):
            raise InputError(f"other rules add numbers, so this one must too: {_ADDING_EXAMPLE}")
        clauses, uses_or = self._antecedent(statement)
        if uses_or:
            raise InputError("rules that add have no 'or'. Write a rule for each side.")
        statement.take("then")
        verb, adds = statement.expect("add", "subtract"), dict.fromkeys(self.outputs, 0.0)
        short = Names("an output", dict(zip(short_names(list(adds)), adds, strict=True)))
        while True:
            amount, name = statement.number(), next(iter(adds))
            if len(adds) > 1 or statement.peek().key in ("to", "from"):
                statement.expect("to", "from", advice="Name the output, as in: add 1.5 to high")
                word = statement.name("an output")
                name = short.match(word.text) or self.outputs.find(word).name
            adds[name] += amount if verb == "add" else -amount
            if len(adds) == 1 or not statement.take(",", "and"):
                break
            verb = statement.take("add", "subtract") or verb
        if stated := truths_if_missing(statement):
            own = [k for k, c in enumerate(clauses) if not (c.term.name or is_missing_term(c.term))]
            if len(stated) != len(own):
                raise InputError(f"give a percentage for each ramp or level: {len(own)} in all.")
            for k, truth in zip(own, stated, strict=True):
                name, term, negated = clauses[k]
                membership = float(EXACT.subtract(1, truth) if negated else truth)
                clauses[k] = Clause(name, replace(term, missing=membership), negated)
        statement.end()
        return Rule(tuple(clauses), tuple(adds.values()))

    def _antecedent(self, statement: Statement) -> tuple[list[Clause], bool]:
        """Read ``always``, ``never``, or ``if`` and its clauses. Say whether it is an OR rule."""
        if (start := statement.take(*_RULE_STARTS)) != "if":
            return [], start == "never"
        clauses: _Clauses = {}
        connective = "or" if statement.take("either") else ""
        while True:
            self._clause(statement, self.inputs, clauses)
            statement.take(",")
            if not (word := statement.take("and", "or")):
                return list(clauses.values()), connective == "or"
            if connective not in ("", word):
                raise InputError("a rule cannot mix 'and' with 'or'. Split it into several rules.")
            connective = word

    def _clause(self, statement: Statement, side: Names[Declaration], said: _Clauses) -> None:
        """Read ``variable is [not] term``, or a ramp, perhaps in brackets, and add it to `said`."""
        bracketed, word = statement.take("("), statement.name(side.what)
        verbs = ("is", *_RAMP_VERBS) if side is self.inputs else ("is",)
        if statement.peek().kind == "word" and statement.peek().key not in verbs:
            is_whole = side.match(word.text) and statement.peek(1).key not in verbs
            is_whole = is_whole or statement.peek().key in ("and", "or", "then")
            raise statement.unexpected("'is'", _CLAUSE_ADVICE if is_whole else "")
        if statement.peek().kind == "end" and side is self.outputs:
            raise LineError(word.line, f"name the output too, as in: risk is {spell(word.text)}")
        declared, verb = side.find(word), statement.expect(*verbs, advice=_CLAUSE_ADVICE)
        negated = verb == "is" and bool(statement.take("not"))
        if verb != "is":
            term = _ramp(statement, declared, verb)
        elif side is self.outputs:
            term = declared.terms.find(statement.name("a term"))
        elif statement.peek(1).key == "{" and statement.take("in"):
            term = LevelSet("", declared.read_levels(statement))
        else:
            term = self._input_term(declared, statement.name("a term"))
        if negated and isinstance(term, OutputTerm):
            raise LineError(word.line, "a formula cannot have 'not'. Name the term that holds.")
        if declared.name in said:
            advice = "Define one term that covers both."
            raise LineError(word.line, f"{spell(word.text)} comes twice in one rule. {advice}")
        said[declared.name] = Clause(declared.name, term, negated)
        if bracketed:
            statement.expect(")")

    def _input_term(self, declared: Declaration, word: Token) -> Any:
        """Find a term. A level, or "missing", is one without being defined.

        Rules that add spell those out where they stand, so there they get no name.
        """
        term, level = declared.terms.match(word.text), declared.levels.match(word.text)
        if word.key == "missing" and (self.is_additive or (term is None and level is None)):
            declared.may_be_missing = True
            self.tested_for_missing.add(declared.name)
            return missing_term("" if self.is_additive else "missing", declared.variable)
        if term is None and level is not None:
            return LevelSet("" if self.is_additive else level, (level,))
        if term is None and declared.levels:
            words = declared.terms | declared.levels
            return Names(f"a term or level of {spell(declared.name)}", words).find(word)
        return declared.terms.find(word)


def _false_if_missing(variable: Any, column: Ints) -> tuple[Any, Ints]:
    """Leave a missing value to its own rules. Other clauses would drop out, and so fire in full.

    A negated term must hold there, so one that is used both ways gets a twin for its negations.
    """
    terms = list(variable.terms)
    for number, term in enumerate(variable.terms, 1):
        if term.missing is None:
            is_plain, is_negated = number in column, -number in column
            terms[number - 1] = replace(term, missing=float(is_negated and not is_plain))
            if is_plain and is_negated:
                terms.append(replace(term, name=f"{term.name}_or_missing", missing=1.0))
                column = np.where(column == -number, -len(terms), column)
    return with_terms(variable, terms), column


def _adds_a_number(statement: Statement) -> bool:
    return any(
        word.key in ("add", "subtract") and (after.kind == "number" or after.key in ("+", "-"))
        for word, after in pairwise(statement.rest())
    )


def _ramp(statement: Statement, declared: Declaration, verb: str) -> Any:
    if declared.levels:
        raise InputError(f"{spell(declared.name)} has levels, so it cannot rise or fall.")
    statement.expect("from", advice=f"Write, for example: {_ADDING_EXAMPLE}")
    start = statement.number()
    statement.expect("to")
    end = statement.number()
    if (end < start) if verb == "rises" else (end > start):
        other = "falls" if verb == "rises" else "rises"
        raise InputError(f"from {start:g} to {end:g}, {spell(declared.name)} {other}.")
    declared.corners += [start, end]
    shape = "ramp_up" if verb == "rises" else "ramp_down"
    return Term("", shape, (min(start, end), max(start, end)))


def _ending(statement: Statement) -> tuple[float, bool]:
    """Read a rule's weight, as ``with 0.8`` or as MATLAB's ``(0.8)``, and its inferred mark."""
    weight = 1.0
    if statement.take("with"):
        statement.take("weight")
        weight = statement.number()
    elif statement.peek(1).kind == "number" and statement.take("("):
        weight = statement.number()
        statement.expect(")")
    if inferred := bool(statement.take("(")):
        statement.expect("inferred")
        statement.expect(")")
    statement.end()
    if not 0 <= weight <= 1:
        raise InputError(f"a weight must be from 0 to 1, not {weight:g}.")
    return weight, inferred
