"""One model's answers on one split, scored in the usual way and in the paper's."""

import math
from dataclasses import dataclass, field

import pandas as pd

from anfiskit import metrics
from anfiskit.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """Predictions for every day, of which those that are not `tested` were trained on."""

    split: str
    model: str
    actual: pd.Series
    predicted: Floats
    tested: Bools
    seconds: float = math.nan
    history: dict[str, Floats] = field(default_factory=dict)

    def scores(self) -> dict[str, object]:
        """Score the test days. The paper's MAPE and RMSRE divide by the prediction."""
        test = self.actual[self.tested], self.predicted[self.tested]
        return {
            "split": self.split,
            "model": self.model,
            **metrics.point_scores(*test),
            "paper_mape": metrics.mape(*test, relative_to="predicted"),
            "paper_rmsre": metrics.rmsre(*test, relative_to="predicted"),
            "training_rmse": metrics.rmse(self.actual[~self.tested], self.predicted[~self.tested]),
            "seconds": self.seconds,
        }
