"""Growing ever larger drafts, and choosing among them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.growth.priors import departure_precision
from anfiskit.learning.growth.proposals import LOCAL_SLOPES, Proposer
from anfiskit.learning.growth.rule_base import RuleBase
from anfiskit.learning.growth.trainer import SEVERAL, linear_start
from anfiskit.learning.limits import MAX_EQUATIONS, require_room
from anfiskit.learning.network import Network
from anfiskit.learning.options import FitOptions
from anfiskit.learning.problem import Problem, Rows

# The numbers of rules to try. Larger drafts cost more to train, so they gain several at once.
SIZES = (1, 2, 3, 4, 6, 8, 10, 13, 16)
_STEPS, _LEAST_ROWS = 3, 8
# Growth stops after this many sizes that neither judge prefers.
_PATIENCE = 3
# Akaike would charge 1 for each parameter, but these were also picked from among many.
_CHARGE = 1.1
# However many the rows, a rule is not worth reading unless it cuts the error by this share.
_RULE_CHARGE = 5e-4
# Held-out rows are scored in this many parts, whose scatter gives a standard error.
_PARTS = 16
# Smooth, precise targets want rules that depart boldly from the shared model. Noisy targets and
# long-tailed inputs want caution. A small table that needs several rules can afford to try both.
_BOLD, _CAUTION, _SMALL_TABLE = 2.0, 6.0, 2000


class Stage(NamedTuple):
    """A draft, and the verdicts of its two judges. Lower is better for both."""

    draft: RuleBase
    score: float  # minus the training rows' log likelihood, plus a charge for the parameters
    held_losses: Floats


class Path:
    """The drafts grown on a problem's rows, judged by those and by any validation rows."""

    def __init__(
        self, problem: Problem, options: FitOptions, *, ready_to_use: bool = False
    ) -> None:
        self._ready_to_use = ready_to_use  # any stage may be the result, just as it is
        self.problem, self.options, self._sizes = problem, options, _sizes(problem, options)
        self.steps = 0 if options.max_iter in (0, 1) else _STEPS
        self.proposer = Proposer(problem, options.membership)
        self._linear, self.trainer = linear_start(problem)
        self.stages: list[Stage] = []
        self.history: dict[str, list[float]] = {}
        self.most_stages = options.max_iter or 2 * len(self._sizes)

    def explore(self) -> Stage:
        """Grow drafts, and return the stage chosen."""
        numeric, small = self.problem.loss != "logistic", len(self.problem.rows.X) <= _SMALL_TABLE
        if numeric and small:
            self._walk(self._sizes, caution=_CAUTION)
        else:
            self._walk(self._sizes, boldness=_BOLD if numeric else 1.0)
        automatic = self.options.n_rules is self.options.max_iter is None and not self.options.tol
        automatic &= self.problem.penalty is None
        if automatic and numeric and small and len(self._choice().draft.rules) >= SEVERAL:
            self._walk(self._sizes[1:], boldness=_BOLD)
        return self._choice()

    def record(self, draft: RuleBase, rows: Rows) -> None:
        """Judge a draft that was trained on these rows, and report it."""
        problem, trainer = self.problem, replace(self.trainer, rows=rows)
        n_values = trainer.n_observations * len(problem.outputs)
        charge = _CHARGE * draft.n_fitted * n_values / max(n_values - draft.n_fitted, 1)
        charge += _RULE_CHARGE * len(rows.X) * len(draft.rules)
        losses = self.held_losses(draft.network, draft.coefficients())
        self.stages.append(Stage(draft, trainer.misfit(draft) + charge, losses))
        entry = {
            "train": problem.error(draft.losses.sum(), rows),
            "evaluations": self.history.get("evaluations", [0])[-1] + draft.evaluations,
        }
        if problem.validation is not None:
            entry["validation"] = problem.error(losses.sum(), problem.validation)
        for name, value in entry.items():
            self.history.setdefault(name, []).append(value)
        if self.options.watch:
            self.options.watch(len(self.stages), self.most_stages, entry)

    def held_losses(self, network: Network, coefficients: Floats) -> Floats:
        """Return the loss on each part of the validation rows, if there are any."""
        held = self.problem.validation
        parts = [] if held is None else held.in_parts(min(_PARTS, len(held.X)))
        return np.array([network.loss(part, network.parameters, coefficients) for part in parts])

    def eligible(self) -> list[Stage]:
        """Return the stages that have as many rules as were asked for."""
        return [
            s
            for s in self.stages
            if len(s.draft.rules) >= self._sizes[-1] or not self.options.n_rules
        ]

    def _walk(self, sizes: list[int], *, boldness: float = 1.0, caution: float = 1.0) -> None:
        """Add rules to the linear model and train, size after size."""
        columns = self._linear.inspect(self.problem.rows).columns
        variance = float(self.trainer.variances(self._linear).mean())
        precision = departure_precision(self.problem, columns, variance, boldness)
        draft = replace(self._linear, departure_precision=precision, caution=caution)
        first = len(self.stages)
        for size in sizes:
            if count := size - len(draft.rules):
                draft = self.proposer.extend(draft, count, clauses=self.steps > 0)
                draft = self.trainer.train(draft, self.steps)
            judged = draft
            if self._ready_to_use and count:
                judged = self.trainer.train(draft.with_whole_exponents(), min(self.steps, 1))
            self.record(judged, self.problem.rows)
            verdicts = [(stage.score, stage.held_losses.sum()) for stage in self.stages[first:]]
            stalled = len(verdicts) - 1 - np.argmin(verdicts, axis=0).max() >= _PATIENCE
            if not self.options.n_rules and (
                stalled or self.history["train"][-1] <= self.options.tol
            ):
                return

    def _choice(self) -> Stage:
        """Return the best scored of the stages that held-out rows do not clearly reject.

        Those rows are too few to tell close stages apart, but only they can see that a search
        was lucky. With groups or time the score is too hopeful, so the smallest stage is taken.
        """
        stages = self.eligible()
        best = min(stages, key=lambda stage: stage.held_losses.sum())
        kept = [s for s in stages if not clearly_worse(s.held_losses, best.held_losses)]
        if self.problem.exchangeable or self.problem.validation is None:
            return min(kept, key=lambda stage: stage.score)
        return min(kept, key=lambda stage: len(stage.draft.rules))


def clearly_worse(losses: Floats, others: Floats) -> bool:
    """Tell whether the losses exceed the others by more than a standard error."""
    gaps = losses - others
    return bool(gaps.size and gaps.mean() > gaps.std() / math.sqrt(gaps.size))


def _sizes(problem: Problem, options: FitOptions) -> list[int]:
    if not problem.premise or (not options.n_rules and len(problem.rows.X) < _LEAST_ROWS):
        return [1]
    if not (wanted := options.n_rules):
        return list(SIZES[: options.max_iter or None])
    n_columns = 1 + min(len(problem.columns), LOCAL_SLOPES)
    require_room(f"n_rules={wanted}", wanted, n_columns + 3, MAX_EQUATIONS + 1, "Ask for fewer.")
    sizes = list(SIZES)
    while sizes[-1] < wanted:
        sizes.append(sizes[-1] * 4 // 3)
    return [*(size for size in sizes if size < wanted), wanted][-(options.max_iter or 0) :]
