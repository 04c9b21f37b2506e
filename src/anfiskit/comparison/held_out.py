"""Predictions for rows that the model did not train on, and the curves drawn from them."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit import metrics
from anfiskit.arrays import Bools, Floats, Ints

N_BINS = 20
CALIBRATION_BINS = 10
MIN_ROWS_PER_BIN = 5  # a mean over fewer would come close to showing an individual
ROC_POINTS = 200
_BY_ROW = ("rows", "actual", "predicted", "probabilities")


class Histogram(NamedTuple):
    """Counts of values between edges."""

    counts: Ints
    edges: Floats

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Count the finite values in equal bins. Small whole numbers get bins of whole widths."""
        numbers = np.asarray(values, dtype=np.float64)
        numbers = numbers[np.isfinite(numbers)]
        if not len(numbers) or (numbers % 1).any() or np.abs(numbers).max() > N_BINS**4:
            return cls(*np.histogram(numbers, N_BINS))
        low, count = numbers.min() - 0.5, np.ptp(numbers) + 1
        width = np.ceil(count / N_BINS)
        return cls(*np.histogram(numbers, low + width * np.arange(np.ceil(count / width) + 1)))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's out-of-fold predictions.

    The attributes describe individual rows. The methods return only aggregates, which are fit for
    a report on patients.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Each row's position in its table.
    actual, predicted : ndarray of shape (n,)
        Numbers, or positions in `classes`.
    probabilities : ndarray of shape (n, n_classes), or (n, 0) for numbers
    has_probabilities : bool
        False for a model whose `probabilities` only rank the classes. It has no log loss.
    classes : tuple
    positive : int or None
    """

    rows: Ints
    actual: Floats | Ints
    predicted: Floats | Ints
    probabilities: Floats
    has_probabilities: bool
    classes: tuple[Hashable, ...]
    positive: int | None

    @classmethod
    def joined(cls, folds: Sequence[Self]) -> Self:
        """Pool the rows of several folds."""
        pooled: dict[str, Any] = {
            name: np.concatenate([getattr(fold, name) for fold in folds]) for name in _BY_ROW
        }
        return replace(folds[0], **pooled)

    def take(self, rows: Ints | slice) -> Self:
        """Keep the rows at these positions."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    def against_rest(self, code: int | None) -> tuple[Bools, Floats]:
        """Give the rows that have one class, and each row's probability of it."""
        return self.actual == code, np.ascontiguousarray(self.probabilities[:, code])

    def scores(self) -> dict[str, float]:
        """Score all the rows together."""
        pairs = self.actual, self.predicted
        if not self.classes:
            return metrics.point_scores(*pairs)
        scores = metrics.class_scores(*pairs, self.probabilities, positive=self.positive)
        return scores if self.has_probabilities else scores | {"log_loss": math.nan}

    def losses(self) -> Floats:
        """Give each row's log loss or, for numbers, its squared error."""
        if not self.classes:
            return np.square(self.predicted - self.actual, dtype=np.float64)
        given = self.probabilities[np.arange(len(self.actual)), self.actual.astype(np.int64)]
        return np.asarray(-np.log(np.maximum(given, metrics.SMALLEST_PROBABILITY)))

    def confusion(self) -> pd.DataFrame:
        """Count rows by actual class (down) and predicted class (across)."""
        return pd.DataFrame(
            metrics.confusion(self.actual, self.predicted, len(self.classes)),
            index=pd.Index(self.classes, name="actual"),
            columns=pd.Index(self.classes, name="predicted"),
        )

    def outcome_counts(self) -> dict[str, int]:
        """Count true and false positives and negatives, if there is a positive class."""
        if self.positive is None:
            return {}
        counts = metrics.confusion(self.actual == self.positive, self.predicted == self.positive, 2)
        (tn, fp), (fn, tp) = counts.tolist()
        return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}

    def roc(self) -> pd.DataFrame:
        """Trace the ROC curve of the positive class, or of each class against the rest."""
        return self._by_class(_roc)

    def calibration(self) -> pd.DataFrame:
        """Set the mean prediction beside the mean outcome, in bins from low to high predictions."""
        return self._by_class(_binned) if self.classes else _binned(self.actual, self.predicted)

    def residuals(self) -> Histogram:
        """Count the errors, each the actual number minus the predicted one."""
        return Histogram.of(self.actual - self.predicted)

    def density(self) -> Histogram:
        """Count rows by actual (down) and predicted (across) number, on the same edges."""
        edges = np.histogram_bin_edges(np.append(self.actual, self.predicted), 2 * N_BINS)
        counts = np.histogram2d(self.actual, self.predicted, [edges, edges])[0]
        return Histogram(counts.astype(np.int64), edges)

    def _by_class(self, curve: Callable[[Bools, Floats], pd.DataFrame]) -> pd.DataFrame:
        codes = range(len(self.classes)) if self.positive is None else [self.positive]
        curves = {self.classes[code]: curve(*self.against_rest(code)) for code in codes}
        return pd.concat(curves, names=["class"]).reset_index(level=0).reset_index(drop=True)


def _roc(event: Bools, risk: Floats) -> pd.DataFrame:
    false, true = metrics.roc_curve(event, risk)
    # Keep points evenly spaced along the curve, whose length in steps is always 2.
    kept = np.unique(np.searchsorted((false + true)[:-1], np.linspace(0, 2, ROC_POINTS)))
    return pd.DataFrame({"false_positive_rate": false[kept], "true_positive_rate": true[kept]})


def _binned(observed: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    pairs = pd.DataFrame({"predicted": predicted, "observed": observed}, dtype=np.float64)
    n_bins = int(np.clip(len(pairs) // MIN_ROWS_PER_BIN, 1, CALIBRATION_BINS))
    # Equal predictions share a rank, and so a bin.
    bins = pairs.groupby((pairs["predicted"].rank() - 1) * n_bins // len(pairs))
    table = bins.mean().assign(rows=bins.size())
    return table[table["rows"] >= min(MIN_ROWS_PER_BIN, len(pairs))].reset_index(drop=True)
