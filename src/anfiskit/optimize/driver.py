"""The one loop that runs every optimiser: budget, bounds, history and stopping."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, InterruptWarning, count_of, require_whole
from anfiskit.optimize.base import AskTell, Run
from anfiskit.optimize.box import Box
from anfiskit.optimize.catalogue import Method, new_optimizer

Objective = Callable[[Floats], ArrayLike]
Stop = Literal["budget", "target", "patience", "callback", "interrupted"]

_PASS_INTERRUPTS = ContextVar("pass_interrupts", default=False)


@dataclass(frozen=True, eq=False)
class Result:
    """What `minimize` found.

    Attributes
    ----------
    x, fun : ndarray of shape (n_coordinates,) and float
        The best point and its score, which is infinite if every score was NaN.
    nfev : int
        The number of points scored.
    history : ndarray of shape (nfev,)
        The best score after each evaluation.
    stopped : {"budget", "target", "patience", "callback", "interrupted"}
        Why the search ended.
    """

    x: Floats
    fun: float
    nfev: int
    history: Floats = field(repr=False)
    stopped: Stop


def minimize(
    f: Objective,
    bounds: ArrayLike,
    method: Method = "rsa",
    *,
    max_evals: int = 10_000,
    seed: int | None = 0,
    population: int = 25,
    start: ArrayLike | None = None,
    integrality: ArrayLike = False,
    vectorized: bool = False,
    n_jobs: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    callback: Callable[[Run], bool | None] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Search a box for the point with the lowest score, without derivatives.

    No point outside the bounds is scored, and the budget is never exceeded. Ctrl-C ends the
    search with a warning and returns the best point so far.

    Parameters
    ----------
    f : callable
        Scores a point of shape (n_coordinates,). NaN counts as the worst score.
    bounds : array-like of shape (n_coordinates, 2)
        The least and greatest value of each coordinate.
    method : str, class or instance
        A name in `OPTIMIZERS`, an optimiser with settings such as `RSA(beta=0.1)`, or your own
        class with `ask` and `tell`. RSA is drawn to the origin; for general use, try "pso".
    max_evals : int
        The most points to score, the first population included.
    seed : int or None
        The same seed gives the same result, whatever `n_jobs` is.
    population : int
        The number of members.
    start : array-like, optional
        A point, or rows of points, to head the first population. The result is never worse.
    integrality : bool or array-like of bool
        Which coordinates take whole numbers only.
    vectorized : bool
        Whether `f` takes points as the rows of an array, and returns a score for each.
    n_jobs : int, optional
        The joblib workers for an `f` that is not vectorized. They pay only if it is slow.
    target : float, optional
        Stop after the generation that scores this or less.
    patience : int, optional
        Stop once this many evaluations have brought no improvement.
    callback : callable, optional
        Gets the `Run` after each generation, the first included. Returning True stops.
    progress : callable, optional
        Gets the evaluations made and the budget after each generation.

    Examples
    --------
    >>> result = minimize(lambda x: np.sum((x - 3) ** 2), [(-10, 10)] * 2, "pso", max_evals=5000)
    >>> result.x.round(3), result.nfev
    (array([3., 3.]), 5000)
    """
    require_whole("max_evals", max_evals, least=1)
    require_whole("population", population, least=2)
    if patience is not None:
        require_whole("patience", patience, least=1)
    optimizer, box = new_optimizer(method), Box(bounds, integrality)
    run = Run(box.lower, box.upper, population, max_evals, seed)
    if start is not None:
        given = box.checked_start(start, population)
        run.points[: len(given)] = given
    scorer = _Scorer(f, box, run, vectorized, n_jobs)

    def reason_to_stop() -> Stop | None:
        if progress:
            progress(run.nfev, max_evals)
        if callback and callback(run):
            return "callback"
        if target is not None and run.best_score <= target:
            return "target"
        if patience is not None and run.nfev - scorer.improved_at >= patience:
            return "patience"
        return "budget" if run.nfev == max_evals else None

    try:
        with passing_interrupts():  # the objective may run searches of its own
            stopped = _evolve(optimizer, run, scorer, reason_to_stop)
    except KeyboardInterrupt:
        if _PASS_INTERRUPTS.get() or not run.nfev:
            raise
        stopped = "interrupted"
        message = f"Interrupted after {count_of(run.nfev, 'evaluation')}; the best so far is kept."
        warnings.warn(message, InterruptWarning, stacklevel=2)
    history = np.minimum.accumulate(np.concatenate(scorer.batches))[: run.nfev]
    return Result(box.for_objective(run.best), run.best_score, run.nfev, history, stopped)


@contextmanager
def passing_interrupts() -> Iterator[None]:
    """Let Ctrl-C through `minimize`, so that it ends a job of many searches, not just one."""
    token = _PASS_INTERRUPTS.set(True)
    try:
        yield
    finally:
        _PASS_INTERRUPTS.reset(token)


class _Scorer:
    """Scores points within the budget, and keeps the run's record of them."""

    def __init__(
        self, f: Objective, box: Box, run: Run, vectorized: bool, n_jobs: int | None
    ) -> None:
        self.f, self.box, self.run, self.vectorized, self.n_jobs = f, box, run, vectorized, n_jobs
        self.batches: list[Floats] = []
        self.improved_at = 0

    def __call__(self, points: Floats) -> Floats:
        candidates = self.box.for_objective(points[: self.run.max_evals - self.run.nfev])
        if self.vectorized:
            return self._record(points, self.f(candidates), len(candidates))
        answers: list[ArrayLike] = []
        try:
            answers.extend(self._one_by_one(candidates))
        except KeyboardInterrupt:
            if answers:
                self._record(points, answers, len(answers))
            raise
        return self._record(points, answers, len(candidates))

    def _one_by_one(self, candidates: Floats) -> Iterable[ArrayLike]:
        if self.n_jobs in (None, 1):
            return map(self.f, candidates)
        from joblib import Parallel, delayed

        in_order = Parallel(n_jobs=self.n_jobs, return_as="generator")
        answers: Iterable[ArrayLike] = in_order(map(delayed(self.f), candidates))
        return answers

    def _record(self, points: Floats, answers: object, count: int) -> Floats:
        given, run = np.asarray(answers), self.run
        if given.size != count or given.dtype.kind not in "biuf":
            raise InputError(
                f"The objective must give one number for each point, but for {count} it gave "
                f"{count_of(given.size, 'value')} of type {given.dtype}."
            )
        scores: Floats = np.fmin(given.ravel(), np.inf, dtype=np.float64)  # NaN becomes infinity
        self.batches.append(scores.copy())
        winner = int(scores.argmin())
        if scores[winner] < run.best_score or not run.nfev:
            run.best, run.best_score = points[winner].copy(), float(scores[winner])
            self.improved_at = run.nfev + winner + 1
        run.nfev += count
        return scores


def _evolve(
    optimizer: AskTell, run: Run, score: _Scorer, reason_to_stop: Callable[[], Stop | None]
) -> Stop:
    run.points = run.clip(run.points)
    scores = score(run.points)
    run.scores[: len(scores)] = scores
    if prepare := getattr(optimizer, "start", None):
        prepare(run)
    while not (stopped := reason_to_stop()):
        proposed = np.asarray(optimizer.ask(run), dtype=np.float64)
        if proposed.shape[1:] != run.span.shape or not len(proposed):
            raise InputError(
                f"{type(optimizer).__name__}.ask must return one or more rows of "
                f"{len(run.span)} coordinates, not an array of shape {proposed.shape}."
            )
        points = run.clip(proposed)
        scores = score(points)
        if len(scores) == len(points):  # otherwise the budget ran out part of the way through
            optimizer.tell(run, points, scores)
    return stopped
