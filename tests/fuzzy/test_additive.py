import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from strategies import ANY_NUMBER, AWKWARD_NAMES

from anfiskit import FuzzySystem, load, save
from anfiskit.errors import InputError
from anfiskit.formats.fis_reading import read_fis
from anfiskit.formats.fis_writing import write_fis
from anfiskit.fuzzy import Category, Input, Output, Term
from anfiskit.fuzzy.additive import (
    Rule,
    absent,
    additive_rules,
    additive_system,
    among,
    equals,
    ramp,
)
from anfiskit.fuzzy.rows import as_matrix
from anfiskit.fuzzy.variables import with_mean_memberships, with_terms

read = FuzzySystem.from_text
RISK = """\
use logistic link
output died in [0, 1]

always                                         add -3
if age rises from 40 to 80                     add 2    (43% true if missing)        # odds ratio 7.4
if oxygen falls from 95 to 85 and sex is m     add 1.5  (7.5%, 50% true if missing)  # odds ratio 4.5
if oxygen is missing                           add -1                                # odds ratio 0.37
if ward is in {north, south} and sex is not m  add 0.5                               # odds ratio 1.6

input age in [18, 99] missing 55
input oxygen in [70, 100] missing 96
input ward in {north, south, east} missing [0.1, 0.2, 0.7]
input sex in {f, m} missing [0.5, 0.5]"""  # noqa: E501
PATIENTS = {
    "age": [60, None, 200],
    "oxygen": [90, None, 0],
    "ward": ["east", None, "north"],
    "sex": ["m", "f", "m"],
}


@st.composite
def additive_systems(draw, names=AWKWARD_NAMES, numbers=ANY_NUMBER):
    def distinct(least, most):
        return draw(st.lists(names, min_size=least, max_size=most, unique=True))

    def clause(variable):
        missing = draw(st.none() | st.floats(0, 1))
        if draw(st.integers(0, 5)) == 0:
            return absent(variable.name)._replace(negated=draw(st.booleans()))
        if isinstance(variable, Input):
            return ramp(variable.name, draw(numbers), draw(numbers), missing)
        levels = draw(st.lists(st.sampled_from(variable.levels), min_size=1, unique=True))
        return among(variable.name, levels, missing)._replace(negated=draw(st.booleans()))

    inputs = [
        Input(name, (-5, 5), missing=1.0)
        if draw(st.booleans())
        else Category(name, tuple(distinct(3, 3)), missing=(0.2, 0.3, 0.5))
        for name in distinct(1, 4)
    ]
    outputs = [Output(name, (0, 1)) for name in distinct(1, 3)]
    rules = [
        Rule(
            tuple(clause(v) for v in inputs if draw(st.booleans())),
            tuple(draw(st.just(0.0) | numbers) for _ in outputs),
        )
        for _ in range(draw(st.integers(1, 5)))
    ]
    return additive_system(
        inputs, outputs, rules, link=draw(st.sampled_from(["identity", "softmax"]))
    )


MODEST = additive_systems(st.sampled_from("abcde"), st.floats(-5, 5).map(lambda x: round(x, 1)))


def rows_for(system):
    random = np.random.default_rng(0)
    draws = [
        random.uniform(-6, 6, 40) if isinstance(v, Input) else random.integers(3, size=40)
        for v in system.inputs
    ]
    return np.where(random.random((40, len(draws))) < 0.2, np.nan, np.transpose(draws))


def test_sentences_give_the_sum_that_they_say():
    scores = [-3 + 2 * 0.5 + 1.5 * 0.5, -3 + 2 * 0.43 - 1 + 0.5 * 0.3, -3 + 2 + 1.5]
    assert read(RISK).predict(PATIENTS) == pytest.approx(1 / (1 + np.exp(-np.array(scores))))
    assert str(read(RISK)) == RISK


@given(additive_systems())
def test_any_additive_system_is_written_as_sentences_that_read_back_exactly(system):
    text = str(system)
    assert "use sum" not in text.splitlines()[0]
    assert read(text) == system
    assert additive_system(system.inputs, system.outputs, additive_rules(system)) == replace(
        system, link="identity"
    )


@given(MODEST)
def test_numpy_and_the_kernel_agree_and_effects_add_up(system):
    X = rows_for(system)
    scores = system.evaluator.scores(X)
    one_row = replace(system, link="identity").compile()
    np.testing.assert_allclose(np.reshape(list(map(one_row, X)), scores.shape), scores, atol=1e-12)
    effects = system.evaluator.summation.effects(X)
    total = system.evaluator.summation.baseline + effects.sum(axis=1)
    np.testing.assert_allclose(total, scores, atol=1e-12)


def test_effects_are_shapley_values_against_a_typical_row():
    typical, names = [0.2, 0.5, 0.9], "xyz"
    clauses = tuple(ramp(name, 0, 1, t) for name, t in zip(names, typical, strict=True))
    inputs = [Input(name, (0, 1)) for name in names]
    system = additive_system(inputs, [Output("y", (0, 1))], [Rule(clauses, (3,))])
    row, expected = [0.9, 0.1, 0.4], np.zeros(3)
    for order in itertools.permutations(range(3)):
        grades = list(typical)
        for j in order:
            before, grades[j] = math.prod(grades), row[j]
            expected[j] += 3 * (math.prod(grades) - before) / 6
    explanation = system.explain([row, [None, None, None]])
    np.testing.assert_allclose(explanation.effects, [expected, [0, 0, 0]], atol=1e-15)
    assert explanation.baseline == pytest.approx(3 * 0.09)


def test_a_curve_is_an_inputs_effect_among_typical_others():
    system = read(RISK)
    curve = system.effect("age").set_index("value")["effect"]
    assert curve[[18, 40, 80, 99]].tolist() == pytest.approx([-0.86, -0.86, 1.14, 1.14])
    assert system.effect("ward").to_dict("list") == {
        "value": ["north", "south", "east"],
        "effect": pytest.approx([0.175, 0.175, -0.075]),
    }
    with pytest.raises(InputError, match="did you mean age"):
        system.effect("agee")


def test_reasons_lead_with_the_rule_that_adds_most():
    assert read(RISK).explain(PATIENTS).reasons(2)[:2] == [
        "rule 2: age rises from 40 to 80 -> +1; rule 3: oxygen falls from 95 to 85 and sex is m -> +0.75",  # noqa: E501
        "rule 4: oxygen is missing -> -1; rule 2: age rises from 40 to 80 -> +0.86",
    ]


def test_a_rule_names_a_class_without_its_target():
    head = 'use softmax link\noutput "risk=high" in [0, 1]\noutput "risk=low" in [0, 1]\n'
    system = read(head + 'if x rises from 0 to 1 add 2 to high and subtract 1 from "risk=low"')
    assert system.amounts.tolist() == [[2, -1], [0, 0]]
    assert "add 2 to high, -1 to low" in str(system)


def test_a_number_with_two_values_reads_as_one_of_them():
    rule = Rule((equals("falls", 0, 1, 0.7),), (2,))
    system = additive_system([Input("falls", (0, 1))], [Output("y", (0, 9))], [rule])
    assert "if falls is 0  add 2" in str(system)
    assert read(str(system)).predict([0, 1, np.nan]).tolist() == [2, 0, 1.4]


def test_an_expert_needs_no_declaration_for_a_ramp_and_no_intercept():
    system = read("output falls in [0, 9]\nIf age rises from 40 to 80, then subtract 2 from falls.")
    assert system.inputs[0].range == (40, 80)
    assert system.predict([0, 70]).tolist() == [0, -1.5]


def test_a_named_term_in_a_rule_that_adds_never_counts_as_true_for_being_missing():
    text = "input age in [0, 100] missing 60\n old = ramp_up(50, 90)\noutput y in [0, 9]\n"
    system = read(text + "if age is old add 8")
    assert system.predict([np.nan]) == 2
    assert read(str(system)) == system
    assert "if age is old  add 8" in str(system)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("if age rises from 80 to 40 add 1", "from 80 to 40, age falls"),
        ("if agee rises from 1 to 2 add 1", "did you mean age"),
        ("if sex rises from 1 to 2 add 1", "sex has levels"),
        ("if sex is x add 1", "x is not a term or level of sex"),
        ("if age > 80 add 1", "age rises from"),
        ("if sex is m or oxygen is missing add 1", "a rule for each side"),
        ("if sex is m and sex is f add 1", "comes twice"),
        ("if sex is m then died is high", "this one must too"),
        ("if age rises from 1,000 to 2,000 add 1", "not 0,5 and 1,000"),
        ("if heart rate rises from 1 to 2 add 1", 'needs quotes: "heart rate"'),
        ("if sex is m add 1 (1%, 2% true if missing)", "1 in all"),
        ("if sex is m add 1 (120% true if missing)", "not 120%"),
    ],
)
def test_a_faulty_sentence_gives_its_line_and_the_way_out(rule, message):
    with pytest.raises(InputError, match=f"^line 14: .*{message}"):
        read(f"{RISK}\n{rule}")


def test_a_percentage_is_of_the_clause_even_if_that_is_negated():
    rule = "if ward is not north  add 1  (30% true if missing)"
    system = read(f"input ward in {{north, south}}\noutput y in [0, 1]\n{rule}")
    assert system.predict({"ward": [None]}) == pytest.approx(0.3)
    assert rule in str(system)


def test_a_mistyped_output_is_the_fault_that_is_reported():
    with pytest.raises(InputError, match=r"line 1: .*Did you mean output"):
        read("ouptut y in [0, 1]\nif x rises from 0 to 1 add 1")


def test_check_finds_rules_that_cancel_and_lets_a_missing_clause_be():
    assert read(RISK).check().ok
    audit = read(RISK + "\nif age falls from 70 to 50 add 1\nif oxygen is missing add 2").check()
    assert (audit.cancelling, audit.duplicates, audit.conflicts) == (((1, 5),), ((3, 6),), ())


def test_a_floor_and_a_ceiling_bound_every_way_to_an_answer(tmp_path):
    system = read(
        "output y in [0, 9] at least 0 at most 5\nalways add -2\nif x rises from 0 to 9 add 9"
    )
    assert system.predict([0, 4, 9]).tolist() == [0, 2, 5]
    assert system.compile()(np.array([0.0])) == system.explain([0]).prediction == 0
    for name in ("m.json", "m.rules"):
        save(system, tmp_path / name)
        assert load(tmp_path / name) == system


def test_a_fis_file_gives_the_same_log_odds_for_complete_rows():
    system, rows = read(RISK), {key: values[::2] for key, values in PATIENTS.items()}
    X = as_matrix(rows, system.inputs)
    exported = read_fis(write_fis(system)[0])
    assert exported.predict(X) == pytest.approx(system.evaluator.scores(X)[:, 0])


def test_stored_memberships_serve_negation_and_or_and_survive_files(tmp_path):
    X, old = reference.mixed_rows(0, 200), reference.mixed_system(0)
    system = replace(old, inputs=tuple(map(with_mean_memberships, old.inputs, X.T)))
    known = ~np.isnan(X[:, 1])
    mean = old.memberships(reference.with_levels(X))["v"][known].mean(axis=0)
    assert [term.missing for term in system.inputs[1].terms] == pytest.approx(mean, abs=0.005)
    np.testing.assert_allclose(system.evaluator.scores(X, warn=False), reference.predict(system, X))
    for name in ("m.json", "m.rules"):
        save(system, tmp_path / name)
        assert load(tmp_path / name) == system
    forgotten = (with_terms(v, (replace(t, missing=None) for t in v.terms)) for v in system.inputs)
    assert replace(system, inputs=tuple(forgotten)) == old


def test_an_input_that_was_never_measured_counts_as_its_stand_in_and_not_as_true():
    variable = Input("x", (0, 10), (Term("high", "ramp_up", (0, 10)),), missing=2.0)
    assert with_mean_memberships(variable, np.full(5, np.nan)).terms[0].missing == 0.2


def test_a_rule_for_a_missing_input_is_not_diluted_by_the_inputs_other_rules():
    system = read(
        "input x in [0, 9]\n low = ramp_down(1, 2)\n high = ramp_up(7, 8)\n"
        "output y in [0, 9]\n a = 1\n b = 5\nif x is missing then y is b\nif x is high then y is a"
    )
    assert system.predict([np.nan, 9]).tolist() == [5, 1]
    assert read(str(system)) == system
    assert system.complete().predict([0, 5]) == pytest.approx(1)


def test_a_negated_clause_leaves_a_missing_input_to_its_own_rule():
    text = (
        "input x in [0, 9]\n high = ramp_up(7, 8)\noutput y in [0, 9]\n a = 1\n b = 5\n"
        "if x is missing then y is b\nif x is not high then y is a\n"
    )
    for system in (read(text), read(text + "if x is high then y is a")):
        assert system.predict([np.nan, 0]).tolist() == [5, 1]
        assert read(str(system)) == system
        assert not system.check().unused_terms


def test_a_percentage_for_a_missing_value_lets_its_input_be_missing():
    system = read(
        "input x in [0, 9]\n high = ramp_up(1, 8) (30% true if missing)\noutput y in [0, 9]\n"
        " a = 0\n b = 10\nif x is high then y is b\nif x is not high then y is a"
    )
    assert system.predict([np.nan]) == pytest.approx(3)


@pytest.mark.parametrize("seed", range(3))
def test_the_effects_of_any_system_add_up(seed):
    system, X = reference.mixed_system(seed), reference.mixed_rows(seed, 50).clip(0.5, 9.5)
    explanation = system.explain(reference.with_levels(X))
    total = explanation.baseline + explanation.effects.sum(axis=1)
    np.testing.assert_allclose(total, explanation.prediction, atol=1e-12)


def test_effects_step_over_gaps_and_share_an_interaction_evenly():
    text = "input x in [-1, 1]\ninput z in [0, 2]\n high = ramp_up(1.5, 2)\noutput y in [0, 8]\n"
    explanation = read(text + " a = 1 + x\nif z is high then y is a").explain([[1, 2], [1, 0]])
    assert explanation.baseline == 4
    assert explanation.effects[0].tolist() == [0.5, -2.5]
    assert np.isnan(explanation.effects[1]).all()
