from dataclasses import replace

import numpy as np
import pytest
import reference
from reference import mixed_rows, mixed_system
from scipy.special import log_softmax

from anfiskit.fuzzy.layout import coefficients_of
from anfiskit.learning import Problem
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.grid import grid
from anfiskit.learning.network import Network
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.small_grid import SmallGrid


def mixed_network(loss="squared", n_outputs=2, **methods):
    rng, X = np.random.default_rng(0), mixed_rows(1, 300)
    y = np.eye(max(n_outputs, 2))[rng.integers(max(n_outputs, 2), size=len(X)), :n_outputs]
    system = mixed_system(2, n_outputs=n_outputs, **methods)
    names = {"names": "uvwk", "outputs": "abc"[:n_outputs]}
    problem = Problem.build(X, y, **names, loss=loss, weights=rng.random(len(X)), scale=False)
    network = Network(problem, system, system.columns)
    return problem, network, coefficients_of(system, system.columns) / 10


def central_differences(function, point, places):
    steps = 1e-6 * np.eye(point.size)[places].reshape(-1, *point.shape)
    return np.array([(function(point + step) - function(point - step)) / 2e-6 for step in steps])


@pytest.mark.parametrize(
    ("loss", "n_outputs", "formula"),
    [
        ("squared", 2, lambda z, y: (z - y) ** 2 / 2),
        ("logistic", 1, lambda z, y: np.logaddexp(0, z) - y * z),
        ("logistic", 3, lambda z, y: -y * log_softmax(z, axis=1)),
    ],
)
def test_each_loss_and_its_gradient_by_the_coefficients(loss, n_outputs, formula):
    problem, network, coefficients = mixed_network(loss, n_outputs)
    rows, parameters = problem.rows, network.parameters
    scores = reference.predict(network.system, rows.X) / 10
    sums = network.sweep(rows, parameters[None], coefficients[None], by_coefficient=True)
    expected = rows.weights @ formula(scores, rows.y).sum(axis=1)
    assert sums.loss[0] == pytest.approx(expected, rel=1e-12)
    assert problem.loss_of(scores) == pytest.approx(expected, rel=1e-12)
    places = np.arange(0, coefficients.size, 7)
    slopes = central_differences(lambda c: network.loss(rows, parameters, c), coefficients, places)
    np.testing.assert_allclose(sums.by_coefficient.ravel()[places], slopes, atol=1e-6)


@pytest.mark.parametrize(
    "methods",
    [
        {"plain": True},
        {},
        {"and_method": "min", "or_method": "max"},
        {"output_method": "sum"},
        {"loss": "logistic", "n_outputs": 3},
    ],
)
def test_the_gradient_by_every_shape_matches_finite_differences(methods):
    problem, network, coefficients = mixed_network(**methods)
    rows, parameters = problem.rows, network.parameters
    n_numeric = sum(len(given) for _, given in reference.FORMULAS.values())
    places = np.r_[:n_numeric, len(parameters) - 40 : len(parameters)]
    expected = central_differences(
        lambda p: network.loss(rows, p, coefficients), parameters, places
    )
    expected[n_numeric:] *= network.system.weights  # by their logarithms
    assert expected[:n_numeric].all()
    _, gradient = network.gradient(rows, parameters, coefficients)
    np.testing.assert_allclose(gradient[places], expected, rtol=1e-5, atol=1e-5)

    layers = network.layers(rows, parameters, coefficients, jacobian=True)
    summed = np.einsum("kpn,kn->p", layers.jacobian, layers.gradient)
    np.testing.assert_allclose(summed, gradient, atol=1e-9)


@pytest.mark.parametrize("n_rows", [20, 700])  # the dual form, and the primal
@pytest.mark.parametrize("penalty", [Penalty(0.3), Penalty(2.0, shared=0.1)])
def test_consequents_are_the_ridge_solution(n_rows, penalty):
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(n_rows, 2)), rng.normal(size=(n_rows, 2))
    prior = np.array([[1.0, 2, -1], [0, 0.5, 0]])
    problem = Problem.build(X, y, names="uv", outputs="ab", weights=rng.random(n_rows), scale=False)
    problem, system = grid(replace(problem, prior=prior[:, None]), 3, ["gaussian"] * 2)
    consequents = Consequents(problem, Network(problem, system))
    assert consequents.prefers_dual == (n_rows == 20)

    def by_least_squares(X, y, weights):
        fired = reference.strengths(system, X)
        columns = np.column_stack([np.ones(len(X)), X])
        own = np.einsum("nr,np->nrp", fired / fired.sum(axis=1, keepdims=True), columns)
        design = np.column_stack([own.reshape(len(X), -1), columns])
        ridge = np.diag(np.sqrt([penalty.departure] * 27 + [min(penalty.shared, 1e14)] * 3))
        root = np.sqrt(weights)[:, None]
        wanted = np.vstack([root * (y - columns @ prior.T), np.zeros((30, 2))])
        found = np.linalg.lstsq(np.vstack([root * design, ridge]), wanted)[0].T.reshape(2, 10, 3)
        return found[:, :9] + found[:, 9:] + prior[:, None]

    parameters = consequents.network.parameters
    solved = consequents.solve(parameters, penalty)
    np.testing.assert_allclose(solved, by_least_squares(*problem.rows), atol=1e-7)
    step = consequents.linearise(problem.folds, parameters, solved)
    others = problem.rows.take(slice(problem.fold_starts[1], None))
    first = problem.folds[0]
    expected = consequents.network.outputs(first, parameters, by_least_squares(*others))
    outputs = step.out_of_fold(penalty)
    np.testing.assert_allclose(outputs[: len(first.X)], expected, atol=1e-6)
    assert step.validated_loss(penalty) == pytest.approx(problem.loss_of(outputs))


def test_logistic_consequents_of_one_rule_are_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(4)
    X = rng.normal(size=(400, 3))
    y = 1.0 * (X @ [1, -2, 0] + rng.logistic(size=400) > 1)
    problem = Problem.build(X, y, names="uvw", outputs="p", loss="logistic", scale=False)
    problem = replace(problem, prior=0 * problem.prior)
    network = Network(problem, problem.skeleton({}, np.zeros((1, 3))))
    solved = Consequents(problem, network).solve(network.parameters, Penalty(1.0))
    rival = LogisticRegression(fit_intercept=False, tol=1e-10).fit(np.c_[np.ones(400), X], y)
    np.testing.assert_allclose(solved[0], rival.coef_, atol=1e-3)


@pytest.mark.parametrize("n_terms", [[3, 4, 3], [2, 5, 3]])  # split by input, and not
def test_the_dual_form_of_a_grid_agrees_with_the_primal(n_terms):
    rng = np.random.default_rng(5)
    X, y = rng.normal(size=(50, 3)), rng.normal(size=50)
    problem = Problem.build(X, y, names="uvw", outputs="y", weights=rng.random(50))
    problem = replace(problem, prior=np.array([[[1.0, 2, 0, -1]]]))
    problem, system = grid(problem, n_terms, ["triangle"] * 3)
    dual, primal = (Consequents(problem, Network(problem, system)) for _ in range(2))
    primal.prefers_dual = False
    assert dual.prefers_dual
    assert (SmallGrid.of(problem, dual.network, dual.prior) is None) == (5 in n_terms)
    for penalty in (Penalty(0.1, 1.0), Penalty(0.01)):
        found = [way.project(way.network.parameters, penalty, way.prior) for way in (dual, primal)]
        for mine, theirs in zip(*found, strict=True):  # coefficients, loss and gradient
            count = np.size(mine)  # the gradient may stop short of the rules' weights
            np.testing.assert_allclose(np.ravel(mine), np.ravel(theirs)[:count], atol=1e-9)
