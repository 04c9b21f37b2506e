"""Fit a model to a table, and measure it on rows that it has not seen."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
from sklearn.base import BaseEstimator, clone

from anfiskit.arrays import Floats
from anfiskit.comparison.builders import Training
from anfiskit.comparison.leaderboard import compare
from anfiskit.comparison.results import Comparison
from anfiskit.comparison.rivals import ANFIS, Choice, LastValue, Rival
from anfiskit.display import Displayed
from anfiskit.errors import DataWarning, InputError
from anfiskit.estimators.search import StructureSearch
from anfiskit.fuzzy.rows import as_matrix
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import allowing_gaps, with_mean_memberships
from anfiskit.model_selection.parallel import Progress
from anfiskit.model_selection.significance import SIGNIFICANCE
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import find_columns
from anfiskit.validation.cohorts import profile
from anfiskit.validation.findings import describe
from anfiskit.validation.performance import Validation, members_of
from anfiskit.validation.thresholds import check_choice, choose_threshold
from anfiskit.workflows.preparation import prepare, tidy
from anfiskit.workflows.selection import Dataset, Selection
from anfiskit.workflows.summary import ModelSummary, summarize
from anfiskit.workflows.tuning import changes, with_input_names
from anfiskit.workflows.validating import validate

STARTING_RULES = "starting rules"
# One fold of a table this long holds out 10,000 rows, which settles the error well enough.
ONE_FOLD_ROWS = 50_000
LAST_VALUE = "last value"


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
    performance : Validation
        The measures of ANFIS with intervals, on all the held-out rows or on the test table.
    baseline : {"mean", "majority class", "last value"}
    summary : ModelSummary
        The rules and inputs, set against the training rows.
    start : FuzzySystem or None
        The rules that were tuned, as they stood before training.
    structure : dict or None
        What a structure search chose.
    choices : tuple of str
        What was inferred, in sentences.
    """

    model: BaseEstimator
    dataset: Dataset
    validation: Comparison
    performance: Validation
    baseline: str
    summary: ModelSummary
    start: FuzzySystem | None
    structure: dict[str, object] | None
    choices: tuple[str, ...]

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
        """Whether the error is below the baseline's by more than chance.

        On a test table, the baseline is that table's own rate or mean.
        """
        if self.dataset.test is not None and not self.dataset.lags:
            return self.performance.beats_baseline
        gap = self.validation.gap(ANFIS, self.baseline)
        return gap.difference < 0 and gap.p_value / 2 < SIGNIFICANCE  # a one-sided question

    @property
    def findings(self) -> list[str]:
        """How the model did, in sentences."""
        rows = "rows that it had not seen" if self.dataset.test is None else "the test table"
        return describe(self.performance, rows, self.beats_baseline, self._guess)

    @property
    def notices(self) -> tuple[str, ...]:
        """What was repaired, set aside or doubted, in sentences."""
        notices = [*self.dataset.notices, *self.validation.notices, *self.performance.notices]
        if not self.beats_baseline:
            text = f"The model does not beat {self._guess} by more than chance."
            notices.append(Notice(text, kind="no_skill", changes_answer=True))
        return tuple(notices)

    @property
    def _guess(self) -> str:
        return "the last value" if self.baseline == LAST_VALUE else "a guess"


def fit_table(
    table: pd.DataFrame,
    selection: Selection,
    *,
    test: pd.DataFrame | None = None,
    settings: Mapping[str, object] | None = None,
    start: FuzzySystem | None = None,
    search: str | None = None,
    by: Sequence[str] = (),
    threshold: float | None = None,
    sensitivity: float | None = None,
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
    by : sequence of str
        Columns whose subgroups are measured too.
    threshold : float, optional
        Store this in the classifier, which then predicts its positive class from that risk up.
    sensitivity : float, optional
        Store the highest threshold that finds this share of the events, in cross-validation on
        the training rows. A test table has no say in it.
    cv : int
        The number of folds. Past 50,000 rows only one of them is run.
    random_state : int
    n_jobs : int, optional
    progress : callable, optional
        Called with the fits done and their total. Raise from it to cancel.
    """
    if start is not None and search is not None:
        raise InputError(
            "Starting rules fix the structure, so give {start} or {search}, not both.",
            start=Option("start"),
            search=Option("search"),
        )
    if by:  # labels may repeat, as in stacked tables, so the rows are numbered to be found again
        table, test = tidy(table, ""), None if test is None else tidy(test, "the test table")
    dataset = prepare(table, selection, test, start=start)
    cases = dataset.cases
    check_choice(threshold, sensitivity, is_risk=True, can_keep=len(cases.classes) == 2)
    scored, rows = (table, dataset.index) if test is None else (test, dataset.test_index)
    subgroups = [scored[name].loc[rows] for name in find_columns(scored, by)] if by else []
    estimator = dataset.estimator(settings, random_state)
    baseline = "majority class" if cases.classes else "mean"
    models: list[Choice] = [ANFIS, baseline, "logistic regression" if cases.classes else "ridge"]
    if lags := dataset.lags:
        baseline, latest = LAST_VALUE, lags.names[lags.steps.index(min(lags.steps))]
        models[1] = Rival.of(baseline, LastValue(latest))
    if start is not None:
        estimator.set_params(partition=with_input_names(start, dataset.inputs))
        models.append(Rival(STARTING_RULES, partial(_untuned, estimator), takes="table"))
    if search is not None:
        grid = estimator.set_params(partition="grid")
        estimator = StructureSearch(grid, optimizer=search, random_state=random_state)

    report = progress or (lambda done, total: None)
    shared = {"anfis": estimator, "drop_duplicates": selection.drop_duplicates, "n_jobs": n_jobs}
    run = partial(compare, cases, None, **shared)
    if test is None or sensitivity is not None:
        folds = dataset.training_cases.folds(cv, random_state)
        run = partial(run, cv=folds.last(1) if len(cases) > ONE_FOLD_ROWS else folds)
    # The final fit is still to come.
    validation = run(
        models=models, test=dataset.test, progress=lambda done, total: report(done, total + 1)
    )
    if ANFIS in validation.skipped:
        raise InputError(f"The model could not be fitted: {validation.skipped[ANFIS]}")
    fitted = dataset.fit(estimator)
    model = getattr(fitted, "best_estimator_", fitted)
    held_out, chosen = validation[ANFIS].held_out, list[str]()
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # they are in the result
        if sensitivity is not None:
            own = held_out if test is None else run(models=ANFIS).best.held_out
            threshold, chosen = choose_threshold(own, None, sensitivity)
        if threshold is not None:
            model.set_params(threshold=threshold)
        if dataset.test is not None:
            groups, positive = dataset.test_groups, cases.positive_label
            performance = validate(
                model, *dataset.test, by=subgroups, groups=groups, positive=positive
            )
        else:
            performance = Validation(
                system=model.system_,
                target=dataset.target,
                held_out=held_out,
                units=validation.units,
                members=members_of(subgroups, held_out.rows),
                differences=pd.DataFrame(profile(model.schema_)),
                threshold=choose_threshold(held_out, getattr(model, "threshold", None), None)[0],
            )
    summary = summarize(model, cases.X, cases.labels)
    n_fits = 1 + len(models) * len(validation[ANFIS].fold_scores)
    report(n_fits, n_fits)
    return FitResult(
        model=model,
        dataset=dataset,
        validation=validation,
        performance=performance,
        baseline=baseline,
        summary=summary,
        start=None if start is None else model.start_,
        structure=getattr(fitted, "best_params_", None),
        choices=(*dataset.choices, *chosen),
    )


def _untuned(estimator: BaseEstimator, training: Training) -> BaseEstimator:
    """Keep the starting rules, but count a missing input as typical, as tuning does."""
    start = estimator.partition
    columns = as_matrix(training.cases.X, start.inputs).T
    inputs = map(with_mean_memberships, map(allowing_gaps, start.inputs), columns)
    return clone(estimator).set_params(partition=replace(start, inputs=tuple(inputs)), max_iter=0)
