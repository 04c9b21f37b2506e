"""The forms that choose a table's columns: to forecast, to fit or compare, and to tune rules."""

from collections.abc import Callable
from dataclasses import replace

from shiny import render, ui
from shiny.ui import TagChild

from anfiskit.studio.fields import ESTIMATOR, FORECASTER, SELECTION, SERIES, TUNING, Field
from anfiskit.studio.sources import Data
from anfiskit.studio.tab import Tab
from anfiskit.studio.widgets import button, fold
from anfiskit.tables.columns.kinds import categories, labels

_MOST_CLASSES = 10
_MOST_SERIES = 2_000  # in a menu; a longer one stalls the page
_FIELDS = {field.keyword: field for field in (*SERIES, *SELECTION)}


def serve(tab: Tab) -> None:
    """Fill the forms for the table that is open."""

    def for_the_table(name: str, draw: Callable[[Data], TagChild]) -> None:
        # Kept fresh while hidden, so that it never offers the columns of an earlier table.
        @tab.session.output(id=name, suspend_when_hidden=False)
        @render.ui
        def _() -> TagChild:
            return draw(data) if (data := tab.data()) else None

    for_the_table("forecast_form", _forecast_form)
    for_the_table("fit_form", _fit_form)
    for_the_table("tune_form", _tune_form)
    for_the_table("forecast_only_menu", lambda data: _only(data, tab.input.forecast_series()))
    for_the_table("fit_positive_menu", lambda data: _positive(data, "fit", tab.input.fit_target()))
    for_the_table(
        "tune_positive_menu", lambda data: _positive(data, "tune", tab.input.tune_target())
    )


def _forecast_form(data: Data) -> TagChild:
    fields = [
        replace(field, blank=f"{found} (automatic)")
        if (found := data.found.get(field.keyword))
        else field
        for field in (*SERIES, *FORECASTER)
    ]
    main = ["value", "time", "series", "only", "horizon"]
    run = button("Forecast", "forecast", look="primary")
    return _form(data, "forecast", fields, main, {"value": data.value}, run)


def _fit_form(data: Data) -> TagChild:
    main = ["target", "positive", "inputs", "drop"]
    runs = button("Fit a model", "fit", look="primary"), button("Compare models", "compare")
    return _form(data, "fit", [*SELECTION, *ESTIMATOR], main, {"target": data.target}, *runs)


def _tune_form(data: Data) -> TagChild:
    run = button("Tune the rules", "tune")
    return _form(data, "tune", [*TUNING], ["target", "positive"], {"target": data.target}, run)


def _form(
    data: Data,
    name: str,
    fields: list[Field],
    main: list[str],
    chosen: dict[str, str],
    *buttons: TagChild,
) -> TagChild:
    """Show the `main` fields and fold the others. Menus that depend on another come later."""
    controls = {
        field.keyword: ui.output_ui(f"{name}_{field.keyword}_menu")
        if field.keyword in ("only", "positive")
        else field.control(name, data.columns, chosen.get(field.keyword))
        for field in fields
    }
    return ui.TagList(
        ui.p(data.title, class_="source"),
        *[controls.pop(keyword) for keyword in main],
        fold("More options", *controls.values()),
        ui.div(*buttons, class_="buttons wide"),
    )


def _only(data: Data, columns: tuple[str, ...] | None) -> TagChild:
    names = data.names
    if columns:
        is_one = len(columns) == 1 and columns[0] in data.frame
        names = tuple(sorted(labels(data.frame[columns[0]]).dropna().unique())) if is_one else ()
    names = names if 1 < len(names) <= _MOST_SERIES else ()
    return ui.div(_FIELDS["only"].control("forecast", names), hidden=not names)


def _positive(data: Data, form: str, target: str) -> TagChild:
    is_few = target in data.frame and data.frame[target].nunique() <= _MOST_CLASSES
    classes = sorted(categories(data.frame[target]).dropna().unique()) if is_few else []
    chosen = data.positive if data.positive in classes else None
    return ui.div(_FIELDS["positive"].control(form, classes, chosen), hidden=len(classes) != 2)
