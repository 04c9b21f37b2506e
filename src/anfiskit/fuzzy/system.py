"""The model: a Sugeno or Mamdani fuzzy system."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.display import Displayed
from anfiskit.errors import InputError, NoRuleWarning, count_of, first_few, suggest
from anfiskit.fuzzy.comments import Comment
from anfiskit.fuzzy.effects import curve_of
from anfiskit.fuzzy.evaluator import Evaluator
from anfiskit.fuzzy.explanation import Explanation, memberships
from anfiskit.fuzzy.layout import coefficients_of
from anfiskit.fuzzy.rows import Table, as_matrix
from anfiskit.fuzzy.variables import (
    Category,
    Column,
    Input,
    Output,
    OutputTerm,
    Term,
    require_unique,
)

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.fuzzy.audit import Audit
    from anfiskit.fuzzy.conversion import Conversion

MAX_RULES = 100_000
MAX_INPUTS = 5_000
MAX_SAMPLES = 10_001

AndMethod = Literal["product", "min"]
OrMethod = Literal["probor", "max"]
OutputMethod = Literal["average", "sum", "centroid", "bisector", "mom", "som", "lom"]
Implication = Literal["min", "product"]
Aggregation = Literal["max", "sum", "probor"]
Link = Literal["identity", "logistic", "softmax"]
CHOICES = {
    "and_method": get_args(AndMethod),
    "or_method": get_args(OrMethod),
    "output_method": get_args(OutputMethod),
    "link": get_args(Link),
    "implication": get_args(Implication),
    "aggregation": get_args(Aggregation),
}
_UNSET: Any = None  # replaced by a default array on construction


@dataclass(frozen=True, eq=False, repr=False)
class FuzzySystem(Displayed):
    """Fuzzy if-then rules, in the user's own units and column names.

    A rule's firing strength joins the memberships of its clauses, times its weight. An output is
    the average of the rules' conclusions, weighted by those strengths, passed through the link.
    In a Mamdani system the conclusions are shapes, which are implied, aggregated and defuzzified.
    A system never changes: use `dataclasses.replace` to derive another. ``str(system)`` is its
    rule text, which `from_text` reads back exactly.

    Attributes
    ----------
    inputs : tuple of Input or Category
    outputs : tuple of Output
    antecedents : array of int, shape (n_rules, n_inputs)
        k for an input's k-th term, counting from 1; -k for its negation; 0 for no clause.
        A rule with no clause always fires.
    consequents : array of int, shape (n_rules, n_outputs)
        k for an output's k-th term; -k for a shape's complement; 0 if the rule has no say.
    weights : array of float, shape (n_rules,)
        From 0 to 1, and 1 by default.
    uses_or : array of bool, shape (n_rules,)
        Whether a rule's clauses are joined by OR, and not by AND.
    inferred : array of bool, shape (n_rules,)
        Whether a rule was filled in to close a gap, and not written or learned.
    and_method : {"product", "min"}
    or_method : {"probor", "max"}
    output_method : {"average", "sum", "centroid", "bisector", "mom", "som", "lom"}
        The first two are for formulas. The rest are for shapes: the last three are the mean, the
        smallest and the largest of the points where the aggregated set is highest.
    link : {"identity", "logistic", "softmax"}
    name : str
    implication : {"min", "product"}
        Whether a rule's strength cuts off the top of its shape, or scales it.
    aggregation : {"max", "sum", "probor"}
    n_samples : int
        The points at which shapes are sampled across an output's range.
    comments : tuple of Comment
        Those of the rule text. They are saved, but two systems may be equal without them.

    Examples
    --------
    >>> system = FuzzySystem.from_text('''
    ... input x in [0, 10]
    ...   high = triangle(0, 10, 20)
    ... output y in [0, 30]
    ...   line = 1 + 2 * x
    ...   flat = 4
    ... if x is high then y is line
    ... if x is not high then y is flat with 0.5
    ... ''')
    >>> system.predict({"x": [5, 10]}).round(4)
    array([ 8.6667, 21.    ])
    """

    inputs: tuple[Input | Category, ...]
    outputs: tuple[Output, ...]
    antecedents: Ints
    consequents: Ints
    weights: Floats = _UNSET
    uses_or: Bools = _UNSET
    inferred: Bools = _UNSET
    and_method: AndMethod = "product"
    or_method: OrMethod = "probor"
    output_method: OutputMethod = "average"
    link: Link = "identity"
    name: str = ""
    implication: Implication = "min"
    aggregation: Aggregation = "max"
    n_samples: int = 101
    comments: tuple[Comment, ...] = ()

    def __post_init__(self) -> None:
        n_rules = len(self.antecedents)
        _require_count(n_rules, "rule", MAX_RULES)
        for variables, noun in ((self.inputs, "input"), (self.outputs, "output")):
            _require_count(len(variables), noun, MAX_INPUTS)
            require_unique([variable.name for variable in variables], f"names of the {noun}s")
        vars(self).update(inputs=tuple(self.inputs), outputs=tuple(self.outputs))
        self._freeze("antecedents", np.int64, (n_rules, len(self.inputs)))
        self._freeze("consequents", np.int64, (n_rules, len(self.outputs)))
        self._freeze("weights", float, (n_rules,), default=1)
        self._freeze("uses_or", bool, (n_rules,))
        self._freeze("inferred", bool, (n_rules,))
        for name, choices in CHOICES.items():
            if (choice := getattr(self, name)) not in choices:
                raise InputError(f"{name} cannot be {choice}: {suggest(choice, choices)}")
        self._check_outputs()
        self._check_rules()
        self._check_columns()

    @classmethod
    def from_text(cls, text: str) -> "FuzzySystem":
        """Read rule text, as an expert types it or as ``str(system)`` writes it."""
        from anfiskit.fuzzy.parser import read_rules

        return read_rules(text)

    @property
    def n_rules(self) -> int:
        """The number of rules."""
        return len(self.antecedents)

    @property
    def is_mamdani(self) -> bool:
        """Whether rules conclude shapes, and not formulas."""
        return self.output_method not in ("average", "sum")

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Everything that some output term has a coefficient for."""
        outputs = () if self.is_mamdani else self.outputs
        lists = dict.fromkeys(term.columns for output in outputs for term in output.terms)
        return tuple(dict.fromkeys(column for columns in lists for column in columns))

    @cached_property
    def is_additive(self) -> bool:
        """Whether each rule adds a constant, times the product of its clauses, to an intercept."""
        intercepts = ~self.antecedents.any(axis=1) & (self.weights > 0)
        return bool(
            (self.output_method, self.and_method) == ("sum", "product")
            and not (self.columns or self.uses_or.any())
            and self.consequents[intercepts].any(axis=0).all()
        )

    @cached_property
    def amounts(self) -> Floats:
        """What each rule of an additive system adds at full strength: (n_rules, n_outputs)."""
        return coefficients_of(self, self.columns)[:, :, 0].T * self.weights[:, None]

    def predict(self, X: Table, *, no_rule: Literal["nan", "midpoint"] = "nan") -> Floats:
        """Return the answers, shaped (n_rows,) for one output and (n_rows, n_outputs) for more.

        Parameters
        ----------
        X : data frame, mapping or array
            A frame's or a mapping's columns are found by name, and others are ignored. An
            array's come in the order of `inputs`. NaN and None are missing.
        no_rule : {"nan", "midpoint"}
            The answer where no rule fires, or an input with no `missing` value is missing: NaN
            with a warning, or the middle of the output's range, as in MATLAB.
        """
        if no_rule not in ("nan", "midpoint"):
            raise InputError(f"no_rule cannot be {no_rule}: choose from nan, midpoint.")
        matrix = as_matrix(X, self.inputs)
        answers = self.evaluator.answers(self.evaluator.scores(matrix))
        if (unanswered := np.isnan(answers)).any():
            if no_rule == "midpoint":
                middles = [sum(output.range) / 2 for output in self.outputs]
                answers = np.where(unanswered, middles, answers)
            else:
                reason = self._why_unanswered(matrix, np.flatnonzero(unanswered.any(axis=1)))
                warnings.warn(reason, NoRuleWarning, stacklevel=2)
        return answers[:, 0] if len(self.outputs) == 1 else answers

    def compile(self) -> Callable[[Floats], Any]:
        """Return a function that answers one row with the least overhead.

        It takes an array with one float per input, where a category is the index of its level.
        It gives a float, or an array for several outputs. It warns of nothing, and threads may
        share it.
        """
        return self.evaluator.one_row_function()

    def explain(self, X: Table) -> Explanation:
        """Give each input's effect on each row, and say which rules fired and what they said."""
        return Explanation(self, as_matrix(X, self.inputs).copy())

    def effect(self, name: str) -> "pd.DataFrame":
        """Trace an input's `effect` along each `value` of its range, while the others are typical.

        Effects are before the link, and measured from the baseline of `explain`. With several
        outputs, the rows come once for each `output`.
        """
        return curve_of(self, name)

    def strengths(self, X: Table) -> Floats:
        """Return each rule's share of the firing strength, shaped (n_rows, n_rules).

        A row's shares sum to 1, or are all 0 where no rule fires.
        """
        return Explanation(self, as_matrix(X, self.inputs)).shares

    def memberships(self, X: Table) -> dict[str, Floats]:
        """Return, by input, its terms' memberships, shaped (n_rows, n_terms); NaN if missing."""
        return memberships(self, as_matrix(X, self.inputs))

    def to_sugeno(self) -> "Conversion":
        """Replace each output shape by its centroid, and find the largest change in an answer."""
        from anfiskit.fuzzy.conversion import to_sugeno

        return to_sugeno(self)

    def check(self, X: Table = None) -> "Audit":
        """Find gaps, duplicates, conflicts, unused terms and, given rows, rules that never fire."""
        from anfiskit.fuzzy.audit import Audit

        return Audit(self, None if X is None else as_matrix(X, self.inputs))

    def complete(self) -> "FuzzySystem":
        """Return a system whose gaps are filled from the nearest rules, marked as inferred."""
        from anfiskit.fuzzy.completion import complete

        return complete(self)

    @cached_property
    def evaluator(self) -> Evaluator:
        """The system as kernels run it."""
        return Evaluator(self)

    def __str__(self) -> str:
        from anfiskit.fuzzy.text import write_rules

        return write_rules(self)

    def __repr__(self) -> str:
        inputs, outputs = ([v.name for v in variables] for variables in (self.inputs, self.outputs))
        rules = count_of(self.n_rules, "rule")
        return f"<FuzzySystem: {rules} from {first_few(inputs)} to {first_few(outputs)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FuzzySystem) and all(
            np.array_equal(mine, theirs) if isinstance(mine, np.ndarray) else mine == theirs
            for mine, theirs in zip(self._fields()[:-1], other._fields()[:-1], strict=True)
        )

    def __hash__(self) -> int:
        return hash((self.inputs, self.outputs, self.antecedents.tobytes()))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Only the fields: the evaluator holds addresses that mean nothing in another process.
        return FuzzySystem, self._fields()

    def _fields(self) -> tuple[Any, ...]:
        return tuple(getattr(self, entry.name) for entry in fields(self))

    def _freeze(self, name: str, dtype: type, shape: tuple[int, ...], default: int = 0) -> None:
        given = getattr(self, name)
        array: Any = np.full(shape, default, dtype) if given is None else np.array(given, dtype)
        if array.shape != shape:
            raise InputError(f"The {name} must have the shape {shape}, not {array.shape}.")
        if dtype is np.int64 and given is not None and (array != given).any():
            raise InputError(f"The {name} must be whole numbers, which count a variable's terms.")
        array.flags.writeable = False
        vars(self)[name] = array

    def _check_outputs(self) -> None:
        wrong, kind = (OutputTerm, "shapes") if self.is_mamdani else (Term, "numbers or formulas")
        for output in self.outputs:
            if wrong in map(type, output.terms):
                raise InputError(
                    f"With {self.output_method} for outputs, the terms of {output.name} must all "
                    f"be {kind}."
                )
        if self.is_mamdani and self.link != "identity":
            raise InputError(f"Outputs that are shapes cannot have a {self.link} link.")
        if self.n_samples not in range(2, MAX_SAMPLES + 1):
            raise InputError(f"Use from 2 to {MAX_SAMPLES:,} samples, not {self.n_samples:g}.")
        vars(self).update(n_samples=int(self.n_samples))

    def _check_rules(self) -> None:
        most_in, most_out = ([len(v.terms) for v in side] for side in (self.inputs, self.outputs))
        said = abs(self.consequents) if self.is_mamdani else self.consequents
        faults = {
            "a term that its input lacks": abs(self.antecedents) > most_in,
            "a term that its output lacks": (said < 0) | (said > most_out),
            "a weight outside 0 to 1": ~((self.weights >= 0) & (self.weights <= 1)),
        }
        for fault, is_faulty in faults.items():
            if len(rules := is_faulty.nonzero()[0]):
                raise InputError(f"Rule {first_few(np.unique(rules) + 1)} has {fault}.")

    def _check_columns(self) -> None:
        by_name = {variable.name: variable for variable in self.inputs}
        for name, level, missing in self.columns:
            if (variable := by_name.get(name)) is None:
                raise InputError(f"An output term uses {name}, no input: {suggest(name, by_name)}")
            levels = variable.levels if isinstance(variable, Category) and not missing else (None,)
            if level not in levels:
                raise InputError(f"An output term uses the level {level}, which {name} lacks.")

    def _why_unanswered(self, matrix: Floats, rows: Ints) -> str:
        needed = [j for j, variable in enumerate(self.inputs) if variable.missing is None]
        absent = np.isnan(matrix[rows][:, needed])
        reasons = []
        if n_uncovered := int((~absent.any(axis=1)).sum()):
            reasons.append(f"no rule fires for {count_of(n_uncovered, 'row')}")
        if absent.any():
            names = [self.inputs[j].name for j in np.compress(absent.any(axis=0), needed)]
            n_rows = count_of(len(rows) - n_uncovered, "row")
            reasons.append(f"{first_few(names)} is missing in {n_rows}")
        return f"{len(rows):,} of {len(matrix):,} answers are NaN: {', and '.join(reasons)}."


def _require_count(count: int, noun: str, most: int) -> None:
    if not 1 <= count <= most:
        raise InputError(f"A system needs from 1 to {count_of(most, noun)}, not {count:,}.")
