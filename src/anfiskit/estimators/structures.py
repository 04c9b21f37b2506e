"""The grid structures that a search may try."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.errors import InputError, count_of
from anfiskit.fuzzy import Category, Input

# A grid with fewer rows than this for each rule wins a search only by luck.
_ROWS_PER_RULE = 3


class Structure(NamedTuple):
    """A grid: its terms for each input, their shape, and the rules that they make."""

    n_terms: tuple[int, ...]
    membership: str
    n_rules: int


class Space:
    """Structures as points for an optimiser: a count for each input, then a shape's number."""

    def __init__(
        self,
        inputs: Sequence[Input | Category],
        n_terms: ArrayLike,
        shapes: Sequence[str],
        max_rules: int | Literal["auto"],
        n_rows: int,
    ) -> None:
        self.shapes = shapes
        self._levels = [len(v.levels) if isinstance(v, Category) else None for v in inputs]
        counts = _ranges(n_terms, len(inputs))
        # A category is either dropped or has a term for each level, so 2 stands for every count.
        counts = [
            [min(count, 2) for count in pair] if levels else pair
            for pair, levels in zip(counts, self._levels, strict=True)
        ]
        self.bounds = np.array(counts + [[0, len(shapes) - 1]] * (len(shapes) > 1))
        self.smallest = self.bounds[:, 0]
        # A wide table has thousands of large grids, each slow to train and none fit to read.
        usual = 128 if len(inputs) <= 4 else 32
        n_rules = self.structure(self.smallest.tolist()).n_rules
        supported = max(n_rows // _ROWS_PER_RULE, n_rules, 2)
        self.max_rules = min(usual, supported) if max_rules == "auto" else max_rules
        if n_rules > self.max_rules:
            raise InputError(
                f"Even the smallest grid has {n_rules:,} rules, and max_rules is "
                f"{self.max_rules:,}. Raise that, or let n_terms start from 1."
            )

    def structure(self, point: Sequence[int]) -> Structure:
        """Read a point. Points that would train the same model give equal structures."""
        counts = tuple(point[: len(self._levels)])
        used = [pair for pair in zip(counts, self._levels, strict=True) if pair[0] > 1]
        shape_matters = len(self.shapes) > 1 and any(levels is None for _, levels in used)
        n_rules = math.prod(levels or count for count, levels in used)
        return Structure(counts, self.shapes[point[-1] if shape_matters else 0], n_rules)


def _ranges(n_terms: ArrayLike, n_inputs: int) -> list[list[int]]:
    pairs = np.array(n_terms, dtype=object)
    if pairs.shape in ((2,), (n_inputs, 2)):
        ranges: list[list[int]] = np.broadcast_to(pairs, (n_inputs, 2)).tolist()
        whole = all(isinstance(count, int | np.integer) for count in pairs.flat)
        if whole and all(1 <= least <= most for least, most in ranges):
            return ranges
    raise InputError(
        "n_terms must be the least and the most terms, such as (1, 5), or such a pair for each of "
        f"the {count_of(n_inputs, 'input')}, not {n_terms!r}."
    )
