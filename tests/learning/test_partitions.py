import tracemalloc

import numpy as np
import pytest

from anfiskit import ANFISRegressor, InputError
from anfiskit.fuzzy import SHAPES
from anfiskit.learning.clusters import fuzzy_c_means, subtractive


def test_a_grid_starts_as_in_matlab():
    X = np.column_stack([np.linspace(49, 859, 30), np.arange(30) % 2])
    model = ANFISRegressor.matlab(membership="trapezoid", n_terms=[3, 2], max_iter=1)
    system = model.fit(X, X[:, 0]).system_
    # The first term that Hsu et al. (2023) print for this range.
    assert system.inputs[0].terms[0].parameters == pytest.approx((-234.5, -72.5, 170.5, 332.5))
    assert [term.name for term in system.inputs[0].terms] == ["low", "medium", "high"]
    assert system.antecedents.tolist() == [[1, 1], [1, 2], [2, 1], [2, 2], [3, 1], [3, 2]]


def test_a_huge_grid_is_refused_before_anything_is_allocated():
    X = np.random.default_rng(0).random((200, 12))
    assert ANFISRegressor().fit(X, X[:, 0]).system_.n_rules <= 16
    tracemalloc.start()
    with pytest.raises(InputError, match=r"4 terms on 12 inputs needs 16,777,216 rules.*fewer"):
        ANFISRegressor(partition="grid", n_terms=4).fit(X, X[:, 0])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6


def test_one_term_drops_an_input():
    X = np.random.default_rng(1).random((100, 2))
    model = ANFISRegressor(partition="grid", n_terms=[3, 1]).fit(X, X.sum(axis=1))
    assert model.system_.n_rules == 3
    assert np.ptp(model.predict([[0.5, 0.1], [0.5, 0.9]])) == 0


@pytest.mark.parametrize("membership", SHAPES)
@pytest.mark.parametrize("partition", ["grid", "kmeans"])
def test_every_shape_learns_and_leaves_no_gap(partition, membership):
    rng = np.random.default_rng(2)
    X = rng.uniform(-1, 1, (200, 2))
    y = np.sin(3 * X[:, 0]) + X[:, 1]
    size = {"n_terms": 3} if partition == "grid" else {"n_rules": 5}
    settings = size | {"membership": membership, "max_iter": 8}
    model = ANFISRegressor(partition=partition, **settings).fit(X, y)
    assert model.score(X, y) > 0.95  # a plane gets 0.7
    assert model.history_["train"][-1] < model.history_["train"][0]
    assert np.isfinite(model.predict(rng.uniform(-2.9, 2.9, (2000, 2)))).all()


@pytest.fixture
def blobs():
    centers = np.array([[0.0, 0.0], [0.0, 10.0], [10.0, 5.0]])
    return centers, centers.repeat(60, axis=0) + np.random.default_rng(3).normal(0, 0.4, (180, 2))


def test_subtractive_clustering_finds_each_blob_once(blobs):
    centers, points = blobs
    found = subtractive(points, np.ones(180), 0.5)
    assert len(found.centers) == 3
    assert np.linalg.norm(found.centers[:, None] - centers, axis=2).min(axis=0).max() < 0.3
    np.testing.assert_allclose(found.widths[0], 0.5 * np.ptp(points, axis=0) / np.sqrt(8))


def test_fuzzy_c_means_ends_at_its_fixed_point(blobs):
    centers, points = blobs
    found = fuzzy_c_means(points, np.ones(180), 3, np.random.default_rng(0))
    closeness = np.linalg.norm(found.centers[:, None] - points, axis=2) ** -2
    pull = (closeness / closeness.sum(axis=0)) ** 2
    np.testing.assert_allclose(found.centers, pull @ points / pull.sum(axis=1)[:, None], atol=1e-4)
    assert np.linalg.norm(found.centers[:, None] - centers, axis=2).min(axis=0).max() < 0.3


@pytest.mark.parametrize("partition", ["grid", "kmeans", "subtractive", "fcm"])
def test_every_partition_takes_categories_and_gaps(partition):
    rng = np.random.default_rng(4)
    x, side = rng.uniform(-1, 1, 300), rng.choice(["left", "right"], 300)
    y = np.where(side == "left", x, -x) + x**2
    X = np.array([x, side], dtype=object).T
    X[:3, 0], X[3:6, 1] = np.nan, None
    model = ANFISRegressor(partition=partition).fit(X, y)
    assert model.score(X[6:], y[6:]) > 0.95


@pytest.mark.parametrize("partition", ["grid", "kmeans", "grown"])
def test_a_missing_input_has_each_terms_mean_membership(partition):
    rng = np.random.default_rng(5)
    X = rng.exponential(size=(400, 2))
    y = np.sin(2 * X[:, 0]) + np.abs(X[:, 1] - 1)
    X[::9, 0] = np.nan  # the other input has no gaps to learn from
    system = ANFISRegressor(partition=partition, max_iter=8).fit(X, y).system_
    for variable, x in zip(system.inputs, X.T, strict=True):
        means = [np.nanmean(SHAPES[t.shape].membership(x, t.parameters)) for t in variable.terms]
        assert [term.missing for term in variable.terms] == pytest.approx(means, abs=0.006)


def test_a_grid_with_far_more_coefficients_than_rows_draws_a_warning():
    X = np.random.default_rng(6).random((10, 7))
    with pytest.warns(UserWarning, match="1,024 coefficients, but only 10 distinct rows"):
        ANFISRegressor(partition="grid", max_iter=1).fit(X, X[:, 0])
