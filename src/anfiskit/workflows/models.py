"""One view of any model for tables: an estimator, a structure search or a bare system."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.tables.columns.values import Reading
from anfiskit.tables.series.lags import Lags

# Explanations hold rows by rules by outputs; this many cells at a time is 16 MB an array.
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Model:
    """A system, and what its estimator adds to it.

    Attributes
    ----------
    system : FuzzySystem
    estimator : estimator or None
    classes : tuple
        Empty for a regressor, and for a bare system unless its link is softmax.
    positive : int or None
        Of two classes, the one whose probability the system gives.
    missing_words : dict
        By input, words that mean missing among numbers. The system itself knows the other codes.
    lags : Lags or None
        How the inputs are made from a series, if they are.
    """

    system: FuzzySystem
    estimator: BaseEstimator | None
    classes: tuple[Hashable, ...]
    positive: int | None
    missing_words: dict[str, list[str]]
    lags: Lags | None

    @classmethod
    def of(cls, model: object) -> Self:
        """Take apart what `load` or `fit` returned."""
        if isinstance(model, FuzzySystem):
            names = tuple(output.name for output in model.outputs)
            return cls(model, None, names if model.link == "softmax" else (), None, {}, None)
        estimator: BaseEstimator = getattr(model, "best_estimator_", model)
        if hasattr(estimator, "systems_"):
            raise InputError("That model is a forecaster. Use it with `forecast FILE --model`.")
        if not hasattr(estimator, "system_"):
            raise InputError(
                f"A {type(model).__name__} cannot score a table's rows. That takes a fitted "
                "regressor or classifier, or a system of rules."
            )
        classes = tuple(np.asarray(getattr(estimator, "classes_", ())).tolist())
        lags = Lags(**estimator.lags_) if hasattr(estimator, "lags_") else None
        if lags and not any(v.name in lags.names for v in estimator.system_.inputs):
            lags = None  # it has since been fitted again, to other columns
        return cls(
            estimator.system_,
            estimator,
            classes,
            estimator.positive_index_ if len(classes) == 2 else None,
            getattr(estimator, "missing_words_", {}),
            lags,
        )

    def readings(self) -> list[Reading]:
        """Say how to read the column of each input."""
        return [
            Reading(
                variable.name,
                getattr(variable, "levels", None),
                (*variable.missing_codes, *self.missing_words.get(variable.name, ())),
            )
            for variable in self.system.inputs
        ]

    def answers(self, matrix: Floats) -> Floats:
        """Return the system's answers, shaped (n_rows, n_outputs)."""
        return self.system.evaluator.answers(self.system.evaluator.scores(matrix))

    def blocks(self, n_rows: int) -> Iterator[slice]:
        """Cut rows into runs whose explanations fit in memory. There is always one."""
        size = max(BLOCK_CELLS // (self.system.n_rules * len(self.system.outputs)), 1)
        return (slice(start, start + size) for start in range(0, max(n_rows, 1), size))
