"""A table as the matrix that a rival takes, by statistics of the training rows alone."""

from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator, TransformerMixin

from anfiskit.arrays import Floats

# Rarer levels of a category get no column, so that a wide category cannot exhaust memory.
MAX_ENCODED_LEVELS = 50


class Encoder(TransformerMixin, BaseEstimator):
    """Gives the numbers, then an indicator for each that has gaps, then a column for each level.

    A `ColumnTransformer` of imputers and encoders takes longer than most rivals take to fit.

    Parameters
    ----------
    fill : bool
        Fill gaps with the median and standardise. Otherwise the numbers stay as they are.
    """

    def __init__(self, *, fill: bool = True) -> None:
        self.fill = fill

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Note the medians, scales and levels. A column with no value is left out."""
        self.numbers_ = [name for name in X if is_numeric_dtype(X[name]) and X[name].count()]
        self.levels_ = {
            name: pd.Index(column.value_counts().index[:MAX_ENCODED_LEVELS], dtype=object)
            for name, column in X.items()
            if not is_numeric_dtype(column)
        }
        numbers = X[self.numbers_].to_numpy(dtype=np.float64, na_value=np.nan)
        self.medians_, self.has_gaps_ = np.nanmedian(numbers, axis=0), np.isnan(numbers).any(axis=0)
        filled = np.where(np.isnan(numbers), self.medians_, numbers)
        self.means_ = filled.mean(axis=0)
        self.scales_ = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1)
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        """Encode rows. A level that is missing, rare or new has no column."""
        numbers = X[self.numbers_].to_numpy(dtype=np.float64, na_value=np.nan)
        parts = [numbers]
        if self.fill:
            gaps = np.isnan(numbers)
            filled = np.where(gaps, self.medians_, numbers)
            parts = [(filled - self.means_) / self.scales_, gaps[:, self.has_gaps_]]
        for name, levels in self.levels_.items():
            codes, found = pd.factorize(X[name])
            places = np.append(levels.get_indexer(pd.Index(found, object)), -1)[codes]
            parts.append(places[:, None] == np.arange(len(levels)))
        return np.hstack(parts)
