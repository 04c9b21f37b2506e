"""What a forecast says, in words."""

import numpy as np
import pandas as pd

from anfiskit.tables.series.panel import Panel
from anfiskit.wording import day, listed

_USUAL = 3  # periods, over which one value's noise mostly cancels
_WHEN = {"month": "in %B %Y", "year": "in %Y"}


def summarize_outlook(
    fan: pd.DataFrame, history: Panel, value: str, *, counts: bool
) -> pd.DataFrame:
    """Give each series a row, largest first, on where it is heading by the furthest horizon.

    A rise is called likely if the present level lies below the 50% interval, and a fall if it lies
    above. Days are judged a week at a time, against the same weekdays of the last week, so that a
    quiet weekend is not taken for a fall. Longer periods must also clear the mean of the last few,
    so that the return from one odd value is not taken for a trend.
    """
    horizon, span = int(fan["horizon"].max()), history.period.span
    final = fan[fan["horizon"] == horizon].set_index("series")
    values = history.values[pd.Index(history.names).get_indexer(final.index)]
    recent = pd.DataFrame(values[:, -span:]).bfill(axis=1).to_numpy()
    steps = np.arange(max(horizon - span, 0), horizon)
    present = (
        recent[:, -1] if history.cumulative else recent[:, steps % recent.shape[1]].mean(axis=1)
    )
    ahead = fan[fan["horizon"] > steps[0]].groupby("series")[["q0.25", "q0.75"]].mean()
    lower, upper = ahead.loc[final.index].to_numpy().T
    usual = np.nanmean(values[:, -_USUAL:], axis=1) if span == 1 else present
    # A margin for rounding, so that a series that never moves is not said to.
    margin = 1e-6 * np.abs(present)
    rises = lower > np.maximum(present, usual) + margin
    falls = upper < np.minimum(present, usual) - margin
    outlook = pd.DataFrame(
        {
            "latest": recent[:, -1],
            "date": final["date"],
            "forecast": final["forecast"],
            "lower": final["q0.025"],
            "upper": final["q0.975"],
            "direction": np.select([rises, falls], ["rise", "fall"], "unclear"),
        }
    ).reset_index()
    outlook["sentence"] = [
        _sentence(row, value, history, counts=counts) for row in outlook.to_dict("records")
    ]
    return outlook.iloc[np.argsort(-np.abs(recent).mean(axis=1), kind="stable")].reset_index(
        drop=True
    )


def headline(outlook: pd.DataFrame, *, totals: bool) -> list[str]:
    """Open a report: how many series are heading each way, and what the largest will do."""
    largest = str(outlook["sentence"].iloc[0])
    if len(outlook) == 1 or totals:
        return [largest]
    tally = outlook["direction"].value_counts()
    if len(tally) == 1:
        every = "Both" if len(outlook) == 2 else f"All {len(outlook):,}"
        return [f"{every} series {_claim(tally.index[0], plural=True)}.", largest]
    parts = (f"{n:,} {_claim(direction, plural=n > 1)}" for direction, n in tally.items())
    return [f"Of {len(outlook):,} series, {listed(parts)}.", largest]


def _claim(direction: str, *, plural: bool) -> str:
    if direction == "unclear":
        return f"{'show' if plural else 'shows'} no clear direction"
    return f"{'are' if plural else 'is'} likely to {direction}"


def _subject(value: str) -> str:
    """Turn a column's name into the subject of a sentence.

    >>> _subject("New_cases"), _subject("daily")
    ('New cases', 'The value of daily')
    """
    words = value.replace("_", " ").strip()
    if words.casefold() == "value":
        return "The value"
    return words[0].upper() + words[1:] if _plural(words) else f"The value of {value}"


def _plural(words: str) -> bool:
    return words.casefold().endswith("s") and not words.casefold().endswith(("ss", "us", "is"))


def _sentence(row: pd.Series, value: str, history: Panel, *, counts: bool) -> str:
    subject, spelling = _subject(value), _WHEN.get(history.period.name)
    plural = not subject.startswith("The value")
    low, middle, high = _rounded(row["lower"], row["forecast"], row["upper"], counts=counts)
    when = row["date"].strftime(spelling) if spelling else f"by {day(row['date'])}"
    figures = f"about {middle} ({low} to {high}) {when}"
    direction = "reach" if history.cumulative else row["direction"]
    joint = {"reach": " ", "unclear": ": "}.get(direction, ", to ")
    claim = _claim(direction, plural=plural) + joint + figures
    place = f" in {row['series']}" * (row["series"] != value)
    return f"{subject}{place} {claim}."


def _rounded(low: float, middle: float, high: float, *, counts: bool) -> list[str]:
    """Write a forecast and its interval with no more digits than the interval's width supports.

    >>> _rounded(283.2, 411.7, 588.1, counts=True), _rounded(3.2, 41.7, 1588.1, counts=True)
    (['280', '410', '590'], ['3', '42', '1,600'])
    """
    written, least = [], 1e-3 * max(abs(low), abs(high))  # no number needs more than five digits
    for number in (low, middle, high):
        size = min((size for size in (high - low, abs(number)) if size > 0), default=1)
        decimals = 1 - int(np.floor(np.log10(max(size, 10 if counts else least))))
        written.append(f"{round(number, decimals) + 0.0:,.{max(decimals, 0)}f}")
    return written
