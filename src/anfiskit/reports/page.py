"""A report as HTML."""

from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from anfiskit import __version__, plots
from anfiskit.plots.style import TILE
from anfiskit.reports.blocks import Block, Chart
from anfiskit.reports.report import Report, Section

_WIDEST_TILE = 5.0  # inches


class Drawing(NamedTuple):
    """A chart as SVG. Shrinking a wide one would shrink its text, so a phone gets its own."""

    kind: str
    svg: Markup
    narrow: Markup | None
    caption: str


def render(report: Report, *, command: str, whole: bool) -> str:
    """Fill the template, as a whole page or as one element."""
    sections = [(section, _parts(section)) for section in report.sections if section.blocks]
    return _template().render(
        report=report, sections=sections, command=command, version=__version__, whole=whole
    )


@cache
def _template() -> Template:
    return Environment(
        loader=PackageLoader("anfiskit.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("report.html")


def _parts(section: Section) -> list[tuple[str, Block | list[Drawing]]]:
    """Name each block's macro. Neighbouring charts make one gallery."""
    parts: list[tuple[str, Block | list[Drawing]]] = []
    for kind, blocks in groupby(section.blocks, lambda block: type(block).__name__.lower()):
        if kind == "chart":
            parts.append(("gallery", [_draw(b) for b in blocks if isinstance(b, Chart)]))
        else:
            parts += [("paragraph" if isinstance(b, str) else kind, b) for b in blocks]
    return parts


def _draw(chart: Chart) -> Drawing:
    figure = chart.draw()
    if chart.size:
        figure.set_size_inches(chart.size)
    width, height = figure.get_size_inches()
    svg = Markup(plots.svg(figure))
    if width <= _WIDEST_TILE:
        return Drawing("tile", svg, None, chart.caption)
    places: list[Any] = list(dict.fromkeys(ax.get_subplotspec() for ax in figure.axes))
    if not places or not all(place and place.num1 == place.num2 for place in places):
        return Drawing("diagram", svg, None, chart.caption)
    if (grid := places[0].get_gridspec()).ncols > 1:  # panels side by side go one under another
        column = figure.add_gridspec(len(places))
        for ax in figure.axes:
            ax.set_subplotspec(column[places.index(ax.get_subplotspec())])
        height *= len(places) / grid.nrows
    figure.set_size_inches(TILE[0], height)
    return Drawing("wide", svg, Markup(plots.svg(figure)), chart.caption)
