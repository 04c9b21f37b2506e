"""Name the inputs that may leak the target, and test rows that also train."""

import math
import warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit import metrics
from anfiskit.arrays import Floats, Ints
from anfiskit.comparison.cases import Cases, fingerprints
from anfiskit.comparison.importance import importance
from anfiskit.comparison.results import Entry
from anfiskit.comparison.rivals import Rival
from anfiskit.comparison.trials import FittedRival
from anfiskit.model_selection.splits import Folds, Split
from anfiskit.notices import Notice
from anfiskit.wording import listed, score_name

# An input whose held-out AUC or R² alone reaches this all but restates the target.
TELLING_ALONE = 0.95
# Honest clinical models reach an AUC of 0.995 (breast cancer cytology), so the bar is above that.
NEAR_PERFECT = {"auc": 0.998, "r2": 0.999}
# The model's leading inputs are named, down to this fraction of the first one's importance.
LEADING_SHARE = 0.25
SEARCHED_ROWS = 5_000
MAX_BINS = 64
# With fewer rows outside the commonest class, luck alone often gives a perfect AUC.
FEWEST_CONTRASTS = 10
# Patients do share all their values by chance, but not this much more often across two tables.
COPIED_SHARE = 0.2
_ADVICE = "Leave out any input that is not known before the target is."

Leaks = tuple[tuple[str, ...], list[Notice]]


def find_leaks(cases: Cases, folds: Folds, best: Entry, rival: Rival) -> Leaks:
    """Name the inputs that give the target alone, or else those behind a near-perfect model."""
    actual = best.held_out.actual
    contrasts = len(actual) - np.unique(actual, return_counts=True)[1].max()
    if cases.X.shape[1] < 2 or contrasts < FEWEST_CONTRASTS:
        return (), []
    score = "auc" if cases.classes else "r2"
    alone = _scores_alone(cases, folds)
    if len(telling := alone[alone >= TELLING_ALONE].sort_values(ascending=False)):
        notice = Notice(
            "On its own, {inputs} nearly gives the target. {advice}",
            kind="leak",
            changes_answer=True,
            inputs="each of " * (len(telling) > 1)
            + listed(f"{name} ({score_name(score)} {v:.2f})" for name, v in telling.items()),
            advice=_ADVICE,
        )
        return tuple(map(str, telling.index)), [notice]
    if not best.scores[score] >= NEAR_PERFECT[score]:
        return (), []
    leading = _leading_inputs(rival, cases, folds.splits[-1])
    notice = Notice(
        "{model} scores almost perfectly. No input gives the target alone, so the table may just "
        "be easy. A leak would lie among {inputs}. {advice}",
        kind="leak",
        model=best.name,
        inputs=listed(leading, 10),
        advice=_ADVICE,
    )
    return leading, [notice]


def copied_rows(cases: Cases, split: Split) -> list[Notice]:
    """Notice a test table that repeats training rows far more often than they repeat each other."""
    keys = fingerprints(cases.X.set_axis(range(cases.X.shape[1]), axis=1).assign(target=cases.y))
    training, test = (keys[rows] for rows in split)
    copied, twins = np.isin(test, training), pd.Series(training).duplicated(keep=False)
    if copied.mean() - twins.mean() < COPIED_SHARE:
        return []
    count = f"{copied.sum():,} of the {len(test):,} test rows"
    text = f"{count} are also training rows, so the scores flatter the models."
    return [Notice(text, kind="copied_rows", changes_answer=True)]


def _scores_alone(cases: Cases, folds: Folds) -> pd.Series:
    """Predict held-out rows by the mean target in each input's bins, and score each input.

    The score is the mean AUC over the classes, or the R² of the target's ranks.
    """
    targets: Floats
    if cases.classes:
        scored = [1] if len(cases.classes) == 2 else range(len(cases.classes))
        targets = np.equal.outer(scored, cases.y).astype(float)
    else:
        targets = pd.Series(cases.y).rank().to_numpy()[None]
    tested = np.concatenate([test for _, test in folds])
    score = metrics.auc if cases.classes else metrics.r2

    def held_out(bins: Ints, target: Floats, train: Ints, test: Ints) -> Floats:
        size = bins.max() + 1
        sums, counts = (np.bincount(bins[train], w, size) for w in (target[train], None))
        return np.where(counts > 0, sums / np.maximum(counts, 1), target[train].mean())[bins[test]]

    def alone(bins: Ints) -> float:
        answers = (np.concatenate([held_out(bins, t, *split) for split in folds]) for t in targets)
        return float(pd.Series(map(score, targets[:, tested], answers)).mean())

    return pd.Series({name: alone(_bins(column)) for name, column in cases.X.items()})


def _bins(column: pd.Series) -> Ints:
    """Code a column by level or by quantile. Being missing is a level."""
    n_bins = min(math.isqrt(len(column)), MAX_BINS)
    if is_numeric_dtype(column) and column.nunique() > n_bins:
        column = column.rank() * n_bins // (len(column) + 1)
    return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])


def _leading_inputs(rival: Rival, cases: Cases, split: Split) -> tuple[str, ...]:
    training, test = (cases.take(rows).sample(SEARCHED_ROWS) for rows in split)
    with warnings.catch_warnings(action="ignore"):
        fitted = FittedRival(rival, training)
        shares = importance(lambda X: fitted.answers(fitted.encode(X)), test.X)
    return tuple(map(str, shares.index[shares >= LEADING_SHARE * shares.iloc[0]]))
