"""What a forecast says, in words: where things are, where they are going, and what changed."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.series.periods import Period
from anfiskit.tables.series.tabulation import SeriesTable
from anfiskit.wording import day, listed, number, percent
from anfiskit.workflows.outlooks import SUM

_SPELLINGS = {"month": "in %B %Y", "year": "in %Y"}
# The shorthand of hubs' targets, as in "wk inc rsv hosp".
_SHORTHAND = {
    "wk": "weekly",
    "day": "daily",
    "inc": "",
    "ahead": "",
    "cum": "cumulative",
    "hosp": "hospital admissions",
    "death": "deaths",
    "case": "cases",
    "flu": "influenza",
    "covid": "COVID-19",
    "prop": "share of",
    "pct": "(%)",
    "ed": "emergency",
} | {word: word.upper() for word in ("rsv", "ili", "ari", "icu")}
_NAMELESS = ("value", "observation", "count", "y")
_DISEASE = re.compile(r"\b(influenza|COVID-19|RSV|ILI|ARI)\b( (?:cases|deaths|admissions|visits))?")
_MOST_NAMED = 3


def measure_and_title(read: SeriesTable) -> tuple[str, str]:
    """Say what is measured, and title a report: by the data's target, its column or its file."""
    value, target, file = read.value, read.schema.target, origin_of(read.details).name
    measure = re.sub(r"^[A-Z](?=[a-z]* )", lambda first: first[0].lower(), value.replace("_", " "))
    measure = _spelled_out(target) if target else measure
    if measure.casefold() not in _NAMELESS:
        return measure, f"Forecast of {measure}"
    stem = _spelled_out(re.sub(r"[-_]", " ", PurePath(file).name.partition(".")[0]))
    if stem in ("", "the table", "standard input"):
        return measure, "Forecast"
    if len(found := _DISEASE.findall(stem)) == 1:
        disease, what = found[0]
        measure = disease + what if what else f"reported {disease}"
    return measure, f"Forecast: {stem[0].upper()}{stem[1:]}"


def _spelled_out(text: str) -> str:
    words = re.sub(r"(?i)\bcovid ?19\b", "covid", text).split()
    return " ".join(filter(None, (_SHORTHAND.get(word.lower(), word) for word in words)))


@dataclass(frozen=True)
class Narrator:
    """Words the rows of an outlook, whose values may be running `totals` or whole `counts`."""

    measure: str
    period: Period
    totals: bool = False
    counts: bool = True

    def sentence(self, row: Any) -> str:
        """Say where one series is heading."""
        direction = "reach" if self.totals else row["direction"]
        claim = _claim(direction, plural=self._plural)
        if direction in ("rise", "fall"):
            claim += f" ({percent(min(row[direction], 0.999))} chance)"  # paths prove no certainty
        joint = {"reach": " ", "unclear": ": "}.get(direction, ", to ")
        figures = f"{self._figures(row)} {self._when(row['date'], 'by')}"
        text = f"{self._subject(row)} {claim}{joint}{figures}."
        # Long odds with no direction would only say that the latest value was a noisy one.
        if direction == "unclear" and abs(row["rise"] - 0.5) < 0.25:
            latest = "7 days" if self.period.name == "day" else "value"
            text += f" The chance of ending above the latest {latest} is {percent(row['rise'])}."
        return text

    def opening(self, outlook: pd.DataFrame, thresholds: pd.DataFrame) -> list[str]:
        """Say where the leading series is going and where it stands, and then how the rest do."""
        lead = outlook.iloc[0]
        own = thresholds[thresholds["series"] == lead["series"]].to_dict("records")
        standing = " ".join([self._standing(lead), *(self._crossing(each, lead) for each in own)])
        if len(outlook) == 1 or (self.totals and thresholds.empty):
            return [lead["sentence"], standing]
        return [lead["sentence"], standing, self._tally(outlook)]

    def since(self, rows: pd.DataFrame) -> str:
        """Say how the previous forecast did, and what has moved since."""
        lead, parts = rows.iloc[0], []
        place = f" for {_place(lead['name'])}" * (len(rows) > 1)
        if not np.isnan(lead["reported"]):
            parts.append(
                f"The previous forecast{place} {self._when(lead['date'])} was "
                f"{self._figures(lead)}, and {number(lead['reported'])} was reported."
            )
        if len(held := rows["held"].dropna()) > 1:
            parts.append(f"Its 95% intervals held for {held.sum():.0f} of {len(held):,} series.")
        if not np.isnan(lead["now"]):
            was, now = (_rounded(v, v, v, counts=self.counts)[1] for v in lead[["was", "now"]])
            move = f"is still {now}" if was == now else f"has gone from {was} to {now}"
            parts.append(f"The forecast for {day(lead['ahead'])} {move}.")
        moved = rows[1 : 1 + _MOST_NAMED].query("abs(shift) > 0.25")
        most = [f"{row.name} ({'up' if row.shift > 0 else 'down'})" for row in moved.itertuples()]
        parts += [f"Elsewhere it moved most for {listed(most)}."] * bool(most)
        return " ".join(parts)

    @property
    def _plural(self) -> bool:
        return bool(re.search(r"(?i)(?<![sui])s$", self.measure.split(" of ")[0]))

    def _subject(self, row: Any) -> str:
        subject = self.measure[:1].upper() + self.measure[1:]
        if self.measure.casefold() in _NAMELESS:
            subject = "The value"
        elif not self._plural and " " not in self.measure:
            subject = f"The value of {self.measure}"
        return subject + f" in {_place(row['name'])}" * bool(row["name"])

    def _figures(self, row: Any) -> str:
        if np.isnan(row["lower"] + row["upper"]):
            return f"about {number(row['forecast'])}"
        low, middle, high = _rounded(
            row["lower"], row["forecast"], row["upper"], counts=self.counts
        )
        return f"about {middle} ({low} to {high})"

    def _when(self, date: Any, preposition: str = "on") -> str:
        if spelling := _SPELLINGS.get(self.period.name):
            return str(date.strftime(spelling))
        in_week = preposition == "on" and self.period.name == "week"
        return f"{'in the week of' if in_week else preposition} {day(date)}"

    def _standing(self, row: Any) -> str:
        when = self._when(row["latest_date"])
        text = f"The latest reported value is {number(row['latest'], 4)}, {when}"
        if self.totals or np.isnan(change := row["change"]):
            return f"{text}."
        move = f"{'up' if change > 0 else 'down'} {percent(abs(change))} on"
        move = "level with" if abs(change) < 0.005 else move
        if self.period.name == "day":
            return f"{text}; the last 7 days were {move} the 7 before."
        return f"{text}, {move} the {self.period.name} before."

    def _crossing(self, threshold: Any, row: Any) -> str:
        level, chance = threshold["label"], percent(threshold["chance"])
        if threshold["passed"]:
            return f"The chance of still being above {level} {self._when(row['date'])} is {chance}."
        return f"The chance of passing {level} {self._when(row['date'], 'by')} is {chance}."

    def _tally(self, outlook: pd.DataFrame) -> str:
        rest, outlook = outlook[1:], outlook[outlook["series"] != SUM]
        tally = outlook["direction"].value_counts()
        parts = (f"{n:,} {_claim(direction, plural=n > 1)}" for direction, n in tally.items())
        text = f"Of {len(outlook):,} series, {listed(parts)}."
        if len(tally) == 1:
            every = "Both" if len(outlook) == 2 else f"All {len(outlook):,}"
            text = f"{every} series {_claim(tally.index[0], plural=True)}."
        text *= not self.totals
        if len(above := rest[rest["chance"] >= 0.5]):
            text += f" More likely than not to be above a threshold: {listed(above['name'])}."
        elif len(rising := rest[rest["direction"] == "rise"]) and len(rest) > _MOST_NAMED:
            text += f" Of most concern: {listed(rising['name'][:_MOST_NAMED])}."
        return text.strip()


def _place(name: str) -> str:
    if name == SUM:
        return name.lower()
    return f"the {name}" if re.match(r"(US|USA|UK|EU)$|United |Netherlands$", name) else name


def _claim(direction: str, *, plural: bool) -> str:
    if direction == "unclear":
        return f"{'show' if plural else 'shows'} no clear direction"
    return f"{'are' if plural else 'is'} likely to {direction}"


def _rounded(low: float, middle: float, high: float, *, counts: bool) -> list[str]:
    """Write a forecast and its interval with no more digits than the interval's width supports.

    >>> _rounded(283.2, 411.7, 588.1, counts=True), _rounded(3.2, 41.7, 1588.1, counts=True)
    (['280', '410', '590'], ['3', '42', '1,600'])
    """
    written, least = [], 1e-3 * max(abs(low), abs(high))  # no number needs more than five digits
    for value in (low, middle, high):
        size = min((size for size in (high - low, abs(value)) if size > 0), default=1)
        decimals = 1 - int(np.floor(np.log10(max(size, 10 if counts else least))))
        written.append(f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}")
    return written
