"""Ticks that read well at any width: numbers, shares and dates."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axis import Axis

ROUND_STEPS = [1, 2, 5, 10]
# From what size on ticks are in each unit.
_UNITS = ((5e9, 1e9, "bn"), (1e6, 1e6, "M"), (5e3, 1e3, "k"), (0, 1, ""))
# For ticks that are years, months, days, and then parts of a day; and for the first of each.
_DATE_FORMATS = ["%Y", "%b", "%d %b", *["%H:%M"] * 3]
_FIRST_FORMATS = ["", "%b\n%Y", "%d %b", *["%d %b"] * 3]


def numbers(axis: Axis, *, whole: bool = False) -> None:
    """Tick an axis at round numbers."""
    from matplotlib.ticker import MaxNLocator

    fewest = 1 if whole else 3
    axis.set_major_locator(MaxNLocator(6, steps=ROUND_STEPS, integer=whole, min_n_ticks=fewest))
    axis.set_major_formatter(partial(_number_label, axis))


def _number_label(axis: Axis, value: float, _position: int | None) -> str:
    return label(value, axis.get_view_interval())


def label(value: float, scale: Iterable[float]) -> str:
    """Write a tick in full, or in the thousands or millions that suit its scale."""
    largest = max(map(abs, scale))
    unit, suffix = next(row[1:] for row in _UNITS if largest >= row[0])
    text = f"{value / unit:,.10g}{suffix}" if abs(value) > 1e-12 * largest else "0"
    return text.replace("-", "\N{MINUS SIGN}")


def shares(*axes: Axis) -> None:
    """Write fractions in percent."""
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:.6g}%")


def times(axis: Axis, values: object) -> None:
    """Tick an axis with dates, if `values` are dates, and otherwise with whole numbers."""
    from matplotlib import dates

    if np.asarray(values).dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=2, maxticks=6, interval_multiples=True)
        locator.intervald[dates.MONTHLY] = [1, 2, 3, 6]
        formats = _DATE_FORMATS, ["", "%Y", "%Y"] * 2, _FIRST_FORMATS
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator, None, *formats))
    else:
        numbers(axis, whole=True)
        axis.set_major_formatter("{x:.0f}")  # they may be years
