"""How much a model leans on each input."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats

SHUFFLED_ROWS = 2_000  # enough to settle a share to about two digits


def importance(answer: Callable[[pd.DataFrame], Floats], X: pd.DataFrame) -> pd.Series:
    """Measure how far the answers move, on average, when one column is shuffled.

    Returns each column's share of all that movement, largest first. All are zero for a model that
    ignores its inputs.
    """
    rng = np.random.default_rng(0)
    # A small table is repeated, so that each row meets several shuffles.
    sample = X.iloc[np.resize(rng.permutation(len(X)), SHUFFLED_ROWS)].reset_index(drop=True)
    order, before = rng.permutation(len(sample)), answer(sample)

    def movement(column: object) -> float:
        shuffled = sample.copy(deep=False)
        shuffled[column] = sample[column].array.take(order)
        return float(np.nansum(np.abs(answer(shuffled) - before)))

    moved = pd.Series([movement(column) for column in X], index=X.columns, name="importance")
    return (moved / (moved.sum() or 1)).sort_values(ascending=False, kind="stable")
