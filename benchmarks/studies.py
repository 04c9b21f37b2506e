"""Run the three studies, and rewrite the results and pictures in docs/studies.

Run it as ``python benchmarks/studies.py [rsa] [risk] [bbo]``. It needs the public data.
"""

import re
import sys
import time
import warnings
from pathlib import Path

from anfiskit.errors import DataWarning
from anfiskit.reports import Chart, Report, Table
from anfiskit.studies import bbo, risk, rsa

DOCS = Path(__file__).parents[1] / "docs"
# Each study's module, the section whose first chart is its picture, and those whose table it shows.
STUDIES = {
    "rsa": (rsa, "India: test", ("China: test", "India: test")),
    "risk": (
        risk,
        "Patients: the comparison",
        ("Stage 1: fifteen", "Stage 2: the expert", "Patients: the comparison"),
    ),
    "bbo": (bbo, "The whole method, on sim", ("The published", "The whole method", "Staff")),
}
RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)


def markdown(table: Table) -> str:
    """Write a table, and its caption beneath it."""
    columns = table.columns
    rows = [
        [column.heading for column in columns],
        ["---" if column.kind == "text" else "--:" for column in columns],
        *zip(*(column.cells for column in columns), strict=True),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + f"\n\n{table.footnote}"


def results(name: str, report: Report, pictured: str, tabled: tuple[str, ...]) -> str:
    """Save the picture, and return it with the report's opening and its main tables."""
    parts = list(report.opening)
    for section in report.sections:
        if section.title.startswith(tabled):
            parts += [f"### {section.title}", markdown(section.blocks[0])]
        if section.title.startswith(pictured):
            chart = next(block for block in section.blocks if isinstance(block, Chart))
            chart.draw().savefig(DOCS / "images" / f"study-{name}.png", dpi=130)
            caption = f"{section.title}. {chart.caption}"
            parts += [f"![{section.title}](../images/study-{name}.png)", caption]
    return "\n\n".join(parts)


def rewrite(name: str) -> None:
    """Run one study with its defaults, and put its results into its page."""
    study, pictured, tabled = STUDIES[name]
    started = time.process_time()
    result = study.run()
    timing = f"The run took {time.process_time() - started:.0f} s of one core."
    if left_out := getattr(result, "left_out", ()):
        sys.exit(" ".join(left_out))
    if study is rsa:
        seconds = result.outbreaks[-1].runs.query("model == 'ANFIS-RSA'")["seconds"].median()
        timing += (
            f" One ANFIS-RSA fit to India took {1000 * seconds:.0f} ms, 1/{23.97 / seconds:,.0f} "
            "of the paper's 23.97 s, which was on another machine and with an unstated budget."
        )
    text = f"\n{results(name, study.report(result), pictured, tabled)}\n\n{timing}\n\n"
    page = DOCS / "studies" / f"{name}.md"
    page.write_text(RESULTS.sub(lambda _: text, page.read_text("utf-8")), "utf-8", newline="\n")
    print(f"{name}: {timing}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)
    for name in sys.argv[1:] or STUDIES:
        rewrite(name)
