import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISClassifier, FuzzySystem
from anfiskit.workflows.summary import summarize

RULES = """
input age in [0, 100]
  old = ramp_up(40, 60)
input sex in {f, m}
  male = {m}
input shoe in [30, 50]
output stay in [0, 20]
  short = 2
  long = 4 + 0.1 * age
if age is not old then stay is short
if age is old and sex is male then stay is long
if age is old and sex is not male then stay is short
"""


def test_support_and_outcome_match_a_hand_calculation():
    X = pd.DataFrame({"age": [20, 45, 80, 90], "sex": list("fmmm"), "shoe": [38, 44, 41, 45]})
    summary = summarize(FuzzySystem.from_text(RULES), X, [1, 8, 10, 15])
    rules = summary.rules
    assert rules["support"].tolist() == pytest.approx([1.75 / 4, 2.25 / 4, 0])
    assert rules["observed"].tolist() == pytest.approx([7 / 1.75, 27 / 2.25, np.nan], nan_ok=True)
    assert rules[["rows", "clauses", "coefficients"]].T.to_numpy().tolist() == [
        [2, 2, 0],
        [1, 2, 2],
        [1, 2, 1],
    ]
    assert summary.importance.index.tolist() == ["age", "sex", "shoe"]
    assert (summary.importance.sum(), summary.importance["shoe"]) == pytest.approx((1, 0))
    assert summary.levels["sex"].to_dict() == {"f": 1, "m": 3}
    assert summary.histograms["age"].counts.sum() == 4


def test_with_several_classes_each_rule_speaks_of_its_likeliest():
    y = np.repeat([5, 6, 7], 30)
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (90, 1))
    model = ANFISClassifier(partition="kmeans", n_rules=3, max_iter=1).fit(X, y)
    rules = summarize(model, X, y).rules
    assert sorted(rules["class"]) == [5, 6, 7]
    assert rules["observed"].min() > 0.6
    assert summarize(model, X).rules["observed"].isna().all()
