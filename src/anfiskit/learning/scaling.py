"""The learner's private units, and the way back to the user's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few
from anfiskit.fuzzy import SHAPES, Category, Column, Input, Term
from anfiskit.notices import Option

_VALUES_AT_ONCE = 1 << 15
# Scaled values are rounded to this, a four-millionth of a standard deviation. Training then sees
# the same bits in any units, where the last digit's noise could tip a search onto another path.
_RESOLUTION = 2.0**-22
# Unscaled values are squared and summed, which this leaves room for.
_LARGEST = 1e100


class Summary(NamedTuple):
    """Each column's known values: their extremes, weighted mean and standard deviation."""

    low: Floats
    high: Floats
    mean: Floats
    spread: Floats


def by_column(table: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield runs of rows as transposed copies, since NumPy is slow along a short last axis."""
    for start in range(0, len(table), step := 1 + _VALUES_AT_ONCE // table.shape[1]):
        rows = slice(start, start + step)
        yield rows, np.array(table[rows].T, float, order="C")


def extremes(table: Floats) -> tuple[Floats, Floats]:
    """Return each column's least and greatest known value, or 0 if it has none."""
    found = [(np.fmin.reduce(run, 1), np.fmax.reduce(run, 1)) for _, run in by_column(table)]
    low, high = (
        pick.reduce(ends)
        for pick, ends in zip((np.fmin, np.fmax), zip(*found, strict=True), strict=True)
    )
    return np.where(low == low, low, 0), np.where(high == high, high, 0)


def summarise(table: Floats, weights: Floats) -> Summary:
    """Describe the columns, ignoring NaN, in little memory. An empty column gives zeros."""
    low, high = extremes(table)
    span = np.where(high > low, high - low, 1.0)
    known, total, squares = np.zeros((3, table.shape[1]))
    for rows, run in by_column(table):
        # On 0 to 1, squares neither overflow nor cancel against a large mean.
        run -= low[:, None]
        run /= span[:, None]
        known += weights[rows].sum()
        if (absent := np.isnan(run)).any():
            run[absent] = 0
            known -= absent @ weights[rows]
        total += run @ weights[rows]
        squares += (run * run) @ weights[rows]
    mean, mean_square = (np.divide(t, known, where=known > 0, out=0 * t) for t in (total, squares))
    return Summary(low, high, low + span * mean, span * np.sqrt((mean_square - mean**2).clip(0)))


def require_moderate(summary: Summary, names: Sequence[str]) -> None:
    """Refuse columns whose squares would overflow, if they are not to be scaled."""
    if (huge := np.maximum(-summary.low, summary.high) > _LARGEST).any():
        raise InputError(
            "{columns} has values beyond {largest:g}, too large to learn from with {option} or to "
            "tune on. Correct them, or change their units.",
            columns=first_few(np.compress(huge, names)),
            largest=_LARGEST,
            option=Option("scale", False),
        )


@dataclass(frozen=True)
class Units:
    """For each column, ``user's value = shift + scale * learner's value``."""

    shift: Floats
    scale: Floats
    rounds: bool = False

    @classmethod
    def unchanged(cls, n_columns: int) -> "Units":
        """Keep the user's units."""
        return cls(np.zeros(n_columns), np.ones(n_columns))

    @classmethod
    def standard(cls, summary: Summary, keep: Sequence[int] = ()) -> "Units":
        """Give the columns, except those to `keep`, a mean of 0 and a deviation of 1."""
        shift, scale = summary.mean.copy(), np.where(summary.spread > 0, summary.spread, 1.0)
        shift[list(keep)], scale[list(keep)] = 0.0, 1.0
        return cls(shift, scale, rounds=True)

    def convert(self, table: Floats) -> Floats:
        """Put a table of the user's values into the learner's units, in place."""
        for rows, run in by_column(table) if self.rounds else ():
            run -= self.shift[:, None]
            run /= self.scale[:, None] * _RESOLUTION
            np.multiply(np.rint(run, out=run), _RESOLUTION, out=table[rows].T)
        return table

    def restored(self, table: Floats) -> Floats:
        """Return a table of the learner's values in the user's units."""
        return self.shift + self.scale * table

    def learner_input(self, j: int, variable: Input | Category) -> Input | Category:
        """Restate the j-th input, with its terms, in the learner's units."""
        if isinstance(variable, Category) or not self.rounds:
            return variable
        shift, scale = float(self.shift[j]), float(self.scale[j])

        def converted(value: float) -> float:
            return round((value - shift) / (scale * _RESOLUTION)) * _RESOLUTION

        limits = variable.limits
        return Input(
            variable.name,
            (converted(variable.range[0]), converted(variable.range[1])),
            _rescaled(variable.terms, -shift / scale, 1 / scale),
            None if variable.missing is None else converted(variable.missing),
            None if limits is None else (converted(limits[0]), converted(limits[1])),
        )

    def user_input(self, j: int, learned: Input, given: Input) -> Input:
        """Give the user's j-th input the learned terms, in its own units."""
        terms = _rescaled(learned.terms, float(self.shift[j]), float(self.scale[j]))
        return replace(given, terms=terms)


def user_coefficients(
    coefficients: Floats, columns: Sequence[Column], names: Sequence[str], X: Units, y: Units
) -> Floats:
    """Fold the scaling of inputs and outputs into coefficients shaped (outputs, rules, columns)."""
    places = {name: j for j, name in enumerate(names)}
    sources = [places[column.input] for column in columns]
    is_flag = np.array([column.missing for column in columns], bool)
    folded = coefficients * y.scale[:, None, None]
    folded[:, :, 1:] /= np.where(is_flag, 1.0, X.scale[sources])
    folded[:, :, 0] += y.shift[:, None] - folded[:, :, 1:] @ np.where(is_flag, 0, X.shift[sources])
    return folded


def _rescaled(terms: Sequence[Term], shift: float, scale: float) -> tuple[Term, ...]:
    return tuple(
        Term(t.name, t.shape, SHAPES[t.shape].rescaled(t.parameters, shift, scale), t.missing)
        for t in terms
    )
