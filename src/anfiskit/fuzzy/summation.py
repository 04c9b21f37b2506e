"""Inference for additive systems, in NumPy: ramps and sums need nothing to be compiled."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy.variables import grades_of, is_missing_term

if TYPE_CHECKING:
    from anfiskit.fuzzy.system import FuzzySystem

# Rows at a time: enough to amortise NumPy's calls, and few enough to stay in the cache.
_BLOCK = 8192


class Summation:
    """An additive system's answers before the link, and each input's part in them."""

    def __init__(self, system: "FuzzySystem") -> None:
        self._inputs, self._amounts = system.inputs, system.amounts
        self._required = [j for j, v in enumerate(system.inputs) if v.missing is None]
        self._rules = [[(j, k) for j, k in enumerate(r) if k] for r in system.antecedents.tolist()]
        # Each clause's membership in the baseline: a typical row, in which nothing is missing.
        self._typical = {}
        for j, k in {clause for rule in self._rules for clause in rule}:
            term = system.inputs[j].terms[abs(k) - 1]
            grade = 0.0 if term.missing is None or is_missing_term(term) else term.missing
            self._typical[j, k] = 1 - grade if k < 0 and term.missing is not None else grade

    @property
    def baseline(self) -> Floats:
        """The outputs of a typical row, shaped (outputs,)."""
        return self._fire(self._typical, 1)[:, 0] @ self._amounts

    def scores(self, X: Floats) -> Floats:
        """Return the outputs before the link, shaped (rows, outputs)."""
        out = np.empty((len(X), self._amounts.shape[1]))
        for rows, strengths in self.strengths(X):
            out[rows] = strengths.T @ self._amounts
        return self._without_incomplete(X, out)

    def strengths(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of rows, each with its rules' strengths, shaped (rules, rows)."""
        return ((rows, self._fire(grades, len(X[rows]))) for rows, grades in self._grades(X))

    def curve(self, j: int, x: Floats) -> Floats:
        """Return input j's effect at each value while the others are typical: (values, outputs)."""
        grades = self._typical | {c: self._grade(c, x) for c in self._typical if c[0] == j}
        return np.asarray(self._fire(grades, len(x)).T @ self._amounts - self.baseline)

    def effects(self, X: Floats) -> Floats:
        """Share each row's distance from the baseline among the inputs: (rows, inputs, outputs).

        These are exact Shapley values. For a product they are integrals along the straight path
        from the baseline's memberships to the row's, of polynomials that Gauss's rule gets right.
        """
        out = np.zeros((len(self._inputs), self._amounts.shape[1], len(X)))
        paths = [np.polynomial.legendre.leggauss(len(rule) // 2 + 1) for rule in self._rules]
        for rows, grades in self._grades(X):
            changes = {clause: grades[clause] - self._typical[clause] for clause in grades}
            for rule, adds, (nodes, weights) in zip(self._rules, self._amounts, paths, strict=True):
                for clause in rule:
                    others = np.ones((len(nodes), 1))
                    for c in (other for other in rule if other != clause):
                        others = others * (self._typical[c] + (nodes[:, None] + 1) / 2 * changes[c])
                    part = weights / 2 @ others * changes[clause]
                    out[clause[0], :, rows] += np.outer(adds, part)
        return self._without_incomplete(X, out.transpose(2, 0, 1))

    def _fire(self, grades: dict[tuple[int, int], Any], n_rows: int) -> Floats:
        strengths = np.ones((len(self._rules), n_rows))
        for strength, rule in zip(strengths, self._rules, strict=True):
            for clause in rule:
                strength *= grades[clause]
        return strengths

    def _grades(self, X: Floats) -> Iterator[tuple[slice, dict[tuple[int, int], Floats]]]:
        for start in range(0, len(X), _BLOCK):
            columns = X[rows := slice(start, start + _BLOCK)].T.copy()
            yield rows, {(j, k): self._grade((j, k), columns[j]) for j, k in self._typical}

    def _grade(self, clause: tuple[int, int], x: Floats) -> Floats:
        variable, k = self._inputs[clause[0]], clause[1]
        grade = grades_of(variable, term := variable.terms[abs(k) - 1], x)
        if term.missing is None:  # the clause drops out
            grade[np.isnan(grade)] = k > 0
        return grade if k > 0 else 1 - grade

    def _without_incomplete(self, X: Floats, out: Floats) -> Floats:
        for j in self._required:
            out[np.isnan(X[:, j])] = np.nan
        return out
