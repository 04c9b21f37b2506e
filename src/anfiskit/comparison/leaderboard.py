"""Run ANFIS and its rivals on the same folds, and rank them."""

import math
import warnings
from collections.abc import Hashable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from anfiskit import estimators
from anfiskit.comparison.cases import Cases, Task
from anfiskit.comparison.held_out import HeldOut
from anfiskit.comparison.leaks import copied_rows, find_leaks
from anfiskit.comparison.results import Comparison, Duplicates, Entry
from anfiskit.comparison.rivals import ANFIS, Choices, Rival, choose_rivals
from anfiskit.comparison.trials import FittedRival, Trial
from anfiskit.errors import DataWarning, InputError, count_of, first_few, suggest
from anfiskit.model_selection.cross_validation import fit_and_score
from anfiskit.model_selection.parallel import Progress
from anfiskit.model_selection.splits import CV, Folds, units_of

CLASS_RATES = ("sensitivity", "specificity", "precision", "f1")
# Ratios whose divisor may be tiny or zero in one fold, so that their mean over folds misleads.
POOLED = ("r2", *CLASS_RATES)
# The first of each ranks the models by default.
SCORES = {
    "regression": ("rmse", "mae", "mape", "rmsre", "r2"),
    "classification": ("log_loss", "auc", "accuracy", *CLASS_RATES),
}
LOWER_IS_BETTER = frozenset({"rmse", "mae", "mape", "rmsre", "log_loss"})
# Sampling bounds a slow rival's training, but it must still measure every row against that sample.
MAX_ROWS_FOR_SLOW_RIVALS = 100_000
# With fewer test rows of a class, each one moves its sensitivity by more than 20 points.
FEWEST_TESTED = 5


def compare(
    X: ArrayLike | Cases,
    y: ArrayLike | None,
    *,
    models: Choices | None = None,
    anfis: BaseEstimator | None = None,
    task: Task = "auto",
    positive: Hashable | None = None,
    cv: CV = 5,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    drop_duplicates: bool = False,
    rank_by: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Score ANFIS and the usual models on the same held-out rows.

    Imputation, scaling, encoding and tuning see only each fold's training rows. A slow rival
    trains on a fixed sample of a large table, and a model that fails is left out; both are said.
    An input that nearly gives the target alone, or a near-perfect score, draws a `DataWarning`.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_inputs)
        Text, yes/no columns and missing values need no preparation.
    y : array-like of shape (n_rows,)
        None if `X` is a prepared table's `Cases`, which has its own target, groups and time.
    models : list or dict, optional
        Names such as "ridge", the families "all", "presets", "trees", "knns" and "svms",
        scikit-learn estimators, and (name, estimator) pairs. A `Pipeline` or one of anfiskit's
        estimators gets the table as it is, and any other gets it imputed, scaled and encoded.
    anfis : estimator, optional
        What runs under the name "ANFIS", in place of the default regressor or classifier.
    task : {"auto", "regression", "classification"}
        "auto" reads words, two whole numbers, and codes such as 1, 2, 3 as classes.
    positive : label, optional
        The class that sensitivity is about. Of two classes, the default is the larger number, a
        word for yes, or else the rarer. With more, the default is the mean over classes.
    cv : int or a scikit-learn splitter
    groups : array-like of shape (n_rows,), optional
        No group is on both sides of a split, here or inside the built-in models.
    time : array-like of shape (n_rows,), optional
        Models train on the past and are tested on what follows.
    test : (X, y), optional
        Score on these rows, and do not cross-validate.
    drop_duplicates : bool
        Keep one of any rows with the same inputs and target. They are counted either way.
    rank_by : str, optional
        A score's name. The default is "log_loss" for classes and "rmse" for numbers.
    random_state : int or None
        Shuffles the folds.
    n_jobs : int, optional
        As in joblib. The scores do not depend on it.
    progress : callable, optional
        Called with the fits done and their total. Raise from it to cancel.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> result = compare(*load_diabetes(return_X_y=True), models=["mean", "ridge"])
    >>> result.best.name, round(result.best.scores["rmse"])
    ('ridge', 54)
    """
    cases = Cases.build(X, y, groups=groups, time=time, task=task, positive=positive)
    scores = SCORES[cases.task]
    if (rank := (rank_by or scores[0]).casefold()) not in scores:
        raise InputError(f"There is no {cases.task} score {rank_by}: {suggest(rank, scores)}")
    anfis = default_anfis(cases) if anfis is None else anfis
    rivals = choose_rivals("all" if models is None else models, cases.task, anfis)
    distinct = cases.distinct()
    duplicates = Duplicates(
        len(cases), len(distinct), drop_duplicates, cases.balance(), distinct.balance()
    )
    cases = distinct if drop_duplicates else cases
    rows, folds = cases.split(cv, test, random_state)

    why = f"too slow for more than {MAX_ROWS_FOR_SLOW_RIVALS:,} distinct rows, unless named"
    is_long = models is None and len(distinct) > MAX_ROWS_FOR_SLOW_RIVALS
    skipped = {rival.name: why for rival in rivals if rival.max_rows and is_long}
    running = {rival.name: rival for rival in rivals if rival.name not in skipped}
    jobs = [(rival, split) for rival in running.values() for split in folds]
    outcomes = iter(fit_and_score(_try, jobs, rows, n_jobs=n_jobs, progress=progress))
    entries, notices = [], list[str]()
    for name, rival in running.items():
        trials = list(islice(outcomes, len(folds)))
        if faults := [trial for trial in trials if isinstance(trial, str)]:
            skipped[name] = faults[0]
            notices.append(f"{name} failed and was left out: {faults[0]}")
        else:
            entries.append(_entry(rival, trials, rows, folds))
    if not entries:
        raise InputError(" ".join(notices))
    entries.sort(key=lambda entry: _shortfall(entry, rank))

    leaks: tuple[str, ...] = ()
    if not cases.ahead:  # a series' latest value is meant to foretell the next
        leaks, doubts = find_leaks(rows, folds, entries[0], running[entries[0].name])
        notices += doubts
    notices += [] if test is None else copied_rows(rows, *folds)
    notices += _scarcity_notices(entries[0].held_out)
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    if len(distinct) < duplicates.n_rows:
        notices.append(str(duplicates))
    notes = {entry.name: entry.note for entry in entries if entry.note}
    notes |= {name: f"skipped, as {why}" for name in skipped if name not in running}
    for note in dict.fromkeys(notes.values()):
        notices.append(f"{', '.join(name for name in notes if notes[name] == note)}: {note}.")
    tested = rows.take(np.concatenate([positions for _, positions in folds]))
    units = np.arange(len(tested)) if test else units_of(len(tested), tested.groups, tested.time)
    return Comparison(
        entries=tuple(entries),
        rank_by=rank,
        task=cases.task,
        classes=cases.classes,
        positive=cases.positive_label,
        n_rows=len(cases),
        validation=folds.description,
        units=units,
        overlap=0.0 if test else float(np.mean([len(b) / len(a) for a, b in folds])),
        skipped=skipped,
        duplicates=duplicates,
        leaks=leaks,
        notices=tuple(notices),
    )


def default_anfis(cases: Cases, **settings: object) -> BaseEstimator:
    """Make the regressor or the classifier that suits the cases."""
    kind = estimators.ANFISClassifier if cases.classes else estimators.ANFISRegressor
    model = kind()
    known = model.get_params()
    if unknown := [name for name in settings if name not in known]:
        raise InputError(
            f"{kind.__name__} has no setting {unknown[0]}: {suggest(unknown[0], known)}"
        )
    return model.set_params(**settings)


def _shortfall(entry: Entry, score: str) -> float:
    value = entry.scores[score]
    return math.inf if math.isnan(value) else value if score in LOWER_IS_BETTER else -value


def _scarcity_notices(held_out: HeldOut) -> list[str]:
    tested = held_out.confusion().sum(axis=1) if held_out.classes else {}
    scarce = [f"{label} ({n})" for label, n in tested.items() if n < FEWEST_TESTED]
    notice = f"Too few rows of a class were tested for its scores to be sure: {first_few(scarce)}."
    return [notice] if scarce else []


def _try(rival: Rival, training: Cases, test: Cases) -> Trial | str:
    """Run one trial, or say why it failed. What ANFIS refuses is raised."""
    tolerated = (np.linalg.LinAlgError,) if rival.name == ANFIS else (ValueError, TypeError)
    try:
        return FittedRival(rival, training).trial(test)
    except (ArithmeticError, *tolerated) as error:
        return str(error).strip().partition("\n")[0]


def _entry(rival: Rival, trials: list[Any], cases: Cases, folds: Folds) -> Entry:
    by_fold, unanswered, n_rules, seconds = zip(*trials, strict=True)
    held_out, fold_scores = HeldOut.joined(by_fold), pd.DataFrame(map(HeldOut.scores, by_fold))
    pooled = {name: value for name, value in held_out.scores().items() if name in POOLED}
    scores = fold_scores.mean().to_dict() | pooled
    notes = []
    if (most := rival.most_rows(cases)) < max(len(train) for train, _ in folds):
        notes.append(f"trained on a sample of {most:,} rows")
    if count := sum(unanswered):
        notes.append(f"no answer for {count_of(count, 'row')}, scored as the training average")
    rules, note = float(np.mean(n_rules)), "; ".join(notes)
    return Entry(rival.name, held_out, scores, fold_scores, sum(seconds), rules, note)
