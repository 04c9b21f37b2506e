"""What the screens that run an analysis share: they keep its result, and the model learned."""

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
    """A form whose call gives a report, some tables and a model."""

    def analyse(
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
        """Queue a call. Its result and its model share a name, which starts with `stem`."""
        table, form, workspace = self.table, self.form, self.workspace

        def keep(outcome: Outcome) -> Result:
            value, html, reported = outcome.value
            name, result = workspace.free_name(stem), Variable("result", call, value)
            learned = assign("model", Attribute(result, "model"))
            model = workspace.put(Model.of(name, about, learned))
            if model.variable is learned:  # a forecaster's rules are there only to be read
                workspace.choose(model)
            warned = dict.fromkeys((*table.notices, *outcome.notices))
            files = [
                *tables(name, result),
                downloads.report(name, Call(reporter, result)),
                *downloads.models(name, learned, [".json", ".fis"]),
            ]
            return workspace.put(
                Result(
                    name=name,
                    about=about,
                    screen=screen or self.name,
                    sources=[table],
                    value=value,
                    html=html,
                    notices=[
                        form.word(n) for n in warned if n.changes_answer and n not in reported
                    ],
                    downloads=files,
                    model_id=model.id,
                )
            )

        self.start(activity, partial(jobs.analyse, call, reporter, form.name_option), keep)
