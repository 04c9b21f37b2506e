"""The nouns of a fuzzy system: inputs, outputs and their terms."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few, suggest
from anfiskit.fuzzy.shapes import SHAPES, shape_named


@dataclass(frozen=True)
class Term:
    """A word for a stretch of a numeric input, such as ``high = trapezoid(97, 101, 104, 104)``.

    Attributes
    ----------
    name : str
    shape : str
        A key of `SHAPES`.
    parameters : tuple of float
        In the input's units, in the order that the shape names them.
    missing : float, optional
        The membership of a missing value, usually the mean of the training rows. Without it, a
        clause on this term drops out of its rule where the input is missing.
    """

    name: str
    shape: str
    parameters: tuple[float, ...]
    missing: float | None = None

    def __post_init__(self) -> None:
        _require_membership(self)
        if fault := shape_named(self.shape).fault(self.parameters):
            raise InputError(f"The term {self.name} is not a valid {self.shape}: {fault}.")


@dataclass(frozen=True)
class Input:
    """A numeric input.

    Attributes
    ----------
    name : str
    range : (float, float)
        The values that the system is meant for. Checks and figures cover it; nothing is clipped.
    terms : tuple of Term
    missing : float, optional
        Stands in the consequents where the input is missing. Without it, such a row's answer
        is NaN.
    limits : (float, float), optional
        Values beyond these are clipped to them, with a warning.
    missing_codes : tuple of float
        Values that mean "missing", such as a blood pressure of 0.
    """

    name: str
    range: tuple[float, float]
    terms: tuple[Term, ...] = ()
    missing: float | None = None
    limits: tuple[float, float] | None = None
    missing_codes: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        require_unique([term.name for term in self.terms], f"terms of {self.name}")
        _require_span(self.range, f"range of {self.name}")
        _require_finite(self.missing_codes, f"codes for missing of {self.name}")
        if self.limits is not None:
            _require_span(self.limits, f"limits of {self.name}")
        if self.missing is not None:
            _require_finite([self.missing], f"missing value of {self.name}")


@dataclass(frozen=True)
class LevelSet:
    """A crisp term of a category: true for the listed levels. `missing` is as in `Term`."""

    name: str
    levels: tuple[str, ...]
    missing: float | None = None

    def __post_init__(self) -> None:
        _require_membership(self)


@dataclass(frozen=True)
class Category:
    """An input whose values are unordered levels.

    Attributes
    ----------
    name : str
    levels : tuple of str
        A value that is not among them counts as missing, with a warning.
    terms : tuple of LevelSet
    missing : tuple of float, optional
        One frequency per level. They stand in for the levels' indicators where the input is
        missing. Without them, such a row's answer is NaN.
    missing_codes : tuple of str
        Values that mean "missing", and so draw no warning.
    """

    name: str
    levels: tuple[str, ...]
    terms: tuple[LevelSet, ...] = ()
    missing: tuple[float, ...] | None = None
    missing_codes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_unique(self.levels, f"levels of {self.name}")
        require_unique([term.name for term in self.terms], f"terms of {self.name}")
        if not self.levels:
            raise InputError(f"The category {self.name} needs at least one level.")
        known = set(self.levels)
        for term in self.terms:
            if strangers := [level for level in term.levels if level not in known]:
                raise InputError(
                    f"The term {term.name} lists {strangers[0]}, which is not a level of "
                    f"{self.name}: {suggest(strangers[0], self.levels)}"
                )
        shares = self.missing
        if shares is not None and (
            len(shares) != len(self.levels) or not all(0 <= share <= 1 for share in shares)
        ):
            raise InputError(
                f"{self.name} has {len(self.levels)} levels, so it needs as many missing "
                f"frequencies, each from 0 to 1, not {first_few(shares)}."
            )


class Column(NamedTuple):
    """What a consequent's coefficient multiplies.

    ``Column("age")`` is a numeric input's value, ``Column("brand", "Moderna")`` is 1 where a
    category has that level, and ``Column("age", missing=True)`` is 1 where the input is missing.
    """

    input: str
    level: str | None = None
    missing: bool = False


@dataclass(frozen=True)
class OutputTerm:
    """What a rule concludes: ``intercept + sum(slope * column)``, or just a constant.

    Attributes
    ----------
    name : str
    intercept : float
    columns : tuple of Column
    slopes : tuple of float
        A coefficient for each column.
    """

    name: str
    intercept: float
    columns: tuple[Column, ...] = ()
    slopes: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not math.isfinite(sum(self.slopes, self.intercept)):  # quick, as there may be thousands
            _require_finite((self.intercept, *self.slopes), f"coefficients of {self.name}")
        if len(self.columns) != len(self.slopes):
            raise InputError(f"The output term {self.name} needs one coefficient for each column.")


@dataclass(frozen=True)
class Output:
    """An output, with the terms that rules may conclude.

    Attributes
    ----------
    name : str
    range : (float, float)
        The values expected. Answers are not clipped to it.
    terms : tuple of OutputTerm, or of Term
        Formulas in a Sugeno system, and shapes over the range in a Mamdani system.
    floor, ceiling : float, optional
        Answers are clipped to these, after the link.
    """

    name: str
    range: tuple[float, float]
    terms: tuple[Any, ...] = ()
    floor: float | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        if ends := [end for end in (self.floor, self.ceiling) if end is not None]:
            _require_span((ends[0], ends[-1]), f"floor and ceiling of {self.name}")
        require_unique([term.name for term in self.terms], f"terms of {self.name}")
        _require_span(self.range, f"range of {self.name}")


def missing_term(name: str, variable: Input | Category | None = None) -> Any:
    """Make the term of "x is missing". For a category it is a set of no levels."""
    if isinstance(variable, Category):
        return LevelSet(name, (), 1.0)
    return Term(name, "nowhere", (), 1.0)


def is_missing_term(term: Term | LevelSet) -> bool:
    """Tell whether a term holds where its input is missing, and nowhere else."""
    is_empty = term.shape == "nowhere" if isinstance(term, Term) else not term.levels
    return is_empty and term.missing == 1


def grades_of(variable: Input | Category, term: Term | LevelSet, x: Floats) -> Floats:
    """Return a term's memberships. That of a missing value is the term's own, or else NaN."""
    (grades,) = _grades(variable, [term], x)
    grades[np.isnan(x)] = np.nan if term.missing is None else term.missing
    return grades


def _grades(variable: Input | Category, terms: Sequence[Any], x: Floats) -> list[Floats]:
    """Return each term's memberships, which mean nothing where `x` is missing."""
    if isinstance(variable, Input):
        seen = x.clip(*variable.limits) if variable.limits else x
        return [SHAPES[term.shape].grades(seen, term.parameters) for term in terms]
    positions = np.fmax(x, 0).astype(np.intp)
    members = (set(term.levels) for term in terms)
    tables = (np.array([level in held for level in variable.levels], float) for held in members)
    return [table.take(positions, mode="clip") for table in tables]


def with_mean_memberships(
    variable: Input | Category, x: Floats, weights: Floats | None = None
) -> Input | Category:
    """Make a missing value a typical one: give each term its mean membership in the known `x`.

    The means are rounded to two digits, to be read in rule text. If no value is known, a term
    keeps its membership, or gets that of the input's stand-in.
    """
    if variable.missing is None or not variable.terms:
        return variable
    known = ~np.isnan(x)
    x, weights = x[known], (np.ones(len(x)) if weights is None else weights)[known]
    if not (total := weights.sum()):
        return with_terms(variable, (or_typical(variable, term) for term in variable.terms))
    terms: Sequence[Term | LevelSet] = variable.terms
    means = np.dot(_grades(variable, terms, x), weights) / total
    typical = (
        term if is_missing_term(term) else _with_missing(term, float(f"{mean:.2g}"))
        for term, mean in zip(terms, means.tolist(), strict=True)
    )
    return with_terms(variable, typical)


def or_typical(variable: Input | Category, term: Term | LevelSet) -> Term | LevelSet:
    """Give a term that has no membership for a missing value that of the input's stand-in."""
    if term.missing is not None or variable.missing is None:
        return term
    if isinstance(variable, Category):
        (grades,) = _grades(variable, [term], np.arange(len(variable.levels), dtype=float))
        return _with_missing(term, min(round(math.fsum(grades * variable.missing), 12), 1.0))
    (grades,) = _grades(variable, [term], np.array([variable.missing], float))
    return _with_missing(term, round(grades.item(), 12))


def _with_missing(term: Term | LevelSet, membership: float) -> Term | LevelSet:
    if isinstance(term, Term):  # every fit does this, and `replace` is several times slower
        return Term(term.name, term.shape, term.parameters, membership)
    return LevelSet(term.name, term.levels, membership)


def allowing_gaps(variable: Input | Category) -> Input | Category:
    """Let an input be missing. Unless it has a stand-in, its middle or even odds stand in."""
    if variable.missing is not None:
        return variable
    if isinstance(variable, Input):
        return replace(variable, missing=variable.range[0] / 2 + variable.range[1] / 2)
    return replace(variable, missing=(1 / len(variable.levels),) * len(variable.levels))


def with_terms(variable: Input | Category, terms: Iterable[Any]) -> Input | Category:
    """Return an input or a category with other terms of its kind."""
    changes: dict[str, Any] = {"terms": tuple(terms)}
    return replace(variable, **changes)


def short_names(names: list[str]) -> list[str]:
    """Drop the target that the outputs of a model of several classes all start with.

    >>> short_names(["risk=high", "risk=low"]), short_names(["risk=high", "cost"])
    (['high', 'low'], ['risk=high', 'cost'])
    """
    prefix = names[0].partition("=")[0] + "="
    is_shared = all(name.startswith(prefix) for name in names)
    return [name.removeprefix(prefix) for name in names] if is_shared else names


def require_unique(names: Iterable[str], what: str) -> None:
    """Refuse names that repeat."""
    listed = list(names)
    if len(set(listed)) < len(listed):
        repeats = [name for name, count in Counter(listed).items() if count > 1]
        raise InputError(f"The {what} must differ, but these repeat: {first_few(repeats)}.")


def _require_membership(term: Term | LevelSet) -> None:
    if term.missing is not None and not 0 <= term.missing <= 1:
        raise InputError(f"A missing value must be from 0% to 100% true, not {term.missing:.0%}.")


def _require_finite(numbers: Iterable[float], what: str) -> None:
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"The {what} must be finite.")


def _require_span(span: tuple[float, float], what: str) -> None:
    _require_finite(span, what)
    if len(span) != 2 or span[0] > span[1]:
        raise InputError(f"The {what} must run from low to high, not {list(span)}.")
