"""What the reports on all three studies have in common."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from anfiskit.reports import Bullets, Report, Section
from anfiskit.reports.report import data_section


def absences(left_out: Sequence[str]) -> Section:
    """Say which public files could not be had, and how to supply them."""
    return Section("Data that could not be had", [Bullets(left_out)] if left_out else [])


def closing(
    unstated: Sequence[str], errata: Sequence[str], choices: Sequence[str], notices: Sequence[str]
) -> list[Section]:
    """End a report with what the paper left open, its errata, and what was done to the data."""
    return [
        Section("What the paper leaves unstated, and what was chosen here", [Bullets(unstated)]),
        Section("Errata that bear on its conclusion", [Bullets(errata)]),
        data_section(choices, notices),
    ]


def borrowed(report: Report, title: str, prefix: str) -> Section:
    """Take a section from one of the library's own reports, and say what it is about."""
    section = next(section for section in report.sections if section.title == title)
    return replace(section, title=f"{prefix}: {title.lower()}")


def by_model(table: pd.DataFrame) -> pd.DataFrame:
    """Turn an index of models into the first column, and drop the columns that are empty."""
    return table.dropna(axis=1, how="all").rename_axis("model").reset_index()


def positions(table: pd.DataFrame, *models: str) -> list[int]:
    """Find the rows of these models, in a table that they index."""
    return [row for row, model in enumerate(table.index) if model in models]


def as_printed(value: float) -> str:
    """Write a published number with the digits that it has.

    >>> as_printed(17281.5), as_printed(0.0014794), as_printed(3196.0)
    ('17,281.5', '0.0014794', '3,196')
    """
    return f"{value:,.10g}"
