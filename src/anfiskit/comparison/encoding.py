"""A table as the matrix that a rival takes, by statistics of the training rows alone."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from anfiskit.arrays import Floats

# Rarer levels of a category get no column, so that a wide category cannot exhaust memory.
MAX_ENCODED_LEVELS = 50


class Encoder:
    """Gives the numbers, then an indicator for each that has gaps, then a column for each level.

    With `fill`, gaps get the median and numbers are standardised. A column with no value is left
    out. A `ColumnTransformer` of imputers and encoders takes longer than most rivals take to fit.
    """

    def __init__(self, X: pd.DataFrame, *, fill: bool) -> None:
        self.fill = fill
        self.numbers = [name for name in X if is_numeric_dtype(X[name]) and X[name].count()]
        self.levels = {
            name: pd.Index(column.value_counts().index[:MAX_ENCODED_LEVELS], dtype=object)
            for name, column in X.items()
            if not is_numeric_dtype(column)
        }
        numbers = X[self.numbers].to_numpy(dtype=np.float64, na_value=np.nan)
        self.medians, self.has_gaps = np.nanmedian(numbers, axis=0), np.isnan(numbers).any(axis=0)
        filled = np.where(np.isnan(numbers), self.medians, numbers)
        self.means = filled.mean(axis=0)
        self.scales = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1)

    def __call__(self, X: pd.DataFrame) -> Floats:
        """Encode rows. A level that is missing, rare or new has no column."""
        numbers = X[self.numbers].to_numpy(dtype=np.float64, na_value=np.nan)
        parts = [numbers]
        if self.fill:
            gaps = np.isnan(numbers)
            filled = np.where(gaps, self.medians, numbers)
            parts = [(filled - self.means) / self.scales, gaps[:, self.has_gaps]]
        for name, levels in self.levels.items():
            codes, found = pd.factorize(X[name])
            places = np.append(levels.get_indexer(pd.Index(found, object)), -1)[codes]
            parts.append(places[:, None] == np.arange(len(levels)))
        return np.hstack(parts)
