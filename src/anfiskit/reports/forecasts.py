"""The report on a forecast. Its first screen is for whoever must act on it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.plots.style import TILE
from anfiskit.reports.backtests import horizon_charts, past_chart, score_table
from anfiskit.reports.blocks import Block, Bullets, Chart, Code, Table, decimals_for
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.reports.rules import rule_list, terms_section, text_section
from anfiskit.wording import day, percent

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.workflows.forecasts import ForecastResult

RULES_EXPLAINED = (
    "These rules are learned from the table itself. They test the level of a series, against its "
    "own usual size, and its recent growth. Levels are fourth roots, so the numbers are not counts."
)
_MOST_FANS = 7
_MOST_RANKED = 11
_MOST_FOLDED_ROWS = 3_000
_SEASONS = 3
_INTERVAL = {"lower": "low", "upper": "high"}
# The columns that are not in their series' own units. None leaves the format to the table.
_FORMATS: dict[str, Any] = {"change": "{:+z.0%}", "rise": percent, "chance": percent, "rate": None}


def forecast_report(result: ForecastResult) -> Report:
    """Report a forecast: where things stand and are heading, how sure that is, and why."""
    outlook, system = result.outlook, result.model.systems_[0]
    period, n_series = result.model.period_.name, result.forecast["series"].nunique()
    ahead = count_of(len(result.model.systems_), period)
    lead, explained = outlook.iloc[0], "reason" in result.forecast
    every: list[Block] = []
    if n_series > _MOST_RANKED:
        every = [_outlook_table(result, outlook.sort_values("name", key=lambda n: n.str.lower()))]
    stopped = [f"{name}: last reported {when}" for name, when in result.model.stopped_.items()]
    in_full = [_forecast_table(result, outlook)] * (n_series > 1)
    tested = result.backtest
    scores: list[Block] = [score_table(tested), *horizon_charts(tested)] if tested else []
    return Report(
        result.title,
        result.headline,
        [
            Section(
                "The forecast",
                [_fan(result, lead), *_why(result), _forecast_table(result, outlook[:1])],
            ),
            Section("By concern", _concern_blocks(result) if n_series > 1 else []),
            Section("Since the previous forecast", _previous_blocks(result), page_only=True),
            _trust_section(result),
            Section("Every series", every, page_only=True),
            Section(
                "Series that were not forecast", [Bullets(stopped)] * bool(stopped), page_only=True
            ),
            data_section(result.choices, result.notices),
            Section("Every forecast", in_full, page_only=not explained, folded=True),
            Section("The scores of past forecasts", scores, page_only=True, folded=True),
            Section("The rules", _rule_blocks(result), page_only=True, folded=True),
            replace(terms_section(system), folded=True),
            text_section(system, f"Rule text, one {period} ahead"),
        ],
        f"{f'{n_series:,} series, ' * (n_series > 1)}{ahead} ahead, "
        f"from data to {day(result.forecast['origin'].iloc[0])}",
        notices=result.notices,
    )


def _fan(result: ForecastResult, row: Any, *, small: bool = False) -> Chart:
    own = result.thresholds[result.thresholds["series"] == row["series"]]
    verbs = own["passed"].map({True: "staying above", False: "passing"})
    lines = {
        line.level: f"threshold: {percent(line.chance)}"
        if small
        else f"{line.label}: {percent(line.chance)} chance of {verb}"
        for line, verb in zip(own.itertuples(), verbs, strict=True)
    }
    draw = partial(
        plots.fan,
        result.history,
        result.fan,
        row["series"],
        label=row["name"] or "",
        key=not small,
        seasons=1 if small else _SEASONS,
        thresholds=lines,
    )
    if small:
        return Chart(draw, size=(TILE[0], 2.1))
    return Chart(draw, "Blue is the middle forecast. A 95% band should hold 19 outcomes in 20.")


def _why(result: ForecastResult) -> list[Block]:
    if result.reasons is None:
        return []
    own = result.reasons[result.reasons["series"] == result.outlook["series"].iloc[0]]
    return [f"Why: {own['reason'].iloc[-1].rstrip('.')}."]


def _concern_blocks(result: ForecastResult) -> list[Block]:
    outlook = result.outlook
    order = [
        *["the chance of being above a threshold"] * bool(len(result.thresholds)),
        "whether a rise is likely",
        "the forecast per head"
        if outlook["rate"].notna().any()
        else "how near the forecast comes to the series' own record",
    ]
    return [
        f"After the first row, series are ranked by {', then by '.join(order)}.",
        _outlook_table(result, outlook[:_MOST_RANKED]),
        *(_fan(result, row, small=True) for row in outlook[1:_MOST_FANS].to_dict("records")),
    ]


def _outlook_table(result: ForecastResult, rows: pd.DataFrame) -> Table:
    shown = {"name": "series", "latest": "latest", "change": "change", "forecast": "forecast"}
    shown |= _INTERVAL
    shown |= {"rise": "chance of a rise", "rate": "per 100,000", "chance": "chance above threshold"}
    if result.model.cumulative_:
        del shown["change"], shown["rise"]
    caption = (
        f"The latest value as reported, and the forecast for {day(rows['date'].iloc[0])} with its "
        "95% interval."
    )
    return _table(result, rows, shown, caption, most=len(rows))


def _forecast_table(result: ForecastResult, rows: pd.DataFrame) -> Table:
    is_sum = not rows["series"].isin(result.forecast["series"]).any()
    forecast = result.fan.filter(result.forecast.columns) if is_sum else result.forecast
    frame = rows[["series", "name"]].merge(forecast).head(_MOST_FOLDED_ROWS + 1)
    levels = {name: f"{100 * float(name[1:]):.6g}%" for name in frame if name.startswith("q0.")}
    hidden = {"series", "origin", "horizon", "q0.5", "name" if len(rows) == 1 else ""}
    headings = levels | {"name": "series"}
    shown = {name: headings.get(name, name) for name in frame if name not in hidden}
    caption = "A percentage is the chance that the outcome falls below that value." * bool(levels)
    return _table(result, frame, shown, caption, most=_MOST_FOLDED_ROWS)


def _previous_blocks(result: ForecastResult) -> list[Block]:
    if result.previous is None or len(result.outlook) == 1:
        return []
    rows = result.previous[:_MOST_RANKED]
    shown = {"name": "series", "forecast": "was forecast", **_INTERVAL, "reported": "reported"}
    shown |= {"was": "outlook then", "now": "outlook now"}
    dates = {"Forecast and reported": rows["date"].max(), "Outlook": rows["ahead"].max()}
    when = [f"{what}: {day(date)}." for what, date in dates.items() if date == date]
    caption = " ".join(["The series whose forecasts moved most.", *when])
    return [_table(result, rows, shown, caption, most=_MOST_RANKED)]


def _table(
    result: ForecastResult, rows: pd.DataFrame, shown: dict[str, str], caption: str, *, most: int
) -> Table:
    """Show columns under their headings, each series in its own format: counts are whole."""
    sizes = result.outlook.set_index("series")[["latest", "forecast", "upper"]]
    sizes = sizes.round() if result.counts else sizes
    by_series = {name: decimals_for(sizes.loc[name]) for name in rows["series"].unique()}
    own = [by_series[name] for name in rows["series"]]
    frame = rows[list(shown)].dropna(axis="columns", how="all")
    formats = {shown[name]: _FORMATS.get(name, own) for name in frame.select_dtypes("float")}
    formats |= dict.fromkeys(frame.select_dtypes("integer"), "{:d}")  # steps, and years
    return Table(frame.rename(columns=shown), caption, formats=formats, most=most)


def _trust_section(result: ForecastResult) -> Section:
    blocks: list[Block] = ["No past forecast was scored, so these intervals are untested."]
    if (backtest := result.backtest) is not None:
        origins, scored = backtest.origins, set(backtest.forecasts["series"])
        lead = result.outlook[result.outlook["series"].isin(scored)][:1]
        blocks = [
            f"The model was fitted afresh at {count_of(len(origins), 'date')} from "
            f"{day(origins.min())} to {day(origins.max())}, each time to the data up to then. It "
            "was scored on what followed, against a flat baseline that repeats the latest value. "
            "No forecast foresees a new variant, policy or way of reporting.",
            *(past_chart(backtest, *names) for names in lead[["series", "name"]].to_numpy()),
        ]
    return Section("How far to trust it", blocks, page_only=True)


def _rule_blocks(result: ForecastResult) -> list[Block]:
    system, period = result.model.systems_[0], result.model.period_.name
    blocks: list[Block] = [
        RULES_EXPLAINED,
        f"These are for one {period} ahead.",
        rule_list(system, most=15),
    ]
    for general in result.model.general_rules_[:1]:
        blocks += [
            "They are blended with general rules, learned from past outbreaks:",
            Code(str(general)),
        ]
    return blocks
