"""What Iwendi et al. (2021) printed, and what they left unstated."""

import pandas as pd

TITLE = "Classifiers and an expert's rules for COVID-19 risk"
CITATION = "Iwendi et al. 2021, Multimedia Systems 28(4):1223-1237"
N_PLACES, N_GENERATED, TRAINING_SHARE, EPOCHS = 1001, 300, 0.7, 100

# In percent. The paper has MATLAB's older names for the trees: complex, medium and simple.
ACCURACY = pd.Series(
    {
        "fine tree": 96.0,
        "medium tree": 96.0,
        "coarse tree": 96.0,
        "fine KNN": 94.3,
        "medium KNN": 93.6,
        "coarse KNN": 83.4,
        "cosine KNN": 87.6,
        "cubic KNN": 92.6,
        "weighted KNN": 93.8,
        "linear SVM": 100.0,
        "quadratic SVM": 20.2,
        "cubic SVM": 91.8,
        "fine Gaussian SVM": 84.4,
        "medium Gaussian SVM": 81.1,
        "coarse Gaussian SVM": 79.1,
    }
)
FINE_KNN_AUC = 0.9159
TUNING_ERRORS = (0.0014794, 4.155)  # in training and in testing, on a scale that is not stated

UNSTATED = (
    "The rows: the first 1,001 of the table of places. Gaps get the median or the commonest level.",
    'The class: "death" where a place\'s deaths outnumber its recoveries, and else "recovered". '
    "The paper has 225 and 775 of them, by a rule that it does not give.",
    "The classifiers: scikit-learn's nearest match to each preset of MATLAB's Classification "
    "Learner, untuned. The paper's complex and simple trees are the fine and coarse ones.",
    "The link between the stages: the paper gives none, so there is none here.",
    "The terms: triangles and ramps over the printed spans. Low, medium and high risk are 0.1, "
    "0.5 and 0.9.",
    "The rules: 13 are printed. The other 230 are inferred from the printed rules nearest to them.",
    "The 300 generated rows: simulated patients, with a risk of 1 for a severe outcome and 0 for "
    "a mild one. Tuning is 100 epochs of Jang's hybrid rule.",
    "The real patients, which the paper lacks: people tested in Israel, and whether they were "
    "positive. 22 to 31 March 2020 trains, and 1 to 7 April tests. The default classifier was "
    "developed with this table and Kaggle's among its checks.",
)
ERRATA = (
    "The class seems to be computed from columns that are also inputs, which would explain a "
    "linear SVM's 100%. The rows are places on given days, and not patients.",
    'Most of the printed "specificity" figures are false-positive rates. Those here are true ones.',
    "The fuzzy system never sees that table. It is tuned on generated rows, and has not been "
    "validated on patients.",
    "A training error of 0.0014794 beside a test error of 4.155 is overfitting. The headline, "
    '"80% risk prediction", is not defined.',
    "The rules are counted as 215 and as 125, where the grid has 243. Two of those printed make "
    "a fever lower the risk.",
)
