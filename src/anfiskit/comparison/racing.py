"""A fair race between solvers: the same budget, splits, seeds and starting rules."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier

from anfiskit import estimators
from anfiskit.comparison.cases import Cases, Task
from anfiskit.comparison.leaderboard import SCORES, default_anfis
from anfiskit.comparison.rivals import Rival
from anfiskit.comparison.standings import CONTROL, DEFAULT, Race, standings
from anfiskit.comparison.trials import FittedRival
from anfiskit.errors import AnfisWarning, InputError, count_of, require_whole, suggest
from anfiskit.learning.options import GRADIENT_SOLVERS
from anfiskit.model_selection.cross_validation import fit_and_score
from anfiskit.model_selection.parallel import Progress
from anfiskit.model_selection.splits import CV
from anfiskit.optimize import OPTIMIZERS, Method, optimizer_name

Solvers = str | Sequence[Method] | Mapping[str, Method]

# These settings say what the data mean, not how to learn, so the default learner gets them too.
_ON_THE_DATA = ("categorical", "missing_values", "keep_outliers", "class_weight", "positive_class")


def race(
    X: ArrayLike | Cases,
    y: ArrayLike | None,
    solvers: Solvers = ("rsa", "pso", "ga"),
    *,
    estimator: BaseEstimator | None = None,
    runs: int = 10,
    max_evals: int | None = None,
    task: Task = "auto",
    cv: CV = 5,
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
        The table and its target, as in `compare`.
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
    cases = Cases.build(X, y, groups=groups, time=time, task=task)
    require_whole("runs", runs, least=1)
    kind = type(default := default_anfis(cases))
    if not isinstance(model := default if estimator is None else estimator, kind):
        raise InputError(f"A race on this target needs an {kind.__name__} to train.")
    entrants = {name: entrant(model, s, max_evals) for name, s in _labelled(solvers).items()}

    seed = int(np.random.default_rng(random_state).integers(2**30))
    rows, folds = cases.split(cv, test, seed)
    repeats = (folds if test else cases.folds(cv, seed + repeat) for repeat in count())
    splits = list(islice(chain.from_iterable(repeats), runs))
    jobs = [
        ((name, run, clone(each).set_params(random_state=seed + run)), split)
        for run, split in enumerate(splits)
        for name, each in entrants.items()
    ]
    results = fit_and_score(_run, jobs, rows, n_jobs=n_jobs, progress=progress)
    notices = []
    if unanswered := sum(result.pop("unanswered") for result in results):
        lacking = count_of(unanswered, "test row")
        notices.append(f"No rule fired for {lacking} in all, so the training average stood in.")
        warnings.warn(notices[0], AnfisWarning, stacklevel=2)
    return standings(results, splits, SCORES[cases.task][0], folds.description, notices)


def entrant(model: BaseEstimator, solver: Method, max_evals: int | None = None) -> BaseEstimator:
    """Set up a copy of a model for one solver, or the default learner for the same data."""
    if solver == DEFAULT:
        shared = (*_ON_THE_DATA, "random_state")
        kind = estimators.ANFISClassifier if is_classifier(model) else estimators.ANFISRegressor
        return kind(**{key: value for key, value in model.get_params().items() if key in shared})
    budget = {} if max_evals is None else {"max_evals": max_evals, "max_iter": "auto"}
    terms = {"search": "premise"} if solver in GRADIENT_SOLVERS else budget
    return clone(model).set_params(solver=solver, **terms)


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
    return {label: s for label, s in labelled.items() if s != DEFAULT} | {DEFAULT: DEFAULT}


def _checked(solver: Method) -> Method:
    if not isinstance(solver, str):
        return solver
    if solver.lower() not in (known := (*OPTIMIZERS, *GRADIENT_SOLVERS, DEFAULT)):
        raise InputError(f"There is no solver {solver!r}: {suggest(solver, known)}")
    return solver.lower()


def _run(job: tuple[str, int, BaseEstimator], training: Cases, test: Cases) -> dict[str, Any]:
    """Give a row of `Race.runs`, and a curve: the training error by the count of evaluations."""
    (solver, run, model), metric = job, SCORES[test.task][0]
    fitted = FittedRival(Rival.of(solver, model), training)
    trial, history = fitted.trial(test), {} if solver == DEFAULT else fitted.model.history_
    counts = history.get("evaluations", ())
    return {
        "solver": solver,
        "run": run,
        "train": fitted.trial(training).held_out.scores()[metric],
        "test": trial.held_out.scores()[metric],
        "seconds": fitted.seconds,
        "rules": trial.n_rules,
        "unanswered": trial.unanswered,
        "curve": (counts, history["train"]) if len(counts) else None,
    }
