"""The rules screen: the explorer above, and under it the rule text, its check and its tuning."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from secrets import token_hex

from anfiskit.formats.models import system_of
from anfiskit.reports import fit_report, model_report
from anfiskit.studio import downloads, jobs, opening, starters
from anfiskit.studio.forms import Field
from anfiskit.studio.items import MAX_RULE_TEXT, Download, Item, Model, Table
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.columns import (
    matched_inputs,
    matching_fields,
    outcome_fields,
    row_fields,
)
from anfiskit.studio.screens.explorer import Explorer
from anfiskit.studio.screens.fit import FitScreen, predictions
from anfiskit.studio.script import Attribute, Call
from anfiskit.studio.view import Reply, View, action, part
from anfiskit.studio.workers import Outcome
from anfiskit.workflows import fit_table


class RulesScreen(View):
    """Edits a model's text in place. All else that changes rules makes a new model."""

    name, label, uses = "rules", "Rules", (Model,)
    max_text = MAX_RULE_TEXT

    @property
    def shown(self) -> list[Item]:
        """The model, and the table to tune it on."""
        return self.tuning.subjects

    @property
    def explorer(self) -> Explorer:
        """The sliders and figures."""
        return Explorer(self.workspace, self.query)

    @property
    def tuning(self) -> "Tuning":
        """The form that trains the rules."""
        return Tuning(self.workspace, self.query)

    def downloads(self) -> Sequence[Download]:
        """List the text, and the other files once it has no fault."""
        model = self.model
        if model.fault or model.variable is None:
            return [downloads.rule_text(model)]
        return [
            downloads.rule_text(model),
            downloads.report(f"{model.stem}-rules", Call(model_report, model.variable)),
            *downloads.models(model.stem, model.variable, [".json", ".fis"]),
        ]

    @action
    def edit(self, _: str) -> Reply:
        """Read the text, and draw what follows from it."""
        (text,), before = self.form.draft.entries.pop("text"), self.model
        after = self.workspace.put(before.edited(text)) if text != before.text else before
        panels = dict(self.panels("heading", "findings", "files").panels)
        if after.system != before.system:
            panels["explorer"] = self.explorer.render()
        if after.input_names != before.input_names:
            panels["tuning_fields"] = part("fields", self.tuning.form)
        return Reply(panels)

    @action
    async def check(self, _: str) -> Reply | None:
        """Audit the rules, unless they are edited meanwhile."""
        if (model := self.model).fault or model.system is None:
            return None
        outcome = await self.workspace.tasks.for_files.run(model.system.check)
        return self.panels("findings", check=outcome) if self.find(Model) is model else None

    @action
    def complete(self, _: str) -> None:
        """Fill the gaps between the rules."""
        model = self.model
        system = system_of(model.checked().value)

        def keep(outcome: Outcome) -> Model:
            text = str(outcome.value)
            return self.workspace.add(Model.typed(f"{model.name}-completed", model.about, text))

        self.start("Filling the gaps", system.complete, keep)

    @action
    def original(self, _: str) -> Reply:
        """Open the model as it was before its edits, and keep the edited one too."""
        model = self.model.original or self.model
        return self._open(replace(model, name=f"{model.name}-unedited", id=token_hex(4)))

    @action
    def example(self, _: str) -> Reply:
        """Open the published risk rules."""
        return self._open(opening.example_rules())

    @action
    def blank(self, _: str) -> Reply:
        """Start with no rules."""
        return self._open(Model.typed("new-rules", "Written here", starters.BLANK))

    @action
    def from_columns(self, _: str) -> Reply:
        """Start with an input for each of the table's columns."""
        table = self.table
        text = starters.from_columns(table.frame, table.defaults.target)
        return self._open(Model.typed(f"{table.stem}-rules", f"Written for {table.name}", text))

    def _open(self, model: Model) -> Reply:
        return Reply(go=self.link(self.workspace.add(model)))


class Tuning(AnalysisView):
    """Trains the rules on a table. The result is on the Fit screen."""

    name, uses = "tuning", (Model, Table)

    @property
    def page(self) -> View:
        """The rules screen."""
        return RulesScreen(self.workspace, self.query)

    def fields(self, entries: Mapping[str, Sequence[str]]) -> Sequence[Field]:
        """List the outcome, a column for each input, and the choice of rows."""
        table = self.table
        return [
            *outcome_fields(table, entries),
            *matching_fields(self.model, table),
            *row_fields(table),
        ]

    @action
    def tune(self, _: str) -> None:
        """Move the terms to fit the table."""
        model, table, form = self.model, self.table, self.form
        start = Attribute(model.checked(), "system_") if model.is_fitted else model.checked()
        selection = form.keywords([*outcome_fields(table, {}), *row_fields(table)])
        self.learn(
            "Tuning",
            jobs.fitting(fit_table, table, selection | matched_inputs(form), start=start),
            stem=f"{model.stem}-tuned",
            about=f"{model.about}, tuned on {table.name}",
            reporter=fit_report,
            tables=partial(predictions, table),
            screen=FitScreen.name,
        )
