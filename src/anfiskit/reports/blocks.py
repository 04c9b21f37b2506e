"""What a report is made of. Each block prints with Rich, and has a macro in the page's template."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from anfiskit.wording import number, printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Format = str | Callable[[Any], str]
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[str]

    def __rich__(self) -> RenderableType:
        grid = Grid.grid(padding=(0, 1))
        grid.add_column()
        grid.add_column(overflow="fold")
        for item in self.items:
            grid.add_row("-", literal(item))
        return grid


@dataclass(frozen=True)
class Code:
    """Text whose layout matters, such as rule text or a command."""

    text: str

    def __rich__(self) -> RenderableType:
        return literal(self.text)


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only when a page is made.

    Attributes
    ----------
    draw : callable
        Returns a matplotlib figure, as ``functools.partial(plots.terms, system)`` does. Figures
        up to five inches wide sit two abreast.
    caption : str
    size : (float, float), optional
        Inches, in place of the figure's own.
    """

    draw: Callable[[], Figure]
    caption: str = ""
    size: tuple[float, float] | None = None


class Rule(NamedTuple):
    """A rule in words, with a remark on its part in the model."""

    number: int
    antecedent: str
    consequent: str
    remark: str = ""


@dataclass(frozen=True)
class Rules:
    """Rules in words. `rule_list` makes them from a system."""

    items: Sequence[Rule]
    caption: str = ""

    def __rich__(self) -> RenderableType:
        grid = Grid.grid(padding=(0, 2))
        grid.add_column(justify="right", style="dim")
        grid.add_column(overflow="fold")
        for rule in self.items:
            lines = [literal(rule.antecedent, "bold"), literal(f"then {rule.consequent}")]
            lines += [literal(rule.remark, "dim")] if rule.remark else []
            grid.add_row(str(rule.number), Text("\n").join(lines))
        return _captioned(grid, self.caption)


class Column(NamedTuple):
    """A table's column, as it is written."""

    heading: str
    cells: list[str]
    kind: Literal["number", "date", "text"]


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame under its own column names. Its index is not shown.

    Attributes
    ----------
    frame : DataFrame
    caption : str
    formats : mapping
        By column, a pattern such as "{:.1%}", a function, or a list with one for each row. Other
        numbers get the same decimals all down their column, and missing values are blank.
    highlight : sequence of int
        The positions of rows to set apart.
    most : int
        Later rows are counted, and not shown.
    """

    frame: pd.DataFrame
    caption: str = ""
    _: KW_ONLY
    formats: Mapping[str, Format | list[Format]] = field(default_factory=dict)
    highlight: Sequence[int] = ()
    most: int = 500

    @property
    def columns(self) -> list[Column]:
        """The cells as text."""
        shown = self.frame.head(self.most)
        return [
            _column(str(name), values, self.formats.get(name)) for name, values in shown.items()
        ]

    @property
    def footnote(self) -> str:
        """The caption, after a count of any rows left out."""
        cut = f"The first {self.most:,} of {len(self.frame):,} rows. "
        return (cut * (len(self.frame) > self.most) + self.caption).strip()

    def __rich__(self) -> RenderableType:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        columns = self.columns
        for heading, cells, kind in columns:
            # Words may fold in a narrow terminal, but numbers and dates must stay whole.
            width = None if kind == "text" else max(map(len, [*cells, *heading.split(" ")]))
            justify: Any = "left" if kind == "text" else "right"
            grid.add_column(literal(heading), justify=justify, overflow="fold", width=width)
        for k, row in enumerate(zip(*(column.cells for column in columns), strict=True)):
            grid.add_row(*map(literal, row), style="bold" if k in self.highlight else None)
        return _captioned(grid, self.footnote)


Block = str | Bullets | Code | Chart | Rules | Table


def literal(text: str, style: str = "") -> Text:
    """Keep text from being read as Rich's markup, or as a terminal's control codes."""
    return Text(printable(text), style, overflow="fold")


def decimals_for(values: Any) -> Format:
    """Choose one format for some numbers: three digits of a typical one, and points in line.

    >>> decimals_for([0.5, 12.34, 20]), decimals_for([3, 1200])
    ('{:z,.1f}', '{:z,.0f}')
    """
    sizes = np.abs(np.asarray(values, float)).ravel()
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes):
        return "{:z,.0f}"
    decimals = max(2 - math.floor(np.log10(np.median(sizes))), 0) if (sizes % 1).any() else 0
    if decimals > _MOST_DECIMALS or sizes.max() >= 1e15:
        return number
    return f"{{:z,.{decimals}f}}"


def _column(heading: str, values: pd.Series, chosen: Format | list[Format] | None) -> Column:
    numeric = values.dtype.kind in "fiu"
    if chosen is None:
        chosen = decimals_for(values.astype(float)) if numeric else _plain
    formats = chosen if isinstance(chosen, list) else [chosen] * len(values)
    cells = [
        "" if gap else (each.format if isinstance(each, str) else each)(value)
        for value, gap, each in zip(values, values.isna(), formats, strict=False)
    ]
    return Column(
        heading, cells, "number" if numeric else "date" if values.dtype.kind == "M" else "text"
    )


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, date):
        return f"{value.day} {value:%b %Y}"
    return number(value) if isinstance(value, float) else str(value)


def _captioned(body: RenderableType, caption: str) -> RenderableType:
    return Group(body, literal(caption, "dim")) if caption else body
