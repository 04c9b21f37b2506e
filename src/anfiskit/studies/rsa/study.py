"""Predict each day from the three before it, with twelve models and two ways of splitting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from anfiskit import ANFISForecaster, ANFISRegressor, InputError, backtest, lagged
from anfiskit.arrays import Floats
from anfiskit.datasets import china_cases
from anfiskit.errors import first_few
from anfiskit.notices import Option
from anfiskit.optimize import RSA, Method
from anfiskit.studies.experiments import Progress, Split, StudyResult, quietly, steps
from anfiskit.studies.rsa.paper import CHINA, INDIA
from anfiskit.studies.sources import name_of, public_table
from anfiskit.workflows.forecasts import ForecastResult, forecast_table
from anfiskit.workflows.series import SeriesChoice, select_series

LAGS, ITERATIONS, HORIZON = (0, 1, 2), 100, 10
FEWEST_ROWS, MOST_VALUES = 12, 2_000
SHUFFLED, IN_ORDER = "shuffled", "in time order"

RIVALS = {"ANN": "neural network", "KNN": "KNN", "SVR": "SVR"}
OPTIMISERS: dict[str, Method] = {
    **{f"ANFIS-{k.upper()}": k for k in ("pso", "ga", "abc", "fpa", "fpassa", "bas", "cesbas")},
    "ANFIS-RSA": RSA(alpha=0.1, beta=0.1),
}
START, DEFAULT, YESTERDAY = "starting system", "default regressor", "same as yesterday"
FITTED_ONCE, REFITTED = "forecaster, fitted once", "forecaster, refitted"


@dataclass(frozen=True, eq=False)
class Outbreak:
    """The study of one series, with a split of each kind for each run.

    `runs` holds their scores by split and model, and `scores` the medians. The next ten values are
    in `ahead` by the default forecaster, and in `rsa_ahead` by ANFIS-RSA, fed its own predictions.
    """

    name: str
    cases: pd.Series
    splits: dict[str, list[Split]]
    runs: pd.DataFrame
    scores: pd.DataFrame
    ahead: ForecastResult
    rsa_ahead: Floats


@dataclass(frozen=True, eq=False)
class Result(StudyResult):
    """The outbreaks. The table has the median scores of each series, split and model."""

    outbreaks: list[Outbreak]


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
    return Result(
        outbreaks,
        table=pd.concat({o.name: o.scores for o in outbreaks}, names=["series"]).reset_index(),
        as_published=data is None,
        choices=() if data is None else outbreaks[0].ahead.choices,
        notices=[notice for outbreak in outbreaks for notice in outbreak.ahead.notices],
        left_out=left_out,
    )


def study(
    name: str,
    table: pd.DataFrame,
    choice: SeriesChoice,
    cumulative: bool | None,
    seeds: list[int],
    step: Callable[[], None],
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

    splits: dict[str, list[Split]] = {SHUFFLED: [], IN_ORDER: []}
    with quietly():
        for seed in seeds:
            any_quarter = np.random.default_rng(seed).permutation(last_quarter)
            for kind, tested in ((SHUFFLED, any_quarter), (IN_ORDER, last_quarter)):
                split = Split(X, y, tested, in_order=kind == IN_ORDER)
                # The rivals draw on no seed, so in time order every run would be the same.
                if kind == SHUFFLED or not splits[kind]:
                    split.fit_rivals(RIVALS)
                split.fit(paper_models(seed) | {DEFAULT: ANFISRegressor(random_state=seed)})
                split.predicted[YESTERDAY] = X.iloc[:, 0]
                splits[kind].append(split)
            step()
        add_forecasts(splits[IN_ORDER][0], ahead.model, cases)

        model = paper_models(seeds[0])["ANFIS-RSA"].fit(X.to_numpy(), y)
        path = cases.ffill().loc[: ahead.forecast["origin"].iloc[0]].tolist()
        for _ in range(HORIZON):
            path.append(model.predict([[path[-1 - lag] for lag in LAGS]])[0])
    by_kind = {kind: pd.concat(map(Split.scores, each)) for kind, each in splits.items()}
    runs = pd.concat(by_kind, names=["split"])
    scores = runs.groupby(["split", "model"], sort=False).median()
    return Outbreak(name, cases, splits, runs, scores, ahead, np.array(path[-HORIZON:]))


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


def add_forecasts(split: Split, model: ANFISForecaster, cases: pd.Series) -> None:
    """Forecast each test day from the day before: after one fit, and after a fit on every day."""
    forecaster = clone(model).set_params(horizon=1)
    panel = forecaster.prepare(cases)
    origins = cases.index[cases.index.get_indexer(split.y.index[split.tested]) - 1]

    forecaster.fit(panel.until(origins[0]))
    once = pd.concat(forecaster.predict(panel.until(origin)) for origin in origins)
    refitted = backtest(forecaster, cases, origins=origins).forecasts
    for name, forecasts in ((FITTED_ONCE, once), (REFITTED, refitted)):
        split.predicted[name] = forecasts.set_index("date")["forecast"]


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
