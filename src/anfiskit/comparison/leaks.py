"""Notice a score that is too good to be true, and name the columns behind it."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from anfiskit import metrics
from anfiskit.comparison.cases import Cases, fingerprints
from anfiskit.comparison.importance import importance
from anfiskit.comparison.results import Entry
from anfiskit.comparison.rivals import Rival
from anfiskit.comparison.trials import Trial, answers_of, fit_rival, run_trial
from anfiskit.errors import first_few
from anfiskit.model_selection.splits import Split

# Honest clinical models reach an AUC of 0.995 (breast cancer cytology), so the bar is above that.
NEAR_PERFECT = {"auc": 0.998, "r2": 0.999}
# One column that scores this well on its own all but restates the target.
TELLING_ALONE = 0.98
# The model's leading inputs are named, down to this fraction of the first one's importance.
LEADING_SHARE = 0.25
SEARCHED_ROWS = 5_000
# With fewer held-out rows outside the commonest class, luck alone often gives a perfect AUC.
FEWEST_CONTRASTS = 10
# Patients do share all their values by chance, but not this much more often across two tables.
COPIED_SHARE = 0.2


def is_near_perfect(entry: Entry) -> bool:
    """Say whether held-out scores are good enough to doubt."""
    held = entry.held_out
    if held.classes and len(held.rows) - held.confusion().sum(axis=1).max() < FEWEST_CONTRASTS:
        return False
    return any(entry.scores.get(name, 0) >= bar for name, bar in NEAR_PERFECT.items())


def suspects(rival: Rival, cases: Cases, split: Split) -> tuple[tuple[str, ...], str]:
    """Name the columns that give the target away alone, and those that the rival leans on most.

    Returns them with a notice, which is milder if none is of the first kind.
    """
    training, test = (cases.take(rows).sample(SEARCHED_ROWS) for rows in split)
    with warnings.catch_warnings(action="ignore"):
        model = fit_rival(rival, training)
        shares = importance(lambda X: answers_of(model, X, training), test.X)
    both, folds = training.followed_by(test.X, test.labels)
    telling = [name for name in shares.index if _alone(name, both, *folds) >= TELLING_ALONE]
    leading = shares.index[shares >= LEADING_SHARE * shares.iloc[0]]
    named = tuple(dict.fromkeys(map(str, [*telling, *leading])))
    doubt = (
        f"These columns may leak the target: {first_few(named, 10)}"
        if telling
        else "No column gives the target away alone, so the table may just be easy. A leak would "
        f"lie among {first_few(named, 10)}"
    )
    advice = "Leave out any that is not known before the target is."
    return named, f"{rival.name} scores almost perfectly. {doubt}. {advice}"


def copied_rows(cases: Cases, split: Split) -> list[str]:
    """Notice a test table that repeats training rows far more often than they repeat each other."""
    keys = fingerprints(cases.X.set_axis(range(cases.X.shape[1]), axis=1).assign(target=cases.y))
    training, test = (keys[rows] for rows in split)
    copied, twins = np.isin(test, training), pd.Series(training).duplicated(keep=False)
    if copied.mean() - twins.mean() < COPIED_SHARE:
        return []
    count = f"{copied.sum():,} of the {len(test):,} test rows"
    return [f"{count} are also training rows, so the scores flatter the models."]


def _alone(column: object, cases: Cases, split: Split) -> float:
    """Score a small tree on one column: its mean AUC over the classes, or its R²."""
    kind = DecisionTreeClassifier if cases.classes else DecisionTreeRegressor
    tree = Rival("tree", lambda _: kind(max_leaf_nodes=64, random_state=0))
    trial = run_trial(tree, replace(cases, X=cases.X[[column]]), split)
    if not isinstance(trial, Trial):
        return np.nan
    actual = cases.y[split[1]]
    if cases.classes:
        return metrics.class_scores(actual, trial.decisions, trial.answers, positive=None)["auc"]
    return metrics.r2(actual, trial.decisions)
