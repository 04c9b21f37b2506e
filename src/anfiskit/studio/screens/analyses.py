"""The two screens that run an analysis: a form on the left, and the library's report beside it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from shiny import reactive, render, ui
from shiny.ui import Tag, TagChild

from anfiskit.formats.columns import categories
from anfiskit.studio import jobs
from anfiskit.studio.fields import ESTIMATOR, FORECASTER, SELECTION, SERIES, TUNING, Field, filled
from anfiskit.studio.screens.rules import Editor
from anfiskit.studio.sources import Data
from anfiskit.studio.tab import Tab
from anfiskit.studio.widgets import beside, button, fold, invitation, takeaways
from anfiskit.studio.workers import Outcome

_MOST_CLASSES = 10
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
    forecasts = _Analysis(tab, editor, "forecast", _forecast_form)
    fits = _Analysis(tab, editor, "fit", _fit_form)
    tab.on("forecast", lambda _: forecasts.run("Forecasting", jobs.forecast, SERIES, FORECASTER))
    tab.on("fit", lambda _: fits.run("Fitting", jobs.fit, SELECTION, ESTIMATOR))
    tab.on("compare", lambda _: fits.run("Comparing", jobs.compare, SELECTION, ESTIMATOR))

    def tune(_: str) -> None:
        if data := tab.data():
            job = partial(jobs.tune, data, filled(TUNING, "tune", tab.input), editor.sound_rules())
            tab.start("Tuning", job, fits.show, fields=TUNING)

    tab.on("tune", tune)

    @tab.session.output(suspend_when_hidden=False)
    @render.ui
    def positive() -> Tag | None:
        data, target = tab.data(), tab.input.fit_target()
        if data is None or target not in data.frame:
            return None
        column = data.frame[target]
        few = column.nunique() <= _MOST_CLASSES
        classes = sorted(categories(column).dropna().unique()) if few else []
        chosen = data.positive if data.positive in classes else None
        return ui.div(SELECTION[1].control("fit", classes, chosen), hidden=len(classes) != 2)


class _Analysis:
    """One screen's form and its latest result."""

    def __init__(self, tab: Tab, editor: Editor, name: str, form: Callable[[Data], TagChild]):
        self._tab, self._editor, self._name = tab, editor, name
        self._result = reactive.Value[jobs.Result]()
        tab.on(f"{name}_download", lambda file: tab.download(self._result().downloads, file))
        tab.on(f"{name}_explore", lambda _: editor.open(self._result().rules))

        # Kept fresh while hidden, so that it never offers the columns of an earlier table.
        @tab.session.output(id=f"{name}_form", suspend_when_hidden=False)
        @render.ui
        def _form() -> TagChild:
            data = tab.data()
            return ui.TagList(ui.p(data.title, class_="source"), form(data)) if data else None

        @tab.session.output(id=f"{name}_result")
        @render.ui
        def _result() -> TagChild:
            if not self._result.is_set():
                first = [] if tab.data() else [button("Open a table", "go", "data", look="primary")]
                return invitation(*_PURPOSES[name], *first)
            return ui.TagList(
                ui.div(
                    takeaways(self._result().downloads, f"{name}_download"),
                    button("Explore the rules", f"{name}_explore", look="small"),
                    class_="toolbar",
                ),
                ui.HTML(self._result().html),
            )

    def run(
        self,
        activity: str,
        job: Callable[..., Any],
        choices: Sequence[Field],
        settings: Sequence[Field],
    ) -> None:
        if data := self._tab.data():
            options = [filled(each, self._name, self._tab.input) for each in (choices, settings)]
            work = partial(job, data, *options)
            self._tab.start(activity, work, self.show, fields=(*choices, *settings))

    async def show(self, outcome: Outcome) -> None:
        self._result.set(outcome.value)
        self._editor.offer(outcome.value.rules)
        self._tab.go(self._name)
        await self._tab.session.send_custom_message("reveal", {"id": f"{self._name}_result"})


def _forecast_form(data: Data) -> TagChild:
    controls = {}
    for field in (*SERIES, *FORECASTER):
        if found := data.found.get(field.keyword):
            field = replace(field, blank=f"{found} (automatic)")
        choices = data.names if field.keyword == "only" else data.columns
        chosen = data.value if field.keyword == "value" else None
        controls[field.keyword] = field.control("forecast", choices, chosen)
    controls["only"] = ui.div(controls["only"], hidden=len(data.names) < 2)
    return ui.TagList(
        *(controls.pop(keyword) for keyword in ("value", "time", "series", "only", "horizon")),
        fold("More options", *controls.values()),
        ui.div(button("Forecast", "forecast", look="primary"), class_="buttons wide"),
    )


def _fit_form(data: Data) -> TagChild:
    target, _, inputs, drop, *rest = (*SELECTION, *ESTIMATOR)
    return ui.TagList(
        target.control("fit", data.columns, data.target),
        ui.output_ui("positive"),
        inputs.control("fit", data.columns),
        drop.control("fit", data.columns),
        fold("More options", *(field.control("fit", data.columns) for field in rest)),
        ui.div(
            button("Fit a model", "fit", look="primary"),
            button("Compare models", "compare"),
            class_="buttons wide",
        ),
    )
