"""Growing ever larger drafts, choosing one, and finishing it on all the rows."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.growth.draft import Draft
from anfiskit.learning.growth.proposals import LOCAL_SLOPES, Proposer
from anfiskit.learning.growth.simplification import with_fewer_slopes, with_fewer_words
from anfiskit.learning.growth.trainer import Trainer, linear_start
from anfiskit.learning.limits import MAX_EQUATIONS, require_room
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem, Rows
from anfiskit.learning.recipe import Recipe
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.solvers import starting_fit
from anfiskit.learning.validation import linear_model

# The numbers of rules to try. Larger drafts cost more to train, so they gain several at once.
SIZES = (1, 2, 3, 4, 6, 8, 10, 13, 16)
_STEPS, _FINAL_STEPS = 3, 4
# Growth stops after this many sizes that neither judge prefers.
_PATIENCE = 2
# Akaike would charge 1 for each parameter, but these were also picked from among many.
_CHARGE = 1.5
# Held-out rows are scored in this many parts, whose scatter gives a standard error.
_PARTS = 16
_LEAST_TO_GROW, _LEAST_TO_HOLD_OUT, _ENOUGH_HELD_OUT = 8, 50, 500
# Rules are found on this many rows, and one in fifty of any more, up to the limit.
_SAMPLE, _LARGEST_SAMPLE = 10_000, 50_000


class Stage(NamedTuple):
    """A draft, and the verdicts of its two judges. Lower is better for both."""

    draft: Draft
    score: float  # minus the training rows' log likelihood, plus a charge for the parameters
    held_losses: Floats


@dataclass
class Path:
    """The drafts so far, in the order that they were made."""

    trainer: Trainer
    held: Rows | None
    recipe: Recipe
    length: int  # the most that there may be
    stages: list[Stage] = field(default_factory=list)
    history: dict[str, list[float]] = field(default_factory=dict)

    def record(self, draft: Draft) -> None:
        """Judge a draft that was trained on the trainer's rows, and report it."""
        problem, trainer = draft.problem, self.trainer
        n_values = trainer.n_observations * len(problem.outputs)
        charge = _CHARGE * draft.n_fitted * n_values / max(n_values - draft.n_fitted, 1)
        losses = _losses(draft.network, draft.coefficients(), self.held)
        self.stages.append(Stage(draft, trainer.misfit(draft) + charge, losses))
        entry = {
            "train": problem.error(draft.losses.sum(), trainer.rows),
            "evaluations": self.history.get("evaluations", [0])[-1] + draft.evaluations,
        }
        if self.held is not None:
            entry["validation"] = problem.error(losses.sum(), self.held)
        for name, value in entry.items():
            self.history.setdefault(name, []).append(value)
        if self.recipe.watch:
            self.recipe.watch(len(self.stages), self.length, entry)

    def has_ended(self) -> bool:
        """Tell whether the goal is reached, or more rules have stopped helping."""
        verdicts = np.array([(stage.score, stage.held_losses.sum()) for stage in self.stages])
        stalled = len(verdicts) - 1 - verdicts.argmin(axis=0).max() >= _PATIENCE
        return bool(stalled or self.history["train"][-1] <= self.recipe.tol)

    def choice(self) -> Stage:
        """Return the best scored of the stages that held-out rows do not clearly reject.

        Those rows are too few to tell close stages apart, but only they can see a leak between
        rows of one group, or a search that was lucky.
        """
        stages = self.stages[-1:] if self.recipe.n_rules else self.stages
        best = min(stages, key=lambda stage: stage.held_losses.sum())
        kept = [s for s in stages if not _clearly_worse(s.held_losses, best.held_losses)]
        return min(kept, key=lambda stage: stage.score)


def grow(problem: Problem, recipe: Recipe) -> tuple[Fit, Fit]:
    """Return the linear model that growth begins from, and the final fit."""
    start = _ridge(problem)
    sample = problem.sample(min(_SAMPLE + len(problem.rows.X) // 50, _LARGEST_SAMPLE))
    part = sample if recipe.early_stopping is False else _holding_out(sample)
    steps, final_steps = (0, 0) if recipe.max_iter in (0, 1) else (_STEPS, _FINAL_STEPS)
    path, proposer = _walk(part, recipe, steps)
    chosen = path.choice()
    draft = chosen.draft

    screened = not (recipe.n_rules or draft.free[0].all())
    if screened or (len(draft.rules) == 1 and problem.loss != "logistic"):
        # Ridge regression is hard to beat where many inputs each matter a little.
        rival = start if part is problem else _ridge(part)
        losses = _losses(rival.consequents.network, rival.coefficients, path.held)
        if not _clearly_worse(losses, chosen.held_losses):
            return start, replace(start, history=path.history)

    trainer = replace(path.trainer, rows=sample.rows)
    if steps and len(draft.rules) > 1:
        draft = trainer.train(proposer.extend(draft, 0).with_whole_exponents(), final_steps)
        draft = with_fewer_words(draft, trainer, keep_rules=recipe.n_rules is not None)
    if problem.penalty is None:
        draft = with_fewer_slopes(draft, trainer)
    draft = trainer.train(draft, steps)
    if sample is not problem:
        draft = replace(trainer, rows=problem.rows).train(draft, 0)

    if problem.validation is not None:
        if len(path.stages) < path.length:
            path.trainer = replace(trainer, rows=problem.rows)
            path.record(draft)
        full = [s for s in path.stages if len(s.draft.rules) >= (recipe.n_rules or 1)]
        chosen = min(full or path.stages, key=lambda stage: stage.held_losses.sum())
        draft = chosen.draft
    held_out = None if path.held is None else (path.held, chosen.draft.outputs(path.held))
    return start, replace(_as_fit(problem, draft), history=path.history, held_out=held_out)


def _walk(problem: Problem, recipe: Recipe, steps: int) -> tuple[Path, Proposer]:
    """Add rules and train, size after size."""
    sizes = _sizes(problem, recipe)
    draft, trainer = linear_start(problem)
    length = min(len(sizes) + 1, recipe.max_iter or len(sizes) + 1)
    path = Path(trainer, problem.validation, recipe, length)
    proposer = Proposer(problem, recipe.membership)
    for size in sizes:
        if count := size - len(draft.rules):
            draft = trainer.train(proposer.extend(draft, count, clauses=steps > 0), steps)
        path.record(draft)
        if not recipe.n_rules and path.has_ended():
            break
    return path, proposer


def _sizes(problem: Problem, recipe: Recipe) -> list[int]:
    if not problem.premise or (not recipe.n_rules and len(problem.rows.X) < _LEAST_TO_GROW):
        return [1]
    if not (wanted := recipe.n_rules):
        return list(SIZES[: recipe.max_iter or None])
    n_columns = 1 + min(len(problem.columns), LOCAL_SLOPES)
    require_room(f"n_rules={wanted}", wanted, n_columns + 3, MAX_EQUATIONS + 1, "Ask for fewer.")
    sizes = list(SIZES)
    while sizes[-1] < wanted:
        sizes.append(sizes[-1] * 4 // 3)
    return [*(size for size in sizes if size < wanted), wanted][-(recipe.max_iter or 0) :]


def _holding_out(problem: Problem) -> Problem:
    """Hold out the last fold, or as much of it as is needed to judge numeric errors."""
    n_rows = len(problem.rows.X)
    if n_rows < _LEAST_TO_HOLD_OUT or (part := problem.holding_out()) is problem:
        return problem
    cut = n_rows - max(_ENOUGH_HELD_OUT, n_rows // 16)
    if problem.loss == "logistic" or not problem.exchangeable or cut <= len(part.rows.X):
        return part
    rows, held = problem.rows.take(slice(cut)), problem.rows.take(slice(cut, None))
    return replace(part, rows=rows, fold_starts=(*part.fold_starts, cut), validation=held)


def _ridge(problem: Problem) -> Fit:
    penalty = problem.shared_penalty if problem.penalty is None else problem.penalty
    return starting_fit(linear_model(replace(problem, penalty=penalty, shared_penalty=math.inf)))


def _losses(network: Network, coefficients: Floats, held: Rows | None) -> Floats:
    parts = [] if held is None else held.in_parts(min(_PARTS, len(held.X)))
    return np.array([network.loss(part, network.parameters, coefficients) for part in parts])


def _clearly_worse(losses: Floats, others: Floats) -> bool:
    """Tell whether the losses exceed the others by more than a standard error."""
    gaps = losses - others
    return bool(gaps.size and gaps.mean() > gaps.std() / math.sqrt(gaps.size))


def _as_fit(problem: Problem, draft: Draft) -> Fit:
    """Leave out the columns that no rule uses. A penalty that was given is obeyed here."""
    used = draft.free.any(axis=0) | problem.prior.any(axis=(0, 1)) | (problem.penalty is not None)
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
