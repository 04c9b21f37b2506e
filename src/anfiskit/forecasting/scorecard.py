"""What a backtest found."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from anfiskit.display import Displayed
from anfiskit.errors import count_of
from anfiskit.forecasting.baselines import BASELINES
from anfiskit.forecasting.scoring import covers, relative_wis
from anfiskit.metrics import point_scores
from anfiskit.model_selection.significance import Gap, paired_p_value
from anfiskit.tables.series.periods import Period
from anfiskit.wording import listed, percent

INTERVALS = {"coverage_50": ("q0.25", "q0.75"), "coverage_95": ("q0.025", "q0.975")}
_LEAST_COVERAGE = 0.85  # outcomes move together, so a smaller shortfall is often chance
_PARTS = ("dispersion", "overprediction", "underprediction")


@dataclass(frozen=True, eq=False)
class Backtest(Displayed):
    """Past forecasts and their scores, on the tasks that every model shares.

    A task is one series, from one origin, for one date.

    Attributes
    ----------
    forecasts : DataFrame
        The model's forecasts at all 23 quantile levels, each with the `actual` value.
    tasks : DataFrame
        A row for each model and task: its forecast, 50% and 95% intervals, `wis` and its parts.
    calibration : DataFrame
        For each model, the `coverage` of each central interval beside its `nominal` share.
    history : DataFrame
        The values that forecasts were scored against: series, date, value.
    baseline : str
        The model that `relative_wis` divides by.
    period : Period
    notices : tuple of str
    total : str or None
        The series that is the sum of the others. It is scored alone, and never pooled with them.
    unequal : bool
        Whether the model saw final data, and rivals only what had been published.
    """

    forecasts: pd.DataFrame = field(repr=False)
    tasks: pd.DataFrame = field(repr=False)
    calibration: pd.DataFrame = field(repr=False)
    history: pd.DataFrame = field(repr=False)
    baseline: str
    period: Period
    notices: tuple[str, ...]
    total: str | None = None
    unequal: bool = False

    @property
    def model(self) -> str:
        """The name of the forecaster that was tested: "ANFIS", or that of its class."""
        return str(self.tasks["model"].iloc[0])

    @cached_property
    def _pooled(self) -> pd.DataFrame:
        return self.tasks[self.tasks["series"] != self.total]

    def scores_by(self, *columns: str) -> pd.DataFrame:
        """Score each model within groups of tasks, such as ``scores_by("series", "horizon")``.

        `mape`, `rmsre` and the coverages are fractions. Point scores are those of the median.
        """
        tasks = self.tasks if "series" in columns else self._pooled
        numbers = {name: column.to_numpy() for name, column in tasks.items()}
        groups = tasks.groupby(["model", *columns], observed=True).indices.values()
        table = pd.DataFrame(
            {name: numbers[name][rows[0]] for name in ("model", *columns)}
            | {"tasks": len(rows), "wis": numbers["wis"][rows].mean()}
            | point_scores(numbers["actual"][rows], numbers["forecast"][rows])
            | {
                name: covers(*(numbers[end][rows] for end in ("actual", *ends))).mean()
                for name, ends in INTERVALS.items()
            }
            | {part: numbers[part][rows].mean() for part in _PARTS}
            for rows in groups
        )
        models = self.tasks["model"].unique()
        table = table.sort_values(list(columns)).set_index("model").loc[models].reset_index()
        # Every model has the same groups, so the baseline's rows line up with each model's.
        reference = np.tile(table.loc[table["model"] == self.baseline, "wis"], len(models))
        table.insert(len(columns) + 3, "relative_wis", relative_wis(table["wis"], reference))
        return table

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each model, best first.

        Large series dominate `relative_wis`. `relative_wis_per_series` is the geometric mean of
        each series' own, in which all count alike.
        """
        table = self.scores_by()
        wis = self._pooled.groupby(["series", "model"], observed=True)["wis"].mean().unstack()
        logs = np.log(wis[(wis > 0).all(axis=1)]).mean()
        per_series = np.exp(logs - logs[self.baseline])
        table.insert(4, "relative_wis_per_series", per_series[table["model"]].to_numpy())
        return table.sort_values("wis", kind="stable", ignore_index=True)

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """Scores for each model and horizon."""
        return self.scores_by("horizon")

    @cached_property
    def by_series(self) -> pd.DataFrame:
        """Scores for each model and series."""
        return self.scores_by("series")

    @cached_property
    def by_origin(self) -> pd.DataFrame:
        """Scores for each model and origin."""
        return self.scores_by("origin")

    @property
    def origins(self) -> pd.Index:
        """The origins that were scored."""
        return pd.Index(self.forecasts["origin"].unique())

    @property
    def relative_wis(self) -> float:
        """The model's mean score over the baseline's. Below 1 is better."""
        return float(self.scores.set_index("model").loc[self.model, "relative_wis"])

    @property
    def beats_baseline(self) -> bool:
        """Whether the model scored better than the baseline."""
        return self.relative_wis < 1

    @cached_property
    def gap(self) -> Gap:
        """The model's mean WIS less the baseline's, and how easily chance could explain that.

        Forecasts of the same dates err together, so the unit of the test is a run of origins as
        long as the horizon.
        """
        wis = self._wis_by_origin
        steps = self.period.count(wis.index) // self.period.size
        runs = (steps - steps.min()) // self.tasks["horizon"].max()
        differences = wis[self.model] - wis[self.baseline]
        return Gap(
            differences.mean(), paired_p_value(differences.groupby(runs).mean().to_numpy(), 0)
        )

    @property
    def _wis_by_origin(self) -> pd.DataFrame:
        return self._pooled.pivot_table("wis", "origin", "model", observed=True)

    @property
    def verdict(self) -> str:
        """Say plainly how the model did, and how sure that is."""
        scores = self.scores.set_index("model")
        own, ratio = scores.loc[self.model], self.relative_wis
        outcome = "beat" if self.beats_baseline else "did not beat"
        if np.isnan(ratio):
            margin = "which made no error"
        elif abs(ratio - 1) < 0.005:
            margin = "with nearly the same error (WIS)"
        else:
            margin = f"with {percent(abs(ratio - 1))} {'less' if ratio < 1 else 'more'} error (WIS)"
        sentences = [
            f"In forecasts from {count_of(len(self.origins), 'past date')}, the model {outcome} "
            f"{_called(self.baseline)}, {margin}."
        ]
        wis = self._wis_by_origin
        wins = f"It did better from {(wis[self.model] < wis[self.baseline]).sum()} of those dates"
        chance = "and the gap is unlikely to be" if self.gap.is_real else "and the gap could be"
        sentences += [f"{wins}, {chance} chance."] * (len(wis) > 1)
        better = scores.index[scores["wis"] < own["wis"]].drop(self.baseline, errors="ignore")
        if len(better):
            sentences.append(f"It did worse than {listed(map(_called, better))}.")
        held = f"Its 95% intervals held {percent(own['coverage_95'])} of the outcomes"
        narrow = own["coverage_95"] < _LEAST_COVERAGE
        sentences.append(f"{held}, so they were too narrow." if narrow else f"{held}.")
        if self.unequal:
            sentences.append(
                "The contest is unequal: the model saw the final, revised data, and its rivals "
                "only what had been published at the time."
            )
        return " ".join(sentences)

    def __str__(self) -> str:
        shown = self.scores[["model", "wis", "relative_wis", "mae", "rmse", *INTERVALS]]
        return f"{shown.to_string(index=False, float_format='{:,.3f}'.format)}\n\n{self.verdict}"


def _called(model: str) -> str:
    return f"the {model} baseline" if model in BASELINES else model
