"""Compare models, or race solvers, on a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from anfiskit.comparison.leaderboard import compare
from anfiskit.comparison.racing import entrant, race
from anfiskit.comparison.results import Comparison
from anfiskit.comparison.rivals import Choices
from anfiskit.comparison.standings import Race
from anfiskit.display import Displayed
from anfiskit.errors import InputError
from anfiskit.model_selection.parallel import Progress
from anfiskit.workflows.preparation import prepare
from anfiskit.workflows.selection import Dataset, Selection


@dataclass(frozen=True, eq=False)
class CompareResult(Displayed):
    """A comparison of models, or a race between solvers, with an account of the table.

    Attributes
    ----------
    dataset : Dataset
    outcome : Comparison or Race
    model : estimator or None
        The best ANFIS, fitted on every training row, if it was asked for.
    """

    dataset: Dataset
    outcome: Comparison | Race
    model: BaseEstimator | None

    @property
    def comparison(self) -> Comparison | None:
        """The outcome, unless it is a race."""
        return self.outcome if isinstance(self.outcome, Comparison) else None

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row per model or solver, best first."""
        return self.outcome.summary if isinstance(self.outcome, Race) else self.outcome.leaderboard

    @property
    def choices(self) -> tuple[str, ...]:
        """What was inferred, in sentences."""
        return self.dataset.choices

    @property
    def notices(self) -> tuple[str, ...]:
        """What was repaired, set aside or doubted, in sentences."""
        return (*self.dataset.notices, *self.outcome.notices)


def compare_table(
    table: pd.DataFrame,
    selection: Selection,
    *,
    test: pd.DataFrame | None = None,
    models: Choices | None = None,
    settings: Mapping[str, object] | None = None,
    cv: int = 5,
    rank_by: str | None = None,
    solvers: str | Sequence[str] = (),
    runs: int = 10,
    keep_best: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> CompareResult:
    """Run `compare` on a table's chosen columns and rows or, given solvers, run `race`.

    Parameters
    ----------
    table : DataFrame
    selection : Selection
    test : DataFrame, optional
        Score on this table, and do not cross-validate.
    models, cv, rank_by, random_state, n_jobs, progress
        As in `compare`.
    settings : mapping, optional
        Keywords for the ANFIS estimator.
    solvers, runs
        As in `race`.
    keep_best : bool
        Also fit ANFIS on every training row, with the winning solver of a race.
    """
    if solvers and (models is not None or rank_by is not None):
        raise InputError("A race between solvers has no other models, and ranks by test error.")
    dataset = prepare(table, selection, test)
    best = dataset.estimator(settings, random_state)
    shared: dict[str, Any] = {"cv": cv, "test": dataset.test, "random_state": random_state}
    shared |= {"n_jobs": n_jobs, "progress": progress}
    outcome: Comparison | Race
    if solvers:
        outcome = race(dataset.training_cases, None, solvers, estimator=best, runs=runs, **shared)
        best = entrant(best, outcome.summary["solver"].iloc[0])
    else:
        shared |= {"models": models, "rank_by": rank_by}
        outcome = compare(
            dataset.cases, None, anfis=best, drop_duplicates=selection.drop_duplicates, **shared
        )
    model = dataset.fit(best) if keep_best else None
    return CompareResult(dataset, outcome, model)
