"""The general rules: what weekly epidemics have in common, learned once from past outbreaks."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats, Ints
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.general_inputs import INPUTS_OF, GeneralInputs
from anfiskit.forecasting.grid import input_names
from anfiskit.forecasting.spread import t_quantiles
from anfiskit.fuzzy import FuzzySystem

FOLDER = Path(__file__).with_name("general_rules")
LEARNED_UNTIL = pd.Timestamp("2022-06-30")
WEEKS = (1, 2, 4, 6)  # ahead, for which the rules answer
LEAST_ERROR = 0.03
_CAUTION = 1.12  # new outbreaks are harder than those learned from
# With a year of weeks or less, the table's rules know one season's accidents and little else.
_ODDS_BY_HISTORY = (52, 130), (2.5, 0.7)
# The table's rules gain weight if they beat damped growth by more, as with a good covariate.
_USUAL_RELATIVE_ERROR = 0.9
# Members err in different ways, so their blend needs less room below and above than they do.
_NARROWING = 0.97, 0.93
# With two years to set a record, a root grows at half the rate past it and past its latest value.
_WEEKS_FOR_RECORD, _ROOM_TO_GROW = 104, 1.1
# Below this share of the median's root, a fifth of its count, a root falls four times as slowly.
_COLLAPSE = 0.66


@cache
def shipped_rules(folder: Path) -> tuple[FuzzySystem, ...]:
    """Read the system for the change, and that for the size of its errors below and above."""
    texts = (
        (folder / name).read_text(encoding="utf-8") for name in ("change.rules", "error.rules")
    )
    return tuple(map(FuzzySystem.from_text, texts))


@dataclass(frozen=True)
class GeneralRules:
    """The general rules as a member.

    Attributes
    ----------
    n_weeks, relative_error
        The history that the table's rules had, and their held-out error over damped growth's.
    """

    features: Features
    change: FuzzySystem
    error: FuzzySystem
    n_weeks: int
    relative_error: float

    def quantiles(self, cases: Cases, levels: Floats, without: Collection[str] = ()) -> Floats:
        """See `Member`."""
        steps = np.arange(1, cases.steps.max() + 1)
        # Each step takes a share of the answers for the weeks on either side of it.
        between = np.array([np.interp(steps, WEEKS, one) for one in np.eye(len(WEEKS))])
        inputs = {name: table[cases[:2]] for name, table in self._inputs.tables.items()}
        muted = {name: 0 * inputs[name] for why in without for name in INPUTS_OF.get(why, ())}
        change = _answers(self.change, inputs | muted) @ between
        sizes = _answers(self.error, inputs).clip(LEAST_ERROR).reshape(len(change), 2, -1) @ between
        sizes *= _CAUTION * np.sqrt(steps / WEEKS[-1]).clip(1)
        level, unit = (table[*cases[:2], None] for table in (self._inputs.level, self._inputs.unit))
        t, rows = t_quantiles(levels), np.arange(len(change))

        def roots(steps: Ints) -> Floats:
            errors = sizes[rows, :, steps - 1][:, (t > 0).astype(int)] * t
            return np.asarray(level + unit * (change[rows, steps - 1, None] + errors)).clip(0)

        if not self.features.cumulative:
            return roots(cases.steps)
        ahead = cases.steps[:, None]
        added = sum((step <= ahead) * roots(np.full(len(rows), step)) ** 4 for step in steps)
        return np.asarray((added / ahead) ** 0.25)

    def weight(self, cases: Cases, sharpness: Floats) -> Floats:
        """See `Member`. The odds are the inverse ratio of variances, pooled over the series."""
        pooled = np.bincount(cases.steps, sharpness) / np.bincount(cases.steps).clip(1)
        odds = np.interp(self.n_weeks, *_ODDS_BY_HISTORY) * np.exp(2 * pooled[cases.steps])
        odds *= (min(self.relative_error, 1) / _USUAL_RELATIVE_ERROR) ** 4
        return np.asarray(odds / (1 + odds) * np.minimum(WEEKS[-1] / cases.steps, 1))

    def tempered(self, cases: Cases, median: Floats, roots: Floats) -> Floats:
        """Narrow a blend that these rules are part of, and draw in its far tails."""
        roots = median + np.where(roots < median, *_NARROWING) * (roots - median)
        roots = np.maximum(roots, (roots + 3 * _COLLAPSE * median) / 4)
        if self.n_weeks <= _WEEKS_FOR_RECORD:
            return roots
        past = self.features.adjusted
        top = np.maximum(past.max(axis=1), _ROOM_TO_GROW * past[:, -1])[cases.series, None]
        return np.where(roots > top, (roots + top) / 2, roots)

    @cached_property
    def _inputs(self) -> GeneralInputs:
        return GeneralInputs(self.features)


def _answers(system: FuzzySystem, inputs: dict[str, Floats]) -> Floats:
    return system.predict(np.column_stack([inputs[name] for name in input_names(system)]))
