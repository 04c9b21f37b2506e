"""Fit a model to a table, and measure it on rows that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd
from sklearn.base import BaseEstimator, clone

from anfiskit.arrays import Floats
from anfiskit.comparison.leaderboard import compare_cases
from anfiskit.comparison.results import Comparison
from anfiskit.comparison.rivals import ANFIS, Choice, Rival, last_value
from anfiskit.display import Displayed
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.estimators.search import StructureSearch
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import allowing_gaps
from anfiskit.model_selection.parallel import Progress
from anfiskit.model_selection.significance import SIGNIFICANCE
from anfiskit.notices import Option
from anfiskit.workflows.preparation import prepare
from anfiskit.workflows.selection import Dataset, Selection
from anfiskit.workflows.summary import ModelSummary, summarize
from anfiskit.workflows.training import estimator_for, fit_on_all
from anfiskit.workflows.tuning import changes, with_input_names

STARTING_RULES = "starting rules"
# One fold of a table this long holds out 10,000 rows, which settles the error well enough.
ONE_FOLD_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class FitResult(Displayed):
    """A fitted model, with all that a report on it needs.

    Attributes
    ----------
    model : ANFISRegressor or ANFISClassifier
        Fitted on every training row. This is what to save.
    dataset : Dataset
    validation : Comparison
        Held-out scores of "ANFIS", the baseline, a linear model and any "starting rules".
    baseline : {"mean", "majority class", "last value"}
    summary : ModelSummary
        The rules and inputs, set against the training rows.
    start : FuzzySystem or None
        The rules that were tuned, as they stood before training.
    structure : dict or None
        What a structure search chose.
    """

    model: BaseEstimator
    dataset: Dataset
    validation: Comparison
    baseline: str
    summary: ModelSummary
    start: FuzzySystem | None
    structure: dict[str, object] | None

    @property
    def system(self) -> FuzzySystem:
        """The fitted rules."""
        system: FuzzySystem = self.model.system_
        return system

    @property
    def history(self) -> dict[str, Floats]:
        """The errors during training."""
        return dict(self.model.history_)

    @property
    def changes(self) -> pd.DataFrame:
        """What tuning moved: `variable`, `term`, `parameter`, `before` and `after`."""
        return changes(self.start, self.system)

    @property
    def beats_baseline(self) -> bool:
        """Whether the held-out RMSE or log loss is below the baseline's by more than chance."""
        gap = self.validation.gap(ANFIS, self.baseline)
        return gap.difference < 0 and gap.p_value / 2 < SIGNIFICANCE  # a one-sided question

    @property
    def choices(self) -> tuple[str, ...]:
        """What was inferred, in sentences."""
        return self.dataset.choices

    @property
    def notices(self) -> tuple[str, ...]:
        """What was repaired, set aside or doubted, in sentences."""
        return (*self.dataset.notices, *self.validation.notices)


def fit_table(
    table: pd.DataFrame,
    selection: Selection,
    *,
    test: pd.DataFrame | None = None,
    settings: Mapping[str, object] | None = None,
    start: FuzzySystem | None = None,
    search: str | None = None,
    cv: int = 5,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> FitResult:
    """Fit a regressor or a classifier to a table, and validate it beside simple models.

    The whole procedure, any search included, is repeated in each fold, so the scores are those of
    rows that had no say in it.

    Parameters
    ----------
    table : DataFrame
    selection : Selection
    test : DataFrame, optional
        Score on this table, and do not cross-validate.
    settings : mapping, optional
        Keywords for the estimator.
    start : FuzzySystem, optional
        Tune these rules. Their inputs are found by name, or in order from `selection.inputs`.
    search : str, optional
        An optimiser's name: search with it for each input's number of terms in a grid.
    cv : int
        The number of folds. Past 50,000 rows only one of them is run.
    random_state : int
    n_jobs : int, optional
    progress : callable, optional
        Called with the fits done and their total. Raise from it to cancel.

    Returns
    -------
    FitResult
    """
    if start is not None and search is not None:
        raise InputError(
            "Starting rules fix the structure, so give {start} or {search}, not both.",
            start=Option("start"),
            search=Option("search"),
        )
    dataset = prepare(table, selection, test, start=start)
    estimator = estimator_for(dataset, settings, random_state)
    baseline = _baseline(dataset)
    models: list[Choice] = [
        ANFIS,
        baseline,
        "logistic regression" if dataset.cases.classes else "ridge",
    ]
    if start is not None:
        start = _fitted_to(start, dataset)
        estimator.set_params(partition=start)
        # Tuned rules answer rows with gaps, so it is fair that these do.
        lenient = replace(start, inputs=tuple(map(allowing_gaps, start.inputs)))
        untuned = clone(estimator).set_params(partition=lenient, max_iter=0)
        models.append((STARTING_RULES, untuned))
    if search is not None:
        grid = estimator.set_params(partition="grid")
        estimator = StructureSearch(grid, optimizer=search, random_state=random_state)

    report = progress or (lambda done, total: None)
    validation = compare_cases(
        dataset.cases,
        models=models,
        anfis=estimator,
        cv=cv,
        test=dataset.test,
        drop_duplicates=selection.drop_duplicates,
        seek_leaks=dataset.lags is None,
        max_folds=1 if len(dataset.cases) > ONE_FOLD_ROWS else None,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=lambda done, total: report(done, total + 1),  # the final fit is to come
    )
    if ANFIS in validation.skipped:
        raise InputError(f"The model could not be fitted: {validation.skipped[ANFIS]}")
    fitted = fit_on_all(estimator, dataset, selection)
    model = getattr(fitted, "best_estimator_", fitted)
    summary = summarize(model, dataset.cases.X, dataset.cases.labels)
    n_fits = 1 + len(models) * len(validation[ANFIS].fold_scores)
    report(n_fits, n_fits)
    return FitResult(
        model=model,
        dataset=dataset,
        validation=validation,
        baseline=baseline if isinstance(baseline, str) else baseline.name,
        summary=summary,
        start=None if start is None else model.start_,
        structure=getattr(fitted, "best_params_", None),
    )


def _baseline(dataset: Dataset) -> str | Rival:
    if dataset.lags:
        steps = dataset.lags.steps
        return last_value(dataset.lags.names[steps.index(min(steps))])
    return "majority class" if dataset.cases.classes else "mean"


def _fitted_to(start: FuzzySystem, dataset: Dataset) -> FuzzySystem:
    if len(start.inputs) != len(dataset.inputs):
        raise InputError(
            f"The starting rules take {count_of(len(start.inputs), 'input')}, but the lags make "
            f"{len(dataset.inputs)}: {first_few(dataset.inputs)}."
        )
    return with_input_names(start, dataset.inputs)
