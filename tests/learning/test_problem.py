import numpy as np
import pytest

from anfiskit.fuzzy import Column
from anfiskit.learning import Problem


def build(X, y, **options):
    return Problem.build(X, y, names="uvw"[: X.shape[1]], outputs=["y"], **options)


def fold_of_each_row(problem, y):
    folds = {value: f for f, fold in enumerate(problem.folds) for value in fold.y[:, 0]}
    return np.array([folds[value] for value in y])


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, 3)), rng.normal(size=200)


def test_rows_are_the_same_in_any_order_and_any_units(table):
    X, y = table
    X[:5] = X[5] + 1e-11 * np.arange(5)[:, None]  # too alike for the hash to tell apart
    y[:5] = y[5]
    shuffled = np.random.default_rng(1).permutation(200)
    other = build(X[shuffled] * [1e-3, 1.8, 1e6] + [0, 32, 0], y[shuffled] * 7 - 2)
    for mine, theirs in zip(build(X, y).rows, other.rows, strict=True):
        np.testing.assert_array_equal(mine, theirs)


def test_a_weight_is_the_same_as_repeating_a_row(table):
    X, y = table
    X[::7, 0] = np.nan
    counts = np.arange(200) % 4
    weighted = build(X, y, weights=1.0 * counts)
    repeated = build(X.repeat(counts, axis=0), y.repeat(counts))
    for mine, theirs in zip(weighted.rows, repeated.rows, strict=True):
        np.testing.assert_array_equal(mine, theirs)
    assert len(weighted.rows.X) == 150  # so no copy is validated on its twin


def test_each_row_keeps_its_target(table):
    (X, y), rows = table, build(*table, scale=False).rows
    np.testing.assert_array_equal(rows.X[rows.y[:, 0].argsort()], X[y.argsort()])


def test_a_group_stays_in_one_fold(table):
    groups = np.array([f"patient {i % 23}" for i in range(200)], dtype=object)
    folds = fold_of_each_row(build(*table, groups=groups, scale=False), table[1])
    assert len(set(folds)) == 5
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))


def test_folds_follow_time_and_the_latest_is_held_out(table):
    time = np.random.default_rng(2).integers(50, size=200)
    problem = build(*table, time=time, scale=False)
    folds = fold_of_each_row(problem, table[1])
    assert all(time[folds == f].max() < time[folds == f + 1].min() for f in range(4))
    np.testing.assert_array_equal(problem.holding_out().validation.y, problem.folds[-1].y)


def test_every_fold_gets_the_cases_and_the_controls_of_a_common_pattern():
    rng = np.random.default_rng(3)
    X = rng.integers(2, size=(20_000, 2)).astype(float)
    y = 1.0 * (rng.random(20_000) < 0.2 + 0.5 * X[:, 0])
    problem = build(X, y, loss="logistic")
    assert len(problem.rows.X) == 40
    assert problem.rows.weights.sum() == 20_000
    for fold in problem.folds:
        assert np.average(fold.y[:, 0], weights=fold.weights) == pytest.approx(0.45, abs=0.03)


def test_being_missing_gets_a_column_only_where_it_tells_something(table):
    X, y = table
    X[y > 1, 0] = X[::4, 1] = np.nan
    flags = [column for column in build(X, y).columns if column.missing]
    assert flags == [Column("u", missing=True)]


def test_copies_and_weights_add_no_observations_but_real_repeats_do(table):
    X, y = table
    assert build(X, y, weights=np.full(200, 50.0)).n_observed == pytest.approx(200)
    assert build(1.0 * (X > 0), 1.0 * (y > 0)).n_observed == pytest.approx(200)


def test_one_row_with_a_gap_earns_no_column(table):
    X, y = table
    X[0, 0], y[0] = np.nan, 4.0
    assert not any(column.missing for column in build(X, y).columns)


def test_rows_come_in_the_same_order_whatever_that_of_the_columns(table):
    X, y = table
    np.testing.assert_array_equal(build(X, y).rows.y, build(X[:, [2, 0, 1]], y).rows.y)
