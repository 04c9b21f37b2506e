"""Explain a model as a whole: what each rule covers and concludes, and which inputs matter."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats, Ints
from anfiskit.comparison.held_out import Histogram
from anfiskit.comparison.importance import importance
from anfiskit.errors import AnfisWarning, InputError, first_few
from anfiskit.fuzzy.additive import clauses_of
from anfiskit.fuzzy.explanation import Explanation
from anfiskit.fuzzy.rows import Table, as_matrix
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.text import antecedent_text
from anfiskit.fuzzy.variables import Input, short_names
from anfiskit.tables.columns.classes import codes_of
from anfiskit.workflows.models import Model


@dataclass(frozen=True, eq=False)
class ModelSummary:
    """A model set against data. It holds counts and means, and no row.

    Attributes
    ----------
    rules : DataFrame
        A row per rule: `rule` (from 1), `antecedent`, its `clauses` and `coefficients`, `support`
        (its share of all firing), `rows` (where it is the strongest), the `predicted` and
        `observed` outcome (means, weighted by its firing), and whether it is `inferred`. With
        more than two classes those two are about the rule's likeliest `class`.
        Additive rules come grouped by their leading `input`, the most important first. Each has
        what it `adds` and, for a risk, its `odds_ratio`. Its `support` is its mean strength, and
        its `rows` are those where that is over a half.
    outcome : str
        What `predicted` and `observed` measure.
    importance : Series
        Each input's share of the movement in predictions when inputs are shuffled, largest first.
    histograms : dict of Histogram
        One per numeric input.
    target : Histogram, Series of rows by class, or None
    """

    rules: pd.DataFrame
    outcome: str
    importance: pd.Series
    histograms: dict[str, Histogram]
    target: Histogram | pd.Series | None


def summarize(model: object, X: Table, y: ArrayLike | None = None) -> ModelSummary:
    """Measure each rule's support and outcome, and each input's importance, on some data.

    `model` is a fitted estimator or a system. Of several numeric outputs the outcome is the first,
    and without `y` the observed outcomes are NaN.

    Examples
    --------
    >>> from anfiskit import ANFISRegressor
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["noise", "dose"])
    >>> summary = summarize(ANFISRegressor().fit(X, 3 * X["dose"]), X)
    >>> summary.importance.round(1).to_dict()
    {'dose': 1.0, 'noise': 0.0}
    """
    parts = Model.of(model)
    system, matrix = parts.system, as_matrix(X, parts.system.inputs)
    observed = _observed(parts, y, len(matrix))
    with warnings.catch_warnings(action="ignore", category=AnfisWarning):
        rules = _rules(parts, matrix, observed)
        shares = importance(
            lambda rows: parts.answers(np.ascontiguousarray(rows)), pd.DataFrame(matrix)
        )
    columns = zip(system.inputs, matrix.T, strict=True)
    histograms = {v.name: Histogram.of(values) for v, values in columns if isinstance(v, Input)}
    outcome, target = f"mean {system.outputs[0].name}", Histogram.of(observed[:, 0])
    if parts.classes:
        labels = np.asarray(y).ravel()
        is_each = system.link == "softmax"
        about = "the rule's likeliest class" if is_each else parts.classes[parts.positive or 0]
        outcome, target = f"share of {about}", pd.Series(labels).value_counts().sort_index()
    shares = shares.rename(lambda position: system.inputs[position].name)
    if system.is_additive:
        table = additive_table(system, shares.index)
        rules = table.merge(rules.drop(columns="antecedent"), on="rule").set_axis(table.index)
    return ModelSummary(rules, outcome, shares, histograms, None if y is None else target)


def additive_table(system: FuzzySystem, ranking: Iterable[str]) -> pd.DataFrame:
    """List additive rules: the intercept, then by their inputs' places in the ranking."""
    ranking, names = list(ranking), np.array([variable.name for variable in system.inputs])
    places = [sorted(map(ranking.index, names[clauses != 0])) for clauses in system.antecedents]
    table = pd.DataFrame(
        {
            "rule": np.arange(system.n_rules) + 1,
            "input": [ranking[own[0]] if own else "" for own in places],
            "antecedent": [antecedent_text(system, rule) for rule in range(system.n_rules)],
        }
    )
    labels = short_names([output.name for output in system.outputs])
    table[[f"adds_{label}" for label in labels] if len(labels) > 1 else ["adds"]] = system.amounts
    if system.link == "logistic" and "adds" in table:
        table["odds_ratio"] = np.exp(table["adds"].clip(upper=700)).where(table["input"] != "")
    return table.iloc[sorted(range(system.n_rules), key=places.__getitem__)]


def _observed(model: Model, y: ArrayLike | None, n_rows: int) -> Floats:
    """Put the target on the scale of the system's outputs."""
    if y is None:
        return np.full((n_rows, len(model.system.outputs)), np.nan)
    if len(target := np.asarray(y)) != n_rows:
        raise InputError(f"X has {n_rows:,} rows, but y has {len(target):,}.")
    if not model.classes:
        if target.dtype.kind not in "fiub":
            raise InputError("The model predicts a number, so y must hold numbers.")
        return target.astype(np.float64).reshape(n_rows, -1)
    codes = codes_of(target.ravel(), model.classes)
    if (codes < 0).any():
        strangers = first_few(pd.unique(target.ravel()[codes < 0]))
        raise InputError(f"y has classes that the model does not know: {strangers}.")
    about = range(len(model.classes)) if len(model.system.outputs) > 1 else [model.positive]
    return np.asarray(codes[:, None] == np.array(about), dtype=np.float64)


def _rules(model: Model, matrix: Floats, observed: Floats) -> pd.DataFrame:
    system = model.system
    predicted = np.nan_to_num(model.answers(matrix))
    # Per rule, the sums over rows of its share times 1, the predictions and the outcomes.
    values = np.column_stack([np.ones(len(matrix)), predicted, observed])
    sums, leads = np.zeros((system.n_rules, values.shape[1])), np.zeros(system.n_rules, int)
    for rows in model.blocks(len(matrix)):
        explanation = Explanation(system, matrix[rows])
        shares = explanation.strengths if system.is_additive else explanation.shares
        sums += shares.T @ values[rows]
        if system.is_additive:
            leads += (shares > 0.5).sum(axis=0)
        else:
            leads += np.bincount(shares.argmax(axis=1)[shares.any(axis=1)], minlength=len(leads))
    means = sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], np.nan)
    expected, seen = np.split(means, [predicted.shape[1]], axis=1)
    each = np.arange(system.n_rules)
    about = expected.argmax(axis=1) if system.link == "softmax" else np.zeros_like(each)
    table = pd.DataFrame(
        {
            "rule": each + 1,
            "antecedent": [antecedent_text(system, rule) for rule in range(system.n_rules)],
            "clauses": np.count_nonzero(system.antecedents, axis=1),
            "coefficients": [_coefficients(system, row) for row in system.consequents],
            "support": sums[:, 0] / len(matrix),
            "rows": leads,
            "predicted": expected[each, about],
            "observed": seen[each, about],
            "inferred": system.inferred,
        }
    )
    if system.link == "softmax":
        table["class"] = [model.classes[code] for code in about]
    return table


def _coefficients(system: FuzzySystem, consequent: Ints) -> int:
    said = clauses_of(system.outputs, consequent)
    return sum(1 + int(np.count_nonzero(getattr(term, "slopes", ()))) for _, term, _ in said)
