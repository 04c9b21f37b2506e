"""Time Mamdani inference against ferrifuzz and pyfuzzylite, on one thread and at 101 samples.

    pip install --no-deps ferrifuzz==0.2.1 pyfuzzylite==8.0.6
    OMP_NUM_THREADS=1 RAYON_NUM_THREADS=1 python benchmarks/mamdani.py

The peers are only run. They integrate in their own ways, so answers agree to about a sample.
"""

import itertools
import timeit
from collections.abc import Callable

import numpy as np

from anfiskit import FuzzySystem

N_ROWS = 20_000
TIPPER = """
use min for and
use max for or
input service in [0, 10]
  poor      = gaussian(0, 1.5)
  good      = gaussian(5, 1.5)
  excellent = gaussian(10, 1.5)
input food in [0, 10]
  rancid    = trapezoid(-2, 0, 1, 3)
  delicious = trapezoid(7, 9, 10, 12)
output tip in [0, 30]
  cheap    = triangle(0, 5, 10)
  average  = triangle(10, 15, 20)
  generous = triangle(20, 25, 30)
if service is poor or food is rancid then tip is cheap
if service is good then tip is average
if service is excellent or food is delicious then tip is generous
"""


def grid_text() -> str:
    """Write 125 rules: five triangles on each of three inputs, and seven on the output."""
    lines = ["use min for and", "use max for or"]
    for side, name, count in [*(("input", name, 5) for name in "abc"), ("output", "y", 7)]:
        lines.append(f"{side} {name} in [0, {count - 1}]")
        lines += [f"t{k} = triangle({k - 1}, {k}, {k + 1})" for k in range(count)]
    for a, b, c in itertools.product(range(5), repeat=3):
        lines.append(f"if a is t{a} and b is t{b} and c is t{c} then y is t{(a + b + c) // 2}")
    return "\n".join(lines)


def rule_lines(system: FuzzySystem) -> list[str]:
    """Return the rules in words that both peers read."""
    return [line.split("  #")[0] for line in str(system).splitlines() if line.startswith("if ")]


def ours(system: FuzzySystem) -> tuple[Callable, Callable]:
    """Return the calls for a batch and for one row."""
    return system.predict, system.compile()


def ferrifuzz(system: FuzzySystem) -> tuple[Callable, Callable]:
    """Build the same system in this Rust engine."""
    import ferrifuzz as ff

    shapes = {"gaussian": ff.GaussianMF, "triangle": ff.TriangularMF, "trapezoid": ff.TrapezoidalMF}
    engine = ff.FuzzySystem(resolution=system.n_samples)
    for own in (*system.inputs, *system.outputs):
        variable = ff.Variable(own.name, *own.range)
        for term in own.terms:
            variable[term.name] = shapes[term.shape](*term.parameters)
        (engine.add_input if own in system.inputs else engine.add_output)(variable)
    for line in rule_lines(system):
        engine.add_rule(line)
    names = [variable.name for variable in system.inputs]

    def batch(X):
        return engine.compute_batch(dict(zip(names, X.T, strict=True)))[system.outputs[0].name]

    return batch, engine.evaluate


def pyfuzzylite(system: FuzzySystem) -> tuple[Callable, Callable]:
    """Build the same system in this NumPy engine."""
    import fuzzylite as fl

    def terms(variable):
        return [getattr(fl, t.shape.title())(t.name, *t.parameters) for t in variable.terms]

    (output,) = system.outputs
    methods = {"aggregation": fl.Maximum(), "defuzzifier": fl.Centroid(system.n_samples)}
    low, high = output.range
    answer = fl.OutputVariable(
        output.name, minimum=low, maximum=high, terms=terms(output), **methods
    )
    block = fl.RuleBlock(
        conjunction=fl.Minimum(),
        disjunction=fl.Maximum(),
        implication=fl.Minimum(),
        activation=fl.General(),
        rules=[fl.Rule.create(line) for line in rule_lines(system)],
    )
    inputs = [fl.InputVariable(variable.name, terms=terms(variable)) for variable in system.inputs]
    engine = fl.Engine(input_variables=inputs, output_variables=[answer], rule_blocks=[block])

    def run(values):
        for variable, value in zip(inputs, values, strict=True):
            variable.value = value
        engine.process()
        return answer.value

    # It holds rows by samples, and is fastest while that fits in the cache.
    return lambda X: np.concatenate([run(part.T) for part in np.split(X, len(X) // 500)]), run


def nanoseconds(call: Callable, argument: object) -> float:
    """Return the least time of one call, over five runs of at least a fifth of a second."""
    timer = timeit.Timer("call(argument)", globals={"call": call, "argument": argument})
    number, _ = timer.autorange()
    return 1e9 * min(timer.repeat(5, number)) / number


def main() -> None:
    """Print the time for each row of a batch and for a lone row, and the ratios to ours."""
    print("| system | engine | batch, ns a row | ratio | one row, ns | ratio | largest gap |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, text in {"tipper": TIPPER, "125 rules": grid_text()}.items():
        system = FuzzySystem.from_text(text)
        X = np.random.default_rng(0).uniform(*system.inputs[0].range, (N_ROWS, len(system.inputs)))
        own = None
        for engine in (ours, ferrifuzz, pyfuzzylite):
            batch, one = engine(system)
            gap = np.abs(np.ravel(batch(X)) - system.predict(X)).max()
            row = X[0] if engine is ours else X[0].tolist()
            times = np.array([nanoseconds(batch, X) / N_ROWS, nanoseconds(one, row)])
            own = times if own is None else own
            cells = (
                f"{time:,.0f} | {ratio:.1f}" for time, ratio in zip(times, times / own, strict=True)
            )
            print(f"| {name} | {engine.__name__} | {' | '.join(cells)} | {gap:.2g} |")


if __name__ == "__main__":
    main()
