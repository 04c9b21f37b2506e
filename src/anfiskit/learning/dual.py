"""Ridge regression as one equation for each row, for when there are more coefficients.

The design matrix is never formed: its rows' inner products are those of the shares times those of
the columns.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from anfiskit.arrays import Floats
from anfiskit.learning.ridge import Penalty, cholesky, solve_symmetric


class DualForm(NamedTuple):
    """The rows of a weighted regression on shares times columns."""

    shares: Floats  # (rules, rows)
    columns: Floats  # (columns, rows)
    by_departures: Floats  # the rows' inner products through the rules' own coefficients
    by_shared: Floats  # and through the shared model's
    targets: Floats  # (outputs, rows)
    hessian: Floats  # the same, or one row for all outputs

    def offsets(self, penalty: Penalty) -> Floats:
        """Return the best coefficients, as offsets from the prior."""
        solved = map(solve_symmetric, self._matrices(penalty), self.targets)
        offsets = np.array([self.shares @ (self.columns * own).T for own in solved])
        offsets += penalty.departure / penalty.shared * offsets.sum(axis=1, keepdims=True)
        return offsets

    def held_out_errors(self, penalty: Penalty, starts: Sequence[int]) -> Floats:
        """Return the targets less their predictions from the other folds, shaped as `targets`.

        No fold is refitted. With B the inverse matrix, a fold's errors e solve
        ``B[fold, fold] e = (B targets)[fold]`` (An, Liu and Venkatesh 2007).
        """
        errors = np.empty_like(self.targets)
        for own, matrix, targets in zip(errors, self._matrices(penalty), self.targets, strict=True):
            root = dtrtri(cholesky(matrix), lower=True, overwrite_c=True)[0]
            multipliers = root @ targets @ root
            for fold in map(slice, starts, starts[1:]):
                own[fold] = solve_symmetric(root[:, fold].T @ root[:, fold], multipliers[fold])
        return errors

    def _matrices(self, penalty: Penalty) -> Iterator[Floats]:
        """Yield each output's matrix, in the same array."""
        # The shared model acts as one more rule, which fires whenever any does.
        matrix = self.by_departures + penalty.departure / penalty.shared * self.by_shared
        diagonal = matrix.ravel()[:: len(matrix) + 1]
        ridged = diagonal + penalty.departure / self.hessian
        for k in range(len(self.targets)):
            diagonal[:] = ridged[k % len(ridged)]
            yield matrix
