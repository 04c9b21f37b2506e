"""A model's answers on a cohort, measured for everyone and by subgroup."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.comparison.held_out import MIN_ROWS_PER_BIN, HeldOut
from anfiskit.errors import InputError, suggest
from anfiskit.notices import Option
from anfiskit.tables.columns.levels import factorize
from anfiskit.validation import measures
from anfiskit.validation.estimates import Estimate, Sample
from anfiskit.validation.measures import Measures
from anfiskit.validation.thresholds import Thresholds
from anfiskit.wording import number

ALL = "all"
MAX_SUBGROUPS = 200
_MAX_CODES = 12  # a numeric column with more values is cut at its quartiles


@dataclass(frozen=True, eq=False)
class Performance:
    """How well predictions did. Only `held_out`, `by` and `inside` describe individual rows.

    Attributes
    ----------
    held_out : HeldOut
    target : str
    by : mapping
        For each column that makes subgroups, its value in each row.
    threshold : float or None
        Rows are flagged from this risk up.
    inside : ndarray of bool, optional
        Whether each number lies in its prediction interval, whose level is `level`.
    training_rates : mapping
        Each class's share of the training rows, if those were others.
    """

    held_out: HeldOut = field(repr=False)
    target: str
    by: Mapping[str, pd.Series] = field(default_factory=dict, repr=False)
    threshold: float | None = None
    inside: Bools | None = field(default=None, repr=False)
    level: float = 0.9
    training_rates: Mapping[Hashable, float] = field(default_factory=dict)

    @cached_property
    def subgroups(self) -> dict[str, Measures]:
        """The measures by name, for "all" and for each subgroup that has at least five rows."""
        parts = (part for name, column in self.by.items() for part in _subgroups(name, column))
        found = {name: self._measure(r) for name, r in parts if len(r) >= MIN_ROWS_PER_BIN}
        return {ALL: self._measure(slice(None)), **found}

    @property
    def measures(self) -> pd.DataFrame:
        """A row for each `subgroup` and `measure`: its `value`, and 95% `lower` and `upper`."""
        rows = [(s, name, *e) for s, found in self.subgroups.items() for name, e in found.items()]
        return pd.DataFrame(rows, columns=["subgroup", "measure", *Estimate._fields])

    @property
    def skill(self) -> Estimate:
        """The share of the error of the rows' own rate or mean that the model saves.

        For scores, which have no error, it is twice the AUC less one.
        """
        found = self.subgroups[ALL]
        skill = found.get("brier_skill") or found.get("r2")
        return skill or Estimate(*(2 * auc - 1 for auc in found["auc"]))

    @property
    def thresholds(self) -> pd.DataFrame | None:
        """Round thresholds and the chosen one, as in `at_threshold`, if a class is positive."""
        return None if self.held_out.positive is None else self._sorted.table(self.threshold)

    @property
    def decision_curve(self) -> pd.DataFrame | None:
        """Evenly spaced thresholds, if there are risks of a positive class."""
        has_risks = self.held_out.positive is not None and self.held_out.has_probabilities
        return self._sorted.curve() if has_risks else None

    def at_threshold(self, thresholds: ArrayLike) -> pd.DataFrame:
        """Score one threshold or several. `Thresholds.at` lists the columns."""
        if self.held_out.positive is None:
            raise InputError("A threshold needs a positive class.")
        return self._sorted.at(thresholds)

    def __getitem__(self, measure: str) -> Estimate:
        if measure not in (found := self.subgroups[ALL]):
            raise InputError(f"There is no measure {measure}: {suggest(measure, found)}")
        return found[measure]

    @cached_property
    def _sorted(self) -> Thresholds:
        return Thresholds.of(self.held_out)

    def _measure(self, rows: Ints | slice) -> Measures:
        held = self.held_out
        sample, actual = Sample(held.units[rows]), held.actual[rows]
        found = {"rows": Estimate.exact(len(actual))}
        if not held.classes:
            found |= measures.number_measures(
                sample, actual.astype(float), held.predicted[rows].astype(float)
            )
            if self.inside is not None:
                found["coverage"] = sample.share(self.inside[rows])
            return found
        chances = held.probabilities[rows]
        if held.positive is not None:
            event, risk = actual == held.positive, np.ascontiguousarray(chances[:, held.positive])
            found |= self._one_class(sample, event, risk)
            if self.threshold is not None:
                found |= measures.decision_measures(sample, event, risk >= self.threshold)
            return found
        codes, predicted = actual.astype(np.int64), held.predicted[rows].astype(np.int64)
        found |= measures.class_measures(sample, codes, predicted, chances)
        for code, label in enumerate(held.classes):
            own = self._one_class(sample, actual == code, chances[:, code])
            found |= {f"{name}_{label}": estimate for name, estimate in own.items()}
        return found

    def _one_class(self, sample: Sample, event: Bools, risk: Floats) -> Measures:
        counts = {"events": Estimate.exact(int(event.sum()))}
        if self.held_out.has_probabilities:
            return counts | measures.risk_measures(sample, event, risk)
        auc = sample.estimate(*measures.auc_influence(event, risk), "logit")
        return counts | {"observed": sample.share(event), "auc": auc}


def _subgroups(name: str, column: pd.Series) -> Iterator[tuple[str, Ints]]:
    """Yield each subgroup's name and rows: a level, a quarter of the numbers, or missing."""
    if is_numeric_dtype(column) and column.nunique() > _MAX_CODES:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        texts = list(dict.fromkeys(map(number, np.nanquantile(values, [0.25, 0.5, 0.75]))))
        cuts = [float(text.replace(",", "")) for text in texts]
        codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
        labels = [f"{name}<={texts[0]}"]
        labels += [f"{low}<{name}<={high}" for low, high in pairwise(texts)]
        labels += [f"{name}>{texts[-1]}"]
    else:
        codes, levels, _ = factorize(column)
        labels = [f"{name}={level}" for level in levels]
    if len(labels) > MAX_SUBGROUPS:
        raise InputError(
            "{name} has {count:,} values, and {option} takes a column with at most {most}.",
            name=name,
            count=len(labels),
            option=Option("by"),
            most=MAX_SUBGROUPS,
        )
    for code, label in (*enumerate(labels), (-1, f"{name} missing")):
        yield label, np.flatnonzero(codes == code)
