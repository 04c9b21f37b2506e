"""Forecast from past dates, as if each were the present, and score the results."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from anfiskit.arrays import Ints
from anfiskit.errors import AnfisWarning, DataWarning, InputError, count_of, first_few, suggest
from anfiskit.forecasting.accumulator import ScoreAccumulator
from anfiskit.forecasting.baselines import BASELINES, Forecaster, NaiveForecaster
from anfiskit.forecasting.forecaster import ANFISForecaster
from anfiskit.forecasting.general import hindsight_notice
from anfiskit.forecasting.origins import Archive, choose_origins, usual_delay
from anfiskit.forecasting.scorecard import Backtest
from anfiskit.forecasting.tasks import COLUMNS, LEVELS, Forecasts, Tasks, line_up_rivals
from anfiskit.model_selection.parallel import Progress
from anfiskit.notices import Notice, Option
from anfiskit.tables.frames import match_labels
from anfiskit.tables.series.panel import TooShortError
from anfiskit.tables.series.periods import WEEK, date_text
from anfiskit.tables.series.schema import SeriesChoice
from anfiskit.tables.series.tabulation import SeriesTable


def backtest(
    forecaster: Forecaster,
    data: Any,
    *,
    delay: int | None = None,
    origins: Any = None,
    start: Any = None,
    end: Any = None,
    step: int | None = None,
    rivals: Mapping[str, pd.DataFrame] | None = None,
    baseline: str = "flat",
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **choice: Any,
) -> Backtest:
    """Refit a forecaster at each of several past dates, and score it beside naive baselines.

    No forecast sees a value dated after its origin, or published after it was made. Every model is
    scored on the same tasks, against the latest version of the data.

    Parameters
    ----------
    forecaster : ANFISForecaster, or any `Forecaster`
        A copy is fitted at each origin.
    data, **choice
        As for `ANFISForecaster.fit`, or what `ANFISForecaster.read` gave. With `published`, the
        table has a row for each version of a value.
    delay : int, optional
        Forecasts are made this many days after the origin, and may use what is published by then.
        By default they are made on the day that the origin's own value is usually published.
    origins : int or list of dates, optional
        How many origins to spread evenly, or the origins themselves. The default is 30, over the
        later half of the data. With `published` it is one for each publication that held half of
        today's history, with `rivals` all of theirs, and with both those in common.
    start, end : date, optional
        The earliest and the latest origin.
    step : int, optional
        Take every so many origins: forward from `start`, or else back from the last.
    rivals : dict of str to DataFrame, optional
        Outside forecasts, by name, with the columns that `ANFISForecaster.predict` gives.
        `anfiskit.formats.forecasts.read_forecasts` reads them from hub files.
    baseline : str
        The model that relative scores divide by: "flat", "drift", "seasonal" or a rival.
    n_jobs : int, optional
        How many origins joblib works on at once. The results do not depend on it.
    progress : callable, optional
        Called with the origins done and their total.

    Examples
    --------
    >>> from anfiskit.datasets import simulate_outbreak
    >>> result = backtest(
    ...     ANFISForecaster(horizon=2, every="week"), simulate_outbreak(n_days=538),
    ...     series="region", origins=4,
    ... )
    >>> len(result.forecasts), sorted(result.scores["model"])
    (48, ['ANFIS', 'drift', 'flat'])
    """
    if not isinstance(forecaster, Forecaster):
        raise InputError("Give the forecaster first: backtest(ANFISForecaster(horizon=4), data).")
    reader = forecaster if isinstance(forecaster, ANFISForecaster) else ANFISForecaster()
    name = "ANFIS" if reader is forecaster else type(forecaster).__name__
    if taken := {name, *BASELINES} & set(rivals or {}):
        raise InputError(f"A rival cannot be called {first_few(sorted(taken))}. Rename it.")
    table = data if isinstance(data, SeriesTable) else reader.read(data, SeriesChoice(**choice))
    truth = table.panel
    archive = Archive(table, usual_delay(table) if delay is None else delay)
    tasks = Tasks(truth, forecaster.horizon)
    outside, notices = line_up_rivals(rivals or {}, tasks)
    if delay is None and archive.delay:
        template = "Each origin waited for its own value's publication, as with {option}."
        notices.append(Notice(template, kind="delay", option=Option("delay", archive.delay)))
    candidates = _candidates(archive, tasks, outside)
    if candidates is not None and not outside and start is None:
        candidates = archive.mature(candidates)
    positions = choose_origins(
        truth, tasks.horizon, candidates, origins=origins, start=start, end=end, step=step
    )
    baselines = BASELINES if 1 < truth.period.season < positions[0] else BASELINES[:-1]
    baseline = _find_baseline(baseline, [*baselines, *outside])

    models = {name: forecaster} | {kind: NaiveForecaster(tasks.horizon, kind) for kind in baselines}
    jobs = (
        delayed(_forecast_from)(origin, models, archive, tasks) for origin in truth.dates[positions]
    )
    scores, skipped, late = ScoreAccumulator(tasks), {}, []
    results = Parallel(n_jobs=n_jobs, return_as="generator")(jobs)
    for done, (origin, forecasts, was_late) in enumerate(results, start=1):
        if isinstance(forecasts, TooShortError):
            skipped[date_text(origin)] = forecasts
        else:
            scores.add(forecasts | outside)
            late += [date_text(origin)] * was_late
        if progress is not None:
            progress(done, len(positions))
    if not scores.own:
        cause = next(reversed(skipped.values()), "No task has both an outcome and every forecast.")
        raise TooShortError(f"There is no origin to score. {cause}")

    if skipped:
        notices.append(
            f"Skipped {count_of(len(skipped), 'origin')} with too little data: "
            f"{first_few(skipped, 3)}."
        )
    if late and table.published is not None:
        notices.append(
            Notice(
                f"At {count_of(len(late), 'origin')} ({first_few(late, 3)}) the origin's own "
                "values were not yet published, so the forecasts reached further.",
                kind="late_publication",
                changes_answer=True,
            )
        )
    general = reader is forecaster and truth.period == WEEK
    if general and (hindsight := hindsight_notice(truth.dates[positions[0]])):
        notices.append(hindsight)
    notices = [*truth.notices, *notices]
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return scores.result(
        baseline, tuple(notices), unequal=bool(outside) and table.published is None
    )


def _candidates(archive: Archive, tasks: Tasks, rivals: Mapping[str, Forecasts]) -> Ints | None:
    """Return the origins that publications and rivals offer, or None if any date will do."""
    publications = archive.publications()
    if not rivals:
        return publications
    theirs = np.unique(np.unravel_index(next(iter(rivals.values())).tasks, tasks.shape)[0])
    # Where the archive lacks a publication that rivals had, the contest would not be fair.
    both = theirs if publications is None else np.intersect1d(theirs, publications)
    return both if len(both) else theirs


def _find_baseline(wanted: str, models: list[str]) -> str:
    if found := match_labels(models, [wanted]):
        return str(found[wanted])
    if wanted.casefold() == "seasonal":
        raise InputError("The seasonal baseline needs a whole season before the first origin.")
    raise InputError(f"There is no model {wanted} to be the baseline: {suggest(wanted, models)}")


def _forecast_from(
    origin: Any, models: Mapping[str, Forecaster], archive: Archive, tasks: Tasks
) -> tuple[Any, dict[str, Forecasts] | TooShortError, bool]:
    """Return the origin, each model's lined-up forecasts, and whether all the data were late."""
    forecasts = {}
    try:
        with warnings.catch_warnings(action="ignore", category=AnfisWarning):
            panel = archive.at(origin)
            for name, model in models.items():
                own = clone(model, safe=False).fit(panel).predict(quantiles=LEVELS)
                point, quantiles = own["forecast"].to_numpy(), own[COLUMNS].to_numpy()
                forecasts[name] = Forecasts.of(tasks.number(own), point, quantiles)
                panel = panel.select(np.isin(panel.names, own["series"].unique()))
    except TooShortError as error:
        return origin, error, False
    return origin, forecasts, bool(np.isnan(panel.values[:, -1]).all())
