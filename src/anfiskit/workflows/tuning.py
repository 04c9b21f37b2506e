"""Fit an expert's rules to a table's names, and list what training moved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from anfiskit.errors import InputError, count_of, first_few
from anfiskit.fuzzy.shapes import SHAPES
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.text import column_text, term_label
from anfiskit.fuzzy.variables import OutputTerm, Term

Place = tuple[str, str, str]


def with_input_names(system: FuzzySystem, names: Sequence[str]) -> FuzzySystem:
    """Rename a system's inputs, so that the tuned model finds its columns by itself."""
    if len(system.inputs) != len(names):
        raise InputError(
            f"The starting rules take {count_of(len(system.inputs), 'input')}, but the lags make "
            f"{len(names)}: {first_few(names)}."
        )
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
    new = {place: value for place, _, value in _parameters(after)}
    moved = [
        (place[0], label, place[2], value, new[place])
        for place, label, value in (_parameters(before) if before else ())
        if place in new and not np.isclose(value, new[place], rtol=1e-9, atol=0)
    ]
    return pd.DataFrame(moved, columns=["variable", "term", "parameter", "before", "after"])


def _parameters(system: FuzzySystem) -> Iterator[tuple[Place, str, float]]:
    for variable in (*system.inputs, *system.outputs):
        for term in variable.terms:
            label = term.name if isinstance(term, OutputTerm) else term_label(term)
            for name, value in _numbers(
                term, is_risk=system.link == "logistic" and not system.is_additive
            ):
                yield (variable.name, term.name, name), label, value


def _numbers(term: object, *, is_risk: bool) -> Iterable[tuple[str, float]]:
    if isinstance(term, Term):
        return zip(SHAPES[term.shape].parameters, term.parameters, strict=True)
    if not isinstance(term, OutputTerm):
        return ()
    if not term.columns:  # a risk is shown as the expert would write it
        return [("value", float(expit(term.intercept)) if is_risk else term.intercept)]
    names = ["intercept", *map(column_text, term.columns)]
    return zip(names, (term.intercept, *term.slopes), strict=True)
