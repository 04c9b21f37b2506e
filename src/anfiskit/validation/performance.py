"""A model's answers on a cohort, measured for everyone and by subgroup."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype

from anfiskit.arrays import Bools, Ints
from anfiskit.comparison.held_out import MIN_ROWS_PER_BIN, HeldOut
from anfiskit.display import Displayed
from anfiskit.errors import InputError, count_of, suggest
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.notices import Option
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.schema import Summary
from anfiskit.validation import findings
from anfiskit.validation.estimates import Estimate, Sample
from anfiskit.validation.measures import Measures, measure
from anfiskit.validation.thresholds import decision_curve, round_thresholds, score_thresholds
from anfiskit.wording import number

ALL = "all"
MAX_SUBGROUPS = 200
_MAX_CODES = 12  # a numeric column with more values is cut at its quartiles


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Displayed):
    """A model's performance on rows that it has not seen. ``result["auc"]`` is one measure.

    Only `held_out`, `units`, `members` and `inside` describe individual rows.

    Attributes
    ----------
    system : FuzzySystem
    target : str
    held_out : HeldOut
    units : ndarray
        The rows that share a number are not independent, as one patient's are not.
    members : mapping
        Each subgroup's positions in `held_out`.
    differences : DataFrame
        Each input here and in training.
    threshold : float or None
        Rows are flagged from this risk up.
    inside : ndarray of bool, optional
        Whether each number lies in its prediction interval, whose level is `level`.
    trained_on : Summary, optional
        The target in the training rows, if those were others.
    recalibrated : estimator, FuzzySystem or None
        A copy of the model, refitted to this cohort. The measures are those of the original.
    choices : tuple of str
        What was inferred, in sentences.
    """

    system: FuzzySystem
    target: str
    held_out: HeldOut
    units: Ints
    members: Mapping[str, Ints]
    differences: pd.DataFrame
    threshold: float | None
    inside: Bools | None = None
    level: float = 0.9
    trained_on: Summary | None = None
    recalibrated: Any = None
    choices: tuple[str, ...] = ()
    data_notices: tuple[str, ...] = ()

    @cached_property
    def subgroups(self) -> dict[str, Measures]:
        """The measures by name, for "all" and for each subgroup that has at least five rows."""
        parts: dict[str, Ints | slice] = {ALL: slice(None), **self.members}
        found = {}
        for name, rows in parts.items():
            sample = Sample(self.units[rows])
            found[name] = measure(sample, self.held_out.take(rows), self.threshold)
            if self.inside is not None:
                found[name]["coverage"] = sample.share(self.inside[rows])
        return found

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
    def beats_baseline(self) -> bool:
        """Whether it beats these rows' own rate or mean by more than chance."""
        return self.skill.lower > 0 or self.skill.value == 1

    @property
    def summary(self) -> list[str]:
        """The findings, in sentences."""
        rows = f"these {count_of(len(self.units), 'row')}"
        return findings.describe(self, rows, self.beats_baseline)

    @property
    def notices(self) -> tuple[str, ...]:
        """What was set aside, how the cohort differs, and where it has too few rows."""
        return (*self.data_notices, *findings.scarcity(self.held_out, self.members))

    @property
    def thresholds(self) -> pd.DataFrame | None:
        """Round thresholds and the chosen one, as in `at_threshold`, if a class is positive."""
        held = self.held_out
        return None if held.positive is None else round_thresholds(held, self.threshold)

    @property
    def decision_curve(self) -> pd.DataFrame | None:
        """Evenly spaced thresholds, if there are risks of a positive class."""
        has_risks = self.held_out.positive is not None and self.held_out.has_probabilities
        return decision_curve(self.held_out) if has_risks else None

    def at_threshold(self, thresholds: ArrayLike) -> pd.DataFrame:
        """Score one threshold or several.

        The columns are `threshold`, `flagged` (rows), `flagged_share`, `sensitivity`,
        `specificity`, `ppv` and `npv`; and, unless the answers are scores and not risks,
        `net_benefit` and `net_benefit_all`, which is that of flagging everyone.
        """
        return score_thresholds(self.held_out, thresholds)

    def __getitem__(self, name: str) -> Estimate:
        if name not in (found := self.subgroups[ALL]):
            raise InputError(f"There is no measure {name}: {suggest(name, found)}")
        return found[name]

    def __repr__(self) -> str:
        table = self.measures.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        return "\n".join([*self.summary, *self.notices, table])


def members_of(columns: Iterable[pd.Series], rows: Ints) -> dict[str, Ints]:
    """Divide some rows by each column in turn, and keep the subgroups of five rows or more."""
    parts = (part for column in columns for part in _subgroups(str(column.name), column.iloc[rows]))
    return {name: members for name, members in parts if len(members) >= MIN_ROWS_PER_BIN}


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
