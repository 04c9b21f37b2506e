from functools import partial

import numpy as np
import pandas as pd
import pytest

from anfiskit import FuzzySystem, InputError, StructureSearch
from anfiskit.learning import Problem
from anfiskit.reports import fit_report
from anfiskit.workflows.fitting import fit_table
from anfiskit.workflows.selection import Selection

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

QUICK = {"partition": "kmeans", "n_rules": 2, "max_iter": 2}
EXPERT = """
input input1 in [0, 100]
  young = gaussian(20, 20)
  old = gaussian(80, 20)
output risk in [0, 1]
  low = 0.3
  high = 0.5
if input1 is young then risk is low
if input1 is old then risk is high
"""


def patients(n=300):
    rng = np.random.default_rng(0)
    age = rng.uniform(0, 100, n)
    died = rng.random(n) < np.where(age > 55, 0.9, 0.05)
    outcome = np.where(died, "died", "survived")
    return pd.DataFrame({"age": age, "noise": rng.normal(size=n), "outcome": outcome})


@pytest.fixture
def short_search(monkeypatch):
    short = partial(StructureSearch, n_terms=(1, 3), max_iter=3, cv=2)
    monkeypatch.setattr("anfiskit.workflows.fitting.StructureSearch", short)


def test_a_fit_is_validated_beside_a_baseline_and_explained():
    steps = []
    result = fit_table(patients(), Selection("outcome"), cv=2, progress=lambda *s: steps.append(s))
    assert (result.baseline, result.beats_baseline) == ("majority class", True)
    assert result.validation["ANFIS"].scores["auc"] > 0.85
    assert result.summary.importance["age"] > 0.8
    assert result.summary.outcome == "share of died"
    assert result.system.predict({"age": 90, "noise": 0}) > 0.7
    assert steps == [(done, 7) for done in range(1, 8)]
    assert result.changes.empty


def test_the_error_is_that_of_unseen_patients():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(12), 6)
    table = pd.DataFrame(rng.normal(size=(12, 9))[patient], columns=list("abcdefghy"))
    chosen = Selection("y", group="who")
    result = fit_table(table.assign(who=patient), chosen, settings=QUICK | {"alpha": 1e-6}, cv=3)
    assert result.model.score(table.drop(columns="y"), table["y"]) > 0.99
    assert not result.beats_baseline


@pytest.mark.parametrize("classes", [True, False])
def test_a_lucky_lead_on_noise_is_not_called_skill(classes):
    lucky = 0
    for seed in range(4):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 2)), columns=["x", "y"])
        table["y"] = table["y"] > 0 if classes else table["y"]
        line = {"partition": "grid", "n_terms": 1, "max_iter": 0}
        result = fit_table(table, Selection("y"), settings=line, cv=2)
        lucky += result.validation.gap("ANFIS", result.baseline).difference < 0
        assert not result.beats_baseline
        assert result.notices[-1].kind == "no_skill"
    assert lucky


def test_an_experts_rules_are_tuned_towards_the_positive_class():
    start = FuzzySystem.from_text(EXPERT)
    result = fit_table(patients(), Selection("outcome", inputs=["age"]), start=start, cv=2)
    assert [variable.name for variable in result.system.inputs] == ["age"]
    moved = result.changes.set_index("term")
    assert moved.loc["high", "before"] == 0.5
    assert moved.loc["high", "after"] > 0.7
    untuned = result.validation["starting rules"].held_out
    expected = start.predict(patients()[["age"]].to_numpy()[untuned.rows])
    assert untuned.probabilities[:, 0] == pytest.approx(expected)
    best_start = result.validation["starting rules"].fold_scores["log_loss"].min()
    assert result.validation["ANFIS"].scores["log_loss"] < best_start
    with pytest.raises(InputError, match=r"input1.*with inputs"):
        fit_table(patients(), Selection("outcome"), start=start)


@pytest.mark.usefixtures("short_search")
def test_a_search_drops_the_input_that_is_noise():
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(-2, 2, (2, 120))
    table = pd.DataFrame({"x": x, "noise": noise, "y": np.sin(2 * x) + rng.normal(0, 0.2, 120)})
    result = fit_table(table, Selection("y"), search="bbo", settings={"max_iter": 1}, cv=2)
    assert result.structure["n_terms"][1] == 1
    assert result.validation["ANFIS"].scores["r2"] > 0.8


def test_lags_are_validated_forward_against_the_last_value():
    table = pd.DataFrame({"level": np.sin(np.arange(100) / 3)})
    result = fit_table(table, Selection("level", lags=[1, 0], ahead=3), settings=QUICK)
    naive = result.validation[result.baseline].held_out
    assert naive.predicted == pytest.approx(table["level"][naive.rows + 1])
    assert naive.actual == pytest.approx(table["level"][naive.rows + 4])
    assert result.beats_baseline
    assert (result.validation.validation, result.validation.leaks) == ("5 folds in time order", ())


def test_the_untuned_rules_answer_rows_with_gaps_as_the_tuned_ones_do():
    table = patients(60).rename(columns={"age": "input1"})
    table.loc[::4, "input1"] = np.nan
    result = fit_table(table, Selection("outcome"), start=FuzzySystem.from_text(EXPERT), cv=2)
    assert result.validation["starting rules"].note == ""


def test_a_class_that_was_never_tested_is_owned_up_to():
    table = patients(40).assign(outcome=["died"] + ["survived"] * 39)
    result = fit_table(table, Selection("outcome"), settings=QUICK, cv=2)
    assert "died (0)" in result.notices[0]
    assert "No row where outcome is died could be tested." in fit_report(result).opening


@pytest.mark.parametrize("options", [{}, {"search": "bbo"}])
@pytest.mark.usefixtures("short_search")
def test_no_patient_is_on_both_sides_of_a_split_inside_the_learner(options, monkeypatch):
    table = patients(10).loc[np.arange(10).repeat(2)].assign(noise=np.arange(20) / 7)
    build, checked = Problem.build, []

    def spy(X, y, **keywords):
        problem = build(X, y, **keywords)
        ages = np.concatenate([np.unique(fold.X[:, 0]) for fold in problem.folds])
        checked.append(pd.Series(ages).value_counts().max())  # an age names its patient
        return problem

    monkeypatch.setattr(Problem, "build", spy)
    selection = Selection("outcome", inputs=["age,noise"])
    table = table.assign(patient=table.index)
    fit_table(table, selection, settings={"max_iter": 0}, cv=2, **options)
    assert set(checked) == {1}
