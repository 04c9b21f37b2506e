"""Forecast from past dates, as if each were the present, and score the results."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import AnfisWarning, DataWarning, InputError, count_of, first_few, suggest
from anfiskit.forecasting.baselines import BASELINES, Forecaster, naive_quantiles
from anfiskit.forecasting.forecaster import ANFISForecaster
from anfiskit.forecasting.general import LEARNED_UNTIL
from anfiskit.forecasting.origins import Archive, choose_origins
from anfiskit.forecasting.scorecard import INTERVALS, Backtest
from anfiskit.forecasting.scoring import covers, score_parts
from anfiskit.forecasting.tasks import COLUMNS, LEVELS, Tasks, line_up_rivals
from anfiskit.model_selection.parallel import Progress, parallel_map
from anfiskit.notices import Notice, Option
from anfiskit.tables.frames import match_labels
from anfiskit.tables.series.panel import TooShortError
from anfiskit.tables.series.periods import WEEK, date_text
from anfiskit.tables.series.schema import SeriesChoice
from anfiskit.tables.series.tabulation import SeriesTable

_KEPT = ["forecast", *sorted(end for ends in INTERVALS.values() for end in ends)]
# The ends of each central interval among the levels, narrowest first.
_LOWER, _UPPER = slice(len(LEVELS) // 2 - 1, None, -1), slice(len(LEVELS) // 2 + 1, None)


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
    truth, archive = table.panel, Archive(table, delay)
    tasks = Tasks(truth, forecaster.horizon)
    outside, levels, notices = line_up_rivals(rivals or {}, tasks)
    if delay is None and archive.delay:
        template = "Each origin waited for its own value's publication, as with {option}."
        notices.append(Notice(template, kind="delay", option=Option("delay", archive.delay)))
    theirs = (np.unique(tasks.locate(rival.index)[0]) for rival in outside.values())
    offered = archive.offered(next(theirs, None))
    if offered is not None and not outside and start is None:
        offered = archive.mature(offered)
    positions = choose_origins(
        truth, tasks.horizon, offered, origins=origins, start=start, end=end, step=step
    )
    baselines = BASELINES if 1 < truth.period.season < positions[0] else BASELINES[:-1]
    baseline = _find_baseline(baseline, [*baselines, *outside])

    contest = _Contest(name, forecaster, baselines, outside, archive, tasks, levels)
    jobs = [(position,) for position in positions]
    results = parallel_map(contest.score, jobs, n_jobs=n_jobs, progress=progress)
    by_date = dict(zip(map(date_text, truth.dates[positions]), results, strict=True))
    skipped = {date: why for date, why in by_date.items() if isinstance(why, TooShortError)}
    rounds = {date: scored for date, scored in by_date.items() if isinstance(scored, _Round)}
    if not any(len(scored.tasks) for scored in rounds.values()):
        cause = next(reversed(skipped.values()), "No task has both an outcome and every forecast.")
        raise TooShortError(f"There is no origin to score. {cause}")

    if skipped:
        notices.append(
            f"Skipped {count_of(len(skipped), 'origin')} with too little data: "
            f"{first_few(skipped, 3)}."
        )
    if table.published is not None and (late := [date for date in rounds if rounds[date].late]):
        text = (
            f"At {count_of(len(late), 'origin')} ({first_few(late, 3)}) the origin's own values "
            "were not yet published, so the forecasts reached further."
        )
        notices.append(Notice(text, kind="late_publication", changes_answer=True))
    if reader is forecaster and truth.period == WEEK and truth.dates[positions[0]] < LEARNED_UNTIL:
        text = (
            f"The general rules were learned from outbreaks up to {LEARNED_UNTIL:%B %Y}, so scores "
            "from earlier origins may flatter them."
        )
        notices.append(Notice(text, kind="hindsight"))
    notices = [*truth.notices, *notices]
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return contest.result(list(rounds.values()), baseline, tuple(notices))


def _find_baseline(wanted: str, models: list[str]) -> str:
    if found := match_labels(models, [wanted]):
        return str(found[wanted])
    if wanted.casefold() == "seasonal":
        raise InputError("The seasonal baseline needs a whole season before the first origin.")
    raise InputError(f"There is no model {wanted} to be the baseline: {suggest(wanted, models)}")


class _Round(NamedTuple):
    """What is kept of one origin. Every model's quantiles would take too much memory."""

    tasks: Ints
    own: Floats  # the forecaster's COLUMNS
    scores: dict[str, Floats]  # each shaped (models, tasks)
    hits: Floats  # (models, tasks, intervals): 0, 1 or NaN
    late: bool  # whether no value of the origin's own date was out


@dataclass(frozen=True, eq=False)
class _Contest:
    """The models of a backtest, with the tasks and the levels on which they are scored."""

    name: str
    forecaster: Forecaster
    baselines: Sequence[str]
    rivals: Mapping[str, pd.DataFrame]
    archive: Archive
    tasks: Tasks
    levels: Bools

    def score(self, origin: int) -> _Round | TooShortError:
        """Forecast from an origin, and score the tasks that every model has."""
        try:
            with warnings.catch_warnings(action="ignore", category=AnfisWarning):
                panel = self.archive.at(origin)
                forecasts = clone(self.forecaster, safe=False).fit(panel).predict(quantiles=LEVELS)
        except TooShortError as error:
            return error
        own, truth = self.tasks.line_up(self.name, forecasts), self.tasks.truth
        forecast = np.isin(panel.names, forecasts["series"].unique())
        panel = panel.select(forecast & np.isfinite(panel.values).any(axis=1))
        rows = pd.Index(panel.names).get_indexer(truth.names)
        start, series, _ = self.tasks.locate(own.index)
        shared = np.sort(own.index[(start == origin) & (rows[series] >= 0)])
        for rival in self.rivals.values():
            shared = shared[rival.index.get_indexer(shared) >= 0]
        _, series, step = self.tasks.locate(shared)

        tables = [own.loc[shared].to_numpy()]
        for kind in self.baselines:
            naive = naive_quantiles(panel, kind, self.tasks.horizon, np.r_[0.5, LEVELS])
            tables.append(naive[rows[series], step])
        values = np.array(tables + [rival.loc[shared].to_numpy() for rival in self.rivals.values()])
        actual, quantiles = truth.values[series, origin + step + 1], values[..., 1:]
        scored = np.where(np.isnan(quantiles), values[..., :1], quantiles)[..., self.levels]
        scores = {name: values[..., COLUMNS.index(name)].copy() for name in _KEPT}
        scores |= score_parts(actual, values[..., 0], scored, LEVELS[self.levels])
        hits = covers(actual[:, None], quantiles[..., _LOWER], quantiles[..., _UPPER])
        late = bool(np.isnan(panel.values[:, -1]).all())
        return _Round(shared, tables[0], scores, hits.astype(np.float16), late)

    def result(self, rounds: list[_Round], baseline: str, notices: tuple[str, ...]) -> Backtest:
        """Lay out all that was scored."""
        truth, models = self.tasks.truth, [self.name, *self.baselines, *self.rivals]
        numbers, own, scores, hits, _ = zip(*rounds, strict=True)
        tasks = self.tasks.describe(np.concatenate(numbers))
        every = pd.concat([tasks] * len(models), ignore_index=True)
        every.insert(0, "model", pd.Index(models).repeat(len(tasks)))
        for name in scores[0]:
            every[name] = np.hstack([part[name] for part in scores]).ravel()
        total = truth.total if tasks["series"].nunique() > 1 else None
        coverage = np.hstack(hits)[:, tasks["series"] != total].mean(axis=1, dtype=float)
        nominal = (LEVELS[_UPPER] - LEVELS[_LOWER]).round(2)
        places = pd.MultiIndex.from_product([models, nominal], names=["model", "nominal"])
        return Backtest(
            forecasts=tasks.join(pd.DataFrame(np.vstack(own), columns=COLUMNS)),
            tasks=every,
            calibration=pd.Series(coverage.ravel(), places, name="coverage").dropna().reset_index(),
            history=truth.to_frame(),
            baseline=baseline,
            period=truth.period,
            notices=notices,
            total=total,
            unequal=bool(self.rivals) and self.archive.table.published is None,
        )
