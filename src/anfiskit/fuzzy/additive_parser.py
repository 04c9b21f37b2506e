"""Read rules that add up, such as: if glucose rises from 68 to 193 add 4.4."""

from dataclasses import replace
from itertools import pairwise

from anfiskit.errors import InputError
from anfiskit.fuzzy.additive import Clause, Rule, absent, among
from anfiskit.fuzzy.declarations import Declaration, Declarations, memberships_if_missing
from anfiskit.fuzzy.tokens import Names, Statement, spell
from anfiskit.fuzzy.variables import Category, Input, Term, is_missing_term, short_names

_EXAMPLE = "if age rises from 40 to 80 and smoker is yes add 1.5"


def adds_a_number(statement: Statement) -> bool:
    """Tell a rule that adds from one that concludes a term."""
    return any(
        word.key in ("add", "subtract") and (after.kind == "number" or after.key in ("+", "-"))
        for word, after in statement.pairs()
    )


def declare_ramped_inputs(rules: list[Statement], inputs: Declarations) -> None:
    """Declare the inputs that have ramps, unless some number is declared and these may be typos."""
    if all(isinstance(declared.variable, Category) for declared in inputs):
        for (word, verb), (_, after) in (p for rule in rules for p in pairwise(rule.pairs())):
            is_ramp = verb.key in ("rises", "falls") and after.key == "from"
            if is_ramp and inputs.names.get(word.text) is None:
                inputs.declare(Declaration(word.text, Input(word.text, (0, 0)), corners=[]))


def read_additive_rule(statement: Statement, inputs: Declarations, outputs: Declarations) -> Rule:
    """Read ``always add ...``, or ``if clause and clause add ...``."""
    if not adds_a_number(statement):
        raise InputError(f"other rules add numbers, so this one must too, as in: {_EXAMPLE}")
    clauses: list[Clause] = []
    if statement.expect("if", "always") == "if":
        while not clauses or statement.take("and"):
            clauses.append(_clause(statement, inputs))
            statement.take(",")
        statement.take("then")
    if len({clause.input for clause in clauses}) < len(clauses):
        raise InputError("an input comes twice in one rule. Split the rule in two.")
    advice = "Write a rule for each side." if statement.peek().key == "or" else ""
    adds = _amounts(statement, outputs, statement.expect("add", "subtract", advice=advice))
    if stated := memberships_if_missing(statement):
        own = [k for k, c in enumerate(clauses) if not (c.term.name or is_missing_term(c.term))]
        if len(stated) != len(own):
            raise InputError(f"give a percentage for each ramp or level: {len(own)} in all.")
        for k, membership in zip(own, stated, strict=True):
            clauses[k] = clauses[k]._replace(term=replace(clauses[k].term, missing=membership))
    statement.end()
    return Rule(tuple(clauses), adds)


def _clause(statement: Statement, inputs: Declarations) -> Clause:
    declared = inputs[inputs.names.find(statement.name("an input"))]
    if (verb := statement.expect("is", "rises", "falls")) != "is":
        return Clause(declared.name, _ramp(statement, declared, verb))
    negated = bool(statement.take("not"))
    if statement.take("missing"):
        return absent(declared.name)._replace(negated=negated)
    if statement.peek(1).key == "{" and statement.take("in"):
        return among(declared.name, declared.read_levels(statement))._replace(negated=negated)
    word = statement.name("a level or a term")
    if declared.levels.exact and declared.term_names.get(word.text) is None:
        return among(declared.name, [declared.level(word)])._replace(negated=negated)
    position = declared.term_names.find(word)
    # If a term is faulty that has been reported, and no system will be made.
    term = declared.terms[position] if position < len(declared.terms) else absent("").term
    return Clause(declared.name, term, negated)


def _ramp(statement: Statement, declared: Declaration, verb: str) -> Term:
    if isinstance(declared.variable, Category):
        raise InputError(f"{spell(declared.name)} has levels, so it cannot rise or fall.")
    statement.expect("from", advice=f"Write, for example: {_EXAMPLE}")
    start = statement.number()
    statement.expect("to")
    end = statement.number()
    if (end < start) if verb == "rises" else (end > start):
        other = "falls" if verb == "rises" else "rises"
        raise InputError(f"from {start:g} to {end:g}, {spell(declared.name)} {other}.")
    if declared.corners is not None:
        declared.corners += [start, end]
        declared.variable = Input(declared.name, (min(declared.corners), max(declared.corners)))
    return Term(
        "", "ramp_up" if verb == "rises" else "ramp_down", (min(start, end), max(start, end))
    )


def _amounts(statement: Statement, outputs: Declarations, verb: str) -> tuple[float, ...]:
    """Read ``1.5`` or, for several outputs, ``1.5 to high, -0.2 to low``."""
    adds = [0.0] * len(outputs)
    while True:
        amount = statement.number()
        k: int | None = 0
        if len(outputs) > 1 or statement.peek().key in ("to", "from"):
            statement.expect("to", "from", advice="Name the output, as in: add 1.5 to high")
            word = statement.name("an output")
            k = Names("an output", short_names(list(outputs.names.exact))).get(word.text)
            k = outputs.names.find(word) if k is None else k
        adds[k or 0] += amount if verb == "add" else -amount
        if len(outputs) == 1 or not statement.take(",", "and"):
            return tuple(adds)
        verb = statement.take("add", "subtract") or verb
