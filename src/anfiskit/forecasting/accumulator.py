"""Score a backtest origin by origin, so that only the model's own quantiles need be kept."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.forecasting.scorecard import INTERVALS, Backtest
from anfiskit.forecasting.scoring import covers, score_parts
from anfiskit.forecasting.tasks import COLUMNS, LEVELS, MEDIAN, Forecasts, Tasks, common_levels

_KEPT = sorted(end for ends in INTERVALS.values() for end in ends)
# The ends of each central interval, narrowest first.
_LOWER, _UPPER = slice(MEDIAN - 1, None, -1), slice(MEDIAN + 1, None)


class ScoreAccumulator:
    """The scores so far, on the tasks that every model shares."""

    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self.own: list[Forecasts] = []
        self.scores: defaultdict[str, list[dict[str, Floats]]] = defaultdict(list)
        self.hits: defaultdict[str, list[Floats]] = defaultdict(list)

    def add(self, models: Mapping[str, Forecasts]) -> None:
        """Score the forecasts from one origin."""
        shared = reduce(np.intersect1d, (forecasts.tasks for forecasts in models.values()))
        if not len(shared):
            return
        actual, levels = self.tasks.actual(shared), common_levels(models.values())
        self.own.append(next(iter(models.values())).take(shared))
        for model, every in models.items():
            forecasts = every.take(shared)
            point, quantiles = forecasts.point, forecasts.quantiles
            scored = quantiles[:, levels] if forecasts.levels.any() else point[:, None]
            self.scores[model].append(
                {"forecast": point}
                | {name: quantiles[:, COLUMNS.index(name)].copy() for name in _KEPT}
                | score_parts(actual, point, scored, LEVELS[levels])
            )
            hits = covers(actual[:, None], quantiles[:, _LOWER], quantiles[:, _UPPER])
            self.hits[model].append(hits.astype(np.float16))  # 0, 1 or NaN

    def result(self, baseline: str, notices: tuple[str, ...], *, unequal: bool) -> Backtest:
        """Lay out all that was scored."""
        tasks = self.tasks.describe(np.concatenate([own.tasks for own in self.own]))
        values = np.vstack([np.column_stack([own.point, own.quantiles]) for own in self.own])
        scores = {
            model: tasks.assign(
                **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            )
            for model, parts in self.scores.items()
        }
        nominal = (LEVELS[_UPPER] - LEVELS[_LOWER]).round(2)
        total = self.tasks.truth.total if tasks["series"].nunique() > 1 else None
        pooled = (tasks["series"] != total).to_numpy()
        calibration = {
            model: pd.DataFrame(
                {"nominal": nominal, "coverage": np.vstack(hits)[pooled].mean(axis=0, dtype=float)}
            ).dropna()
            for model, hits in self.hits.items()
        }
        return Backtest(
            forecasts=tasks.join(pd.DataFrame(values, columns=["forecast", *COLUMNS])),
            tasks=_stacked(scores),
            calibration=_stacked(calibration),
            history=self.tasks.truth.to_frame(),
            baseline=baseline,
            period=self.tasks.truth.period,
            notices=notices,
            total=total,
            unequal=unequal,
        )


def _stacked(by_model: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(by_model, names=["model"]).reset_index("model").reset_index(drop=True)
