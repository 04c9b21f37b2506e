from importlib.resources import files

import numpy as np
import pytest
from strategies import lattice, modest_system

from anfiskit import FuzzySystem, InputError
from anfiskit.fuzzy import coverage

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.NoRuleWarning")
read = FuzzySystem.from_text

PAPER = files("anfiskit.datasets").joinpath("covid_risk.rules").read_text(encoding="utf-8")
PATIENTS = {
    "temperature": [100, 100, 101, 102, 100, 99, 100],
    "cough": [0.3, 0.2, 0.2, 0.4, 0.5, 0.6, 0],
    "breath": [0.4, 0.8, 0.5, 0.9, 0.8, 1, 0.4],
    "immunity": [0.9, 0.5, 0.6, 1, 0.9, 0.7, 0.4],
    "age": [20, 6, 12, 24, 28, 35, 70],
}
TERMS = "\n a = triangle(0, 0, 5)\n b = triangle(0, 5, 10)\n c = triangle(5, 10, 10)\n"
OUTPUT = "output y in [0, 9]\n low = 1\n mid = 4\n high = 7\n"
ENDS = "if x is a then y is low\nif x is c then y is high\n"


def on_x(rules):
    return read(f"input x in [0, 10]{TERMS}{OUTPUT}{rules}")


@pytest.mark.parametrize("seed", range(30))
def test_gaps_are_where_predict_has_no_answer_and_completion_closes_them(seed):
    system = modest_system(seed, categories=seed % 3 == 0)
    rows = lattice(system)
    unanswered = np.isnan(system.predict(rows)).any(axis=1)
    audit = system.check(rows)
    assert bool(audit.gaps) == unanswered.any()
    assert audit.unanswered_rows == tuple(np.flatnonzero(unanswered))
    assert all(np.isnan(system.predict(gap.example)).any() for gap in audit.gaps)

    completed = system.complete()
    assert np.isfinite(completed.predict(rows)).all()
    assert completed.inferred.tolist() == [False] * 4 + [True] * (completed.n_rules - 4)
    assert np.array_equal(completed.antecedents[:4], system.antecedents)
    assert completed.complete() is completed


def test_the_share_covered_is_measured():
    audit = on_x("if x is c then y is low").check()
    assert audit.coverage == pytest.approx(0.5, abs=0.02)
    assert [gap.region for gap in audit.gaps] == ["x <= 5"]


def test_a_gap_of_one_point_is_found():
    audit = on_x(ENDS).check()
    assert [(gap.region, gap.example) for gap in audit.gaps] == [("x = 5", {"x": 5})]
    assert "less than 1%" in str(audit)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(coverage, "_MOST_STEPS", 1)
    assert "a small gap may remain" in str(on_x(ENDS).check())


def test_tails_are_no_gap_but_are_pointed_out():
    system = read(f"input x in [0, 10]\n a = gaussian(0, 0.1)\n{OUTPUT}if x is a then y is low")
    audit = system.check()
    assert not audit.gaps
    assert "about 97% of the inputs' ranges, rules fire only by the tails" in str(audit)


def test_duplicates_conflicts_unused_terms_and_idle_rules():
    system = read(
        f"input x in [0, 10]{TERMS} also_a = triangle(0, 0, 5)\n far = triangle(20, 30, 40)\n"
        f"{OUTPUT}{ENDS}if x is also_a then y is low\nif x is c then y is low\n"
        "if x is far then y is low\nalways y is low with 0.01"
    )
    audit = system.check()
    assert (audit.duplicates, audit.conflicts) == (((0, 2),), ((1, 3),))
    assert audit.unused_terms == (("x", "b"), ("y", "mid"))
    assert (audit.idle_rules, audit.gaps, audit.ok) == ((4,), (), False)
    assert "Rules 2, 4 conflict: x is c." in audit.findings
    assert system.check({"x": [1, 2]}).idle_rules == (1, 3, 4)


def test_a_rule_between_two_others_concludes_between_them():
    completed = on_x(ENDS).complete()
    assert str(completed).endswith("if x is b then y is mid (inferred)  # rule 3")
    assert completed.explain([0, 4, 5]).inferred_share == pytest.approx([0, 0.8, 1])
    assert completed.check().ok


def test_a_gap_between_terms_takes_the_nearer_rule_and_changes_no_other_answer():
    terms = "input x in [0, 10]\n a = triangle(0, 0, 2)\n c = triangle(8, 10, 10)\n"
    completed = read(terms + OUTPUT + ENDS).complete()
    assert completed.predict([1, 3, 5, 7, 9]) == pytest.approx([1, 1, 4, 7, 7], abs=1e-3)


def test_thirty_inputs_are_completed_without_a_grid():
    inputs = "".join(f"input x{j} in [0, 10]{TERMS}" for j in range(30))
    low, high = (" and ".join(f"x{j} is {term}" for j in range(30)) for term in "ac")
    system = read(f"{inputs}{OUTPUT}if {low} then y is low\nif {high} then y is high")
    completed = system.complete()
    assert completed.n_rules == 4
    assert completed.predict([[2] * 29 + [9], [8] * 29 + [1]]) == pytest.approx([1, 7])


def test_an_output_without_rules_cannot_be_completed():
    with pytest.raises(InputError, match="No rule concludes z"):
        on_x(f"output z in [0, 1]\n{ENDS}").complete()


def test_the_papers_patients_get_a_risk_only_after_completion():
    system = read(PAPER)
    assert "NOT FOR CLINICAL USE" in PAPER
    audit = system.check(PATIENTS)
    assert (system.n_rules, len(audit.gaps), len(audit.unanswered_rows)) == (13, 5, 7)

    completed = system.complete()
    assert len(np.unique(completed.antecedents, axis=0)) == completed.n_rules == 243
    assert completed.check().ok
    explanation = completed.explain(PATIENTS)
    assert explanation.prediction == pytest.approx(0.5, abs=0.4 + 1e-12)
    assert explanation.inferred_share == pytest.approx(1)
    assert all("inferred: temperature is" in reason for reason in explanation.reasons())
