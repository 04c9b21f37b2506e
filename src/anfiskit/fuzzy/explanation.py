"""Why a system gave its answers: each input's effect, and the inner layers of inference."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.display import Displayed
from anfiskit.fuzzy.defuzzification import centroid_of
from anfiskit.fuzzy.effects import baseline_of, effects_of
from anfiskit.fuzzy.evaluator import apply_link
from anfiskit.fuzzy.variables import grades_of

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.fuzzy.system import FuzzySystem

# A share that would be written as 0% is no reason.
_NOTICEABLE = 0.005
_POWERS = 10.0 ** np.arange(23)  # those that a float holds exactly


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
    prediction : array, shape (n_rows,) or (n_rows, n_outputs)
    """

    system: "FuzzySystem"
    X: Floats
    prediction: Floats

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
        strengths = np.empty((len(self.X), self.system.n_rules))
        for rows, fired in firing_strengths(self.system, self.X):
            strengths[rows] = fired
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
        if system.is_mamdani:
            for k, output in enumerate(system.outputs):
                for number in np.unique(said := system.consequents[:, k]).tolist():
                    centroid = centroid_of(output, number, system.n_samples) if number else 0.0
                    conclusions[:, said == number, k] = centroid
        elif not system.columns:
            conclusions[:] = system.evaluator.coefficients[:, :, 0].T  # type: ignore[index]
        else:
            for rows, block in system.evaluator.inspect(self.X):
                by_output = block.conclusions.reshape(len(system.outputs), system.n_rules, -1)
                conclusions[rows] = by_output.T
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
        system = self.system
        marks = [", inferred" if inferred else "" for inferred in system.inferred]
        rules = [f"rule {r + 1}{marks[r]}: {text}" for r, text in enumerate(self._antecedents())]
        say = self._additions if system.is_additive else self._strongest
        return joined_rows(say(np.array(rules, object), top))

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

    def _additions(self, rules: Any, top: int) -> Iterator[Any]:
        """Yield pieces of text. With several outputs, they are about each row's highest."""
        system, each = self.system, np.arange(len(self.X))
        amounts = system.amounts / np.where(system.weights > 0, system.weights, 1)[:, None]
        if system.link == "softmax":  # only differences between scores count
            amounts = amounts - amounts.mean(axis=1, keepdims=True)
        about = self.prediction.argmax(axis=1) if system.link == "softmax" else 0
        added = self.strengths * (amounts.T * system.antecedents.any(axis=1))[about]
        for place, chosen in enumerate(leading(abs(added), top)):
            amount = added[each, chosen]
            first = "" if place else "no rule adds anything"
            yield np.where(amount != 0, ("; " * (place > 0) + rules + " -> ")[chosen], first)
            yield written(amount, lambda value: f"{value:+.12g}" if value else "")

    def _strongest(self, rules: Any, top: int) -> Iterator[Any]:
        system, each = self.system, np.arange(len(self.X))
        for place, chosen in enumerate(leading(self.shares.copy(), top)):
            shares, lead = self.shares[each, chosen], "; " * (place > 0)
            pieces = [written(shares.round(2), f"{lead}{{:.0%}} ".format), (rules + " -> ")[chosen]]
            answers = apply_link(system.link, self.conclusions[each, chosen])
            if system.is_mamdani:
                pieces.append(np.array(self._consequents(), object)[chosen])
            elif system.link == "softmax":
                names = np.array([output.name for output in system.outputs], object)
                pieces.append(names[answers.argmax(axis=1)])
                pieces.append(written(answers.max(axis=1).round(2), " {:.2f}".format))
            else:
                for k, values in enumerate(answers.T):
                    pieces.append(written(values, f"{', ' * (k > 0)}{{:.12g}}".format))
            is_hidden = ~(shares >= _NOTICEABLE if place else shares > 0)
            yield from (np.where(is_hidden, "", piece) for piece in pieces)
            if not place:
                yield np.array(["", "no rule fires"], object)[is_hidden.astype(int)]

    def _consequents(self) -> list[str]:
        from anfiskit.fuzzy.text import consequent_text

        return [consequent_text(self.system, rule) for rule in range(self.system.n_rules)]


def explain(system: "FuzzySystem", X: Floats) -> Explanation:
    """Open up inference for a matrix of rows."""
    answers = system.evaluator.answers(system.evaluator.scores(X))
    return Explanation(system, X.copy(), answers[:, 0] if len(system.outputs) == 1 else answers)


def firing_strengths(system: "FuzzySystem", X: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield runs of rows with their strengths, (rows, rules): 0 where a needed input is missing."""
    required = [variable.missing is None for variable in system.inputs]
    if system.is_additive:
        runs = ((r, s.T * system.weights) for r, s in system.evaluator.summation.strengths(X))
    else:
        runs = ((rows, block.strengths.T) for rows, block in system.evaluator.inspect(X))
    for rows, strengths in runs:
        strengths[np.isnan(X[rows][:, required]).any(axis=1)] = 0
        yield rows, strengths


def strength_shares(system: "FuzzySystem", X: Floats) -> Floats:
    """Return each rule's share of the firing strength, shaped (rows, rules)."""
    shares = np.empty((len(X), system.n_rules))
    for rows, strengths in firing_strengths(system, X):
        shares[rows] = _shares(strengths)
    return shares


def leading(sizes: Floats, top: int) -> Iterator[Ints]:
    """Yield the column of each row's largest size, then of its next. The sizes are used up."""
    for _ in range(min(top, sizes.shape[1])):
        yield (chosen := sizes.argmax(axis=1))
        sizes[np.arange(len(sizes)), chosen] = -1


def written(values: Floats, write: Callable[[float], str], digits: int = 3) -> Any:
    """Round numbers to some significant digits, or to whole ones, and write each result once."""
    import pandas as pd

    with np.errstate(all="ignore"):
        decimals = np.fmin(digits - 1 - np.floor(np.log10(abs(values))), len(_POWERS) - 1)
        scales = _POWERS[decimals.clip(0).astype(int)]
        codes, distinct = pd.factorize(np.rint(values * scales) / scales, use_na_sentinel=False)
    return np.array([write(value) for value in distinct.tolist()], object)[codes]


def joined_rows(pieces: Iterable[Any]) -> list[str]:
    """Join columns of text into one string for each row."""
    return list(map("".join, zip(*(piece.tolist() for piece in pieces), strict=True)))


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
