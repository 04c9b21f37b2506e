"""Running the learner that an estimator's settings ask for, and choosing one for "auto"."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning
from anfiskit.estimators.settings import additive_options, fit_options, learns_additive
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning import Learned, Problem, learn
from anfiskit.learning.additive import AdditiveOptions, learn_additive
from anfiskit.learning.additive.learner import MOST_RULES
from anfiskit.learning.additive.sampling import as_rows, held_out_split
from anfiskit.model_selection.parallel import Progress
from anfiskit.notices import Notice, Option

# Grown rules are harder to read, so they must cut the error to this share.
_WORTH_GROWING = 0.8
# Trying them costs two fits and a compile. These signs call for it: an error under this share of
# the target's spread, or residuals that correlate this much with their nearest neighbours'.
_LITTLE_NOISE, _MOSTLY_UNLEARNED = 0.08, 0.45
# Under this share of the spread, a few rules have found the function, and only rounding is left.
_ROUNDING = 0.01
_LEAST_HELD_OUT = 20


def train(
    settings: Mapping[str, Any],
    X: Floats,
    y: Floats,
    data: Mapping[str, Any],
    progress: Progress | None,
) -> Learned:
    """Learn from rows. `data` has the keywords that `Problem.build` and `learn_additive` share."""
    if not learns_additive(settings):
        return _train_network(settings, X, y, data, progress)
    options = additive_options(settings, data, progress)
    additive = learn_additive(X, y, options, **data)
    is_free = settings["partition"] == "auto" and not options.monotone
    is_free &= options.max_clauses == AdditiveOptions.max_clauses and data["loss"] == "squared"
    if not (is_free and _falls_short(additive)):
        return additive
    grown = {**settings, "partition": "grown"}
    if (ratio := _held_out_ratio(grown, replace(options, watch=None), X, y, data)) > _WORTH_GROWING:
        return additive
    notice = Notice(
        "The rules were grown, with a formula in each, since that cut the held-out error by "
        "{cut:.0%}. For rules that add up, which are easier to read, give {option}.",
        kind="grown_rules",
        cut=1 - ratio,
        option=Option("partition", "additive"),
    )
    warnings.warn(notice, AnfisWarning, stacklevel=4)
    return _train_network(grown, X, y, data, progress)


def _falls_short(additive: Learned) -> bool:
    """Tell, at no cost, whether much of the additive rules' error is likely not to be noise."""
    null, *_, error = additive.history["train"]
    if additive.system.n_rules > 0.8 * MOST_RULES:
        return error < _LITTLE_NOISE * null or additive.unlearned > _MOSTLY_UNLEARNED
    return error > _ROUNDING * null and additive.unlearned > _MOSTLY_UNLEARNED


def _held_out_ratio(
    grown: Mapping[str, Any],
    options: AdditiveOptions,
    X: Floats,
    y: Floats,
    data: Mapping[str, Any],
) -> float:
    """Fit both kinds to the same rows. Return the grown rules' error over the additive rules'."""
    given = as_rows(X, y, data["weights"])
    split = held_out_split(given, data["groups"], data["time"], data["seed"], classes=False)
    if split is None or len(split[1].X) < _LEAST_HELD_OUT:
        return math.inf
    rows, held = split
    data = {**data, "weights": rows.weights, "groups": None, "time": None, "validation": None}
    rivals = (
        _train_network(grown, rows.X, rows.y, data, None),
        learn_additive(*rows[:2], options, **data),
    )
    errors = (rival.system.evaluator.scores(held.X, warn=False) - held.y for rival in rivals)
    of_grown, of_additive = (held.weights @ error**2 + 1e-300 for error in errors)
    return float(np.sqrt(of_grown / of_additive).mean())


def _train_network(
    settings: Mapping[str, Any],
    X: Floats,
    y: Floats,
    data: Mapping[str, Any],
    progress: Progress | None,
) -> Learned:
    options = fit_options(settings, progress)
    problem = Problem.build(
        X,
        y,
        **data,
        consequent=() if settings["order"] == 0 else None,
        penalty=None if settings["alpha"] == "auto" else float(settings["alpha"]),
        scale=settings["scale"] and not isinstance(options.partition, FuzzySystem),
        bounded=settings["extrapolate"] == "bounded",
    )
    return learn(problem, options)
