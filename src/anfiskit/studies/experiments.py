"""What the three experiments share: models tried on one split of the rows, and the result."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import count
from time import perf_counter
from typing import Any

import pandas as pd

from anfiskit import compare, metrics
from anfiskit.arrays import Bools
from anfiskit.errors import AnfisWarning

Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyResult:
    """What every study returns.

    Attributes
    ----------
    table : DataFrame
        Its main figures.
    as_published : bool
        Whether the data are the paper's, and not a user's.
    choices, notices, left_out : sequence of str
        What was inferred, what was repaired or set aside, and how to supply any missing file.
    """

    table: pd.DataFrame
    as_published: bool
    choices: Sequence[str]
    notices: Sequence[str]
    left_out: Sequence[str] = ()


class Split:
    """Models trained on the rows that are not `tested`, with what they `predicted` for every row.

    With `in_order`, the index is the time, and the models' own validation respects it.
    """

    def __init__(self, X: pd.DataFrame, y: pd.Series, tested: Bools, *, in_order: bool = False):
        self.X, self.y, self.tested = X, y, tested
        self.predicted = pd.DataFrame(index=y.index)
        self.models: dict[str, Any] = {}
        self.seconds: dict[str, float] = {}
        self._time = {"time": y.index[~tested]} if in_order else {}

    def fit(self, models: Mapping[str, Any]) -> None:
        """Try some estimators, by name."""
        for name, model in models.items():
            started = perf_counter()
            self.models[name] = model.fit(self.X[~self.tested], self.y[~self.tested], **self._time)
            self.predicted[name] = model.predict(self.X)
            self.seconds[name] = perf_counter() - started

    def fit_rivals(self, names: Mapping[str, str]) -> None:
        """Try some of the rivals of `compare`, which are keyed here by their names in a paper."""
        X, y, rivals = self.X[~self.tested], self.y[~self.tested], list(names.values())
        found = compare(X, y, test=(self.X, self.y), models=rivals, task="regression", **self._time)
        for name, rival in names.items():
            self.predicted[name] = found[rival].held_out.predicted
            self.seconds[name] = found[rival].seconds

    def scores(self) -> pd.DataFrame:
        """Score each model on the test rows. `paper_` scores divide by the prediction."""

        def score(predicted: pd.Series) -> dict[str, float]:
            test = self.y[self.tested], predicted[self.tested]
            return metrics.point_scores(*test) | {
                "paper_mape": metrics.mape(*test, relative_to="predicted"),
                "paper_rmsre": metrics.rmsre(*test, relative_to="predicted"),
                "training_rmse": metrics.rmse(self.y[~self.tested], predicted[~self.tested]),
            }

        scores = pd.DataFrame({name: score(own) for name, own in self.predicted.items()}).T
        return scores.assign(seconds=self.seconds).rename_axis("model")


def steps(progress: Progress | None, total: int) -> Callable[[], None]:
    """Return a function to call as each of so many parts is finished."""
    done = count(1)
    return lambda: progress(next(done), total) if progress else None


def quietly() -> AbstractContextManager[object]:
    """Silence warnings of leaks, gaps and clipping, which a paper's protocol is bound to draw."""
    return warnings.catch_warnings(action="ignore", category=AnfisWarning)
