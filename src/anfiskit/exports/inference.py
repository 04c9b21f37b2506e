"""A fuzzy system's inference as steps: memberships, firing strengths, and outputs."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from anfiskit.exports.defuzzification import defuzzified
from anfiskit.exports.expressions import LOG_ZERO, Expression, apply, exp, log
from anfiskit.exports.inputs import CategoryInput, NumberInput, clipped
from anfiskit.exports.program import Field, Program
from anfiskit.exports.tracing import log_membership
from anfiskit.fuzzy import Category, Column, FuzzySystem, Term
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
        self._is_valid = self._validity()
        conclude = self._mamdani if system.is_mamdani else self._sugeno
        scores, fired = self._sums() if system.is_additive else conclude(self._strengths())
        if system.link == "softmax":
            fired = [[condition for conditions in fired for condition in conditions]] * len(fired)
        self.is_answered = [apply("and", self._is_valid, *conditions) for conditions in fired]
        self.answers = self._linked(scores)

    def term_alone(self, output: int, term: int) -> Expression:
        """Return the answer if one output term alone were concluded."""
        declared = self._system.outputs[output]
        if self._system.is_mamdani:
            conclusion: Expression = centroid_of(declared, term + 1, self._system.n_samples)
        else:
            conclusion = self._conclusion(output, declared.terms[term])
        return self._bounded(output, self._logistic(conclusion))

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

    def _clause(self, j: int, number: int, *, under_or: bool) -> Expression:
        """Return a clause's truth, or its logarithm. A negative number negates the term."""
        variable = self._system.inputs[j]
        x, term, negated = self.inputs[variable.name], variable.terms[abs(number) - 1], number < 0
        if term.missing is None:  # the clause drops out of its rule
            if_missing: Expression = float(not under_or)
        else:
            if_missing = apply("-", 1.0, float(term.missing)) if negated else float(term.missing)
        scale: Any = log if self._in_logs else float
        if not isinstance(term, Term):
            truth = x.indicator(term.levels, scale(float(not negated)), scale(float(negated)))
        else:
            truth = log_membership(shape_named(term.shape), term.parameters, x.value)
            if not self._in_logs:
                truth = apply("-", 1.0, exp(truth)) if negated else exp(truth)
            elif negated:
                known = apply("if", x.is_missing, 0.0, truth)
                step = self._once(f"{variable.name}_{term.name}_log", known, "")
                truth = log(apply("one_minus_exp", step))
        truth = apply("if", x.is_missing, scale(if_missing), truth)
        if self._system.is_additive and not self._in_logs:
            return truth
        words = f"{variable.name} is {'not ' * negated}{term.name}"
        comment = f"How true it is that {words}" + ", as a logarithm" * self._in_logs
        return self._once(words, truth, comment)

    def _strength(self, rule: int) -> Expression:
        """Join a rule's clauses. Its weight is not in the result."""
        system, name = self._system, f"rule_{rule + 1}"
        under_or = bool(system.uses_or[rule])
        numbered = enumerate(system.antecedents[rule].tolist())
        clauses = [self._clause(j, k, under_or=under_or) for j, k in numbered if k]
        if not clauses:  # "never" or "always"
            return log(float(not under_or)) if self._in_logs else float(not under_or)
        method = system.or_method if under_or else system.and_method
        if method == "probor" and self._in_logs:
            return reduce(lambda first, second: self._either(first, second, name), clauses)
        operator = method if method != "product" else "+" if self._in_logs else "*"
        return self._program.joined(operator, clauses, name)

    def _either(self, first: Expression, second: Expression, name: str) -> Expression:
        """Apply the probabilistic OR to two logarithms."""
        low, high = (self._once(f"{name}_{f}", apply(f, first, second), "") for f in ("min", "max"))
        rest = apply("*", exp(apply("-", low, high)), apply("one_minus_exp", high))
        return self._program.let(f"{name}_or", apply("+", high, apply("log1p", rest)), "")

    def _rule_step(self, rule: int, value: Expression) -> Expression:
        words = antecedent_text(self._system, rule), consequent_text(self._system, rule, None)
        comment = f"Rule {rule + 1}: {'if ' * (words[0] != 'always')}{words[0]}, {words[1]}"
        return self._program.let(f"rule_{rule + 1}", value, comment)

    def _sums(self) -> tuple[list[Expression], list[list[Expression]]]:
        """Add up an additive system. With one output, a rule's step is what the rule adds."""
        system, amounts = self._system, self._system.amounts.tolist()
        strengths = [self._strength(r) for r in range(system.n_rules)]
        if self._in_logs:
            strengths = [
                exp(self._once(f"rule_{r + 1}_log", s, "")) for r, s in enumerate(strengths)
            ]
        if len(system.outputs) == 1:
            strengths = [apply("*", add, s) for (add,), s in zip(amounts, strengths, strict=True)]
            amounts = [[1.0]] * len(amounts)
        steps = [self._rule_step(r, strength) for r, strength in enumerate(strengths)]
        scores = [
            self._program.total(
                f"{output.name}_score", adds, steps, f"The sum of the rules for {output.name}"
            )
            for output, adds in zip(system.outputs, zip(*amounts, strict=True), strict=True)
        ]
        return scores, [[] for _ in scores]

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
            program.let(f"strength_{r + 1}", exp(apply("-", rule, top)), "")
            for r, rule in enumerate(rules)
        ]

    def _mamdani(
        self, strengths: list[Expression]
    ) -> tuple[list[Expression], list[list[Expression]]]:
        outputs = range(len(self._system.outputs))
        results = [defuzzified(self._program, self._system, k, strengths) for k in outputs]
        return [score for score, _ in results], [[has_area] for _, has_area in results]

    def _sugeno(
        self, strengths: list[Expression]
    ) -> tuple[list[Expression], list[list[Expression]]]:
        system, scores, fired = self._system, [], []
        for k, output in enumerate(system.outputs):
            taking_part = [(r, t) for r, t in enumerate(system.consequents[:, k].tolist()) if t]
            own = [strengths[r] for r, _ in taking_part]
            said = [self._conclusion(k, output.terms[t - 1]) for _, t in taking_part]
            name = output.name
            total = self._program.total(
                f"{name}_strength", [1.0] * len(own), own, "The sum of the strengths"
            )
            score = self._program.total(
                f"{name}_sum", said, own, "The conclusions, times their strengths"
            )
            fired.append([apply(">", total, 0.0)])
            if system.output_method == "average":
                mean = apply("if", fired[-1][0], apply("/", score, total), 0.0)
                score = self._program.let(f"{name}_score", mean, "Their weighted average")
            scores.append(score)
        return scores, fired

    def _conclusion(self, output: int, term: Any) -> Expression:
        if not term.columns:
            return float(term.intercept)
        name = f"{self._system.outputs[output].name} is {term.name}"
        if (key := (output, term.name)) not in self._steps:
            values = [1.0, *map(self._column, term.columns)]
            factors = [float(c) for c in (term.intercept, *term.slopes)]
            self._steps[key] = self._program.total(
                name, factors, values, f"What is meant by {name}"
            )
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
            known, stand_in = (
                x.indicator([level]),
                stand_in and stand_in[x.variable.levels.index(level)],
            )
        name = f"{column.input}_{'absent' if column.missing else level or 'filled'}"
        return self._once(name, apply("if", x.is_missing, float(stand_in or 0), known), "")

    def _linked(self, scores: list[Expression]) -> list[Expression]:
        system, program = self._system, self._program
        names = [output.name for output in system.outputs]
        answers = list(map(self._logistic, scores))
        if system.link == "softmax":
            top = program.let(
                "top_score", program.joined("max", scores, "top_score"), "The softmax"
            )
            odds = [
                program.let(f"{name}_odds", exp(apply("-", score, top)), "")
                for name, score in zip(names, scores, strict=True)
            ]
            total = self._program.total("total_odds", [1.0] * len(odds), odds, "")
            answers = [apply("/", part, total) for part in odds]
        bounded = [self._bounded(k, answer) for k, answer in enumerate(answers)]
        return [
            score
            if answer == score
            else self._once(f"{name}_answer", answer, f"The answer for {name}")
            for name, score, answer in zip(names, scores, bounded, strict=True)
        ]

    def _logistic(self, score: Expression) -> Expression:
        if self._system.link != "logistic":
            return score
        # Far from zero, some databases refuse the exponential, and the answer no longer moves.
        power = apply("exp", apply("negative", clipped(score, -700, 700)))
        return apply("/", 1.0, apply("+", 1.0, power))

    def _bounded(self, output: int, answer: Expression) -> Expression:
        declared = self._system.outputs[output]
        return clipped(answer, declared.floor, declared.ceiling)

    def _once(self, name: str, value: Expression, comment: str) -> Expression:
        """Add a step, unless one has this value already."""
        key = repr(value)
        if key not in self._steps:
            self._steps[key] = self._program.let(name, value, comment)
        return self._steps[key]
