"""The fit-and-score loop of comparisons, races and structure searches."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from anfiskit.model_selection.parallel import Progress, parallel_map
from anfiskit.model_selection.splits import Split
from anfiskit.optimize import passing_interrupts

_Score = TypeVar("_Score")


def fit_and_score(
    trial: Callable[[Any, Any, Any], _Score],
    jobs: Iterable[tuple[Any, Split]],
    rows: Any,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[_Score]:
    """Call ``trial(model, training, test)`` for each model and split. `rows.take` splits them."""
    arguments = [(trial, model, rows, split) for model, split in jobs]
    return parallel_map(_run, arguments, n_jobs=n_jobs, progress=progress)


def _run(trial: Callable[[Any, Any, Any], _Score], model: Any, rows: Any, split: Split) -> _Score:
    from joblib import parallel_config

    with (
        passing_interrupts(),
        # Held-out rows are expected to lie beyond the training range, or to hold a new level.
        warnings.catch_warnings(action="ignore"),
        parallel_config(backend="threading"),  # a job sends no tasks of its own to a cluster
    ):
        return trial(model, *map(rows.take, split))
