"""Score a frozen model on a cohort whose outcomes are known."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.display import Displayed
from anfiskit.errors import AnfisWarning, DataWarning, InputError, count_of
from anfiskit.model_selection.splits import stretches_of_time
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.classes import find_class
from anfiskit.tables.columns.filters import filter_notices, filter_rows
from anfiskit.tables.columns.kinds import find_column, find_columns
from anfiskit.tables.columns.values import parse_missing_codes, read_groups
from anfiskit.tables.frames import Table, as_pandas, match_labels
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.schema import ColumnSchema, MissingCode, read_matrix
from anfiskit.tables.series.lags import Lags
from anfiskit.validation import findings
from anfiskit.validation.cohorts import differences
from anfiskit.validation.outcomes import Outcomes
from anfiskit.validation.performance import Performance
from anfiskit.validation.recalibration import Recalibration, recalibrated
from anfiskit.validation.thresholds import choose_threshold
from anfiskit.workflows.models import Model
from anfiskit.workflows.plan import choose_group
from anfiskit.workflows.predicting import Predictor
from anfiskit.workflows.preparation import tidy
from anfiskit.workflows.recalibrating import renewed_estimator


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Validation(Displayed, Performance):
    """A frozen model's performance on a cohort. ``result["auc"]`` is one measure, for everyone.

    Attributes
    ----------
    measures : DataFrame
        `subgroup` ("all" for everyone), `measure`, `value`, and its 95% `lower` and `upper`.
    thresholds, decision_curve : DataFrame or None
        What each threshold flags, finds and costs. `at_threshold` gives any others.
    differences : DataFrame
        Each input here and in training.
    summary : list of str
        The findings, in sentences.
    model : Model
    recalibrated : estimator, FuzzySystem or None
        A copy of the model, refitted to this cohort. The measures are those of the original.
    choices, notices : tuple of str
    """

    model: Model
    differences: pd.DataFrame
    recalibrated: Any = None
    choices: tuple[str, ...] = ()
    data_notices: tuple[str, ...] = ()

    @property
    def notices(self) -> tuple[str, ...]:
        """What was set aside, how the cohort differs, and where it has too few rows."""
        return (*self.data_notices, *findings.scarcity(self))

    @property
    def beats_baseline(self) -> bool:
        """Whether it beats these rows' own rate or mean by more than chance."""
        return self.skill.lower > 0 or self.skill.value == 1

    @property
    def summary(self) -> list[str]:
        """The findings, in sentences."""
        rows = f"these {count_of(len(self.held_out.rows), 'row')}"
        return findings.describe(self, rows, self.beats_baseline, notices=self.notices)

    def __repr__(self) -> str:
        table = self.measures.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        return "\n".join([*self.summary, *self.notices, table])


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
    matrix, unseen = read_matrix(X, parts.schema.inputs)

    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(matrix, columns=parts.schema.names)

    def column(name: str, given: Any) -> pd.Series:
        given = frame[find_column(frame, given)] if isinstance(given, str) else as_pandas(given)
        values = given if isinstance(given, pd.Series) else pd.DataFrame(given).squeeze(axis=1)
        if values.shape != (len(matrix),):
            raise InputError(f"{name} needs one value for each of the {len(matrix):,} rows of X.")
        return values if isinstance(values.name, str) else values.rename(name)

    are_names = isinstance(by, list | tuple) and len(by) != len(matrix)
    keys: Any = by if are_names else [] if by is None else [by]
    subgroups = [column("by", key) for key in keys]
    result = validate_rows(
        parts,
        matrix,
        column("y", y),
        unseen=unseen,
        by={str(each.name): each for each in subgroups},
        groups=None if groups is None else column("groups", groups),
        positive=positive,
        threshold=threshold,
        sensitivity=sensitivity,
        recalibrate=recalibrate,
        level=level,
    )
    return _warned(result)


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
    matrix, unseen = reader.read(chosen)
    codes = parse_missing_codes(chosen, missing).get(str(y.name), [])
    choices: list[str] = []
    if lags := parts.schema.lags:
        y, group = _ahead(chosen, y, lags, date_format), None
    else:
        others = [name for name in whole if name not in (y.name, *parts.schema.names, *inputs)]
        group, choices = choose_group(whole, group, others)
    result = validate_rows(
        parts,
        matrix,
        y,
        unseen=unseen,
        by={str(name): chosen[name] for name in find_columns(chosen, by)},
        groups=read_groups(whole[group])[chosen.index] if group else None,
        missing_codes=codes,
        choices=choices,
        notices=[*origin_of(whole).notices, *filter_notices(whole, chosen, where)],
        **options,
    )
    return _warned(result, already=origin_of(whole).notices)


def validate_rows(
    model: Model,
    matrix: Floats,
    y: pd.Series,
    *,
    by: Mapping[str, pd.Series],
    groups: ArrayLike | None,
    unseen: Mapping[str, dict[str, int]] | None = None,
    missing_codes: Sequence[MissingCode] = (),
    choices: Sequence[str] = (),
    notices: Sequence[str] = (),
    positive: Hashable | None = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    recalibrate: Recalibration = None,
    level: float = 0.9,
) -> Validation:
    """Do what `validate` does, for inputs that have been read, and warn of nothing."""
    schema, target = model.schema, str(y.name)
    outcomes = Outcomes.read(y, model.system, schema, positive, missing_codes)
    with warnings.catch_warnings(action="ignore", category=AnfisWarning):
        answers = model.answers(matrix)
    rows, dropped = _usable_rows(model, matrix, answers, outcomes, target)
    if not rows.all():
        matrix, answers = matrix[rows], answers[rows]
    if schema.lags:
        groups = stretches_of_time(np.arange(len(rows)))
    units = np.arange(len(answers)) if groups is None else _units(np.asarray(groups)[rows])
    about = outcomes.about if outcomes.classes else None
    if outcomes.classes and not schema.classes:
        choices = [*choices, f"The rules' answer is about {target} being {outcomes.classes[1]}."]
    elif positive is not None:
        if not schema.classes:
            raise InputError("This model predicts numbers, so it has no positive class.")
        about = find_class(positive, outcomes.classes)
    held_out = outcomes.beside(answers, rows, units, about)

    stored = model.threshold if about == model.positive else None
    cut, chosen = choose_threshold(held_out, threshold, sensitivity, default=stored)
    inside = None
    if not outcomes.classes and model.estimator is not None:
        low, high = model.intervals(matrix, answers, level)[:, outcomes.about or 0].T
        inside = (low <= held_out.actual) & (held_out.actual <= high)
    table, differing = differences(model.system, schema, matrix, unseen or {})
    new_model, remarks = None, list[Notice]()
    if recalibrate:
        system, change = recalibrated(model.system, matrix, outcomes, rows, recalibrate)
        moved = replace(model, system=system)
        after = outcomes.beside(moved.answers(matrix), rows, units, about)
        new_model, remarks = renewed_estimator(moved, matrix, after, threshold, sensitivity)
        chosen.append(change)
    summary = schema.targets[0].summary if schema.classes and schema.targets else None
    rates = dict(zip(schema.classes, summary.frequencies, strict=True)) if summary else {}
    return Validation(
        held_out,
        target,
        by={name: column[rows] for name, column in by.items()},
        threshold=cut,
        inside=inside,
        level=level,
        training_rates=rates,
        model=model,
        differences=table,
        recalibrated=new_model,
        choices=(*choices, *chosen),
        data_notices=(*notices, *dropped, *differing, *remarks),
    )


def _usable_rows(
    model: Model, matrix: Floats, answers: Floats, outcomes: Outcomes, target: str
) -> tuple[Bools, list[Notice]]:
    known, answered = np.isfinite(outcomes.values), np.isfinite(answers).all(axis=1)
    if lags := model.schema.lags:
        answered &= ~np.isnan(matrix[:, np.isin(model.schema.names, lags.names)]).any(axis=1)
    lacks = {f"no {target}": ~known, "no answer from the rules": known & ~answered}
    texts = [
        f"Left out {count_of(int(rows.sum()), 'row')} of {len(rows):,} with {lack}."
        for lack, rows in lacks.items()
        if rows.any()
    ]
    if (usable := known & answered).sum() < 2:
        raise InputError(" ".join([*texts, "Too few rows are left to validate on."]))
    return usable, [Notice(text, kind="rows_dropped", changes_answer=not lags) for text in texts]


def _units(groups: Any) -> Ints:
    """Give each group a number. A row with none is its own."""
    codes, found = pd.factorize(groups)
    return np.asarray(np.where(codes < 0, len(found) - 1 + (codes < 0).cumsum(), codes))


def _target_column(model: Model, table: pd.DataFrame, target: str | None) -> Hashable:
    own = [column.name for column in model.schema.targets]
    if target is None and not (own and match_labels(table.columns, own[:1])):
        raise InputError("Name the column of outcomes with {option}.", option=Option("target"))
    if (found := find_column(table, target or own[0])) in model.schema.names:
        raise InputError(f"{found} is an input of the model, so it cannot be the target.")
    return found


def _ahead(table: pd.DataFrame, y: pd.Series, lags: Lags, date_format: str | None) -> pd.Series:
    """Give each row the later value that a model with lags predicts."""
    values, _ = ColumnSchema(str(y.name)).with_codes(next(iter(lags.columns.values()))).read(y)
    return lags.future(pd.Series(values, y.index, name=y.name), *lags.places(table, date_format))


def _warned(result: Validation, already: Sequence[str] = ()) -> Validation:
    for notice in result.notices:
        if notice not in already:
            warnings.warn(notice, DataWarning, stacklevel=3)
    return result
