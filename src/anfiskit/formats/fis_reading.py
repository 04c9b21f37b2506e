"""Read the Sugeno and Mamdani systems of MATLAB, Octave and fuzzylite from ``.fis`` text."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, count_of
from anfiskit.formats import fis_dialects as fis
from anfiskit.fuzzy import Column, FuzzySystem, Input, Output, OutputTerm, Term
from anfiskit.fuzzy.declarations import MATLAB_SHAPES, matlab_term
from anfiskit.fuzzy.faults import Faults, LineError, numbered_lines
from anfiskit.fuzzy.system import MAX_INPUTS, MAX_RULES

_HEADING = re.compile(r"\[\s*+([a-z]++)\s*+([0-9]*+)\s*+]", re.IGNORECASE)
_TERM = re.compile(r"'(.*)'\s*+:\s*+'([^']*+)'\s*+,\s*+\[([^]]*+)]")
_RULE = re.compile(r"([^,]*+),([^(]*+)\(([^)]*+)\)\s*+:\s*+([12])(?:\.0*)?")
_TERM_KEY = re.compile(r"mf[0-9]++\s*+=", re.IGNORECASE)
# Keys of other programs that change a system's answers, each with its harmless value.
_HARMLESS = {"Enabled": "1", "LockPrevious": "0", "Default": "nan"}


@dataclass
class _Section:
    title: str
    line: int
    lines: list[tuple[int, str]] = field(default_factory=list)  # its rules, or its terms
    entries: dict[str, tuple[int, str]] = field(default_factory=dict)

    def get(self, key: str, default: str | None = None) -> tuple[int, str]:
        """Return an entry's line and its value."""
        if key.casefold() in self.entries:
            return self.entries[key.casefold()]
        if default is None:
            raise LineError(self.line, f"{self.title} lacks {key}.")
        return self.line, default

    def text(self, key: str, default: str | None = None) -> str:
        return self.get(key, default)[1].removeprefix("'").removesuffix("'")

    def count(self, key: str, most: int) -> int:
        line, value = self.get(key)
        numbers = _numbers(value, line)
        if len(numbers) != 1 or not (0 <= numbers[0] <= most and numbers[0].is_integer()):
            raise LineError(line, f"{key} must be a count within the limit of {most:,}.")
        return int(numbers[0])


def read_fis(text: str) -> FuzzySystem:
    """Read a ``.fis`` file's text, or raise one `InputError` that lists its faults by line."""
    sections = _sections(text)
    head = _section(sections, "System")
    kind, n_rules = _kind(head), head.count("NumRules", MAX_RULES)
    input_sections, output_sections = (
        [_section(sections, f"{side}{n + 1}") for n in range(head.count(f"Num{side}s", MAX_INPUTS))]
        for side in ("Input", "Output")
    )
    rule_section = _section(sections, "Rules")
    for section in sections.values():
        raise LineError(section.line, f"{section.title} is not among those that [System] counts.")

    faults = Faults()
    input_names = _names(input_sections, "input")
    inputs, outputs = [], []
    for section, name in zip(input_sections, input_names, strict=True):
        with faults.at(section.line):
            terms, span = _terms(section, _shape, faults), _range(section)
            limits = span if section.text("LockRange", "0") == "1" else None
            inputs.append(Input(name, span, terms, limits=limits))
    meaning = _shape if kind == "mamdani" else partial(_formula, tuple(map(Column, input_names)))
    for section, name in zip(output_sections, _names(output_sections, "output"), strict=True):
        with faults.at(section.line):
            _require_harmless(section, {"LockRange": "0"})
            outputs.append(Output(name, _range(section), _terms(section, meaning, faults)))
    faults.raise_any()

    rules = _rules(rule_section, n_rules, inputs, outputs)
    antecedents, consequents = np.split(rules[:, :-2].astype(np.int64), [len(inputs)], axis=1)
    uses_or = rules[:, -1] == 2
    _drop_anything(inputs, antecedents, uses_or)
    name = head.text("Name", "")
    return FuzzySystem(
        tuple(inputs),
        tuple(outputs),
        antecedents,
        consequents,
        rules[:, -2],
        uses_or,
        name="" if name == fis.UNTITLED else name,
        **_methods(head, kind, uses_or[np.count_nonzero(antecedents, axis=1) > 1]),
    )


def _sections(text: str) -> dict[str, _Section]:
    sections: dict[str, _Section] = {}
    section = None
    for number, line in numbered_lines(text):
        line = _without_comment(line.strip())
        if not line or line[0] in "#%":
            continue
        if heading := _HEADING.fullmatch(line):
            key = "".join(heading.groups()).casefold()
            if key in sections:
                raise LineError(number, f"{line} comes twice.")
            section = sections[key] = _Section(line, number)
        elif section is None:
            raise LineError(number, "a .fis file starts with [System].")
        elif section is sections.get("rules"):
            section.lines.append((number, re.split("[#%]", line)[0].rstrip()))
        elif _TERM_KEY.match(line):
            section.lines.append((number, line))
        else:
            key, equals, value = (part.strip() for part in line.partition("="))
            if not equals or key.casefold() in section.entries:
                raise LineError(number, f"expected a new Key=value, but found {line[:40]!r}.")
            section.entries[key.casefold()] = number, value
    return sections


def _without_comment(line: str) -> str:
    """Cut a comment off a line's end. A name may hold a comment's marker, even with no quotes."""
    quoted, quote, rest = line.rpartition("'")
    if not quote and line.casefold().startswith("name"):
        return line
    return (quoted + quote + re.split(r"\s[#%]", rest)[0]).rstrip()


def _section(sections: dict[str, _Section], title: str) -> _Section:
    if title.casefold() not in sections:
        raise InputError(f"It has no [{title}] section. Is the file complete?")
    return sections.pop(title.casefold())


def _kind(head: _Section) -> str:
    kind = head.text("Type").casefold()
    if "typereductionmethod" in head.entries:
        kind = f"type-2 {kind}"
    if kind not in ("mamdani", "sugeno", "takagi-sugeno", "takagisugeno"):
        raise LineError(
            head.get("Type")[0],
            f"this is a {kind[:40].capitalize()} system, which is another kind of model. anfiskit "
            "reads type-1 Sugeno and Mamdani systems.",
        )
    return kind if kind == "mamdani" else "sugeno"


def _methods(head: _Section, kind: str, joined_by_or: Any) -> dict[str, Any]:
    """Read the operators. One that no rule uses may be anything, and fuzzylite leaves it empty."""
    unused = {"AndMethod": joined_by_or.all(), "OrMethod": not joined_by_or.any()}
    methods = {}
    for key, (setting, choices) in fis.METHODS[kind].items():
        if (word := head.text(key, "").casefold()) in choices:
            methods[setting] = choices[word]
        elif not unused.get(key):
            known = ", ".join(word for word in choices if not word.startswith("algebraic"))
            problem = f"{key}={word[:40]!r} is not supported. MATLAB and anfiskit have {known}."
            raise LineError(head.get(key, "")[0], problem)
    return methods


def _names(sections: list[_Section], stem: str) -> list[str]:
    return fis.unique_names([section.text("Name", "") for section in sections], stem)


def _shape(name: str, function: str, text: str, line: int) -> Term:
    if function not in MATLAB_SHAPES:
        raise InputError(f"{name} is a {function[:40]}, a shape that MATLAB and anfiskit lack.")
    numbers = _numbers(text, line)
    if not any(numbers[(count := len(MATLAB_SHAPES[function].kinds)) :]):
        numbers = numbers[:count]  # old files pad every shape to four numbers
    if function == "trapmf" and len(numbers) == 4:
        left, right = tuple(numbers[:2]), tuple(numbers[2:])
        open_left = left == fis.FAR_LEFT or left[0] == -math.inf
        open_right = right == fis.FAR_RIGHT or right[1] == math.inf
        if open_left and open_right:
            return replace(fis.ANYTHING, name=name)
        if open_right:
            return Term(name, "ramp_up", left)
        if open_left and right[0] != right[1]:
            return Term(name, "ramp_down", right)
        if open_left:  # a vertical ramp_down would be 0 on its edge
            return Term(name, "z_curve", right)
    return matlab_term(name, function, numbers)


def _formula(
    columns: tuple[Column, ...], name: str, function: str, text: str, line: int
) -> OutputTerm:
    if function not in ("constant", "linear"):
        raise InputError(f"{name} is a {function[:40]}, and must be constant or linear.")
    used, numbers = columns if function == "linear" else (), _numbers(text, line)
    if len(numbers) != len(used) + 1:
        expected = count_of(len(used) + 1, "number")
        raise InputError(f"the {function} term {name} needs {expected}, not {len(numbers)}.")
    return OutputTerm(name, numbers[-1], used, tuple(numbers[:-1]))


def _terms(section: _Section, meaning: Callable[..., Any], faults: Faults) -> tuple[Any, ...]:
    """Read a variable's terms, each as ``meaning(name, function, numbers, line)``."""
    _require_harmless(section, _HARMLESS)
    count = section.count("NumMFs", MAX_RULES)
    if (found := len(section.lines)) != count:
        raise LineError(section.get("NumMFs")[0], f"NumMFs is {count}, but {found} follow.")
    entries, found_parts, terms = section.lines, [], []
    by_key = {text.partition("=")[0].rstrip().casefold(): (line, text) for line, text in entries}
    # Terms go by their numbers, unless one repeats. Then they go from top to bottom.
    if by_key.keys() == set(keys := [f"mf{k + 1}" for k in range(count)]):
        entries = [by_key[key] for key in keys]
    for line, entry in entries:
        text = entry.partition("=")[2].strip()
        if not (parts := _TERM.fullmatch(text)):
            raise LineError(line, f"expected 'name':'shape',[numbers], but found {text[:40]!r}.")
        found_parts.append(parts)
    names = fis.unique_names([p[1].replace(fis.UNBREAKABLE_SPACE, " ") for p in found_parts], "mf")
    for (line, _), name, parts in zip(entries, names, found_parts, strict=True):
        with faults.at(line):
            terms.append(meaning(name, parts[2].lower(), parts[3], line))
    return tuple(terms)


def _require_harmless(section: _Section, harmless: dict[str, str]) -> None:
    for key, expected in harmless.items():
        line, value = section.get(key, expected)
        if value.casefold() != expected:
            raise LineError(line, f"{key}={value[:40]} is a feature that MATLAB and anfiskit lack.")


def _range(section: _Section) -> tuple[float, float]:
    line, text = section.get("Range")
    numbers = _numbers(text.removeprefix("[").removesuffix("]"), line)
    if len(numbers) != 2:
        raise LineError(line, f"Range needs 2 numbers, not {len(numbers)}.")
    return numbers[0], numbers[1]


def _numbers(text: str, line: int) -> list[float]:
    try:
        return list(map(_constant, text.replace(",", " ").split()))
    except (ValueError, ZeroDivisionError):
        raise LineError(line, f"expected numbers, but found {text[:40]!r}.") from None


def _constant(word: str) -> float:
    """Read a number, or a product or quotient of numbers and pi, such as ``-pi/4``."""
    value, parts = 1.0, re.split("([*/])", word)
    for operator, part in zip(["*", *parts[1::2]], parts[::2], strict=True):
        factor = float(re.sub(r"^([+-]?)pi$", rf"\g<1>{math.pi}", part))
        value = value * factor if operator == "*" else value / factor
    return value


def _rules(section: _Section, count: int, inputs: list[Input], outputs: list[Output]) -> Floats:
    """Read a row for each rule: its term numbers, its weight and its connective."""
    if (found := len(section.lines)) != count:
        advice = f"If the file is complete, write NumRules={found}."
        raise LineError(section.line, f"NumRules is {count}, but {found} follow. {advice}")
    variables: list[Input | Output] = [*inputs, *outputs]
    faults, rows = Faults(), []
    for line, text in section.lines:
        with faults.at(line):
            parts = _RULE.fullmatch(text)
            groups = [_numbers(group, line) for group in parts.groups()] if parts else []
            if list(map(len, groups)) != [len(inputs), len(outputs), 1, 1]:
                raise InputError(
                    f"expected {count_of(len(inputs), 'term number')}, a comma, {len(outputs)} "
                    f"more, (weight) and : 1 or 2, but found {text[:40]!r}."
                )
            row = [number for group in groups for number in group]
            for variable, number in zip(variables, row, strict=False):
                _require_term_number(variable, number)
            if not 0 <= row[-2] <= 1:
                raise InputError(f"a weight must be from 0 to 1, not {row[-2]:g}.")
            rows.append(row)
    faults.raise_any()
    return np.array(rows).reshape(count, len(variables) + 2)


def _require_term_number(variable: Input | Output, number: float) -> None:
    if not number.is_integer():
        raise InputError(f"{number:g} has a hedge, such as 'very', which MATLAB and anfiskit lack.")
    if number < 0 and any(isinstance(term, OutputTerm) for term in variable.terms):
        raise InputError(f"the output {variable.name} is negated, which has no Sugeno meaning.")
    if abs(number) > len(variable.terms):
        raise InputError(f"{variable.name} has no term {abs(number):g}.")


def _drop_anything(inputs: list[Input], antecedents: Ints, uses_or: Any) -> None:
    """Undo the writer's stand-in for a missing clause, in place."""
    for j, (variable, numbers) in enumerate(zip(inputs, antecedents.T, strict=True)):
        used = abs(numbers) == len(variable.terms)
        # "is anything" adds nothing to an AND, nor "is not anything" to an OR.
        if variable.terms[-1:] == (fis.ANYTHING,) and ((numbers < 0) == uses_or)[used].all():
            numbers[used] = 0
            inputs[j] = replace(variable, terms=variable.terms[:-1])
