"""Predict each day from the three before it, with twelve models and two ways of splitting."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.base import clone

from anfiskit import ANFISForecaster, ANFISRegressor, InputError, backtest, compare, lagged
from anfiskit.arrays import Bools, Floats
from anfiskit.datasets import china_cases
from anfiskit.errors import first_few
from anfiskit.notices import Option
from anfiskit.optimize import RSA, Method
from anfiskit.studies.rsa.paper import CHINA, INDIA
from anfiskit.studies.rsa.trials import Trial
from anfiskit.studies.sources import name_of, public_table
from anfiskit.studies.steps import Progress, Step, quietly, steps
from anfiskit.workflows.forecasts import ForecastResult, forecast_table
from anfiskit.workflows.series import SeriesChoice, select_series

LAGS, ITERATIONS, HORIZON = (0, 1, 2), 100, 10
FEWEST_ROWS, MOST_VALUES = 12, 2_000
SHUFFLED, IN_ORDER = "shuffled", "in time order"

RIVALS = {"neural network": "ANN", "KNN": "KNN", "SVR": "SVR"}
OPTIMISERS: dict[str, Method] = {
    **{f"ANFIS-{k.upper()}": k for k in ("pso", "ga", "abc", "fpa", "fpassa", "bas", "cesbas")},
    "ANFIS-RSA": RSA(alpha=0.1, beta=0.1),
}
START, YESTERDAY = "starting system", "same as yesterday"
FITTED_ONCE, REFITTED = "forecaster, fitted once", "forecaster, refitted"


@dataclass(frozen=True, eq=False)
class Outbreak:
    """The study of one series.

    Attributes
    ----------
    name : str
    cases : Series
        By date.
    trials : tuple of Trial
        One for each split, run and model.
    ahead : ForecastResult
        The next ten values, by the default forecaster.
    rsa_ahead : array
        The same by ANFIS-RSA, fed its own predictions.
    """

    name: str
    cases: pd.Series
    trials: tuple[Trial, ...]
    ahead: ForecastResult
    rsa_ahead: Floats

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Each trial's scores, indexed by split and model."""
        return pd.DataFrame([trial.scores() for trial in self.trials]).set_index(["split", "model"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The medians over the runs."""
        return self.runs.groupby(["split", "model"], sort=False).median()


@dataclass(frozen=True, eq=False)
class Result:
    """The outbreaks, whether they are the paper's, and how to supply any that was left out."""

    outbreaks: tuple[Outbreak, ...]
    as_published: bool
    left_out: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The median scores, with a row for each series, split and model."""
        scores = {outbreak.name: outbreak.scores for outbreak in self.outbreaks}
        return pd.concat(scores, names=["series"]).reset_index()

    @property
    def choices(self) -> tuple[str, ...]:
        """What was inferred of a user's table, in sentences."""
        return () if self.as_published else self.outbreaks[0].ahead.choices

    @property
    def notices(self) -> tuple[str, ...]:
        """What the forecaster repaired or set aside, in sentences."""
        return tuple(notice for outbreak in self.outbreaks for notice in outbreak.ahead.notices)


def run(
    data: pd.DataFrame | None = None,
    choice: SeriesChoice | None = None,
    *,
    cumulative: bool | None = None,
    runs: int = 10,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Run the study on China and India, or on a series of your own.

    Parameters
    ----------
    data : DataFrame, optional
        One series of 15 to 2,000 values.
    choice : SeriesChoice, optional
        Its columns and rows, where they cannot be inferred.
    cumulative : bool, optional
        Whether it is a running total. By default the forecaster judges that.
    runs : int
        How many times each model is trained, for each kind of split.
    random_state : int
    progress : callable, optional
        Called with the parts done and their total. Raise from it to cancel.
    """
    left_out: list[str] = []
    if data is not None:
        tables = {name_of(data): (data, choice or SeriesChoice(), cumulative)}
    else:
        tables = {CHINA: (china_cases(), SeriesChoice(), True)}
        india = public_table("cases/india_who_2021-11-03_2022-01-21.csv", INDIA, left_out)
        if india is not None:
            tables[INDIA] = india, SeriesChoice(value="new_cases"), False
    step = steps(progress, runs * len(tables))
    seeds = np.random.default_rng(random_state).integers(2**31, size=runs).tolist()
    outbreaks = [study(name, *source, seeds, step) for name, source in tables.items()]
    return Result(tuple(outbreaks), data is None, tuple(left_out))


def study(
    name: str,
    table: pd.DataFrame,
    choice: SeriesChoice,
    cumulative: bool | None,
    seeds: list[int],
    step: Step,
) -> Outbreak:
    """Test on a quarter of the days, either the last or any, and then forecast the next ten."""
    _require_one_series(table, choice)
    settings = {"horizon": HORIZON, "cumulative": "auto" if cumulative is None else cumulative}
    ahead = forecast_table(table, choice, settings=settings)
    cases = ahead.history.set_index("date")["reported"].rename(ahead.value)
    X, y = lagged(cases, LAGS)
    if len(y) < FEWEST_ROWS:
        raise InputError(
            f"The study needs {FEWEST_ROWS} values that each follow {len(LAGS)} others, and {name} "
            f"has {len(y)}."
        )
    last_quarter = np.arange(len(y)) >= len(y) - (len(y) + len(LAGS)) // 4

    with quietly():
        # The rivals draw on no seed, so in time order every run would be the same.
        trials = list(rivals(X, y, last_quarter, IN_ORDER))
        for seed in seeds:
            any_quarter = np.random.default_rng(seed).permutation(last_quarter)
            trials += rivals(X, y, any_quarter, SHUFFLED)
            trials += fuzzy_models(X, y, any_quarter, SHUFFLED, seed)
            trials += fuzzy_models(X, y, last_quarter, IN_ORDER, seed)
            step()
        trials += forecasters(ahead.model, cases, y, last_quarter)

        model = paper_models(seeds[0])["ANFIS-RSA"].fit(X.to_numpy(), y)
        path = cases.ffill().loc[: ahead.forecast["origin"].iloc[0]].tolist()
        for _ in range(HORIZON):
            path.append(model.predict([[path[-1 - lag] for lag in LAGS]])[0])
    return Outbreak(name, cases, tuple(trials), ahead, np.array(path[-HORIZON:]))


def paper_models(seed: int) -> dict[str, ANFISRegressor]:
    """Make the paper's ANFIS with each way of training it, and with none."""
    anfis = partial(
        ANFISRegressor,
        partition="grid",
        membership="sigmoid",
        extrapolate="linear",
        max_iter=ITERATIONS,
        random_state=seed,
    )
    return {
        "ANFIS": anfis(solver="hybrid"),
        **{name: anfis(solver=method, search="all") for name, method in OPTIMISERS.items()},
        START: anfis(max_iter=0),
    }


def fuzzy_models(
    X: pd.DataFrame, y: pd.Series, tested: Bools, split: str, seed: int
) -> Iterator[Trial]:
    """Try the paper's fuzzy models, the default regressor, and repeating the last value."""
    models = paper_models(seed) | {"default regressor": ANFISRegressor(random_state=seed)}
    time = y.index[~tested] if split == IN_ORDER else None
    for name, model in models.items():
        started = perf_counter()
        predicted = model.fit(X[~tested], y[~tested], time=time).predict(X)
        yield Trial(split, name, y, predicted, tested, perf_counter() - started, model.history_)
    yield Trial(split, YESTERDAY, y, X.iloc[:, 0].to_numpy(), tested)


def rivals(X: pd.DataFrame, y: pd.Series, tested: Bools, split: str) -> Iterator[Trial]:
    """Try the models that are not fuzzy. They answer for every row, to give training errors too."""
    time = y.index[~tested] if split == IN_ORDER else None
    found = compare(
        X[~tested], y[~tested], time=time, test=(X, y), models=list(RIVALS), task="regression"
    )
    for key, name in RIVALS.items():
        predicted = found[key].held_out.predicted.astype(float)
        yield Trial(split, name, y, predicted, tested, found[key].seconds)


def forecasters(
    model: ANFISForecaster, cases: pd.Series, y: pd.Series, tested: Bools
) -> Iterator[Trial]:
    """Forecast each test day from the day before: after one fit, and after a fit on every day."""
    forecaster = clone(model).set_params(horizon=1)
    panel = forecaster.prepare(cases)
    origins = cases.index[cases.index.get_indexer(y.index[tested]) - 1]

    forecaster.fit(panel.until(origins[0]))
    once = pd.concat(forecaster.predict(panel.until(origin)) for origin in origins)
    refitted = backtest(forecaster, cases, origins=origins).forecasts
    for name, forecasts in ((FITTED_ONCE, once), (REFITTED, refitted)):
        predicted = forecasts.set_index("date")["forecast"].reindex(y.index)
        yield Trial(IN_ORDER, name, y, predicted.to_numpy(), tested)


def _require_one_series(table: pd.DataFrame, choice: SeriesChoice) -> None:
    with quietly():
        found = select_series(table, choice)
    if found.series and len(names := found.frame[found.series].unique()) > 1:
        raise InputError(
            "The study takes one series, and {table} has {count:,}: {names}. Choose one with "
            "{option}.",
            table=name_of(table),
            count=len(names),
            names=first_few(names),
            option=Option("only"),
        )
    if len(found.frame) > MOST_VALUES:
        raise InputError(
            "The study takes up to {most:,} values, and {table} has {count:,}. Choose a period "
            "with {option}.",
            most=MOST_VALUES,
            table=name_of(table),
            count=len(found.frame),
            option=Option("where"),
        )
