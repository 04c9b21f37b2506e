"""The screen that applies a model to a table, and exports the model."""

from collections.abc import Mapping, Sequence
from functools import partial

from anfiskit.studio import downloads, jobs
from anfiskit.studio.forms import MISSING, MORE, Field
from anfiskit.studio.items import Download, Model, Result, Table
from anfiskit.studio.screens.columns import matched_inputs, matching_fields, missing_field
from anfiskit.studio.view import View, action
from anfiskit.studio.workers import Outcome

_ALLOW_OUTSIDE = Field(
    "allow_outside", "Score values far outside the training range", "switch", fold=MORE
)


class ScoreScreen(View):
    """Matches a table's columns to a model's inputs, and shows the predictions."""

    name, label, uses = "score", "Score", (Model, Table)

    def fields(self, entries: Mapping[str, Sequence[str]]) -> Sequence[Field]:
        """List a field for each input."""
        return [*matching_fields(self.model, self.table), missing_field(self.table), _ALLOW_OUTSIDE]

    @property
    def exports(self) -> list[Download]:
        """The model, in each format that can hold it."""
        model = self.find(Model)
        if model is None or model.fault or model.variable is None:
            return []
        return list(downloads.models(model.stem, model.variable, [".json", ".fis"]))

    def downloads(self) -> Sequence[Download]:
        """List the result's files, and the exports."""
        return [*super().downloads(), *self.exports]

    @action
    def score(self, _: str) -> None:
        """Score every row."""
        model, table, form = self.model, self.table, self.form
        options = matched_inputs(form) | form.keywords([MISSING, _ALLOW_OUTSIDE])
        predictor = jobs.predictor(model.checked(), table, **options)

        def keep(outcome: Outcome) -> Result:
            name = self.workspace.free_name(f"{table.stem}-by-{model.stem}")
            result = Result(
                name=name,
                about=f"{table.name}, scored by {model.name}",
                screen=self.name,
                sources=[model, table],
                value=outcome.value,
                html="",
                notices=list(map(form.word, outcome.notices)),
                downloads=[downloads.table("Predictions", name, jobs.predicting(predictor, table))],
            )
            return self.workspace.put(result)

        self.start("Scoring", partial(jobs.score, predictor, table), keep)
