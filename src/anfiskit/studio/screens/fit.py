"""The screen that fits a model to a table, or ranks it among others."""

from collections.abc import Callable
from typing import Any

from anfiskit.errors import InputError
from anfiskit.notices import Option
from anfiskit.studio.forms import MORE, Field, Layout
from anfiskit.studio.items import Table
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.columns import outcome_fields, row_fields, take_selection
from anfiskit.studio.script import Call
from anfiskit.workflows import compare_table, fit_table


class FitScreen(AnalysisView):
    """A form beside the reports of a table's fits, comparisons and tunings."""

    name, label, uses = "fit", "Fit", (Table,)

    def layout(self) -> Layout:
        """List the choice of columns and rows. Any other field is a setting of the estimator."""
        columns = self.table.columns
        return [
            *outcome_fields(self.table, self.typed("target")),
            Field("inputs", "Inputs", "several", "Every useful column", columns),
            Field("drop", "Leave out", "several", "Only identifiers and dates", columns),
            "Inputs with a known direction",
            Field("rising", "May only raise it", "several", "None", columns, alias="monotone"),
            Field("falling", "May only lower it", "several", "None", columns),
            MORE,
            Field("n_rules", "Number of rules", "count"),
            Field("categorical", "Numbers that are codes", "several", "None", columns),
            *row_fields(self.table),
        ]

    def on_fit(self) -> None:
        """Fit and validate a model."""
        self._run("fit", fit_table)

    def on_compare(self) -> None:
        """Rank the model among others."""
        self._run("comparison", compare_table, keep_best=True)

    def _run(self, kind: str, workflow: Callable[..., Any], **options: Any) -> None:
        table, settings = self.table, self.form.values()
        about = f"{settings['target']}, learned from {table.name}"
        selection = take_selection(settings, table)
        rising, falling = settings.pop("rising", ()), settings.pop("falling", ())
        if both := [name for name in falling if name in rising]:
            message = "{name} cannot both raise and lower it. Take it out of {option}."
            raise InputError(message, name=both[0], option=Option("falling"))
        if rising or falling:
            settings["monotone"] = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
        if settings:
            options["settings"] = settings
        self.learn(kind, Call(workflow, table.variable, selection, **options), about)
