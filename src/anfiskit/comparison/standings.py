"""The result of a race between solvers, ready to print or to draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.display import Displayed
from anfiskit.errors import count_of, first_few
from anfiskit.model_selection.significance import SIGNIFICANCE, holm, paired_p_value
from anfiskit.model_selection.splits import Split

CONTROL = "random"
DEFAULT = "default"
_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Race(Displayed):
    """How solvers fared on equal terms. It holds no row of the data.

    Attributes
    ----------
    summary : DataFrame
        A row for each solver, the lowest median test error first: solver; test and train
        (medians), each with its quartiles as _q25 and _q75; p_vs_best, p_vs_random; and the
        median evaluations, rules and seconds.
    runs : DataFrame
        A row for each fit: solver, run, split, train, test, seconds, rules, evaluations.
    curves : DataFrame
        The least training error so far: solver, evaluations, median, q25, q75. The default
        learner, which does not count evaluations, has no curve.
    pairs : DataFrame
        Every pair, in the summary's order: first, second, difference (first's mean test error
        minus second's), p_value (adjusted by Holm's method over all pairs), real (p below 0.05).
    metric : {"rmse", "log_loss"}
    validation, verdict : str
        How the rows were split, and what may be concluded.
    notices : tuple of str
    """

    summary: pd.DataFrame
    runs: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)
    pairs: pd.DataFrame = field(repr=False)
    metric: str
    validation: str
    verdict: str
    notices: tuple[str, ...]

    def __str__(self) -> str:
        table = self.summary.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        return "\n".join([f"{self.metric}, {self.validation}", table, self.verdict, *self.notices])


def standings(
    results: list[dict[str, Any]],
    splits: Sequence[Split],
    metric: str,
    validation: str,
    notices: list[str],
) -> Race:
    """Summarise the runs, which are rows of `Race.runs` with a curve, given each run's split."""
    runs = pd.DataFrame(results)
    curves = runs.pop("curve").dropna()
    runs["evaluations"] = curves.map(lambda curve: curve[0][-1]).astype(float)
    keys = np.array([hash((train.tobytes(), test.tobytes())) for train, test in splits])
    runs.insert(2, "split", pd.factorize(keys)[0][runs["run"]])

    by_solver = runs.groupby("solver", sort=False)
    summary = pd.DataFrame(
        {
            rows + suffix: by_solver[rows].quantile(level)
            for rows in ("test", "train")
            for suffix, level in (("", 0.5), ("_q25", 0.25), ("_q75", 0.75))
        }
    ).sort_values("test", kind="stable")

    # Runs that share a split say nothing new about the rows, so they count as one. If all of them
    # do, what is left to test is the luck of the seeds.
    one_split = runs["split"].nunique() == 1
    errors = runs.groupby(["run" if one_split else "split", "solver"])["test"].mean().unstack()
    overlap = 0.0 if one_split else np.mean([len(test) / len(train) for train, test in splits])
    pairs = _pairs(errors[summary.index], float(overlap))
    if one_split and len(splits) > 1:
        notices = [*notices, "All runs share one split: the p-values speak of its test rows only."]

    p_values = pairs.pivot(index="first", columns="second", values="p_value")
    p_values = p_values.combine_first(p_values.T)
    summary["p_vs_best"], summary["p_vs_random"] = p_values[summary.index[0]], p_values[CONTROL]
    summary = summary.join(by_solver[["evaluations", "rules", "seconds"]].median())
    return Race(
        summary=summary.reset_index(),
        runs=runs,
        curves=_curves(curves, runs["solver"]),
        pairs=pairs,
        metric=metric,
        validation=f"{count_of(len(splits), 'run')} on {validation}",
        verdict=_verdict(pairs, *summary.index),
        notices=tuple(notices),
    )


def _pairs(errors: pd.DataFrame, overlap: float) -> pd.DataFrame:
    pairs = pd.DataFrame(combinations(errors.columns, 2), columns=["first", "second"])
    differences = (errors[pairs["first"]].to_numpy() - errors[pairs["second"]].to_numpy()).T
    p_values = holm(np.array([paired_p_value(each, overlap) for each in differences]))
    return pairs.assign(
        difference=differences.mean(axis=1), p_value=p_values, real=p_values < SIGNIFICANCE
    )


def _verdict(pairs: pd.DataFrame, best: str, *others: str) -> str:
    opening = f"{best} has the lowest median test error"
    if pairs["p_value"].isna().all():
        return f"{opening}, but one run cannot show whether that is chance."
    real = pairs[pairs["real"]].itertuples()
    wins = {(p.first, p.second) if p.difference < 0 else (p.second, p.first) for p in real}
    unbeaten = [solver for solver in others if (best, solver) not in wins]
    winners = [solver for solver in (best, *others) if (solver, CONTROL) in wins]
    lead = f"but its lead over {first_few(unbeaten, 20)} may be chance"
    return (
        f"{opening}, {lead if unbeaten else 'and its lead is real'}. "
        f"Shown to beat random search: {first_few(winners, 20) or 'none'}."
    )


def _curves(curves: pd.Series, solvers: pd.Series) -> pd.DataFrame:
    rows = []
    for solver, own in curves.groupby(solvers, sort=False):
        marks = np.unique(np.concatenate([evaluations for evaluations, _ in own]))
        marks = marks[np.linspace(0, len(marks) - 1, min(len(marks), _CURVE_POINTS)).astype(int)]
        reached = [
            np.minimum.accumulate(errors)[evaluations[1:].searchsorted(marks, "right")]
            for evaluations, errors in own
        ]
        quartiles = np.quantile(reached, [0.5, 0.25, 0.75], axis=0)
        rows += [(solver, *point) for point in zip(marks, *quartiles, strict=True)]
    return pd.DataFrame(rows, columns=["solver", "evaluations", "median", "q25", "q75"])
