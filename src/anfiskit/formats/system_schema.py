"""A fuzzy system as JSON. These names are the file format: add to them, but never change one."""

import sys
from typing import Annotated, Any

from msgspec import Meta, Struct

from anfiskit.errors import InputError
from anfiskit.fuzzy import Category, Column, FuzzySystem, Input, LevelSet, Output, OutputTerm, Term
from anfiskit.fuzzy import system as model
from anfiskit.fuzzy.comments import Comment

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
    terms: tuple[_Term, ...]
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
    terms: tuple[_LevelSet, ...]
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
    and_method: model.AndMethod
    or_method: model.OrMethod
    output_method: model.OutputMethod
    link: model.Link
    inputs: Annotated[list[_Input | _Category], Meta(max_length=model.MAX_INPUTS)]
    outputs: Annotated[list[_Output], Meta(max_length=model.MAX_INPUTS)]
    rules: Annotated[list[_Rule], Meta(max_length=model.MAX_RULES)]
    implication: model.Implication = "min"
    aggregation: model.Aggregation = "max"
    n_samples: int = 101
    comments: tuple[Comment, ...] = ()


# Each pair has the same fields, so one function copies either way.
_PAIRS = {
    Term: _Term,
    LevelSet: _LevelSet,
    Input: _Input,
    Category: _Category,
    OutputTerm: _OutputTerm,
    Column: _Indicator,
}
_COUNTERPARTS: dict[type, Any] = _PAIRS | {stored: kind for kind, stored in _PAIRS.items()}


def store_system(system: FuzzySystem) -> StoredSystem:
    """Put a system in the form that is written."""
    outputs = []
    for output in system.outputs:
        terms = list(map(_counterpart, output.terms))
        sides = ([], terms) if system.is_mamdani else (terms, [])
        outputs.append(_Output(output.name, output.range, *sides, output.floor, output.ceiling))
    tables = system.antecedents, system.consequents, system.weights, system.uses_or, system.inferred
    return StoredSystem(
        inputs=list(map(_counterpart, system.inputs)),
        outputs=outputs,
        rules=[_Rule(*rule) for rule in zip(*(table.tolist() for table in tables), strict=True)],
        **_settings(system),
    )


def restore_system(stored: StoredSystem) -> FuzzySystem:
    """Build the system, which checks whatever the schema cannot."""
    widths = len(stored.inputs), len(stored.outputs)
    for number, rule in enumerate(stored.rules, start=1):
        if (len(rule.antecedent), len(rule.consequent)) != widths:
            raise InputError(f"Rule {number} needs one number for each input and each output.")
    outputs = (
        Output(o.name, o.range, tuple(map(_counterpart, [*o.terms, *o.shapes])), o.floor, o.ceiling)
        for o in stored.outputs
    )
    tables: Any = (
        [getattr(rule, name) for rule in stored.rules] for name in _Rule.__struct_fields__
    )
    inputs = tuple(map(_counterpart, stored.inputs))
    return FuzzySystem(inputs, tuple(outputs), *tables, **_settings(stored))


def _settings(source: FuzzySystem | StoredSystem) -> dict[str, Any]:
    names = set(StoredSystem.__struct_fields__) - {"inputs", "outputs", "rules"}
    settings = {name: getattr(source, name) for name in names}
    # msgspec omits a default only if it is the same object, which an unpickled string is not.
    return {k: sys.intern(str(v)) if isinstance(v, str) else v for k, v in settings.items()}


def _counterpart(part: Any) -> Any:
    """Put an input, a term or a column in its stored form, or take it back from that."""
    if isinstance(part, str):  # a column that is an input's value is stored as the input's name
        return Column(part)
    if isinstance(part, Column) and part.level is None and not part.missing:
        return part.input
    fields = {name: getattr(part, name) for name in type(part).__annotations__}
    for name in fields.keys() & {"terms", "columns"}:
        fields[name] = tuple(map(_counterpart, fields[name]))
    return _COUNTERPARTS[type(part)](**fields)
