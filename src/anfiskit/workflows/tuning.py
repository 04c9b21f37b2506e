"""Fit an expert's rules to a table's names, and list what training moved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.text import column_text
from anfiskit.fuzzy.variables import OutputTerm, Term

Place = tuple[str, str, str]


def with_input_names(system: FuzzySystem, names: Sequence[str]) -> FuzzySystem:
    """Rename a system's inputs, so that the tuned model finds its columns by itself."""
    new = dict(zip((variable.name for variable in system.inputs), names, strict=True))

    def renamed(term: OutputTerm | Term) -> OutputTerm | Term:
        if isinstance(term, Term):
            return term
        return replace(term, columns=tuple(c._replace(input=new[c.input]) for c in term.columns))

    return replace(
        system,
        inputs=tuple(replace(variable, name=new[variable.name]) for variable in system.inputs),
        outputs=tuple(replace(o, terms=tuple(map(renamed, o.terms))) for o in system.outputs),
    )


def changes(before: FuzzySystem | None, after: FuzzySystem) -> pd.DataFrame:
    """List the parameters that differ: `variable`, `term`, `parameter`, `before` and `after`."""
    old, new = dict(_parameters(before)) if before else {}, dict(_parameters(after))
    moved = [
        (*place, value, new[place])
        for place, value in old.items()
        if place in new and not np.isclose(value, new[place], rtol=1e-9, atol=0)
    ]
    return pd.DataFrame(moved, columns=["variable", "term", "parameter", "before", "after"])


def _parameters(system: FuzzySystem) -> Iterator[tuple[Place, float]]:
    for variable in (*system.inputs, *system.outputs):
        for term in variable.terms:
            for name, value in _numbers(
                term, is_risk=system.link == "logistic" and not system.is_additive
            ):
                yield (variable.name, term.name, name), value


def _numbers(term: object, *, is_risk: bool) -> Iterable[tuple[str, float]]:
    if isinstance(term, Term):
        return zip(SHAPES[term.shape].parameters, term.parameters, strict=True)
    if not isinstance(term, OutputTerm):
        return ()
    if not term.columns:  # a risk is shown as the expert would write it
        return [("value", float(expit(term.intercept)) if is_risk else term.intercept)]
    names = ["intercept", *map(column_text, term.columns)]
    return zip(names, (term.intercept, *term.coefficients), strict=True)
