"""ANFIS for numeric targets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, count_of
from anfiskit.estimators.base import ANFISEstimator
from anfiskit.estimators.calibration import calibrate
from anfiskit.estimators.columns import require_known
from anfiskit.estimators.intervals import intervals
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning import Learned
from anfiskit.learning.problem import Loss
from anfiskit.tables.frames import Table
from anfiskit.tables.schema import ColumnSchema, Schema


class ANFISRegressor(RegressorMixin, ANFISEstimator):
    """Learn fuzzy if-then rules that predict one or several numbers.

    With no settings it learns a few short rules that add up, from raw columns, which may hold
    text, booleans and missing values. Settings that are given are obeyed to the letter. `matlab`
    gives those of MATLAB's ``anfis``.

    Parameters
    ----------
    partition : {"auto", "additive", "grown", "grid", "kmeans", "subtractive", "fcm"} or FuzzySystem
        How rules are placed. "additive" rules each add a number; all other kinds are averaged.
        "auto" is "additive", but takes "grown" rules for a number if they cut the held-out error
        by a fifth, or if a setting that additive rules lack is given, such as ``order=1``. It uses
        k-means if a solver is named or `scale` is off. A system is tuned: it keeps its rules,
        names and operators, and its numbers are shrunk towards those that it came with.
    n_terms : int or sequence of int
        A grid's terms for each input. A count of 1 drops that input, and all ones give a linear
        model. A category gets a term for each level.
    n_rules : int or "auto"
        The most additive rules, with the intercept, or the number of grown rules or clusters.
        "auto" chooses it from the data or, for subtractive clusters, by the `radius`. With
        ``partition="auto"``, 1 is a linear model.
    max_clauses : int
        The most inputs in one additive rule. With 1 there are no interactions.
    monotone : dict, optional
        By numeric input, 1 if the answer may never fall as the input rises, or -1 if it may never
        rise. This holds whatever the other inputs are, and needs additive rules.
    membership : str or sequence of str
        The terms' shape, or one for each input: "gaussian", "bell", "triangle", or another key of
        `fuzzy.SHAPES`. "auto" is the ramp for additive rules, the bell for grown rules, and the
        Gaussian for the other partitions.
    order : {"auto", 1, 0}
        Whether a rule concludes a linear formula or a constant. "auto" is 1 unless they add up.
    solver : str or optimiser
        What moves the terms: "auto", "hybrid" (Jang's rule), "lm" (Levenberg-Marquardt),
        "lbfgs", a key of `optimize.OPTIMIZERS`, or an ask/tell optimiser of your own.
    max_iter : int or "auto"
        The most epochs or generations, of which the first is the starting system. 0 leaves the
        terms as placed, and leaves a system to tune unchanged.
    alpha : float or "auto"
        The ridge penalty on consequents. "auto" shrinks each rule towards one shared linear
        model, as hard as cross-validation finds best. A number is ordinary ridge regression.
    early_stopping : bool or "auto"
        Whether to hold out a fifth of the rows, and stop when they no longer gain. "auto" does
        so for additive rules with groups or time, while growing rules, and for a gradient solver
        on few rows, unless `max_iter` is given.
    scale : bool
        Whether to standardise while learning. The rules are in your units either way.
    extrapolate : {"bounded", "linear"}
        "bounded" clips inputs one training span beyond each end, and leaves no gap between
        rules. "linear" does neither.
    radius : float
        The reach of a subtractive cluster, as a share of each column's range.
    step_size : float
        The hybrid rule's first step.
    tol : float
        Training stops when its error reaches this goal.
    population : int
        An optimiser's number of members.
    max_evals : int, optional
        An optimiser's budget of candidates, by default ``population * max_iter``.
    search : {"premise", "all"}
        Whether an optimiser's candidates get consequents by least squares, or search them too.
    categorical : list of str or int, optional
        Numeric columns that hold codes, not amounts.
    missing_values : dict, optional
        By column, a value or values that mean "missing", such as ``{"glucose": 0}``.
    keep_outliers : bool
        Whether to learn from wild values, such as an age of 999. By default such an input counts
        as missing, and the row of such a target is dropped, with a warning.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads for large fits. None uses every core that joblib or threadpoolctl allows. The
        result is the same for any number.
    verbose : bool
        Whether to print each iteration's errors to standard error.

    Attributes
    ----------
    system_ : FuzzySystem
        The model itself: ``system_.predict(X)`` is ``predict(X)``.
    schema_ : Schema
        How each column is read, and a summary of the training rows.
    start_ : FuzzySystem
        The system that training began from.
    history_ : dict of arrays
        By iteration: the RMSE on the "train" and any "validation" rows, and the "evaluations".
    n_iter_ : int
    alpha_ : float
    effect_errors_ : dict or None
        The standard errors behind the bands of `effect`.
    error_ladder_ : array, shape (n, n_targets)
        Ascending sizes of held-out errors, over their rows' error scales.
    error_scale_ : FuzzySystem or None
        Additive rules for how wide a row's interval is, from its inputs and its prediction.
    target_limits_ : array, shape (n_targets, 2)
        No interval passes these.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-3, 3, (400, 2))
    >>> y = np.abs(X[:, 0]) + X[:, 1]
    >>> model = ANFISRegressor().fit(X, y)
    >>> model.predict([[-2.0, 1.0]]).round(1)
    array([3.])
    """

    error_ladder_: Floats
    error_scale_: FuzzySystem | None
    target_limits_: Floats
    target_ndim_: int

    def predict(self, X: Table) -> Floats:
        """Return predictions, shaped as the targets were. A frame's columns are found by name."""
        rows = self._rows(X)
        predictions = self.system_.predict(rows)
        return predictions.reshape(len(predictions), -1) if self.target_ndim_ > 1 else predictions

    def predict_interval(self, X: Table, level: float = 0.9) -> Floats:
        """Return intervals that hold about this share of new targets, if new rows are like the old.

        They are wider for rows like those that had large errors, and stop at 0 if the training
        targets did. The shape is that of the predictions, with a last axis for the two ends.
        """
        predictions = self.predict(rows := self._rows(X))
        ends = intervals(self, rows.matrix, predictions.reshape(len(predictions), -1), level)
        return ends.reshape(*predictions.shape, 2)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _read_target(self, y: Any, weights: Floats | None) -> tuple[Schema, Floats, Floats | None]:
        targets, self.target_ndim_ = _targets(y), np.asarray(y).ndim
        names = _target_names(y, targets.shape[1])
        return Schema((), tuple(map(ColumnSchema, names))), targets, weights

    def _read_held_target(self, y: Any, outputs: list[str]) -> Floats:
        return _targets(y[outputs] if set(getattr(y, "columns", ())) == set(outputs) else y)

    def _loss(self, system: FuzzySystem | None, outputs: list[str]) -> Loss:
        if system is not None and (
            system.link != "identity" or len(system.outputs) != len(outputs)
        ):
            raise InputError(
                f"To be tuned on {count_of(len(outputs), 'numeric target')}, a system needs as "
                f"many outputs and the identity link, not {len(system.outputs)} and {system.link}."
            )
        return "squared"

    def _calibrate(self, learned: Learned, levels: Mapping[int, Sequence[str]]) -> None:
        self.__dict__.update(calibrate(learned.fresh_errors(), learned.system, levels))


def _targets(y: ArrayLike) -> Floats:
    given = np.asarray(y)
    if given.ndim not in (1, 2) or not given.size:
        raise InputError(f"y must have one or two dimensions and some values, not {given.shape}.")
    if given.dtype.kind == "c":
        raise InputError("Complex data not supported: y must hold real numbers.")
    targets = ColumnSchema("y").read(given.ravel())[0].reshape(len(given), -1)
    require_known(~np.isfinite(targets).all(axis=1), "The target")
    return targets


def _target_names(y: Any, count: int) -> list[str]:
    names = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    if all(isinstance(name, str) for name in names) and len(set(names)) == count:
        return list(map(str, names))
    return ["y"] if count == 1 else [f"y{k}" for k in range(count)]
