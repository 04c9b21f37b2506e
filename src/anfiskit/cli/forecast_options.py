"""The options of `forecast` and `backtest`."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from anfiskit.cli import options
from anfiskit.cli.options import Reading, data_option, given
from anfiskit.errors import InputError
from anfiskit.notices import as_notice

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.workflows.series import SeriesChoice

_hub_option = partial(Option, rich_help_panel="A hub's submission")
Places = Annotated[
    str | None, Option(metavar="FILE", help="The series' codes, names and populations.")
]


@dataclass(frozen=True, kw_only=True)
class Series:
    """Where in a table the series are: the fields of `SeriesChoice`."""

    time: Annotated[
        str | None, data_option(metavar="COL", help="The dates, or two columns such as year,week.")
    ] = None
    value: Annotated[str | None, data_option(metavar="COL", help="What to forecast.")] = None
    series: Annotated[
        list[str] | None, data_option(metavar="COLS", help="What names each place or series.")
    ] = None
    only: Annotated[
        list[str] | None, data_option(metavar="NAMES", help="Keep only these series.")
    ] = None
    exclude: Annotated[
        list[str] | None, data_option("--except", metavar="NAMES", help="Leave these series out.")
    ] = None
    where: options.Where = None
    target: Annotated[
        str | None, data_option(metavar="NAME", help="The hub's target, if there are several.")
    ] = None
    as_of: Annotated[
        str | None, data_option(metavar="DATE", help="Use only what was known by this date.")
    ] = None
    missing: Annotated[
        list[str] | None, data_option(metavar="CODES", help="Cells that mean missing, such as X.")
    ] = None
    weeks: Annotated[
        str | None, data_option(metavar="KIND", help="How weeks are numbered: iso or mmwr.")
    ] = None

    def table(self, file: str, reading: Reading) -> "pd.DataFrame":
        """Read the table. Words among numbers matter only where they are used, and fail there."""
        with warnings.catch_warnings(record=True) as caught:
            table = reading.table(file, text=self.series)
        for warning in caught:
            if as_notice(warning.message).kind != "not_numbers":
                warnings.warn(warning.message, stacklevel=2)
        return table

    def choice(self, covariates: "Covariates", reading: Reading) -> "SeriesChoice":
        """Return the choice as the workflows take it."""
        from anfiskit.workflows.series import SeriesChoice

        return SeriesChoice(**given(self), **given(covariates), date_format=reading.date_format)


@dataclass(frozen=True, kw_only=True)
class Covariates:
    """Further columns that a forecaster may learn from."""

    past: Annotated[
        list[str] | None, data_option(metavar="COLS", help="Covariates known only up to now.")
    ] = None
    known: Annotated[
        list[str] | None,
        data_option(metavar="COLS", help="Covariates known ahead, in rows after the last value."),
    ] = None
    published: Annotated[
        str | None,
        data_option(
            "--published", "--vintage", metavar="COL", help="When each value was published."
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """What a forecast's sentences and report say, beyond the forecast itself."""

    title: Annotated[str | None, Option(metavar="TEXT", help="The report's title.")] = None
    places: Places = None
    threshold: Annotated[
        list[str] | None,
        Option(metavar="LEVEL", help="Give the chance of passing 5000, Texas=400 or 3/100k."),
    ] = None
    previous: Annotated[
        str | None,
        Option(metavar="FILE", help="The last forecast: say how it did, and what moved."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Forecaster:
    """The settings of `ANFISForecaster`."""

    horizon: Annotated[
        int | None,
        Option(metavar="N", help="Periods ahead. Default: 14 days, 4 weeks or 3 months."),
    ] = None
    every: Annotated[
        str | None,
        Option(metavar="PERIOD", help="Sum into whole periods: week, week-sun... or month."),
    ] = None
    cumulative: Annotated[
        bool | None, data_option(help="Whether the values are running totals. Default: judge.")
    ] = None
    increments: Annotated[
        bool, data_option("--increments", help="Forecast what each period adds to a running total.")
    ] = False
    duplicates: Annotated[
        str | None,
        data_option(metavar="HOW", help="Combine a date's values: sum, mean, max, min or count."),
    ] = None
    absent: Annotated[
        str | None,
        data_option(metavar="WHAT", help="An absent value is zero or missing. Default: judge."),
    ] = None
    maximum: Annotated[
        float | None,
        data_option(metavar="N", help="The most that a value can be. Default: 100 for percent."),
    ] = None
    total: Annotated[
        str | None,
        data_option(
            metavar="NAME", help="The series that is the others' sum, or none. Default: judge."
        ),
    ] = None
    solver: options.Solver = None
    n_rules: options.NRules = None
    max_iter: options.MaxIter = None
    population: options.Population = None
    random_state: options.Seed = 0


@dataclass(frozen=True, kw_only=True)
class Submitting:
    """Which hub, and which of its rounds."""

    tasks: Annotated[
        str | None,
        _hub_option(
            metavar="FILE.json", help="Write a submission to the hub with this tasks.json."
        ),
    ] = None
    hub: Annotated[
        bool, _hub_option("--hub", help="The same with no tasks.json, by FluSight's conventions.")
    ] = False
    reference_date: Annotated[
        str | None,
        _hub_option(metavar="DATE", help="The round. Default: the first after the newest data."),
    ] = None
    samples: Annotated[
        int | None, _hub_option(metavar="N", min=1, max=10_000, help="Add N sampled paths.")
    ] = None

    def is_wanted(self) -> bool:
        """Tell whether a submission was asked for."""
        if not (wanted := bool(self.hub or self.tasks)) and (self.reference_date or self.samples):
            raise InputError(
                "--reference-date and --samples are for a hub, so give --tasks or --hub. To "
                "forecast from a past date, give --as-of."
            )
        return wanted
