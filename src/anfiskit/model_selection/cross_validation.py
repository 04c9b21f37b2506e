"""The fit-and-score loop of comparisons, races and structure searches."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

from anfiskit.arrays import Ints
from anfiskit.model_selection.parallel import Progress, parallel_map
from anfiskit.model_selection.splits import Split
from anfiskit.optimize import passing_interrupts


class Rows(Protocol):
    """A table with its target, and whatever else goes with each row."""

    def take(self, rows: Ints) -> Self:
        """Keep the rows at these positions."""


_Rows = TypeVar("_Rows", bound=Rows)
_Score = TypeVar("_Score")


class Job(NamedTuple):
    """A function from training rows to a fitted model, and the split to try it on.

    An error of a `tolerated` type is returned in the job's place, and the other jobs go on.
    """

    fit: Callable[[Any], Any]
    split: Split
    tolerated: tuple[type[Exception], ...] = ()


@dataclass(frozen=True)
class Scored(Generic[_Score]):
    """What one model scored on one split, and how long its fit and its scoring took."""

    score: _Score
    fit_seconds: float
    score_seconds: float


def fit_and_score(
    jobs: Iterable[Job],
    rows: _Rows,
    score: Callable[[Any, _Rows, _Rows], _Score],
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Scored[_Score] | Exception]:
    """Fit a model to the training rows of each job's split, and score it.

    `score` takes the model, its training rows and the test rows.
    """
    arguments = [(job, rows, score) for job in jobs]
    return parallel_map(_run, arguments, n_jobs=n_jobs, progress=progress)


def _run(
    job: Job, rows: _Rows, score: Callable[[Any, _Rows, _Rows], _Score]
) -> Scored[_Score] | Exception:
    from joblib import parallel_config

    training, test = map(rows.take, job.split)
    with (
        passing_interrupts(),
        # Held-out rows are expected to lie beyond the training range, or to hold a new level.
        warnings.catch_warnings(action="ignore"),
        parallel_config(backend="threading"),  # a job sends no tasks of its own to a cluster
    ):
        try:
            started = perf_counter()
            model = job.fit(training)
            fitted = perf_counter()
            return Scored(score(model, training, test), fitted - started, perf_counter() - fitted)
        except job.tolerated as error:
            return error
