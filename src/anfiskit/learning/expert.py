"""Solving for the output terms of a Sugeno system that a person wrote."""

from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, FuzzySystem, Input, OutputTerm
from anfiskit.fuzzy.layout import coefficients_of
from anfiskit.learning.assembly import inputs_with
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.limits import require_room
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty

# With n rows, each of the expert's outputs weighs at least as much as this / n of them.
_EXPERT_WEIGHT = 400.0
# Constant outputs keep their order if they are shared, or few enough to be words.
_MOST_WORDS = 9
_INTERCEPT_TRUST = 0.01
# An additive system's tuned numbers keep this many digits, so that they can be read.
_DIGITS = 3


class ExpertConsequents(Consequents):
    """Solves for a system's output terms, which rules may share, from the expert's values.

    A term keeps the columns that it has, and gains those that its rules give other outputs. The
    penalty is on the mean square change in what a term concludes, so the units do not matter.
    """

    def __init__(self, problem: Problem, system: FuzzySystem) -> None:
        if (system.consequents != system.consequents[:, :1]).any() or not system.consequents.all():
            raise InputError(
                "To be tuned, every rule must give every output a term, and the outputs must "
                "share their terms among the rules alike. Tune one output at a time."
            )
        self.used, self._first_rule, self._term_of_rule = np.unique(
            system.consequents[:, 0] - 1, return_index=True, return_inverse=True
        )
        n_columns = 1 + len(system.columns)
        require_room("Tuning", len(self.used), n_columns, 10**9, "Tune a smaller system.")
        network = Network(problem, system, system.columns, self._term_of_rule)
        super().__init__(replace(problem, prior=coefficients_of(system, system.columns)), network)
        listed = [{c for out in system.outputs for c in out.terms[t].columns} for t in self.used]
        self._free = np.array([[True, *(c in own for c in system.columns)] for own in listed])
        self.size, self.prefers_dual = int(self._free.sum()), False
        self._pool = (self._term_of_rule == np.arange(len(self.used))[:, None]).astype(float)

        columns = network.layers(problem.sample(1000).rows, network.parameters, self.prior).columns
        mean, variance = columns.mean(axis=1), columns.var(axis=1)
        squares = np.outer(mean, mean) + np.diag(np.where(variance > 0, variance, 1))
        squares[0, 0] = 1
        # In a sum, the intercept sets the overall level, which differs most from place to place.
        is_intercept = system.is_additive & ~system.antecedents[self._first_rule].any(axis=1)
        by_term = np.diag(np.where(is_intercept, _INTERCEPT_TRUST, 1.0))
        self._metric = np.kron(by_term, squares)[np.ix_(*[self._free.ravel()] * 2)]

    def on(self, part: Problem) -> "ExpertConsequents":
        """Return the same consequents for a part of the problem's rows."""
        return ExpertConsequents(part, self.network.system)

    def under(self, system: FuzzySystem) -> "ExpertConsequents":
        """Return the same consequents for the same rules with other terms."""
        return ExpertConsequents(self.problem, system)

    def ladder(self) -> Floats:
        """List the penalties to try. The fewer the rows, the more the expert is believed."""
        least = _EXPERT_WEIGHT / self.problem.n_observed * self.problem.unit_weight
        return np.geomspace(max(self.problem.rows.weights.sum(), 64 * least), least, 12)

    def cost(self, coefficients: Floats, penalty: Penalty) -> float:
        """Return what the penalty adds to the loss."""
        offsets = self.unknowns(coefficients - self.prior)
        return 0.5 * float(np.vdot(offsets, offsets @ self.penalty_matrix(penalty)))

    def design(self, shares: Floats, columns: Floats) -> Floats:
        """Return what each unknown multiplies, shaped (size, rows)."""
        return np.asarray(((self._pool @ shares)[:, None, :] * columns)[self._free])

    def unknowns(self, coefficients: Floats) -> Floats:
        """Pick each term's own numbers, shaped (..., outputs, size)."""
        return np.asarray(coefficients[..., self._first_rule, :][..., self._free])

    def moved(self, start: Floats, changes: Floats) -> Floats:
        """Return coefficients for each candidate, given a row of changes to the `unknowns`."""
        by_term = np.zeros((len(changes), len(start), *self._free.shape))
        by_term[:, :, self._free] = changes.reshape(len(changes), len(start), -1)
        return np.ascontiguousarray(start + by_term[:, :, self._term_of_rule])

    def penalty_matrix(self, penalty: Penalty) -> Floats:
        """Return the Hessian of `cost` for one output."""
        return np.asarray(penalty.departure * self._metric)

    def tuned(self, parameters: Floats, coefficients: Floats) -> FuzzySystem:
        """Return the expert's system with the tuned numbers in it."""
        problem, system = self.problem, self.network.system
        rows = problem.sample(1000).rows
        support = self._pool @ self.network.layers(rows, parameters, coefficients).shares
        outputs = []
        for k, output in enumerate(system.outputs):
            values, terms = coefficients[k, self._first_rule], list(output.terms)
            if system.is_additive:
                values = _rounded(values, np.abs(values))
            elif not system.columns and len(self.used) <= max(_MOST_WORDS, system.n_rules - 1):
                before = self.prior[k, self._first_rule, 0]
                if system.link == "identity" and np.isin(rows.y[:, k], (0, 1)).all():
                    n_rows = problem.n_observed * (support @ rows.weights) / rows.weights.sum()
                    values[:, 0] = _short_of_certainty(values[:, 0], before, n_rows)
                values[:, 0] = _in_same_order(values[:, 0], before, 1 + support @ rows.weights)
            for t, (intercept, *slopes) in zip(self.used, values.tolist(), strict=True):
                by_column = dict(zip(system.columns, slopes, strict=True))
                alike = (c for out in (output, *system.outputs) for c in out.terms[t].columns)
                columns = tuple(dict.fromkeys(alike))
                own = tuple(by_column[column] for column in columns)
                terms[t] = OutputTerm(terms[t].name, intercept, columns, own)
            outputs.append(replace(output, terms=tuple(terms)))
        inputs = inputs_with(system, parameters)
        if system.is_additive:
            inputs = tuple(map(_with_round_corners, inputs, system.inputs))
        return replace(system, inputs=inputs, outputs=tuple(outputs))

    def _gram_index(self) -> Ints:
        return np.asarray(self.network.gram_index[np.ix_(*[self._free.ravel()] * 2)])

    def _by_unknown(self, gradients: Floats) -> Floats:
        return np.asarray((self._pool @ gradients)[..., self._free])


def _rounded(values: Floats, scales: Floats) -> Floats:
    places = _DIGITS - 1 - np.floor(np.log10(np.where(scales > 0, scales, 1))).astype(int)
    return np.asarray(np.vectorize(round)(values, places), float)


def _with_round_corners(variable: Input | Category, start: Input | Category) -> Input | Category:
    """Round what tuning moved, to three digits of its term's width."""
    if isinstance(variable, Category) or isinstance(start, Category):
        return variable
    terms = []
    for term, old in zip(variable.terms, start.terms, strict=True):
        if len(numbers := np.array(term.parameters)):
            tidy = np.where(numbers == old.parameters, numbers, _rounded(numbers, np.ptp(numbers)))
            term = replace(term, parameters=tuple(tidy.tolist()))
        terms.append(term)
    return replace(variable, terms=tuple(terms))


def _short_of_certainty(risks: Floats, before: Floats, n_rows: Floats) -> Floats:
    """Keep risks as far from 0 and 1 as Laplace's rule would, unless the expert was surer."""
    margin = 1 / (n_rows + 2)
    return risks.clip(np.minimum(margin, before), np.maximum(1 - margin, before))


def _in_same_order(values: Floats, before: Floats, weights: Floats) -> Floats:
    """Return the nearest values that rank as those before did, so that "low" stays below "high"."""
    from scipy.optimize import isotonic_regression

    order = np.lexsort([values, before])
    ordered = np.empty_like(values)
    ordered[order] = isotonic_regression(values[order], weights=weights[order]).x
    return ordered
