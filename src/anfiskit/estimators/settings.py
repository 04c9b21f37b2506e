"""Checking an estimator's settings, and turning them into options for the learner."""

import sys
import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from anfiskit.errors import AnfisWarning, InputError, suggest
from anfiskit.estimators.columns import position
from anfiskit.fuzzy import SHAPES, FuzzySystem
from anfiskit.learning import FitOptions
from anfiskit.learning.additive import AdditiveOptions
from anfiskit.learning.options import GRADIENT_SOLVERS, PARTITIONS
from anfiskit.learning.training import Watcher
from anfiskit.model_selection.parallel import Progress
from anfiskit.notices import Notice, Option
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

# Settings that additive rules have no use for, and the values that ask for nothing.
_NOT_ADDITIVE: dict[str, tuple[object, ...]] = {
    "n_terms": (2,),
    "membership": ("auto",),
    "order": ("auto", 0),
    "solver": ("auto",),
    "max_iter": ("auto",),
    "alpha": ("auto",),
    "scale": (True,),
    "extrapolate": ("bounded",),
    "tol": (0,),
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
    "order": ("auto", 0, 1),
    "early_stopping": ("auto", True, False),
    "scale": (True, False),
    "keep_outliers": (True, False),
    "extrapolate": ("bounded", "linear"),
    "search": ("premise", "all"),
}
# Each number's type, its least value, and the word that may stand in its place.
_NUMBERS: dict[str, tuple[type, float, tuple[object, ...]]] = {
    "n_rules": (Integral, 1, ("auto",)),
    "max_clauses": (Integral, 1, ()),
    "max_iter": (Integral, 0, ("auto",)),
    "max_evals": (Integral, 1, (None,)),
    "population": (Integral, 2, ()),
    "alpha": (Real, 0, ("auto",)),
    "radius": (Real, 1e-3, ()),
    "step_size": (Real, 0, ()),
    "tol": (Real, 0, ()),
}


def learns_additive(settings: Mapping[str, Any]) -> bool:
    """Tell whether the settings ask for additive rules, or leave them as the first choice."""
    given = [k for k, unset in _NOT_ADDITIVE.items() if np.ndim(v := settings[k]) or v not in unset]
    if settings["partition"] == "additive":
        for name in given:
            notice = Notice(
                "{option} was ignored: additive rules have no use for it.", option=Option(name)
            )
            warnings.warn(notice, AnfisWarning, stacklevel=5)
        return True
    given += ["n_rules"] * (settings["n_rules"] == 1)  # the one rule of a linear model
    given += ["partition"] * (settings["partition"] != "auto")
    if given and settings["monotone"]:
        raise InputError(
            "Only additive rules can be kept monotone, and {option} asks for others. Leave it out.",
            option=Option(given[-1]),
        )
    return not given


def additive_options(
    settings: Mapping[str, Any], data: Mapping[str, Any], progress: Progress | None
) -> AdditiveOptions:
    """Return the settings of the additive learner, for data with these `names` and `levels`."""
    monotone = {}
    for key, sign in (settings["monotone"] or {}).items():
        j = position(key, data["names"], "monotone")
        if sign and j in data["levels"]:
            raise InputError(
                "{column} holds levels, not amounts, so it can be neither rising nor falling.",
                column=data["names"][j],
            )
        if sign and data["loss"] == "logistic" and len(data["outputs"]) > 1:
            raise InputError(
                "A rising or falling input needs a number or two classes as the target: "
                "the chances of three or more classes cannot all move one way."
            )
        monotone[j] = int(sign)
    return AdditiveOptions(
        most_rules=None if settings["n_rules"] == "auto" else settings["n_rules"] - 1,
        max_clauses=settings["max_clauses"],
        monotone=monotone,
        early_stopping=None if (stops := settings["early_stopping"]) == "auto" else stops,
        watch=_watcher(progress, settings["verbose"]),
    )


def fit_options(settings: Mapping[str, Any], progress: Progress | None) -> FitOptions:
    """Return the settings of every other learner."""
    partition = settings["partition"]
    if partition == "auto" and not np.array_equal(settings["n_terms"], 2):
        partition = "grid"  # only a grid has a count of terms
    if settings["n_rules"] != "auto" and (partition == "grid" or not isinstance(partition, str)):
        # No error, since one search over several partitions gives them all the same settings.
        notice = Notice(
            "{rules} was ignored: {terms} sets a grid's size, and tuning keeps the rules.",
            rules=Option("n_rules"),
            terms=Option("n_terms"),
        )
        warnings.warn(notice, AnfisWarning, stacklevel=6)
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


def check_settings(settings: Mapping[str, Any]) -> None:
    """Refuse a setting that has no meaning."""
    choices = dict(_CHOICES)
    if not isinstance(settings["partition"], FuzzySystem):
        choices["partition"] = ("additive", *PARTITIONS)
    if isinstance(settings["solver"], str):
        choices["solver"] = ("auto", *GRADIENT_SOLVERS, *OPTIMIZERS)
    for name, allowed in choices.items():
        if np.ndim(value := settings[name]) or value not in allowed:
            raise _refusal(name, f"cannot be {value!r}: {suggest(value, allowed)}")
    for shape in np.atleast_1d(settings["membership"]).tolist():
        if shape not in (shapes := ("auto", *SHAPES)):
            raise _refusal("membership", f"cannot be {shape!r}: {suggest(shape, shapes)}")
    if settings["solver"] in ("auto", *GRADIENT_SOLVERS) and settings["search"] == "all":
        raise InputError(
            "{search} needs an optimiser as the solver, such as {solver}.",
            search=Option("search", "all"),
            solver=Option("solver", "rsa"),
        )
    signs = {} if settings["monotone"] is None else settings["monotone"]
    if not isinstance(signs, Mapping) or any(sign not in (-1, 0, 1) for sign in signs.values()):
        raise InputError('monotone must give 1 or -1 by input, as {"age": 1} does.')
    for name, (kind, least, words) in _NUMBERS.items():
        value = settings[name]
        is_word = not np.ndim(value) and value in words
        if not (least <= value < np.inf if isinstance(value, kind) else is_word):  # type: ignore[operator]
            number = "a whole number" if kind is Integral else "a number"
            raise _refusal(name, f"must be {number} from {least:g} up, not {value!r}.")
    if not isinstance(settings["n_jobs"], Integral | None):
        raise _refusal("n_jobs", f"must be a whole number, not {settings['n_jobs']!r}.")
    counts = np.asarray(settings["n_terms"])
    if counts.ndim > 1 or counts.dtype.kind not in "iu" or (counts < 1).any():
        wanted = "a whole number from 1 up, or one for each input"
        raise _refusal("n_terms", f"must be {wanted}, not {settings['n_terms']!r}.")


def _refusal(setting: str, why: str) -> InputError:
    return InputError("{option} {why}", kind="bad_setting", option=Option(setting), why=why)


def _watcher(progress: Progress | None, verbose: bool) -> Watcher | None:
    def watch(done: int, total: int, entry: dict[str, float]) -> None:
        if verbose:
            errors = (
                f"{name} {entry[name]:.6g}" for name in ("train", "validation") if name in entry
            )
            print(f"{done}/{total}", *errors, sep="  ", file=sys.stderr)
        if progress:
            progress(done, total)

    return watch if progress or verbose else None
