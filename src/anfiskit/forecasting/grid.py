"""A horizon's system: a grid of terms over level and growth, with linear consequents.

It is evaluated in NumPy, so that forecasting compiles no kernel.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import FuzzySystem, Term

_WORDS = {
    "level": {2: ("low", "high"), 3: ("low", "medium", "high")},
    "growth": {
        2: ("falling", "rising"),
        3: ("falling", "steady", "rising"),
        4: ("plunging", "falling", "rising", "surging"),
        5: ("plunging", "falling", "steady", "rising", "surging"),
    },
}
# For each number of rules, the number of terms of level and of growth.
GRIDS = {1: (1, 1), 2: (1, 2), 3: (1, 3), 4: (2, 2), 6: (2, 3), 8: (2, 4), 9: (3, 3)}
GRIDS |= {10: (2, 5), 12: (3, 4), 15: (3, 5)}
DEFAULT_RULES = 9


class Grid(NamedTuple):
    """The terms of level and growth, by input, and each rule's term for each input, or 0."""

    terms: dict[int, tuple[Term, ...]]
    antecedents: Ints

    @classmethod
    def placed(cls, n_rules: int, X: Floats, weights: Floats) -> "Grid":
        """Lay named terms over the cases."""
        counts = GRIDS[n_rules]
        terms = {
            j: _terms(name, counts[j], X[:, j], weights)
            for j, name in enumerate(_WORDS)
            if counts[j] > 1
        }
        numbers = list(product(*(range(1, n + 1) if n > 1 else [0] for n in counts)))
        return cls(terms, np.pad(numbers, ((0, 0), (0, X.shape[1] - 2))))

    @classmethod
    def of(cls, system: FuzzySystem) -> "Grid":
        """Read the grid of a horizon's system."""
        inputs: Sequence[Any] = system.inputs
        return cls({j: v.terms for j, v in enumerate(inputs) if v.terms}, system.antecedents)

    def shares(self, X: Floats) -> Floats:
        """Return the normalised firing strengths."""
        logs = np.zeros((len(X), len(self.antecedents)))
        for j, terms in self.terms.items():
            parameters = np.array([term.parameters for term in terms])
            centres, widths = parameters[self.antecedents[:, j] - 1].T
            logs -= 0.5 * ((X[:, j, None] - centres) / widths) ** 2
        strengths = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(strengths / strengths.sum(axis=1, keepdims=True))


def input_names(system: FuzzySystem) -> list[str]:
    """List what a system needs of `Features`."""
    return [variable.name for variable in system.inputs]


def evaluate(system: FuzzySystem, X: Floats) -> tuple[Floats, Floats]:
    """Return what `system.predict` would, and the rules' shares.

    Inputs are clipped without its warning, as a new wave is expected to pass their limits.
    """
    limits = [getattr(variable, "limits", None) or (-np.inf, np.inf) for variable in system.inputs]
    X, names = X.clip(*np.transpose(limits)), input_names(system)
    terms: Any = system.outputs[0].terms
    by_term = [
        t.intercept + X[:, [names.index(c.input) for c in t.columns]] @ t.slopes for t in terms
    ]
    by_rule, shares = np.array(by_term)[system.consequents[:, 0] - 1], Grid.of(system).shares(X)
    return (shares * by_rule.T).sum(axis=1), shares


def _terms(name: str, count: int, x: Floats, weights: Floats) -> tuple[Term, ...]:
    """Space Gaussian terms evenly: growth's about zero, so that "falling" means what it says."""
    centre = 0.0 if name == "growth" else np.average(x, weights=weights)
    deviation = max(np.sqrt(np.average((x - centre) ** 2, weights=weights)), 1e-6)
    centres = centre + deviation * np.linspace(-1, 1, count) * np.sqrt(count / 2)
    width = 0.625 * float(centres[1] - centres[0])
    words = zip(_WORDS[name][count], centres.tolist(), strict=True)
    return tuple(Term(word, "gaussian", (middle, width)) for word, middle in words)
