"""The optimisers by name, and the ways to choose one."""

from copy import deepcopy
from dataclasses import fields

from anfiskit.errors import InputError, suggest
from anfiskit.optimize.base import AskTell, Optimizer
from anfiskit.optimize.bees import ABC
from anfiskit.optimize.beetle import BAS
from anfiskit.optimize.biogeography import BBO
from anfiskit.optimize.cauchy_beetles import CESBAS
from anfiskit.optimize.differential import DE
from anfiskit.optimize.flower_salps import FPASSA
from anfiskit.optimize.flowers import FPA
from anfiskit.optimize.genetic import GA
from anfiskit.optimize.particles import PSO
from anfiskit.optimize.reptile import RSA, PrintedRSA
from anfiskit.optimize.salps import SSA
from anfiskit.optimize.sampling import RandomSearch

OPTIMIZERS: dict[str, type[Optimizer]] = {
    "rsa": RSA,
    "rsa-printed": PrintedRSA,
    "bbo": BBO,
    "pso": PSO,
    "ga": GA,
    "abc": ABC,
    "fpa": FPA,
    "ssa": SSA,
    "fpassa": FPASSA,
    "bas": BAS,
    "cesbas": CESBAS,
    "de": DE,
    "random": RandomSearch,
}

Method = str | AskTell | type[AskTell]


def new_optimizer(method: Method) -> AskTell:
    """Make an optimiser for one run from a name, a class or an instance, which is left as it is."""
    if isinstance(method, str):
        if method.lower() not in OPTIMIZERS:
            raise InputError(f"There is no optimiser {method!r}: {suggest(method, OPTIMIZERS)}")
        return OPTIMIZERS[method.lower()]()
    if not all(callable(getattr(method, name, None)) for name in ("ask", "tell")):
        raise InputError(
            f"{method!r} is not an optimiser. Give a name such as 'pso', or a class with the "
            "methods ask(run) and tell(run, points, scores)."
        )
    return method() if isinstance(method, type) else deepcopy(method)


def optimizer_name(method: Method) -> str:
    """Name an optimiser for a table or a legend, with any settings that were changed.

    >>> optimizer_name(PSO), optimizer_name(RSA(beta=0.1))
    ('pso', 'rsa(beta=0.1)')
    """
    optimizer = new_optimizer(method)
    kind = type(optimizer)
    name = next((name for name, known in OPTIMIZERS.items() if known is kind), kind.__name__)
    changed = [
        f"{field.name}={getattr(optimizer, field.name)}"
        for field in (fields(optimizer) if isinstance(optimizer, Optimizer) else ())
        if getattr(optimizer, field.name) != field.default
    ]
    return f"{name}({', '.join(changed)})" if changed else name
