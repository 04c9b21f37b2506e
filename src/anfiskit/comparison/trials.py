"""One model on one split: prepare the training rows, fit, and predict the rest."""

import time
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import parallel_config
from pandas.api.types import is_numeric_dtype
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from anfiskit.arrays import Floats, Ints
from anfiskit.comparison.cases import Cases, codes_of, fingerprints
from anfiskit.comparison.rivals import ANFIS, Rival, Training
from anfiskit.errors import InputError
from anfiskit.model_selection.splits import Split
from anfiskit.optimize import passing_interrupts

# Rarer levels of a category share one column, so that a wide category cannot exhaust memory.
MAX_ENCODED_LEVELS = 50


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
    seconds: float


def run_trial(rival: Rival, cases: Cases, split: Split) -> Trial | str:
    """Train and test a rival, or return why it failed. Bad input to ANFIS itself is raised."""
    try:
        with (
            passing_interrupts(),
            # Held-out rows are expected to lie beyond the training range, or to hold a new level.
            warnings.catch_warnings(action="ignore"),
            parallel_config(backend="threading"),  # a trial sends no tasks of its own to a cluster
        ):
            return _trial(rival, cases.take(split[0]), cases.X.iloc[split[1]])
    except (ValueError, TypeError, ArithmeticError) as error:
        if rival.name == ANFIS and isinstance(error, InputError):
            raise
        return str(error).strip().partition("\n")[0]


def fit_rival(rival: Rival, training: Cases) -> BaseEstimator:
    """Fit a rival with its imputation, scaling and encoding, all on the training rows alone."""
    training = training.sample(rival.most_rows(training))
    if rival.takes == "table":
        return training.fit(rival.build(Training(training, training.X.shape[1])))
    encoder = _encoder(training.X, fill=rival.takes == "scaled")
    encoded = encoder.fit_transform(training.X)
    model = clone(rival.build(Training(training, encoded.shape[1])))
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


def _trial(rival: Rival, training: Cases, test: pd.DataFrame) -> Trial:
    started = time.perf_counter()
    model = fit_rival(rival, training)
    # Each distinct row is predicted once: tables of symptoms repeat a few rows many times.
    _, firsts, copies = np.unique(fingerprints(test), return_index=True, return_inverse=True)
    distinct = test.iloc[firsts]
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
        seconds=time.perf_counter() - started,
    )


def _prior(training: Cases) -> Floats:
    if training.classes:
        return np.array([rows / len(training) for rows in training.balance().values()])
    return np.array([training.y.mean()])


def _encoder(X: pd.DataFrame, *, fill: bool) -> BaseEstimator:
    numeric = np.array([is_numeric_dtype(dtype) for dtype in X.dtypes])
    as_numbers = FunctionTransformer(_as_numbers)
    levels = OneHotEncoder(
        handle_unknown="ignore", max_categories=MAX_ENCODED_LEVELS, sparse_output=False
    )
    known = [pd.Index(column.dropna().unique(), object) for _, column in X.loc[:, ~numeric].items()]
    as_codes = FunctionTransformer(_as_codes, kw_args={"known": known})
    parts = [(make_pipeline(as_codes, levels), ~numeric)]
    if fill:
        median = SimpleImputer(strategy="median", keep_empty_features=True)
        parts += [
            (make_pipeline(as_numbers, median, StandardScaler()), numeric),
            (make_pipeline(as_numbers, MissingIndicator(error_on_new=False)), numeric),
        ]
    else:  # boosting cannot bin a column that has no value in this fold
        parts += [(as_numbers, numeric & X.notna().any().to_numpy())]
    return make_column_transformer(*parts)


def _as_numbers(columns: pd.DataFrame) -> Floats:
    return np.asarray(columns.to_numpy(dtype=np.float64, na_value=np.nan))


def _as_codes(columns: pd.DataFrame, known: list[pd.Index]) -> Ints:
    """Code the levels, since scikit-learn is slow on text. Missing and unseen ones are -1."""
    coded = []
    for (_, column), levels in zip(columns.items(), known, strict=True):
        codes, found = pd.factorize(column)
        coded.append(np.append(levels.get_indexer(pd.Index(found, object)), -1)[codes])
    return np.column_stack(coded)
