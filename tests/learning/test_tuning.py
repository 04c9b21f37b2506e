import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError, load, save
from anfiskit.fuzzy import SHAPES, Input, Output
from anfiskit.fuzzy.additive import Rule, additive_system, ramp

RULES = """
use min for and
input temperature in [95, 104]
  normal = trapezoid(95, 95, 98, 101)
  high   = trapezoid(98, 101, 104, 104)
input age in [0, 100]
  young = gaussian(0, 30)
  old   = gaussian(100, 30)
output risk in [0, 1]
  low    = 0.1
  medium = 0.4
  high   = 0.7
if temperature is normal and age is young then risk is low
if temperature is normal and age is old then risk is medium
if temperature is high and age is not old then risk is medium
if temperature is high and age is old then risk is high
"""
EXPERT = FuzzySystem.from_text(RULES)
TRUTH = FuzzySystem.from_text(
    RULES.replace("98, 101", "99, 102").replace("0.4", "0.2").replace("0.7", "0.95")
)


def patients(count, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.uniform(0, 100, count), "temperature": rng.uniform(95, 104, count)}
    )
    return X, np.where(rng.random(count) < TRUTH.predict(X), "died", "survived")


def tuned(count, **settings):
    model = ANFISClassifier(partition=EXPERT, positive_class="died", **settings)
    return model.fit(*patients(count))


def distance(model, system):
    X, _ = patients(500, seed=1)
    return np.abs(model.predict_proba(X)[:, 0] - system.predict(X)).mean()


def test_with_no_training_the_predictions_are_the_experts():
    model = tuned(50, max_iter=0)
    assert model.system_ == EXPERT
    assert distance(model, EXPERT) == 0


@pytest.mark.parametrize("solver", ["auto", "hybrid", "lbfgs", "pso"])
def test_much_data_finds_the_truth_and_keeps_the_system_recognisable(solver):
    model = tuned(4000, solver=solver, max_iter=25)
    system = model.system_
    assert distance(model, TRUTH) < 0.045 < 0.12 < distance(model, EXPERT)
    assert (system.and_method, system.link) == ("min", "identity")
    np.testing.assert_array_equal(system.antecedents, EXPERT.antecedents)
    np.testing.assert_array_equal(system.consequents, EXPERT.consequents)
    for new, old in zip(
        system.inputs + system.outputs, EXPERT.inputs + EXPERT.outputs, strict=True
    ):
        assert [term.name for term in new.terms] == [term.name for term in old.terms]
    for variable in system.inputs:
        middles = [SHAPES[term.shape].middle(term.parameters) for term in variable.terms]
        assert middles == sorted(middles)
    assert system.inputs[0].terms[1].parameters[2:] == (104, 104)


def test_little_data_changes_little():
    assert 0 < distance(tuned(12), EXPERT) < 0.03


def test_outputs_stay_probabilities_and_in_order_whatever_the_data_say():
    X, y = patients(2000)
    model = ANFISClassifier(partition=EXPERT, positive_class="survived").fit(X, y)
    low, medium, high = (term.intercept for term in model.system_.outputs[0].terms)
    assert 0 <= low <= medium <= high <= 1


def test_a_fever_beyond_the_range_is_still_a_fever():
    model = tuned(300)
    with pytest.warns(UserWarning, match="temperature"):
        risks = model.predict_proba(pd.DataFrame({"age": 80, "temperature": [104, 107]}))[:, 0]
    assert risks[0] == risks[1] > 0.6


def test_gaps_are_filled_from_the_nearest_rules_with_a_notice():
    kept = (line for line in RULES.split("\n") if "is not old" not in line)
    text = "\n".join(kept).replace("gaussian(0, 30)", "ramp_down(30, 60)")
    partial = FuzzySystem.from_text(text.replace("gaussian(100, 30)", "ramp_up(40, 70)"))
    with pytest.warns(UserWarning, match="added 1 rule to fill"):
        model = ANFISClassifier(partition=partial, positive_class="died").fit(*patients(500))
    np.testing.assert_array_equal(model.system_.consequents, partial.complete().consequents)
    why = model.explain(pd.DataFrame({"age": 20, "temperature": [96, 104]}))
    np.testing.assert_allclose(why.inferred_share, [0, 1], atol=1e-9)


def test_a_missing_test_counts_as_a_typical_one():
    rules = RULES + "input glucose in [40, 400]\n  diabetic = ramp_up(200, 250)\n"
    expert = FuzzySystem.from_text(rules + "if glucose is diabetic then risk is high")
    X, y = patients(600)
    X["glucose"] = np.where(np.arange(600) % 50, 90.0, 300.0)
    X.loc[1::7, "glucose"] = np.nan
    model = ANFISClassifier(partition=expert, positive_class="died").fit(X, y)
    assert model.system_.inputs[2].terms[0].missing == pytest.approx(0.02, abs=0.005)
    young = pd.DataFrame({"age": 10, "temperature": 96, "glucose": [90, np.nan]})
    assert np.ptp(model.predict_proba(young)[:, 0]) < 0.03


def test_a_formula_keeps_its_own_columns():
    start = FuzzySystem.from_text(RULES.replace("0.7", "0.5 + 0.001 * age"))
    truth = FuzzySystem.from_text(RULES.replace("0.7", "0.2 + 0.008 * age"))
    X, _ = patients(3000)
    terms = ANFISRegressor(partition=start).fit(X, truth.predict(X)).system_.outputs[0].terms
    assert [len(term.slopes) for term in terms] == [0, 0, 1]
    assert terms[2].slopes[0] == pytest.approx(0.008, rel=0.05)


def test_scores_that_are_no_probabilities_are_refused():
    scores = FuzzySystem.from_text(RULES.replace("0.7", "70"))
    with pytest.raises(InputError, match=r"probabilities.*high"):
        ANFISClassifier(partition=scores).fit(*patients(50))


def test_tuning_never_makes_a_risk_a_certainty():
    X, _ = patients(300)
    died = (X["age"] > 50) & (X["temperature"] > 100)
    low, _, high = ANFISClassifier(partition=EXPERT).fit(X, died).system_.outputs[0].terms
    assert 0.005 < low.intercept < 0.1 < 0.7 < high.intercept < 0.995


def test_an_experts_additive_rules_stay_sentences_and_never_come_to_overlap():
    def rules(first, second, adds):
        clauses = [
            (),
            (ramp("age", *first),),
            (ramp("age", *second),),
            (ramp("temperature", 99, 102),),
        ]
        inputs = [Input("age", (0, 100)), Input("temperature", (95, 104))]
        listed = [Rule(c, (add,)) for c, add in zip(clauses, adds, strict=True)]
        return additive_system(inputs, [Output("died", (0, 1))], listed, link="logistic")

    expert, truth = (
        rules((30, 50), (55, 80), (-1, 1, 1, 0.5)),
        rules((35, 60), (60, 80), (-3, 2, 0.5, 2)),
    )
    X, _ = patients(3000)
    died = np.random.default_rng(2).random(3000) < truth.predict(X)
    system = ANFISClassifier(partition=expert).fit(X, died).system_
    assert np.abs(system.predict(X) - truth.predict(X)).mean() < 0.025
    corners = [corner for term in system.inputs[0].terms for corner in term.parameters]
    assert corners == sorted(corners) != [30, 50, 55, 80]
    assert "if age rises from" in str(system)
    assert all(float(f"{add:.3g}") == add for add in system.amounts.ravel())


def test_a_tuned_system_keeps_its_declared_ranges_in_a_fis_file(tmp_path):
    with pytest.warns(UserWarning, match="leaves out"):
        save(tuned(100).system_, tmp_path / "tuned.fis")
    assert [v.range for v in load(tmp_path / "tuned.fis").inputs] == [(95, 104), (0, 100)]


@pytest.mark.filterwarnings("ignore::anfiskit.errors.UnseenLevelWarning")
def test_a_category_whose_levels_match_no_row_is_refused():
    rules = RULES + "input sex in {male, female}\nif sex is male then risk is medium"
    X, y = patients(60)
    with pytest.raises(InputError, match=r"level of sex.*male, female"):
        ANFISClassifier(partition=FuzzySystem.from_text(rules)).fit(X.assign(sex="1"), y)
