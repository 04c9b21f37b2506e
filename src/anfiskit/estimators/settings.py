"""Checking an estimator's settings, and turning them into options for the learner."""

import sys
import warnings
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from anfiskit.errors import AnfisWarning, InputError, suggest
from anfiskit.fuzzy import SHAPES, FuzzySystem
from anfiskit.learning import FitOptions
from anfiskit.learning.options import GRADIENT_SOLVERS, PARTITIONS
from anfiskit.learning.training import Watcher
from anfiskit.optimize import OPTIMIZERS

MATLAB_SETTINGS: dict[str, Any] = {
    "partition": "grid",
    "membership": "bell",
    "solver": "hybrid",
    "alpha": 1e-6,
    "scale": False,
    "keep_outliers": True,
    "extrapolate": "linear",
    "early_stopping": False,
    "max_iter": 10,
}

_AS_GIVEN = (
    "n_terms",
    "membership",
    "radius",
    "solver",
    "step_size",
    "tol",
    "population",
    "max_evals",
    "search",
)
_CHOICES: dict[str, tuple[object, ...]] = {
    "membership": ("auto", *SHAPES),
    "order": (0, 1),
    "early_stopping": ("auto", True, False),
    "scale": (True, False),
    "keep_outliers": (True, False),
    "extrapolate": ("bounded", "linear"),
    "search": ("premise", "all"),
}
# Each number's type, its least value, and the word that may stand in its place.
_NUMBERS: dict[str, tuple[type, float, tuple[object, ...]]] = {
    "n_rules": (Integral, 1, ("auto",)),
    "max_iter": (Integral, 0, ("auto",)),
    "max_evals": (Integral, 1, (None,)),
    "population": (Integral, 2, ()),
    "alpha": (Real, 0, ("auto",)),
    "radius": (Real, 1e-3, ()),
    "step_size": (Real, 0, ()),
    "tol": (Real, 0, ()),
}


def fit_options(
    settings: Mapping[str, Any], progress: Callable[[int, int], None] | None
) -> FitOptions:
    """Check every setting, and return those that say how to learn."""
    _check(settings)
    partition = settings["partition"]
    if partition == "auto" and not np.array_equal(settings["n_terms"], 2):
        partition = "grid"  # only a grid has a count of terms
    if settings["n_rules"] != "auto" and (partition == "grid" or not isinstance(partition, str)):
        # No error, since one search over several partitions gives them all the same settings.
        message = "n_rules was ignored: n_terms sets a grid's size, and tuning keeps the rules."
        warnings.warn(message, AnfisWarning, stacklevel=4)
    solver = settings["solver"]
    if solver in ("auto", *GRADIENT_SOLVERS) and settings["search"] == "all":
        raise InputError('search="all" needs an optimiser as the solver, such as solver="rsa".')
    automatic: dict[str, Any] = {
        name: None if settings[name] == "auto" else settings[name]
        for name in ("n_rules", "max_iter", "early_stopping")
    }
    return FitOptions(
        partition=partition,
        watch=_watcher(progress, settings["verbose"]),
        **automatic,
        **{name: settings[name] for name in _AS_GIVEN},
    )


def _check(settings: Mapping[str, Any]) -> None:
    choices = dict(_CHOICES)
    if not isinstance(settings["partition"], FuzzySystem):
        choices["partition"] = PARTITIONS
    if isinstance(settings["solver"], str):
        choices["solver"] = ("auto", *GRADIENT_SOLVERS, *OPTIMIZERS)
    for name, allowed in choices.items():
        if np.ndim(value := settings[name]) or value not in allowed:
            raise InputError(f"{name} cannot be {value!r}: {suggest(value, allowed)}")
    for name, (kind, least, words) in _NUMBERS.items():
        value = settings[name]
        is_word = not np.ndim(value) and value in words
        if not (least <= value < np.inf if isinstance(value, kind) else is_word):  # type: ignore[operator]
            number = "a whole number" if kind is Integral else "a number"
            either = "".join(f"{word!r} or " for word in words)
            raise InputError(f"{name} must be {either}{number} from {least:g} up, not {value!r}.")
    if not isinstance(settings["n_jobs"], Integral | None):
        raise InputError(f"n_jobs must be None or a whole number, not {settings['n_jobs']!r}.")
    counts = np.asarray(settings["n_terms"])
    if counts.ndim > 1 or counts.dtype.kind not in "iu" or (counts < 1).any():
        raise InputError(
            "n_terms must be a whole number from 1 up, or one for each input, "
            f"not {settings['n_terms']!r}."
        )


def _watcher(progress: Callable[[int, int], None] | None, verbose: bool) -> Watcher | None:
    def watch(done: int, total: int, entry: dict[str, float]) -> None:
        if verbose:
            errors = (
                f"{name} {entry[name]:.6g}" for name in ("train", "validation") if name in entry
            )
            print(f"{done}/{total}", *errors, sep="  ", file=sys.stderr)
        if progress:
            progress(done, total)

    return watch if progress or verbose else None
