"""One model on one split: prepare the training rows, fit, and predict the rest."""

from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from anfiskit.arrays import Floats
from anfiskit.comparison.builders import Training
from anfiskit.comparison.cases import Cases, fingerprints
from anfiskit.comparison.encoding import Encoder
from anfiskit.comparison.held_out import HeldOut
from anfiskit.comparison.rivals import Rival
from anfiskit.tables.columns.classes import codes_of


class Trial(NamedTuple):
    """A model's predictions for one split. `unanswered` rows got the training average."""

    held_out: HeldOut
    unanswered: int
    n_rules: float
    seconds: float


class FittedRival:
    """A rival with its imputation, scaling and encoding, all fitted to the training rows alone."""

    def __init__(self, rival: Rival, training: Cases) -> None:
        started = perf_counter()
        self.rival, self.training = rival, training
        sample = training.sample(rival.most_rows(training))
        self.encode: Any = pd.DataFrame
        if rival.takes == "table":
            self.model = sample.fit(rival.build(Training(sample, np.empty((0, 0)))))
        else:
            self.encode = Encoder(sample.X, fill=rival.takes == "scaled")
            X = self.encode(sample.X)
            self.model = clone(rival.build(Training(sample, X))).fit(X, sample.labels.to_numpy())
        self.seconds = perf_counter() - started

    def answers(self, X: Any) -> Floats:
        """Give encoded rows a column of numbers, or one for each class, even a class never seen."""
        model, classes = self.model, self.training.classes
        if not classes:
            return np.array(model.predict(X), dtype=np.float64).reshape(len(X), 1)
        if hasattr(model, "predict_proba"):
            seen = model.predict_proba(X)
        elif hasattr(model, "decision_function"):
            margins = model.decision_function(X)
            seen = softmax(np.c_[0 * margins, margins] if margins.ndim == 1 else margins, axis=1)
        else:
            seen = model.predict(X)[:, None] == model.classes_
        answers = np.zeros((len(X), len(classes)))
        answers[:, codes_of(model.classes_, classes)] = seen
        return answers

    def trial(self, test: Cases) -> Trial:
        """Predict some rows."""
        started, classes, y = perf_counter(), test.classes, self.training.y
        # Each distinct row is predicted once: tables of symptoms repeat a few rows many times.
        _, firsts, copies = np.unique(fingerprints(test.X), return_index=True, return_inverse=True)
        X = self.encode(test.X.iloc[firsts])
        answers = self.answers(X)
        answered = np.isfinite(answers.sum(axis=1))
        answers[~answered] = np.bincount(y, None, len(classes)) / len(y) if classes else y.mean()
        decided = answers.argmax(axis=1) if classes else answers[:, 0]
        # Neighbours decide by their votes, and need not be sought twice. Others may differ.
        if classes and answered.any() and "knns" not in self.rival.families:
            decided[answered] = codes_of(self.model.predict(X[answered]), classes)
        chances, are_risks = answers[copies, : len(classes)], hasattr(self.model, "predict_proba")
        held_out = HeldOut(
            test.rows, test.y, decided[copies], chances, are_risks, classes, test.positive
        )
        system = getattr(getattr(self.model, "best_estimator_", self.model), "system_", None)
        n_rules = np.nan if system is None else system.n_rules
        seconds = self.seconds + perf_counter() - started
        return Trial(held_out, int(np.sum(~answered[copies])), n_rules, seconds)
