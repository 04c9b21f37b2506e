"""What a comparison returns."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit.arrays import Ints
from anfiskit.comparison.cases import Task
from anfiskit.comparison.held_out import HeldOut
from anfiskit.display import Displayed
from anfiskit.errors import InputError, suggest
from anfiskit.model_selection.significance import Gap, paired_p_value

# With more than this share of the rows distinct, the repeats cannot shift the classes.
_FEW_REPEATS = 0.99


@dataclass(frozen=True, eq=False)
class Entry:
    """One model's place in a comparison.

    Attributes
    ----------
    name : str
    held_out : HeldOut
    scores : dict
        Each score's mean over the folds. R² and rates such as sensitivity pool their rows.
    fold_scores : DataFrame
        A row per fold and a column per score.
    seconds : float
        To prepare, tune, fit and predict, over all folds.
    n_rules : float
        The mean over the folds; NaN unless the model is fuzzy.
    note : str
        Anything that sets this model's trial apart, such as training on a sample.
    """

    name: str
    held_out: HeldOut
    scores: dict[str, float]
    fold_scores: pd.DataFrame
    seconds: float
    n_rules: float
    note: str

    @property
    def spread(self) -> dict[str, float]:
        """Each score's standard deviation over the folds; NaN for a single split."""
        return dict(self.fold_scores.std().to_dict())


@dataclass(frozen=True)
class Duplicates:
    """How many rows repeat another's inputs and target, and the classes with and without them."""

    n_rows: int
    n_distinct: int
    dropped: bool
    balance_before: dict[Hashable, int]
    balance_after: dict[Hashable, int]

    def __str__(self) -> str:
        def shares(balance: dict[Hashable, int]) -> str:
            total = sum(balance.values())
            return ", ".join(f"{label} {rows / total:.1%}" for label, rows in balance.items())

        fate = "dropped" if self.dropped else "kept"
        text = (
            f"Of {self.n_rows:,} rows, {self.n_distinct:,} are distinct. The repeats were {fate}."
        )
        if self.balance_before and self.n_distinct < _FEW_REPEATS * self.n_rows:
            text += f" The classes are {shares(self.balance_before)} with them,"
            text += f" and {shares(self.balance_after)} without."
        return text


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """Models scored on the same held-out rows. ``comparison["ANFIS"]`` is one model's `Entry`.

    Attributes
    ----------
    entries : tuple of Entry
        Best first, by the score `rank_by`.
    task : {"regression", "classification"}
    classes : tuple
    positive : label or None
        The class that sensitivity and its kin are about. With None they are means over classes.
    n_rows : int
        Rows in the table, without those of a test table.
    validation : str
        How rows were held out, in words.
    units : ndarray
        Held-out rows that share a number are not independent: a group, or a stretch of time.
    overlap : float
        Test rows for each training row in cross-validation, or zero with a test table.
    skipped : dict
        Why each model that has no entry has none.
    duplicates : Duplicates
    leaks : tuple of str
        Inputs that may give the target away.
    notices : tuple of str
    """

    entries: tuple[Entry, ...]
    rank_by: str
    task: Task
    classes: tuple[Hashable, ...]
    positive: Hashable | None
    n_rows: int
    validation: str
    units: Ints
    overlap: float
    skipped: dict[str, str]
    duplicates: Duplicates
    leaks: tuple[str, ...]
    notices: tuple[str, ...]

    @property
    def best(self) -> Entry:
        """The leader."""
        return self.entries[0]

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row per model, best first: scores, their spread (`_sd`), counts, rules and seconds."""
        return pd.DataFrame([_row(entry) for entry in self.entries])

    def gap(self, first: str, second: str) -> Gap:
        """Give one model's score `rank_by` minus another's, and test whether that is chance.

        Log loss and RMSE are tested on each independent unit's loss, and other scores by fold.
        """
        one, other, score = self[first], self[second], self.rank_by
        if score in ("log_loss", "rmse"):
            by_row = one.held_out.losses() - other.held_out.losses()
            differences = np.asarray(np.bincount(self.units, by_row), float)
        else:
            differences = (one.fold_scores[score] - other.fold_scores[score]).dropna().to_numpy()
        overlap = self.overlap * len(one.fold_scores) / max(len(differences), 1)
        return Gap(one.scores[score] - other.scores[score], paired_p_value(differences, overlap))

    def __getitem__(self, name: str) -> Entry:
        by_name = {entry.name: entry for entry in self.entries}
        if name not in by_name:
            raise InputError(f"The comparison has no model {name}: {suggest(name, by_name)}")
        return by_name[name]

    def __repr__(self) -> str:
        shown = self.leaderboard[["model", *self.best.scores, "seconds"]]
        table = shown.to_string(index=False, float_format="{:.4g}".format)
        return f"Ranked by {self.rank_by}, on {self.validation}\n{table}"


def _row(entry: Entry) -> dict[str, object]:
    row: dict[str, object] = {"model": entry.name}
    spread = entry.spread
    for name, score in entry.scores.items():
        row |= {name: score, f"{name}_sd": spread[name]}
    extras = {"rules": entry.n_rules, "seconds": entry.seconds, "note": entry.note}
    return {**row, **entry.held_out.outcome_counts(), **extras}
