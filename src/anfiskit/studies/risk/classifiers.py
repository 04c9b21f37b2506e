"""Fifteen classifiers under several protocols: on the paper's table of places, and on patients."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from anfiskit import ANFISClassifier, InputError, compare
from anfiskit.comparison.results import Comparison, Entry
from anfiskit.datasets import covid_risk
from anfiskit.notices import Option
from anfiskit.studies.experiments import quietly
from anfiskit.studies.risk import paper
from anfiskit.studies.sources import name_of
from anfiskit.tables.columns.kinds import find_column, labels
from anfiskit.tables.reading.numbers import numbers
from anfiskit.workflows import FitResult, Selection, compare_table, fit_table, prepare

PLACE = ["Province/State", "Country/Region"]
COUNTS = ["Confirmed", "Deaths", "Recovered"]
LEAKING = ["Deaths", "Recovered"]
AS_PUBLISHED, WITHOUT_LEAKS, SOUND = "as published", "without leaks", "sound"
EXPERT = "expert's rules, tuned"


class Places(NamedTuple):
    """The comparisons by protocol, the count of rows, and the distinct ones among them."""

    name: str
    protocols: dict[str, Comparison]
    n_rows: int
    X: pd.DataFrame


class Patients(NamedTuple):
    """The comparisons by protocol, and the default classifier with its rules."""

    name: str
    protocols: dict[str, Comparison]
    fit: FitResult


def holds_places(table: pd.DataFrame) -> bool:
    """Tell whether a table has the columns of Kaggle's."""
    present = {str(column).casefold() for column in table}
    return all(name.casefold() in present for name in PLACE + COUNTS)


def compare_on_places(table: pd.DataFrame, **folds: Any) -> Places:
    """Fill the gaps, drop the duplicates, derive the class, and compare.

    The class is computed from two columns, so the second protocol leaves them out. The sound one
    also keeps each place on one side of every split.
    """
    names = pd.DataFrame({name: labels(table[find_column(table, name)]) for name in PLACE})
    counts = pd.DataFrame({name: numbers(table[find_column(table, name)]) for name in COUNTS})
    X = names.join(counts).fillna({**names.mode().iloc[0], **counts.median()}).drop_duplicates()
    y = pd.Series(np.where(X["Deaths"] > X["Recovered"], "death", "recovered"), name="class")
    if y.nunique() < 2:
        raise InputError(
            f"Deaths must outnumber recoveries in some rows of {name_of(table)}, and not in all."
        )
    honest, place = X.drop(columns=LEAKING), X.groupby(PLACE, dropna=False).ngroup()
    ranked: Any = partial(compare, y=y, positive="death", rank_by="accuracy", **folds)
    with quietly():
        protocols = {
            AS_PUBLISHED: ranked(X),
            WITHOUT_LEAKS: ranked(honest),
            SOUND: ranked(honest, groups=place),
        }
    return Places(name_of(table), protocols, len(table), X)


def compare_on_patients(
    table: pd.DataFrame, selection: Selection, test: pd.DataFrame | None, **folds: Any
) -> Patients:
    """Fit the default classifier, and compare it with the rest.

    The paper would cross-validate on the distinct rows. The sound protocol keeps them all, since
    two patients with the same symptoms are still two patients.
    """
    with quietly():
        dataset = prepare(table, selection)
    if not (cases := dataset.cases).classes:
        raise InputError(
            "The study needs classes, and {column} in {table} holds amounts. Name the class with "
            "{option}.",
            column=dataset.target,
            table=name_of(table),
            option=Option("target"),
        )
    fit = fit_table(table, selection, test=test, **folds)

    models: list[Any] = ["all"]
    rules = covid_risk().complete()
    if len(cases.classes) == 2 and {v.name for v in rules.inputs} == set(dataset.inputs):
        tuning = ANFISClassifier(partition=rules, positive_class=cases.positive_label)
        models.append((EXPERT, tuning))
    ranked: Any = partial(compare_table, table, models=models, **folds)
    with quietly():  # the fit has warned of whatever is wrong with the table
        protocols = {
            AS_PUBLISHED: ranked(replace(selection, drop_duplicates=True)).comparison,
            SOUND: ranked(selection, test=test).comparison,
        }
    return Patients(name_of(table), protocols, fit)


def most_accurate(comparison: Comparison) -> Entry:
    """Choose among the paper's fifteen classifiers as it does."""
    presets = (entry for entry in comparison.entries if entry.name in paper.ACCURACY)
    return max(presets, key=lambda entry: entry.scores["accuracy"])
