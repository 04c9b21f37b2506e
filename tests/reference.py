"""Inference in plain NumPy, straight from the textbook, and systems to try it on."""

from functools import reduce

import numpy as np

from anfiskit.fuzzy import Category, Column, FuzzySystem, Input, LevelSet, Output, OutputTerm, Term


def _sigmoid(x, center, slope):
    return 1 / (1 + np.exp(-slope * (x - center)))


def _gaussian(x, center, width):
    return np.exp(-((x - center) ** 2) / (2 * width**2))


def _ramp(x, foot, top):
    return np.clip((x - foot) / (top - foot), 0, 1)


def _s_curve(x, foot, top):
    t = _ramp(x, foot, top)
    return np.where(t <= 0.5, 2 * t**2, 1 - 2 * (1 - t) ** 2)


# Each shape's formula, and parameters that suit an input from 0 to 10.
FORMULAS = {
    "triangle": (lambda x, a, b, c: np.minimum(_ramp(x, a, b), _ramp(x, c, b)), (1, 4, 9)),
    "trapezoid": (lambda x, a, b, c, d: np.minimum(_ramp(x, a, b), _ramp(x, d, c)), (1, 3, 5, 9)),
    "bell": (lambda x, c, a, b: 1 / (1 + (((x - c) / a) ** 2) ** b), (5, 2, 1.7)),
    "gaussian": (_gaussian, (4, 2)),
    "gaussian2": (
        lambda x, c1, s1, c2, s2: (
            np.where(x < c1, _gaussian(x, c1, s1), 1) * np.where(x > c2, _gaussian(x, c2, s2), 1)
        ),
        (4, 1, 6, 2),
    ),
    "sigmoid": (_sigmoid, (6, -1.5)),
    "sigmoid_difference": (
        lambda x, c1, a1, c2, a2: np.abs(_sigmoid(x, c1, a1) - _sigmoid(x, c2, a2)),
        (3, 1, 6, 2.5),
    ),
    "sigmoid_product": (
        lambda x, c1, a1, c2, a2: _sigmoid(x, c1, a1) * _sigmoid(x, c2, a2),
        (3, 2, 7, -1),
    ),
    "s_curve": (_s_curve, (2, 8)),
    "z_curve": (lambda x, a, b: 1 - _s_curve(x, a, b), (1, 7)),
    "pi_curve": (lambda x, a, b, c, d: _s_curve(x, a, b) * (1 - _s_curve(x, c, d)), (1, 4, 5, 9)),
    "ramp_up": (_ramp, (2, 7)),
    "ramp_down": (lambda x, a, b: _ramp(x, b, a), (3, 8)),
}
OPERATORS = {
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "probor": lambda a, b: a + b - a * b,
}


def strengths(system, X):
    """Firing strengths, (rows, rules), for a matrix in which a level is its index."""
    found = []
    for clauses, weight, uses_or in zip(
        system.antecedents, system.weights, system.uses_or, strict=True
    ):
        neutral = 0.0 if uses_or else 1.0
        grades = [np.full(len(X), neutral)]
        for variable, x, k in zip(system.inputs, X.T, clauses, strict=True):
            if k:
                grade = _membership(variable, variable.terms[abs(k) - 1], x)
                stored = variable.terms[abs(k) - 1].missing
                grade = np.where(np.isnan(x), np.nan if stored is None else stored, grade)
                grades.append(np.nan_to_num(grade if k > 0 else 1 - grade, nan=neutral))
        join = OPERATORS[system.or_method if uses_or else system.and_method]
        found.append(weight * reduce(join, grades))
    return np.transpose(found)


def predict(system, X):
    """Outputs before the link, (rows, outputs)."""
    fired, outputs = strengths(system, X), []
    for output, numbers in zip(system.outputs, system.consequents.T, strict=True):
        weights = fired[:, numbers > 0]
        said = np.transpose([_conclusion(system, output.terms[k - 1], X) for k in numbers if k])
        total = np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
        divisor = total if system.output_method == "average" else total / total
        outputs.append((weights * said).sum(axis=1) / divisor)
    return np.transpose(outputs)


def mamdani(system, X):
    """The same for outputs that are shapes, with rows by rules by samples all in memory."""
    fired, outputs = strengths(system, X), []
    for output, numbers in zip(system.outputs, system.consequents.T, strict=True):
        z, implied = np.linspace(*output.range, system.n_samples), []
        for strength, k in zip(fired.T[numbers != 0], numbers[numbers != 0], strict=True):
            term = output.terms[abs(k) - 1]
            grade = FORMULAS[term.shape][0](z, *term.parameters)
            imply = OPERATORS[system.implication]
            implied.append(imply(strength[:, None], grade if k > 0 else 1 - grade))
        mu = reduce((OPERATORS | {"sum": np.add})[system.aggregation], implied)
        tops = np.where(mu >= mu.max(axis=1, keepdims=True) * (1 - 1e-12), z, np.nan)
        answers = {
            "centroid": mu @ z / mu.sum(axis=1),
            "bisector": z[(mu.sum(axis=1) * (0.5 - 1e-12) <= mu.cumsum(axis=1).T).argmax(axis=0)],
            "mom": np.nanmean(tops, axis=1),
            "som": np.nanmin(tops, axis=1),
            "lom": np.nanmax(tops, axis=1),
        }
        outputs.append(answers[system.output_method])
    return np.transpose(outputs)


def _membership(variable, term, x):
    if isinstance(variable, Category):
        return 1.0 * np.isin(x, [variable.levels.index(level) for level in term.levels])
    if term.shape == "nowhere":
        return np.zeros(len(x))
    return FORMULAS[term.shape][0](_clipped(variable, x), *term.parameters)


def _clipped(variable, x):
    return np.clip(x, *variable.limits) if variable.limits else x


def _conclusion(system, term, X):
    total = np.full(len(X), term.intercept)
    for column, slope in zip(term.columns, term.slopes, strict=True):
        j = [variable.name for variable in system.inputs].index(column.input)
        variable, x = system.inputs[j], X[:, j]
        if column.missing:
            total += slope * np.isnan(x)
        elif column.level is None:
            total += slope * np.where(np.isnan(x), variable.missing, _clipped(variable, x))
        else:
            level = variable.levels.index(column.level)
            total += slope * np.where(np.isnan(x), variable.missing[level], x == level)
    return total


def mixed_system(seed, *, plain=False, n_outputs=2, **methods):
    """Random rules over every shape and a category, with NOT and OR unless `plain`."""
    rng = np.random.default_rng(seed)
    terms = [Term(name, name, parameters) for name, (_, parameters) in FORMULAS.items()]
    sets = (LevelSet("first", ("a",)), LevelSet("others", ("b", "c")))
    inputs = (
        Input("u", (0, 10), tuple(terms[:5]), missing=4.0, limits=(0.5, 9.5)),
        Input("v", (0, 10), tuple(terms[5:9]), missing=6.0),
        Input("w", (0, 10), tuple(terms[9:]), missing=5.0),
        Category("kind", ("a", "b", "c"), sets, missing=(0.5, 0.3, 0.2)),
    )
    n_rules, counts = 40, np.array([len(variable.terms) for variable in inputs])
    antecedents = rng.integers(0 if plain else -counts, counts + 1, (n_rules, 4))
    antecedents[:, 1] = np.where(antecedents.any(axis=1), antecedents[:, 1], 1)
    columns = (*map(Column, "uvw"), Column("kind", "b"), Column("v", missing=True))
    conclusions = [OutputTerm("flat", 2.0)] + [
        OutputTerm(f"line{k}", rng.normal(), columns, tuple(rng.normal(size=5))) for k in range(3)
    ]
    return FuzzySystem(
        inputs,
        tuple(Output(f"y{k}", (-9, 9), tuple(conclusions)) for k in range(n_outputs)),
        np.array(sorted(antecedents.tolist())),  # neighbours then share clauses, as on a grid
        rng.integers(1, 5, (n_rules, n_outputs)),
        weights=rng.uniform(0.2, 1, n_rules),
        uses_or=np.zeros(n_rules, bool) if plain else rng.random(n_rules) < 0.3,
        **methods,
    )


def mixed_rows(seed, count):
    """Rows for `mixed_system`, a tenth of whose values are missing."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.uniform(0, 10, (count, 3)), rng.integers(3, size=count)])
    return np.where(rng.random(X.shape) < 0.1, np.nan, X)


def with_levels(X):
    """The same rows as a user would give them."""
    kinds = [None if np.isnan(code) else "abc"[int(code)] for code in X[:, 3]]
    return {"u": X[:, 0], "v": X[:, 1], "w": X[:, 2], "kind": kinds}
