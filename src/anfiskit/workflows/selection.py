"""What a user chooses from a table, and what that gives to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from anfiskit.comparison.cases import Cases, Task
from anfiskit.tables.schema import Schema
from anfiskit.tables.series.lags import Lags


@dataclass(frozen=True)
class Selection:
    """Which columns and rows to learn from. A column is its name, in any case, or its number.

    Attributes
    ----------
    target : str
    inputs : sequence of str
        By default, every column but identifiers, dates, free text and constants.
    drop : sequence of str
        Columns to leave out of that default.
    categorical : sequence of str
        Columns whose numbers are codes for levels.
    missing : sequence of str
        Values that mean missing, each as "glucose=0".
    where : sequence of str
        Conditions that a row must meet, such as "age>=60", in the test table too.
    group : str, optional
        No value of this column is on both sides of a split. The default is an identifier that
        repeats, if there is one; "none" treats all rows as independent.
    time : str, optional
        Models are tested on rows later than those that they train on.
    lags : sequence of int
        Learn from the target's own past, and that of `inputs`: 0 is the present row.
    ahead : int
        With lags, how many steps ahead to predict.
    task : {"auto", "regression", "classification"}
    positive : str, optional
        The class that a risk is about.
    drop_duplicates : bool
        Keep one of any rows with the same inputs and target.
    keep_outliers : bool
        Learn from wild values, such as an age of 999, and do not set them aside.
    date_format : str, optional
    """

    target: str
    inputs: Sequence[str] = ()
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    where: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    lags: Sequence[int] = ()
    ahead: int = 1
    task: Task = "auto"
    positive: str | None = None
    drop_duplicates: bool = False
    date_format: str | None = None
    keep_outliers: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table made ready to learn from, with an account of what was done to it.

    Attributes
    ----------
    cases : Cases
    test : (X, y) or None
    left_out : dict
        Why each column that could have been an input is not.
    schema : Schema
        How the inputs and the target were read.
    index, test_index : Index or None
        The label of each row of `cases`, and of `test`, in the table that was given.
    test_groups : array or None
    choices : tuple of str
        What was inferred, in sentences.
    notices : tuple of str
        What was repaired or set aside, in sentences. Each was also a `DataWarning`.
    drop_duplicates : bool
    """

    cases: Cases
    test: tuple[pd.DataFrame, pd.Series] | None
    left_out: dict[str, str]
    schema: Schema
    index: pd.Index
    test_index: pd.Index | None
    test_groups: NDArray[np.generic] | None
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    drop_duplicates: bool

    @property
    def lags(self) -> Lags | None:
        """How the inputs were made from a series, if they were."""
        return self.schema.lags

    @property
    def target(self) -> str:
        """The target's name."""
        return str(self.cases.target)

    @property
    def inputs(self) -> list[str]:
        """The inputs' names."""
        return list(self.cases.X.columns)

    @property
    def training_cases(self) -> Cases:
        """The rows to learn from, without repeats if that was asked for."""
        return self.cases.distinct() if self.drop_duplicates else self.cases

    def estimator(self, settings: Mapping[str, object] | None, random_state: int) -> Any:
        """Make an unfitted regressor or classifier that knows how the table was read."""
        from anfiskit.comparison.leaderboard import default_anfis  # brings scikit-learn

        # `prepare` has already set the wild values aside, unless they are to be kept.
        own: dict[str, object] = {"random_state": random_state, "keep_outliers": True}
        if coded := [column.name for column in self.schema.inputs if column.levels is not None]:
            own["categorical"] = coded
        if codes := {c.name: list(c.missing_codes) for c in self.schema.inputs if c.missing_codes}:
            own["missing_values"] = codes
        if len(self.cases.classes) == 2:
            own["positive_class"] = self.cases.positive_label
        return default_anfis(self.cases, **{**own, **(settings or {})})

    def fit(self, estimator: Any) -> Any:
        """Fit on every training row. A structure search is returned whole, around its winner."""
        return self.training_cases.fit(estimator, schema=self.schema)
