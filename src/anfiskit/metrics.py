"""Scores for predicted numbers and classes.

Every function takes the truth first. A score that the rows do not define, such as the sensitivity
of rows with no positive among them, is NaN.
"""

import math
import warnings
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError

Denominator = Literal["actual", "predicted"]

# A certain and wrong answer costs 34.5 and not infinity, so that a mean survives it.
SMALLEST_PROBABILITY = 1e-15


def rmse(actual: ArrayLike, predicted: ArrayLike) -> float:
    """Return the root mean squared error.

    >>> rmse([1, 2], [2, 9])
    5.0
    """
    actual, predicted = _paired(actual, predicted)
    return math.sqrt(_mean((predicted - actual) ** 2))


def mae(actual: ArrayLike, predicted: ArrayLike) -> float:
    """Return the mean absolute error."""
    actual, predicted = _paired(actual, predicted)
    return _mean(np.abs(predicted - actual))


def mape(actual: ArrayLike, predicted: ArrayLike, *, relative_to: Denominator = "actual") -> float:
    """Return the mean absolute relative error, as a fraction: 0.05 is 5%.

    Parameters
    ----------
    actual, predicted : array-like of the same shape
    relative_to : {"actual", "predicted"}
        What each error is divided by. Jithendra and Sharief Basha (2023) divide by the
        prediction, which favours over-prediction. Rows where the divisor is zero are left out.

    Examples
    --------
    >>> mape([100, 0], [125, 3]), mape([100], [125], relative_to="predicted")
    (0.25, 0.2)
    """
    return _mean(np.abs(_relative_errors(actual, predicted, relative_to)))


def rmsre(actual: ArrayLike, predicted: ArrayLike, *, relative_to: Denominator = "actual") -> float:
    """Return the root mean squared relative error, with the divisor and zero rule of `mape`."""
    return math.sqrt(_mean(_relative_errors(actual, predicted, relative_to) ** 2))


def r2(actual: ArrayLike, predicted: ArrayLike) -> float:
    """Return the share of the variance that is explained, or NaN if `actual` never varies."""
    actual, predicted = _paired(actual, predicted)
    if actual.size == 0 or np.ptp(actual) == 0:
        return math.nan
    return 1 - _mean((predicted - actual) ** 2) / float(actual.var())


def point_scores(
    actual: ArrayLike, predicted: ArrayLike, *, relative_to: Denominator = "actual"
) -> dict[str, float]:
    """Return `rmse`, `mae`, `mape`, `rmsre` and `r2`, by those names."""
    return {
        "rmse": rmse(actual, predicted),
        "mae": mae(actual, predicted),
        "mape": mape(actual, predicted, relative_to=relative_to),
        "rmsre": rmsre(actual, predicted, relative_to=relative_to),
        "r2": r2(actual, predicted),
    }


def confusion(actual: ArrayLike, predicted: ArrayLike, n_classes: int) -> Ints:
    """Count rows by actual class (down) and predicted class (across), both given as 0, 1, ...

    >>> confusion([0, 0, 1], [0, 1, 1], 2).tolist()
    [[1, 1], [0, 1]]
    """
    actual, predicted = _paired(actual, predicted)
    cells = (actual * n_classes + predicted).astype(np.int64)
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def roc_curve(is_positive: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    """Return the false and true positive rates, from (0, 0), as the threshold on `score` falls."""
    from sklearn import metrics

    is_positive, score = _paired(is_positive, score)
    with warnings.catch_warnings(action="ignore"):  # of a rate that is undefined, and so NaN
        return tuple(metrics.roc_curve(is_positive, score, drop_intermediate=False)[:2])


def auc(is_positive: ArrayLike, score: ArrayLike) -> float:
    """Return the chance that a positive row outscores a negative one. A tie counts half.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
    0.875
    """
    false_rate, true_rate = roc_curve(is_positive, score)
    return float(np.trapezoid(true_rate, false_rate))


def log_loss(actual: ArrayLike, probabilities: ArrayLike) -> float:
    """Return the mean of minus the natural log of the probability given to the actual class.

    `actual` holds column numbers of `probabilities`, which has shape (n_rows, n_classes).
    """
    from sklearn import metrics

    floored = np.clip(probabilities, SMALLEST_PROBABILITY, 1)
    return float(metrics.log_loss(actual, floored, labels=np.arange(floored.shape[1])))


def class_scores(
    actual: ArrayLike, predicted: ArrayLike, probabilities: ArrayLike, *, positive: int | None
) -> dict[str, float]:
    """Return accuracy, sensitivity, specificity, precision, f1, auc and log_loss, by those names.

    Parameters
    ----------
    actual, predicted : array-like of shape (n_rows,)
        Classes, as column numbers of `probabilities`.
    probabilities : array-like of shape (n_rows, n_classes)
    positive : int or None
        The class that is scored against the rest. With None, each class in `actual` takes that
        part in turn, and the scores are averaged.

    Notes
    -----
    A class that occurs but is never predicted has a precision of zero.
    """
    actual, probabilities = np.asarray(actual), np.asarray(probabilities, dtype=np.float64)
    counts = confusion(actual, predicted, probabilities.shape[1])
    classes = np.unique(actual).tolist() if positive is None else [positive]
    each = [
        _against_the_rest(counts, label) | {"auc": auc(actual == label, probabilities[:, label])}
        for label in classes
    ]
    return {
        "accuracy": _ratio(counts.trace(), counts.sum()),
        **{name: _mean(np.array([scores[name] for scores in each])) for name in each[0]},
        "log_loss": log_loss(actual, probabilities),
    }


def _against_the_rest(counts: Ints, label: int) -> dict[str, float]:
    hits, positives, called = counts[label, label], counts[label].sum(), counts[:, label].sum()
    negatives = counts.sum() - positives
    return {
        "sensitivity": _ratio(hits, positives),
        "specificity": _ratio(negatives - (called - hits), negatives),
        "precision": _ratio(hits, called or positives),
        "f1": _ratio(2 * hits, positives + called),
    }


def _paired(actual: ArrayLike, predicted: ArrayLike) -> tuple[Floats, Floats]:
    truth, answers = np.asarray(actual, dtype=np.float64), np.asarray(predicted, dtype=np.float64)
    if truth.shape != answers.shape:  # broadcasting would score every pair of rows
        raise InputError(
            f"The actual values have shape {truth.shape}, but the predictions have shape "
            f"{answers.shape}. Give one prediction for each value."
        )
    return truth.ravel(), answers.ravel()


def _relative_errors(actual: ArrayLike, predicted: ArrayLike, relative_to: Denominator) -> Floats:
    if relative_to not in ("actual", "predicted"):
        raise InputError(f'relative_to must be "actual" or "predicted", not {relative_to!r}.')
    actual, predicted = _paired(actual, predicted)
    divisor = actual if relative_to == "actual" else predicted
    defined = divisor != 0
    errors: Floats = (predicted - actual)[defined] / divisor[defined]
    return errors


def _mean(values: Floats) -> float:
    return _ratio(values.sum(), values.size)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
