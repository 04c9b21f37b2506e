"""The screen that forecasts the series in a table."""

from collections.abc import Sequence

from anfiskit.errors import InputError
from anfiskit.forecasting import ANFISForecaster
from anfiskit.notices import Option
from anfiskit.studio.forms import MORE, YES_OR_NO, Field, Layout, menu, take
from anfiskit.studio.items import HubFile, Table
from anfiskit.studio.screens.analysis import AnalysisView
from anfiskit.studio.screens.columns import WHERE, missing_field
from anfiskit.studio.script import Call
from anfiskit.tables.columns.kinds import labels
from anfiskit.workflows.forecasts import forecast_table
from anfiskit.workflows.series import SeriesChoice
from anfiskit.workflows.submissions import submit_table

_MOST_SERIES = 2_000  # in a menu; a longer one stalls the page
_HUB_HINT = "For another hub, open its tasks.json in the Workspace."
_PLACES_HINT = "Another open table, of codes, names and perhaps populations."


class ForecastScreen(AnalysisView):
    """A form beside the reports of a table's forecasts."""

    name, label, uses = "forecast", "Forecast", (Table,)

    def layout(self) -> Layout:
        """List the choice of series, and then the options of the report, a hub and the model."""
        table, columns = self.table, self.table.columns
        blank = dict.fromkeys(("value", "time", "series"), "Automatic")
        blank |= {part: f"{column} (automatic)" for part, column in table.inferred.items()}
        others = {each.id: each.name for each in self.workspace.all(Table) if each is not table}
        hubs = {each.id: each.name for each in self.workspace.all(HubFile)}
        hubs["flusight"] = "As for the CDC's FluSight"
        targets = table.hub_targets
        return [
            Field("value", "Columns to forecast", "several", blank["value"], columns, table.value),
            Field("time", "Date column", "one", blank["time"], columns),
            Field("series", "One series for each", "several", blank["series"], columns),
            Field("only", "Only these series", "several", "All", self._series_names()),
            Field("horizon", "Steps ahead", "text", "14 days, 4 weeks or 3 months"),
            "Thresholds and names",
            Field("threshold", "Thresholds", "lines", "One a line: 5000, Texas=400 or 3/100k"),
            Field("title", "Title", "text"),
            Field("places", "Names of places", "one", "As in the table", others, hint=_PLACES_HINT),
            Field("previous", "Previous forecast", "one", "None", others),
            "Hub submission",
            Field("hub", "Hub", "one", "None", hubs, alias="tasks", hint=_HUB_HINT),
            Field("target", "Target", "one", "All that a hub takes", targets)
            if len(targets) > 1
            else Field("target", "Target", "text", "All that the data serve"),
            Field("reference_date", "Round", "text", "The next, or as 2026-01-10"),
            Field("samples", "Sample paths", "count", "Only if required"),
            MORE,
            Field("maximum", "Ceiling", "number", "Automatic: 100 for a percentage"),
            menu("every", "Add up by", "week", "month", blank="As in the table"),
            Field("cumulative", "Running totals", among=YES_OR_NO),
            menu("duplicates", "Repeated dates", "sum", "mean", "max", "count", blank="Refuse"),
            menu("absent", "Absent rows are", "zero", "missing"),
            WHERE,
            Field("weeks", "Numbered weeks", among={"iso": "ISO", "mmwr": "MMWR"}),
            missing_field(table),
        ]

    def on_forecast(self) -> None:
        """Forecast, and backtest the method."""
        table, options = self.table, self.form.values()
        if options.get("horizon", "").strip().isdecimal():  # and not a span, such as 2 weeks
            options["horizon"] = int(options["horizon"])
        choice = Call(SeriesChoice, **take(options, SeriesChoice), **table.dates)
        if settings := take(options, ANFISForecaster):
            options["settings"] = settings
        for keyword in options.keys() & {"places", "previous", "hub"}:
            options[keyword] = getattr(self.workspace.items.get(options[keyword]), "variable", None)
        if "hub" in options:
            hub = options.pop("hub")
            call = Call(submit_table, table.variable, hub, choice, **options, report=True)
        elif options.keys() & {"reference_date", "samples"}:
            message = "A round and sample paths are for a submission. Choose a {option}."
            raise InputError(message, option=Option("hub"))
        else:
            call = Call(forecast_table, table.variable, choice, **options, report=True)
        self.learn("forecast", call, f"From {table.name}")

    def _series_names(self) -> Sequence[str]:
        """List the series to pick from: those of the one column that is chosen, or the default."""
        table, names = self.table, self.table.series_names
        if chosen := [name for name in self.typed("series") if name in table.columns]:
            distinct = labels(table.column(chosen[0]).drop_duplicates()).dropna().unique()
            names = sorted(distinct) if len(chosen) == 1 else ()
        return names if 1 < len(names) <= _MOST_SERIES else ()
