"""Linear consequents for a grid of level by growth, by ridge regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from anfiskit.arrays import Floats, Ints
from anfiskit.forecasting.grid import Grid
from anfiskit.fuzzy import FuzzySystem, Input, Output, OutputTerm
from anfiskit.fuzzy.variables import Column
from anfiskit.model_selection.splits import folds_by_time

_FOLDS = 5
_GROWTH = 1  # the input that gets no coefficient, as it is a sum of others


@dataclass(frozen=True)
class Regression:
    """Each rule's consequent is the prior, plus a shared linear model, plus its own departure.

    Attributes
    ----------
    prior : array, shape (n_inputs,)
    shared, departure : float
        The ridge penalties of those two parts, on standardised inputs.
    """

    names: list[str]
    X: Floats
    change: Floats
    weights: Floats
    time: Ints
    prior: Floats
    shared: float
    departure: float

    def solve(self, grid: Grid) -> tuple[FuzzySystem, Floats]:
        """Return the system, and each case's change as fitted to the other blocks of time."""
        (columns, mean, gain), shares = self._standardised, grid.shares(self.X)
        root = np.sqrt(self._robust_weights)
        design = (shares[:, :, None] * (root[:, None] * columns)[:, None]).reshape(len(root), -1)
        target = root * (self.change - self.X @ self.prior)
        # Each rule is a shared part plus its own departure. Shares sum to 1, so the shared part
        # can be solved out, which leaves this penalty on the rules' whole coefficients.
        n_rules = shares.shape[1]
        pooling = self.departure / (self.shared + n_rules * self.departure)
        penalty = np.kron(self.departure * (np.eye(n_rules) - pooling), np.eye(columns.shape[1]))

        folds = folds_by_time(self.time, _FOLDS, weights=self.weights)
        starts = np.flatnonzero(np.diff(folds)) + 1  # the cases are in order of time
        blocks = np.split(design, starts)
        grams = [block.T @ block for block in blocks]
        moments = [y @ block for y, block in zip(np.split(target, starts), blocks, strict=True)]
        gram, moment = sum(grams, penalty), sum(moments, np.zeros(len(penalty)))
        held_out = [
            block @ _solve(gram - own_gram, moment - own_moment)
            for block, own_gram, own_moment in zip(blocks, grams, moments, strict=True)
        ]
        by_rule = _solve(gram, moment).reshape(n_rules, -1)
        slopes = np.insert(by_rule[:, 1:], _GROWTH, 0, axis=1) * gain
        system = self._system(grid, mean, by_rule[:, 0] - slopes @ mean, slopes + self.prior)
        return system, self.X @ self.prior + np.concatenate(held_out) / root

    def tuned(self, grid: Grid, options: Mapping[str, Any], seed: int) -> Grid:
        """Move the grid's terms by a solver, if `options` name one."""
        if not options:
            return grid
        from anfiskit.learning import FitOptions, Partition, Problem, learn

        problem = Problem.build(
            self.X,
            self.change - self.X @ self.prior,
            names=self.names,
            outputs=["change"],
            weights=self._robust_weights,
            consequent=[j for j in range(len(self.names)) if j != _GROWTH],
            time=self.time,
            penalty=self.departure,
            shared_penalty=self.shared,
            bounded=False,
            seed=seed,
        )
        return Grid.of(learn(problem, FitOptions(Partition(*grid), **options)).system)

    @cached_property
    def _standardised(self) -> tuple[Floats, Floats, Floats]:
        """The columns of a linear model, and each input's mean and inverse deviation."""
        mean = np.average(self.X, axis=0, weights=self.weights)
        deviation = np.sqrt(np.average((self.X - mean) ** 2, axis=0, weights=self.weights))
        gain = 1 / np.where(deviation > 1e-9, deviation, np.inf)
        sloped = np.delete((self.X - mean) * gain, _GROWTH, axis=1)
        return np.column_stack([np.ones(len(sloped)), sloped]), mean, gain

    @cached_property
    def _robust_weights(self) -> Floats:
        """Weigh cases down by their errors under a linear model, itself weighed by the prior's.

        The weights do not depend on the rules, so held-out errors are not biased low.
        """
        columns, target = self._standardised[0], self.change - self.X @ self.prior
        weighted = columns.T * _huber_weights(target, self.weights)
        ridge = self.shared * np.eye(len(weighted))
        linear = columns @ _solve(weighted @ columns + ridge, weighted @ target)
        return _huber_weights(target - linear, self.weights)

    def _system(self, grid: Grid, mean: Floats, intercepts: Floats, slopes: Floats) -> FuzzySystem:
        inputs = []
        for j, name in enumerate(self.names):
            low, high = float(self.X[:, j].min()), float(self.X[:, j].max())
            # A learned slope stops one range beyond the cases. The trend is followed anywhere.
            limits = (2 * low - high, 2 * high - low) if high > low and name != "trend" else None
            inputs.append(Input(name, (low, high), grid.terms.get(j, ()), float(mean[j]), limits))
        used = np.flatnonzero(slopes.any(axis=0))
        columns = tuple(Column(self.names[j]) for j in used)
        consequents = tuple(
            OutputTerm(f"rule{r + 1}", float(intercept), columns, tuple(slopes[r, used].tolist()))
            for r, intercept in enumerate(intercepts)
        )
        output = Output("change", (float(self.change.min()), float(self.change.max())), consequents)
        numbers = np.arange(1, len(consequents) + 1)[:, None]
        return FuzzySystem(tuple(inputs), (output,), grid.antecedents, numbers)


def _solve(gram: Floats, moment: Floats) -> Floats:
    return np.asarray(cho_solve(cho_factor(gram.T, check_finite=False), moment, check_finite=False))


def _huber_weights(errors: Floats, weights: Floats) -> Floats:
    ordinary = np.average(np.abs(errors), weights=weights)  # smaller errors all count alike
    robust = weights / np.maximum(np.abs(errors), ordinary or 1.0)
    return np.asarray(robust * weights.sum() / robust.sum())
