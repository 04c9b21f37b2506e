"""Ticks that read well at any width: numbers, shares, powers of ten and dates."""

from collections.abc import Sequence

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis

from anfiskit.plots.style import MUTED, TEXT

_UNITS = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
# For ticks that are years, months, days, and then parts of a day; and for the first of each.
_DATE_FORMATS = ["%Y", "%b", "%d %b", *["%H:%M"] * 3]
_FIRST_FORMATS = ["", "%b\n%Y", "%d %b", *["%d %b"] * 3]


def number_axis(axis: Axis, *, whole: bool = False) -> None:
    """Tick an axis at round numbers, written in full or in thousands and millions."""
    steps = [1, 2, 5, 10]
    axis.set_major_locator(
        ticker.MaxNLocator(6, steps=steps, integer=whole, min_n_ticks=1 if whole else 3)
    )
    axis.set_major_formatter(_Numbers())


def share_axis(axis: Axis) -> None:
    """Write an axis's fractions in percent."""
    axis.set_major_formatter(ticker.FuncFormatter(lambda share, _: f"{100 * share:.6g}%"))


def log_axis(axis: Axis) -> None:
    """Write a logarithmic axis in plain numbers."""
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_locator(ticker.NullLocator())


def time_axis(axis: Axis, times: object) -> None:
    """Tick an axis with dates, if `times` are dates, and otherwise with whole numbers."""
    if np.asarray(times).dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=2, maxticks=6, interval_multiples=True)
        locator.intervald[dates.MONTHLY] = [1, 2, 3, 6]
        axis.set_major_locator(locator)
        axis.set_major_formatter(
            dates.ConciseDateFormatter(
                locator, None, _DATE_FORMATS, ["", "%Y", "%Y"] * 2, _FIRST_FORMATS
            )
        )
        axis.get_offset_text().set(fontsize=TEXT, color=MUTED)
    else:
        number_axis(axis, whole=True)
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:.0f}"))  # they may be years


class _Numbers(ticker.Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        unit, suffix = next((pair for pair in _UNITS if largest >= 5 * pair[0]), (1, ""))
        unit, suffix = (1e6, "M") if 1e6 <= largest < 5e6 else (unit, suffix)
        return [
            self.fix_minus(f"{value / unit:,.10g}{suffix}") if abs(value) > 1e-12 * largest else "0"
            for value in values
        ]
