"""The options that the commands on tables share."""

from typing import TYPE_CHECKING, Any

from anfiskit import workflows
from anfiskit.cli import options
from anfiskit.cli.command import Group, option, switch
from anfiskit.cli.options import Names, Reading, given, number_list
from anfiskit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Columns(Group):
    """The columns and rows to learn from: the fields of `Selection`."""

    heading = options.DATA
    target: str = option("COL", "What to predict.", default=..., rich_help_panel="Options")
    inputs: Names = option("COLS", "Default: all but identifiers, dates and free text.")
    drop: Names = option("COLS", "Leave these out of the inputs.")
    categorical: Names = option("COLS", "These numbers are codes, not amounts.")
    missing: Names = option("COL=VALUE", "This value means missing. May be repeated.")
    where: Names = options.WHERE
    group: str | None = option("COL", "Keep its values on one side of every split; or none.")
    time: str | None = option("COL", "Train on the past, and test on what follows.")
    lags: str | None = option("STEPS", "Learn a series from its own past, such as 0,1,7.")
    ahead: int | None = option("N", "With --lags, the steps ahead. Default: 1.")
    task: str | None = option("KIND", "regression or classification, if misjudged.")
    positive: str | None = option("CLASS", "The class that a risk is about.")
    drop_duplicates: bool = switch("--drop-duplicates", "Keep one of any identical rows.")
    keep_outliers: bool = switch("--keep-outliers", "Learn from wild values, as an age of 999.")

    def selection(self, reading: Reading) -> "workflows.Selection":
        """Return the choice as the workflows take it."""
        lags = number_list(self.lags, int, "--lags") if self.lags else ()
        chosen = given(self, but=("lags",))
        return workflows.Selection(**chosen, lags=lags, date_format=reading.date_format)

    def read(self, file: str, reading: Reading) -> "pd.DataFrame":
        """Read a table, with its groups and codes as they were typed."""
        from anfiskit.workflows.plan import NO_GROUP

        group = [self.group] if self.group and self.group.casefold() != NO_GROUP else []
        return reading.table(file, text=[*(self.categorical or ()), *group])


class Validation(Group):
    """Which rows to score on."""

    test: str | None = option("FILE", "Score on this table, and do not cross-validate.")
    cv: int = option("N", "The number of folds.", "--cv", "--folds", default=5)
    random_state: int = options.SEED

    def keywords(self, columns: Columns, reading: Reading) -> dict[str, Any]:
        """Return the workflows' keywords, with any test table read."""
        return vars(self) | {"test": columns.read(self.test, reading) if self.test else None}


class Judging(Group):
    """The subgroups and the threshold that `fit` and `validate` measure a model by."""

    by: Names = option("COLS", "Also measure these columns' subgroups.")
    threshold: float | None = option("P", "Flag the positive class from this risk up.")
    sensitivity: float | None = option("P", "Choose the threshold that finds this share of it.")


class Scoring(Group):
    """How `predict` and `validate` apply a model to a table."""

    inputs: Names = options.INPUTS_IN_ORDER
    missing: Names = option("COL=VALUE", "This value means missing too. May be repeated.")
    positive: str | None = option("CLASS", "The class that a risk and --threshold are about.")
    level: float = option("P", "The chance that an interval holds the truth.", default=0.9)


class Estimator(Group):
    """The settings of `ANFISRegressor` and `ANFISClassifier`."""

    heading = options.MODEL
    n_rules: int | None = options.N_RULES
    partition: str | None = option("KIND", "additive, grown, grid, kmeans, subtractive or fcm.")
    rising: Names = option("COLS", "The answer never falls as these rise.")
    falling: Names = option("COLS", "The answer never rises as these rise.")
    max_clauses: int | None = option("N", "The most inputs in an additive rule (3).")
    n_terms: str | None = option("N", "A grid's terms: 3, or 2,4,1.", "--n-terms", "--terms")
    membership: str | None = option("SHAPE", "gaussian, bell, triangle, trapezoid, sigmoid...")
    order: int | None = option("0|1", "Rules conclude constants (0) or formulas (1).")
    solver: str | None = options.SOLVER
    max_iter: int | None = options.MAX_ITER
    population: int | None = options.POPULATION
    max_evals: int | None = option("N", "An optimiser's budget of candidates.")
    search_all: bool = switch("--search-all", "An optimiser searches the consequents too.")
    alpha: float | None = option("X", "The ridge penalty. Default: validated.")
    radius: float | None = option("X", "The reach of a subtractive cluster.")
    scale: bool | None = switch("--scale/--no-scale", "Standardise while learning.", None)
    extrapolate: str | None = option("HOW", "bounded (clip far inputs) or linear.")
    matlab: bool = switch("--matlab", "Start from the settings of MATLAB's anfis.")

    def settings(self, table: "pd.DataFrame") -> dict[str, Any]:
        """Return the keywords of an estimator for this table."""
        from anfiskit.estimators.settings import MATLAB_SETTINGS
        from anfiskit.tables.columns.kinds import find_columns

        settings = given(self, but=("matlab", "search_all", "rising", "falling"))
        rising, falling = (find_columns(table, keys or ()) for keys in (self.rising, self.falling))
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
