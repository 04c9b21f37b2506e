"""From Mamdani to Sugeno, as MATLAB's convertToSugeno does, and what that changes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anfiskit.errors import InputError
from anfiskit.fuzzy.coverage import Axis
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.effects import as_case
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Category, Output, OutputTerm

# A broad search of the ranges, then narrower ones around the worst row so far.
_N_ROWS, _REACHES = 20_000, (1, 0.1, 0.01)


class Conversion(NamedTuple):
    """A Sugeno system, and the largest difference from its original that a search found.

    Attributes
    ----------
    system : FuzzySystem
    largest_difference : float
        In the units of `output`, which is the one that differs most for its range.
    output : str
    at : dict
        The row at which it was found.
    """

    system: FuzzySystem
    largest_difference: float
    output: str
    at: dict[str, float | str]


def to_sugeno(system: FuzzySystem) -> Conversion:
    """Make each output shape a constant at its centroid, and average those by firing strength."""
    if not system.is_mamdani:
        raise InputError("The system is a Sugeno system already.")

    def constant(output: Output, number: int) -> OutputTerm:
        centroid = centroid_of(output, number, system.n_samples)
        name = "not " * (number < 0) + output.terms[abs(number) - 1].name
        return OutputTerm(name, float(f"{centroid:.13g}"))  # 15, not 15.000000000000002

    outputs, consequents = [], system.consequents.copy()
    for output, said in zip(system.outputs, consequents.T, strict=True):
        negated, places = np.unique(said[said < 0], return_inverse=True)
        said[said < 0] = len(output.terms) + 1 + places
        numbers = [*range(1, len(output.terms) + 1), *negated.tolist()]
        outputs.append(replace(output, terms=tuple(constant(output, k) for k in numbers)))
    tables = system.antecedents, consequents, system.weights, system.uses_or, system.inferred
    kept = {key: getattr(system, key) for key in ("and_method", "or_method", "name", "comments")}
    sugeno = FuzzySystem(system.inputs, tuple(outputs), *tables, **kept)
    return _compared(system, sugeno)


def _compared(original: FuzzySystem, converted: FuzzySystem) -> Conversion:
    random, inputs = np.random.default_rng(0), original.inputs
    low, high = np.array([Axis.of(variable).points[[0, -1]] for variable in inputs]).T
    is_category = [isinstance(variable, Category) for variable in inputs]
    spans = np.array([np.ptp(output.range) or 1.0 for output in original.outputs])
    worst = low / 2 + high / 2
    for reach in _REACHES:  # rows beyond a range land on its end, where differences often peak
        X = worst + reach * (high - low) * random.uniform(-0.6, 0.6, (_N_ROWS, len(inputs)))
        X = np.vstack([worst, X.clip(low, high)])
        X = np.where(is_category, X.round(), X)
        before, after = (s.evaluator.scores(X, warn=False) for s in (original, converted))
        gaps = np.nan_to_num(abs(before - after))
        row, k = np.unravel_index((gaps / spans).argmax(), gaps.shape)
        worst = X[row]
    name, at = original.outputs[k].name, as_case(original, worst)
    return Conversion(converted, float(gaps[row, k]), name, at)
