"""The report on the forecasting study."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from anfiskit import plots
from anfiskit.arrays import Floats
from anfiskit.reports import Chart, Report, Section, Table
from anfiskit.reports.blocks import Format, decimals_for
from anfiskit.studies.rsa import paper
from anfiskit.studies.rsa.study import (
    IN_ORDER,
    ITERATIONS,
    OPTIMISERS,
    REFITTED,
    SHUFFLED,
    START,
    YESTERDAY,
    Outbreak,
    Result,
)
from anfiskit.studies.rsa.trials import Trial
from anfiskit.studies.sections import absences, as_printed, by_model, closing, positions
from anfiskit.wording import number, score_name

RSA = "ANFIS-RSA"
_DEVELOPED_HERE = (
    "The forecaster's defaults were developed with the paper's two series among their benchmarks."
)


def report(result: Result) -> Report:
    """Set the published figures beside those of both splits, and draw the paper's figures."""
    opening, sections = [], [absences(result.left_out)]
    for outbreak in result.outbreaks:
        is_printed = result.as_published & (paper.PUBLISHED["series"] == outbreak.name)
        published = paper.PUBLISHED[is_printed]
        opening.append(_verdict(outbreak, published))
        sections += _sections(outbreak, published)
    return Report(
        "Outbreak forecasting with ANFIS and Reptile Search",
        [*opening, *[_DEVELOPED_HERE] * result.as_published],
        [*sections, *closing(paper.UNSTATED, paper.ERRATA, result.choices, result.notices)],
        f"After {paper.CITATION}",
    )


def _verdict(outbreak: Outbreak, published: pd.DataFrame) -> str:
    rmse = outbreak.scores["rmse"]
    shuffled, in_order = rmse[SHUFFLED], rmse[IN_ORDER]
    printed = published.query("part == 'test' and model == @RSA")["rmse"]
    outcome = "beats" if in_order[REFITTED] < in_order[YESTERDAY] else "does not beat"
    return (
        f"{outbreak.name}: {RSA} has a test RMSE of {number(shuffled[RSA])} on shuffled days and "
        f"{number(in_order[RSA])} in time order. "
        + "".join(f"The paper gives {as_printed(value)}, and names no split. " for value in printed)
        + f"In time order the default forecaster, at {number(in_order[REFITTED])}, {outcome} "
        f'"{YESTERDAY}", at {number(in_order[YESTERDAY])}.'
    )


def _sections(outbreak: Outbreak, published: pd.DataFrame) -> Iterator[Section]:
    name = outbreak.name
    yield Section(
        f"{name}: test RMSE", [_side_by_side(outbreak, published), *_predictions(outbreak)]
    )
    measures = [_measures(outbreak, split) for split in (SHUFFLED, IN_ORDER)]
    if len(published):
        caption = (
            "As published. In the main table MAPE is in percent, but for ANFIS-RSA. The seconds "
            "are those of another machine."
        )
        frame = published[["model", "part", *paper.MEASURES]].rename(columns=score_name)
        formats = dict.fromkeys(map(score_name, paper.MEASURES), as_printed)
        measures.insert(0, Table(frame, caption, formats=formats))
    yield Section(f"{name}: every measure", measures, folded=True)
    yield Section(f"{name}: the series and the runs", list(_training(outbreak)))
    yield _ahead(outbreak)


def _side_by_side(outbreak: Outbreak, published: pd.DataFrame) -> Table:
    rmse = outbreak.scores["rmse"]
    printed = {
        f"published, {part}": rows.set_index("model")["rmse"]
        for part, rows in published[published["part"] != "training"].groupby("part")
    }
    ours = {split: rmse[split] for split in (SHUFFLED, IN_ORDER)}
    table = pd.DataFrame(printed | ours, index=rmse[IN_ORDER].index)
    formats: dict[str, Format] = dict.fromkeys(ours, decimals_for(rmse))
    caption = (
        f"One step ahead, on {outbreak.trials[0].tested.sum()} test values; the median of "
        f"{len(_trials(outbreak, SHUFFLED, RSA))} runs. Shuffling lets a model train on the days "
        "after those that it predicts, so only time order measures forecasting. The refitted "
        "forecaster learns anew before each test day, and the others learn once."
    )
    return Table(
        by_model(table),
        caption,
        formats=formats | dict.fromkeys(printed, as_printed),
        highlight=positions(table, RSA, REFITTED),
    )


def _measures(outbreak: Outbreak, split: str) -> Table:
    scores = outbreak.scores.loc[split].rename(columns=score_name)
    formats: dict[str, Format] = dict.fromkeys(scores, "{:z.3f}")
    formats |= dict.fromkeys(["RMSE", "MAE", "training RMSE"], decimals_for(scores["RMSE"]))
    caption = (
        f"Ours, {split}. MAPE and RMSRE are fractions of the actual value, and the paper's are "
        "fractions of the prediction."
    )
    return Table(by_model(scores), caption, formats=formats, highlight=positions(scores, RSA))


def _predictions(outbreak: Outbreak) -> Iterator[Chart]:
    first = {name: _trials(outbreak, IN_ORDER, name)[0] for name in (RSA, REFITTED)}
    actual, tested = first[RSA].actual, first[RSA].tested
    lines = {RSA: first[RSA].predicted, "forecaster": first[REFITTED].predicted}
    dates = {"x": actual.index, "split": actual.index[tested][0]}
    yield Chart(
        partial(plots.fits, actual, lines, label=str(actual.name), **dates),
        "Predicted and actual values in time order, one step ahead, in the first run.",
    )


def _training(outbreak: Outbreak) -> Iterator[Chart]:
    cases, label = outbreak.cases, str(outbreak.cases.name)
    yield Chart(partial(plots.fits, cases, x=cases.index, label=label), "The series.")
    tested = _trials(outbreak, IN_ORDER, RSA)[0].tested
    parts = {"all": cases, "training": cases[: -tested.sum()], "test": cases[-tested.sum() :]}
    yield Chart(partial(plots.spread, parts, label=label), "Its spread, split in time order.")

    shuffled = _trials(outbreak, SHUFFLED, RSA)[0]
    pairs = shuffled.actual[shuffled.tested], shuffled.predicted[shuffled.tested]
    yield Chart(partial(plots.predicted_vs_actual, *pairs), f"{RSA} on one shuffled test set.")
    for split in (SHUFFLED, IN_ORDER):
        runs = outbreak.runs.query("split == @split and model == @RSA")
        bars = partial(plots.run_errors, {"RMSE": runs["rmse"], "MAE": runs["mae"]})
        yield Chart(bars, f"The test errors of {RSA} in each run, {split}.")

    curves = {name: _curves(_trials(outbreak, SHUFFLED, name)) for name in OPTIMISERS}
    yield Chart(
        partial(plots.convergence, curves, ylabel="relative training RMSE"),
        f"Training error on the shuffled splits, as a share of that of the {START}. An iteration "
        "is 25 evaluations.",
    )


def _curves(trials: list[Trial]) -> list[Floats]:
    """Put runs on one axis, since optimisers record at different counts of evaluations."""
    histories = [trial.history for trial in trials]
    grid = np.linspace(0, max(h["evaluations"][-1] for h in histories), ITERATIONS + 1)[1:]
    return [np.interp(grid, h["evaluations"], h["train"] / (h["train"][0] or 1)) for h in histories]


def _ahead(outbreak: Outbreak) -> Section:
    ahead = outbreak.ahead
    columns = {"forecast": "forecaster", "q0.025": "2.5%", "q0.975": "97.5%"}
    table = ahead.forecast[["date", *columns]].rename(columns=columns)
    table[RSA] = outbreak.rsa_ahead
    formats = dict.fromkeys(table.columns[1:], decimals_for(outbreak.cases))
    caption = (
        f"The default forecaster with its 95% interval, and {RSA} fed its own predictions. Both "
        "are fitted to the whole series."
    )
    return Section(
        f"{outbreak.name}: the next ten {ahead.model.period_.name}s",
        [
            Chart(partial(plots.fan, ahead.history, ahead.fan)),
            Table(table, caption, formats=formats),
        ],
    )


def _trials(outbreak: Outbreak, split: str, model: str) -> list[Trial]:
    return [trial for trial in outbreak.trials if (trial.split, trial.model) == (split, model)]
