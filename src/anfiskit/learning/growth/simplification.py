"""Taking out of a trained draft whatever the rows would not miss."""

from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import SHAPES, Category, Input, LevelSet, Term
from anfiskit.learning.growth.newton import Newton
from anfiskit.learning.growth.rule_base import Rule, RuleBase
from anfiskit.learning.growth.trainer import Trainer
from anfiskit.learning.problem import Rows

# An edit may cost this much log likelihood, or this much for each row if that is more.
_COST, _COST_PER_ROW = 2.0, 2e-4
# Terms are alike if no row's memberships differ by more than this. Training mends most of what
# merging them costs, so that may be several times as much.
_ALIKE, _MERGING = 0.2, 5.0
# A row whose class is all but certain has no hessian, yet it must not be left to change sides.
_LEAST_HESSIAN = 0.005
# A column stays, however unsure its slopes, if it moves the outputs by this share of their spread.
_SLIGHT = 0.05


def with_fewer_words(draft: RuleBase, trainer: Trainer, *, keep_rules: bool) -> RuleBase:
    """Drop idle rules and clauses, and merge terms that are alike. The result needs training."""
    editor = _Editor(draft, trainer)
    idle = []
    for r in reversed(range(1, len(draft.rules))):
        if not keep_rules and editor.try_silence(r):
            idle.append(r)
            continue
        for j in draft.rules[r]:
            if shorter := {i: term for i, term in editor.draft.rules[r].items() if i != j}:
                editor.try_wording(r, shorter, 1.0)
    for r in sorted(set(range(len(draft.rules))) - set(idle)):
        for j, term in editor.draft.rules[r].items():
            earlier = [rule[j] for rule in editor.draft.rules[:r] if j in rule]
            gaps = [np.abs(editor.grades[j, t] - editor.grades[j, term]).max() for t in earlier]
            if gaps and 0 < min(gaps) < _ALIKE:
                editor.try_wording(
                    r, {**editor.draft.rules[r], j: earlier[np.argmin(gaps)]}, _MERGING
                )
    draft = editor.draft
    for r in idle:
        draft = draft.without_rule(r)
    return draft


def with_fewer_slopes(draft: RuleBase, trainer: Trainer) -> RuleBase:
    """Drop the columns whose slopes, in all the rules together, are no more than noise.

    The weakest goes first, and the others are moved to make up for it before they are judged,
    so that of two columns which say the same, one stays (Hassibi and Stork 1993).
    """
    if not (slight := _slight_columns(draft, trainer.rows)).size:
        return draft
    draft, determined, roots = Newton(draft, trainer.rows).run(0)
    values, column_of = draft.parts[:, draft.free], np.nonzero(draft.free)[1]
    covariances, free = roots.mT @ roots, draft.free.copy()
    # Among many columns, some look useful by chance, so the bar rises with their number.
    # The test understates what separates classes cleanly, so there it stays at its lowest.
    bar = 1.0 if draft.problem.loss == "logistic" else max(2.0, np.log(free.shape[1]))
    bars = bar * determined.sum(axis=(0, 1)) + 1e-9
    scores = (values**2 / covariances.diagonal(axis1=1, axis2=2)).sum(axis=0)
    ranks = np.bincount(column_of, scores, len(bars)) / bars
    for column in sorted(slight, key=lambda column: ranks[column]):
        own = np.flatnonzero(column_of == column)
        across = covariances[:, own]
        inverse = np.linalg.inv(across[:, :, own])
        pull = inverse @ values[:, own, None]
        if np.vdot(pull, values[:, own]) < bars[column]:
            values -= (pull.mT @ across)[:, 0]
            covariances -= across.mT @ (inverse @ across)
            free[:, column] = False
    parts = np.zeros_like(draft.parts)
    parts[:, draft.free] = values
    return replace(draft, parts=parts * free, free=free)


def _slight_columns(draft: RuleBase, rows: Rows) -> Ints:
    """List the free columns, other than the intercept, that move the outputs little."""
    layers = draft.inspect(rows)
    slopes = (draft.parts[:, :1] + draft.parts[:, 1:]).mT @ layers.shares
    effects = np.square(slopes * layers.columns).mean(axis=2).sum(axis=0)
    slight = effects <= _SLIGHT**2 * layers.outputs.var(axis=1).sum()
    return 1 + np.flatnonzero((slight & draft.free.any(axis=0))[1:])


class _Editor:
    """Tries changes to one rule at a time, and keeps those that barely move the outputs."""

    def __init__(self, draft: RuleBase, trainer: Trainer) -> None:
        rows, layers = trainer.rows, draft.inspect(trainer.rows)
        self.draft = draft
        self.grades = {
            (j, term): _grades(draft.problem.inputs[j], term, rows.X[:, j])
            for j, terms in draft.terms.items()
            for term in terms
        }
        self._curvature = layers.hessian + _LEAST_HESSIAN * rows.weights / draft.noise[:, None]
        self._tolerance = max(_COST, _COST_PER_ROW * trainer.n_observations)
        self._dissent = draft.dissent(layers)
        self._strengths = np.ones(layers.shares.shape) * np.exp(draft.log_weights)[:, None]
        for strength, rule in zip(self._strengths, draft.rules, strict=True):
            strength *= self._truth(rule)

    def try_silence(self, r: int) -> bool:
        return self._try_strength(r, np.zeros_like(self._strengths[r]), 1.0)

    def try_wording(self, r: int, rule: Rule, allowance: float) -> None:
        old, new = self._strengths[r], np.exp(self.draft.log_weights[r]) * self._truth(rule)
        # The weight is set to leave the strength as it was where the outputs depend on it most.
        effects = old / self._strengths.sum(axis=0) * self._dissent[:, r]
        stakes = (self._curvature * effects**2).sum(axis=0) + 1e-300
        log_factor = np.average(np.log((old + 1e-100) / (new + 1e-100)), weights=stakes).clip(-9, 9)
        if self._try_strength(r, new * np.exp(log_factor), allowance):
            self.draft = self.draft.reworded(r, rule, log_factor)

    def _try_strength(self, r: int, strength: Floats, allowance: float) -> bool:
        total = (np.arange(len(self._strengths)) != r) @ self._strengths + strength
        change = (strength - self._strengths[r]) / total * self._dissent[:, r]
        if not np.vdot(self._curvature, change**2) / 2 < allowance * self._tolerance:
            return False
        self._strengths[r] = strength
        self._dissent -= change[:, None]
        return True

    def _truth(self, rule: Rule) -> Floats:
        return np.asarray(np.prod([self.grades[clause] for clause in rule.items()], axis=0))


def _grades(variable: Input | Category, term: Term | LevelSet, x: Floats) -> Floats:
    """Return each value's membership, which is 1 if it is missing."""
    if isinstance(term, Term):
        return np.nan_to_num(SHAPES[term.shape].membership(x, term.parameters), nan=1.0)
    assert isinstance(variable, Category)
    codes = [variable.levels.index(level) for level in term.levels]
    return np.asarray(np.isin(x, codes) | np.isnan(x), float)
