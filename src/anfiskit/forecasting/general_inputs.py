"""What the general rules see of a weekly series: inputs that are free of its units and its size."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from anfiskit.arrays import Bools, Floats
from anfiskit.forecasting.features import Features
from anfiskit.forecasting.smoothing import fading_mean, lagged_by, trailing_mean
from anfiskit.tables.series.panel import shifted
from anfiskit.tables.series.periods import PAST_YEARS, WEEK

_YEAR = WEEK.season
_PULL = 0.7
_MANY = 100  # beyond this count, a series is like a rate, whose counts are not known
_TINY = 1e-9
# The inputs that stand for each reason. The rest describe the level and the noise.
INPUTS_OF = {
    "noise": ("surprise",),
    "growth": ("trend", "proven_trend", "last_change"),
    "others": ("shared_trend", "proven_shared_trend", "shared_acceleration"),
    "season": ("season_2_weeks", "season_4_weeks", "season_gap", "proven_gap"),
}


class GeneralInputs:
    """The inputs at every date, each from that date and those before it.

    Attributes
    ----------
    tables : dict of str to array, shape (n_series, n_dates)
    level, unit : array, shape (n_series, n_dates)
        The smoothed root, and the unit of changes: about a quarter of it, so that 0.1 is 10% of
        the count. It leans on the series' usual size, as a rise from almost nothing is unsure.
    """

    def __init__(self, features: Features) -> None:
        roots, observed, tables = features.adjusted, features.observed, features.tables
        rows = np.arange(len(roots))[:, None]
        level = np.maximum(tables["level"], features.scales.roots(np.zeros(1), rows))
        usual = features.scales.roots(trailing_mean(features.counts, PAST_YEARS * _YEAR), rows)
        self.level = level
        self.unit = unit = (3 * np.maximum(level, trailing_mean(roots, 3)) + usual) / 16
        weights = observed * usual**2 * features.scales.weights[:, None]
        self._weights = weights / weights.sum(axis=0).clip(_TINY)

        step, weeks = roots - lagged_by(roots, 1), observed.cumsum(axis=1)
        counts = level**4 * features.scales.size[:, None]
        own = {
            "level": 4 * np.log(level / usual),
            "trend": tables["trend"] / unit,
            "surprise": (roots - level) / unit,
            "last_change": step / unit,
            "volatility": tables["volatility"] / unit,
            "usual_volatility": fading_mean(np.abs(step - lagged_by(step, 1)), 15) / unit / 2,
            "counting_noise": 1 / np.sqrt(counts.clip(max=_MANY) + 1),
            "persistence": _correlation(step, lagged_by(step, 1), 26) * weeks / (weeks + 8),
            "against_record": 4 * np.log(level / lagged_by(_highest(level, PAST_YEARS * _YEAR), 8)),
            "against_high": (level - _highest(level, 13)) / unit,
            "against_low": (level + _highest(-level, 16)) / unit,
            "against_quarter": (level - trailing_mean(roots, 13)) / unit,
            "years": weeks.clip(max=PAST_YEARS * _YEAR) / _YEAR,
        }
        shared = ("trend", "volatility", "persistence", "against_low", "against_high")
        self.tables = own | {f"shared_{name}": self._shared(own[name]) for name in shared}
        earlier = lagged_by(trailing_mean(step, 3), 1)
        self.tables["shared_acceleration"] = self._shared((step - earlier) / unit)
        self.tables["against_others"] = own["level"] - self._shared(own["level"])
        # A trend is worth what it has foretold so far: where series are unrelated, theirs is not.
        self._realised = roots - lagged_by(level, 2)
        for name in ("trend", "shared_trend"):
            skill = self._skill(self.tables[name] * unit, 26) * weeks / (weeks + 8)
            self.tables |= {f"{name}_skill": skill, f"proven_{name}": skill * self.tables[name]}
        self.tables |= self._season(roots, weeks > 0)

    def _season(self, roots: Floats, begun: Bools) -> dict[str, Floats]:
        """Return what past years did over the weeks ahead, and its level times its skill so far."""
        smooth = (lagged_by(roots, -1) + 2 * roots + lagged_by(roots, 1)) / 4
        backs = [_YEAR * years for years in range(1, PAST_YEARS + 1)]
        seen = np.array([shifted(begun.astype(float), back, 0) for back in backs])
        now, in_2, in_4 = (
            (seen * np.array([lagged_by(smooth, back - ahead) for back in backs])).sum(axis=0)
            / seen.sum(axis=0).clip(1)
            for ahead in (0, 2, 4)
        )
        skill = self._skill(in_2 - now, _YEAR)
        near, far = ((x + self._shared(x)) / 2 for x in (np.array([in_2, in_4]) - now) / self.unit)
        gap = seen[0] * ((in_2 + in_4) / 2 - self.level) / self.unit
        return {
            "season_2_weeks": near,
            "season_4_weeks": far,
            "season_gap": gap,
            "proven_gap": skill * gap,
        }

    def _skill(self, foretold: Floats, half_life: float) -> Floats:
        """Correlate a sign with the change over the next two weeks, by series and over them all."""
        own = _correlation(self._realised, lagged_by(foretold, 2), half_life)
        return np.asarray((own + 2 * self._shared(own)).clip(0) / 3)

    def _shared(self, table: Floats) -> Floats:
        """Average over the series, none of which may pull the mean far."""
        mean = (self._weights * table).sum(axis=0)
        mean += (self._weights * (table - mean).clip(-_PULL, _PULL)).sum(axis=0)
        return np.broadcast_to(mean, table.shape)


def _highest(table: Floats, length: int) -> Floats:
    return np.asarray(maximum_filter1d(table, length, mode="nearest", origin=(length - 1) // 2))


def _correlation(a: Floats, b: Floats, half_life: float) -> Floats:
    ab, aa, bb = fading_mean(np.concatenate([a * b, a * a, b * b]), half_life).reshape(3, *a.shape)
    return np.asarray(ab / (np.sqrt(aa * bb) + _TINY))
