"""Gauss-Newton steps on all of a draft's numbers at once, under their priors."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri, dtrtrs

from anfiskit.arrays import Floats
from anfiskit.learning.growth.gram import NUDGE, cholesky, gram_matrix
from anfiskit.learning.growth.priors import LOG_WEIGHT_PRECISION, term_prior
from anfiskit.learning.growth.rule_base import RuleBase
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Rows
from anfiskit.learning.ridge import solve_symmetric

# Damping is the log likelihood that a step must promise for each stride of its length, squared.
_FIRST_DAMPING, _TRIES = 50.0, 5
# Where a class looks certain there is next to no hessian, and a step can be vastly too long.
_HALVINGS = 40
# Training has converged when a step gains less log likelihood than this.
_SETTLED = 0.3
_MOST_LOG_WEIGHT = 25.0


class Point(NamedTuple):
    """Values for the unknowns, the network's parameters that follow, and how good they are."""

    parts: Floats
    unknowns: Floats  # the terms' offsets, then the rules' log weights
    parameters: Floats
    losses: Floats
    objective: float


class Quadratic(NamedTuple):
    """The objective near a point, with each output's coefficients eliminated by Cholesky."""

    factors: list[Floats]
    couplings: list[Floats]  # the factor's inverse times (cross curvatures, gradient)
    hessian: Floats  # by the unknowns, given that the coefficients will follow
    gradient: Floats


class Estimate(NamedTuple):
    """A trained draft, and how sure its coefficients are."""

    draft: RuleBase
    determined: Floats  # for each of the draft's parts, the share that rows set, not the prior
    roots: Floats  # for each output, root.T @ root is the covariance of the free parts


@dataclass
class Newton:
    """Minimises a draft's loss on some rows, over its noise, plus its priors' penalties."""

    draft: RuleBase
    rows: Rows

    def __post_init__(self) -> None:
        draft, n_rules = self.draft, len(self.draft.rules)
        self.premises = PremiseParameterization(
            draft.network.system, keep_exponents=draft.whole_exponents
        )
        mean, precision, strides = term_prior(draft.network.system, self.premises)
        self.trust = np.append(strides, np.full(n_rules, 2.0)) ** -2.0
        self.premise_mean = np.append(mean, np.full(n_rules, draft.log_weights.mean()))
        self.premise_precision = np.append(precision, np.full(n_rules, LOG_WEIGHT_PRECISION))
        self.precision = draft.precision(draft.free)
        self.evaluations = 0
        self.point = self._at(draft.parts, np.append(np.zeros(len(mean)), draft.log_weights))
        self._damping = _FIRST_DAMPING

    def run(self, steps: int) -> Estimate:
        """Solve for the coefficients, then take up to `steps` steps that move the unknowns too."""
        self.point, model = self._solved(self.point)
        for _ in range(steps if len(self.draft.rules) > 1 else 0):
            before, model = self.point, self._quadratic(self.point, unknowns=True)
            self._descend(model)
            if before.objective - self.point.objective < _SETTLED:
                break
        roots = np.array([dtrtri(factor, lower=True)[0] for factor in model.factors])
        determined = np.zeros_like(self.point.parts)
        determined[:, self.draft.free] = (1 - self.precision * (roots**2).sum(axis=1)).clip(0)
        n_fitted = determined.sum()
        if model.gradient.size:
            variances = solve_symmetric(model.hessian, np.eye(model.gradient.size)).diagonal()
            n_fitted += (1 - self.premise_precision * variances).clip(0).sum()
        draft = self.draft.with_parameters(self.point.parameters)
        draft = replace(
            draft,
            parts=self.point.parts,
            losses=self.point.losses,
            n_fitted=n_fitted,
            evaluations=self.evaluations,
        )
        return Estimate(draft, determined, roots)

    def _descend(self, model: Quadratic) -> None:
        """Take one Levenberg-Marquardt step, if any helps."""
        for _ in range(_TRIES):
            damped = model.hessian + np.diag(self._damping * self.trust)
            trial = self._moved(self.point, model, -solve_symmetric(damped, model.gradient))
            if not trial.objective < self.point.objective:
                trial, _ = self._solved(trial)  # the unknowns may be good, and only these bad
            if trial.objective < self.point.objective:
                self.point, self._damping = trial, self._damping / 3
                return
            self._damping = 5 * self._damping + 1

    def _solved(self, point: Point) -> tuple[Point, Quadratic]:
        """Take Newton's step for the coefficients alone, halved until it helps."""
        model = self._quadratic(point, unknowns=False)
        trial = self._moved(point, model, np.empty(0))
        for _ in range(_HALVINGS):
            if trial.objective <= point.objective + _SETTLED:
                return trial, model
            trial = self._at((trial.parts + point.parts) / 2, point.unknowns)
        return point, model

    def _moved(self, point: Point, model: Quadratic, step: Floats) -> Point:
        parts = point.parts.copy()
        for table, factor, coupling in zip(parts, model.factors, model.couplings, strict=True):
            right = coupling @ np.append(step, 1.0)
            table[self.draft.free] -= dtrtrs(factor, right, lower=True, trans=True)[0]
        return self._at(parts, point.unknowns + step if step.size else point.unknowns)

    def _at(self, parts: Floats, unknowns: Floats) -> Point:
        offsets = self.premises.clipped(unknowns[: len(self.premises)])
        log_weights = unknowns[len(offsets) :].clip(-_MOST_LOG_WEIGHT, _MOST_LOG_WEIGHT)
        parameters = self.premises.parameters(offsets)
        parameters[-len(log_weights) :] = np.exp(log_weights)
        unknowns = np.append(self.premises.offsets(parameters), log_weights)
        losses = self._losses(parameters, self.draft.coefficients(parts))
        self.evaluations += 1
        penalty = (parts[:, self.draft.free] ** 2 @ self.precision).sum()
        penalty += (unknowns - self.premise_mean) ** 2 @ self.premise_precision
        objective = (losses / self.draft.noise).sum() + penalty / 2
        return Point(parts, unknowns, parameters, losses, objective)

    def _losses(self, parameters: Floats, coefficients: Floats) -> Floats:
        """Return the loss, split by target if they have a noise each."""
        network, rows = self.draft.network, self.rows
        if len(self.draft.noise) == 1:
            return np.array([network.loss(rows, parameters, coefficients)])
        errors = network.outputs(rows, parameters, coefficients) - rows.y
        return np.asarray(rows.weights @ errors**2 / 2)

    def _quadratic(self, point: Point, *, unknowns: bool) -> Quadratic:
        size = len(self.precision)
        moments = self._moments(point, unknowns)
        count = moments.shape[1] - size - 1
        stiffness = self.premise_precision[:count].copy()
        hessian = np.diag(stiffness)
        gradient = stiffness * (point.unknowns - self.premise_mean)[:count]
        factors, couplings = [], []
        for joint, parts in zip(moments, point.parts, strict=True):
            joint[:size, -1] += self.precision * parts[self.draft.free]
            factors.append(cholesky(joint[:size, :size], self.precision))
            couplings.append(dtrtrs(factors[-1], joint[:size, size:], lower=True)[0])
            remainder = joint[size:, size:] - couplings[-1].T @ couplings[-1]
            hessian += remainder[:-1, :-1]
            gradient += remainder[:-1, -1]
            stiffness += joint.diagonal()[size:-1]
        hessian += np.diag(10 * NUDGE * stiffness)
        return Quadratic(factors, couplings, hessian, gradient)

    def _moments(self, point: Point, unknowns: bool) -> Floats:
        """Return each output's Gram matrix of the unknowns, bordered by the loss's gradient."""
        network, n_rules = self.draft.network, len(self.draft.rules)
        moving, rates = np.empty(0, np.int64), np.empty(0)
        if unknowns:
            moving = np.append(
                self.premises.movable, len(point.parameters) + np.arange(-n_rules, 0)
            )
            rates = np.append(self.premises.rates(point.parameters), np.ones(n_rules))
        size = len(self.precision) + len(moving) + 1
        moments = np.zeros((network.shape[0], size, size))
        numbers = point.parameters, self.draft.coefficients(point.parts)
        for layers in network.all_layers(self.rows, *numbers, jacobian=unknowns):
            extra = np.empty((len(moving) + 1, layers.gradient.shape[1]))
            for k, root in enumerate(np.sqrt(layers.hessian)):
                if unknowns:
                    np.multiply(layers.jacobian[k, moving], root, out=extra[:-1])
                extra[-1] = layers.gradient[k] / root
                moments[k] += gram_matrix(
                    layers.shares, layers.columns, self.draft.free, root, extra
                )
        scales = np.concatenate([np.ones(len(self.precision)), rates, [1.0]])
        return np.asarray(moments * np.outer(scales, scales) / self.draft.noise[:, None, None])
