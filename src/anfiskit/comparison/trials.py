"""One model on one split: prepare the training rows, fit, and predict the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline

from anfiskit.arrays import Floats, Ints
from anfiskit.comparison.builders import Training
from anfiskit.comparison.cases import Cases, fingerprints
from anfiskit.comparison.encoding import Encoder
from anfiskit.comparison.rivals import Rival
from anfiskit.tables.columns.classes import codes_of


@dataclass(frozen=True, eq=False)
class Trial:
    """What one model said about the test rows of one split.

    Attributes
    ----------
    answers : ndarray of shape (n_rows, n_classes), or (n_rows, 1) for numbers
    decisions : ndarray of shape (n_rows,)
        Class codes, or the numbers again.
    has_probabilities : bool
        False where the answers only rank the classes.
    unanswered : int
        Rows with no answer, which got the training mean or frequencies instead.
    """

    answers: Floats
    decisions: Floats | Ints
    has_probabilities: bool
    unanswered: int
    n_rules: int | None


def fit_rival(rival: Rival, training: Cases) -> BaseEstimator:
    """Fit a rival with its imputation, scaling and encoding, all on the training rows alone."""
    training = training.sample(rival.most_rows(training))
    if rival.takes == "table":
        return training.fit(rival.build(Training(training, np.empty((0, 0)))))
    encoder = Encoder(fill=rival.takes == "scaled")
    encoded = encoder.fit_transform(training.X)
    model = clone(rival.build(Training(training, encoded)))
    return make_pipeline(encoder, model.fit(encoded, training.labels.to_numpy()))


def answers_of(model: BaseEstimator, X: pd.DataFrame, training: Cases) -> Floats:
    """Return a column of numbers, or a column for each class, be it one the model never saw."""
    if not training.classes:
        return np.array(model.predict(X), dtype=np.float64).reshape(len(X), 1)
    if hasattr(model, "predict_proba"):
        seen = model.predict_proba(X)
    elif hasattr(model, "decision_function"):
        margins = model.decision_function(X)
        seen = softmax(np.c_[0 * margins, margins] if margins.ndim == 1 else margins, axis=1)
    else:
        seen = model.predict(X)[:, None] == model.classes_
    answers = np.zeros((len(X), len(training.classes)))
    answers[:, codes_of(model.classes_, training.classes)] = seen
    return answers


def run_trial(model: BaseEstimator, training: Cases, test: Cases) -> Trial:
    """Predict the test rows with a fitted model."""
    # Each distinct row is predicted once: tables of symptoms repeat a few rows many times.
    _, firsts, copies = np.unique(fingerprints(test.X), return_index=True, return_inverse=True)
    distinct = test.X.iloc[firsts]
    answers = answers_of(model, distinct, training)
    unanswered = ~np.isfinite(answers.sum(axis=1))
    answers[unanswered] = _prior(training)
    decisions = answers.argmax(axis=1) if training.classes else answers[:, 0]
    if training.classes and not unanswered.all():
        decisions[~unanswered] = codes_of(model.predict(distinct[~unanswered]), training.classes)
    system = getattr(getattr(model, "best_estimator_", model), "system_", None)
    return Trial(
        answers[copies],
        decisions[copies],
        has_probabilities=hasattr(model, "predict_proba"),
        unanswered=int(unanswered[copies].sum()),
        n_rules=None if system is None else system.n_rules,
    )


def _prior(training: Cases) -> Floats:
    if training.classes:
        return np.array([rows / len(training) for rows in training.balance().values()])
    return np.array([training.y.mean()])
