"""The screen that applies a model to a table, validates it on any outcomes, and exports it."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit.plots.classes import decision_curve
from anfiskit.reports import validation_report
from anfiskit.studio import downloads, jobs
from anfiskit.studio.forms import MISSING, MORE, Field
from anfiskit.studio.items import Download, Model, Result, Table
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.columns import (
    classes_in,
    matched_inputs,
    matching_fields,
    missing_field,
)
from anfiskit.studio.script import Attribute, Call, Variable, assign
from anfiskit.studio.view import Reply, View, action
from anfiskit.studio.workers import Outcome
from anfiskit.tables.frames import match_labels
from anfiskit.wording import percent
from anfiskit.workflows import validate_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TARGET = Field("target", "Column of outcomes", blank="None: only predict")
_POSITIVE = Field("positive", "Class that matters")
_BY = Field("by", "Validate in subgroups of", "several", "No subgroups")
_THRESHOLD = Field("threshold", "Flag from a risk of", "number", "The model's own", fold=MORE)
_OUTSIDE = Field(
    "allow_outside", "Score values far outside the training range", "switch", fold=MORE
)
_AT_THRESHOLD = {
    "flagged_share": "rows flagged",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}


class ScoreScreen(AnalysisView):
    """Matches a table's columns to a model's inputs, and shows the predictions."""

    name, label, uses = "score", "Score", (Model, Table)

    @property
    def threshold(self) -> "Threshold":
        """The slider for the result on screen."""
        return Threshold(self.workspace, {Result.kind: self.result.id} if self.result else {})

    @property
    def exports(self) -> list[Download]:
        """The model in each format that can hold it, with any threshold that it was scored at."""
        model, result = self.find(Model), self.result
        if model is None or model.fault or (variable := model.variable) is None:
            return []
        stem = model.stem
        if result and model in result.sources and model.n_classes == 2 and result.value.threshold:
            threshold = result.value.threshold
            decided = Call(Attribute(Call(deepcopy, variable), "set_params"), threshold=threshold)
            stem, variable = f"{stem}-at-{threshold:g}", assign("decided", decided)
        return list(downloads.models(stem, variable, downloads.FORMATS))

    def fields(self, entries: Mapping[str, Sequence[str]]) -> Sequence[Field]:
        """List the outcome and its options, and a column for each input."""
        model, table = self.model, self.table
        own = match_labels(table.columns, model.target_names).values()
        known = [name for name in own if table.column(name).notna().any()][:1]
        target = next(filter(table.columns.__contains__, entries.get("target", known)), "")
        return [
            *matching_fields(model, table),
            _TARGET.among(table.columns, *known),
            _POSITIVE.among(classes_in(table, target) if target and model.n_classes != 2 else ()),
            _BY.among(table.columns if target else ()),
            *[_THRESHOLD] * bool(model.n_classes or not model.is_fitted),
            missing_field(table),
            _OUTSIDE,
        ]

    def downloads(self) -> Sequence[Download]:
        """List the result's files, and the exports."""
        return [*super().downloads(), *self.exports]

    @action
    def score(self, _: str) -> None:
        """Score every row, and validate the model if the outcomes are there."""
        model, table, form = self.model, self.table, self.form
        variable, target = model.checked(), form.value(_TARGET.keyword)
        shared = matched_inputs(form) | form.keywords([MISSING, _THRESHOLD])
        own = form.keywords([_OUTSIDE, *[_POSITIVE] * bool(model.n_classes)])
        predictor = jobs.predictor(variable, table, **shared, **own)
        own = form.keywords([_POSITIVE, _BY]) | table.dates
        validating = target and Call(
            validate_table, variable, table.variable, target, **shared, **own
        )

        def keep(outcome: Outcome) -> Result:
            name = self.workspace.free_name(f"{table.stem}-by-{model.stem}")
            files = [downloads.table("Predictions", name, jobs.predicting(predictor, table))]
            if validating:
                found = Variable("validation", validating, outcome.value.value.validation)
                files += [
                    downloads.table("Measures", f"{name}-measures", Attribute(found, "measures")),
                    downloads.report(name, Call(validation_report, found)),
                ]
            about = f"{table.name}, scored by {model.name}"
            return self.keep_result(
                outcome,
                name=name,
                about=about,
                screen=self.name,
                sources=[model, table],
                downloads=files,
            )

        self.start(
            "Scoring", partial(jobs.score, predictor, validating, table, form.name_option), keep
        )


class Threshold(View):
    """Shows what flagging from some risk up would do to a validated table's rows."""

    name, uses = "threshold", (Result,)

    @property
    def validation(self) -> Any:
        """The model's performance, if the table had outcomes."""
        return self.require(Result).value.validation

    @property
    def is_ready(self) -> bool:
        """Whether there are risks of one class."""
        return self.validation is not None and self.validation.decision_curve is not None

    @property
    def chosen(self) -> float:
        """The slider's value, or the result's own while that is no risk."""
        value = self.form.value("threshold")
        return float(value if value and 0 < value < 1 else self.validation.threshold or 0.5)

    @property
    def measures(self) -> dict[str, str]:
        """What the threshold flags and finds. A share of no rows is a dash."""
        row = self.validation.at_threshold(self.chosen).iloc[0].dropna()
        return {v: percent(row[k]) if k in row else "-" for k, v in _AT_THRESHOLD.items()}

    @property
    def figure(self) -> "Figure":
        """The decision curve, with the threshold marked."""
        return decision_curve(self.validation.decision_curve, mark=self.chosen)

    def fields(self, entries: Mapping[str, Sequence[str]]) -> Sequence[Field]:
        """List the slider. It is finer where the risks are all low."""
        start, top = (
            self.validation.threshold or 0.5,
            self.validation.decision_curve["threshold"].max(),
        )
        step = 0.01 if top > 0.3 else 0.001
        span = step, max(round(top, 2), start), step
        return [
            Field("threshold", _THRESHOLD.label, "slider", "", default=[f"{start:g}"], span=span)
        ]

    @action
    def draw(self, _: str) -> Reply:
        """Follow the slider."""
        return self.panels("decision")
