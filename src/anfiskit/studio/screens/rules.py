"""The rules screen: the explorer above, and under it the rule text, its check and its tuning."""

from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex

from anfiskit.formats.models import system_of
from anfiskit.reports import model_report
from anfiskit.studio import downloads, opening, starters
from anfiskit.studio.forms import MORE, Layout
from anfiskit.studio.items import MAX_RULE_TEXT, Download, Model, Table
from anfiskit.studio.screens import columns
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.explorer import Explorer
from anfiskit.studio.script import Call
from anfiskit.studio.tasks import Message
from anfiskit.studio.view import Panels
from anfiskit.studio.workers import Outcome
from anfiskit.workflows import fit_table


class RulesScreen(AnalysisView):
    """Edits a model's text in place. All else that changes rules makes a new model.

    Its form tunes the rules, and only that needs a table.
    """

    name, label, uses = "rules", "Rules", (Model, Table)
    max_text = MAX_RULE_TEXT

    @property
    def explorer(self) -> Explorer:
        """The sliders and figures."""
        return Explorer(self.workspace, self.query)

    def layout(self) -> Layout:
        """List the outcome, a column for each input, and the choice of rows."""
        return [
            *columns.outcome_fields(self.table, self.typed("target")),
            *columns.matching_fields(self.model, self.table),
            MORE,
            *columns.row_fields(self.table),
        ]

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

    def on_edit(self) -> Panels:
        """Read the text, and draw what follows from it."""
        (text,), before = self.form.draft.entries.pop("text"), self.model
        after = self.workspace.put(before.edited(text)) if text != before.text else before
        panels = self.panels("heading", "findings", "files")
        if after.system != before.system:
            panels["explorer"] = self.explorer.render()
        return panels

    async def on_check(self) -> Panels | None:
        """Audit the rules, unless they are edited meanwhile."""
        if (model := self.model).fault or model.system is None:
            return None
        outcome = await self.workspace.tasks.for_files.run(model.system.check)
        return self.panels("findings", check=outcome) if self.find(Model) is model else None

    def on_complete(self) -> None:
        """Fill the gaps between the rules."""
        model, place = self.model, self.place

        def finish(outcome: Outcome) -> Message:
            if outcome.error:
                return Message("The gaps were not filled.", [outcome.error], is_error=True)
            completed = Model.typed(f"{model.name}-completed", model.about, str(outcome.value))
            return Message("The gaps are filled.", link=self._open(completed), asked_at=place)

        job = system_of(model.checked().value).complete
        self.workspace.tasks.start("Filling the gaps", job, finish, key=place, is_analysis=True)

    def on_tune(self) -> None:
        """Move the terms to fit the table. The result is on the Fit screen."""
        model, table = self.model, self.table
        start = model.checked().dot("system_") if model.is_fitted else model.checked()
        values = columns.with_inputs(self.form.values(), model, table)
        call = Call(fit_table, table.variable, columns.take_selection(values, table), start=start)
        self.learn("tuned", call, f"{model.about}, tuned on {table.name}")

    def on_original(self) -> str:
        """Open the model as it was before its edits, and keep the edited one too."""
        model = self.model.original or self.model
        return self._open(replace(model, name=f"{model.name}-unedited", id=token_hex(4)))

    def on_example(self) -> str:
        """Open the published risk rules."""
        return self._open(opening.example_rules())

    def on_blank(self) -> str:
        """Start with no rules."""
        return self._open(Model.typed("new-rules", "Written here", starters.BLANK))

    def on_from_columns(self) -> str:
        """Start with an input for each of the table's columns."""
        table = self.table
        text = starters.from_columns(table.frame, table.target)
        return self._open(Model.typed(f"{table.stem}-rules", f"Written for {table.name}", text))

    def _open(self, model: Model) -> str:
        return self.link(self.workspace.add(model))
