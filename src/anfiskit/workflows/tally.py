"""Count what goes amiss in each chunk of a table, to warn of it once."""

from collections import Counter

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import (
    AnfisWarning,
    ClippedInputWarning,
    DataWarning,
    NoRuleWarning,
    UnseenLevelWarning,
    count_of,
    first_few,
)
from anfiskit.fuzzy.rows import as_matrix
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Category
from anfiskit.tables.reading.cells import MISSING
from anfiskit.workflows.models import Model

# A column of free text given for a category must not fill the memory with examples.
MAX_UNSEEN_EXAMPLES = 5


class Tally:
    """What went amiss in the chunks so far."""

    def __init__(self) -> None:
        self.n_rows = self.unanswered = 0
        self.present: Counter[str] = Counter()
        self.clipped: Counter[str] = Counter()
        self.unseen: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}

    def add(self, system: FuzzySystem, X: pd.DataFrame, answers: Floats) -> None:
        """Count a chunk, given its inputs as they were read."""
        self.n_rows += len(X)
        self.unanswered += int(np.isnan(answers).any(axis=1).sum())
        for variable in system.inputs:
            name, values = variable.name, X[variable.name].dropna()
            self.present[name] += len(values)
            if isinstance(variable, Category):
                strangers = values[np.isnan(as_matrix({name: values}, [variable])[:, 0])]
                strangers = strangers[~strangers.str.lower().isin(MISSING)]  # as the file meant
                self.unseen += {name: len(strangers)}
                examples = dict.fromkeys([*self.examples.get(name, ()), *strangers.unique()])
                self.examples[name] = list(examples)[:MAX_UNSEEN_EXAMPLES]
            elif variable.limits:
                self.clipped += {name: int((~values.between(*variable.limits)).sum())}

    def warnings(self, model: Model) -> dict[type[AnfisWarning], str]:
        """Return a message for each kind of warning that is due."""
        found: dict[type[AnfisWarning], str] = {}
        if self.n_rows and (empty := [name for name, n in self.present.items() if not n]):
            found[DataWarning] = f"No row has a value for {first_few(empty)}."
        if self.clipped:
            where = first_few(f"{name} in {count_of(n, 'row')}" for name, n in self.clipped.items())
            found[ClippedInputWarning] = f"Inputs beyond the model's limits were clipped: {where}."
        if self.unseen:
            where = first_few(
                f"{name} in {count_of(n, 'row')} ({', '.join(self.examples[name])})"
                for name, n in self.unseen.items()
            )
            found[UnseenLevelWarning] = (
                f"Levels that the model does not know count as missing: {where}."
            )
        if self.unanswered:
            found[NoRuleWarning] = (
                f"No prediction for {self.unanswered:,} of {count_of(self.n_rows, 'row')}: "
                f"{self._why_unanswered(model)}."
            )
        return found

    def _why_unanswered(self, model: Model) -> str:
        if model.lags:
            return "the lags reach a gap, or before the first row"
        lacking = [
            v.name
            for v in model.system.inputs
            if v.missing is None and self.present[v.name] - self.unseen[v.name] < self.n_rows
        ]
        if not lacking:
            return "no rule fires"
        return (
            f"no rule fires, or a value is missing from {first_few(lacking)}. To answer without "
            "it, end that input's line in the rules with the word missing"
        )
