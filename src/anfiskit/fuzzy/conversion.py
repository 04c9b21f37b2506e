"""From Mamdani to Sugeno, as MATLAB's convertToSugeno does, and what that changes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anfiskit.errors import InputError
from anfiskit.fuzzy.coverage import Axis
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.effects import as_case
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Category, OutputTerm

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
    outputs, consequents = [], system.consequents.copy()
    for output, said in zip(system.outputs, consequents.T, strict=True):
        names = [term.name for term in output.terms]
        numbers = [*range(1, len(names) + 1), *np.unique(said[said < 0]).tolist()]
        for place, number in enumerate(numbers[len(names) :], start=len(names) + 1):
            names.append(f"not {names[-number - 1]}")
            said[said == number] = place
        centroids = (centroid_of(output, number, system.n_samples) for number in numbers)
        rounded = (
            float(f"{centroid:.13g}") for centroid in centroids
        )  # 15, not 15.000000000000002
        outputs.append(replace(output, terms=tuple(map(OutputTerm, names, rounded))))
    defaults = {
        key: getattr(FuzzySystem, key) for key in ("implication", "aggregation", "n_samples")
    }
    sugeno = replace(
        system, outputs=tuple(outputs), consequents=consequents, output_method="average", **defaults
    )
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
