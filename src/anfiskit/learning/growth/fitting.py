"""Growing ever larger rule bases, choosing one on held-out rows, and finishing it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.growth.proposals import Proposer, least_widths
from anfiskit.learning.growth.pruning import pruned, useful_columns
from anfiskit.learning.growth.rule_base import RuleBase, Trainer
from anfiskit.learning.limits import MAX_EQUATIONS, require_room
from anfiskit.learning.options import FitOptions
from anfiskit.learning.problem import Problem
from anfiskit.learning.rows import Rows
from anfiskit.learning.solvers import starting_fit
from anfiskit.learning.training import History
from anfiskit.learning.validation import linear_model
from anfiskit.notices import Option

# The numbers of rules to try. Larger rule bases cost more to train, so they gain several at once.
_SIZES = (1, 2, 3, 4, 6, 8, 10, 13, 16)
_STEPS, _FINAL_STEPS = 4, 10
# Growth stops after this many sizes that improve neither the score nor the validation loss.
_PATIENCE = 3
# Rules are found on this many rows, and one in fifty of any more, up to the limit.
_SAMPLE, _LARGEST_SAMPLE = 10_000, 30_000
_LEAST_ROWS, _LEAST_TO_HOLD_OUT = 8, 50
# A step costs the square of the columns, so rules have slopes for only the steepest.
_MOST_COLUMNS = 20
# Rules whose score beats the linear model's by less than this may be a fluke of the search.
_CONVINCING = 10.0
# Held-out rows are scored in this many parts, whose scatter gives a standard error.
_PARTS = 16
# Where classes nearly separate, the folds' quick estimate asks for too weak a penalty.
_LEAST_PENALTY = 0.5


class _Stage(NamedTuple):
    """A fit, with its penalised likelihood and its loss on each part of the held-out rows."""

    rules: RuleBase
    held_losses: Floats


def grow(problem: Problem, options: FitOptions) -> tuple[Fit, Fit]:
    """Return the linear model that growth begins from, and the final fit."""
    start = _ridge(problem)
    sizes = _sizes(problem, options)
    if sizes == [1]:
        history, held_losses = History(1, options.watch), _held_losses(start, problem.validation)
        history.add(problem, start.loss(problem.rows), held_losses.sum(), 1)
        return start, replace(start, history=history.lines)
    steepness = np.abs(start.coefficients[:, 0, 1:]).sum(axis=0)
    whole = problem.with_columns((-steepness).argsort(kind="stable").argsort() < _MOST_COLUMNS)
    sample = whole.sample(min(_SAMPLE + len(whole.rows.X) // 50, _LARGEST_SAMPLE))
    holds_out = options.early_stopping is not False and len(sample.rows.X) >= _LEAST_TO_HOLD_OUT
    growing = sample.holding_out() if holds_out else sample
    trainer = Trainer(replace(growing, validation=None), options, least_widths(sample))
    history = History(options.max_iter or len(sizes) + 1, options.watch)

    stages = _grown(trainer, sizes, start.penalty.departure, growing, history)
    chosen = _choice(stages[-1:] if options.n_rules else stages, problem)
    if not options.n_rules and _ridge_will_do(chosen, problem, growing):
        return start, replace(start, history=history.lines)
    fit, held = chosen.rules.fit, growing.validation
    held_out = None if held is None else (held, fit.outputs(held))
    final = _finished(
        chosen.rules, replace(trainer, problem=replace(sample, validation=None)), whole
    )
    if held is not None and held is problem.validation and problem.penalty is None:
        if len(stages) < history.most:  # the finished fit competes as one more stage
            evaluations = history.lines["evaluations"][-1]
            history.add(whole, final.loss(whole.rows), final.loss(held), evaluations)
            fit = min(final, fit, key=lambda rival: rival.loss(held))
        final = fit
    return start, replace(final, history=history.lines, held_out=held_out)


def _grown(
    trainer: Trainer, sizes: list[int], shared_penalty: float, growing: Problem, history: History
) -> list[_Stage]:
    """Add rules to the linear model and train, size after size."""
    options, stages, evaluations = trainer.options, [], 0.0
    shapes = options.shapes(len(growing.inputs), "auto")
    proposer = Proposer(trainer.problem, shapes, trainer.least_widths)
    rules = trainer.linear(shared_penalty)
    for size in sizes if proposer.inputs else [1]:
        if count := size - rules.fit.system.n_rules:
            start = trainer.solved(*proposer.extended(rules, count), rules.fit.penalty)
            rules = trainer.trained(start, rules.noise, 0 if options.max_iter in (0, 1) else _STEPS)
        stages.append(stage := _Stage(rules, _held_losses(rules.fit, growing.validation)))
        evaluations += rules.fit.history.get("evaluations", [1])[-1]
        errors = history.add(growing, rules.loss, stage.held_losses.sum(), evaluations)
        latest_best = np.argmin([(s.rules.score, s.held_losses.sum()) for s in stages], 0).max()
        done = len(stages) - latest_best > _PATIENCE or errors["train"] <= options.tol
        if done and not options.n_rules:
            break
    return stages


def _choice(stages: list[_Stage], problem: Problem) -> _Stage:
    """Return the best scored of the stages that held-out rows do not clearly reject.

    Those rows are too few to tell close stages apart, but only they can see that a search was
    lucky. With groups or time the score is too hopeful, so the smallest stage is taken.
    """
    best = min(stages, key=lambda stage: stage.held_losses.sum())
    if problem.validation is not None:
        return best
    kept = [s for s in stages if not _clearly_worse(s.held_losses, best.held_losses, problem)]
    by_score = problem.exchangeable or not best.held_losses.size
    chosen = min(kept, key=lambda stage: stage.rules.score) if by_score else kept[0]
    is_convincing = chosen.rules.score < stages[0].rules.score - _CONVINCING
    return chosen if is_convincing or kept[0] is not stages[0] else stages[0]


def _ridge_will_do(chosen: _Stage, problem: Problem, growing: Problem) -> bool:
    """Tell whether ridge regression is as good. It may win by the columns that rules go without."""
    if (held := growing.validation) is None or len(growing.columns) == len(problem.columns):
        return chosen.rules.fit.system.n_rules == 1
    rival = _ridge(replace(growing, columns=problem.columns, prior=problem.prior))
    return not _clearly_worse(_held_losses(rival, held), chosen.held_losses, problem)


def _finished(rules: RuleBase, trainer: Trainer, whole: Problem) -> Fit:
    """Train on the held-out rows too, prune, and solve for the coefficients on every row."""
    options, fit = trainer.options, rules.fit
    steps = 0 if options.max_iter in (0, 1) else _FINAL_STEPS
    if steps:
        fit = pruned(rules, trainer, keep_rules=options.n_rules is not None)
    start = trainer.solved(fit.system, fit.coefficients, fit.penalty)
    rules = trainer.trained(start, rules.noise, steps)
    fit = rules.fit
    if whole.penalty is not None:  # a penalty that was given is obeyed here
        network = trainer.solved(fit.system, fit.coefficients, fit.penalty).consequents.network
        return replace(starting_fit(Consequents(whole, network)), n_tuned=fit.n_tuned)
    kept = np.append(True, useful_columns(rules))
    penalty = fit.penalty._replace(by_column=tuple(np.compress(kept, fit.penalty.by_column)))
    trainer = replace(trainer, problem=whole.with_columns(kept[1:]))
    final = trainer.solved(fit.system, fit.coefficients[:, :, kept].copy(), penalty)
    return replace(final, n_tuned=fit.n_tuned)


def _ridge(problem: Problem) -> Fit:
    penalty = problem.shared_penalty if problem.penalty is None else problem.penalty
    if problem.penalty is None and problem.loss == "logistic":
        penalty = max(penalty or 0.0, _LEAST_PENALTY * problem.unit_weight)
    return starting_fit(linear_model(replace(problem, penalty=penalty, shared_penalty=math.inf)))


def _held_losses(fit: Fit, held: Rows | None) -> Floats:
    if held is None:
        return np.empty(0)
    if not fit.consequents.problem.exchangeable:  # like rows err alike, so they share a part
        held = held.take(np.nansum(held.X, axis=1).argsort())
    return np.array([fit.loss(part) for part in held.in_parts(min(_PARTS, len(held.X)))])


def _clearly_worse(losses: Floats, others: Floats, problem: Problem) -> bool:
    """Tell whether losses exceed others by a standard error or, with groups or time, by two."""
    gaps, margin = losses - others, 1 if problem.exchangeable else 2
    return bool(gaps.size and gaps.mean() > margin * gaps.std() / math.sqrt(gaps.size))


def _sizes(problem: Problem, options: FitOptions) -> list[int]:
    if not problem.premise or (not options.n_rules and len(problem.rows.X) < _LEAST_ROWS):
        return [1]
    if not (wanted := options.n_rules):
        return list(_SIZES[: options.max_iter or None])
    n_columns = 4 + min(len(problem.columns), _MOST_COLUMNS)
    require_room(Option("n_rules", wanted), wanted, n_columns, MAX_EQUATIONS + 1, "Ask for fewer.")
    sizes = list(_SIZES)
    while sizes[-1] < wanted:
        sizes.append(sizes[-1] * 4 // 3)
    return [*(size for size in sizes if size < wanted), wanted][-(options.max_iter or 0) :]
