"""Run the paper's whole method in each fold, beside simpler models, and plan the coming slots."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from anfiskit import ANFISRegressor, InputError, StructureSearch
from anfiskit.datasets import clinic_turnout, simulate_clinic
from anfiskit.metrics import point_scores
from anfiskit.notices import Option
from anfiskit.studies.bbo import paper
from anfiskit.studies.bbo.staffing import DEFAULT_RATE, Plan, example_slots, plan_staff
from anfiskit.studies.experiments import Progress, Split, StudyResult, quietly, steps
from anfiskit.studies.sources import name_of, with_target
from anfiskit.workflows import Dataset, Selection, prepare

SEARCHED, SHRUNK, DEFAULT = "trapezoid", "trapezoid, shrunk", "default regressor"
RIVALS = {name: name for name in ("SVR", "LSSVM", "GRNN", "ridge", "mean")}
# The search trains thousands of grids, which is quick only on a table of about the paper's size.
FEWEST_ROWS, MOST_ROWS, MOST_INPUTS = 15, 150, 6
_TARGET_WORDS = ("vaccinated", "turnout", "attended", "doses", "target")


class Clinic:
    """The cross-validation of one table: each row as `predicted` when held out, and the scores."""

    def __init__(self, name: str, folds: list[Split]) -> None:
        self.name, self.folds, self.actual = name, folds, folds[0].y
        self.searches = [fold.models[SEARCHED] for fold in folds]
        self.predicted = pd.concat(fold.predicted[fold.tested] for fold in folds).sort_index()
        self.scores = self.predicted.apply(lambda own: pd.Series(point_scores(self.actual, own))).T


@dataclass(frozen=True, eq=False)
class Result(StudyResult):
    """The clinics, and any plan, made from `n_past` slots. The table is that, or the scores."""

    clinics: list[Clinic]
    plan: Plan | None
    n_past: int


def run(
    data: pd.DataFrame | None = None,
    selection: Selection | None = None,
    *,
    slots: pd.DataFrame | None = None,
    rate: float = DEFAULT_RATE,
    most_terms: int = 4,
    cv: int = 5,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Run the study on the 22 printed rows and a simulated clinic, or on a table of your own.

    Parameters
    ----------
    data : DataFrame, optional
        Past slots, with up to six inputs. The models are compared on a sample of at most 150.
    selection : Selection, optional
        Its target, inputs and rows. An empty target is a column with a name such as
        vaccinated or turnout, or else the last.
    slots : DataFrame, optional
        The inputs of the slots to plan. With the built-in rows, the default is a made-up day.
    rate : float
        How many people one member of staff vaccinates in a slot.
    most_terms : int
        The search gives each input from two terms to this many.
    cv : int
        The number of folds.
    progress : callable, optional
        Called with the folds done and their total. Raise from it to cancel.
    """
    tables = [clinic_turnout(), simulate_clinic()] if data is None else [data]
    selection = with_target(selection or Selection(""), tables[0], _TARGET_WORDS)
    selection = replace(selection, task="regression")
    datasets = [_checked(prepare(table, selection), name_of(table)) for table in tables]

    # Planning is quick, and comes first so that a fault in the slots is found at once.
    plan, first = None, datasets[0]
    if slots is not None or data is None:
        model = first.cases.fit(default_model(first.cases.X, random_state))
        plan = plan_staff(model, example_slots() if slots is None else slots, rate)

    step, clinics = steps(progress, cv * len(tables)), []
    for table, dataset in zip(tables, datasets, strict=True):
        sample, folds = dataset.cases.sample(MOST_ROWS), []
        for _, test in KFold(cv, shuffle=True, random_state=random_state).split(sample.X):
            folds.append(Split(sample.X, sample.labels, np.isin(range(len(sample)), test)))
            with quietly():
                study(folds[-1], most_terms, random_state)
            step()
        clinics.append(Clinic(name_of(table), folds))
    return Result(
        clinics,
        plan,
        len(first.cases),
        table=plan.table if plan else clinics[0].scores.reset_index(names="model"),
        as_published=data is None,
        choices=first.choices,
        notices=(*first.notices, *(plan.notices if plan else ())),
    )


def study(fold: Split, most_terms: int, random_state: int) -> None:
    """Search for the counts of terms and train each shape, on the fold's training rows alone."""
    grids = {
        label: ANFISRegressor.matlab(membership=shape, max_iter=paper.EPOCHS, extrapolate="bounded")
        for label, shape in paper.SHAPES.items()
    }
    grids[SHRUNK] = ANFISRegressor(partition="grid", membership="trapezoid")
    search = StructureSearch(
        grids.pop(SEARCHED),
        n_terms=(2, most_terms),
        optimizer="bbo",
        population=paper.HABITATS,
        max_iter=paper.ITERATIONS,
        max_rules=256,
        cv=3,
        random_state=random_state,
    )
    fold.fit({SEARCHED: search})
    fold.fit({label: grid.set_params(**search.best_params_) for label, grid in grids.items()})
    fold.fit_rivals(RIVALS)
    fold.fit({DEFAULT: default_model(fold.X, random_state)})


def default_model(X: pd.DataFrame, random_state: int) -> ANFISRegressor:
    """Make the default regressor, and tell it that a brand's number is a code."""
    codes = [column for column in X if column.casefold() == "brand"]
    return ANFISRegressor(categorical=codes, random_state=random_state)


def _checked(dataset: Dataset, name: str) -> Dataset:
    if len(dataset.cases) < FEWEST_ROWS:
        raise InputError(
            f"The study needs {FEWEST_ROWS} rows or more, and {name} has {len(dataset.cases)}."
        )
    if len(dataset.inputs) > MOST_INPUTS:
        raise InputError(
            "The study's grids take up to {most} inputs, and {table} has {count}. Choose some with "
            "{option}.",
            most=MOST_INPUTS,
            table=name,
            count=len(dataset.inputs),
            option=Option("inputs"),
        )
    return dataset
