"""Run the paper's two stages, and then the same comparison on patients."""

from dataclasses import dataclass

import pandas as pd

from anfiskit.datasets import simulate_patients, simulate_places
from anfiskit.studies.experiments import Progress, StudyResult, steps
from anfiskit.studies.risk import classifiers, paper
from anfiskit.studies.risk.expert import Expert, tune_expert
from anfiskit.studies.sources import public_table, with_target
from anfiskit.tables.columns.filters import filter_rows
from anfiskit.workflows import Selection

KAGGLE = "patients/covid_19_data.csv"
ISRAEL = "patients/corona_tested_individuals_ver_006.english.csv.gz"
_TARGET_WORDS = ("outcome", "result", "class", "target", "label", "diagnosis", "death", "died")


@dataclass(frozen=True, eq=False)
class Result(StudyResult):
    """The three parts. A user's table takes the place of one, and then the other is None.

    The table is every leaderboard, with a row for each data set, protocol and model.
    """

    places: classifiers.Places | None
    expert: Expert
    patients: classifiers.Patients | None


def run(
    data: pd.DataFrame | None = None,
    selection: Selection | None = None,
    *,
    cv: int = 5,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Run the study on Kaggle's places and Israel's patients, or on a table of your own.

    A simulated table, marked so, stands in for a public one that cannot be had.

    Parameters
    ----------
    data : DataFrame, optional
        Patients with a class, or else places with the columns of Kaggle's table.
    selection : Selection, optional
        The patients' class, inputs and rows. An empty target is a column with a name such as
        outcome or result, or else the last.
    cv : int
        The number of folds.
    progress : callable, optional
        Called with the parts done and their total. Raise from it to cancel.
    """
    selection = selection or Selection("")
    left_out: list[str] = []
    place_rows = patient_rows = test = None
    if data is None:
        kaggle = public_table(KAGGLE, "Kaggle's places", left_out)
        israel = public_table(ISRAEL, "Israel's patients", left_out)
        place_rows = (simulate_places() if kaggle is None else kaggle).head(paper.N_PLACES)
        if israel is None:
            patient_rows, selection = simulate_patients(), Selection("outcome")
        else:
            patient_rows, selection, test = israels_split(israel)
    elif not selection.target and classifiers.holds_places(data):
        place_rows = filter_rows(data, selection.where, date_format=selection.date_format)
    else:
        patient_rows = data

    step, folds = steps(progress, 3), {"cv": cv, "random_state": random_state}
    places = patients = None
    if patient_rows is not None:
        selection = with_target(selection, patient_rows, _TARGET_WORDS)
        patients = classifiers.compare_on_patients(patient_rows, selection, test, **folds)
    step()
    if place_rows is not None:
        places = classifiers.compare_on_places(place_rows, **folds)
    step()
    expert = tune_expert(random_state=random_state)
    step()
    boards = {
        (part.name, protocol): comparison.leaderboard
        for part in (places, patients)
        if part is not None
        for protocol, comparison in part.protocols.items()
    }
    return Result(
        places,
        expert,
        patients,
        table=pd.concat(boards, names=["data", "protocol"]).droplevel(-1).reset_index(),
        as_published=data is None,
        choices=patients.fit.choices if patients else (),
        notices=patients.fit.dataset.notices if patients else (),
        left_out=left_out,
    )


def israels_split(table: pd.DataFrame) -> tuple[pd.DataFrame, Selection, pd.DataFrame]:
    """Train on 22 to 31 March 2020 and test on the next week, as Zoabi et al. (2021) do."""
    selection = Selection("corona_result", where=["corona_result!=other", "gender=male,female"])
    training = table[table["test_date"].between("2020-03-22", "2020-03-31")]
    return training, selection, table[table["test_date"].between("2020-04-01", "2020-04-07")]
