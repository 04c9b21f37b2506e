"""What a forecast says, in words."""

import numpy as np
import pandas as pd

from anfiskit.forecasting.panel import Panel
from anfiskit.wording import day, listed


def summarize_outlook(
    fan: pd.DataFrame, history: Panel, value: str, *, counts: bool
) -> pd.DataFrame:
    """Give each series a row, largest first, on where it is heading by the furthest horizon.

    A rise is called likely if the present level lies below the 50% interval, and a fall if it lies
    above. Days are judged a week at a time, against the same weekdays of the last week, so that a
    quiet weekend is not taken for a fall.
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
    # A margin for rounding, so that a series that never moves is not said to.
    margin = 1e-6 * np.abs(present)
    direction = np.select(
        [lower > present + margin, upper < present - margin], ["rise", "fall"], "unclear"
    )
    outlook = pd.DataFrame(
        {
            "latest": recent[:, -1],
            "date": final["date"],
            "forecast": final["forecast"],
            "lower": final["q0.025"],
            "upper": final["q0.975"],
            "direction": direction,
        }
    ).reset_index()
    subject = _subject(value)
    outlook["sentence"] = [
        _sentence(
            row, subject, named=row["series"] != value, counts=counts, totals=history.cumulative
        )
        for row in outlook.to_dict("records")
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


def _sentence(row: pd.Series, subject: str, *, named: bool, counts: bool, totals: bool) -> str:
    plural = not subject.startswith("The value")
    low, middle, high = _rounded(row["lower"], row["forecast"], row["upper"], counts=counts)
    figures = f"about {middle} ({low} to {high}) by {day(row['date'])}"
    direction = "reach" if totals else row["direction"]
    joint = {"reach": " ", "unclear": ": "}.get(direction, ", to ")
    claim = _claim(direction, plural=plural) + joint + figures
    return f"{subject} in {row['series']} {claim}." if named else f"{subject} {claim}."


def _rounded(low: float, middle: float, high: float, *, counts: bool) -> list[str]:
    """Write a forecast and its interval with no more digits than the interval's width supports.

    >>> _rounded(283.2, 411.7, 588.1, counts=True), _rounded(3.2, 41.7, 1588.1, counts=True)
    (['280', '410', '590'], ['3', '42', '1,600'])
    """
    written = []
    for number in (low, middle, high):
        size = min((size for size in (high - low, abs(number)) if size > 0), default=1)
        decimals = min(1 - int(np.floor(np.log10(size))), 0 if counts else 6)
        written.append(f"{round(number, decimals) + 0.0:,.{max(decimals, 0)}f}")
    return written
