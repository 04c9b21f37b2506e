"""Tuning a system that a person wrote, so that it stays theirs."""

import warnings
from dataclasses import replace

from anfiskit.errors import AnfisWarning, InputError, count_of, first_few
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input
from anfiskit.fuzzy.variables import with_terms
from anfiskit.learning.assembly import has_gaps, widened
from anfiskit.learning.expert import ExpertConsequents
from anfiskit.learning.fit import Fit, Learned
from anfiskit.learning.mamdani import MamdaniNetwork, NoConsequents
from anfiskit.learning.options import FitOptions
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.solvers import starting_fit, train
from anfiskit.notices import Notice

# A Mamdani system is run once for each parameter at every step, so it is tuned on a sample.
_MAMDANI_ROWS, _PILOT_STEPS = 5_000, 10


def tune(problem: Problem, start: FuzzySystem, options: FitOptions) -> Learned:
    """Move a system's numbers towards the rows. Its rules, names and operators stay."""
    system = _ready_for_data(start, problem)
    if options.max_iter != 0:
        system = _without_gaps(system, problem)
    if system.is_mamdani:
        fit, tuned = _tuned_mamdani(problem, system, options)
    else:
        fit, tuned = _tuned_sugeno(problem, system, options)
    if options.max_iter == 0:
        fit = replace(fit, coefficients=fit.consequents.prior)
        rows = fit.consequents.problem.rows
        return replace(fit, held_out=(rows, fit.outputs(rows))).as_learned(start, start)
    tuned = _without_gaps(tuned, problem)
    if added := tuned.n_rules - start.n_rules:
        notice = Notice(
            "For some cases none of the rules fired. Tuning added {rules} to fill those gaps from "
            "the nearest rules, marked as inferred. Check them, or write your own.",
            kind="gaps_filled",
            changes_answer=True,
            rules=count_of(added, "rule"),
        )
        warnings.warn(notice, AnfisWarning, stacklevel=5)
    return fit.as_learned(tuned, start)


def _tuned_sugeno(
    problem: Problem, system: FuzzySystem, options: FitOptions
) -> tuple[Fit, FuzzySystem]:
    consequents = ExpertConsequents(problem, system)
    untouched = starting_fit(consequents, consequents.ladder())
    premises = PremiseParameterization(system, keep_meaning=True)
    fit = train(untouched, premises.stiffened(problem, untouched.loss(problem.rows)), options)
    return fit, consequents.tuned(fit.parameters, fit.coefficients)


def _tuned_mamdani(
    problem: Problem, system: FuzzySystem, options: FitOptions
) -> tuple[Fit, FuzzySystem]:
    problem, network = problem.sample(_MAMDANI_ROWS), MamdaniNetwork(system)
    consequents, is_smooth = NoConsequents(problem, network), system.output_method == "centroid"
    fit = untouched = Fit(consequents, network.parameters, consequents.prior, Penalty(0.0))
    # The other defuzzifiers jump from sample to sample, and give a gradient nothing to follow.
    solver = options.solver if options.solver != "auto" else "lm" if is_smooth else "pso"
    # A pilot run tells the rules' misfit from the noise, which sets how far terms may move.
    pilot = FitOptions(solver="lm", max_iter=_PILOT_STEPS if options.max_iter != 0 else 0)
    for run in (pilot, replace(options, solver=solver, search="premise")):
        fit = train(untouched, network.premises.stiffened(problem, fit.loss(problem.rows)), run)
    return fit, network.with_terms_of(fit.system.inputs)


def _ready_for_data(system: FuzzySystem, problem: Problem) -> FuzzySystem:
    """Give an expert's inputs the stand-ins and limits that they lack, from the data."""
    inputs: list[Input | Category] = []
    for variable, seen in zip(system.inputs, problem.given_inputs, strict=True):
        if isinstance(seen, Category) and variable.terms and not any(seen.missing or ()):
            raise InputError(
                "No row has a level of {column} that the rules know: {levels}. Spell the levels "
                "alike in the rules and in the table.",
                kind="levels_mismatch",
                column=variable.name,
                levels=first_few(seen.levels),
            )
        if variable.missing is None:
            variable = replace(variable, missing=seen.missing)  # type: ignore[arg-type]
        clips = problem.bounded and not system.is_additive  # ramps are level beyond their ends
        if isinstance(variable, Input) and isinstance(seen, Input) and clips:
            variable = replace(variable, limits=variable.limits or _limits(variable, seen.range))
        inputs.append(variable)
    return replace(system, inputs=tuple(inputs))


def _without_gaps(system: FuzzySystem, problem: Problem) -> FuzzySystem:
    """Fill any gaps as `FuzzySystem.complete` does, out to the limits, and update the means."""
    if problem.bounded and not system.is_additive and has_gaps(system):
        wide = widened(system.complete()).complete()
        pairs = zip(system.inputs, wide.inputs, strict=True)
        system = replace(wide, inputs=tuple(with_terms(own, new.terms) for own, new in pairs))
    inputs = (problem.typical(j, variable) for j, variable in enumerate(system.inputs))
    return replace(system, inputs=tuple(inputs))


def _limits(variable: Input, seen: tuple[float, float]) -> tuple[float, float]:
    """Cover the range and the rows, but stop at an end where a shoulder drops straight down."""
    low, high = min(variable.range[0], seen[0]), max(variable.range[1], seen[1])
    limits = [low, high]
    for side, outwards in enumerate([-1e-9 * (high - low), 1e-9 * (high - low)]):
        end = variable.range[side]
        for term in variable.terms:
            at, beyond = SHAPES[term.shape].membership([end, end + outwards], term.parameters)
            limits[side] = end if at == 1 and beyond == 0 else limits[side]
    return limits[0], limits[1]
