"""Clustered partitions: one rule for each cluster, with a term of its own on each input."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import Category, FuzzySystem, LevelSet, Term
from anfiskit.fuzzy.shapes import HALF_HEIGHT
from anfiskit.learning.limits import require_room
from anfiskit.learning.problem import Problem
from anfiskit.learning.rows import Rows
from anfiskit.learning.terms import FIRST, INNER, LAST, level_set, new_term
from anfiskit.notices import Notice, Option

# Clusters are found on a sample: subtractive clustering takes time quadratic in it.
_SAMPLE = 4_000
# Chiu's constants, as in MATLAB's subclust.
_SQUASH, _ACCEPT, _REJECT = 1.25, 0.5, 0.15
_FCM_ITERATIONS, _FCM_SETTLED = 100, 1e-5
# No term is narrower than this share of its input's range.
_NARROWEST = 0.01


class Clusters(NamedTuple):
    """Centres and Gaussian widths, shaped (clusters, coordinates), and each row's cluster."""

    centers: Floats
    widths: Floats
    labels: np.ndarray


def clustered(
    problem: Problem, method: str, *, n_rules: int, radius: float, shapes: Sequence[str]
) -> FuzzySystem:
    """Place rules by "kmeans", "fcm" or "subtractive". The last two cluster the targets too."""
    rows = problem.sample(_SAMPLE).rows
    points, firsts = _coordinates(problem, rows)
    if not problem.premise or n_rules == 1:
        return problem.one_rule()
    rng = np.random.default_rng(problem.seed)
    if method == "kmeans":
        found = k_means(points, n_rules, rng)
    elif method == "fcm":
        found = fuzzy_c_means(np.column_stack([points, rows.y]), rows.weights, n_rules, rng)
    else:
        found = subtractive(np.column_stack([points, rows.y]), rows.weights, radius, n_rules)
    way_out = "Use fewer rules." if n_rules else Notice("Use a larger {r}.", r=Option("radius"))
    n_rules = len(found.centers)
    require_room("Clustering", n_rules, 1 + len(problem.columns), len(problem.rows.X), way_out)

    antecedents = np.zeros((n_rules, len(problem.inputs)), np.int64)
    terms: dict[int, list[Term] | list[LevelSet]] = {}
    for j, first in zip(problem.premise, firsts, strict=True):
        variable = problem.inputs[j]
        if isinstance(variable, Category):
            terms[j], antecedents[:, j] = _level_sets(variable, rows.X[:, j], found)
            continue
        centers = found.centers[:, first]
        halves = HALF_HEIGHT * found.widths[:, first].clip(_NARROWEST * np.ptp(variable.range))
        places = np.full(n_rules, INNER)
        places[centers.argmin()], places[centers.argmax()] = FIRST, LAST
        described = zip(centers.tolist(), halves.tolist(), places.tolist(), strict=True)
        terms[j] = [new_term(str(r), shapes[j], *at, variable) for r, at in enumerate(described)]
        antecedents[:, j] = range(1, n_rules + 1)
    return problem.skeleton(terms, antecedents)


def k_means(points: Floats, count: int, rng: np.random.Generator) -> Clusters:
    """Cluster by k-means, with one width for each coordinate.

    Widths grow with the root of the dimension, so that rules still overlap on a wide table
    (Cui, Wu and Xu 2021).
    """
    from scipy.cluster.vq import kmeans2

    count = min(count, len(np.unique(points, axis=0)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centers, labels = kmeans2(points, count, minit="++", seed=rng)
    scatter = np.mean((points - centers[labels]) ** 2, axis=0)
    variance = (scatter + points.var(axis=0) / count) / 2 * np.sqrt(points.shape[1])
    return Clusters(centers, np.tile(np.sqrt(variance), (count, 1)), labels)


def fuzzy_c_means(
    points: Floats, weights: Floats, count: int, rng: np.random.Generator
) -> Clusters:
    """Cluster by fuzzy c-means with exponent 2, and set the widths as MATLAB's genfis3 does."""
    from scipy.spatial.distance import cdist

    grades = rng.dirichlet(np.ones(min(count, len(points))), len(points)).T
    previous = np.inf
    for _ in range(_FCM_ITERATIONS):
        pull = grades**2 * weights
        centers = pull @ points / pull.sum(axis=1, keepdims=True)
        squares = cdist(centers, points, "sqeuclidean").clip(1e-100)
        objective = np.sum(pull * squares)
        grades = 1 / squares / np.sum(1 / squares, axis=0)
        if abs(previous - objective) < _FCM_SETTLED:
            break
        previous = objective
    reach = np.where(grades < 1, weights / np.sqrt(-2 * np.log(grades.clip(max=1 - 1e-16))), 0)
    widths = [share @ np.abs(points - c) for share, c in zip(reach, centers, strict=True)]
    return Clusters(centers, np.array(widths) / weights.sum(), grades.argmax(axis=0))


def subtractive(points: Floats, weights: Floats, radius: float, count: int = 0) -> Clusters:
    """Take the densest row as a centre, discount its neighbours, and repeat (Chiu 1994).

    A `count` replaces Chiu's rule for stopping. Once no density is left, the farthest row is next.
    """
    from scipy.spatial.distance import cdist

    spans = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    scaled = (points - points.min(axis=0)) / (spans * radius)
    parts = np.array_split(scaled, 1 + len(scaled) // 256)
    potential = np.concatenate(
        [np.exp(-4 * cdist(p, scaled, "sqeuclidean")) @ weights for p in parts]
    )
    first = potential.max()
    chosen: list[int] = []
    nearest, labels = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    while len(chosen) < (count or len(points)) and nearest.any():
        best = int((potential if potential.any() else nearest).argmax())
        share = 1.0 if count else potential[best] / first
        if share <= _REJECT:
            break
        if share <= _ACCEPT and share + np.sqrt(nearest[best]) < 1:
            potential[best] = 0
            continue
        squares = np.sum((scaled - scaled[best]) ** 2, axis=1)
        potential = (potential - potential[best] * np.exp(-4 * squares / _SQUASH**2)).clip(0)
        labels[squares < nearest], nearest = len(chosen), np.minimum(nearest, squares)
        chosen.append(best)
    return Clusters(points[chosen], np.tile(radius * spans / np.sqrt(8), (len(chosen), 1)), labels)


def _coordinates(problem: Problem, rows: Rows) -> tuple[Floats, list[int]]:
    """Return the premise inputs with gaps filled and levels as indicators, and each one's start."""
    parts, firsts = [np.empty((len(rows.X), 0))], []
    for j in problem.premise:
        variable, values = problem.inputs[j], rows.X[:, j : j + 1]
        known = values == range(len(variable.levels)) if isinstance(variable, Category) else values
        firsts.append(sum(part.shape[1] for part in parts))
        parts.append(np.where(np.isnan(values), np.array(variable.missing), known))
    return np.column_stack(parts), firsts


def _level_sets(
    category: Category, codes: Floats, found: Clusters
) -> tuple[list[LevelSet], list[int]]:
    """Give each rule the levels that its cluster holds, or no clause if it holds them all."""
    numbers: dict[tuple[str, ...], int] = {}
    clauses = []
    for r in range(len(found.centers)):
        held = np.isin(range(len(category.levels)), codes[found.labels == r])
        levels = tuple(category.levels[index] for index in np.flatnonzero(held))
        clauses.append(
            0 if held.all() or not levels else numbers.setdefault(levels, len(numbers) + 1)
        )
    return [level_set(levels) for levels in numbers], clauses
