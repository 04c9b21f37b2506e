"""What the screens that run an analysis share: they keep its result, and any model learned."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from anfiskit.reports import Report
from anfiskit.studio import downloads, jobs
from anfiskit.studio.items import Download, Model, Result
from anfiskit.studio.script import Attribute, Call, Variable, assign
from anfiskit.studio.view import View
from anfiskit.studio.workers import Outcome

Tables = Callable[[str, Variable], Iterable[Download]]


class AnalysisView(View):
    """A form whose job gives a `jobs.Analysis`."""

    def keep_result(self, outcome: Outcome, **attributes: Any) -> Result:
        """Keep an analysis, with the notices that its report does not have."""
        value, html, reported = outcome.value
        word = self.form.word
        notices = [word(notice) for notice in outcome.notices if notice not in reported]
        return self.workspace.put(Result(value=value, html=html, notices=notices, **attributes))

    def learn(
        self,
        activity: str,
        call: Call,
        *,
        stem: str,
        about: str,
        reporter: Callable[[Any], Report],
        tables: Tables,
        screen: str = "",
    ) -> None:
        """Queue a call that learns a model. That and the result are both named after `stem`."""
        table, workspace = self.table, self.workspace

        def keep(outcome: Outcome) -> Result:
            name, result = workspace.free_name(stem), Variable("result", call, outcome.value.value)
            learned = assign("model", Attribute(jobs.reported_part(result), "model"))
            model = workspace.put(Model.of(name, about, learned))
            if model.variable is learned:  # a forecaster's rules are there only to be read
                workspace.choose(model)
            files = [
                *tables(name, result),
                downloads.report(name, Call(reporter, jobs.reported_part(result))),
                *downloads.models(name, learned, [".json", ".fis"]),
            ]
            return self.keep_result(
                outcome,
                name=name,
                about=about,
                screen=screen or self.name,
                sources=[table],
                downloads=files,
                model_id=model.id,
            )

        self.start(activity, partial(jobs.analyse, call, reporter, self.form.name_option), keep)
