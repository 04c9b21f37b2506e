"""What Jithendra and Sharief Basha (2023) printed, and what they left unstated."""

import pandas as pd

TITLE = "Outbreak forecasting with ANFIS and Reptile Search"
CITATION = "Jithendra and Sharief Basha 2023, Diagnostics 13(9):1641"
CHINA, INDIA = "China", "India"
MEASURES = ["rmse", "mae", "mape", "rmsre", "r2", "seconds"]

# Only the last row is the paper's own. It quotes the others, whose MAPE is in percent.
_MAIN_TABLE = {
    "ANN": (8750, 5413, 13.09, 0.204, 0.8991, None),
    "KNN": (12100, 7671, 8.32, 0.130, 0.7710, None),
    "SVR": (7822, 5354, 8.40, 0.080, 0.8910, None),
    "ANFIS": (7375, 5523, 5.32, 0.09, 0.9032, None),
    "ANFIS-PSO": (6842, 4559, 5.12, 0.08, 0.9492, 24.1),
    "ANFIS-GA": (7194, 4963, 5.26, 0.08, 0.9575, 27.0),
    "ANFIS-ABC": (8327, 6066, 6.86, 0.10, 0.7906, 46.8),
    "ANFIS-FPA": (6059, 4379, 5.04, 0.07, 0.9439, 23.4),
    "ANFIS-FPASSA": (5779, 4271, 4.79, 0.07, 0.9645, 23.4),
    "ANFIS-BAS": (7069, 5125, 6.56, 0.10, 0.7952, 16.6),
    "ANFIS-CESBAS": (4329, 3195, 4.08, 0.06, 0.9763, 19.8),
    "ANFIS-RSA": (3196, 1550, 0.0672, 0.0962, 0.9775, 20.1),
}
_FIGURES = {
    **{(CHINA, "main table", model): row for model, row in _MAIN_TABLE.items()},
    (CHINA, "test", "ANFIS-CESBAS"): (3618.8, 2441.4, 0.0409, 0.0581, 0.8867, None),
    (CHINA, "test", "ANFIS-RSA"): (3277.9, 2424.9, 0.0408, 0.0535, 0.9071, None),
    (INDIA, "training", "ANFIS-CESBAS"): (19645.6, 13924.6, 0.9179, 0.1056, 0.9388, 23.41),
    (INDIA, "training", "ANFIS-RSA"): (8921.6, 4570.4, 0.2252, 0.3338, 0.9874, 23.97),
    (INDIA, "test", "ANFIS-CESBAS"): (29344.0, 23059.7, 0.7121, 1.6298, 0.9041, None),
    (INDIA, "test", "ANFIS-RSA"): (17281.5, 13240.4, 0.1373, 0.1888, 0.9667, None),
}
PUBLISHED = pd.DataFrame(
    [(*key, *row) for key, row in _FIGURES.items()], columns=["series", "part", "model", *MEASURES]
)

UNSTATED = (
    "The series: China's running total and India's new cases, as the sizes of the errors suggest.",
    "The inputs: the last three values, to predict the next.",
    "The rules: two sigmoid terms for each input, which makes eight rules with linear consequents.",
    "The search: 25 members and 2,500 evaluations for every optimiser, over premises and "
    "consequents together. Its box is centred on an even grid with consequents by ridge "
    'regression. That is the row "starting system", and it is in each first population.',
    "The split: both kinds are run. Each run shuffles anew; in time order only the seed changes.",
    "The rivals: ANN, KNN and SVR are tuned on the training rows. Plain ANFIS is 100 epochs of "
    "Jang's hybrid rule. FPASSA and CESBAS are reconstructions.",
    "Reptile Search has the paper's alpha and beta of 0.1, and the equations of its own authors' "
    "code, which differ from the printed ones.",
)
ERRATA = (
    "The main table gives the rivals' MAPE in percent and its own as a fraction. Its 0.0672 is "
    "6.72%, which is higher than CESBAS's 4.08% and plain ANFIS's 5.32%.",
    "The rivals' rows are quoted from other papers, and cannot all come from the same data.",
    "India's headline (RMSE 8,921.6) is a training error, and the test error is 17,281.5. That "
    "training error with R² 0.987 implies training rows from January's wave: a shuffled split.",
    "China's total rose by 19,461 on 17 February, when the case definition changed. No forecast "
    "from earlier days foresees that, so an RMSE of 3,278 is out of reach in time order.",
    "MAPE and RMSRE divide by the prediction, which favours predicting too much. No naive "
    "forecast is compared.",
)
