"""Gram matrices in single precision, which is twice as fast and enough to steer a step."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.fuzzy.compiling import kernel

Singles = NDArray[np.float32]

# This share of a diagonal outweighs the rounding of the sums.
NUDGE = 2e-6
# Smaller entries change no sum, and their products would be slow subnormal numbers.
_NEGLIGIBLE = 1e-15


def gram_matrix(
    shares: Floats, columns: Floats, free: Bools, root: Floats, extra: Floats
) -> Floats:
    """Return D @ D.T, where D has a row for each free part, followed by the `extra` rows.

    A part's row is its column, times its rule's share unless it is shared, times `root`.
    """
    places = np.ascontiguousarray(np.argwhere(free))
    design = np.empty((len(places) + len(extra), len(root)), np.float32)
    weighted = np.empty((1 + len(shares), len(root)))
    weighted[0], weighted[1:] = root, shares * root
    _fill(weighted, np.ascontiguousarray(columns), places, extra, design)
    return np.asarray(design @ design.T, float)


def cholesky(gram: Floats, precision: Floats) -> Floats:
    """Factor such a Gram matrix, plus a prior's precisions on its diagonal."""
    nudge, failed = NUDGE, True
    while failed and nudge < 10:
        factor, failed = dpotrf(gram + np.diag(precision + nudge * gram.diagonal()), lower=True)
        nudge *= 10
    return np.asarray(factor)


@kernel
def _fill(shares: Floats, columns: Floats, places: Ints, extra: Floats, out: Singles) -> None:
    count = places.shape[0]
    for p in range(count):
        r, column = places[p, 0], places[p, 1]
        for i in range(out.shape[1]):
            value = shares[r, i] * columns[column, i]
            out[p, i] = value if abs(value) > _NEGLIGIBLE else 0.0
    for p in range(extra.shape[0]):
        for i in range(out.shape[1]):
            out[count + p, i] = extra[p, i] if abs(extra[p, i]) > _NEGLIGIBLE else 0.0
