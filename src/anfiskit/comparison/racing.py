"""A fair race between solvers: the same budget, splits, seeds and starting rules."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count, islice, product
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier

from anfiskit.comparison.cases import Cases, Task
from anfiskit.comparison.leaderboard import default_anfis
from anfiskit.comparison.standings import CONTROL, DEFAULT, Race, Run, standings
from anfiskit.comparison.trials import Trial, run_trial
from anfiskit.errors import AnfisWarning, InputError, count_of, suggest
from anfiskit.learning.options import GRADIENT_SOLVERS
from anfiskit.metrics import log_loss, rmse
from anfiskit.model_selection.cross_validation import Job, Scored, fit_and_score
from anfiskit.model_selection.parallel import Progress
from anfiskit.model_selection.splits import Splitter
from anfiskit.optimize import OPTIMIZERS, Method, optimizer_name
from anfiskit.optimize.driver import check_count

Solvers = str | Sequence[Method] | Mapping[str, Method]

# These settings say what the data mean, not how to learn, so the default learner gets them too.
ABOUT_THE_DATA = {
    "categorical",
    "missing_values",
    "keep_outliers",
    "class_weight",
    "positive_class",
}


def race(
    X: ArrayLike,
    y: ArrayLike,
    solvers: Solvers = ("rsa", "pso", "ga"),
    *,
    estimator: BaseEstimator | None = None,
    runs: int = 10,
    max_evals: int | None = None,
    task: Task = "auto",
    cv: int | Splitter = 5,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Race:
    """Train one ANFIS with each of several solvers, on equal terms, and test the differences.

    In each run, every solver gets the same split, seed and starting rules. Random search, which
    shows what the budget alone buys, and the default learner always take part.

    Parameters
    ----------
    X, y : array-like
        The table and its target.
    solvers : sequence, mapping from label to solver, or names joined by commas
        Optimisers as `minimize` takes them, "all" for every built-in one, or gradient solvers
        such as "hybrid". Gradient solvers keep the estimator's `max_iter`, outside the budget.
    estimator : ANFISRegressor or ANFISClassifier, optional
        The model to train: its partition, shape, population and so on.
    runs : int
        Each takes the next fold and a new seed. When the folds run out they are drawn afresh.
    max_evals : int, optional
        Each optimiser's budget. By default the estimator's, which is 2,500 unless you changed it.
    task : {"auto", "regression", "classification"}
        An estimator that is given settles this.
    cv, groups, time, test
        How to split the rows, as in `compare`.
    random_state : int or None
    n_jobs : int, optional
        As in joblib. Only the times depend on it.
    progress : callable, optional
        Called with the fits done and their total. Raise from it to cancel.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    >>> result = race(X, np.abs(X).sum(axis=1), ["pso"], runs=3, max_evals=100)
    >>> sorted(result.summary["solver"])
    ['default', 'pso', 'random']
    """
    if estimator is not None and task == "auto":
        task = "classification" if is_classifier(estimator) else "regression"
    return race_cases(
        Cases.build(X, y, groups=groups, time=time, task=task),
        solvers,
        estimator=estimator,
        runs=runs,
        max_evals=max_evals,
        cv=cv,
        test=test,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
    )


def race_cases(
    cases: Cases,
    solvers: Solvers,
    *,
    estimator: BaseEstimator | None = None,
    runs: int = 10,
    max_evals: int | None = None,
    cv: int | Splitter = 5,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Race:
    """Do what `race` does, for cases that are already built."""
    check_count("runs", runs, least=1)
    entrants = _entrants(cases, solvers, estimator, max_evals)
    seed = int(np.random.default_rng(random_state).integers(2**30))
    if test is None:
        drawn = (split for repeat in count() for split in cases.folds(cv, seed + repeat))
        splits, validation = list(islice(drawn, runs)), cases.folds(cv, seed).description
    else:
        cases, folds = cases.followed_by(*test)
        splits, validation = [folds.splits[0]] * runs, folds.description

    order = list(product(range(runs), entrants))
    jobs = [Job(partial(_fit, entrants[name], seed + run), splits[run]) for run, name in order]
    found = fit_and_score(jobs, cases, _measure, n_jobs=n_jobs, progress=progress)
    results = [
        Run(name, run, seconds=each.fit_seconds, **each.score)
        for (run, name), each in zip(order, cast("list[Scored[Any]]", found), strict=True)
    ]
    notices = []
    if unanswered := sum(result.unanswered for result in results):
        rows = count_of(unanswered, "test row")
        notices.append(f"No rule fired for {rows} in all, so the training average stood in.")
        warnings.warn(notices[0], AnfisWarning, stacklevel=3)
    return standings(results, splits, "log_loss" if cases.classes else "rmse", validation, notices)


def _entrants(
    cases: Cases, solvers: Solvers, estimator: BaseEstimator | None, max_evals: int | None
) -> dict[str, BaseEstimator]:
    """Set up a model for each solver, for the control, and for the default learner."""
    default = default_anfis(cases)
    model = default if estimator is None else estimator
    if not isinstance(model, type(default)):
        raise InputError(f"A race on this target needs an {type(default).__name__} to train.")
    budget = {} if max_evals is None else {"max_evals": max_evals, "max_iter": "auto"}
    entrants = {}
    for name, solver in _labelled(solvers).items():
        terms = {"search": "premise"} if solver in GRADIENT_SOLVERS else budget
        entrants[name] = clone(model).set_params(solver=solver, **terms)
    shared = {key: value for key, value in model.get_params().items() if key in ABOUT_THE_DATA}
    return entrants | {DEFAULT: default.set_params(**shared)}


def _labelled(solvers: Solvers) -> dict[str, Method]:
    if isinstance(solvers, Mapping):
        pairs = [(label, _checked(solver)) for label, solver in solvers.items()]
    else:
        listed = solvers.replace(",", " ").split() if isinstance(solvers, str) else solvers
        chosen = [_checked(s) for one in listed for s in (OPTIMIZERS if one == "all" else [one])]
        pairs = [(s if isinstance(s, str) else optimizer_name(s), s) for s in chosen]
    labelled: dict[str, Method] = {CONTROL: CONTROL, DEFAULT: DEFAULT}
    for label, solver in pairs:
        if labelled.setdefault(label, solver) != solver:
            raise InputError(f"Two solvers are called {label}. Give a dict of labels to solvers.")
    return {label: solver for label, solver in labelled.items() if solver != DEFAULT}


def _checked(solver: Method) -> Method:
    if not isinstance(solver, str):
        return solver
    if solver.lower() not in (known := (*OPTIMIZERS, *GRADIENT_SOLVERS, DEFAULT)):
        raise InputError(f"There is no solver {solver!r}: {suggest(solver, known)}")
    return solver.lower()


def _fit(model: BaseEstimator, seed: int, training: Cases) -> BaseEstimator:
    return training.fit(clone(model).set_params(random_state=seed))


def _measure(model: Any, training: Cases, test: Cases) -> dict[str, Any]:
    """Give the fields of a `Run` that come from its fitted model."""
    seen, unseen = (run_trial(model, training, rows) for rows in (training, test))
    history = {} if model.solver == "auto" else model.history_

    def error(cases: Cases, trial: Trial) -> float:
        return log_loss(cases.y, trial.answers) if cases.classes else rmse(cases.y, trial.decisions)

    return {
        "train": error(training, seen),
        "test": error(test, unseen),
        "rules": unseen.n_rules,
        "unanswered": unseen.unanswered,
        "evaluations": history.get("evaluations", np.empty(0)),
        "errors": history.get("train", np.empty(0)),
    }
