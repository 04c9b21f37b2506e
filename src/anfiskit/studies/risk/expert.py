"""Stage 2: complete the printed rules, tune them on generated rows, and score seven patients."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import train_test_split

from anfiskit import ANFISRegressor, FuzzySystem
from anfiskit.datasets import covid_risk, sample_patients, simulate_patients
from anfiskit.studies.experiments import Split, quietly
from anfiskit.studies.risk import paper
from anfiskit.workflows import Predictor

UNTUNED, TUNED, FREE = "completed rules", "tuned by the hybrid rule", "243 linear rules"


class Expert(NamedTuple):
    """The completed rules, the models of the simulated rows, and the seven sample patients.

    Each patient has a risk by the `printed`, `completed` and `tuned` rules, the `word` for the
    second, and the `inferred_share` of the rules behind it.
    """

    completed: FuzzySystem
    split: Split
    patients: pd.DataFrame


def tune_expert(*, random_state: int) -> Expert:
    """Tune the completed rules on 70% of 300 simulated patients, beside other models."""
    printed = covid_risk()
    completed = printed.complete()
    rows = simulate_patients(paper.N_GENERATED, random_state=random_state)
    train, test = train_test_split(rows, train_size=paper.TRAINING_SHARE, random_state=random_state)
    X = pd.concat([train, test])
    y = (X.pop("outcome") == "severe").astype(float).rename("risk")
    split = Split(X, y, np.arange(len(y)) >= len(train))
    hybrid = {"max_iter": paper.EPOCHS, "extrapolate": "bounded"}
    models = {
        TUNED: ANFISRegressor.matlab(partition=completed, **hybrid),
        FREE: ANFISRegressor.matlab(n_terms=3, membership="triangle", **hybrid),
        UNTUNED: ANFISRegressor(partition=completed, max_iter=0),
        "tuned by default": ANFISRegressor(partition=completed, random_state=random_state),
        "default regressor": ANFISRegressor(random_state=random_state),
        "mean": DummyRegressor(),
    }
    with quietly():
        split.fit(models)
        seven = sample_patients()
        scored = Predictor(completed, explain=True).predict(seven)
        patients = seven.assign(
            printed=printed.predict(seven),
            completed=scored["prediction"],
            word=scored["word"],
            inferred_share=scored["inferred_share"],
            tuned=models[TUNED].system_.predict(seven),
        )
    return Expert(completed, split, patients)
