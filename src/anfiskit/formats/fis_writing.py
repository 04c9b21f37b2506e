"""Write a system as a ``.fis`` file that MATLAB and Octave read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from anfiskit.errors import count_of, first_few
from anfiskit.formats import fis_dialects as fis
from anfiskit.formats.fis_categories import code_categories
from anfiskit.fuzzy import SHAPES, Category, FuzzySystem, Input, Output, OutputTerm, Term
from anfiskit.fuzzy.additive import with_term
from anfiskit.fuzzy.text import number_text

# Probabilities from 0.00005 to 0.99995. Its middle, MATLAB's fallback, is a probability of a half.
_LOG_ODDS_RANGE = (-10.0, 10.0)
# What would end a name early: in any line, and in a term's line as Octave splits it.
_UNSAFE = re.compile(r"['\x00-\x1f\x7f-\x9f\u2028\u2029]")
_UNSAFE_IN_TERMS = re.compile(rf"[=:,\[\]]|{_UNSAFE.pattern}")


def write_fis(system: FuzzySystem) -> tuple[str, list[str]]:
    """Return a system's ``.fis`` text, and notices of what it leaves out.

    The file gives the same answers for complete rows within the limits.
    """
    notices = list(_left_out(system))
    system, codes = code_categories(system)
    system = _fill_blanks(system)
    renamed: dict[str, str] = {}
    lines = list(_lines(system, renamed))
    if renamed:
        changes = first_few(f"{old!r} is {new!r}" for old, new in renamed.items())
        notices.append(f"A .fis file cannot hold some of the names, so {changes}.")
    return "\n".join(lines) + "\n", notices + codes


def _left_out(system: FuzzySystem) -> Iterator[str]:
    limited = [v.name for v in system.inputs if not isinstance(v, Category) and v.limits]
    if limited:
        yield (
            f"The .fis file leaves out the limits of {first_few(limited)}. They are its ranges, "
            "and beyond them it extrapolates where the model would clip."
        )
    if optional := [v.name for v in system.inputs if v.missing is not None]:
        yield (
            f"The .fis file leaves out the handling of missing values in {first_few(optional)}. "
            "It answers complete rows only."
        )
    numeric = (v for v in system.inputs if isinstance(v, Input))
    if codes := [f"{number_text(code)} in {v.name}" for v in numeric for code in v.missing_codes]:
        yield f"The .fis file takes {first_few(codes)} as a number, and no longer as missing."
    if system.link == "logistic":
        yield (
            "The .fis file leaves out the logistic link, and gives log-odds. The probability is "
            "1 / (1 + exp(-output))."
        )
    if system.link == "softmax":
        yield (
            "The .fis file leaves out the softmax link, and gives each class a score. Its "
            "probability is exp(score), over the sum of those."
        )
    if bounded := [o.name for o in system.outputs if (o.floor, o.ceiling) != (None, None)]:
        yield f"The .fis file leaves out the floor or ceiling of {first_few(bounded)}."
    if system.n_samples != FuzzySystem.n_samples:
        yield f"The .fis file leaves out the number of samples, which is {system.n_samples}."
    if count := int(system.inferred.sum()):
        yield f"The .fis file leaves out the marks of {count_of(count, 'inferred rule')}."
    if system.comments:
        yield "The .fis file leaves out the comments."


def _fill_blanks(system: FuzzySystem) -> FuzzySystem:
    """Give every rule a clause and every input a term, which changes no answer."""
    inputs, antecedents = list(system.inputs), system.antecedents.copy()
    blank = ~antecedents.any(axis=1)
    if blank.any():
        inputs[0], number = with_term(inputs[0], fis.ANYTHING)
        antecedents[blank, 0] = np.where(system.uses_or[blank], -number, number)
    inputs = [v if v.terms else with_term(v, fis.ANYTHING)[0] for v in inputs]
    return replace(system, inputs=tuple(inputs), antecedents=antecedents)


def _lines(system: FuzzySystem, renamed: dict[str, str]) -> Iterator[str]:
    def safe(names: list[str], stem: str, unsafe: re.Pattern[str] = _UNSAFE) -> list[str]:
        written = fis.unique_names([unsafe.sub("_", name) for name in names], stem)
        renamed.update((old, new) for old, new in zip(names, written, strict=True) if old != new)
        return written

    yield from _head(system, *safe([system.name or fis.UNTITLED], ""))
    places = {variable.name: j for j, variable in enumerate(system.inputs)}
    for side, variables in (("Input", system.inputs), ("Output", system.outputs)):
        names = safe([variable.name for variable in variables], side.lower())
        for number, (variable, name) in enumerate(zip(variables, names, strict=True), start=1):
            assert not isinstance(variable, Category)
            span = _range(variable)
            if isinstance(variable, Input) or system.is_mamdani:
                meanings = list(map(_shape, variable.terms))
            else:
                meanings = [_formula(term, places) for term in variable.terms]
                if system.link != "identity":
                    scale = "log_odds" if system.link == "logistic" else "score"
                    name, span = f"{name}_{scale}", _LOG_ODDS_RANGE
            yield f"\n[{side}{number}]\nName='{name}'\nRange=[{_spaced(span)}]"
            yield f"NumMFs={len(variable.terms)}"
            words = safe([term.name for term in variable.terms], "mf", _UNSAFE_IN_TERMS)
            for k, (function, numbers) in enumerate(meanings, start=1):
                word = words[k - 1].replace(" ", fis.UNBREAKABLE_SPACE)
                yield f"MF{k}='{word}':'{function}',[{_spaced(numbers)}]"
    yield "\n[Rules]"
    tables = system.antecedents, system.consequents, system.weights, system.uses_or
    for clauses, conclusions, weight, uses_or in zip(*(t.tolist() for t in tables), strict=True):
        yield f"{_spaced(clauses)}, {_spaced(conclusions)} ({number_text(weight)}) : {1 + uses_or}"


def _head(system: FuzzySystem, name: str) -> Iterator[str]:
    # MATLAB ignores these in a Sugeno system. With others, Octave would merge like conclusions.
    words = {"ImpMethod": "prod", "AggMethod": "sum"}
    kind = "mamdani" if system.is_mamdani else "sugeno"
    for key, (setting, choices) in fis.METHODS[kind].items():
        words[key] = next(word for word in choices if choices[word] == getattr(system, setting))
    yield f"[System]\nName='{name}'\nType='{kind}'\nVersion=2.0"
    yield f"NumInputs={len(system.inputs)}\nNumOutputs={len(system.outputs)}"
    yield f"NumRules={system.n_rules}"
    yield from (f"{key}='{words[key]}'" for key in fis.METHODS["mamdani"])


def _range(variable: Input | Output) -> tuple[float, float]:
    """Octave refuses rows beyond the range, so it is all that the file is right for."""
    low, high = getattr(variable, "limits", None) or variable.range
    if low < high or isinstance(variable, Output):
        return low, high
    return min(low - 1, low / 2), max(high + 1, high / 2)


def _shape(term: Term) -> tuple[str, Iterable[float]]:
    if term.shape == "nowhere":
        return "trapmf", [fis.FAR_RIGHT[0] * k for k in range(1, 5)]
    first, second = term.parameters[:2]
    if fis.FAR_LEFT[1] < first < second < fis.FAR_RIGHT[0]:
        if term.shape == "ramp_up":
            return "trapmf", term.parameters + fis.FAR_RIGHT
        if term.shape == "ramp_down":
            return "trapmf", fis.FAR_LEFT + term.parameters
    shape = SHAPES[term.shape]
    return shape.matlab, [term.parameters[index] for index in shape.matlab_order]


def _formula(term: OutputTerm, places: dict[str, int]) -> tuple[str, Iterable[float]]:
    coefficients = [0.0] * len(places)
    for column, coefficient in zip(term.columns, term.slopes, strict=True):
        coefficients[places[column.input]] += coefficient
    if term.columns:
        return "linear", [*coefficients, term.intercept]
    return "constant", [term.intercept]


def _spaced(numbers: Iterable[float]) -> str:
    return " ".join(map(number_text, numbers))
