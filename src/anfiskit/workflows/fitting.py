"""Fit a model to a table, and measure it on rows that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
from sklearn.base import BaseEstimator, clone

from anfiskit.arrays import Floats
from anfiskit.comparison.held_out import HeldOut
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
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import find_columns
from anfiskit.validation.cohorts import profile
from anfiskit.validation.findings import describe, scarcity
from anfiskit.validation.performance import Performance
from anfiskit.validation.thresholds import check_choice, choose_threshold, require_storable
from anfiskit.workflows.models import Model
from anfiskit.workflows.preparation import prepare, tidy
from anfiskit.workflows.selection import Dataset, Selection
from anfiskit.workflows.summary import ModelSummary, summarize
from anfiskit.workflows.training import estimator_for, fit_on_all
from anfiskit.workflows.tuning import changes, with_input_names
from anfiskit.workflows.validating import Validation, validate_rows

STARTING_RULES = "starting rules"
# One fold of a table this long holds out 10,000 rows, which settles the error well enough.
ONE_FOLD_ROWS = 50_000
_GUESSES = {"mean": "a guess", "majority class": "a guess", "last value": "the last value"}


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
    performance : Performance
        The measures of ANFIS with intervals, by subgroup and by threshold: on all the held-out
        rows or, with a test table, the `Validation` of the model on that.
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
    performance: Performance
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
        if isinstance(self.performance, Validation) and not self.dataset.lags:
            return self.performance.beats_baseline
        gap = self.validation.gap(ANFIS, self.baseline)
        return gap.difference < 0 and gap.p_value / 2 < SIGNIFICANCE  # a one-sided question

    @property
    def findings(self) -> list[str]:
        """How the model did, in sentences."""
        rows = "rows that it had not seen" if self.dataset.test is None else "the test table"
        guess = _GUESSES[self.baseline]
        return describe(self.performance, rows, self.beats_baseline, guess, notices=self.notices)

    @property
    def profile(self) -> pd.DataFrame:
        """Each input's typical value and gaps: in training, and in any test table."""
        if isinstance(self.performance, Validation):
            return self.performance.differences
        return profile(self.model.schema_)

    @property
    def notices(self) -> tuple[str, ...]:
        """What was repaired, set aside or doubted, in sentences."""
        tested = self.performance
        doubts = list(tested.notices if isinstance(tested, Validation) else scarcity(tested))
        if not self.beats_baseline:
            text = f"The model does not beat {_GUESSES[self.baseline]} by more than chance."
            doubts.append(Notice(text, kind="no_skill", changes_answer=True))
        return (*self.dataset.notices, *self.validation.notices, *doubts)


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
    check_choice(threshold, sensitivity, is_risk=True)
    if threshold is not None or sensitivity is not None:
        require_storable(dataset.cases.classes)
    subgroups = _subgroup_columns(table if test is None else test, by, dataset, selection)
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
    compare = partial(
        compare_cases,
        dataset.cases,
        anfis=estimator,
        cv=cv,
        drop_duplicates=selection.drop_duplicates,
        max_folds=1 if len(dataset.cases) > ONE_FOLD_ROWS else None,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    validation = compare(
        models=models,
        test=dataset.test,
        seek_leaks=dataset.lags is None,
        progress=lambda done, total: report(done, total + 1),  # the final fit is to come
    )
    if ANFIS in validation.skipped:
        raise InputError(f"The model could not be fitted: {validation.skipped[ANFIS]}")
    fitted = fit_on_all(estimator, dataset, selection)
    model = getattr(fitted, "best_estimator_", fitted)
    held_out, choices = validation[ANFIS].held_out, list(dataset.choices)
    if sensitivity is not None:
        own = held_out if test is None else compare(models=ANFIS, seek_leaks=False).best.held_out
        threshold, chosen = choose_threshold(own, None, sensitivity)
        choices += chosen
    if threshold is not None:
        model.set_params(threshold=threshold)
    summary = summarize(model, dataset.cases.X, dataset.cases.labels)
    n_fits = 1 + len(models) * len(validation[ANFIS].fold_scores)
    report(n_fits, n_fits)
    return FitResult(
        model=model,
        dataset=dataset,
        validation=validation,
        performance=_performance(Model.of(model), dataset, held_out, subgroups),
        baseline=baseline if isinstance(baseline, str) else baseline.name,
        summary=summary,
        start=None if start is None else model.start_,
        structure=getattr(fitted, "best_params_", None),
        choices=tuple(choices),
    )


def _subgroup_columns(
    table: pd.DataFrame, by: Sequence[str], dataset: Dataset, selection: Selection
) -> dict[str, pd.Series]:
    """Take the columns that make subgroups, for the rows that may be tested."""
    if not by:
        return {}
    whole = tidy(table, "")
    rows = dataset.index if dataset.test_index is None else dataset.test_index
    if dataset.test is None and selection.drop_duplicates:
        rows = rows[dataset.cases.first_rows()]
    return {str(name): whole[name].loc[rows] for name in find_columns(whole, by)}


def _performance(
    model: Model, dataset: Dataset, held_out: HeldOut, by: dict[str, pd.Series]
) -> Performance:
    """Validate the model on the test table, or else measure its held-out predictions."""
    if dataset.test is not None:
        (X, y), positive = dataset.test, dataset.cases.positive_label
        matrix = model.schema.read(X)
        return validate_rows(model, matrix, y, by=by, groups=dataset.test_groups, positive=positive)
    threshold, _ = choose_threshold(held_out, model.threshold, None)
    tested = {name: column.iloc[held_out.rows] for name, column in by.items()}
    return Performance(held_out, dataset.target, tested, threshold)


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
