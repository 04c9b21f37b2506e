"""How much the newest values will be revised, judging by earlier publications."""

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats, Ints
from anfiskit.forecasting.periods import Period

_HALF_LIFE = 6  # in weeks, or in periods if those are longer
# A larger revision, as a log ratio, is a one-off and says little of the next.
_LARGEST = 0.4
# The weight, in revisions seen, of the other series' habit in each series' own.
_POOLING = 4.0


def expected_revision(
    series: Ints, steps: Ints, issued: pd.Index, values: Floats, period: Period
) -> Floats:
    """Return, by series, the factor from a value that is new when published to its latest.

    The arguments describe one published value each; `steps` counts periods.
    """
    rows = pd.DataFrame({"series": series, "step": steps, "issued": issued, "value": values})
    rows = rows[rows["value"] > 0].sort_values("issued", kind="stable")
    rows["latest"] = rows.groupby(["series", "step"])["value"].transform("last")
    was_new = rows["step"] == rows.groupby("issued")["step"].transform("max")
    age = rows["step"].max() - rows["step"]
    rows = rows[was_new & (age > 0)].drop_duplicates(["series", "step"])

    change = np.log(rows["latest"] / rows["value"]).clip(-_LARGEST, _LARGEST)
    weight = 0.5 ** (age[rows.index] / (_HALF_LIFE * period.span))
    n_series = series.max() + 1
    total, seen = (np.bincount(rows["series"], w, n_series) for w in (weight * change, weight))
    usual = total.sum() / (seen.sum() + n_series / 2)
    return np.asarray(np.exp((total + _POOLING * usual) / (seen + _POOLING)))
