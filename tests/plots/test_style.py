import io
import re
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pandas as pd
import pytest
from drawn import FEVER
from matplotlib.figure import Figure

from anfiskit import plots


def written(figure):
    return re.findall(r"<text[^>]*>(.*?)</text>", plots.svg(figure))


def test_a_given_ax_is_drawn_on_or_shared_out():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert plots.histogram([1, 2], ax=left) is plots.terms(FEVER, ax=right) is figure
    assert left.patches
    assert [ax.get_title("left") for ax in figure.axes] == ["", "fever", "age"]
    assert all(ax.get_position().x0 > 0.5 for ax in figure.axes[1:])


def test_drawing_never_sets_a_global_setting(monkeypatch):
    changed = []
    monkeypatch.setattr(type(matplotlib.rcParams), "__setitem__", lambda *new: changed.append(new))
    assert "risk" in written(plots.surface(FEVER))
    assert not changed


def test_a_new_figure_shows_in_a_notebook():
    assert ">risk: 0.3</text>" in plots.rule_viewer(FEVER)._repr_html_()


@pytest.mark.filterwarnings("error")
def test_names_stay_text():
    names = ["<script>", "$x^$", r"\$a$", "年龄"]
    shown = written(plots.class_balance(pd.Series(1, names)))
    assert {"&lt;script&gt;", *names[1:]} <= set(shown)


@pytest.mark.parametrize(
    ("kind", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")]
)
def test_figures_save_for_a_paper(kind, start):
    plots.histogram([1, 2], label="$x^$").savefig(file := io.BytesIO(), format=kind)
    assert file.getvalue().startswith(start)


def test_threads_draw_their_own_figures():
    def answer(fever):
        return written(plots.rule_viewer(FEVER, {"fever": fever}))[0]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(answer, [0, 5, 10])) == ["risk: 0.1", "risk: 0.3", "risk: 0.5"]


@pytest.mark.parametrize(
    ("ends", "labels"),
    [
        (
            ["2023-12-20", "2024-01-09"],
            ["21 Dec", "25 Dec", "29 Dec", "01 Jan", "05 Jan", "09 Jan"],
        ),
        (["2023-09-20", "2024-07-09"], ["Nov", "Jan\n2024", "Mar", "May", "Jul"]),
        (["2019-06-01", "2023-06-01"], ["2019", "2020", "2021", "2022", "2023"]),
    ],
)
def test_dates_are_written_for_their_span(ends, labels):
    ax = Figure((5, 3)).subplots()
    plots.fits([0, 3e6], x=pd.to_datetime(ends), ax=ax)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == labels
    assert {"0", "1M", "3M"} <= {tick.get_text() for tick in ax.get_yticklabels()}


def test_end_labels_stay_apart_when_a_figure_is_made_smaller():
    figure = plots.fits([0, 100], {"a": [0, 50], "b": [0, 51]})
    figure.set_size_inches(4, 1.5)
    figure.draw_without_rendering()
    _, a, b = (text.get_window_extent() for text in figure.axes[0].texts)
    assert 0 < b.y0 - a.y1 < a.height
