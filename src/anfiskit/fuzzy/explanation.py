"""Why a system gave its answers: the inner layers of inference, row by row."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.display import Displayed
from anfiskit.fuzzy.evaluator import apply_link
from anfiskit.fuzzy.variables import grades_of

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.fuzzy.system import FuzzySystem

# A share that would be written as 0% is no reason.
_NOTICEABLE = 0.005


@dataclass(frozen=True)
class Explanation(Displayed):
    """Which rules fired for each row, how much, and what each concluded.

    Attributes
    ----------
    system : FuzzySystem
    shares : array, shape (n_rows, n_rules)
        Each rule's share of the firing strength. A row sums to 1, or to 0 if no rule fires.
    conclusions : array, shape (n_rows, n_rules, n_outputs)
        What each rule says of the row, before the link.
    contributions : array, shape (n_rows, n_rules, n_outputs)
        Each conclusion as weighed into the output. Over the rules, they add up to the answer
        before the link: the prediction itself, or its log-odds.
    prediction : array, shape (n_rows,) or (n_rows, n_outputs)
    """

    system: "FuzzySystem"
    shares: Floats
    conclusions: Floats
    contributions: Floats
    prediction: Floats

    @property
    def inferred_share(self) -> Floats:
        """For each row, the share of the firing strength that came from inferred rules."""
        return np.asarray(self.shares[:, self.system.inferred].sum(axis=1))

    def reasons(self, top: int = 3) -> list[str]:
        """Say each row's strongest rules in words, with their shares and their answers."""
        marks = [", inferred" if inferred else "" for inferred in self.system.inferred]
        rules = [f"rule {r + 1}{marks[r]}: {text}" for r, text in enumerate(self._antecedents())]
        texts = np.full(len(self.shares), "no rule fires", object)
        leading = np.argsort(-self.shares, axis=1, kind="stable")[:, :top]
        for place, chosen in enumerate(leading.T):
            shares = self.shares[np.arange(len(chosen)), chosen]
            rows = np.flatnonzero(shares >= _NOTICEABLE if place else shares > 0)
            answers = self._say(apply_link(self.system.link, self.conclusions[rows, chosen[rows]]))
            parts = zip(shares[rows].tolist(), chosen[rows].tolist(), answers, strict=True)
            said = np.array([f"{share:.0%} {rules[r]} -> {a}" for share, r, a in parts], object)
            texts[rows] = texts[rows] + "; " + said if place else said
        return list(texts)

    def to_frame(self) -> "pd.DataFrame":
        """List every rule that fired for every row and output, the strongest first.

        `row` counts from 0, as an index does, and `rule` from 1, as the rule text does.
        """
        import pandas as pd

        fired = (self.shares > 0)[:, :, None] & (self.system.consequents > 0)
        rows, rules, outputs = np.nonzero(fired)
        frame = pd.DataFrame(
            {
                "row": rows,
                "rule": rules + 1,
                "antecedent": np.array(self._antecedents(), object)[rules],
                "inferred": self.system.inferred[rules],
                "share": self.shares[rows, rules],
                "output": np.array([out.name for out in self.system.outputs], object)[outputs],
                "conclusion": self.conclusions[fired],
                "contribution": self.contributions[fired],
            }
        )
        return frame.sort_values(["row", "share"], ascending=[True, False], ignore_index=True)

    def __str__(self) -> str:
        return "\n".join(self.reasons())

    def _antecedents(self) -> list[str]:
        from anfiskit.fuzzy.text import antecedent_text

        return [antecedent_text(self.system, rule) for rule in range(self.system.n_rules)]

    def _say(self, answers: Floats) -> list[str]:
        if self.system.link == "softmax":
            likeliest = zip(answers.argmax(axis=1), answers.max(axis=1).tolist(), strict=True)
            return [f"{self.system.outputs[k].name} {chance:.2f}" for k, chance in likeliest]
        by_output = (
            [f"{value:.0f}" if abs(value) >= 1e3 else f"{value:.3g}" for value in values.tolist()]
            for values in answers.T
        )
        return list(map(", ".join, zip(*by_output, strict=True)))


def explain(system: "FuzzySystem", X: Floats) -> Explanation:
    """Open up inference for a matrix of rows."""
    n_outputs = len(system.outputs)
    strengths = np.empty((len(X), system.n_rules))
    conclusions = np.empty((len(X), system.n_rules, n_outputs))
    for rows, block in system.evaluator.inspect(X):
        strengths[rows] = np.where(np.isnan(block.columns[0]), 0, block.strengths).T
        conclusions[rows] = block.conclusions.reshape(n_outputs, system.n_rules, -1).T
    weights = strengths[:, :, None] * (system.consequents > 0)
    if system.output_method == "average":
        weights = _shares(weights)
    answers = system.evaluator.answers(system.evaluator.scores(X))
    prediction = answers[:, 0] if n_outputs == 1 else answers
    return Explanation(system, _shares(strengths), conclusions, weights * conclusions, prediction)


def strength_shares(system: "FuzzySystem", X: Floats) -> Floats:
    """Return each rule's share of the firing strength, shaped (rows, rules)."""
    shares = np.empty((len(X), system.n_rules))
    for rows, block in system.evaluator.inspect(X):
        shares[rows] = _shares(np.where(np.isnan(block.columns[0]), 0, block.strengths).T)
    return shares


def memberships(system: "FuzzySystem", X: Floats) -> dict[str, Floats]:
    """Return each input's memberships, shaped (rows, terms)."""
    found = {}
    for variable, x in zip(system.inputs, X.T, strict=True):
        grades = [grades_of(variable, term, x) for term in variable.terms]
        found[variable.name] = np.reshape(grades, (len(grades), len(x))).T
    return found


def _shares(strengths: Floats) -> Floats:
    totals = strengths.sum(axis=1, keepdims=True)
    return np.asarray(strengths / np.where(totals > 0, totals, 1))
