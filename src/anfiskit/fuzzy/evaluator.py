"""A system made ready to run: the Python side of the inference kernel."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import ClippedInputWarning, InputError, count_of, first_few
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import entry_point
from anfiskit.fuzzy.defuzzification import Defuzzifier
from anfiskit.fuzzy.kernels import infer, infer_one
from anfiskit.fuzzy.summation import Summation
from anfiskit.fuzzy.threads import in_threads
from anfiskit.fuzzy.variables import Input

if TYPE_CHECKING:
    from anfiskit.fuzzy.system import FuzzySystem

# Rows for one thread at a time: a millisecond or so, which dwarfs the cost of handing them over.
_TASK_ROWS = 32_768
_INSPECTED_ROWS = 512


class Evaluator:
    """Runs one system on matrices of floats. It keeps no results, so threads may share it."""

    def __init__(self, system: "FuzzySystem") -> None:
        self._system = system
        bounds = np.array([(output.floor, output.ceiling) for output in system.outputs], float)
        self._bounds = np.where(np.isnan(bounds), [-np.inf, np.inf], bounds).T
        self._is_bounded = not np.isnan(bounds).all()

    @cached_property
    def summation(self) -> Summation:
        """An additive system's own way to its answers."""
        return Summation(self._system)

    @cached_property
    def layout(self) -> at.Layout:
        """The structure, for kernels. Asking for it compiles the shapes."""
        return at.lay_out(self._system, self._system.columns)

    @cached_property
    def parameters(self) -> Floats:
        """The terms' parameters and the rules' weights."""
        return at.parameters_of(self._system)

    @cached_property
    def coefficients(self) -> Floats | None:
        """What a Sugeno system's rules conclude, shaped (outputs, rules, columns)."""
        system = self._system
        return None if system.is_mamdani else at.coefficients_of(system, system.columns)

    @cached_property
    def sets(self) -> Defuzzifier | None:
        """What a Mamdani system's rules conclude."""
        return Defuzzifier.of(self._system) if self._system.is_mamdani else None

    def aggregated(self, row: Floats) -> Floats:
        """Return a Mamdani system's aggregated sets for one row, shaped (outputs, samples)."""
        other = replace(self._system, output_method="mom").evaluator  # a centroid keeps no set
        sets = other._infer(row[None], at.new_block(self.layout, 1), self._out(1))
        assert sets is not None
        return sets.aggregated

    def scores(self, X: Floats, *, warn: bool = True) -> Floats:
        """Return the outputs before the link, shaped (rows, outputs), and warn of clipping."""
        limits = [getattr(variable, "limits", None) for variable in self._system.inputs]
        if self._system.is_additive:
            out = self.summation.scores(X)
            pairs = zip(X.T, limits, strict=True)
            n_clipped = [((x < ends[0]) | (x > ends[1])).sum() if ends else 0 for x, ends in pairs]
        else:
            out, n_clipped = self._run(X)
        if warn and any(n_clipped):
            clipped = [
                f"{v.name} in {count_of(int(count), 'row')} (limits {ends[0]:g} to {ends[1]:g})"
                for v, count, ends in zip(self._system.inputs, n_clipped, limits, strict=True)
                if count and ends
            ]
            message = f"Inputs beyond the model's limits were clipped: {first_few(clipped)}."
            warnings.warn(message, ClippedInputWarning, stacklevel=3)
        return out

    def answers(self, scores: Floats) -> Floats:
        """Apply the link, then any floors and ceilings, to scores shaped (rows, outputs)."""
        answers = apply_link(self._system.link, scores)
        return answers.clip(*self._bounds) if self._is_bounded else answers

    def _run(self, X: Floats) -> tuple[Floats, Any]:
        out, layout = self._out(len(X)), self.layout

        def run(start: int) -> Floats:
            rows = slice(start, start + _TASK_ROWS)
            block = at.new_block(layout, at.block_width(len(X[rows])))
            self._infer(X[rows], block, out[rows])
            return block.n_clipped

        return out, sum(in_threads(run, range(0, len(X), _TASK_ROWS)), np.zeros(X.shape[1]))

    def inspect(self, X: Floats) -> Iterator[tuple[slice, at.Block]]:
        """Yield runs of rows, each with the network's inner layers for exactly those rows."""
        for start in range(0, len(X), _INSPECTED_ROWS):
            rows = slice(start, start + _INSPECTED_ROWS)
            width = len(X[rows])
            block = at.new_block(self.layout, width, keep=True)
            self._infer(X[rows], block, self._out(width))
            yield rows, block

    def one_row_function(self) -> Callable[[Floats], Any]:
        """Bind the kernel to scratch space for one row, and skip Numba's dispatch on types."""
        layout, parameters, coefficients = self.layout, self.parameters, self.coefficients
        block = at.new_block(layout, 1)._replace(width=None)
        sets = self.sets and self.sets.with_scratch(1)
        inputs, link, n_outputs = self._system.inputs, self._system.link, len(self._system.outputs)
        numeric = ((j, v) for j, v in enumerate(inputs) if isinstance(v, Input))
        codes = [(j, code) for j, variable in numeric for code in variable.missing_codes]
        shape, float64, discarded = (len(inputs),), np.dtype(float), self._out(1)
        any_row = np.broadcast_to(0.0, 2)  # strided and read-only: the most general kind
        run = entry_point(
            infer_one, layout, parameters, coefficients, sets, any_row, block, discarded
        )
        plain = link == "identity" and n_outputs == 1 and not codes and not self._is_bounded

        def predict_one(row: Floats) -> Any:
            if plain and type(row) is np.ndarray and row.dtype is float64 and row.shape == shape:
                return run(layout, parameters, coefficients, sets, row, block, discarded)
            row, out = np.array(row, float), np.empty((1, n_outputs))
            if row.shape != shape:
                raise InputError(f"A row must have the shape {shape}, not {row.shape}.")
            for j, code in codes:
                row[j] = np.nan if row[j] == code else row[j]
            run(layout, parameters, coefficients, sets, row, block, out)
            answers = self.answers(out)[0]
            return answers if n_outputs > 1 else answers.item()

        return predict_one

    def _out(self, n_rows: int) -> Floats:
        return np.empty((n_rows, len(self._system.outputs)))

    def _infer(self, X: Floats, block: at.Block, out: Floats) -> Defuzzifier | None:
        sets = self.sets and self.sets.with_scratch(block.total.size)
        # Numba would compile the kernel again for a read-only array.
        rows = X if X.flags.writeable else X.copy()
        infer(self.layout, self.parameters, self.coefficients, sets, rows, block, out)
        return sets


def apply_link(link: str, scores: Floats) -> Floats:
    """Turn scores, shaped (rows, outputs), into answers."""
    if link == "identity":
        return scores
    if link == "logistic":
        with np.errstate(over="ignore"):
            return np.asarray(1 / (1 + np.exp(-scores)))
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
