"""A figure that needs no pyplot, and its way into a page."""

import io
import re
import warnings
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

# A hundredth of a point is finer than any screen, and halves the size of a page.
_PATH, _SPARE_DIGITS = re.compile(r'<path d="[^"]*"'), re.compile(r"(?<=\.\d\d)\d+")
_ID = re.compile(r'<\w+ id="(\w+)"')
_ANCHORS = {"left": ("start", 0), "center": ("middle", 0.5), "right": ("end", 1)}
# matplotlib remembers a text's size for one drawing, and the next has much the same words.
_measure = lru_cache(maxsize=4096)(text_to_path.get_text_width_height_descent)


class Picture(Figure):
    """A white figure that a notebook shows, though pyplot knows nothing of it.

    `margins` are inches to the left, bottom, right and top. Without them the labels are measured
    to find some, which doubles the wait for a figure that follows a slider.
    """

    def __init__(self, size: tuple[float, float], margins: Sequence[float] | None) -> None:
        super().__init__(size, facecolor="white")
        self.set_layout_engine("none" if margins else "constrained")
        FigureCanvasAgg(self)
        if margins:
            left, bottom, right, top = np.divide(margins, size * 2)
            self.subplots_adjust(left, bottom, 1 - right, 1 - top)

    def _repr_html_(self) -> str:
        return f'<div style="max-width:{self.get_figwidth() * 108:.0f}px">{inline_svg(self)}</div>'


def inline_svg(figure: Figure) -> str:
    """Draw a figure as an SVG element that fills its container's width."""
    width, height = figure.get_size_inches() * 72
    stream, dpi = io.StringIO(), figure.dpi
    renderer = _PageRenderer(width, height, stream)
    figure.set_dpi(72)
    try:
        with warnings.catch_warnings():
            # The browser draws the letters, and has fonts for the scripts that matplotlib lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure.draw(renderer)
    finally:
        figure.set_dpi(dpi)
    renderer.finalize()
    drawing = stream.getvalue().partition("</defs>")[2]  # past the header and its global style
    drawing = _PATH.sub(lambda path: _SPARE_DIGITS.sub("", " ".join(path[0].split())), drawing)
    return (
        f'<svg viewBox="0 0 {width:g} {height:g}" stroke-linejoin="round" '
        f'style="display:block;width:100%;height:auto;overflow:visible">{_named(drawing)}'
    )


def _named(drawing: str) -> str:
    """Replace matplotlib's random ids by ones made from the drawing, so that a page repeats."""
    if not (ids := _ID.findall(drawing)):
        return drawing
    random = re.compile("|".join(ids))
    checksum = zlib.crc32(random.sub("", drawing).encode(errors="replace"))
    names = {id_: f"f{checksum:x}-{k}" for k, id_ in enumerate(ids)}
    return random.sub(lambda found: names[found[0]], drawing)


class _PageRenderer(RendererSVG):
    """Writes text as text, which matplotlib itself does only under a global setting."""

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Leave out the groups, whose names would clash between a page's figures."""

    def close_group(self, s: str) -> None:
        pass

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return _measure(s, prop.copy(), ismath)

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Text | None = None,
    ) -> None:
        if ismath:
            RendererSVG.draw_text(self, gc, x, y, s, prop, angle, ismath, mtext)
            return
        # The page's font has other widths, so each line is held at the end that it is aligned by.
        anchor, along = _ANCHORS[mtext.get_horizontalalignment() if mtext else "left"]
        shift = along and along * self.get_text_width_height_descent(s, prop, False)[0]
        bold = {"font-weight": "600"} if prop.get_weight() == "bold" else {}
        attributes = {
            "x": f"{shift:.1f}",
            "transform": f"translate({x:.1f} {y:.1f}) rotate({-angle:.1f})",
            "text-anchor": anchor,
            "font-size": f"{prop.get_size_in_points():g}",
            "fill": to_hex(gc.get_rgb()),
        }
        self.writer.element("text", s, attrib=attributes | bold)
