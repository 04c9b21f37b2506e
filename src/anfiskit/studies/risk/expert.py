"""Stage 2: complete the printed rules, tune them on generated rows, and score seven patients."""

from dataclasses import dataclass

import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import train_test_split

from anfiskit import ANFISRegressor, FuzzySystem
from anfiskit.datasets import covid_risk, sample_patients, simulate_patients
from anfiskit.metrics import rmse
from anfiskit.studies.risk import paper
from anfiskit.studies.steps import quietly
from anfiskit.workflows import Predictor

UNTUNED, TUNED, FREE = "completed rules", "tuned by the hybrid rule", "243 linear rules"


@dataclass(frozen=True, eq=False)
class Expert:
    """The expert's system, before and after tuning.

    Attributes
    ----------
    completed, tuned : FuzzySystem
    training, test : DataFrame
        The simulated rows' `actual` risk, and each model's prediction.
    patients : DataFrame
        The seven sample patients, with their risk by the `printed`, `completed` and `tuned`
        rules, the `word` for the second, and the `inferred_share` of the rules behind it.
    """

    completed: FuzzySystem
    tuned: FuzzySystem
    training: pd.DataFrame
    test: pd.DataFrame
    patients: pd.DataFrame

    @property
    def errors(self) -> pd.DataFrame:
        """Each model's RMSE on the `training` and the `test` rows."""
        parts = {"training": self.training, "test": self.test}
        scores = {
            k: rows.apply(lambda v, r=rows: rmse(r["actual"], v)) for k, rows in parts.items()
        }
        return pd.DataFrame(scores).drop("actual")


def tune_expert(*, random_state: int) -> Expert:
    """Tune the completed rules on 70% of 300 simulated patients, beside other models."""
    printed = covid_risk()
    completed = printed.complete()
    X = simulate_patients(paper.N_GENERATED, random_state=random_state)
    y = (X.pop("outcome") == "severe").astype(float).rename("risk")
    train, test = train_test_split(
        X.index, train_size=paper.TRAINING_SHARE, random_state=random_state
    )
    hybrid = {"max_iter": 100, "extrapolate": "bounded"}
    models = {
        TUNED: ANFISRegressor.matlab(partition=completed, **hybrid),
        FREE: ANFISRegressor.matlab(n_terms=3, membership="triangle", **hybrid),
        UNTUNED: ANFISRegressor(partition=completed, max_iter=0),
        "tuned by default": ANFISRegressor(partition=completed, random_state=random_state),
        "default regressor": ANFISRegressor(random_state=random_state),
        "mean": DummyRegressor(),
    }
    with quietly():
        answers = pd.DataFrame({"actual": y})
        for name, model in models.items():
            answers[name] = model.fit(X.loc[train], y[train]).predict(X)

        seven, tuned = sample_patients(), models[TUNED].system_
        scored = Predictor(completed, explain=True).predict(seven)
        patients = seven.assign(
            printed=printed.predict(seven),
            completed=scored["prediction"],
            word=scored["word"],
            inferred_share=scored["inferred_share"],
            tuned=tuned.predict(seven),
        )
    return Expert(completed, tuned, answers.loc[train], answers.loc[test], patients)
