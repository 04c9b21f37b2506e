"""Run the paper's whole method in each fold, beside simpler models, and plan the coming slots."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import KFold

from anfiskit import ANFISRegressor, InputError, StructureSearch, compare
from anfiskit.datasets import clinic_turnout, simulate_clinic
from anfiskit.metrics import point_scores
from anfiskit.notices import Option
from anfiskit.studies.bbo import paper
from anfiskit.studies.bbo.staffing import DEFAULT_RATE, Plan, example_slots, plan_staff
from anfiskit.studies.sources import name_of, with_target
from anfiskit.studies.steps import Progress, Step, quietly, steps
from anfiskit.workflows import Dataset, Selection, prepare

SHRUNK, DEFAULT = "trapezoid, shrunk", "default regressor"
RIVALS = ("SVR", "LSSVM", "GRNN", "ridge", "mean")
# The search trains thousands of grids, which is quick only on a table of about the paper's size.
FEWEST_ROWS, MOST_ROWS, MOST_INPUTS = 15, 150, 6
_TARGET_WORDS = ("vaccinated", "turnout", "attended", "doses", "target")


@dataclass(frozen=True, eq=False)
class Clinic:
    """The cross-validation of one table.

    Attributes
    ----------
    name : str
    actual : Series
    predicted : DataFrame
        A column for each model, of its answers for rows that it did not train on.
    fold : Series
        The fold that held each row out.
    searches : tuple of StructureSearch
        One for each fold.
    """

    name: str
    actual: pd.Series
    predicted: pd.DataFrame
    fold: pd.Series
    searches: tuple[StructureSearch, ...]

    def scores(self, fold: int | None = None) -> pd.DataFrame:
        """Score each model on all the rows, or on those of one fold."""
        rows = self.predicted if fold is None else self.predicted[self.fold == fold]
        return pd.DataFrame({k: point_scores(self.actual[v.index], v) for k, v in rows.items()}).T


@dataclass(frozen=True, eq=False)
class Result:
    """The clinics, the plan for any slots, its table, and whether that is the paper's."""

    clinics: tuple[Clinic, ...]
    plan: Plan | None
    dataset: Dataset
    as_published: bool

    @property
    def table(self) -> pd.DataFrame:
        """The plan or, without one, the scores."""
        return self.plan.table if self.plan else self.clinics[0].scores().reset_index(names="model")

    @property
    def choices(self) -> tuple[str, ...]:
        """What was inferred, in sentences."""
        return self.dataset.choices

    @property
    def notices(self) -> tuple[str, ...]:
        """What was repaired or set aside, in sentences."""
        return (*self.dataset.notices, *(self.plan.notices if self.plan else ()))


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
    random_state : int
    progress : callable, optional
        Called with the folds done and their total. Raise from it to cancel.
    """
    tables = [clinic_turnout(), simulate_clinic()] if data is None else [data]
    selection = with_target(selection or Selection(""), tables[0], _TARGET_WORDS)
    selection = replace(selection, task="regression")
    datasets = [_checked(prepare(table, selection), name_of(table)) for table in tables]

    # Planning is quick, and comes first so that a fault in the slots is found at once.
    plan, cases = None, datasets[0].cases
    if slots is not None or data is None:
        model = cases.fit(default_model(cases.X, random_state))
        plan = plan_staff(model, example_slots() if slots is None else slots, rate)

    step = steps(progress, cv * len(tables))
    folds = KFold(cv, shuffle=True, random_state=random_state)
    clinics = []
    for table, dataset in zip(tables, datasets, strict=True):
        sample = dataset.cases.sample(MOST_ROWS)
        with quietly():
            clinics.append(study(name_of(table), sample.X, sample.labels, folds, most_terms, step))
    return Result(tuple(clinics), plan, datasets[0], data is None)


def study(
    name: str, X: pd.DataFrame, y: pd.Series, folds: KFold, most_terms: int, step: Step
) -> Clinic:
    """Search for the counts of terms and train each shape, on each fold's training rows alone."""
    grids = {
        label: ANFISRegressor.matlab(membership=shape, max_iter=paper.EPOCHS, extrapolate="bounded")
        for label, shape in paper.SHAPES.items()
    }
    grids[SHRUNK] = ANFISRegressor(partition="grid", membership="trapezoid")
    bbo = StructureSearch(
        clone(grids["trapezoid"]),
        n_terms=(2, most_terms),
        optimizer="bbo",
        population=paper.HABITATS,
        max_iter=paper.ITERATIONS,
        max_rules=256,
        cv=3,
        random_state=folds.random_state,
    )
    predicted = pd.DataFrame(np.nan, y.index, list(grids))
    fold, searches = pd.Series(0, y.index), []
    for number, (train, test) in enumerate(folds.split(X)):
        search = clone(bbo).fit(X.iloc[train], y.iloc[train])
        for label, model in grids.items():
            model.set_params(**search.best_params_).fit(X.iloc[train], y.iloc[train])
            predicted.loc[test, label] = model.predict(X.iloc[test])
        fold[test] = number
        searches.append(search)
        step()

    default = default_model(X, folds.random_state)
    others = compare(X, y, models=[*RIVALS, (DEFAULT, default)], cv=folds, task="regression")
    for label in (*RIVALS, DEFAULT):
        held_out = others[label].held_out
        predicted[label] = pd.Series(held_out.predicted, held_out.rows)
    return Clinic(name, y, predicted, fold, tuple(searches))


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
