"""Run ANFIS and its rivals on the same folds, and rank them."""

import math
import warnings
from collections.abc import Hashable
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from anfiskit import estimators
from anfiskit.arrays import Floats, Ints
from anfiskit.comparison.cases import Cases, Task
from anfiskit.comparison.held_out import HeldOut
from anfiskit.comparison.leaks import copied_rows, find_leaks
from anfiskit.comparison.results import CLASS_RATES, Comparison, Duplicates, Entry
from anfiskit.comparison.rivals import ANFIS, Choices, Rival, choose_rivals
from anfiskit.comparison.trials import Trial, fit_rival, run_trial
from anfiskit.errors import DataWarning, InputError, count_of, first_few, suggest
from anfiskit.model_selection.cross_validation import Job, Scored, fit_and_score
from anfiskit.model_selection.parallel import Progress
from anfiskit.model_selection.splits import Folds, Splitter, stretches_of_time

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
    X: ArrayLike,
    y: ArrayLike,
    *,
    models: Choices | None = None,
    anfis: BaseEstimator | None = None,
    task: Task = "auto",
    positive: Hashable | None = None,
    cv: int | Splitter = 5,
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
    models : list or dict, optional
        Names from `model_names`, the families "all", "presets", "trees", "knns" and "svms",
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

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> result = compare(*load_diabetes(return_X_y=True), models=["mean", "ridge"])
    >>> result.best.name, round(result.best.scores["rmse"])
    ('ridge', 54)
    """
    cases = Cases.build(X, y, groups=groups, time=time, task=task, positive=positive)
    return compare_cases(
        cases,
        models=models,
        anfis=anfis,
        cv=cv,
        test=test,
        drop_duplicates=drop_duplicates,
        rank_by=rank_by,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
    )


def compare_cases(
    cases: Cases,
    *,
    models: Choices | None = None,
    anfis: BaseEstimator | None = None,
    cv: int | Splitter = 5,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    drop_duplicates: bool = False,
    rank_by: str | None = None,
    seek_leaks: bool = True,
    max_folds: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Do what `compare` does, for cases that are already built."""
    rank_by = _ranking_score(rank_by, cases.task)
    anfis = default_anfis(cases) if anfis is None else anfis
    rivals = choose_rivals("all" if models is None else models, cases.task, anfis)
    distinct = cases.distinct()
    duplicates = Duplicates(
        len(cases), len(distinct), drop_duplicates, cases.balance(), distinct.balance()
    )
    cases = distinct if drop_duplicates else cases
    rows, folds = (
        (cases, cases.folds(cv, random_state)) if test is None else cases.followed_by(*test)
    )
    folds = folds.last(max_folds or len(folds))

    skipped = _too_slow(rivals, len(distinct)) if models is None else {}
    running = {rival.name: rival for rival in rivals if rival.name not in skipped}
    tested = np.concatenate([positions for _, positions in folds])
    units = _units(cases.take(tested)) if test is None else np.arange(len(tested))
    entries, failed = _run(list(running.values()), rows, folds, units, n_jobs, progress)
    entries.sort(key=lambda entry: _shortfall(entry, rank_by))
    notices = [f"{name} failed and was left out: {why}" for name, why in failed.items()]
    if not entries:
        raise InputError(" ".join(notices))

    leaks: tuple[str, ...] = ()
    if seek_leaks:
        leaks, doubts = find_leaks(rows, folds, entries[0], running[entries[0].name])
        notices += doubts
    notices += [] if test is None else copied_rows(rows, *folds)
    notices += _scarcity_notices(entries[0].held_out)
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=3)
    if len(distinct) < duplicates.n_rows:
        notices.append(str(duplicates))
    return Comparison(
        entries=tuple(entries),
        rank_by=rank_by,
        task=cases.task,
        classes=cases.classes,
        positive=cases.positive_label,
        n_rows=len(cases),
        validation=folds.description,
        overlap=0.0 if test else float(np.mean([len(b) / len(a) for a, b in folds])),
        skipped=skipped | failed,
        duplicates=duplicates,
        leaks=leaks,
        notices=(*notices, *_pace_notices(entries, skipped)),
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


def _ranking_score(name: str | None, task: Task) -> str:
    if name is not None and name.casefold() not in SCORES[task]:
        raise InputError(f"There is no {task} score {name}: {suggest(name, SCORES[task])}")
    return SCORES[task][0] if name is None else name.casefold()


def _shortfall(entry: Entry, score: str) -> float:
    value = entry.scores[score]
    return math.inf if math.isnan(value) else value if score in LOWER_IS_BETTER else -value


def _too_slow(rivals: list[Rival], n_distinct: int) -> dict[str, str]:
    why = f"too slow for more than {MAX_ROWS_FOR_SLOW_RIVALS:,} distinct rows, unless named"
    return {r.name: why for r in rivals if r.max_rows and n_distinct > MAX_ROWS_FOR_SLOW_RIVALS}


def _scarcity_notices(held_out: HeldOut) -> list[str]:
    tested = held_out.confusion().sum(axis=1) if held_out.classes else {}
    scarce = [f"{label} ({n})" for label, n in tested.items() if n < FEWEST_TESTED]
    notice = f"Too few rows of a class were tested for its scores to be sure: {first_few(scarce)}."
    return [notice] if scarce else []


def _pace_notices(entries: list[Entry], skipped: dict[str, str]) -> list[str]:
    """Say each note once, with the models that it applies to."""
    notes = {entry.name: entry.note for entry in entries if entry.note}
    notes |= {name: f"skipped, as {why}" for name, why in skipped.items()}
    return [
        f"{', '.join(name for name in notes if notes[name] == note)}: {note}."
        for note in dict.fromkeys(notes.values())
    ]


def _units(tested: Cases) -> Ints:
    """Give the same number to rows that are not independent."""
    if tested.groups is not None:
        return np.asarray(pd.factorize(tested.groups)[0])
    if tested.time is not None:
        return stretches_of_time(tested.time)
    return np.arange(len(tested))


def _run(
    rivals: list[Rival],
    cases: Cases,
    folds: Folds,
    units: Ints,
    n_jobs: int | None,
    progress: Progress | None,
) -> tuple[list[Entry], dict[str, str]]:
    """Try every rival on every fold. Return the entries, and why the other rivals failed."""
    numerical = (ArithmeticError, np.linalg.LinAlgError)  # what ANFIS refuses is raised
    any_fault = (ArithmeticError, ValueError, TypeError)
    jobs = [
        Job(partial(fit_rival, rival), split, numerical if rival.name == ANFIS else any_fault)
        for rival in rivals
        for split in folds
    ]
    outcomes = fit_and_score(jobs, cases, run_trial, n_jobs=n_jobs, progress=progress)
    entries, failed = [], {}
    for place, rival in enumerate(rivals):
        own = outcomes[place * len(folds) : (place + 1) * len(folds)]
        if errors := [outcome for outcome in own if isinstance(outcome, Exception)]:
            failed[rival.name] = str(errors[0]).strip().partition("\n")[0]
        else:
            entries.append(_entry(rival, cast("list[Scored[Trial]]", own), cases, folds, units))
    return entries, failed


def _entry(
    rival: Rival, scored: list[Scored[Trial]], cases: Cases, folds: Folds, units: Ints
) -> Entry:
    trials = [each.score for each in scored]
    rows = np.concatenate([test for _, test in folds])
    held_out = HeldOut(
        rows=rows,
        fold=np.repeat(np.arange(len(folds)), [len(test) for _, test in folds]),
        units=units,
        actual=cases.y[rows],
        predicted=cast("Floats | Ints", np.concatenate([trial.decisions for trial in trials])),
        probabilities=np.vstack([trial.answers for trial in trials])[:, : len(cases.classes)],
        has_probabilities=trials[0].has_probabilities,
        classes=cases.classes,
        positive=cases.positive,
    )
    notes = []
    if (most := rival.most_rows(cases)) < max(len(train) for train, _ in folds):
        notes.append(f"trained on a sample of {most:,} rows")
    if unanswered := sum(trial.unanswered for trial in trials):
        notes.append(f"no answer for {count_of(unanswered, 'row')}, scored as the training average")
    rules = [trial.n_rules for trial in trials if trial.n_rules is not None]
    seconds = sum(each.fit_seconds + each.score_seconds for each in scored)
    n_rules = sum(rules) / len(rules) if rules else None
    return Entry(rival.name, held_out, seconds, n_rules, "; ".join(notes))
