import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from anfiskit.errors import InputError
from anfiskit.model_selection.splits import even_sample, make_folds

ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 7), st.integers(0, 9)), min_size=2)


def test_stratified_folds_test_each_row_once_and_share_out_a_rare_class():
    y = np.repeat([0, 1], [90, 10])
    folds = make_folds(y, stratify=True)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(100))
    assert [(len(test), y[test].sum()) for _, test in folds] == [(20, 2)] * 5
    assert folds.description == "5 stratified folds"


def test_grouped_folds_are_stratified_too():
    groups = np.repeat(np.arange(50), 3)
    y = groups < 5
    assert [y[test].sum() for _, test in make_folds(y, stratify=True, groups=groups)] == [3] * 5


@given(ROWS, st.booleans(), st.booleans(), st.integers(0, 2))
def test_no_group_is_on_both_sides_and_no_future_trains(rows, by_group, by_time, gap):
    y, groups, time = np.transpose(rows)
    try:
        folds = make_folds(
            y,
            stratify=True,
            groups=groups if by_group else None,
            time=time if by_time else None,
            gap=gap,
        )
    except InputError:
        assume(False)
    for train, test in folds:
        assert len(set(y[train])) == 2
        assert not set(train) & set(test)
        assert not (by_group and set(groups[train]) & set(groups[test]))
        assert not by_time or time[train].max() + gap < time[test].min()


def test_places_that_report_all_the_time_can_be_split_by_both():
    places, days = np.divmod(np.arange(200), 20)
    folds = make_folds(days, stratify=False, groups=places, time=days)
    assert [len(set(places[test])) for _, test in folds] == [2] * 5


def test_there_are_fewer_folds_when_groups_run_out_and_none_for_one_group():
    assert len(make_folds(range(6), stratify=False, groups=list("aabbcc"))) == 3
    with pytest.raises(InputError, match="too few groups"):
        make_folds(range(6), stratify=False, groups=["a"] * 6)


def test_any_splitter_is_followed():
    folds = make_folds(range(4), stratify=False, cv=KFold(2))
    assert [test.tolist() for _, test in folds] == [[0, 1], [2, 3]]


def test_a_sample_keeps_the_proportions_and_every_class():
    strata = np.repeat([0, 1, 2], [700, 1, 299])
    picked = even_sample(strata, 10)
    assert np.bincount(strata[picked]).tolist() == [7, 1, 3]
    assert np.array_equal(picked, even_sample(strata, 10))


def test_folds_do_not_undo_a_users_own_shuffle_of_sorted_rows():
    y = np.random.RandomState(0).permutation(100)  # as DataFrame.sample(random_state=0) does
    assert all(np.ptp(y[test]) > 50 for _, test in make_folds(y, stratify=False))
