"""What the paper set out to do: compare classifiers on patients, and learn rules from them."""

from dataclasses import dataclass, replace

import pandas as pd

from anfiskit import ANFISClassifier, InputError
from anfiskit.comparison.results import Comparison
from anfiskit.comparison.rivals import Choice
from anfiskit.datasets import covid_risk
from anfiskit.notices import Option
from anfiskit.studies.sources import name_of
from anfiskit.studies.steps import quietly
from anfiskit.workflows import FitResult, Selection, compare_table, fit_table, prepare

EXPERT = "expert's rules, tuned"


@dataclass(frozen=True, eq=False)
class Patients:
    """Classifiers on a table of patients.

    Attributes
    ----------
    name : str
    as_published : Comparison
        Cross-validated on the distinct rows, as the paper would have it.
    sound : Comparison
        With every row kept, since two patients with the same symptoms are still two patients.
    fit : FitResult
        The default classifier, with its rules.
    """

    name: str
    as_published: Comparison
    sound: Comparison
    fit: FitResult


def compare_on_patients(
    table: pd.DataFrame,
    selection: Selection,
    test: pd.DataFrame | None = None,
    *,
    cv: int,
    random_state: int,
) -> Patients:
    """Fit the default classifier, and compare it with the rest under both protocols."""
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
    fit = fit_table(table, selection, test=test, cv=cv, random_state=random_state)

    models: list[Choice] = ["all"]
    rules = covid_risk().complete()
    if len(cases.classes) == 2 and {v.name for v in rules.inputs} == set(dataset.inputs):
        tuning = ANFISClassifier(partition=rules, positive_class=cases.positive_label)
        models.append((EXPERT, tuning))

    def ranked(selection: Selection, test: pd.DataFrame | None = None) -> Comparison:
        with quietly():  # the fit has warned of whatever is wrong with the table
            result = compare_table(
                table, selection, test=test, models=models, cv=cv, random_state=random_state
            )
        assert result.comparison is not None
        return result.comparison

    distinct = replace(selection, drop_duplicates=True)
    return Patients(name_of(table), ranked(distinct), ranked(selection, test), fit)


def israels_split(table: pd.DataFrame) -> tuple[pd.DataFrame, Selection, pd.DataFrame]:
    """Train on 22 to 31 March 2020 and test on the next week, as Zoabi et al. (2021) do."""
    selection = Selection("corona_result", where=["corona_result!=other", "gender=male,female"])
    training = table[table["test_date"].between("2020-03-22", "2020-03-31")]
    return training, selection, table[table["test_date"].between("2020-04-01", "2020-04-07")]
