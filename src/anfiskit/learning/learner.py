"""From a problem and its options to a system."""

from dataclasses import replace

from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.variables import with_terms
from anfiskit.learning.assembly import Naming, assemble, has_gaps, output_terms, with_catch_all
from anfiskit.learning.clusters import clustered
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.fit import Fit, Learned
from anfiskit.learning.grid import grid
from anfiskit.learning.growth import grow
from anfiskit.learning.network import Network
from anfiskit.learning.options import FitOptions, Partition
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Problem
from anfiskit.learning.solvers import starting_fit, train
from anfiskit.learning.tuning import tune
from anfiskit.learning.validation import choose_penalty, linear_model, with_shared_penalty

_CLUSTER_COUNTS = (2, 3, 4, 6, 8, 12, 16)
# More clusters must cut the validated loss to this share, or they are not worth reading.
_WORTHWHILE = 0.98
_ROWS_TO_COUNT_CLUSTERS = 5_000


def learn(problem: Problem, options: FitOptions) -> Learned:
    """Place rules, train them, and return them in the user's units."""
    if isinstance(options.partition, FuzzySystem):
        return tune(problem, options.partition, options)
    problem = with_shared_penalty(problem)
    automatic = isinstance(options.partition, str) and options.partition == options.solver == "auto"
    names: Naming = "given" if isinstance(options.partition, Partition) else "rank"
    if options.partition == "grown" or (automatic and problem.input_units.rounds):
        (start, fit), names = grow(problem, options), "extent"
    else:
        problem, skeleton = _place_rules(problem, options)
        start = starting_fit(Consequents(problem, Network(problem, skeleton)))
        fit = train(start, PremiseParameterization(skeleton), options)

    def readable(fit: Fit) -> FuzzySystem:
        return assemble(fit.consequents.problem, fit.system, fit.coefficients, names)

    system = readable(fit)
    started = system if fit is start else readable(start)
    if problem.bounded and has_gaps(system):
        problem = fit.consequents.problem
        linear = starting_fit(linear_model(problem)).coefficients
        terms = [replace(term, name="otherwise") for (term,) in output_terms(problem, linear)]
        system = with_catch_all(system, terms)
    return fit.as_learned(system, started)


def _place_rules(problem: Problem, options: FitOptions) -> tuple[Problem, FuzzySystem]:
    if isinstance(partition := options.partition, Partition):
        given = {j: with_terms(problem.given_inputs[j], t) for j, t in partition.terms.items()}
        terms = {j: problem.input_units.learner_input(j, v).terms for j, v in given.items()}
        return problem, problem.skeleton(terms, partition.antecedents)
    shapes = options.shapes(len(problem.inputs), "gaussian")
    if partition == "grid":
        return grid(problem, options.n_terms, shapes)
    method = "kmeans" if partition == "auto" else str(partition)

    def with_rules(count: int) -> FuzzySystem:
        return clustered(problem, method, n_rules=count, radius=options.radius, shapes=shapes)

    if options.n_rules or method == "subtractive":
        return problem, with_rules(options.n_rules or 0)
    sample = problem.sample(_ROWS_TO_COUNT_CLUSTERS)
    best: tuple[float, FuzzySystem] | None = None
    for skeleton in map(with_rules, _CLUSTER_COUNTS):
        network = Network(sample, skeleton)
        loss = choose_penalty(Consequents(sample, network), network.parameters).loss
        if best is None or loss < _WORTHWHILE * best[0]:
            best = loss, skeleton
        elif skeleton.n_rules >= 2 * best[1].n_rules:
            break
    assert best
    return problem, best[1]
