"""The default learner from end to end: split the rows, grow, choose, simplify and refit."""

import math
from dataclasses import replace

import numpy as np

from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.growth.path import Path, Stage, clearly_worse
from anfiskit.learning.growth.rule_base import RuleBase
from anfiskit.learning.growth.sampling import clip_outliers, holding_out, sampled
from anfiskit.learning.growth.simplification import with_fewer_slopes, with_fewer_words
from anfiskit.learning.growth.trainer import weight_of_one_observation
from anfiskit.learning.network import Network
from anfiskit.learning.options import FitOptions
from anfiskit.learning.problem import Problem, Rows
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.solvers import starting_fit
from anfiskit.learning.validation import linear_model

# Rules whose score beats the linear model's by less than this may be a fluke of the search.
_CONVINCING = 10.0
# Where classes nearly separate, the folds' quick estimate asks for too weak a penalty.
_LEAST_PENALTY = 0.5


def grow(problem: Problem, options: FitOptions) -> tuple[Fit, Fit]:
    """Return the linear model that growth begins from, and the final fit."""
    problem = clip_outliers(problem)
    start, sample = _ridge(problem), sampled(problem)
    growing = sample if options.early_stopping is False else holding_out(sample)
    path = Path(growing, options, ready_to_use=problem.validation is not None)
    chosen = path.explore()
    if problem.validation is None and _ridge_will_do(path, chosen):
        return start, replace(start, history=path.history)

    draft = _finished(chosen.draft, path, sample.rows)
    if sample is not problem:
        draft = replace(path.trainer, rows=problem.rows).train(replace(draft, problem=problem), 0)
    if problem.validation is not None:
        if len(path.stages) < path.most_stages:
            path.record(draft, problem.rows)
        chosen = min(path.eligible(), key=lambda stage: stage.held_losses.sum())
        draft = chosen.draft
    held = path.problem.validation
    held_out = None if held is None else (held, chosen.draft.outputs(held))
    return start, replace(_as_fit(problem, draft), history=path.history, held_out=held_out)


def _ridge_will_do(path: Path, chosen: Stage) -> bool:
    """Fall back on ridge regression, which is hard to beat where many inputs each matter a little.

    It gets the benefit of the doubt if the draft is hardly better than a line, or if rows come in
    groups, which its penalty was chosen for. It replaces convincing rules only if the held-out rows
    leave no doubt.
    """
    problem, linear = path.problem, path.stages[0]
    if (path.options.n_rules or 1) > 1:
        return False
    convincing = chosen.score < linear.score - _CONVINCING
    complete = bool(chosen.draft.free[0].all())
    if problem.validation is None:
        trusted = problem.loss == "logistic" and problem.exchangeable and complete
        return not (convincing or trusted)
    rival = _ridge(problem)
    losses = path.held_losses(rival.consequents.network, rival.coefficients)
    if not (convincing and problem.exchangeable):
        return not clearly_worse(losses, chosen.held_losses)
    margin = _CONVINCING * chosen.draft.noise.max() if complete else 0.0
    beaten = bool(losses.sum() + margin < chosen.held_losses.sum())
    return beaten and clearly_worse(chosen.held_losses, losses)


def _finished(draft: RuleBase, path: Path, rows: Rows) -> RuleBase:
    """Train on the rows that were held out too, simplify, and train what is left."""
    trainer = replace(path.trainer, rows=rows)
    if path.steps and len(draft.rules) > 1:
        draft = trainer.train(path.proposer.extend(draft, 0).with_whole_exponents(), path.steps + 1)
        draft = with_fewer_words(draft, trainer, keep_rules=path.options.n_rules is not None)
    if draft.problem.penalty is None:
        draft = with_fewer_slopes(draft, trainer)
    return trainer.train(draft, path.steps)


def _ridge(problem: Problem) -> Fit:
    penalty = problem.shared_penalty if problem.penalty is None else problem.penalty
    if problem.penalty is None and problem.loss == "logistic":
        penalty = max(penalty or 0.0, _LEAST_PENALTY * weight_of_one_observation(problem.rows))
    return starting_fit(linear_model(replace(problem, penalty=penalty, shared_penalty=math.inf)))


def _as_fit(problem: Problem, draft: RuleBase) -> Fit:
    """Leave out the columns that no rule uses. A penalty that was given is obeyed here."""
    used = np.asarray(draft.free.any(axis=0) | problem.prior.any(axis=(0, 1)))
    used |= problem.penalty is not None
    columns = tuple(column for column, kept in zip(problem.columns, used[1:], strict=True) if kept)
    problem = replace(problem, columns=columns, prior=problem.prior[:, :, used])
    network = Network(problem, draft.network.system)
    network.parameters = draft.network.parameters
    consequents = Consequents(problem, network)
    if problem.penalty is None:
        departure = float(draft.noise.mean() * np.median(draft.departure_precision))
        penalty = Penalty(departure, problem.shared_penalty or math.inf)
        coefficients = np.ascontiguousarray(draft.coefficients()[:, :, used])
        fit = Fit(consequents, network.parameters, coefficients, penalty)
    else:
        fit = starting_fit(consequents)
    return replace(fit, n_tuned=int(np.isfinite(network.parameters).sum()) - 1)
