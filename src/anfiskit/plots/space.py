"""Places in a system's input space, by the user's names: what the figures of a model share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy import Category, Explanation, FuzzySystem, Input, Output
from anfiskit.fuzzy.effects import as_case, typical_row, used_inputs
from anfiskit.fuzzy.rows import as_matrix
from anfiskit.wording import number, percent

Case = Mapping[str, Any]


def system_in(model: object) -> FuzzySystem:
    """Return a system, or the one that a fitted estimator or search holds."""
    system = getattr(getattr(model, "best_estimator_", model), "system_", model)
    if not isinstance(system, FuzzySystem):
        raise InputError(
            f"A {type(model).__name__} has no one system to draw. Give a FuzzySystem, a fitted "
            "regressor or classifier, or one of a forecaster's systems_."
        )
    return system


def typical_case(model: object) -> dict[str, float | str]:
    """Return each input's mean or commonest level in training, or else the middle of its range.

    >>> from anfiskit.datasets import covid_risk
    >>> typical_case(covid_risk())["temperature"]
    92.0
    """
    system = system_in(model)
    return as_case(system, typical_row(system))


def case_row(system: FuzzySystem, case: Case | None) -> Floats:
    """Return a case as the kernels read it. Inputs that it leaves out are typical."""
    values: dict[str, Any] = typical_case(system)
    given = {} if case is None else dict(case)
    if not values.keys() <= given.keys():  # a whole row may have other columns, such as its target
        given = {system.inputs[find(system.inputs, name)].name: given[name] for name in given}
    if any(np.ndim(value) for value in given.values()):
        raise InputError("A case has one value for each input: give a mapping or one row.")
    return np.asarray(as_matrix(values | given, system.inputs)[0])


def find(variables: Sequence[Input | Category | Output], name: str | None) -> int:
    """Return the position of the variable with this name, in any letter case; None is the first."""
    names = [variable.name for variable in variables]
    if name is None or name in names:
        return 0 if name is None else names.index(name)
    folded = [known.casefold() for known in names]
    if str(name).casefold() not in folded:
        raise InputError(f"The system has no {name}: {suggest(name, names)}")
    return folded.index(str(name).casefold())


def ranked_inputs(antecedents: Ints) -> list[int]:
    """Return all the inputs, starting with the one that most of these rules test."""
    return list(np.argsort(-np.count_nonzero(antecedents, axis=0), kind="stable").tolist())


def leading_names(system: FuzzySystem) -> list[str]:
    """Name the inputs in use: as an additive system's rules list them, or the most tested first."""
    ranked, used = ranked_inputs(system.antecedents), set(used_inputs(system))
    if system.is_additive:
        ranked = np.argsort((system.antecedents != 0).argmax(axis=0), kind="stable").tolist()
    return [system.inputs[j].name for j in ranked if j in used]


def leading_inputs(antecedents: Ints, most: int) -> list[int]:
    """Return the inputs that most of these rules test, in their own order."""
    return sorted(j for j in ranked_inputs(antecedents)[:most] if antecedents[:, j].any())


def span(variable: Input | Category | Output) -> tuple[float, float]:
    """Return the ends of an input's axis. A category's levels stand at 0, 1, 2..."""
    if isinstance(variable, Category):
        return -0.499, len(variable.levels) - 0.501
    low, high = variable.range
    return (low, high) if low < high else (low - 0.5, high + 0.5)


def sweep(variables: Sequence[Input | Category], count: int) -> Floats:
    """Run along each input's axis in even steps, shaped (count, inputs)."""
    values = np.column_stack([np.linspace(*span(variable), count) for variable in variables])
    coded = [isinstance(variable, Category) for variable in variables]
    return np.where(coded, values.round(), values)


def answer_name(system: FuzzySystem, output: int) -> str:
    """Name what an output's answers are."""
    name = system.outputs[output].name
    return name if system.link == "identity" else f"probability of {name}"


def explain(model: object, case: Case | None, output: str | None) -> tuple[Explanation, int, float]:
    """Explain one case. Return also the position of the output to draw, and its answer."""
    system = system_in(model)
    explanation = Explanation(system, case_row(system, case)[None])
    answers = np.ravel(explanation.prediction)
    is_likeliest = output is None and system.link == "softmax"
    k = int(answers.argmax()) if is_likeliest else find(system.outputs, output)
    return explanation, k, answers[k]


def answer_text(system: FuzzySystem, value: float) -> str:
    """Write an answer: a number, or a probability."""
    return number(value) if system.link == "identity" else percent(value)


def value_text(variable: Input | Category, value: float) -> str:
    """Write an input's value as its user would."""
    if np.isnan(value):
        return "missing"
    return variable.levels[int(value)] if isinstance(variable, Category) else number(value, 4)
