"""Running the learner that an estimator's settings ask for, and choosing one for "auto"."""

from collections.abc import Mapping
from typing import Any

from anfiskit.arrays import Floats
from anfiskit.estimators.settings import additive_options, fit_options, learns_additive
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning import Learned, Problem, learn
from anfiskit.learning.additive import learn_additive
from anfiskit.model_selection.parallel import Progress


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
    fit = learn_additive(X, y, additive_options(settings, data, progress), **data)
    return Learned(fit.system, fit.system, fit.history, fit.ridge, lambda: fit.held_out)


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
