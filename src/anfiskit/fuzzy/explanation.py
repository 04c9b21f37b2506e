"""Why a system gave its answers: each input's effect, and the inner layers of inference."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.display import Displayed
from anfiskit.errors import first_few
from anfiskit.fuzzy.effects import baseline_of, constant_of, effects_of
from anfiskit.fuzzy.evaluator import apply_link
from anfiskit.fuzzy.row_text import Phrases, leading, sentences
from anfiskit.fuzzy.variables import grades_of

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.fuzzy.system import FuzzySystem

# A share that would be written as 0% is no reason.
_NOTICEABLE = 0.005


@dataclass(frozen=True, eq=False)
class Explanation(Displayed):
    """What each input and each rule did to each answer. A part is computed when it is first read.

    ``baseline + effects.sum(axis=1)`` is the answer before the link: the prediction itself, its
    log-odds, or each class's score.

    Attributes
    ----------
    system : FuzzySystem
    X : array, shape (n_rows, n_inputs)
        The rows, with each level as its index.
    """

    system: "FuzzySystem"
    X: Floats

    @cached_property
    def prediction(self) -> Floats:
        """The answers, shaped (n_rows,) or (n_rows, n_outputs)."""
        answers = self.system.evaluator.answers(self.system.evaluator.scores(self.X))
        return answers if len(self.system.outputs) > 1 else answers[:, 0]

    @cached_property
    def baseline(self) -> Any:
        """A typical row's answer before the link: a float, or one for each of several outputs."""
        baseline = baseline_of(self.system)
        return baseline if len(baseline) > 1 else float(baseline[0])

    @cached_property
    def effects(self) -> Floats:
        """Each input's part of the way from the baseline: (n_rows, n_inputs[, n_outputs])."""
        effects = effects_of(self.system, self.X)
        return effects if len(self.system.outputs) > 1 else effects[:, :, 0]

    def effects_on(self, outputs: Ints) -> tuple[Floats, Floats]:
        """Return each row's baseline and effects for one output of its own.

        Only differences between classes' scores count, so those are taken about their mean.
        """
        baseline, effects = np.atleast_1d(self.baseline), np.atleast_3d(self.effects)
        chosen = baseline[outputs], effects[np.arange(len(outputs)), :, outputs]
        if self.system.link != "softmax":
            return chosen
        return chosen[0] - baseline.mean(), chosen[1] - effects.mean(axis=2)

    @cached_property
    def strengths(self) -> Floats:
        """Each rule's firing strength, (n_rows, n_rules). Under averaging only ratios count."""
        system, strengths = self.system, np.empty((len(self.X), self.system.n_rules))
        if system.is_additive:
            for rows, fired in system.evaluator.summation.strengths(self.X):
                np.multiply(fired.T, system.weights, out=strengths[rows])
        else:
            for rows, block in system.evaluator.inspect(self.X):
                strengths[rows] = block.strengths.T
        strengths[self._lacking.any(axis=1)] = 0
        return strengths

    @cached_property
    def shares(self) -> Floats:
        """Each rule's share of the strength. A row sums to 1, or to 0 if no rule fires."""
        return _shares(self.strengths)

    @cached_property
    def conclusions(self) -> Floats:
        """What each rule says before the link: (n_rows, n_rules, n_outputs). A shape's centroid."""
        system = self.system
        conclusions = np.empty((len(self.X), *system.consequents.shape))
        if system.columns:
            for rows, block in system.evaluator.inspect(self.X):
                by_output = block.conclusions.reshape(len(system.outputs), system.n_rules, -1)
                conclusions[rows] = by_output.T
            return conclusions
        for k, output in enumerate(system.outputs):
            numbers, places = np.unique(system.consequents[:, k], return_inverse=True)
            constants = np.array([constant_of(system, output, number) for number in numbers])
            conclusions[:, :, k] = constants[places]
        return conclusions

    @cached_property
    def contributions(self) -> Floats:
        """Each conclusion as weighed. Over the rules they add up to the answer before the link.

        Shapes have no parts that add up, so their answer is shared out by firing strength.
        """
        weights = self.strengths[:, :, None] * (self.system.consequents != 0)
        if self.system.is_mamdani:
            scores = self.system.evaluator.scores(self.X, warn=False)
            return _shares(weights) * np.nan_to_num(scores)[:, None]
        averages = self.system.output_method == "average"
        return (_shares(weights) if averages else weights) * self.conclusions

    @property
    def inferred_share(self) -> Floats:
        """For each row, the share of the firing strength that came from inferred rules."""
        inferred = self.system.inferred
        return self.shares[:, inferred].sum(axis=1) if inferred.any() else np.zeros(len(self.X))

    def reasons(self, top: int = 3) -> list[str]:
        """Say each row's leading rules in words: the strongest, or those that add the most."""
        return list(self.reason_column(top).to_pylist())

    def reason_column(self, top: int = 3) -> Any:
        """Return `reasons` as an Arrow array, which suits a long table."""
        marks = np.where(self.system.inferred, ", inferred", "")
        rules = [f"rule {r + 1}{marks[r]}: {text} -> " for r, text in enumerate(self._antecedents)]
        say = self._additions if self.system.is_additive else self._strongest
        return sentences(say(rules, max(top, 1)))

    def to_frame(self) -> "pd.DataFrame":
        """List every rule that fired for every row and output, the strongest first.

        `row` counts from 0, as an index does, and `rule` from 1, as the rule text does.
        """
        import pandas as pd

        fired = (self.shares > 0)[:, :, None] & (self.system.consequents != 0)
        rows, rules, outputs = np.nonzero(fired)
        frame = pd.DataFrame(
            {
                "row": rows,
                "rule": rules + 1,
                "antecedent": np.array(self._antecedents, object)[rules],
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

    @cached_property
    def _lacking(self) -> Bools:
        """Where an input with no stand-in is missing, shaped (rows, those inputs)."""
        return np.isnan(self.X[:, [variable.missing is None for variable in self.system.inputs]])

    @cached_property
    def _antecedents(self) -> list[str]:
        from anfiskit.fuzzy.text import antecedent_text

        return [antecedent_text(self.system, rule) for rule in range(self.system.n_rules)]

    def _unexplained(self, reason: str, has_no_rule: Any) -> Phrases:
        """Say why a row has no rule to name: it lacks an input, or else for this reason."""
        names = np.array([v.name for v in self.system.inputs if v.missing is None], object)
        codes, rows = np.where(has_no_rule, 0, -1), np.flatnonzero(self._lacking.any(axis=1))
        codes[rows] = 1 + np.arange(len(rows))
        lacks = (f"no value for {first_few(names[flags])}" for flags in self._lacking[rows])
        return Phrases([reason, *lacks], codes)

    def _additions(self, rules: list[str], top: int) -> Iterator[Phrases]:
        """Say what rules add: to the first output or, of several classes, to the likeliest."""
        system, each = self.system, np.arange(len(self.X))
        amounts = system.amounts / np.where(system.weights > 0, system.weights, 1)[:, None]
        about: Any = 0
        if system.link == "softmax":  # only differences between scores count
            amounts = amounts - amounts.mean(axis=1, keepdims=True)
            about = system.evaluator.scores(self.X, warn=False).argmax(axis=1)
        added = self.strengths * (amounts.T * system.antecedents.any(axis=1))[about]
        yield self._unexplained("no rule adds anything", ~added.any(axis=1))
        for place, chosen in enumerate(leading(abs(added), top)):
            amount, lead = added[each, chosen], "; " * (place > 0)
            yield Phrases([lead + rule for rule in rules], chosen).where(amount)
            yield Phrases.of(amount, "{:+.12g}".format).where(amount)

    def _strongest(self, rules: list[str], top: int) -> Iterator[Phrases]:
        from anfiskit.fuzzy.text import consequent_text

        system, each = self.system, np.arange(len(self.X))
        yield self._unexplained("no rule fires", ~self.shares.any(axis=1))
        for place, chosen in enumerate(leading(self.shares.copy(), top)):
            shares, lead = self.shares[each, chosen], "; " * (place > 0)
            parts = [Phrases.of(shares.round(2), f"{lead}{{:.0%}} ".format), Phrases(rules, chosen)]
            answers = apply_link(system.link, self.conclusions[each, chosen])
            if system.is_mamdani:
                said = [consequent_text(system, rule) for rule in range(system.n_rules)]
                parts.append(Phrases(said, chosen))
            elif system.link == "softmax":
                parts.append(Phrases([out.name for out in system.outputs], answers.argmax(axis=1)))
                parts.append(Phrases.of(answers.max(axis=1).round(2), " {:.2f}".format))
            else:
                for k, values in enumerate(answers.T):
                    parts.append(Phrases.of(values, f"{', ' * (k > 0)}{{:.12g}}".format))
            yield from (part.where(shares >= _NOTICEABLE if place else shares) for part in parts)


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
