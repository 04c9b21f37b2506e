"""Training given premises with the solver that the options name."""

import math
import warnings
from dataclasses import replace

from anfiskit.arrays import Floats
from anfiskit.errors import AnfisWarning
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.hybrid import train_hybrid
from anfiskit.learning.lbfgs import train_lbfgs
from anfiskit.learning.limits import MAX_EQUATIONS, require_room
from anfiskit.learning.marquardt import train_marquardt
from anfiskit.learning.options import GRADIENT_SOLVERS, FitOptions
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.population import train_population
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.training import History, Training
from anfiskit.learning.validation import choose_penalty
from anfiskit.notices import Notice, Option
from anfiskit.optimize import Method

_ITERATIONS = 100
_PATIENCE = {"lm": 10}
_USUAL_PATIENCE = 25
# Levenberg-Marquardt needs the fewest steps, but each costs the square of the unknowns.
_MOST_UNKNOWNS_FOR_LM = 400
# With this many rows for each, premise parameters overfit less than holding rows out would cost.
_ROWS_PER_PARAMETER = 15
# Under solver="auto", premises are trained on at most this many rows.
_PREMISE_ROWS = 50_000
# Training has diverged if it ends with this many times the error that it began with.
_DIVERGED = 1.1


def starting_fit(consequents: Consequents, ladder: Floats | None = None) -> Fit:
    """Choose the penalty, and solve the consequents for the premises as they stand."""
    problem, parameters = consequents.problem, consequents.network.parameters
    if problem.penalty is None:
        penalty, loss, solve = choose_penalty(consequents, parameters, ladder)
        return Fit(consequents, parameters, solve(), penalty, validated_loss=loss)
    penalty = Penalty(problem.penalty, problem.shared_penalty or math.inf)
    return Fit(consequents, parameters, consequents.solve(parameters, penalty), penalty)


def train(start: Fit, premises: PremiseParameterization, options: FitOptions) -> Fit:
    """Move the premises, and return the best system that the solver finds."""
    whole, problem = start.consequents, start.consequents.problem
    if options.max_iter == 0:
        return start
    solver = _resolved(options.solver, whole, premises)
    by_gradient = solver in GRADIENT_SOLVERS
    few_rows = len(problem.rows.X) < _ROWS_PER_PARAMETER * len(premises)
    at_risk = by_gradient and few_rows and not premises.is_constrained
    if at_risk and problem.penalty is None and math.isfinite(start.validated_loss):
        premises = premises.stiffened(problem, start.validated_loss)
    stops_early = options.early_stopping
    if stops_early is None:
        stops_early = at_risk and options.max_iter is None
    part = problem.sample(_PREMISE_ROWS) if options.solver == "auto" else problem
    part = part.holding_out() if stops_early else part
    consequents, coefficients = whole, start.coefficients
    if part is not problem:
        consequents = whole.on(part)
        coefficients = consequents.solve(start.parameters, start.penalty, coefficients)

    max_iter = options.max_iter or _ITERATIONS
    if options.max_evals and not by_gradient:
        max_iter = min(
            options.max_iter or options.max_evals, -(-options.max_evals // options.population)
        )
    training = Training(
        consequents,
        premises,
        start.penalty,
        start.parameters,
        coefficients,
        History(max_iter, options.watch),
        goal=options.tol,
        patience=_PATIENCE.get(str(solver), _USUAL_PATIENCE) if stops_early else math.inf,
    )
    searches_all = options.search == "all" and not by_gradient
    _run(training, solver, options, searches_all)
    if solver == "hybrid":  # the others never take a step that makes things worse
        _warn_of_divergence(training.history.lines["train"], problem)

    parameters, coefficients, held_out = training.parameters, training.coefficients, None
    if (held := part.validation) is not None:
        held_out = held, whole.network.outputs(held, parameters, coefficients)
    if not searches_all and (part is not problem or problem.loss != "squared"):
        coefficients = whole.solve(parameters, start.penalty, coefficients)
    fit = replace(
        start,
        parameters=parameters,
        coefficients=coefficients,
        history=training.history.lines,
        n_tuned=len(premises),
        held_out=held_out,
    )
    return fit if searches_all else _with_fresh_means(fit)


def _with_fresh_means(fit: Fit) -> Fit:
    """Bring missing values' memberships up to date with the moved terms, and solve again."""
    problem = fit.consequents.problem
    if not problem.gaps:
        return fit
    consequents = fit.consequents.under(problem.with_typical_gaps(fit.system))
    parameters = consequents.network.parameters
    coefficients = consequents.solve(parameters, fit.penalty, fit.coefficients)
    return replace(fit, consequents=consequents, parameters=parameters, coefficients=coefficients)


def _warn_of_divergence(errors: list[float], problem: Problem) -> None:
    if not errors[-1] <= _DIVERGED * errors[0] + 1e-6 * problem.output_units.scale.max():
        notice = Notice(
            "Training diverged: its error rose from {first:.3g} to {last:.3g}. The best iteration "
            "was kept. Use a smaller {step_size}, or {solver}.",
            kind="diverged",
            changes_answer=True,
            first=errors[0],
            last=errors[-1],
            step_size=Option("step_size"),
            solver=Option("solver", "lm"),
        )
        warnings.warn(notice, AnfisWarning, stacklevel=6)


def _resolved(
    solver: Method, consequents: Consequents, premises: PremiseParameterization
) -> Method:
    if solver == "lm" and consequents.size > MAX_EQUATIONS:
        n_rules, n_columns = consequents.network.shape[1:]
        way_out = Notice("Use {option}.", option=Option("solver", "lbfgs"))
        require_room(Option("solver", "lm"), n_rules, n_columns, consequents.size, way_out)
    if solver != "auto":
        return solver
    return "lm" if consequents.size + len(premises) <= _MOST_UNKNOWNS_FOR_LM else "lbfgs"


def _run(training: Training, solver: Method, options: FitOptions, searches_all: bool) -> None:
    if not len(training.premises) and not searches_all:
        start = training.parameters, training.coefficients
        loss = training.consequents.network.loss(training.consequents.problem.rows, *start)
        training.record(*start, loss, 1)
    elif solver == "hybrid":
        train_hybrid(training, options.step_size)
    elif solver == "lm":
        train_marquardt(training)
    elif solver == "lbfgs":
        train_lbfgs(training)
    else:
        budget = training.history.most * options.population
        max_evals = min(budget, options.max_evals or budget)
        train_population(
            training, solver, size=options.population, max_evals=max_evals, search_all=searches_all
        )
