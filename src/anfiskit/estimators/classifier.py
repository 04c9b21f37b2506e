"""ANFIS for classes."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import DataWarning, InputError, first_few, suggest
from anfiskit.estimators.base import ANFISEstimator, output_key
from anfiskit.estimators.columns import require_known
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning.problem import Loss
from anfiskit.notices import Option
from anfiskit.tables.frames import Table
from anfiskit.tables.schema import ColumnSchema, Schema, class_probabilities, decide
from anfiskit.tables.spelling import as_text

MAX_CLASSES = 200


@dataclass(kw_only=True, eq=False, repr=False)
class ANFISClassifier(ClassifierMixin, ANFISEstimator):
    """Learn fuzzy if-then rules that give the probability of each class.

    Each rule adds or concludes log-odds. Settings and attributes are those of `ANFISRegressor`, and
    these. The history holds the log loss.

    A system to tune that has the identity link and one output is read as the probability of the
    positive class. It stays that, and is tuned on the squared error of the probability.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        Weights for the classes. They bend the probabilities away from the true rates.
    positive_class : label, optional
        Of two classes, that whose probability `system_` gives. By default, that which the
        output of a system to tune is named for; or else the larger number, a word such as "yes"
        or "died", or the rarer class.
    threshold : float, optional
        Of two classes, `predict` gives the positive from this probability up. By default, 0.5.

    Attributes
    ----------
    classes_ : array
    positive_index_ : int
        The place of the positive class in `classes_`.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    >>> y = np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite")
    >>> ANFISClassifier().fit(X, y).predict([[0.5, 0.5], [0.5, -0.5]]).tolist()
    ['same', 'opposite']
    """

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None
    positive_class: Any = None
    threshold: float | None = None

    def predict_proba(self, X: Table) -> Floats:
        """Return probabilities, shaped (n_rows, n_classes), in the order of `classes_`."""
        rows = self._rows(X)
        answers = self.system_.predict(rows)
        by_output = answers if answers.ndim == 2 else answers[:, None]
        return class_probabilities(by_output, self.positive_index_)

    def predict(self, X: Table) -> np.ndarray:
        """Return each row's likeliest class or, of two, the positive from the `threshold` up."""
        probabilities = self.predict_proba(X)
        if len(unanswered := np.flatnonzero(np.isnan(probabilities[:, 0]))):
            raise InputError(
                f"The rules give row {first_few(unanswered + 1)} no answer, and so no class. "
                "Fill the gaps with complete(), or use predict_proba, which gives NaN there."
            )
        chosen = decide(probabilities, self.schema_.positive, self._checked_threshold())
        return np.asarray(self.classes_[chosen])

    def _checked_threshold(self) -> float | None:
        """Check the one setting that may be changed after fitting."""
        if (threshold := self.threshold) is None:
            return None
        if len(self.classes_) > 2 or not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(
                "{option} needs two classes, and must be a probability from 0 to 1.",
                option=Option("threshold", threshold),
            )
        return threshold

    def _read_target(self, y: Any, weights: Floats | None) -> tuple[Schema, Floats, Floats | None]:
        from anfiskit.tables.columns.classes import find_classes  # brings pandas

        name = given if isinstance(given := getattr(y, "name", None), str) else "class"
        labels = column_or_1d(np.asarray(y), warn=True)
        codes, classes, notices = find_classes(labels, name)
        infinite = np.isinf(labels) if labels.dtype.kind == "f" else False
        require_known((codes < 0) | infinite, "The target")
        if classes.dtype.kind in "fc":
            check_classification_targets(classes)
        if not 2 <= len(classes) <= MAX_CLASSES:
            found = f"only one class, {classes[0]}" if len(classes) < 2 else f"{len(classes):,}"
            raise InputError(f"The target needs from 2 to {MAX_CLASSES} classes, but has {found}.")
        for notice in notices:
            warnings.warn(notice, DataWarning, stacklevel=3)
        self.classes_: np.ndarray = classes
        self.positive_index_ = self._positive_index(np.bincount(codes, weights).tolist())
        self._checked_threshold()
        if self.class_weight is not None:
            by_class = self._class_weights(codes, weights)
            weights = by_class[codes] * (1 if weights is None else weights)
        column = ColumnSchema(name, tuple(map(as_text, classes)))
        positive = self.positive_index_ if len(classes) == 2 else None
        target = Schema((), (column,), tuple(classes.tolist()), positive)
        return target, codes[:, None].astype(float), weights

    def _read_held_target(self, y: Any, outputs: list[str]) -> Floats:
        return self._codes(y)[:, None].astype(float)

    def _positive_index(self, counts: list[float]) -> int:
        from anfiskit.tables.columns.classes import positive_class

        positive = positive_class(self.classes_.tolist(), counts, self.positive_class)
        if isinstance(self.partition, FuzzySystem) and len(self.classes_) == 2:
            name = self.partition.outputs[0].name
            named = [output_key(as_text(label)) == output_key(name) for label in self.classes_]
            if sum(named) == 1:
                if self.positive_class is not None and positive != named.index(True):
                    raise InputError(
                        f"The system's output is {name}, so the positive class must be "
                        f"{self.classes_[named.index(True)]}, not {self.positive_class}."
                    )
                return named.index(True)
        return 1 if positive is None else positive

    def _codes(self, labels: ArrayLike) -> Ints:
        from anfiskit.tables.columns.classes import codes_of

        given = np.asarray(labels, dtype=object).ravel()
        if ((codes := codes_of(given, self.classes_.tolist())) < 0).any():
            stranger = given[codes.argmin()]
            raise InputError(f"{stranger!r} is not a class: {suggest(stranger, self.classes_)}")
        return codes

    def _class_weights(self, codes: Ints, weights: Floats | None) -> Floats:
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights)
            return np.asarray(totals.sum() / len(totals) / np.where(totals > 0, totals, 1))
        if not isinstance(self.class_weight, Mapping):
            raise InputError(
                f'class_weight must be a dict or "balanced", not {self.class_weight!r}.'
            )
        by_class = np.ones(len(self.classes_))
        by_class[self._codes(list(self.class_weight))] = list(self.class_weight.values())
        if not ((by_class >= 0) & np.isfinite(by_class)).all() or not by_class.any():
            raise InputError("A class weight cannot be negative, and they cannot all be zero.")
        return by_class

    def _loss(self, system: FuzzySystem | None, outputs: list[str]) -> Loss:
        if system is None:
            return "logistic"
        n_classes = len(self.classes_)
        needed = ("logistic", 1) if n_classes == 2 else ("softmax", n_classes)
        if (system.link, len(system.outputs)) == needed:
            return "logistic"
        if (system.link, len(system.outputs), n_classes) != ("identity", 1, 2):
            raise InputError(
                f"To be tuned on {n_classes} classes, a system needs "
                + ("one output." if n_classes == 2 else "an output for each, and the softmax link.")
            )
        output = system.outputs[0]
        terms = () if system.is_mamdani or system.is_additive else output.terms
        strays = [t.name for t in terms if not t.columns and not 0 <= t.intercept <= 1]
        if system.is_mamdani and not 0 <= output.range[0] <= output.range[1] <= 1:
            strays = [f"the range of {output.name}"]
        if strays:
            raise InputError(
                "Against two classes, a system's outputs are probabilities from 0 to 1, but "
                f"{first_few(strays)} lies outside. Rescale them, or tune it as a regressor."
            )
        return "squared"
