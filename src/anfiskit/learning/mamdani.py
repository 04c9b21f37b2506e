"""A Mamdani system as a network that every solver can train.

Its output terms are shapes, so they move as input terms do, and nothing is left to solve for.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import FuzzySystem, Input, Output, OutputTerm
from anfiskit.fuzzy.layout import parameters_of
from anfiskit.learning.assembly import inputs_with
from anfiskit.learning.consequents import Consequents, Step
from anfiskit.learning.kernels import Sums
from anfiskit.learning.network import Network
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.rows import Rows
from anfiskit.learning.workspace import Layers

# Derivatives are finite differences over this offset, far below the spacing of an output's samples.
_STEP = 1e-4
_NOTHING = np.empty((0, 0))


class MamdaniNetwork(Network):
    """Runs a Mamdani system. The `system` that solvers see has its outputs as further inputs."""

    def __init__(self, mamdani: FuzzySystem) -> None:
        self.mamdani = mamdani
        # The wider range frees the corners at an output's ends, which are no shoulders.
        as_inputs = [
            Input(
                f"output {o.name}", tuple(np.dot([[1.25, -0.25], [-0.25, 1.25]], o.range)), o.terms
            )
            for o in mamdani.outputs
        ]
        self.system = FuzzySystem(
            (*mamdani.inputs, *as_inputs),
            (Output("none", (0, 1), (OutputTerm("none", 0.0),)),),
            np.hstack([mamdani.antecedents, mamdani.consequents]),
            np.ones((mamdani.n_rules, 1), np.int64),
            mamdani.weights,
            inferred=mamdani.inferred,
        )
        self.parameters, self.shape = parameters_of(self.system), (len(mamdani.outputs), 0, 0)
        self.premises = PremiseParameterization(self.system, keep_meaning=True)

    def with_terms_of(self, variables: tuple[Any, ...]) -> FuzzySystem:
        """Return the Mamdani system with the terms of these inputs and outputs."""
        count, outputs = len(self.mamdani.inputs), self.mamdani.outputs
        moved = (replace(o, terms=v.terms) for o, v in zip(outputs, variables[count:], strict=True))
        return replace(self.mamdani, inputs=variables[:count], outputs=tuple(moved))

    def outputs(self, rows: Rows, parameters: Floats, coefficients: Floats) -> Floats:
        """Return the outputs. Where no rule fires they are mid-range, as in MATLAB."""
        system = self.with_terms_of(inputs_with(self.system, parameters))
        outputs = system.evaluator.scores(rows.X, warn=False)
        return np.where(np.isnan(outputs), [sum(o.range) / 2 for o in system.outputs], outputs)

    def sweep(self, rows: Rows, parameters: Floats, coefficients: Floats, **wanted: bool) -> Sums:
        """Add up the loss for each of a stack of candidates."""
        errors = (self.outputs(rows, own, coefficients) - rows.y for own in parameters)
        losses = [rows.weights @ np.square(error).sum(axis=1) / 2 for error in errors]
        return Sums(np.array(losses), _NOTHING, _NOTHING, _NOTHING)

    def gradient(
        self, rows: Rows, parameters: Floats, coefficients: Floats
    ) -> tuple[float, Floats]:
        """Return the loss and its gradient by the parameters."""
        layers = self.layers(rows, parameters, coefficients, jacobian=True)
        gradient = np.einsum("kpn,kn->p", layers.jacobian, layers.gradient)
        return self.loss(rows, parameters, coefficients), gradient

    def layers(
        self, rows: Rows, parameters: Floats, coefficients: Floats, *, jacobian: bool = False
    ) -> Layers:
        """Return the outputs and the loss's derivatives. There are no shares and no columns."""
        outputs, premises = self.outputs(rows, parameters, coefficients).T, self.premises
        by_row = np.zeros((len(outputs), len(parameters), len(rows.X)))
        steps = _STEP * premises.rates(parameters)
        for place, step in zip(premises.movable, steps, strict=True) if jacobian else ():
            moved = parameters.copy()
            moved[place] += step
            by_row[:, place] = (
                self.outputs(rows, premises.repaired(moved), coefficients).T - outputs
            ) / step
        none, weights = np.empty((0, len(rows.X))), np.broadcast_to(rows.weights, outputs.shape)
        return Layers(none, none, outputs, weights * (outputs - rows.y.T), weights, by_row)


class NoConsequents(Consequents):
    """Stands where a Sugeno system's coefficients are solved for."""

    network: MamdaniNetwork

    def __init__(self, problem: Problem, network: MamdaniNetwork) -> None:
        self.problem, self.network, self.size = problem, network, 0
        self.prior, self.prefers_dual = np.empty(network.shape), False

    def on(self, part: Problem) -> "NoConsequents":
        """Return the same for a part of the problem's rows."""
        return NoConsequents(part, self.network)

    def under(self, system: FuzzySystem) -> "NoConsequents":
        """Return the same for the same rules with other terms."""
        return NoConsequents(
            self.problem, MamdaniNetwork(self.network.with_terms_of(system.inputs))
        )

    def solve(self, *args: Any, **options: Any) -> Floats:
        """Return no coefficients."""
        return self.prior

    def solve_each(self, parameters: Floats, penalty: Penalty, start: Floats) -> Floats:
        """Return no coefficients for each candidate."""
        return np.empty((len(parameters), *start.shape))

    def linearise(self, folds: Sequence[Rows], parameters: Floats, at: Floats) -> Step:
        """Return a step that leads nowhere."""
        outputs = self.network.outputs(self.problem.rows, parameters, at)
        return Step(lambda _: at, lambda _: outputs, lambda _: self.problem.loss_of(outputs))

    def cost(self, coefficients: Floats, penalty: Penalty) -> float:
        """Return 0."""
        return 0.0
