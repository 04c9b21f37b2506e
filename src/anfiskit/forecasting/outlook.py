"""The forecasts from one origin: their rows, quantiles and reasons."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import InputError, first_few
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.repairs import History
from anfiskit.forecasting.scales import Scales
from anfiskit.forecasting.spread import Spread
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.text import antecedent_text
from anfiskit.notices import Option
from anfiskit.tables.series.panel import with_length
from anfiskit.tables.series.periods import date_text


class Outlook:
    """Every series' forecasts from a history's last date, one row for each horizon.

    A series that is late starts from its own last value, so it needs more steps to reach the
    same dates. Beyond the last system's horizon it takes that system's answer, more widely.
    """

    def __init__(self, history: History, scales: Scales, systems: Sequence[FuzzySystem]) -> None:
        self.history, self.systems = history, systems
        self.features = Features(history.panel, scales, cumulative=history.totals is not None)
        panel, horizons = history.panel, np.arange(1, len(systems) + 1)
        dates = panel.period.shift(panel.dates[-1], horizons)
        self._require_known(dates)
        series, ahead = np.divmod(np.arange(len(panel.names) * len(systems)), len(systems))
        origins = history.last[series]
        self.cases = Cases(series, origins, len(panel.dates) + ahead - origins)
        self.rows = pd.DataFrame(
            {
                "series": np.array(panel.names, object)[series],
                "origin": panel.dates[-1],
                "date": dates[ahead],
                "horizon": horizons[ahead],
            }
        )

    def occurring(self, table: pd.DataFrame) -> pd.DataFrame:
        """Put a table beside the rows, without those for weekdays that never occur."""
        if not (kept := self.history.panel.occurs(self.rows["date"])).any():
            raise InputError("No date within the horizon is a weekday that the data have.")
        return pd.concat([self.rows, table], axis=1)[kept].reset_index(drop=True)

    def quantiles(self, spreads: Sequence[Spread], levels: Floats) -> Floats:
        """Return the values at each quantile level, shaped (rows, levels)."""
        roots = np.empty((len(self.rows), len(levels)))
        for horizon, rows, X in self._by_system():
            cases = self.cases.take(rows)
            forecasts = self.features.forecasts(cases, self.systems[horizon - 1].predict(X))
            widen = np.sqrt(cases.steps / horizon)
            noise = self.features.noise(cases)
            roots[rows] = spreads[horizon - 1].quantiles(forecasts, noise, levels, widen)
        values = self.features.values(self.cases, roots)
        if (totals := self.history.totals) is None:
            return values
        added = np.maximum.accumulate(values.reshape(len(totals), len(self.systems), -1), axis=1)
        return (totals[:, None, None] + added).reshape(values.shape)

    def reasons(self, top: int) -> pd.DataFrame:
        """Name each row's strongest rule, and say its `top` rules in words."""
        shares = np.empty((len(self.rows), self.systems[0].n_rules))
        reasons = np.empty(len(self.rows), object)
        for horizon, rows, X in self._by_system():
            shares[rows] = self.systems[horizon - 1].strengths(X)
            words = antecedents(self.systems[horizon - 1])
            reasons[rows] = [
                "; ".join(f"{words[rule]} ({row[rule]:.0%})" for rule in np.argsort(-row)[:top])
                for row in shares[rows]
            ]
        strongest = shares.argmax(axis=1) + 1
        return pd.DataFrame({"rule": strongest, "share": shares.max(axis=1), "reason": reasons})

    def _by_system(self) -> Iterator[tuple[int, Bools, Floats]]:
        """Yield each horizon, the rows that its system answers, and their inputs."""
        horizons = self.cases.steps.clip(max=len(self.systems))
        for horizon in np.unique(horizons).tolist():
            rows = horizons == horizon
            inputs = self.systems[horizon - 1].inputs
            X = self.features.inputs(self.cases.take(rows), [variable.name for variable in inputs])
            # A new wave is expected to pass the limits, so clip before the system would warn.
            limits = [getattr(variable, "limits", None) or (-np.inf, np.inf) for variable in inputs]
            yield horizon, rows, X.clip(*np.transpose(limits))

    def _require_known(self, dates: pd.Index) -> None:
        panel = self.history.panel
        for name in panel.known:
            table = with_length(panel.covariates[name], len(panel.dates) + len(dates))
            if (absent := np.isnan(table[:, len(panel.dates) :])).any():
                raise InputError(
                    "{name} is known ahead, but has no value on {dates} for {series}. Give those "
                    "as rows after the last value, or as {option}.",
                    name=name,
                    dates=first_few(map(date_text, dates[absent.any(axis=0)])),
                    series=first_few(np.compress(absent.any(axis=1), panel.names)),
                    option=Option("future"),
                )


def antecedents(system: FuzzySystem) -> list[str]:
    """Say when each rule applies."""
    return [antecedent_text(system, rule) for rule in range(system.n_rules)]
