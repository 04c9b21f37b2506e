"""The report on the forecasting study."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from anfiskit import plots
from anfiskit.arrays import Floats
from anfiskit.reports import Chart, Report, Section, Table
from anfiskit.reports.blocks import Format, decimals_for
from anfiskit.studies.rsa import paper, study
from anfiskit.studies.rsa.study import IN_ORDER, REFITTED, SHUFFLED, YESTERDAY, Outbreak, Result
from anfiskit.studies.sections import AS_PRINTED, model_table, study_report
from anfiskit.wording import number, score_name

RSA = "ANFIS-RSA"
_DEVELOPED_HERE = (
    "The forecaster's defaults were developed with the paper's two series among their benchmarks."
)


def report(result: Result) -> Report:
    """Set the published figures beside those of both splits, and draw the paper's figures."""
    opening, sections = [], list[Section]()
    for outbreak in result.outbreaks:
        is_printed = result.as_published & (paper.PUBLISHED["series"] == outbreak.name)
        published = paper.PUBLISHED[is_printed]
        opening.append(_verdict(outbreak, published))
        sections.extend(_sections(outbreak, published))
    opening += [_DEVELOPED_HERE] * result.as_published
    return study_report(paper, result, opening, sections)


def _verdict(outbreak: Outbreak, published: pd.DataFrame) -> str:
    rmse = outbreak.scores["rmse"]
    shuffled, in_order = rmse[SHUFFLED], rmse[IN_ORDER]
    printed = published.query("part == 'test' and model == @RSA")["rmse"]
    outcome = "beats" if in_order[REFITTED] < in_order[YESTERDAY] else "does not beat"
    return (
        f"{outbreak.name}: {RSA} has a test RMSE of {number(shuffled[RSA])} on shuffled days and "
        f"{number(in_order[RSA])} in time order. "
        + "".join(f"The paper gives {value:,}, and names no split. " for value in printed)
        + f"In time order the default forecaster, at {number(in_order[REFITTED])}, {outcome} "
        f'"{YESTERDAY}", at {number(in_order[YESTERDAY])}.'
    )


def _sections(outbreak: Outbreak, published: pd.DataFrame) -> Iterator[Section]:
    name = outbreak.name
    first = outbreak.splits[IN_ORDER][0]
    lines = {RSA: first.predicted[RSA], "forecaster": first.predicted[REFITTED]}
    dates = {"x": first.y.index, "split": first.y.index[first.tested][0]}
    predictions = Chart(
        partial(plots.fits, first.y, lines, label=str(first.y.name), **dates),
        "Predicted and actual values in time order, one step ahead, in the first run.",
    )
    yield Section(f"{name}: test RMSE", [_side_by_side(outbreak, published), predictions])
    measures = [_measures(outbreak, split) for split in (SHUFFLED, IN_ORDER)]
    if len(published):
        caption = (
            "As published. In the main table MAPE is in percent, but for ANFIS-RSA. The seconds "
            "are those of another machine."
        )
        frame = published[["model", "part", *paper.MEASURES]].rename(columns=score_name)
        formats = dict.fromkeys(map(score_name, paper.MEASURES), AS_PRINTED)
        measures.insert(0, Table(frame, caption, formats=formats))
    yield Section(f"{name}: every measure", measures, folded=True)
    yield Section(f"{name}: the series and the runs", list(_training(outbreak)))
    yield _ahead(outbreak)


def _side_by_side(outbreak: Outbreak, published: pd.DataFrame) -> Table:
    rmse, runs = outbreak.scores["rmse"], outbreak.splits[SHUFFLED]
    printed = {
        f"published, {part}": rows.set_index("model")["rmse"]
        for part, rows in published[published["part"] != "training"].groupby("part")
    }
    ours = {split: rmse[split] for split in (SHUFFLED, IN_ORDER)}
    table = pd.DataFrame(printed | ours, index=rmse[IN_ORDER].index)
    formats = dict.fromkeys(ours, decimals_for(rmse)) | dict.fromkeys(printed, AS_PRINTED)
    caption = (
        f"One step ahead, on {runs[0].tested.sum()} test values; the median of {len(runs)} runs. "
        "Shuffling lets a model train on the days after those that it predicts, so only time order "
        "measures forecasting. The refitted forecaster learns anew before each test day, and the "
        "others learn once."
    )
    return model_table(table, caption, formats, RSA, REFITTED)


def _measures(outbreak: Outbreak, split: str) -> Table:
    scores = outbreak.scores.loc[split].rename(columns=score_name)
    formats: dict[str, Format] = dict.fromkeys(scores, "{:z.3f}")
    formats |= dict.fromkeys(["RMSE", "MAE", "training RMSE"], decimals_for(scores["RMSE"]))
    caption = (
        f"Ours, {split}. MAPE and RMSRE are fractions of the actual value, and the paper's are "
        "fractions of the prediction."
    )
    return model_table(scores, caption, formats, RSA)


def _training(outbreak: Outbreak) -> Iterator[Chart]:
    cases, label = outbreak.cases, str(outbreak.cases.name)
    yield Chart(partial(plots.fits, cases, x=cases.index, label=label), "The series.")
    runs = outbreak.splits[SHUFFLED]
    n_tested = runs[0].tested.sum()
    parts = {"all": cases, "training": cases[:-n_tested], "test": cases[-n_tested:]}
    yield Chart(partial(plots.spread, parts, label=label), "Its spread, split in time order.")

    pairs = runs[0].y[runs[0].tested], runs[0].predicted[RSA][runs[0].tested]
    yield Chart(partial(plots.predicted_vs_actual, *pairs), f"{RSA} on one shuffled test set.")
    for split in (SHUFFLED, IN_ORDER):
        own = outbreak.runs.query("split == @split and model == @RSA")
        bars = partial(plots.run_errors, {"RMSE": own["rmse"], "MAE": own["mae"]})
        yield Chart(bars, f"The test errors of {RSA} in each run, {split}.")

    curves = {k: _curves([run.models[k].history_ for run in runs]) for k in study.OPTIMISERS}
    yield Chart(
        partial(plots.convergence, curves, ylabel="relative training RMSE"),
        f"Training error on the shuffled splits, as a share of that of the {study.START}. An "
        "iteration is 25 evaluations.",
    )


def _curves(histories: list[dict[str, Floats]]) -> list[Floats]:
    """Put runs on one axis, since optimisers record at different counts of evaluations."""
    grid = np.linspace(0, max(h["evaluations"][-1] for h in histories), study.ITERATIONS + 1)[1:]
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
    fan = Chart(partial(plots.fan, ahead.history, ahead.fan))
    title = f"{outbreak.name}: the next ten {ahead.model.period_.name}s"
    return Section(title, [fan, Table(table, caption, formats=formats)])
