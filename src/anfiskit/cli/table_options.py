"""The options that `fit` and `compare` share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from anfiskit.cli import options
from anfiskit.cli.options import Reading, data_option, given, model_option, number_list
from anfiskit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.workflows.selection import Selection


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The columns and rows to learn from: the fields of `Selection`."""

    target: Annotated[str, Option(metavar="COL", help="What to predict.")]
    inputs: Annotated[
        list[str] | None,
        data_option(metavar="COLS", help="Default: all but identifiers, dates and free text."),
    ] = None
    drop: Annotated[
        list[str] | None, data_option(metavar="COLS", help="Leave these out of the inputs.")
    ] = None
    categorical: Annotated[
        list[str] | None, data_option(metavar="COLS", help="These numbers are codes, not amounts.")
    ] = None
    missing: Annotated[
        list[str] | None,
        data_option(metavar="COL=VALUE", help="This value means missing. May be repeated."),
    ] = None
    where: options.Where = None
    group: Annotated[
        str | None,
        data_option(metavar="COL", help="Keep its values on one side of every split; or none."),
    ] = None
    time: Annotated[
        str | None, data_option(metavar="COL", help="Train on the past, and test on what follows.")
    ] = None
    lags: Annotated[
        str | None,
        data_option(metavar="STEPS", help="Learn a series from its own past, such as 0,1,7."),
    ] = None
    ahead: Annotated[
        int | None, data_option(metavar="N", help="With --lags, the steps ahead. Default: 1.")
    ] = None
    task: Annotated[
        str | None, data_option(metavar="KIND", help="regression or classification, if misjudged.")
    ] = None
    positive: Annotated[
        str | None, data_option(metavar="CLASS", help="The class that a risk is about.")
    ] = None
    drop_duplicates: Annotated[
        bool, data_option("--drop-duplicates", help="Keep one of any identical rows.")
    ] = False
    keep_outliers: Annotated[
        bool, data_option("--keep-outliers", help="Learn from wild values, such as an age of 999.")
    ] = False

    def selection(self, reading: Reading) -> "Selection":
        """Return the choice as the workflows take it."""
        from anfiskit.workflows.selection import Selection

        lags = number_list(self.lags, int, "--lags") if self.lags else ()
        return Selection(**given(self, but=("lags",)), lags=lags, date_format=reading.date_format)

    def read(self, file: str, reading: Reading) -> "pd.DataFrame":
        """Read a table, with its groups and codes as they were typed."""
        from anfiskit.workflows.plan import NO_GROUP

        group = [self.group] if self.group and self.group.casefold() != NO_GROUP else []
        return reading.table(file, text=[*(self.categorical or ()), *group])


@dataclass(frozen=True, kw_only=True)
class Validation:
    """Which rows to score on."""

    test: Annotated[
        str | None, Option(metavar="FILE", help="Score on this table, and do not cross-validate.")
    ] = None
    cv: Annotated[int, Option("--cv", "--folds", metavar="N", help="The number of folds.")] = 5
    random_state: options.Seed = 0

    def keywords(self, columns: Columns, reading: Reading) -> dict[str, Any]:
        """Return the workflows' keywords, with any test table read."""
        return vars(self) | {"test": columns.read(self.test, reading) if self.test else None}


@dataclass(frozen=True, kw_only=True)
class Estimator:
    """The settings of `ANFISRegressor` and `ANFISClassifier`."""

    n_rules: options.NRules = None
    partition: Annotated[
        str | None,
        model_option(metavar="KIND", help="additive, grown, grid, kmeans, subtractive or fcm."),
    ] = None
    rising: Annotated[
        list[str] | None, model_option(metavar="COLS", help="The answer never falls as these rise.")
    ] = None
    falling: Annotated[
        list[str] | None, model_option(metavar="COLS", help="The answer never rises as these rise.")
    ] = None
    max_clauses: Annotated[
        int | None, model_option(metavar="N", help="The most inputs in an additive rule (3).")
    ] = None
    n_terms: Annotated[
        str | None,
        model_option("--n-terms", "--terms", metavar="N", help="A grid's terms: 3, or 2,4,1."),
    ] = None
    membership: Annotated[
        str | None,
        model_option(metavar="SHAPE", help="gaussian, bell, triangle, trapezoid, sigmoid..."),
    ] = None
    order: Annotated[
        int | None,
        model_option(metavar="0|1", help="Rules conclude constants (0) or formulas (1)."),
    ] = None
    solver: options.Solver = None
    max_iter: options.MaxIter = None
    population: options.Population = None
    max_evals: Annotated[
        int | None, model_option(metavar="N", help="An optimiser's budget of candidates.")
    ] = None
    search_all: Annotated[
        bool, model_option("--search-all", help="An optimiser searches the consequents too.")
    ] = False
    alpha: Annotated[
        float | None, model_option(metavar="X", help="The ridge penalty. Default: validated.")
    ] = None
    radius: Annotated[
        float | None, model_option(metavar="X", help="The reach of a subtractive cluster.")
    ] = None
    scale: Annotated[bool | None, model_option(help="Whether to standardise while learning.")] = (
        None
    )
    extrapolate: Annotated[
        str | None, model_option(metavar="HOW", help="bounded (clip far inputs) or linear.")
    ] = None
    matlab: Annotated[
        bool, model_option("--matlab", help="Start from the settings of MATLAB's anfis.")
    ] = False

    def settings(self, table: "pd.DataFrame") -> dict[str, Any]:
        """Return the keywords of an estimator for this table."""
        from anfiskit.estimators.settings import MATLAB_SETTINGS
        from anfiskit.tables.columns.values import columns_named

        settings = given(self, but=("matlab", "search_all", "rising", "falling"))
        rising, falling = (columns_named(table, keys or ()) for keys in (self.rising, self.falling))
        if both := [name for name in rising if name in falling]:
            raise InputError(f"{both[0]} cannot be both --rising and --falling.")
        if rising or falling:
            settings["monotone"] = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
        if self.n_terms is not None:
            counts = number_list(self.n_terms, int, "--n-terms")
            settings["n_terms"] = counts if len(counts) > 1 else counts[0]
            settings.setdefault("partition", "grid")
        if self.search_all:
            settings["search"] = "all"
        return MATLAB_SETTINGS | settings if self.matlab else settings
