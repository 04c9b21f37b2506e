"""The studio's page, and what serves each tab that opens it."""

from pathlib import Path
from typing import cast

from htmltools import RenderedHTML
from shiny import App, Inputs, Outputs, Session, ui

from anfiskit.studio.guard import Guard
from anfiskit.studio.screens import analyses, data, forms, rules
from anfiskit.studio.sources import File
from anfiskit.studio.tab import Tab
from anfiskit.studio.workers import Workers


def make_app(workers: Workers, first_file: File | None, port: int) -> Guard:
    """Build the app. Each tab starts with its own reading of `first_file`."""

    def server(input: Inputs, output: Outputs, session: Session) -> None:
        tab = Tab(session, workers)
        editor = rules.Editor(tab)
        data.serve(tab, editor, first_file)
        forms.serve(tab)
        analyses.serve(tab, editor)

    page = ui.page_bootstrap(
        ui.head_content(
            ui.tags.link(rel="icon", href="static/icon.svg"),
            ui.tags.link(rel="stylesheet", href="static/studio.css"),
            ui.tags.script(src="static/studio.js", defer=True),
        ),
        ui.navset_underline(
            ui.nav_control(ui.span(ui.tags.b("anfiskit"), " studio", class_="brand")),
            ui.nav_panel("Data", data.screen(), value="data"),
            ui.nav_panel("Forecast", analyses.screen("forecast"), value="forecast"),
            ui.nav_panel("Fit and compare", analyses.screen("fit"), value="fit"),
            ui.nav_panel("Rules", rules.screen(), value="rules"),
            id="screen",
        ),
        ui.output_ui("status"),
        title="anfiskit studio",
        lang="en",
    )
    app = App(page, server, static_assets={"/static": Path(__file__).with_name("static")})
    app.on_shutdown(workers.close)  # after SIGTERM, nothing else gets to run
    return Guard(app, port, cast(RenderedHTML, app.ui)["html"])
