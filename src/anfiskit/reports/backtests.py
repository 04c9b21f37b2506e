"""The report on a backtest."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.plots.forecasts import ranked_series
from anfiskit.plots.style import TILE
from anfiskit.reports.blocks import Block, Chart, Format, Table
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.wording import day, percent, score_name

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.forecasting import Backtest
    from anfiskit.workflows.forecasts import BacktestResult

_HELD = {"coverage_50": "50% held", "coverage_95": "95% held"}
_FORMATS: dict[str, Format] = {
    **dict.fromkeys([*_HELD.values(), "MAPE"], percent),
    "relative WIS": "{:.3f}",
}
_BASELINES = {
    "flat": "Flat repeats the last value, or a total's last increase.",
    "drift": "Drift carries on the trend.",
    "seasonal": "Seasonal repeats the last cycle.",
}
_MOST_CHARTS = 7


def backtest_report(result: BacktestResult | Backtest) -> Report:
    """Report a backtest: the verdict, and the scores overall, by horizon and by series."""
    backtest = result.backtest if hasattr(result, "backtest") else result
    names, origins = ranked_series(backtest.forecasts, "actual"), backtest.origins
    called = dict(zip(names, names, strict=True)) | getattr(result, "names", {})
    scores = backtest.by_series.assign(series=backtest.by_series["series"].map(called))
    by_series: list[Block] = [_own_scores(backtest.model, scores, "series")] * (len(names) > 1)
    small = partial(plots.past_forecasts, backtest, key=False)
    charts = [
        Chart(partial(small, name, label=called[name]), size=(TILE[0], 2.1))
        for name in names[1:_MOST_CHARTS]
    ]
    left_out = [f"The largest {_MOST_CHARTS} of {len(names):,} series."] * (
        len(names) > _MOST_CHARTS
    )
    by_horizon = _own_scores(backtest.model, backtest.by_horizon, "horizon")
    return Report(
        f"Backtest of {result.measure}" if hasattr(result, "measure") else "Backtest",
        [backtest.verdict],
        [
            Section("Scores", [score_table(backtest)]),
            Section("By horizon", [*horizon_charts(backtest), by_horizon]),
            Section(
                "Past forecasts",
                [*left_out, past_chart(backtest, names[0], called[names[0]]), *charts],
                page_only=True,
            ),
            data_section(getattr(result, "choices", ()), result.notices),
            Section(
                "Scores by series", by_series, page_only=len(names) > 12, folded=len(names) > 12
            ),
        ],
        f"{count_of(len(names), 'series', 'series')}, forecast from "
        f"{count_of(len(origins), 'date')} between {day(origins.min())} and {day(origins.max())}",
        notices=result.notices,
    )


def score_table(backtest: Backtest) -> Table:
    """Tabulate every model's scores, and say how to read them."""
    models = backtest.scores["model"].tolist()
    caption = [
        "WIS, the weighted interval score, is the error of the whole range of a forecast. Relative "
        f"WIS below 1 beats {backtest.baseline}. Held: the outcomes that fell within a band.",
        *(meaning for name, meaning in _BASELINES.items() if name in models),
        *["The total of the other series is left out of these scores."] * bool(backtest.total),
    ]
    frame = _readable(backtest.scores, "model")
    return Table(
        frame, " ".join(caption), formats=_FORMATS, highlight=[models.index(backtest.model)]
    )


def past_chart(backtest: Backtest, series: str | None, label: str | None = None) -> Chart:
    """Draw one series' past forecasts over the truth."""
    draw = partial(plots.past_forecasts, backtest, series, label=label)
    return Chart(draw, "Past forecasts, over what then happened.")


def horizon_charts(backtest: Backtest) -> list[Chart]:
    """Draw skill and coverage by horizon."""
    return [
        Chart(partial(plots.skill, backtest), f"Error, where that of {backtest.baseline} is 1."),
        Chart(partial(plots.coverage, backtest), "Honest bands lie near their dashed lines."),
    ]


def _own_scores(model: str, scores: pd.DataFrame, key: str) -> Table:
    frame = _readable(scores[scores["model"] == model], key)
    return Table(frame, f"The scores of {model}.", formats=_FORMATS)


def _readable(scores: pd.DataFrame, key: str) -> pd.DataFrame:
    shown = scores[[key, "relative_wis", "wis", "mae", "rmse", *_HELD]]
    return shown.rename(columns=_HELD).rename(columns=score_name)
