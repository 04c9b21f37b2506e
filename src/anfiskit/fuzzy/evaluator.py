"""A system made ready to run: the Python side of the inference kernel."""

import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import ClippedInputWarning, InputError, count_of, first_few
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import entry_point
from anfiskit.fuzzy.kernels import infer, infer_one
from anfiskit.fuzzy.threads import in_threads

if TYPE_CHECKING:
    from anfiskit.fuzzy.system import FuzzySystem

# Rows for one thread at a time: a millisecond or so, which dwarfs the cost of handing them over.
_TASK_ROWS = 32_768
_INSPECTED_ROWS = 512


class Evaluator:
    """Runs one system on matrices of floats. It keeps no results, so threads may share it."""

    def __init__(self, system: "FuzzySystem") -> None:
        self.names = [variable.name for variable in system.inputs]
        self.link = system.link
        self.missing_codes = [
            (j, code)
            for j, variable in enumerate(system.inputs)
            for code in variable.missing_codes
            if not isinstance(code, str)
        ]
        self.layout = at.lay_out(system, system.columns)
        self.parameters = at.parameters_of(system)
        self.coefficients = at.coefficients_of(system, system.columns)

    def scores(self, X: Floats) -> Floats:
        """Return the outputs before the link, shaped (rows, outputs), and warn of clipping."""
        out = np.empty((len(X), len(self.coefficients)))

        def run(start: int) -> Floats:
            rows = slice(start, start + _TASK_ROWS)
            block = at.new_block(self.layout, at.block_width(len(X[rows])))
            self._infer(X[rows], block, out[rows])
            return block.n_clipped

        n_clipped = sum(in_threads(run, range(0, len(X), _TASK_ROWS)), np.zeros(len(self.names)))
        if n_clipped.any():
            clipped = [
                f"{self.names[j]} in {count_of(int(n_clipped[j]), 'row')} "
                f"(limits {self.layout.inputs[j, at.LOW]:g} to {self.layout.inputs[j, at.HIGH]:g})"
                for j in np.flatnonzero(n_clipped)
            ]
            message = f"Inputs beyond the model's limits were clipped: {first_few(clipped)}."
            warnings.warn(message, ClippedInputWarning, stacklevel=3)
        return out

    def inspect(self, X: Floats) -> Iterator[tuple[slice, at.Block]]:
        """Yield runs of rows, each with the network's inner layers for exactly those rows."""
        for start in range(0, len(X), _INSPECTED_ROWS):
            rows = slice(start, start + _INSPECTED_ROWS)
            width = len(X[rows])
            block = at.new_block(self.layout, width, keep=True)
            self._infer(X[rows], block, np.empty((width, len(self.coefficients))))
            yield rows, block

    def one_row_function(self) -> Callable[[Floats], Any]:
        """Bind the kernel to scratch space for one row, and skip Numba's dispatch on types."""
        layout, parameters, coefficients = self.layout, self.parameters, self.coefficients
        block = at.new_block(layout, 1)._replace(width=None)
        link, shape, n_outputs = self.link, (len(self.names),), len(coefficients)
        codes, float64, discarded = self.missing_codes, np.dtype(float), np.empty((1, n_outputs))
        any_row = np.broadcast_to(0.0, 2)  # strided and read-only: the most general kind
        run = entry_point(infer_one, layout, parameters, coefficients, any_row, block, discarded)
        plain = link == "identity" and n_outputs == 1 and not codes

        def predict_one(row: Floats) -> Any:
            if plain and type(row) is np.ndarray and row.dtype is float64 and row.shape == shape:
                return run(layout, parameters, coefficients, row, block, discarded)
            row, out = np.array(row, float), np.empty((1, n_outputs))
            if row.shape != shape:
                raise InputError(f"A row must have the shape {shape}, not {row.shape}.")
            for j, code in codes:
                row[j] = np.nan if row[j] == code else row[j]
            run(layout, parameters, coefficients, row, block, out)
            answers = apply_link(link, out)[0]
            return answers if n_outputs > 1 else answers.item()

        return predict_one

    def _infer(self, X: Floats, block: at.Block, out: Floats) -> None:
        # Numba would compile the kernel again for a read-only array.
        rows = X if X.flags.writeable else X.copy()
        infer(self.layout, self.parameters, self.coefficients, rows, block, out)


def apply_link(link: str, scores: Floats) -> Floats:
    """Turn scores, shaped (rows, outputs), into answers."""
    if link == "identity":
        return scores
    from scipy.special import expit, softmax

    return np.asarray(expit(scores) if link == "logistic" else softmax(scores, axis=1))
