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
    assert summary.histograms["age"].counts.sum() == 4


def test_with_several_classes_each_rule_speaks_of_its_likeliest():
    y = np.repeat([5, 6, 7], 30)
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (90, 1))
    model = ANFISClassifier(partition="kmeans", n_rules=3, max_iter=1).fit(X, y)
    rules = summarize(model, X, y).rules
    assert sorted(rules["class"]) == [5, 6, 7]
    assert rules["observed"].min() > 0.6
    assert summarize(model, X).rules["observed"].isna().all()


def test_additive_rules_come_grouped_by_input_with_the_most_important_first():
    system = FuzzySystem.from_text("""
        use logistic link
        output risk in [0, 1]
        if age rises from 0 to 50 add 0.1
        if dose rises from 0 to 1 and age rises from 50 to 90 add 0.2
        if dose rises from 0 to 1 add 2
    """)
    rules = summarize(system, {"age": [0, 25, 50, 90], "dose": [0, 1, 0, 1]}).rules
    assert rules["rule"].tolist() == [4, 3, 2, 1]
    assert rules["input"].tolist() == ["", "dose", "dose", "age"]
    assert rules["odds_ratio"].tolist()[1:] == pytest.approx(np.exp([2, 0.2, 0.1]))
    assert rules["support"].tolist() == [1, 0.5, 0.25, 0.625]
