"""The screen that fits a model to a table, or ranks it among others."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from anfiskit.errors import InputError
from anfiskit.notices import Option
from anfiskit.reports import compare_report, fit_report
from anfiskit.studio import downloads, jobs
from anfiskit.studio.forms import MORE, Field
from anfiskit.studio.items import Download, Table
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.columns import outcome_fields, row_fields
from anfiskit.studio.script import Attribute, Variable
from anfiskit.studio.view import action
from anfiskit.workflows import compare_table, fit_table

_MONOTONE = "Inputs with a known direction"
_RISING = Field(
    "rising", "May only raise it", "several", "None", fold=_MONOTONE, also_for=["monotone"]
)
_FALLING = Field("falling", "May only lower it", "several", "None", fold=_MONOTONE)
_N_RULES = Field("n_rules", "Number of rules", "count", fold=MORE)


class FitScreen(AnalysisView):
    """A form beside the reports of a table's fits, comparisons and tunings."""

    name, label, uses = "fit", "Fit", (Table,)

    def fields(self, entries: Mapping[str, Sequence[str]]) -> Sequence[Field]:
        """List the choice of columns and rows, and then the model's settings."""
        columns = self.table.columns
        return [
            *outcome_fields(self.table, entries),
            Field("inputs", "Inputs", "several", "Every useful column").among(columns),
            Field("drop", "Leave out", "several", "Only identifiers and dates").among(columns),
            _RISING.among(columns),
            _FALLING.among(columns),
            _N_RULES,
            Field("categorical", "Numbers that are codes", "several", "None", fold=MORE).among(
                columns
            ),
            *row_fields(self.table),
        ]

    @action
    def fit(self, _: str) -> None:
        """Fit and validate a model."""
        table, (selection, settings) = self.table, self._choices()
        self.learn(
            "Fitting",
            jobs.fitting(fit_table, table, selection, settings=settings),
            stem=f"{table.stem}-fit",
            about=f"{selection['target']}, learned from {table.name}",
            reporter=fit_report,
            tables=partial(predictions, table),
        )

    @action
    def compare(self, _: str) -> None:
        """Rank the model among others."""
        table, (selection, settings) = self.table, self._choices()
        self.learn(
            "Comparing",
            jobs.fitting(compare_table, table, selection, settings=settings, keep_best=True),
            stem=f"{table.stem}-comparison",
            about=f"{selection['target']}, learned from {table.name}",
            reporter=compare_report,
            tables=_leaderboard,
        )

    def _choices(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the keywords of `Selection`, and those of the estimator."""
        form = self.form
        selection, settings = form.keywords(form.fields.values()), form.keywords([_N_RULES])
        rising, falling = selection.pop("rising", ()), selection.pop("falling", ())
        if both := [name for name in falling if name in rising]:
            message = "{name} cannot both raise and lower it. Take it out of {option}."
            raise InputError(message, name=both[0], option=Option("falling"))
        if rising or falling:
            settings["monotone"] = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
        return {key: value for key, value in selection.items() if key not in settings}, settings


def predictions(table: Table, name: str, result: Variable) -> Iterator[Download]:
    """Offer a fitted model's predictions for the table that it learned from."""
    rows = jobs.predicting(jobs.predictor(Attribute(result, "model"), table), table)
    yield downloads.table("Predictions", f"{name}-predictions", rows)


def _leaderboard(name: str, result: Variable) -> Iterator[Download]:
    yield downloads.table("Leaderboard", f"{name}-leaderboard", Attribute(result, "leaderboard"))
