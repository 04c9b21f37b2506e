"""Weights, groups, time and held-out rows each have the effect that `fit` promises."""

import numpy as np
import pytest

from anfiskit import ANFISClassifier, ANFISRegressor

RNG = np.random.default_rng(0)
X = RNG.random((60, 2))
Y = np.sin(5 * X[:, 0]) * X[:, 1] + RNG.normal(0, 0.2, len(X))


@pytest.mark.parametrize("tunes", [False, True])
def test_a_weight_is_a_count_of_repeats(tunes):
    model = ANFISRegressor(partition="grid", max_iter=4)
    if tunes:
        model.set_params(partition=model.fit(X, -Y).system_)
    counts = np.arange(len(X)) % 4
    weighted = model.fit(X, Y, counts).predict(X)
    repeated = model.fit(X.repeat(counts, axis=0), Y.repeat(counts)).predict(X)
    np.testing.assert_allclose(weighted, repeated, atol=1e-9)


def test_class_weights_multiply_sample_weights():
    labels, weights = Y > 0, 1 + np.arange(len(X)) % 3
    both = ANFISClassifier(n_rules=1, class_weight={True: 2}).fit(X, labels, weights)
    by_hand = ANFISClassifier(n_rules=1).fit(X, labels, weights * (1 + labels))
    assert both.system_ == by_hand.system_


@pytest.mark.parametrize("argument", ["groups", "time"])
def test_near_copies_of_a_row_do_not_vouch_for_it(argument):
    rng, visits = np.random.default_rng(1), np.arange(15).repeat(6)
    rows = rng.random((15, 20))[visits] + rng.normal(0, 1e-3, (len(visits), 20))
    noise = rng.normal(size=15)[visits]
    model = ANFISRegressor(partition="grid", n_terms=1).fit(rows, noise, **{argument: visits})
    assert np.ptp(model.predict_interval(rows[:1])) > 2 * noise.std()


def test_the_best_validated_system_is_kept():
    model = ANFISRegressor.matlab(n_terms=3, max_iter=30)
    errors = model.fit(X[:40], Y[:40], validation_data=(X[40:], Y[40:])).history_
    assert errors["validation"].argmin() != errors["train"].argmin()
    kept = np.sqrt(np.mean((model.predict(X[40:]) - Y[40:]) ** 2))
    assert kept == pytest.approx(errors["validation"].min())


def test_rows_held_out_for_early_stopping_still_shape_the_consequents():
    settings = {"alpha": 1e-6, "max_iter": 3, "early_stopping": True}
    model = ANFISRegressor(partition="grid", **settings).fit(X, Y)
    # Least squares leaves each rule's errors a mean of 0, on the rows that it was given.
    np.testing.assert_allclose((model.predict(X) - Y) @ model.system_.strengths(X), 0, atol=1e-3)


def test_an_informative_gap_gets_its_own_slope_in_the_users_units():
    absent = np.arange(len(X)) % 3 == 0
    rows, target = np.where(absent, np.nan, 100 * X[:, 0])[:, None], np.where(absent, 9, X[:, 0])
    model = ANFISRegressor(partition="grid", n_terms=1).fit(rows, target)
    np.testing.assert_allclose(model.predict(rows), target, atol=1e-3)


def test_a_heap_of_identical_rows_is_learned():
    closed = np.arange(len(X)) % 3 == 0
    rows, target = np.where(closed, np.nan, X[:, 0])[:, None], np.where(closed, 9, Y)
    assert ANFISRegressor().fit(rows, target).score(rows, target) > 0.95
