"""From arrays to an additive system."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import FuzzySystem, Output
from anfiskit.fuzzy.additive import additive_system
from anfiskit.fuzzy.system import Link
from anfiskit.learning.additive.assembly import described_inputs, readable_rules
from anfiskit.learning.additive.knobs import P
from anfiskit.learning.additive.likelihood import Likelihood
from anfiskit.learning.additive.sampling import distinct_rows, last_fold, thinned
from anfiskit.learning.additive.search import RuleBase, Search
from anfiskit.learning.additive.terms import CandidateTerms
from anfiskit.learning.fit import HeldOut
from anfiskit.learning.problem import Loss, Rows
from anfiskit.learning.scaling import summarise
from anfiskit.learning.training import Watcher

MOST_RULES = 48
# Rules are found on a sample of rows, and their numbers fitted on a larger one.
_ROWS_TO_SEARCH, _ROWS_TO_FIT = 24_000, 240_000
_ROWS_TO_JUDGE = 4_000
# Held-out rows are few, so more rules are given up only if they raise the error by this factor.
_OVERFITTED = 1.01


@dataclass(frozen=True)
class AdditiveOptions:
    """How to learn additive rules.

    Attributes
    ----------
    most_rules, max_clauses : int
        The limits on rules, beside the intercept, and on the clauses of each.
    monotone : mapping
        By a numeric input's position: 1 if no output may fall as it rises, -1 if none may rise.
    early_stopping : bool or None
        Whether a held-out fifth limits the number of rules. None does so with groups or time.
    """

    most_rules: int = MOST_RULES
    max_clauses: int = 3
    monotone: Mapping[int, int] = field(default_factory=dict)
    early_stopping: bool | None = None
    watch: Watcher | None = None


@dataclass(frozen=True)
class AdditiveFit:
    """A system in the user's units, and what is known of its errors.

    Attributes
    ----------
    history : dict of list
        By round of the search: the "train" error, "evaluations", and any "validation" error.
    ridge : float
        The ridge penalty that the evidence chose, in rows' worth of weight.
    """

    system: FuzzySystem
    history: dict[str, list[float]]
    ridge: float
    held_out: HeldOut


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
) -> AdditiveFit:
    """Learn a few rules that add up. The data are as for `Problem.build`, and are not copied.

    The seed only chooses the rows to hold out, if any are.

    Examples
    --------
    >>> x = np.linspace(0, 10, 201)
    >>> fit = learn_additive(x[:, None], 3 * x.clip(0, 5), names=["dose"], outputs=["effect"])
    >>> fit.system.predict([[2.0], [8.0]]).round(1)
    array([ 6., 15.])
    """
    options, levels, classes = options or AdditiveOptions(), levels or {}, loss == "logistic"
    given = Rows(
        X, y.reshape(len(y), -1), np.broadcast_to(1.0, len(X)) if weights is None else weights
    )
    n_levels = {j: len(listed) for j, listed in levels.items()}
    trial = None
    is_dependent = groups is not None or time is not None
    if validation is not None:
        X_held, y_held = validation
        held = Rows(X_held, y_held.reshape(len(y_held), -1), np.ones(len(X_held)))
        trial = run = _Run(given, held, n_levels, options, classes)
    else:
        if is_dependent if options.early_stopping is None else options.early_stopping:
            marked = last_fold(given.weights, groups, time, seed)
            if given.weights[~marked].any():
                held = distinct_rows(given.take(marked), _ROWS_TO_SEARCH, classes=classes)
                trial = _Run(given.take(~marked), held, n_levels, options, classes)
                options = replace(options, most_rules=trial.most_rules, watch=None)
        run = _Run(given, None, n_levels, options, classes)

    inputs = described_inputs(given if given.weights.all() else run.rows, names, levels)
    ranges = zip(outputs, run.targets.low.tolist(), run.targets.high.tolist(), strict=True)
    link: Link = ("softmax" if len(outputs) > 1 else "logistic") if classes else "identity"
    system = additive_system(
        inputs,
        [Output(name, (low, high), ()) for name, low, high in ranges],
        readable_rules(run.in_user_units(), run.search.terms, inputs, run.sample, run.noise),
        link=link,
    )
    return AdditiveFit(system, (trial or run).history, run.search.ridge, (trial or run).held_out())


class _Run:
    """One search for rules on some rows, judged by others if there are any."""

    def __init__(
        self,
        given: Rows,
        held: Rows | None,
        n_levels: Mapping[int, int],
        options: AdditiveOptions,
        classes: bool,
    ) -> None:
        self.classes, self.held, self.most_rules = classes, held, options.most_rules
        # Many outputs cost more for each row, and each row says more.
        share = max(1, given.y.shape[1] // 4)
        self.rows = distinct_rows(given, _ROWS_TO_FIT // share, classes=classes)
        self.sample = thinned(self.rows, _ROWS_TO_SEARCH, classes=classes)
        self.targets = summarise(self.rows.y, self.rows.weights)
        self.shift, self.scale = np.zeros(given.y.shape[1]), np.ones(given.y.shape[1])
        if not classes:
            self.shift, spread = self.targets.mean, self.targets.spread
            self.scale = np.where(spread > 0, spread, 1)
        likelihood = self._likelihood(self.sample)
        terms = CandidateTerms(self.sample.X, likelihood.y.T, likelihood.weights, n_levels)
        self.search = Search(terms, likelihood, options.max_clauses, options.monotone)
        self.history: dict[str, list[float]] = {}
        path = [
            self._recorded(rules, options.watch) for rules in self.search.rounds(self.most_rules)
        ]
        if held is not None:
            errors = np.array(self.history["validation"])
            best = np.flatnonzero(errors <= _OVERFITTED * errors.min())[-1]
            if best < len(path) - 1:
                path, self.most_rules = path[: best + 1], len(path[best].premises) - 1
        self.rules = self.search.finished(path[-1])
        if self.sample is not self.rows:
            self.rules = self.search.refit(self.rules, (self.rows.X, self._likelihood(self.rows)))

    @property
    def noise(self) -> Floats:
        """The size of an error in each output: a unit of log-odds, for classes."""
        precisions = self.search.likelihood.precisions
        return self.scale if precisions is None else self.scale / np.sqrt(precisions)

    def in_user_units(self) -> RuleBase:
        """Return the rules, with the targets' scaling undone."""
        adds = self.rules.adds * self.scale
        adds[0] += self.shift
        return RuleBase(self.rules.premises, adds)

    def held_out(self) -> HeldOut:
        """Predict the held-out rows or, failing those, widen the errors on the training rows.

        The factor on the variance is Akaike's (n + k) / (n - k), where k counts the numbers
        that were fitted and the ends of ramps that were chosen.
        """
        X, y, weights = thinned(self.held or self.sample, _ROWS_TO_JUDGE, classes=False)
        rules = self.in_user_units()
        predictions = self.search.terms.strengths(rules.premises, X).T @ rules.adds
        if self.held is None and not self.classes:
            n_fitted = 1 + self.search.traits(rules.premises)[0].sum() / P.get("dfc", 3)
            share = min(n_fitted / self.search.terms.total, 0.5)
            y = predictions + (y - predictions) * math.sqrt((1 + share) / (1 - share))
        return HeldOut(X, y, predictions, weights)

    def _likelihood(self, rows: Rows) -> Likelihood:
        y = np.ascontiguousarray(((rows.y - self.shift) / self.scale).T)
        return Likelihood(y, rows.weights, None if self.classes else np.ones(len(y)))

    def _recorded(self, rules: RuleBase, watch: Watcher | None) -> RuleBase:
        """Note a round's errors, as RMSE or log loss."""
        entry = {"evaluations": len(self.history.get("train", ())) + 1.0}
        for name, rows in {"train": self.sample, "validation": self.held}.items():
            if rows is not None:
                X = None if rows is self.sample else rows.X
                scores = rules.adds.T @ self.search.terms.strengths(rules.premises, X)
                likelihood, total = self._likelihood(rows), rows.weights.sum()
                if self.classes:
                    entry[name] = likelihood.deviance(scores) / total / 2
                else:
                    errors = self.scale * np.sqrt(
                        (likelihood.y - scores) ** 2 @ rows.weights / total
                    )
                    entry[name] = math.hypot(*errors.tolist()) / math.sqrt(len(errors))
        for name, value in entry.items():
            self.history.setdefault(name, []).append(float(value))
        if watch:
            watch(len(self.history["train"]), P["rounds"] + 1, entry)
        return rules
