"""Derivative-free optimisers, which know nothing of fuzzy logic."""

from anfiskit.optimize.base import AskTell, Optimizer, Run
from anfiskit.optimize.bees import ABC
from anfiskit.optimize.beetle import BAS
from anfiskit.optimize.biogeography import BBO
from anfiskit.optimize.catalogue import OPTIMIZERS, Method, new_optimizer, optimizer_name
from anfiskit.optimize.cauchy_beetles import CESBAS
from anfiskit.optimize.differential import DE
from anfiskit.optimize.driver import Result, minimize, passing_interrupts
from anfiskit.optimize.flower_salps import FPASSA
from anfiskit.optimize.flowers import FPA
from anfiskit.optimize.genetic import GA
from anfiskit.optimize.particles import PSO
from anfiskit.optimize.reptile import RSA, PrintedRSA
from anfiskit.optimize.salps import SSA
from anfiskit.optimize.sampling import RandomSearch

__all__ = [
    "ABC",
    "BAS",
    "BBO",
    "CESBAS",
    "DE",
    "FPA",
    "FPASSA",
    "GA",
    "OPTIMIZERS",
    "PSO",
    "RSA",
    "SSA",
    "AskTell",
    "Method",
    "Optimizer",
    "PrintedRSA",
    "RandomSearch",
    "Result",
    "Run",
    "minimize",
    "new_optimizer",
    "optimizer_name",
    "passing_interrupts",
]
