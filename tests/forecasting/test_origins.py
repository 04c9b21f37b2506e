import numpy as np
import pytest

from anfiskit.forecasting import Panel, Period
from anfiskit.forecasting.origins import choose_origins
from anfiskit.tables.series.panel import TooShortError


def choose(length=41, candidates=None, **options):
    panel = Panel(("a",), Period("step"), 0, np.ones((1, length)))
    options = dict.fromkeys(["origins", "start", "end", "step"]) | options
    return choose_origins(panel, 4, candidates, **options).tolist()


def test_the_default_is_the_later_half_as_far_as_every_horizon_has_an_outcome():
    assert choose() == list(range(20, 37))
    many = choose(1001)
    assert (len(many), many[0], many[-1]) == (30, 500, 996)


def test_a_count_is_spread_evenly():
    assert choose(origins=3) == [20, 28, 36]


def test_steps_go_forward_from_a_start_and_otherwise_back_from_the_last():
    assert choose(start=26, step=4) == [26, 30, 34, 38]
    assert choose(origins=4, step=7) == [15, 22, 29, 36]


def test_all_publications_are_used_that_have_an_outcome():
    assert choose(candidates=np.array([10, 39, 40, 41])) == [10, 39]


def test_a_short_series_uses_what_it_has_or_says_what_it_needs():
    assert choose(10) == [7, 8]
    with pytest.raises(TooShortError, match="at least 9"):
        choose(8)
