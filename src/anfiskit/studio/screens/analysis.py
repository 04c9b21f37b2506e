"""What the screens that run an analysis share: they keep its result, and any model learned."""

from functools import partial
from typing import Any

from anfiskit.reports import compare_report, fit_report, forecast_report
from anfiskit.studio import downloads, jobs
from anfiskit.studio.items import Model, Result
from anfiskit.studio.script import Call, Variable, assign
from anfiskit.studio.view import View
from anfiskit.studio.workers import Outcome

# By the last word of a result's name: the job, its report, and the screen that shows it.
_ANALYSES: dict[str, tuple[str, Any, str]] = {
    "fit": ("Fitting", fit_report, "fit"),
    "tuned": ("Tuning", fit_report, "fit"),
    "comparison": ("Comparing", compare_report, "fit"),
    "forecast": ("Forecasting", forecast_report, "forecast"),
}


class AnalysisView(View):
    """A form whose job gives a `jobs.Analysis`."""

    def keep_result(self, outcome: Outcome, **attributes: Any) -> Result:
        """Keep an analysis, with the notices that its report does not have."""
        value, html, reported = outcome.value
        notices = [notice for notice in outcome.notices if notice not in reported]
        return self.workspace.put(Result(value=value, html=html, notices=notices, **attributes))

    def learn(self, kind: str, call: Call, about: str) -> None:
        """Queue a call that learns a model. That and the result get the same name."""
        activity, reporter, screen = _ANALYSES[kind]
        table, stem, workspace = self.table, self.subjects[0].stem, self.workspace

        def keep(outcome: Outcome) -> Result:
            name = workspace.free_name(f"{stem}-{kind}")
            result = Variable("result", call, outcome.value.value)
            learned = assign("model", jobs.reported_part(result).dot("model"))
            model = workspace.put(Model.of(name, about, learned))
            if model.variable is learned:  # a forecaster's rules are there only to be read
                workspace.choose(model)
            files = [
                *downloads.tables_of(name, result, table),
                downloads.report(name, Call(reporter, jobs.reported_part(result))),
                *downloads.models(name, learned, [".json", ".fis"]),
            ]
            return self.keep_result(
                outcome,
                name=name,
                about=about,
                screen=screen,
                sources=[table],
                downloads=files,
                model_id=model.id,
            )

        job = partial(jobs.analyse, call.detached(), reporter, self.form.name_option)
        self.start(activity, job, keep)
