"""From a trained network to a system that a person can read, in the user's units."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input, Output, OutputTerm, Term, coverage
from anfiskit.fuzzy.system import Link
from anfiskit.learning.problem import Problem
from anfiskit.learning.scaling import user_coefficients
from anfiskit.learning.terms import named

# So faint that the catch-all changes no answer that another rule has a say in.
CATCH_ALL_WEIGHT = 1e-12

# How terms are named: as they came, from low to high, or by where they hold.
Naming = Literal["given", "rank", "extent"]


def inputs_with(system: FuzzySystem, parameters: Floats) -> tuple[Input | Category, ...]:
    """Return a system's inputs with these parameters in their terms."""
    numbers = iter(parameters.tolist())

    def refilled(variable: Input | Category) -> Input | Category:
        if isinstance(variable, Category):
            list(islice(numbers, len(variable.terms) * len(variable.levels)))
            return variable
        terms = tuple(
            Term(t.name, t.shape, tuple(islice(numbers, len(t.parameters))), t.missing)
            for t in variable.terms
        )
        return replace(variable, terms=terms)

    return tuple(map(refilled, system.inputs))


def assemble(
    problem: Problem, system: FuzzySystem, coefficients: Floats, names: Naming
) -> FuzzySystem:
    """Give trained premises their conclusions and names, and put them in the user's units."""
    inputs: list[Input | Category] = []
    antecedents, n_rules = system.antecedents.copy(), system.n_rules
    for j, (variable, given) in enumerate(zip(system.inputs, problem.given_inputs, strict=True)):
        if j not in problem.gaps:  # the others' mean memberships were needed in training
            variable = problem.typical(j, variable)
        if isinstance(variable, Input) and isinstance(given, Input):
            variable = problem.input_units.user_input(j, variable, given)
            if names != "given" and variable.terms:
                flag, by_rank = _is_flag(given, problem.rows.X[:, j]), names == "rank"
                variable, antecedents[:, j] = named(
                    variable, antecedents[:, j], is_flag=flag, by_rank=by_rank
                )
        inputs.append(variable)
    outputs = [
        Output(output.name, output.range, terms)
        for output, terms in zip(problem.outputs, output_terms(problem, coefficients), strict=True)
    ]
    consequents = np.repeat(np.arange(1, n_rules + 1)[:, None], len(outputs), axis=1)
    link: Link = "identity"
    if problem.loss == "logistic":
        link = "logistic" if len(outputs) == 1 else "softmax"
    return FuzzySystem(
        tuple(inputs), tuple(outputs), antecedents, consequents, system.weights, link=link
    )


def _is_flag(given: Input, values: Floats) -> bool:
    """Tell whether an input holds only 0 and 1. Its `values` may be in any units."""
    if given.range != (0, 1):
        return False
    return not ((np.nanmin(values) < values) & (values < np.nanmax(values))).any()


def output_terms(problem: Problem, coefficients: Floats) -> list[tuple[OutputTerm, ...]]:
    """Return each output's terms, one for each rule, in the user's units."""
    names = [variable.name for variable in problem.inputs]
    units = problem.input_units, problem.output_units
    return [
        tuple(
            OutputTerm(f"rule{r}", row[0], problem.columns, tuple(row[1:]))
            for r, row in enumerate(table, start=1)
        )
        for table in user_coefficients(coefficients, problem.columns, names, *units).tolist()
    ]


def has_gaps(system: FuzzySystem) -> bool:
    """Tell whether some row within the limits could leave every rule silent."""
    vanishes = [
        [False] + [not isinstance(term, Term) or SHAPES[term.shape].bounded for term in v.terms]
        for v in system.inputs
    ]
    negated = system.antecedents < 0  # where its term is full
    may_fail = [
        np.take(flags, np.abs(clauses))
        for flags, clauses in zip(vanishes, system.antecedents.T, strict=True)
    ]
    if not (np.transpose(may_fail) | negated).any(axis=1).all():
        return False
    return coverage.has_gaps(widened(system))


def widened(system: FuzzySystem) -> FuzzySystem:
    """Stretch each input's range to its limits."""
    inputs = (
        replace(v, range=v.limits) if isinstance(v, Input) and v.limits else v
        for v in system.inputs
    )
    return replace(system, inputs=tuple(inputs))


def with_catch_all(system: FuzzySystem, conclusions: Sequence[OutputTerm]) -> FuzzySystem:
    """Add a rule that always fires, very faintly, and concludes one term for each output."""
    outputs = tuple(
        output if term in output.terms else replace(output, terms=(*output.terms, term))
        for output, term in zip(system.outputs, conclusions, strict=True)
    )
    numbers = [out.terms.index(term) + 1 for out, term in zip(outputs, conclusions, strict=True)]
    return replace(
        system,
        outputs=outputs,
        antecedents=np.vstack([system.antecedents, np.zeros(len(system.inputs))]),
        consequents=np.vstack([system.consequents, numbers]),
        weights=np.append(system.weights, CATCH_ALL_WEIGHT),
        uses_or=np.append(system.uses_or, False),
        inferred=np.append(system.inferred, True),
    )
