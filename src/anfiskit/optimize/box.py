"""The bounds of a search, and which of its coordinates are whole numbers."""

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few


class Box:
    """Checked bounds, and the way from an optimiser's points to the objective's.

    Optimisers always move through real numbers, so that small steps can add up. An integer
    coordinate is searched from half below its least value to half above its greatest, which gives
    every value an equal share, and is rounded on its way to the objective.
    """

    def __init__(self, bounds: ArrayLike, integrality: ArrayLike) -> None:
        pairs = _numbers(bounds)
        if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
            raise InputError(
                "bounds needs a (low, high) pair for each coordinate, such as [(0, 1), (-5, 5)]."
            )
        flags = np.asarray(integrality, dtype=bool)
        if flags.shape not in ((), (len(pairs),)):
            raise InputError(f"integrality needs one flag, or one for each of {len(pairs)} bounds.")
        self._whole = np.broadcast_to(flags, len(pairs))
        self._any_whole = bool(flags.any())
        low, high = pairs.T
        self._least = np.where(self._whole, np.ceil(low), low)
        self._most = np.where(self._whole, np.floor(high), high)
        with np.errstate(invalid="ignore", over="ignore"):
            usable = np.isfinite(high - low) & (self._least <= self._most)
        if not usable.all():
            faults = (f"bounds[{i}] is ({low[i]:g}, {high[i]:g})" for i in np.flatnonzero(~usable))
            raise InputError(
                "Bounds must be finite, low before high, and hold a whole number where one is "
                f"wanted, but {first_few(faults)}."
            )
        self.lower: Floats = self._least - 0.5 * self._whole
        self.upper: Floats = self._most + 0.5 * self._whole

    def for_objective(self, points: Floats) -> Floats:
        """Copy points, with their integer coordinates rounded."""
        if not self._any_whole:
            return points.copy()
        return np.where(self._whole, points.round().clip(self._least, self._most), points)

    def checked_start(self, start: ArrayLike, population: int) -> Floats:
        """Return one or several starting points as rows, or refuse them."""
        points = np.atleast_2d(_numbers(start))
        if points.shape[1:] != self.lower.shape or len(points) > population:
            raise InputError(
                f"start must be a point of {len(self.lower)} coordinates, or at most "
                f"{population} such points."
            )
        inside = ((self._least <= points) & (points <= self._most)).all(axis=0)
        if not inside.all():
            where = first_few(np.flatnonzero(~inside))
            raise InputError(f"start lies outside the bounds at coordinate {where}.")
        return points


def _numbers(values: ArrayLike) -> Floats:
    """Convert to floats. What cannot be converted comes back empty, for the caller to refuse."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        return np.empty(0)
