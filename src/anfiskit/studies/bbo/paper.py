"""What Hsu et al. (2023) printed, what their rows add up to, and what they left unstated."""

import pandas as pd

from anfiskit.datasets import clinic_predictions, clinic_turnout
from anfiskit.metrics import mape, rmse

TITLE = "Vaccination turnout with ANFIS and Biogeography-Based Optimisation"
CITATION = "Hsu et al. 2023, Journal of Intelligent & Fuzzy Systems, pp. 4639-4650"
SHAPES = {"trapezoid": "trapezoid", "triangle": "triangle", "bell": "bell", "Gaussian": "gaussian"}
HABITATS, ITERATIONS, EPOCHS = 10, 500, 100

# The test RMSE, and the test MAPE in percent.
PUBLISHED = pd.DataFrame.from_dict(
    {
        "trapezoid": (142.814, 23.420),
        "triangle": (164.061, None),
        "bell": (617.031, None),
        "Gaussian": (268.099, None),
        "trapezoid, second listing": (142.814, None),
        "SVR": (150.831, 77.902),
        "LSSVM": (147.201, 69.413),
        "GRNN": (233.497, 109.047),
    },
    orient="index",
    columns=["rmse", "mape"],
)

UNSTATED = (
    "The data: the 86 training rows were not published. The 22 test rows are cross-validated, "
    "and so are 108 simulated rows, whose folds train on 86 or 87 as the paper does.",
    "The search: two to four trapezoids for each input. A habitat's fitness is its RMSE in three "
    "folds of the training rows. The other shapes take the counts that it finds.",
    "The training: as MATLAB's anfis, with linear consequents, but the outer terms are widened so "
    "that every slot fires a rule. Weekday and brand go in as plain numbers, as in the paper.",
    "The rivals: textbook SVR, LSSVM and GRNN, each tuned on the training rows.",
    "The staff: the paper gives no rate. The plan assumes one, which you can change.",
)
ERRATA = (
    "Two tables print different predictions for the same trapezoid model, under the same RMSE. "
    "The triangle's predictions give an RMSE of 174.1, and not the printed 164.061.",
    "One test row, with a turnout of 32, decides the ranking. Without it SVR and LSSVM lead.",
    "81 linear rules have 405 coefficients for 86 rows, hence predictions such as 3,392 and 0.",
    "The shape was chosen on the test rows. No simple baseline is compared.",
)


def recomputed() -> pd.DataFrame:
    """Score the printed predictions, and their rows' own mean. MAPE is in percent.

    >>> round(float(recomputed().loc["triangle", "rmse"]), 1)
    174.1
    """
    actual = clinic_turnout()["vaccinated"]
    predictions = clinic_predictions().assign(mean=actual.mean())
    usual = actual > actual.min()
    scores = {
        model: {
            "rmse": rmse(actual, predicted),
            "mape": 100 * mape(actual, predicted),
            "rmse_without_lowest": rmse(actual[usual], predicted[usual]),
        }
        for model, predicted in predictions.items()
    }
    return pd.DataFrame(scores).T
