"""The report on a forecast."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.plots.style import TILE
from anfiskit.reports.backtests import horizon_charts, past_chart, score_table
from anfiskit.reports.blocks import Block, Bullets, Chart, Format, Table, decimals_for
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.reports.rules import rule_list, terms_section, text_section
from anfiskit.wording import day

if TYPE_CHECKING:
    from anfiskit.workflows.forecasts import ForecastResult

RULES_EXPLAINED = (
    "The rules test two things: the level of a series, against its own usual size, and its recent "
    "growth. Each concludes a change in level, and a forecast blends the rules that apply. Levels "
    "are fourth roots of the values, so the numbers here are not counts."
)
_SMALL_COUNT = 20
_MOST_FANS = 9
_MOST_ROWS = 30  # in a table that is not folded away
_MOST_FOLDED_ROWS = 3_000


def forecast_report(result: ForecastResult) -> Report:
    """Report a forecast: where it is heading, how far to trust it, and the rules behind it."""
    system, period = result.model.systems_[0], result.model.period_.name
    ahead = count_of(len(result.model.systems_), period)
    n_series = len(result.outlook)
    is_long = n_series > 1 and len(result.forecast) > _MOST_ROWS and "reason" not in result.forecast
    overview = _outlook_table(result) if is_long else _forecast_table(result)
    in_full: list[Block] = [_forecast_table(result)] if is_long else []
    return Report(
        f"Forecast of {result.value}",
        result.headline,
        [
            Section("The forecast", [*_fans(result), overview]),
            _trust_section(result),
            Section("The rules", _rule_blocks(result), page_only=True),
            terms_section(system),
            data_section(result.choices, result.notices),
            _stopped_section(result),
            Section("Every forecast", in_full, page_only=True, folded=True),
            text_section(system, f"Rule text, one {period} ahead"),
        ],
        f"{f'{n_series:,} series, ' * (n_series > 1)}{ahead} ahead, "
        f"from data to {day(result.forecast['origin'].iloc[0])}",
    )


def _fans(result: ForecastResult) -> list[Block]:
    names = result.outlook["series"].tolist()
    draw = partial(plots.fan, result.history, result.fan)
    caption = "The line is the middle forecast. A 95% band should hold 19 outcomes in 20."
    if len(names) > _MOST_FANS:
        caption += f" These are the largest {_MOST_FANS} of {len(names):,} series."
    small = (TILE[0], 2.1)
    return [
        Chart(partial(draw, names[0]), caption),
        *(Chart(partial(draw, name, key=False), size=small) for name in names[1:_MOST_FANS]),
    ]


def _forecast_table(result: ForecastResult) -> Table:
    frame = result.forecast.drop(columns=["origin", "horizon", "q0.5"], errors="ignore")
    if len(result.outlook) == 1:
        frame = frame.drop(columns="series")
    levels = {name: f"{100 * float(name[1:]):.6g}%" for name in frame if name.startswith("q0.")}
    numbers = dict.fromkeys(["forecast", *levels.values()], _value_format(result))
    return Table(
        frame.rename(columns=levels),
        "A percentage is the chance that the outcome falls below that value." * bool(levels),
        formats=numbers | ({"date": "{:d}"} if frame["date"].dtype.kind == "i" else {}),
        most=_MOST_FOLDED_ROWS,
    )


def _outlook_table(result: ForecastResult) -> Table:
    numbers = {"latest": "latest", "forecast": "forecast", "lower": "2.5%", "upper": "97.5%"}
    return Table(
        result.outlook[["series", *numbers, "direction"]].rename(columns=numbers),
        f"Forecasts for {day(result.outlook['date'].iloc[0])}, with their 95% intervals.",
        formats=dict.fromkeys(numbers.values(), _value_format(result)),
        most=_MOST_ROWS,
    )


def _value_format(result: ForecastResult) -> Format:
    """Write counts whole, unless they are so small that a fraction tells something."""
    forecasts, reported = result.forecast["forecast"], result.history["reported"].dropna()
    is_whole = not (reported % 1).any() and forecasts.abs().max() >= _SMALL_COUNT
    return decimals_for(forecasts.round() if is_whole else forecasts)


def _stopped_section(result: ForecastResult) -> Section:
    stopped = [f"{name}: last reported {when}" for name, when in result.model.stopped_.items()]
    blocks = [Bullets(stopped)] if stopped else []
    return Section("Series that were not forecast", blocks, page_only=True, folded=True)


def _trust_section(result: ForecastResult) -> Section:
    blocks: list[Block] = ["No past forecast was scored, so these intervals are untested."]
    if (backtest := result.backtest) is not None:
        scored = set(backtest.forecasts["series"])
        largest = next((name for name in result.outlook["series"] if name in scored), None)
        blocks = [
            f"The model was fitted afresh at {count_of(len(backtest.origins), 'past date')}, each "
            "time to the data up to then, and its forecasts were scored on what followed. No "
            "forecast foresees a new variant, policy or way of reporting.",
            past_chart(backtest, largest),
            score_table(backtest),
            *horizon_charts(backtest),
        ]
    return Section("How far to trust it", blocks, page_only=True)


def _rule_blocks(result: ForecastResult) -> list[Block]:
    system, period = result.model.systems_[0], result.model.period_.name
    largest = result.outlook["series"].iloc[0]
    blocks: list[Block] = [RULES_EXPLAINED]
    if result.reasons is not None and system.n_rules > 1:
        reason = result.reasons.loc[result.reasons["series"] == largest, "reason"].iloc[0]
        blocks.append(f"The rules that weigh most for {largest} now: {reason}.")
    if result.rule_shares is not None and system.n_rules > 1:
        draw = partial(plots.rules_in_charge, result.history, result.rule_shares, largest)
        blocks.append(Chart(draw, "Blue marks the dates on which each rule was the strongest."))
    return [*blocks, f"These are the rules for one {period} ahead.", rule_list(system, most=15)]
