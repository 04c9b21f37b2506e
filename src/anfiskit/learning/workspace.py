"""One thread's scratch space for the compiled pass, and the call itself."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.compiling import entry_point
from anfiskit.learning.kernels import Scratch, Sums, SweepSpec, sweep
from anfiskit.learning.rows import Rows

_entry_points: dict[object, Callable[..., Any]] = {}


def run_unchecked(kernel: Any, arguments: tuple[Any, ...], variant: object = None) -> Any:
    """Run a kernel without Numba's slow check of types, which must be the same for a `variant`."""
    if (kernel, variant) not in _entry_points:
        _entry_points[kernel, variant] = entry_point(kernel, *arguments)
    return _entry_points[kernel, variant](*arguments)


class Layers(NamedTuple):
    """The network's inner values for a run of rows, which lie along the last axis."""

    shares: Floats
    columns: Floats
    outputs: Floats
    gradient: Floats
    hessian: Floats
    jacobian: Floats  # (outputs, parameters, rows), if asked for


class Workspace:
    """Runs sweeps in blocks of one width. Rows that fit in one are not fired twice running."""

    def __init__(self, layout: at.Layout, width: int, n_pooled: int, *, backward: bool) -> None:
        n_outputs = len(layout.takes_part)
        self.layout, self.width, self.backward = layout, width, backward
        self.block = at.new_block(layout, width, keep=True)
        heights = {"gradient": n_outputs, "hessian": n_outputs, "tile": at.TILE, "pooled": n_pooled}
        self.scratch = Scratch(
            **at.scratch(width, given=n_outputs + 1, column_products=0, **heights)
        )
        self._rows: Rows | None = None
        self._row_arrays: list[Floats] = []
        self._parameters = b""

    def run(
        self, spec: SweepSpec, rows: Rows, parameters: Floats, coefficients: Floats, sums: Sums
    ) -> None:
        """Add to `sums` for a stack of candidates."""
        if len(self.scratch.column_products) < sums.moments.shape[3]:
            room = at.scratch(self.width, column_products=sums.moments.shape[3])
            self.scratch = self.scratch._replace(**room)
        key = parameters.tobytes() if len(parameters) == 1 and len(rows.X) <= self.width else b""
        fired = rows is self._rows and key == self._parameters != b""
        # No types are checked, so every array is put in the one form that it takes.
        if rows is not self._rows:
            self._rows = rows
            self._row_arrays = [np.ascontiguousarray(array, float) for array in rows]
        self._parameters, backward = key, self.backward or sums.by_parameter.size > 0
        arrays = (
            np.ascontiguousarray(parameters, float),
            np.ascontiguousarray(coefficients, float),
            *self._row_arrays,
        )
        wanted = sums.by_parameter if backward else None
        arguments = (self.layout, spec, *arrays, self.block, self.scratch, sums, wanted, fired)
        run_unchecked(sweep, arguments, variant=backward)

    def layers(self, n_rows: int) -> Layers:
        """Return views of what the last sweep left for its rows, with no Jacobian."""
        block, scratch = self.block, self.scratch
        columns = block.columns[: 1 + len(self.layout.columns)]
        tables = block.strengths, columns, block.outputs, scratch.gradient, scratch.hessian
        return Layers._make([*(table[:, :n_rows] for table in tables), np.empty((0, 0, n_rows))])
