"""Ticks that read well at any width: numbers, shares, powers of ten and dates."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis

_UNITS = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
_DATE_POINTS = 42  # the room that a label such as "28 Mar" needs
_FIRST_MONDAY = 4  # as matplotlib counts days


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
        axis.set_major_locator(_DateLocator())
        axis.set_major_formatter(_Dates())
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


class _DateLocator(ticker.Locator):
    """Evenly spaced days, months or years, as many as the axis has room for."""

    def __call__(self) -> Sequence[float]:
        assert isinstance(self.axis, Axis)
        low, high = self.axis.get_view_interval()
        room = self.axis.axes.bbox.width * 72 / self.axis.axes.figure.dpi
        least = (high - low) * max(_DATE_POINTS / room, 1 / 9)
        if least <= 21:
            step = next(days for days in (1, 2, 7, 14, 21) if days >= least)
            ticks = ticker.MultipleLocator(step, _FIRST_MONDAY).tick_values(low, high)
        else:
            months = next((n for n in (1, 2, 3, 4, 6) if 30.5 * n >= least), None)
            years = dates.YearLocator(math.ceil(least / 365))
            locator: ticker.Locator = dates.MonthLocator(range(1, 13, months)) if months else years
            locator.set_axis(self.axis)
            ticks = locator()
        return [tick for tick in ticks if low <= tick <= high]


class _Dates(ticker.Formatter):
    """Dates with the year beneath the first, and wherever it changes."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{dates.num2date(x):%Y-%m-%d}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        days = [dates.num2date(value) for value in values]
        monthly = all(day.day == 1 for day in days)
        if monthly and all(day.month == 1 for day in days):
            return [str(day.year) for day in days]
        return [
            (f"{day:%b}" if monthly else f"{day.day} {day:%b}")
            + (f"\n{day.year}" if k == 0 or day.year != days[k - 1].year else "")
            for k, day in enumerate(days)
        ]
