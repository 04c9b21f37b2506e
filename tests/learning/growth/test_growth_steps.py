"""The default learner's parts, against plain NumPy and finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from anfiskit.fuzzy import Term
from anfiskit.learning import Problem
from anfiskit.learning.growth.candidates import CandidateTerms
from anfiskit.learning.growth.newton import Newton
from anfiskit.learning.growth.proposals import Proposer
from anfiskit.learning.growth.simplification import with_fewer_slopes, with_fewer_words
from anfiskit.learning.growth.trainer import linear_start


def problem_of(target, loss="squared", n_inputs=3):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (400, n_inputs))
    y = np.asarray(target(X, rng.normal(size=len(X))), float).reshape(len(X), -1)
    names, outputs = [f"x{j}" for j in range(n_inputs)], [f"y{k}" for k in range(y.shape[1])]
    return Problem.build(X, y, names=names, outputs=outputs, loss=loss)


def bell(name, center, width):
    return Term(name, "bell", (center, width, 1.0))


def with_rules(draft, *rules):
    for rule in rules:
        draft = draft.with_rule(rule, 0.0, 0 * draft.parts[:, 0], draft.free[0])
    return draft


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        ("squared", lambda X, e: np.abs(X[:, 0]) + 0.1 * e),
        ("squared", lambda X, e: np.column_stack([np.abs(X[:, 0]) + 0.05 * e, X[:, 1] ** 2 + e])),
        ("logistic", lambda X, e: X[:, 0] ** 2 + 0.3 * e > 0.3),
        ("logistic", lambda X, e: np.eye(3)[np.digitize(X[:, 0] ** 2 + 0.3 * e, [0.2, 0.5])]),
    ],
)
def test_newton_steps_reach_a_point_where_the_objective_is_flat(loss, target, monkeypatch):
    monkeypatch.setattr("anfiskit.learning.growth.newton._SETTLED", 1e-9)
    draft, trainer = linear_start(problem_of(target, loss))
    newton = Newton(with_rules(draft, {0: bell("a", 1.0, 1.0)}), trainer.rows)

    def steepness():
        parts, premises = newton.point[:2]
        ends = [
            [newton._at(parts, premises + sign * step).objective for sign in (1, -1)]
            for step in 1e-5 * np.eye(len(premises))
        ]
        return np.abs(np.diff(ends)).max() / 2e-5

    newton.run(0)
    before = steepness()
    newton.run(200)
    assert steepness() < 0.01 * before


def test_one_rule_is_ridge_regression_with_the_drafts_precisions():
    draft, trainer = linear_start(problem_of(lambda X, e: X[:, 0] + e))
    design = np.column_stack([np.ones(400), trainer.rows.X])
    gram = design.T @ design + np.diag(draft.noise * draft.shared_precision)
    estimate = Newton(draft, trainer.rows).run(0).draft
    expected = np.linalg.solve(gram, design.T @ trainer.rows.y[:, 0])
    np.testing.assert_allclose(estimate.parts[0, 0], expected, atol=1e-5)
    assert estimate.n_fitted == pytest.approx(
        np.linalg.solve(gram, design.T @ design).trace(), 1e-3
    )


def test_histograms_add_up_products_bin_by_bin():
    menus = CandidateTerms(problem_of(lambda X, e: e))
    left, right = np.random.default_rng(1).normal(size=(2, 3, 400))
    for menu, sums in zip(menus.each, menus.histograms(left, right), strict=True):
        expected = np.einsum("nb,an,cn->bac", np.eye(len(sums))[menu.bins], left, right)
        np.testing.assert_allclose(sums, expected, atol=1e-4)


def test_the_first_rule_goes_where_a_line_fails():
    problem = problem_of(lambda X, e: 5 * X[:, 0] + (np.abs(X[:, 2] - 0.5) < 0.1) + 0.05 * e)
    draft, _ = linear_start(problem)
    ((j, term),) = Proposer(problem, "bell").extend(draft, 1).rules[1].items()
    center = problem.input_units.shift[2] + problem.input_units.scale[2] * term.parameters[0]
    assert (j, center) == (2, pytest.approx(0.5, abs=0.1))


def test_idle_rules_and_clauses_go_and_like_terms_merge():
    problem = problem_of(lambda X, e: (X[:, 0] > 0) * (1 + np.abs(X[:, 1])) + 0.2 * e)
    draft, trainer = linear_start(problem)
    rules = [
        {0: bell("a", 1.2, 0.6), 2: bell("everywhere", 0.0, 90.0)},
        {0: bell("like a", 1.21, 0.6), 1: bell("b", 1.5, 0.7)},
        {1: bell("nowhere", 50.0, 0.1)},
    ]
    draft = trainer.train(with_rules(draft, *rules), 0)
    simpler = with_fewer_words(draft, trainer, keep_rules=False)
    assert [[term.name for term in rule.values()] for rule in simpler.rules] == [
        [],
        ["a"],
        ["a", "b"],
    ]
    assert np.abs(simpler.outputs(trainer.rows) - draft.outputs(trainer.rows)).max() < 0.05
    assert len(with_fewer_words(draft, trainer, keep_rules=True).rules) == 4


def test_of_two_columns_that_say_the_same_one_stays():
    problem = problem_of(lambda X, e: X[:, 0] + 0.02 * X[:, 1] + 0.01 * e, n_inputs=4)
    X = problem.rows.X.copy()
    X[:, 2] = X[:, 1]
    draft, trainer = linear_start(replace(problem, rows=problem.rows._replace(X=X)))
    kept = with_fewer_slopes(draft, trainer).free[0]
    assert (kept[1], kept[2:4].sum(), kept[4]) == (True, 1, False)
