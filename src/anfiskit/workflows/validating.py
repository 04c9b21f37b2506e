"""Score a frozen model on a cohort whose outcomes are known."""

import copy
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats
from anfiskit.comparison.cases import as_column
from anfiskit.comparison.held_out import HeldOut
from anfiskit.errors import DataWarning, InputError
from anfiskit.model_selection.splits import units_of
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.filters import filter_notices, filter_rows
from anfiskit.tables.columns.kinds import find_column, find_columns
from anfiskit.tables.columns.values import parse_missing_codes, read_groups
from anfiskit.tables.frames import Table, as_pandas, match_labels
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.schema import ColumnSchema, read_matrix
from anfiskit.validation.cohorts import differences
from anfiskit.validation.outcomes import blanked, output_class, output_for, predictions
from anfiskit.validation.performance import Validation, members_of
from anfiskit.validation.recalibration import Recalibration, recalibrated
from anfiskit.validation.thresholds import check_choice, choose_threshold
from anfiskit.workflows.models import Model
from anfiskit.workflows.plan import choose_group
from anfiskit.workflows.predicting import Predictor
from anfiskit.workflows.preparation import tidy


class _Read(NamedTuple):
    """Inputs that `Predictor` has read, and by column the rows of each unknown level."""

    matrix: Floats
    unseen: dict[str, dict[str, int]]


def validate(
    model: object,
    X: Table,
    y: ArrayLike,
    *,
    by: str | Sequence[str] | ArrayLike | None = None,
    groups: str | ArrayLike | None = None,
    positive: Hashable | None = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    recalibrate: Recalibration = None,
    level: float = 0.9,
) -> Validation:
    """Measure a model's discrimination and calibration, or its error, on new rows, with no refit.

    Rows with no outcome, or to which the rules give no answer, are left out and counted.

    Parameters
    ----------
    model : fitted estimator or FuzzySystem
        Against two classes, rules with one output from 0 to 1 give a risk, and others a score.
    X : data frame or array
    y : array-like of shape (n_rows,)
    by : column, list of columns or array, optional
        Also measure each subgroup. A column of many numbers is cut at its quartiles.
    groups : column or array, optional
        Each row's patient, if some have several rows. The intervals allow for that.
    positive : label, optional
        The class that the risk is about. Of three or more, it is scored against the rest.
    threshold : float, optional
        Flag rows from this risk up. By default the model's own threshold, or else 0.5.
    sensitivity : float, optional
        Use the highest threshold that finds this share of the events in these rows.
    recalibrate : {"intercept", "slope"}, optional
        Also make a copy of the model with its intercept, or that and its slope, refitted.
    level : float
        That of a regressor's prediction intervals, whose coverage is measured.

    Examples
    --------
    >>> from anfiskit import ANFISClassifier
    >>> from anfiskit.datasets import simulate_patients
    >>> patients = simulate_patients(1200)
    >>> X, y = patients.drop(columns="outcome"), patients["outcome"]
    >>> model = ANFISClassifier().fit(X[:400], y[:400])
    >>> auc = validate(model, X[400:], y[400:])["auc"]
    >>> 0.7 < auc.lower < auc.value < auc.upper < 1
    True
    """
    parts, X = Model.of(model), as_pandas(X)
    system, schema = parts.system, parts.schema
    matrix, unseen = X if isinstance(X, _Read) else read_matrix(X, schema.inputs)
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(matrix, columns=schema.names)

    def column(name: str, given: Any) -> pd.Series:
        given = frame[find_column(frame, given)] if isinstance(given, str) else given
        values = as_column(given, name, len(matrix))
        return values if isinstance(values.name, str) else values.rename(name)

    are_several = isinstance(by, list | tuple) and (len(by) != len(matrix) or np.ndim(by[0]) > 0)
    keys: Any = by if are_several else [] if by is None else [by]
    subgroups = [column("by", key) for key in keys]
    units = units_of(
        len(matrix),
        None if groups is None or schema.lags else column("groups", groups),
        np.arange(len(matrix)) if schema.lags else None,
    )
    outcomes, choices = column("y", y), list[str]()
    target = str(outcomes.name)

    held, answers, notices = predictions(system, schema, matrix, outcomes, positive)
    usable = matrix if len(held.rows) == len(matrix) else matrix[held.rows]
    table, differing = differences(system, schema, usable, unseen)
    if held.classes and not schema.classes:
        choices.append(f"The rules' answer is about {target} being {held.classes[1]}.")
    stored = parts.threshold if held.positive == parts.positive else None
    cut, chosen = choose_threshold(held, threshold, sensitivity, stored)
    inside, renewed, remarks = None, None, list[Notice]()
    if not held.classes and parts.estimator is not None:
        low, high = parts.intervals(usable, answers, level)[:, output_for(target, system)].T
        inside = (low <= held.actual) & (held.actual <= high)
    if recalibrate:
        about = output_class(schema)
        renewed, scale, change = recalibrated(system, usable, held, about, recalibrate)
        chosen.append(change)
        if parts.estimator is not None:
            after, *_ = predictions(renewed, schema, matrix, outcomes, positive)
            moved = replace(parts, system=renewed)
            renewed, remarks = _renewed(moved, scale, matrix, after, threshold, sensitivity)
    result = Validation(
        system=system,
        target=target,
        held_out=held,
        units=units[held.rows],
        members=members_of(subgroups, held.rows),
        differences=table,
        threshold=cut,
        inside=inside,
        level=level,
        trained_on=schema.targets[0].summary if schema.targets else None,
        recalibrated=renewed,
        choices=(*choices, *chosen),
        data_notices=(*notices, *differing, *remarks),
    )
    for notice in result.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return result


def validate_table(
    model: object,
    table: Table,
    target: str | None = None,
    *,
    by: Sequence[str] = (),
    group: str | None = None,
    where: Sequence[str] = (),
    missing: Sequence[str] = (),
    inputs: Sequence[str] = (),
    date_format: str | None = None,
    **options: Any,
) -> Validation:
    """Run `validate` on a table as it was read from a file, as `Predictor` would score it.

    Parameters
    ----------
    model : fitted estimator or FuzzySystem
    table : DataFrame
    target : str, optional
        The column of outcomes. By default, the one that the model was fitted to.
    by : sequence of str
    group, where, missing, date_format
        As in `Selection`.
    inputs : sequence of str
        As in `Predictor`.
    **options
        `positive`, `threshold`, `sensitivity`, `recalibrate` and `level`, as in `validate`.
    """
    parts, whole = Model.of(model), tidy(table, "")
    chosen = filter_rows(whole, where, date_format=date_format)
    y = chosen[_target_column(parts, chosen, target)]
    reader = Predictor(model, inputs=inputs, missing=missing, date_format=date_format)
    X = _Read(*reader.read(chosen))
    y = blanked(y, parse_missing_codes(chosen, missing).get(str(y.name), []))
    if lags := parts.schema.lags:  # the model predicts a later value
        values, _ = ColumnSchema(str(y.name)).with_codes(next(iter(lags.columns.values()))).read(y)
        y = lags.future(pd.Series(values, y.index, name=y.name), *lags.places(chosen, date_format))
    others = [name for name in whole if name not in (y.name, *parts.schema.names, *inputs)]
    group, choices = (None, []) if lags else choose_group(whole, group, others)
    for notice in (filtered := filter_notices(whole, chosen, where)):
        warnings.warn(notice, DataWarning, stacklevel=2)
    subgroups = [chosen[name] for name in find_columns(chosen, by)]
    groups = read_groups(whole[group])[chosen.index] if group else None
    result = validate(parts, X, y, by=subgroups, groups=groups, **options)
    notices = (*origin_of(whole).notices, *filtered, *result.data_notices)
    return replace(result, choices=(*choices, *result.choices), data_notices=notices)


def _target_column(model: Model, table: pd.DataFrame, target: str | None) -> Hashable:
    own = [column.name for column in model.schema.targets]
    if target is None and not (own and match_labels(table.columns, own[:1])):
        raise InputError("Name the column of outcomes with {option}.", option=Option("target"))
    if (found := find_column(table, target or own[0])) in model.schema.names:
        raise InputError(f"{found} is an input of the model, so it cannot be the target.")
    return found


def _renewed(
    model: Model,
    scale: float,
    matrix: Floats,
    held: HeldOut,
    threshold: float | None,
    sensitivity: float | None,
) -> tuple[Any, list[Notice]]:
    """Copy an estimator around recalibrated rules, with intervals or any threshold set anew."""
    estimator = copy.copy(model.estimator)
    estimator.system_ = model.system
    if bands := getattr(estimator, "effect_errors_", None):
        estimator.effect_errors_ = {name: (at, scale * se) for name, (at, se) in bands.items()}
    if not held.classes:
        from anfiskit.estimators.calibration import calibrate
        from anfiskit.learning.fit import HeldOut as Errors

        actual, predicted = np.array([held.actual, held.predicted], float)[:, :, None]
        levels = {j: c.levels for j, c in enumerate(model.schema.inputs) if c.levels}
        errors = Errors(matrix[held.rows], actual, predicted, np.ones(len(actual)))
        vars(estimator).update(calibrate(errors, model.system, levels))
    elif threshold or sensitivity:
        check_choice(threshold, sensitivity, is_risk=True, can_keep=held.positive == model.positive)
        estimator.threshold, _ = choose_threshold(held, threshold, sensitivity)
    elif model.threshold is not None:
        template = (
            "The recalibrated model keeps its threshold of {cut:g}, which now flags other rows. "
            "To choose it again, give {option}."
        )
        facts: dict[str, Any] = {"cut": model.threshold, "option": Option("sensitivity")}
        return estimator, [Notice(template, kind="threshold", changes_answer=True, **facts)]
    return estimator, []
