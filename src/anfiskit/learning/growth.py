"""The default learner."""

from dataclasses import replace

from anfiskit.learning.clusters import clustered
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit
from anfiskit.learning.freedom import Freedom
from anfiskit.learning.network import Network
from anfiskit.learning.problem import Problem
from anfiskit.learning.recipe import Recipe
from anfiskit.learning.solvers import starting_fit, train


def grow(problem: Problem, recipe: Recipe) -> tuple[Fit, Fit]:
    """Return the fit that training began from, and the final one."""
    n_rules = recipe.n_rules or max(1, min(6, len(problem.rows.X) // 50))
    skeleton = clustered(problem, "kmeans", n_rules=n_rules, radius=0, membership=recipe.membership)
    network = Network(problem, skeleton)
    start = starting_fit(Consequents(problem, network))
    recipe = replace(recipe, solver="lbfgs")
    return start, train(start, Freedom(skeleton), recipe, lambda part: Consequents(part, network))
