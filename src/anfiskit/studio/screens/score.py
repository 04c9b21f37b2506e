"""The screen that applies a model to a table, validates it on any outcomes, and exports it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit.plots.classes import decision_curve
from anfiskit.reports import validation_report
from anfiskit.studio import downloads, jobs
from anfiskit.studio.forms import MORE, Field, Layout
from anfiskit.studio.items import Download, Model, Result, Table
from anfiskit.studio.screens import columns
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.script import Call, Variable, assign
from anfiskit.studio.view import Panels, View
from anfiskit.studio.workers import Outcome
from anfiskit.tables.frames import match_labels
from anfiskit.wording import percent
from anfiskit.workflows import Predictor, validate_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLAG = "Flag from a risk of"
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
            decided = Call(Call(deepcopy, variable).dot("set_params"), threshold=threshold)
            stem, variable = f"{stem}-at-{threshold:g}", assign("decided", decided)
        return list(downloads.models(stem, variable, downloads.FORMATS))

    def layout(self) -> Layout:
        """List the outcome and its options, and a column for each input."""
        model, table = self.model, self.table
        outputs = model.schema.targets if model.schema else getattr(model.system, "outputs", ())
        named = match_labels(table.columns, [output.name for output in outputs]).values()
        own = next((name for name in named if table.column(name).notna().any()), "")
        target = next(filter(table.columns.__contains__, self.typed("target", own)), "")
        classes = columns.classes_in(table, target) if target and model.n_classes != 2 else ()
        groups, has_risks = table.columns if target else (), model.n_classes or not model.is_fitted
        return [
            Field("target", "Column of outcomes", "one", "None: only predict", table.columns, own),
            Field("positive", "Class that matters", among=classes),
            Field("by", "Validate in subgroups of", "several", "No subgroups", groups),
            *columns.matching_fields(model, table),
            MORE,
            *([Field("threshold", _FLAG, "number", "The model's own")] if has_risks else []),
            columns.missing_field(table),
            Field("allow_outside", "Score values far outside the training range", "switch"),
        ]

    def downloads(self) -> Sequence[Download]:
        """List the result's files, and the exports."""
        return [*super().downloads(), *self.exports]

    def on_score(self) -> None:
        """Score every row, and validate the model if the outcomes are there."""
        model, table, form = self.model, self.table, self.form
        variable = model.checked()
        options = columns.with_inputs(form.values(), model, table) | table.dates
        target = options.pop("target", None)
        unused = {"by"} if model.n_classes else {"by", "positive"}
        own = {keyword: value for keyword, value in options.items() if keyword not in unused}
        predictor = Call(Predictor, variable, **own, explain=True)
        options.pop("allow_outside", None)
        validating = target and Call(validate_table, variable, table.variable, target, **options)

        def keep(outcome: Outcome) -> Result:
            name = self.workspace.free_name(f"{table.stem}-by-{model.stem}")
            files = [downloads.table("Predictions", name, jobs.predicting(predictor, table))]
            if validating:
                found = Variable("validation", validating, outcome.value.value.validation)
                files += [
                    downloads.table("Measures", f"{name}-measures", found.dot("measures")),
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

        job = partial(jobs.score, predictor, validating, table, form.name_option)
        self.start("Scoring", job, keep)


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
        value = self.form.values().get("threshold")
        return float(value if value and 0 < value < 1 else self.validation.threshold or 0.5)

    @property
    def measures(self) -> dict[str, str]:
        """What the threshold flags and finds. A share of no rows is a dash."""
        row = self.validation.at_threshold(self.chosen).iloc[0].dropna()
        return {v: percent(row[k]) if k in row else "-" for k, v in _AT_THRESHOLD.items()}

    def figure(self) -> "Figure":
        """Draw the decision curve. The slider only moves a mark that lies over it."""
        return decision_curve(self.validation.decision_curve)

    def layout(self) -> Layout:
        """List the slider. It is finer where the risks are all low."""
        start = self.validation.threshold or 0.5
        top = self.validation.decision_curve["threshold"].max()
        step = 0.01 if top > 0.3 else 0.001
        span = step, max(round(top, 2), start), step
        return [Field("threshold", _FLAG, "slider", "", default=f"{start:g}", span=span)]

    def on_draw(self) -> Panels:
        """Follow the slider."""
        return self.panels("measures")
