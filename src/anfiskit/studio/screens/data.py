"""The first screen: open a file or an example, and look at the table."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from shiny import reactive, render, ui
from shiny.ui import Tag, TagChild

from anfiskit.datasets import EXAMPLES
from anfiskit.errors import InputError, count_of
from anfiskit.reports import Table
from anfiskit.studio import jobs
from anfiskit.studio.fields import READING, filled, with_labels
from anfiskit.studio.guard import MAX_FILE_BYTES, TOO_LARGE
from anfiskit.studio.screens.rules import Editor
from anfiskit.studio.sources import Data, File
from anfiskit.studio.tab import Tab
from anfiskit.studio.widgets import beside, bullets, button, fold
from anfiskit.studio.workers import Outcome

_SHOWN_ROWS, _SHOWN_COLUMNS = 12, 40


def screen() -> Tag:
    """Lay out the screen. The style sheet centres its controls until there is a table."""
    examples = [
        _example(example.title, "Forecast" if example.time else "Predict", "example", key)
        for key, example in EXAMPLES.items()
    ]
    opener = ui.TagList(
        ui.div(
            ui.h1("Start with a table"),
            ui.p("Forecast a series or predict a column, with rules that you can read."),
            class_="welcome",
        ),
        ui.tags.label(
            ui.tags.input(id="upload", type="file", data_limit=str(MAX_FILE_BYTES)),
            ui.span("Choose a file", class_="primary"),
            ui.span("or drop it here. It stays on this computer."),
            ui.span("CSV, Excel or Parquet, or a model: .json, .rules or .fis"),
            class_="dropzone",
        ),
        ui.output_ui("reading"),
        ui.h2("Or try an example"),
        ui.div(
            *examples,
            _example("COVID-19 risk (Iwendi et al., 2021)", "Explore rules", "example_rules"),
            class_="examples",
        ),
    )
    return ui.div(beside(opener, ui.output_ui("preview")), id="data_screen")


def serve(tab: Tab, editor: Editor, first_file: File | None) -> None:
    """Open what the user picks. A file that cannot be read leaves the table that was there."""
    # The last table file, even a refused one: other options may yet read it.
    latest = reactive.Value[File | None](None)

    def show(outcome: Outcome) -> None:
        if isinstance(outcome.value, Data):
            tab.data.set(outcome.value)
            tab.go("data")
        else:
            editor.open(outcome.value)
            if outcome.notices:
                tab.tell(f"About {outcome.value.title}:", outcome.notices)

    def read(file: File, options: dict[str, Any]) -> None:
        tab.start(f"Reading {file.title}", partial(jobs.open_file, file, options), show)

    def open_file(file: File) -> None:
        read(file, {})
        if not file.is_model:
            latest.set(file)

    def open_example(key: str) -> None:
        tab.start("Opening the example", partial(jobs.open_example, key), show)
        latest.set(None)

    def read_again(_: str) -> None:
        if file := latest():
            read(file, filled(READING, "reading", tab.input))

    tab.on("example", open_example)
    tab.on("read_again", read_again)
    tab.on("too_large", lambda name: tab.fail(f"{name} is too large. {TOO_LARGE}"))
    if first_file:
        with reactive.isolate():
            open_file(first_file)

    @reactive.effect
    @reactive.event(tab.input.upload)
    def _upload() -> None:
        upload = tab.input.upload()[0]
        stored = Path(upload["datapath"])
        file = File(Path(upload["name"]).name, stored.read_bytes())
        stored.unlink()
        try:
            open_file(file)
        except InputError as error:
            tab.fail(str(error))

    @render.ui
    def reading() -> Tag | None:
        controls = [field.control("reading") for field in READING]
        again = button("Read it again", "read_again")
        return fold("How the file is read", *controls, again) if latest() else None

    @render.ui
    def preview() -> TagChild:
        return _preview(data) if (data := tab.data()) else None


def _example(title: str, purpose: str, press: str, key: str = "") -> Tag:
    return button(ui.TagList(ui.span(title), ui.tags.small(purpose)), press, key, look="example")


def _preview(data: Data) -> TagChild:
    frame = data.frame
    steps = [("Forecast a series", "forecast"), ("Predict a column", "fit")]
    first, second = steps if data.is_series else steps[::-1]
    notices = [with_labels(notice, ()) for notice in frame.attrs.get("notices", ())]
    return ui.TagList(
        ui.h1(data.title),
        ui.p(
            f"{count_of(len(frame), 'row')}, {count_of(frame.shape[1], 'column')}", class_="muted"
        ),
        ui.div(
            button(first[0], "go", first[1], look="primary"),
            button(second[0], "go", second[1]),
            class_="buttons",
        ),
        ui.div(bullets(notices), class_="notices") if notices else None,
        _first_rows(frame),
    )


def _first_rows(frame: pd.DataFrame) -> TagChild:
    shown = frame.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
    # A number may be a year or a code, so it gets no separators.
    formats = {str(name): "{:.10g}" for name in shown if shown[name].dtype.kind in "fiu"}
    columns = Table(shown, formats=formats).columns
    head = ui.tags.tr(*(ui.tags.th(column.heading, class_=column.kind) for column in columns))
    body = [
        ui.tags.tr(*(ui.tags.td(column.cells[row], class_=column.kind) for column in columns))
        for row in range(len(shown))
    ]
    part = f"The first {count_of(len(shown), 'row')}"
    part += f" and {_SHOWN_COLUMNS} columns." if frame.shape[1] > _SHOWN_COLUMNS else "."
    return ui.TagList(
        ui.div(ui.tags.table(head, *body), class_="rows", tabindex="0"),
        ui.p(part, class_="source") if shown.shape != frame.shape else None,
    )
