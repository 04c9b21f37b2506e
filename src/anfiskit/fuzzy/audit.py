"""Check a system's rules for what an expert would want to fix."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, compress, islice
from typing import Any

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import count_of, first_few
from anfiskit.fuzzy.additive import additive_rules
from anfiskit.fuzzy.coverage import Axis, Region, coverages, live_rules, tests_missing
from anfiskit.fuzzy.defuzzification import sampled
from anfiskit.fuzzy.explanation import Explanation
from anfiskit.fuzzy.shape import RAMPS
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.text import antecedent_text, number_text
from anfiskit.fuzzy.variables import Category, Input, Output, Term

# The most gaps, duplicates or conflicts that are spelled out.
_SHOWN = 5
# A clause this untrue holds by its tail alone.
_FAINT = 0.01
# A rule with no larger share of any row has no effect on the answers.
_NO_SAY = 1e-6
# Shares held at once, so that a long table needs little memory.
_CELLS_AT_ONCE = 2**22

Groups = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Gap:
    """A region in which no rule answers for an output: in words, and as one row within it."""

    output: str
    region: str
    example: dict[str, float | str]


class Audit:
    """What `FuzzySystem.check` found. Print it for a report.

    Rules and rows count from 0 in the attributes, and from 1 in the report.

    Attributes
    ----------
    system : FuzzySystem
    coverage : float
        The share of the inputs' ranges in which a rule fires, for the worst output. It is an
        estimate, good to about 0.01.
    firm_coverage : float
        The same, counting only rules whose clauses are all more than 1% true.
    gaps : tuple of Gap
        Up to five regions for each set of outputs that share their rules.
    is_exhaustive : bool
        False if the rules are too tangled to prove that no small gap was missed.
    duplicates, conflicts : tuple of tuple of int
        Rules with the same antecedent, and the same or different conclusions.
    unused_terms : tuple of (variable, term)
    empty_terms : tuple of (output, term)
        Shapes that are 0 at every sample of their output's range, so that their rules say nothing.
    cancelling : tuple of (int, int)
        Additive rules whose ramps overlap on one input, and that pull in opposite directions.
    idle_rules : tuple of int
        Those that cannot fire within the ranges or, given rows, fire for none of them.
    unanswered_rows : tuple of int
    n_rows : int or None
    """

    def __init__(self, system: FuzzySystem, X: Floats | None = None) -> None:
        self.system, self.n_rows = system, None if X is None else len(X)
        axes, names = list(map(Axis.of, system.inputs)), [output.name for output in system.outputs]
        found = list(coverages(system, axes))
        self.gaps = tuple(
            _gap(first_few(compress(names, outputs)), axes, region)
            for outputs, coverage in found
            for region in islice(coverage.gaps(), _SHOWN)
        )
        self.coverage = min(coverage.share for _, coverage in found)
        self.firm_coverage = min(firm.share for _, firm in coverages(system, axes, _FAINT))
        self.is_exhaustive = all(coverage.is_certain for _, coverage in found)
        self.duplicates, self.conflicts = _repeated_rules(system)
        self.unused_terms = tuple(_unused_terms(system))
        self.empty_terms = tuple(_empty_terms(system))
        self.cancelling = tuple(_cancelling(system))
        fires, answered = (_can_fire(system, axes), True) if X is None else _fired(system, X)
        self.idle_rules = _where_false(fires & live_rules(system).any(axis=0))
        self.unanswered_rows = _where_false(np.atleast_1d(answered))

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    @property
    def findings(self) -> tuple[str, ...]:
        """Everything that was found, as sentences."""
        return (*self._on_gaps(), *self._on_rules(), *self._on_rows())

    def __str__(self) -> str:
        lines = list(self.findings) or [
            f"No gaps, duplicates, conflicts, unused terms or idle rules were found in "
            f"{count_of(self.system.n_rules, 'rule')}."
        ]
        if not self.is_exhaustive:
            lines.append("The rules are too tangled to search in full: a small gap may remain.")
        if self.system.output_method == "average" and self.coverage - self.firm_coverage >= 0.05:
            lines.append(
                f"In about {self.coverage - self.firm_coverage:.0%} of the inputs' ranges, rules "
                "fire only by the tails of their terms, and the nearest one answers."
            )
        return "\n".join(lines)

    __repr__ = __str__

    def _on_gaps(self) -> Iterator[str]:
        if not self.gaps:
            return
        missed = min(1 - self.coverage, 0.99) if self.coverage else 1
        extent = f"about {missed:.0%}" if missed >= 0.01 else "less than 1%"
        yield f"No rule fires in {extent} of the inputs' ranges. Add rules, or complete the system."
        for gap in self.gaps:
            output = f" in {gap.output}" if len(self.system.outputs) > 1 else ""
            cells = (
                f"{name}={value if isinstance(value, str) else number_text(value)}"
                for name, value in gap.example.items()
            )
            yield f"Gap{output}: {gap.region}. For example, {first_few(cells, 12)}."

    def _on_rules(self) -> Iterator[str]:
        same = "have one condition" if self.system.is_additive else "say the same"
        for groups, verb in ((self.conflicts, "conflict"), (self.duplicates, same)):
            for rules in groups[:_SHOWN]:
                antecedent = antecedent_text(self.system, rules[0])
                yield f"Rules {_numbered(rules)} {verb}: {antecedent}."
            if len(groups) > _SHOWN:
                yield f"{count_of(len(groups) - _SHOWN, 'more group')} of rules {verb}."
        if self.unused_terms:
            terms = first_few((f"{name} is {term}" for name, term in self.unused_terms), 10)
            yield f"No rule uses {count_of(len(self.unused_terms), 'term')}: {terms}."
        for name, term in self.empty_terms[:_SHOWN]:
            yield f"{name} is {term} has no area within the range of {name}, so it has no effect."
        for rules in self.cancelling[:_SHOWN]:
            both = "; ".join(antecedent_text(self.system, rule) for rule in rules)
            yield f"Rules {_numbered(rules)} overlap, and partly cancel: {both}."
        if self.idle_rules:
            where = "within the inputs' ranges" if self.n_rows is None else "for these rows"
            count = count_of(len(self.idle_rules), "rule never fires", "rules never fire")
            yield f"{count} {where}: {_numbered(self.idle_rules)}."

    def _on_rows(self) -> Iterator[str]:
        if rows := self.unanswered_rows:
            yield f"No answer for {len(rows):,} of {self.n_rows:,} rows: {_numbered(rows)}."


def _gap(output: str, axes: list[Axis], region: Region) -> Gap:
    conditions, example = [], dict[str, float | str]()
    for axis, cells in zip(axes, region, strict=True):
        name = axis.variable.name
        if isinstance(axis.variable, Category):
            levels = [axis.variable.levels[k] for k in np.flatnonzero(cells)]
            example[name], condition = levels[0], f"{name} is {' or '.join(levels)}"
        else:
            example[name], condition = _stretch(name, axis.points, cells)
        if not cells.all():
            conditions.append(condition)
    return Gap(output, " and ".join(conditions) or "everywhere", example)


def _stretch(name: str, points: Floats, cells: Bools) -> tuple[float, str]:
    """Give a round value within a run of cells, and the run as an inequality."""
    first, last = np.flatnonzero(cells)[[0, -1]]
    # Odd cells are the open stretches between the even ones.
    low, high = points[first - first % 2], points[last + last % 2]
    rounded = (float(number_text(low / 2 + high / 2, digits)) for digits in range(2, 18))
    example = next((value for value in rounded if low < value < high), float(points[first]))
    if low == high:
        return example, f"{name} = {number_text(low, 10)}"
    above, below = ("<" if end % 2 else "<=" for end in (first, last))
    if last == len(points) - 1:
        return example, f"{name} {above.replace('<', '>')} {number_text(low, 10)}"
    start = f"{number_text(low, 10)} {above} " if first else ""
    return example, f"{start}{name} {below} {number_text(high, 10)}"


def _repeated_rules(system: FuzzySystem) -> tuple[Groups, Groups]:
    """Group the rules that duplicate one another, and those that conflict."""
    antecedents = _by_meaning(system.antecedents, system.inputs)
    consequents = _by_meaning(system.consequents, system.outputs)
    joined_by_or = system.uses_or & (np.count_nonzero(antecedents, axis=1) != 1)
    keys = np.column_stack([antecedents, joined_by_or])
    duplicates: set[tuple[int, ...]] = set()
    conflicts = set()
    for alike in _repeats((key.tobytes(), rule) for rule, key in enumerate(keys)):
        if system.inferred[list(alike)].all():  # nobody wrote them, and they are meant to blend
            continue
        for said in consequents[list(alike)].T.tolist():
            speaking = [(term, rule) for term, rule in zip(said, alike, strict=True) if term]
            if system.is_additive:  # their numbers are summed, so they cannot conflict
                speaking = [(1, rule) for _, rule in speaking]
            duplicates.update(_repeats(speaking))
            if len({term for term, _ in speaking}) > 1:
                conflicts.add(tuple(rule for _, rule in speaking))
    return tuple(sorted(duplicates - conflicts)), tuple(sorted(conflicts))


def _by_meaning(table: Ints, variables: Iterable[Input | Category | Output]) -> Ints:
    """Renumber terms so that two names for one meaning are one term."""
    columns = []
    for variable, numbers in zip(variables, table.T, strict=True):
        first: dict[Hashable, int] = {}
        terms: Iterable[tuple[int, Any]] = enumerate(variable.terms, start=1)
        same = np.array([0, *(first.setdefault(replace(t, name=""), k) for k, t in terms)])
        columns.append(np.sign(numbers) * same[abs(numbers)])
    return np.column_stack(columns)


def _repeats(keyed: Iterable[tuple[Hashable, int]]) -> list[tuple[int, ...]]:
    groups = defaultdict(list)
    for key, rule in keyed:
        groups[key].append(rule)
    return [tuple(rules) for rules in groups.values() if len(rules) > 1]


def _unused_terms(system: FuzzySystem) -> Iterator[tuple[str, str]]:
    variables: list[Input | Category | Output] = [*system.inputs, *system.outputs]
    table = abs(np.hstack([system.antecedents, system.consequents]))
    for variable, numbers in zip(variables, table.T, strict=True):
        for k in np.setdiff1d(np.arange(1, len(variable.terms) + 1), numbers):
            yield variable.name, variable.terms[k - 1].name


def _empty_terms(system: FuzzySystem) -> Iterator[tuple[str, str]]:
    for output in system.outputs if system.is_mamdani else ():
        for number, term in enumerate(output.terms, start=1):
            if not sampled(output, number, system.n_samples).any():
                yield output.name, term.name


def _cancelling(system: FuzzySystem) -> Iterator[tuple[int, int]]:
    ramps = defaultdict(list)  # by input and by the rest of the rule
    for rule, (clauses, adds) in enumerate(additive_rules(system) if system.is_additive else ()):
        for clause in clauses:
            if isinstance(term := clause.term, Term) and term.shape in RAMPS:
                direction = 1 if (term.shape == "ramp_up") != clause.negated else -1
                rest = frozenset(clauses) - {clause}
                pull = direction * np.array(adds)
                ramps[clause.input, rest].append((rule, term.parameters, pull))
    for alike in ramps.values():
        for (one, span, pull), (other, its_span, its_pull) in combinations(alike, 2):
            if max(span[0], its_span[0]) < min(span[1], its_span[1]) and any(pull * its_pull < 0):
                yield one, other


def _can_fire(system: FuzzySystem, axes: list[Axis]) -> Bools:
    numbered = zip(axes, system.antecedents.T, strict=True)
    can_hold = np.array([axis.grades.max(axis=1)[numbers] > 0 for axis, numbers in numbered]).T
    can_hold |= tests_missing(system)
    some = (can_hold & (system.antecedents != 0)).any(axis=1)
    return np.where(system.uses_or, some, can_hold.all(axis=1))


def _fired(system: FuzzySystem, X: Floats) -> tuple[Bools, Bools]:
    """Say which rules are of use for these rows, and which rows have an answer."""
    largest, answered = np.zeros(system.n_rules), np.zeros(len(X), bool)
    step, live = max(1, _CELLS_AT_ONCE // system.n_rules), live_rules(system)
    for start in range(0, len(X), step):
        shares = Explanation(system, X[start : start + step]).shares
        largest = np.maximum(largest, shares.max(axis=0))
        answered[start : start + step] = (shares @ live.T > 0).all(axis=1)
    # Inferred rules and the catch-all are there for rows unlike these.
    in_reserve = system.inferred | ~(system.antecedents.any(axis=1) | system.uses_or)
    return (largest >= _NO_SAY) | in_reserve, answered


def _where_false(flags: Bools) -> tuple[int, ...]:
    return tuple(np.flatnonzero(~flags).tolist())


def _numbered(positions: Iterable[int]) -> str:
    return first_few((position + 1 for position in positions), 10)
