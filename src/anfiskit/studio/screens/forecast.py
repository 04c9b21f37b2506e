"""The screen that forecasts the series in a table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from anfiskit.reports import forecast_report
from anfiskit.studio import downloads, jobs
from anfiskit.studio.forms import MISSING, MORE, WHERE, Field, capitalized
from anfiskit.studio.items import Download, HubFile, Table
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.columns import missing_field
from anfiskit.studio.script import Attribute, Variable
from anfiskit.studio.view import action
from anfiskit.tables.columns.kinds import labels

_MOST_SERIES = 2_000  # in a menu; a longer one stalls the page
_FOR_REPORT, _FOR_HUB = "Thresholds and names", "Hub submission"
_HUB_HINT = "For another hub, open its tasks.json in the Workspace."

_VALUE = Field("value", "Columns to forecast", "several")
_TIME = Field("time", "Date column")
_SERIES = Field("series", "One series for each", "several")
_ONLY = Field("only", "Only these series", "several", "All")
_ROWS = (WHERE, Field("weeks", "Numbered weeks", choices={"iso": "ISO", "mmwr": "MMWR"}, fold=MORE))
_SETTINGS = (
    Field("horizon", "Steps ahead", "text", "14 days, 4 weeks or 3 months"),
    Field("maximum", "Ceiling", "number", "Automatic: 100 for a percentage", fold=MORE),
    Field("every", "Add up by", "one", "As in the table", capitalized("week", "month"), MORE),
    Field("cumulative", "Running totals", choices={"True": "Yes", "False": "No"}, fold=MORE),
    Field("duplicates", "Repeated dates", "one", "Refuse", capitalized("sum", "mean", "max"), MORE),
    Field("absent", "Absent rows are", choices=capitalized("zero", "missing"), fold=MORE),
)
_REPORT = (
    Field(
        "threshold",
        "Thresholds",
        "lines",
        "One a line: 5000, Texas=400 or 3/100k",
        fold=_FOR_REPORT,
    ),
    Field("title", "Title", "text", fold=_FOR_REPORT),
)
_OTHER_TABLES = (
    Field(
        "places",
        "Names of places",
        blank="As in the table",
        fold=_FOR_REPORT,
        hint="Another open table, of codes, names and perhaps populations.",
    ),
    Field("previous", "Previous forecast", blank="None", fold=_FOR_REPORT),
)
_HUB = Field("hub", "Hub", blank="None", fold=_FOR_HUB, also_for=["tasks"], hint=_HUB_HINT)
_TARGET = Field("target", "Target", "text", "All that the data serve", fold=_FOR_HUB)
_ROUND = (
    Field("reference_date", "Round", "text", "The next, or as 2026-01-10", fold=_FOR_HUB),
    Field("samples", "Sample paths", "count", "Only if required", fold=_FOR_HUB),
)


class ForecastScreen(AnalysisView):
    """A form beside the reports of a table's forecasts."""

    name, label, uses = "forecast", "Forecast", (Table,)

    def fields(self, entries: Mapping[str, Sequence[str]]) -> Sequence[Field]:
        """List the choice of series, and then the forecaster's settings."""
        columns, defaults = self.table.columns, self.table.defaults
        parts = [
            replace(field, blank=f"{found} (automatic)")
            if (found := defaults.inferred.get(field.keyword))
            else field
            for field in (
                _VALUE.among(columns, *filter(None, [defaults.value])),
                _TIME.among(columns),
                _SERIES.among(columns),
            )
        ]
        only = _ONLY.among(self._series_names(entries.get("series", ())))
        others = {
            each.id: each.name for each in self.workspace.all(Table) if each is not self.table
        }
        hubs = {each.id: each.name for each in self.workspace.all(HubFile)}
        return [
            *parts,
            only,
            *_REPORT,
            *(replace(field, choices=others) for field in _OTHER_TABLES),
            replace(_HUB, choices=hubs | {"flusight": "As for the CDC's FluSight"}),
            _TARGET,
            *_ROUND,
            *_SETTINGS,
            *_ROWS,
            missing_field(self.table),
        ]

    @action
    def forecast(self, _: str) -> None:
        """Forecast, and backtest the method."""
        table, form = self.table, self.form
        choice = form.keywords([_VALUE, _TIME, _SERIES, _ONLY, _TARGET, *_ROWS, MISSING])
        settings = form.keywords(_SETTINGS)
        if settings.get("horizon", "").strip().isdecimal():  # and not a span, such as 2 weeks
            settings["horizon"] = int(settings["horizon"])
        items = self.workspace.items.items()
        variables = {id_: item.variable for id_, item in items if isinstance(item, Table | HubFile)}
        chosen = form.keywords([*_OTHER_TABLES, _HUB])
        options = {keyword: variables.get(id_) for keyword, id_ in chosen.items()}
        options |= form.keywords([*_REPORT, *_ROUND] if "hub" in options else _REPORT)
        self.learn(
            "Forecasting",
            jobs.forecasting(table, choice, settings=settings, **options),
            stem=f"{table.stem}-forecast",
            about=f"From {table.name}",
            reporter=forecast_report,
            tables=_tables,
        )

    def _series_names(self, columns: Sequence[str]) -> Sequence[str]:
        frame, names = self.table.frame, self.table.defaults.series_names
        if columns:
            is_one = len(columns) == 1 and columns[0] in frame
            names = tuple(sorted(labels(frame[columns[0]]).dropna().unique())) if is_one else ()
        return names if 1 < len(names) <= _MOST_SERIES else ()


def _tables(name: str, result: Variable) -> Iterator[Download]:
    if (part := jobs.reported_part(result)) is not result:
        stem = f"{result.value.reference_date:%Y-%m-%d}-{name}"  # as hubs name their files
        yield downloads.table("Submission", stem, Attribute(result, "table"))
    yield downloads.table("Forecast", name, Attribute(part, "forecast"))
