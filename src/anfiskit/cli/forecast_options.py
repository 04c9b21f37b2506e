"""The options of `forecast` and `backtest`."""

import warnings
from typing import TYPE_CHECKING

from anfiskit.cli import options
from anfiskit.cli.command import Group, option, switch
from anfiskit.cli.options import Names, Reading, given
from anfiskit.notices import as_notice

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.workflows.series import SeriesChoice

PLACES = option("FILE", "The series' codes, names and populations.")


class Series(Group):
    """Where in a table the series are: the fields of `SeriesChoice`."""

    heading = options.DATA
    time: str | None = option("COL", "The dates, or two columns such as year,week.")
    value: str | None = option("COL", "What to forecast.")
    series: Names = option("COLS", "What names each place or series.")
    only: Names = option("NAMES", "Keep only these series.")
    exclude: Names = option("NAMES", "Leave these series out.", "--except")
    where: Names = options.WHERE
    target: str | None = option("NAME", "The hub's target, or else what to call the values.")
    as_of: str | None = option("DATE", "Use only what was known by this date.")
    missing: Names = option("CODES", "Cells that mean missing, such as X.")
    weeks: str | None = option("KIND", "How weeks are numbered: iso or mmwr.")
    past: Names = option("COLS", "Covariates known only up to now.")
    known: Names = option("COLS", "Covariates known ahead, in rows after the last value.")
    published: str | None = option(
        "COL", "When each value was published.", "--published", "--vintage"
    )

    def read(self, file: str, reading: Reading) -> "tuple[pd.DataFrame, SeriesChoice]":
        """Read the table. Words among numbers matter only where they are used, and fail there."""
        from anfiskit.workflows.series import SeriesChoice

        with warnings.catch_warnings(record=True) as caught:
            table = reading.table(file, text=self.series)
        for warning in caught:
            if as_notice(warning.message).kind != "not_numbers":
                warnings.warn(warning.message, stacklevel=2)
        return table, SeriesChoice(**given(self), date_format=reading.date_format)


class Values(Group):
    """The settings of `ANFISForecaster` that say what the values are."""

    heading = "What the values are (judged by default)"
    cumulative: bool | None = switch(
        "--cumulative/--no-cumulative", "Whether the values are running totals.", None
    )
    increments: bool = switch("--increments", "Forecast what each period adds to a running total.")
    duplicates: str | None = option("HOW", "Combine a date's values: sum, mean, max, min or count.")
    absent: str | None = option("WHAT", "An absent value is zero or missing.")
    maximum: float | None = option("N", "The most that a value can be, as 100 for percent.")
    total: str | None = option("NAME", "The series that is the others' sum, or none.")


class Forecaster(Group):
    """The other settings of `ANFISForecaster`."""

    heading = options.MODEL
    horizon: int | None = option("N", "Periods ahead. Default: 14 days, 4 weeks or 3 months.")
    every: str | None = option("PERIOD", "Sum into whole periods: week, week-sun... or month.")
    solver: str | None = options.SOLVER
    n_rules: int | None = options.N_RULES
    max_iter: int | None = options.MAX_ITER
    population: int | None = options.POPULATION
    random_state: int = options.SEED


class Briefing(Group):
    """What a forecast's sentences and report say, beyond the forecast itself."""

    heading = "The summary and the report"
    title: str | None = option("TEXT", "The report's title.")
    places: str | None = PLACES
    threshold: Names = option("LEVEL", "Give the chance of passing 5000, Texas=400 or 3/100k.")
    previous: str | None = option("FILE", "The last forecast: say how it did, and what moved.")


class Submitting(Group):
    """Which hub, and which of its rounds."""

    heading = "A hub's submission"
    tasks: str | None = option("FILE.json", "Write a submission to the hub with this tasks.json.")
    hub: bool = switch("--hub", "The same with no tasks.json, by FluSight's conventions.")
    reference_date: str | None = option(
        "DATE", "The round. Default: the first after the newest data."
    )
    samples: int | None = option("N", "Add N sampled paths.", min=1, max=10_000)


class Contest(Group):
    """Which past dates a backtest forecasts from, and against what."""

    origins: str | None = option("N|DATES", "How many past dates to forecast from (30), or which.")
    start: str | None = option("DATE", "The earliest origin.")
    end: str | None = option("DATE", "The latest origin.")
    step: int | None = option("N", "Take every Nth origin.")
    delay: int | None = option("DAYS", "Use what was published so long after each origin.")
    rivals: Names = option("PATH", "Also score this file or folder. Repeatable.", "--rival")
    baseline: str = option(
        "NAME", "What to beat: flat, drift, seasonal or a rival.", default="flat"
    )
