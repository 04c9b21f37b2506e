"""An estimator's settings, and the values that each may take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy import SHAPES, FuzzySystem
from anfiskit.learning.options import GRADIENT_SOLVERS, PARTITIONS
from anfiskit.notices import Option
from anfiskit.optimize import OPTIMIZERS, Method

Auto = Literal["auto"]


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """The parameters of both estimators. `ANFISRegressor` documents them."""

    partition: str | FuzzySystem = "auto"
    n_terms: int | Sequence[int] = 2
    n_rules: int | Auto = "auto"
    max_clauses: int = 3
    monotone: Mapping[str | int, int] | None = None
    membership: str | Sequence[str] = "auto"
    order: int | Auto = "auto"
    solver: Method = "auto"
    max_iter: int | Auto = "auto"
    alpha: float | Auto = "auto"
    early_stopping: bool | Auto = "auto"
    scale: bool = True
    extrapolate: Literal["bounded", "linear"] = "bounded"
    radius: float = 0.5
    step_size: float = 0.01
    tol: float = 0.0
    population: int = 25
    max_evals: int | None = None
    search: Literal["premise", "all"] = "premise"
    categorical: Iterable[str | int] | None = None
    missing_values: Mapping[str | int, Any] | None = None
    keep_outliers: bool = False
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False


DEFAULTS = vars(Settings())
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

_CHOICES: dict[str, tuple[object, ...]] = {
    "partition": ("additive", *PARTITIONS),
    "order": ("auto", 0, 1),
    "early_stopping": ("auto", True, False),
    "scale": (True, False),
    "keep_outliers": (True, False),
    "extrapolate": ("bounded", "linear"),
    "search": ("premise", "all"),
}
_LEAST_COUNTS = {"n_rules": 1, "max_clauses": 1, "max_iter": 0, "max_evals": 1, "population": 2}
_LEAST_AMOUNTS = {"alpha": 0, "radius": 1e-3, "step_size": 0, "tol": 0}


def check_settings(settings: Settings) -> None:
    """Refuse a setting that has no meaning."""
    for name, default in DEFAULTS.items():
        if (value := getattr(settings, name)) is not default and (why := _fault(name, value)):
            raise InputError("{option} {why}", kind="bad_setting", option=Option(name), why=why)
    if settings.search == "all" and settings.solver in ("auto", *GRADIENT_SOLVERS):
        raise InputError(
            "{search} needs an optimiser as the solver, such as {solver}.",
            search=Option("search", "all"),
            solver=Option("solver", "rsa"),
        )


def _fault(name: str, value: Any) -> str | None:
    """Say what is wrong with a setting's value, if anything."""
    if name in _CHOICES and not (name == "partition" and isinstance(value, FuzzySystem)):
        return _not_among([value], _CHOICES[name])
    if name == "solver" and isinstance(value, str):
        return _not_among([value], ("auto", *GRADIENT_SOLVERS, *OPTIMIZERS))
    if name == "membership":
        return _not_among(np.atleast_1d(value).tolist(), ("auto", *SHAPES))
    if isinstance(value, str) and value == DEFAULTS[name]:
        return None
    if name in _LEAST_COUNTS:
        wanted = f"a whole number from {_LEAST_COUNTS[name]} up"
        is_valid = isinstance(value, Integral) and int(value) >= _LEAST_COUNTS[name]
    elif name in _LEAST_AMOUNTS:
        wanted = f"a number from {_LEAST_AMOUNTS[name]} up"
        is_valid = isinstance(value, Real) and _LEAST_AMOUNTS[name] <= float(value) < np.inf
    elif name == "n_jobs":
        wanted, is_valid = "a whole number", isinstance(value, Integral)
    elif name == "n_terms":
        wanted, counts = "a whole number from 1 up, or one for each input", np.asarray(value)
        is_valid = counts.ndim < 2 and counts.dtype.kind in "iu" and bool((counts > 0).all())
    elif name == "monotone":
        wanted = '1 or -1 by input, as in {"age": 1}'
        is_valid = isinstance(value, Mapping) and all(s in (-1, 0, 1) for s in value.values())
    else:
        return None
    return None if is_valid else f"must be {wanted}, not {value!r}."


def _not_among(values: list[Any], allowed: tuple[object, ...]) -> str | None:
    for value in values:
        if isinstance(value, np.ndarray) or value not in allowed:
            return f"cannot be {value!r}: {suggest(value, allowed)}"
    return None
