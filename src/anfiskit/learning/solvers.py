"""Training given premises with the solver that a recipe names."""

import math
from dataclasses import replace

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.freedom import Freedom
from anfiskit.learning.hybrid import train_hybrid
from anfiskit.learning.lbfgs import train_lbfgs
from anfiskit.learning.limits import MAX_EQUATIONS, require_room
from anfiskit.learning.marquardt import train_marquardt
from anfiskit.learning.population import train_population
from anfiskit.learning.recipe import GRADIENT_SOLVERS, Recipe
from anfiskit.learning.ridge import Penalty
from anfiskit.learning.training import Training
from anfiskit.learning.validation import choose_penalty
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


def starting_fit(consequents: Consequents, ladder: Floats | None = None) -> Fit:
    """Choose the penalty, and solve the consequents for the premises as they stand."""
    problem, parameters = consequents.problem, consequents.network.parameters
    if problem.penalty is None:
        penalty, loss, near = choose_penalty(consequents, parameters, ladder)
    else:
        penalty = Penalty(problem.penalty, problem.shared_penalty or math.inf)
        loss, near = math.nan, consequents.prior
    coefficients = consequents.solve(parameters, penalty, near)
    return Fit(consequents, parameters, coefficients, penalty, validated_loss=loss)


def train(start: Fit, freedom: Freedom, recipe: Recipe) -> Fit:
    """Move the premises, and return the best system that the solver finds."""
    whole, problem = start.consequents, start.consequents.problem
    if recipe.max_iter == 0:
        return start
    solver = _settle(recipe.solver, whole, freedom)
    by_gradient = solver in GRADIENT_SOLVERS
    few_rows = len(problem.rows.X) < _ROWS_PER_PARAMETER * len(freedom)
    at_risk = by_gradient and few_rows and not freedom.keeps_meaning
    if at_risk and problem.penalty is None and math.isfinite(start.validated_loss):
        freedom = freedom.stiffened(problem, start.validated_loss)
    stops_early = recipe.early_stopping
    if stops_early is None:
        stops_early = at_risk and recipe.max_iter is None
    part = problem.sample(_PREMISE_ROWS) if recipe.solver == "auto" else problem
    part = part.holding_out() if stops_early else part
    consequents, coefficients = whole, start.coefficients
    if part is not problem:
        consequents = whole.on(part)
        coefficients = consequents.solve(start.parameters, start.penalty, coefficients)

    max_iter = recipe.max_iter or _ITERATIONS
    if recipe.max_evals and not by_gradient:
        max_iter = min(
            recipe.max_iter or recipe.max_evals, -(-recipe.max_evals // recipe.population)
        )
    training = Training(
        consequents,
        freedom,
        start.penalty,
        start.parameters,
        coefficients,
        max_iter=max_iter,
        goal=recipe.tol,
        patience=_PATIENCE.get(str(solver), _USUAL_PATIENCE) if stops_early else math.inf,
        watch=recipe.watch,
    )
    searches_all = recipe.search == "all" and not by_gradient
    _run(training, solver, recipe, searches_all)

    parameters, coefficients, held_out = training.parameters, training.coefficients, None
    if (held := part.validation) is not None:
        held_out = held, whole.network.outputs(held, parameters, coefficients)
    if not searches_all and (part is not problem or problem.loss != "squared"):
        coefficients = whole.solve(parameters, start.penalty, coefficients)
    return replace(
        start,
        parameters=parameters,
        coefficients=coefficients,
        history=training.history,
        n_tuned=len(freedom),
        held_out=held_out,
    )


def _settle(solver: Method, consequents: Consequents, freedom: Freedom) -> Method:
    if solver == "lm" and consequents.size > MAX_EQUATIONS:
        n_rules, n_columns = consequents.network.shape[1:]
        require_room('solver="lm"', n_rules, n_columns, consequents.size, 'Use solver="lbfgs".')
    if solver != "auto":
        return solver
    return "lm" if consequents.size + len(freedom) <= _MOST_UNKNOWNS_FOR_LM else "lbfgs"


def _run(training: Training, solver: Method, recipe: Recipe, searches_all: bool) -> None:
    if not len(training.freedom) and not searches_all:
        start = training.parameters, training.coefficients
        loss = training.consequents.network.loss(training.consequents.problem.rows, *start)
        training.record(*start, loss, 1)
    elif solver == "hybrid":
        train_hybrid(training, recipe.step_size)
    elif solver == "lm":
        train_marquardt(training)
    elif solver == "lbfgs":
        train_lbfgs(training)
    else:
        budget = training.max_iter * recipe.population
        max_evals = min(budget, recipe.max_evals or budget)
        train_population(
            training, solver, size=recipe.population, max_evals=max_evals, search_all=searches_all
        )
