"""What the reports on all three studies have in common."""

from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType

import pandas as pd

from anfiskit.reports import Bullets, Report, Section, Table
from anfiskit.reports.blocks import Format
from anfiskit.reports.report import data_section
from anfiskit.studies.experiments import StudyResult

AS_PRINTED = "{:,.10g}"  # a published number keeps the digits that it has


def study_report(
    paper: ModuleType,
    result: StudyResult,
    opening: Sequence[str],
    findings: Iterable[Section],
    *last: Section,
) -> Report:
    """Follow the findings with what the paper left open, its errata, and what the data needed."""
    absent = [Bullets(result.left_out)] if result.left_out else []
    unstated = [Bullets(paper.UNSTATED)]
    sections = [
        Section("Data that could not be had", absent),
        *findings,
        Section("What the paper leaves unstated, and what was chosen here", unstated),
        Section("Errata that bear on its conclusion", [Bullets(paper.ERRATA)]),
        data_section(result.choices, result.notices),
        *last,
    ]
    return Report(paper.TITLE, opening, sections, f"After {paper.CITATION}")


def model_table(
    scores: pd.DataFrame, caption: str, formats: Mapping[str, Format], *highlighted: str
) -> Table:
    """Tabulate scores that are indexed by model, without the columns that are empty."""
    frame = scores.dropna(axis=1, how="all").rename_axis("model").reset_index()
    rows = frame.index[frame["model"].isin(highlighted)].tolist()
    return Table(frame, caption, formats=formats, highlight=rows)
