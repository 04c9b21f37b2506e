"""From arrays to an additive system."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Output
from anfiskit.fuzzy.additive import additive_system
from anfiskit.fuzzy.system import Link
from anfiskit.learning.additive.assembly import described_inputs, effect_errors, readable_rules
from anfiskit.learning.additive.cliffs import cliff_knots
from anfiskit.learning.additive.likelihood import Likelihood
from anfiskit.learning.additive.priors import Prior
from anfiskit.learning.additive.proposals import Proposer
from anfiskit.learning.additive.sampling import (
    ROWS_TO_SEARCH,
    as_rows,
    distinct_rows,
    held_out_split,
    thinned,
)
from anfiskit.learning.additive.screening import screened
from anfiskit.learning.additive.search import RuleBase, Search
from anfiskit.learning.additive.teacher import Teacher, unlearned_share
from anfiskit.learning.additive.terms import CandidateTerms
from anfiskit.learning.fit import HeldOut, Learned
from anfiskit.learning.problem import Loss
from anfiskit.learning.rows import Rows
from anfiskit.learning.scaling import summarise
from anfiskit.learning.training import Watcher

MOST_RULES = 48
# Rules are found on a sample of rows, and their numbers fitted on a larger one.
_ROWS_TO_FIT, _ROWS_TO_JUDGE = 240_000, 4_000
# Rows that depend on each other are worth less. These shares of their number are tried in turn.
_WORTH = (1, 1 / 4, 1 / 16, 1 / 64)
# Held-out rows are few, so an error counts as higher only from this factor up.
_HIGHER = 1.01
_MOST_ROUNDS = 16
# However little the noise, a rule must explain this share of a target's variance to be read.
_LEAST_SHARE = 1e-6


@dataclass(frozen=True)
class AdditiveOptions:
    """How to learn additive rules.

    Attributes
    ----------
    most_rules : int, optional
        The limit on rules beside the intercept. By default it is 48, or as many as the inputs
        that each need a plain line.
    max_clauses : int
    monotone : mapping
        By a numeric input's position: 1 if no output may fall as it rises, -1 if none may rise.
    early_stopping : bool, optional
        Whether a held-out fifth says how far to trust the rows. By default, with groups or time.
    charges_noisy_rows : bool
        Whether an interaction must gain more where the rows are noisier, as in a long tail.
    """

    most_rules: int | None = None
    max_clauses: int = 3
    monotone: Mapping[int, int] = field(default_factory=dict)
    early_stopping: bool | None = None
    charges_noisy_rows: bool = True
    watch: Watcher | None = None


def learn_additive(
    X: Floats,
    y: Floats,
    options: AdditiveOptions | None = None,
    *,
    names: Sequence[str],
    outputs: Sequence[str],
    levels: Mapping[int, Sequence[str]] | None = None,
    loss: Loss = "squared",
    weights: Floats | None = None,
    groups: Any = None,
    time: Any = None,
    validation: tuple[Floats, Floats] | None = None,
    seed: int = 0,
) -> Learned:
    """Learn a few rules that add up. The data are as for `Problem.build`.

    The seed only chooses the rows to hold out, if any are.

    Examples
    --------
    >>> x = np.linspace(0, 10, 201)
    >>> fit = learn_additive(x[:, None], 3 * x.clip(0, 5), names=["dose"], outputs=["effect"])
    >>> fit.system.predict([[2.0], [8.0]]).round(1)
    array([ 6., 15.])
    """
    options, levels, classes = options or AdditiveOptions(), levels or {}, loss == "logistic"
    given = as_rows(X, y, weights)
    # Many outputs cost more for each row, and each row says more.
    rows = distinct_rows(given, _ROWS_TO_FIT // max(1, len(outputs) // 4), classes=classes)
    stops = options.early_stopping
    split: tuple[Rows, Rows] | None = None
    if validation is not None:
        split = rows, as_rows(*validation)
    elif (groups is not None or time is not None) if stops is None else stops:
        split = held_out_split(given, groups, time, seed, classes=classes)

    run = partial(_Run, levels=levels, options=options, classes=classes)

    judged = final = run(*split, 1) if split else run(rows, None, 1)
    if split:
        worth = 1.0
        for less in _WORTH[1:] if judged.is_overfitted else ():
            if (trial := run(*split, less)).error < judged.error:
                judged, worth = trial, less
            if not trial.is_overfitted:
                break
        final = judged if validation is not None else run(rows, None, worth)

    inputs = described_inputs(given if given.weights.all() else rows, names, levels)
    ranges = zip(outputs, final.targets.low.tolist(), final.targets.high.tolist(), strict=True)
    link: Link = ("softmax" if len(outputs) > 1 else "logistic") if classes else "identity"
    system = additive_system(
        inputs,
        [Output(name, (low, high), ()) for name, low, high in ranges],
        readable_rules(final.rules, final.terms, inputs, final.noise),
        link=link,
    )
    errors = effect_errors(final.errors, final.terms, inputs)
    return Learned(
        system, system, judged.history, final.ridge, judged.fresh_errors, errors, final.unlearned
    )


class _Run:
    """Finds rules on distinct rows, and refits them to a teacher. Held-out rows only watch."""

    def __init__(
        self,
        rows: Rows,
        held: Rows | None,
        worth: float,
        *,
        levels: Mapping[int, Sequence[str]],
        options: AdditiveOptions,
        classes: bool,
    ) -> None:
        self._classes, self._held, self._watch = classes, held, options.watch
        rows = rows._replace(weights=worth * rows.weights)
        self._sample = thinned(rows, ROWS_TO_SEARCH, classes=classes)
        self.targets = summarise(rows.y, rows.weights)
        self._shift = self.targets.mean * (not classes)
        self._scale = np.where((self.targets.spread > 0) & (not classes), self.targets.spread, 1)
        likelihood = self._likelihood(self._sample)
        most = MOST_RULES if options.most_rules is None else options.most_rules
        most = min(most, math.ceil(likelihood.weights.sum() / 3))

        def begin(cliffs: Mapping[int, Sequence[float]]) -> tuple[Search, RuleBase]:
            self.history: dict[str, list[float]] = {}
            self.terms = terms = CandidateTerms(
                self._sample.X, likelihood.y.T, likelihood.weights, levels, cliffs
            )
            prior = Prior(terms, options.monotone, likelihood.n_free)
            search = Search(terms, likelihood, prior, Proposer(terms, options.max_clauses))
            # Low charges at first let in rules that pay only together.
            return search, self._improved(search, search.fitted([()]), most, 0.3, 4)

        search, rules = begin({})
        if not classes and (cliffs := cliff_knots(self.terms, likelihood.y, rules)):
            search, rules = begin(cliffs)
        terms, search.charges_noisy_rows = self.terms, options.charges_noisy_rows
        # Among rows that depend on each other, neighbours agree on their noise too.
        self.unlearned = unlearned_share(terms, likelihood, rules) if worth == 1 else 0.0
        # Charges guard against noise, so they fall with the share of the error that is not noise.
        discount = math.exp(-6 * self.unlearned)
        is_intricate = self.unlearned > 0.1 or len(rules.premises) > 0.8 * most
        rules = self._improved(search, rules, most, discount, 10 if is_intricate else 3)
        rules = screened(search, rules)

        teacher, self.ridge = Teacher(search, rules), search.ridge
        if options.most_rules is None and len(terms.axes) > most:
            most = max(most, teacher.n_lines)
        lesson = teacher.lesson()
        student = replace(search, likelihood=lesson, ridge=search.ridge / 50, is_distilling=True)
        if (precisions := search.likelihood.precisions) is not None:
            student.least_charge = _LEAST_SHARE * terms.total * float(precisions.mean())
        # The teacher has no noise to fit, so a rule need only be worth reading.
        deviance = search.likelihood.deviance(teacher.scores)
        discount = min(max(0.03, 7e-5 * deviance), discount / 2)
        rules = student.fitted(rules.premises)
        *_, rules = rules, *student.rounds(rules, most, discount, 2 + most // MOST_RULES)
        rules = student.finished(rules, discount)
        if self._sample is not rows:
            whole = replace(self._likelihood(rows), precisions=precisions)
            premises, adds, _ = replace(search, likelihood=whole).fitted(
                rules.premises, rules.adds, rows.X
            )
            rules = RuleBase(premises, adds, terms.strengths(premises).astype(float))
        elif classes:
            rules.adds[0] += likelihood.offsets(rules.scores)
        self._record(rules)
        if self.unlearned:
            self.unlearned = unlearned_share(terms, likelihood, rules)

        self.noise = self._scale if precisions is None else self._scale / np.sqrt(precisions)
        self.errors = {j: teacher.errors(j, rules) * self._scale for j in terms.axes}
        self.rules = rules._replace(adds=rules.adds * self._scale)
        self.rules.adds[0] += self._shift
        self._charges = float(search.prior(rules.premises).charges.sum())

    @property
    def error(self) -> float:
        """The finished rules' error on the held-out rows."""
        return self.history["validation"][-1]

    @property
    def is_overfitted(self) -> bool:
        """Whether an earlier round did better on the held-out rows."""
        return self.error > _HIGHER * min(self.history["validation"])

    def fresh_errors(self) -> HeldOut:
        """Predict the held-out rows or, failing those, widen the errors on the training rows.

        The factor on the variance is Akaike's (n + k) / (n - k), where k counts the numbers
        that were fitted and the choices that were made.
        """
        X, y, weights = thinned(self._held or self._sample, _ROWS_TO_JUDGE, classes=False)
        predictions = self.terms.strengths(self.rules.premises, X).T @ self.rules.adds
        if self._held is None:
            share = min((1 + self._charges / 4) / self.terms.total, 0.5)
            y = predictions + (y - predictions) * math.sqrt((1 + share) / (1 - share))
        return HeldOut(X, y, predictions, weights)

    def _likelihood(self, rows: Rows) -> Likelihood:
        y = np.ascontiguousarray(((rows.y - self._shift) / self._scale).T)
        return Likelihood(y, rows.weights, None if self._classes else np.ones(len(y)))

    def _improved(
        self, search: Search, rules: RuleBase, most: int, discount: float, count: int
    ) -> RuleBase:
        if not self.history:
            self._record(rules)
        *_, last = rules, *map(self._record, search.rounds(rules, most, discount, count))
        return last

    def _record(self, rules: RuleBase) -> RuleBase:
        done = len(self.history.get("train", ())) + 1
        entry = {"train": self._error(self._sample, rules.scores), "evaluations": float(done)}
        if held := self._held:
            scores = rules.adds.T @ self.terms.strengths(rules.premises, held.X)
            entry["validation"] = self._error(held, scores)
        for name, value in entry.items():
            self.history.setdefault(name, []).append(value)
        if self._watch:
            self._watch(done, _MOST_ROUNDS, entry)
        return rules

    def _error(self, rows: Rows, scores: Floats) -> float:
        """Return the log loss, or the RMSE in the user's units."""
        likelihood, total = self._likelihood(rows), float(rows.weights.sum())
        if self._classes:
            return likelihood.deviance(scores) / total / 2
        errors = self._scale * np.sqrt((likelihood.y - scores) ** 2 @ rows.weights / total)
        return math.hypot(*errors.tolist()) / math.sqrt(len(errors))
