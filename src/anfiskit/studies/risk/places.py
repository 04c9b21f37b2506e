"""Stage 1: fifteen classifiers on a table of places, with its leak and without."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit import InputError, compare
from anfiskit.comparison.results import Comparison, Entry
from anfiskit.studies.risk import paper
from anfiskit.studies.sources import name_of
from anfiskit.studies.steps import quietly
from anfiskit.tables.columns.kinds import find_column, labels
from anfiskit.tables.reading.numbers import numbers

PLACE = ["Province/State", "Country/Region"]
COUNTS = ["Confirmed", "Deaths", "Recovered"]
LEAKING = ["Deaths", "Recovered"]


@dataclass(frozen=True, eq=False)
class Places:
    """Three comparisons on the same rows.

    Attributes
    ----------
    name : str
    n_rows : int
        Before duplicates were dropped.
    X : DataFrame
    as_published : Comparison
    without_leaks : Comparison
        Without the columns that the class is computed from.
    sound : Comparison
        Without them, and with no place on both sides of a split.
    """

    name: str
    n_rows: int
    X: pd.DataFrame
    as_published: Comparison
    without_leaks: Comparison
    sound: Comparison

    @property
    def chosen(self) -> Entry:
        """The most accurate of the paper's fifteen, under its protocol."""
        return most_accurate(self.as_published)


def holds_places(table: pd.DataFrame) -> bool:
    """Tell whether a table has the columns of Kaggle's."""
    present = {str(column).casefold() for column in table}
    return all(name.casefold() in present for name in PLACE + COUNTS)


def compare_on_places(table: pd.DataFrame, *, cv: int, random_state: int) -> Places:
    """Fill the gaps, drop the duplicates, derive the class, and compare."""
    names = pd.DataFrame({name: labels(table[find_column(table, name)]) for name in PLACE})
    counts = pd.DataFrame({name: numbers(table[find_column(table, name)]) for name in COUNTS})
    X = names.join(counts).fillna({**names.mode().iloc[0], **counts.median()}).drop_duplicates()
    y = pd.Series(np.where(X["Deaths"] > X["Recovered"], "death", "recovered"), name="class")
    if y.nunique() < 2:
        raise InputError(
            f"Deaths must outnumber recoveries in some rows of {name_of(table)}, and not in all."
        )

    def ranked(inputs: pd.DataFrame, groups: pd.Series | None = None) -> Comparison:
        with quietly():
            return compare(
                inputs,
                y,
                groups=groups,
                positive="death",
                rank_by="accuracy",
                cv=cv,
                random_state=random_state,
            )

    honest, place = X.drop(columns=LEAKING), X.groupby(PLACE, dropna=False).ngroup()
    return Places(name_of(table), len(table), X, ranked(X), ranked(honest), ranked(honest, place))


def most_accurate(comparison: Comparison) -> Entry:
    """Choose among the paper's fifteen classifiers as it does."""
    presets = (entry for entry in comparison.entries if entry.name in paper.ACCURACY)
    return max(presets, key=lambda entry: entry.scores["accuracy"])
