"""The membership shapes. Each is one function here, and everything else follows from it.

A shape's function takes x and four parameters, of which it may ignore some. It returns the
logarithm of the membership, then that logarithm's derivative by each parameter. Logarithms let a
rule of a hundred clauses, or a row far from every term, keep its rank where a product would be 0.
"""

import math

from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.compiling import step
from anfiskit.fuzzy.shape import EXPONENT, POSITION, STEEPNESS, WIDTH, Graded, Registry, Shape
from anfiskit.fuzzy.vector_math import exp, log, log_sigmoid

Edge = tuple[float, float, float]  # a log membership and its derivatives by two parameters

# A Gaussian has fallen to one half at this many widths from its centre.
HALF_HEIGHT = math.sqrt(2 * math.log(2))

SHAPES = Registry()


def shape_named(name: str) -> Shape:
    """Look a shape up, or refuse the name with a suggestion."""
    if name not in SHAPES and name not in SHAPES.unlisted:
        raise InputError(f"There is no shape called {name}: {suggest(name, SHAPES)}")
    return SHAPES[name]


@step
def _straight_rise(x: float, foot: float, top: float) -> Edge:
    if x >= top:
        return 0.0, 0.0, 0.0
    if x <= foot:
        return -math.inf, 0.0, 0.0
    steepness = 1.0 / (top - foot)
    return log((x - foot) * steepness), steepness - 1.0 / (x - foot), -steepness


@step
def _smooth_rise(x: float, foot: float, top: float) -> Edge:
    if x >= (top if foot < top else (foot + top) / 2):
        return 0.0, 0.0, 0.0
    if x <= foot or foot >= top:
        return -math.inf, 0.0, 0.0
    done = (x - foot) / (top - foot)
    nearest = done if done <= 0.5 else 1.0 - done
    grade = 2 * nearest * nearest if done <= 0.5 else 1.0 - 2 * nearest * nearest
    gradient = 4 * nearest / (grade * (top - foot)) if grade > 0 else 0.0
    return log(grade), gradient * (done - 1.0), -gradient * done


@step
def _gaussian_edge(x: float, center: float, width: float) -> Edge:
    inverse = 1.0 / width
    distance = (x - center) * inverse
    return -0.5 * distance * distance, distance * inverse, distance * distance * inverse


@step
def _sigmoid_edge(x: float, center: float, slope: float) -> Edge:
    log_grade, rest = log_sigmoid(slope * (x - center))
    return log_grade, -slope * rest, (x - center) * rest


@step
def _mirrored(rise: Edge) -> Edge:
    """Turn ``rise(-x, -foot, -top)`` into a falling edge by (top, foot)."""
    return rise[0], -rise[2], -rise[1]


@step
def _alone(edge: Edge) -> Graded:
    return edge[0], edge[1], edge[2], 0.0, 0.0


@step
def _both(left: Edge, right: Edge) -> Graded:
    return left[0] + right[0], left[1], left[2], right[1], right[2]


@step
def _nearer_side(x: float, a: float, b: float, c: float, d: float) -> Graded:
    """Grade a trapezoid by the one side that x can be on, which saves a logarithm."""
    rising, falling = 1.0 / (b - a) if a < b else 0.0, 1.0 / (d - c) if c < d else 0.0
    reach, steepness = x - a if x < b else d - x, rising if x < b else falling
    # Computed whether needed or not, which leaves the compiler only choices between numbers.
    log_grade, by_foot = log(reach * steepness), steepness - 1.0 / reach
    is_left, is_right = a < x < b, c < x < d
    return (
        log_grade if is_left or is_right else 0.0 if b <= x <= c else -math.inf,
        by_foot if is_left else 0.0,
        -rising if is_left else 0.0,
        falling if is_right else 0.0,
        -by_foot if is_right else 0.0,
    )


def _plateau(center: float, half: float) -> tuple[float, ...]:
    return center - 1.4 * half, center - 0.6 * half, center + 0.6 * half, center + 1.4 * half


def _two_gaussians(center: float, half: float) -> tuple[float, ...]:
    width = 0.4 * half / HALF_HEIGHT
    return center - 0.6 * half, width, center + 0.6 * half, width


_CORNERS = dict.fromkeys(["left_foot", "left_top", "right_top", "right_foot"], POSITION)
_TWO_SIGMOIDS = {
    "left_center": POSITION,
    "left_slope": STEEPNESS,
    "right_center": POSITION,
    "right_slope": STEEPNESS,
}


@SHAPES.add(
    "trimf",
    {"left_foot": POSITION, "top": POSITION, "right_foot": POSITION},
    start=lambda center, half: (center - 2 * half, center, center + 2 * half),
    ordered=True,
    bounded=True,
)
def triangle(x: float, left: float, top: float, right: float, _: float) -> Graded:
    """Rise in a straight line to one point, and fall again."""
    graded = _nearer_side(x, left, top, top, right)
    return graded[0], graded[1], graded[2] + graded[3], graded[4], 0.0


@SHAPES.add("trapmf", _CORNERS, start=_plateau, ordered=True, bounded=True)
def trapezoid(x: float, a: float, b: float, c: float, d: float) -> Graded:
    """Rise in a straight line from a to b, and fall from c to d."""
    return _nearer_side(x, a, b, c, d)


@SHAPES.add(
    "gbellmf",
    {"center": POSITION, "width": WIDTH, "slope": EXPONENT},
    matlab_order=(1, 2, 0),
    start=lambda center, half: (center, half, 2.0),
)
def bell(x: float, center: float, width: float, slope: float, _: float) -> Graded:
    """Follow 1 / (1 + |(x - center) / width| ** (2 slope))."""
    offset = x - center
    # A finite stand-in for ln 0, so that a slope of 0 still gives one half at the centre.
    log_distance = log(abs(offset * (1.0 / width))) if offset != 0 else -1e300
    log_grade, rest = log_sigmoid(-2 * slope * log_distance)
    if offset == 0:
        return log_grade, 0.0, 0.0, 0.0, 0.0
    pull = 2 * slope * rest
    return log_grade, pull / offset, pull * (1.0 / width), -2 * rest * log_distance, 0.0


@SHAPES.add(
    "gaussmf",
    {"center": POSITION, "width": WIDTH},
    matlab_order=(1, 0),
    start=lambda center, half: (center, half / HALF_HEIGHT),
)
def gaussian(x: float, center: float, width: float, _: float, __: float) -> Graded:
    """Follow exp(-((x - center) / width)**2 / 2)."""
    return _alone(_gaussian_edge(x, center, width))


@SHAPES.add(
    "gauss2mf",
    {"left_top": POSITION, "left_width": WIDTH, "right_top": POSITION, "right_width": WIDTH},
    matlab_order=(1, 0, 3, 2),
    start=_two_gaussians,
)
def gaussian2(x: float, left: float, left_width: float, right: float, right_width: float) -> Graded:
    """Rise as half a Gaussian, stay at one, and fall as half of another."""
    rise = _gaussian_edge(x if x < left else left, left, left_width)
    return _both(rise, _gaussian_edge(x if x > right else right, right, right_width))


@SHAPES.add(
    "sigmf",
    {"center": POSITION, "slope": STEEPNESS},
    matlab_order=(1, 0),
    start=lambda center, half: (center - half, 2 / half),
    family=("sigmoid", "sigmoid_product", "sigmoid"),
)
def sigmoid(x: float, center: float, slope: float, _: float, __: float) -> Graded:
    """Follow 1 / (1 + exp(-slope (x - center))), which falls if the slope is negative."""
    return _alone(_sigmoid_edge(x, center, slope))


@SHAPES.add(
    "dsigmf",
    _TWO_SIGMOIDS,
    matlab_order=(1, 0, 3, 2),
    start=lambda center, half: (center - half, 5 / half, center + half, 5 / half),
)
def sigmoid_difference(x: float, c1: float, a1: float, c2: float, a2: float) -> Graded:
    """Follow the absolute difference of two sigmoids."""
    z1, z2 = a1 * (x - c1), a2 * (x - c2)
    sign = 1.0 if z1 >= z2 else -1.0
    # s(z1) - s(z2) = s(z1) s(-z2) (1 - exp(z2 - z1)), which does not cancel in the tails.
    log_first, rest_first = log_sigmoid(sign * z1)
    log_second, rest_second = log_sigmoid(-sign * z2)
    ratio = exp(-abs(z1 - z2))
    shared = ratio / (1.0 - ratio) if ratio < 1 else 0.0
    by_z1, by_z2 = sign * (rest_first + shared), -sign * (rest_second + shared)
    log_grade = log_first + log_second + log(1.0 - ratio)
    return log_grade, -a1 * by_z1, (x - c1) * by_z1, -a2 * by_z2, (x - c2) * by_z2


@SHAPES.add(
    "psigmf",
    _TWO_SIGMOIDS,
    matlab_order=(1, 0, 3, 2),
    start=lambda center, half: (center - half, 5 / half, center + half, -5 / half),
)
def sigmoid_product(x: float, c1: float, a1: float, c2: float, a2: float) -> Graded:
    """Follow the product of two sigmoids."""
    return _both(_sigmoid_edge(x, c1, a1), _sigmoid_edge(x, c2, a2))


@SHAPES.add(
    "smf",
    {"foot": POSITION, "top": POSITION},
    start=lambda center, half: _plateau(center, half)[:2],
    family=("z_curve", "pi_curve", "s_curve"),
    bounded=True,
)
def s_curve(x: float, foot: float, top: float, _: float, __: float) -> Graded:
    """Rise along two parabolas. If the foot is not before the top, step up between them."""
    return _alone(_smooth_rise(x, foot, top))


@SHAPES.add(
    "zmf",
    {"top": POSITION, "foot": POSITION},
    start=lambda center, half: _plateau(center, half)[2:],
    family=("z_curve", "pi_curve", "s_curve"),
    bounded=True,
)
def z_curve(x: float, top: float, foot: float, _: float, __: float) -> Graded:
    """Fall along two parabolas. If the top is not before the foot, step down between them."""
    return _alone(_mirrored(_smooth_rise(-x, -foot, -top)))


@SHAPES.add("pimf", _CORNERS, start=_plateau, bounded=True)
def pi_curve(x: float, a: float, b: float, c: float, d: float) -> Graded:
    """Rise as an S curve from a to b, and fall as a Z curve from c to d."""
    return _both(_smooth_rise(x, a, b), _mirrored(_smooth_rise(-x, -d, -c)))


@SHAPES.add(
    "linsmf",
    {"foot": POSITION, "top": POSITION},
    start=lambda center, half: (center - 2 * half, center),
    family=("ramp_down", "triangle", "ramp_up"),
    ordered=True,
    bounded=True,
)
def ramp_up(x: float, foot: float, top: float, _: float, __: float) -> Graded:
    """Rise in a straight line, and stay at one."""
    return _alone(_straight_rise(x, foot, top))


@SHAPES.add(
    "linzmf",
    {"top": POSITION, "foot": POSITION},
    start=lambda center, half: (center, center + 2 * half),
    family=("ramp_down", "triangle", "ramp_up"),
    ordered=True,
    bounded=True,
)
def ramp_down(x: float, top: float, foot: float, _: float, __: float) -> Graded:
    """Fall in a straight line from one. A vertical ramp is 0 on its edge, as in MATLAB."""
    if x >= foot:
        return -math.inf, 0.0, 0.0, 0.0, 0.0
    return _alone(_mirrored(_straight_rise(-x, -foot, -top)))


@SHAPES.add("", {}, start=lambda center, half: (), bounded=True)
def nowhere(x: float, _: float, __: float, ___: float, ____: float) -> Graded:
    """Hold for no value. It is the shape of the term in "x is missing"."""
    return -math.inf, 0.0, 0.0, 0.0, 0.0
