import numpy as np
import pytest
from reference import FORMULAS

from anfiskit.errors import InputError
from anfiskit.fuzzy import SHAPES, Term

X = np.linspace(-3, 13, 641)


def test_every_shape_has_a_reference():
    assert set(SHAPES) == set(FORMULAS)


@pytest.mark.parametrize("name", FORMULAS)
def test_membership_follows_the_textbook_formula(name):
    formula, parameters = FORMULAS[name]
    found = SHAPES[name].membership(X, parameters)
    np.testing.assert_allclose(found, formula(X, *parameters), rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("name", FORMULAS)
def test_a_rescaled_term_is_the_same_term(name):
    shape, (_, parameters) = SHAPES[name], FORMULAS[name]
    moved = shape.membership(32 + 1.8 * X, shape.rescaled(parameters, 32, 1.8))
    np.testing.assert_allclose(moved, shape.membership(X, parameters), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "parameters", "x", "expected"),
    [
        ("triangle", (0, 0, 4), [-0.1, 0, 1], [0, 1, 0.75]),
        ("triangle", (2, 2, 2), [1.9, 2, 2.1], [0, 1, 0]),
        ("trapezoid", (0, 1, 3, 3), [3, 3.1], [1, 0]),
        ("s_curve", (4, 2), [2.9, 3], [0, 1]),
        ("z_curve", (4, 2), [3, 3.1], [1, 0]),
        ("ramp_up", (2, 2), [1.9, 2], [0, 1]),
        ("ramp_down", (2, 2), [1.9, 2], [1, 0]),
        ("bell", (1, 2, 3), [1], [1]),
        ("bell", (1, 2, 0), [1], [0.5]),
        ("bell", (1, 2, -1), [1], [0]),
        ("gaussian", (0, -2), [2, np.nan], [np.exp(-0.5), np.nan]),
    ],
)
def test_edges_are_as_in_matlab(name, parameters, x, expected):
    np.testing.assert_allclose(SHAPES[name].membership(x, parameters), expected)


def test_a_far_tail_keeps_its_digits():
    found = SHAPES["sigmoid_difference"].membership([100.0], (0, 1, 1, 1))
    np.testing.assert_allclose(found, np.exp(-99) - np.exp(-100), rtol=1e-12)


@pytest.mark.parametrize(
    ("shape", "parameters", "fault"),
    [
        ("triangle", (3, 2, 5), "ascend"),
        ("gaussian", (1, 0), "width"),
        ("gaussian", (1,), "2 numbers"),
        ("bell", (1, 2, np.nan), "finite"),
        ("gausian", (1, 2), "did you mean gaussian"),
    ],
)
def test_an_invalid_term_is_refused(shape, parameters, fault):
    with pytest.raises(InputError, match=fault):
        Term("low", shape, parameters)
