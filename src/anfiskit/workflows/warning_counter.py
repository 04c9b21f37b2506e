"""Count what goes amiss in each chunk of a table, to warn of it once."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import (
    AnfisWarning,
    ClippedInputWarning,
    DataWarning,
    NoRuleWarning,
    UnseenLevelWarning,
    count_of,
    first_few,
)
from anfiskit.notices import Notice
from anfiskit.workflows.models import Model

# A column of free text given for a category must not fill the memory with examples.
MAX_UNSEEN_EXAMPLES = 5


class WarningCounter:
    """What went amiss in the chunks so far, in rows by input."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.n_rows = self.unanswered = 0
        self.gaps, self.outside, self.clipped, self.unseen = (Counter[str]() for _ in range(4))
        self.examples: dict[str, list[str]] = {}

    def add(
        self,
        matrix: Floats,
        answers: Floats,
        outside: dict[str, Bools],
        unseen: dict[str, dict[str, int]],
    ) -> None:
        """Count a chunk, given its inputs as they were read."""
        self.n_rows += len(matrix)
        self.unanswered += int(np.isnan(answers).any(axis=1).sum())
        self.outside += {name: int(rows.sum()) for name, rows in outside.items()}
        for variable, values in zip(self.model.system.inputs, matrix.T, strict=True):
            self.gaps += {variable.name: int(np.isnan(values).sum())}
            if limits := getattr(variable, "limits", None):
                beyond = (values < limits[0]) | (values > limits[1])
                self.clipped += {variable.name: int(beyond.sum())}
        for name, levels in unseen.items():
            self.unseen += {name: sum(levels.values())}
            examples = dict.fromkeys([*self.examples.get(name, ()), *levels])
            self.examples[name] = list(examples)[:MAX_UNSEEN_EXAMPLES]

    def warnings(self) -> Iterator[tuple[Notice, type[AnfisWarning]]]:
        """Give each warning that is due, with its category."""
        if empty := [name for name, n in (self.gaps - self.unseen).items() if n == self.n_rows]:
            text = f"No row has a value for {first_few(empty)}."
            yield _notice("empty_inputs", text), DataWarning
        if self.outside:
            text = f"Inputs lie outside the training range: {self._list(self.outside)}."
            yield _notice("outside_range", f"{text} See the column outside_range."), DataWarning
        if self.clipped:
            text = f"Inputs beyond the model's limits were clipped: {self._list(self.clipped)}."
            yield _notice("clipped", text), ClippedInputWarning
        if self.unseen:
            text = f"Levels that the model does not know are missing: {self._list(self.unseen)}."
            yield _notice("unseen_levels", text), UnseenLevelWarning
        if self.unanswered:
            text = f"No prediction for {self.unanswered:,} of {count_of(self.n_rows, 'row')}"
            yield _notice("unanswered", f"{text}: {self._why()}."), NoRuleWarning

    def _list(self, counts: Counter[str]) -> str:
        examples = {name: f" ({', '.join(levels)})" for name, levels in self.examples.items()}
        return first_few(
            f"{name} in {count_of(n, 'row')}{examples.get(name, '')}" for name, n in counts.items()
        )

    def _why(self) -> str:
        if self.model.schema.lags:
            return "the lags reach a gap, or before the first row"
        inputs = self.model.system.inputs
        if not (lacking := [v.name for v in inputs if v.missing is None and self.gaps[v.name]]):
            return "no rule fires"
        return (
            f"no rule fires, or a value is missing from {first_few(lacking)}. To answer without "
            "it, end that input's line in the rules with the word missing"
        )


def _notice(kind: str, text: str) -> Notice:
    return Notice(text, kind=kind, changes_answer=True)
