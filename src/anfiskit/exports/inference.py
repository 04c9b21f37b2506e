"""A fuzzy system's inference as steps: memberships, firing strengths, and outputs."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from anfiskit.exports.defuzzification import defuzzified
from anfiskit.exports.expressions import LOG_ZERO, Expression, apply, exp, log
from anfiskit.exports.inputs import CategoryInput, NumberInput, clipped
from anfiskit.exports.program import Field, Program
from anfiskit.exports.tracing import log_membership
from anfiskit.fuzzy import Category, Column, FuzzySystem, Term
from anfiskit.fuzzy.additive import Clause, clauses_of
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.shapes import shape_named
from anfiskit.fuzzy.text import antecedent_text, consequent_text
from anfiskit.tables.schema import ColumnSchema


class Inference:
    """Adds a system's steps to a program.

    Attributes
    ----------
    inputs : dict
        By name, the steps that read each input.
    answers : list of expression
        One for each output, after the link. They mean nothing unless `is_answered`.
    is_answered : list of expression
        For each output, the condition that the row could be read and that some rule fired.
    """

    def __init__(
        self,
        program: Program,
        system: FuzzySystem,
        schemas: Sequence[ColumnSchema],
        also_used: set[str],
    ) -> None:
        self._program, self._system = program, system
        self._steps: dict[object, Expression] = {}
        self.inputs = self._read_inputs(schemas, also_used)
        # Logarithms keep the rules' ranks for a row that is far from every term.
        terms = (term for v in system.inputs for term in v.terms if isinstance(term, Term))
        self._in_logs = not all(shape_named(term.shape).bounded for term in terms)
        scores: Sequence[Expression]
        fired: Sequence[Expression]
        is_valid, outputs = self._validity(), range(len(system.outputs))
        if system.is_additive:
            scores, fired = self._sums(), []
        else:
            conclude = partial(defuzzified, program, system) if system.is_mamdani else self._sugeno
            strengths = self._strengths()
            scores, fired = zip(*(conclude(k, strengths) for k in outputs), strict=True)
        needed = (fired if system.link == "softmax" else fired[k : k + 1] for k in outputs)
        self.is_answered = [apply("and", is_valid, *conditions) for conditions in needed]
        self.answers = self._linked(scores)

    def term_alone(self, output: int, term: int) -> Expression:
        """Return the answer if one output term alone were concluded."""
        declared = self._system.outputs[output]
        if self._system.is_mamdani:
            conclusion: Expression = centroid_of(declared, term + 1, self._system.n_samples)
        else:
            conclusion = self._conclusion(output, declared.terms[term])
        return clipped(self._logistic(conclusion), declared.floor, declared.ceiling)

    def _read_inputs(self, schemas: Sequence[ColumnSchema], also_used: set[str]) -> dict[str, Any]:
        system, inputs = self._system, {}
        in_formulas = {column.input for column in system.columns} | also_used
        for j, (variable, schema) in enumerate(zip(system.inputs, schemas, strict=True)):
            name = variable.name
            matters = system.antecedents[:, j].any() or name in in_formulas
            field = Field(
                name,
                self._program.identifier(name),
                getattr(variable, "levels", None),
                getattr(variable, "range", None),
                is_used=bool(matters or variable.missing is None),
            )
            self._program.fields.append(field)
            kind: Any = CategoryInput if isinstance(variable, Category) else NumberInput
            inputs[name] = kind(self._program, field, variable, schema)
        return inputs

    def _validity(self) -> Expression:
        inputs, program = self.inputs.values(), self._program
        words = [apply("if", x.is_readable, 0.0, 1.0) for x in inputs if isinstance(x, NumberInput)]
        gaps = [apply("if", x.is_missing, 1.0, 0.0) for x in inputs if x.variable.missing is None]
        faults = program.joined("+", [*words, *gaps], "faults", most=10)
        comment = "Counts the inputs that are no numbers, or are missing where the model needs them"
        return apply("==", program.let("input_faults", faults, comment), 0.0)

    def _clause(self, clause: Clause, *, under_or: bool) -> Expression:
        """Return a clause's truth, or its logarithm."""
        (name, term, negated), x = clause, self.inputs[clause.input]
        if term.missing is None:  # the clause drops out of its rule
            if_missing: Expression = float(not under_or)
        else:
            if_missing = apply("-", 1.0, float(term.missing)) if negated else float(term.missing)
        scale: Any = log if self._in_logs else float
        if not isinstance(term, Term):
            truth = x.indicator(term.levels, scale(float(not negated)), scale(float(negated)))
        else:
            truth = log_membership(term, x.value)
            if not self._in_logs:
                truth = apply("-", 1.0, exp(truth)) if negated else exp(truth)
            elif negated:
                known = apply("if", x.is_missing, 0.0, truth)
                step = self._once(f"{name}_{term.name}_log", known)
                truth = log(apply("one_minus_exp", step))
        truth = apply("if", x.is_missing, scale(if_missing), truth)
        if self._system.is_additive and not self._in_logs:
            return truth
        words = f"{name} is {'not ' * negated}{term.name}"
        comment = f"How true it is that {words}" + ", as a logarithm" * self._in_logs
        return self._once(words, truth, comment)

    def _strength(self, rule: int) -> Expression:
        """Join a rule's clauses. Its weight is not in the result."""
        system, name = self._system, f"rule_{rule + 1}"
        under_or = bool(system.uses_or[rule])
        written = clauses_of(system.inputs, system.antecedents[rule])
        clauses = [self._clause(clause, under_or=under_or) for clause in written]
        if not clauses:  # "never" or "always"
            return log(float(not under_or)) if self._in_logs else float(not under_or)
        method = system.or_method if under_or else system.and_method
        if method == "probor" and self._in_logs:
            return reduce(lambda first, second: self._either(first, second, name), clauses)
        operator = method if method != "product" else "+" if self._in_logs else "*"
        return self._program.joined(operator, clauses, name)

    def _either(self, first: Expression, second: Expression, name: str) -> Expression:
        """Apply the probabilistic OR to two logarithms."""
        low, high = (self._once(f"{name}_{f}", apply(f, first, second)) for f in ("min", "max"))
        rest = apply("*", exp(apply("-", low, high)), apply("one_minus_exp", high))
        return self._program.let(f"{name}_or", apply("+", high, apply("log1p", rest)))

    def _rule_step(self, rule: int, value: Expression) -> Expression:
        words = antecedent_text(self._system, rule), consequent_text(self._system, rule, None)
        comment = f"Rule {rule + 1}: {'if ' * (words[0] != 'always')}{words[0]}, {words[1]}"
        return self._program.let(f"rule_{rule + 1}", value, comment)

    def _sums(self) -> list[Expression]:
        """Add up an additive system. With one output, a rule's step is what the rule adds."""
        system, program, amounts = self._system, self._program, self._system.amounts.tolist()
        strengths = [self._strength(r) for r in range(system.n_rules)]
        if self._in_logs:
            strengths = [exp(self._once(f"rule_{r + 1}_log", s)) for r, s in enumerate(strengths)]
        if len(system.outputs) == 1:
            strengths = [apply("*", add, s) for (add,), s in zip(amounts, strengths, strict=True)]
            amounts = [[1.0]] * len(amounts)
        steps = [self._rule_step(r, strength) for r, strength in enumerate(strengths)]
        names = [output.name for output in system.outputs]
        return [
            program.total(f"{name}_score", steps, f"The sum of the rules for {name}", times=adds)
            for name, adds in zip(names, zip(*amounts, strict=True), strict=True)
        ]

    def _strengths(self) -> list[Expression]:
        system, program, rules = self._system, self._program, []
        for rule, weight in enumerate(system.weights.tolist()):
            operator, factor = ("+", log(weight)) if self._in_logs else ("*", weight)
            rules.append(self._rule_step(rule, apply(operator, factor, self._strength(rule))))
        if not self._in_logs:
            return rules
        top: Expression = 0.0
        if system.output_method == "average":
            greatest = program.joined("max", [*rules, LOG_ZERO / 10], "strongest")
            top = program.let("strongest_rule", greatest, "Strengths are relative to the greatest")
        return [
            program.let(f"strength_{r + 1}", exp(apply("-", rule, top)))
            for r, rule in enumerate(rules)
        ]

    def _sugeno(self, k: int, strengths: Sequence[Expression]) -> tuple[Expression, Expression]:
        """Return an output's answer, and the condition that one of its rules fired."""
        system, program, output = self._system, self._program, self._system.outputs[k]
        taking_part = [(r, t) for r, t in enumerate(system.consequents[:, k].tolist()) if t]
        own, name = [strengths[r] for r, _ in taking_part], output.name
        said = [self._conclusion(k, output.terms[t - 1]) for _, t in taking_part]
        total = program.total(f"{name}_strength", own, "The sum of the strengths")
        score = program.total(f"{name}_sum", own, "Conclusions times their strengths", times=said)
        fired = apply(">", total, 0.0)
        if system.output_method == "average":
            mean = apply("if", fired, apply("/", score, total), 0.0)
            score = program.let(f"{name}_score", mean, "Their weighted average")
        return score, fired

    def _conclusion(self, output: int, term: Any) -> Expression:
        if not term.columns:
            return float(term.intercept)
        name = f"{self._system.outputs[output].name} is {term.name}"
        if (key := (output, term.name)) not in self._steps:
            values = [1.0, *map(self._column, term.columns)]
            factors = [float(c) for c in (term.intercept, *term.slopes)]
            comment = f"What is meant by {name}"
            self._steps[key] = self._program.total(name, values, comment, times=factors)
        return self._steps[key]

    def _column(self, column: Column) -> Expression:
        """Return what a coefficient multiplies. Where the input is missing, its stand-in does."""
        x, level = self.inputs[column.input], column.level
        stand_in = x.variable.missing
        if column.missing:
            known, stand_in = 0.0, 1.0
        elif level is None:
            known = x.value
        else:
            known = x.indicator([level])
            stand_in = stand_in and stand_in[x.variable.levels.index(level)]
        name = f"{column.input}_{'absent' if column.missing else level or 'filled'}"
        return self._once(name, apply("if", x.is_missing, float(stand_in or 0), known))

    def _linked(self, scores: Sequence[Expression]) -> list[Expression]:
        program, outputs = self._program, self._system.outputs
        answers = list(map(self._logistic, scores))
        if self._system.link == "softmax":
            top = program.let("top_score", program.joined("max", scores, "top"), "The softmax")
            pairs = zip(outputs, scores, strict=True)
            odds = [program.let(f"{o.name}_odds", exp(apply("-", s, top))) for o, s in pairs]
            total = program.total("total_odds", odds)
            answers = [apply("/", part, total) for part in odds]
        for k, (output, score) in enumerate(zip(outputs, scores, strict=True)):
            if (answer := clipped(answers[k], output.floor, output.ceiling)) != score:
                comment = f"The answer for {output.name}"
                answers[k] = program.let(f"{output.name}_answer", answer, comment)
        return answers

    def _logistic(self, score: Expression) -> Expression:
        if self._system.link != "logistic":
            return score
        # Far from zero, some databases refuse the exponential, and the answer no longer moves.
        power = apply("exp", apply("negative", clipped(score, -700, 700)))
        return apply("/", 1.0, apply("+", 1.0, power))

    def _once(self, name: str, value: Expression, comment: str = "") -> Expression:
        """Add a step, unless one has this value already."""
        key = repr(value)
        if key not in self._steps:
            self._steps[key] = self._program.let(name, value, comment)
        return self._steps[key]
