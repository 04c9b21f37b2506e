"""One view of any model for tables: an estimator, a structure search or a bare system."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.estimators.intervals import intervals
from anfiskit.fuzzy.rows import schema_of
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Input
from anfiskit.notices import Option
from anfiskit.tables.schema import Schema

# Explanations hold rows by rules by outputs; this many cells at a time is 16 MB an array.
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Model:
    """A system, and what its estimator adds to it.

    Attributes
    ----------
    system : FuzzySystem
    schema : Schema
        How to read the system's inputs. A bare system has classes only if its link is softmax.
    estimator : estimator or None
        Only its attributes are used, so the stand-in from `load_state` serves too.
    """

    system: FuzzySystem
    schema: Schema
    estimator: Any = None

    @classmethod
    def of(cls, model: object) -> Self:
        """Take apart what `load` or `fit` returned."""
        if isinstance(model, cls):
            return model
        if isinstance(model, FuzzySystem):
            names = tuple(output.name for output in model.outputs if model.link == "softmax")
            return cls(model, replace(schema_of(model.inputs), classes=names))
        estimator: Any = getattr(model, "best_estimator_", model)
        if hasattr(estimator, "systems_"):
            raise InputError(
                "That model is a forecaster, and scores no rows. Give it to forecast as {option}.",
                option=Option("model"),
            )
        if not hasattr(estimator, "system_"):
            raise InputError(
                f"A {type(model).__name__} cannot score a table's rows. That takes a fitted "
                "regressor or classifier, or a system of rules."
            )
        return cls(estimator.system_, estimator.schema_, estimator)

    @property
    def classes(self) -> tuple[Hashable, ...]:
        """The labels, or none for a model of numbers."""
        return self.schema.classes

    @property
    def positive(self) -> int | None:
        """Of two classes, the one whose probability the system gives."""
        return self.schema.positive

    @property
    def threshold(self) -> float | None:
        """The probability from which a classifier predicts its positive class, if it has one."""
        return getattr(self.estimator, "threshold", None)

    @property
    def training_ranges(self) -> dict[int, tuple[float, float]]:
        """By position, the range of each numeric input of a fitted model."""
        inputs = () if self.estimator is None else self.system.inputs
        return {j: v.range for j, v in enumerate(inputs) if isinstance(v, Input)}

    def intervals(self, matrix: Floats, answers: Floats, level: float) -> Floats:
        """Return a regressor's intervals around its answers, with a last axis for the two ends."""
        return intervals(self.estimator, matrix, answers, level)

    def answers(self, matrix: Floats) -> Floats:
        """Return the system's answers, shaped (n_rows, n_outputs)."""
        return self.system.evaluator.answers(self.system.evaluator.scores(matrix))

    def blocks(self, n_rows: int) -> Iterator[slice]:
        """Cut rows into runs whose explanations fit in memory. There is always one."""
        size = max(BLOCK_CELLS // (self.system.n_rules * len(self.system.outputs)), 1)
        return (slice(start, start + size) for start in range(0, max(n_rows, 1), size))
