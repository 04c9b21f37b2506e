"""Run the paper's two stages, and then the same comparison on patients."""

from dataclasses import dataclass

import pandas as pd

from anfiskit.datasets import simulate_patients, simulate_places
from anfiskit.studies.risk import paper
from anfiskit.studies.risk.expert import Expert, tune_expert
from anfiskit.studies.risk.patients import Patients, compare_on_patients, israels_split
from anfiskit.studies.risk.places import Places, compare_on_places, holds_places
from anfiskit.studies.sources import public_table, with_target
from anfiskit.studies.steps import Progress, steps
from anfiskit.tables.columns.filters import filter_rows
from anfiskit.workflows import Selection

KAGGLE = "patients/covid_19_data.csv"
ISRAEL = "patients/corona_tested_individuals_ver_006.english.csv.gz"
_TARGET_WORDS = ("outcome", "result", "class", "target", "label", "diagnosis", "death", "died")


@dataclass(frozen=True, eq=False)
class Result:
    """The three parts. A user's table takes the place of one, and then the other is None."""

    places: Places | None
    expert: Expert
    patients: Patients | None
    left_out: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """Every leaderboard, with a row for each data set, protocol and model."""
        boards = {
            (part.name, protocol.replace("_", " ")): getattr(part, protocol).leaderboard
            for part in (self.places, self.patients)
            for protocol in ("as_published", "without_leaks", "sound")
            if part is not None and hasattr(part, protocol)
        }
        return pd.concat(boards, names=["data", "protocol"]).droplevel(-1).reset_index()

    @property
    def choices(self) -> tuple[str, ...]:
        """What was inferred of the table of patients, in sentences."""
        return self.patients.fit.choices if self.patients else ()

    @property
    def notices(self) -> tuple[str, ...]:
        """What was repaired or set aside in it, in sentences."""
        return self.patients.fit.dataset.notices if self.patients else ()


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
    random_state : int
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
    elif not selection.target and holds_places(data):
        place_rows = filter_rows(data, selection.where, date_format=selection.date_format)
    else:
        patient_rows = data

    step, folds = steps(progress, 3), {"cv": cv, "random_state": random_state}
    places = patients = None
    if patient_rows is not None:
        selection = with_target(selection, patient_rows, _TARGET_WORDS)
        patients = compare_on_patients(patient_rows, selection, test, **folds)
    step()
    if place_rows is not None:
        places = compare_on_places(place_rows, **folds)
    step()
    expert = tune_expert(random_state=random_state)
    step()
    return Result(places, expert, patients, tuple(left_out))
