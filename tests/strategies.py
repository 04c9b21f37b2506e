"""Random systems, and random damage to their files, for property tests."""

import re

import numpy as np
from hypothesis import strategies as st

from anfiskit.fuzzy import (
    SHAPES,
    Category,
    Column,
    FuzzySystem,
    Input,
    LevelSet,
    Output,
    OutputTerm,
    Term,
)

_KEYWORDS = ["not", "If", "missing", "nothing", "input", "use", "in", "inferred", "weight"]
_SPELLINGS = ["", "1", "a b", "a.b", "\\n", "SS", *"xX#\"'\n\u2028\u00df\u2212"]
AWKWARD_NAMES = st.text(max_size=4) | st.sampled_from(_KEYWORDS + _SPELLINGS)
ANY_NUMBER = st.floats(allow_nan=False, allow_infinity=False)


def _unique(names, least, most):
    return st.lists(names, min_size=least, max_size=most, unique=True)


def _numbers(draw, count):
    return tuple(draw(ANY_NUMBER) for _ in range(count))


def _span(draw):
    return tuple(sorted(_numbers(draw, 2)))


def _term(draw, name):
    shape = SHAPES[draw(st.sampled_from(list(SHAPES)))]
    numbers = sorted(number or 1.0 for number in _numbers(draw, len(shape.parameters)))
    return Term(name, shape.name, tuple(numbers))


def _input(draw, name, names, plain):
    words = draw(_unique(names, 0, 3))
    is_category, optional, limited, coded = (not plain and draw(st.booleans()) for _ in range(4))
    if is_category:
        levels = tuple(draw(_unique(names, 1, 3)))
        members = _unique(st.sampled_from(levels), 0, 3)
        sets = tuple(LevelSet(word, tuple(draw(members))) for word in words)
        frequencies = tuple(draw(st.floats(0, 1)) for _ in levels) if optional else None
        return Category(name, levels, sets, frequencies, (draw(names),) if coded else ())
    terms = tuple(_term(draw, word) for word in words)
    missing, limits = draw(ANY_NUMBER) if optional else None, _span(draw) if limited else None
    return Input(name, _span(draw), terms, missing, limits, _numbers(draw, 2 * coded))


def _output(draw, name, names, inputs, plain):
    choices = [Column(v.name, level) for v in inputs for level in getattr(v, "levels", [None])]
    if plain:
        columns = st.sampled_from([[], choices])
    else:
        choices += [Column(v.name, missing=True) for v in inputs]
        columns = st.lists(st.sampled_from(choices), max_size=3)
    terms = []
    for word in draw(_unique(names, 1, 2)):
        used = tuple(draw(columns))
        terms.append(OutputTerm(word, draw(ANY_NUMBER), used, _numbers(draw, len(used))))
    return Output(name, _span(draw), tuple(terms))


@st.composite
def systems(draw, names=AWKWARD_NAMES, plain=False):
    """Systems that use every field or, if plain, all that a .fis file can hold."""
    inputs = [_input(draw, name, names, plain) for name in draw(_unique(names, 1, 3))]
    outputs = [_output(draw, name, names, inputs, plain) for name in draw(_unique(names, 1, 2))]
    rules = range(draw(st.integers(1, 3)))
    return FuzzySystem(
        inputs,
        outputs,
        [[draw(st.integers(-len(v.terms), len(v.terms))) for v in inputs] for _ in rules],
        [[draw(st.integers(0, len(v.terms))) for v in outputs] for _ in rules],
        weights=[draw(st.just(1.0) | st.floats(0, 1)) for _ in rules],
        uses_or=[draw(st.booleans()) for _ in rules],
        inferred=[not plain and draw(st.booleans()) for _ in rules],
        and_method=draw(st.sampled_from(["product", "min"])),
        or_method=draw(st.sampled_from(["probor", "max"])),
        output_method=draw(st.sampled_from(["average", "sum"])),
        link="identity" if plain else draw(st.sampled_from(["identity", "logistic", "softmax"])),
        name=draw(names),
    )


_DEBRIS = ["", "0", "-1", "7", "0.5", "1e999", "9" * 30, "nan", "null", "true", "[]", "{}", '"x"']
_DEBRIS += [*"\n\"'()[]{},:=*-#%\\\0", "not", "\u00b2"]


def damaged(text, random):
    """Drop, repeat, swap or replace a few pieces of a file, or cut it short."""
    pieces = re.findall(random.choice([r'"\w*"|[\w.]+|\W', r".*\n?"]), text)
    for _ in range(random.randint(1, 2)):
        place = random.randrange(len(pieces))
        pieces[place] = random.choice(
            [random.choice(_DEBRIS), random.choice(pieces), pieces[place] * 2]
        )
    return "".join(pieces[: random.randrange(len(pieces))] if random.random() < 0.05 else pieces)


def modest_system(seed, *, categories=True, uses_or=True):
    """A system on small round numbers, whose terms often touch, leave gaps or overlap."""
    random = np.random.default_rng(seed)

    def term(name):
        shape = SHAPES[random.choice(list(SHAPES))]
        corners = np.sort(random.choice(9, len(shape.parameters), replace=False)).astype(float)
        soft = shape.start(float(random.integers(9)), 2.0)
        return Term(name, shape.name, tuple(corners.tolist()) if shape.bounded else soft)

    def category(name, levels):
        sets = (LevelSet(t, tuple(v for v in levels if random.random() < 0.5)) for t in "ab")
        return Category(name, levels, tuple(sets))

    inputs = [Input(name, (0.0, 8.0), (term("a"), term("b"))) for name in "xy"]
    if categories:
        inputs += [category("u", tuple("pqr")), category("v", ("3", "1", "7", "5"))]
        inputs += [category("w", ("no", "yes"))]
    columns = tuple(Column(v.name, level) for v in inputs for level in getattr(v, "levels", [None]))
    line = OutputTerm("line", 1.0, columns, tuple(random.normal(size=len(columns)).tolist()))
    outputs = [Output(name, (0.0, 1.0), (OutputTerm("flat", 0.5), line)) for name in "fg"]
    return FuzzySystem(
        inputs,
        outputs,
        random.choice([-2, -1, 0, 0, 1, 1, 2, 2], (4, len(inputs))),
        np.vstack([random.integers(3, size=(3, 2)), [1, 2]]),
        weights=random.choice([0.5, 1], 4),
        uses_or=(random.random(4) < 0.2) & uses_or & [True, True, True, False],
        and_method=str(random.choice(["product", "min"])),
        or_method=str(random.choice(["probor", "max"])),
        output_method=str(random.choice(["average", "sum"])),
    )


def lattice(system, step=0.5):
    """Every combination of levels and of evenly spaced values, as columns by name."""
    axes = [getattr(v, "levels", None) or np.arange(0, 8.01, step) for v in system.inputs]
    columns = np.meshgrid(*axes)
    return {v.name: column.ravel() for v, column in zip(system.inputs, columns, strict=True)}
