"""The two screens that run an analysis: a form on the left, and the library's report beside it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from shiny import reactive, render, ui
from shiny.ui import Tag, TagChild

from anfiskit.studio import jobs
from anfiskit.studio.fields import (
    ESTIMATOR,
    FORECASTER,
    SELECTION,
    SERIES,
    TUNING,
    Field,
    filled,
    with_labels,
)
from anfiskit.studio.screens.rules import Editor
from anfiskit.studio.sources import Data
from anfiskit.studio.tab import Tab
from anfiskit.studio.widgets import beside, button, invitation, takeaways
from anfiskit.studio.workers import Job, Outcome

_PURPOSES = {
    "forecast": (
        "Forecast a series",
        "You get a forecast with intervals, and a test of the method on the series' own past.",
    ),
    "fit": (
        "Predict a column",
        "“Fit a model” learns rules, and scores them on rows that they have not seen. "
        "“Compare models” ranks them among trees, support vector machines and others.",
    ),
}


def screen(name: str) -> Tag:
    """Lay out the "forecast" screen or the "fit" screen."""
    return beside(ui.output_ui(f"{name}_form"), ui.output_ui(f"{name}_result"))


def serve(tab: Tab, editor: Editor) -> None:
    """Run the analyses that the forms ask for."""
    forecasts, fits = _Analysis(tab, editor, "forecast"), _Analysis(tab, editor, "fit")

    def forecast(_: str) -> None:
        choice, settings = (filled(part, "forecast", tab.input) for part in (SERIES, FORECASTER))
        job = partial(jobs.forecast, tab.open_data(), choice, settings)
        forecasts.start("Forecasting", job, (*SERIES, *FORECASTER))

    def learn(activity: str, work: Callable[..., jobs.Result]) -> None:
        selection, settings = (filled(part, "fit", tab.input) for part in (SELECTION, ESTIMATOR))
        job = partial(work, tab.open_data(), selection, settings)
        fits.start(activity, job, (*SELECTION, *ESTIMATOR))

    def tune(_: str) -> None:
        selection = filled(TUNING, "tune", tab.input)
        job = partial(jobs.tune, tab.open_data(), selection, editor.sound_rules())
        fits.start("Tuning", job, TUNING)

    tab.on("forecast", forecast)
    tab.on("fit", lambda _: learn("Fitting", jobs.fit))
    tab.on("compare", lambda _: learn("Comparing", jobs.compare))
    tab.on("tune", tune)


class _Analysis:
    """One screen's latest result. It stays when another table is opened."""

    def __init__(self, tab: Tab, editor: Editor, name: str) -> None:
        self._tab, self._editor, self._name = tab, editor, name
        self._result = reactive.Value[jobs.Result]()
        self._source: Data | None = None
        tab.on(f"{name}_download", lambda file: tab.download(self._result().downloads, file))
        tab.on(f"{name}_explore", self._explore)

        @tab.session.output(id=f"{name}_result")
        @render.ui
        def _result() -> TagChild:
            if not self._result.is_set():
                first = [] if tab.data() else [button("Open a table", "go", "data", look="primary")]
                return invitation(*_PURPOSES[name], *first)
            result, source = self._result(), self._source
            return ui.TagList(
                ui.p(f"This result is from an earlier table: {source.title}.", class_="notices")
                if source and source is not tab.data()
                else None,
                ui.div(
                    takeaways(result.downloads, f"{name}_download"),
                    button("Explore the rules", f"{name}_explore", look="small")
                    if result.rules
                    else None,
                    class_="toolbar",
                ),
                ui.HTML(result.html),
            )

    def start(self, activity: str, job: Job, fields: Sequence[Field]) -> None:
        self._tab.start(activity, job, partial(self._show, fields), fields=fields)

    def _explore(self, _: str) -> None:
        if rules := self._result().rules:
            self._editor.open(rules)

    async def _show(self, fields: Sequence[Field], outcome: Outcome) -> None:
        result: jobs.Result = outcome.value
        self._source = self._tab.data()
        self._result.set(replace(result, html=with_labels(result.html, fields)))
        if result.rules:
            self._editor.offer(result.rules)
        self._tab.go(self._name)
        await self._tab.session.send_custom_message("reveal", {"id": f"{self._name}_result"})
