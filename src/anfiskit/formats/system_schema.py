"""A fuzzy system as JSON. These names are the file format: add to them, but never change one."""

import sys
from dataclasses import astuple
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, Column, FuzzySystem, Input, LevelSet, Output, OutputTerm, Term
from anfiskit.fuzzy.comments import Comment
from anfiskit.fuzzy.system import (
    MAX_INPUTS,
    MAX_RULES,
    Aggregation,
    AndMethod,
    Implication,
    Link,
    OrMethod,
    OutputMethod,
)

_TermNumber = Annotated[int, Meta(ge=-(2**31), le=2**31)]


class Node(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A JSON object. An unknown key is a fault, since it might have changed the predictions."""


class _Term(Node):
    name: str
    shape: str
    parameters: tuple[float, ...]
    missing: float | None = None


class _Input(Node, tag="number"):
    name: str
    range: tuple[float, float]
    terms: list[_Term]
    missing: float | None = None
    limits: tuple[float, float] | None = None
    missing_codes: tuple[float, ...] = ()


class _LevelSet(Node):
    name: str
    levels: tuple[str, ...]
    missing: float | None = None


class _Category(Node, tag="category"):
    name: str
    levels: tuple[str, ...]
    terms: list[_LevelSet]
    missing: tuple[float, ...] | None = None
    missing_codes: tuple[str, ...] = ()


class _Indicator(Node):
    input: str
    level: str | None = None
    missing: bool = False


class _OutputTerm(Node):
    name: str
    intercept: float
    columns: tuple[str | _Indicator, ...] = ()
    slopes: tuple[float, ...] = ()


class _Output(Node):
    name: str
    range: tuple[float, float]
    terms: list[_OutputTerm] = []
    shapes: list[_Term] = []
    floor: float | None = None
    ceiling: float | None = None


class _Rule(Node):
    antecedent: list[_TermNumber]
    consequent: list[_TermNumber]
    weight: float = 1.0
    uses_or: bool = False
    inferred: bool = False


class StoredSystem(Node, tag="FuzzySystem"):
    """Every field of a `FuzzySystem`."""

    name: str
    and_method: AndMethod
    or_method: OrMethod
    output_method: OutputMethod
    link: Link
    inputs: Annotated[list[_Input | _Category], Meta(max_length=MAX_INPUTS)]
    outputs: Annotated[list[_Output], Meta(max_length=MAX_INPUTS)]
    rules: Annotated[list[_Rule], Meta(max_length=MAX_RULES)]
    implication: Implication = "min"
    aggregation: Aggregation = "max"
    n_samples: int = 101
    comments: tuple[Comment, ...] = ()


def store_system(system: FuzzySystem) -> StoredSystem:
    """Put a system in the form that is written."""
    tables = system.antecedents, system.consequents, system.weights, system.uses_or, system.inferred
    return StoredSystem(
        inputs=list(map(_store_input, system.inputs)),
        outputs=list(map(_store_output, system.outputs)),
        rules=[_Rule(*rule) for rule in zip(*(table.tolist() for table in tables), strict=True)],
        **_settings(system),
    )


def restore_system(stored: StoredSystem) -> FuzzySystem:
    """Build the system, which checks whatever the schema cannot."""
    for number, rule in enumerate(stored.rules, start=1):
        if (len(rule.antecedent), len(rule.consequent)) != (
            len(stored.inputs),
            len(stored.outputs),
        ):
            raise InputError(f"Rule {number} needs one number for each input and each output.")

    def table(field: str) -> Any:
        return np.array([getattr(rule, field) for rule in stored.rules])

    return FuzzySystem(
        tuple(map(_restore_input, stored.inputs)),
        tuple(map(_restore_output, stored.outputs)),
        antecedents=table("antecedent"),
        consequents=table("consequent"),
        weights=table("weight"),
        uses_or=table("uses_or"),
        inferred=table("inferred"),
        **_settings(stored),
    )


def _settings(source: FuzzySystem | StoredSystem) -> dict[str, Any]:
    names = set(StoredSystem.__struct_fields__) - {"inputs", "outputs", "rules"}
    settings = {name: getattr(source, name) for name in names}
    # msgspec omits a default only if it is the same object, which an unpickled string is not.
    return {k: sys.intern(str(v)) if isinstance(v, str) else v for k, v in settings.items()}


def _store_output(output: Output) -> _Output:
    formulas = [_store_formula(term) for term in output.terms if isinstance(term, OutputTerm)]
    shapes = [_Term(*astuple(term)) for term in output.terms if isinstance(term, Term)]
    return _Output(output.name, output.range, formulas, shapes, output.floor, output.ceiling)


def _restore_output(stored: _Output) -> Output:
    terms = (*map(_restore_formula, stored.terms), *map(_restore_term, stored.shapes))
    return Output(stored.name, stored.range, terms, stored.floor, stored.ceiling)


def _restore_term(stored: _Term) -> Term:
    return Term(stored.name, stored.shape, stored.parameters, stored.missing)


def _store_input(variable: Input | Category) -> _Input | _Category:
    if isinstance(variable, Category):
        sets = [_LevelSet(term.name, term.levels, term.missing) for term in variable.terms]
        return _Category(
            variable.name, variable.levels, sets, variable.missing, variable.missing_codes
        )
    terms = [_Term(*astuple(term)) for term in variable.terms]
    return _Input(
        variable.name,
        variable.range,
        terms,
        variable.missing,
        variable.limits,
        variable.missing_codes,
    )


def _restore_input(stored: _Input | _Category) -> Input | Category:
    if isinstance(stored, _Category):
        sets = tuple(LevelSet(term.name, term.levels, term.missing) for term in stored.terms)
        return Category(stored.name, stored.levels, sets, stored.missing, stored.missing_codes)
    terms = tuple(map(_restore_term, stored.terms))
    return Input(
        stored.name, stored.range, terms, stored.missing, stored.limits, stored.missing_codes
    )


def _store_formula(term: OutputTerm) -> _OutputTerm:
    columns = (
        _Indicator(*c) if c.missing or c.level is not None else c.input for c in term.columns
    )
    return _OutputTerm(term.name, term.intercept, tuple(columns), term.coefficients)


def _restore_formula(stored: _OutputTerm) -> OutputTerm:
    columns = (
        Column(c) if isinstance(c, str) else Column(c.input, c.level, c.missing)
        for c in stored.columns
    )
    return OutputTerm(stored.name, stored.intercept, tuple(columns), stored.slopes)
