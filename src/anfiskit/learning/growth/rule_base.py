"""A rule base that is still being written."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.fuzzy import LevelSet, Term
from anfiskit.fuzzy.layout import N_LEVELS
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem, Rows
from anfiskit.learning.workspace import Layers

Rule = Mapping[int, Term | LevelSet]  # a term for each input that the rule tests

# A rule that needs more clauses than this cannot be said aloud.
MAX_CLAUSES = 4


@dataclass(frozen=True, eq=False)
class RuleBase:
    """Rules and their numbers, in the learner's units. Every edit returns a new draft.

    Attributes
    ----------
    rules : tuple of mappings
        The first has no clause, so it always fires. Equal terms of one input are one term.
    parts : array, shape (outputs, 1 + rules, 1 + columns)
        The shared linear model, then each rule's departure from it.
    free : array of bool, shape (1 + rules, 1 + columns)
        Which of those training may move.
    shared_precision, departure_precision : array, shape (1 + columns,)
        One over the prior variance of each shared coefficient, and of each departure.
    noise : array, shape (outputs,) for squared errors, else (1,)
        The loss that counts as one unit of log likelihood.
    losses : array, shaped as `noise`
        The summed loss when the draft was last trained.
    n_fitted, evaluations : float
        That training's effective number of parameters, and how many losses it computed.
    whole_exponents : bool
        Whether the bells' slopes have been rounded, after which training leaves them.
    caution : float
        Multiplies the precision of a rule's slopes on inputs that it does not test. It does not
        fade along those, so they are the slopes that run wild beyond the rows.
    """

    problem: Problem
    rules: tuple[Rule, ...]
    log_weights: Floats
    parts: Floats
    free: Bools
    shared_precision: Floats
    departure_precision: Floats
    noise: Floats
    losses: Floats
    n_fitted: float = 0.0
    evaluations: int = 0
    whole_exponents: bool = False
    caution: float = 1.0

    @cached_property
    def terms(self) -> dict[int, list[Term | LevelSet]]:
        """The distinct terms of each input that has some, in the order of the parameters."""
        found: dict[int, dict[Term | LevelSet, None]] = defaultdict(dict)
        for rule in self.rules:
            for j, term in rule.items():
                found[j][term] = None
        return {j: list(found[j]) for j in sorted(found)}

    @cached_property
    def network(self) -> Network:
        """The rules, ready to run."""
        antecedents = np.zeros((len(self.rules), len(self.problem.inputs)), np.int64)
        for row, rule in zip(antecedents, self.rules, strict=True):
            for j, term in rule.items():
                row[j] = 1 + self.terms[j].index(term)
        network = Network(self.problem, self.problem.skeleton(self.terms, antecedents))
        network.parameters[-len(self.rules) :] = np.exp(self.log_weights)
        return network

    def coefficients(self, parts: Floats | None = None) -> Floats:
        """Add up each rule's coefficients, from the draft's own parts unless others are given."""
        parts = self.parts if parts is None else parts
        return self.problem.prior + parts[:, :1] + parts[:, 1:]

    def outputs(self, rows: Rows) -> Floats:
        """Return the outputs before the link, shaped (rows, outputs)."""
        return self.network.outputs(rows, self.network.parameters, self.coefficients())

    def inspect(self, rows: Rows) -> Layers:
        """Return the network's inner values, with the loss's derivatives in log likelihood."""
        runs = self.network.all_layers(rows, self.network.parameters, self.coefficients())
        copies = [[array.copy() for array in run] for run in runs]
        layers = Layers(*(np.concatenate(same, axis=-1) for same in zip(*copies, strict=True)))
        noise = self.noise[:, None]
        return layers._replace(gradient=layers.gradient / noise, hessian=layers.hessian / noise)

    def precision(self, free: Bools) -> Floats:
        """Return the prior's precision for each of these parts, which may be of more rules."""
        departures = np.tile(self.departure_precision, (len(free) - 1, 1))
        sources = np.array([column.input for column in self.problem.columns])
        for row, rule in zip(departures, self.rules if self.caution != 1 else (), strict=False):
            row[1:][~np.isin(sources, [self.problem.inputs[j].name for j in rule])] *= self.caution
        return np.asarray(np.vstack([self.shared_precision, *departures])[free])

    def dissent(self, layers: Layers) -> Floats:
        """Return how far each conclusion is from the output, shaped (outputs, rules, rows)."""
        return np.asarray(self.coefficients() @ layers.columns - layers.outputs[:, None])

    def with_parameters(self, parameters: Floats) -> "RuleBase":
        """Take the terms and rule weights from a vector like the network's."""
        numbers, moved = iter(parameters.tolist()), {}
        for j, terms in self.terms.items():
            for term in terms:
                if isinstance(term, Term):
                    given = tuple(islice(numbers, len(term.parameters)))
                    moved[j, term.name] = Term(term.name, term.shape, given)
                else:
                    list(islice(numbers, int(self.network.layout.inputs[j, N_LEVELS])))
        rules = tuple({j: moved.get((j, t.name), t) for j, t in r.items()} for r in self.rules)
        return replace(self, rules=rules, log_weights=np.log(list(numbers)))

    def with_whole_exponents(self) -> "RuleBase":
        """Round the bells' slopes. They read better so, and Octave's toolkit takes no others."""

        def rounded(term: Term | LevelSet) -> Term | LevelSet:
            if isinstance(term, LevelSet) or term.shape != "bell":
                return term
            center, width, slope = term.parameters
            return replace(term, parameters=(center, width, float(max(round(slope), 1))))

        rules = tuple({j: rounded(term) for j, term in rule.items()} for rule in self.rules)
        return replace(self, rules=rules, whole_exponents=True)

    def with_rule(
        self, rule: Rule, log_weight: float, departure: Floats, free: Bools
    ) -> "RuleBase":
        """Add a rule. From then on, the first rule may depart in the same columns."""
        all_free = np.vstack([self.free, free])
        all_free[1] |= free
        return replace(
            self,
            rules=(*self.rules, rule),
            log_weights=np.append(self.log_weights, log_weight),
            parts=np.concatenate([self.parts, (departure * free)[:, None]], axis=1),
            free=all_free,
        )

    def without_rule(self, r: int) -> "RuleBase":
        """Remove any rule but the first."""
        return replace(
            self,
            rules=self.rules[:r] + self.rules[r + 1 :],
            log_weights=np.delete(self.log_weights, r),
            parts=np.delete(self.parts, 1 + r, axis=1),
            free=np.delete(self.free, 1 + r, axis=0),
        )

    def reworded(self, r: int, rule: Rule, log_factor: float) -> "RuleBase":
        """Give a rule other clauses, and multiply its weight to make up for them."""
        log_weights = self.log_weights.copy()
        log_weights[r] += log_factor
        rules = (*self.rules[:r], rule, *self.rules[r + 1 :])
        return replace(self, rules=rules, log_weights=log_weights)
