import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from reference import mixed_rows, mixed_system, with_levels
from scipy.special import expit, softmax

from anfiskit.errors import ClippedInputWarning, InputError, NoRuleWarning, UnseenLevelWarning
from anfiskit.fuzzy import Column, FuzzySystem, Input, Output, OutputTerm, Term

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.ClippedInputWarning")

METHODS = [
    {"plain": True},
    {"plain": True, "output_method": "sum"},
    {},
    {"and_method": "min", "or_method": "max"},
    {"and_method": "min", "output_method": "sum"},
]


def two_triangles(**changes):
    terms = (Term("low", "triangle", (0, 0, 5)), Term("high", "triangle", (5, 10, 10)))
    said = (OutputTerm("one", 1), OutputTerm("line", 0, (Column("x"),), (2,)))
    variable = Input("x", (0, 10), terms, **changes)
    return FuzzySystem((variable,), (Output("y", (0, 30), said),), [[1], [2]], [[1], [2]])


@pytest.mark.parametrize("methods", METHODS)
@pytest.mark.parametrize("count", [1, 700])
def test_predictions_match_plain_numpy(methods, count):
    system, X = mixed_system(0, **methods), mixed_rows(1, count)
    expected = reference.predict(system, X)
    np.testing.assert_allclose(system.predict(with_levels(X)), expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("methods", METHODS)
def test_one_row_gives_the_same_answer_as_many(methods):
    system, X = mixed_system(2, **methods), mixed_rows(3, 30)
    one = system.compile()
    np.testing.assert_allclose([one(row) for row in X], reference.predict(system, X), atol=1e-10)


def test_a_compiled_system_refuses_a_row_of_the_wrong_length():
    with pytest.raises(InputError, match="shape"):
        mixed_system(0).compile()(np.zeros(1))


@pytest.mark.parametrize(
    ("link", "function"), [("logistic", expit), ("softmax", lambda z: softmax(z, axis=1))]
)
def test_explanations_add_up_on_the_scale_of_the_link(link, function):
    system, X = mixed_system(4, link=link), mixed_rows(5, 600)
    why, scores = system.explain(with_levels(X)), reference.predict(system, X)
    fired = reference.strengths(system, X)
    np.testing.assert_allclose(why.shares, fired / fired.sum(axis=1, keepdims=True), atol=1e-12)
    np.testing.assert_allclose(why.contributions.sum(axis=1), scores, atol=1e-10)
    np.testing.assert_allclose(why.prediction, function(scores), atol=1e-10)
    np.testing.assert_allclose(system.compile()(X[0]), function(scores)[0], atol=1e-10)


def test_reasons_name_the_rule_and_what_it_said():
    why = replace(two_triangles(), inferred=[False, True]).explain([2, 5, 8])
    assert why.reasons() == [
        "100% rule 1: x is low -> 1",
        "no rule fires",
        "100% rule 2, inferred: x is high -> 16",
    ]
    assert why.inferred_share.tolist() == [0, 0, 1]
    assert why.to_frame()[["row", "rule", "contribution"]].values.tolist() == [
        [0, 1, 1],
        [2, 2, 16],
    ]


def test_a_rule_with_no_term_for_an_output_takes_no_part_in_it():
    system = mixed_system(6)
    system = replace(
        system, consequents=system.consequents * (np.arange(80) % 3 > 0).reshape(-1, 2)
    )
    X = mixed_rows(7, 50)
    np.testing.assert_allclose(system.predict(with_levels(X)), reference.predict(system, X))


def test_where_no_rule_fires_the_answer_is_nan_with_one_warning():
    with pytest.warns(NoRuleWarning, match="no rule fires for 2 rows") as caught:
        answers = two_triangles().predict([2, 5, 8, 5])
    np.testing.assert_allclose(answers, [1, np.nan, 16, np.nan])
    assert len(caught) == 1
    assert two_triangles().predict([5], no_rule="midpoint") == 15


def test_a_missing_input_needs_a_stand_in():
    with pytest.warns(NoRuleWarning, match="x is missing in 1 row"):
        assert np.isnan(two_triangles().predict([np.nan]))
    assert two_triangles().explain([5, np.nan]).reasons() == ["no rule fires", "no value for x"]
    assert two_triangles(missing=4.0).predict([np.nan]) == (1 + 8) / 2


def test_a_code_for_missing_is_missing():
    system = two_triangles(missing=4.0, missing_codes=(0.0,))
    assert system.predict([0]) == system.compile()(np.zeros(1)) == (1 + 8) / 2


def test_clipping_is_reported_by_input():
    with pytest.warns(ClippedInputWarning, match="x in 2 rows"):
        answers = two_triangles(limits=(0, 10)).predict([-4, 8, 50])
    np.testing.assert_allclose(answers, [1, 16, 20])


@pytest.mark.parametrize("n_rules", [2, 400])  # by logarithms, and by products
def test_a_far_row_on_a_hundred_inputs_goes_to_the_nearest_rule(n_rules):
    terms = (Term("low", "gaussian", (0, 0.1)), Term("high", "gaussian", (1, 0.1)))
    inputs = tuple(Input(f"x{j}", (0, 1), terms) for j in range(100))
    output = Output("y", (0, 1), (OutputTerm("low", -1), OutputTerm("high", 1)))
    sides = 1 + np.arange(n_rules)[:, None] % 2
    system = FuzzySystem(inputs, (output,), np.tile(sides, 100), sides)
    assert system.evaluator.layout.multiplies == (n_rules > 200)
    np.testing.assert_allclose(system.predict(np.outer([-50, 0.5, 1e6], np.ones(100))), [-1, 0, 1])


def test_columns_are_found_by_name():
    system, rows = mixed_system(8), pd.DataFrame(with_levels(mixed_rows(9, 20)))
    shuffled = rows[["kind", "w", "u", "v"]].assign(extra="x").rename(columns={"w": "W"})
    np.testing.assert_array_equal(system.predict(shuffled), system.predict(rows.to_numpy()))
    with pytest.raises(InputError, match="lacks: v"):
        system.predict(rows.drop(columns="v"))
    with pytest.raises(InputError, match=r"'high' .row 2"):
        system.predict(rows.assign(u=[1, "high"] * 10))


def test_levels_match_in_any_case_and_an_unseen_one_is_missing():
    system, numbers = mixed_system(8), {"u": 1, "v": 2, "w": 3}
    with pytest.warns(UnseenLevelWarning, match="west"):
        answers = system.predict(numbers | {"kind": ["b", " B", "west", None]})
    np.testing.assert_array_equal(answers[[0, 2]], answers[[1, 3]])
    assert (answers[0] != answers[2]).all()


def test_no_rows_give_no_answers():
    assert two_triangles().predict(np.empty((0, 1))).shape == (0,)


def test_a_system_cannot_be_changed_and_pickles_after_use():
    system = two_triangles()
    system.predict([1])
    with pytest.raises(ValueError, match="read-only"):
        system.weights[0] = 0
    copy = pickle.loads(pickle.dumps(system))
    assert copy == system != replace(system, weights=[1, 0.5])
    assert "evaluator" not in vars(copy)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"antecedents": [[1], [-3]]}, "Rule 2 has a term that its input lacks"),
        ({"consequents": [[3], [1]]}, "Rule 1 has a term that its output lacks"),
        ({"antecedents": [[1], [1.5]]}, "antecedents must be whole numbers"),
        ({"weights": [1, np.nan]}, "weight"),
        ({"and_method": "prod"}, "did you mean product"),
    ],
)
def test_an_invalid_system_is_refused(changes, fault):
    with pytest.raises(InputError, match=fault):
        replace(two_triangles(), **changes)


def test_threads_may_share_a_system():
    system, X = mixed_system(10, plain=True), mixed_rows(11, 400)
    one, expected = system.compile(), reference.predict(system, X)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(one, X)), expected, atol=1e-10)
        for answers in pool.map(system.predict, [with_levels(X)] * 8):
            np.testing.assert_allclose(answers, expected, atol=1e-10)
