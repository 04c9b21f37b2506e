"""The best coefficients for given premises."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning.dual import DualForm
from anfiskit.learning.gauss_newton import NEWTON_STEPS, newton
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty, solve_symmetric
from anfiskit.learning.rows import Rows
from anfiskit.learning.small_grid import SmallGrid

# Newton's steps that suffice from the solution for premises close by.
NEARBY_STEPS = 3
# A loss that is found by subtracting from another is lost in rounding below this share of it.
_ROUNDING = 1e-15


class Step(NamedTuple):
    """Newton's step from some coefficients, as functions of the penalty."""

    coefficients: Callable[[Penalty], Floats]  # where it leads
    out_of_fold: Callable[[Penalty], Floats]  # each row's outputs, by a step on the other folds
    validated_loss: Callable[[Penalty], float]  # the loss of those outputs


class Consequents:
    """Solves for a network's coefficients, where each rule has its own.

    Attributes
    ----------
    prior : array, shape (outputs, rules, columns)
    size : int
        How many coefficients one output has to solve for.
    """

    def __init__(self, problem: Problem, network: Network, *, allow_dual: bool = True) -> None:
        self.problem, self.network = problem, network
        self.prior = np.ascontiguousarray(np.broadcast_to(problem.prior, network.shape))
        self.size = network.shape[1] * network.shape[2]
        self.prefers_dual = allow_dual and len(problem.rows.X) < self.size
        # Candidates are solved for a few at a time, so that their Gram matrices stay small.
        self._at_once = max(1, 2**20 // (self.size**2 * network.n_hessians))
        self._matrix: tuple[Penalty, Floats] | None = None

    def on(self, part: Problem) -> "Consequents":
        """Return the same consequents for a part of the problem's rows."""
        return Consequents(part, self.network)

    def under(self, system: FuzzySystem) -> "Consequents":
        """Return the same consequents for the same rules with other terms."""
        return Consequents(
            self.problem, Network(self.problem, system), allow_dual=self.prefers_dual
        )

    def solve(
        self,
        parameters: Floats,
        penalty: Penalty,
        start: Floats | None = None,
        *,
        steps: int = NEWTON_STEPS,
    ) -> Floats:
        """Return the coefficients that minimise the loss plus the penalty.

        One step is exact for the squared loss. Other losses take up to `steps`, from `start`.
        """
        current = self.prior if start is None else start

        def objective(coefficients: Floats) -> float:
            loss = self.network.loss(self.problem.rows, parameters, coefficients)
            return loss + self.cost(coefficients, penalty)

        def propose(coefficients: Floats) -> Floats:
            return np.asarray(self.solve_each(parameters[None], penalty, coefficients)[0])

        if self.problem.loss == "squared":
            return propose(current)
        return newton(objective, propose, current, steps)

    def project(
        self, parameters: Floats, penalty: Penalty, start: Floats
    ) -> tuple[Floats, float, Floats]:
        """Return the best coefficients near `start`, the loss there, and its premise gradient."""
        if self._small_grid and (found := self._small_grid.project(parameters, penalty)):
            return found
        coefficients = self.solve(parameters, penalty, start, steps=NEARBY_STEPS)
        return coefficients, *self.network.gradient(self.problem.rows, parameters, coefficients)

    def solve_each(self, parameters: Floats, penalty: Penalty, start: Floats) -> Floats:
        """Take one step from `start` for each of a stack of candidate premises."""
        rows, solved = self.problem.rows, []
        if self.prefers_dual:
            steps = (self._dual_step([rows], one, start) for one in parameters)
            return np.array([step.coefficients(penalty) for step in steps])
        for first in range(0, len(parameters), self._at_once):
            some = parameters[first : first + self._at_once]
            starts = start[None].repeat(len(some), axis=0)
            sums = self.network.sweep(rows, some, starts, by_coefficient=True, moments=True)
            solved.append(self._step(sums.moments, sums.by_coefficient, start, penalty))
        return np.concatenate(solved)

    def linearise(self, folds: Sequence[Rows], parameters: Floats, at: Floats) -> Step:
        """Pass over the rows once, and return Newton's step from the coefficients `at`.

        The `folds` must make up the problem's rows, in order.
        """
        if self.prefers_dual:
            return self._dual_step(folds, parameters, at)
        stacks = (parameters[None], at[None])
        parts = [self.network.sweep(f, *stacks, by_coefficient=True, moments=True) for f in folds]

        moments = np.concatenate([part.moments for part in parts])
        gradient = np.concatenate([part.by_coefficient for part in parts])
        sums = moments.sum(axis=0, keepdims=True), gradient.sum(axis=0, keepdims=True)

        others = sums[0] - moments, sums[1] - gradient
        loss = sum(part.loss.item() for part in parts)
        slopes = self._by_unknown(gradient + others[1] / 2)

        def by_fold(run: Callable[..., Any], penalty: Penalty) -> Iterator[Any]:
            return map(run, folds, repeat(parameters), self._step(*others, at, penalty))

        def squared_loss(penalty: Penalty) -> float:  # a quadratic, so no row is visited again
            moves = self.unknowns(self._step(*others, at, penalty) - at)
            # A fold's own curvature is the whole's, less what the normal equations say of the rest.
            halfway = (moves @ self._matrices(sums[0], penalty)[0] + self._pull(at, penalty)) / 2
            return max(loss + float(np.vdot(moves, slopes + halfway)), _ROUNDING * loss)

        return Step(
            lambda penalty: self._step(*sums, at, penalty)[0],
            lambda penalty: np.concatenate(list(by_fold(self.network.outputs, penalty))),
            squared_loss
            if self.problem.loss == "squared"
            else lambda penalty: sum(by_fold(self.network.loss, penalty)),
        )

    def hessians(
        self, parameters: Floats, coefficients: Floats, penalty: Penalty
    ) -> tuple[float, Floats]:
        """Return the loss, and the penalised loss's Hessians by each output's unknowns."""
        sums = self.network.sweep(
            self.problem.rows, parameters[None], coefficients[None], moments=True
        )
        return sums.loss.item(), self._matrices(sums.moments, penalty)

    def cost(self, coefficients: Floats, penalty: Penalty) -> float:
        """Return what the penalty adds to the loss."""
        offsets = coefficients - self.prior
        return 0.5 * float(np.vdot(offsets, penalty.pull(offsets)))

    def design(self, shares: Floats, columns: Floats) -> Floats:
        """Return what each coefficient multiplies, shaped (size, rows)."""
        return (shares[:, None, :] * columns).reshape(self.size, columns.shape[1])

    def unknowns(self, coefficients: Floats) -> Floats:
        """Pick the numbers that are solved for, shaped (..., outputs, size)."""
        return coefficients.reshape(*coefficients.shape[:-2], self.size)

    def moved(self, start: Floats, changes: Floats) -> Floats:
        """Return coefficients for each candidate, given a row of changes to the `unknowns`."""
        return start + changes.reshape(-1, *start.shape)

    def penalty_matrix(self, penalty: Penalty) -> Floats:
        """Return the Hessian of `cost` for one output, shaped (size, size)."""
        if self._matrix is None or self._matrix[0] != penalty:
            self._matrix = penalty, penalty.matrix(*self.network.shape[1:])
        return self._matrix[1]

    def _gram_index(self) -> Ints:
        return self.network.gram_index

    def _by_unknown(self, gradients: Floats) -> Floats:
        """Restate gradients by the coefficients, as (candidates, outputs, size)."""
        return gradients.reshape(len(gradients), -1, self.size)

    def _pull(self, at: Floats, penalty: Penalty) -> Floats:
        """Return the penalty's gradient by the unknowns."""
        return self.unknowns(at - self.prior) @ self.penalty_matrix(penalty)

    def _matrices(self, moments: Floats, penalty: Penalty) -> Floats:
        matrices = moments.reshape(-1, moments[0, 0].size).take(self._gram_index(), axis=1)
        matrices += self.penalty_matrix(penalty)
        return np.asarray(matrices)

    def _step(self, moments: Floats, gradient: Floats, at: Floats, penalty: Penalty) -> Floats:
        gradients = np.ascontiguousarray(self._by_unknown(gradient) + self._pull(at, penalty))
        for first in range(0, len(moments), self._at_once):
            some = slice(first, first + self._at_once)
            matrices = self._matrices(moments[some], penalty)
            own = gradients[some].reshape(len(matrices), -1, self.size)
            for matrix, right in zip(matrices, own, strict=True):
                right[:] = solve_symmetric(matrix, right.T).T
        return self.moved(at, -gradients.reshape(len(moments), -1))

    def _dual_step(self, folds: Sequence[Rows], parameters: Floats, at: Floats) -> Step:
        problem, layers = self.problem, self.network.layers(self.problem.rows, parameters, at)
        shares, columns, fired = layers.shares.copy(), layers.columns.copy(), layers.shares.sum(0)
        working = layers.outputs - layers.gradient / layers.hessian
        products, starts = columns.T @ columns, np.cumsum([0, *(len(fold.X) for fold in folds)])
        form = DualForm(
            shares,
            columns,
            shares.T @ shares * products,
            np.outer(fired, fired) * products,
            working - fired * (self.prior[:, 0] @ columns),
            layers.hessian[: self.network.n_hessians].copy(),
        )

        def out_of_fold(penalty: Penalty) -> Floats:
            return np.asarray((working - form.held_out_errors(penalty, starts.tolist())).T)

        return Step(
            lambda penalty: self.prior + form.offsets(penalty),
            out_of_fold,
            lambda penalty: problem.loss_of(out_of_fold(penalty)),
        )

    @cached_property
    def _small_grid(self) -> SmallGrid | None:
        return SmallGrid.of(self.problem, self.network, self.prior) if self.prefers_dual else None
