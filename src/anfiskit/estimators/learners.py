"""Running the learner that an estimator's settings ask for, and choosing one for "auto"."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from anfiskit.arrays import Floats
from anfiskit.estimators.settings import additive_options, fit_options, learns_additive
from anfiskit.fuzzy import FuzzySystem
from anfiskit.learning import Fit, Problem, learn
from anfiskit.learning.additive import AdditiveFit, learn_additive
from anfiskit.model_selection.parallel import Progress


class Trained(NamedTuple):
    """What every learner gives an estimator."""

    system: FuzzySystem
    start: FuzzySystem
    alpha: float
    fit: Fit | AdditiveFit


def train(
    settings: Mapping[str, Any],
    X: Floats,
    y: Floats,
    data: Mapping[str, Any],
    progress: Progress | None,
) -> Trained:
    """Learn from rows. `data` has the keywords that `Problem.build` and `learn_additive` share."""
    if not learns_additive(settings):
        return _train_network(settings, X, y, data, progress)
    fit = learn_additive(X, y, additive_options(settings, data, progress), **data)
    return Trained(fit.system, fit.system, fit.ridge, fit)


def _train_network(
    settings: Mapping[str, Any],
    X: Floats,
    y: Floats,
    data: Mapping[str, Any],
    progress: Progress | None,
) -> Trained:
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
    learned = learn(problem, options)
    return Trained(learned.system, learned.start, learned.fit.penalty.departure, learned.fit)
