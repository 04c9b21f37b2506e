"""Running the learner that an estimator's settings ask for, and choosing one for "auto"."""

import math
import sys
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning, InputError
from anfiskit.estimators.columns import position
from anfiskit.estimators.settings import DEFAULTS, Settings
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning import FitOptions, Learned, Problem, learn
from anfiskit.learning.additive import AdditiveOptions, learn_additive
from anfiskit.learning.additive.learner import MOST_RULES
from anfiskit.learning.additive.sampling import as_rows, held_out_split
from anfiskit.learning.training import Watcher
from anfiskit.model_selection.parallel import Progress
from anfiskit.notices import Notice, Option

# The keywords that `Problem.build` and `learn_additive` share.
Data = Mapping[str, Any]

# Settings that additive rules have no use for.
_NOT_ADDITIVE = (
    "n_terms",
    "membership",
    "solver",
    "max_iter",
    "alpha",
    "scale",
    "extrapolate",
    "tol",
)
_FIT_OPTIONS = [field.name for field in fields(FitOptions) if field.name in DEFAULTS]
# Grown rules are harder to read, so they must cut the error to this share.
_WORTH_GROWING = 0.8
# Trying them costs two fits and a compile. These signs call for it: an error under this share of
# the target's spread, or residuals that correlate this much with their nearest neighbours'.
_LITTLE_NOISE, _MOSTLY_UNLEARNED = 0.08, 0.45
# Under this share of the spread, a few rules have found the function, and only rounding is left.
_ROUNDING = 0.01
_LEAST_HELD_OUT = 20


def train(
    settings: Settings,
    partition: str | FuzzySystem,
    X: Floats,
    y: Floats,
    data: Data,
    progress: Progress | None,
) -> Learned:
    """Learn from rows. The `partition` is that of the settings, made ready for these columns."""
    watch = _watcher(progress, settings.verbose)
    if not _learns_additive(settings):
        return _train_network(settings, partition, X, y, data, watch)
    options = AdditiveOptions(
        most_rules=None if settings.n_rules == "auto" else settings.n_rules - 1,
        max_clauses=settings.max_clauses,
        monotone=_monotone(settings, data),
        early_stopping=None if settings.early_stopping == "auto" else settings.early_stopping,
    )
    additive = learn_additive(X, y, replace(options, watch=watch), **data)
    is_free = partition == "auto" and not options.monotone and data["loss"] == "squared"
    if not (is_free and options.max_clauses == DEFAULTS["max_clauses"] and _falls_short(additive)):
        return additive
    if (ratio := _held_out_ratio(settings, options, X, y, data)) > _WORTH_GROWING:
        return additive
    notice = Notice(
        "The rules were grown, with a formula in each, since that cut the held-out error by "
        "{cut:.0%}. For rules that add up, which are easier to read, give {option}.",
        kind="grown_rules",
        cut=1 - ratio,
        option=Option("partition", "additive"),
    )
    warnings.warn(notice, AnfisWarning, stacklevel=4)
    return _train_network(settings, "grown", X, y, data, watch)


def _learns_additive(settings: Settings) -> bool:
    """Tell whether the settings ask for additive rules, or leave them as the first choice."""
    others = ["partition"]  # the settings that ask for other rules
    if settings.partition in ("auto", "additive"):
        values = {name: getattr(settings, name) for name in _NOT_ADDITIVE}
        others = [name for name, v in values.items() if not np.array_equal(v, DEFAULTS[name])]
        others += ["order"] * (settings.order == 1)
    if settings.partition == "additive":
        template = "{option} was ignored: additive rules have no use for it."
        for name in others:
            warnings.warn(Notice(template, option=Option(name)), AnfisWarning, stacklevel=5)
        return True
    others += ["n_rules"] * (settings.n_rules == 1)  # the one rule of a linear model
    if others and settings.monotone:
        raise InputError(
            "Only additive rules can be kept monotone, and {option} asks for others. Leave it out.",
            option=Option(others[0]),
        )
    return not others


def _monotone(settings: Settings, data: Data) -> dict[int, int]:
    """Return the direction of each monotone input, by its position."""
    given = (settings.monotone or {}).items()
    signs = {position(key, data["names"], "monotone"): int(sign) for key, sign in given}
    if categories := [j for j in data["levels"] if signs.get(j)]:
        raise InputError(
            "{column} holds levels, not amounts, so it can be neither rising nor falling.",
            column=data["names"][categories[0]],
        )
    if any(signs.values()) and data["loss"] == "logistic" and len(data["outputs"]) > 1:
        raise InputError(
            "A rising or falling input needs a number or two classes as the target: "
            "the chances of three or more classes cannot all move one way."
        )
    return signs


def _falls_short(additive: Learned) -> bool:
    """Tell, at no cost, whether much of the additive rules' error is likely not to be noise."""
    null, *_, error = additive.history["train"]
    if additive.system.n_rules > 0.8 * MOST_RULES:
        return error < _LITTLE_NOISE * null or additive.unlearned > _MOSTLY_UNLEARNED
    return error > _ROUNDING * null and additive.unlearned > _MOSTLY_UNLEARNED


def _held_out_ratio(
    settings: Settings, options: AdditiveOptions, X: Floats, y: Floats, data: Data
) -> float:
    """Fit both kinds to the same rows. Return the grown rules' error over the additive rules'."""
    given = as_rows(X, y, data["weights"])
    split = held_out_split(given, data["groups"], data["time"], data["seed"], classes=False)
    if split is None or len(split[1].X) < _LEAST_HELD_OUT:
        return math.inf
    (X, y, weights), held = split
    data = {**data, "weights": weights, "groups": None, "time": None, "validation": None}
    rivals = _train_network(settings, "grown", X, y, data), learn_additive(X, y, options, **data)
    errors = (rival.system.evaluator.scores(held.X, warn=False) - held.y for rival in rivals)
    of_grown, of_additive = (held.weights @ error**2 + 1e-300 for error in errors)
    return float(np.sqrt(of_grown / of_additive).mean())


def _train_network(
    settings: Settings,
    partition: str | FuzzySystem,
    X: Floats,
    y: Floats,
    data: Data,
    watch: Watcher | None = None,
) -> Learned:
    if partition == "auto" and not np.array_equal(settings.n_terms, 2):
        partition = "grid"  # only a grid has a count of terms
    tuning = isinstance(partition, FuzzySystem)
    if settings.n_rules != "auto" and (tuning or partition == "grid"):
        # No error, since one search over several partitions gives them all the same settings.
        notice = Notice(
            "{rules} was ignored: {terms} sets a grid's size, and tuning keeps the rules.",
            rules=Option("n_rules"),
            terms=Option("n_terms"),
        )
        warnings.warn(notice, AnfisWarning, stacklevel=5)
    options = {name: getattr(settings, name) for name in _FIT_OPTIONS}
    options.update(partition=partition, watch=watch)
    for name in ("n_rules", "max_iter", "early_stopping"):
        options[name] = None if options[name] == "auto" else options[name]
    problem = Problem.build(
        X,
        y,
        **data,
        consequent=() if settings.order == 0 else None,
        penalty=None if settings.alpha == "auto" else float(settings.alpha),
        scale=settings.scale and not tuning,
        bounded=settings.extrapolate == "bounded",
    )
    return learn(problem, FitOptions(**options))


def _watcher(progress: Progress | None, verbose: bool) -> Watcher | None:
    def watch(done: int, total: int, entry: dict[str, float]) -> None:
        if verbose:
            errors = (f"{name} {v:.6g}" for name, v in entry.items() if name != "evaluations")
            print(f"{done}/{total}", *errors, sep="  ", file=sys.stderr)
        if progress:
            progress(done, total)

    return watch if progress or verbose else None
