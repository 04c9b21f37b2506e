"""Taking out of a trained rule base whatever the rows would not miss."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from anfiskit.arrays import Bools, Ints
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.variables import grades_of, with_terms
from anfiskit.learning.fit import Fit
from anfiskit.learning.growth.rule_base import RuleBase, Trainer
from anfiskit.learning.ridge import solve_symmetric

# Edits are judged on this many rows, and each may cost this much of their log likelihood.
_ROWS, _COST = 2_000, 2.0
# Terms are alike if no row's memberships differ by more than this.
_ALIKE = 0.25
# A column stays if Wald's statistic for its slopes is this many times what noise would give.
_SIGNIFICANT = 2.0


def pruned(rules: RuleBase, trainer: Trainer, *, keep_rules: bool) -> Fit:
    """Drop idle rules and clauses, and merge terms that are alike. The result needs training."""
    trainer = replace(trainer, problem=trainer.problem.sample(_ROWS))
    fit = trainer.solved(rules.fit.system, rules.fit.coefficients, rules.fit.penalty)

    def accepts(antecedents: Ints, kept: Bools) -> bool:
        nonlocal fit
        system = fit.system
        terms = dict(enumerate(variable.terms for variable in system.inputs))
        skeleton = trainer.problem.skeleton(terms, antecedents[kept])
        skeleton = replace(skeleton, weights=system.weights[kept])
        trial = trainer.solved(skeleton, fit.coefficients[:, kept], fit.penalty)
        if is_cheap := trial.objective < fit.objective + _COST * rules.noise:
            fit = trial
        return is_cheap

    for r in reversed(range(1, fit.system.n_rules)):
        others = np.arange(fit.system.n_rules) != r
        if keep_rules or not accepts(fit.system.antecedents, others):
            for j in np.flatnonzero(fit.system.antecedents[r]).tolist():
                for antecedents in _simpler(fit.system, r, j, trainer):
                    if accepts(antecedents, np.ones(len(antecedents), bool)):
                        break
    return trainer.solved(_without_unused_terms(fit.system), fit.coefficients, fit.penalty)


def useful_columns(rules: RuleBase) -> Bools:
    """Mark the columns whose slopes, in all the rules together, are more than noise.

    The weakest goes first, and the others are moved to make up for it before they are judged,
    so that of two columns which say the same, one stays (Hassibi and Stork 1993).
    """
    fit = rules.fit
    values = (fit.coefficients - fit.consequents.prior).reshape(len(fit.coefficients), -1).T
    covariance = rules.covariance.reshape(len(values), -1).copy()
    shrunk = (covariance * fit.consequents.penalty_matrix(fit.penalty)).sum(axis=1)
    kept = np.ones(fit.coefficients.shape[2], bool)

    def significance(column: int) -> float:
        own = slice(column, None, len(kept))
        wald = np.vdot(values[own], solve_symmetric(covariance[own, own], values[own]))
        return float(wald / (rules.noise * values.shape[1] * max((1 - shrunk[own]).sum(), 1)))

    for column in sorted(range(1, len(kept)), key=significance):
        if significance(column) < _SIGNIFICANT:
            own, kept[column] = slice(column, None, len(kept)), False
            absorbed = solve_symmetric(covariance[own, own], covariance[own])
            values -= absorbed.T @ values[own]
            covariance -= covariance[:, own] @ absorbed
    return kept[1:]


def _simpler(system: FuzzySystem, r: int, j: int, trainer: Trainer) -> Iterator[Ints]:
    """Yield the antecedents with rule r's clause on input j dropped, or given an earlier term."""
    variable, x, own = system.inputs[j], trainer.problem.rows.X[:, j], system.antecedents[r, j]
    grades = [grades_of(variable, term, x) for term in variable.terms[:own]]
    numbers = [0] if np.count_nonzero(system.antecedents[r]) > 1 else []
    numbers += [t for t in range(1, own) if np.abs(grades[t - 1] - grades[-1]).max() < _ALIKE]
    for number in numbers:
        antecedents = system.antecedents.copy()
        antecedents[r, j] = number
        yield antecedents


def _without_unused_terms(system: FuzzySystem) -> FuzzySystem:
    inputs, antecedents = [], system.antecedents.copy()
    for variable, clauses in zip(system.inputs, antecedents.T, strict=True):
        used, clauses[:] = np.unique(clauses, return_inverse=True)  # the first rule supplies a 0
        inputs.append(with_terms(variable, [variable.terms[t - 1] for t in used[1:]]))
    return replace(system, inputs=tuple(inputs), antecedents=antecedents)
